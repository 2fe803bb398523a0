//! Interactions requests, and the steps that a client sends back in them.

mod read;
mod stored;
mod wire;
mod write;

use enumset::enum_set;
use serde_json::{Value, json};

use super::non_streamed;
use crate::dialect::gemini;
use crate::dialect::request::{ModelApi, ReasoningReplay, SchemaSupport, Sources, schema_of};
use crate::model::request::{ResultPlace, Setting};

pub(super) const MODEL: ModelApi = ModelApi {
    schema: schema_of::<wire::Body>,
    carries: enum_set!(
        Setting::Stop
            | Setting::ResultImages
            | Setting::ResultErrors
            | Setting::JsonMode
            | Setting::ForcedCall
            | Setting::ForbiddenCalls
            | Setting::ResultParts
    ),
    write: write::body,
    read: read::request,
    vet: |_| Vec::new(),
    vet_step: gemini::request::vet::step,
    portable: None,
    sources: Sources::of_shape("`CreateModelInteraction` in google-genai"),
    results: ResultPlace::Unchecked,
    replay: ReasoningReplay::SignedThought,
    same_signature: gemini::request::MODEL.same_signature,
    lacks_signature: |_| false,
    schemas: SchemaSupport::Subset,
    invalid_code: "invalid_request",
    assistant_messages,
    overflow_message: None,
    tools_at: "/tools",
    non_streamed_messages: non_streamed::messages,
    non_streamed_schema: non_streamed::schema,
    write_non_streamed: non_streamed::write,
    quirk: super::shapes::quirk,
    sign: super::write::sign,
    shape_calls: |_, _| None,
    storage: Some(stored::STORAGE),
};

/// A step while its deltas come.
struct Growing {
    index: Value,
    step: Value,
    arguments: String,
}

impl Growing {
    fn add(&mut self, delta: &Value) {
        match delta["type"].as_str() {
            Some("text") => self.add_text("content", &delta["text"]),
            Some("thought_summary") => self.add_text("summary", &delta["content"]["text"]),
            Some("arguments_delta") => self.arguments += delta["arguments"].as_str().unwrap_or_default(),
            Some("thought_signature") if delta["signature"] != "" => {
                self.step["signature"] = delta["signature"].clone()
            }
            // A delta of one of Google's own tools has further members of its step.
            _ if delta["type"] == self.step["type"] => {
                delta.as_object().into_iter().flatten().for_each(|(name, value)| self.step[name] = value.clone());
            }
            _ => {}
        }
    }

    fn add_text(&mut self, list: &str, more: &Value) {
        let mut items = self.step[list].as_array().cloned().unwrap_or_default();
        let last = items.pop_if(|last| last["text"].is_string());
        let [so_far, more] =
            [&last.unwrap_or_default()["text"], more].map(|text| text.as_str().unwrap_or("").to_owned());
        items.push(json!({"type": "text", "text": so_far + &more}));
        self.step[list] = items.into();
    }

    fn finish(mut self) -> Value {
        if let Ok(arguments) = serde_json::from_str(&self.arguments) {
            self.step["arguments"] = arguments;
        }
        self.step
    }
}

pub(super) fn assistant_messages(events: &[Value]) -> Vec<Value> {
    let mut steps = Vec::<Growing>::new();
    for event in events {
        if event["step"].is_object() {
            steps.push(Growing {
                index: event["index"].clone(),
                step: event["step"].clone(),
                arguments: String::new(),
            });
        } else if let Some(step) = steps.iter_mut().rfind(|step| step.index == event["index"]) {
            step.add(&event["delta"]);
        }
    }
    steps.into_iter().map(Growing::finish).collect()
}
