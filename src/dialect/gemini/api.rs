//! `POST /v1beta/models/MODEL:streamGenerateContent?alt=sse`.

use serde_json::{Value, json};

use super::write;
use crate::dialect::api::{self, Api, Ask, Role, without_nulls};
use crate::model::Transcript;
use crate::model::scenario::DEFAULT_USAGE;

pub(super) const API: Api = Api {
    role: Role::Model(whole),
    path: "/models/{model}:streamGenerateContent?alt=sse",
    prefix: "/v1beta",
    endpoint: "enerateContent",
    key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    key_header: ("x-goog-api-key", ""),
    body: &body,
    input: "contents",
    ..Api::BASE
};

fn body(ask: &Ask) -> Option<Value> {
    let past = api::past_call();
    let result = json!({"name": past.name, "response": {"output": api::TOOL_OUTPUT}});
    let exchange = [
        json!({"role": "model", "parts": [{"functionCall": {"name": past.name, "args": past.input}}]}),
        json!({"role": "user", "parts": [{"functionResponse": result}]}),
    ];
    let tool = json!({"name": api::TOOL, "description": api::TOOL_DESCRIPTION, "parameters": api::tool_parameters()});
    let settings = json!({
        "maxOutputTokens": ask.max_tokens,
        "stopSequences": ask.stop.map(|stop| [stop]),
        "candidateCount": ask.choices,
    });
    Some(without_nulls(json!({
        "contents": ask.conversation(json!({"role": "user", "parts": [{"text": ask.prompt}]}), exchange),
        "generationConfig": without_nulls(settings),
        "tools": ask.with_tools(json!([{"functionDeclarations": [tool]}])),
        "toolConfig": ask.when_forced(json!({"functionCallingConfig": {"mode": "ANY"}})),
    })))
}

fn whole(turn: &Transcript) -> Value {
    let thought = (!turn.reasoning.is_empty()).then(|| write::thought(&turn.reasoning));
    let parts = thought.into_iter().chain([write::text(&turn.text)]).chain(turn.tool_calls.iter().map(write::call));
    let candidate = write::candidate(0, parts.collect(), Some(write::reason(turn.finish).to_owned()));
    json!(write::event(vec![candidate], turn.usage.or(Some(DEFAULT_USAGE))))
}
