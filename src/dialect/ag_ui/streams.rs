//! What streams by id: messages, reasoning and calls, each as a start, deltas and an end.

use std::borrow::Cow;

use super::owners::{Entity, Owners};
use crate::dialect::overlap::Overlap;
use crate::json::Json;
use crate::turn::Turn;
use crate::turn::op::{Block, CallHead, Closing, Content, IdSpace, Key, Op, Piece, Prose};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Reasoning,
    /// What stands around several messages of reasoning.
    Span,
    Call,
}

impl Kind {
    pub(super) fn id_member(self) -> &'static str {
        if self == Self::Call { "toolCallId" } else { "messageId" }
    }

    fn entity(self) -> Entity {
        match self {
            Self::Text => Entity::Message,
            Self::Reasoning | Self::Span => Entity::Reasoning,
            Self::Call => Entity::Call,
        }
    }
}

/// One message, span or call.
pub(super) struct Stream<'a> {
    pub(super) kind: Kind,
    pub(super) id: Cow<'a, str>,
}

impl<'a> Stream<'a> {
    /// The one that `event` names.
    pub(super) fn named(kind: Kind, event: Json<'a>) -> Self {
        Self { kind, id: event.string(kind.id_member()).unwrap_or_default() }
    }

    /// That of a `THINKING_…` event. They have no id, so one of each kind is open at a time.
    pub(super) fn unnamed(kind: Kind) -> Self {
        Self { kind, id: Cow::default() }
    }

    fn key(&self) -> Key<'_> {
        let space = match self.kind {
            Kind::Text => IdSpace::Text,
            Kind::Reasoning => IdSpace::Reasoning,
            Kind::Span => IdSpace::ReasoningSpan,
            Kind::Call => IdSpace::Call,
        };
        Key::Id(space, Cow::Borrowed(&self.id))
    }
}

#[derive(Default)]
pub(super) struct Streams {
    pub(super) owners: Owners,
    text: Overlap,
    has_answer: bool,
}

impl Streams {
    /// Whether the assistant has begun a message, in any run.
    pub(super) fn has_answer(&self) -> bool {
        self.has_answer
    }

    pub(super) fn start(&mut self, turn: &mut Turn, stream: &Stream<'_>, event: Json<'_>, closing: Closing) {
        if stream.kind == Kind::Call {
            self.owners.claim_call(turn, &stream.id, event);
        } else if !stream.id.is_empty() {
            self.owners.claim(turn, stream.kind.entity(), &stream.id, event);
        }
        let block = match stream.kind {
            // Only the assistant's messages are the answer.
            Kind::Text if event.string("role").is_some_and(|role| role != "assistant") => Block::Other,
            Kind::Text => {
                self.has_answer = true;
                self.text.start(turn, &stream.key())
            }
            Kind::Reasoning => Block::Prose(Prose::Reasoning),
            Kind::Span => Block::Other,
            Kind::Call => Block::Call(CallHead::new(event.get("toolCallId"), event.get("toolCallName"))),
        };
        turn.apply(Op::Open { key: stream.key(), block, closing, at: None });
    }

    pub(super) fn delta(&mut self, turn: &mut Turn, stream: &Stream<'_>, event: Json<'_>) {
        self.owners.check(turn, stream.kind.entity(), &stream.id, event);
        let delta = event.get("delta");
        let kind = match stream.kind {
            Kind::Text => return self.text.delta(turn, stream.key(), delta),
            Kind::Reasoning | Kind::Span => Content::Prose(Prose::Reasoning),
            Kind::Call => Content::Arguments,
        };
        turn.apply(Op::Delta { key: stream.key(), kind, piece: Piece::Member(delta) });
    }

    pub(super) fn end(&mut self, turn: &mut Turn, stream: &Stream<'_>, event: Json<'_>) {
        self.owners.check(turn, stream.kind.entity(), &stream.id, event);
        self.text.end(turn, &stream.key());
        turn.apply(Op::Close(stream.key()));
    }

    /// It ends with no event of its own.
    pub(super) fn release(&mut self, turn: &mut Turn, stream: &Stream<'_>) {
        self.text.end(turn, &stream.key());
        turn.apply(Op::Release(stream.key()));
    }

    /// Nothing of the run so far will go on.
    pub(super) fn end_run(&mut self, turn: &mut Turn) {
        self.text.end_all(turn);
        self.owners = Owners::default();
    }
}
