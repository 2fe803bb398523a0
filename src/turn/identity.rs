//! Following the id that every event of an answer repeats, in the dialects that have no opening event.

use crate::json::Json;

#[derive(Default)]
pub(crate) struct Identity {
    id: String,
    /// Events in a row that had this id.
    held_for: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IdentityChange {
    /// The id before it stood on one event only. A server that makes an id for each event does so all along.
    Restless,
    /// The id had held until now, so this may be a retry.
    AfterHolding,
}

impl Identity {
    /// Takes the id of the next event, and says how it changed, if it did.
    #[inline]
    pub(crate) fn follow(&mut self, id: Json<'_>) -> Option<IdentityChange> {
        if id.is(&self.id) || !id.is_text() {
            self.held_for += 1;
            return None;
        }
        let is_first = self.id.is_empty();
        let change = if self.held_for > 1 { IdentityChange::AfterHolding } else { IdentityChange::Restless };
        *self = Self { id: id.as_str().unwrap_or_default().into_owned(), held_for: 1 };
        (!is_first).then_some(change)
    }
}
