//! Bytes to messages and back. Nothing here knows what a message means.
//!
//! The layers above see only [`Wire`] and the types beside it, so a further wire is a folder and a variant here.

pub(crate) mod delivery;
pub(crate) mod framing;
pub(crate) mod http;
mod incoming;
mod outgoing;
pub mod sse;

use enumset::EnumSet;

use crate::model::{Head, LimitExceeded, Limits, RuleDef};
use framing::Framing;
pub(crate) use incoming::{Effect, Flaw, Incoming, Message, Place, Position, Sighting};
pub(crate) use outgoing::{Cut, Data, Outgoing};

/// How a body is divided into messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wire {
    Sse,
}

impl Wire {
    pub(crate) fn content_type(self) -> &'static str {
        match self {
            Self::Sse => "text/event-stream",
        }
    }

    /// Whether a response with this head says that it is on this wire.
    pub(crate) fn is_announced_by(self, head: &Head) -> bool {
        head.says("content-type", self.content_type())
    }

    pub(crate) fn decoder(self, limits: Limits) -> WireDecoder {
        match self {
            Self::Sse => WireDecoder::Sse(sse::Decoder::new(limits)),
        }
    }

    /// The rule that a last message breaks if its end is missing.
    pub(crate) fn unterminated(self) -> &'static RuleDef {
        match self {
            Self::Sse => &sse::rules::EVENT_UNTERMINATED,
        }
    }

    /// What ends a message, in words.
    pub(crate) fn message_end(self) -> &'static str {
        match self {
            Self::Sse => "final blank line",
        }
    }

    /// Says what a body with no message is, unless it is a stream that has said nothing yet.
    pub(crate) fn other_body(self, opening: &[u8], has_flaws: bool) -> Option<OtherBody> {
        match self {
            Self::Sse => {
                let what = sse::messages::describe(opening, has_flaws)?;
                Some(OtherBody { rule: &sse::rules::NOT_EVENT_STREAM, what })
            }
        }
    }

    /// The legal ways to write its messages.
    pub(crate) fn framings(self) -> EnumSet<Framing> {
        match self {
            Self::Sse => EnumSet::all(),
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
        decoder.sightings().into_iter().filter(|_| has_message).map(|seen| seen.framing).collect()
    }

    /// The bytes of `message`, up to its cut. `None` if the cut has no place to fall.
    pub(crate) fn encode(self, framing: Framing, message: Outgoing<'_>) -> Option<Vec<u8>> {
        match self {
            Self::Sse => sse::encoder::encode(framing, message),
        }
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
}

impl WireDecoder {
    #[inline]
    pub(crate) fn feed(&mut self, bytes: &[u8], mut sink: impl FnMut(Incoming<'_>)) -> Result<(), LimitExceeded> {
        match self {
            Self::Sse(decoder) => decoder.feed(bytes, |item| sse::messages::translate(item, &mut sink)),
        }
    }

    pub(crate) fn finish(&mut self, mut sink: impl FnMut(Incoming<'_>)) {
        match self {
            Self::Sse(decoder) => decoder.finish(|item| sse::messages::translate(item, &mut sink)),
        }
    }

    /// The end of what has been fed.
    pub(crate) fn position(&self) -> Position {
        match self {
            Self::Sse(decoder) => decoder.position(),
        }
    }

    /// The framings that the body has shown so far, in the order of the body.
    pub(crate) fn sightings(&self) -> Vec<Sighting> {
        let mut sightings = match self {
            Self::Sse(decoder) => decoder.sightings().to_vec(),
        };
        sightings.sort_by_key(|seen| (seen.at.offset, seen.framing));
        sightings
    }
}
