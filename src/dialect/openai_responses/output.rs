//! Holding the output in `response.completed`, which the SDKs return, to what was streamed.

use super::items::Items;
use super::wire::{ITEMS, ItemTag, PARTS, PartTag};
use crate::json::{Json, same};
use crate::model::Failure;
use crate::turn::Turn;
use crate::turn::op::Op;
use crate::turn::rules::blocks::DONE_DIFFERS;

pub(super) fn check(turn: &mut Turn, items: &Items, output: Json<'_>) {
    // A difference is no news where a finding has said that part of the stream is lost.
    if turn.has_lost_content() {
        return;
    }
    if !items.text_keys().any(|key| turn.is_damaged(&key)) && !has_same_text(turn, items, output) {
        differs(turn, output, "text");
    }
    if !items.has_damaged_call(turn) && !has_same_calls(turn, output) {
        differs(turn, output, "function calls");
    }
}

fn differs(turn: &mut Turn, output: Json<'_>, what: &str) {
    turn.flag(&DONE_DIFFERS, output, format_args!("the final `output` differs from the stream in its {what}"));
    turn.apply(Op::GiveUp(Failure::UnexpectedChunk));
}

fn items_of(output: Json<'_>, tag: ItemTag) -> impl Iterator<Item = Json<'_>> {
    output.items().filter(move |item| ITEMS.of(*item) == Some(tag))
}

/// The parts are joined in the order of their indexes, since the deltas of two may have taken turns.
fn has_same_text(turn: &Turn, items: &Items, output: Json<'_>) -> bool {
    let parts = items_of(output, ItemTag::Message).flat_map(|message| message.list("content"));
    let texts = parts.filter(|part| PARTS.of(*part) == Some(PartTag::OutputText));
    // A text that is no string has its own finding.
    let Some(said) = texts.map(|part| part.string("text")).collect::<Option<String>>() else { return true };
    let streamed: String = items.text_keys().map(|key| turn.joined(&key)).collect();
    said == streamed
}

fn has_same_calls(turn: &mut Turn, output: Json<'_>) -> bool {
    if items_of(output, ItemTag::FunctionCall).count() != turn.calls(0).len() {
        return false;
    }
    items_of(output, ItemTag::FunctionCall).enumerate().all(|(place, item)| {
        let input = turn.parse_arguments(&item.string("arguments").unwrap_or_default()).unwrap_or_default();
        let streamed = &turn.calls(0)[place];
        let has =
            |member, own: &Option<String>| item.string(member).unwrap_or_default() == own.as_deref().unwrap_or("");
        has("call_id", &streamed.id) && has("name", &streamed.name) && same(&input, &streamed.input)
    })
}
