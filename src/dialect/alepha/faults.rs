//! Faults in an Alepha turn.

use serde_json::json;

use super::rules::*;
use crate::draft::Mark;
use crate::draft::fault::{Fault, fault};
use crate::model::Finish;
use crate::turn::{calls, envelope};

pub(super) static FAULTS: &[Fault] = &[
    fault!("message-event" on "text", "The guide's `message` event, which the wire schema lacks.", |d| {
        d.add_after(Mark::Text, json!({"type": "message", "message": {"role": "user", "content": "Weather?"}}))
    }),
    fault!("resumed" on "tool-run", "A resumed turn opens with the result of an earlier stream's call.", |d| {
        d.frames.drain(..d.first("tool_result")?);
        d.expected.deltas.remove(0);
        d.expected.text = d.expected.deltas.concat();
        (d.expected.tool_calls, d.expected.conversation) = (Vec::new(), None);
        Some(())
    }),
    fault!("end-after-error" on "error-after-content", "An `end` follows the error, which still stands.", |d| {
        d.add_after(Mark::Finish, json!({"type": "end", "reason": "stop"}))
    }),
    fault!("unknown-event" on "text", [EVENT_UNKNOWN], |d| {
        d.add_after(Mark::Text, json!({"type": "added_later", "text": "not the answer"}))
    }),
    fault!("is-error-missing" on "tool-run", [envelope::MEMBER_MISSING], |d| d.unset("", "/isError")),
    fault!("conversation-not-uuid" on "text", [envelope::MEMBER_INVALID], |d| {
        d.expected.conversation = Some("42".to_owned());
        d.set("conversation", "/conversationId", "42")
    }),
    fault!("conversation-late" on "text", [CONVERSATION_LATE], |d| d.delay("conversation", Mark::Text)),
    fault!("retry-spliced" on "text", [envelope::RESTARTED], |d| d.splice_retry(1, None)),
    fault!("pause-without-call" on "pause-to-confirm", [PAUSE_WITHOUT_CALL], |d| {
        (d.expected.pause, d.expected.tool_calls[0].input) = Default::default();
        d.remove("\"confirm\"")
    }),
    fault!("pause-missing" on "pause-to-confirm", [PAUSE_MISSING], |d| {
        (d.expected.pause, d.expected.finish, d.about) = (None, Some(Finish::Stop), None);
        let reason = d.finish_raw("stop");
        d.set(Mark::Finish, "/reason", reason)
    }),
    fault!("result-without-call" on "tool-run", [calls::RESULT_UNMATCHED], |d| {
        d.expected.tool_calls.clear();
        d.remove("tool_call")
    }),
    fault!("result-repeated" on "tool-run", [calls::RESULT_REPEATED], |d| d.repeat("tool_result")),
];
