//! The legal shapes of a Messages stream that the writer does not send by itself.

use serde_json::{Value, json};

use super::quirks::apply;
use super::wire::EventTag;
use crate::dialect::Quirk;
use crate::draft::fault::Fault;
use crate::draft::{Draft, Having, Mark};
use crate::model::{Finish, ToolCall};

const REASON: &str = "/delta/stop_reason";
const INDEX: &str = "/index";
const FIRST_BLOCK: EventTag = EventTag::ContentBlockStart;

pub(super) static SHAPES: &[Fault] = &[
    Fault::legal(
        "blocks-overlap",
        "parallel-tool-calls",
        "Both blocks are open, and their deltas take turns.",
        |draft| draft.overlap(INDEX),
    ),
    Fault::legal("text-overlaps-call", "tool-call", "The text comes after the call's block has started.", |draft| {
        draft.first(Mark::Arguments)?;
        draft.overlap(INDEX)?;
        draft.about = None;
        Some(())
    }),
    Fault::legal(
        "input-in-start",
        "tool-call",
        "The input comes whole in the block's start, with no delta.",
        |draft| {
            let [call] = draft.expected.tool_calls.as_slice() else { return None };
            draft.set(Having("/content_block/caller"), "/content_block/input", call.input.clone())?;
            draft.remove_all(Mark::Arguments);
            Some(())
        },
    ),
    Fault::legal("input-in-one-delta", "tool-call", "The input comes whole in one delta.", |draft| {
        apply(Quirk::ArgumentsAtOnce, draft)
    }),
    Fault::legal("text-in-start", "text", "The block's start holds the first piece of the text.", |draft| {
        draft.set(Having("/content_block/text"), "/content_block/text", draft.expected.deltas.first()?.clone())?;
        draft.remove(Mark::Text)
    }),
    Fault::legal("thinking-in-start", "signed-reasoning", "The block's start holds its text and signature.", |draft| {
        let [signature] = draft.expected.signatures.as_slice() else { return None };
        let block = json!({"type": "thinking", "thinking": draft.expected.reasoning, "signature": signature});
        draft.set(Having("/content_block/thinking"), "/content_block", block)?;
        draft.remove_all(Having("/delta/thinking"));
        draft.remove(Mark::Signature)
    }),
    Fault::legal("server-tool-results", "text", "Each of the vendor's tools is called, and gives a result.", run_tools),
    Fault::legal("compaction", "text", "A summary of the conversation comes before the answer.", |draft| {
        let summary = json!({"type": "compaction_delta", "content": "Not the answer."});
        add_block(draft, 0, json!({"type": "compaction", "content": null}), Some(summary))
    }),
    Fault::legal("fallback", "text", "A block says that another model writes the answer.", |draft| {
        let block = json!({"type": "fallback", "from": {"model": "demo-model"}, "to": {"model": "other-model"}});
        add_block(draft, 0, block, None)
    }),
    Fault::legal("block-withdrawn", "text", "A block stops as incomplete, and the next takes its index.", |draft| {
        draft.about = Some("text.withdrawn".to_owned());
        let piece = json!({"type": "text_delta", "text": "Not the answer."});
        let mut events = block(0, json!({"type": "text", "text": ""}), Some(piece));
        events.last_mut()?["incomplete"] = true.into();
        draft.add_before(FIRST_BLOCK, events)
    }),
    Fault::legal("citation-of-document", "citation", "The citation is of a document, and has no URL.", |draft| {
        draft.expected.citations.pop()?;
        let citation = json!({
            "type": "char_location", "cited_text": "Cold.", "document_index": 0, "document_title": null,
            "start_char_index": 0, "end_char_index": 5,
        });
        draft.set(Having("/delta/citation"), "/delta/citation", citation)
    }),
    Fault::legal("ping-between-deltas", "text", "A ping stands between two deltas.", |draft| {
        apply(Quirk::KeepAliveEvents, draft)
    }),
    Fault::legal("ping-after-stop", "text", "A ping follows `message_stop`.", |draft| {
        draft.add_after(EventTag::MessageStop, json!({"type": "ping"}))
    }),
    Fault::legal("input-count-at-end", "usage", "Only `message_delta` counts the input.", |draft| {
        apply(Quirk::InputCountAtEnd, draft)
    }),
    Fault::legal("stop-sequence", "text", "A stop sequence ends the answer.", |draft| {
        draft.finish_with(REASON, "stop_sequence", Finish::Stop)?;
        draft.set(Mark::Finish, "/delta/stop_sequence", "END")
    }),
    Fault::legal("context-window-full", "length-cut-off", "The limit is that of the context window.", |draft| {
        draft.finish_with(REASON, "model_context_window_exceeded", Finish::Length)
    }),
    Fault::legal("pause-turn", "server-tool", "The vendor pauses a long turn, to be sent back and go on.", |draft| {
        draft.finish_with(REASON, "pause_turn", Finish::Paused)
    }),
    Fault::legal(
        "schema-enforcement-failed",
        "tool-call",
        "The stop reason says that the call is unusable.",
        |draft| draft.reject_with(REASON, "schema_enforcement_failed"),
    ),
];

fn block(index: u64, content: Value, delta: Option<Value>) -> Vec<Value> {
    let mut events = vec![json!({"type": "content_block_start", "index": index, "content_block": content})];
    events.extend(delta.map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
    events.push(json!({"type": "content_block_stop", "index": index}));
    events
}

/// Puts a block at `index`, and moves those from there on back by one.
fn add_block(draft: &mut Draft, index: u64, content: Value, delta: Option<Value>) -> Option<()> {
    let place = draft.make_room(EventTag::ContentBlockStart, INDEX, index)?;
    draft.add_before(place, block(index, content, delta))
}

/// A reader that keeps blocks in a list, and leaves one of these out, then misplaces the answer.
fn run_tools(draft: &mut Draft) -> Option<()> {
    let mut blocks = Vec::new();
    let mut calls = Vec::new();
    for tool in
        ["web_fetch", "code_execution", "bash_code_execution", "text_editor_code_execution", "tool_search", "advisor"]
    {
        let id = format!("srvtoolu_{tool}");
        let name = if tool == "tool_search" { "tool_search_tool_regex" } else { tool };
        let failure = json!({"type": format!("{tool}_tool_result_error"), "error_code": "unavailable"});
        blocks.push(json!({"type": "server_tool_use", "id": id, "name": name, "input": {}}));
        blocks.push(json!({"type": format!("{tool}_tool_result"), "tool_use_id": id, "content": failure}));
        calls.push(ToolCall::new(id, name, json!({})));
    }
    blocks.extend([
        json!({"type": "mcp_tool_use", "id": "mcptoolu_1", "name": "forecast", "server_name": "weather", "input": {}}),
        json!({
            "type": "mcp_tool_result", "tool_use_id": "mcptoolu_1", "is_error": false,
            "content": [{"type": "text", "text": "Not the answer."}],
        }),
        json!({"type": "container_upload", "file_id": "file_1"}),
    ]);
    calls.push(ToolCall::new("mcptoolu_1", "forecast", json!({})));
    draft.expected.server_tool_calls.splice(..0, calls);
    (0..).zip(blocks).try_for_each(|(index, content)| add_block(draft, index, content, None))
}
