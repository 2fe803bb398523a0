//! Known failures, so that only new ones fail a run.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::model::plain_id;
use super::{Entry, FORMAT_VERSION, Report};
use crate::model::{Severity, Verdict, word};

/// The failures that a project knows of.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Baseline {
    pub(crate) format_version: u32,
    failures: BTreeSet<KnownFailure>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Known")]
struct KnownFailure {
    dialect: String,
    /// The case.
    #[serde(deserialize_with = "deserialize_id")]
    id: String,
    /// The rules that it breaks or, for a reader, its result. Anything else in the same case is a new failure.
    fails: BTreeSet<String>,
    /// For a reader, each member that it gets wrong, and how. Without this, any way of getting that result is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    flaws: Option<BTreeMap<String, String>>,
}

fn deserialize_id<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    String::deserialize(deserializer).map(|id| plain_id(&id))
}

impl KnownFailure {
    fn of(entry: &Entry) -> Self {
        let has_errors = entry.findings.iter().any(|finding| finding.severity == Severity::Error);
        // A case with no error fails on its warnings, under `--strict`.
        let failing = entry.findings.iter().filter(|finding| !has_errors || finding.severity == Severity::Error);
        let mut fails: BTreeSet<_> = failing.map(|finding| finding.rule.clone()).collect();
        if entry.reason.is_some() {
            fails.insert(entry.more().result.map_or_else(|| "skipped".to_owned(), word));
        }
        Self { dialect: entry.dialect.clone(), id: plain_id(&entry.id), fails, flaws: entry.more().flaws.clone() }
    }

    fn covers(&self, now: &Self) -> bool {
        let has = |(member, how)| self.flaws.as_ref().is_none_or(|known| known.get(member) == Some(how));
        now.fails.is_subset(&self.fails) && now.flaws.iter().flatten().all(has)
    }

    fn mark(&self, entry: &mut Entry) {
        let now = Self::of(entry);
        entry.known = self.covers(&now);
        if !entry.known && !entry.findings.is_empty() {
            entry.more_mut().known_rules = Some(now.fails.intersection(&self.fails).cloned().collect());
        }
    }
}

impl Default for Baseline {
    fn default() -> Self {
        Self { format_version: FORMAT_VERSION, failures: BTreeSet::new() }
    }
}

impl Baseline {
    fn find(&self, entry: &Entry) -> Option<&KnownFailure> {
        let id = plain_id(&entry.id);
        let first =
            KnownFailure { dialect: entry.dialect.clone(), id: id.clone(), fails: BTreeSet::new(), flaws: None };
        self.failures.range(first..).next().filter(|known| known.dialect == entry.dialect && known.id == id)
    }

    /// Marks the failures that are known, and lists those that are gone.
    pub(crate) fn apply(&self, report: &mut Report) {
        for entry in &mut report.cases {
            match (self.find(entry), entry.verdict) {
                (Some(known), Verdict::Fail) => known.mark(entry),
                (Some(_), Verdict::Pass | Verdict::Warn) => report.fixed.push(entry.id.clone()),
                _ => {}
            }
        }
    }

    /// Takes on the failures of `report`. What it says of cases that were not tested stays.
    pub(crate) fn update(&mut self, report: &Report) {
        for entry in report.cases.iter().filter(|entry| entry.verdict != Verdict::Skip) {
            while let Some(old) = self.find(entry).cloned() {
                self.failures.remove(&old);
            }
            if entry.verdict == Verdict::Fail {
                self.failures.insert(KnownFailure::of(entry));
            }
        }
    }
}
