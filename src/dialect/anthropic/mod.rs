//! Anthropic's Messages.

mod api;
mod faults;
mod read;
mod wire;
mod write;

use enumset::enum_set;

use super::{Spec, schema};
use crate::draft::errors::ErrorStyle;
use crate::model::scenario::Feature::*;
use crate::model::{ErrorClass, Severity};
use crate::turn::grammar::Naming;
use crate::turn::{blocks, calls, envelope};

pub(super) static SPEC: Spec = Spec {
    id: "anthropic",
    source: "the types and stream helpers of the `anthropic` SDKs",
    schema: schema::of::<wire::Event>,
    naming: Naming::ByType,
    rules: &[
        envelope::RULES,
        envelope::REQUIRED_RULES,
        envelope::METADATA_RULES,
        envelope::TERMINATOR_RULES,
        envelope::NO_SENTINEL_RULES,
        envelope::NAMED_RULES,
        envelope::START_RULES,
        envelope::RESTART_RULES,
        envelope::FINISH_RULES,
        envelope::REASON_RULES,
        blocks::RULES,
        blocks::KIND_RULES,
        blocks::INDEX_RULES,
        calls::ARGUMENT_RULES,
        calls::ID_RULES,
    ],
    // The SDKs go on adding to a block after its stop.
    severities: &[(&blocks::ALREADY_ENDED, Severity::Warning)],
    errors: ErrorStyle {
        keys: &["type"],
        code: |class| match class {
            ErrorClass::Auth => "authentication_error",
            ErrorClass::RateLimit => "rate_limit_error",
            ErrorClass::Overloaded => "overloaded_error",
            ErrorClass::ContextLength | ErrorClass::ToolsUnsupported => "invalid_request_error",
            ErrorClass::Other => "api_error",
        },
        body: |error| serde_json::json!(write::error(error)),
        ..super::openai_chat::ERRORS
    },
    reader: Some(|| Box::<read::Message>::default()),
    carries: enum_set!(
        Turns | Reasoning | Signed | Redacted | Calls | ServerSearch | Citations | Usage | Length | Filtered | Errors
    ),
    write: write::message,
    faults: &[faults::FAULTS],
    api: api::API,
    ..Spec::BASE
};
