//! The views of reports that several formats share: cases by subject, and problems by cause.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Entry, Report};
use crate::check::catalogue::gateway;
use crate::generate::Group;
use crate::judge::Reading;
use crate::model::{Finding, Rule, Severity, Verdict};

/// One case, with its entry in each report.
pub(super) struct Row<'a> {
    pub(super) label: String,
    pub(super) cells: Vec<Option<&'a Entry>>,
}

impl Row<'_> {
    pub(super) fn has(&self, verdict: Verdict) -> bool {
        self.cells.iter().flatten().any(|entry| entry.verdict == verdict)
    }
}

/// Rows past this many show only if they need attention.
pub(super) const LISTED: usize = 60;

pub(super) fn rows(reports: &[Report]) -> Vec<Row<'_>> {
    let (mut rows, mut places) = (Vec::<Row<'_>>::new(), HashMap::new());
    for (column, report) in reports.iter().enumerate() {
        for entry in &report.cases {
            let place = *places.entry(&entry.id).or_insert(rows.len());
            if place == rows.len() {
                rows.push(Row { label: entry.id.clone(), cells: vec![None; reports.len()] });
            }
            rows[place].cells[column] = Some(entry);
        }
    }
    rows
}

/// The rows to show side by side: all of a few, and of many only one for each cause of failure.
pub(super) fn telling_rows(reports: &[Report]) -> Vec<Row<'_>> {
    let mut rows = rows(reports);
    if rows.len() > LISTED {
        let firsts: Vec<_> = reports.iter().flat_map(problems).map(|problem| problem.cases[0]).collect();
        rows.retain(|row| {
            row.cells.iter().flatten().any(|entry| firsts.iter().any(|first| std::ptr::eq(*first, *entry)))
        });
    }
    rows
}

/// One thing to fix: a broken rule, or one cause of a reader's failures.
pub(super) struct ToFix<'a> {
    pub(super) title: &'a str,
    /// The first finding, if it is a rule.
    pub(super) finding: Option<&'a Finding>,
    pub(super) cases: Vec<&'a Entry>,
}

impl ToFix<'_> {
    pub(super) fn is_known(&self) -> bool {
        self.cases.iter().all(|entry| entry.known)
    }

    pub(super) fn message(&self) -> &str {
        self.finding.map_or(self.cases[0].reason.as_deref().unwrap_or_default(), |finding| &finding.message)
    }

    /// How a writer fixes it. A reader's cause may be named after a rule too, but that fix is not the reader's to make.
    pub(super) fn fix(&self) -> Option<&'static str> {
        Some(Rule::find(&self.finding?.rule)?.fix)
    }

    pub(super) fn is_error(&self) -> bool {
        self.finding.is_none_or(|finding| finding.severity == Severity::Error)
    }
}

/// The report's problems, the one to fix first at the front.
pub(super) fn problems(report: &Report) -> Vec<ToFix<'_>> {
    let (mut problems, mut places) = (Vec::<ToFix<'_>>::new(), HashMap::new());
    for entry in &report.cases {
        let failed = entry.verdict == Verdict::Fail && entry.reason.is_some();
        let cause = failed.then(|| (entry.more().cause.as_deref().unwrap_or(&entry.id), None));
        for (title, finding) in entry.findings.iter().map(|finding| (finding.rule.as_str(), Some(finding))).chain(cause)
        {
            let place = *places.entry(title).or_insert(problems.len());
            if place == problems.len() {
                problems.push(ToFix { title, finding, cases: Vec::new() });
            }
            problems[place].cases.push(entry);
        }
    }
    problems.sort_by_key(|problem| {
        let more = problem.cases[0].more();
        let unseen = more.result == Some(Reading::Silent) || problem.title == gateway::FAILURE_HIDDEN.name;
        let harm = (unseen, more.group != Some(Group::Quirk));
        Reverse((!problem.is_known(), problem.is_error(), harm, problem.cases.len()))
    });
    problems
}

pub(super) const TALLY_HEADER: [&str; 8] = ["dialect", "group", "pass", "silent", "loud", "crash", "timeout", "skip"];

/// A reader's verdicts for each dialect and group, under [`TALLY_HEADER`].
pub(super) fn tally(report: &Report) -> Vec<Vec<String>> {
    let mut counts = std::collections::BTreeMap::<_, [usize; 6]>::new();
    for entry in &report.cases {
        let Some(group) = entry.more().group else { continue };
        let column = match (entry.verdict, entry.more().result) {
            (Verdict::Pass | Verdict::Warn, _) => 0,
            (_, Some(Reading::Silent)) => 1,
            (Verdict::Fail, Some(Reading::Crash)) => 3,
            (Verdict::Fail, Some(Reading::Timeout)) => 4,
            (Verdict::Fail, _) => 2,
            (Verdict::Skip, _) => 5,
        };
        counts.entry((&entry.dialect, group as u8, crate::model::word(group))).or_default()[column] += 1;
    }
    let row = |((dialect, _, group), counts): ((&String, u8, String), [usize; 6])| {
        [dialect.clone(), group].into_iter().chain(counts.map(|count| count.to_string())).collect()
    };
    counts.into_iter().map(row).collect()
}
