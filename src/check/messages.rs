//! Takes what a wire finds in a body to the dialect's reader, and judges what cannot be read.

use super::Progress;
use super::events::JsonMessages;
use crate::dialect::{Dialect, Form};
use crate::json::ParseError;
use crate::model::{Failure, Limit, LimitExceeded, Limits, NamedEvent};
use crate::turn::Turn;
use crate::turn::grammar::DONE;
use crate::turn::op::Op;
use crate::turn::rules::envelope;
use crate::wire::{Effect, FramingSeen, Incoming, Message, Place, Position, WireFault};

pub(super) struct Messages {
    dialect: Dialect,
    pub(super) turn: Turn,
    /// `None` in a dialect whose data is any text.
    json: Option<JsonMessages>,
    count: u64,
    heartbeats: u64,
    heartbeats_inside: u64,
    has_wire_faults: bool,
    /// The data of some message was understood.
    pub(super) has_read: bool,
    /// The body ended inside a message.
    unfinished: bool,
    /// That message lacks some of its data.
    is_cut_in_data: bool,
    latest: Latest,
}

/// What became of the last thing in the body. Unless it was read, it explains a missing ending.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Latest {
    Read,
    /// Lines that follow may be the rest of it.
    Lost,
    /// Plain words, which nothing further can be the rest of.
    Words,
}

/// Whether a missing ending has a cause that is known already, such as a reset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Known,
    Unknown,
}

impl Messages {
    pub(super) fn new(dialect: Dialect, limits: Limits) -> Self {
        Self {
            dialect,
            turn: dialect.new_turn(limits),
            json: JsonMessages::of(dialect),
            count: 0,
            heartbeats: 0,
            heartbeats_inside: 0,
            has_wire_faults: false,
            has_read: false,
            unfinished: false,
            is_cut_in_data: false,
            latest: Latest::Read,
        }
    }

    pub(super) fn ignore_data(&mut self) {
        self.json = None;
    }

