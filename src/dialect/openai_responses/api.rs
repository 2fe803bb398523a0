//! `POST /v1/responses`, and the WebSocket at the same path.

use serde_json::{Value, json};

use super::request::MODEL;
use crate::dialect::api::{Api, Counting, Endpoint, Role, SocketApi, StoredTurns};

pub(in crate::dialect) const API: Api = Api {
    role: Role::Model(&MODEL),
    path: "/responses",
    prefix: "/v1",
    endpoint: Endpoint::EndsWith("/responses"),
    counting: Some(Counting { in_place_of: "/responses", ending: "/responses/input_tokens", count: "input_tokens" }),
    key_variables: &["OPENAI_API_KEY"],
    body: &|ask| MODEL.body(&ask.request()),
    input: "input",
    sends_retry_after: true,
    stored_turns: Some(&StoredTurns {
        previous: "previous_response_id",
        switch: "store",
        instructions: "instructions",
        id_at: "/response/id",
        unknown_code: "previous_response_not_found",
        unknown_status: 400,
    }),
    socket: Some(&SocketApi {
        request: "response.create",
        opener: "response.created",
        endings: &["response.completed", "response.incomplete", "response.failed"],
        failure: "response.failed",
        as_failure,
        lane: "stream_id",
        generates: "generate",
        instructions: |text| json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]}),
        is_instructions: |item| item["role"] == "developer",
    }),
    ..Api::BASE
};

fn as_failure(opener: &Value, envelope: &Value, before: usize) -> Value {
    let error = &envelope["error"];
    let code = if error["code"].is_string() { &error["code"] } else { &error["type"] };
    let mut response = opener["response"].as_object().cloned().unwrap_or_default();
    response.insert("status".to_owned(), "failed".into());
    response.insert("error".to_owned(), json!({"code": code, "message": error["message"]}));
    let number = opener["sequence_number"].as_u64().unwrap_or_default().saturating_add(before as u64);
    json!({"type": "response.failed", "sequence_number": number, "response": response})
}
