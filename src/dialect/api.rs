//! The HTTP API around a dialect: how to ask for a stream, and how to play the model that answers.

use std::panic::RefUnwindSafe;
use std::time::Duration;

use serde_json::{Value, json};

use super::Dialect;
use super::interface::Interface;
use super::request::ModelApi;
use crate::model::request::{Call, Effort, Message, Part, Request, Speaker, Tool, ToolChoice};
use crate::model::{Transcript, scenario};

/// Makes a request body. `None` when the API cannot ask for that.
pub(crate) type BuildBody = &'static (dyn Fn(&Ask) -> Option<Value> + Sync + RefUnwindSafe);

#[derive(Clone, Copy)]
pub(crate) struct Api {
    pub(crate) role: Role,
    /// What the dialect's SDK appends to its base URL. `{model}` stands for the model.
    pub(crate) path: &'static str,
    /// What to put before `path` when the URL is only a host.
    pub(crate) prefix: &'static str,
    pub(crate) endpoint: Endpoint,
    /// Applications give their own endpoints this path too, so it does not tell the dialect.
    pub(crate) has_common_path: bool,
    /// Other families of models have this path too, and only this one's requests have this member.
    pub(crate) family_member: Option<&'static str>,
    pub(crate) streaming: Streaming,
    /// What stands in place of `endpoint` in the path that lists the models.
    pub(crate) models: &'static str,
    pub(crate) counting: Option<Counting>,
    /// The environment variables that usually hold the key.
    pub(crate) key_variables: &'static [&'static str],
    /// The header that carries the key, and what goes before the key in it.
    pub(crate) key_header: (&'static str, &'static str),
    pub(crate) headers: &'static [(&'static str, &'static str)],
    /// `None` for POST or, in a feed of plain events, GET.
    pub(crate) method: Option<&'static str>,
    pub(crate) body: BuildBody,
    /// A body with placeholders, in place of the one that `body` makes.
    pub(crate) template: Option<&'static Value>,
    /// The members of the body are sent as a form.
    pub(crate) form: bool,
    /// The member that holds the conversation. The bad-request probe spoils it.
    pub(crate) input: &'static str,
    /// A member that some models refuse, and the one that their refusal names in its place.
    pub(crate) renamed: Option<(&'static str, &'static str)>,
    /// Tells the event that has only usage, where that is sent only when the request asks for it.
    pub(crate) usage_on_request: Option<fn(&Value) -> bool>,
    /// It has no finish reason for a failure, so its clients take one that they do not know for a normal ending.
    pub(crate) fails_only_by_error: bool,
    /// A header with a credential that it wants as well as its key, and not in place of it.
    pub(crate) header_beside_key: Option<&'static str>,
    pub(crate) turn_limit: Option<TurnLimit>,
    /// The longest silence that it promises, before a comment.
    pub(crate) heartbeat: Option<Duration>,
    /// It finishes a turn whose client has left, by design.
    pub(crate) outlives_client: bool,
    /// Its vendor's 429 has a `Retry-After` header, so its clients are to heed one.
    pub(crate) sends_retry_after: bool,
    pub(crate) stored_turns: Option<&'static StoredTurns>,
    pub(crate) resumption: Option<&'static Resumption>,
    /// Its endpoint may take an upgrade to a WebSocket.
    pub(crate) socket: Option<&'static SocketApi>,
}

/// How a request goes on from a response that the server has kept.
pub(crate) struct StoredTurns {
    /// The member that names that response.
    pub(crate) previous: &'static str,
    /// The member that says whether a response is to be kept.
    pub(crate) switch: &'static str,
    /// The member with a system prompt that is not kept, so that each request has it again.
    pub(crate) instructions: &'static str,
    /// Where an event has its response's id, as a JSON pointer.
    pub(crate) id_at: &'static str,
    /// The code of the error for a response that is not kept.
    pub(crate) unknown_code: &'static str,
    pub(crate) unknown_status: u16,
}

/// How a client takes up the stream of a stored response again: with a `GET` of the endpoint and the response's id.
pub(crate) struct Resumption {
    /// The member of an event that has its id.
    pub(crate) event_id: &'static str,
    /// The parameter that names the last event which the client has.
    pub(crate) parameter: &'static str,
    /// The member of a request that makes its response outlive the connection.
    pub(crate) switch: &'static str,
    /// What these events add to the answer. A server may also open each connection with the response's state.
    pub(crate) content: fn(&[Value]) -> Vec<Value>,
    /// The body for such a `GET` that asks for no stream, from the events.
    pub(crate) non_streamed: fn(&[Value]) -> Value,
}

