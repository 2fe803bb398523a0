//! Probes of a gateway that passes its client's conversation on. An application owns its prompt and tools.

mod compare;
mod dialogue;
mod next_turn;
mod requests;
mod schema;
mod way_back;

pub(super) use compare::tools as compare_tools;
pub(in crate::harness) use next_turn::PROBES as NEXT_TURN_PROBES;
pub(in crate::harness) use requests::PROBES as REQUEST_PROBES;
pub(in crate::harness) use way_back::PROBES as WAY_BACK_PROBES;
