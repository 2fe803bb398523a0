//! Events that a server has encoded once too often, or printed in place of encoding them.
//!
//! No reader gets such an event. They are unwrapped only to tell which dialect the stream fails as.

use std::fmt::Write;

use serde_json::Value;

use crate::model::Limits;
use crate::wire::{Incoming, Wire};

/// Wrappings may be wrapped, as in a frame that was encoded as a JSON string.
const MOST_LAYERS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wrapping {
    SecondField,
    JsonString,
    PythonRepr,
}

/// The JSON of an event, and what stood around it.
pub(super) struct Unwrapped {
    pub(super) wrapping: Wrapping,
    pub(super) json: String,
}

impl Wrapping {
    /// The wrapping of the first event in `start` that has one.
    pub(crate) fn found_in(start: &[u8]) -> Option<Self> {
        let mut found = None;
        let _ = Wire::Sse.decoder(Limits::default()).feed(start, |incoming| {
            if let (Incoming::Message(message), None) = (incoming, found) {
                found = unwrap(message.data()).map(|unwrapped| unwrapped.wrapping);
            }
        });
        found
    }

    /// What is wrong, and its usual cause.
    pub(crate) fn advice(self) -> &'static str {
        match self {
            Self::SecondField => {
                "the events stand inside a second `data:`; if your framework writes the field, give it only the JSON"
            }
            Self::JsonString => "the events stand inside JSON strings, so they were serialised twice",
            Self::PythonRepr => "the events are written as Python prints them; serialise them as JSON",
        }
    }

    /// The outermost wrapping of `text`, and what it holds.
    fn take_off(text: &str) -> Option<(Self, String)> {
        let mut fields = text.lines().filter_map(|line| line.strip_prefix("data:"));
        if let Some(data) = fields.next() {
            return Some((Self::SecondField, data.to_owned()));
        }
        if text.starts_with('"') {
            return Some((Self::JsonString, serde_json::from_str(text).ok()?));
        }
        match serde_json::from_str(&python_as_json(text)?).ok()? {
            Value::String(inner) => Some((Self::PythonRepr, inner)),
            other => Some((Self::PythonRepr, other.to_string())),
        }
    }
}

/// The JSON object that `data` holds in a wrapping. `None` for one that stands bare.
pub(super) fn unwrap(data: &str) -> Option<Unwrapped> {
    if is_json_object(data) {
        return None;
    }
    let (wrapping, mut json) = Wrapping::take_off(data.trim())?;
    for _ in 1..MOST_LAYERS {
        if is_json_object(&json) {
            break;
        }
        json = Wrapping::take_off(json.trim())?.1;
    }
    is_json_object(&json).then_some(Unwrapped { wrapping, json })
}

fn is_json_object(text: &str) -> bool {
    text.trim_start().starts_with('{') && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// Python's way to print bytes, a dict, a dataclass or a pydantic model, as JSON. Unusual escapes are not kept.
fn python_as_json(text: &str) -> Option<String> {
    let mut json = String::new();
    let mut rest = text;
    // `str()` of a pydantic model has no brackets, and spaces between its members.
    let is_bare = text.trim_start_matches(is_in_name).starts_with('=');
    let mut depth = 0_usize;
    while let Some(first) = rest.chars().next() {
        let name = &rest[..rest.len() - rest.trim_start_matches(is_in_name).len()];
        let after = &rest[name.len().max(first.len_utf8())..];
        rest = match (first, name, after.chars().next()) {
            ('\'' | '"', ..) => copy_string(after, first, &mut json)?,
            (_, "b", Some('\'' | '"')) => after,
            // A member of an enum, as in `<Role.USER: 'user'>`.
            ('<', ..) => after.split_once(": ")?.1,
            ('>', ..) => after,
            (_, "", _) => {
                depth = match first {
                    '(' | '[' | '{' => depth + 1,
                    ')' | ']' | '}' => depth.checked_sub(1)?,
                    _ => depth,
                };
                json.push(match first {
                    '(' => '{',
                    ')' => '}',
                    ' ' if is_bare && depth == 0 => ',',
                    other => other,
                });
                after
            }
            // The name of a class, perhaps with its parameter.
            (.., Some('(')) => after,
            (.., Some('[')) => &after[after.find("](")? + 1..],
            (.., Some('=')) => {
                write!(json, "\"{name}\":").ok()?;
                &after[1..]
            }
            _ => {
                json += match name {
                    "None" => "null",
                    "True" => "true",
                    "False" => "false",
                    number => number,
                };
                after
            }
        };
    }
    Some(if is_bare { format!("{{{json}}}") } else { json })
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

/// Writes the string that `text` is the inside of, and gives what follows its closing `quote`.
fn copy_string<'a>(text: &'a str, quote: char, json: &mut String) -> Option<&'a str> {
    let mut string = String::new();
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '\\' => string.push(match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                other => other,
            }),
            end if end == quote => break,
            other => string.push(other),
        }
    }
    *json += &Value::from(string).to_string();
    Some(characters.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wrapping_gives_the_event() {
        let event = serde_json::json!({"type": "it's", "parts": [{"n": -1.5, "on": true, "off": null}]});
        let frame = format!("event: it\ndata: {event}\n\n");
        let wrapped = [
            (Wrapping::SecondField, frame.clone()),
            (Wrapping::JsonString, Value::from(event.to_string()).to_string()),
            (Wrapping::JsonString, Value::from(frame.as_str()).to_string()),
            (Wrapping::PythonRepr, format!("b'{}'", frame.replace('\n', "\\n").replace('\'', "\\'"))),
            (Wrapping::PythonRepr, r#"{'type': "it's", 'parts': [{'n': -1.5, 'on': True, 'off': None}]}"#.into()),
            (Wrapping::PythonRepr, r#"Event[str](type="it's", parts=[Part(n=-1.5, on=True, off=None)])"#.into()),
            (Wrapping::PythonRepr, r#"type=<Type.IT: "it's"> parts=[Part(n=-1.5, on=True, off=None)]"#.into()),
        ];
        for (wrapping, data) in wrapped {
            let unwrapped = unwrap(&data).unwrap_or_else(|| panic!("{data}"));
            assert_eq!((unwrapped.wrapping, unwrapped.json.parse().unwrap()), (wrapping, event.clone()), "{data}");
        }
    }

    #[test]
    fn words_and_bare_events_have_none() {
        for data in ["", "ping", "[DONE]", "data: [DONE]", "\"a token\"", "f(x) = é", r#"{"a": "data: {}"}"#, "{\"a\":"]
        {
            assert!(unwrap(data).is_none(), "{data}");
        }
    }
}
