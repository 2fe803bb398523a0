//! What each kind of event probably says.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::kinds::Kind;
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

/// A member whose strings could be pieces of prose.
struct Pieces<'a> {
    kind: usize,
    pointer: &'a str,
    strings: Vec<&'a str>,
}

/// Every guess but that of the ending.
pub(super) fn content(kinds: &[Kind<'_>]) -> Vec<Guess> {
    let mut guesses = Vec::new();
    guesses.extend(prose(kinds));
    guesses.extend(calls(kinds));
    guesses.extend(usage(kinds));
    guesses.extend(errors(kinds));
    guesses.extend(finish(kinds));
    guesses
}

fn is_about_tools(kind: &Kind<'_>) -> bool {
    mentions(&kind.name, words::TOOL)
}

fn is_error(kind: &Kind<'_>) -> bool {
    mentions(&kind.name, words::ERROR) && !is_about_tools(kind)
}

fn is_id(value: &Value) -> bool {
    value.is_string() || value.is_number()
}

fn pieces<'a>(kinds: &'a [Kind<'_>]) -> Vec<Pieces<'a>> {
    let mut all = Vec::new();
    for (place, kind) in kinds.iter().enumerate().filter(|(_, kind)| !is_error(kind) && !is_about_tools(kind)) {
        if kind.is_plain_text() {
            let strings = kind.samples.iter().filter_map(|sample| sample.event.text.as_deref()).collect();
            all.push(Pieces { kind: place, pointer: "", strings });
            continue;
        }
        let may_be_prose =
            |pointer: &&String| !words::ends_in(pointer, words::NOT_PROSE) && !mentions(pointer, words::TOOL);
        for pointer in kind.pointers.iter().filter(may_be_prose) {
            let strings: Option<Vec<_>> = kind.values(pointer).map(Value::as_str).collect();
            all.extend(strings.map(|strings| Pieces { kind: place, pointer, strings }));
        }
    }
    all.retain(|pieces| pieces.strings.iter().any(|string| !string.is_empty()));
    all
}

impl Pieces<'_> {
    /// Deltas are many and differ, have space at their edges, and do not each repeat the one before.
    fn likelihood(&self, kind: &Kind<'_>) -> f64 {
        let distinct: BTreeSet<_> = self.strings.iter().filter(|string| !string.is_empty()).collect();
        let grows = |pair: &[&str]| !pair[0].is_empty() && pair[1].starts_with(pair[0]);
        let signs = [
            (words::ends_in(self.pointer, words::TEXT), 4.0),
            (mentions(&kind.name, words::TEXT), 2.0),
            (distinct.iter().any(|string| string.trim() != **string), 3.0),
            (self.strings.windows(2).filter(|pair| grows(pair)).count() * 2 >= self.strings.len(), 0.1),
            (mentions(&kind.name, words::END) || mentions(&kind.name, words::START), 0.1),
        ];
        signs.iter().filter(|(shows, _)| *shows).map(|(_, weight)| weight).product::<f64>() * distinct.len() as f64
    }
}

fn prose(kinds: &[Kind<'_>]) -> Vec<Guess> {
    let is_reasoning = |pieces: &Pieces<'_>| {
        mentions(&kinds[pieces.kind].name, words::REASONING) || mentions(pieces.pointer, words::REASONING)
    };
    let (reasoning, text): (Vec<_>, Vec<_>) = pieces(kinds).into_iter().partition(is_reasoning);
    let best = |candidates: Vec<Pieces<'_>>, key, why| {
        let likelihood = |pieces: &Pieces<'_>| pieces.likelihood(&kinds[pieces.kind]);
        // Of equals, the first is taken.
        let best = candidates.into_iter().rev().max_by(|one, other| likelihood(one).total_cmp(&likelihood(other)))?;
        Some(Guess { kind: best.kind, key, value: Setting::Pointer(best.pointer.to_owned()), why })
    };
    let text = best(text, "text", "of all strings, these look most like the pieces of an answer");
    text.into_iter().chain(best(reasoning, "reasoning", "by its name")).collect()
}

/// A call that comes whole, and an event that later names the same ids and has an output.
fn calls(kinds: &[Kind<'_>]) -> Vec<Guess> {
    let of_tools = || kinds.iter().enumerate().filter(|(_, kind)| is_about_tools(kind));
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
    let Some(call) = of_tools().find_map(whole_call) else { return Vec::new() };
    let caller = &kinds[call.kind];
    let ids: HashSet<_> = caller.member(words::CALL_ID, is_id).into_iter().flat_map(|id| caller.values(id)).collect();
    let result = kinds.iter().enumerate().filter(|(_, kind)| kind.follows(caller)).find_map(|(place, kind)| {
        // Of a long capture, some calls were not kept.
        let names_calls = |pointer: &str| {
            kind.values(pointer).filter(|id| ids.contains(id)).count() * 2 > kind.values(pointer).count()
        };
        let id = kind.member_that(words::CALL_ID, names_calls).filter(|_| place != call.kind)?;
        let output = kind.member(words::CALL_OUTPUT, |_| true)?;
        let value = Setting::of(&[("id", Some(id)), ("output", Some(output))]);
        Some(Guess { kind: place, key: "result", value, why: "it follows a call, and has its id" })
    });
    [call].into_iter().chain(result).collect()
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
    for (place, kind) in kinds.iter().enumerate().filter(|(_, kind)| is_error(kind)) {
        let code = kind.member(words::ERROR_CODE, is_id);
        let message = if kind.is_plain_text() { Some("") } else { kind.member(words::ERROR_MESSAGE, Value::is_string) };
        let value = Setting::of(&[("code", code), ("message", message)]);
        guesses.push(Guess { kind: place, key: "error", value, why: "by its name" });
        if kind.is_always_last() {
            guesses.push(Guess { kind: place, key: "ends", value: Setting::True, why: "nothing ever followed it" });
        }
    }
    guesses
}

fn finish(kinds: &[Kind<'_>]) -> Option<Guess> {
    let may_finish = |kind: &Kind<'_>| kind.is_single() && !is_error(kind) && !is_about_tools(kind);
    kinds.iter().enumerate().rev().filter(|(_, kind)| may_finish(kind)).find_map(|(place, kind)| {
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
    let said: Vec<_> = content.iter().filter(|guess| !is_error(&kinds[guess.kind])).collect();
    let may_end = |place: usize, kind: &Kind<'_>| {
        let is_delta = said.iter().any(|guess| guess.kind == place && guess.key == "text");
        kind.is_single() && !is_error(kind) && !is_delta && !said.iter().any(|guess| kinds[guess.kind].follows(kind))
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
