//! Bytes to messages and back. Nothing here knows what a message means.
//!
//! The layers above see only [`Wire`] and the types beside it, so a further wire is a folder and a variant here.

pub(crate) mod delivery;
pub(crate) mod eventstream;
pub(crate) mod framing;
pub(crate) mod http;
mod incoming;
pub(crate) mod ndjson;
mod opening;
mod outgoing;
pub mod sse;

use std::borrow::Cow;

use enumset::EnumSet;
use serde_json::Value;
use strum::VariantArray;

use crate::model::{Head, LimitExceeded, Limits, RuleDef};
use eventstream::Payloads;
use framing::Framing;
pub(crate) use incoming::{Effect, FramingSeen, Incoming, Message, Place, Position, WireFault};
use ndjson::Lines;
pub(crate) use outgoing::{Cut, Data, Outgoing};

/// How a body is divided into messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(crate) enum Wire {
    Sse,
    Ndjson,
    /// The same lines, each with a name and a colon before its JSON.
    Prefixed,
    /// AWS's binary frames.
    EventStream,
    /// The same frames, each with a message in base64.
    Chunks,
}

impl Wire {
    /// The wire that a response with this head says that it is on.
    pub(crate) fn announced_by(head: &Head) -> Option<Self> {
        // Plain text, which is the type of prefixed lines, may be anything.
        Self::VARIANTS.iter().copied().find(|wire| *wire != Self::Prefixed && wire.is_announced_by(head))
    }

    /// The wire that a body starts like. Any text may be SSE.
    pub(crate) fn opened_by(body: &[u8]) -> Self {
        match body {
            _ if eventstream::chunk::is_first_in(body) => Self::Chunks,
            _ if eventstream::is_opened_by(body) => Self::EventStream,
            _ if ndjson::is_opened_by(body) => Self::Ndjson,
            _ => Self::Sse,
        }
    }

    /// Whether a body starts as only a stream does. One line of JSON may also be an answer that is not streamed.
    pub(crate) fn opens_a_stream(body: &[u8]) -> bool {
        let fields: [&[u8]; 5] = [b"data:", b"event:", b"id:", b"retry:", b":"];
        fields.iter().any(|field| opening::text(body).starts_with(field))
            || eventstream::is_opened_by(body)
            || Self::has_json_lines(body)
            || Self::has_prefixed_lines(body)
    }

    /// Whether a body has several JSON objects, each on a line.
    pub(crate) fn has_json_lines(body: &[u8]) -> bool {
        ndjson::is_opened_by(body) && Self::Ndjson.events(body).iter().filter(|line| line.is_object()).count() > 1
    }

    /// Whether a body starts with several lines that each have a prefix and JSON, and are no fields of SSE.
    pub(crate) fn has_prefixed_lines(body: &[u8]) -> bool {
        ndjson::prefix::is_opened_by(opening::text(body))
    }

