//! What a dialect declares of the order of its events.

/// The data of the event that ends a stream, in the dialects that have a sentinel.
pub(crate) const DONE: &str = "[DONE]";

/// What the name of an event must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Unnamed,
    /// The same as its `type`.
    ByType,
}
