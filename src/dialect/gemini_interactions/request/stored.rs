//! The interactions that Google keeps, so that a request has only its new steps.

use serde_json::{Value, json};

use super::assistant_messages;
use crate::dialect::request::{Storage, StoredTurn};
use crate::model::request::rules::TURN_UNKNOWN;
use crate::model::request::{Refusal, RequestError};

pub(super) const STORAGE: Storage = Storage { keep, recall };

const PREVIOUS: &str = "previous_interaction_id";
const INTERACTION_UNKNOWN: Refusal = Refusal {
    rule: &TURN_UNKNOWN,
    message: "`previous_interaction_id` names no stored interaction",
    source: "https://ai.google.dev/gemini-api/docs/api-errors",
};

/// Only the history is kept: each request has its tools and its system instruction again.
fn keep(request: &Value, events: &[Value]) -> Option<StoredTurn> {
    let id = events.iter().find_map(|event| event["interaction"]["id"].as_str())?.to_owned();
    let history = [steps_of(request), assistant_messages(events)].concat();
    Some(StoredTurn { id, history, lasting: Default::default(), is_transient: request["store"] == false })
}

fn recall(request: &Value, turns: &[&StoredTurn]) -> Result<Value, RequestError> {
    let mut whole = request.clone();
    if let Some(id) = request[PREVIOUS].as_str() {
        let previous = turns.iter().rfind(|turn| turn.id == id);
        let previous = previous.ok_or_else(|| INTERACTION_UNKNOWN.at(format!("/{PREVIOUS}")))?;
        whole["input"] = [previous.history.clone(), steps_of(request)].concat().into();
        whole[PREVIOUS] = Value::Null;
    }
    Ok(whole)
}

fn steps_of(request: &Value) -> Vec<Value> {
    match &request["input"] {
        Value::Null => Vec::new(),
        Value::String(text) => vec![json!({"type": "user_input", "content": [{"type": "text", "text": text}]})],
        Value::Array(steps) => steps.clone(),
        one => vec![one.clone()],
    }
}
