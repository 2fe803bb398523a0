//! JSON Patch (RFC 6902), applied in place with bounded effort.
//!
//! A `copy` can double a document, and a `move` deepen it, for a few bytes of input. So each pays for what it handles.

use serde_json::Value;

use crate::json::{self, Json};

/// Why an operation was not carried out. The document may be half changed.
pub(super) enum Refusal {
    /// It does not apply to the document, for this reason.
    Misfit(&'static str),
    /// It is malformed, which its shape has reported, or would take too much.
    Unjudged,
}

const NO_VALUE: Refusal = Refusal::Misfit("names a value that is not there");
const NO_PLACE: Refusal = Refusal::Misfit("names a place that is not there");

/// What operations may still take.
pub(super) struct Allowance {
    /// Roughly, bytes to walk, copy or shift.
    pub(super) effort: usize,
    /// Bytes that copies may add.
    pub(super) room: usize,
    pub(super) depth: usize,
}

pub(super) fn apply(document: &mut Value, operation: Json<'_>, allowance: &mut Allowance) -> Result<(), Refusal> {
    let pointer = |member| {
        let pointer = operation.string(member).filter(|pointer| pointer.is_empty() || pointer.starts_with('/'));
        pointer.ok_or(Refusal::Unjudged)
    };
    // A null is a value here, though a look-up takes it for absent.
    let given = || {
        let member = operation.members().filter(|(key, _)| key.is("value")).last();
        member.map(|(_, value)| value.to_value()).ok_or(Refusal::Unjudged)
    };
    match operation.string("op").as_deref().ok_or(Refusal::Unjudged)? {
        "add" => {
            let (path, value) = (pointer("path")?, given()?);
            allowance.admit(&value, &path)?;
            add(document, &path, value, allowance)
        }
        "remove" => remove(document, &pointer("path")?, allowance).map(drop),
        "replace" => {
            let (path, value) = (pointer("path")?, given()?);
            allowance.admit(&value, &path)?;
            *document.pointer_mut(&path).ok_or(NO_VALUE)? = value;
            Ok(())
        }
        "move" => {
            let (from, path) = (pointer("from")?, pointer("path")?);
            let value = remove(document, &from, allowance)?;
            allowance.admit(&value, &path)?;
            add(document, &path, value, allowance)
        }
        "copy" => {
            let (from, path) = (pointer("from")?, pointer("path")?);
            let value = document.pointer(&from).ok_or(NO_VALUE)?;
            let weight = allowance.admit(value, &path)?;
            allowance.room = allowance.room.checked_sub(weight).ok_or(Refusal::Unjudged)?;
            let value = value.clone();
            add(document, &path, value, allowance)
        }
        "test" => {
            let (path, value) = (pointer("path")?, given()?);
            let holds = json::same(&value, document.pointer(&path).ok_or(NO_VALUE)?);
            holds.then_some(()).ok_or(Refusal::Misfit("tests for another value"))
        }
        // The client skips an operation that it does not know.
        _ => Ok(()),
    }
}

fn add(document: &mut Value, path: &str, value: Value, allowance: &mut Allowance) -> Result<(), Refusal> {
    let Some((parent, last)) = path.rsplit_once('/') else {
        *document = value;
        return Ok(());
    };
    match document.pointer_mut(parent) {
        Some(Value::Object(members)) => drop(members.insert(unescape(last), value)),
        Some(Value::Array(items)) if last == "-" => items.push(value),
        Some(Value::Array(items)) => {
            let index = last.parse().ok().filter(|index| *index <= items.len()).ok_or(NO_PLACE)?;
            allowance.spend(items.len() - index)?;
            items.insert(index, value);
        }
        _ => return Err(NO_PLACE),
    }
    Ok(())
}

fn remove(document: &mut Value, path: &str, allowance: &mut Allowance) -> Result<Value, Refusal> {
    let Some((parent, last)) = path.rsplit_once('/') else { return Ok(document.take()) };
    match document.pointer_mut(parent) {
        Some(Value::Object(members)) => members.swap_remove(&unescape(last)).ok_or(NO_VALUE),
        Some(Value::Array(items)) => {
            let index = last.parse().ok().filter(|index| *index < items.len()).ok_or(NO_VALUE)?;
            allowance.spend(items.len() - index)?;
            Ok(items.remove(index))
        }
        _ => Err(NO_VALUE),
    }
}

fn unescape(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

impl Allowance {
    fn spend(&mut self, effort: usize) -> Result<(), Refusal> {
        self.effort = self.effort.checked_sub(effort).ok_or(Refusal::Unjudged)?;
        Ok(())
    }

    /// Pays for putting `value` at `path`, and gives its weight.
    fn admit(&mut self, value: &Value, path: &str) -> Result<usize, Refusal> {
        let before = self.effort;
        self.walk(value, path.matches('/').count())?;
        Ok(before - self.effort)
    }

    fn walk(&mut self, value: &Value, depth: usize) -> Result<(), Refusal> {
        if depth > self.depth {
            return Err(Refusal::Unjudged);
        }
        self.spend(size_of::<Value>() + value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.walk(item, depth + 1)),
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                self.spend(name.len())?;
                self.walk(member, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}
