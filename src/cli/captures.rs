//! Finding the captures that a command is given, and opening them.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::files;
use crate::capture::{self, Response, Source};
use crate::dialect::Dialect;

/// The extensions of the files that a folder is searched for. The first are those that other files have too.
const MAYBE_CAPTURES: &[&str] = &["", "txt", "log", "out"];
const BODIES: &[&str] = &["sse", "ndjson", "eventstream"];
const WITH_HEADS: &[&str] = &["http", "har"];

/// A file to check, or stdin.
pub(super) struct FoundFile {
    pub(super) path: PathBuf,
    /// The user gave its path, not that of a folder above it.
    pub(super) is_named: bool,
    /// Why it cannot be checked, if searching for it has shown that.
    pub(super) trouble: Option<String>,
}

impl FoundFile {
    pub(super) fn id(&self) -> String {
        self.path.display().to_string()
    }

    fn is_stdin(&self) -> bool {
        self.path.as_os_str() == "-"
    }

    /// Stdin may be a file too.
    pub(super) fn on_disk(self) -> PathBuf {
        if self.is_stdin() { "/dev/stdin".into() } else { self.path }
    }

    /// Whether nothing says that it was meant as a capture.
    pub(super) fn may_be_anything(&self) -> bool {
        !self.is_named && has_extension(&self.path, MAYBE_CAPTURES)
    }

    /// Its responses. A file with a wire's own extension holds the server's bytes.
    pub(super) fn open(&self, stdin: Source, dialect: Option<Dialect>) -> io::Result<Vec<Response<'static>>> {
        if self.is_stdin() {
            return capture::open(io::stdin().lock(), stdin, dialect);
        }
        let source = if has_extension(&self.path, BODIES) { Source::Exact } else { Source::Paste };
        capture::open(File::open(&self.path)?, source, dialect)
    }
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    known.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The file at each of `paths`, or the captures in the folder there. A folder is searched as they are taken.
pub(super) fn find(paths: &[PathBuf]) -> impl Iterator<Item = FoundFile> + Send {
    paths.iter().flat_map(|path| -> Box<dyn Iterator<Item = FoundFile> + Send + '_> {
        let named = |trouble| Box::new(std::iter::once(FoundFile { path: path.clone(), is_named: true, trouble }));
        if !path.is_dir() {
            return named(None);
        }
        let mut found = search(path).peekable();
        if found.peek().is_some() {
            return Box::new(found);
        }
        let extensions = [MAYBE_CAPTURES, BODIES, WITH_HEADS].concat()[1..].join(", .");
        named(Some(format!("the folder holds no capture: no file ends in .{extensions}")))
    })
}

fn search(folder: &Path) -> impl Iterator<Item = FoundFile> {
    let is_wanted = |path: &Path| [BODIES, MAYBE_CAPTURES, WITH_HEADS].iter().any(|known| has_extension(path, known));
    files::walk(folder).filter_map(move |file| match file {
        Ok(path) => is_wanted(&path).then_some(FoundFile { path, is_named: false, trouble: None }),
        // A link to nowhere matters if it is named as a capture or a folder would be.
        Err(error) if error.path().is_some_and(|path| !path.exists() && !is_wanted(path)) => None,
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            Some(FoundFile { path, is_named: false, trouble: Some(error.to_string()) })
        }
    })
}
