//! The id of the request, which each event of some dialects repeats.

use super::pointer::Pointer;
use crate::json::{Json, Kind};
use crate::turn::{RequestId, Turn};

crate::model::rules! { RULES from Capture:
    ID_WRONG "request-id-wrong" Error {
        "An event does not have the id of the request that it answers.",
        "Clients throw, or take the event for another request's and drop it.",
        "Copy the request's id into every event, as the same string or number."
    }
}

/// Where the request is not known, the events are held to the id of the first.
#[derive(Default)]
pub(super) struct Envelopes {
    first_id: Option<RequestId>,
}

impl Envelopes {
    /// Only an event that `tells_of_failure` may have no id, since the server may have failed to read it.
    pub(super) fn check(&mut self, turn: &mut Turn, pointer: &Pointer, data: Json<'_>, tells_of_failure: bool) {
        let Some(id) = pointer.find(data).filter(|id| matches!(id.kind(), Kind::String | Kind::Number)) else {
            if !tells_of_failure {
                turn.flag(&ID_WRONG, data, format_args!("{pointer} is no string or number"));
            }
            return;
        };
        let given = RequestId::of(&id.to_value());
        let whose = if turn.request_id().is_some() { "request" } else { "first event" };
        if given != turn.request_id().unwrap_or(*self.first_id.get_or_insert(given)) {
            turn.flag(&ID_WRONG, id, format_args!("{pointer} is not that of the {whose}"));
        }
    }
}
