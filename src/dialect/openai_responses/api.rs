//! `POST /v1/responses`.

use serde_json::{Value, json};

use super::wire::Part;
use super::write;
use crate::dialect::api::{self, Api, Ask, Role, without_nulls};
use crate::model::scenario::DEFAULT_USAGE;
use crate::model::{Finish, Transcript};

pub(super) const API: Api = Api {
    role: Role::Model(whole),
    path: "/responses",
    prefix: "/v1",
    endpoint: "/responses",
    key_variables: &["OPENAI_API_KEY"],
    body: &body,
    input: "input",
    ..Api::BASE
};

fn body(ask: &Ask) -> Option<Value> {
    let past = api::past_call();
    let exchange = [
        json!({"type": "function_call", "call_id": past.id, "name": past.name, "arguments": past.input.to_string()}),
        json!({"type": "function_call_output", "call_id": past.id, "output": api::TOOL_OUTPUT}),
    ];
    let tool = json!({
        "type": "function", "name": api::TOOL, "description": api::TOOL_DESCRIPTION,
        "parameters": api::tool_parameters(), "strict": false,
    });
    let body = json!({
        "model": ask.model,
        "stream": true,
        "store": false,
        "input": ask.conversation(json!({"role": "user", "content": ask.prompt}), exchange),
        "max_output_tokens": ask.max_tokens,
        "tools": ask.with_tools(json!([tool])),
        "tool_choice": ask.when_forced("required".into()),
    });
    (ask.choices.is_none() && ask.stop.is_none()).then(|| without_nulls(body))
}

fn whole(turn: &Transcript) -> Value {
    let mut output = Vec::new();
    if !turn.reasoning.is_empty() {
        output.push(write::reasoning(0, vec![Part::SummaryText { text: turn.reasoning.clone() }]));
    }
    if !turn.text.is_empty() {
        output.push(write::message(1, "completed", vec![write::output_text(&turn.text, Vec::new())]));
    }
    let calls = turn.tool_calls.iter().zip(2..);
    output.extend(calls.map(|(call, index)| write::function_call(index, "completed", call, &call.input.to_string())));
    json!(write::ended(turn.finish.unwrap_or(Finish::Stop), output, turn.usage.unwrap_or(DEFAULT_USAGE)))
}
