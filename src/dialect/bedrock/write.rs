//! Writing a ConverseStream.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::wire::{
    self, BlockDelta, BlockStart, BlockStop, Citation, Delta, Event, Fragment, Location, MessageStart, MessageStop,
    Metadata, Metrics, Problem, Reasoning, ResultPiece, Start, ToolResult, ToolUse, Web,
};
use crate::draft::errors::Reported;
use crate::draft::{Draft, Frame, Mark};
use crate::model::scenario::{Call, CallStep, DEFAULT_USAGE, Part, Scenario};
use crate::model::{Finish, Usage};
use crate::wire::Data;
use crate::wire::eventstream::encoder;

/// Bedrock adds the start of this to each payload, as `p`, so that a frame's size says less about its text.
const PADDING: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

#[derive(Default)]
struct Block {
    start: Option<Start>,
    deltas: Vec<Delta>,
}

pub(super) fn events(scenario: &Scenario, draft: &mut Draft) {
    let message_start = Some(MessageStart { role: "assistant".to_owned() });
    push(draft, Mark::Other, Event { message_start, ..Event::default() });

    let blocks: Vec<_> = scenario.parts.iter().flat_map(blocks).collect();
    let reasoning = blocks.iter().flat_map(|block| &block.deltas).filter_map(|delta| delta.reasoning_content.as_ref());
    draft.expected.signatures =
        reasoning.filter_map(|part| part.signature.clone().or_else(|| part.redacted_content.clone())).collect();
    let error = draft.error(scenario);
    let count = blocks.len() as u64;
    for (block, index) in blocks.into_iter().zip(0..) {
        push_content(draft, block, index);
        if error.is_none() || index + 1 < count {
            let content_block_stop = Some(BlockStop { content_block_index: index });
            push(draft, Mark::Other, Event { content_block_stop, ..Event::default() });
        }
    }
    if let Some(reported) = error {
        return push_exception(draft, &reported);
    }
    let message_stop = Some(MessageStop { stop_reason: Some(draft.finish_raw(reason(scenario.finish()))) });
    push(draft, Mark::Finish, Event { message_stop, ..Event::default() });
    let metadata = Some(metadata(*draft.expected.usage.insert(scenario.usage.unwrap_or(DEFAULT_USAGE))));
    push(draft, Mark::Other, Event { metadata, ..Event::default() });
}

fn push_content(draft: &mut Draft, block: Block, content_block_index: u64) {
    if let Some(start) = block.start {
        let content_block_start = Some(BlockStart { content_block_index, start });
        push(draft, Mark::Other, Event { content_block_start, ..Event::default() });
    }
    for delta in block.deltas {
        let mark = match delta {
            Delta { text: Some(_), .. } => Mark::Text,
            Delta { tool_use: Some(_), .. } => Mark::Arguments,
            _ => Mark::Other,
        };
        let content_block_delta = Some(BlockDelta { content_block_index, delta });
        push(draft, mark, Event { content_block_delta, ..Event::default() });
    }
}

fn push(draft: &mut Draft, mark: Mark, event: Event) {
    let Value::Object(members) = json!(event) else { return };
    for (name, mut payload) in members {
        payload["p"] = PADDING[..1 + 7 * draft.frames.len() % PADDING.len()].into();
        draft.frames.push(Frame { mark, ..frame(&name, payload) });
    }
}

pub(super) fn frame(event_type: &str, payload: Value) -> Frame {
    Frame { name: Some(event_type.to_owned()), data: Data::Json(payload), mark: Mark::Other }
}

/// In the stream an exception's name starts in lower case. Some SDKs give the name of its class all the same.
pub(in crate::dialect) fn push_exception(draft: &mut Draft, reported: &Reported) {
    let mut name = reported.code.clone();
    name.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
    let bytes = encoder::exception(&name, &json!(problem(reported)).to_string());
    draft.frames.push(Frame { mark: Mark::Finish, ..Frame::raw(bytes) });
    draft.accepts.push(reported.code.clone());
    draft.expected.error.get_or_insert_default().code = Some(name);
}

