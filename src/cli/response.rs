//! From one response of a capture to its entry in the report.

use std::io;

use super::run::ActiveRun;
use crate::capture::Response;
use crate::conversation::client_side::Recording;
use crate::report::Entry;
use crate::report::recorded::{Detail, Settings};
use crate::report::saved::{self, CheckedExchange};

/// Checks one response, and learns the credentials that are saved with it.
///
/// `recording` has the exchanges before it in the same file.
pub(super) fn check_response(
    run: &ActiveRun,
    id: String,
    response: Response<'_>,
    detail: Detail,
    recording: &mut Recording,
) -> io::Result<Entry> {
    run.secrets.add_request(&response.request);
    if let Some(head) = &response.head {
        head.values("set-cookie").for_each(|cookie| run.secrets.add_header("set-cookie", cookie));
    }
    let settings = Settings {
        dialect: run.dialect,
        is_for_client: run.policy.chosen.is_some(),
        limits: run.bounds.stream,
        detail,
    };
    let CheckedExchange { mut entry, client_side, answer } = saved::check(id, response, settings)?;
    if let Some(client_side) = client_side.filter(|_| run.judges_client()) {
        client_side.judge(recording, answer.as_ref(), &mut entry);
    }
    Ok(entry)
}
