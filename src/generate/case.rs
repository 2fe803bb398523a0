//! One case, and its form on disk.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::socket::SocketStyle;
use crate::check::{Checked, Checker};
use crate::dialect::{Dialect, UnknownDialect};
use crate::model::{Ending, Group, Head, Transcript};

const FORMAT_VERSION: u32 = 1;

/// One response, with what it means and which rules it breaks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// Its scenario, fault, framing and delivery, joined with dots, without the defaults.
    pub name: String,
    /// Its dialect.
    pub dialect: Dialect,
    /// What it shows.
    pub description: String,
    /// What a reader must do with it.
    pub group: Group,
    /// What it means. This comes from the scenario and the fault, never from a reader.
    pub transcript: Transcript,
    /// The ids of the rules that it breaks.
    pub rules: Vec<String>,
    /// The HTTP status.
    pub status: u16,
    /// The HTTP headers, with names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The exact bytes of the body.
    pub body: Vec<u8>,
    /// The offsets at which to cut the body.
    pub splits: Vec<usize>,
    /// What happens after the last byte.
    pub ending: Ending,
    pub(crate) extras: Extras,
}

/// What only some fixtures have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Extras {
    /// The member of the transcript that the case tests, if that is not `text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) about: Option<String>,
    /// Codes, failures or finish words that a reader may give in place of the expected one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) accepts: Vec<String>,
    /// The reader is to stop after the first delta, and close the connection.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) leave_early: bool,
    /// The reader's user is to abort it after the first delta, and it is to fail and close the connection.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) abort: bool,
    /// Words of the response that the reader's error must not repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) private: Option<String>,
    /// The body is to be compressed on its way.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) gzip: bool,
    /// Milliseconds to wait before each piece.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) delays_ms: Vec<u64>,
    /// For a case that the fuzzer made, the built-in scenarios whose kind of content it has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) like: Vec<String>,
    #[serde(skip)]
    pub(crate) socket: Option<SocketStyle>,
}

/// `<case>.json`, which stands beside the body in `<case>.sse`, `.ndjson` or `.eventstream`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fixture {
    format_version: u32,
    dialect: String,
    #[serde(default)]
    description: String,
    group: Group,
    /// What the stream means.
    transcript: Transcript,
    /// The ids of the rules that it breaks.
    #[serde(default)]
    rules: Vec<String>,
    /// The byte offsets at which to cut the body.
    #[serde(default)]
    splits: Vec<usize>,
    #[serde(default)]
    ending: Ending,
    /// Absent for 200.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    /// Absent for the dialect's usual ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    headers: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    extras: Extras,
}

/// Why a fixture cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FixtureError {
    /// Its JSON is not a fixture.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// Its dialect is unknown.
    #[error(transparent)]
    Dialect(#[from] UnknownDialect),
    /// A later release wrote it.
    #[error("its format_version is {0}, and this release reads up to {FORMAT_VERSION}")]
    Version(u32),
    /// Its splits do not fit its body.
    #[error("its splits must rise and lie inside the body; were the line ends of the body's file rewritten?")]
    Splits,
}

impl Case {
    /// The same response, to the request that has this id.
    #[cfg(feature = "cli")]
    pub(crate) fn with_request_id(&self, id: &serde_json::Value) -> Self {
        let (old, new) = (format!("\"{}\"", crate::dialect::GENERATED_REQUEST_ID), id.to_string());
        let places = Vec::from_iter(memchr::memmem::find_iter(&self.body, &old));
        let mut body = Vec::new();
        let mut copied = 0;
        for place in &places {
            body.extend([&self.body[copied..*place], new.as_bytes()].concat());
            copied = place + old.len();
        }
        body.extend(&self.body[copied..]);
        // A split inside an id moves to its start.
        let moved = |split: &usize| {
            let passed = places.partition_point(|place| place + old.len() <= *split);
            let split = places.get(passed).map_or(*split, |next| *split.min(next));
            split - passed * old.len() + passed * new.len()
        };
        let mut splits = Vec::from_iter(self.splits.iter().map(moved));
        splits.dedup();
        Self { body, splits, ..self.clone() }
    }

    /// Reads a fixture from the contents of its two files.
    ///
    /// # Errors
    /// When `json` is not a fixture that this release reads, or does not fit `body`.
    pub fn from_fixture(name: &str, json: &str, body: Vec<u8>) -> Result<Self, FixtureError> {
        let fixture: Fixture = serde_json::from_str(json)?;
        if fixture.format_version > FORMAT_VERSION {
            return Err(FixtureError::Version(fixture.format_version));
        }
        if !fixture.splits.is_sorted() || fixture.splits.last().is_some_and(|last| *last > body.len()) {
            return Err(FixtureError::Splits);
        }
        let dialect = Dialect::by_id(&fixture.dialect)?;
        Ok(Self {
            name: name.to_owned(),
            dialect,
            description: fixture.description,
            group: fixture.group,
            transcript: fixture.transcript,
            rules: fixture.rules,
            status: fixture.status.unwrap_or(200),
            headers: fixture.headers.unwrap_or_else(|| dialect.usual_headers()),
            body,
            splits: fixture.splits,
            ending: fixture.ending,
            extras: fixture.extras,
        })
    }

    /// The contents of `<case>.json`, one member to a line.
    pub fn to_fixture(&self) -> String {
        let fixture = serde_json::json!(Fixture {
            format_version: FORMAT_VERSION,
            dialect: self.dialect.to_string(),
            description: self.description.clone(),
            group: self.group,
            transcript: self.transcript.clone(),
            rules: self.rules.clone(),
            splits: self.splits.clone(),
            ending: self.ending,
            status: (self.status != 200).then_some(self.status),
            headers: (self.headers != self.dialect.usual_headers()).then(|| self.headers.clone()),
            extras: self.extras.clone(),
        });
        let members = fixture.as_object().into_iter().flatten().map(|(key, value)| format!("  \"{key}\": {value}"));
        format!("{{\n{}\n}}\n", members.collect::<Vec<_>>().join(",\n"))
    }

    /// `<dialect>/<name>`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.dialect, self.name)
    }

    /// The body, cut at its splits.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].into_iter().chain(self.splits.iter().copied());
        let ends = self.splits.iter().copied().chain([self.body.len()]);
        starts.zip(ends).filter_map(|(start, end)| self.body.get(start..end)).filter(|piece| !piece.is_empty())
    }

    /// Whether it takes HTTP to show it. A parser that is only given bytes cannot be judged on it.
    pub fn needs_http(&self) -> bool {
        let usual = self.status == 200 && self.headers == self.dialect.usual_headers();
        !usual || self.ending != Ending::Clean || self.extras.gzip
    }

    /// What the kit's own checker makes of it.
    pub fn check(&self) -> Checked {
        let mut checker = Checker::new(self.dialect);
        checker.head(Head::new(self.status, &self.headers));
        self.pieces().for_each(|piece| checker.feed(piece));
        if self.ending == Ending::Reset { checker.finish_reset() } else { checker.finish() }
    }
}
