//! A file that has been read and found sound: its events, and which of them a message is.

use std::borrow::Cow;

use serde_json::Value;

use super::condition::{Condition, Test};
use super::finish::Words;
use super::format::{BlockKind, CallFormat, DataFormat, EnvelopeFormat, EventFormat, ResultFormat};
use super::members::Member;
use super::pointer::Pointer;
use super::schema::OwnSchema;
use crate::dialect::{Dialect, Form};
use crate::json::Json;
use crate::wire::sse::DEFAULT_NAME;

pub(super) struct Declaration {
    pub(super) base: Option<Dialect>,
    pub(super) tag: Option<Pointer>,
    pub(super) terminator: Option<String>,
    pub(super) ends_at_close: bool,
    pub(super) needs_finish: bool,
    pub(super) envelope: Option<EnvelopeFormat>,
    pub(super) words: Words,
    pub(super) events: Vec<Event>,
}

/// One kind of event.
pub(super) struct Event {
    pub(super) kind: String,
    pub(super) says: EventFormat,
    pub(super) members: Vec<Member>,
    pub(super) schema: Option<OwnSchema>,
    /// What a generated one starts from.
    pub(super) blank: Value,
    /// The file gives that.
    pub(super) has_example: bool,
}

impl Event {
    pub(super) fn form(&self) -> Form {
        let is_read = !self.members.is_empty() || self.schema.is_some();
        match self.says.data {
            Some(DataFormat::None) => Form::Absent,
            Some(DataFormat::Json) => Form::Json,
            _ if !is_read => Form::Unread,
            Some(DataFormat::Text) => Form::Text,
            None => Form::Json,
        }
    }

    /// Whether its `when` holds. An empty delta is still a delta, but any other empty string stands for none.
    fn is_shown_by(&self, name: Option<&str>, data: Json<'_>) -> bool {
        let says = &self.says;
        match &says.when {
            Some(Condition::Member(pointer)) => {
                let is_delta = says.growing_text() == Some(pointer) || says.reasoning.as_ref() == Some(pointer);
                pointer.find(data).is_some_and(|member| member.raw() != "false" && (is_delta || !member.is("")))
            }
            Some(Condition::Values(tests)) => {
                let has_its_name = says.name.as_deref().is_none_or(|own| own == name.unwrap_or(DEFAULT_NAME));
                has_its_name && tests.iter().all(|test| test.holds(data))
            }
            None => false,
        }
    }

    /// Whether it says nothing about the turn, and is only passed on.
    pub(super) fn is_aside(&self) -> bool {
        self.members.is_empty()
            && self.says.error.is_none()
            && !self.says.first
            && !self.says.ends
            && !self.says.may_end
    }

    /// Whether it adds to the answer, and so has its place only after the first event.
    pub(super) fn has_content(&self) -> bool {
        let says = &self.says;
        says.growing_text().is_some() || says.reasoning.is_some() || says.call.is_some() || says.block.is_some()
    }

    pub(super) fn has_call(&self, wanted: impl Fn(&CallFormat) -> bool) -> bool {
        self.says.call.as_ref().is_some_and(wanted)
    }
}

impl Declaration {
    /// The first event that is as `wanted`.
    pub(super) fn event(&self, wanted: impl Fn(&Event) -> bool) -> Option<&Event> {
        self.events.iter().find(|event| wanted(event))
    }

    pub(super) fn has(&self, wanted: impl Fn(&Event) -> bool) -> bool {
        self.event(wanted).is_some()
    }

    /// The event of this kind, of those that say their kind.
    pub(super) fn named(&self, kind: Option<&str>) -> Option<&Event> {
        self.event(|event| event.says.when.is_none() && event.kind == kind.unwrap_or(DEFAULT_NAME))
    }

    /// Whether the kind of an event may be in its data.
    pub(super) fn looks_into_data(&self) -> bool {
        self.tag.is_some() || self.has(|event| event.says.when.is_some())
    }

    /// The tests of every `when` that is a table.
    pub(super) fn tests(&self) -> impl Iterator<Item = &Test> {
        self.events.iter().filter_map(|event| event.says.when.as_ref()).flat_map(Condition::tests)
    }

    pub(super) fn is_flag(&self, pointer: &Pointer) -> bool {
        self.tests().any(|test| test.pointer == *pointer && test.is_of_flag())
    }

