//! Running a reader, through its adapter, on cases.

mod case_server;
pub(crate) mod conversation;
pub(crate) mod own;
mod process;
pub(crate) mod reconnection;

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use base64::Engine;

use crate::adapter::{Hello, Input, Reply, Request};
use crate::generate::recipe::Recipe;
use crate::generate::socket::SocketStyle;
use crate::generate::{Case, Ending};
use crate::judge::{Flaws, Judgement, Reading, flaws, judge, unasked, unproven, unreported};
use crate::model::{Outcome, Transcript, Verdict};
use crate::net::bounds::Bounds;
use crate::net::secrets::Secrets;
use crate::report::upstream::Difference;
use crate::report::{Entry, causes, seen};
use crate::serve::play::HoldEnd;
use case_server::CaseServer;
use process::Process;
pub(crate) use process::is_parent;

/// Timeouts in a row after which the rest of the cases are not tried.
const MOST_TIMEOUTS: usize = 5;
/// The most cases tried in shrinking one failure.
const SHRINK_STEPS: usize = 600;

pub(crate) struct AdapterRunner {
    pub(crate) hello: Hello,
    command: Vec<String>,
    bounds: Bounds,
    secrets: Arc<Secrets>,
    /// `None` after a crash, until the next case.
    process: Option<Process>,
    server: CaseServer,
    requests: u64,
    timeouts: usize,
    /// Lines on stdout that were not messages.
    pub(crate) noise: usize,
}

impl AdapterRunner {
    pub(crate) async fn start(command: Vec<String>, bounds: Bounds, secrets: Arc<Secrets>) -> anyhow::Result<Self> {
        let (process, hello) =
            Process::start(&command, bounds.start, &secrets).await.map_err(|trouble| anyhow!("{trouble}"))?;
        Ok(Self {
            server: CaseServer::start(hello.input)?,
            hello,
            command,
            bounds,
            secrets,
            process: Some(process),
            requests: 0,
            timeouts: 0,
            noise: 0,
        })
    }

    /// Why this adapter cannot be judged on `case`.
    fn unfit(&self, case: &Case) -> Option<String> {
        if self.hello.input == Input::Chunks && case.needs_http() {
            Some("the case is about HTTP, and the adapter takes chunks".to_owned())
        } else if self.hello.input == Input::Websocket && !case.fits_socket() {
            Some("the case is about HTTP or SSE, and the adapter takes a WebSocket".to_owned())
        } else if case.extras.socket == Some(SocketStyle::AfterError) && !self.hello.reuses_socket {
            Some("the adapter does not say `reuses_socket`".to_owned())
        } else if case.extras.leave_early && !self.hello.leaves_early {
            Some("the adapter does not say `leaves_early`".to_owned())
        } else if case.extras.abort && !self.hello.aborts {
            Some("the adapter does not say `aborts`".to_owned())
        } else {
            unasked(case, &self.hello.reports).map(not_reported)
        }
    }

    pub(crate) async fn run(&mut self, case: &Case) -> Entry {
        let skipped = |reason| Entry::skipped(case.id(), Some(case.dialect), reason);
        let mut entry = match self.unfit(case) {
            Some(reason) => skipped(reason),
            None if self.timeouts >= MOST_TIMEOUTS => {
                Entry { could_not_run: true, ..skipped(format!("the adapter hung on {MOST_TIMEOUTS} cases in a row")) }
            }
            None => self.judged(case).await.unwrap_or_else(skipped),
        };
        entry.reader_mut().group = Some(case.group);
        entry.reader_mut().rules = Some(case.rules.clone());
        entry.reader_mut().like = (!case.extras.like.is_empty()).then(|| case.extras.like.clone());
        entry.explanation_mut().description = Some(case.description.clone());
        entry.explanation_mut().expected = Some(abridged(case.transcript.clone()));
        entry.show_stream(&case.body);
        seen::mark(&mut entry);
        entry
    }

