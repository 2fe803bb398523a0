//! Collecting findings: one for each rule, at the first place where it was broken.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use super::Rulebook;
use crate::json::shape::Departure;
use crate::model::{Finding, RuleDef};
use crate::wire::Place;

/// A message of this many bytes names no further member.
const LONG_MESSAGE: usize = 160;

/// Something is missing that may still come. Unless it is waived, it becomes a finding when the body ends.
#[must_use]
pub(crate) struct Debt(usize);

pub(super) struct Findings {
    pub(super) rulebook: &'static Rulebook,
    found: Vec<Found>,
    /// By [`Debt`], and `None` once it is waived.
    owed: Vec<Option<Found>>,
    /// The members whose departures have been named.
    departed: Vec<usize>,
    unplaced: Vec<Unplaced>,
}

struct Found {
    rule: &'static RuleDef,
    finding: Finding,
}

/// A new finding that waits for its place on the wire.
struct Unplaced {
    slot: Slot,
    /// The bytes of the message's data that it marks, if not all.
    span: Option<Range<usize>>,
}

enum Slot {
    Found(usize),
    Owed(usize),
}

impl Findings {
    pub(super) fn new(rulebook: &'static Rulebook) -> Self {
        Self { rulebook, found: Vec::new(), owed: Vec::new(), departed: Vec::new(), unplaced: Vec::new() }
    }

    pub(super) fn flag(&mut self, rule: &'static RuleDef, span: Option<Range<usize>>, message: fmt::Arguments<'_>) {
        if let Some(finding) = self.get(rule) {
            finding.count += 1;
            return;
        }
        self.unplaced.push(Unplaced { slot: Slot::Found(self.found.len()), span });
        self.found.push(Found { rule, finding: self.rulebook.finding(rule, message.to_string()) });
    }

    /// Where one rule covers several members, its one finding names the first few.
    pub(super) fn flag_departure(&mut self, departure: &Departure<'_>) {
        self.flag(departure.rule(), Some(departure.value.span()), format_args!("{departure}"));
        if self.departed.contains(&departure.member()) {
            return;
        }
        self.departed.push(departure.member());
        let said = departure.to_string();
        if let Some(Finding { message, .. }) = self.get(departure.rule())
            && message.len() < LONG_MESSAGE
            && !message.contains(&said)
        {
            *message += &format!("; {said}");
        }
    }

    pub(super) fn owe(&mut self, rule: &'static RuleDef, span: Range<usize>, message: String) -> Debt {
        let slot = self.owed.len();
        self.unplaced.push(Unplaced { slot: Slot::Owed(slot), span: Some(span) });
        self.owed.push(Some(Found { rule, finding: self.rulebook.finding(rule, message) }));
        Debt(slot)
    }

    pub(super) fn waive(&mut self, Debt(slot): Debt) {
        self.owed[slot] = None;
    }

    pub(super) fn has(&self, rule: &RuleDef) -> bool {
        self.found.iter().any(|found| found.rule == rule)
    }

    fn get(&mut self, rule: &RuleDef) -> Option<&mut Finding> {
        self.found.iter_mut().find(|found| found.rule == rule).map(|found| &mut found.finding)
    }

    /// Gives the new findings their places.
    #[inline]
    pub(super) fn place(&mut self, place_of: impl Fn(Option<Range<usize>>) -> Place) {
        while let Some(Unplaced { slot, span }) = self.unplaced.pop() {
            let found = match slot {
                Slot::Found(slot) => self.found.get_mut(slot),
                Slot::Owed(slot) => self.owed[slot].as_mut(),
            };
            if let Some(Found { finding, .. }) = found {
                let place = place_of(span);
                finding.offset = Some(place.at.offset);
                finding.line = Some(place.at.line);
                finding.snippet = place.snippet;
            }
        }
    }

    /// At most `most` findings, with errors kept before warnings, in the order of the stream.
    pub(super) fn into_list(mut self, most: usize) -> Vec<Finding> {
        for debt in std::mem::take(&mut self.owed).into_iter().flatten() {
            match self.get(debt.rule) {
                Some(finding) => finding.count += 1,
                None => self.found.push(debt),
            }
        }
        let mut findings: Vec<_> = self.found.into_iter().map(|found| found.finding).collect();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        findings.truncate(most);
        findings.sort_by_key(|finding| finding.offset.unwrap_or(u64::MAX));
        findings
    }
}
