//! Bytes to messages and back. Nothing here knows what a message means.
//!
//! The layers above see only [`Wire`] and the types beside it, so a further wire is a folder and a variant here.

pub(crate) mod delivery;
pub(crate) mod framing;
pub(crate) mod http;
mod outgoing;
pub mod sse;

use enumset::EnumSet;

use framing::Framing;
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

    /// The legal ways to write its messages.
    pub(crate) fn framings(self) -> EnumSet<Framing> {
        match self {
            Self::Sse => EnumSet::all(),
        }
    }

    /// The bytes of `message`, up to its cut. `None` if the cut has no place to fall.
    pub(crate) fn encode(self, framing: Framing, message: Outgoing<'_>) -> Option<Vec<u8>> {
        match self {
            Self::Sse => sse::encoder::encode(framing, message),
        }
    }
}
