//! The HTTP client and server.

pub(crate) mod client;
pub(crate) mod endpoint;
pub(crate) mod exchange;
pub(crate) mod gunzip;
pub(crate) mod http;
