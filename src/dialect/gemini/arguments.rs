//! Arguments that are streamed as `partialArgs`: values, each at a JSON path.

use serde_json::{Map, Number, Value};

use super::PIECE_UNPLACED;
use crate::json::{Json, Kind};
use crate::turn::Turn;

enum Step {
    Member(String),
    Item(usize),
}

/// Puts one of a call's `partialArgs` into its input.
pub(super) fn add(turn: &mut Turn, input: &mut Value, piece: Json<'_>) {
    let Some(value) = value_of(piece) else { return };
    let Some(path) = piece.string("jsonPath").and_then(|path| parse_path(&path)) else {
        return turn.flag(&PIECE_UNPLACED, piece, format_args!("its `jsonPath` does not name one value"));
    };
    if path.len() as u64 > turn.limits().depth {
        return turn.too_deep();
    }
    if !turn.charge(piece.raw().len()) {
        return;
    }
    match (place(turn, input, path), value) {
        (Some(Value::String(so_far)), Value::String(more)) => so_far.push_str(&more),
        (Some(place), value) => *place = value,
        (None, _) if turn.exceeded().is_some() => {}
        (None, _) => turn.flag(&PIECE_UNPLACED, piece, format_args!("its path runs through a value of another type")),
    }
}

fn value_of(piece: Json<'_>) -> Option<Value> {
    match piece.pick(["stringValue", "numberValue", "boolValue"]) {
        [_, Some(number), _] if number.kind() == Kind::String => {
            number.as_str()?.parse::<Number>().ok().map(Value::from)
        }
        [Some(value), ..] | [_, Some(value), _] | [.., Some(value)] => {
            (!matches!(value.kind(), Kind::Array | Kind::Object)).then(|| value.to_value())
        }
        // Protobuf writes this member as null, which a look-up takes for absent.
        _ => piece.members().any(|(key, _)| key.is("nullValue")).then_some(Value::Null),
    }
}

/// The value at `path`, which is made if need be. `None` if it cannot be, or past the content limit.
fn place<'a>(turn: &mut Turn, input: &'a mut Value, path: Vec<Step>) -> Option<&'a mut Value> {
    let mut place = input;
    for step in path {
        if place.is_null() {
            *place = match step {
                Step::Member(_) => Value::Object(Map::new()),
                Step::Item(_) => Value::Array(Vec::new()),
            };
        }
        place = match (place, step) {
            (Value::Object(members), Step::Member(name)) => {
                (members.contains_key(&name) || turn.charge(4 * size_of::<Value>())).then_some(())?;
                members.entry(name).or_insert(Value::Null)
            }
            (Value::Array(items), Step::Item(index)) => {
                if index >= items.len() {
                    turn.charge((index - items.len() + 1) * size_of::<Value>()).then_some(())?;
                    items.resize(index + 1, Value::Null);
                }
                items.get_mut(index)?
            }
            _ => return None,
        };
    }
    Some(place)
}

/// Reads a path such as `$.stops[0]['street name']`. Of RFC 9535, only these forms name a single value.
fn parse_path(path: &str) -> Option<Vec<Step>> {
    let mut rest = path.strip_prefix('$')?;
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let step;
        (step, rest) = match rest.strip_prefix('.') {
            Some(dotted) => parse_name(dotted)?,
            None => parse_bracket(rest.strip_prefix('[')?)?,
        };
        steps.push(step);
    }
    (!steps.is_empty()).then_some(steps)
}

fn parse_name(text: &str) -> Option<(Step, &str)> {
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (Step::Member(name.to_owned()), rest))
}

/// `text` follows the opening bracket.
fn parse_bracket(text: &str) -> Option<(Step, &str)> {
    let mut characters = text.chars();
    let quote = characters.next()?;
    if quote != '\'' && quote != '"' {
        let (digits, rest) = text.split_once(']')?;
        // No model writes an array so long, and this keeps what one index can ask for small.
        let index: u16 = digits.parse().ok()?;
        return Some((Step::Item(index.into()), rest));
    }
    // The escapes are JSON's, and `\'`.
    let mut quoted = String::from('"');
    loop {
        match characters.next()? {
            last if last == quote => break,
            '"' => quoted.push_str("\\\""),
            '\\' => match characters.next()? {
                '\'' => quoted.push('\''),
                escaped => quoted.extend(['\\', escaped]),
            },
            other => quoted.push(other),
        }
    }
    quoted.push('"');
    Some((Step::Member(serde_json::from_str(&quoted).ok()?), characters.as_str().strip_prefix(']')?))
}
