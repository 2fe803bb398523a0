//! A spoken answer, which may end without a finish reason.

use crate::json::Json;

#[derive(Default)]
pub(super) struct Audio {
    has_id: bool,
    has_data: bool,
    has_transcript: bool,
    /// The latest delta had only `expires_at`.
    has_expired: bool,
}

impl Audio {
    /// Reads the `audio` of one delta, or that it had none.
    #[inline]
    pub(super) fn read(&mut self, audio: Option<Json<'_>>) {
        self.has_expired = false;
        let Some(audio) = audio else { return };
        let [id, data, transcript, expiry] = audio.pick(["id", "data", "transcript", "expires_at"]);
        self.has_id |= id.is_some();
        self.has_data |= data.is_some();
        self.has_transcript |= transcript.is_some();
        self.has_expired = expiry.is_some() && id.or(data).or(transcript).is_none();
    }

    /// Whether the Node SDK takes the choice as finished.
    pub(super) fn has_ended(&self) -> bool {
        self.has_expired && self.has_id && self.has_data && self.has_transcript
    }
}
