//! Servers that run inside the test, on loopback. Each is correct, or has one planted fault.
//!
//! They write their events by hand, so that the kit's writers are not judged by the kit alone.

pub(crate) mod alepha;
pub(crate) mod alia;
pub(crate) mod chat;
pub(crate) mod gateway;
pub(crate) mod http;
pub(crate) mod model;
pub(crate) mod nxgt;
pub(crate) mod upstream;
