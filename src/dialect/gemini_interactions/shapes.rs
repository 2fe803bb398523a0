//! The legal shapes of an Interactions stream that the writer does not send by itself.

use serde_json::json;

use super::faults::STATUS;
use super::wire::EventTag;
use super::write::{self, add_step};
use crate::dialect::Quirk;
use crate::draft::fault::Fault;
use crate::draft::{Draft, Having, Mark};
use crate::model::{Finish, ToolCall};

pub(super) static SHAPES: &[Fault] = &[
    Fault::legal("unknown-event", "text", "An event of a type that was added later.", |draft| {
        draft.add_after(Mark::Text, json!({"event_type": "added_later", "index": 0}))
    }),
    Fault::legal("unknown-step", "text", "A step and a delta of types that were added later.", |draft| {
        add_step(draft, 0, json!({"type": "added_later"}), Some(json!({"type": "added_later_delta", "text": "no"})))
    }),
    Fault::legal("event-ids", "text", "Each event has an id, from which a client could resume.", |draft| {
        draft.number_events("event_id", "");
        Some(())
    }),
    Fault::legal("status-between-deltas", "text", "A status update stands between two deltas.", |draft| {
        quirk(Quirk::KeepAliveEvents, draft)
    }),
    Fault::legal("signature-alone", "tool-call", "A thought has a signature and no summary.", |draft| {
        draft.about = Some("signatures".to_owned());
        write::sign(draft, "c2lnbmVk")
    }),
    Fault::legal(
        "signature-empty-at-first",
        "signed-reasoning",
        "An empty signature precedes the real one.",
        |draft| {
            let delta = json!({"type": "thought_signature", "signature": ""});
            draft.add_before(Mark::Signature, [json!({"event_type": "step.delta", "index": 0, "delta": delta})])
        },
    ),
    Fault::legal(
        "thought-in-start",
        "signed-reasoning",
        "The step's start holds its summary and signature.",
        |draft| {
            let [signature] = draft.expected.signatures.as_slice() else { return None };
            let summary = [write::text(&draft.expected.reasoning)];
            draft.set(
                EventTag::StepStart,
                "/step",
                json!({"type": "thought", "summary": summary, "signature": signature}),
            )?;
            draft.remove_all(Having("/delta/content"));
            draft.remove(Mark::Signature)
        },
    ),
    Fault::legal("text-in-start", "text", "The step's start holds the first piece of the text.", |draft| {
        let content = json!([{"type": "text", "text": draft.expected.deltas.first()?, "annotations": []}]);
        draft.set(draft.first(Mark::Text)? - 1, "/step/content", content)?;
        draft.remove(Mark::Text)
    }),
    Fault::legal("arguments-in-start", "tool-call", "The arguments come whole in the step's start.", |draft| {
        let [call] = draft.expected.tool_calls.as_slice() else { return None };
        draft.set(Having("/step/name"), "/step/arguments", call.input.clone())?;
        draft.remove_all(Mark::Arguments);
        Some(())
    }),
    Fault::legal("arguments-in-one-delta", "tool-call", "The arguments come whole in one delta.", |draft| {
        quirk(Quirk::ArgumentsAtOnce, draft)
    }),
    Fault::legal("image", "text", "An image comes in the step of the text.", |draft| {
        let delta = json!({"type": "image", "mime_type": "image/png", "data": "AAAA"});
        draft.add_after(Mark::Text, json!({"event_type": "step.delta", "index": 0, "delta": delta}))
    }),
    Fault::legal("google-search", "text", "Google's own search is called, and gives a result.", search),
    Fault::legal("tool-use-tokens", "usage", "What Google's tools gave the model is counted apart.", |draft| {
        let input = draft.expected.usage?.input_tokens.checked_sub(2)?;
        draft.set(Mark::Finish, "/interaction/usage/total_input_tokens", input)?;
        draft.set(Mark::Finish, "/interaction/usage/total_tool_use_tokens", 2)
    }),
    Fault::legal("budget-exceeded", "length-cut-off", "The limit is an agent's budget of tokens.", |draft| {
        draft.finish_with(STATUS, "budget_exceeded", Finish::Length)
    }),
    Fault::legal("requires-continuation", "text", "The answer pauses at a limit, and can be continued.", |draft| {
        draft.finish_with(STATUS, "requires_continuation", Finish::Paused)
    }),
    Fault::legal("status-failed", "text", "Only the last status says that the turn failed.", |draft| {
        draft.finish_with(STATUS, "failed", Finish::Other)?;
        draft.fails(None);
        draft.about = Some("finish".to_owned());
        Some(())
    }),
    Fault::legal("error-without-done", "error-after-content", "The body ends right after the error.", |draft| {
        draft.first(EventTag::Error)?;
        draft.frames.pop().map(drop)
    }),
];

pub(super) fn quirk(quirk: Quirk, draft: &mut Draft) -> Option<()> {
    match quirk {
        Quirk::KeepAliveEvents => {
            let after = draft.first(Mark::Text)?;
            draft.insert_after(after, draft.frame(write::status_update()))
        }
        Quirk::ArgumentsAtOnce => draft.join_arguments("/delta/arguments"),
        _ => None,
    }
}

fn search(draft: &mut Draft) -> Option<()> {
    let arguments = json!({"queries": ["weather in Oslo"]});
    let call = json!({"type": "google_search_call", "id": "search_1", "arguments": {}});
    add_step(draft, 0, call, Some(json!({"type": "google_search_call", "arguments": arguments})))?;
    let result = json!({"type": "google_search_result", "call_id": "search_1", "result": []});
    add_step(draft, 1, result, Some(json!({"type": "google_search_result", "result": []})))?;
    draft.expected.server_tool_calls.insert(0, ToolCall::new("search_1", "google_search", arguments));
    Some(())
}
