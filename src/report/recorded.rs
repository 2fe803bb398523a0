//! From a response that the kit did not ask for, as it comes from a file or through `tap`, to its entry in the report.

use serde_json::Value;

use super::Entry;
use crate::capture::Expectation;
use crate::check::catalogue::live::NON_STREAMED_INVALID;
use crate::check::wrapped::Wrapping;
use crate::check::{BodyEnd, Checker, Unjudged, non_streamed};
use crate::dialect::Dialect;
use crate::dialect::declared::Example;
use crate::infer;
use crate::model::{Head, Limits, Outcome, Severity, Transcript, Verdict};
use crate::wire::{Wire, http};

/// How much of a stream's start is read to tell its dialect, if that holds a whole event.
const WINDOW: usize = 1 << 20;
/// With fewer events than this, a window has not shown what the stream is.
const FEW_EVENTS: usize = 16;
/// How much of it is read to see whether its events are JSON.
const SAMPLE: usize = 16 * 1024;
/// How much content of an answer is kept for the next request to be compared with.
const KEPT_ANSWER: u64 = 256 * 1024;
const UNKNOWN_EVENTS: &str = "these JSON events are in no known dialect, so only their framing was checked; \
                              `streamcert infer` drafts a file that says what they mean";
pub(crate) const UNKNOWN_LINES: &str =
    "these lines of JSON are in no known dialect; `streamcert infer` drafts a file that says what they mean";
const MAY_BE_OTHER_FAMILY: &str = "these chunks do not hold Anthropic's events; if another family of models sent them, leave \
                                   out --dialect to have only their frames checked";
const OTHER_FAMILY: &str = "these chunks do not hold Anthropic's events, so only their frames were checked, and not \
                            what this family of models sends in them";
const MAY_BE_YOUR_OWN: &str = "the dialect was guessed, and the stream breaks several of its rules; \
                               if the format is your own, `streamcert infer` drafts a file for it";
const RESUMED: &str = "the stream begins in the middle, so it was read as the rest of a response and its start was not \
                       judged; if the request was for a new response, the server lost the start";

/// How a run reads its responses.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// The dialect that the user gave.
    pub(crate) dialect: Option<Dialect>,
    /// That dialect is the one of a chosen client.
    pub(crate) is_for_client: bool,
    pub(crate) limits: Limits,
    pub(crate) detail: Detail,
}

/// What the formats that were asked for can show. What they cannot is not kept.
#[derive(Clone, Copy, Default)]
pub(crate) struct Detail {
    /// How many bytes of content the transcript keeps, if it is kept.
    pub(crate) transcript: Option<u64>,
    /// The stream of a case that passes, too.
    pub(crate) streams: bool,
}

/// One response that is being checked. It holds no more of the body than the start.
pub(crate) struct ResponseCheck {
    settings: Settings,
    expected: Expectation,
    head: Option<Head>,
    start: Vec<u8>,
    /// How long the start may grow.
    window: usize,
    /// `None` until the start has shown how the body is to be read.
    kind: Option<BodyKind>,
    /// A later request may be compared with its answer.
    keeps_answer: bool,
}

/// The entry of a response, and its answer if that was to be kept and could be read whole.
pub(crate) struct CheckedResponse {
    pub(crate) entry: Entry,
    pub(crate) answer: Option<Transcript>,
}

enum BodyKind {
    Stream(Dialect, Box<Checker>),
    /// Bedrock's chunks, with the payloads of a model that the kit does not know.
    Frames(Dialect, Box<Checker>),
    /// The answer to a request that may have asked for no stream.
    NotStreamed,
    /// Why its dialect cannot be told.
    Unknown(String),
    Unjudged(Unjudged),
}

impl ResponseCheck {
    pub(crate) fn new(settings: Settings, expected: Expectation, head: Option<Head>) -> Self {
        Self {
            settings,
            expected,
            head,
            start: Vec::with_capacity(SAMPLE),
            window: WINDOW,
            kind: None,
            keeps_answer: false,
        }
    }

    pub(crate) fn keep_answer(&mut self) {
        self.keeps_answer = true;
    }

