//! Bytes to messages and back. Nothing here knows what a message means.

pub(crate) mod delivery;
pub(crate) mod http;
pub mod sse;
