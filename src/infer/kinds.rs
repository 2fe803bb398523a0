//! Sorting events into kinds: by their names, by a tag in their data, or by the members that they have.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::stream::{Event, Stream};
use super::words;
use crate::wire::sse::DEFAULT_NAME;

/// The most kinds, and the most pointers of one, that are looked at.
const MOST_KINDS: usize = 200;
const MOST_POINTERS: usize = 400;

/// One event, and where it stood.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub(super) event: &'a Event,
    pub(super) stream: usize,
    /// How many events came before it, and after it.
    pub(super) before: usize,
    pub(super) after: usize,
}

impl Sample<'_> {
    /// What tells it from every other sample.
    pub(super) fn place(&self) -> [usize; 2] {
        [self.stream, self.before]
    }
}

/// The events of one kind.
#[derive(Clone)]
pub(super) struct Kind<'a> {
    pub(super) name: String,
    /// The member whose presence tells the kind, if no name or tag does.
    pub(super) member: Option<String>,
    /// What tells it from the other events with its name, tag or member.
    pub(super) tests: Vec<Test>,
    /// The name, or the tag, that its events have.
    pub(super) said: String,
    pub(super) samples: Vec<Sample<'a>>,
    /// The pointers at which any of them has a value, the outer ones first.
    pub(super) pointers: Vec<String>,
}

/// A member has one of these values, as `when` writes them.
#[derive(Clone)]
pub(super) struct Test {
    pub(super) pointer: String,
    pub(super) values: Vec<Value>,
}

pub(super) fn samples(streams: &[Stream]) -> Vec<Sample<'_>> {
    let mut all = Vec::new();
    for (stream, Stream { events, .. }) in streams.iter().enumerate() {
        let sample = |(before, event)| Sample { event, stream, before, after: events.len() - before - 1 };
        all.extend(events.iter().enumerate().map(sample));
    }
    all
}

pub(super) fn pointers_of(samples: &[Sample<'_>]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let all = samples.iter().flat_map(|sample| sample.event.pointers());
    let mut pointers: Vec<_> = all.filter(|pointer| seen.insert(pointer.clone())).take(MOST_POINTERS).collect();
    pointers.sort_by_key(|pointer| pointer.matches('/').count());
    pointers
}

fn is_member(pointer: &str) -> bool {
    pointer.matches('/').count() == 1
}

/// The member in which events say their kind, if it tells more of them apart than their names do.
pub(super) fn tag(samples: &[Sample<'_>]) -> Option<String> {
    let objects = samples.iter().filter(|sample| sample.event.at("").is_some_and(Value::is_object)).count();
    let is_tag = |pointer: &String| {
        let tagged: Vec<_> =
            samples.iter().filter_map(|sample| Some((sample.event, sample.event.at(pointer)?))).collect();
        let names: BTreeSet<_> = tagged.iter().map(|(event, _)| &event.name).collect();
        let tags: BTreeSet<_> = tagged.iter().map(|(_, tag)| tag.as_str()).collect();
        // Without a telling name, it takes a value that always comes with the same other members.
        let members = |event: &Event| Vec::from_iter(event.pointers().into_iter().filter(|pointer| is_member(pointer)));
        let decides_shape = || {
            let shapes: BTreeSet<_> = tagged.iter().map(|(event, _)| members(event)).collect();
            let pairs: BTreeSet<_> = tagged.iter().map(|(event, tag)| (tag.as_str(), members(event))).collect();
            shapes.len() > 1 && pairs.len() == tags.len() && tags.len() < tagged.len() && tags.len() <= 2 * shapes.len()
        };
        tagged.len() * 3 > objects * 2
            && tags.iter().all(|tag| tag.is_some_and(words::is_name))
            && tags.len() > names.len()
            && (words::rank(pointer, words::TAG).is_some()
                || (!words::mentions(pointer, words::TEXT) && decides_shape()))
    };
    let mut candidates = pointers_of(samples);
    candidates.retain(|pointer| is_member(pointer));
    candidates.sort_by_key(|pointer| words::rank(pointer, words::TAG).unwrap_or(usize::MAX));
    candidates.into_iter().find(is_tag)
}

/// The kinds that the events say they are of, in the order in which they first come.
pub(super) fn said<'a>(samples: &[Sample<'a>], tag: Option<&str>) -> Vec<Kind<'a>> {
    let mut by_name: BTreeMap<&str, Vec<Sample<'a>>> = BTreeMap::new();
    for sample in samples {
        let tagged = tag.and_then(|tag| sample.event.at(tag)?.as_str());
        by_name.entry(tagged.or(sample.event.name.as_deref()).unwrap_or(DEFAULT_NAME)).or_default().push(*sample);
    }
    by_name.retain(|name, _| !name.contains(char::is_control));
    let kind = |(name, samples): (&str, Vec<_>)| {
        let mut pointers = pointers_of(&samples);
        pointers.retain(|pointer| Some(pointer.as_str()) != tag);
        Kind { name: name.to_owned(), member: None, tests: Vec::new(), said: name.to_owned(), samples, pointers }
    };
    let mut kinds: Vec<_> = by_name.into_iter().take(MOST_KINDS).map(kind).collect();
    kinds.sort_by_key(|kind| kind.samples[0].before);
    kinds
}

