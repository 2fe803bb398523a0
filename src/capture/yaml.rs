//! YAML as a JSON value.

use std::collections::HashMap;
use std::str::Chars;

use serde_json::{Map, Value, json};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

const DEPTH: usize = 100;
/// About how much memory the value may take. With aliases, a small file can stand for a huge one.
const MOST_BYTES: usize = 128 << 20;
/// The only member of what stands for a `!!binary` scalar. It holds the base64.
pub(super) const BINARY: &str = "base64_string";

/// The first document. The error gives only a place: a parser's own message may quote a key.
pub(super) fn parse(text: &str) -> Result<Value, String> {
    let mut reader = Reader { parser: Parser::new_from_str(text), anchors: HashMap::new(), bytes: 0, deepest: 0 };
    Ok(reader.node(1)?.unwrap_or_default())
}

struct Reader<'a> {
    parser: Parser<Chars<'a>>,
    anchors: HashMap<usize, Anchored>,
    /// What has been made so far.
    bytes: usize,
    deepest: usize,
}

/// A value that an alias may stand for.
#[derive(Clone)]
struct Anchored {
    value: Value,
    bytes: usize,
    /// How many levels it has below itself.
    height: usize,
}

impl Reader<'_> {
    /// `None` at the end of a list, a map or the text.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, String> {
        let invalid = |line| format!("it is not valid YAML or JSON at line {line}");
        let (event, at) = loop {
            match self.parser.next_token().map_err(|error| invalid(error.marker().line()))? {
                (Event::StreamStart | Event::DocumentStart | Event::Nothing, _) => {}
                found => break found,
            }
        };
        let (bytes_before, deepest_before) = (self.bytes, std::mem::replace(&mut self.deepest, depth));
        if depth > DEPTH || self.bytes > MOST_BYTES {
            return Err(format!(
                "at line {} it is past {DEPTH} levels, or {} MiB in memory",
                at.line(),
                MOST_BYTES >> 20
            ));
        }
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.bytes += text.len();
                let is_binary = tag.is_some_and(|tag| tag.suffix == "binary");
                (if is_binary { json!({BINARY: text}) } else { scalar(text, style) }, anchor)
            }
            Event::Alias(anchor) => {
                let fits = |anchored: &&Anchored| depth + anchored.height <= DEPTH;
                let Anchored { value, bytes, height } =
                    self.anchors.get(&anchor).filter(fits).ok_or(invalid(at.line()))?.clone();
                (self.bytes, self.deepest) = (self.bytes + bytes, depth + height);
                (value, 0)
            }
            Event::SequenceStart(anchor, _) => {
                (std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?, anchor)
            }
            Event::MappingStart(anchor, _) => {
                let mut members = Map::new();
                while let Some(key) = self.node(depth + 1)? {
                    members
                        .insert(key.as_str().unwrap_or_default().to_owned(), self.node(depth + 1)?.unwrap_or_default());
                }
                (members.into(), anchor)
            }
            _ => {
                self.deepest = deepest_before;
                return Ok(None);
            }
        };
        self.bytes += size_of::<Value>();
        if anchor != 0 {
            let bytes = self.bytes - bytes_before;
            self.bytes += bytes;
            if self.bytes <= MOST_BYTES {
                self.anchors.insert(anchor, Anchored { value: value.clone(), bytes, height: self.deepest - depth });
            }
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(Some(value))
    }
}

/// A string, unless it is `true`, `false` or `null` with no quotes.
fn scalar(text: String, style: TScalarStyle) -> Value {
    match (style, text.as_str()) {
        (TScalarStyle::Plain, "true" | "false") => (text == "true").into(),
        (TScalarStyle::Plain, "null" | "~") => Value::Null,
        _ => text.into(),
    }
}
