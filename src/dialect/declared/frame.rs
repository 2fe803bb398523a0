//! One generated event.

use serde_json::Value;

use super::declaration::{Declaration, Event};
use super::format::DataFormat;
use super::pointer::Pointer;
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
            let is_prose = [&says.text, &says.reasoning].iter().any(|prose| prose.as_ref() == Some(pointer));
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

    pub(super) fn frame(mut self, mark: Mark) -> Frame {
        let Event { kind, says, .. } = self.event;
        let is_json = matches!(says.data, None | Some(DataFormat::Json));
        let tag = self.declared.tag.as_ref().filter(|_| is_json && kind != DEFAULT_NAME);
        let mut name = says.name.clone();
        match (&says.when, tag) {
            (Some(when), _) if when.get(&self.data).is_none_or(|set| *set == false) => {
                when.set(&mut self.data, true.into());
            }
            (Some(_), _) => {}
            (None, Some(tag)) => tag.set(&mut self.data, kind.as_str().into()),
            (None, None) => name = Some(kind.clone()).filter(|kind| kind != DEFAULT_NAME),
        }
        let data = match says.data {
            Some(DataFormat::None) => Data::Absent,
            Some(DataFormat::Text) => Data::Text(self.data.as_str().unwrap_or(kind).to_owned()),
            None | Some(DataFormat::Json) => Data::Json(self.data),
        };
        Frame { name, data, mark }
    }
}
