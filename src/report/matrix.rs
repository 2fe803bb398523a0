//! Several reports together: merging shards, and what changed between two.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::{Entry, FORMAT_VERSION, Report, grid};

/// Several reports as one JSON document.
#[derive(Serialize)]
pub(super) struct Matrix<'a> {
    format_version: u32,
    kit_version: &'static str,
    kind: &'static str,
    changes: Vec<Change>,
    reports: &'a [Report],
}

impl<'a> Matrix<'a> {
    pub(super) fn new(reports: &'a [Report]) -> Self {
        let kit_version = env!("CARGO_PKG_VERSION");
        Self { format_version: FORMAT_VERSION, kit_version, kind: "matrix", changes: changes(reports), reports }
    }
}

/// A case that came out differently in the second of two reports.
#[derive(Serialize)]
pub(super) struct Change {
    id: String,
    before: String,
    after: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.id, self.before, self.after)
    }
}

/// What changed, if there are exactly two reports.
pub(super) fn changes(reports: &[Report]) -> Vec<Change> {
    let state = |cell: Option<&Entry>| {
        let Some(entry) = cell else { return "absent".to_owned() };
        let rules: BTreeSet<_> = entry.findings.iter().map(|finding| finding.rule.as_str()).collect();
        let word = Entry { known: false, ..entry.clone() }.word().to_lowercase();
        if rules.is_empty() { word } else { format!("{word} ({})", Vec::from_iter(rules).join(", ")) }
    };
    let change = |row: grid::Row<'_>| match row.cells[..] {
        [before, after] => Some(Change { id: row.label, before: state(before), after: state(after) }),
        _ => None,
    };
    grid::rows(reports).into_iter().filter_map(change).filter(|change| change.before != change.after).collect()
}

/// Joins the shards of each run into one report, which is partial if a shard is missing.
pub(crate) fn merge(reports: Vec<Report>) -> Vec<Report> {
    /// A run's report so far, and for a sharded run the shards it has, of how many.
    type Run = (Report, Option<(BTreeSet<usize>, usize)>);
    let mut runs: Vec<Run> = Vec::new();
    for mut report in reports {
        let shard =
            report.options.remove("shard").and_then(|shard| shard.as_str()?.parse::<super::shard::Shard>().ok());
        let same_run = |(run, shards): &&mut Run| {
            let fits = shard
                .zip(shards.as_ref())
                .is_some_and(|(own, (have, of))| own.of == *of && !have.contains(&own.number));
            fits && run.kind == report.kind
                && run.subject == report.subject
                && run.options.get("dialect") == report.options.get("dialect")
        };
        match (runs.iter_mut().find(same_run), shard) {
            (Some((run, Some((have, _)))), Some(shard)) => {
                have.insert(shard.number);
                run.partial |= report.partial;
                run.fixed.append(&mut report.fixed);
                run.cases.append(&mut report.cases);
            }
            _ => runs.push((report, shard.map(|shard| ([shard.number].into(), shard.of)))),
        }
    }
    let finish = |(mut report, shards): Run| {
        report.partial |= shards.is_some_and(|(have, of)| have.len() < of);
        report.count();
        report
    };
    runs.into_iter().map(finish).collect()
}

/// Gives each report a heading of its own: with its dialect if servers were probed in several, or else a number.
pub(crate) fn tell_apart(reports: &mut [Report]) {
    let dialect = |report: &Report| Some(report.cases.first().filter(|_| report.kind == "server")?.dialect.clone());
    let several = reports.iter().filter_map(dialect).collect::<BTreeSet<_>>().len() > 1;
    for report in reports.iter_mut().filter(|_| several) {
        report.subject.extend(dialect(report).map(|dialect| format!(" as {dialect}")));
    }
    let subjects: Vec<_> = reports.iter().map(|report| report.subject.clone()).collect();
    for (report, number) in reports.iter_mut().zip(1..) {
        if subjects.iter().filter(|subject| **subject == report.subject).count() > 1 {
            report.subject += &format!(" ({number})");
        }
    }
}
