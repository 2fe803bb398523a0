//! What a report holds.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::answer::{Answer, ClientAnswer, Occasion};
use super::impact;
use super::messages::shown_start;
use super::particulars::{AnyKind, Particulars};
use super::upstream::Difference;
use crate::check::{Checked, Variation};
use crate::dialect::Dialect;
use crate::judge::Reading;
use crate::model::{Failure, Finding, Transcript, Verdict, word};
use crate::wire::Wire;

pub(crate) const FORMAT_VERSION: u32 = 1;
/// The most arrivals that a report keeps for one case.
const SHOWN_ARRIVALS: usize = 200;

/// What one run found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Report {
    pub(crate) format_version: u32,
    pub(crate) kit_version: String,
    /// `check`, `server`, `reader` or `tap`.
    #[schemars(with = "String")]
    pub(crate) kind: Kind,
    /// What was tested.
    pub(crate) subject: String,
    /// The seed of the run's random choices.
    #[serde(default)]
    pub(crate) seed: u64,
    /// The settings that bear on the verdicts. Of a header, only the name is kept.
    #[serde(default)]
    pub(crate) options: BTreeMap<String, Value>,
    /// For each dialect that is held to a published specification, its name and revision.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) standards: BTreeMap<String, String>,
    /// The run was interrupted, or shards are missing, so some cases are absent.
    #[serde(default)]
    pub(crate) partial: bool,
    #[serde(default)]
    pub(crate) summary: Summary,
    /// The cases in the baseline that no longer fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) fixed: Vec<String>,
    /// Whether each client of the dialect works with the subject.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) clients: Vec<ClientAnswer>,
    pub(crate) cases: Vec<Entry>,
}

/// The command that made a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Check,
    Server,
    Reader,
    Tap,
    /// One that a later release has.
    #[serde(untagged)]
    Later(String),
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}

/// How many cases got each verdict.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Summary {
    pub(crate) pass: usize,
    pub(crate) warn: usize,
    pub(crate) fail: usize,
    pub(crate) skip: usize,
    /// Of those that fail, the ones in the baseline.
    pub(crate) known: usize,
    /// Of those that pass or warn, the ones in which only the framing was judged.
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) framing_only: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// One case of a run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Entry {
    /// A file's path, a probe's name, or a fixture's `<dialect>/<name>`.
    pub(crate) id: String,
    /// Empty when it could not be told.
    #[serde(default)]
    pub(crate) dialect: String,
    pub(crate) verdict: Verdict,
    /// Why it was skipped, or what a reader did wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    #[serde(default)]
    pub(crate) findings: Vec<Finding>,
    /// What the stream meant or, for a reader, what the reader made of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) transcript: Option<Box<Transcript>>,
    /// The dialect was detected, not given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) detected: bool,
    /// It could not be run, which makes the exit status 2.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) could_not_run: bool,
    /// It fails as the baseline says.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) known: bool,
    /// Legal things in the stream that real readers mishandle.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// Those things themselves.
    #[serde(skip)]
    pub(crate) variations: Vec<Variation>,
    /// It is a capture, and not one of its events could be read.
    #[serde(skip)]
    pub(crate) has_read_nothing: bool,
    /// Its stream is cut or garbled, so that no reader can make a whole answer of it.
    #[serde(skip)]
    pub(crate) has_lost_answer: bool,
    /// Why it cannot pass, whichever of its findings are allowed.
    #[serde(skip)]
    pub(crate) unproven: Option<String>,
    /// The rules of the findings that speak against a probe's claim. It cannot pass for having lost them.
    #[serde(skip)]
    pub(crate) refuted_by: Vec<String>,
    #[serde(skip, default = "always")]
    pub(crate) occasion: Occasion,
    /// How the server refused a coding agent's request. That is a skip, unless the user needs this agent.
    #[serde(skip)]
    pub(crate) refusal: Option<String>,
    /// The start of the body that the snippets are from, until it has been searched for credentials.
    #[serde(skip)]
    pub(crate) body: Option<Box<[u8]>>,
    /// How many of a fuzz run's cases this one stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stands_for: Option<usize>,
    /// Of the rules that a new failure breaks, those that the baseline has for this case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) known_rules: Option<Vec<String>>,
    #[serde(flatten)]
    #[schemars(with = "AnyKind")]
    pub(crate) particulars: Particulars,
    #[serde(flatten)]
    pub(crate) explanation: Option<Box<Explanation>>,
}

