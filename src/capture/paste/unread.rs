//! Forms that show a stream and have lost too much of it, or are not worth a reader. They are named, and never judged.

use std::io;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Line, Paste};

/// How many lines, and how much of each, are looked at.
const LINES: usize = 200;
const BYTES: usize = 300;

const FORMS: [(&str, &str); 9] = [
    ("a HAR with other text before it", r#"^[\s{]*"log":\s*\{\s*($|"version")"#),
    ("Python's `b'…'` notation", r#"(^|[\s=\[(])b['"](data:|event:|\{")"#),
    ("a quoted string with escapes", r#"^[^{]*['"](data|event): ?(.*\\[nr"]|\{)|^\{"[\w@]+":.*"(data|event): .*\\""#),
    ("an SDK's objects as Python prints them", r"^[^{]*\b[A-Z]\w*(Chunk|Event|Response)(\[\w+\])?\(\w+="),
    ("dictionaries as Python prints them", r#"^[^{:]*\{'\w+': "#),
    ("objects as Node prints them", r"^\s+(object|type): '[\w.-]+',$"),
    (
        "a hex dump or the output of `curl --trace`",
        r"^([0-9a-f]{4,8}:?\s+([0-9a-f]{2,4} +){7}|<= Recv (header|data), )",
    ),
    ("the table of a browser's EventStream tab", r"^[^\t]*\t?\w+\t\{.*\t\d\d:\d\d:\d\d|^Id\tType\tData|^message\t"),
    ("rich text (RTF)", r"^\{\\rtf"),
];

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| FORMS.iter().map(|(_, pattern)| Regex::new(pattern).expect("a fixed pattern")).collect());

pub(super) fn refusal(form: &str) -> io::Error {
    let message = format!("it is {form}, which is not read; save the raw body, as `curl -N … > stream.sse` does");
    crate::capture::unsupported(message)
}

/// Refuses a paste in which a line of dots stands for events.
pub(super) fn refuse_shortened(paste: &Paste) -> io::Result<()> {
    let is_dots = |line: &Line| ["...", "…"].contains(&line.text.trim().trim_matches(['[', ']', '(', ')']));
    let is_shortened = !paste.sure.is_empty() && paste.has_json_data() && paste.lines.iter().any(is_dots);
    if is_shortened { Err(refusal("a stream with parts left out")) } else { Ok(()) }
}

pub(super) fn refuse(lines: &[Line]) -> io::Result<()> {
    // Beside real events, such lines are only the code that printed them.
    let shows_event = |line: &Line| {
        let before = line.text.find("data:").map(|at| &line.text[..at]);
        before.is_some_and(|before| !before.contains(['\'', '"', '{']) && !before.ends_with("\\n") && !is_dump(before))
    };
    if lines.iter().any(shows_event) {
        return Ok(());
    }
    let starts = || lines.iter().take(LINES).map(|line| &line.text[..line.text.floor_char_boundary(BYTES)]);
    match FORMS.iter().zip(&*PATTERNS).find(|(_, pattern)| starts().any(|start| pattern.is_match(start))) {
        Some(((name, _), _)) => Err(refusal(name)),
        None => Ok(()),
    }
}

/// Whether `before` is the offset and the bytes that a dump has before its text.
fn is_dump(before: &str) -> bool {
    let is_hex = |word: &&str| word.trim_end_matches(':').bytes().all(|byte| byte.is_ascii_hexdigit());
    let words: Vec<_> = before.split_whitespace().collect();
    words
        .first()
        .is_some_and(|offset| offset.len() >= 5 && is_hex(offset) && (offset.ends_with(':') || words.len() > 8))
}