/// How turns are taken on a WebSocket. The events are those of the stream, one in each message.
pub(crate) struct SocketApi {
    /// The tag that makes a request's body a message.
    pub(crate) request: &'static str,
    /// The tags of the event that opens a turn, and of those that end one.
    pub(crate) opener: &'static str,
    pub(crate) endings: &'static [&'static str],
    /// The ending that may come after an error.
    pub(crate) failure: &'static str,
    /// Writes that ending from the event that opened a turn, an error with a status, and the number of events before it.
    pub(crate) as_failure: fn(opener: &Value, error: &Value, before: usize) -> Value,
    /// The member that tells turns apart which are under way at once.
    pub(crate) lane: &'static str,
    /// The member that is false in a warm-up: a turn that is only stored, and that the model does not answer.
    pub(crate) generates: &'static str,
    /// Writes instructions as an item of the input, which is where a warm-up has them.
    pub(crate) instructions: fn(&str) -> Value,
    /// Whether an item of the input is such a one.
    pub(crate) is_instructions: fn(&Value) -> bool,
}

/// How the path of a full endpoint is told from a base URL's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Endpoint {
    /// Each application chooses its own.
    Unknown,
    EndsWith(&'static str),
    /// The API has several methods, after the name of the model.
    EndsWithOneOf(&'static [&'static str]),
    /// The same, and they are so common that they count only after `/model/` and a name.
    AfterModel(&'static [&'static str]),
    /// The name of the model follows this.
    Contains(&'static str),
}

/// The route that counts the tokens of a request.
#[derive(Clone, Copy)]
pub(crate) struct Counting {
    /// How the endpoint's path ends.
    pub(crate) in_place_of: &'static str,
    pub(crate) ending: &'static str,
    /// The member of the answer that has the count.
    pub(crate) count: &'static str,
}

/// How a request says whether it wants a stream.
#[derive(Clone, Copy)]
pub(crate) enum Streaming {
    /// It gets one for `"stream": true`.
    OnRequest,
    /// It gets one unless it says `"stream": false`.
    ByDefault,
    /// By how its path ends.
    ByPath { streamed: &'static str, non_streamed: &'static str },
}

/// What stands behind an endpoint.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// A model, which the kit can also play.
    Model(&'static ModelApi),
    /// An agent whose client keeps the conversation in this way.
    Backend(&'static dyn Interface),
    /// An agent whose maker promises more than its wire.
    System(Contract),
    /// Any other application that chooses the model and runs the tools itself.
    Agent,
}

#[derive(Clone, Copy)]
pub(crate) enum Contract {
    Alepha,
    Alia,
    Nxgt,
}

/// The request that answers a paused turn.
pub(crate) struct DueResume {
    /// How its path ends.
    pub(crate) path: String,
    /// Each body that it may have.
    pub(crate) bodies: Vec<Value>,
}

impl Contract {
    /// How a client answers the `paused` turn, if a tool that it runs gives `result`.
    pub(crate) fn resume(self, paused: &Transcript, result: &str) -> Option<DueResume> {
        match self {
            Self::Alepha => super::alepha::api::due_resume(paused, result),
            Self::Alia | Self::Nxgt => None,
        }
    }
}

/// A limit on turns that a system has unless it is turned off, and that a run has to wait out.
#[derive(Clone, Copy)]
pub(crate) struct TurnLimit {
    pub(crate) window: Duration,
    /// What a 429 says if waiting will not help.
    pub(crate) final_word: &'static str,
}

impl Api {
    pub(super) const BASE: Self = Self {
        role: Role::Agent,
        path: "",
        prefix: "",
        endpoint: Endpoint::Unknown,
        has_common_path: false,
        family_member: None,
        streaming: Streaming::OnRequest,
        models: "/models",
        counting: None,
        key_variables: &[],
        key_header: ("authorization", "Bearer "),
        headers: &[],
        method: None,
        body: &|_| None,
        template: None,
        form: false,
        input: "messages",
        renamed: None,
        usage_on_request: None,
        fails_only_by_error: false,
        header_beside_key: None,
        turn_limit: None,
        heartbeat: None,
        outlives_client: false,
        sends_retry_after: false,
        stored_turns: None,
        resumption: None,
        socket: None,
    };

    /// Whether `path` is a full endpoint, and not only a base.
    pub(crate) fn is_endpoint(&self, path: &str) -> bool {
        let ends_with = |ending: &str| path.trim_end_matches('/').ends_with(ending);
        match self.endpoint {
            Endpoint::Unknown => false,
            Endpoint::EndsWith(ending) => ends_with(ending),
            Endpoint::EndsWithOneOf(endings) => endings.iter().copied().any(ends_with),
            Endpoint::AfterModel(endings) => {
                let after = path.trim_end_matches('/').split_once("/model/").map_or("", |(_, after)| after);
                endings.iter().any(|ending| after.ends_with(ending))
            }
            Endpoint::Contains(segments) => path.contains(segments),
        }
    }

    /// Whether a request to `path` with this body asks for a stream.
    pub(crate) fn is_streamed(&self, path: &str, body: &Value) -> bool {
        match self.streaming {
            Streaming::OnRequest => body["stream"] == true || !self.is_model(),
            Streaming::ByDefault => body["stream"] != false,
            Streaming::ByPath { streamed, .. } => path.contains(streamed) || body["stream"] == true,
        }
    }

    pub(crate) fn is_model(&self) -> bool {
        self.model().is_some()
    }

    pub(crate) fn model(&self) -> Option<&'static ModelApi> {
        if let Role::Model(model) = self.role { Some(model) } else { None }
    }
}

