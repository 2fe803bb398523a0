//! The signals that end a run early.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, select_all};

/// Ctrl-C or, on Unix, a request to terminate or the loss of the terminal. It listens from the moment that it is made.
pub(super) struct Interrupt(Shared<BoxFuture<'static, ()>>);

impl Interrupt {
    pub(super) fn listen() -> Self {
        #[cfg(unix)]
        let signals = {
            use tokio::signal::unix::{SignalKind, signal};
            let hangup = (!is_under_nohup()).then(SignalKind::hangup);
            [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup).map(signal)
        };
        #[cfg(not(unix))]
        let signals = std::iter::once(tokio::signal::windows::ctrl_c());
        let waits = signals.map(|signal| {
            Box::pin(async move {
                match signal {
                    Ok(mut signal) => drop(signal.recv().await),
                    Err(_) => std::future::pending().await,
                }
            })
        });
        Self(select_all(waits).map(drop).boxed().shared())
    }

    pub(super) async fn comes(&self) {
        self.0.clone().await;
    }

    /// What `work` gives, unless a signal has come or comes first. Dropping the work ends its children.
    pub(super) async fn unless<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.comes() => None,
            done = work => Some(done),
        }
    }
}

/// Listening for SIGHUP would undo `nohup`. Linux lists what a process ignores; elsewhere `nohup` leaves no terminal.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    match status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok()) {
        Some(ignored) => ignored & 1 == 1,
        None => !std::io::IsTerminal::is_terminal(&std::io::stderr()),
    }
}
