//! The status and headers of a response.

use super::Failure;
use crate::dialect::errors;
use crate::json::Json;
use crate::turn::Turn;
use crate::wire::http;

/// The status and headers of a response.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    status: u16,
    headers: Vec<(String, String)>,
}

impl Head {
    /// A head from a status and header names and values.
    pub fn new(status: u16, headers: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>) -> Self {
        let lowered = headers.into_iter().map(|(name, value)| (name.as_ref().to_ascii_lowercase(), value.into()));
        Self { status, headers: lowered.collect() }
    }

    pub(crate) fn status(&self) -> u16 {
        self.status
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn headers(&self) -> &[(String, String)] {
        &self.headers
    }

    /// The values of the header with this lower-case name.
    pub(crate) fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.trim())
    }

    /// Whether `word` is one of the header's values, or one item of a list or of parameters in it.
    fn says(&self, name: &str, word: &str) -> bool {
        self.values(name).flat_map(|value| value.split([',', ';'])).any(|item| item.trim().eq_ignore_ascii_case(word))
    }

    pub(crate) fn is_event_stream(&self) -> bool {
        self.says("content-type", "text/event-stream")
    }

    pub(crate) fn check(&self, turn: &mut Turn) {
        let spec = turn.dialect.spec();
        if !self.is_event_stream() {
            let given = self.values("content-type").next().unwrap_or("absent");
            turn.flag_event(&http::CONTENT_TYPE, format_args!("the content type is {given:.60}"));
            if spec.strict {
                turn.give_up(Failure::NotEventStream);
            }
        }
        if !self.says("cache-control", "no-cache") && !self.says("cache-control", "no-store") {
            turn.flag_event(&http::CACHE_CONTROL, format_args!("no `Cache-Control` says `no-cache` or `no-store`"));
        }
        if let Some((name, value, rule)) = spec.header
            && !self.says(name, value)
        {
            turn.flag_event(rule, format_args!("the response lacks `{name}: {value}`"));
        }
    }

    pub(crate) fn read_refusal(&self, turn: &mut Turn, body: Option<Json<'_>>) {
        let mut error = errors::read(turn, body, Some(self.status));
        error.status = Some(self.status);
        error.retry_after = self.values("retry-after").find_map(|seconds| seconds.parse().ok()).or(error.retry_after);
        turn.fail(error);
    }
}
