//! The data of an AG-UI stream's events.
#![expect(dead_code, reason = "the schema describes more than the writer sends")]

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use strum::{EnumDiscriminants, VariantArray};

use crate::dialect::schema::open;
use crate::dialect::tags::Tags;

pub(super) static EVENTS: Tags<Event> = Tags::new();
pub(super) static OUTCOMES: Tags<Outcome> = Tags::new();

/// The data of one event.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
#[schemars(transform = open)]
#[strum_discriminants(name(EventTag), derive(VariantArray))]
pub(super) enum Event {
    RunStarted {
        thread_id: String,
        run_id: String,
    },
    RunFinished {
        thread_id: String,
        run_id: String,
        outcome: Option<Outcome>,
        usage: Option<Vec<Usage>>,
    },
    RunError {
        message: String,
        code: Option<String>,
    },
    StepStarted {
        step_name: String,
        subagent_run_id: Option<String>,
    },
    StepFinished {
        step_name: String,
        subagent_run_id: Option<String>,
    },
    TextMessageStart {
        message_id: String,
        role: Option<Role>,
    },
    TextMessageContent {
        message_id: String,
        delta: String,
    },
    TextMessageEnd {
        message_id: String,
    },
    TextMessageChunk {
        message_id: Option<String>,
        role: Option<Role>,
        delta: Option<String>,
        subagent_run_id: Option<String>,
    },
    ToolCallStart {
        tool_call_id: String,
        tool_call_name: String,
    },
    ToolCallArgs {
        tool_call_id: String,
        delta: String,
    },
    ToolCallEnd {
        tool_call_id: String,
    },
    ToolCallChunk {
        tool_call_id: Option<String>,
        tool_call_name: Option<String>,
        delta: Option<String>,
        subagent_run_id: Option<String>,
    },
    ToolCallResult {
        message_id: String,
        tool_call_id: String,
        content: Content,
    },
    ReasoningStart {
        message_id: String,
    },
    ReasoningMessageStart {
        message_id: String,
        role: Option<String>,
    },
    ReasoningMessageContent {
        message_id: String,
        delta: String,
    },
    ReasoningMessageEnd {
        message_id: String,
    },
    ReasoningMessageChunk {
        message_id: Option<String>,
        delta: Option<String>,
        subagent_run_id: Option<String>,
    },
    ReasoningEnd {
        message_id: String,
    },
    StateSnapshot {
        snapshot: Value,
    },
    StateDelta {
        delta: Vec<Map<String, Value>>,
    },
    MessagesSnapshot {
        messages: Vec<Map<String, Value>>,
    },
    Custom {
        name: String,
        value: Option<Value>,
    },
    Raw {
        event: Value,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Assistant,
    Developer,
    System,
    User,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Content {
    Text(String),
    Parts(Vec<Map<String, Value>>),
}

#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
#[strum_discriminants(name(OutcomeTag), derive(VariantArray))]
pub(super) enum Outcome {
    Success,
    Cancelled,
    Interrupt { interrupts: Vec<Interrupt> },
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Interrupt {
    pub(super) id: String,
    pub(super) reason: String,
    pub(super) tool_call_id: Option<String>,
}

/// What one model spent.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usage {
    pub(super) input_tokens: Option<u64>,
    pub(super) output_tokens: Option<u64>,
}