    /// The kind that `data` says it is of.
    pub(super) fn tag_in<'a>(&self, data: Json<'a>) -> Option<Cow<'a, str>> {
        let tag = self.tag.as_ref()?.find(data)?;
        Some(tag.as_str().unwrap_or(tag.raw().into()))
    }

    /// The kinds that a message is of. It may be of several that have a `when`.
    pub(super) fn kinds_of<'a>(&'a self, name: Option<&str>, data: Json<'_>) -> impl Iterator<Item = &'a Event> {
        let by_kind = self.named(self.tag_in(data).as_deref().or(name));
        by_kind.into_iter().chain(self.events.iter().filter(move |event| event.is_shown_by(name, data)))
    }

    pub(super) fn opener(&self, kind: BlockKind) -> Option<&Event> {
        self.event(|event| event.says.opens == Some(kind))
    }

    pub(super) fn closer(&self, kind: BlockKind) -> Option<&Event> {
        self.event(|event| event.says.closes.contains(&kind))
    }

    /// The event that starts a call whose input is still to come.
    pub(super) fn announcer(&self) -> Option<&Event> {
        self.event(|event| {
            event.says.pause.is_none() && event.has_call(|call| call.name.is_some() && call.input.is_none())
        })
    }

    /// The event that has a fragment of a call's arguments.
    pub(super) fn fragment(&self) -> Option<&Event> {
        self.event(|event| event.has_call(|call| call.arguments.is_some()))
    }

    /// The event that has a call's whole input.
    pub(super) fn whole_call(&self) -> Option<&Event> {
        self.event(|event| event.says.pause.is_none() && event.has_call(|call| call.input.is_some()))
    }

    /// The event that has the result of a tool which failed, or of one which did not.
    pub(super) fn result(&self, has_failed: bool) -> Option<&Event> {
        let fits = |result: &ResultFormat| result.failed == has_failed || (has_failed && result.is_error.is_some());
        self.event(|event| event.says.result.as_ref().is_some_and(fits))
    }

    /// The event that has the counts of tokens at the end of a turn.
    pub(super) fn counter(&self) -> Option<&Event> {
        let counts = |event: &Event| event.says.usage.is_some() && event.says.error.is_none() && !event.says.first;
        self.last().filter(|last| counts(last)).or(self.event(|event| counts(event) && !event.says.ends))
    }

    /// The event that has a piece of the answer, and can come any number of times.
    pub(super) fn text_delta(&self) -> Option<&Event> {
        self.event(|event| event.says.text.is_some() && event.is_repeatable()).or(self.text_so_far_event())
    }

    /// The event that has only the answer so far, and can come any number of times.
    pub(super) fn text_so_far_event(&self) -> Option<&Event> {
        self.event(|event| event.says.text_so_far.is_some() && event.says.text.is_none() && event.is_repeatable())
    }

    /// The event that repeats the whole text, and has no other place in a turn.
    pub(super) fn full_text_event(&self) -> Option<&Event> {
        let is_only_that = |event: &Event| event.says.growing_text().is_none() && event.says.call.is_none();
        self.event(|event| event.says.full_text.is_some() && event.is_repeatable() && is_only_that(event))
    }

    /// Whether some event says again what earlier ones said, or only what they did not.
    pub(super) fn repeats_text(&self) -> bool {
        self.has(|event| event.says.answer_pointers().count() > usize::from(event.says.text.is_some()))
    }

    pub(super) fn request_id(&self) -> Option<&Pointer> {
        self.envelope.as_ref()?.id.as_ref()
    }

    pub(super) fn reasoning_delta(&self) -> Option<&Event> {
        self.event(|event| event.says.reasoning.is_some() && event.is_repeatable())
    }

    /// The event that ends a turn which did not fail. One that may be a whole answer by itself is the last choice.
    pub(super) fn last(&self) -> Option<&Event> {
        let endings = self.events.iter().filter(|event| event.says.ends && event.says.error.is_none());
        endings.min_by_key(|event| event.says.fallback_text.is_some() && event.says.finish.is_none())
    }

    /// The event that says why the answer ended.
    pub(super) fn finisher(&self) -> Option<&Event> {
        let has_word = |event: &Event| event.says.finish.is_some() && event.says.error.is_none();
        self.last()
            .filter(|last| has_word(last))
            .or(self.event(|event| has_word(event) && !event.says.ends && !event.says.may_end))
    }
}

impl Event {
    fn is_repeatable(&self) -> bool {
        let says = &self.says;
        !says.first && !says.ends && says.error.is_none() && says.opens.is_none() && says.closes.is_empty()
    }
}
