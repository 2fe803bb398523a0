//! Google's Interactions API.

mod api;
mod faults;
mod non_streamed;
mod read;
mod request;
mod shapes;
mod wire;
mod write;

use enumset::enum_set;

use super::{Dialect, Hint, Spec, schema, tags};
use crate::draft::errors::{ErrorStyle, RefusalCode};
use crate::json::Json;
use crate::model::Severity::Warning;
use crate::model::scenario::Feature::*;
use crate::model::{ErrorClass, rules};
use crate::turn::grammar::{self, Arguments, CallIds, Grammar, Layout, Naming, Reason};
use crate::turn::rules::{blocks, envelope};

const TAG: &str = "event_type";

pub(super) const SPEC: Spec = Spec {
    id: "gemini-interactions",
    source: "Google's guide to streaming Interactions, and the types and stream readers of `google-genai`",
    schema: &schema::of::<wire::Event>,
    unions: &[tags::union::<wire::Event>(), tags::union::<wire::Step>(), tags::union::<wire::Delta>()],
    grammar: Grammar {
        tag: TAG,
        naming: Naming::ByTag,
        opener: Some("interaction.created"),
        layout: Layout::NumberedBlocks,
        arguments: Arguments::Joined,
        call_ids: CallIds::ForTheClient,
        reason: Reason::FitsCalls,
        terminator: grammar::Terminator::Sentinel,
        ..Grammar::PLAIN
    },
    rules: &[RULES],
    // The SDKs hand each event on as it comes, whatever its name, and keep no list of steps.
    severities: &[
        (&envelope::NAME_MISMATCH, Warning),
        (&envelope::START_MISSING, Warning),
        (&envelope::DONE_MISSING, Warning),
        (&blocks::INDEX_GAP, Warning),
        (&blocks::ALREADY_ENDED, Warning),
    ],
    errors: ErrorStyle {
        keys: &["code"],
        code: |class| match class {
            ErrorClass::Auth => "authentication",
            ErrorClass::RateLimit => "rate_limit_exceeded",
            ErrorClass::Overloaded => "service_unavailable",
            ErrorClass::ContextLength | ErrorClass::ToolsUnsupported => "invalid_request",
            ErrorClass::Other => "api_error",
        },
        body: |error| serde_json::json!({"error": write::error(error)}),
        refusal_code: RefusalCode::InBodyOrStatus,
        ..super::openai_chat::ERRORS
    },
    reader: Some(&|| Box::new(read::Steps::default())),
    hint: &hint,
    carries: enum_set!(
        Turns
            | Reasoning
            | Signed
            | Calls
            | Citations
            | Usage
            | CachedTokens
            | ReasoningTokens
            | Length
            | Errors
            | Terminator
    ),
    write: &write::interaction,
    faults: &[faults::FAULTS, shapes::SHAPES],
    api: api::API,
    ..Spec::BASE
};

rules! { RULES from Capture:
    STEP_NOT_STARTED "step-not-started" Warning {
        "Text, a thought or a stop names a step that was never started.",
        "Readers that keep the steps, to send them back in the next request, have nowhere to put it.",
        "Send `step.start` first, and use its `index` throughout."
    }
    DEPRECATED_EVENTS "content-events" Error {
        "The answer comes in `content.delta` events, which Google has replaced with `step.delta`.",
        "The current SDKs do not know them, so the answer reads as empty.",
        "Send `step.start`, `step.delta` and `step.stop`."
    }
}

/// Applications tag their own events by `event_type` too, and have an `error` among them.
fn hint(dialect: Dialect, _: Option<&str>, event: Json<'_>) -> Hint {
    let has = |member| event.get(member).is_some();
    match event.string(TAG).unwrap_or_default().split_once('.') {
        Some(("interaction", _)) if has("interaction") || has("interaction_id") || has("object") => Hint::Likely,
        Some(("step" | "content", _)) if has("index") => Hint::Likely,
        None if event.string(TAG).is_some() && has("error") => dialect.hint_by_tag(Some("error"), event),
        _ => Hint::No,
    }
}
