//! The checker of the dialects that do not yet speak in operations. It goes when the last of them has moved.

use super::legacy_events::Events;
use super::{Checked, Progress};
use crate::dialect::Dialect;
use crate::dialect::legacy::{Turn, errors};
use crate::json::{Json, Tape};
use crate::model::{Failure, Head, LimitExceeded, Limits, RuleDef};
use crate::wire::http;
use crate::wire::sse::{Decoder, rules as framing};

/// How much of a body is kept to say what it is, when it is a refusal or no stream at all.
const OPENING: usize = 64 * 1024;

/// Checks one response against one dialect, piece by piece.
pub(crate) struct Checker {
    decoder: Decoder,
    events: Events,
    /// The body's first bytes, until an event shows that it is a stream.
    opening: Vec<u8>,
    head: Option<Head>,
}

impl Checker {
    /// A checker with other limits. Where a dialect has limits of its own, those still hold.
    pub(crate) fn with_limits(dialect: Dialect, mut limits: Limits) -> Self {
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
    pub(crate) fn head(&mut self, head: Head) {
        self.head = Some(head);
    }

    /// Reads the next piece of the body.
    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        if self.events.count == 0 {
            self.opening.extend_from_slice(&bytes[..bytes.len().min(OPENING - self.opening.len())]);
        }
        if self.exceeded().is_none() {
            let result = self.decoder.feed(bytes, |item| self.events.item(item));
            self.events.turn.exceeded = self.exceeded().or(result.err());
        }
    }

    /// The limit that was passed, if any. There is no use in feeding more after it.
    pub(crate) fn exceeded(&self) -> Option<LimitExceeded> {
        self.events.turn.exceeded
    }

    /// What has been read so far.
    pub(crate) fn progress(&self) -> Progress<'_> {
        let Events { turn, count, comments, comments_inside, .. } = &self.events;
        Progress {
            text: &turn.transcript.text,
            deltas: turn.transcript.deltas.len(),
            events: *count,
            comments: *comments,
            comments_inside: *comments_inside,
            has_ended: turn.closed,
            is_over: self.events.is_over(),
        }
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
            .then(|| {
                dialect.spec().wire.other_body(&self.opening, self.events.turn.has_findings()).map(|body| body.what)
            })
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

impl Head {
    pub(crate) fn check(&self, turn: &mut Turn) {
        let spec = turn.dialect.spec();
        if !self.is_event_stream() {
            let given = self.values("content-type").next().unwrap_or("absent");
            turn.flag_event(&http::CONTENT_TYPE, format_args!("the content type is {given:.60}"));
            if spec.id == "alia" {
                turn.give_up(Failure::NotEventStream);
            }
        }
        if !self.says("cache-control", "no-cache") && !self.says("cache-control", "no-store") {
            turn.flag_event(&http::CACHE_CONTROL, format_args!("no `Cache-Control` says `no-cache` or `no-store`"));
        }
        if let Some(crate::dialect::PromisedHeader { name, value, rule }) = spec.header
            && !self.says(name, value)
        {
            turn.flag_event(rule, format_args!("the response lacks `{name}: {value}`"));
        }
    }

    pub(crate) fn read_refusal(&self, turn: &mut Turn, body: Option<Json<'_>>) {
        let mut error = errors::read(turn, body, Some(self.status()));
        error.status = Some(self.status());
        error.retry_after = self.values("retry-after").find_map(|seconds| seconds.parse().ok()).or(error.retry_after);
        turn.fail(error);
    }
}
