//! What stands before each line: an indent, a quote mark, or a log's time and level.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::events::is_open;
use super::{Alteration, Guessing, Line, Paste};

/// The most bytes of a prefix.
const LONGEST: usize = 200;

/// What only a log or a quotation has before its lines: a time, a level, a container's bar or a quote mark.
static SURE_SIGN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d:\d\d:\d\d|\d{4}-\d\d-\d\d|(?i:\b(trace|debug|info|warn|warning)\b)|\w +\| |^\s*>")
        .expect("a fixed pattern")
});

/// What stands before the first thing in `line` that starts a line of a stream.
fn before_payload(line: &str) -> Option<&str> {
    let start = &line[..line.floor_char_boundary(LONGEST)];
    let prefix = &start[..["data:", "event:", "{\""].iter().filter_map(|payload| start.find(payload)).min()?];
    let stands_apart = prefix.chars().last().is_none_or(|last| !last.is_alphanumeric() && !"_-'\"=".contains(last));
    (stands_apart && !prefix.contains(['{', '"'])).then_some(prefix)
}

/// A pattern for `prefix`, in which a word with a digit may be any word, and a space any run of them.
fn pattern_of(prefix: &str) -> String {
    let mut pattern = String::new();
    let characters: Vec<_> = prefix.trim().chars().collect();
    let is_one_run = |a: &char, b: &char| {
        (a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()) || (a.is_whitespace() && b.is_whitespace())
    };
    for run in characters.chunk_by(is_one_run) {
        if run.iter().any(char::is_ascii_digit) {
            pattern += "[0-9A-Za-z]+";
        } else if run[0].is_whitespace() {
            pattern += r"\s+";
        } else {
            pattern += &regex_lite::escape(&String::from_iter(run));
        }
    }
    pattern
}

/// The prefix that most events have. In a log, the further lines of one record have none.
fn usual_prefix(lines: &[Line]) -> Option<&str> {
    let has_fields = lines
        .iter()
        .any(|line| before_payload(&line.text).is_some_and(|prefix| !line.text[prefix.len()..].starts_with('{')));
    let mut counts: HashMap<String, (usize, &str)> = HashMap::new();
    let mut without = 0;
    for line in lines {
        match before_payload(&line.text) {
            Some(prefix) if has_fields && line.text[prefix.len()..].starts_with('{') => {}
            Some("") => without += 1,
            Some(prefix) => counts.entry(pattern_of(prefix)).or_insert((0, prefix)).0 += 1,
            None => {}
        }
    }
    let (count, prefix) = counts.into_values().max()?;
    let is_whole_list = !has_fields && lines.iter().any(|line| line.text.trim_end() == "[");
    let is_common = count * 2 > without;
    let is_no_accident = count > 1 || (has_fields && without == 0);
    (!is_whole_list && is_common && is_no_accident).then_some(prefix)
}

pub(super) fn strip(paste: &mut Paste, guessing: Guessing) {
    let Some(usual) = usual_prefix(&paste.lines) else { return };
    let (pattern, is_sure) = (pattern_of(usual), SURE_SIGN.is_match(usual));
    let Ok(prefix) = Regex::new(&format!(r"^\s*{pattern}\s*")) else { return };
    match guessing {
        _ if is_sure => paste.sure |= Alteration::Prefix,
        Guessing::Yes => paste.guessed |= if pattern.is_empty() { Alteration::Indent } else { Alteration::Prefix },
        Guessing::No => return,
    }
    let is_log = pattern.contains("[0-9") || pattern.contains(char::is_alphabetic);
    let mut follows_open_data = false;
    paste.lines.retain_mut(|line| {
        let start = &line.text[..line.text.floor_char_boundary(LONGEST)];
        // A record may differ from the usual ones in a word, such as its level.
        let unusual = || before_payload(start).filter(|before| !start[before.len()..].starts_with('{')).map(str::len);
        let found = prefix.find(start).map(|found| found.end()).or_else(unusual);
        line.text.drain(..found.unwrap_or(0));
        let goes_on = follows_open_data && found.is_none() && !line.is_blank();
        follows_open_data = goes_on || line.data().is_some_and(is_open);
        // A log has other records in between.
        let is_of_stream = goes_on || line.is_blank() || line.field().is_some() || line.text.starts_with(':');
        is_of_stream || (found.is_some() && (line.is_json() || !is_log))
    });
}
