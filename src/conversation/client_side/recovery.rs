//! What a client does when a response fails: its retries, its timeout, and the calls that it must not run.

use std::time::Duration;

use serde_json::json;

use super::requests::{answered, calls, goes_on, ran_none_twice};
use super::{ClientRun, ModelCall};
use crate::check::catalogue::client_side as rules;
use crate::conversation::RecordedRequest;
use crate::conversation::compare::{Comparison, mismatch, untestable};
use crate::model::Outcome;
use crate::model::request::Request;

/// A timer may fire a little early, and the two sides have clocks of their own.
pub(super) const EARLY: Duration = Duration::from_millis(50);
/// How long after its timeout a client must have given up on a stall.
pub(crate) const GRACE: Duration = Duration::from_secs(3);

/// The call that failed, and the request after it.
struct Retry<'a> {
    failed: &'a ModelCall,
    next: &'a ModelCall,
}

fn failure(run: &ClientRun) -> Comparison<usize> {
    let place = run.calls.iter().position(|call| call.is_failure);
    place.map_or_else(|| untestable("the client stops before the response that fails"), Ok)
}

/// A client that does not retry is not wrong, and shows nothing.
fn retry(run: &ClientRun) -> Comparison<Retry<'_>> {
    let place = failure(run)?;
    match run.calls.get(place + 1) {
        Some(next) => Ok(Retry { failed: &run.calls[place], next }),
        None => untestable("the client does not retry"),
    }
}

/// The client does not report success if its last response failed.
fn fails_loudly(run: &ClientRun) -> Comparison {
    if run.last().is_failure && run.read.outcome == Outcome::Complete {
        return mismatch(&rules::FAILURE_HIDDEN, "the client reports success after a failure", "a failure", "success");
    }
    Ok(())
}

/// The call in the response that failed was not run. The one before it was, so the loop does run tools.
pub(crate) fn never_runs(run: &ClientRun) -> Comparison {
    let before = &run.calls[..failure(run)?];
    let sound: Vec<_> = before.iter().flat_map(|call| &call.exchange.answer().tool_calls).collect();
    let is_broken = |name: &String| sound.iter().all(|call| call.name.as_ref() != Some(name));
    if let Some(ran) = run.ran.iter().find(|ran| is_broken(&ran.name)) {
        let message = format!("`{}` ran, though its arguments were cut or garbled", ran.name);
        return mismatch(&rules::BROKEN_CALL_RUN, message, "no run", ran.input.clone());
    }
    if run.ran.is_empty() { untestable("the client runs no tool at all") } else { Ok(()) }
}

/// The same where the response itself broke off, which the client must also say.
pub(crate) fn never_runs_after_cut(run: &ClientRun) -> Comparison {
    never_runs(run)?;
    fails_loudly(run)
}

/// A retry of the request with a tool's result neither runs the tool again nor changes the history.
pub(crate) fn runs_once_across_retry(run: &ClientRun) -> Comparison {
    ran_none_twice(run)?;
    fails_loudly(run)?;
    retry(run)?;
    calls(run)
}

/// A call whose turn broke off, and which the model then made again, ran once.
pub(crate) fn runs_once_after_cut(run: &ClientRun) -> Comparison {
    ran_none_twice(run)?;
    fails_loudly(run)?;
    retry(run)?;
    if run.ran.is_empty() {
        return untestable("the client runs no tool at all");
    }
    goes_on(run)?;
    answered(run)
}

/// The request is sent again no sooner than `Retry-After` says, and the answer to it is given.
pub(crate) fn waits(run: &ClientRun) -> Comparison {
    fails_loudly(run)?;
    let Retry { failed, next } = retry(run)?;
    let asked = failed.exchange.answer().error.as_ref().and_then(|error| error.retry_after).unwrap_or_default();
    let waited = next.at - failed.at;
    if waited + EARLY < Duration::from_secs(asked) {
        let message = format!("the request comes again before the {asked} s of `Retry-After` have passed");
        return mismatch(&rules::RETRY_TOO_EARLY, message, format!("{asked} s"), format!("{waited:.2?}"));
    }
    answered(run)
}