fn blocks(part: &Part) -> Vec<Block> {
    let of = |deltas| vec![Block { start: None, deltas }];
    let thought = |reasoning| Delta { reasoning_content: Some(reasoning), ..Delta::default() };
    let thoughts = |deltas: &[String]| -> Vec<_> {
        deltas.iter().map(|text| thought(Reasoning { text: Some(text.clone()), ..Reasoning::default() })).collect()
    };
    match part {
        Part::Reasoning(deltas) => of(thoughts(deltas)),
        Part::SignedReasoning { deltas, signature } => {
            let signed = thought(Reasoning { signature: Some(signature.clone()), ..Reasoning::default() });
            of(thoughts(deltas).into_iter().chain([signed]).collect())
        }
        Part::RedactedReasoning(data) => {
            // The member is bytes, so Bedrock encodes Claude's value even though that is base64 already.
            let redacted_content = Some(BASE64_STANDARD.encode(data));
            of(vec![thought(Reasoning { redacted_content, ..Reasoning::default() })])
        }
        Part::Citation(url) => {
            let location = Some(Location { web: Some(Web { url: Some(url.clone()) }), ..Location::default() });
            of(vec![Delta { citation: Some(Citation { location, source_content: None }), ..Delta::default() }])
        }
        Part::ServerSearch { id, query } => search(id, query),
        Part::ToolCalls(calls) | Part::InterleavedToolCalls(calls) => calls.iter().map(call).collect(),
        other => {
            let delta = |text| Delta { text: Some(text), ..Delta::default() };
            other.text().map(|deltas| of(deltas.into_iter().map(delta).collect())).unwrap_or_default()
        }
    }
}

fn fragment(input: String) -> Delta {
    Delta { tool_use: Some(Fragment { input }), ..Delta::default() }
}

fn call(call: &Call) -> Block {
    let tool_use = Some(ToolUse { name: call.name.clone(), tool_use_id: call.id.clone(), r#type: None });
    let pieces = call.steps().filter_map(|step| if let CallStep::Arguments(text) = step { Some(text) } else { None });
    Block { start: Some(Start { tool_use, ..Start::default() }), deltas: pieces.map(fragment).collect() }
}

/// A call that Bedrock runs, and its result.
fn search(id: &str, query: &str) -> Vec<Block> {
    let r#type = Some("server_tool_use".to_owned());
    let tool_use = Some(ToolUse { name: "web_search".to_owned(), tool_use_id: id.to_owned(), r#type });
    let tool_result = Some(ToolResult { status: Some("success".to_owned()), tool_use_id: id.to_owned() });
    let input = fragment(json!({"query": query}).to_string());
    let page = ResultPiece { text: Some("One page.".to_owned()), json: None };
    let found = Delta { tool_result: Some(vec![page]), ..Delta::default() };
    vec![
        Block { start: Some(Start { tool_use, ..Start::default() }), deltas: vec![input] },
        Block { start: Some(Start { tool_result, ..Start::default() }), deltas: vec![found] },
    ]
}

pub(super) fn metadata(total: Usage) -> Metadata {
    let usage = wire::Usage {
        cache_read_input_tokens: total.cached_input_tokens,
        cache_write_input_tokens: total.cache_write_tokens,
        input_tokens: total.input_tokens.saturating_sub(total.cache_tokens()),
        output_tokens: total.output_tokens,
        total_tokens: total.total_tokens(),
        ..wire::Usage::default()
    };
    Metadata { metrics: Metrics { latency_ms: 500 }, usage, ..Metadata::default() }
}

pub(super) fn reason(finish: Option<Finish>) -> &'static str {
    match finish {
        Some(Finish::Length) => "max_tokens",
        Some(Finish::ToolCalls) => "tool_use",
        Some(Finish::Filtered) => "content_filtered",
        _ => "end_turn",
    }
}

pub(super) fn problem(reported: &Reported) -> Problem {
    Problem { message: Some(reported.message.clone()) }
}
