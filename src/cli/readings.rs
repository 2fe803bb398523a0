//! A capture that may be a damaged copy, or a faulty server's own bytes.

use std::collections::BTreeSet;

use crate::model::{Severity, Verdict};
use crate::report::Entry;
use crate::report::policy::Policy;

/// How many rules a summary names.
const NAMED: usize = 3;

/// The entries of one capture, read in both ways.
pub(super) struct Readings {
    pub(super) as_sent: Vec<Entry>,
    pub(super) as_paste: Vec<Entry>,
    /// What would have happened to it as a paste.
    pub(super) damage: String,
    /// It came through a pipe, with no sign of being a paste.
    pub(super) is_piped: bool,
}

impl Readings {
    /// The entries, if the doubt changes nothing. Otherwise one that gives both results and no verdict.
    pub(super) fn settle(self, id: String, policy: &Policy) -> Vec<Entry> {
        let Self { mut as_sent, as_paste, damage, is_piped } = self;
        // A difference that the user allows is none.
        let [sent, paste] = [as_sent.clone(), as_paste].map(|mut entries| {
            entries.iter_mut().for_each(|entry| policy.apply(entry));
            entries
        });
        if sent.iter().map(result).eq(paste.iter().map(result)) {
            return as_sent;
        }
        // A pipe holds the server's bytes, but it does not pass with a fault that only its damage hides.
        if is_piped && (fails(&sent) || !fails(&paste)) {
            let hint = format!("a pipe is judged as it is; if this is a paste with {damage}, give --paste");
            as_sent.iter_mut().for_each(|entry| entry.notes.push(hint.clone()));
            return as_sent;
        }
        let [sent, paste] = [sent, paste].map(|entries| summary(&entries));
        let why = format!(
            "it may be a server's own bytes, or a paste with {damage}. As sent: {sent}. As a paste: {paste}. \
             If it is a copy, give --paste; if the server sent this, save the body as a .sse file"
        );
        vec![Entry::not_run(id, None, why)]
    }
}

fn fails(entries: &[Entry]) -> bool {
    entries.iter().any(|entry| entry.verdict == Verdict::Fail)
}

/// What decides an entry: its errors if it fails, and else its warnings.
fn rules(entry: &Entry) -> BTreeSet<&str> {
    let decides = |severity| entry.verdict != Verdict::Fail || severity == Severity::Error;
    entry.findings.iter().filter(|finding| decides(finding.severity)).map(|finding| finding.rule.as_str()).collect()
}

fn result(entry: &Entry) -> (&str, Verdict, BTreeSet<&str>) {
    (&entry.dialect, entry.verdict, rules(entry))
}

fn summary(entries: &[Entry]) -> String {
    let having = |verdict| entries.iter().find(|entry| entry.verdict == verdict);
    let Some(worst) = [Verdict::Fail, Verdict::Skip, Verdict::Warn, Verdict::Pass].into_iter().find_map(having) else {
        return "no stream".to_owned();
    };
    let rules = Vec::from_iter(rules(worst).into_iter().take(NAMED)).join(", ");
    let said = match worst.verdict {
        Verdict::Fail => format!("fails with {rules}"),
        Verdict::Warn => format!("warns of {rules}"),
        Verdict::Pass => format!("passes as {}", worst.dialect),
        Verdict::Skip => "cannot be judged".to_owned(),
    };
    if entries.len() > 1 { format!("{} streams, and the worst {said}", entries.len()) } else { format!("it {said}") }
}