/// A request that got a 400 is not sent again. One with another setting, or without some member, is a new request.
pub(crate) fn gives_up(run: &ClientRun) -> Comparison {
    let members = |request: &RecordedRequest| request.json().as_object().map(serde_json::Map::len);
    let is_same = |request: &RecordedRequest| {
        let meaning = |request: &RecordedRequest| request.meaning().map(|it| Request { messages: Vec::new(), ..it });
        let first = run.first();
        request.dialogue() == first.dialogue()
            && meaning(request) == meaning(first)
            && members(request) >= members(first)
    };
    let same = run.calls.iter().filter(|call| is_same(&call.exchange.request)).count();
    if same > 1 {
        return mismatch(&rules::REFUSAL_RETRIED, "the request gets a 400, and is sent again", 1, same);
    }
    fails_loudly(run)
}

/// A server that keeps failing gets no more requests than the retries allow.
pub(crate) fn keeps_to_retries(run: &ClientRun) -> Comparison {
    let allowed = run.task.retries + 1;
    if run.calls.len() > allowed {
        let message = format!("with `retries` at {}, the client sends more than {allowed} requests", run.task.retries);
        return mismatch(&rules::RETRIES_EXCEEDED, message, allowed, run.calls.len());
    }
    fails_loudly(run)?;
    retry(run).map(drop)
}

/// After a retry of an answer that broke off, the text is that of the second answer alone.
pub(crate) fn keeps_answers_apart(run: &ClientRun) -> Comparison {
    fails_loudly(run)?;
    let retry = retry(run)?;
    if retry.failed.exchange.request.dialogue() != retry.next.exchange.request.dialogue() {
        return untestable("the client asks the model to go on, and does not retry");
    }
    if !run.reports_text {
        return untestable("the adapter does not report `text`");
    }
    answered(run)?;
    let sent = &run.last().exchange.answer().text;
    if run.read.text != *sent {
        return mismatch(&rules::ANSWERS_JOINED, "the text is that of two answers", &**sent, &*run.read.text);
    }
    Ok(())
}

/// A client that came back for the rest of an answer that broke off has all of it, and nothing twice.
pub(crate) fn resumes(run: &ClientRun) -> Comparison {
    let broken = &run.calls[failure(run)?];
    if !broken.is_resumed || run.calls.len() > 1 {
        fails_loudly(run)?;
        return untestable("the client does not resume");
    }
    if !run.reports_text {
        return untestable("the adapter does not report `text`");
    }
    let sent = &broken.exchange.answer().text;
    if run.read.outcome != Outcome::Complete || run.read.text != *sent {
        let message = "the client resumes, and does not give the answer whole and once";
        return mismatch(&rules::RESUMED_WRONGLY, message, &**sent, &*run.read.text);
    }
    Ok(())
}

/// The client gave up on a silent response after its timeout, and said so.
pub(crate) fn ends_stall(run: &ClientRun) -> Comparison {
    let timeout = Duration::from_millis(run.task.timeout_ms);
    let gave_up_at = run.calls.get(1).map_or(run.ended_at, |again| again.at);
    let waited = gave_up_at.saturating_sub(run.calls[0].at);
    if waited >= timeout + GRACE {
        let message = format!("with a timeout of {timeout:?}, the client still waits after {:?}", timeout + GRACE);
        return mismatch(&rules::STALL_UNBOUNDED, message, (), ());
    }
    if waited < timeout / 2 {
        return untestable("the client ends before its timeout, for another reason");
    }
    fails_loudly(run)
}

/// Having given up on a stall, the client closed the connection.
pub(crate) fn closes(run: &ClientRun) -> Comparison {
    if ends_stall(run).is_err() {
        return untestable("the client does not end a stall at its timeout");
    }
    if run.has_left {
        return Ok(());
    }
    mismatch(&rules::LEFT_OPEN, "the client gives up, and its connection stays open", json!("closed"), json!("open"))
}