fn always() -> Occasion {
    Occasion::Always
}

/// What helps a person to understand a verdict. It is apart so that a run of very many cases stays small.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Explanation {
    /// What the case shows.
    pub(crate) description: Option<String>,
    /// What the reader, or the gateway, should have given.
    pub(crate) expected: Option<Transcript>,
    /// The transcript has only the start of the content, because the rest is past the `content` limit.
    pub(crate) abridged: Option<bool>,
    /// The subject's own words: a server's refusal, or the end of an adapter's log.
    pub(crate) detail: Option<String>,
    /// The start of the body.
    pub(crate) stream: Option<String>,
    /// For the first pieces of the body: milliseconds since the request, and bytes.
    pub(crate) arrivals: Option<Vec<(u64, usize)>>,
    /// What a load or fuzz run counted and measured.
    pub(crate) metrics: Option<BTreeMap<String, f64>>,
    /// For a gateway's findings and a reader's flaws, what was expected and what came.
    pub(crate) differences: Option<Vec<Difference>>,
    /// A command that runs the case again.
    pub(crate) reproduce: Option<String>,
}

impl Report {
    pub(crate) fn new(kind: Kind, subject: String) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            kit_version: env!("CARGO_PKG_VERSION").to_owned(),
            kind,
            subject,
            seed: 0,
            options: BTreeMap::new(),
            standards: BTreeMap::new(),
            partial: false,
            summary: Summary::default(),
            fixed: Vec::new(),
            clients: Vec::new(),
            cases: Vec::new(),
        }
    }

    /// Brings the summary and the standards up to date.
    pub(crate) fn count(&mut self) {
        for (id, standard) in Dialect::all().filter_map(|dialect| Some((dialect.id(), dialect.spec().standard?))) {
            if self.cases.iter().any(|case| case.dialect == id) {
                self.standards.entry(id.to_owned()).or_insert_with(|| standard.title.to_owned());
            }
        }
        let having = |verdict| self.cases.iter().filter(move |case| case.verdict == verdict);
        let with = |verdict| count(having(verdict));
        self.summary = Summary {
            pass: with(Verdict::Pass),
            warn: with(Verdict::Warn),
            fail: with(Verdict::Fail),
            skip: with(Verdict::Skip),
            known: count(having(Verdict::Fail).filter(|case| case.known)),
            framing_only: count(self.cases.iter().filter(|case| case.passes_on_framing_alone())),
        };
    }

    /// Why the run gives no verdict on its subject, if it gives none.
    pub(crate) fn inconclusive(&self) -> Option<String> {
        if self.partial {
            return Some("this report is partial: not every case was run".to_owned());
        }
        if let Some(stopped) = self.cases.iter().find(|case| case.could_not_run) {
            return Some(format!("{}: {}", stopped.id, stopped.reason.as_deref().unwrap_or_default()));
        }
        if self.cases.iter().all(|case| case.verdict == Verdict::Skip) {
            return Some("nothing was tested".to_owned());
        }
        let unknown = self.chosen_answers().find(|answer| answer.answer == Answer::Unknown && answer.harms.is_empty());
        unknown.map(|answer| format!("the kit did not see {} work, or fail", answer.client))
    }

    /// 0 if it conforms, 1 if it does not, and 2 if it could not be run.
    pub(crate) fn exit_status(&self) -> u8 {
        if self.inconclusive().is_some() { 2 } else { u8::from(self.summary.fail > self.summary.known) }
    }
}