    pub(crate) fn feed(&mut self, mut bytes: &[u8]) {
        while self.kind.is_none() && !bytes.is_empty() {
            let (start, rest) = bytes.split_at(bytes.len().min(self.window - self.start.len()));
            self.start.extend_from_slice(start);
            bytes = rest;
            if self.start.len() < self.window {
                return;
            }
            // A first event that is larger than the window must still be seen whole.
            if self.window == WINDOW
                && self.settings.dialect.is_none()
                && Dialect::detect(&self.start) == Ok(Dialect::plain())
                && Wire::Sse.events(&self.start).len() < FEW_EVENTS
            {
                self.window += self.settings.limits.line.clamp(1, 16 * WINDOW as u64) as usize;
            } else {
                self.kind = Some(self.begin());
            }
        }
        if let Some(BodyKind::Stream(_, checker) | BodyKind::Frames(_, checker)) = &mut self.kind {
            checker.feed(bytes);
        }
    }

    /// Whether more of the body can change the entry.
    pub(crate) fn wants_more(&self) -> bool {
        match &self.kind {
            None => true,
            Some(BodyKind::Stream(_, checker) | BodyKind::Frames(_, checker)) => checker.exceeded().is_none(),
            Some(BodyKind::NotStreamed | BodyKind::Unknown(_) | BodyKind::Unjudged(_)) => false,
        }
    }

    /// Whether its head or its first bytes show it to be a stream.
    pub(crate) fn is_stream(&self) -> bool {
        self.head.as_ref().and_then(Wire::announced_by).is_some() || Wire::opens_a_stream(&self.start)
    }

    fn begin(&self) -> BodyKind {
        if self.settings.dialect.or(self.expected.dialect).is_none()
            && let Some(format) = Unjudged::of_body(&self.start, self.expected.unjudged)
        {
            return BodyKind::Unjudged(format);
        }
        let Expectation { is_call, stream, .. } = self.expected;
        let is_refusal = self.head.as_ref().is_some_and(|head| !head.is_success());
        if is_call && stream != Some(true) && !is_refusal && !self.is_stream() {
            return BodyKind::NotStreamed;
        }
        let of_chunks = Dialect::guessable().find(|dialect| dialect.spec().wire == Wire::Chunks);
        match (self.dialect(), of_chunks) {
            (Ok(plain), Some(framed))
                if plain == Dialect::plain()
                    && self.settings.dialect.is_none()
                    && Wire::opened_by(&self.start) == Wire::Chunks =>
            {
                let mut checker = self.new_checker(framed);
                checker.ignore_messages();
                checker.feed(&self.start);
                BodyKind::Frames(framed, checker)
            }
            (Ok(dialect), _) => BodyKind::Stream(dialect, self.checker(dialect)),
            (Err(why), _) => BodyKind::Unknown(self.example().unwrap_or(why)),
        }
    }

    /// The one that was given, or else that of the request's path, or else that of the events.
    fn dialect(&self) -> Result<Dialect, String> {
        // A client that is pointed at Bedrock reads its chunks, which its profile knows nothing of.
        let is_past_profile = self.settings.is_for_client && Wire::opened_by(&self.start) == Wire::Chunks;
        if let Some(given) = self.settings.dialect.filter(|_| !is_past_profile) {
            return Ok(given);
        }
        match (Dialect::detect(&self.start), self.expected.dialect) {
            // A dialect that adds to another is served on the same path.
            (Ok(detected), Some(of_path)) if detected.spec().api.endpoint == of_path.spec().api.endpoint => {
                Ok(detected)
            }
            (_, Some(of_path)) => Ok(of_path),
            (Ok(plain), None) if plain == Dialect::plain() && self.is_json_lines() => Err(UNKNOWN_LINES.to_owned()),
            (Ok(detected), None) => Ok(detected),
            (Err(candidates), None) => Err(format!(
                "cannot tell the dialect; give --dialect with one of {}, or with a file that `streamcert infer` drafts",
                Dialect::list(candidates)
            )),
        }
    }

