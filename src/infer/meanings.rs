//! Dividing a kind of event whose meaning depends on a value in it: a flag, a state or a role.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::kinds::{Kind, Sample, Test, pointers_of};
use super::words::{self, mentions, rank};

/// How many values may tell one kind from the rest.
const MOST_TESTS: usize = 2;
/// A member with more values than this is no state or role.
const MOST_VALUES: usize = 12;

/// What a value says of its event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Usual,
    Flagged,
    OfTool,
    OfPerson,
    Reasoning,
    Ended,
    Failed,
}

/// The events in which a member has one meaning.
#[derive(Default)]
struct Group<'a> {
    values: Vec<Value>,
    samples: Vec<Sample<'a>>,
}

/// `kind`, or the kinds that it is made of.
pub(super) fn divided(kind: Kind<'_>) -> Vec<Kind<'_>> {
    if mentions(&kind.name, words::TOOL) {
        return apart_from_repeats(kind);
    }
    if kind.tests.len() == MOST_TESTS {
        return vec![kind];
    }
    // A member beside an event's own matters only if the event has words to be taken in one way or another.
    let has_words = kind.pointers.iter().any(|it| kind.values(it).any(|it| it.as_str().is_some_and(is_prose)));
    let pointers = if has_words && kind.member.is_some() { pointers_of(&kind.samples) } else { kind.pointers.clone() };
    let groups_at = |pointer| groups_by_end_mark(&kind, pointer).or_else(|| groups_by(&kind, pointer));
    let Some((pointer, groups)) = pointers.iter().find_map(|pointer| Some((pointer, groups_at(pointer)?))) else {
        return vec![kind];
    };
    groups.into_iter().map(|(meaning, group)| part(&kind, pointer, meaning, group)).flat_map(divided).collect()
}

/// A tool's kind, divided where each call comes twice: once with a flag such as `partial`, and once without.
fn apart_from_repeats(kind: Kind<'_>) -> Vec<Kind<'_>> {
    let Some(id) = kind.member(words::CALL_ID, Value::is_string) else { return vec![kind] };
    let has_each_call = |group: &Group<'_>| {
        let own = HashSet::<_>::from_iter(group.samples.iter().filter_map(|sample| sample.event.at(id)));
        kind.values(id).all(|id| own.contains(id))
    };
    let by_flag = |pointer: String| {
        let groups = groups_by(&kind, &pointer)?;
        (groups.contains_key(&Meaning::Flagged) && groups.values().all(has_each_call)).then_some((pointer, groups))
    };
    let Some((pointer, groups)) = pointers_of(&kind.samples).into_iter().find_map(by_flag) else { return vec![kind] };
    groups.into_iter().map(|(meaning, group)| part(&kind, &pointer, meaning, group)).collect()
}

fn is_prose(text: &str) -> bool {
    text.contains(char::is_whitespace)
}

/// The two groups of a member that is an object, but is `true` in the event that ends a turn.
fn groups_by_end_mark<'a>(kind: &Kind<'a>, pointer: &str) -> Option<BTreeMap<Meaning, Group<'a>>> {
    let is_object = |sample: &Sample<'_>| sample.event.at(pointer).is_some_and(Value::is_object);
    let is_end_mark = |sample: &Sample<'_>| sample.after == 0 && sample.event.at(pointer) == Some(&Value::Bool(true));
    let (usual, marks): (Vec<_>, Vec<_>) = kind.samples.iter().copied().partition(is_object);
    if usual.is_empty() || marks.is_empty() || !marks.iter().all(is_end_mark) {
        return None;
    }
    let usual = Group { values: vec![json!({"not": true})], samples: usual };
    let marks = Group { values: vec![true.into()], samples: marks };
    Some(BTreeMap::from([(Meaning::Usual, usual), (Meaning::Ended, marks)]))
}

/// The groups that the member at `pointer` makes, if it makes several.
fn groups_by<'a>(kind: &Kind<'a>, pointer: &str) -> Option<BTreeMap<Meaning, Group<'a>>> {
    let names_a_tool = |value: &Value| value.as_str().is_some_and(|word| ["tool", "tools"].contains(&word));
    // Whatever a member is called, it is a role if one of its values is a tool's.
    let is_role = !words::ends_in(pointer, words::TEXT)
        && kind.samples.iter().any(|sample| sample.event.at(pointer).is_some_and(names_a_tool));
    let is_of_a_call = pointer.rsplit_once('/').is_some_and(|(outer, _)| mentions(outer, words::TOOL));
    let mut groups = BTreeMap::<Meaning, Group<'a>>::new();
    for sample in kind.samples.iter().filter(|_| !is_of_a_call) {
        let found = sample.event.at(pointer).filter(|_| sample.event.is_set(pointer));
        let meaning = found.map_or(Some(Meaning::Usual), |value| meaning_of(pointer, value, is_role))?;
        let is_any = rank(pointer, words::OF_A_TOOL).is_some();
        let value = found.map_or(false.into(), |value| if is_any { "*".into() } else { value.clone() });
        let group = groups.entry(meaning).or_default();
        group.samples.push(*sample);
        if !group.values.contains(&value) {
            (group.values.len() < MOST_VALUES).then(|| group.values.push(value))?;
        }
    }
    (groups.len() > 1).then_some(groups)
}

/// `None` if the member is no flag, state or role.
fn meaning_of(pointer: &str, value: &Value, is_role: bool) -> Option<Meaning> {
    let is = |known| rank(pointer, known).is_some();
    if is(words::OF_A_TOOL) {
        return Some(Meaning::OfTool);
    }
    if value.is_boolean() {
        return is(words::FLAG).then_some(Meaning::Flagged);
    }
    if value.is_i64() {
        return is(words::ERROR_CODE).then_some(if *value == 0 || *value == 200 {
            Meaning::Usual
        } else {
            Meaning::Failed
        });
    }
    let is_role = is_role || is(words::ROLE);
    let word = value.as_str().filter(|word| words::is_name(word) && (is_role || is(words::STATE)))?;
    let meanings = [
        (words::TOOL, Meaning::OfTool),
        (words::TOOL_ROLE, Meaning::OfTool),
        (words::PERSON, Meaning::OfPerson),
        (words::REASONING, Meaning::Reasoning),
        (words::ERROR, Meaning::Failed),
        (words::END, Meaning::Ended),
        (words::SUCCESS, Meaning::Ended),
    ];
    Some(meanings.iter().find(|(known, _)| mentions(word, known)).map_or(Meaning::Usual, |(_, meaning)| *meaning))
}

/// The kind of one group. Its name has the word that the guesses go by.
fn part<'a>(whole: &Kind<'a>, pointer: &str, meaning: Meaning, Group { values, samples }: Group<'a>) -> Kind<'a> {
    let word = match meaning {
        Meaning::Usual => None,
        Meaning::Flagged => pointer.rsplit('/').next(),
        Meaning::OfTool => Some("tool"),
        Meaning::OfPerson => Some("user"),
        Meaning::Reasoning => Some("reasoning"),
        Meaning::Ended => Some("done"),
        Meaning::Failed => Some("failed"),
    };
    let name = word.map_or_else(|| whole.name.clone(), |word| format!("{}-{word}", whole.name));
    let mut pointers = pointers_of(&samples);
    pointers.retain(|own| whole.pointers.contains(own));
    let tests = whole.tests.iter().cloned().chain([Test { pointer: pointer.to_owned(), values }]).collect();
    Kind { name, tests, samples, pointers, member: whole.member.clone(), said: whole.said.clone() }
}