    /// `body` as text, with a line for each line or frame of its own.
    pub(crate) fn readable(body: &[u8]) -> Cow<'_, str> {
        match Self::opened_by(body) {
            Self::Sse | Self::Ndjson | Self::Prefixed => String::from_utf8_lossy(body),
            Self::EventStream | Self::Chunks => eventstream::readable(body).into(),
        }
    }

    /// The extension of a file that holds a body.
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Sse => "sse",
            Self::Ndjson | Self::Prefixed => "ndjson",
            Self::EventStream | Self::Chunks => "eventstream",
        }
    }

    pub(crate) fn content_type(self) -> &'static str {
        self.content_types()[0]
    }

    fn content_types(self) -> &'static [&'static str] {
        match self {
            Self::Sse => &["text/event-stream"],
            Self::Ndjson => ndjson::CONTENT_TYPES,
            Self::Prefixed => ndjson::prefix::CONTENT_TYPES,
            Self::EventStream | Self::Chunks => eventstream::CONTENT_TYPES,
        }
    }

    /// Whether a response with this head says that it is on this wire.
    pub(crate) fn is_announced_by(self, head: &Head) -> bool {
        self.content_types().iter().any(|content_type| head.says("content-type", content_type))
    }

    /// The rule that a response breaks if it does not say so.
    pub(crate) fn unannounced(self) -> &'static RuleDef {
        match self {
            Self::Sse => &http::CONTENT_TYPE,
            Self::Ndjson | Self::Prefixed | Self::EventStream | Self::Chunks => &http::CONTENT_TYPE_UNUSUAL,
        }
    }

    /// Whether its responses are expected to forbid caching. The owners of the other wires do not.
    pub(crate) fn forbids_caching(self) -> bool {
        self == Self::Sse
    }

    pub(crate) fn decoder(self, limits: Limits) -> WireDecoder {
        match self {
            Self::Sse => WireDecoder::Sse(sse::Decoder::new(limits)),
            Self::Ndjson | Self::Prefixed => WireDecoder::Ndjson(ndjson::Decoder::new(self.lines(), limits)),
            Self::EventStream | Self::Chunks => {
                WireDecoder::EventStream(eventstream::Decoder::new(self.payloads(), limits))
            }
        }
    }

    /// The rule that a last message breaks if its end is missing.
    pub(crate) fn unterminated(self) -> &'static RuleDef {
        match self {
            Self::Sse => &sse::rules::EVENT_UNTERMINATED,
            Self::Ndjson | Self::Prefixed => &ndjson::rules::LINE_UNTERMINATED,
            Self::EventStream | Self::Chunks => &eventstream::rules::FRAME_UNTERMINATED,
        }
    }

    /// What ends a message, in words.
    pub(crate) fn message_end(self) -> &'static str {
        match self {
            Self::Sse => "final blank line",
            Self::Ndjson | Self::Prefixed => "line feed",
            Self::EventStream | Self::Chunks => "checksum",
        }
    }

    /// The rule that a body breaks if it is not on this wire at all.
    pub(crate) fn foreign_body(self) -> &'static RuleDef {
        match self {
            Self::Sse => &sse::rules::NOT_EVENT_STREAM,
            Self::Ndjson | Self::Prefixed => &ndjson::rules::NOT_NDJSON,
            Self::EventStream | Self::Chunks => &eventstream::rules::NOT_EVENT_STREAM,
        }
    }

    /// Says what a body with no message is, unless it is a stream that has said nothing yet.
    pub(crate) fn other_body(self, opening: &[u8], has_wire_faults: bool) -> Option<OtherBody> {
        let what = match self {
            Self::Sse => sse::messages::describe(opening, has_wire_faults),
            Self::Ndjson | Self::Prefixed => ndjson::describe(opening),
            Self::EventStream | Self::Chunks => eventstream::describe(opening),
        };
        Some(OtherBody { rule: self.foreign_body(), what: what? })
    }

    /// The legal ways to write its messages.
    pub(crate) fn framings(self) -> EnumSet<Framing> {
        let of_frames = Framing::HeaderTypes | Framing::HeadersReordered;
        match self {
            Self::Sse => EnumSet::all() - Framing::BlankLines - of_frames,
            Self::Ndjson | Self::Prefixed => {
                Framing::Lf | Framing::Crlf | Framing::EscapedUnicode | Framing::BlankLines
            }
            Self::EventStream | Self::Chunks => Framing::Lf | Framing::EscapedUnicode | of_frames,
        }
    }

    /// The framings that `body` shows, if it holds a message.
    pub(crate) fn framings_in(self, body: &[u8]) -> EnumSet<Framing> {
        let mut decoder = self.decoder(Limits::default());
        let mut has_message = false;
        let mut note = |incoming: Incoming<'_>| {
            has_message |= matches!(incoming, Incoming::Message(_) | Incoming::Unfinished(_));
        };
        if decoder.feed(body, &mut note).is_ok() {
            decoder.finish(&mut note);
        }
        decoder.framings_seen().into_iter().filter(|_| has_message).map(|seen| seen.framing).collect()
    }

    /// The data of each message in `body` that is JSON.
    pub(crate) fn events(self, body: &[u8]) -> Vec<Value> {
        let mut events = Vec::new();
        let mut keep = |incoming: Incoming<'_>| match incoming {
            // Readers of JSON lines take a last one that has no end.
            Incoming::Message(message) | Incoming::Unfinished(message @ Message::Ndjson(_)) => {
                events.extend(serde_json::from_str::<Value>(message.data()));
            }
            _ => {}
        };
        let mut decoder = self.decoder(Limits::default());
        if decoder.feed(body, &mut keep).is_ok() {
            decoder.finish(&mut keep);
        }
        events
    }

    /// The bytes of `message`, up to its cut. `None` if the cut has no place to fall.
    pub(crate) fn encode(self, framing: Framing, message: Outgoing<'_>) -> Option<Vec<u8>> {
        match self {
            Self::Sse => sse::encoder::encode(framing, message),
            Self::Ndjson | Self::Prefixed => ndjson::encoder::encode(self.lines(), framing, message),
            Self::EventStream | Self::Chunks => eventstream::encoder::encode(self.payloads(), framing, message),
        }
    }

    /// What its lines hold, if it has lines of JSON.
    pub(crate) fn lines(self) -> Lines {
        if self == Self::Prefixed { Lines::Prefixed } else { Lines::Plain }
    }

    /// What its frames hold, if it has frames.
    pub(crate) fn payloads(self) -> Payloads {
        if self == Self::Chunks { Payloads::Chunks } else { Payloads::Plain }
    }
}

