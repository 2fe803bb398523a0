//! The files that users give, and those that the kit writes for them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;
use strum::VariantArray;
use tempfile::NamedTempFile;

use crate::generate::Case;
use crate::json::extent::Extent;
use crate::report::FORMAT_VERSION;
use crate::wire::Wire;

/// The most bytes of a file that is read whole.
const MOST_BYTES: u64 = 256 << 20;

/// The deepest nesting in a stored file: the most that the `depth` limit allows, inside a report.
const MOST_DEPTH: usize = 512 + 32;

/// A text file, in UTF-8 or, with a byte order mark, in UTF-16.
pub(super) fn read_text(path: &Path) -> anyhow::Result<String> {
    read_up_to(path, MOST_BYTES)
}

fn read_up_to(path: &Path, most: u64) -> anyhow::Result<String> {
    let mut text = String::new();
    let read = File::open(path)
        .and_then(|file| encoding_rs_io::DecodeReaderBytes::new(file.take(most)).read_to_string(&mut text));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!((text.len() as u64) < most, "{} is past the limit of {} MiB", path.display(), most >> 20);
    Ok(text)
}

/// A JSON file that the kit wrote earlier, such as a report. It may be as large and as deep as the kit can write one.
pub(super) fn read_stored<T: DeserializeOwned>(path: &Path, what: &str) -> anyhow::Result<T> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    // A pipe or a device may never end.
    let text = read_up_to(path, if path.is_file() { u64::MAX } else { MOST_BYTES })?;
    let not_one = || format!("{} is not a {what}", path.display());
    ensure!(Extent::of(text.as_bytes()).depth <= MOST_DEPTH, "{}: it nests past the limit of {MOST_DEPTH}", not_one());
    let Versioned { format_version } = serde_json::from_str(&text).with_context(not_one)?;
    if format_version > FORMAT_VERSION {
        bail!("{} has format_version {format_version}, and this release reads up to {FORMAT_VERSION}", path.display());
    }
    let mut json = serde_json::Deserializer::from_str(&text);
    json.disable_recursion_limit();
    T::deserialize(&mut json).with_context(not_one)
}

