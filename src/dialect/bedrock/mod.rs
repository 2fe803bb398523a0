//! Amazon Bedrock's ConverseStream.

mod api;
mod faults;
mod non_streamed;
mod read;
mod request;
mod shapes;
mod wire;
pub(super) mod write;

use enumset::enum_set;

use super::{Dialect, Hint, Spec, schema};
use crate::draft::errors::ErrorStyle;
use crate::json::Json;
use crate::model::scenario::Feature::*;
use crate::model::{ErrorClass, Failure, Severity, rules};
use crate::turn::grammar::{Arguments, CallIds, Grammar, Layout, Reason};
use crate::turn::rules::{blocks, envelope};
use crate::wire::Wire;
use crate::wire::eventstream::rules::FRAME_UNTERMINATED;

pub(super) const SPEC: Spec = Spec {
    id: "bedrock",
    source: "botocore's model of `bedrock-runtime`, and the stream readers of boto3 and the AWS SDK for JavaScript",
    wire: Wire::EventStream,
    schema: &schema::of::<wire::Event>,
    grammar: Grammar {
        opener: Some("messageStart"),
        // Blocks have numbers, but nothing says that they leave no gap, and the SDKs keep no list of them.
        layout: Layout::NamedBlocks,
        arguments: Arguments::Joined,
        call_ids: CallIds::ForTheClient,
        reason: Reason::FitsCalls,
        ..Grammar::PLAIN
    },
    rules: &[RULES, &[&blocks::KIND_MISMATCH]],
    // The SDKs hand each event on as it comes, to the end of the body.
    severities: &[
        (&envelope::START_MISSING, Severity::Warning),
        (&envelope::EVENT_AFTER_END, Severity::Warning),
        (&blocks::ALREADY_ENDED, Severity::Warning),
        (&blocks::KIND_MISMATCH, Severity::Warning),
    ],
    fatal: &[(&FRAME_UNTERMINATED, Failure::Truncated)],
    errors: ErrorStyle {
        keys: &["code", "__type"],
        code: |class| match class {
            ErrorClass::Auth => "AccessDeniedException",
            ErrorClass::RateLimit => "ThrottlingException",
            ErrorClass::Overloaded => "ServiceUnavailableException",
            ErrorClass::ContextLength | ErrorClass::ToolsUnsupported => "ValidationException",
            ErrorClass::Other => "InternalServerException",
        },
        body: |error| serde_json::json!(write::problem(error)),
        code_header: Some("x-amzn-errortype"),
        ..super::openai_chat::ERRORS
    },
    reader: Some(&|| Box::new(read::Events::default())),
    hint: &hint,
    carries: enum_set!(
        Turns
            | Reasoning
            | Signed
            | Redacted
            | Calls
            | ServerSearch
            | Citations
            | Usage
            | CachedTokens
            | CacheWriteTokens
            | Length
            | Filtered
            | Errors
    ),
    write: &write::events,
    faults: &[faults::FAULTS, shapes::SHAPES],
    api: api::API,
    ..Spec::BASE
};

rules! { RULES from Capture:
    UNION_NOT_ONE "union-not-one" Error {
        "A union, such as a `start`, a `delta` or its `reasoningContent`, does not have exactly one member.",
        "botocore throws.",
        "Send one member in each event. A block of text has no `contentBlockStart`."
    }
    NOT_BASE64 "bytes-not-base64" Error {
        "`redactedContent`, or an image's `bytes`, is not base64.",
        "The member is bytes, so the SDKs throw or hand on other bytes than were meant.",
        "Pass the model's value on unchanged, and encode any other in base64."
    }
    EXCEPTION_AS_EVENT "exception-as-event" Error {
        "An exception is sent in a frame whose `:message-type` is `event`.",
        "The SDKs do not throw it, so a failure reads as a short answer.",
        "Send `:message-type: exception`, with the name in `:exception-type`."
    }
    USAGE_MISSING "metadata-event-missing" Warning {
        "The answer ends, and no `metadata` event comes.",
        "Clients get no token counts, and cannot tell a whole stream from one that lost its last frame.",
        "Send `metadata`, with `usage` and `metrics`, after `messageStop`."
    }
}

fn hint(_: Dialect, _: Option<&str>, event: Json<'_>) -> Hint {
    if read::Member::of(event).is_some() { Hint::Likely } else { Hint::No }
}
