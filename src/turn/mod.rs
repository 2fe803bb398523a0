//! The engine: operations in; a transcript and findings out. It knows no dialect.
//!
//! A dialect's reader says what each event does, as an [`Op`], and the [`Turn`] decides what follows from that.
//!
//! One mistake gives one finding, and never hides another. So damage is kept with the block that it touches, and an
//! unreadable event explains only what it could have held: see [`Turn::follows_loss`].

mod blocks;
mod budget;
mod calls;
mod choices;
mod findings;
mod garbling;
pub(crate) mod grammar;
mod identity;
mod lifecycle;
mod markup;
pub(crate) mod op;
mod rewind;
mod rulebook;
pub(crate) mod rules;

use std::collections::BTreeMap;
use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;

use crate::json::Json;
use crate::json::shape::ShapeFault;
use crate::model::{Failure, Finding, LimitExceeded, Limits, NamedEvent, Outcome, RuleDef, Transcript};
use crate::wire::Place;
use blocks::Blocks;
use budget::{Budget, Keeping, OVERHEAD};
use choices::Choices;
pub(crate) use findings::Debt;
use findings::Findings;
use garbling::Garbling;
use grammar::Grammar;
pub(crate) use identity::{Identity, IdentityChange};
use lifecycle::Lifecycle;
use markup::Opening;
use op::Op;
use rewind::Checkpoint;
pub(crate) use rulebook::Rulebook;

/// One turn, as far as it has been read.
pub(crate) struct Turn {
    grammar: Grammar,
    transcript: Transcript,
    allowed: Allowances,
    /// The body was read as the rest of a response that began in another.
    is_resumed: bool,
    findings: Findings,
    budget: Budget,
    lifecycle: Lifecycle,
    choices: Choices,
    blocks: Blocks,
    /// As [`calls::Calls`] has them, for the calls that the vendor runs.
    garbled_by_vendor: BTreeMap<usize, Garbling>,
    opening: Opening,
    variations: Vec<&'static str>,
    checkpoint: Checkpoint,
    /// The wire has put U+FFFD in place of some bytes.
    has_replacements: bool,
    /// The message that is being read.
    message: Moment,
    /// The latest message that could not be read.
    lost_message: Moment,
}

/// A message of the stream, by its number. The default is the moment before the first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(u64);

/// What the request makes legal in its response, though it is a fault in another.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allowances {
    /// It is not known to ask for a new response, as a POST does, so the body may be the rest of one.
    pub(crate) resumption: bool,
    /// Its tool choice names a function, and OpenAI then ends the call with `stop`.
    pub(crate) stop_after_call: bool,
    /// It came on a WebSocket, where the last event ends a turn.
    pub(crate) no_sentinel: bool,
    /// Its id, where each event has to repeat that.
    pub(crate) request_id: Option<RequestId>,
}

/// The id of a request, as far as it takes to tell it from others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RequestId(u64);

impl RequestId {
    pub(crate) fn of(id: &serde_json::Value) -> Self {
        Self(FixedState::default().hash_one(id.to_string()))
    }
}

/// What a turn came to.
pub(crate) struct Concluded {
    pub(crate) is_resumed: bool,
    pub(crate) transcript: Transcript,
    pub(crate) findings: Vec<Finding>,
    pub(crate) exceeded: Option<LimitExceeded>,
}

impl Turn {
    pub(crate) fn new(grammar: Grammar, rulebook: &'static Rulebook, limits: Limits) -> Self {
        Self {
            grammar,
            transcript: Transcript::default(),
            allowed: Allowances::default(),
            is_resumed: false,
            findings: Findings::new(rulebook),
            budget: Budget::new(limits),
            lifecycle: Lifecycle::default(),
            choices: Choices::default(),
            blocks: Blocks::default(),
            garbled_by_vendor: BTreeMap::new(),
            opening: Opening::default(),
            variations: Vec::new(),
            checkpoint: Checkpoint::default(),
            has_replacements: false,
            message: Moment::default(),
            lost_message: Moment::default(),
        }
    }

