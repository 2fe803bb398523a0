//! Faults in a Gemini stream.

use super::wire::{Event, PromptFeedback};
use super::{ID_CHANGES, NAME_MISSING};
use crate::draft::Mark;
use crate::draft::fault::Fault;
use crate::model::Finish;
use crate::turn::rules::envelope;

const CALL: &str = "/candidates/0/content/parts/0/functionCall";

pub(super) static FAULTS: &[Fault] = &[
    Fault::legal("prompt-blocked", "empty-answer", "The prompt is blocked, and there is no candidate.", |draft| {
        draft.frames.clear();
        draft.expected.finish = Some(Finish::Filtered);
        let block_reason = Some(draft.finish_raw("SAFETY"));
        draft.push(Event { prompt_feedback: Some(PromptFeedback { block_reason }), ..Event::default() });
        Some(())
    }),
    Fault::legal("finish-with-last-delta", "text", "The last delta and the finish reason share an event.", |draft| {
        draft.frames.pop();
        draft.edit(draft.before_end(0)?, "/candidates/0/finishReason", Some("STOP".into()))
    }),
    Fault::legal(
        "defaults-left-out",
        "text",
        "The index and the last content are absent, as protobuf allows.",
        |draft| {
            draft.unset("", "/candidates/0/index")?;
            draft.unset(Mark::Finish, "/candidates/0/content")
        },
    ),
    Fault::legal(
        "usage-after-finish",
        "usage",
        "Usage comes in an event of its own, after the finish reason.",
        |draft| {
            draft.frames.push(draft.frames.last()?.clone());
            draft.edit(draft.before_end(1)?, "/usageMetadata", None)?;
            draft.edit(draft.before_end(0)?, "/candidates", None)
        },
    ),
    Fault::new("args-string", "tool-call", &envelope::MEMBER_INVALID, |draft| {
        let arguments = draft.call(0)?.input.to_string();
        draft.set("functionCall", &format!("{CALL}/args"), arguments)
    }),
    Fault::new("tool-call-name-missing", "tool-call", &NAME_MISSING, |draft| {
        draft.call(0)?.name = None;
        draft.unset("", &format!("{CALL}/name"))
    }),
    Fault::new("delta-after-finish", "text", &envelope::DELTA_AFTER_FINISH, |draft| {
        draft.delay(Mark::Text, Mark::Finish)
    }),
    Fault::new("response-id-changes", "text", &ID_CHANGES, |draft| {
        (0..draft.frames.len())
            .try_for_each(|index| draft.edit(index, "/responseId", Some(format!("resp_{index}").into())))
    }),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_unmarked_retry("resp_1")),
];
