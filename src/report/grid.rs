//! Several reports as rows of cases, with a column for each subject.

use std::collections::HashMap;

use super::to_fix::problems;
use super::{Entry, Report};
use crate::model::Verdict;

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
    let mut rows: Vec<Row<'_>> = Vec::new();
    let mut places = HashMap::new();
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
