//! Faults in a Messages stream.

use serde_json::json;

use super::wire::{EVENTS, EventTag};
use super::{INPUT_TOKENS_ZERO, SIGNATURE_MISSING};
use crate::draft::fault::Fault;
use crate::draft::{Draft, Every, Frame, Having, Mark, Select};
use crate::model::Usage;
use crate::turn::rules::{blocks, envelope};
use crate::wire::Wire;

const TEXT_START: Having = Having("/content_block/text");
const THINKING_DELTA: Having = Having("/delta/thinking");

impl Select for EventTag {
    fn selects(self, _: usize, frame: &Frame) -> bool {
        EVENTS.of_frame(frame) == Some(self)
    }
}

pub(super) static FAULTS: &[Fault] = &[
    Fault::legal("unknown-event", "text", "An event of a type that was added later.", |draft| {
        draft.add_after(Mark::Text, json!({"type": "added_later", "index": 0}))
    }),
    Fault::legal("unknown-block", "text", "A block and a delta of types that were added later.", |draft| {
        let stop = draft.first(EventTag::ContentBlockStop)? + 1;
        let block = [
            json!({"type": "content_block_start", "index": 1, "content_block": {"type": "added_later"}}),
            json!({"type": "content_block_delta", "index": 1, "delta": {"type": "added_later_delta", "text": "no"}}),
            json!({"type": "content_block_stop", "index": 1}),
        ];
        draft.frames.splice(stop..stop, block.map(|event| draft.frame(event)));
        Some(())
    }),
    Fault::legal(
        "usage-repeated-in-full",
        "usage",
        "`message_delta` repeats the input counts, which are not to be added.",
        |draft| draft.unset(Mark::Finish, "/usage/cache_creation_input_tokens"),
    ),
    Fault::legal(
        "older-members",
        "tool-call",
        "As the API once did, `message_delta` counts only the output.",
        |draft| {
            draft.unset(Every, "/message/usage/cache_creation")?;
            draft.unset(Every, "/message/usage/service_tier")?;
            draft.unset(Every, "/content_block/caller")?;
            count_only_output(draft)
        },
    ),
    Fault::legal("usage-output-only", "text", "`message_delta` counts only the output.", count_only_output),
    Fault::legal("ping-without-type", "text", "A ping's data is an empty object.", |draft| {
        draft.insert_after(Mark::Text, Frame::text(Some("ping"), "{}"))
    })
    .only_on(Wire::Sse),
    Fault::legal(
        "whole-message-in-start",
        "tool-call",
        "The call and the stop reason come in `message_start`.",
        whole_in_start,
    ),
    Fault::new("thinking-unsigned", "reasoning", &SIGNATURE_MISSING, |draft| {
        draft.expected.signatures.clear();
        draft.remove(Mark::Signature)
    }),
    Fault::new("input-tokens-zero", "text", &INPUT_TOKENS_ZERO, |draft| {
        draft.expected.usage = Some(Usage::new(0, draft.expected.usage?.output_tokens));
        for count in ["input_tokens", "cache_read_input_tokens"] {
            draft.set(EventTag::MessageStart, &format!("/message/usage/{count}"), 0)?;
            draft.set(Mark::Finish, &format!("/usage/{count}"), 0)?;
        }
        Some(())
    }),
    Fault::new("content-missing", "text", &envelope::MEMBER_MISSING, |draft| draft.unset(Every, "/message/content")),
    Fault::new("delta-usage-missing", "text", &envelope::MEMBER_MISSING, |draft| {
        draft.expected.usage.as_mut()?.output_tokens = 1;
        draft.unset(Mark::Finish, "/usage")
    }),
    Fault::new("index-string", "text", &envelope::MEMBER_INVALID, |draft| draft.set_all(Mark::Text, "/index", "0")),
    Fault::new("model-missing", "text", &envelope::METADATA_MISSING, |draft| draft.unset(Every, "/message/model")),
    Fault::new("id-number", "text", &envelope::METADATA_INVALID, |draft| {
        draft.set(EventTag::MessageStart, "/message/id", 1)
    }),
    Fault::new("message-start-missing", "text", &envelope::START_MISSING, |draft| draft.remove(EventTag::MessageStart)),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_retry(1, Some("msg_1"))),
    Fault::new("message-stop-missing", "text", &envelope::TRUNCATED, |draft| draft.frames.pop().map(drop)),
    Fault::new("stop-reason-missing", "text", &envelope::FINISH_MISSING, |draft| {
        draft.expected.finish = None;
        draft.expected.finish_raw = None;
        draft.set(Mark::Finish, "/delta/stop_reason", ())
    }),
    Fault::new("end-turn-after-tool-use", "tool-call", &envelope::FINISH_MISMATCH, |draft| {
        draft.expected.finish = None;
        let reason = draft.finish_raw("end_turn");
        draft.set(Mark::Finish, "/delta/stop_reason", reason)
    }),
    Fault::new("block-start-missing", "reasoning", &blocks::NOT_STARTED, |draft| draft.remove(TEXT_START)),
    Fault::new("block-started-twice", "text", &blocks::STARTED_TWICE, |draft| {
        draft.repeat(EventTag::ContentBlockStart)
    }),
    Fault::new("delta-after-block-stop", "text", &blocks::ALREADY_ENDED, |draft| {
        draft.delay(Mark::Text, EventTag::ContentBlockStop)
    }),
    Fault::new("block-stop-missing", "tool-call", &blocks::NOT_ENDED, |draft| draft.remove(EventTag::ContentBlockStop)),
    Fault::new("block-index-gap", "tool-call", &blocks::INDEX_GAP, |draft| draft.renumber("/index", 1, 2)),
    Fault::new("block-index-reused", "tool-call", &blocks::INDEX_GAP, |draft| draft.renumber("/index", 1, 0)),
    Fault::new("thinking-in-text-block", "reasoning", &blocks::KIND_MISMATCH, |draft| {
        draft.set(draft.last(THINKING_DELTA)?, "/index", 1)?;
        draft.delay(THINKING_DELTA, TEXT_START)
    }),
];

/// What programmatic tool calling sends.
fn whole_in_start(draft: &mut Draft) -> Option<()> {
    let call = draft.call(0)?.clone();
    let block = json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.input});
    let output_tokens = draft.expected.usage?.output_tokens;
    draft.expected.text.clear();
    draft.expected.deltas.clear();
    draft.frames.drain(1..draft.before_end(0)?);
    draft.set(EventTag::MessageStart, "/message/content", json!([block]))?;
    draft.set(EventTag::MessageStart, "/message/usage/output_tokens", output_tokens)?;
    draft.set(EventTag::MessageStart, "/message/stop_reason", "tool_use")
}

pub(super) fn count_only_output(draft: &mut Draft) -> Option<()> {
    let output_tokens = draft.expected.usage?.output_tokens;
    draft.set(Mark::Finish, "/usage", json!({"output_tokens": output_tokens}))
}
