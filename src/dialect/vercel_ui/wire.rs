//! The data of a UI message stream's events.
#![expect(dead_code, reason = "the schema describes more than the writer sends")]

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;
use strum::{EnumDiscriminants, VariantArray};

use crate::dialect::schema::optional_is_not_null;
use crate::dialect::tags::Tags;

/// How the `type` of the application's own data begins.
pub(super) const DATA_PREFIX: &str = "data-";

pub(super) static CHUNKS: Tags<Chunk> = Tags::new();

/// The data of one event, other than the closing `[DONE]`. The reader throws on any other `type`.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(transform = optional_is_not_null)]
pub(super) enum Event {
    Chunk(Chunk),
    /// The application's own data.
    Data {
        #[schemars(extend("pattern" = format!("^{DATA_PREFIX}")))]
        r#type: String,
        id: Option<String>,
        data: Option<Value>,
    },
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[strum_discriminants(name(ChunkTag), derive(VariantArray))]
pub(super) enum Chunk {
    Start { message_id: Option<String> },
    StartStep,
    TextStart { id: String },
    TextDelta { id: String, delta: String },
    TextEnd { id: String },
    ReasoningStart { id: String },
    ReasoningDelta { id: String, delta: String },
    ReasoningEnd { id: String },
    ToolInputStart { tool_call_id: String, tool_name: String },
    ToolInputDelta { tool_call_id: String, input_text_delta: String },
    ToolInputAvailable { tool_call_id: String, tool_name: String, input: Option<Value> },
    ToolInputError { tool_call_id: String, tool_name: String, input: Option<Value>, error_text: String },
    ToolApprovalRequest { approval_id: String, tool_call_id: String },
    ToolOutputAvailable { tool_call_id: String, output: Option<Value>, preliminary: Option<bool> },
    ToolOutputError { tool_call_id: String, error_text: String },
    ToolOutputDenied { tool_call_id: String },
    SourceUrl { source_id: String, url: String, title: Option<String> },
    SourceDocument { source_id: String, media_type: String, title: String },
    File { url: String, media_type: String },
    MessageMetadata,
    FinishStep,
    Finish { finish_reason: Option<FinishReason> },
    Abort { reason: Option<String> },
    Error { error_text: String },
    // Since version 7 of `ai`.
    ToolApprovalResponse,
    Custom,
    ReasoningFile,
    SteeringMessage,
    ResetStep,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum FinishReason {
    Stop,
    Length,
    ContentFilter,
    ToolCalls,
    Error,
    Other,
    // Version 5 of `ai` writes this.
    Unknown,
}