impl Dialect {
    /// The dialect whose endpoint has this path, if it takes a WebSocket.
    pub(crate) fn of_socket(path: &str) -> Option<Self> {
        Self::of_endpoint(path).filter(|dialect| dialect.spec().api.socket.is_some())
    }

    /// The model dialect whose endpoint has this path.
    pub(crate) fn of_endpoint(path: &str) -> Option<Self> {
        Self::guessable().find(|dialect| dialect.spec().api.is_model() && dialect.spec().api.is_endpoint(path))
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
    pub(crate) reasoning: bool,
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
pub(crate) const TOOL_OUTPUT: &str = "4 degrees and cloudy";

pub(crate) fn weather_tool() -> Tool {
    let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    Tool::function(TOOL.to_owned(), "Gives the current weather in one city.".to_owned(), schema)
}

/// The model's call of [`weather_tool`].
pub(crate) fn weather_call(id: String, city: &str) -> scenario::Call {
    scenario::Call { id, name: TOOL.to_owned(), input: [("city".to_owned(), city.into())].into_iter().collect() }
}

/// Its id is nine letters and digits, the strictest form that a known API demands.
pub(crate) fn past_call() -> Call {
    Call::function(Some("call00001".to_owned()), TOOL.to_owned(), json!({"city": "Oslo"}))
}

/// Asks for a little reasoning, and leaves room for it.
pub(crate) fn ask_to_reason(request: &mut Request) {
    request.reasoning = Some(Effort { level: Some("low".to_owned()), budget: Some(2048) });
    request.max_tokens = Some(8192);
}

impl Ask {
    /// `Some` if it asks for nothing but an answer to the prompt.
    pub(crate) fn plain(&self) -> Option<&Self> {
        (self.stop.is_none() && self.choices.is_none() && self.tools == Tools::None).then_some(self)
    }

    /// What it asks of a model.
    pub(crate) fn request(&self) -> Request {
        let mut request = Request {
            model: self.model.clone(),
            stream: true,
            usage: self.usage,
            messages: vec![Message::text(Speaker::User, &self.prompt)],
            tools: Vec::from_iter((self.tools != Tools::None).then(weather_tool)),
            tool_choice: (self.tools == Tools::Forced).then_some(ToolChoice::Required),
            max_tokens: Some(self.max_tokens.into()),
            stop: Vec::from_iter(self.stop.map(str::to_owned)),
            choices: self.choices.map(u64::from),
            ..Request::default()
        };
        if self.tools == Tools::Answered {
            request.join(Speaker::Assistant, vec![Part::Call(past_call())]);
            request.join(Speaker::User, vec![Part::Result(past_call().answered(TOOL_OUTPUT))]);
        }
        if self.reasoning {
            ask_to_reason(&mut request);
        }
        request
    }
}

/// Drops the members of an object that are null, as an SDK does with what was not set.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_tells_the_model_dialect_whose_endpoint_it_is() {
        let paths = [
            ("/v1/chat/completions/", Some("openai-chat")),
            ("/v1beta/models/m:generateContent", Some("gemini")),
            ("/v1beta/models/m:streamGenerateContent", Some("gemini")),
            ("/v1beta/models/m:batchGenerateContent", None),
            ("/model/m/converse", Some("bedrock")),
            ("/model/m/converse-stream", Some("bedrock")),
            ("/model/m/invoke", Some("bedrock-anthropic")),
            ("/model/invoke", None),
            ("/v1/interactions", Some("gemini-interactions")),
            ("/accounts/a/ai/run/@cf/meta/m", Some("workers-ai")),
            ("/v1/messages/count_tokens", None),
        ];
        for (path, dialect) in paths {
            assert_eq!(Dialect::of_endpoint(path).map(Dialect::id), dialect, "{path}");
        }
    }
}