/// A body that is not on its wire at all.
pub(crate) struct OtherBody {
    pub(crate) rule: &'static RuleDef,
    pub(crate) what: &'static str,
}

/// Divides one body into messages. The result is the same however its bytes are split.
pub(crate) enum WireDecoder {
    Sse(sse::Decoder),
    Ndjson(ndjson::Decoder),
    EventStream(eventstream::Decoder),
}

impl WireDecoder {
    #[inline]
    pub(crate) fn feed(&mut self, bytes: &[u8], mut sink: impl FnMut(Incoming<'_>)) -> Result<(), LimitExceeded> {
        match self {
            Self::Sse(decoder) => decoder.feed(bytes, |item| sse::messages::translate(item, &mut sink)),
            Self::Ndjson(decoder) => decoder.feed(bytes, &mut sink),
            Self::EventStream(decoder) => decoder.feed(bytes, &mut sink),
        }
    }

    pub(crate) fn finish(&mut self, mut sink: impl FnMut(Incoming<'_>)) {
        match self {
            Self::Sse(decoder) => decoder.finish(|item| sse::messages::translate(item, &mut sink)),
            Self::Ndjson(decoder) => decoder.finish(&mut sink),
            Self::EventStream(decoder) => decoder.finish(&mut sink),
        }
    }

    /// The end of what has been fed.
    pub(crate) fn position(&self) -> Position {
        match self {
            Self::Sse(decoder) => decoder.position(),
            Self::Ndjson(decoder) => decoder.position(),
            Self::EventStream(decoder) => decoder.position(),
        }
    }

    /// The framings that the body has shown so far, in the order of the body.
    pub(crate) fn framings_seen(&self) -> Vec<FramingSeen> {
        let mut framings_seen = match self {
            Self::Sse(decoder) => decoder.framings_seen().to_vec(),
            Self::Ndjson(decoder) => decoder.framings_seen().to_vec(),
            Self::EventStream(decoder) => decoder.framings_seen().to_vec(),
        };
        framings_seen.sort_by_key(|seen| (seen.at.offset, seen.framing));
        framings_seen
    }
}
