//! How the bytes travel.

use std::collections::{BTreeSet, HashMap};

use strum::{EnumMessage, EnumString, IntoStaticStr, VariantArray};

use crate::model::dice::Dice;

/// Where a body is cut into the pieces that a reader receives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Delivery {
    #[default]
    Whole,
    #[strum(message = "Each event arrives on its own.")]
    ByEvent,
    #[strum(message = "The bytes arrive one at a time.")]
    ByteByByte,
    #[strum(message = "A read ends inside each character of several bytes.")]
    SplitInCharacter,
    #[strum(message = "A read ends between each CR and its LF.")]
    SplitInCrlf,
    #[strum(message = "Reads end at random places.")]
    RandomSplits,
}

impl Delivery {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// What it does, in a sentence. Nothing, for the plain one.
    pub(crate) fn description(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }

    /// The offsets at which to cut a body made of these frames.
    pub(crate) fn splits(self, frames: &[Vec<u8>], seed: u64) -> Vec<usize> {
        let body = frames.concat();
        let mut splits: Vec<usize> = match self {
            Self::Whole => Vec::new(),
            Self::ByEvent => ends(frames.iter().map(Vec::len), body.len()),
            Self::ByteByByte => (1..body.len()).collect(),
            Self::SplitInCharacter => (1..body.len()).filter(|at| body[*at] & 0xC0 == 0x80).collect(),
            Self::SplitInCrlf => (1..body.len()).filter(|at| body[at - 1..].starts_with(b"\r\n")).collect(),
            Self::RandomSplits => {
                let mut dice = Dice::new(seed);
                let longest = 64.max(body.len() / 32);
                ends(std::iter::repeat_with(|| 1 + dice.below(longest)), body.len())
            }
        };
        splits.dedup();
        splits
    }
}

/// The most splits of a body that are all kept apart, and the most of each kind when it has more.
const ALL_APART: usize = 64;
const APART_OF_A_KIND: usize = 12;
/// A split this near the start of a line may be in the name of its field.
const FIELD_NAME: usize = "event: ".len();

/// What a split falls in. A reader that mishandles one split mostly does so with each of its kind.
#[derive(PartialEq, Eq, Hash)]
enum SplitKind {
    Character { byte_before: u32 },
    Crlf,
    BeforeLineEnd,
    BetweenLineEnds,
    AfterLineEnd,
    FieldName,
    Escape,
    Line,
}

impl SplitKind {
    fn at(body: &[u8], at: usize) -> Self {
        let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
        let near = &body[at.saturating_sub(FIELD_NAME)..at];
        match (body[at - 1], body[at]) {
            (before, 0x80..0xC0) => Self::Character { byte_before: before.leading_ones() },
            (b'\r', b'\n') => Self::Crlf,
            (b'\r' | b'\n', b'\r' | b'\n') => Self::BetweenLineEnds,
            (_, b'\r' | b'\n') => Self::BeforeLineEnd,
            (b'\r' | b'\n', _) => Self::AfterLineEnd,
            _ if at <= FIELD_NAME || near.iter().any(is_line_end) => Self::FieldName,
            _ if near.contains(&b'\\') => Self::Escape,
            _ => Self::Line,
        }
    }
}

/// The splits at which a server waits for its client to read, so that the pieces cannot merge on their way.
///
/// Each wait takes a millisecond or more. So of many splits, these are some of each kind, spread over the body.
pub(crate) fn kept_apart(body: &[u8], splits: &[usize]) -> BTreeSet<usize> {
    let inside = splits.iter().copied().filter(|at| (1..body.len()).contains(at));
    if splits.len() <= ALL_APART {
        return inside.collect();
    }
    let mut by_kind: HashMap<SplitKind, Vec<usize>> = HashMap::new();
    inside.for_each(|at| by_kind.entry(SplitKind::at(body, at)).or_default().push(at));
    let spread = |alike: Vec<usize>| {
        // Half are the first ones, since a fixed stride could miss every line of one sort.
        let (first, rest) = alike.split_at(alike.len().min(APART_OF_A_KIND / 2));
        let stride = rest.len().div_ceil(APART_OF_A_KIND / 2).max(1);
        Vec::from_iter(first.iter().chain(rest.iter().rev().step_by(stride)).copied())
    };
    by_kind.into_values().flat_map(spread).collect()
}

/// Where pieces of these lengths end, inside a body of `total` bytes.
pub(crate) fn ends(lengths: impl Iterator<Item = usize>, total: usize) -> Vec<usize> {
    let running = lengths.scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    running.skip_while(|end| *end == 0).take_while(|end| *end < total).collect()
}
