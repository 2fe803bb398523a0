//! `streamcert check`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::anyhow;
use rayon::prelude::*;

use super::interrupt::Interrupt;
use super::options::Options;
use super::replay::Words;
use super::response::{Detail, check_response};
use super::run::ActiveRun;
use super::{files, saved};
use crate::capture::{self, Response, Source};
use crate::dialect::Dialect;
use crate::generate::Ending;
use crate::model::Verdict;
use crate::report::render::Format;
use crate::report::{Entry, Report};
use crate::wire::sse::rules::NOT_EVENT_STREAM;

/// Files past this many keep no snippet when the output is text, which shows one for each rule.
const WITH_SNIPPETS: usize = 2000;
/// The extensions of the files that a folder is searched for: those that other files have too, and the rest.
const MAYBE_CAPTURES: &[&str] = &["", "txt", "log", "out"];
const BODIES: &[&str] = &["sse", "ndjson", "eventstream"];
const WITH_HEADS: &[&str] = &["http", "har"];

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
    let found: Vec<_> = args.paths.iter().flat_map(|path| find(path)).collect();
    run.output.spare("a capture", found.iter().map(FoundFile::on_disk))?;
    let checking = Arc::clone(&run);
    let work = async {
        let done = tokio::task::spawn_blocking(move || check_all(&checking, found, stdin)).await;
        done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    };
    let partial = interrupt.unless(work).await.is_none();
    run.conclude(run.report(Report { partial, ..Report::new("check", subject) }, ().into()))
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    known.iter().any(|known| path.extension().unwrap_or_default().eq_ignore_ascii_case(known))
}

/// A file to check.
struct FoundFile {
    path: PathBuf,
    /// The user gave its path, not that of a folder above it.
    is_named: bool,
    /// Why it cannot be checked, if searching for it has shown that.
    trouble: Option<String>,
}

impl FoundFile {
    /// Stdin may be a file too.
    fn on_disk(&self) -> &Path {
        if self.path == Path::new("-") { Path::new("/dev/stdin") } else { &self.path }
    }

    fn id(&self) -> String {
        self.path.display().to_string()
    }
}

/// The file at `path`, or the captures in the folder there.
fn find(path: &Path) -> Vec<FoundFile> {
    if !path.is_dir() {
        return vec![FoundFile { path: path.to_owned(), is_named: true, trouble: None }];
    }
    let extensions = [MAYBE_CAPTURES, BODIES, WITH_HEADS].concat();
    let mut found = Vec::new();
    for file in files::walk(path) {
        match file {
            Ok(path) if has_extension(&path, &extensions) => {
                found.push(FoundFile { path, is_named: false, trouble: None })
            }
            Ok(_) => {}
            // A link to nowhere matters if it is named as a capture or a folder would be.
            Err(error) if error.path().is_some_and(|path| !path.exists() && !has_extension(path, &extensions)) => {}
            Err(error) => {
                found.push(FoundFile {
                    path: error.path().unwrap_or(path).to_owned(),
                    is_named: false,
                    trouble: Some(error.to_string()),
                });
            }
        }
    }
    if found.is_empty() {
        let why = format!("the folder holds no capture: no file ends in .{}", extensions[1..].join(", ."));
        found.push(FoundFile { path: path.to_owned(), is_named: true, trouble: Some(why) });
    }
    found
}

/// The same, for a command that cannot go on without any of them.
pub(super) fn captures_in(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let checked = |file: FoundFile| match &file.trouble {
        Some(why) => Err(anyhow!("{}: {why}", file.id())),
        None => Ok(file.path),
    };
    find(path).into_iter().map(checked).collect()
}

fn check_all(run: &ActiveRun, found: Vec<FoundFile>, stdin: Source) {
    let selected = run.policy.select(found, FoundFile::id);
    run.expect(selected.len());
    let detail = Detail {
        transcripts: run.output.wants(Format::Json) || run.output.wants(Format::Html),
        streams: run.output.wants(Format::Html),
    };
    let check = |place: usize, file: &FoundFile| {
        for mut entry in entries_of(run, file, stdin, detail) {
            let is_no_stream = entry.findings.iter().any(|finding| finding.is(&NOT_EVENT_STREAM));
            if is_no_stream && has_extension(&file.path, MAYBE_CAPTURES) && !file.is_named {
                let why = format!("{}; name the file to have it judged", entry.findings[0].message);
                entry = Entry::skipped(entry.id, None, why);
            }
            if !detail.transcripts && place >= WITH_SNIPPETS {
                entry.findings.iter_mut().for_each(|finding| finding.snippet = None);
                entry.findings.shrink_to_fit();
            }
            run.add(place, entry);
        }
    };
    match &selected[..] {
        // One file is not worth starting a pool of threads.
        [only] => check(0, only),
        several => several.par_iter().enumerate().for_each(|(place, file)| check(place, file)),
    }
}

fn entries_of(run: &ActiveRun, file: &FoundFile, stdin: Source, detail: Detail) -> Vec<Entry> {
    if let Some(why) = &file.trouble {
        return vec![Entry::not_run(file.id(), run.dialect, why)];
    }
    let checked = open(&file.path, stdin, run.dialect).and_then(|all| check_file(run, &file.path, all, detail));
    checked.unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::Unsupported if !file.is_named => vec![Entry::skipped(file.id(), None, error.to_string())],
        io::ErrorKind::Unsupported => vec![Entry::not_run(file.id(), run.dialect, error.to_string())],
        _ => vec![Entry::not_run(file.id(), run.dialect, format!("cannot be read: {error}"))],
    })
}

/// The responses in the file at `path`, or on stdin. A file with a wire's own extension holds the server's bytes.
pub(super) fn open(path: &Path, stdin: Source, dialect: Option<Dialect>) -> io::Result<Vec<Response<'static>>> {
    if path == Path::new("-") {
        return capture::open(io::stdin().lock(), stdin, dialect);
    }
    let source = if has_extension(path, BODIES) { Source::Exact } else { Source::Paste };
    capture::open(File::open(path)?, source, dialect)
}

fn check_file(run: &ActiveRun, path: &Path, responses: Vec<Response<'_>>, detail: Detail) -> io::Result<Vec<Entry>> {
    let name = path.display().to_string();
    let mut entries = Vec::new();
    for response in responses {
        let id = response.entry.map_or_else(|| name.clone(), |entry| format!("{name}#{entry}"));
        let mut entry = check_response(run, id, response, Ending::Clean, detail)?;
        if entry.verdict != Verdict::Pass && saved::mark_of(path).exists() {
            entry.notes.push(format!("{name}: {}", saved::MASKED));
        }
        if detail.transcripts && !entry.dialect.is_empty() {
            let dialect = run.dialect.map_or(entry.dialect.as_str(), |given| given.argument());
            let again = Words::of_kit("check").flag("--dialect", [dialect]).then(&run.repeated).words([&name]);
            entry.more_mut().reproduce = Some(again.line());
        }
        entries.push(entry);
    }
    Ok(entries)
}
