//! The data of a Messages stream's events.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::dialect::schema::{metadata, open};

/// The data of one event. Its SSE name is its `type`.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
pub(super) enum Event {
    MessageStart {
        message: Message,
    },
    ContentBlockStart {
        index: u64,
        content_block: Block,
    },
    ContentBlockDelta {
        index: u64,
        delta: Delta,
    },
    ContentBlockStop {
        index: u64,
    },
    MessageDelta {
        delta: Stop,
        usage: Usage,
    },
    MessageStop,
    Ping,
    Error {
        #[schemars(transform = metadata)]
        error: Error,
    },
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Message {
    #[schemars(transform = metadata)]
    pub(super) id: String,
    #[schemars(transform = metadata)]
    pub(super) r#type: String,
    #[schemars(transform = metadata)]
    pub(super) role: String,
    #[schemars(transform = metadata)]
    pub(super) model: String,
    pub(super) content: Vec<Block>,
    #[serde(flatten)]
    pub(super) stop: Stop,
    pub(super) usage: Usage,
}

/// The API sends both members, as null until it knows them.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(extend("required" = []))]
pub(super) struct Stop {
    pub(super) stop_reason: Option<String>,
    pub(super) stop_sequence: Option<String>,
}

/// `input_tokens` leaves out the cached ones. A later count replaces an earlier one.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Usage {
    pub(super) input_tokens: Option<u64>,
    pub(super) cache_creation_input_tokens: Option<u64>,
    pub(super) cache_read_input_tokens: Option<u64>,
    #[schemars(transform = metadata)]
    pub(super) output_tokens: u64,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
pub(super) enum Block {
    Text { text: String },
    Thinking { thinking: String, signature: Option<String> },
    RedactedThinking { data: String },
    ToolUse(ToolUse),
    ServerToolUse(ToolUse),
    WebSearchToolResult { tool_use_id: String, content: Value },
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct ToolUse {
    pub(super) id: String,
    pub(super) name: String,
    /// Empty at the start; deltas bring it.
    #[schemars(transform = metadata)]
    pub(super) input: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type")]
#[schemars(transform = open)]
pub(super) enum Delta {
    #[serde(rename = "text_delta")]
    Text { text: String },
    #[serde(rename = "thinking_delta")]
    Thinking { thinking: String },
    #[serde(rename = "signature_delta")]
    Signature { signature: String },
    #[serde(rename = "input_json_delta")]
    InputJson { partial_json: String },
    #[serde(rename = "citations_delta")]
    Citations { citation: Value },
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Error {
    pub(super) r#type: String,
    pub(super) message: String,
}
