//! The lifecycle of a turn as a whole: its start, a restart, a failure and its end.

use super::grammar::{Reason, Terminator};
use super::op::Scope;
use super::rules::envelope::{DONE_MISSING, FINISH_MISSING, MARKUP_LEAKED, RESTARTED, START_MISSING, TRUNCATED};
use super::{Blocks, Moment, Turn};
use crate::json::Json;
use crate::model::{Failure, Finish, Outcome, TurnError};

/// A stream may hold several runs, one after the other, and then each has a lifecycle of its own.
#[derive(Default)]
pub(super) struct Lifecycle {
    started: bool,
    pub(super) started_at: Moment,
    /// An event has come that has its place only after the opening one.
    proceeded: bool,
    /// The latest message that was an error in plain words.
    pub(super) words_at: Moment,
    failed: bool,
    ended: bool,
}

fn is_natural(finish: Option<Finish>) -> bool {
    matches!(finish, Some(Finish::Stop | Finish::ToolCalls | Finish::Paused))
}

impl Turn {
    pub(super) fn start(&mut self) {
        if self.lifecycle.ended {
            self.lifecycle = Lifecycle::default();
            self.blocks = Blocks::default();
        } else if self.lifecycle.started {
            let opener = self.grammar.opener.unwrap_or_default();
            self.flag_event(&RESTARTED, format_args!("a second `{opener}` comes before the turn has ended"));
            // With nothing between the two, nothing is said twice.
            if self.lifecycle.proceeded {
                self.begin_again();
            }
        }
        self.lifecycle.started = true;
        self.lifecycle.started_at = self.message;
    }

    pub(super) fn proceed(&mut self) {
        let is_first = !self.lifecycle.started && !self.lifecycle.proceeded;
        let is_explained = self.has_lost_any() || self.has_failed();
        if let Some(opener) = self.grammar.opener.filter(|_| is_first && !is_explained) {
            self.flag_event(&START_MISSING, format_args!("this event comes before any `{opener}`"));
        }
        self.lifecycle.proceeded = true;
    }

    pub(super) fn restart(&mut self, at: Option<Json<'_>>, how: &str) {
        self.flag_span(&RESTARTED, at.map(Json::span), format_args!("{how}"));
        self.begin_again();
    }

    /// Forgets the abandoned try, so that the next one is judged by itself. Its text stays, as it does in readers.
    fn begin_again(&mut self) {
        self.give_up(Failure::UnexpectedChunk);
        self.blocks = Blocks::default();
        self.choices = Default::default();
    }

    /// Of several errors, the first one with a code stands.
    pub(super) fn fail(&mut self, error: TurnError) {
        let stands = match (self.transcript.outcome, &self.transcript.error) {
            (Outcome::Error, Some(known)) => known.code.is_none() && error.code.is_some(),
            _ => true,
        };
        if stands {
            self.transcript.outcome = Outcome::Error;
            self.transcript.error = Some(error);
        }
        self.lifecycle.failed = true;
    }

    pub(super) fn end(&mut self) {
        let unfinished = self.choices.unfinished();
        let is_explained =
            self.has_failed() || self.has_lost_since(self.choices.last_content) || self.follows_error_in_words();
        if self.grammar.reason != Reason::Implied && unfinished > 0 && !is_explained {
            self.flag_event(&FINISH_MISSING, format_args!("the turn ends, and {unfinished} answer(s) gave no reason"));
        }
        if self.ended_naturally() {
            self.close_all(Scope::All);
        } else {
            self.abandon(Scope::All);
        }
        self.lifecycle.ended = true;
    }

    /// Whether a message since the opening event was unreadable.
    pub(crate) fn has_lost_content(&self) -> bool {
        self.has_lost_since(self.lifecycle.started_at)
    }

    fn follows_error_in_words(&self) -> bool {
        self.lifecycle.words_at > self.choices.last_content
    }

    /// Whether the opening event has come.
    pub(crate) fn has_started(&self) -> bool {
        self.lifecycle.started
    }

    /// Whether the server has reported an error.
    pub(crate) fn has_failed(&self) -> bool {
        self.lifecycle.failed
    }

    /// Whether the terminator has come.
    #[inline]
    pub(crate) fn has_ended(&self) -> bool {
        self.lifecycle.ended
    }

    /// Whether the answer came to its natural end, so that whatever it opened should be whole.
    pub(crate) fn ended_naturally(&self) -> bool {
        !self.has_failed() && is_natural(self.transcript.finish)
    }

    /// The same of one choice. Where there are several, how the others ended excuses nothing in it.
    pub(crate) fn choice_ended_naturally(&self, choice: u64) -> bool {
        if self.choices.has_several() { is_natural(self.finish_of(choice)) } else { self.ended_naturally() }
    }

    /// Whether the body may end here.
    pub(crate) fn is_over(&self) -> bool {
        match self.grammar.terminator {
            Terminator::None => self.has_failed() || self.has_answered(),
            Terminator::Close | Terminator::LastEvent | Terminator::Sentinel => self.has_failed() || self.has_ended(),
            Terminator::SentinelAlways => self.has_ended(),
        }
    }

    /// Whether the end of the body is an ending in itself.
    pub(crate) fn ends_at_close(&self) -> bool {
        self.grammar.terminator == Terminator::Close
    }

    /// The body has ended, perhaps early: what is open stays as it is.
    pub(crate) fn end_of_body(&mut self) {
        self.abandon(Scope::All);
        self.check_arguments();
        if let Some(leak) = self.opening.leak() {
            self.flag_event(&MARKUP_LEAKED, format_args!("the answer has `{}` at its byte {}", leak.tag, leak.at));
        }
    }

    /// The body has ended before it may. With `place`, which says where, that is reported too.
    pub(crate) fn cut_short(&mut self, place: Option<&str>) {
        let lacks_only_sentinel = self.grammar.has_sentinel() && (self.has_answered() || self.has_failed());
        if lacks_only_sentinel && self.allowed.no_sentinel {
            return;
        }
        if lacks_only_sentinel {
            self.give_up_if_fatal(&DONE_MISSING);
        } else {
            self.give_up(Failure::Truncated);
        }
        match place {
            Some(_) if lacks_only_sentinel => {
                let sentinel = self.grammar.sentinel;
                self.flag_event(&DONE_MISSING, format_args!("the body ends without `{sentinel}`"))
            }
            Some(place) => {
                self.flag_event(&TRUNCATED, format_args!("the body ends {place}, before the turn has ended"))
            }
            None => {}
        }
    }
}
