//! What each kind of event probably says.

use std::collections::HashSet;

use serde_json::Value;

use super::kinds::Kind;
use super::prose;
use super::words::{self, mentions};

/// One key of one event's table.
pub(super) struct Guess {
    /// The place of the event among the kinds.
    pub(super) kind: usize,
    pub(super) key: &'static str,
    pub(super) value: Setting,
    pub(super) why: &'static str,
}

pub(super) enum Setting {
    True,
    Pointer(String),
    Pointers(Vec<(&'static str, String)>),
}

impl Setting {
    fn of(pointers: &[(&'static str, Option<&str>)]) -> Self {
        Self::Pointers(pointers.iter().filter_map(|(key, pointer)| Some((*key, (*pointer)?.to_owned()))).collect())
    }

    pub(super) fn pointers(&self) -> Vec<&str> {
        match self {
            Self::True => Vec::new(),
            Self::Pointer(pointer) => vec![pointer],
            Self::Pointers(pointers) => pointers.iter().map(|(_, pointer)| pointer.as_str()).collect(),
        }
    }
}

/// Every guess but that of the ending.
pub(super) fn content(kinds: &[Kind<'_>]) -> Vec<Guess> {
    let mut guesses = Vec::new();
    guesses.extend(prose::guesses(kinds));
    guesses.extend(calls(kinds));
    guesses.extend(usage(kinds));
    guesses.extend(errors(kinds));
    guesses.extend(finish(kinds));
    guesses
}

fn is_id(value: &Value) -> bool {
    value.is_string() || value.is_number()
}

/// A call that comes whole or in fragments, and an event that later names the same ids and has an output.
fn calls(kinds: &[Kind<'_>]) -> Vec<Guess> {
    let of_tools = || kinds.iter().enumerate().filter(|(_, kind)| kind.is_about_tools());
    let is_json_text = |value: &Value| value.as_str().is_some_and(|text| serde_json::from_str::<Value>(text).is_ok());
    let whole_call = |(place, kind): (usize, &Kind<'_>)| {
        let name = kind.member(words::CALL_NAME, Value::is_string)?;
        let input = kind.member(words::CALL_INPUT, Value::is_object);
        let arguments = kind.member(words::CALL_INPUT, is_json_text).filter(|_| input.is_none());
        input.or(arguments)?;
        let id = kind.member(words::CALL_ID, is_id);
        let value = Setting::of(&[("id", id), ("name", Some(name)), ("input", input), ("arguments", arguments)]);
        Some(Guess { kind: place, key: "call", value, why: "by the names of the event and its members" })
    };
    let mut guesses = of_tools().find_map(whole_call).map_or_else(|| in_fragments(kinds), |call| vec![call]);
    let Some(calling) = guesses.first().map(|call| call.kind) else { return Vec::new() };
    let caller = &kinds[calling];
    let ids: HashSet<_> = caller.member(words::CALL_ID, is_id).into_iter().flat_map(|id| caller.values(id)).collect();
    let mut later = Vec::from_iter(kinds.iter().enumerate().filter(|(_, kind)| kind.follows(caller)));
    later.sort_by_key(|(_, kind)| !kind.is_about_tools());
    let result = later.into_iter().find_map(|(place, kind)| {
        // Of a long capture, some calls were not kept.
        let names_calls = |pointer: &str| {
            kind.values(pointer).filter(|id| ids.contains(id)).count() * 2 > kind.values(pointer).count()
        };
        let id = kind.member_that(words::CALL_ID, names_calls).filter(|_| place != calling)?;
        let output = kind.member(words::CALL_OUTPUT, |_| true)?;
        let value = Setting::of(&[("id", Some(id)), ("output", Some(output))]);
        Some(Guess { kind: place, key: "result", value, why: "it follows a call, and has its id" })
    });
    guesses.extend(result);
    guesses
}

/// An event that names a tool, and a later one with pieces of its arguments.
fn in_fragments(kinds: &[Kind<'_>]) -> Vec<Guess> {
    let of_tools = || kinds.iter().enumerate().filter(|(_, kind)| kind.is_about_tools());
    let guess = |place: usize, key, pointer| {
        let value = Setting::of(&[("id", kinds[place].member(words::CALL_ID, is_id)), (key, Some(pointer))]);
        Guess { kind: place, key: "call", value, why: "by the names of the events and their members" }
    };
    let found = || {
        let (start, name) =
            of_tools().find_map(|(at, kind)| Some((at, kind.member(words::CALL_NAME, Value::is_string)?)))?;
        let mut later = of_tools().filter(|(place, kind)| *place != start && kind.follows(&kinds[start]));
        let (piece, arguments) =
            later.find_map(|(at, kind)| Some((at, kind.member(words::CALL_FRAGMENT, Value::is_string)?)))?;
        Some(vec![guess(start, "name", name), guess(piece, "arguments", arguments)])
    };
    found().unwrap_or_default()
}

/// The latest counts are the likeliest to be those of the whole turn.
fn usage(kinds: &[Kind<'_>]) -> Option<Guess> {
    let mut latest_first: Vec<_> = kinds.iter().enumerate().collect();
    latest_first.sort_by_key(|(_, kind)| kind.samples.iter().map(|sample| sample.after).min());
    latest_first.into_iter().find_map(|(place, kind)| {
        let input = kind.member(words::TOKENS_IN, Value::is_u64)?;
        let output = kind.member(words::TOKENS_OUT, Value::is_u64)?;
        let value = Setting::of(&[("input", Some(input)), ("output", Some(output))]);
        Some(Guess { kind: place, key: "usage", value, why: "by the names of the members" })
    })
}

fn errors(kinds: &[Kind<'_>]) -> Vec<Guess> {
    let mut guesses = Vec::new();
    for (place, kind) in kinds.iter().enumerate().filter(|(_, kind)| kind.is_error()) {
        let code = kind.member(words::ERROR_CODE, is_id);
        let is_only_words = kind.is_plain_text() || kind.values("").any(Value::is_string);
        let message = if is_only_words { Some("") } else { kind.member(words::ERROR_MESSAGE, Value::is_string) };
        let value = Setting::of(&[("code", code), ("message", message)]);
        guesses.push(Guess { kind: place, key: "error", value, why: "by its name" });
        if kind.is_always_last() {
            guesses.push(Guess { kind: place, key: "ends", value: Setting::True, why: "nothing ever followed it" });
        }
    }
    guesses
}

fn finish(kinds: &[Kind<'_>]) -> Option<Guess> {
    let may_finish = |kind: &Kind<'_>| kind.is_single() && !kind.is_error() && !kind.is_about_tools();
    let mut latest_last: Vec<_> = kinds.iter().enumerate().collect();
    latest_last.sort_by_key(|(_, kind)| kind.is_always_last());
    latest_last.into_iter().rev().filter(|(_, kind)| may_finish(kind)).find_map(|(place, kind)| {
        let word = kind.member(words::FINISH, |word| word.as_str().is_some_and(words::is_name))?;
        let why = "by its name; list the words under `[finish]` if they are not the usual ones";
        Some(Guess { kind: place, key: "finish", value: Setting::Pointer(word.to_owned()), why })
    })
}

/// The event that opens every stream, if its name says so.
pub(super) fn first(kinds: &[Kind<'_>], streams: usize) -> Option<Guess> {
    let opens = |kind: &Kind<'_>| kind.samples.len() == streams && kind.samples.iter().all(|sample| sample.before == 0);
    let starts_the_turn = |name: &str| mentions(name, words::START) && !mentions(name, words::PART);
    let place = kinds.iter().position(|kind| opens(kind) && starts_the_turn(&kind.name))?;
    Some(Guess { kind: place, key: "first", value: Setting::True, why: "it opened every capture" })
}

/// The event that ends a turn: the latest with a name that says so and no content after it, or else a last one.
pub(super) fn last(kinds: &[Kind<'_>], content: &[Guess]) -> Option<Guess> {
    let said: Vec<_> = content.iter().filter(|guess| !kinds[guess.kind].is_error()).collect();
    let may_end = |place: usize, kind: &Kind<'_>| {
        let is_delta = said.iter().any(|guess| guess.kind == place && guess.key.starts_with("text"));
        // A flag such as `partial` may tell the end of each message, and not of the turn.
        let may_be_last = if kind.tests.is_empty() { !is_delta } else { mentions(&kind.name, words::END) };
        may_be_last
            && !kind.is_part_of_another()
            && kind.is_single()
            && !kind.is_error()
            && !said.iter().any(|guess| kinds[guess.kind].follows(kind))
    };
    let candidates = kinds.iter().enumerate().filter(|(place, kind)| may_end(*place, kind));
    let signs = |kind: &Kind<'_>| (mentions(&kind.name, words::END), kind.is_always_last());
    let (place, kind) = candidates.max_by_key(|(_, kind)| (signs(kind), kind.samples.len()))?;
    let why = match signs(kind) {
        (_, true) => "it came once, and last",
        (true, false) => "by its name, and no content followed it",
        (false, false) => return None,
    };
    Some(Guess { kind: place, key: "ends", value: Setting::True, why })
}
