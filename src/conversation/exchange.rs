//! A request and its response, as plain values. Who recorded them makes no difference.

use std::time::Duration;

use serde_json::Value;

use crate::check::Checked;
use crate::dialect::{Dialect, sdks};
use crate::model::request::{Message, Request, RequestError, ToolChoice};
use crate::model::{Head, Outcome, Transcript};
use crate::turn::{Allowances, RequestId};

/// A request as it was sent.
#[derive(Clone)]
pub(crate) struct RecordedRequest {
    pub(crate) dialect: Dialect,
    pub(crate) method: String,
    pub(crate) path: String,
    /// It may hold a key.
    pub(crate) query: Option<String>,
    /// With names in lower case. They hold credentials, so a report has the values only of those that the kit chose.
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
    /// It asks for a stream.
    pub(crate) stream: bool,
    /// Its body with the stored turns that it refers to in place, if the model has them.
    pub(crate) recalled: Option<Value>,
    /// `None` if it came over HTTP.
    pub(crate) socket: Option<SocketId>,
}

/// Tells the WebSockets of one server apart.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub(crate) struct SocketId(pub(crate) u64);

/// A request and its response.
#[derive(Clone)]
pub(crate) struct Exchange {
    pub(crate) request: RecordedRequest,
    /// What a strict model found in the request.
    pub(crate) request_errors: Vec<RequestError>,
    pub(crate) head: Head,
    /// After decompression.
    pub(crate) body: Vec<u8>,
    pub(crate) checked: Checked,
    pub(crate) times: Times,
    pub(crate) end: ExchangeEnd,
}

/// When a response came. Only its client knows.
#[derive(Clone, Default)]
pub(crate) struct Times {
    /// How long it took to connect. `None` on a connection that was open already.
    pub(crate) handshake: Option<Duration>,
    /// The connection that was open broke first, and the request was sent again on a new one.
    pub(crate) was_resent: bool,
    pub(crate) arrivals: Vec<Arrival>,
}

/// One piece of a body.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    /// Since the request, without the handshake.
    pub(crate) at: Duration,
    pub(crate) bytes: usize,
    /// The events, and the deltas of text, that it completed.
    pub(crate) events: u64,
    pub(crate) deltas: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ExchangeEnd {
    /// The response ended or broke.
    ByServer,
    HungUp,
    /// The response was still coming at the `total` limit.
    OutOfTime,
}

impl RecordedRequest {
    /// Its body. Null if that is not JSON.
    pub(crate) fn json(&self) -> Value {
        crate::json::lenient(&self.body).unwrap_or_default()
    }

    /// Its body as the model reads it.
    pub(crate) fn whole(&self) -> Value {
        self.recalled.clone().unwrap_or_else(|| self.json())
    }

    /// What it means. `None` if it is no request that a model can read.
    pub(crate) fn meaning(&self) -> Option<Request> {
        (self.dialect.spec().api.model()?.read)(&self.whole()).ok()
    }

    /// What the user and the model have said. A retry has the same, even if its system prompt tells the time.
    pub(crate) fn dialogue(&self) -> Option<Vec<Message>> {
        Some(self.meaning()?.dialogue().cloned().collect())
    }

    /// What it makes legal in its response.
    pub(crate) fn allowances(&self) -> Allowances {
        let choice = self.meaning().and_then(|request| request.tool_choice);
        Allowances {
            resumption: self.method == "GET" && self.dialect.spec().api.resumption.is_some(),
            stop_after_call: matches!(choice, Some(ToolChoice::Named(_))),
            no_sentinel: self.socket.is_some(),
            request_id: self.dialect.request_id(&self.body).as_ref().map(RequestId::of),
        }
    }

    /// Whether it is only to be stored, and not answered.
    pub(crate) fn is_warm_up(&self) -> bool {
        let api = self.socket.and(self.dialect.spec().api.socket);
        api.is_some_and(|api| self.json()[api.generates] == false)
    }

    pub(crate) fn mentions(&self, text: &str) -> bool {
        // The body is searched as JSON, so a quote or a line break in the text is escaped in the same way.
        let quoted = Value::from(text).to_string();
        self.whole().to_string().contains(&quoted[1..quoted.len() - 1])
    }

    /// The language of the vendor's own SDK, if the request came from one.
    pub(crate) fn sdk_language(&self) -> Option<&'static str> {
        self.headers.iter().find_map(|(name, value)| sdks::language_in(name, value))
    }
}

impl Exchange {
    /// What the response meant.
    pub(crate) fn answer(&self) -> &Transcript {
        &self.checked.transcript
    }

    /// Whether the response is a stream that was read to its end.
    pub(crate) fn is_whole_stream(&self) -> bool {
        self.head.is_success() && self.request.stream && self.end == ExchangeEnd::ByServer
    }

    /// The data of each event of the response that is JSON.
    pub(crate) fn events(&self) -> Vec<Value> {
        self.request.dialect.events(&self.body)
    }

    /// The id by which a later request goes on from the response, if that is whole.
    pub(crate) fn stored_id(&self) -> Option<String> {
        let api =
            self.request.dialect.spec().api.stored_turns.filter(|_| self.answer().outcome == Outcome::Complete)?;
        self.events().iter().rev().find_map(|event| Some(event.pointer(api.id_at)?.as_str()?.to_owned()))
    }

    /// Whether `text` is anywhere in the response.
    pub(crate) fn contains(&self, text: &str) -> bool {
        self.head.headers().iter().any(|(_, value)| value.contains(text))
            || self.answer().text.contains(text)
            || memchr::memmem::find(&self.body, text.as_bytes()).is_some()
    }

    /// The server's own words for an error: those of its error event or its refusal, or else the whole body.
    pub(crate) fn error_words(&self) -> String {
        let mut values = if self.answer().error.is_some() { self.events() } else { Vec::new() };
        values.extend(serde_json::from_slice(&self.body).ok());
        let words = values.iter().rev().find_map(crate::dialect::errors::message_in);
        words.map_or_else(|| String::from_utf8_lossy(&self.body).into_owned(), str::to_owned)
    }
}
