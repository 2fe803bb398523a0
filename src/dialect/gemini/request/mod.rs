//! Gemini requests, and the answers that a client sends back in them.

mod read;
mod wire;
mod write;

use enumset::enum_set;
use serde_json::{Value, json};

use crate::dialect::request::{ModelApi, Proof, Whole, counts, schema_of};
use crate::model::Finish;
use crate::model::request::{ResultPlace, Setting};

pub(super) const MODEL: ModelApi = ModelApi {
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
    vet: |_| None,
    results: ResultPlace::Next,
    proof: Proof::SignatureOnCall(PLACEHOLDERS),
    invalid_code: "INVALID_ARGUMENT",
    said,
    whole: super::api::whole,
    read_whole,
};

/// What Google documents for a call that its model did not make, as text and in base64.
const PLACEHOLDERS: &[&str] = &[
    "skip_thought_signature_validator",
    "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=",
    "context_engineering_is_the_way_to_go",
    "Y29udGV4dF9lbmdpbmVlcmluZ19pc190aGVfd2F5X3RvX2dv",
];

fn said(events: &[Value]) -> Vec<Value> {
    let parts = events.iter().filter_map(|event| event["candidates"][0]["content"]["parts"].as_array()).flatten();
    let parts: Vec<_> = parts.filter(|part| **part != json!({"text": ""})).collect();
    vec![json!({"role": "model", "parts": parts})]
}

fn read_whole(body: &Value) -> Result<Whole, &'static str> {
    let finish = match body["candidates"][0]["finishReason"].as_str() {
        Some(reason) => super::read::finish(reason),
        None if body["promptFeedback"]["blockReason"].is_string() => Finish::Filtered,
        None => return Err("candidates[0].finishReason"),
    };
    let metadata = &body["usageMetadata"];
    let mut usage = counts(metadata, "promptTokenCount", "candidatesTokenCount");
    if let Some(usage) = &mut usage {
        let from_tools = metadata["toolUsePromptTokenCount"].as_u64().unwrap_or(0);
        usage.input_tokens = usage.input_tokens.saturating_add(from_tools);
        usage.output_tokens = usage.output_tokens.saturating_add(metadata["thoughtsTokenCount"].as_u64().unwrap_or(0));
    }
    Ok(Whole { said: said(std::slice::from_ref(body)), finish, usage })
}
