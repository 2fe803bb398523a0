//! What copying does to a stream, and what a faulty server may do just as well. Each repair is a guess.

use super::events::is_open;
use super::{Alteration, Line, Paste};

/// What editors and web pages put in the place of a space or a quote.
const SPACE: char = '\u{A0}';
const QUOTES: [&str; 3] = ["“", "”", "&quot;"];
/// No terminal or editor wraps its lines at fewer characters.
const NARROWEST: usize = 40;

/// Puts back the spaces and quotes of the framing. Those in the strings of sound JSON are the answer's own.
pub(super) fn restore_characters(paste: &mut Paste) {
    for line in &mut paste.lines {
        let Some((before, value)) = line.text.split_once("data:").or_else(|| line.text.split_once("event:")) else {
            continue;
        };
        let payload = value.trim();
        let has_other_spaces = before.contains(SPACE) || value.starts_with(SPACE);
        let has_other_quotes =
            QUOTES.iter().any(|quote| payload.strip_prefix('{').is_some_and(|rest| rest.starts_with(quote)));
        let is_padded =
            value != value.trim_end() && (payload == crate::turn::grammar::DONE || line.field() == Some("event"));
        if !(has_other_spaces || has_other_quotes || is_padded) {
            continue;
        }
        line.text = line.text.trim_end().replace(SPACE, " ");
        if has_other_quotes {
            QUOTES.iter().for_each(|quote| line.text = line.text.replace(quote, "\""));
        }
        paste.guessed |= Alteration::Characters;
    }
}

pub(super) fn repair(paste: &mut Paste) {
    if let Some(lines) = without_chunk_sizes(&paste.lines) {
        paste.lines = lines;
        paste.guessed |= Alteration::ChunkSizes;
    }
    join_wrapped(paste);
    drop_words(paste);
}

/// A chunk of HTTP/1.1 stands between a line with its size and a line end of its own, so `data: 1\n\n` comes as the
/// lines `9`, `data: 1` and two empty ones. `None` if the text is not made of such chunks.
fn without_chunk_sizes(chunked: &[Line]) -> Option<Vec<Line>> {
    let mut rest = chunked.iter();
    let mut lines: Vec<Line> = Vec::new();
    while let Some(size) = rest.find(|line| !line.is_blank()) {
        let size = usize::from_str_radix(&size.text, 16).ok()?;
        // The chunk's text so far, and the line ends in it.
        let (mut bytes, mut ends) = (0, 0);
        for line in rest.by_ref() {
            match lines.last_mut().filter(|_| ends == 0) {
                Some(unended) if !unended.text.is_empty() => unended.text += &line.text,
                Some(empty) => *empty = line.clone(),
                None => lines.push(line.clone()),
            }
            bytes += line.text.len();
            // The body's own line ends had one byte or two.
            if bytes + ends >= size || bytes + 2 * ends == size {
                break;
            }
            ends += 1;
        }
    }
    lines.pop_if(|last| last.text.is_empty());
    lines.iter().any(|line| line.is_of_event() || line.is_json()).then_some(lines)
}

/// Joins the lines of JSON data, if each was broken where its next word did not fit.
fn join_wrapped(paste: &mut Paste) {
    let width = |text: &str| text.chars().count();
    let of_stream = paste.lines.iter().filter(|line| line.is_of_event());
    let widest = of_stream.map(|line| width(&line.text)).max().unwrap_or(0);
    if widest < NARROWEST {
        return;
    }
    let (mut lines, mut joined) = (Vec::new(), Vec::new());
    for parts in paste.lines.chunk_by(|one, next| !one.is_blank() && !next.is_blank() && !next.is_of_event()) {
        if parts.len() == 1 || !parts[0].data().is_some_and(is_open) {
            lines.extend_from_slice(parts);
            continue;
        }
        let is_full = |pair: &[Line]| {
            width(&pair[0].text) + 1 + width(pair[1].text.split(' ').next().unwrap_or_default()) >= widest
        };
        if !parts.windows(2).all(is_full) {
            return;
        }
        lines.push(parts[0].beside(String::from_iter(parts.iter().map(|part| part.text.as_str()))));
        joined.extend(parts[1..].iter().map(|part| part.number));
    }
    if !joined.is_empty() {
        paste.lines = lines;
        paste.joined = joined;
        paste.guessed |= Alteration::WrappedLines;
    }
}

/// Drops the text before the body and after it. An error that stands outside any event is the server's.
fn drop_words(paste: &mut Paste) {
    let lines = &mut paste.lines;
    let has_events = lines.iter().any(Line::is_of_event);
    let is_of_body = |line: &Line| {
        let is_of_stream = has_events && (line.field().is_some() || line.text.starts_with(':'));
        is_of_stream || line.is_json() || line.text.starts_with("error:")
    };
    let Some(first) = lines.iter().position(is_of_body) else { return };
    let last = lines.iter().rposition(is_of_body).unwrap_or(first);
    // What directly follows JSON that is not whole is the rest of it.
    let is_broken = lines[last].data().is_some_and(is_open);
    let end = last + 1 + lines[last + 1..].iter().take_while(|line| is_broken && !line.is_blank()).count();
    if let Some(words) = lines[end..].iter().position(|line| !line.is_blank()) {
        lines.truncate(end + words);
        paste.guessed |= Alteration::Words;
    }
    if !lines[..first].iter().all(Line::is_blank) {
        lines.drain(..first);
        paste.guessed |= Alteration::Words;
    }
}
