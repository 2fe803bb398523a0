//! Faults in a UI message stream.

use serde_json::json;

use super::HEADER_MISSING;
use crate::draft::Mark;
use crate::draft::fault::{Fault, fault};
use crate::model::NamedEvent;
use crate::turn::{blocks, calls, envelope};

pub(super) static FAULTS: &[Fault] = &[
    fault!("data-part" on "text", "The application's own data comes between the deltas.", |d| {
        d.expected.events.push(NamedEvent::new("data-weather", json!({"delta": "not the answer"})));
        d.add_after(Mark::Text, json!({"type": "data-weather", "data": {"delta": "not the answer"}}))
    }),
    fault!("input-whole" on "tool-call", "A call comes whole, with no start and no delta.", |d| {
        d.frames.retain(|frame| frame.mark != Mark::Arguments);
        d.remove("tool-input-start")
    }),
    fault!("unknown-event" on "text", [envelope::MEMBER_INVALID], |d| {
        d.add_after(Mark::Text, json!({"type": "progress"}))
    }),
    fault!("optional-member-null" on "text", [envelope::MEMBER_INVALID], |d| d.set("messageId", "/messageId", ())),
    fault!("id-missing" on "text", [envelope::MEMBER_MISSING], |d| d.unset("", "/id")),
    fault!("text-start-missing" on "text", [blocks::NOT_STARTED], |d| d.remove("text-start")),
    fault!("text-started-twice" on "text", [blocks::STARTED_TWICE], |d| d.repeat("text-start")),
    fault!("delta-after-text-end" on "text", [blocks::ALREADY_ENDED], |d| d.delay(Mark::Text, "text-end")),
    fault!("text-end-missing" on "text", [blocks::NOT_ENDED], |d| d.remove("text-end")),
    fault!("done-in-mid-part" on "text", [envelope::FINISH_MISSING], |d| {
        (d.expected.finish, d.expected.finish_raw) = (None, None);
        d.frames.drain(d.first("text-end")?..d.frames.len() - 1);
        Some(())
    }),
    fault!("retry-spliced" on "text", [envelope::RESTARTED], |d| d.splice_retry(1, Some("msg_1"))),
    fault!("result-without-call" on "tool-run", [calls::RESULT_UNMATCHED], |d| {
        "call_9".clone_into(&mut d.expected.tool_results[0].id);
        d.set("tool-output-available", "/toolCallId", "call_9")
    }),
    fault!("protocol-header-missing" on "text", [HEADER_MISSING], |d| {
        d.headers.remove("x-vercel-ai-ui-message-stream").map(drop)
    }),
];
