//! Bounds on what one stream may cost.

use std::fmt;

const MIB: u64 = 1024 * 1024;

/// Bounds on one stream. Past any of them, reading stops with a [`LimitExceeded`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one line.
    pub line: u64,
    /// Bytes from the end of one event to the end of the next, comments included.
    pub event: u64,
    /// Bytes in the whole stream.
    pub stream: u64,
    /// Nesting of JSON arrays and objects. Values above 512 count as 512.
    pub depth: u64,
    /// Blocks, calls or choices that are open at one time.
    pub open: u64,
    /// Bytes of memory for text, arguments and other content that is kept.
    pub content: u64,
    /// Findings kept for one stream, errors first. Reading goes on past this one.
    pub findings: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            line: 16 * MIB,
            event: 32 * MIB,
            stream: 2048 * MIB,
            depth: 100,
            open: 1024,
            content: 64 * MIB,
            findings: 100,
        }
    }
}

/// Which of the [`Limits`] a stream passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::line`].
    Line,
    /// [`Limits::event`].
    Event,
    /// [`Limits::stream`].
    Stream,
    /// [`Limits::depth`].
    Depth,
    /// [`Limits::open`].
    Open,
    /// [`Limits::content`].
    Content,
}

/// A stream passed one of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct LimitExceeded {
    /// Which one.
    pub limit: Limit,
    /// What it was set to.
    pub value: u64,
}

impl fmt::Display for LimitExceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, counts) = match self.limit {
            Limit::Line => ("line", "bytes in one line"),
            Limit::Event => ("event", "bytes without the end of an event"),
            Limit::Stream => ("stream", "bytes in one stream"),
            Limit::Depth => ("depth", "levels of JSON"),
            Limit::Open => ("open", "open blocks, calls or choices"),
            Limit::Content => ("content", "bytes of content to keep"),
        };
        write!(f, "past the `{name}` limit: more than {} {counts}", self.value)
    }
}
