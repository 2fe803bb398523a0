//! `POST /v1/messages`.

use serde_json::{Value, json};

use super::wire::{Block, Stop, ToolUse, Usage};
use super::write;
use crate::dialect::api::{self, Api, Ask, Role, without_nulls};
use crate::model::scenario::DEFAULT_USAGE;
use crate::model::{ToolCall, Transcript};

pub(super) const API: Api = Api {
    role: Role::Model(whole),
    path: "/v1/messages",
    endpoint: "/messages",
    key_variables: &["ANTHROPIC_API_KEY"],
    key_header: ("x-api-key", ""),
    headers: &[("anthropic-version", "2023-06-01")],
    body: &body,
    ..Api::BASE
};

fn body(ask: &Ask) -> Option<Value> {
    let past = api::past_call();
    let result = json!({"type": "tool_result", "tool_use_id": past.id, "content": api::TOOL_OUTPUT});
    let exchange =
        [json!({"role": "assistant", "content": [tool_use(&past)]}), json!({"role": "user", "content": [result]})];
    let tool = json!({"name": api::TOOL, "description": api::TOOL_DESCRIPTION, "input_schema": api::tool_parameters()});
    let body = json!({
        "model": ask.model,
        "stream": true,
        "max_tokens": ask.max_tokens,
        "messages": ask.conversation(json!({"role": "user", "content": ask.prompt}), exchange),
        "stop_sequences": ask.stop.map(|stop| [stop]),
        "tools": ask.with_tools(json!([tool])),
        "tool_choice": ask.when_forced(json!({"type": "any"})),
    });
    ask.choices.is_none().then(|| without_nulls(body))
}

fn tool_use(call: &ToolCall) -> Block {
    let [id, name] = [&call.id, &call.name].map(|text| text.clone().unwrap_or_default());
    Block::ToolUse(ToolUse { id, name, input: call.input.as_object().cloned().unwrap_or_default() })
}

fn whole(turn: &Transcript) -> Value {
    let thinking = Block::Thinking { thinking: turn.reasoning.clone(), signature: Some(String::new()) };
    let said = [(&turn.reasoning, thinking), (&turn.text, Block::Text { text: turn.text.clone() })];
    let content = said.into_iter().filter(|(text, _)| !text.is_empty()).map(|(_, block)| block);
    let stop = Stop { stop_reason: Some(write::reason(turn.finish).to_owned()), stop_sequence: None };
    let total = turn.usage.unwrap_or(DEFAULT_USAGE);
    let usage =
        Usage { input_tokens: Some(total.input_tokens), output_tokens: total.output_tokens, ..Usage::default() };
    json!(write::head(content.chain(turn.tool_calls.iter().map(tool_use)).collect(), stop, usage))
}
