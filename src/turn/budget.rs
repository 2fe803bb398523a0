//! The memory that one stream may take.

use serde_json::Value;

use crate::json::Json;
use crate::model::{Limit, LimitExceeded, Limits};

/// What one kept string or record costs beyond its bytes.
pub(super) const OVERHEAD: usize = 64;

/// What the transcript gets of text, reasoning and events, which no rule needs.
pub(super) enum Keeping {
    /// All, so that too much of it is past the content limit.
    All,
    /// As much as fits in `room` more bytes.
    Start {
        room: u64,
    },
    /// The start has been kept.
    NoMore,
    Nothing,
}

pub(super) struct Budget {
    pub(super) keeping: Keeping,
    pub(super) limits: Limits,
    spent: u64,
    pub(super) exceeded: Option<LimitExceeded>,
}

impl Budget {
    pub(super) fn new(limits: Limits) -> Self {
        Self { keeping: Keeping::All, limits, spent: 0, exceeded: None }
    }

    /// Counts `bytes` against the content limit, and says whether they fit.
    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> bool {
        self.spent += bytes as u64;
        self.allows(Limit::Content, self.spent, self.limits.content)
    }

    /// Says whether `bytes` of text, reasoning or events are to go into the transcript.
    #[inline]
    pub(super) fn keeps(&mut self, bytes: usize) -> bool {
        match self.keeping {
            Keeping::All => self.charge(bytes),
            Keeping::Start { room } => {
                let left = room.checked_sub(bytes as u64);
                self.keeping = left.map_or(Keeping::NoMore, |room| Keeping::Start { room });
                left.is_some()
            }
            Keeping::NoMore | Keeping::Nothing => false,
        }
    }

    /// Says whether one more block, call or choice may open beside `open` others.
    pub(super) fn may_open(&mut self, open: usize) -> bool {
        self.allows(Limit::Open, open as u64 + 1, self.limits.open) && self.charge(4 * OVERHEAD)
    }

    pub(super) fn too_deep(&mut self) {
        self.exceeded.get_or_insert(LimitExceeded { limit: Limit::Depth, value: self.limits.depth });
    }

    /// A copy of `json` to keep, or null if it is absent.
    pub(super) fn value(&mut self, json: Option<Json<'_>>) -> Value {
        json.filter(|json| self.charge(json.weight())).map_or(Value::Null, Json::to_value)
    }

    /// A copy of a string to keep. `None` if it is absent or empty.
    pub(super) fn string(&mut self, json: Option<Json<'_>>) -> Option<String> {
        let text = json?.as_str()?;
        (!text.is_empty() && self.charge(text.len() + OVERHEAD)).then(|| text.into_owned())
    }

    #[inline]
    fn allows(&mut self, limit: Limit, used: u64, value: u64) -> bool {
        if used > value {
            self.exceeded.get_or_insert(LimitExceeded { limit, value });
        }
        used <= value
    }
}
