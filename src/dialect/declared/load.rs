//! From the text of a file to a declaration, or to the line that is wrong.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::{Value, json};
use toml::de::DeTable;

use super::declaration::{Declaration, Event};
use super::finish::Words;
use super::format::{DataFormat, DialectFile, EventFormat};
use super::mistakes::{self, Mistake};
use super::schema::OwnSchema;
use super::spec::Head;
use super::{members, sample};
use crate::model::suggest::with_suggestion;

const FORMAT_VERSION: i64 = 1;
/// The most bytes of a dialect's file, and of a schema's.
const MOST_BYTES: u64 = 4 << 20;

/// What is wrong with a file, and on which line.
pub(super) struct Problem {
    pub(super) line: Option<usize>,
    pub(super) message: String,
}

/// A text file, in UTF-8 or, with a byte order mark, in UTF-16.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    encoding_rs_io::DecodeReaderBytes::new(File::open(path)?.take(MOST_BYTES)).read_to_string(&mut text)?;
    if text.len() as u64 >= MOST_BYTES {
        return Err(io::Error::other(format!("it is past the limit of {} MiB", MOST_BYTES >> 20)));
    }
    Ok(text)
}

/// Reads a file's text. The paths in it start from `folder`.
pub(super) fn parse(text: &str, folder: &Path) -> Result<(Head, Declaration), Problem> {
    let unreadable = |error: toml::de::Error| Problem {
        line: error.span().map(|span| line_at(text, span.start)),
        message: explained(error.message()),
    };
    // A later version may have keys that this one would call mistakes.
    let table: toml::Table = toml::from_str(text).map_err(unreadable)?;
    if table.get("format_version").and_then(toml::Value::as_integer) != Some(FORMAT_VERSION) {
        let message = format!("this release reads files that start with `format_version = {FORMAT_VERSION}`");
        return Err(locate(text, Mistake::at(&["format_version"], message)));
    }
    let file = toml::from_str(text).map_err(unreadable)?;
    declare(file, table.to_string(), folder).map_err(|mistake| locate(text, mistake))
}

/// The parser's message, with what to write instead.
fn explained(message: &str) -> String {
    let unknown_key = message.strip_prefix("unknown field `").and_then(|rest| rest.split('`').next());
    match unknown_key {
        Some(key @ ("wire" | "extends" | "tag" | "terminator" | "ends_at_close")) => {
            format!("`{key}` goes above the first table")
        }
        _ if message.starts_with("OneOrMany") => "expected one of this key's words, or a list of them".to_owned(),
        _ => with_suggestion(message),
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

/// Finds the line of the last of a mistake's keys that the file has.
pub(super) fn locate(text: &str, Mistake { keys, message }: Mistake) -> Problem {
    let root = DeTable::parse(text).ok();
    let mut table = root.as_ref().map(|root| root.get_ref());
    let mut line = 1;
    for key in &keys {
        let Some((found, value)) = table.and_then(|table| table.get_key_value(key.as_str())) else { break };
        line = line_at(text, found.span().start);
        table = value.get_ref().as_table();
    }
    Problem { line: Some(line), message }
}

fn declare(mut file: DialectFile, mut fingerprint: String, folder: &Path) -> Result<(Head, Declaration), Mistake> {
    let base = mistakes::base(&file)?;
    mistakes::find(&file)?;
    let body = file.request.body.take().map(json_of).transpose();
    let body = body.map_err(|why| {
        Mistake::at(&["request", "body"], format!("{why}; a placeholder goes inside a string, as \"{{{{prompt}}}}\""))
    })?;
    let mut events =
        file.events.into_iter().map(|(kind, says)| event(kind, says, folder)).collect::<Result<Vec<_>, _>>()?;
    // One message may be of several kinds, and what it says is read before it ends the turn.
    events.sort_by_key(|event| (event.says.ends, event.says.finish.is_some()));
    fingerprint.extend(events.iter().filter_map(|event| Some(event.schema.as_ref()?.source.to_string())));
    file.request.body = body;
    let head = Head { id: file.id, wire: file.wire, request: file.request, fingerprint };
    let DialectFile { tag, terminator, ends_at_close, needs_finish, envelope, finish, .. } = file;
    Ok((
        head,
        Declaration { base, tag, terminator, ends_at_close, needs_finish, envelope, words: Words::new(finish), events },
    ))
}

/// A value that is written as a table, or as JSON text.
fn json_of(written: Value) -> Result<Value, String> {
    match written {
        Value::String(text) => serde_json::from_str(&text).map_err(|error| format!("this is not JSON: {error}")),
        table => Ok(table),
    }
}

fn event(kind: String, mut says: EventFormat, folder: &Path) -> Result<Event, Mistake> {
    let mistake = |key, message: String| Mistake::at(&["events", &kind, key], message);
    let schema = says.schema.take().map(|written| own_schema(written, folder)).transpose();
    let schema = schema.map_err(|why| mistake("schema", why))?;
    let has_example = says.example.is_some();
    let blank = match says.example.take() {
        Some(text) if says.data == Some(DataFormat::Text) => text,
        Some(example) => json_of(example).map_err(|why| mistake("example", why))?,
        None => schema.as_ref().map(|own| sample::of(&own.source)).filter(|made| !made.is_null()).unwrap_or(json!({})),
    };
    Ok(Event { members: members::of(&says), kind, says, schema, blank, has_example })
}

fn own_schema(written: Value, folder: &Path) -> Result<OwnSchema, String> {
    match written.as_str() {
        Some(url) if url.contains("://") => {
            Err("nothing is fetched; save the schema beside this file, and give its path".to_owned())
        }
        Some(text) if text.trim_start().starts_with('{') => OwnSchema::new(json_of(written)?, None),
        Some(path) => {
            let path = folder.join(path);
            let text = read_text(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            let source =
                serde_json::from_str(&text).map_err(|error| format!("{} is not JSON: {error}", path.display()))?;
            OwnSchema::new(source, Some(path))
        }
        None => OwnSchema::new(written, None),
    }
}
