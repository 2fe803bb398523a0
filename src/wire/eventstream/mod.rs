//! AWS's binary event stream, `application/vnd.amazon.eventstream`.
//!
//! ```text
//! total length (4) │ headers' length (4) │ CRC-32 of these (4) │ headers │ payload │ CRC-32 of all before (4)
//! ```
//!
//! A frame's headers say what its payload is, so a message's data is the two together, as the SDKs give an event:
//!
//! | `:message-type` | data |
//! |---|---|
//! | `event` | `{"<:event-type>": payload}` |
//! | `exception` | `{":exception": {"code": "<:exception-type>", "payload": payload}}` |
//! | `error` | `{":error": {"code": "<:error-code>", "message": "<:error-message>"}}` |
//!
//! An event's payload that is not JSON is the data as it is.
//!
//! Where the payloads are [chunks](chunk), a message's data is what a chunk holds, and any other event is skipped. An
//! exception or an error is `{"type": "error", "error": {"type": code, "message": message}}`, as Anthropic's SDKs give it.

pub(crate) mod chunk;
mod decoder;
pub(crate) mod encoder;
pub(crate) mod headers;
mod layout;
mod readable;
pub(crate) mod rules;

use std::ops::Range;

use super::{Place, Position, opening};
use crate::model::Snippet;
pub(crate) use decoder::Decoder;
#[cfg(feature = "cli")]
pub(crate) use layout::reseal;
pub(crate) use layout::{CHECKSUM, PRELUDE};
pub(super) use readable::readable;

pub(super) const CONTENT_TYPES: &[&str] = &["application/vnd.amazon.eventstream"];

/// What the payload of an event is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Payloads {
    /// The message itself.
    Plain,
    Chunks,
}

/// One frame, borrowed from the decoder.
pub(crate) struct Frame<'a> {
    pub(super) data: &'a str,
    /// The bytes of `data` that are the payload.
    payload: Range<usize>,
    /// What its headers say that it is.
    label: &'a str,
    /// Where the payload starts on the wire.
    at: Position,
    payloads: Payloads,
}

impl Frame<'_> {
    /// Finds these bytes of the data in the payload, and shows that under the frame's label.
    pub(super) fn place_of(&self, span: Range<usize>) -> Place {
        let inside = |at: usize| at.clamp(self.payload.start, self.payload.end) - self.payload.start;
        let mark = inside(span.start)..inside(span.end);
        // Bytes that were decoded have no place of their own on the wire.
        let column = if self.payloads == Payloads::Plain { mark.start } else { 0 };
        let at = Position { offset: self.at.offset + column as u64, line: self.at.line };
        let Snippet { text, start, end } = Snippet::new("", &self.data[self.payload.clone()], mark);
        let lead = format!("{} ", self.label);
        let snippet = Snippet { start: lead.len() + start, end: lead.len() + end, text: lead + &text };
        Place { at, snippet: Some(snippet) }
    }
}

/// Whether a body starts as this wire's do, be its first checksum right or wrong.
pub(super) fn is_opened_by(body: &[u8]) -> bool {
    let start = &body[..body.len().min(256)];
    let names = |header: &str| memchr::memmem::find(start, header.as_bytes()).is_some();
    let has_header = start.first() == Some(&0) && (names(headers::MESSAGE_TYPE) || names(headers::EVENT_TYPE));
    has_header || body.first_chunk().is_some_and(|prelude| layout::Lengths::read(prelude).is_ok())
}

/// What a body is that holds no frame that can be read. `None` if it is frames all the same.
pub(super) fn describe(body: &[u8]) -> Option<&'static str> {
    (!is_opened_by(body)).then(|| opening::describe_or(body, "text, not binary frames"))
}
