//! Gemini requests, and the answers that a client sends back in them.

mod read;
mod subset;
pub(in crate::dialect) mod vet;
mod wire;
mod write;

use enumset::enum_set;
use serde_json::{Value, json};

use super::non_streamed;
use crate::dialect::request::{ModelApi, ReasoningReplay, SchemaSupport, Sources, schema_of};
use crate::model::request::{ResultPlace, Setting};

pub(in crate::dialect) const MODEL: ModelApi = ModelApi {
    schema: schema_of::<wire::Body>,
    carries: enum_set!(
        Setting::Stop
            | Setting::Choices
            | Setting::ResultImages
            | Setting::ResultErrors
            | Setting::JsonMode
            | Setting::ForcedCall
            | Setting::ForbiddenCalls
    ),
    write: write::body,
    read: read::request,
    vet: vet::body,
    vet_step: vet::step,
    portable: None,
    sources: Sources {
        shape: "https://ai.google.dev/api/generate-content",
        results: "https://github.com/cloudwego/eino-ext/issues/571",
    },
    results: ResultPlace::Next,
    replay: ReasoningReplay::SignatureOnCall,
    same_signature: super::bytes::same,
    lacks_signature: |_| false,
    schemas: SchemaSupport::Subset,
    invalid_code: "INVALID_ARGUMENT",
    assistant_messages,
    overflow_message: Some("The input token count (1250074) exceeds the maximum number of tokens allowed (1048576)."),
    tools_at: "/tools/0/functionDeclarations",
    non_streamed_messages: non_streamed::messages,
    non_streamed_schema: non_streamed::schema,
    write_non_streamed: non_streamed::write,
    quirk: super::quirks::apply,
    sign: super::write::sign,
    shape_calls: |_, _| None,
    storage: None,
};

pub(super) fn assistant_messages(events: &[Value]) -> Vec<Value> {
    let parts = events.iter().filter_map(|event| event["candidates"][0]["content"]["parts"].as_array()).flatten();
    let parts: Vec<_> = parts.filter(|part| **part != json!({"text": ""})).collect();
    vec![json!({"role": "model", "parts": parts})]
}
