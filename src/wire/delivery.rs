//! How the bytes travel.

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

/// Where pieces of these lengths end, inside a body of `total` bytes.
pub(crate) fn ends(lengths: impl Iterator<Item = usize>, total: usize) -> Vec<usize> {
    let running = lengths.scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    running.skip_while(|end| *end == 0).take_while(|end| *end < total).collect()
}
