//! JSON pointers (RFC 6901), for reading and for writing.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::json::{Json, Kind};

/// The most steps of a pointer, and the highest index of an array in one.
const MOST_STEPS: usize = 32;
const HIGHEST_INDEX: usize = 255;
/// The step that stands for each item of an array.
const EACH: &str = "*";

/// A JSON pointer.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("pattern" = "^(/.*)?$"))]
pub(super) struct Pointer {
    written: String,
    steps: Vec<String>,
}

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        if !written.is_empty() && !written.starts_with('/') {
            let meant = written.trim_start_matches(['$', '.']).replace(['.', '['], "/").replace(']', "");
            return Err(format!("a JSON pointer is empty or starts with `/`; did you mean `/{meant}`?"));
        }
        let steps: Vec<_> = written.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
        if steps.len() > MOST_STEPS {
            return Err(format!("this pointer is past the limit of {MOST_STEPS} steps"));
        }
        Ok(Self { written, steps })
    }
}

/// The place in an array that a step stands for, if it can stand for one.
pub(super) fn index_of(step: &str) -> Option<usize> {
    if step == EACH { Some(0) } else { step.parse().ok().filter(|index| *index <= HIGHEST_INDEX) }
}

impl Pointer {
    pub(super) fn steps(&self) -> &[String] {
        &self.steps
    }

    pub(super) fn is_whole(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether `other` points at the same member, or into it.
    pub(super) fn holds(&self, other: &Self) -> bool {
        other.steps.starts_with(&self.steps)
    }

    pub(super) fn as_str(&self) -> &str {
        &self.written
    }

    /// Whether it may point at several values.
    pub(super) fn is_of_several(&self) -> bool {
        self.steps.iter().any(|step| step == EACH)
    }

    /// The first value that it points at. Null counts as absent.
    pub(super) fn find<'a>(&self, data: Json<'a>) -> Option<Json<'a>> {
        let mut first = None;
        visit(&self.steps, data, &mut |found| _ = first.get_or_insert(found));
        first
    }

    /// Gives each value that it points at to `take`.
    pub(super) fn for_each<'a>(&self, data: Json<'a>, mut take: impl FnMut(Json<'a>)) {
        visit(&self.steps, data, &mut take);
    }

    /// In a generated event, which has one item in a list.
    pub(super) fn get<'a>(&self, data: &'a Value) -> Option<&'a Value> {
        let into = |value: &'a Value, step: &String| value.get(step).or_else(|| value.get(index_of(step)?));
        self.steps.iter().try_fold(data, into).filter(|found| !found.is_null())
    }

    /// Puts `value` in its place, and makes the objects and arrays on the way.
    pub(super) fn set(&self, data: &mut Value, value: Value) {
        let mut place = data;
        for step in &self.steps {
            place = match index_of(step).filter(|_| place.as_object().is_none_or(Map::is_empty)) {
                Some(index) => {
                    let mut items = place.as_array().cloned().unwrap_or_default();
                    items.resize(items.len().max(index + 1), Value::Null);
                    *place = items.into();
                    &mut place[index]
                }
                None => {
                    if !place.is_object() {
                        *place = Map::new().into();
                    }
                    &mut place[step]
                }
            };
        }
        *place = value;
    }

    /// Takes its member out of the object that has it. `None` if none has.
    pub(super) fn remove(&self, data: &mut Value) -> Option<Value> {
        let (name, parents) = self.steps.split_last()?;
        let mut parent = data;
        for step in parents {
            parent = if parent.is_array() { parent.get_mut(index_of(step)?)? } else { parent.get_mut(step)? };
        }
        parent.as_object_mut()?.shift_remove(name)
    }
}

fn visit<'a>(steps: &[String], value: Json<'a>, take: &mut dyn FnMut(Json<'a>)) {
    let Some((step, rest)) = steps.split_first() else {
        if value.kind() != Kind::Null {
            take(value);
        }
        return;
    };
    let inner = match value.kind() {
        Kind::Array if step == EACH => return value.items().for_each(|item| visit(rest, item, take)),
        Kind::Array => step.parse().ok().and_then(|index| value.items().nth(index)),
        _ => value.get(step),
    };
    inner.into_iter().for_each(|inner| visit(rest, inner, take));
}

/// What a finding calls its member.
impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_whole() { f.write_str("the data") } else { write!(f, "`{}`", self.written) }
    }
}
