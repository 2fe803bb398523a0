//! The rules that the engine reports. A dialect has those that its [`Grammar`](super::grammar::Grammar) brings.

pub(crate) mod blocks;
pub(crate) mod calls;
pub(crate) mod envelope;
