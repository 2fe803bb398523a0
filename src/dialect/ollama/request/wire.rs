//! The body of an `/api/chat` request. Members that are not listed pass.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Body {
    pub(super) model: Option<String>,
    /// Absent means true.
    pub(super) stream: Option<bool>,
    pub(super) messages: Option<Vec<Message>>,
    pub(super) tools: Option<Vec<Tool>>,
    pub(super) format: Option<Format>,
    pub(super) think: Option<Think>,
    pub(super) options: Option<Options>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Message {
    /// Any word passes.
    pub(super) role: Option<String>,
    /// Never a list of parts.
    pub(super) content: Option<String>,
    pub(super) thinking: Option<String>,
    /// Each is base64, with no `data:` before it.
    pub(super) images: Option<Vec<String>>,
    pub(super) tool_calls: Option<Vec<ToolCall>>,
    pub(super) tool_name: Option<String>,
    pub(super) tool_call_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct ToolCall {
    pub(super) id: Option<String>,
    pub(super) function: Called,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Called {
    pub(super) name: Option<String>,
    pub(super) arguments: Option<Map<String, Value>>,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Tool {
    pub(super) r#type: Option<String>,
    pub(super) function: Option<Function>,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Function {
    pub(super) name: Option<String>,
    pub(super) description: Option<String>,
    pub(super) parameters: Option<Value>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Format {
    /// `json`, or empty for any text.
    Word(String),
    Schema(Map<String, Value>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Think {
    Switch(bool),
    Level(String),
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Options {
    /// Below zero, there is no limit.
    pub(super) num_predict: Option<i64>,
    pub(super) stop: Option<Vec<String>>,
    pub(super) temperature: Option<f64>,
    pub(super) top_p: Option<f64>,
}
