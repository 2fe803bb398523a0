//! The body of an Interactions request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Body {
    pub(super) model: Option<String>,
    pub(super) stream: Option<bool>,
    pub(super) system_instruction: Option<String>,
    pub(super) input: Option<Input>,
    pub(super) previous_interaction_id: Option<String>,
    pub(super) tools: Option<Vec<Tool>>,
    pub(super) generation_config: Option<Config>,
    /// A format such as `{"type": "text", "mime_type": …, "schema": …}`, a list of them, or a JSON Schema alone.
    pub(super) response_format: Option<Value>,
    pub(super) response_mime_type: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "it is not a string, content, or a list of steps or of content")]
pub(super) enum Input {
    Text(String),
    Many(Vec<Item>),
    One(Box<Item>),
}

/// A step, or a piece of content.
#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = crate::dialect::request::with_other_types)]
pub(super) enum Item {
    Text {
        text: String,
    },
    Image {
        mime_type: Option<String>,
        data: Option<String>,
        uri: Option<String>,
    },
    UserInput {
        content: Option<Input>,
    },
    SystemInput {
        content: Option<Input>,
    },
    ModelOutput {
        content: Option<Input>,
    },
    Thought {
        summary: Option<Input>,
        signature: Option<String>,
    },
    FunctionCall {
        id: String,
        name: String,
        arguments: Map<String, Value>,
    },
    FunctionResult {
        call_id: String,
        name: Option<String>,
        /// A string, a list of content, or any object.
        result: Value,
        is_error: Option<bool>,
    },
    #[serde(other)]
    Other,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Tool {
    /// `function` for a tool of the client's.
    pub(super) r#type: String,
    pub(super) name: Option<String>,
    pub(super) description: Option<String>,
    pub(super) parameters: Option<Value>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "GenerationConfig")]
pub(super) struct Config {
    pub(super) max_output_tokens: Option<u64>,
    pub(super) stop_sequences: Option<Vec<String>>,
    pub(super) temperature: Option<f64>,
    pub(super) top_p: Option<f64>,
    pub(super) thinking_level: Option<String>,
    /// `auto` or `none`.
    pub(super) thinking_summaries: Option<String>,
    pub(super) tool_choice: Option<ToolChoice>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`tool_choice` is not a mode, or an object with `allowed_tools`")]
pub(super) enum ToolChoice {
    Mode(Mode),
    Among { allowed_tools: AllowedTools },
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    Auto,
    Any,
    None,
    Validated,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct AllowedTools {
    pub(super) mode: Option<Mode>,
    pub(super) tools: Option<Vec<String>>,
}
