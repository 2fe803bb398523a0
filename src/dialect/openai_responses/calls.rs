//! Which items are calls, and who runs them.

use super::wire::{ITEMS, ItemTag};
use crate::json::Json;
use crate::turn::op::{CallHead, Input, Name, Runner};

/// The member that holds the input of a call that has a name, and whose input is streamed.
pub(super) fn streamed_input(tag: Option<ItemTag>) -> Option<&'static str> {
    match tag? {
        ItemTag::FunctionCall => Some("arguments"),
        ItemTag::CustomToolCall => Some("input"),
        _ => None,
    }
}

/// The start of such a call.
pub(super) fn streamed(item: Json<'_>) -> Option<CallHead<'_>> {
    let input = match ITEMS.of(item)? {
        ItemTag::FunctionCall => Input::Absent,
        ItemTag::CustomToolCall => Input::Text,
        _ => return None,
    };
    Some(CallHead { input, ..CallHead::new(item.get("call_id"), item.get("name")) })
}

/// A finished item whose type is `tool` and `_call`: a call of one of OpenAI's own tools.
pub(super) fn built_in<'a>(item: Json<'a>, tool: &'a str) -> CallHead<'a> {
    let by_client = |input| {
        CallHead {
            choice: 0,
            id: item.get("call_id"),
            name: Name::Implied(tool),
            input: Input::Absent,
            runner: Runner::Application,
        }
        .with_input(input)
    };
    let by_vendor = |action: Option<Json<'a>>| CallHead {
        id: item.get("id"),
        input: action.map_or(Input::Absent, Input::Action),
        runner: Runner::Vendor,
        ..by_client(None)
    };
    match ITEMS.of(item) {
        Some(ItemTag::ComputerCall | ItemTag::LocalShellCall | ItemTag::ApplyPatchCall) => {
            by_client(item.pick(["action", "actions", "operation"]).into_iter().flatten().next())
        }
        Some(ItemTag::ShellCall) if !is_hosted(item) => by_client(item.get("action")),
        Some(ItemTag::ToolSearchCall) if item.get("execution").is_some_and(|place| place.is("client")) => {
            by_client(item.get("arguments"))
        }
        Some(ItemTag::ToolSearchCall) | None => by_vendor(None),
        Some(_) => by_vendor(item.get("action")),
    }
}

fn is_hosted(shell_call: Json<'_>) -> bool {
    shell_call.get("environment").is_some_and(|place| place.tag().starts_with("container"))
}