/// One kind for each member of events that do not say theirs. An event is then of several.
pub(super) fn by_member<'a>(samples: &[Sample<'a>]) -> Vec<Kind<'a>> {
    let pointers = pointers_of(samples);
    let is_union = |outer: &&String| {
        let objects = Vec::from_iter(samples.iter().filter_map(|sample| sample.event.at(outer)?.as_object()));
        let names = BTreeSet::from_iter(objects.iter().flat_map(|object| object.keys()));
        is_member(outer) && names.len() > 1 && objects.iter().all(|object| object.len() == 1)
    };
    // In an envelope, such as JSON-RPC's `result`, the one member inside tells the kind.
    let unions = Vec::from_iter(pointers.iter().filter(is_union));
    let tells_kind = |pointer: &&String| match pointer.rsplit_once('/') {
        Some(("", _)) => !unions.contains(pointer),
        Some((outer, _)) => unions.iter().any(|union| *union == outer),
        None => false,
    };
    pointers
        .iter()
        .filter(tells_kind)
        .filter_map(|member| having(samples, &pointers, member))
        .take(MOST_KINDS)
        .collect()
}

/// One kind for each object deep inside the events that is named as a tool's call or result.
pub(super) fn of_inner_tools<'a>(kinds: &[Kind<'a>]) -> Vec<Kind<'a>> {
    let inner = |kind: &Kind<'a>| {
        let is_tool = |pointer: &&String| {
            let own_name = pointer.rsplit('/').next().unwrap_or_default();
            let has_members = |value: &Value| value.as_object().is_some_and(|members| !members.is_empty());
            words::mentions(own_name, words::TOOL) && kind.values(pointer).all(has_members)
        };
        let members = kind.pointers.iter().filter(is_tool).filter(|_| !words::mentions(&kind.name, words::TOOL));
        Vec::from_iter(members.filter_map(|member| having(&kind.samples, &kind.pointers, member)))
    };
    let mut names = BTreeSet::from_iter(kinds.iter().map(|kind| kind.name.clone()));
    let of_members = kinds.iter().filter(|kind| kind.member.is_some());
    of_members.flat_map(inner).filter(|kind| names.insert(kind.name.clone())).take(MOST_KINDS).collect()
}

/// The kind of the events that have `member`.
fn having<'a>(samples: &[Sample<'a>], pointers: &[String], member: &str) -> Option<Kind<'a>> {
    let samples: Vec<_> = samples.iter().copied().filter(|sample| sample.event.is_set(member)).collect();
    let pointers = pointers.iter().filter(|pointer| is_inside(pointer, member)).cloned().collect();
    let name = member.rsplit('/').next()?.to_owned();
    let (member, tests, said) = (Some(member.to_owned()), Vec::new(), String::new());
    (!samples.is_empty() && words::is_name(&name)).then_some(Kind { name, member, tests, said, samples, pointers })
}

