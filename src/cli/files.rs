//! The files that users give, and those that the kit writes for them.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;
use strum::VariantArray;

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

/// Makes the folder that `path` is to be in.
pub(super) fn make_room(path: &Path) -> anyhow::Result<&Path> {
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(folder)
}

/// Writes a file whole or not at all.
pub(super) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = make_room(&target)?;
    let replace = || {
        // A device or a pipe cannot be replaced by a file.
        if target.metadata().is_ok_and(|found| !found.is_file()) {
            return fs::write(&target, &bytes);
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(bytes.as_ref())?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// The files under `folder`, in order, without hidden ones.
pub(super) fn walk(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(visible);
    entries
        .filter(|entry| entry.as_ref().map_or(true, |entry| entry.path().is_file()))
        .map(|entry| entry.map(walkdir::DirEntry::into_path))
}

/// The extensions that a fixture's body may have.
fn extensions() -> impl Iterator<Item = &'static str> {
    Wire::VARIANTS.iter().map(|wire| wire.extension())
}

/// Writes a fixture under `folder`, and gives the path of its body.
pub(super) fn write_fixture(folder: &Path, case: &Case) -> anyhow::Result<PathBuf> {
    let attributes = folder.join(".gitattributes");
    if !attributes.exists() {
        write(&attributes, String::from_iter(extensions().map(|extension| format!("*.{extension} -text\n"))))?;
    }
    let [body, json] =
        [case.dialect.extension(), "json"].map(|extension| folder.join(format!("{}.{extension}", case.id())));
    write(&body, &case.body)?;
    write(&json, case.to_fixture())?;
    Ok(body)
}

/// The fixtures under `folder`: each body, with the `.json` beside it.
pub(super) fn read_fixtures(folder: &Path) -> anyhow::Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in walk(folder) {
        let path = path?;
        if path.extension().is_some_and(|own| extensions().any(|extension| own == extension)) {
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