/// How many cases `entries` stand for.
pub(super) fn count<'a>(entries: impl Iterator<Item = &'a Entry>) -> usize {
    entries.map(|entry| entry.stands_for.unwrap_or(1)).fold(0, usize::saturating_add)
}

/// An id in which `./caps//a` is `caps/a`.
pub(super) fn plain_id(id: &str) -> String {
    let segments: Vec<_> = id.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
    format!("{}{}", if id.starts_with('/') { "/" } else { "" }, segments.join("/"))
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pass, warn, fail, skip, known, framing_only } = self;
        let known = if *known > 0 { format!(" ({known} known)") } else { String::new() };
        write!(f, "{pass} passed, {warn} with warnings, {fail} failed{known}, {skip} skipped")?;
        if *framing_only > 0 {
            write!(f, "; in {framing_only}, only the framing was judged")?;
        }
        Ok(())
    }
}

impl Entry {
    pub(crate) fn new(id: impl Into<String>, dialect: Option<Dialect>, verdict: Verdict) -> Self {
        Self {
            id: id.into(),
            dialect: dialect.map_or("", Dialect::id).to_owned(),
            verdict,
            reason: None,
            findings: Vec::new(),
            transcript: None,
            detected: false,
            could_not_run: false,
            known: false,
            notes: Vec::new(),
            variations: Vec::new(),
            has_read_nothing: false,
            has_lost_answer: false,
            unproven: None,
            refuted_by: Vec::new(),
            occasion: Occasion::Always,
            refusal: None,
            body: None,
            stands_for: None,
            known_rules: None,
            particulars: Particulars::Capture,
            explanation: None,
        }
    }

