//! Reading Alia's stream: chat chunks, with named events between them, under a stricter contract.

use super::SPEC;
use crate::dialect::Reader;
use crate::dialect::openai_chat::Flavour;
use crate::dialect::openai_chat::read::Chunks;
use crate::json::{Json, Kind};
use crate::model::Failure;
use crate::turn::Turn;
use crate::turn::op::Op;

pub(super) struct Frames {
    chunks: Chunks,
}

impl Frames {
    pub(super) fn new() -> Self {
        Self { chunks: Chunks::new(SPEC.errors, Flavour::Alia) }
    }
}

impl Reader for Frames {
    fn admits(&mut self, turn: &mut Turn, name: Option<&str>, event: Json<'_>) -> bool {
        if let Some(name) = name {
            turn.apply(Op::Event { name, data: Some(event) });
            return false;
        }
        // An `error` that is not an object is no error here.
        let is_known = is(event.get("choices"), Kind::Array) || is(event.get("error"), Kind::Object);
        if !is_known {
            self.chunks.stray(turn, name, event);
        }
        is_known
    }

    fn read(&mut self, turn: &mut Turn, event: Json<'_>) {
        if event.get("alia_meta").is_some_and(|meta| meta.flag("synthetic")) {
            turn.apply(Op::Synthetic);
        }
        if event.list("choices").any(|choice| !is(choice.get("delta"), Kind::Object)) {
            turn.apply(Op::GiveUp(Failure::ChoiceWithoutDelta));
        }
        // The contract does not recover text from other values, as chat's reader does.
        let mut contents = event.list("choices").filter_map(|choice| choice.get("delta")?.get("content"));
        if contents.all(|content| content.kind() == Kind::String) {
            self.chunks.read(turn, event);
        } else {
            turn.apply(Op::Unreadable(Failure::ContentNotString));
        }
    }

    fn before_sentinel(&mut self, turn: &mut Turn) {
        self.chunks.before_sentinel(turn);
    }

    fn end_of_body(&mut self, turn: &mut Turn) {
        self.chunks.end_of_body(turn);
    }
}

fn is(value: Option<Json<'_>>, kind: Kind) -> bool {
    value.is_some_and(|value| value.kind() == kind)
}
