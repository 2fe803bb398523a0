//! The data of the events alone, as an SDK prints it: lines of JSON, or one array.

use serde_json::Value;

use super::{Line, Paste, Wrapping};
use crate::check::Checker;
use crate::dialect::Dialect;
use crate::turn::grammar::{DONE, Naming};
use crate::turn::rules::envelope::DONE_MISSING;
use crate::wire::Wire;

struct Chunk {
    json: Value,
    /// The line of the capture that it, or its array, starts on.
    number: u64,
}

/// The objects that `lines` are made of, if they hold several and nothing else.
fn chunks_in(lines: &[Line]) -> Option<Vec<Chunk>> {
    let lines: Vec<_> = lines.iter().filter(|line| line.text.trim() != DONE).collect();
    let text: String = lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect();
    let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    let mut chunks = Vec::new();
    let (mut read, mut line) = (0, 0);
    while let Some(value) = values.next() {
        let taken = &text[read..values.byte_offset()];
        let number = lines.get(line + taken[..taken.len() - taken.trim_start().len()].matches('\n').count())?.number;
        (read, line) = (values.byte_offset(), line + taken.matches('\n').count());
        match value.ok()? {
            Value::Array(items) => chunks.extend(items.into_iter().map(|json| Chunk { json, number })),
            json => chunks.push(Chunk { json, number }),
        }
    }
    (chunks.len() > 1 && chunks.iter().all(|chunk| chunk.json.is_object())).then_some(chunks)
}

/// Writes the chunks as the events that they came in, if they are of a dialect on SSE.
pub(super) fn frame(paste: &mut Paste, given: Option<Dialect>) {
    // A head shows that this is the body as it came.
    if paste.head.is_some() || !paste.lines.iter().find(|line| !line.is_blank()).is_some_and(Line::is_json) {
        return;
    }
    let Some(chunks) = chunks_in(&paste.lines) else { return };
    let detected = || Dialect::detect(&bytes_of(&events(&chunks, Naming::Unnamed))).ok();
    let is_framed = |dialect: &Dialect| dialect.spec().wire == Wire::Sse && *dialect != Dialect::plain();
    let Some(dialect) = given.or_else(detected).filter(is_framed) else { return };
    let grammar = dialect.spec().grammar;
    paste.wrappings |= Wrapping::Chunks;
    paste.lines = events(&chunks, grammar.naming);

    // No SDK hands the terminator on. After a cut answer there was none.
    let mut checker = Checker::new(dialect);
    checker.discard_content();
    checker.feed(&bytes_of(&paste.lines));
    let missing = DONE_MISSING.id(dialect.id());
    if checker.finish().findings.iter().any(|finding| finding.rule == missing) {
        let number = chunks[chunks.len() - 1].number;
        paste.lines.extend([format!("data: {}", grammar.sentinel), String::new()].map(|text| Line { text, number }));
    }
}

fn events(chunks: &[Chunk], naming: Naming) -> Vec<Line> {
    let mut lines = Vec::new();
    for Chunk { json, number } in chunks {
        let name = json["type"].as_str().filter(|name| naming == Naming::ByType && !name.contains(['\r', '\n']));
        let texts = [name.map(|name| format!("event: {name}")), Some(format!("data: {json}")), Some(String::new())];
        lines.extend(texts.into_iter().flatten().map(|text| Line { text, number: *number }));
    }
    lines
}

fn bytes_of(lines: &[Line]) -> Vec<u8> {
    lines.iter().flat_map(|line| line.text.bytes().chain([b'\n'])).collect()
}
