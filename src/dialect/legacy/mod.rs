//! The engine of the dialects that do not yet speak in operations. It goes when the last of them has moved.
#![allow(dead_code)]

pub(crate) mod blocks;
pub(crate) mod calls;
pub(crate) mod envelope;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde_json::Value;

use super::Dialect;
use crate::check::Checked;
use crate::json::shape::Departure;
use crate::json::{Joiner, Json};
use crate::model::{
    Failure, Finding, Finish, Limit, LimitExceeded, Limits, NamedEvent, Outcome, RuleDef, Snippet, Transcript,
    TurnError,
};
use crate::wire::sse::{Event, Position, rules as framing};

/// What one kept string or record costs beyond its bytes.
const OVERHEAD: usize = 64;
/// A message of this many bytes names no further member.
const LONG_MESSAGE: usize = 160;

pub(crate) struct Turn {
    pub(crate) dialect: Dialect,
    pub(crate) transcript: Transcript,
    /// The answer has ended. A terminator may still be due.
    pub(crate) finished: bool,
    /// The terminator has come. Nothing may follow it.
    pub(crate) closed: bool,
    /// Something was lost or out of place, which explains any derived rule.
    pub(crate) damaged: bool,
    /// The name of a legal variation in the events, among the dialect's faults, that some readers mishandle.
    pub(crate) variation: Option<&'static str>,
    pub(crate) limits: Limits,
    pub(crate) exceeded: Option<LimitExceeded>,
    pub(crate) keep: bool,
    kept: u64,
    findings: Vec<(&'static RuleDef, Finding)>,
    /// The members whose departures have been named.
    departed: Vec<usize>,
    /// New findings that wait for their place on the wire, with the bytes of the data that they mark.
    unplaced: Vec<(&'static RuleDef, Option<Range<usize>>)>,
}

impl Turn {
    pub(crate) fn new(dialect: Dialect, limits: Limits) -> Self {
        Self {
            dialect,
            limits,
            transcript: Transcript::default(),
            finished: false,
            closed: false,
            damaged: false,
            variation: None,
            exceeded: None,
            keep: true,
            kept: 0,
            findings: Vec::new(),
            departed: Vec::new(),
            unplaced: Vec::new(),
        }
    }

    /// Reports `rule` at a value of the current event.
    pub(crate) fn flag(&mut self, rule: &'static RuleDef, at: Json<'_>, message: fmt::Arguments<'_>) {
        self.flag_span(rule, Some(at.span()), message);
    }

    /// Reports `rule` at the current event as a whole, or at the end of the body.
    pub(crate) fn flag_event(&mut self, rule: &'static RuleDef, message: fmt::Arguments<'_>) {
        self.flag_span(rule, None, message);
    }

    /// A shared mechanism flags whatever it sees; a rule that the dialect does not list is not one there.
    pub(crate) fn flag_span(
        &mut self,
        rule: &'static RuleDef,
        span: Option<Range<usize>>,
        message: fmt::Arguments<'_>,
    ) {
        if rule.derived && self.damaged {
            return;
        }
        if let Some(finding) = self.finding(rule) {
            finding.count += 1;
        } else if self.dialect.rulebook().has(rule) {
            self.findings.push((rule, self.dialect.finding(rule, message.to_string())));
            self.unplaced.push((rule, span));
        }
    }

    /// Reports a departure of shape. Where one rule covers several members, its one finding names the first few.
    pub(crate) fn flag_departure(&mut self, rule: &'static RuleDef, departure: &Departure<'_>) {
        self.flag(rule, departure.value, format_args!("{departure}"));
        if !self.departed.contains(&departure.member()) {
            self.departed.push(departure.member());
            let said = departure.to_string();
            if let Some(Finding { message, .. }) = self.finding(rule)
                && message.len() < LONG_MESSAGE
                && !message.contains(&said)
            {
                *message += &format!("; {said}");
            }
        }
    }

    /// Takes back one report of `rule`, because what was missing has come after all.
    pub(crate) fn retract(&mut self, rule: &'static RuleDef) {
        if let Some(finding) = self.finding(rule) {
            finding.count -= 1;
            self.findings.retain(|(_, finding)| finding.count > 0);
        }
    }

    fn finding(&mut self, rule: &'static RuleDef) -> Option<&mut Finding> {
        self.findings.iter_mut().find(|(own, _)| std::ptr::eq(*own, rule)).map(|(_, finding)| finding)
    }

    pub(crate) fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    /// Places the new findings within `event`.
    #[inline]
    pub(crate) fn place_in(&mut self, event: &Event<'_>) {
        while let Some((rule, span)) = self.unplaced.pop() {
            let span = span.unwrap_or(0..event.data.len());
            let place = event.place_of(span);
            self.place(rule, place.at, place.snippet);
        }
    }

    /// Places the new findings at a line that is not data, or at the end of the body.
    pub(crate) fn place_at(&mut self, at: Position, line: Option<&str>) {
        while let Some((rule, span)) = self.unplaced.pop() {
            self.place(rule, at, line.map(|line| Snippet::new("", line, span.unwrap_or(0..line.len()))));
        }
    }

    fn place(&mut self, rule: &'static RuleDef, at: Position, snippet: Option<Snippet>) {
        if let Some(finding) = self.finding(rule) {
            (finding.offset, finding.line, finding.snippet) = (Some(at.offset), Some(at.line), snippet);
        }
    }

    /// The text of one delta, or `None` if it is not a string.
    #[inline]
    pub(crate) fn delta<'a>(&mut self, joiner: &mut Joiner, delta: Json<'a>) -> Option<Cow<'a, str>> {
        let crate::json::Joined { text, splits_pair: split } = joiner.join(delta)?;
        if split {
            self.flag(&envelope::SURROGATE_SPLIT, delta, format_args!("a delta holds half a surrogate pair"));
        } else if !text.is_ascii()
            && text.contains(char::REPLACEMENT_CHARACTER)
            && self.finding(&framing::UTF8_INVALID).is_none()
            && self.finding(&envelope::SURROGATE_SPLIT).is_none()
        {
            self.flag(&envelope::REPLACEMENT_CHARACTER, delta, format_args!("a delta holds U+FFFD"));
        }
        Some(text)
    }

