//! A conformance kit for LLM and agent streams carried over Server-Sent Events.
//!
//! Two types matter. A [`Checker`] takes the bytes of one stream and gives what the turn meant (a
//! [`Transcript`]) and which rules it broke. A [`generate::Case`] is a stream whose meaning is known
//! in advance, to try a reader on. Neither does I/O or reads a clock.
//!
//! ```
//! use streamcert::{Checker, Dialect, Outcome};
//!
//! let mut checker = Checker::new("openai-chat".parse::<Dialect>()?);
//! checker.feed(br#"data: {"choices":[{"index":0,"delta":{"role":"assistant","content":"Hel"}}]}"#);
//! checker.feed(b"\n\n");
//! let checked = checker.finish();
//! assert_eq!(checked.transcript.text, "Hel");
//! assert_eq!(checked.transcript.outcome, Outcome::Broken);
//! assert!(checked.findings.iter().any(|finding| finding.rule == "openai-chat/truncated"));
//! # Ok::<(), streamcert::UnknownDialect>(())
//! ```

// A dialect's folder also describes its HTTP API, which only the command line calls.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

#[doc(hidden)]
pub mod adapter;
#[cfg(feature = "capture")]
#[doc(hidden)]
pub mod capture;
mod check;
mod dialect;
pub mod generate;
mod json;
pub mod judge;
mod limits;
mod rule;
pub mod sse;
mod transcript;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod harness;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod serve;

#[cfg(feature = "libtest")]
pub mod libtest;

#[cfg(all(doctest, feature = "libtest"))]
#[doc = include_str!("../docs/sdk-authors.md")]
struct GuideForSdkAuthors;

pub use check::{Checked, Checker, Head};
pub use dialect::alia::contract as alia;
pub use dialect::{Dialect, UnknownDialect};
pub use limits::{Limit, LimitExceeded, Limits};
pub use rule::{Evidence, Finding, Rule, Severity, Snippet, Verdict};
pub use transcript::{
    Choice, ErrorClass, Failure, Finish, NamedEvent, Outcome, Pause, PauseKind, ToolCall, ToolResult, Transcript,
    TurnError, Usage,
};
