//! Child processes that leave nothing running behind them.

use std::io;
use std::process::Stdio;

use tokio::process::{Child, Command};

/// Kills a child and all that it started, when dropped.
#[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has process groups; elsewhere the child alone is killed"))]
pub(crate) struct ProcessGroup(Option<u32>);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(i32::try_from(id).ok()?)) {
            // An error means that they have all ended.
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

/// Starts `command` in a process group of its own, with its output piped.
pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, ProcessGroup)> {
    #[cfg(unix)]
    command.process_group(0);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn()?;
    let group = ProcessGroup(child.id());
    Ok((child, group))
}
