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

/// The events of one kind.
pub(super) struct Kind<'a> {
    pub(super) name: String,
    /// The member whose presence tells the kind, if no name or tag does.
    pub(super) when: Option<String>,
    pub(super) samples: Vec<Sample<'a>>,
    /// The pointers at which any of them has a value, the outer ones first.
    pub(super) pointers: Vec<String>,
}

pub(super) fn samples(streams: &[Stream]) -> Vec<Sample<'_>> {
    let mut all = Vec::new();
    for (stream, Stream { events, .. }) in streams.iter().enumerate() {
        let sample = |(before, event)| Sample { event, stream, before, after: events.len() - before - 1 };
        all.extend(events.iter().enumerate().map(sample));
    }
    all
}

fn pointers_of(samples: &[Sample<'_>]) -> Vec<String> {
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
        Kind { name: name.to_owned(), when: None, samples, pointers }
    };
    let mut kinds: Vec<_> = by_name.into_iter().take(MOST_KINDS).map(kind).collect();
    kinds.sort_by_key(|kind| kind.samples[0].before);
    kinds
}

/// One kind for each member of events that do not say theirs. An event is then of several.
pub(super) fn by_member<'a>(samples: &[Sample<'a>]) -> Vec<Kind<'a>> {
    let pointers = pointers_of(samples);
    let kind = |member: &String| {
        let samples: Vec<_> = samples.iter().copied().filter(|sample| sample.event.is_set(member)).collect();
        let is_inside = |pointer: &&String| *pointer == member || pointer.starts_with(&format!("{member}/"));
        let pointers = pointers.iter().filter(is_inside).cloned().collect();
        let name = member[1..].to_owned();
        (!samples.is_empty() && words::is_name(&name)).then(|| Kind {
            name,
            when: Some(member.clone()),
            samples,
            pointers,
        })
    };
    pointers.iter().filter(|pointer| is_member(pointer)).filter_map(kind).take(MOST_KINDS).collect()
}

impl Kind<'_> {
    /// Whether its data is text, some of which may happen to be JSON.
    pub(super) fn is_plain_text(&self) -> bool {
        let is_text = |sample: &Sample<'_>| sample.event.json.is_none() && sample.event.text.is_some();
        let has_object = |sample: &Sample<'_>| sample.event.at("").is_some_and(Value::is_object);
        self.samples.iter().filter(|sample| is_text(sample)).count()
            > self.samples.iter().filter(|sample| has_object(sample)).count()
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
