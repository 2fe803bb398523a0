//! The faults that dialects share.

mod calls;
mod cuts;
mod events;
mod eventstream;
mod http;
mod ndjson;
mod sse;

use super::fault::Fault;
use crate::wire::Wire;
pub(crate) use calls::empty_name;
pub(crate) use events::enlarge;

/// Those of any dialect that carries a model's turn.
pub(crate) fn of_turns() -> impl Iterator<Item = &'static Fault> {
    cuts::FAULTS.iter().chain(events::FAULTS).chain(calls::FAULTS)
}

/// Those of any dialect on `wire`.
pub(crate) fn of_wire(wire: Wire) -> impl Iterator<Item = &'static Fault> {
    let own = match wire {
        Wire::Sse => sse::FAULTS,
        Wire::Ndjson | Wire::Prefixed => ndjson::FAULTS,
        Wire::EventStream | Wire::Chunks => eventstream::FAULTS,
    };
    own.iter().chain(http::FAULTS)
}
