//! OpenAI's Chat Completions. `alia` and `workers-ai` build on it.

pub(super) mod api;
pub(super) mod faults;
mod fragments;
pub(super) mod read;
pub(crate) mod rules;
pub(super) mod wire;
pub(super) mod write;

use enumset::enum_set;

use super::{Hint, Spec, errors, schema};
use crate::draft::errors::{ErrorStyle, RefusalCode};
use crate::json::{Json, Kind};
use crate::model::scenario::Feature::*;
use crate::model::{ErrorClass, RuleDef};
use crate::turn::{calls, envelope};

pub(super) static SPEC: Spec = Spec {
    id: "openai-chat",
    source: "OpenAI's OpenAPI description (`CreateChatCompletionStreamResponse`) and the `openai` SDKs",
    schema: schema::of::<wire::Event>,
    sentinel: true,
    family: FAMILY,
    rules: &[envelope::UNNAMED_RULES, errors::RULES, rules::OPENAI_RULES],
    reader: Some(|| Box::<read::Chunks>::default()),
    hint,
    carries: enum_set!(
        Turns | Reasoning | Calls | Interleaved | Choices | Usage | Length | Filtered | Errors | Terminator
    ),
    write: |scenario, draft| write::chunks(scenario, draft, write::Habits::OPENAI),
    faults: &[faults::OPENAI_FAULTS, faults::FAULTS],
    api: api::API,
    ..Spec::BASE
};

pub(super) static FAMILY: &[&[&RuleDef]] = &[
    envelope::RULES,
    envelope::REQUIRED_RULES,
    envelope::METADATA_RULES,
    envelope::TERMINATOR_RULES,
    envelope::SENTINEL_RULES,
    envelope::RESTART_RULES,
    envelope::FINISH_RULES,
    envelope::REASON_RULES,
    envelope::LATE_RULES,
    calls::ARGUMENT_RULES,
    calls::ID_RULES,
    rules::RULES,
];

pub(super) const ERRORS: ErrorStyle = ErrorStyle {
    keys: &["code"],
    code: |class| match class {
        ErrorClass::Auth => "invalid_api_key",
        ErrorClass::RateLimit => "rate_limit_exceeded",
        ErrorClass::Overloaded => "server_is_overloaded",
        ErrorClass::ContextLength => "context_length_exceeded",
        ErrorClass::ToolsUnsupported => "tools_unsupported",
        ErrorClass::Other => "server_error",
    },
    body: |error| serde_json::json!(write::error(error)),
    refusal_code: RefusalCode::InBody,
    codes_only: false,
};

fn hint(_: &Spec, _: &str, json: Json<'_>) -> Hint {
    match json.pick(["choices", "object", "error", "type"]) {
        [Some(choices), ..] if choices.kind() == Kind::Array => Hint::Likely,
        [_, Some(object), ..] if object.is("chat.completion.chunk") => Hint::Likely,
        [.., Some(error), None] if error.get("status").is_none() && error.get("type").is_some() => Hint::Likely,
        [.., Some(_), None] => Hint::Faint,
        _ => Hint::No,
    }
}
