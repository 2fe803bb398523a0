//! Splitting a run into parts, and joining their reports.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::Report;

/// One of several equal parts of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    /// From 1.
    pub(crate) number: usize,
    pub(crate) of: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HOW: &str = "write it as i/n, with i from 1 to n";
        let (number, of) = text.split_once('/').ok_or(HOW)?;
        let shard = Self { number: number.parse().or(Err(HOW))?, of: of.parse().or(Err(HOW))? };
        if (1..=shard.of).contains(&shard.number) { Ok(shard) } else { Err(HOW) }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl Shard {
    /// All of a run that was not split.
    pub(crate) const WHOLE: Self = Self { number: 1, of: 1 };
}

/// The report of one run, as far as its shards have been joined.
struct JoinedShards {
    report: Report,
    numbers: BTreeSet<usize>,
    of: usize,
}

impl JoinedShards {
    fn lacks(&self, shard: Shard, part: &Report) -> bool {
        self.of == shard.of
            && !self.numbers.contains(&shard.number)
            && self.report.kind == part.kind
            && self.report.subject == part.subject
            && self.report.options.get("dialect") == part.options.get("dialect")
    }

    fn add(&mut self, shard: Shard, part: Report) {
        self.numbers.insert(shard.number);
        self.report.partial |= part.partial;
        self.report.fixed.extend(part.fixed);
        self.report.cases.extend(part.cases);
    }

    fn finish(mut self) -> Report {
        self.report.partial |= self.numbers.len() < self.of;
        self.report.count();
        self.report
    }
}

/// Joins the shards of each run into one report, which is partial if a shard is missing.
pub(crate) fn merge(reports: Vec<Report>) -> Vec<Report> {
    let mut runs: Vec<JoinedShards> = Vec::new();
    for mut report in reports {
        let written = report.options.remove("shard").unwrap_or_default();
        let shard = written.as_str().and_then(|text| text.parse().ok()).unwrap_or(Shard::WHOLE);
        match runs.iter_mut().find(|run| run.lacks(shard, &report)) {
            Some(run) => run.add(shard, report),
            None => runs.push(JoinedShards { report, numbers: [shard.number].into(), of: shard.of }),
        }
    }
    runs.into_iter().map(JoinedShards::finish).collect()
}
