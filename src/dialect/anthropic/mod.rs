//! Anthropic's Messages.

mod api;
mod faults;
mod read;
mod request;
mod wire;
mod write;

use enumset::enum_set;

use super::{Spec, schema};
use crate::draft::errors::ErrorStyle;
use crate::model::scenario::Feature::*;
use crate::model::{ErrorClass, Severity};
use crate::turn::grammar::{Arguments, CallIds, Grammar, Layout, Naming, Reason};
use crate::turn::rules::blocks;
use crate::wire::framing::Framing;

pub(super) const SPEC: Spec = Spec {
    id: "anthropic",
    source: "the types and stream helpers of the `anthropic` SDKs",
    unreadable: enum_set!(Framing::Bom),
    schema: &schema::of::<wire::Event>,
    grammar: Grammar {
        naming: Naming::ByType,
        heartbeat: Some("ping"),
        opener: Some("message_start"),
        layout: Layout::NumberedBlocks,
        arguments: Arguments::Joined,
        call_ids: CallIds::ForTheClient,
        reason: Reason::FitsCalls,
        ..Grammar::PLAIN
    },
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
    reader: Some(&|| Box::new(read::MessageReader::default())),
    carries: enum_set!(
        Turns | Reasoning | Signed | Redacted | Calls | ServerSearch | Citations | Usage | Length | Filtered | Errors
    ),
    write: &write::message,
    faults: &[faults::FAULTS],
    api: api::API,
    ..Spec::BASE
};
