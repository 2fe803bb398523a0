//! Which strings are the answer, and how: in pieces, as the text so far, or whole once more.

use std::collections::BTreeSet;

use serde_json::Value;

use super::guess::{Guess, Setting};
use super::kinds::{Kind, Sample, pointers_of};
use super::words::{self, mentions};

pub(super) const MAY_BE_TOOL_OUTPUT: &str = "this is most like an answer, but it may be a tool's output; check it";

/// A member whose strings could be prose.
struct Strings<'a> {
    /// The place of its kind.
    place: usize,
    kind: &'a Kind<'a>,
    pointer: &'a str,
    /// Those that are not empty.
    all: Vec<(Sample<'a>, &'a str)>,
}

pub(super) fn guesses(kinds: &[Kind<'_>]) -> Vec<Guess> {
    let is_reasoning =
        |it: &Strings<'_>| mentions(&it.kind.name, words::REASONING) || mentions(it.pointer, words::REASONING);
    let (reasoning, text): (Vec<_>, Vec<_>) = candidates(kinds).into_iter().partition(is_reasoning);
    let mut guesses = likeliest(&text, kinds).map(|best| of_answer(best, &text, kinds)).unwrap_or_default();
    guesses.extend(likeliest(&reasoning, kinds).map(|best| best.guess("reasoning", "by its name")));
    guesses
}

/// A member in which the events that are read as the answer differ, as they would if some were another speaker's.
pub(super) fn unexplained_member(kinds: &[Kind<'_>], guesses: &[Guess]) -> Option<String> {
    let of_answer = Vec::from_iter(guesses.iter().filter(|guess| guess.key.starts_with("text")));
    let samples = Vec::from_iter(of_answer.iter().flat_map(|guess| kinds[guess.kind].samples.iter().copied()));
    // A state that only opens or closes the answer is no speaker.
    let is_an_edge = |sample: &Sample<'_>, word: &str| {
        let is_last = || !samples.iter().any(|other| other.stream == sample.stream && other.before > sample.before);
        mentions(word, words::START) || (mentions(word, words::END) && is_last())
    };
    let varies = |pointer: &String| {
        let words = samples.iter().filter_map(|sample| Some((sample, sample.event.at(pointer)?.as_str()?)));
        let inner = words.filter(|(sample, word)| !is_an_edge(sample, word));
        let seen = BTreeSet::from_iter(inner.map(|(sample, word)| (sample.stream, word)));
        let streams = BTreeSet::from_iter(seen.iter().map(|(stream, _)| stream));
        seen.len() > streams.len() && seen.iter().all(|(_, word)| words::is_name(word))
    };
    let is_text = |pointer: &str| of_answer.iter().any(|guess| guess.value.pointers().contains(&pointer));
    let may_be_a_role = |pointer: &String| !is_text(pointer) && !words::ends_in(pointer, &["id", "uuid", "reason"]);
    pointers_of(&samples).into_iter().filter(may_be_a_role).find(varies)
}

fn candidates<'a>(kinds: &'a [Kind<'a>]) -> Vec<Strings<'a>> {
    let is_marked = |kind: &Kind<'_>, word| !kind.tests.is_empty() && words::ends_in(&kind.name, word);
    // A special token, such as the one that ends a sequence, is no text.
    let may_speak = |kind: &Kind<'_>| {
        !kind.is_error() && !kind.is_about_tools() && !is_marked(kind, words::PERSON) && !is_marked(kind, &["special"])
    };
    let mut found = Vec::new();
    for (place, kind) in kinds.iter().enumerate().filter(|(_, kind)| may_speak(kind)) {
        if kind.is_plain_text() {
            let all = kind.samples.iter().filter_map(|sample| Some((*sample, sample.event.text.as_deref()?))).collect();
            found.push(Strings { place, kind, pointer: "", all });
            continue;
        }
        let may_be_prose = |pointer: &&String| {
            !words::ends_in(pointer, words::NOT_PROSE)
                && !mentions(pointer, words::TOOL)
                && !mentions(pointer, words::ERROR)
                && kind.values(pointer).all(Value::is_string)
        };
        for pointer in kind.pointers.iter().filter(may_be_prose) {
            let all = kind.samples.iter().filter_map(|sample| Some((*sample, sample.event.at(pointer)?.as_str()?)));
            found.push(Strings { place, kind, pointer, all: all.collect() });
        }
    }
    found.iter_mut().for_each(|strings| strings.all.retain(|(_, string)| !string.is_empty()));
    found.retain(|strings| !strings.all.is_empty());
    found
}

/// Of equals, the first is taken.
fn likeliest<'a>(candidates: &'a [Strings<'a>], kinds: &[Kind<'_>]) -> Option<&'a Strings<'a>> {
    let rated = candidates.iter().rev().map(|strings| (strings.likelihood(kinds), strings));
    rated.max_by(|(one, _), (other, _)| one.total_cmp(other)).map(|(_, strings)| strings)
}

