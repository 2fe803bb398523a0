//! The checker: bytes in; transcript and findings out.

pub(crate) mod catalogue;
mod detect;
mod events;
mod head;
mod messages;
mod non_streamed;
pub(crate) mod socket;
mod unjudged;
pub(crate) mod wrapped;

use enumset::EnumSet;

use crate::dialect::Dialect;
use crate::model::{Failure, Finding, Head, LimitExceeded, Limits, Outcome, RuleDef, Transcript, Verdict};
use crate::turn::op::Op;
use crate::turn::{Allowances, Concluded, Turn};
use crate::wire::framing::Framing;
use crate::wire::{OtherBody, Place, Position, Wire, WireDecoder, http};
use messages::{Cause, Messages};
#[cfg(feature = "cli")]
pub(crate) use non_streamed::non_streamed;
#[cfg(feature = "capture")]
pub(crate) use unjudged::Unjudged;

/// How much of a body is kept to say what it is, when it is a refusal or no stream at all.
const OPENING: usize = 64 * 1024;

/// Checks one response against one dialect, piece by piece.
pub struct Checker {
    dialect: Dialect,
    decoder: WireDecoder,
    messages: Messages,
    /// The body's first bytes, until a message shows that it is a stream.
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
    /// The legal things in the stream that some readers mishandle.
    pub(crate) variations: Vec<Variation>,
    /// An event or a refusal was read.
    pub(crate) has_read: bool,
    /// The kinds of event that were not read, because the dialect's file does not list them.
    pub(crate) unlisted: Vec<String>,
    /// The body was read as the rest of a response that began in another.
    pub(crate) is_resumed: bool,
}

/// A framing, or a legal variation among a dialect's faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variation {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
}

/// What has been read so far.
pub(crate) struct Progress<'a> {
    pub(crate) text: &'a str,
    pub(crate) deltas: usize,
    pub(crate) events: u64,
    pub(crate) comments: u64,
    /// Comments that stood between the fields of an event.
    pub(crate) comments_inside: u64,
    /// The terminator has come.
    pub(crate) has_ended: bool,
    /// The body may end here.
    pub(crate) is_over: bool,
}

/// How a body ended.
pub(crate) enum BodyEnd {
    /// It was complete as HTTP.
    Clean,
    Reset,
    /// It could not be decompressed.
    Undecodable(String),
    /// For a reason that breaks this rule, which is reported in place of the truncation that it explains.
    Broke(&'static RuleDef, String),
    /// Its reader stopped, for this reason, so only what had arrived is judged.
    Left(String),
}

impl Checked {
    /// The verdict: that of the findings, or `skip` if a limit stopped the check before any error.
    pub fn verdict(&self) -> Verdict {
        match Verdict::of(&self.findings) {
            Verdict::Pass | Verdict::Warn if self.exceeded.is_some() => Verdict::Skip,
            verdict => verdict,
        }
    }

    /// A response that was not read, since its writer knows what it means.
    pub(crate) fn meaning(transcript: Transcript) -> Self {
        let (findings, variations, unlisted) = Default::default();
        Self { transcript, findings, exceeded: None, variations, has_read: true, unlisted, is_resumed: false }
    }

    fn new(turn: Turn, variations: Vec<Variation>) -> Self {
        let Concluded { is_resumed, transcript, findings, exceeded } = turn.conclude();
        Self { transcript, findings, exceeded, variations, has_read: true, unlisted: Vec::new(), is_resumed }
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
        Self {
            dialect,
            decoder: dialect.spec().wire.decoder(limits),
            messages: Messages::new(dialect, limits),
            opening: Vec::new(),
            head: None,
        }
    }

    /// Judges only the wire, and takes each message for any text.
    pub(crate) fn ignore_messages(&mut self) {
        self.messages.ignore_data();
    }

    /// Leaves text, reasoning and events out of the transcript, so that memory does not grow with them.
    pub(crate) fn discard_content(&mut self) {
        self.messages.turn.discard_content();
    }

    /// Keeps only as much of them as fits in `room` bytes, and goes on checking after that.
    pub(crate) fn abridge_content(&mut self, room: u64) {
        self.messages.turn.abridge_content(room);
    }

    pub(crate) fn is_abridged(&self) -> bool {
        self.messages.turn.is_abridged()
    }

    /// Says what the request makes legal in its response.
    pub(crate) fn allow(&mut self, allowed: Allowances) {
        self.messages.turn.allow(allowed);
    }

    /// Gives the status and headers, before the body. Without them no rule about HTTP is checked.
    pub fn head(&mut self, head: Head) {
        self.head = Some(head);
    }

    /// Reads the next piece of the body.
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.messages.is_empty() {
            let room = OPENING - self.opening.len();
            self.opening.extend_from_slice(&bytes[..bytes.len().min(room)]);
        }
        if self.exceeded().is_none()
            && let Err(exceeded) = self.decoder.feed(bytes, |incoming| self.messages.take(incoming))
        {
            self.messages.turn.exceed(exceeded);
        }
    }

    /// The limit that was passed, if any. There is no use in feeding more after it.
    pub fn exceeded(&self) -> Option<LimitExceeded> {
        self.messages.turn.exceeded()
    }

