//! The kit as an HTTP server: fixtures, a scripted model, and a proxy that checks what passes.

pub(crate) mod demo;
pub(crate) mod fixtures;
pub(crate) mod model;
pub(crate) mod pacer;
pub(crate) mod play;
pub(crate) mod script;
pub(crate) mod scripted;
mod strict;
pub(crate) mod tap;
