//! Finding the captures that a command is given, and opening them.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::files;
use crate::capture::{self, Capture, Likeness, Source};
use crate::dialect::Dialect;

/// The extensions of the files that a folder is searched for. The first are those that other files have too.
const MAYBE_CAPTURES: &[&str] = &["", "txt", "log", "out"];
const BODIES: &[&str] = &["sse", "ndjson", "eventstream"];
const WITH_HEADS: &[&str] = &["http", "har"];
/// The extensions of the files that are checked if they start as a cassette or a HAR.
const MAYBE_RECORDINGS: &[&str] = &["yaml", "yml", "json"];
/// The extensions of files that may hold a stream, or only an example of one.
const MAYBE_PASTES: &[&str] = &["md", "markdown", "jsonl"];

/// A file to check, or stdin.
pub(super) struct FoundFile {
    pub(super) path: PathBuf,
    pub(super) standing: Standing,
}

/// What a file is taken for.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Standing {
    /// The user gave its path.
    Named,
    /// It is in a folder, and its name or its start says that it is a capture.
    Capture,
    /// It is in a folder, and is a capture only if it turns out to hold a stream.
    MaybeCapture,
    /// It is in a folder, and seems to hold a stream, which may be only an example.
    Quoting,
    /// It is in a folder, and is of another kind.
    Other,
    /// It cannot be checked, for this reason.
    Trouble(String),
}

impl FoundFile {
    pub(super) fn id(&self) -> String {
        self.path.display().to_string()
    }

    pub(super) fn is_stdin(&self) -> bool {
        self.path.as_os_str() == "-"
    }

    pub(super) fn is_read(&self) -> bool {
        !matches!(self.standing, Standing::Quoting | Standing::Other)
    }

    /// Stdin may be a file too.
    pub(super) fn on_disk(self) -> PathBuf {
        if self.is_stdin() { "/dev/stdin".into() } else { self.path }
    }

    /// Where its bytes are from, if the user has not said. A file with a wire's own extension holds the server's.
    pub(super) fn source(&self) -> Source {
        match () {
            _ if self.is_stdin() => Source::Pipe,
            _ if has_extension(&self.path, BODIES) => Source::Exact,
            _ => Source::File,
        }
    }

    pub(super) fn open(&self, source: Source, dialect: Option<Dialect>) -> io::Result<Capture<'static>> {
        if self.is_stdin() {
            return capture::open(io::stdin().lock(), source, dialect);
        }
        capture::open(File::open(&self.path)?, source, dialect)
    }
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    known.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The file at each of `paths`, or the files in the folder there. A folder is searched as they are taken.
pub(super) fn find(paths: &[PathBuf]) -> impl Iterator<Item = FoundFile> + Send {
    paths.iter().flat_map(|path| -> Box<dyn Iterator<Item = FoundFile> + Send + '_> {
        let itself = |standing| Box::new(std::iter::once(FoundFile { path: path.clone(), standing }));
        if !path.is_dir() {
            return itself(Standing::Named);
        }
        let mut found = search(path).peekable();
        let mut unread = Vec::from_iter(std::iter::from_fn(|| found.next_if(|file| !file.is_read())));
        if found.peek().is_none() {
            let extensions = [MAYBE_CAPTURES, BODIES, WITH_HEADS].concat()[1..].join(", .");
            let why = format!("the folder holds no capture: no cassette, and no file that ends in .{extensions}");
            unread.push(FoundFile { path: path.clone(), standing: Standing::Trouble(why) });
        }
        Box::new(unread.into_iter().chain(found))
    })
}

fn search(folder: &Path) -> impl Iterator<Item = FoundFile> {
    files::walk(folder).filter_map(move |file| match file {
        Ok(path) if belongs_to_a_body(&path) => None,
        Ok(path) => Some(FoundFile { standing: standing_of(&path), path }),
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            // A link to nowhere matters if it is named as a capture or a folder would be.
            let matters = path.exists() || standing_of(&path) != Standing::Other;
            matters.then(|| FoundFile { path, standing: Standing::Trouble(error.to_string()) })
        }
    })
}

/// Whether it is the description of a fixture.
fn belongs_to_a_body(path: &Path) -> bool {
    let bodies = || BODIES.iter().map(|extension| path.with_extension(extension));
    has_extension(path, &["json"]) && bodies().any(|body| body.is_file())
}

fn standing_of(path: &Path) -> Standing {
    let is = |known| has_extension(path, known);
    if is(BODIES) || is(WITH_HEADS) {
        return Standing::Capture;
    }
    if is(MAYBE_CAPTURES) {
        return Standing::MaybeCapture;
    }
    let likeness = (is(MAYBE_RECORDINGS) || is(MAYBE_PASTES)).then(|| File::open(path).and_then(Likeness::of));
    match likeness {
        Some(Ok(Likeness::Recording)) => Standing::Capture,
        Some(Ok(Likeness::Stream)) => Standing::Quoting,
        Some(Ok(Likeness::None) | Err(_)) | None => Standing::Other,
    }
}