/// The file that writing to `path` replaces or makes, however the path is spelled and wherever it links to.
pub(super) fn resolve(path: &Path) -> PathBuf {
    /// Links may form a loop.
    const MOST_LINKS: usize = 40;
    if path.exists() {
        return fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    }
    let links = std::iter::successors(Some(path.to_owned()), |link| Some(folder_of(link).join(link.read_link().ok()?)));
    let end = links.take(MOST_LINKS).last().unwrap_or_default();
    match (fs::canonicalize(folder_of(&end)), end.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => end,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file that is to take the place of `target`, with its mode. `None` for a device or a pipe, which keeps its place.
fn replacement(target: &Path) -> io::Result<Option<NamedTempFile>> {
    let mode = match target.metadata() {
        Ok(found) if found.is_dir() => return Err(io::Error::other("it is a folder")),
        Ok(found) if !found.is_file() => return Ok(None),
        Ok(found) => Some(found.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    fs::create_dir_all(folder_of(target))?;
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if mode.is_some() { 0o600 } else { 0o666 }));
    let file = builder.tempfile_in(folder_of(target))?;
    if let Some(mode) = mode {
        // Some file systems have no modes.
        let _ = file.as_file().set_permissions(mode);
    }
    Ok(Some(file))
}

/// Makes the folder that `path` is to be in, and finds out whether a file can be written there.
pub(super) fn make_room(path: &Path) -> anyhow::Result<()> {
    let cannot = || format!("cannot write {}", path.display());
    ensure!(!path.to_string_lossy().ends_with(std::path::is_separator), "{}: it is a folder", cannot());
    replacement(&resolve(path)).map(drop).with_context(cannot)
}

/// Whether writing to `path` would replace something. Writing to a device or a pipe does not.
pub(super) fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
}

/// Refuses to replace a file that the kit did not write as `what`, which `is_own` tells from its start.
pub(super) fn ensure_own(path: &Path, what: &str, is_own: impl FnOnce(&str) -> bool) -> anyhow::Result<()> {
    /// More than the rows and findings that come before the summary in a report as text.
    const START: u64 = 4 << 20;
    if has_content(path) {
        let mut start = Vec::new();
        let read = File::open(path)
            .and_then(|file| encoding_rs_io::DecodeReaderBytes::new(file).take(START).read_to_end(&mut start));
        read.with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(is_own(&String::from_utf8_lossy(&start)), "{}", in_the_way(path, what));
    }
    Ok(())
}

pub(super) fn in_the_way(path: &Path, what: &str) -> String {
    format!(
        "{} would be overwritten, and is not {what} that streamcert wrote; move it or write elsewhere",
        path.display()
    )
}

/// Whether `text` starts as the JSON that the kit stores does, and has members with these names.
pub(super) fn is_stored_with(text: &str, names: &[&str]) -> bool {
    let members = text.trim_start().strip_prefix('{').unwrap_or_default().trim_start();
    members.starts_with("\"format_version\"") && names.iter().all(|name| members.contains(&format!("\"{name}\":")))
}

/// Writes a file whole or not at all.
pub(super) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let target = resolve(path);
    let replace = || {
        let Some(mut file) = replacement(&target)? else { return fs::write(&target, &bytes) };
        file.write_all(bytes.as_ref())?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// The files under `folder`, in order, without hidden ones. Links are followed, and one that leads nowhere is an error.
pub(super) fn walk(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let root = resolve(folder);
    let mut linked = HashSet::new();
    let mut is_searched_anyway = move |link: &Path| {
        let target = resolve(link);
        let is_in_sight = target.strip_prefix(&root).is_ok_and(|inside| !inside.ancestors().any(is_hidden));
        is_in_sight || !linked.insert(target)
    };
    let is_wanted = move |entry: &walkdir::DirEntry| {
        let is_linked_folder = entry.path_is_symlink() && entry.file_type().is_dir();
        entry.depth() == 0 || !(is_hidden(entry.path()) || (is_linked_folder && is_searched_anyway(entry.path())))
    };
    // Within a folder this is the order of the names, without taking each path apart for each comparison.
    let by_path =
        |one: &walkdir::DirEntry, other: &walkdir::DirEntry| one.path().as_os_str().cmp(other.path().as_os_str());
    let entries = walkdir::WalkDir::new(folder).follow_links(true).sort_by(by_path).into_iter();
    entries.filter_entry(is_wanted).filter_map(move |entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => None,
        Err(error) => Some(Err(error)),
    })
}

/// The extensions that a fixture's body may have.
fn extensions() -> impl Iterator<Item = &'static str> {
    let mut all = Vec::from_iter(Wire::VARIANTS.iter().map(|wire| wire.extension()));
    all.dedup();
    all.into_iter()
}

/// Writes a fixture under `folder`, and gives the path of its body.
pub(super) fn write_fixture(folder: &Path, case: &Case) -> anyhow::Result<PathBuf> {
    let [body, json] =
        [case.dialect.extension(), "json"].map(|extension| folder.join(format!("{}.{extension}", case.id())));
    ensure_own(&json, "a fixture", |text| is_stored_with(text, &["group"]) && !is_stored_with(text, &["kit_version"]))?;
    // Only the file beside a body shows it to be a fixture's.
    let is_foreign = has_content(&body) && !has_content(&json) && fs::read(&body).ok().as_ref() != Some(&case.body);
    ensure!(!is_foreign, "{}", in_the_way(&body, "a fixture"));
    let attributes = folder.join(".gitattributes");
    if !attributes.exists() {
        write(&attributes, String::from_iter(extensions().map(|extension| format!("*.{extension} -text\n"))))?;
    }
    write(&body, &case.body)?;
    write(&json, case.to_fixture())?;
    Ok(body)
}

fn is_body(path: &Path) -> bool {
    path.extension().is_some_and(|own| extensions().any(|extension| own == extension))
}

/// The fixtures under `folder`: each body, with the `.json` beside it.
pub(super) fn read_fixtures(folder: &Path) -> anyhow::Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in walk(folder) {
        let path = path?;
        if is_body(&path) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let json = path.with_extension("json");
            let body = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            cases.push(
                Case::from_fixture(&name, &read_text(&json)?, body)
                    .with_context(|| format!("{} is not a fixture", json.display()))?,
            );
        }
    }
    ensure!(!cases.is_empty(), "{} holds no fixture", folder.display());
    Ok(cases)
}