    /// Whether the body is several lines of JSON, and has no head that promised something else.
    fn is_json_lines(&self) -> bool {
        self.head.as_ref().is_none_or(|head| head.is_success() && !Wire::Sse.is_announced_by(head))
            && Wire::Sse.events(&self.start).is_empty()
            && (Wire::has_json_lines(&self.start) || Wire::has_prefixed_lines(&self.start))
    }

    fn sample(&self) -> &[u8] {
        &self.start[..self.start.len().min(SAMPLE)]
    }

    /// The words that point to the example which reads the body, if one does.
    fn example(&self) -> Option<String> {
        infer::example_for(self.sample()).map(pointer_to)
    }

    /// A checker that has read the start.
    fn checker(&self, dialect: Dialect) -> Box<Checker> {
        let mut checker = self.new_checker(dialect);
        checker.feed(&self.start);
        checker
    }

    fn new_checker(&self, dialect: Dialect) -> Box<Checker> {
        let mut checker = Checker::with_limits(dialect, self.settings.limits);
        match self.settings.detail.transcript.or(self.keeps_answer.then_some(KEPT_ANSWER)) {
            Some(room) => checker.abridge_content(room),
            None => checker.discard_content(),
        }
        checker.allow(self.expected.allowed);
        if let Some(head) = &self.head {
            checker.head(head.clone());
        }
        Box::new(checker)
    }

    pub(crate) fn finish(mut self, id: String, end: &BodyEnd) -> CheckedResponse {
        let kind = self.kind.take().unwrap_or_else(|| self.begin());
        let is_streamed = !matches!(kind, BodyKind::NotStreamed);
        let mut entry = match kind {
            BodyKind::Stream(dialect, checker) => self.of_stream(id, dialect, *checker, end),
            BodyKind::Frames(dialect, checker) => of_frames(id, dialect, *checker, end),
            BodyKind::NotStreamed => self.of_non_streamed(id, end),
            BodyKind::Unjudged(format) => Entry::skipped(id, None, format.to_string()),
            BodyKind::Unknown(why) => match end {
                BodyEnd::Left(left) => Entry::skipped(id, None, left),
                _ => Entry::not_run(id, None, why),
            },
        };
        let answer = match self.expected.dialect {
            _ if !self.keeps_answer || entry.explanation().abridged.is_some() => None,
            Some(dialect) if !is_streamed && self.start.len() as u64 <= KEPT_ANSWER => {
                Some(non_streamed(dialect, &self.start, self.settings.limits, self.expected.allowed).transcript)
            }
            _ => entry.transcript.as_deref().cloned(),
        };
        let Detail { transcript, streams } = self.settings.detail;
        if streams || (transcript.is_some() && entry.verdict != Verdict::Pass) {
            entry.show_stream(&self.start);
        }
        // Text says of a transcript only that the turn failed.
        entry.transcript.take_if(|turn| transcript.is_none() && turn.outcome != Outcome::Error);
        entry.body = entry.findings.iter().any(|finding| finding.snippet.is_some()).then(|| self.start.into());
        CheckedResponse { entry, answer }
    }

    fn of_stream(&self, id: String, dialect: Dialect, checker: Checker, end: &BodyEnd) -> Entry {
        let is_abridged = checker.is_abridged();
        // A feed of plain events has no end to wait for.
        let is_over = checker.progress().is_over || (dialect == Dialect::plain() && checker.progress().events > 0);
        let checked = checker.end_at(end);
        let has_read_nothing = !checked.has_read;
        let is_resumed = checked.is_resumed;
        let mut entry = Entry { has_read_nothing, ..Entry::checked(id, dialect, checked) };
        if is_resumed {
            entry.notes.push(RESUMED.to_owned());
        }
        if is_abridged {
            entry.explanation_mut().abridged = Some(true);
        }
        match (self.head.as_ref().filter(|head| !head.is_success()), end) {
            (Some(refusal), _) => self.judge_refusal(&mut entry, dialect, refusal.status()),
            (_, BodyEnd::Left(why)) if !is_over => entry.withhold_pass(why),
            _ => {}
        }
        entry.detected = self.settings.dialect.is_none();
        entry.notes.extend(self.advice(&entry, dialect));
        entry
    }