    pub(crate) fn progress(&self) -> Progress<'_> {
        self.messages.progress()
    }

    /// Ends a body that was complete as HTTP.
    pub fn finish(self) -> Checked {
        self.end_at(&BodyEnd::Clean)
    }

    /// Ends a body whose connection broke first.
    pub fn finish_reset(self) -> Checked {
        self.end_at(&BodyEnd::Reset)
    }

    pub(crate) fn end_at(mut self, end: &BodyEnd) -> Checked {
        if let Some(refusal) = self.head.as_ref().filter(|head| !head.is_success()) {
            let mut turn = self.fresh_turn();
            head::read_refusal(refusal, &self.opening, self.dialect, &mut turn);
            return Checked::new(turn, Vec::new());
        }
        let is_left = matches!(end, BodyEnd::Left(_));
        if self.exceeded().is_none() && !is_left {
            self.decoder.finish(|incoming| self.messages.take(incoming));
        }
        if let Some(refused) = self.refusal_in_envelope() {
            return refused;
        }
        let variations = self.variations();
        let has_read = self.messages.has_read;
        let unlisted = self.messages.unlisted();
        self.check_framings();
        let foreign_body = self.dialect.spec().wire.foreign_body();
        let cause = if matches!(end, BodyEnd::Clean) { Cause::Unknown } else { Cause::Known };
        let mut turn = match self.other_body(cause).filter(|_| !is_left) {
            Some(body) => self.not_a_stream(&body),
            None => self.into_stream(cause),
        };
        match end {
            BodyEnd::Clean | BodyEnd::Left(_) => {}
            BodyEnd::Reset => {
                let message = format_args!("the connection was reset or closed before the end of the HTTP body");
                turn.flag_event(&http::ENDING_UNCLEAN, message);
            }
            BodyEnd::Undecodable(why) => turn.flag_event(foreign_body, format_args!("{why}")),
            BodyEnd::Broke(rule, why) => turn.flag_event(rule, format_args!("{why}")),
        }
        Checked { has_read, unlisted, ..Checked::new(turn, variations) }
    }

    /// In JSON-RPC, a failure before the stream begins comes under status 200, as one envelope of plain JSON.
    fn refusal_in_envelope(&self) -> Option<Checked> {
        let spec = self.dialect.spec();
        let id = spec.file.as_ref()?.request_id_at.filter(|_| spec.wire == Wire::Sse && self.messages.is_empty())?;
        let body = serde_json::from_slice::<serde_json::Value>(&self.opening).ok()?;
        body.pointer(id)?;
        let mut as_event = Self::new(self.dialect);
        as_event.feed(format!("data: {body}\n\n").as_bytes());
        Some(as_event.finish()).filter(|it| it.transcript.outcome == Outcome::Error && it.findings.is_empty())
    }

    fn fresh_turn(&self) -> Turn {
        self.dialect.new_turn(self.messages.turn.limits())
    }

    /// What the body is, if it is no stream. One that was interrupted before its first byte might have become one.
    fn other_body(&self, cause: Cause) -> Option<OtherBody> {
        let never_began = cause == Cause::Known && self.opening.is_empty();
        if !self.messages.is_empty() || self.exceeded().is_some() || never_began {
            return None;
        }
        self.dialect.spec().wire.other_body(&self.opening, self.messages.has_wire_faults())
    }

    /// A turn with this one finding, since nothing else about such a body is worth saying.
    fn not_a_stream(&self, body: &OtherBody) -> Turn {
        let mut turn = self.fresh_turn();
        turn.flag_event(body.rule, format_args!("the body is {}", body.what));
        turn.place(|_| Place { at: Position { offset: 0, line: 1 }, snippet: None });
        turn.apply(Op::GiveUp(if self.opening.is_empty() { Failure::NoBody } else { Failure::NotEventStream }));
        turn
    }

    fn into_stream(self, cause: Cause) -> Turn {
        let mut turn = self.messages.end(self.decoder.position(), cause);
        if let Some(head) = self.head.filter(Head::is_success) {
            head::check(&head, self.dialect, &mut turn);
        }
        turn
    }

    fn check_framings(&mut self) {
        if self.exceeded().is_some() || self.messages.is_empty() {
            return;
        }
        let unreadable = self.dialect.spec().unreadable;
        for seen in self.decoder.framings_seen().into_iter().filter(|seen| unreadable.contains(seen.framing)) {
            self.messages.flag_framing(seen);
        }
    }

    fn variations(&self) -> Vec<Variation> {
        // Past a limit, how much more the decoder saw depends on the split.
        if self.exceeded().is_some() {
            return Vec::new();
        }
        let shown: EnumSet<Framing> = self.decoder.framings_seen().iter().map(|seen| seen.framing).collect();
        let framings = (shown - self.dialect.spec().unreadable).iter();
        let mut variations: Vec<_> =
            framings.map(|framing| Variation { name: framing.name(), description: framing.description() }).collect();
        for name in self.messages.turn.variations() {
            let fault = self.dialect.faults().find(|fault| fault.name == *name);
            debug_assert!(fault.is_some(), "{} has no fault `{name}`", self.dialect);
            variations.extend(fault.map(|fault| Variation { name: fault.name, description: fault.description }));
        }
        variations
    }
}
