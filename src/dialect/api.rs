//! The HTTP API around a dialect: how to ask for a stream, and how to play the model that answers.

use std::panic::RefUnwindSafe;
use std::time::Duration;

use serde_json::{Value, json};

use crate::model::{ToolCall, Transcript};

/// Makes a request body. `None` when the API cannot ask for that.
pub(crate) type BuildBody = &'static (dyn Fn(&Ask) -> Option<Value> + Sync + RefUnwindSafe);

#[derive(Clone, Copy)]
pub(crate) struct Api {
    pub(crate) role: Role,
    /// What the dialect's SDK appends to its base URL. `{model}` stands for the model.
    pub(crate) path: &'static str,
    /// What to put before `path` when the URL is only a host.
    pub(crate) prefix: &'static str,
    /// How the path of a full endpoint ends or, with a slash last, what it has inside.
    pub(crate) endpoint: &'static str,
    /// The environment variables that usually hold the key.
    pub(crate) key_variables: &'static [&'static str],
    /// The header that carries the key, and what goes before the key in it.
    pub(crate) key_header: (&'static str, &'static str),
    pub(crate) headers: &'static [(&'static str, &'static str)],
    pub(crate) body: BuildBody,
    /// The member that holds the conversation. The bad-request probe spoils it.
    pub(crate) input: &'static str,
    /// A member that some models refuse, and the one that their refusal names in its place.
    pub(crate) renamed: Option<(&'static str, &'static str)>,
    /// Usage is sent only when the request asks for it.
    pub(crate) usage_on_request: bool,
    /// The longest silence that it promises, before a comment.
    pub(crate) heartbeat: Option<Duration>,
}

/// What stands behind an endpoint.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// A model, which the kit can also play. The function writes an answer that is not streamed.
    Model(fn(&Transcript) -> Value),
    /// An application that chooses the model and runs the tools itself.
    Agent,
}

impl Api {
    pub(super) const BASE: Self = Self {
        role: Role::Agent,
        path: "",
        prefix: "",
        endpoint: "",
        key_variables: &[],
        key_header: ("authorization", "Bearer "),
        headers: &[],
        body: &|_| None,
        input: "messages",
        renamed: None,
        usage_on_request: false,
        heartbeat: None,
    };

    /// Whether `path` is a full endpoint, and not only a base.
    pub(crate) fn is_endpoint(&self, path: &str) -> bool {
        match self.endpoint {
            "" => false,
            inside if inside.ends_with('/') => path.contains(inside),
            ending => path.trim_end_matches('/').ends_with(ending),
        }
    }

    pub(crate) fn is_model(&self) -> bool {
        matches!(self.role, Role::Model(_))
    }
}

/// One request, in no dialect.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ask {
    pub(crate) model: String,
    /// A fresh UUID, for a thread, run or message.
    pub(crate) id: String,
    pub(crate) prompt: String,
    /// A ceiling that keeps the probe cheap, where the API has one.
    pub(crate) max_tokens: u32,
    pub(crate) stop: Option<&'static str>,
    pub(crate) usage: bool,
    pub(crate) choices: Option<u32>,
    pub(crate) tools: Tools,
}

/// The part that the kit's one tool plays in a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tools {
    #[default]
    None,
    Offered,
    Forced,
    /// The conversation already holds [`past_call`] and [`TOOL_OUTPUT`].
    Answered,
}

pub(crate) const TOOL: &str = "get_weather";
pub(crate) const TOOL_DESCRIPTION: &str = "Gives the current weather in one city.";
pub(crate) const TOOL_OUTPUT: &str = "4 degrees and cloudy";

pub(crate) fn tool_parameters() -> Value {
    json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]})
}

/// Its id is nine letters and digits, the strictest form that a known API demands.
pub(crate) fn past_call() -> ToolCall {
    ToolCall::new("call00001", TOOL, json!({"city": "Oslo"}))
}

impl Ask {
    /// `Some` if it asks for nothing but an answer to the prompt.
    pub(crate) fn plain(&self) -> Option<&Self> {
        (self.stop.is_none() && self.choices.is_none() && self.tools == Tools::None).then_some(self)
    }

    /// `value`, if the tool is on offer.
    pub(super) fn with_tools(&self, value: Value) -> Option<Value> {
        (self.tools != Tools::None).then_some(value)
    }

    /// `value`, if the model must call the tool.
    pub(super) fn when_forced(&self, value: Value) -> Option<Value> {
        (self.tools == Tools::Forced).then_some(value)
    }

    /// The user's message, then `exchange` if the tool has already answered.
    pub(super) fn conversation(&self, user: Value, exchange: [Value; 2]) -> Vec<Value> {
        [user].into_iter().chain(exchange.into_iter().filter(|_| self.tools == Tools::Answered)).collect()
    }
}

/// Drops the members of an object that are null, as an SDK does with what was not set.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}