/// The guess for the likeliest strings, and for those that repeat them or go on with them.
fn of_answer(best: &Strings<'_>, all: &[Strings<'_>], kinds: &[Kind<'_>]) -> Vec<Guess> {
    // Where one event has both a piece and the text so far, the pieces are the answer.
    let is_twin = |other: &&Strings<'_>| other.place == best.place && !other.grows() && best.repeats(other);
    let answer = all.iter().find(|other| best.grows() && is_twin(other)).unwrap_or(best);
    let (key, why) = match answer.grows() {
        true => ("text_so_far", "each of these strings begins with the one before"),
        false => ("text", "of all strings, these look most like the pieces of an answer"),
    };
    let mut guesses = vec![answer.guess(key, if answer.may_be_tool_output(kinds) { MAY_BE_TOOL_OUTPUT } else { why })];
    for other in all.iter().filter(|other| (other.place, other.pointer) != (answer.place, answer.pointer)) {
        let is_sibling = other.pointer == answer.pointer && other.kind.said == answer.kind.said;
        let guess = match other.repeats(answer) {
            true if other.place != answer.place => other.guess("full_text", "it repeats the text that came before it"),
            true if other.grows() => other.guess("text_so_far", "it repeats the pieces so far"),
            false if is_sibling && !other.may_be_tool_output(kinds) => other.guess(key, "it is where the answer is"),
            _ => continue,
        };
        if !guesses.iter().any(|earlier| (earlier.kind, earlier.key) == (guess.kind, guess.key)) {
            guesses.push(guess);
        }
    }
    guesses
}

impl Strings<'_> {
    fn guess(&self, key: &'static str, why: &'static str) -> Guess {
        Guess { kind: self.place, key, value: Setting::Pointer(self.pointer.to_owned()), why }
    }

    /// An answer has many strings that differ, with spaces in them.
    fn likelihood(&self, kinds: &[Kind<'_>]) -> f64 {
        let distinct: BTreeSet<_> = self.all.iter().map(|(_, string)| *string).collect();
        let name = &self.kind.name;
        let signs = [
            (words::ends_in(self.pointer, words::TEXT), 4.0),
            (mentions(name, words::TEXT), 2.0),
            (distinct.iter().any(|string| string.trim() != *string) || self.grows(), 3.0),
            (mentions(name, words::END) || mentions(name, words::START), 0.1),
            (self.may_be_tool_output(kinds), 0.1),
        ];
        signs.iter().filter(|(shows, _)| *shows).map(|(_, weight)| weight).product::<f64>() * distinct.len() as f64
    }

    /// Whether most of them begin with the one before in their stream. A tool call may start them anew.
    fn grows(&self) -> bool {
        let pairs = self.all.windows(2).filter(|pair| pair[0].0.stream == pair[1].0.stream && pair[0].1 != pair[1].1);
        pairs.clone().filter(|pair| pair[1].1.starts_with(pair[0].1)).count() * 2 > pairs.count()
    }

    /// Whether each of them that comes after some of `answer` is all of that so far, or its last pieces.
    fn repeats(&self, answer: &Self) -> bool {
        /// Comparing each with all before it would take long in a long capture.
        const COMPARED: usize = 8;
        let is_cumulative = answer.grows();
        let verdict = |(sample, string): &(Sample<'_>, &str)| {
            let is_earlier =
                |(other, _): &&(Sample<'_>, &str)| other.stream == sample.stream && other.before <= sample.before;
            let pieces = Vec::from_iter(answer.all.iter().filter(is_earlier).map(|(_, piece)| *piece));
            let (last, string) = (pieces.last()?.trim(), string.trim());
            let so_far = if is_cumulative { last.to_owned() } else { pieces.concat() };
            Some(so_far.trim() == string || (so_far.trim_end().ends_with(string) && string.len() > last.len()))
        };
        let verdicts = Vec::from_iter(self.all.iter().take(COMPARED).filter_map(verdict));
        !verdicts.is_empty() && !verdicts.contains(&false)
    }

    /// Whether some of their events are a tool's, or they are named as an output or always come right after a call.
    fn may_be_tool_output(&self, kinds: &[Kind<'_>]) -> bool {
        let of_tools = || kinds.iter().filter(|kind| kind.is_about_tools());
        let follows_one = |(own, _): &(Sample<'_>, &str)| {
            of_tools().flat_map(|kind| &kind.samples).any(|it| it.stream == own.stream && it.before + 1 == own.before)
        };
        let is_named_so = mentions(&self.kind.name, words::OUTPUT) || words::ends_in(self.pointer, words::OUTPUT);
        self.all.iter().any(|(sample, _)| self.kind.shows_tool(sample))
            || (is_named_so && of_tools().any(|tool| self.kind.follows(tool)))
            || self.all.iter().all(follows_one)
    }
}
