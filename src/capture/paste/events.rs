//! The lines that end and name events, which logs, filters and editors drop.

use serde::de::IgnoredAny;

use super::{Alteration, Guessing, Line, Paste, chunks, streams};
use crate::dialect::Dialect;

/// Whether `data` starts a JSON object and does not end it.
pub(super) fn is_open(data: &str) -> bool {
    data.starts_with('{') && serde_json::from_str::<IgnoredAny>(data).is_err_and(|error| error.is_eof())
}

pub(super) fn restore(paste: &mut Paste, guessing: Guessing, dialect: Option<Dialect>) {
    if !paste.lines.iter().any(Line::is_of_event) {
        return;
    }
    let was_redivided = (guessing == Guessing::Yes || paste.is_logged()) && redivide(paste);
    if was_redivided && guessing == Guessing::Yes {
        rename(paste, dialect);
    }
    if guessing == Guessing::No && paste.sure.is_empty() {
        return;
    }
    // No copy keeps the white space of an empty line as it was, or the empty lines at its end.
    let mut has_changed = Alteration::Characters | Alteration::LastBlankLine;
    if paste.lines.iter().all(|line| line.text.is_empty() || !line.is_blank()) {
        has_changed -= Alteration::Characters;
    }
    paste.lines.iter_mut().filter(|line| line.is_blank()).for_each(|line| line.text.clear());
    let latest = paste.lines.rsplit(Line::is_blank).next().unwrap_or_default();
    let is_cut = paste.is_unended || is_open(&Vec::from_iter(latest.iter().filter_map(Line::data)).join("\n"));
    match latest.last().filter(|_| !is_cut && latest.iter().any(Line::is_of_event)) {
        Some(last) => paste.lines.push(last.beside("")),
        None => has_changed -= Alteration::LastBlankLine,
    }
    if paste.sure.is_empty() {
        paste.guessed |= has_changed;
    }
}

/// Puts the blank lines where events end, if none is left or one follows every line. Says whether it did.
fn redivide(paste: &mut Paste) -> bool {
    let first = paste.lines.iter().position(Line::is_of_event).unwrap_or(0);
    let last = paste.lines.iter().rposition(Line::is_of_event).unwrap_or(0);
    let events = &paste.lines[first..=last];
    // A log may keep only some.
    let are_lost = paste.is_logged() || !events.iter().any(Line::is_blank);
    let are_doubled = events.iter().any(|line| line.field() == Some("event"))
        && events.windows(2).all(|pair| pair[0].is_blank() || pair[1].is_blank());
    if !are_lost && !are_doubled {
        return false;
    }
    let divided = divided(events.iter().filter(|line| !(are_doubled && line.is_blank())));
    if divided.len() == events.len() {
        return false;
    }
    paste.lines.splice(first..=last, divided);
    if are_doubled {
        paste.guessed |= Alteration::BlankLines;
    } else {
        paste.note_reframed(Alteration::BlankLines);
    }
    true
}

/// Where only the `data:` lines are left, as after `grep`, names the events as their dialect does.
fn rename(paste: &mut Paste, given: Option<Dialect>) {
    if paste.lines.iter().any(|line| line.field() == Some("event")) {
        return;
    }
    let Some(dialect) = streams::dialect_of(&paste.lines, given) else { return };
    let name_of = |line: &Line| chunks::name_line(dialect, line.data()?);
    let named = paste
        .lines
        .iter()
        .flat_map(|line| name_of(line).map(|name| line.beside(name)).into_iter().chain([line.clone()]));
    let named: Vec<_> = named.collect();
    if named.len() > paste.lines.len() {
        paste.lines = named;
        paste.guessed |= Alteration::Names;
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
fn divided<'a>(lines: impl Iterator<Item = &'a Line>) -> Vec<Line> {
    let mut divided: Vec<Line> = Vec::new();
    let mut reached = Reached::Nothing;
    for line in lines {
        let goes_on = line.data().is_some_and(|data| !data.starts_with('{') && !data.starts_with("[DONE]"));
        let starts_another = match reached {
            Reached::Nothing => false,
            Reached::Name => line.field() == Some("event"),
            Reached::Data => line.field().is_some(),
            Reached::OpenData => line.field().is_some() && !goes_on,
        };
        if starts_another {
            divided.extend(divided.last().map(|last| last.beside("")));
            reached = Reached::Nothing;
        }
        reached = match line.data() {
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
