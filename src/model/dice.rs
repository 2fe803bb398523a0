//! Seeded choices that are the same on every platform.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub(crate) enum Dice<'a> {
    Seeded(Box<ChaCha8Rng>),
    /// Choices read from a fuzzer's bytes. When they run out, each choice is the first, which is the simplest.
    #[cfg_attr(not(any(feature = "proptest", feature = "arbitrary")), allow(dead_code))]
    Given(&'a [u8]),
}

impl Dice<'_> {
    pub(crate) fn new(seed: u64) -> Self {
        Self::Seeded(Box::new(ChaCha8Rng::seed_from_u64(seed)))
    }

    /// A number from 0 up to, and without, `bound`.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        let roll = match self {
            Self::Seeded(rng) => u64::from(rng.next_u32()),
            Self::Given(bytes) => bytes.split_off_first().map_or(0, |byte| u64::from(*byte)),
        };
        (roll % bound.max(1) as u64) as usize
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// From one to `most` of what `make` gives.
    pub(crate) fn some<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..=self.below(most)).map(|_| make(self)).collect()
    }
}