    // Callers name one variant, so inlining leaves them a plain call.
    #[inline(always)]
    pub(crate) fn apply(&mut self, op: Op<'_>) {
        match op {
            Op::Start => self.start(),
            Op::StartInMiddle => {
                self.is_resumed = true;
                self.start();
            }
            Op::Proceed => self.proceed(),
            Op::Restart { at, how } => self.restart(Some(at), how),
            Op::Choice(index) => self.add_choice(index),
            Op::Say { choice, kind, piece } => self.say(choice, kind, piece),
            Op::Open { key, block, closing, at } => self.open(key, block, closing, at),
            Op::Inherit { key, block } => self.inherit(key, block),
            Op::Delta { key, kind, piece } => self.delta(key, kind, piece),
            Op::Touch { key, kind } => self.touch(key, kind),
            Op::Final { key, value } => self.confirm(&key, value),
            Op::Close(key) => self.close(key),
            Op::Release(key) => self.release(&key),
            Op::CloseAll(scope) => self.close_all(scope),
            Op::Abandon(scope) => self.abandon(scope),
            Op::Checkpoint => self.checkpoint = self.here(),
            Op::Rewind => self.rewind(),
            Op::Amend { choice, input } => self.amend(choice, input),
            Op::Call(head) => _ = self.add_call(head),
            Op::Identify { key, id, name } => self.identify(&key, id, name),
            Op::Input(head) => self.set_input(head),
            Op::Proposal(head) => self.propose(head),
            Op::Result { id, outcome, origin } => self.add_result(id, outcome, origin),
            Op::Pause { kind, id } => self.pause(kind, id),
            Op::Resume => self.transcript.pause = None,
            Op::Signature(opaque) => self.add_signature(opaque),
            Op::Citation(url) => self.transcript.citations.extend(self.budget.string(url)),
            Op::Conversation(id) => self.transcript.conversation = self.budget.string(id),
            Op::Event { name, data } => self.pass_on(name, data),
            Op::Synthetic => self.transcript.synthetic = true,
            Op::Usage(usage) => self.transcript.usage = Some(usage.without_zero_subtotals()),
            Op::Finish { choice, finish, raw, at } => self.finish(choice, finish, raw, at),
            Op::Reject { choice, reason } => self.reject(choice, reason),
            Op::Fail(error) => self.fail(error),
            Op::GiveUp(failure) => self.give_up(failure),
            Op::Unreadable(failure) => {
                self.lost_message = self.message;
                self.give_up(failure);
            }
            Op::ErrorInWords => {
                self.lifecycle.words_at = self.message;
                self.give_up(Failure::MalformedJson);
            }
            Op::End => self.end(),
        }
    }

    fn add_signature(&mut self, opaque: Option<Json<'_>>) {
        if let Some(signature) = self.budget.string(opaque) {
            self.transcript.push_signature(signature);
        }
    }

    fn pass_on(&mut self, name: &str, data: Option<Json<'_>>) {
        let weight = name.len() + data.map_or(0, Json::weight);
        self.keep_event(weight, || NamedEvent::new(name, data.map(Json::to_value).unwrap_or_default()));
    }

    fn give_up(&mut self, failure: Failure) {
        if self.transcript.outcome == Outcome::Complete {
            self.transcript.outcome = Outcome::Broken;
            self.transcript.error = Some(failure.into());
        }
    }
}

/// What a dialect's reader needs for rules and state of its own.
impl Turn {
    /// Reports `rule` at a value of the current message.
    pub(crate) fn flag(&mut self, rule: &'static RuleDef, at: Json<'_>, message: fmt::Arguments<'_>) {
        self.flag_span(rule, Some(at.span()), message);
    }

    /// The same, where the type of the event is too little to tell this fault from another that breaks `rule`.
    pub(crate) fn flag_as(&mut self, fault: &str, rule: &'static RuleDef, at: Json<'_>, message: fmt::Arguments<'_>) {
        self.findings.flag_as(fault, rule, at.span(), message);
        self.give_up_if_fatal(rule);
    }

    /// Reports `rule` at the current message as a whole, or at the end of the body.
    pub(crate) fn flag_event(&mut self, rule: &'static RuleDef, message: fmt::Arguments<'_>) {
        self.flag_span(rule, None, message);
    }

    pub(crate) fn flag_span(
        &mut self,
        rule: &'static RuleDef,
        span: Option<Range<usize>>,
        message: fmt::Arguments<'_>,
    ) {
        self.findings.flag(rule, span, message);
        self.give_up_if_fatal(rule);
    }

    fn give_up_if_fatal(&mut self, rule: &RuleDef) {
        if let Some(failure) = self.findings.rulebook.failure(rule) {
            self.give_up(failure);
        }
    }

    /// Notes that `rule` is broken at `at`, unless what is missing comes later.
    pub(crate) fn owe(&mut self, rule: &'static RuleDef, at: Json<'_>, message: String) -> Debt {
        self.budget.charge(8 * OVERHEAD);
        self.findings.owe(rule, at.span(), message)
    }

    /// What was missing has come, or could still have come.
    pub(crate) fn waive(&mut self, debt: Debt) {
        self.findings.waive(debt);
    }

    /// Notes that the stream does what the dialect's legal fault of this name does, which some readers mishandle.
    pub(crate) fn note_variation(&mut self, fault: &'static str) {
        if !self.variations.contains(&fault) {
            self.variations.push(fault);
        }
    }

    /// Counts `bytes` that the reader keeps against the content limit, and says whether they fit.
    pub(crate) fn charge(&mut self, bytes: usize) -> bool {
        self.budget.charge(bytes)
    }

