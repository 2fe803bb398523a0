//! Dialects that a TOML file declares.

mod answer;
mod condition;
mod declaration;
mod envelope;
mod examples;
mod faults;
mod finish;
mod format;
mod frame;
mod load;
mod members;
mod mistakes;
mod pointer;
mod read;
mod sample;
mod schema;
mod spec;
mod unlisted;
mod write;

use std::fmt;
use std::path::Path;

use super::Dialect;
use super::registry::REGISTRY;
pub(crate) use examples::Example;
pub(crate) use format::DialectFile;
use load::Problem;
use mistakes::Mistake;

/// The prefixes of the rules that belong to no dialect.
const RESERVED: [&str; 7] = ["http", "live", "gateway", "backend", "client", "ndjson", "eventstream"];

/// Why a file declares no dialect. Its message has the line and, where there is one, a suggestion.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct DeclarationError {
    path: Option<String>,
    line: Option<usize>,
    message: String,
}

impl fmt::Display for DeclarationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path.as_deref().unwrap_or("the dialect"))?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl Dialect {
    /// The dialect that the TOML file at `path` declares. Until the process ends, its id names it too.
    ///
    /// # Errors
    /// When the file cannot be read or has a mistake, or another dialect has its id.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, DeclarationError> {
        let path = path.as_ref();
        let shown = path.display().to_string();
        let text =
            load::read_text(path).map_err(|error| Problem { line: None, message: format!("cannot be read: {error}") });
        let declared = text.and_then(|text| declare(&text, path.parent().unwrap_or(Path::new("")), Some(&shown)));
        declared.map_err(|Problem { line, message }| DeclarationError { path: Some(shown), line, message })
    }

    /// The same, from the text of such a file. The paths of schemas start from the current folder.
    ///
    /// ```
    /// let acme = streamcert::Dialect::from_toml(
    ///     r#"
    ///     format_version = 1
    ///     id = "acme"
    ///     events.token.text = "/text"
    ///     events.done.ends = true
    ///     "#,
    /// )?;
    /// let mut checker = streamcert::Checker::new(acme);
    /// checker.feed(b"event: token\ndata: {\"text\":\"Hel\"}\n\n");
    /// assert_eq!(checker.finish().findings[0].rule, "acme/truncated");
    /// # Ok::<(), streamcert::DeclarationError>(())
    /// ```
    ///
    /// # Errors
    /// When the text has a mistake, or another dialect has its id.
    pub fn from_toml(text: &str) -> Result<Self, DeclarationError> {
        declare(text, Path::new(""), None).map_err(|Problem { line, message }| DeclarationError {
            path: None,
            line,
            message,
        })
    }
}

/// Whether a word that names a dialect is the path of its file.
pub(crate) fn is_path(word: &str) -> bool {
    Path::new(word).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn declare(text: &str, folder: &Path, path: Option<&str>) -> Result<Dialect, Problem> {
    let (head, declared) = load::parse(text, folder)?;
    let id = head.id.clone();
    let fingerprint = head.fingerprint.clone();
    let is_same = |known: &Dialect| known.spec().file.is_some_and(|file| file.fingerprint == fingerprint);
    let is_free = !RESERVED.contains(&id.as_str());
    let added = is_free.then(|| REGISTRY.add(spec::of(head, declared, path.map(str::to_owned))).ok()).flatten();
    let taken = || load::locate(text, Mistake::at(&["id"], format!("the id `{id}` is taken; choose another")));
    added.or_else(|| Dialect::by_id(&id).ok().filter(is_same)).ok_or_else(taken)
}
