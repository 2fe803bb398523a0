//! Claude on Amazon Bedrock: Anthropic's events in the frames of `invoke-with-response-stream`.

mod request;

use enumset::EnumSet;
use serde_json::json;

use super::{Spec, anthropic, bedrock};
use crate::draft::fault::Fault;
use crate::draft::{Draft, Mark};
use crate::model::Failure;
use crate::model::scenario::Scenario;
use crate::turn::grammar::{Grammar, Naming};
use crate::wire::Wire;
use crate::wire::eventstream::rules::FRAME_UNTERMINATED;

pub(super) const SPEC: Spec = Spec {
    id: "bedrock-anthropic",
    source: "the types, the stream helpers and the Bedrock clients of the `anthropic` SDKs",
    wire: Wire::Chunks,
    unreadable: EnumSet::new(),
    grammar: Grammar { naming: Naming::Ignored, heartbeat: None, ..anthropic::SPEC.grammar },
    fatal: &[(&FRAME_UNTERMINATED, Failure::Truncated)],
    errors: bedrock::SPEC.errors,
    write: &write,
    faults: &[FAULTS, anthropic::SPEC.faults[0], anthropic::SPEC.faults[1]],
    api: request::API,
    ..anthropic::SPEC
};

static FAULTS: &[Fault] = &[Fault::legal(
    "error-in-chunk",
    "error-after-content",
    "The error is Anthropic's own event, in a chunk.",
    |draft| {
        let code = "api_error";
        draft.take(Mark::Finish).filter(|exception| exception.json().is_none())?;
        draft.push_as(Mark::Finish, json!({"type": "error", "error": {"type": code, "message": "It stopped."}}));
        draft.accepts.clear();
        draft.fails(Some(code));
        Some(())
    },
)];

/// Bedrock sends a failure as an exception frame, and adds its own counts to the last event.
fn write(scenario: &Scenario, draft: &mut Draft) {
    (anthropic::SPEC.write)(scenario, draft);
    if let Some(reported) = draft.error(scenario) {
        draft.frames.pop();
        return bedrock::write::push_exception(draft, &reported);
    }
    let usage = draft.expected.usage.unwrap_or_default();
    let metrics = json!({
        "inputTokenCount": usage.input_tokens.saturating_sub(usage.cache_tokens()),
        "outputTokenCount": usage.output_tokens,
        "invocationLatency": 500,
        "firstByteLatency": 200,
    });
    draft.before_end(0).and_then(|last| draft.set(last, "/amazon-bedrock-invocationMetrics", metrics));
}