fn is_inside(pointer: &str, member: &str) -> bool {
    pointer.strip_prefix(member).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Kind<'_> {
    /// Whether its data is text, some of which may happen to be JSON.
    pub(super) fn is_plain_text(&self) -> bool {
        let is_text = |sample: &Sample<'_>| sample.event.json.is_none() && sample.event.text.is_some();
        let has_object = |sample: &Sample<'_>| sample.event.at("").is_some_and(Value::is_object);
        self.samples.iter().filter(|sample| is_text(sample)).count()
            > self.samples.iter().filter(|sample| has_object(sample)).count()
    }

    /// Whether its name says so, or each of its events has a member that only a tool's have.
    pub(super) fn is_about_tools(&self) -> bool {
        words::mentions(&self.name, words::TOOL) || self.samples.iter().all(|sample| self.shows_tool(sample))
    }

    pub(super) fn shows_tool(&self, sample: &Sample<'_>) -> bool {
        let is_sign = |pointer: &String| match sample.event.at(pointer).and_then(Value::as_str) {
            Some(role) if words::rank(pointer, words::ROLE).is_some() => words::mentions(role, &["tool", "function"]),
            Some(id) => !id.is_empty() && words::rank(pointer, words::OF_A_TOOL).is_some(),
            None => false,
        };
        self.pointers.iter().filter(|pointer| pointer.matches('/').count() <= 2).any(is_sign)
    }

    pub(super) fn is_error(&self) -> bool {
        let is_code_zero = self.member.as_ref().is_some_and(|member| self.values(member).all(|code| *code == 0));
        let is_named_so = words::mentions(&self.name, words::ERROR) && !is_code_zero;
        (is_named_so || self.is_last_word_of_an_error()) && !self.is_about_tools()
    }

    /// Where a name is one character it says nothing, and only the string that ends a capture can.
    fn is_last_word_of_an_error(&self) -> bool {
        let tells_of_one = |sample: &Sample<'_>| {
            sample.event.at("").and_then(Value::as_str).is_some_and(|text| words::mentions(text, words::ERROR))
        };
        self.name.len() == 1 && self.is_always_last() && self.samples.iter().all(tells_of_one)
    }

    /// Whether it is told apart by a member beside its own, which then has a kind too.
    pub(super) fn is_part_of_another(&self) -> bool {
        self.member.as_ref().is_some_and(|own| self.tests.last().is_some_and(|test| !is_inside(&test.pointer, own)))
    }

    /// Whether the two are the very same events.
    pub(super) fn coincides_with(&self, other: &Self) -> bool {
        self.samples.iter().map(Sample::place).eq(other.samples.iter().map(Sample::place))
    }

    pub(super) fn has_data(&self) -> bool {
        self.samples.iter().any(|sample| sample.event.text.is_some())
    }

    pub(super) fn values(&self, pointer: &str) -> impl Iterator<Item = &Value> {
        self.samples.iter().filter_map(move |sample| sample.event.at(pointer))
    }

    /// The member with the likeliest of these names, all of whose values fit.
    pub(super) fn member(&self, names: &[&str], fits: impl Fn(&Value) -> bool) -> Option<&str> {
        self.member_that(names, |pointer| self.values(pointer).all(&fits))
    }

    /// The same, where `fits` judges the member's pointer.
    pub(super) fn member_that(&self, names: &[&str], fits: impl Fn(&str) -> bool) -> Option<&str> {
        let ranked = self.pointers.iter().filter_map(|pointer| Some((words::rank(pointer, names)?, pointer.as_str())));
        ranked.filter(|(_, pointer)| fits(pointer)).min_by_key(|(rank, _)| *rank).map(|(_, pointer)| pointer)
    }

    /// Whether it comes at most once in a stream.
    pub(super) fn is_single(&self) -> bool {
        self.samples.windows(2).all(|pair| pair[0].stream != pair[1].stream)
    }

    pub(super) fn is_always_last(&self) -> bool {
        self.samples.iter().all(|sample| sample.after == 0)
    }

    /// Whether any of its events comes after one of `other`'s.
    pub(super) fn follows(&self, other: &Self) -> bool {
        let firsts: BTreeMap<_, _> = other.samples.iter().rev().map(|sample| (sample.stream, sample.before)).collect();
        self.samples.iter().any(|sample| firsts.get(&sample.stream).is_some_and(|first| sample.before > *first))
    }
}
