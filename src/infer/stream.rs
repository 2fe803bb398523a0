//! A captured body as a list of events, with nothing assumed of what they mean.

use serde_json::Value;

use super::excerpt::Excerpt;
use crate::json::extent::Extent;
use crate::model::Limits;
use crate::wire::{Incoming, Wire};

/// How deep into an event, and how far into an array, members are looked for.
const DEPTH: usize = 6;
const ITEMS: usize = 1;
/// The most members of one event that are looked at.
const MOST_MEMBERS: usize = 200;
/// An event with more JSON values than this is no delta, and too large to hold as a tree.
const MOST_VALUES: usize = 100_000;

pub(super) struct Stream {
    pub(super) wire: Wire,
    pub(super) events: Vec<Event>,
}

pub(super) struct Event {
    pub(super) name: Option<String>,
    /// `None` if the event is only its name.
    pub(super) text: Option<String>,
    /// `None` if the data is not JSON.
    pub(super) json: Option<Value>,
}

impl Stream {
    /// `None` if the body has no event on any wire that a file can declare. `room` is as in [`Excerpt`].
    pub(super) fn read(body: &[u8], room: usize) -> Option<Self> {
        let on = |wire| Self { wire, events: events(wire, body, room) };
        let has_json =
            |stream: &Self| stream.events.iter().any(|event| event.json.as_ref().is_some_and(Value::is_object));
        if Wire::has_prefixed_lines(body) {
            return Some(on(Wire::Prefixed));
        }
        Some(on(Wire::Sse)).filter(|sse| !sse.events.is_empty()).or_else(|| Some(on(Wire::Ndjson)).filter(has_json))
    }

    /// A body that is too short to show its wire, beside others whose lines have prefixes.
    pub(super) fn read_prefixed(body: &[u8], room: usize) -> Option<Self> {
        let events = events(Wire::Prefixed, body, room);
        events.iter().any(|event| event.json.is_some()).then_some(Self { wire: Wire::Prefixed, events })
    }
}

fn events(wire: Wire, body: &[u8], room: usize) -> Vec<Event> {
    let mut excerpt = Excerpt::new(room);
    let mut take = |incoming: Incoming<'_>| {
        let (name, text) = match &incoming {
            Incoming::Message(message) | Incoming::Unfinished(message) => (message.name(), Some(message.data())),
            Incoming::Fault(fault) if fault.bare_name().is_some() => (fault.bare_name(), None),
            _ => return,
        };
        if text.is_some_and(|text| Extent::of(text.as_bytes()).values > MOST_VALUES) {
            return;
        }
        let json = text.and_then(|text| serde_json::from_str(text).ok());
        let is_cut = matches!(incoming, Incoming::Unfinished(_)) && json.is_none();
        if !(is_cut && text.is_some_and(|text| text.starts_with(['{', '"']))) {
            excerpt.add(Event { name: name.map(str::to_owned), text: text.map(str::to_owned), json });
        }
    };
    let mut decoder = wire.decoder(Limits::default());
    // What came before a limit is still evidence.
    if decoder.feed(body, &mut take).is_ok() {
        decoder.finish(&mut take);
    }
    excerpt.into_events()
}

impl Event {
    /// The value at `pointer`. Null counts as absent.
    pub(super) fn at(&self, pointer: &str) -> Option<&Value> {
        self.json.as_ref()?.pointer(pointer).filter(|value| !value.is_null())
    }

    /// Whether a `when` with this pointer holds.
    pub(super) fn is_set(&self, pointer: &str) -> bool {
        self.at(pointer).is_some_and(|value| *value != false && *value != "")
    }

    /// The pointers to the data and to each of its members, the outer ones first.
    pub(super) fn pointers(&self) -> Vec<String> {
        let mut found = Vec::from_iter(self.json.iter().map(|json| (String::new(), json)));
        let mut next = 0;
        while let Some((pointer, value)) = found.get(next).cloned().filter(|_| found.len() < MOST_MEMBERS) {
            next += 1;
            if pointer.matches('/').count() == DEPTH {
                break;
            }
            for (name, member) in value.as_object().into_iter().flatten().take(MOST_MEMBERS) {
                found.push((format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), member));
            }
            for (index, item) in value.as_array().into_iter().flatten().take(ITEMS).enumerate() {
                found.push((format!("{pointer}/{index}"), item));
            }
        }
        found.into_iter().filter(|(_, value)| !value.is_null()).map(|(pointer, _)| pointer).collect()
    }
}
