//! Holding the output in `response.completed`, which the SDKs return, to what was streamed.

use super::items::Items;
use super::wire::{ITEMS, ItemTag, PARTS, PartTag};
use super::{FINAL_ID_DIFFERS, calls};
use crate::json::{Json, same};
use crate::model::Failure;
use crate::turn::Turn;
use crate::turn::op::Op;
use crate::turn::rules::blocks::DONE_DIFFERS;
use crate::turn::rules::envelope::MEMBER_MISSING;

pub(super) fn check(turn: &mut Turn, items: &Items, output: Json<'_>) {
    // The wire types say this of the items that they know.
    let is_later = |item: &Json<'_>| ITEMS.of(*item).is_none() && !item.tag().is_empty();
    for item in output.items().filter(is_later).filter(|item| item.string("id").is_none()) {
        turn.flag(&MEMBER_MISSING, item, format_args!("an item of the final `output` has no `id`"));
    }
    // A difference is no news where a finding has said that part of the stream is lost.
    if turn.has_lost_content() {
        return;
    }
    for (item, index) in output.items().zip(0..) {
        if let Some(id) = item.get("id").filter(|id| id.is_text() && items.has_other_id(index, item, *id)) {
            turn.flag(&FINAL_ID_DIFFERS, id, format_args!("the final `output` has item {index} under another id"));
        }
    }
    // The output also holds what came before the capture.
    if items.is_resumed() {
        return;
    }
    if !items.text_keys().any(|key| turn.is_damaged(&key)) && !has_same_text(turn, items, output) {
        differs(turn, output, "text");
    }
    if !items.has_damaged_call(turn) && !has_same_calls(turn, items, output) {
        differs(turn, output, "calls");
    }
}

fn differs(turn: &mut Turn, output: Json<'_>, what: &str) {
    let how = if output.items().next().is_none() { "no final" } else { "other final" };
    let message = format_args!("the final `output` differs from the stream in its {what}");
    turn.flag_as(&format!("{how} {what}"), &DONE_DIFFERS, output, message);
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

fn has_same_calls(turn: &mut Turn, items: &Items, output: Json<'_>) -> bool {
    let said = || output.items().filter(|item| calls::streamed_input(ITEMS.of(*item)).is_some());
    said().count() == items.streamed_calls.len()
        && said().zip(&items.streamed_calls).all(|(item, place)| is_same_call(turn, item, *place))
}

fn is_same_call(turn: &mut Turn, item: Json<'_>, place: usize) -> bool {
    let input = if ITEMS.of(item) == Some(ItemTag::CustomToolCall) {
        item.string("input").unwrap_or_default().into()
    } else {
        turn.parse_arguments(&item.string("arguments").unwrap_or_default()).unwrap_or_default()
    };
    let Some(streamed) = turn.calls(0).get(place) else { return false };
    // What the stream's own call lacks has been reported.
    let has = |member, own: &Option<String>| {
        own.as_deref().is_none_or(|own| item.get(member).is_some_and(|said| said.is(own)))
    };
    has("call_id", &streamed.id) && has("name", &streamed.name) && same(&input, &streamed.input)
}
