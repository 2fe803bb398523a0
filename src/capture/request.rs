//! The request of a recorded response, and what it says of how the response is to be read.

use serde_json::{Map, Value};

use crate::check::Unjudged;
use crate::dialect::Dialect;
use crate::dialect::api::{Api, Endpoint, Streaming};
use crate::json::{Json, Kind, Tape};
use crate::model::Limits;
use crate::turn::{Allowances, RequestId};
use crate::wire::Wire;

/// As much of a request as its recording has.
#[derive(Clone, Default)]
pub struct Request {
    /// Its method, in upper case.
    pub method: Option<String>,
    /// Its URL, or only the path.
    pub url: Option<String>,
    /// Its headers.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: Option<Vec<u8>>,
    /// When it was sent, as RFC 3339 writes a time.
    pub sent_at: Option<String>,
    /// The capture's other lines that may hold a credential, such as a pasted command.
    pub lines: Vec<String>,
}

/// What a request says of its response.
#[derive(Clone, Copy, Default)]
pub(crate) struct Expectation {
    /// It goes to a model's or an agent's endpoint, or asks for a stream, so its response has a row even if it fails.
    pub(crate) is_call: bool,
    /// The recording shows where it went.
    pub(crate) has_path: bool,
    /// The recording has its body, which is a JSON object.
    pub(crate) has_json_body: bool,
    /// The dialect of its endpoint, where that is beyond doubt.
    pub(crate) dialect: Option<Dialect>,
    /// The format of its endpoint, if that is one that the kit does not judge.
    pub(crate) unjudged: Option<Unjudged>,
    /// Whether it asks for a stream. `None` if the recording does not show that.
    pub(crate) stream: Option<bool>,
    pub(crate) allowed: Allowances,
}

impl Request {
    /// The path of its URL, without the query.
    pub(crate) fn path(&self) -> Option<&str> {
        let url = self.url.as_deref()?.split(['?', '#']).next()?;
        Some(url.split_once("://").map_or(url, |(_, rest)| rest.find('/').map_or("/", |start| &rest[start..])))
    }

    pub(crate) fn expectation(&self) -> Expectation {
        let body = self.body.as_deref().and_then(settings);
        let path = self.path().filter(|_| self.method.as_deref().is_none_or(|method| method == "POST"));
        let dialect = path.and_then(|path| model_dialect(path, body.as_ref()));
        let stream = match dialect.zip(path) {
            Some((dialect, path)) => self.asks_for_stream(&dialect.spec().api, path, body.as_ref()),
            None => body.as_ref().and_then(|body| body["stream"].as_bool()),
        };
        let is_endpoint = path.is_some_and(|path| Dialect::all().any(|dialect| dialect.spec().api.is_endpoint(path)));
        Expectation {
            is_call: is_endpoint || stream == Some(true) || self.accepts_only_a_stream(),
            has_path: self.url.is_some(),
            has_json_body: body.is_some(),
            dialect,
            unjudged: Unjudged::of(self.path(), []),
            stream,
            allowed: Allowances {
                resumption: self.method.as_deref() != Some("POST"),
                stop_after_call: body.is_some_and(|body| body["tool_choice"].is_object()),
                ..Allowances::default()
            },
        }
    }

    /// The id that the events of `dialect` must repeat, if they must.
    pub(crate) fn id_in(&self, dialect: Option<Dialect>) -> Option<RequestId> {
        dialect?.request_id(self.body.as_deref()?).as_ref().map(RequestId::of)
    }

    fn asks_for_stream(&self, api: &Api, path: &str, body: Option<&Value>) -> Option<bool> {
        // Without the query that the API's path has, such as Gemini's `alt=sse`, the answer has another form.
        if api.path.split_once('?').is_some_and(|(_, query)| self.url.as_ref().is_none_or(|url| !url.contains(query))) {
            return None;
        }
        let is_told_by_path = matches!(api.streaming, Streaming::ByPath { .. });
        Some(api.is_streamed(path, body.or(is_told_by_path.then_some(&Value::Null))?))
    }

    fn accepts_only_a_stream(&self) -> bool {
        let mut accepted = self.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("accept"));
        accepted.any(|(_, value)| value.trim() == Wire::Sse.content_type())
    }
}

/// The members of a body that is a JSON object, without what is in its lists and objects, which may be large.
fn settings(body: &[u8]) -> Option<Value> {
    let mut tape = Tape::default();
    let body = tape.parse(str::from_utf8(body).ok()?, Limits::default().depth).ok()?;
    let outline = |value: Json<'_>| match value.kind() {
        Kind::Array => Value::Array(Vec::new()),
        Kind::Object => Value::Object(Map::new()),
        _ => value.to_value(),
    };
    let members = body.members().map(|(name, value)| (name.as_str().unwrap_or_default(), outline(value)));
    (body.kind() == Kind::Object).then(|| members.collect())
}

/// Applications have paths such as `/messages` too. So a path tells the dialect only with a body that names a model
/// and has the conversation, or if it is spelled out as the vendor has it.
fn model_dialect(path: &str, body: Option<&Value>) -> Option<Dialect> {
    let dialect = Dialect::of_endpoint(path).filter(|dialect| !dialect.spec().api.has_common_path)?;
    let api = dialect.spec().api;
    if api
        .family_member
        .is_some_and(|member| body.is_none_or(|body| body.get(member).and(body.get(api.input)).is_none()))
    {
        return None;
    }
    let is_telling = match api.streaming {
        Streaming::ByPath { .. } => true,
        _ if matches!(api.endpoint, Endpoint::EndsWith(ending) if ending.matches('/').count() > 1) => true,
        _ => match body {
            Some(body) => body["model"].is_string() && body.get(api.input).is_some(),
            None => path.trim_end_matches('/') == format!("{}{}", api.prefix, api.path),
        },
    };
    is_telling.then_some(dialect)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dialect_of(url: &str, body: Option<&str>) -> Option<&'static str> {
        let request = Request { url: Some(url.to_owned()), body: body.map(Vec::from), ..Request::default() };
        request.expectation().dialect.map(Dialect::id)
    }

    #[test]
    fn a_vendors_path_tells_the_dialect() {
        assert_eq!(dialect_of("https://host/openai/v1/chat/completions?a=1", None), Some("openai-chat"));
        assert_eq!(dialect_of("/v1/messages?beta=true", None), Some("anthropic"));
        assert_eq!(dialect_of("/claude/v1/messages", Some(r#"{"model":"m","messages":[]}"#)), Some("anthropic"));
        assert_eq!(dialect_of("/v1beta/models/m:streamGenerateContent?alt=sse", None), Some("gemini"));
    }

    #[test]
    fn an_applications_own_path_does_not() {
        assert_eq!(dialect_of("/threads/7/messages", None), None);
        assert_eq!(dialect_of("/v1/messages", Some(r#"{"text":"Hello"}"#)), None);
        assert_eq!(dialect_of("/api/chat", Some(r#"{"model":"m","messages":[]}"#)), None);
    }
}
