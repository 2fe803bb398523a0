//! `POST /v1/chat/completions`.

use serde_json::{Value, json};

use super::{wire, write};
use crate::dialect::api::{self, Api, Ask, Role, without_nulls};
use crate::model::scenario::DEFAULT_USAGE;
use crate::model::{Finish, ToolCall, Transcript};

pub(crate) const API: Api = Api {
    role: Role::Model(whole),
    path: "/chat/completions",
    prefix: "/v1",
    endpoint: "/chat/completions",
    key_variables: &["OPENAI_API_KEY"],
    body: &body,
    renamed: Some(("max_tokens", "max_completion_tokens")),
    usage_on_request: true,
    ..Api::BASE
};

pub(crate) fn body(ask: &Ask) -> Option<Value> {
    let past = api::past_call();
    let exchange = [
        json!({"role": "assistant", "content": "", "tool_calls": [call(&past)]}),
        json!({"role": "tool", "tool_call_id": past.id, "content": api::TOOL_OUTPUT}),
    ];
    let function =
        json!({"name": api::TOOL, "description": api::TOOL_DESCRIPTION, "parameters": api::tool_parameters()});
    Some(without_nulls(json!({
        "model": ask.model,
        "stream": true,
        "messages": ask.conversation(json!({"role": "user", "content": ask.prompt}), exchange),
        "max_tokens": ask.max_tokens,
        "stop": ask.stop.map(|stop| [stop]),
        "n": ask.choices,
        "stream_options": ask.usage.then(|| json!({"include_usage": true})),
        "tools": ask.with_tools(json!([{"type": "function", "function": function}])),
        "tool_choice": ask.when_forced("required".into()),
    })))
}

fn call(call: &ToolCall) -> Value {
    json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.input.to_string()}})
}

pub(crate) fn whole(turn: &Transcript) -> Value {
    let message = without_nulls(json!({
        "role": "assistant",
        "content": turn.text,
        "reasoning_content": Some(&turn.reasoning).filter(|reasoning| !reasoning.is_empty()),
        "tool_calls": Some(turn.tool_calls.iter().map(call).collect::<Vec<_>>()).filter(|calls| !calls.is_empty()),
    }));
    let reason = write::reason(turn.finish.unwrap_or(Finish::Stop));
    json!({
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1_700_000_000,
        "model": write::Habits::OPENAI.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason, "logprobs": null}],
        "usage": wire::Usage::from(turn.usage.unwrap_or(DEFAULT_USAGE)),
    })
}