    /// Adds one delta to the answer.
    pub(crate) fn text(&mut self, delta: &str) {
        if self.keep && !delta.is_empty() && self.charge(2 * delta.len() + OVERHEAD) {
            self.transcript.text.push_str(delta);
            self.transcript.deltas.push(delta.to_owned());
        }
    }

    pub(crate) fn reasoning(&mut self, delta: &str) {
        if self.keep && self.charge(delta.len()) {
            self.transcript.reasoning.push_str(delta);
        }
    }

    /// Adds a signature, or redacted reasoning, if there is one.
    pub(crate) fn signature(&mut self, opaque: Option<Json<'_>>) {
        let opaque = self.owned(opaque);
        self.transcript.signatures.extend(opaque);
    }

    pub(crate) fn citation(&mut self, url: Option<Json<'_>>) {
        let url = self.owned(url);
        self.transcript.citations.extend(url);
    }

    /// Adds an event to the transcript. `weight` is about what it takes in memory.
    pub(crate) fn event(&mut self, weight: usize, event: impl FnOnce() -> NamedEvent) {
        if self.keep && self.charge(weight + size_of::<NamedEvent>() + OVERHEAD) {
            self.transcript.events.push(event());
        }
    }

    /// A copy of `json` to keep, or null if it is absent.
    pub(crate) fn value(&mut self, json: Option<Json<'_>>) -> Value {
        json.filter(|json| self.charge(json.weight())).map_or(Value::Null, Json::to_value)
    }

    /// A copy of a string to keep, with the record that holds it. `None` if it is absent or empty.
    pub(crate) fn owned(&mut self, json: Option<Json<'_>>) -> Option<String> {
        let text = json?.as_str()?;
        (!text.is_empty() && self.charge(text.len() + OVERHEAD)).then(|| text.into_owned())
    }

    /// Counts `bytes` against the content limit, and says whether they fit.
    pub(crate) fn charge(&mut self, bytes: usize) -> bool {
        self.kept += bytes as u64;
        self.within(Limit::Content, self.kept, self.limits.content)
    }

    /// Says whether one more block, call or choice may open beside `open` others.
    pub(crate) fn may_open(&mut self, open: usize) -> bool {
        self.within(Limit::Open, open as u64 + 1, self.limits.open) && self.charge(4 * OVERHEAD)
    }

