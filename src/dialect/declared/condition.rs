//! The `when` of an event: what in its data shows it to be of that kind.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pointer::Pointer;
use crate::json::{Json, Kind, same};

/// Among a member's values: it is there, and not null, false or `""`. The value `false` stands for the opposite.
const ANY: &str = "*";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(inline, with = "Written")]
pub(super) enum Condition {
    /// This member is there.
    Member(Pointer),
    /// All of these hold.
    Values(Vec<Test>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
#[expect(dead_code, reason = "it only gives the schema")]
enum Written {
    Member(Pointer),
    Values(BTreeMap<String, Value>),
}

/// A member has one of these values.
#[derive(Debug)]
pub(super) struct Test {
    pub(super) pointer: Pointer,
    values: Vec<Value>,
    /// Instead, the member is there and has none of them.
    is_negated: bool,
}

impl TryFrom<Value> for Condition {
    type Error = String;

    fn try_from(written: Value) -> Result<Self, String> {
        match written {
            Value::String(pointer) => Pointer::try_from(pointer).map(Self::Member),
            Value::Object(table) if !table.is_empty() => {
                table.into_iter().map(Test::new).collect::<Result<_, _>>().map(Self::Values)
            }
            _ => Err("give a pointer, or a table such as `{ \"/state\" = \"done\" }`".to_owned()),
        }
    }
}

impl Test {
    fn new((pointer, values): (String, Value)) -> Result<Self, String> {
        let pointer = Pointer::try_from(pointer)?;
        let negated = values.as_object().filter(|table| table.len() == 1).and_then(|table| table.get("not")).cloned();
        let is_negated = negated.is_some();
        let values = negated.unwrap_or(values);
        let values = if let Value::Array(list) = values { list } else { vec![values] };
        if values.is_empty() || values.iter().any(|value| value.is_array() || value.is_object()) {
            return Err(format!("give {pointer} a string, a number or a boolean, a list of them, or `{{ not = … }}`"));
        }
        Ok(Self { pointer, values, is_negated })
    }

    pub(super) fn holds(&self, data: Json<'_>) -> bool {
        let found = self.pointer.find(data);
        let is_set = found.is_some_and(|found| found.raw() != "false" && !found.is(""));
        let has_one = self.values.iter().any(|wanted| match wanted {
            Value::Bool(false) => !is_set,
            Value::String(text) if text == ANY => is_set,
            Value::String(text) => found.is_some_and(|found| found.is(text)),
            scalar => found.is_some_and(|found| {
                matches!(found.kind(), Kind::Number | Kind::Boolean) && same(&found.to_value(), scalar)
            }),
        });
        if self.is_negated { found.is_some() && !has_one } else { has_one }
    }

    /// Whether it asks for the value `true`, which makes its member a flag.
    pub(super) fn is_of_flag(&self) -> bool {
        self.values.contains(&true.into())
    }

    /// Whether it asks for certain words, such as a state.
    pub(super) fn is_of_words(&self) -> bool {
        self.values.iter().any(|value| value.is_string() && value != ANY)
    }

    /// Gives `data` a value that fits, unless it has one. What may be absent is written as `false` only if `is_flag`.
    fn make_hold(&self, data: &mut Value, is_flag: bool) {
        let found = self.pointer.get(data);
        let value = match (&self.values[0], found) {
            (_, Some(found)) if self.is_negated && !self.values.contains(found) => return,
            (Value::Number(_), _) if self.is_negated => 500.into(),
            (_, _) if self.is_negated => "other".into(),
            (_, Some(found)) if self.values.contains(found) => return,
            (any, found) if any == ANY && found.is_none_or(|found| *found == false) => true.into(),
            (any, _) if any == ANY => return,
            (Value::Bool(false), found) if !is_flag && found.is_none_or(|found| *found == "") => return,
            (first, _) => first.clone(),
        };
        self.pointer.set(data, value);
    }

    /// The schema of its member, and whether that must be there.
    pub(super) fn member_schema(&self) -> MemberSchema {
        let unset = json!({"enum": [null, false, ""]});
        let alternative = |wanted: &Value| match wanted {
            Value::Bool(false) => unset.clone(),
            any if any == ANY => json!({"not": unset}),
            value => json!({"const": value}),
        };
        let schema = json!({"anyOf": Vec::from_iter(self.values.iter().map(alternative))});
        if self.is_negated {
            return MemberSchema { schema: json!({"not": schema}), is_required: true };
        }
        MemberSchema { schema, is_required: !self.values.contains(&false.into()) }
    }
}

pub(super) struct MemberSchema {
    pub(super) schema: Value,
    pub(super) is_required: bool,
}

impl Condition {
    pub(super) fn tests(&self) -> &[Test] {
        match self {
            Self::Member(_) => &[],
            Self::Values(tests) => tests,
        }
    }

    /// Makes it hold of a generated event.
    pub(super) fn make_hold(&self, data: &mut Value, is_flag: impl Fn(&Pointer) -> bool) {
        match self {
            Self::Member(pointer) if pointer.get(data).is_none_or(|set| *set == false) => {
                pointer.set(data, true.into())
            }
            Self::Member(_) => {}
            Self::Values(tests) => tests.iter().for_each(|test| test.make_hold(data, is_flag(&test.pointer))),
        }
    }
}
