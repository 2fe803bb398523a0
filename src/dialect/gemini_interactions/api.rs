//! `POST /v1beta/interactions`, and the `GET` that resumes one.

use serde_json::{Value, json};

use super::request::MODEL;
use crate::dialect::api::{Api, Endpoint, Resumption, Role, StoredTurns};

pub(super) const API: Api = Api {
    role: Role::Model(&MODEL),
    path: "/interactions",
    prefix: "/v1beta",
    endpoint: Endpoint::EndsWith("/interactions"),
    key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    key_header: ("x-goog-api-key", ""),
    body: &|ask| MODEL.body(&ask.request()),
    input: "input",
    stored_turns: Some(&StoredTurns {
        previous: "previous_interaction_id",
        switch: "store",
        instructions: "system_instruction",
        id_at: "/interaction/id",
        unknown_code: "not_found",
        unknown_status: 404,
    }),
    resumption: Some(&Resumption {
        event_id: "event_id",
        parameter: "last_event_id",
        switch: "background",
        content,
        non_streamed: super::non_streamed::of_events,
    }),
    ..Api::BASE
};

fn content(events: &[Value]) -> Vec<Value> {
    let of_steps = events.iter().filter(|event| event["index"].is_number());
    of_steps.map(|event| json!([event["index"], event["step"], event["delta"]])).collect()
}
