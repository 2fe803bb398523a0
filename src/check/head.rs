//! Judging the status and headers of a response.

use crate::dialect::{Dialect, errors};
use crate::json::Tape;
use crate::model::Head;
use crate::turn::Turn;
use crate::turn::op::Op;
use crate::wire::http::{CACHE_CONTROL, CONTENT_TYPE};

/// Checks the headers of a successful response.
pub(super) fn check(head: &Head, dialect: Dialect, turn: &mut Turn) {
    let spec = dialect.spec();
    if !spec.wire.is_announced_by(head) {
        let given = head.values("content-type").next().unwrap_or("absent");
        turn.flag_event(&CONTENT_TYPE, format_args!("the content type is {given:.60}"));
    }
    if !head.says("cache-control", "no-cache") && !head.says("cache-control", "no-store") {
        turn.flag_event(&CACHE_CONTROL, format_args!("no `Cache-Control` says `no-cache` or `no-store`"));
    }
    if let Some(header) = spec.header.filter(|header| !head.says(header.name, header.value)) {
        turn.flag_event(header.rule, format_args!("the response lacks `{}: {}`", header.name, header.value));
    }
}

/// Fails the turn with what a refusal says.
pub(super) fn read_refusal(head: &Head, body: &[u8], dialect: Dialect, turn: &mut Turn) {
    let text = String::from_utf8_lossy(body);
    let mut tape = Tape::default();
    let body = tape.parse(&text, turn.limits().depth).ok();
    let mut error = errors::read(turn, &dialect.spec().errors, body, Some(head.status()));
    error.status = Some(head.status());
    error.retry_after = head.values("retry-after").find_map(|seconds| seconds.parse().ok()).or(error.retry_after);
    turn.apply(Op::Fail(error));
}
