//! Faults in a UI message stream.

use serde_json::json;

use super::HEADER_MISSING;
use crate::draft::Mark;
use crate::draft::fault::Fault;
use crate::model::NamedEvent;
use crate::turn::rules::{blocks, calls, envelope};

pub(super) static FAULTS: &[Fault] = &[
    Fault::legal("data-part", "text", "The application's own data comes between the deltas.", |draft| {
        draft.expected.events.push(NamedEvent::new("data-weather", json!({"delta": "not the answer"})));
        draft.add_after(Mark::Text, json!({"type": "data-weather", "data": {"delta": "not the answer"}}))
    }),
    Fault::legal("input-whole", "tool-call", "A call comes whole, with no start and no delta.", |draft| {
        draft.frames.retain(|frame| frame.mark != Mark::Arguments);
        draft.remove("tool-input-start")
    }),
    Fault::new("unknown-event", "text", &envelope::MEMBER_INVALID, |draft| {
        draft.add_after(Mark::Text, json!({"type": "progress"}))
    }),
    Fault::new("optional-member-null", "text", &envelope::MEMBER_INVALID, |draft| {
        draft.set("messageId", "/messageId", ())
    }),
    Fault::new("id-missing", "text", &envelope::MEMBER_MISSING, |draft| draft.unset("", "/id")),
    Fault::new("text-start-missing", "text", &blocks::NOT_STARTED, |draft| draft.remove("text-start")),
    Fault::new("text-started-twice", "text", &blocks::STARTED_TWICE, |draft| draft.repeat("text-start")),
    Fault::new("delta-after-text-end", "text", &blocks::ALREADY_ENDED, |draft| draft.delay(Mark::Text, "text-end")),
    Fault::new("text-end-missing", "text", &blocks::NOT_ENDED, |draft| draft.remove("text-end")),
    Fault::new("done-in-mid-part", "text", &envelope::FINISH_MISSING, |draft| {
        draft.expected.finish = None;
        draft.expected.finish_raw = None;
        draft.frames.drain(draft.first("text-end")?..draft.before_end(0)?);
        Some(())
    }),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_retry(1, Some("msg_1"))),
    Fault::new("result-without-call", "tool-run", &calls::RESULT_UNMATCHED, |draft| {
        draft.expected.tool_results.first_mut()?.id = "call_9".to_owned();
        draft.set("tool-output-available", "/toolCallId", "call_9")
    }),
    Fault::new("protocol-header-missing", "text", &HEADER_MISSING, |draft| {
        draft.headers.remove("x-vercel-ai-ui-message-stream").map(drop)
    }),
];
