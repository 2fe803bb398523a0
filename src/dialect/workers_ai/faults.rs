//! The older format, and numbers as tokens.

use serde_json::json;

use super::wire::{Native, Token};
use crate::dialect::openai_chat::faults::CONTENT;
use crate::draft::fault::{Fault, fault};
use crate::draft::{Cut, Draft, Mark};
use crate::turn::envelope;

pub(super) static FAULTS: &[Fault] = &[
    fault!("content-number" on "text", "A token that looks like a number comes as one.", |d| {
        d.set("\"17\"", CONTENT, 17)
    }),
    fault!("native" on "unicode", "An older model streams `response`, with no finish reason.", native),
    fault!("native-number" on "text", "An older model sends a token as a number.", native),
    fault!("native-usage" on "usage", "An older model sends usage in its last event.", native),
    fault!("native-tool-call" on "tool-call", "An older model sends a call whole.", native),
    fault!("native-cut" on "text", [envelope::TRUNCATED], |d| {
        native(d)?;
        d.cut(d.frames.len() - 1, Cut::Before)
    }),
];

/// Writes the turn again in the older format.
fn native(draft: &mut Draft) -> Option<()> {
    draft.frames.clear();
    draft.expected.finish_raw = None;
    for delta in draft.expected.deltas.clone() {
        let token = delta.parse().map_or(Token::Text(delta), Token::Number);
        draft.push_as(Mark::Text, Native { response: Some(token), tool_calls: None, usage: None });
    }
    let calls = draft.expected.tool_calls.iter_mut().filter_map(|call| {
        call.id = None;
        json!({"name": call.name, "arguments": call.input}).as_object().cloned()
    });
    let tool_calls = Some(calls.collect::<Vec<_>>()).filter(|calls| !calls.is_empty());
    draft.push(Native {
        response: Some(Token::Text(String::new())),
        tool_calls,
        usage: draft.expected.usage.map(Into::into),
    });
    draft.push_done();
    Some(())
}