    pub(crate) fn skipped(id: impl Into<String>, dialect: Option<Dialect>, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::new(id, dialect, Verdict::Skip) }
    }

    pub(crate) fn not_run(id: impl Into<String>, dialect: Option<Dialect>, reason: impl Into<String>) -> Self {
        Self { could_not_run: true, ..Self::skipped(id, dialect, reason) }
    }

    pub(crate) fn failed(id: impl Into<String>, dialect: Dialect, finding: Finding) -> Self {
        let unproven = Some(finding.message.clone());
        Self { findings: vec![finding], unproven, ..Self::new(id, Some(dialect), Verdict::Fail) }
    }

    pub(crate) fn checked(id: impl Into<String>, dialect: Dialect, checked: Checked) -> Self {
        let mut entry = Self::new(id, Some(dialect), checked.verdict());
        let failure = checked.transcript.error.as_ref().and_then(|error| error.failure.as_deref());
        entry.has_lost_answer = failure.is_some_and(|failure| failure != Failure::UnexpectedChunk.as_str());
        if let Some(exceeded) = checked.exceeded {
            entry.withhold_pass(&format!("{exceeded}; raise it with --limit"));
            entry.could_not_run = entry.verdict == Verdict::Skip;
        }
        for variation in checked.variations {
            let broken: Vec<_> =
                impact::by_variation(dialect, variation.name).iter().map(ToString::to_string).collect();
            if !broken.is_empty() {
                entry.notes.push(format!("{} That is legal, but {}", variation.description, broken.join("; ")));
                entry.variations.push(variation);
            }
        }
        let is_complete = checked.transcript.outcome == crate::model::Outcome::Complete;
        entry.notes.extend(dialect.caveat().filter(|_| is_complete).map(str::to_owned));
        if !checked.unlisted.is_empty() {
            let kinds = checked.unlisted.join("`, `");
            entry
                .notes
                .push(format!("the dialect's file does not list these events, so they were not read: `{kinds}`"));
        }
        Self { findings: checked.findings, transcript: Some(Box::new(checked.transcript)), ..entry }
    }

    /// Names the readers that each finding breaks, for the findings that `wanted` takes.
    pub(crate) fn name_broken_readers(&mut self, mut wanted: impl FnMut(Dialect, &Finding) -> bool) {
        // No reader gets such a stream in real traffic.
        let Some(dialect) = Dialect::by_id(&self.dialect).ok().filter(|_| !self.has_rare_input()) else { return };
        for finding in self.findings.iter_mut().filter(|finding| finding.breaks.is_empty() && wanted(dialect, finding))
        {
            finding.breaks = impact::by_finding(dialect, finding).iter().map(ToString::to_string).collect();
        }
    }

    pub(crate) fn explanation(&self) -> &Explanation {
        static NONE: LazyLock<Explanation> = LazyLock::new(Explanation::default);
        self.explanation.as_deref().unwrap_or(&NONE)
    }

    pub(crate) fn explanation_mut(&mut self) -> &mut Explanation {
        self.explanation.get_or_insert_default()
    }

    pub(crate) fn show_stream(&mut self, body: &[u8]) {
        self.explanation_mut().stream = Some(shown_start(body));
    }

    /// Keeps the first of `arrivals`: for each piece of the body, its time since the request and its bytes.
    pub(crate) fn show_arrivals(&mut self, arrivals: impl Iterator<Item = (Duration, usize)>) {
        let shown = arrivals.take(SHOWN_ARRIVALS).map(|(time, bytes)| (time.as_millis() as u64, bytes));
        self.explanation_mut().arrivals = Some(shown.collect());
    }

    /// Says that the kit did not see the case work. An error that it did see stands.
    pub(crate) fn withhold_pass(&mut self, why: &str) {
        self.unproven = Some(why.to_owned());
        if self.verdict != Verdict::Fail {
            self.decide(Verdict::Skip, why.to_owned());
        }
    }

    /// A rule that spoke against its claim, if no finding of those rules is left.
    pub(crate) fn excused_refutation(&self) -> Option<String> {
        let is_left = self.findings.iter().any(|finding| self.refuted_by.contains(&finding.rule));
        self.refuted_by.first().filter(|_| !is_left).cloned()
    }

    /// Whether it has no finding against it, but no dialect said what its events mean.
    pub(crate) fn passes_on_framing_alone(&self) -> bool {
        matches!(self.verdict, Verdict::Pass | Verdict::Warn)
            && [Dialect::plain().id(), Wire::Chunks.extension()].contains(&self.dialect.as_str())
            && self.reader().is_none()
    }

    pub(crate) fn decide(&mut self, verdict: Verdict, reason: String) {
        self.verdict = verdict;
        self.reason = Some(reason);
    }

    /// Its verdict in one word, which tells a reader's ways of failing apart.
    pub(crate) fn word(&self) -> &'static str {
        match (self.verdict, self.reading()) {
            (Verdict::Pass, _) => "pass",
            (Verdict::Warn, _) => "warn",
            (Verdict::Skip, _) => "skip",
            _ if self.known => "known",
            (_, Some(Reading::Silent)) => "SILENT",
            (_, Some(Reading::Crash)) => "CRASH",
            (_, Some(Reading::Timeout)) => "HANG",
            _ => "FAIL",
        }
    }

    pub(crate) fn is_new_failure(&self) -> bool {
        self.verdict == Verdict::Fail && !self.known
    }

    /// Whether the baseline has this finding of this case.
    pub(crate) fn knows(&self, finding: &Finding) -> bool {
        self.known || self.known_rules.as_ref().is_some_and(|rules| rules.contains(&finding.rule))
    }

    /// Why it has its verdict, in a line.
    pub(crate) fn gist(&self) -> String {
        self.gist_without(&[])
    }

    /// The same without the rules in `said`, which the report has given once for all cases.
    pub(crate) fn gist_without(&self, said: &[&str]) -> String {
        let rules = self.findings.iter().map(|finding| finding.rule.clone()).filter(|rule| !said.contains(&&**rule));
        let metrics = self.explanation().metrics.iter().flatten().map(|(name, value)| format!("{name} {value}"));
        self.reason.iter().cloned().chain(rules).chain(metrics).collect::<Vec<_>>().join(", ")
    }
}
