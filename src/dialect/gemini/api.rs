//! `POST /v1beta/models/MODEL:streamGenerateContent?alt=sse`.

use serde_json::{Value, json};

use super::request::MODEL;
use super::write;
use crate::dialect::api::{Api, Role, Streaming, Subtotal};
use crate::model::Transcript;
use crate::model::scenario::DEFAULT_USAGE;

const CACHED: &str = "/usageMetadata/cachedContentTokenCount";
const THOUGHTS: &str = "/usageMetadata/thoughtsTokenCount";

pub(super) const API: Api = Api {
    role: Role::Model(&MODEL),
    path: "/models/{model}:streamGenerateContent?alt=sse",
    prefix: "/v1beta",
    endpoint: "enerateContent",
    streaming: Streaming::ByPath { streamed: ":streamGenerateContent", whole: ":generateContent" },
    key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    key_header: ("x-goog-api-key", ""),
    body: &|ask| MODEL.body(&ask.request()),
    input: "contents",
    cached_tokens: Some(Subtotal {
        pointers: &[CACHED],
        write: |draft, count| draft.set("promptTokenCount", CACHED, count),
    }),
    reasoning_tokens: Some(Subtotal {
        pointers: &[THOUGHTS],
        write: |draft, count| {
            // Thoughts are counted beside the answer, and not in it.
            let answer = draft.expected.usage?.output_tokens.checked_sub(count)?;
            draft.set("promptTokenCount", "/usageMetadata/candidatesTokenCount", answer)?;
            draft.set("promptTokenCount", THOUGHTS, count)
        },
    }),
    ..Api::BASE
};

pub(super) fn whole(turn: &Transcript) -> Value {
    let thought = (!turn.reasoning.is_empty()).then(|| write::thought(&turn.reasoning));
    let parts = thought.into_iter().chain([write::text(&turn.text)]).chain(turn.tool_calls.iter().map(write::call));
    let mut parts: Vec<_> = parts.collect();
    let signed = parts.len() - turn.tool_calls.len().max(1);
    parts[signed].thought_signature = turn.signatures.first().cloned();
    let candidate = write::candidate(0, parts, Some(write::reason(turn.finish).to_owned()));
    json!(write::event(vec![candidate], turn.usage.or(Some(DEFAULT_USAGE))))
}
