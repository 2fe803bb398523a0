//! Running a live server or a reader through its cases.

mod acceptance;
pub(crate) mod app;
mod attempts;
mod contracts;
mod counting;
pub(crate) mod discovery;
pub(crate) mod gateway;
mod live;
mod live_agent;
mod live_settings;
mod live_turns;
pub(crate) mod load;
pub(crate) mod probe;
pub(crate) mod reader;
mod replay;
mod resume;
pub(crate) mod selection;
pub(crate) mod server;
mod socket;
mod stored;
