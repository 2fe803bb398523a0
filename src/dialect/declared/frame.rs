//! One generated event.

use serde_json::Value;

use super::declaration::{Declaration, Event};
use super::format::DataFormat;
use super::pointer::Pointer;
use crate::dialect::GENERATED_REQUEST_ID;
use crate::draft::{Frame, Mark};
use crate::wire::Data;
use crate::wire::sse::DEFAULT_NAME;

/// An event that is being filled in.
pub(super) struct Filling<'a> {
    declared: &'a Declaration,
    event: &'a Event,
    data: Value,
}

impl<'a> Filling<'a> {
    /// An event that has its other members, and says nothing yet.
    pub(super) fn new(declared: &'a Declaration, event: &'a Event) -> Self {
        let mut data = event.blank.clone();
        let says = &event.says;
        for member in &event.members {
            let pointer = &member.pointer;
            let is_prose =
                [&says.text, &says.text_so_far, &says.reasoning].iter().any(|prose| prose.as_ref() == Some(pointer));
            if !is_prose {
                pointer.remove(&mut data);
            } else if member.is_required || pointer.get(&data).is_some() {
                pointer.set(&mut data, "".into());
            }
        }
        Self { declared, event, data }
    }

    /// Sets a member, if the event has a place for it.
    pub(super) fn with<'p>(mut self, pointer: impl Into<Option<&'p Pointer>>, value: impl Into<Value>) -> Self {
        if let Some(pointer) = pointer.into() {
            pointer.set(&mut self.data, value.into());
        }
        self
    }

    /// Sets the id of a block, as a number if the event's example has one there.
    pub(super) fn with_id(self, pointer: &Option<Pointer>, number: usize, text: &str) -> Self {
        let is_numeric = pointer.as_ref().and_then(|it| it.get(&self.event.blank)).is_some_and(Value::is_number);
        if is_numeric { self.with(pointer, number) } else { self.with(pointer, text) }
    }

    pub(super) fn frame(mut self, mark: Mark) -> Frame {
        let Event { kind, says, .. } = self.event;
        let is_json = matches!(says.data, None | Some(DataFormat::Json));
        let tag = self.declared.tag.as_ref().filter(|_| is_json && kind != DEFAULT_NAME);
        let mut name = says.name.clone();
        match (&says.when, tag) {
            (Some(when), _) => when.make_hold(&mut self.data, |pointer| self.declared.is_flag(pointer)),
            (None, Some(tag)) => tag.set(&mut self.data, kind.as_str().into()),
            (None, None) => name = Some(kind.clone()).filter(|kind| kind != DEFAULT_NAME),
        }
        self.declared.wrap(&mut self.data);
        let data = match says.data {
            Some(DataFormat::None) => Data::Absent,
            Some(DataFormat::Text) => Data::Text(self.data.as_str().unwrap_or(kind).to_owned()),
            None | Some(DataFormat::Json) => Data::Json(self.data),
        };
        Frame { name, data, mark }
    }
}

impl Declaration {
    /// Gives the data of an event its envelope.
    pub(super) fn wrap(&self, data: &mut Value) {
        let (Some(envelope), Some(members)) = (&self.envelope, data.as_object_mut()) else { return };
        members.extend(envelope.example.clone());
        envelope.id.iter().for_each(|id| id.set(data, GENERATED_REQUEST_ID.into()));
    }
}
