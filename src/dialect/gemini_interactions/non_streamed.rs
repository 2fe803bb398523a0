//! A non-streamed interaction, which is what `interaction.completed` has in a stream, with the steps.

use serde_json::{Value, json};

use super::request::assistant_messages;
use super::wire::Step;
use super::write;
use crate::dialect::non_streamed::{require, variant};
use crate::model::scenario::DEFAULT_USAGE;
use crate::model::{Transcript, TurnPart};

pub(super) fn schema(mut events: Value) -> Value {
    let mut step = variant(&mut events, "step.start")["properties"]["step"].take();
    require(&mut variant(&mut step, "function_call")["properties"]["arguments"]);
    let mut interaction = variant(&mut events, "interaction.completed")["properties"]["interaction"].take();
    interaction["properties"]["steps"] = json!({"type": "array", "items": step});
    interaction
}

/// The steps may begin with those of the request.
pub(super) fn messages(body: &Value) -> Vec<Value> {
    let steps = body["steps"].as_array().into_iter().flatten();
    steps.filter(|step| step["type"] != "user_input" && step["type"] != "function_result").cloned().collect()
}

/// The interaction that a stream of these events has made.
pub(super) fn of_events(events: &[Value]) -> Value {
    let mut interaction = events.iter().rev().find_map(|event| event.get("interaction")).cloned().unwrap_or(json!({}));
    interaction["steps"] = assistant_messages(events).into();
    if let Some(error) = events.iter().find_map(|event| event.get("error")) {
        interaction["status"] = "failed".into();
        interaction["errors"] = json!([error]);
    }
    interaction
}

pub(super) fn write(turn: &Transcript) -> Value {
    let mut steps = Vec::new();
    for part in turn.parts() {
        match (part, steps.last_mut()) {
            (TurnPart::Text(text), _) => steps.push(Step::ModelOutput { content: Some(vec![write::text(text)]) }),
            (TurnPart::Reasoning(text), _) => {
                steps.push(Step::Thought { summary: Some(vec![write::text(text)]), signature: None });
            }
            (TurnPart::Signature(own), Some(Step::Thought { signature: unset @ None, .. })) => {
                *unset = Some(own.to_owned());
            }
            (TurnPart::Signature(own), _) => {
                steps.push(Step::Thought { summary: None, signature: Some(own.to_owned()) })
            }
            (TurnPart::Call(call), _) => steps.push(Step::FunctionCall {
                id: call.id.clone().unwrap_or_default(),
                name: call.name.clone().unwrap_or_default(),
                arguments: call.input.as_object().cloned().unwrap_or_default(),
            }),
        }
    }
    let status = write::status_of(turn.finish).to_owned();
    let mut interaction = json!(write::ended(status, turn.usage.unwrap_or(DEFAULT_USAGE)));
    interaction["steps"] = json!(steps);
    interaction
}
