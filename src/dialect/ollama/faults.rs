//! Faults in an `/api/chat` stream.

use serde_json::{Value, json};

use super::{ARGUMENTS_NULL, ERROR_EMPTY, write};
use crate::draft::fault::Fault;
use crate::draft::{Draft, Mark};
use crate::model::Failure;
use crate::turn::rules::envelope;
use crate::wire::Data;

const CALLS: &str = "\"tool_calls\"";
const ARGUMENTS: &str = "/message/tool_calls/0/function/arguments";

pub(super) static FAULTS: &[Fault] = &[
    Fault::legal("text-in-last-line", "text", "The last delta comes in the line that is `done`.", |draft| {
        fold_into_last(draft, draft.last(Mark::Text)?)
    }),
    Fault::legal("call-in-last-line", "tool-call", "The call comes in the line that is `done`.", |draft| {
        fold_into_last(draft, draft.last(CALLS)?)
    }),
    Fault::legal("calls-in-one-line", "parallel-tool-calls", "One line holds all the calls.", |draft| {
        let calls = draft.expected.tool_calls.iter().zip(0..).map(|(call, index)| write::call(call, index));
        let calls = json!(Vec::from_iter(calls));
        draft.frames.drain(draft.first(CALLS)?..draft.last(CALLS)?);
        draft.set(CALLS, "/message/tool_calls", calls)
    }),
    Fault::legal("calls-without-ids", "parallel-tool-calls", "Calls have neither an id nor an index.", |draft| {
        draft.expected.tool_calls.iter_mut().for_each(|call| call.id = None);
        draft.unset(CALLS, "/message/tool_calls/0/function/index")?;
        draft.unset(CALLS, "/message/tool_calls/0/id")
    }),
    Fault::legal("prompt-count-left-out", "usage", "The count of input tokens is zero, and so absent.", |draft| {
        draft.expected.usage.as_mut()?.input_tokens = 0;
        draft.unset(Mark::Finish, "/prompt_eval_count")
    }),
    Fault::new("message-missing", "text", &envelope::MEMBER_MISSING, |draft| draft.unset(Mark::Finish, "/message")),
    Fault::new("role-missing", "text", &envelope::MEMBER_MISSING, |draft| draft.unset("", "/message/role")),
    Fault::new("arguments-string", "tool-call", &envelope::MEMBER_INVALID, |draft| {
        let arguments = draft.call(0)?.input.to_string();
        draft.set(CALLS, ARGUMENTS, arguments)
    }),
    Fault::new("arguments-null", "tool-call-without-arguments", &ARGUMENTS_NULL, |draft| {
        draft.set(CALLS, ARGUMENTS, ())
    }),
    Fault::new("created-at-number", "text", &envelope::MEMBER_INVALID, |draft| {
        draft.set_all("", "/created_at", 1_700_000_000)
    }),
    Fault::new("duration-fraction", "text", &envelope::MEMBER_INVALID, |draft| {
        draft.set(Mark::Finish, "/total_duration", 5.2)
    }),
    Fault::new("model-missing", "text", &envelope::METADATA_MISSING, |draft| draft.unset("", "/model")),
    Fault::new("cached-count-string", "usage", &envelope::METADATA_INVALID, |draft| {
        draft.set(Mark::Finish, "/prompt_eval_cached_count", "0")
    }),
    Fault::new("error-object", "error-after-content", &envelope::MEMBER_INVALID, |draft| {
        let message = member(draft, draft.first(Mark::Finish)?, "error")?;
        draft.set(Mark::Finish, "/error", json!({"message": message}))
    }),
    Fault::new("error-null", "text", &ERROR_EMPTY, |draft| draft.set_all("", "/error", ())),
    Fault::new("done-never-true", "text", &envelope::TRUNCATED, |draft| {
        draft.set(Mark::Finish, "/done", false)?;
        draft.breaks(&[Failure::Truncated])
    }),
    Fault::new("done-reason-missing", "text", &envelope::FINISH_MISSING, |draft| {
        draft.expected.finish = None;
        draft.expected.finish_raw = None;
        draft.unset(Mark::Finish, "/done_reason")
    }),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_unmarked_retry(write::MODEL)),
];

fn member(draft: &Draft, index: usize, name: &str) -> Option<Value> {
    let Data::Json(line) = &draft.frames.get(index)?.data else { return None };
    line.get(name).cloned()
}

/// Moves the message of the line at `index` into the last line, which must be the next.
fn fold_into_last(draft: &mut Draft, index: usize) -> Option<()> {
    (draft.before_end(1)? == index).then_some(())?;
    let message = member(draft, index, "message")?;
    draft.frames.remove(index);
    draft.set(Mark::Finish, "/message", message)
}
