//! The blank lines that end events, which logs and editors drop.

use serde::de::IgnoredAny;

use super::{Line, Paste, Wrapping};

fn data_of(line: &Line) -> Option<&str> {
    line.text.strip_prefix("data:").map(str::trim_start)
}

/// Whether `data` starts a JSON object and does not end it.
fn is_open(data: &str) -> bool {
    data.starts_with('{') && serde_json::from_str::<IgnoredAny>(data).is_err_and(|error| error.is_eof())
}

fn blank_after(line: &Line) -> Line {
    Line { text: String::new(), number: line.number }
}

pub(super) fn restore(paste: &mut Paste) {
    let Some(first) = paste.lines.iter().position(Line::is_of_event) else { return };
    let last = paste.lines.iter().rposition(Line::is_of_event).unwrap_or(first);
    // A head is followed by a blank line, which shows that they were kept. A log may keep only some.
    let are_kept = paste.head.is_some() || paste.lines[first..last].iter().any(Line::is_blank);
    if !are_kept || paste.wrappings.contains(Wrapping::Prefix) {
        let divided = divided(&paste.lines);
        if divided.len() > paste.lines.len() {
            paste.wrappings |= Wrapping::LostBlankLines;
            paste.lines = divided;
        }
    }
    if paste.wrappings.is_empty() {
        return;
    }
    paste.lines.iter_mut().filter(|line| line.is_blank()).for_each(|line| line.text.clear());
    // An event that was cut stays so.
    let latest = paste.lines.rsplit(Line::is_blank).next().unwrap_or_default();
    let data = Vec::from_iter(latest.iter().filter_map(data_of)).join("\n");
    if let Some(blank) = latest.last().filter(|_| !is_open(&data)).map(blank_after) {
        paste.lines.push(blank);
    }
}

/// How far the lines of one event have got.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reached {
    Nothing,
    Name,
    Data,
    /// A first line of data that further ones go on with.
    OpenData,
}

/// `lines`, with a blank one before each that starts a further event.
fn divided(lines: &[Line]) -> Vec<Line> {
    let mut divided: Vec<Line> = Vec::new();
    let mut reached = Reached::Nothing;
    for line in lines {
        let goes_on = data_of(line).is_some_and(|data| !data.starts_with('{') && !data.starts_with("[DONE]"));
        let starts_another = match reached {
            Reached::Nothing => false,
            Reached::Name => line.field() == Some("event"),
            Reached::Data => line.field().is_some(),
            Reached::OpenData => line.field().is_some() && !goes_on,
        };
        if starts_another {
            divided.extend(divided.last().map(blank_after));
            reached = Reached::Nothing;
        }
        reached = match data_of(line) {
            Some(data) if reached == Reached::OpenData || is_open(data) => Reached::OpenData,
            Some(_) => Reached::Data,
            None if line.field() == Some("event") => Reached::Name,
            None if line.is_blank() => Reached::Nothing,
            None => reached,
        };
        divided.push(line.clone());
    }
    divided
}
