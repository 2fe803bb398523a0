//! The quirks of servers that send Anthropic's events.

use serde_json::json;

use super::faults::count_only_output;
use super::wire::EventTag;
use crate::dialect::Quirk;
use crate::draft::{Draft, Mark};

pub(super) fn apply(quirk: Quirk, draft: &mut Draft) -> Option<()> {
    match quirk {
        Quirk::InputCountAtStart => count_only_output(draft),
        Quirk::InputCountAtEnd => {
            draft.first(EventTag::MessageDelta)?;
            draft.set(EventTag::MessageStart, "/message/usage", json!({"input_tokens": 0, "output_tokens": 0}))
        }
        Quirk::KeepAliveEvents => draft.add_after(Mark::Text, json!({"type": "ping"})),
        Quirk::ArgumentsAtOnce => draft.join_arguments("/delta/partial_json"),
        Quirk::UsageOnEveryChunk
        | Quirk::FinishWithText
        | Quirk::TextWithCall
        | Quirk::CallsInOneChunk
        | Quirk::FinalOutputEmpty => None,
    }
}
