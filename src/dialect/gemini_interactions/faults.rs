//! Faults in an Interactions stream.

use serde_json::json;

use super::wire::{EVENTS, EventTag};
use super::{DEPRECATED_EVENTS, STEP_NOT_STARTED};
use crate::draft::fault::Fault;
use crate::draft::{Frame, Having, Mark, Select};
use crate::model::Failure;
use crate::turn::rules::{blocks, envelope};

pub(super) const STATUS: &str = "/interaction/status";
const SUMMARY: Having = Having("/delta/content");

impl Select for EventTag {
    fn selects(self, _: usize, frame: &Frame) -> bool {
        EVENTS.of_frame(frame) == Some(self)
    }
}

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("content-events", "text", &DEPRECATED_EVENTS, |draft| {
        draft.retag(Mark::Text, "content.delta")?;
        draft.breaks(&[Failure::UnexpectedChunk])
    }),
    Fault::new("text-missing", "text", &envelope::MEMBER_MISSING, |draft| {
        draft.add_after(Mark::Text, json!({"event_type": "step.delta", "index": 0, "delta": {"type": "text"}}))
    }),
    Fault::new("signature-number", "signed-reasoning", &envelope::MEMBER_INVALID, |draft| {
        let mut numbered = draft.frames[draft.first(Mark::Signature)?].json()?.clone();
        numbered["delta"]["signature"] = 0.into();
        draft.add_before(Mark::Signature, [numbered])
    }),
    Fault::new("id-missing", "text", &envelope::METADATA_MISSING, |draft| {
        draft.unset(EventTag::Created, "/interaction/id")
    }),
    Fault::new("index-string", "text", &envelope::METADATA_INVALID, |draft| draft.set_all(Mark::Text, "/index", "0")),
    Fault::new("created-missing", "text", &envelope::START_MISSING, |draft| draft.remove(EventTag::Created)),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_retry(1, Some("v1_1"))),
    Fault::new("completed-missing", "text", &envelope::FINISH_MISSING, |draft| {
        draft.expected.finish = None;
        draft.expected.finish_raw = None;
        draft.expected.usage = None;
        draft.remove(Mark::Finish)
    }),
    Fault::new("completed-after-call", "tool-call", &envelope::FINISH_MISMATCH, |draft| {
        draft.expected.finish = None;
        let status = draft.finish_raw("completed");
        draft.set(Mark::Finish, STATUS, status)
    }),
    Fault::new("step-start-missing", "text", &STEP_NOT_STARTED, |draft| draft.remove(EventTag::StepStart)),
    Fault::new("call-start-missing", "tool-call", &blocks::NOT_STARTED, |draft| {
        draft.remove(Having("/step/name"))?;
        draft.breaks(&[Failure::UnexpectedChunk])
    }),
    Fault::new("step-started-twice", "tool-call", &blocks::STARTED_TWICE, |draft| draft.repeat(Having("/step/name"))),
    Fault::new("delta-after-step-stop", "text", &blocks::ALREADY_ENDED, |draft| {
        draft.delay(Mark::Text, EventTag::StepStop)
    }),
    Fault::new("step-stop-missing", "tool-call", &blocks::NOT_ENDED, |draft| draft.remove(EventTag::StepStop)),
    Fault::new("step-index-gap", "tool-call", &blocks::INDEX_GAP, |draft| draft.renumber("/index", 1, 2)),
    Fault::new("thought-in-output", "reasoning", &blocks::KIND_MISMATCH, |draft| {
        draft.set(draft.last(SUMMARY)?, "/index", 1)?;
        draft.delay(SUMMARY, draft.last(EventTag::StepStart)? - 1)
    }),
];
