//! Running a live server or a reader through its cases. All the kit's outgoing I/O is here.

pub(crate) mod gateway;
mod live;
mod load;
pub(crate) mod probe;
pub(crate) mod promises;
pub(crate) mod reader;
pub(crate) mod server;
pub(crate) mod settings;
