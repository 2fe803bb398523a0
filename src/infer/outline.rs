//! An event with none of its content, for generated events to start from.

use serde_json::{Map, Value};

use super::kinds::{Kind, is_inside};
use super::words;

const DEPTH: usize = 5;
const MOST_MEMBERS: usize = 40;

/// The outline of the plainest event of `kind`, with the members that belong to it.
pub(super) fn of(kind: &Kind<'_>) -> Option<Value> {
    let events = kind.samples.iter().filter(|sample| sample.event.json.is_some());
    let plainest = events.min_by_key(|sample| sample.event.pointers().len())?.event.json.as_ref()?;
    let outline = Outliner { own: kind.member.as_deref().unwrap_or_default() }.value("", plainest, DEPTH);
    (outline.is_object() || outline.is_array()).then_some(outline)
}

struct Outliner<'a> {
    /// The pointer to the kind's own member.
    own: &'a str,
}

impl Outliner<'_> {
    fn value(&self, pointer: &str, value: &Value, depth: usize) -> Value {
        match value {
            Value::Object(members) => {
                let inner = |(name, member): (&String, &Value)| {
                    let pointer = format!("{pointer}/{name}");
                    let belongs = is_inside(&pointer, self.own) || is_inside(self.own, &pointer);
                    let kept = depth > 0 && belongs && words::is_name(name);
                    kept.then(|| (name.clone(), self.value(&pointer, member, depth - 1)))
                };
                Map::from_iter(members.iter().filter_map(inner).take(MOST_MEMBERS)).into()
            }
            Value::Array(items) => {
                let first = items.first().filter(|_| depth > 0);
                first.into_iter().map(|item| self.value(&format!("{pointer}/0"), item, depth - 1)).collect()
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
