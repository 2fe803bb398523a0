//! `streamcert check`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use super::captures::{self, FoundFile, Standing};
use super::interrupt::Interrupt;
use super::options::Options;
use super::passed_over::PassedOver;
use super::readings::Readings;
use super::replay::Words;
use super::response::check_response;
use super::run::ActiveRun;
use super::saved;
use crate::capture::{Capture, Doubt, Response, Source};
use crate::conversation::client_side::Recording;
use crate::dialect::Dialect;
use crate::model::Verdict;
use crate::report::recorded::{Detail, UNKNOWN_LINES};
use crate::report::{Entry, Kind, Report};
use crate::wire::sse::rules::NOT_EVENT_STREAM;

#[derive(Debug, clap::Args)]
pub(super) struct CheckArgs {
    /// Raw bodies, curl's output, HAR files, cassettes, pastes or folders of them; - for stdin
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The input is a copy from a terminal, a log or a clipboard, so repair what copying does to a stream
    #[arg(long)]
    paste: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) async fn run(args: CheckArgs) -> anyhow::Result<u8> {
    let run = Arc::new(ActiveRun::new(args.options)?);
    let subject = match &args.paths[..] {
        [only] => only.display().to_string(),
        several => format!("{} and {} more", several[0].display(), several.len() - 1),
    };
    let interrupt = Interrupt::listen();
    run.output.spare("a capture", captures::find(&args.paths).filter(FoundFile::is_read).map(FoundFile::on_disk))?;
    let checking = Arc::clone(&run);
    let work = async {
        let done = tokio::task::spawn_blocking(move || check_all(&checking, &args.paths, args.paste)).await;
        done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    };
    let partial = interrupt.unless(work).await.is_none();
    run.conclude(run.report(Report { partial, ..Report::new(Kind::Check, subject) }, ().into()))
}

/// Checks the captures on every core.
fn check_all(run: &ActiveRun, paths: &[PathBuf], is_paste: bool) {
    run.expect_any_number();
    let checking = Checking { run, is_paste, detail: run.detail(run.bounds.stream.content) };
    let queue = Mutex::new(run.policy.selected(captures::find(paths), FoundFile::id).enumerate());
    let next = || queue.lock().expect("no holder panics").next();
    let passed_over = Mutex::new(PassedOver::default());
    let work = || {
        while let Some((place, file)) = next() {
            let entries = checking.entries_of(&file);
            if entries.is_empty() {
                passed_over.lock().expect("no holder panics").add(&file.path);
            }
            entries.into_iter().for_each(|entry| run.add(place, entry));
        }
    };
    let is_one_file = matches!(paths, [only] if !only.is_dir());
    let threads = if is_one_file { 1 } else { thread::available_parallelism().map_or(1, usize::from) };
    thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
    passed_over.into_inner().expect("no holder panics").into_entries().for_each(|entry| run.add(usize::MAX, entry));
}

struct Checking<'a> {
    run: &'a ActiveRun,
    is_paste: bool,
    detail: Detail,
}

impl Checking<'_> {
    /// None for a file in a folder that is no capture.
    fn entries_of(&self, file: &FoundFile) -> Vec<Entry> {
        let not_run = |why: &str| vec![Entry::not_run(file.id(), self.run.dialect, why)];
        let skipped = |why: &str| vec![Entry::skipped(file.id(), None, why)];
        let checked = match &file.standing {
            Standing::Trouble(why) => return not_run(why),
            Standing::Quoting => {
                return skipped("passed over, though it seems to hold a stream; name it to have it judged");
            }
            Standing::Other => return Vec::new(),
            Standing::Named | Standing::Capture | Standing::MaybeCapture => self.check(file),
        };
        let is_named = file.standing == Standing::Named;
        match checked {
            Ok(entries) if entries.is_empty() && is_named => {
                not_run("it has no stream, and no response of a model's endpoint")
            }
            Ok(entries) if file.standing == Standing::MaybeCapture && entries.iter().all(is_no_stream) => Vec::new(),
            Ok(entries) => entries,
            Err(error) if error.kind() != io::ErrorKind::Unsupported => not_run(&format!("cannot be read: {error}")),
            Err(error) if is_named => not_run(&error.to_string()),
            Err(error) => skipped(&error.to_string()),
        }
    }

    fn check(&self, file: &FoundFile) -> io::Result<Vec<Entry>> {
        let source = if self.is_paste { Source::Paste } else { file.source() };
        let Capture { responses, doubt } = file.open(source, self.run.dialect)?;
        let is_piped = source == Source::Pipe && responses.iter().all(|response| response.unwrapped.is_none());
        let as_sent = self.check_responses(&file.path, responses)?;
        let Some(Doubt { damage, responses }) = doubt else { return Ok(as_sent) };
        let as_paste = self.check_responses(&file.path, responses)?;
        if as_paste.iter().all(is_no_stream) {
            return Ok(as_sent);
        }
        Ok(Readings { as_sent, as_paste, damage, is_piped }.settle(file.id(), &self.run.policy))
    }

    fn check_responses(&self, path: &Path, responses: Vec<Response<'_>>) -> io::Result<Vec<Entry>> {
        let Self { run, is_paste, detail } = *self;
        let name = path.display().to_string();
        let mut entries = Vec::new();
        let mut recording = Recording::default();
        for response in responses {
            let mut id = response.entry.map_or_else(|| name.clone(), |entry| format!("{name}#{entry}"));
            id.extend(response.turn.map(|turn| format!(".{turn}")));
            let mut entry = check_response(run, id, response, detail, &mut recording)?;
            if entry.verdict != Verdict::Pass && saved::mark_of(path).exists() {
                entry.notes.push(format!("{name}: {}", saved::MASKED));
            }
            if detail.transcript.is_some() && Dialect::by_id(&entry.dialect).is_ok() {
                let dialect = run.dialect.map_or(entry.dialect.as_str(), |given| given.argument());
                let again = Words::of_kit("check").flag("--dialect", [dialect]).then(&run.repeated);
                entry.explanation_mut().reproduce =
                    Some(again.words(is_paste.then_some("--paste")).words([&name]).line());
            }
            entries.push(entry);
        }
        Ok(entries)
    }
}

fn is_no_stream(entry: &Entry) -> bool {
    entry.findings.iter().any(|finding| finding.is(&NOT_EVENT_STREAM)) || entry.reason.as_deref() == Some(UNKNOWN_LINES)
}
