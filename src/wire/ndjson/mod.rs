//! Newline-delimited JSON: one value on each line.

mod decoder;
pub(super) mod encoder;
pub(super) mod prefix;
pub(crate) mod rules;

use std::ops::Range;

use super::{Place, Position, opening};
use crate::model::Snippet;
pub(crate) use decoder::Decoder;

/// The names that its media type goes by, the usual one first. None is registered.
pub(super) const CONTENT_TYPES: &[&str] = &[
    "application/x-ndjson",
    "application/ndjson",
    "application/jsonl",
    "application/jsonlines",
    "application/x-jsonlines",
];

/// What a line holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lines {
    Plain,
    /// A [prefix] comes before its JSON.
    Prefixed,
}

/// A line that is not blank, without its end.
pub(crate) struct Line<'a> {
    text: &'a str,
    /// Its prefix.
    pub(super) name: Option<&'a str>,
    /// The rest of it.
    pub(super) data: &'a str,
    at: Position,
}

impl Line<'_> {
    /// Finds these bytes of its data on the wire.
    pub(super) fn place_of(&self, span: Range<usize>) -> Place {
        let start = self.text.len() - self.data.len();
        let span = start + span.start..start + span.end;
        let column = span.start.min(self.text.len());
        Place {
            at: Position { offset: self.at.offset + column as u64, line: self.at.line },
            snippet: Some(Snippet::new("", self.text, span)),
        }
    }
}

/// Whether a body starts as this wire's do.
pub(super) fn is_opened_by(body: &[u8]) -> bool {
    opening::text(body).starts_with(b"{")
}

/// What a body is that holds no line of JSON, by its first bytes.
///
/// `None` for blank lines, which are a stream that has not said anything yet.
pub(super) fn describe(body: &[u8]) -> Option<&'static str> {
    let text = opening::text(body);
    if text.is_empty() && body.contains(&b'\n') {
        return None;
    }
    Some(opening::describe_or(body, "text with no line of JSON"))
}
