//! Judging the status and headers of a response.

use crate::dialect::{Dialect, errors};
use crate::json::Tape;
use crate::model::Head;
use crate::turn::Turn;
use crate::turn::op::Op;
use crate::wire::http::CACHE_CONTROL;

/// Checks the headers of a successful response.
pub(super) fn check(head: &Head, dialect: Dialect, turn: &mut Turn) {
    let spec = dialect.spec();
    if !spec.wire.is_announced_by(head) {
        let given = head.values("content-type").next().unwrap_or("absent");
        turn.flag_event(spec.wire.unannounced(), format_args!("the content type is {given:.60}"));
    }
    let may_be_cached = !head.says("cache-control", "no-cache") && !head.says("cache-control", "no-store");
    if may_be_cached && spec.wire.forbids_caching() {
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
    let style = &dialect.spec().errors;
    let mut error = errors::read(turn, style, body, Some(head.status()));
    // A namespace may follow the code, after a colon.
    let in_header = style.code_header.and_then(|name| head.values(name).next()?.split(':').next());
    error.code = in_header.map(str::to_owned).or(error.code);
    error.status = Some(head.status());
    error.retry_after = head.values("retry-after").find_map(|seconds| seconds.parse().ok()).or(error.retry_after);
    turn.apply(Op::Fail(error));
}
