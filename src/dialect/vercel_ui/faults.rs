//! Faults in a UI message stream.

use serde_json::{Value, json};

use super::{APPROVAL_UNMATCHED, CALL_SPLIT, HEADER_MISSING, INPUT_LATE, METADATA_UNMERGEABLE, OUTLIVES_STEP};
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
    Fault::legal("source-untitled", "citation", "A source has no title.", |draft| draft.unset("source-url", "/title")),
    Fault::legal(
        "finish-interrupted",
        "text",
        "The reason is `interrupted`, which version 7 of `ai` added.",
        |draft| {
            draft.expected.finish = Some(crate::model::Finish::Other);
            let reason = draft.finish_raw("interrupted");
            draft.set("finishReason", "/finishReason", reason)
        },
    ),
    Fault::legal("reset-step", "text", "A failed try at the step is taken back, as version 7 of `ai` does.", |draft| {
        let first_try = [
            json!({"type": "text-start", "id": "first_try"}),
            json!({"type": "text-delta", "id": "first_try", "delta": "Not the answer."}),
            json!({"type": "tool-input-start", "toolCallId": "call_0", "toolName": "get_time"}),
            json!({"type": "reset-step"}),
        ];
        first_try.into_iter().rev().try_for_each(|event| draft.add_after("start-step", event))
    }),
    Fault::new("step-ends-in-mid-part", "text", &OUTLIVES_STEP, |draft| draft.delay("text-end", "finish-step")),
    Fault::new("approval-without-request", "text", &APPROVAL_UNMATCHED, |draft| {
        draft.add_after(
            "start-step",
            json!({"type": "tool-approval-response", "approvalId": "approval_9", "approved": true}),
        )
    }),
    Fault::new("delta-after-whole-input", "tool-call", &INPUT_LATE, |draft| {
        draft.delay(Mark::Arguments, "tool-input-available")
    }),
    Fault::new("dynamic-on-start-only", "tool-call", &CALL_SPLIT, |draft| {
        draft.set("tool-input-start", "/dynamic", true)
    }),
    Fault::new("message-metadata-string", "text", &METADATA_UNMERGEABLE, |draft| {
        draft.set("messageId", "/messageMetadata", "demo-model")?;
        draft.set(Mark::Finish, "/messageMetadata", json!({"tokens": 7}))
    }),
    Fault::new("tool-output-absent", "tool-run", &envelope::MEMBER_MISSING, |draft| {
        draft.expected.tool_results.first_mut()?.output = Value::Null;
        draft.unset("tool-output-available", "/output")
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
