//! The dialects. Each is one folder that declares a [`Spec`], and has its place in the [`registry`].

pub(crate) mod api;
#[cfg(feature = "declared")]
pub(crate) mod declared;
pub(crate) mod definitions;
pub(crate) mod embedded;
pub(crate) mod errors;
pub(crate) mod interface;
#[cfg(test)]
mod members_test;
mod non_streamed;
mod overlap;
mod quirk;
mod reader;
mod reading;
mod registry;
pub(crate) mod request;
#[cfg(test)]
mod request_test;
pub(crate) mod schema;
pub(crate) mod sdks;
mod spec;
mod standard;
pub(crate) mod tags;
mod writing;

mod ag_ui;
pub(crate) mod alepha;
pub(crate) mod alia;
mod anthropic;
mod bedrock;
mod bedrock_anthropic;
mod gemini;
mod gemini_interactions;
pub(crate) mod nxgt;
mod ollama;
pub(crate) mod open_responses;
pub(crate) mod openai_chat;
mod openai_responses;
mod sse;
mod vercel_ui;
mod workers_ai;

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use crate::turn::grammar::Terminator;
pub(crate) use quirk::Quirk;
pub(crate) use reader::{AfterEnd, Form, Reader};
use registry::{REGISTRY, Registered};
#[cfg(feature = "declared")]
pub(crate) use spec::GENERATED_REQUEST_ID;
pub(crate) use spec::{Ceilings, Hint, OnlyReader, PromisedHeader, Spec};

/// One wire protocol, such as `openai-chat`. To get one, parse its id, that of an example such as `a2a`, or the path of
/// the `.toml` file that declares it.
#[derive(Clone, Copy)]
pub struct Dialect(&'static Registered);

/// An id that names no dialect, or a file that declares none.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownDialect(String);

impl Dialect {
    /// Every dialect: the built-in ones, and those whose files this process has read.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        REGISTRY.all().into_iter()
    }

    /// Its id.
    pub fn id(self) -> &'static str {
        self.spec().id
    }

    /// The JSON Schema (2020-12) of one event's data, generated from the wire types, with each type in its place.
    pub fn schema(self) -> Value {
        let mut schema = self.spec().file.map_or_else(|| self.wire_schema(), |file| file.schema.clone());
        schema["title"] = format!("{self} event").into();
        schema
    }

    /// The schema of its wire types, which in a declared dialect are those of its base.
    fn wire_schema(self) -> Value {
        (self.spec().schema)().unwrap_or_else(|| definitions::inlined(embedded::schema(self.id())))
    }

    /// [`Self::schema`] as `spec/` has it, with a name for each type.
    pub(crate) fn named_schema(self) -> Value {
        if self.is_declared() {
            return self.schema();
        }
        let generated = (self.spec().schema)().map(|schema| definitions::named(schema, "Event"));
        let mut schema = generated.unwrap_or_else(|| embedded::schema(self.id()));
        schema["title"] = format!("{self} event").into();
        schema
    }

    /// The schema of a request's body, if it is a built-in dialect of models.
    pub(crate) fn request_schema(self) -> Option<Value> {
        let model = self.spec().api.model().filter(|_| !self.is_declared())?;
        let mut schema = (model.schema)().unwrap_or_else(|| embedded::schema(&format!("{self}-request")));
        schema["title"] = format!("{self} request").into();
        Some(schema)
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

    /// The dialect with this id. It opens no file, so the id may come from anyone.
    pub(crate) fn by_id(id: &str) -> Result<Self, UnknownDialect> {
        Self::all().find(|dialect| dialect.id() == id).ok_or_else(|| {
            let all = Self::list(Self::all());
            UnknownDialect(format!("unknown dialect {id:?}; the dialects are {all}, or the path of a .toml file"))
        })
    }

    /// What names it in a command: its id, or the path of its file.
    pub(crate) fn argument(self) -> &'static str {
        self.spec().file.and_then(|file| file.path).unwrap_or(self.id())
    }

    /// The dialects that a stream or a path may be taken for.
    pub(crate) fn guessable() -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(|dialect| !dialect.spec().is_opt_in)
    }

    /// The id in the `body` of a request, if the dialect's events repeat one.
    pub(crate) fn request_id(self, body: &[u8]) -> Option<Value> {
        let pointer = self.spec().file?.request_id_at?;
        crate::json::lenient(body)?.pointer(pointer).filter(|id| id.is_string() || id.is_number()).cloned()
    }

    /// What a user must know of every verdict in it.
    pub(crate) fn caveat(self) -> Option<&'static str> {
        (self.spec().grammar.terminator == Terminator::Close).then_some(
            "only the close of the body ends a turn in this dialect, so a stream that is cut between two events \
             cannot be told from a whole one",
        )
    }

    pub(crate) fn is_declared(self) -> bool {
        self.spec().file.is_some()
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
        Self::by_id(spec.id).expect("a built-in dialect is always registered")
    }

    pub(crate) fn list(dialects: impl IntoIterator<Item = Self>) -> String {
        dialects.into_iter().map(Self::id).collect::<Vec<_>>().join(", ")
    }
}

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(id: &str) -> Result<Self, UnknownDialect> {
        #[cfg(feature = "declared")]
        if declared::is_path(id) {
            return Self::from_file(id).map_err(|error| UnknownDialect(error.to_string()));
        }
        #[cfg(feature = "declared")]
        if let Some(example) = declared::Example::named(id).filter(|_| Self::by_id(id).is_err()) {
            return Self::from_toml(example.text).map_err(|error| UnknownDialect(error.to_string()));
        }
        Self::by_id(id)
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
