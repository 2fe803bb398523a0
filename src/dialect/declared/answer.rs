//! The answer so far, in a dialect whose events repeat it.
//!
//! What an event repeats is the whole answer, or only its latest message. A message begins after a tool call, after a
//! full text, and where the `block` of the events changes.

use std::borrow::Cow;

use super::format::EventFormat;
use super::pointer::Pointer;
use crate::json::{Joiner, Json};
use crate::turn::Turn;
use crate::turn::op::Op;
use crate::turn::rules::blocks::DONE_DIFFERS;

crate::model::rules! { RULES from Capture:
    TEXT_REWRITTEN "text-rewritten" Warning {
        "The text so far does not begin with the text of the event before.",
        "A reader that shows only what is new gets a garbled answer, and one that shows the latest loses the rest.",
        "Send all of the text so far in each event, and change nothing that has been sent."
    }
}

#[derive(Default)]
pub(super) struct Answer {
    text: String,
    /// Where its latest message starts.
    message_start: usize,
    /// How much of it came before the latest break, and so cannot be taken back.
    settled: usize,
    /// Some of it came as deltas.
    has_pieces: bool,
    /// What has come since its last piece.
    since: Option<Break>,
    block: String,
    joiner: Joiner,
}

/// What may stand between two messages.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Break {
    Tool,
    FullText,
    OtherBlock,
}

/// A text that an event has, perhaps in several members.
struct Given<'a> {
    text: Cow<'a, str>,
    at: Json<'a>,
}

fn given<'a>(pointer: &Option<Pointer>, data: Json<'a>) -> Option<Given<'a>> {
    let mut given = None::<Given<'a>>;
    pointer.as_ref()?.for_each(data, |at| match (at.as_str(), &mut given) {
        (Some(more), Some(Given { text, .. })) => text.to_mut().push_str(&more),
        (Some(text), None) => given = Some(Given { text, at }),
        (None, _) => {}
    });
    given
}

impl Answer {
    pub(super) fn note_tool(&mut self) {
        self.since.get_or_insert(Break::Tool);
    }

    /// Notes which block the text of an event is in.
    pub(super) fn note_block(&mut self, id: &str) {
        if self.block != id {
            id.clone_into(&mut self.block);
            self.since = Some(Break::OtherBlock);
        }
    }

    /// Notes a piece, before the turn is given it.
    pub(super) fn note_piece(&mut self, turn: &mut Turn, piece: Json<'_>) {
        if let Some(joined) = self.joiner.join(piece).filter(|joined| !joined.text.is_empty()) {
            self.has_pieces = true;
            self.begin_message(turn);
            self.push(turn, &joined.text);
        }
    }

    /// Holds what an event repeats to the answer, and gives the text that it adds.
    pub(super) fn new_text(&mut self, turn: &mut Turn, says: &EventFormat, data: Json<'_>) -> String {
        let mut added = String::new();
        match given(&says.text_so_far, data).filter(|so_far| !so_far.text.is_empty()) {
            Some(so_far) if given(&says.text, data).is_some() => self.compare(turn, &so_far),
            Some(so_far) => added += &self.extend_to(turn, &so_far),
            None => {}
        }
        if let Some(full) = given(&says.full_text, data).filter(|full| says.ends || !full.text.is_empty()) {
            if self.is_new(&full.text, says.ends) {
                added += &self.extend_to(turn, &full);
            } else if !(full.text.is_empty() && self.since == Some(Break::Tool)) {
                self.compare(turn, &full);
            }
            self.since = Some(Break::FullText);
        }
        if let Some(fallback) = given(&says.fallback_text, data).filter(|_| self.text.is_empty()) {
            added += &self.extend_to(turn, &fallback);
        }
        added
    }

    /// Whether a full text brings text of its own. Otherwise it must repeat what has come.
    fn is_new(&self, full: &str, is_last_event: bool) -> bool {
        match self.since {
            Some(Break::OtherBlock) => !full.is_empty(),
            _ if self.is_repeated_by(full) => false,
            // A front end that shows pieces never gets what only the last event has.
            _ if is_last_event && self.has_pieces => false,
            // A message may come whole, after another or after a tool.
            Some(Break::FullText) => !is_last_event,
            Some(Break::Tool) => !full.is_empty(),
            // Cumulative text may grow once more.
            None => !self.has_pieces && self.beyond(full).is_some(),
        }
    }

    fn message(&self) -> &str {
        &self.text[self.message_start..]
    }

    /// Backends often trim the text that they repeat, and put line ends between its messages.
    fn is_repeated_by(&self, text: &str) -> bool {
        let visible = |text: &str| String::from_iter(text.split_whitespace());
        [&self.text, self.message()].iter().any(|own| own.trim() == text.trim())
            || (self.message_start > 0 && visible(&self.text) == visible(text))
    }

    fn compare(&self, turn: &mut Turn, whole: &Given<'_>) {
        if !self.is_repeated_by(&whole.text) && !turn.has_lost_any() && !turn.has_failed() {
            let (repeated, sent) = (whole.text.len(), self.text.len());
            turn.flag(
                &DONE_DIFFERS,
                whole.at,
                format_args!("this text ({repeated} bytes) is not its pieces ({sent} bytes)"),
            );
        }
    }

    /// What `text` has beyond the answer or its latest message, if it goes on from either.
    fn beyond<'a>(&self, text: &'a str) -> Option<&'a str> {
        let of_message = || text.strip_prefix(self.message()).filter(|_| self.since != Some(Break::FullText));
        text.strip_prefix(&self.text).or_else(of_message).filter(|_| self.since != Some(Break::OtherBlock))
    }

    /// Makes `so_far` the text, and gives what that adds. If it contradicts the message, that is taken back first.
    fn extend_to(&mut self, turn: &mut Turn, so_far: &Given<'_>) -> String {
        let added = match self.beyond(&so_far.text) {
            Some("") => return String::new(),
            Some(added) => {
                self.settle(turn);
                added
            }
            None if self.since.is_some() => {
                self.begin_message(turn);
                &so_far.text
            }
            None => {
                turn.flag(&TEXT_REWRITTEN, so_far.at, format_args!("this text does not go on from the one before"));
                turn.apply(Op::Rewind);
                self.text.truncate(self.settled);
                self.beyond(&so_far.text).unwrap_or(&so_far.text)
            }
        };
        self.push(turn, added);
        added.to_owned()
    }

    fn begin_message(&mut self, turn: &mut Turn) {
        if self.since.is_some() {
            self.message_start = self.text.len();
        }
        self.settle(turn);
    }

    fn settle(&mut self, turn: &mut Turn) {
        if self.since.take().is_some() || self.text.is_empty() {
            self.settled = self.text.len();
            turn.apply(Op::Checkpoint);
        }
    }

    fn push(&mut self, turn: &mut Turn, piece: &str) {
        if turn.charge(piece.len()) {
            self.text += piece;
        }
    }
}