    /// The entry, or why the case turned out not to apply.
    async fn judged(&mut self, case: &Case) -> Result<Entry, String> {
        let mut offer = self.server.offer(case);
        self.requests += 1;
        let by_url = self.hello.input != Input::Chunks;
        let request = Request {
            id: self.requests,
            dialect: case.dialect.to_string(),
            url: by_url.then(|| offer.url.clone()),
            chunks: (!by_url)
                .then(|| case.pieces().map(|piece| base64::prelude::BASE64_STANDARD.encode(piece)).collect()),
            leave_early: case.extras.leave_early,
            abort: case.extras.abort,
            after_error: case.extras.socket == Some(SocketStyle::AfterError),
            ..Request::default()
        };

        let mut entry = Entry::new(case.id(), Some(case.dialect), Verdict::Fail);
        let judgement = match self.ask(&request, Duration::ZERO).await {
            Err(trouble) => {
                // A test runner that cannot skip later greets the kit and leaves, to learn which cases it cannot pass.
                let has_left = is_parent(&self.command) && trouble.reading == Reading::Crash;
                if let Some(member) = unreported(case, &self.hello.reports).filter(|_| has_left) {
                    return Err(not_reported(member));
                }
                entry.explanation_mut().detail = trouble.log;
                Judgement::fail(trouble.reading, trouble.what)
            }
            Ok(Reply { transcript: mut actual, .. }) => {
                let seen = offer.seen();
                let judgement = if by_url && !seen.requested {
                    Judgement::fail(Reading::Crash, "answers without requesting the case's URL")
                } else if case.extras.gzip && !seen.accepts_gzip {
                    return Err("the reader does not accept gzip".to_owned());
                } else if case.extras.leave_early || case.extras.abort {
                    match offer.end_of_hold().await {
                        Some(HoldEnd::ClientLeft) if case.extras.abort && actual.outcome == Outcome::Complete => {
                            Judgement::fail(Reading::Silent, "reports success after an abort")
                        }
                        Some(HoldEnd::ClientLeft) => Judgement::CORRECT,
                        _ => Judgement::fail(Reading::Silent, "keeps the connection open after its user has left"),
                    }
                } else if case.ending == Ending::Hold && seen.hold == Some(HoldEnd::TimeRanOut) {
                    Judgement::fail(Reading::Timeout, "waits for the connection to close after the terminator")
                } else {
                    judge(case, &self.hello.reports, &actual)
                };
                let flaws = (judgement.verdict == Verdict::Fail).then(|| flaws(case, &self.hello.reports, &actual));
                // It may be the server's prose, which no report holds.
                actual.error.iter_mut().for_each(|error| error.message = None);
                self.secrets.mask_transcript(&mut actual);
                if let Some(flaws) = flaws {
                    let reason = judgement.reason.as_deref().unwrap_or_default();
                    // The message is not kept, and the rest of the error would point at the wrong member.
                    if case.extras.about.as_deref() != Some("error.message") {
                        entry.explanation_mut().differences = differences(&flaws, reason, &case.transcript, &actual);
                    }
                    entry.reader_mut().flaws = Some(flaws);
                }
                entry.transcript = Some(Box::new(abridged(actual)));
                judgement
            }
        };
        if let Some(member) = unproven(case, &self.hello.reports, &judgement) {
            return Err(not_reported(member));
        }
        entry.verdict = judgement.verdict;
        entry.reason = judgement.reason;
        entry.reader_mut().result = Some(judgement.reading);
        Ok(entry)
    }

    /// Asks the adapter, starting it again first if it was lost. The case itself takes `waits`.
    async fn ask(&mut self, request: &Request, waits: Duration) -> Result<Reply, process::Trouble> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.command, self.bounds.start, &self.secrets).await?.0,
        };
        let answer = process.ask(request, self.bounds.case, waits).await;
        self.noise += std::mem::take(&mut process.noise);
        let timed_out = answer.as_ref().is_err_and(|trouble| trouble.reading == Reading::Timeout);
        self.timeouts = if timed_out { self.timeouts + 1 } else { 0 };
        self.process = answer.is_ok().then_some(process);
        answer
    }

    fn last_log(&self) -> Option<String> {
        self.process.as_ref()?.log()
    }

    /// The simplest recipe on which the reader still fails as it did in `entry`, with its case and entry.
    pub(crate) async fn shrink(&mut self, mut recipe: Recipe, mut case: Case, mut entry: Entry) -> (Case, Entry) {
        let reading = entry.reading();
        let symptom = causes::gravest_flaw(&entry).map(str::to_owned);
        // Each try that hangs costs the whole time limit.
        let mut steps = if reading == Some(Reading::Timeout) { MOST_TIMEOUTS - 1 } else { SHRINK_STEPS };
        let mut untried = recipe.simpler().into_iter();
        while steps > 0
            && let Some(simpler) = untried.next()
        {
            let Some(smaller) = simpler.build_random() else { continue };
            steps -= 1;
            let tried = self.run(&smaller).await;
            if tried.verdict == Verdict::Fail
                && tried.reading() == reading
                && causes::gravest_flaw(&tried) == symptom.as_deref()
            {
                recipe = simpler;
                case = smaller;
                entry = tried;
                untried = recipe.simpler().into_iter();
            }
        }
        self.timeouts = 0;
        (case, entry)
    }

    /// Ends the adapter as the protocol says: by closing its stdin.
    pub(crate) async fn stop(self) {
        if let Some(process) = self.process {
            process.stop().await;
        }
    }
}

fn not_reported(member: &str) -> String {
    format!("the adapter does not report `{member}`")
}

/// What was expected and what came in each member with a flaw. The one that `reason` is about comes first.
fn differences(flaws: &Flaws, reason: &str, expected: &Transcript, actual: &Transcript) -> Option<Vec<Difference>> {
    let mut members: Vec<_> = flaws.keys().collect();
    members.sort_by_key(|member| (flaws[*member] != reason, *member != "text"));
    let [expected, actual] = [expected, actual].map(|turn| serde_json::json!(turn));
    let difference = |member: &String| {
        // A reader may give only the dialect's own word.
        let shown = if member == "finish" && actual[member].is_null() { "finish_raw" } else { member };
        Difference::new(member, &expected[shown].to_string(), &actual[shown].to_string())
    };
    (!members.is_empty()).then(|| members.into_iter().map(difference).collect())
}

/// Cuts the megabytes of a large case down for the report.
fn abridged(mut turn: Transcript) -> Transcript {
    const MOST: usize = 4096;
    let events = turn.events.iter_mut().filter_map(|event| match &mut event.data {
        serde_json::Value::String(data) => Some(data),
        _ => None,
    });
    for text in [&mut turn.text].into_iter().chain(&mut turn.deltas).chain(events).filter(|text| text.len() > MOST) {
        *text = format!("{}… ({} bytes)", &text[..text.floor_char_boundary(80)], text.len());
    }
    turn
}
