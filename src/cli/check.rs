//! `streamcert check`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use super::captures::{self, FoundFile};
use super::interrupt::Interrupt;
use super::options::Options;
use super::replay::Words;
use super::response::check_response;
use super::run::ActiveRun;
use super::saved;
use crate::capture::{Response, Source};
use crate::model::Verdict;
use crate::report::recorded::Detail;
use crate::report::{Entry, Report};
use crate::wire::sse::rules::NOT_EVENT_STREAM;

#[derive(Debug, clap::Args)]
pub(super) struct CheckArgs {
    /// Raw bodies, curl's output, HAR files, cassettes, pastes or folders of them; - for stdin
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Stdin comes from a clipboard or a log, not straight from a server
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
    let stdin = if args.paste { Source::Paste } else { Source::Pipe };
    let interrupt = Interrupt::listen();
    run.output.spare("a capture", captures::find(&args.paths).map(FoundFile::on_disk))?;
    let checking = Arc::clone(&run);
    let work = async {
        let done = tokio::task::spawn_blocking(move || check_all(&checking, &args.paths, stdin)).await;
        done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    };
    let partial = interrupt.unless(work).await.is_none();
    run.conclude(run.report(Report { partial, ..Report::new("check", subject) }, ().into()))
}

/// Checks the captures on every core.
fn check_all(run: &ActiveRun, paths: &[PathBuf], stdin: Source) {
    run.expect_any_number();
    let detail = run.detail(run.bounds.stream.content);
    let queue = Mutex::new(run.policy.selected(captures::find(paths), FoundFile::id).enumerate());
    let next = || queue.lock().expect("no holder panics").next();
    let work = || {
        while let Some((place, file)) = next() {
            for entry in entries_of(run, &file, stdin, detail) {
                run.add(place, unless_no_capture(entry, &file));
            }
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
}

/// A file that is no stream, and was never said to be one, is skipped.
fn unless_no_capture(entry: Entry, file: &FoundFile) -> Entry {
    match entry.findings.iter().find(|finding| finding.is(&NOT_EVENT_STREAM)) {
        Some(finding) if file.may_be_anything() => {
            Entry::skipped(&entry.id, None, format!("{}; name the file to have it judged", finding.message))
        }
        _ => entry,
    }
}

fn entries_of(run: &ActiveRun, file: &FoundFile, stdin: Source, detail: Detail) -> Vec<Entry> {
    if let Some(why) = &file.trouble {
        return vec![Entry::not_run(file.id(), run.dialect, why)];
    }
    let checked = file.open(stdin, run.dialect).and_then(|all| check_file(run, &file.path, all, detail));
    checked.unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::Unsupported if !file.is_named => vec![Entry::skipped(file.id(), None, error.to_string())],
        io::ErrorKind::Unsupported => vec![Entry::not_run(file.id(), run.dialect, error.to_string())],
        _ => vec![Entry::not_run(file.id(), run.dialect, format!("cannot be read: {error}"))],
    })
}

fn check_file(run: &ActiveRun, path: &Path, responses: Vec<Response<'_>>, detail: Detail) -> io::Result<Vec<Entry>> {
    let name = path.display().to_string();
    let mut entries = Vec::new();
    for response in responses {
        let id = response.entry.map_or_else(|| name.clone(), |entry| format!("{name}#{entry}"));
        let mut entry = check_response(run, id, response, detail)?;
        if entry.verdict != Verdict::Pass && saved::mark_of(path).exists() {
            entry.notes.push(format!("{name}: {}", saved::MASKED));
        }
        if detail.transcript.is_some() && !entry.dialect.is_empty() {
            let dialect = run.dialect.map_or(entry.dialect.as_str(), |given| given.argument());
            let again = Words::of_kit("check").flag("--dialect", [dialect]).then(&run.repeated).words([&name]);
            entry.more_mut().reproduce = Some(again.line());
        }
        entries.push(entry);
    }
    Ok(entries)
}
