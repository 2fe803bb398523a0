//! A message on its way to bytes.

use std::fmt;

use serde_json::Value;

/// One message to write.
#[derive(Clone, Copy)]
pub(crate) struct Outgoing<'a> {
    /// Its place in the stream, from 0.
    pub(crate) index: usize,
    pub(crate) name: Option<&'a str>,
    pub(crate) data: &'a Data,
    /// Where in it the body ends, if it does.
    pub(crate) cut: Option<Cut>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Data {
    Json(Value),
    Text(String),
    /// Bytes that are written as they are, and are not a message.
    Raw(Vec<u8>),
}

/// The data as one line.
impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Json(value) => write!(f, "{value}"),
            Self::Text(text) => f.write_str(text),
            Self::Raw(bytes) => f.write_str(&String::from_utf8_lossy(bytes)),
        }
    }
}

/// Where in a message the body ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    Before,
    InFieldName,
    InData,
    InCharacter,
    BeforeBlankLine,
}
