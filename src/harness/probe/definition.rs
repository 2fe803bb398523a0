//! How a probe is declared, and how it ends.

use futures_util::future::BoxFuture;

use super::Probe;

/// One named test of a live server.
#[derive(Clone, Copy)]
pub(crate) struct ProbeDef {
    pub(crate) id: &'static str,
    pub(crate) about: &'static str,
    pub(crate) phase: ProbePhase,
    pub(crate) run: for<'a> fn(&'a mut Probe) -> BoxFuture<'a, ProbeResult>,
}

/// When a probe runs. Those of one phase run side by side, unless they need the server to themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ProbePhase {
    Together,
    /// It makes the upstream fail, after which a gateway may stop calling it for a while.
    Failures,
    Alone,
    /// Alone too, and the server may refuse all that comes after it.
    Last,
}

/// Declares a probe: `probe!("id", Together, "What it shows.", |probe| its_future(probe))`.
macro_rules! probe {
    ($id:literal, $phase:ident, $about:literal, |$probe:ident| $future:expr) => {
        $crate::harness::probe::ProbeDef {
            id: $id,
            about: $about,
            phase: $crate::harness::probe::ProbePhase::$phase,
            run: |$probe| Box::pin($future),
        }
    };
}
pub(crate) use probe;

pub(crate) type ProbeResult<T = ()> = Result<T, Halt>;

/// Why a probe ends early.
#[derive(Debug)]
pub(crate) enum Halt {
    Skip(String),
    /// Nothing can be tested until the user changes something.
    CannotRun(String),
    /// Its findings say why.
    Failed,
}

/// Skips the probe.
pub(crate) fn skip<T>(reason: impl Into<String>) -> ProbeResult<T> {
    Err(Halt::Skip(reason.into()))
}

/// The value of a setting, or a skip that names it.
pub(crate) fn setting<T: Clone>(value: &Option<T>, name: &str) -> ProbeResult<T> {
    value.clone().ok_or_else(|| Halt::Skip(format!("set `{name}` in the config to run this")))
}
