//! An event with none of its content, for generated events to start from.

use serde_json::{Map, Value};

use super::kinds::Kind;
use super::words;

const DEPTH: usize = 5;
const MOST_MEMBERS: usize = 40;

/// The outline of the plainest event of `kind`, without the `foreign` members, which would give it a further meaning.
pub(super) fn of(kind: &Kind<'_>, foreign: &[&str]) -> Option<Value> {
    let events = kind.samples.iter().filter(|sample| sample.event.json.is_some());
    let plainest = events.min_by_key(|sample| sample.event.pointers().len())?.event.json.as_ref()?;
    let mut outline = Outliner { foreign }.value("", plainest, DEPTH);
    // The member that tells the kind counts only if it is not empty.
    if let Some(own) = kind.member.as_ref().and_then(|own| outline.pointer_mut(own)).filter(|own| **own == "") {
        *own = "example".into();
    }
    (outline.is_object() || outline.is_array()).then_some(outline)
}

struct Outliner<'a> {
    foreign: &'a [&'a str],
}

impl Outliner<'_> {
    fn value(&self, pointer: &str, value: &Value, depth: usize) -> Value {
        match value {
            Value::Object(members) => {
                let inner = |(name, member): (&String, &Value)| {
                    let pointer = format!("{pointer}/{name}");
                    let belongs = member.is_null() || *member == false || !self.foreign.contains(&pointer.as_str());
                    let kept = depth > 0 && belongs && words::is_name(name);
                    kept.then(|| (name.clone(), self.value(&pointer, member, depth - 1)))
                };
                Map::from_iter(members.iter().filter_map(inner).take(MOST_MEMBERS)).into()
            }
            Value::Array(items) => {
                // An event that is an array has a meaning for each place. Any other array is a list.
                let kept = items.iter().take(if pointer.is_empty() { MOST_MEMBERS } else { 1 }).filter(|_| depth > 0);
                kept.enumerate()
                    .map(|(index, item)| self.value(&format!("{pointer}/{index}"), item, depth - 1))
                    .collect()
            }
            Value::String(text) => stand_in(pointer, text).into(),
            Value::Number(_) => 0.into(),
            Value::Bool(_) | Value::Null => value.clone(),
        }
    }
}

/// A word of the format stays. Anything else may be content.
fn stand_in<'a>(pointer: &str, text: &'a str) -> &'a str {
    let is_of_the_format =
        [words::TAG, words::STATE, &["role"]].iter().any(|known| words::rank(pointer, known).is_some());
    match text.as_bytes() {
        _ if is_of_the_format && words::is_name(text) => text,
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T', ..] => "2026-01-01T00:00:00Z",
        [_, ..] if words::ends_in(pointer, &["id", "uuid"]) => "00000000-0000-4000-8000-000000000000",
        _ => "",
    }
}
