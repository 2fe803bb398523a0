//! YAML as a JSON value. An alias is null, so that a small file cannot stand for a huge one.

use serde_json::{Map, Value, json};
use yaml_rust2::parser::{Event, Parser};

const DEPTH: usize = 100;
/// The only member of what stands for a `!!binary` scalar. It holds the base64.
pub(super) const BINARY: &str = "base64_string";

/// The first document, with each scalar as a string. The error is the line at which it stops being one.
pub(super) fn parse(text: &str) -> Result<Value, usize> {
    let mut parser = Parser::new_from_str(text);
    Ok(node(&mut parser, DEPTH)?.unwrap_or_default())
}

/// `None` at the end of a list, a map or the text.
fn node(parser: &mut Parser<std::str::Chars<'_>>, depth: usize) -> Result<Option<Value>, usize> {
    let (event, at) = loop {
        match parser.next_token().map_err(|error| error.marker().line())? {
            (Event::StreamStart | Event::DocumentStart | Event::Nothing, _) => {}
            found => break found,
        }
    };
    let depth = depth.checked_sub(1).ok_or(at.line())?;
    Ok(Some(match event {
        Event::Scalar(text, _, _, Some(tag)) if tag.suffix == "binary" => json!({BINARY: text}),
        Event::Scalar(text, ..) => text.into(),
        Event::Alias(_) => Value::Null,
        Event::SequenceStart(..) => {
            let mut items = Vec::new();
            while let Some(item) = node(parser, depth)? {
                items.push(item);
            }
            items.into()
        }
        Event::MappingStart(..) => {
            let mut members = Map::new();
            while let Some(key) = node(parser, depth)? {
                members.insert(key.as_str().unwrap_or_default().to_owned(), node(parser, depth)?.unwrap_or_default());
            }
            members.into()
        }
        _ => return Ok(None),
    }))
}