    pub(crate) fn too_deep(&mut self) {
        self.exceeded.get_or_insert(LimitExceeded { limit: Limit::Depth, value: self.limits.depth });
    }

    fn within(&mut self, limit: Limit, used: u64, value: u64) -> bool {
        if used > value {
            self.exceeded.get_or_insert(LimitExceeded { limit, value });
        }
        used <= value
    }

    /// Records why the answer ended.
    pub(crate) fn finish(&mut self, finish: Finish, raw: Option<&str>) {
        self.transcript.finish = Some(finish);
        self.transcript.finish_raw = raw.map(str::to_owned);
        self.finished = true;
    }

    /// Records an error that the server reported. The first one with a code stands.
    pub(crate) fn fail(&mut self, error: TurnError) {
        let has_code = self.transcript.error.as_ref().is_some_and(|known| known.code.is_some());
        if !self.failed() || (!has_code && error.code.is_some()) {
            self.transcript.outcome = Outcome::Error;
            self.transcript.error = Some(error);
        }
    }

    /// Records that the server said no more than that the turn failed.
    pub(crate) fn fail_without_code(&mut self) {
        self.fail(TurnError { class: Some(crate::model::ErrorClass::Other), ..TurnError::default() });
    }

    pub(crate) fn failed(&self) -> bool {
        self.transcript.outcome == Outcome::Error
    }

    /// Whether the turn ran to its natural end, so that whatever it opened should be whole.
    pub(crate) fn ran_its_course(&self) -> bool {
        !self.failed() && matches!(self.transcript.finish, Some(Finish::Stop | Finish::ToolCalls | Finish::Paused))
    }

    /// Records that the transcript cannot be trusted. Checking goes on.
    pub(crate) fn give_up(&mut self, failure: Failure) {
        self.damaged = true;
        if self.transcript.outcome == Outcome::Complete {
            self.transcript.outcome = Outcome::Broken;
            self.transcript.error = Some(failure.into());
        }
    }

    pub(crate) fn into_checked(self, framings: enumset::EnumSet<crate::wire::framing::Framing>) -> Checked {
        let mut findings: Vec<_> = self.findings.into_iter().map(|(_, finding)| finding).collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        findings.truncate(usize::try_from(self.limits.findings.max(1)).unwrap_or(usize::MAX));
        findings.sort_by_key(|finding| finding.offset.unwrap_or(u64::MAX));
        let variation = self.variation.and_then(|name| self.dialect.faults().find(|fault| fault.name == name));
        let habits = framings
            .iter()
            .map(|it| (it.name(), it.description()))
            .chain(variation.map(|it| (it.name, it.description)));
        let habits = habits.map(|(name, description)| crate::check::Habit { name, description }).collect();
        Checked { transcript: self.transcript, findings, exceeded: self.exceeded, habits }
    }
}

/// Follows the order of one stream's events and builds its transcript.
pub(crate) trait Reader: Send {
    /// Sees an event before its shape is checked, and says whether to go on with it.
    fn admits(&mut self, _turn: &mut Turn, _name: &str, _json: Json<'_>) -> bool {
        true
    }

    /// Reads one event. Its shape may be wrong, which has been reported: read what is there.
    fn event(&mut self, turn: &mut Turn, json: Json<'_>);

    /// The body has ended, perhaps early.
    fn end(&mut self, _turn: &mut Turn) {}

    /// Whether this event says nothing, and so may follow the terminator.
    fn is_heartbeat(&self, _json: Json<'_>) -> bool {
        false
    }
}

pub(crate) mod errors {
    use super::{Json, Turn, TurnError};
    use crate::dialect::errors::{CODE_NOT_STRING, interpret};

    pub(crate) fn read(turn: &mut Turn, body: Option<Json<'_>>, status: Option<u16>) -> TurnError {
        if let Some(number) =
            body.and_then(|body| body.get("error")?.get("code")).filter(|code| code.as_f64().is_some())
        {
            turn.flag(&CODE_NOT_STRING, number, format_args!("`error.code` is the number {:.20}", number.raw()));
        }
        interpret(&turn.dialect.spec().errors, &body.map(Json::to_value).unwrap_or_default(), status)
    }

    pub(crate) fn report(turn: &mut Turn, event: Json<'_>) {
        let error = read(turn, Some(event), None);
        turn.fail(error);
    }
}
