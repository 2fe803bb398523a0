//! The data of a Workers AI stream's events.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::dialect::openai_chat::wire as chat;
use crate::dialect::schema::{expected, metadata};

/// The data of one event, other than the closing `[DONE]`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "the schema describes more than the writer sends")]
pub(super) enum Event {
    Chunk(chat::Chunk<Token>),
    Native(Native),
    Calls { tool_calls: Vec<Map<String, Value>> },
    Error(chat::ErrorEvent),
}

/// A token of text. One that looks like a number may come as one.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Token {
    Text(String),
    Number(serde_json::Number),
}

/// What older models stream.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Native {
    #[serialize_always]
    #[schemars(transform = expected)]
    pub(super) response: Option<Token>,
    /// Whole calls as `{name, arguments}`, or chat's fragments.
    pub(super) tool_calls: Option<Vec<Map<String, Value>>>,
    #[schemars(transform = metadata)]
    pub(super) usage: Option<chat::Usage>,
}
