//! `streamcert check`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;
use rayon::prelude::*;

use super::replay::command;
use super::run::{ActiveRun, Options};
use super::{files, saved};
use crate::capture;
use crate::capture::Response;
use crate::check::Checker;
use crate::dialect::Dialect;
use crate::model::Verdict;
use crate::report::render::Format;
use crate::report::{Entry, Report};
use crate::wire::sse::rules::NOT_EVENT_STREAM;

/// How much of a stream's start is read to tell its dialect, if that holds a whole event.
const WINDOW: u64 = 1 << 20;
/// Files past this many keep no snippet when the output is text, which shows one for each rule.
const WITH_SNIPPETS: usize = 2000;
/// The extensions of the files that a folder is searched for. Other files have the first [`MAYBE_CAPTURES`] too.
const CAPTURES: [&str; 7] = ["", "txt", "log", "out", "sse", "http", "har"];
const MAYBE_CAPTURES: usize = 4;

#[derive(Debug, clap::Args)]
pub(super) struct CheckArgs {
    /// Raw bodies, `curl -i` output, HAR files or folders of them; - for stdin
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub(super) async fn run(args: CheckArgs) -> anyhow::Result<u8> {
    let run = Arc::new(ActiveRun::new(args.options)?.0);
    let same = |a: &Path, b: &Path| a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b));
    ensure!(
        !run.output.output.iter().any(|out| args.paths.iter().any(|path| same(path, out))),
        "--output would overwrite a capture"
    );
    let subject = match &args.paths[..] {
        [only] => only.display().to_string(),
        several => format!("{} and {} more", several[0].display(), several.len() - 1),
    };
    let checking = Arc::clone(&run);
    let work = async {
        let done = tokio::task::spawn_blocking(move || check_all(&checking, &args.paths)).await;
        done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    };
    let partial = ActiveRun::unless_interrupted(work).await;
    run.conclude(run.report(Report { partial, ..Report::new("check", subject) }, ().into()))
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    known.iter().any(|known| path.extension().unwrap_or_default().eq_ignore_ascii_case(known))
}

fn check_all(run: &ActiveRun, paths: &[PathBuf]) {
    let mut found = Vec::new();
    for path in paths {
        let before = found.len();
        if !path.is_dir() {
            found.push(Ok(path.clone()));
            continue;
        }
        let walked = files::walk(path).filter(|file| file.as_ref().map_or(true, |file| has_extension(file, &CAPTURES)));
        found.extend(
            walked.map(|file| file.map_err(|error| (error.path().unwrap_or(path).to_owned(), error.to_string()))),
        );
        if found.len() == before {
            found.push(Err((
                path.clone(),
                format!("the folder holds no capture: no file ends in .{}", CAPTURES[1..].join(", .")),
            )));
        }
    }
    let id = |file: &Result<PathBuf, (PathBuf, String)>| {
        file.as_ref().unwrap_or_else(|(path, _)| path).display().to_string()
    };
    let selected = run.policy.select(found, id);
    run.expect(selected.len());
    let detail = Detail {
        transcripts: run.output.wants(Format::Json) || run.output.wants(Format::Html),
        streams: run.output.wants(Format::Html),
    };
    let check = |(place, file): (usize, &Result<PathBuf, (PathBuf, String)>)| {
        let entries = match file {
            Ok(path) => check_file(run, path, detail).map_err(|error| format!("cannot be read: {error}")),
            Err((_, why)) => Err(why.clone()),
        };
        for mut entry in entries.unwrap_or_else(|why| vec![Entry::not_run(id(file), run.dialect, why)]) {
            let stray = |path: &PathBuf| has_extension(path, &CAPTURES[..MAYBE_CAPTURES]) && !paths.contains(path);
            if entry.findings.iter().any(|found| found.is(&NOT_EVENT_STREAM)) && file.as_ref().is_ok_and(stray) {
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
        [only] => check((0, only)),
        several => several.par_iter().enumerate().for_each(check),
    }
}

/// What the formats that were asked for can show. What they cannot is not kept.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    pub(super) transcripts: bool,
    /// The stream of a case that passes, too.
    pub(super) streams: bool,
}

fn check_file(run: &ActiveRun, path: &Path, detail: Detail) -> io::Result<Vec<Entry>> {
    let name = path.display().to_string();
    let responses = if name == "-" { capture::open(io::stdin().lock())? } else { capture::open(File::open(path)?)? };
    let check = |response: Response<'_>| {
        let id = response.entry.map_or_else(|| name.clone(), |entry| format!("{name}#{entry}"));
        let mut entry = check_response(run, id, response, false, detail)?;
        if entry.verdict != Verdict::Pass && saved::mark_of(path).exists() {
            entry.notes.push(format!("{name}: {}", saved::MASKED));
        }
        if detail.transcripts && !entry.dialect.is_empty() {
            let words = ["streamcert", "check", "--dialect", &entry.dialect]
                .into_iter()
                .chain(run.repeated.iter().map(String::as_str));
            entry.more_mut().reproduce = Some(command(words.chain([name.as_str()])));
        }
        Ok(entry)
    };
    responses.into_iter().map(check).collect()
}

/// Checks one response, in the run's dialect or the one that it is detected as. `reset` says that its connection broke.
pub(super) fn check_response(
    run: &ActiveRun,
    id: String,
    response: Response<'_>,
    reset: bool,
    detail: Detail,
) -> io::Result<Entry> {
    response.request_headers.iter().for_each(|(name, value)| run.secrets.add_header(name, value));
    response
        .head
        .iter()
        .flat_map(|head| head.values("set-cookie"))
        .for_each(|cookie| run.secrets.add_header("set-cookie", cookie));
    let Some(mut body) = response.body else {
        return Ok(Entry::not_run(
            id,
            run.dialect,
            "the HAR has no body for this stream; save it with content, or use curl or `tap`",
        ));
    };
    let mut start = Vec::with_capacity(64 * 1024);
    body.by_ref().take(WINDOW).read_to_end(&mut start)?;
    // A first event that is larger than the window must still be seen whole.
    if start.len() as u64 == WINDOW && run.dialect.is_none() && Dialect::detect(&start) == Ok(Dialect::plain()) {
        body.by_ref().take(run.bounds.stream.line.min(16 * WINDOW)).read_to_end(&mut start)?;
    }
    let dialect = match run.dialect.map_or_else(|| Dialect::detect(&start), Ok) {
        Ok(dialect) => dialect,
        Err(candidates) => {
            return Ok(Entry::not_run(
                id,
                None,
                format!("cannot tell the dialect; give --dialect with one of {}", Dialect::list(candidates)),
            ));
        }
    };
    let mut checker = Checker::with_limits(dialect, run.bounds.stream);
    if !detail.transcripts {
        checker.discard_content();
    }
    response.head.into_iter().for_each(|head| checker.head(head));
    checker.feed(&start);
    let mut piece = Vec::new();
    while checker.exceeded().is_none() && body.by_ref().take(WINDOW / 4).read_to_end(&mut piece)? > 0 {
        checker.feed(&piece);
        piece.clear();
    }
    let mut entry = Entry::checked(id, dialect, if reset { checker.finish_reset() } else { checker.finish() });
    entry.detected = run.dialect.is_none();
    if detail.streams || (detail.transcripts && entry.verdict != Verdict::Pass) {
        entry.show_stream(&start);
    }
    // Text says of a transcript only that the turn failed.
    entry.transcript.take_if(|turn| !detail.transcripts && turn.outcome != crate::model::Outcome::Error);
    Ok(entry)
}
