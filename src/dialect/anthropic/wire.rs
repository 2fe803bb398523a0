//! The data of a Messages stream's events.
#![expect(dead_code, reason = "the schema describes more than the writer sends")]

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use strum::{EnumDiscriminants, VariantArray};

use crate::dialect::schema::{metadata, open};
use crate::dialect::tags::Tags;

pub(super) static EVENTS: Tags<Event> = Tags::new();
pub(super) static BLOCKS: Tags<Block> = Tags::new();
pub(super) static DELTAS: Tags<Delta> = Tags::new();

/// The data of one event. Its SSE name is its `type`.
#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
#[strum_discriminants(name(EventTag), derive(VariantArray))]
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
#[derive(Clone, Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
#[strum_discriminants(name(BlockTag), derive(VariantArray))]
pub(super) enum Block {
    Text { text: String },
    Thinking { thinking: String, signature: Option<String> },
    RedactedThinking { data: String },
    ToolUse(ToolUse),
    ServerToolUse(ToolUse),
    McpToolUse(ToolUse),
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

#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type")]
#[schemars(transform = open)]
#[strum_discriminants(name(DeltaTag), derive(VariantArray))]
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
    Citations {
        #[schemars(with = "Citation")]
        citation: Value,
    },
}

/// Each kind has members of its own. Those about the web have this one.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Citation {
    url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Error {
    pub(super) r#type: String,
    pub(super) message: String,
}
