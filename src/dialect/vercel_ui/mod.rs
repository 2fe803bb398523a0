//! The UI message stream of Vercel's AI SDK.

mod faults;
mod read;
mod wire;
mod write;

use enumset::enum_set;
use serde_json::json;

use super::api::Api;
use super::{Hint, PromisedHeader, Spec, schema};
use crate::draft::errors::ErrorStyle;
use crate::model::scenario::Feature::*;
use crate::model::{Severity, rules};
use crate::turn::grammar::{CallIds, Grammar, Layout, Reason, Terminator};
use crate::turn::rules::blocks;

pub(super) const SPEC: Spec = Spec {
    id: "vercel-ui",
    source: "`uiMessageChunkSchema` and `readUIMessageStream` in the `ai` package",
    schema: &schema::of::<wire::Event>,
    grammar: Grammar {
        layout: Layout::NamedBlocks,
        call_ids: CallIds::ForResults,
        reason: Reason::Required,
        terminator: Terminator::Sentinel,
        ..Grammar::PLAIN
    },
    header: Some(PromisedHeader { name: "x-vercel-ai-ui-message-stream", value: "v1", rule: &HEADER_MISSING }),
    rules: &[RULES],
    // The reader opens a further part, and keeps the text of both.
    severities: &[(&blocks::STARTED_TWICE, Severity::Warning)],
    // An error is prose alone.
    errors: ErrorStyle {
        keys: &[],
        code: |_| "",
        body: |error| json!({"error": error.message}),
        ..super::openai_chat::ERRORS
    },
    reader: Some(&|| Box::new(read::Parts::default())),
    hint: &|dialect, name, json| {
        if json.tag().starts_with(wire::DATA_PREFIX) { Hint::Likely } else { dialect.hint_by_type(name, json) }
    },
    carries: enum_set!(
        Turns | Reasoning | Calls | Interleaved | Runs | FailedRuns | Citations | Length | Filtered | Confirm | Errors
    ),
    write: &write::parts,
    faults: &[faults::FAULTS],
    api: Api {
        prefix: "/api/chat",
        body: &|ask| {
            let message =
                json!({"id": ask.id, "role": "user", "parts": [{"type": "text", "text": ask.plain()?.prompt}]});
            Some(json!({"id": ask.id, "trigger": "submit-message", "messages": [message]}))
        },
        ..Api::BASE
    },
    ..Spec::BASE
};

rules! { RULES from Capture:
    HEADER_MISSING "header-missing" Warning {
        "The response lacks `x-vercel-ai-ui-message-stream: v1`.",
        "The protocol names it as the sign of this format.",
        "Send the header."
    }
}