    /// A refusal shows nothing of how the server streams, so it never passes.
    fn judge_refusal(&self, entry: &mut Entry, dialect: Dialect, status: u16) {
        if http::is_server_error(status) && (self.expected.is_call || !self.expected.has_path) {
            entry.findings.push(dialect.finding(&http::STATUS_UNEXPECTED, format!("the request gets status {status}")));
            entry.verdict = Verdict::Fail;
        }
        entry.withhold_pass(&format!("the server refuses the request with status {status}"));
    }

    /// Why the dialect that the user gave may be the wrong one of two neighbours.
    fn doubt_about_given(&self, given: Dialect) -> Option<String> {
        if given.spec().wire == Wire::Chunks {
            let has_other_events =
                Wire::opened_by(&self.start) == Wire::Chunks && Dialect::detect(&self.start) == Ok(Dialect::plain());
            return has_other_events.then(|| MAY_BE_OTHER_FAMILY.to_owned());
        }
        Example::named(given.id())?;
        infer::example_for(self.sample()).filter(|example| example.id != given.id()).map(pointer_to)
    }

    /// What may lie behind the verdict.
    fn advice(&self, entry: &Entry, dialect: Dialect) -> Option<String> {
        if let Some(wrapping) = (entry.verdict == Verdict::Fail).then(|| Wrapping::found_in(self.sample())).flatten() {
            return Some(wrapping.advice().to_owned());
        }
        if entry.verdict == Verdict::Fail && !entry.detected {
            return self.doubt_about_given(dialect);
        }
        if !entry.detected || self.expected.dialect.is_some() {
            return None;
        }
        if dialect == Dialect::plain() {
            let of_example = self.example().map(|words| format!("only the framing was checked, and {words}"));
            return of_example.or_else(|| infer::has_json_events(self.sample()).then(|| UNKNOWN_EVENTS.to_owned()));
        }
        let errors = entry.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        (errors > 1).then(|| self.example().unwrap_or(MAY_BE_YOUR_OWN.to_owned()))
    }

    /// A body that is no stream fails if a model sent it, and it cannot be an answer.
    fn of_non_streamed(&self, id: String, end: &BodyEnd) -> Entry {
        let skipped = |id, dialect| Entry::skipped(id, dialect, "the answer is not streamed, so it is not judged");
        let Some(of_path) = self.expected.dialect else { return skipped(id, self.settings.dialect) };
        let dialect = self.settings.dialect.unwrap_or(of_path);
        let fault = match end {
            BodyEnd::Left(why) => return Entry::skipped(id, Some(dialect), why),
            BodyEnd::Clean if self.start.len() >= self.window => return skipped(id, Some(dialect)),
            BodyEnd::Clean => match crate::json::lenient(&self.start) {
                Some(answer) if answer.get("error").is_none_or(Value::is_null) => return skipped(id, Some(dialect)),
                Some(_) => Some("the body is an error, under a status of success"),
                None => Some("the body is not JSON"),
            },
            _ => None,
        };
        match fault.filter(|_| self.expected.stream == Some(false)) {
            Some(fault) => Entry::failed(id, dialect, dialect.finding(&NON_STREAMED_INVALID, fault)),
            None => self.of_stream(id, dialect, *self.checker(dialect), end),
        }
    }
}

fn pointer_to(Example { id, title, .. }: &Example) -> String {
    format!("this looks like {title}; to have it judged as that, give `--dialect {id}`")
}

/// The entry of a body of which only the frames were read. It has the name of its wire in place of a dialect's.
fn of_frames(id: String, dialect: Dialect, checker: Checker, end: &BodyEnd) -> Entry {
    let mut entry = Entry::checked(id, dialect, checker.end_at(end));
    dialect.extension().clone_into(&mut entry.dialect);
    entry.transcript = None;
    entry.notes.push(OTHER_FAMILY.to_owned());
    if let BodyEnd::Left(why) = end {
        entry.withhold_pass(why);
    }
    entry
}
