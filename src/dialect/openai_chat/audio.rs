//! A spoken answer, which may end without a finish reason.

use crate::json::Json;

const MEMBERS: [&str; 4] = ["id", "data", "transcript", "expires_at"];

#[derive(Default)]
pub(super) struct Audio {
    /// Which of [`MEMBERS`] have come.
    seen: [bool; 4],
    /// The latest delta had only `expires_at`.
    has_expired: bool,
}

impl Audio {
    /// Reads the `audio` of one delta, or that it had none.
    #[inline]
    pub(super) fn read(&mut self, audio: Option<Json<'_>>) {
        self.has_expired = false;
        let Some(audio) = audio else { return };
        let given = audio.pick(MEMBERS).map(|member| member.is_some());
        self.seen = std::array::from_fn(|place| self.seen[place] || given[place]);
        self.has_expired = given == [false, false, false, true];
    }

    /// Whether the Node SDK takes the choice as finished.
    pub(super) fn has_ended(&self) -> bool {
        self.has_expired && self.seen == [true; 4]
    }
}
