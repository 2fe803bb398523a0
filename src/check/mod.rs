//! The checker: bytes in; transcript and findings out.

pub(crate) mod catalogue;
mod detect;
mod events;
mod not_a_stream;

use crate::dialect::Dialect;
use crate::json::Tape;
use crate::model::Head;
use crate::model::{Failure, Finding, LimitExceeded, Limits, RuleDef, Transcript, Verdict};
use crate::turn::Turn;
use crate::wire::framing::Framing;
use crate::wire::http;
use crate::wire::sse::{Decoder, rules as framing};
use events::Events;

/// How much of a body is kept to say what it is, when it is a refusal or no stream at all.
const OPENING: usize = 64 * 1024;

/// Checks one response against one dialect, piece by piece.
pub struct Checker {
    decoder: Decoder,
    events: Events,
    /// The body's first bytes, until an event shows that it is a stream.
    opening: Vec<u8>,
    head: Option<Head>,
}

/// What a [`Checker`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Checked {
    /// What the turn meant.
    pub transcript: Transcript,
    /// The rules that were broken, in the order of the stream.
    pub findings: Vec<Finding>,
    /// The limit that stopped the check, if one did. What came after it was not judged.
    pub exceeded: Option<LimitExceeded>,
    /// The legal framings in use that some readers mishandle.
    pub(crate) framings: enumset::EnumSet<Framing>,
    /// The same for its events: see [`Turn::variation`].
    pub(crate) variation: Option<&'static str>,
}

impl Checked {
    /// The verdict: that of the findings, or `skip` if a limit stopped the check before any error.
    pub fn verdict(&self) -> Verdict {
        match Verdict::of(&self.findings) {
            Verdict::Pass | Verdict::Warn if self.exceeded.is_some() => Verdict::Skip,
            verdict => verdict,
        }
    }
}

impl Checker {
    /// A checker with the default limits.
    pub fn new(dialect: Dialect) -> Self {
        Self::with_limits(dialect, Limits::default())
    }

    /// A checker with other limits. Where a dialect has limits of its own, those still hold.
    pub fn with_limits(dialect: Dialect, mut limits: Limits) -> Self {
        if let Some(own) = dialect.spec().ceilings {
            limits.event = limits.event.min(own.event);
            limits.stream = limits.stream.min(own.stream);
        }
        let events = Events::new(Turn::new(dialect, limits));
        Self { decoder: Decoder::new(limits), events, opening: Vec::new(), head: None }
    }

    /// Leaves text, reasoning and events out of the transcript, so that memory does not grow with them.
    pub(crate) fn discard_content(&mut self) {
        self.events.turn.keep = false;
    }

    /// Gives the status and headers, before the body. Without them no rule about HTTP is checked.
    pub fn head(&mut self, head: Head) {
        self.head = Some(head);
    }

    /// Reads the next piece of the body.
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.events.count == 0 {
            self.opening.extend_from_slice(&bytes[..bytes.len().min(OPENING - self.opening.len())]);
        }
        if self.exceeded().is_none() {
            let result = self.decoder.feed(bytes, |item| self.events.item(item));
            self.events.turn.exceeded = self.exceeded().or(result.err());
        }
    }

    /// The limit that was passed, if any. There is no use in feeding more after it.
    pub fn exceeded(&self) -> Option<LimitExceeded> {
        self.events.turn.exceeded
    }

    /// What has been read so far.
    pub(crate) fn progress(&self) -> &Events {
        &self.events
    }

    /// Ends a body that was complete as HTTP.
    pub fn finish(self) -> Checked {
        self.end(None)
    }

    /// Ends a body whose connection broke first.
    pub fn finish_reset(self) -> Checked {
        self.end(Some((&http::ENDING_UNCLEAN, "the connection was reset or closed before the end of the HTTP body")))
    }

    /// Ends a body that the client stopped reading, so that only what had arrived is judged.
    pub(crate) fn leave(self) -> Checked {
        let mut turn = self.events.end(self.decoder.position(), true);
        if let Some(head) = self.head.filter(Head::is_success) {
            head.check(&mut turn);
        }
        turn.into_checked(Default::default())
    }

    /// Ends the body. A `cause` is reported in place of the truncation that it explains.
    pub(crate) fn end(mut self, cause: Option<(&'static RuleDef, &str)>) -> Checked {
        let (dialect, limits) = (self.events.turn.dialect, self.events.turn.limits);
        if let Some(refusal) = self.head.as_ref().filter(|head| !head.is_success()) {
            let mut tape = Tape::default();
            let body = String::from_utf8_lossy(&self.opening);
            let mut turn = Turn::new(dialect, limits);
            refusal.read_refusal(&mut turn, tape.parse(&body, limits.depth).ok());
            return turn.into_checked(Default::default());
        }
        if self.exceeded().is_none() {
            self.decoder.finish(|item| self.events.item(item));
        }
        let what_else = (self.events.count == 0 && !self.events.unfinished)
            .then(|| not_a_stream::describe(&self.opening, self.events.turn.has_findings()))
            .flatten();
        let mut turn = match what_else {
            Some(what) if self.exceeded().is_none() && (cause.is_none() || !self.opening.is_empty()) => {
                let mut turn = Turn::new(dialect, limits);
                turn.flag_event(&framing::NOT_EVENT_STREAM, format_args!("the body is {what}"));
                turn.place_at(crate::wire::sse::Position { offset: 0, line: 1 }, None);
                turn.give_up(if self.opening.is_empty() { Failure::NoBody } else { Failure::NotEventStream });
                turn
            }
            _ => {
                let mut turn = self.events.end(self.decoder.position(), cause.is_some());
                if let Some(head) = &self.head {
                    head.check(&mut turn);
                }
                turn
            }
        };
        if let Some((rule, message)) = cause {
            turn.flag_event(rule, format_args!("{message}"));
        }
        // Past a limit, how much more the decoder saw depends on the split.
        let whole = turn.exceeded.is_none();
        turn.into_checked(if whole { self.decoder.framings() } else { Default::default() })
    }
}