    /// A copy of a string for the reader to keep. `None` if it is absent or empty.
    pub(crate) fn keep(&mut self, json: Option<Json<'_>>) -> Option<String> {
        self.budget.string(json)
    }

    /// What has been read so far, but for the tool calls, which [`Self::calls`] has.
    pub(crate) fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// Notes that the server has dealt with the calls so far itself, so that the turn may end with a plain stop.
    pub(crate) fn allow_stop_after_call(&mut self) {
        self.allowed.stop_after_call = true;
    }

    /// Whether the body may be the rest of a response that began in another.
    pub(crate) fn may_be_resumed(&self) -> bool {
        self.allowed.resumption
    }

    /// `None` if the request is not known, or has no id.
    #[cfg(feature = "declared")]
    pub(crate) fn request_id(&self) -> Option<RequestId> {
        self.allowed.request_id
    }

    /// Whether the message just before this one was unreadable, and so may have been the one that seems missing.
    pub(crate) fn follows_loss(&self) -> bool {
        self.has_lost_any() && self.lost_message.0 + 1 == self.message.0
    }

    /// Whether any message was unreadable, which explains the lack of what comes first.
    pub(crate) fn has_lost_any(&self) -> bool {
        self.has_lost_since(Moment::default())
    }

    /// The message that is being read.
    pub(crate) fn now(&self) -> Moment {
        self.message
    }

    /// Whether a message after `moment` was unreadable, which explains what does not add up since then.
    pub(crate) fn has_lost_since(&self, moment: Moment) -> bool {
        self.lost_message > moment
    }
}

/// What the checker needs to drive it.
impl Turn {
    /// Leaves text, reasoning and events out of the transcript, so that memory does not grow with them.
    pub(crate) fn discard_content(&mut self) {
        self.budget.keeping = Keeping::Nothing;
    }

    /// Keeps them while they fit in `room` bytes. As when they are left out, they bear on no verdict.
    pub(crate) fn abridge_content(&mut self, room: u64) {
        self.budget.keeping = Keeping::Start { room };
    }

    /// Whether some of them did not fit.
    pub(crate) fn is_abridged(&self) -> bool {
        matches!(self.budget.keeping, Keeping::NoMore)
    }

    pub(crate) fn allow(&mut self, allowed: Allowances) {
        self.allowed = allowed;
    }

    #[inline]
    pub(crate) fn next_message(&mut self) {
        self.message.0 += 1;
    }

    /// Notes that a U+FFFD in the text may be the wire's, which has reported it.
    pub(crate) fn expect_replacements(&mut self) {
        self.has_replacements = true;
    }

    pub(crate) fn flag_shape(&mut self, rule: &'static RuleDef, fault: &ShapeFault<'_>) {
        self.findings.flag_shape(rule, fault);
        self.give_up_if_fatal(rule);
    }

    /// Names the faults that were found since the last call, by where they are: the type of an event, for one.
    #[inline]
    pub(crate) fn name_faults<Name: AsRef<str>>(&mut self, name: impl FnOnce() -> Name) {
        if self.findings.has_unnamed() {
            self.findings.name_faults(name().as_ref());
        }
    }

    /// Gives the new findings their places. `place_of` gets the bytes of the data that one marks, if not all.
    #[inline]
    pub(crate) fn place(&mut self, place_of: impl Fn(Option<Range<usize>>) -> Place) {
        self.findings.place(place_of);
    }

    /// Adds an event to the transcript. `weight` is about what it takes in memory.
    pub(crate) fn keep_event(&mut self, weight: usize, event: impl FnOnce() -> NamedEvent) {
        if self.budget.keeps(weight + size_of::<NamedEvent>() + OVERHEAD) {
            self.transcript.events.push(event());
        }
    }

    pub(crate) fn variations(&self) -> &[&'static str] {
        &self.variations
    }

    pub(crate) fn limits(&self) -> Limits {
        self.budget.limits
    }

    #[inline]
    pub(crate) fn exceeded(&self) -> Option<LimitExceeded> {
        self.budget.exceeded
    }

    /// Stops the check at a limit, unless an earlier one has.
    pub(crate) fn exceed(&mut self, exceeded: LimitExceeded) {
        self.budget.exceeded.get_or_insert(exceeded);
    }

    pub(crate) fn too_deep(&mut self) {
        self.budget.too_deep();
    }

    pub(crate) fn conclude(mut self) -> Concluded {
        if self.has_ended() {
            self.choices.stand_in_for_first(&mut self.transcript);
        }
        self.choices.move_into(&mut self.transcript);
        let most = usize::try_from(self.budget.limits.findings.max(1)).unwrap_or(usize::MAX);
        Concluded {
            is_resumed: self.is_resumed,
            transcript: self.transcript,
            findings: self.findings.into_list(most),
            exceeded: self.budget.exceeded,
        }
    }
}
