//! The events of a ConverseStream.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::dialect::schema::{expected, metadata};

/// One frame: its payload, under its `:event-type`. Readers skip a type that was added later.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    pub(super) message_start: Option<MessageStart>,
    pub(super) content_block_start: Option<BlockStart>,
    pub(super) content_block_delta: Option<BlockDelta>,
    pub(super) content_block_stop: Option<BlockStop>,
    pub(super) message_stop: Option<MessageStop>,
    #[schemars(transform = metadata)]
    pub(super) metadata: Option<Metadata>,
    /// A frame whose `:message-type` is `exception`.
    #[serde(rename = ":exception")]
    #[schemars(transform = metadata)]
    pub(super) exception: Option<Exception>,
    /// A frame whose `:message-type` is `error`.
    #[serde(rename = ":error")]
    pub(super) error: Option<Error>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct MessageStart {
    #[schemars(transform = metadata)]
    pub(super) role: String,
}

/// Text and reasoning have none: their first delta opens the block.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BlockStart {
    pub(super) content_block_index: u64,
    pub(super) start: Start,
}

/// It has one member.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Start {
    pub(super) tool_use: Option<ToolUse>,
    #[schemars(transform = metadata)]
    pub(super) tool_result: Option<ToolResult>,
    pub(super) image: Option<Value>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolUse {
    pub(super) name: String,
    pub(super) tool_use_id: String,
    /// `server_tool_use` if Bedrock runs the tool.
    #[schemars(transform = metadata)]
    pub(super) r#type: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolResult {
    pub(super) status: Option<String>,
    pub(super) tool_use_id: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BlockDelta {
    pub(super) content_block_index: u64,
    pub(super) delta: Delta,
}

/// It has one member.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Delta {
    pub(super) text: Option<String>,
    pub(super) tool_use: Option<Fragment>,
    pub(super) reasoning_content: Option<Reasoning>,
    pub(super) citation: Option<Citation>,
    pub(super) tool_result: Option<Vec<Value>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Fragment {
    /// A piece of the input's JSON.
    pub(super) input: String,
}

/// It has one member.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reasoning {
    pub(super) text: Option<String>,
    pub(super) signature: Option<String>,
    /// Base64.
    pub(super) redacted_content: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Citation {
    pub(super) location: Option<Location>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Location {
    pub(super) web: Option<Web>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Web {
    #[schemars(transform = metadata)]
    pub(super) url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct BlockStop {
    #[schemars(transform = expected)]
    pub(super) content_block_index: u64,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MessageStop {
    /// Its absence has a rule of its own.
    pub(super) stop_reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Metadata {
    pub(super) metrics: Metrics,
    pub(super) usage: Usage,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Metrics {
    pub(super) latency_ms: u64,
}

/// `inputTokens` leaves out the cached ones.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usage {
    pub(super) cache_read_input_tokens: Option<u64>,
    pub(super) cache_write_input_tokens: Option<u64>,
    pub(super) input_tokens: u64,
    pub(super) output_tokens: u64,
    pub(super) total_tokens: u64,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Exception {
    /// The frame's `:exception-type`.
    pub(super) code: String,
    pub(super) payload: Problem,
}

/// The payload of an exception, and the body of a refusal.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Problem {
    pub(super) message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Error {
    /// The frame's `:error-code`.
    pub(super) code: Option<String>,
    /// The frame's `:error-message`.
    pub(super) message: Option<String>,
}
