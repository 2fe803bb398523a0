//! What a wire finds in a body.

use std::ops::Range;

use super::framing::Framing;
use super::{eventstream, ndjson, sse};
use crate::model::{RuleDef, Snippet};

/// A place in the stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// Bytes before it.
    pub offset: u64,
    /// Its line, from 1. On a binary wire, the number of its frame.
    pub line: u64,
}

/// Where a finding points.
pub(crate) struct Place {
    pub(crate) at: Position,
    pub(crate) snippet: Option<Snippet>,
}

/// The first line on which a body shows a framing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FramingSeen {
    pub(crate) framing: Framing,
    pub(crate) at: Position,
}

/// One thing in a body.
pub(crate) enum Incoming<'a> {
    Message(Message<'a>),
    /// What had arrived of a message when the body ended.
    Unfinished(Message<'a>),
    /// Bytes that only keep the connection alive.
    Heartbeat {
        inside_message: bool,
    },
    Fault(WireFault<'a>),
}

/// One message, borrowed from the bytes that hold it.
#[derive(Clone, Copy)]
pub(crate) enum Message<'a> {
    Sse(&'a sse::Event<'a>),
    Ndjson(&'a ndjson::Line<'a>),
    EventStream(&'a eventstream::Frame<'a>),
}

impl<'a> Message<'a> {
    /// `None` for the default name.
    #[inline]
    pub(crate) fn name(self) -> Option<&'a str> {
        match self {
            Self::Sse(event) => Some(event.name).filter(|name| *name != sse::DEFAULT_NAME),
            Self::Ndjson(line) => line.name,
            Self::EventStream(_) => None,
        }
    }

    /// Its name, or the one that its wire gives a message without.
    #[inline]
    pub(crate) fn name_or_default(self) -> &'a str {
        match self {
            Self::Sse(event) => event.name,
            Self::Ndjson(_) | Self::EventStream(_) => self.name().unwrap_or(sse::DEFAULT_NAME),
        }
    }

    #[inline]
    pub(crate) fn data(self) -> &'a str {
        match self {
            Self::Sse(event) => event.data,
            Self::Ndjson(line) => line.data,
            Self::EventStream(frame) => frame.data,
        }
    }

    /// The id from which a client would resume after it.
    pub(crate) fn id(self) -> &'a str {
        match self {
            Self::Sse(event) => event.id,
            Self::Ndjson(_) | Self::EventStream(_) => "",
        }
    }

    /// Finds these bytes of its data on the wire.
    pub(crate) fn place_of(self, span: Range<usize>) -> Place {
        match self {
            Self::Sse(event) => event.place_of(span),
            Self::Ndjson(line) => line.place_of(span),
            Self::EventStream(frame) => frame.place_of(span),
        }
    }
}

/// Bytes that break a rule of the wire itself.
pub(crate) struct WireFault<'a> {
    pub(crate) rule: &'static RuleDef,
    pub(crate) message: &'static str,
    pub(crate) effect: Effect,
    at: Position,
    line: &'a str,
    span: Range<usize>,
}

/// What a reader makes of a fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It repairs or ignores a part of a message.
    Repaired,
    /// It drops a message that is only a name, unless it looks at the name before the data.
    NameDropped,
    /// It puts U+FFFD in place of some bytes.
    Replaced,
    /// It drops bytes that belong to no message.
    Dropped,
    /// The same, and they look as if they were meant to reach it.
    PayloadDropped,
    /// It throws, and the message is lost.
    Refused,
}

impl<'a> WireFault<'a> {
    /// A fault that marks all of `line`, or the first character in it that was replaced.
    pub(super) fn in_line(
        rule: &'static RuleDef,
        message: &'static str,
        effect: Effect,
        at: Position,
        line: &'a str,
    ) -> Self {
        let span = match line.find(char::REPLACEMENT_CHARACTER) {
            Some(start) if effect == Effect::Replaced => start..start + char::REPLACEMENT_CHARACTER.len_utf8(),
            _ => 0..line.len(),
        };
        Self { rule, message, effect, at, line, span }
    }

    /// The name of a message that has nothing else.
    pub(crate) fn bare_name(&self) -> Option<&str> {
        (self.effect == Effect::NameDropped).then_some(self.line)
    }

    pub(crate) fn place(&self) -> Place {
        Place { at: self.at, snippet: (!self.line.is_empty()).then(|| Snippet::new("", self.line, self.span.clone())) }
    }
}