    pub(super) fn progress(&self) -> Progress<'_> {
        Progress {
            text: &self.turn.transcript().text,
            deltas: self.turn.transcript().deltas.len(),
            events: self.count,
            comments: self.heartbeats,
            comments_inside: self.heartbeats_inside,
            has_ended: self.turn.has_ended(),
            is_over: self.turn.is_over(),
        }
    }

    /// Whether no message, or part of one, has come.
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.count == 0 && !self.unfinished
    }

    /// The kinds of event that have come, and that the dialect's file does not list.
    pub(super) fn unlisted(&self) -> Vec<String> {
        self.json.as_ref().map(JsonMessages::passed_over).unwrap_or_default()
    }

    pub(super) fn has_wire_faults(&self) -> bool {
        self.has_wire_faults
    }

    #[inline]
    pub(super) fn take(&mut self, incoming: Incoming<'_>) {
        if self.turn.exceeded().is_some() {
            return;
        }
        match incoming {
            Incoming::Message(message) => {
                self.count += 1;
                self.message(message);
                self.place_in(message);
            }
            Incoming::Unfinished(message) => {
                self.unfinished = true;
                self.unfinished_message(message);
                self.place_in(message);
            }
            Incoming::Heartbeat { inside_message } => {
                self.heartbeats += 1;
                self.heartbeats_inside += u64::from(inside_message);
            }
            Incoming::Fault(fault) => {
                self.has_wire_faults = true;
                self.wire_fault(&fault);
                self.turn.name_faults(|| "a line");
                self.turn.place(|_| fault.place());
            }
        }
    }

    #[inline]
    fn place_in(&mut self, message: Message<'_>) {
        self.turn.name_faults(|| if message.data().trim_ascii_end() == DONE { DONE } else { "an event" });
        self.turn.place(|span| message.place_of(span.unwrap_or(0..message.data().len())));
    }

    fn wire_fault(&mut self, fault: &WireFault<'_>) {
        if let Some((json, name)) = self.json.as_mut().zip(fault.bare_name())
            && let form @ (Form::Unread | Form::Absent) = json.form_of(Some(name), "")
        {
            self.count += 1;
            self.latest = Latest::Read;
            self.turn.next_message();
            json.read_plain(&mut self.turn, Some(name), "", form);
            if form == Form::Absent {
                return;
            }
        }
        match fault.effect {
            // The rest of something that is already reported, such as JSON printed over several lines.
            Effect::Dropped | Effect::PayloadDropped if self.latest == Latest::Lost => {}
            Effect::PayloadDropped if self.json.is_some() => {
                self.turn.next_message();
                let message = format_args!("an error or an event stands outside any `data` field");
                self.turn.flag_event(&envelope::PAYLOAD_OUTSIDE_DATA, message);
                self.lose(Failure::UnexpectedChunk);
            }
            _ => self.turn.flag_event(fault.rule, format_args!("{}", fault.message)),
        }
        match fault.effect {
            Effect::Replaced => self.turn.expect_replacements(),
            Effect::Refused => {
                self.turn.next_message();
                self.lose(Failure::UnexpectedChunk);
            }
            _ => {}
        }
    }

    fn lose(&mut self, failure: Failure) {
        self.latest = Latest::Lost;
        self.turn.apply(Op::Unreadable(failure));
    }

    fn message(&mut self, message: Message<'_>) {
        self.turn.next_message();
        self.latest = Latest::Read;
        let Some(json) = &mut self.json else {
            self.has_read = true;
            return keep_as_it_is(&mut self.turn, message);
        };
        match json.read(&mut self.turn, message) {
            Ok(()) => self.has_read = true,
            Err(ParseError::TooDeep) => self.turn.too_deep(),
            Err(ParseError::Syntax(at)) => {
                let what = match message.data().len() {
                    0 => "the data is empty".to_owned(),
                    length => format!("the data stops being JSON at byte {at} of {length}"),
                };
                self.turn.flag_span(&envelope::DATA_NOT_JSON, Some(at..at + 1), format_args!("{what}"));
                if message.data().contains(['{', '}', '"', '[']) {
                    self.lose(Failure::MalformedJson);
                } else {
                    // Plain words, such as a heartbeat's, were never an event. At the end they may be an error's.
                    self.latest = Latest::Words;
                    let lower = message.data().to_ascii_lowercase();
                    let tells_of_error = ["error", "fail", "exception"].iter().any(|word| lower.contains(word));
                    self.turn.apply(if tells_of_error { Op::ErrorInWords } else { Op::GiveUp(Failure::MalformedJson) });
                }
            }
        }
    }

    /// A whole last message that lacks only its end is read, so that one mistake gives one finding.
    fn unfinished_message(&mut self, message: Message<'_>) {
        let spec = self.dialect.spec();
        let rule = spec.unterminated.unwrap_or(spec.wire.unterminated());
        let end = spec.wire.message_end();
        let Some(json) = &mut self.json else {
            return self.turn.flag_event(rule, format_args!("the body ends before this event's {end}"));
        };
        let what = if json.is_whole(&self.turn, message) {
            self.message(message);
            format!("the last event is whole, and only its {end} is missing")
        } else {
            self.is_cut_in_data = true;
            "the body ends inside a further event".to_owned()
        };
        if self.turn.is_over() || (self.turn.ends_at_close() && !self.is_cut_in_data) {
            self.turn.flag_event(rule, format_args!("{what}"));
        }
    }

    /// Reports a legal framing that one of the dialect's own readers cannot read.
    pub(super) fn flag_framing(&mut self, seen: FramingSeen) {
        let what = seen.framing.description().trim_end_matches('.');
        let whom = self.dialect.spec().only_reader.map(|reader| format!(", which {} cannot read", reader.name));
        let message = format_args!("`{}`: {what}{}", seen.framing.name(), whom.as_deref().unwrap_or_default());
        self.turn.flag_event(&envelope::FRAMING_UNREADABLE, message);
        self.turn.name_faults(|| seen.framing.name());
        self.turn.place(|_| Place { at: seen.at, snippet: None });
    }

    /// Judges the ending of a body that stops at `at`.
    pub(super) fn end(mut self, at: Position, cause: Cause) -> Turn {
        if let Some(json) = &mut self.json {
            let is_an_ending = self.turn.ends_at_close() || json.may_end_here();
            if is_an_ending && !self.turn.has_ended() && cause == Cause::Unknown && !self.is_cut_in_data {
                json.end_turn(&mut self.turn);
            }
            json.end_of_body(&mut self.turn);
        }
        self.turn.end_of_body();
        if let Some(exceeded) = self.turn.exceeded() {
            self.stop_at(exceeded);
        } else if self.json.is_some() && !self.turn.is_over() {
            let inside = if self.unfinished { "inside an event" } else { "between events" };
            let place = format!("{inside}, after {} of them", self.count);
            let is_explained = cause == Cause::Known || self.latest != Latest::Read;
            self.turn.cut_short((!is_explained).then_some(&place));
        }
        self.turn.name_faults(|| "the end");
        self.turn.place(|_| Place { at, snippet: None });
        self.turn
    }

    /// A limit of the kit's is no finding, but one of the dialect's own is.
    fn stop_at(&mut self, exceeded: LimitExceeded) {
        self.turn.apply(Op::GiveUp(Failure::Oversized));
        let Some(ceilings) = self.dialect.spec().ceilings else { return };
        let is_its_own = match exceeded.limit {
            Limit::Event => exceeded.value == ceilings.event,
            Limit::Stream => exceeded.value == ceilings.stream,
            _ => false,
        };
        if is_its_own {
            self.turn.flag_event(ceilings.rule, format_args!("{exceeded}"));
        }
    }
}

fn keep_as_it_is(turn: &mut Turn, message: Message<'_>) {
    let name = message.name_or_default();
    turn.keep_event(name.len() + message.data().len() + message.id().len(), || NamedEvent {
        id: Some(message.id().to_owned()),
        ..NamedEvent::new(name, message.data().into())
    });
}
