//! The dialects. Each is one folder that declares a [`Spec`], and has its place in the [`registry`].

pub(crate) mod api;
pub(crate) mod errors;
#[cfg(test)]
mod members_test;
mod overlap;
mod reader;
mod reading;
mod registry;
pub(crate) mod request;
#[cfg(test)]
mod request_test;
pub(crate) mod schema;
mod spec;
mod tags;
mod writing;

mod ag_ui;
pub(crate) mod alepha;
pub(crate) mod alia;
mod anthropic;
mod bedrock;
mod gemini;
pub(crate) mod nxgt;
mod ollama;
pub(crate) mod openai_chat;
mod openai_responses;
mod sse;
mod vercel_ui;
mod workers_ai;

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

pub(crate) use reader::{AfterEnd, Reader};
use registry::{REGISTRY, Registered};
pub(crate) use spec::{Ceilings, Hint, PromisedHeader, Spec};

/// One wire protocol, such as `openai-chat`. Parse its id to get one.
#[derive(Clone, Copy)]
pub struct Dialect(&'static Registered);

/// An id that names no dialect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown dialect {0:?}; the dialects are {all}", all = Dialect::list(Dialect::all()))]
pub struct UnknownDialect(String);

impl Dialect {
    /// Every dialect.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        REGISTRY.all().into_iter()
    }

    /// Its id.
    pub fn id(self) -> &'static str {
        self.spec().id
    }

    /// The JSON Schema (2020-12) of one event's data, generated from the wire types.
    pub fn schema(self) -> Value {
        let mut schema = (self.spec().schema)();
        schema.insert("title".to_owned(), format!("{self} event").into());
        schema.to_value()
    }

    /// Whether one event's data has the right shape. The checker's verdict, which is that of [`Self::schema`].
    #[doc(hidden)]
    pub fn accepts(self, data: &str) -> bool {
        crate::json::Tape::default().parse(data, u64::MAX).is_ok_and(|json| self.shape().accepts(json))
    }

    /// The extension of a fixture's body: `sse`, `ndjson` or `eventstream`.
    pub fn extension(self) -> &'static str {
        self.spec().wire.extension()
    }

    /// The data of each event in `body` that is JSON.
    #[doc(hidden)]
    pub fn events(self, body: &[u8]) -> Vec<Value> {
        self.spec().wire.events(body)
    }

    pub(crate) fn spec(self) -> &'static Spec {
        &self.0.spec
    }

    /// The dialect of events that mean no more than their data.
    pub(crate) fn plain() -> Self {
        Self::built_in(&sse::SPEC)
    }

    /// The dialect that most servers speak, for when nothing says which.
    pub(crate) fn usual() -> Self {
        Self::built_in(&openai_chat::SPEC)
    }

    fn built_in(spec: &Spec) -> Self {
        spec.id.parse().expect("a built-in dialect is always registered")
    }

    pub(crate) fn list(dialects: impl IntoIterator<Item = Self>) -> String {
        dialects.into_iter().map(Self::id).collect::<Vec<_>>().join(", ")
    }
}

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(id: &str) -> Result<Self, UnknownDialect> {
        Self::all().find(|dialect| dialect.id() == id).ok_or_else(|| UnknownDialect(id.to_owned()))
    }
}

impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Dialect {}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl fmt::Debug for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}
