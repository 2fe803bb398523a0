//! Parts of the answer that are streamed at the same time.
//!
//! A chat interface shows each part whole, in the order of their starts. So the deltas of a part wait until the parts
//! before it have ended. Where parts do not overlap, nothing waits.

use std::collections::{HashMap, VecDeque};

use crate::json::{Joiner, Json};
use crate::turn::Turn;
use crate::turn::op::{Block, Content, Key, Op, Piece, Prose};

#[derive(Default)]
pub(super) struct Overlap {
    /// The parts from the first open one on.
    parts: VecDeque<Part>,
    /// How many parts came before those.
    passed: usize,
    /// The number of each open part.
    numbers: HashMap<Key<'static>, usize>,
}

#[derive(Default)]
struct Part {
    /// It started behind another, so its text reaches the transcript from here and not from its block.
    is_behind: bool,
    has_ended: bool,
    waiting: Vec<String>,
    joiner: Joiner,
}

impl Overlap {
    /// Notes that a part starts, and gives the block to open for it.
    pub(super) fn start(&mut self, turn: &mut Turn, key: &Key<'_>) -> Block<'static> {
        let key = key.clone().into_owned();
        self.end(turn, &key);
        let is_behind = !self.parts.is_empty();
        self.numbers.insert(key, self.passed + self.parts.len());
        self.parts.push_back(Part { is_behind, ..Part::default() });
        if is_behind { Block::Other } else { Block::Prose(Prose::Text) }
    }

    pub(super) fn delta(&mut self, turn: &mut Turn, key: Key<'_>, delta: Option<Json<'_>>) {
        if let Some(part) = self.open_part(&key).filter(|part| part.is_behind)
            && let Some(joined) = delta.and_then(|delta| part.joiner.join(delta))
            && turn.charge(joined.text.len() + size_of::<String>())
        {
            part.waiting.push(joined.text.into_owned());
            self.advance(turn);
        }
        turn.apply(Op::Delta { key, kind: Content::Prose(Prose::Text), piece: Piece::Member(delta) });
    }

    pub(super) fn end(&mut self, turn: &mut Turn, key: &Key<'_>) {
        if let Some(part) = self.open_part(key) {
            part.has_ended = true;
            self.numbers.remove(&key.clone().into_owned());
            self.advance(turn);
        }
    }

    /// No open part will go on.
    pub(super) fn end_all(&mut self, turn: &mut Turn) {
        for mut part in std::mem::take(self).parts {
            part.say(turn);
        }
    }

    fn open_part(&mut self, key: &Key<'_>) -> Option<&mut Part> {
        // A map of owned keys can be searched as one of borrowed keys.
        let numbers: &HashMap<Key<'_>, usize> = &self.numbers;
        self.parts.get_mut(numbers.get(key)?.checked_sub(self.passed)?)
    }

    fn advance(&mut self, turn: &mut Turn) {
        while let Some(first) = self.parts.front_mut() {
            first.say(turn);
            if !first.has_ended {
                return;
            }
            self.parts.pop_front();
            self.passed += 1;
        }
    }
}

impl Part {
    fn say(&mut self, turn: &mut Turn) {
        for delta in self.waiting.drain(..) {
            turn.apply(Op::Say { choice: 0, kind: Prose::Text, piece: Piece::Recovered(delta.into()) });
        }
    }
}
