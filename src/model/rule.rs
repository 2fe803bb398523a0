//! Rules, each declared once, and the findings that name them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Finding;
use crate::dialect::Dialect;

/// How much a departure matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// It departs from the owner's specification or practice, and readers still get the content.
    Warning,
    /// Content is lost or changed, the ending is missing, an official SDK throws, or a promise is broken.
    Error,
}

/// What it takes to see that a rule is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// One saved response. A fixture breaks each of these rules.
    Capture,
    /// A live server, and knowing what it was asked.
    Live,
    /// A live server, and playing the model behind it.
    Upstream,
}

/// A rule as it is declared. One that several dialects share takes its prefix from each.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct RuleDef {
    /// A whole id if it has a slash; otherwise what follows the dialect's id.
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    pub(crate) evidence: Evidence,
    /// An unreadable event earlier on would explain it, so it is not reported after one.
    pub(crate) derived: bool,
    pub(crate) summary: &'static str,
    pub(crate) why: &'static str,
    pub(crate) fix: &'static str,
}

/// Declares rules and a list of them: `NAME "id" Severity [derived] { summary, why, fix }`.
macro_rules! rules {
    ($list:ident from $evidence:ident: $(
        $constant:ident $name:literal $severity:ident $([$derived:ident])?
        { $summary:literal, $why:literal, $fix:literal }
    )+) => {
        $(pub(crate) static $constant: $crate::model::RuleDef = $crate::model::RuleDef {
            name: $name,
            severity: $crate::model::Severity::$severity,
            evidence: $crate::model::Evidence::$evidence,
            derived: !stringify!($($derived)?).is_empty(),
            summary: $summary,
            why: $why,
            fix: $fix,
        };)+
        pub(crate) static $list: &[&$crate::model::RuleDef] = &[$(&$constant),+];
    };
}
pub(crate) use rules;

impl RuleDef {
    pub(crate) fn is_shared(&self) -> bool {
        self.name.contains('/')
    }

    pub(crate) fn id(&self, dialect: Dialect) -> String {
        if self.is_shared() { self.name.to_owned() } else { format!("{dialect}/{}", self.name) }
    }

    /// A finding with no place in the stream.
    pub(crate) fn finding(&self, dialect: Dialect, message: impl Into<String>) -> Finding {
        Finding {
            rule: self.id(dialect),
            severity: dialect.spec().severity(self),
            message: message.into(),
            count: 1,
            offset: None,
            line: None,
            snippet: None,
            breaks: Vec::new(),
        }
    }
}

/// One entry of the rule catalogue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rule {
    /// Its stable id, such as `openai-chat/done-missing`.
    pub id: String,
    /// How much breaking it matters.
    pub severity: Severity,
    /// What it takes to see it broken.
    pub evidence: Evidence,
    /// What is wrong.
    pub summary: &'static str,
    /// Why that matters.
    pub why: &'static str,
    /// How to fix it.
    pub fix: &'static str,
    /// What the rule rests on.
    pub source: &'static str,
}
