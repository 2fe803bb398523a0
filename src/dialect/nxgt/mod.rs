//! nxgt: an agent's run as named events, step by step, with errors as codes only.

mod faults;
mod read;
pub(crate) mod rules;
mod wire;
mod write;

use std::time::Duration;

use enumset::enum_set;
use serde_json::json;

use super::api::Api;
use super::{Spec, schema};
use crate::draft::errors::{ErrorStyle, RefusalCode};
use crate::model::ErrorClass;
use crate::model::scenario::Feature::*;
use crate::turn::grammar::Naming;
use crate::turn::{calls, envelope};

pub(super) static SPEC: Spec = Spec {
    id: "nxgt",
    source: "the types and guide of `@nxgt/ai-alxia`, and the run loop of `@nxgt/ai-core`",
    schema: schema::of::<wire::Event>,
    naming: Naming::ByType,
    header: Some(("x-accel-buffering", "no", &rules::HEADER_MISSING)),
    rules: &[
        envelope::RULES,
        envelope::REQUIRED_RULES,
        envelope::TERMINATOR_RULES,
        envelope::NO_SENTINEL_RULES,
        envelope::NAMED_RULES,
        envelope::START_RULES,
        envelope::RESTART_RULES,
        calls::RESULT_RULES,
        calls::ONE_RESULT_RULES,
        rules::RULES,
        rules::PROMISE_RULES,
    ],
    errors: ErrorStyle {
        keys: &["code"],
        code: |class| match class {
            ErrorClass::Auth => "AUTHENTICATION",
            ErrorClass::RateLimit => "RATE_LIMITED",
            _ => "MODEL_ERROR",
        },
        body: |error| json!({"error": {"code": error.code}}),
        refusal_code: RefusalCode::Undefined,
        codes_only: true,
    },
    reader: Some(|| Box::<read::Run>::default()),
    carries: enum_set!(
        Turns
            | Reasoning
            | Signed
            | Redacted
            | Runs
            | FailedRuns
            | Proposals
            | Usage
            | Length
            | Filtered
            | Errors
            | Terminator
    ),
    write: write::run,
    faults: &[faults::FAULTS],
    api: Api {
        prefix: "/chat",
        body: |ask| {
            let message = json!({"role": "user", "parts": [{"type": "text", "text": ask.plain()?.prompt}]});
            Some(json!({"threadId": ask.id, "message": message}))
        },
        input: "message",
        heartbeat: Some(Duration::from_secs(8)),
        ..Api::BASE
    },
    ..Spec::BASE
};
