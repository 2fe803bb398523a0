//! How the bytes travel.

use crate::model::dice::Dice;

/// Where a body is cut into the pieces that a reader receives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Delivery {
    #[default]
    Whole,
    ByEvent,
    ByteByByte,
    SplitInCharacter,
    SplitInCrlf,
    RandomSplits,
}

impl Delivery {
    /// Each with its name and what it does.
    pub(crate) const ALL: [(Self, &'static str, &'static str); 6] = [
        (Self::Whole, "whole", ""),
        (Self::ByEvent, "by-event", "Each event arrives on its own."),
        (Self::ByteByByte, "byte-by-byte", "The bytes arrive one at a time."),
        (Self::SplitInCharacter, "split-in-character", "A read ends inside each character of several bytes."),
        (Self::SplitInCrlf, "split-in-crlf", "A read ends between each CR and its LF."),
        (Self::RandomSplits, "random-splits", "Reads end at random places."),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::ALL[self as usize].1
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

/// Where pieces of these lengths end, inside a body of `total` bytes.
pub(crate) fn ends(lengths: impl Iterator<Item = usize>, total: usize) -> Vec<usize> {
    let running = lengths.scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    running.skip_while(|end| *end == 0).take_while(|end| *end < total).collect()
}
