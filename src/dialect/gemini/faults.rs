//! Faults in a Gemini stream.

use serde_json::json;

use super::wire::{Event, PromptFeedback};
use super::{ID_CHANGES, NAME_MISSING};
use crate::draft::Mark;
use crate::draft::fault::{Fault, fault};
use crate::model::Finish;
use crate::turn::envelope;

const CALL: &str = "/candidates/0/content/parts/0/functionCall";

pub(super) static FAULTS: &[Fault] = &[
    fault!("prompt-blocked" on "empty-answer", "The prompt is blocked, and there is no candidate.", |d| {
        d.frames.clear();
        d.expected.finish = Some(Finish::Filtered);
        let block_reason = Some(d.finish_raw("SAFETY"));
        d.push(Event { prompt_feedback: Some(PromptFeedback { block_reason }), ..Event::default() });
        Some(())
    }),
    fault!("finish-with-last-delta" on "text", "The last delta and the finish reason share an event.", |d| {
        d.frames.pop();
        d.edit(d.frames.len() - 1, "/candidates/0/finishReason", Some("STOP".into()))
    }),
    fault!("defaults-left-out" on "text", "The index and the last content are absent, as protobuf allows.", |d| {
        d.unset("", "/candidates/0/index")?;
        d.unset(Mark::Finish, "/candidates/0/content")
    }),
    fault!("usage-after-finish" on "usage", "Usage comes in an event of its own, after the finish reason.", |d| {
        d.frames.push(d.frames.last()?.clone());
        d.edit(d.frames.len() - 2, "/usageMetadata", None)?;
        d.edit(d.frames.len() - 1, "/candidates", None)
    }),
    fault!("args-string" on "tool-call", [envelope::MEMBER_INVALID], |d| {
        d.set("functionCall", &format!("{CALL}/args"), json!(d.expected.tool_calls[0].input.to_string()))
    }),
    fault!("tool-call-name-missing" on "tool-call", [NAME_MISSING], |d| {
        d.expected.tool_calls[0].name = None;
        d.unset("", &format!("{CALL}/name"))
    }),
    fault!("delta-after-finish" on "text", [envelope::DELTA_AFTER_FINISH], |d| d.delay(Mark::Text, Mark::Finish)),
    fault!("response-id-changes" on "text", [ID_CHANGES], |d| {
        (0..d.frames.len()).try_for_each(|index| d.edit(index, "/responseId", Some(format!("resp_{index}").into())))
    }),
    fault!("retry-spliced" on "text", [envelope::RESTARTED], |d| d.splice_unmarked_retry("resp_1")),
];
