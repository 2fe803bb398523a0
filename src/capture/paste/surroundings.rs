//! What stands before a stream and after it: a command, a prompt, or a person's words.

use super::{Line, Paste, Wrapping};
use crate::turn::grammar::DONE;

/// Whether it starts as the prompt of a shell does: `$ `, `me@host:~$ `, `me@host app % ` or `PS C:\app> `.
fn is_prompt(line: &Line) -> bool {
    let is_sign =
        |word: &str| word.ends_with(['$', '%', '❯', '➜']) || (word.contains(['@', '\\']) && word.ends_with(['#', '>']));
    line.field().is_none() && !line.is_json() && line.text.split_whitespace().take(4).any(is_sign)
}

/// One paste for each command that has printed a stream.
pub(super) fn runs(paste: Paste) -> Vec<Paste> {
    let another = || Paste { wrappings: paste.wrappings, ..Paste::default() };
    let mut runs = vec![another()];
    let mut has_events = false;
    for line in &paste.lines {
        if has_events && is_prompt(line) && line.text.contains("curl ") {
            runs.push(another());
            has_events = false;
        }
        has_events |= line.is_of_event();
        runs.last_mut().expect("there is a first").lines.push(line.clone());
    }
    runs
}

pub(super) fn strip(paste: &mut Paste) {
    let lines = &mut paste.lines;
    let has_events = lines.iter().any(Line::is_of_event);
    let is_of_body =
        |line: &Line| if has_events { line.field().is_some() || line.text.starts_with(':') } else { line.is_json() };
    let Some(first) = lines.iter().position(is_of_body) else { return };
    let last = lines.iter().rposition(is_of_body).unwrap_or(first);

    let is_prompted = lines[..first].iter().any(is_prompt);
    let is_terminals = |line: &Line| is_prompt(line) || line.text.starts_with("curl: (");
    if is_prompted || lines[last + 1..].iter().any(is_terminals) {
        paste.wrappings |= Wrapping::Prompt;
    } else if are_words(&lines[..first]) || (lines[last].text.ends_with(DONE) && are_words(&lines[last + 1..])) {
        paste.wrappings |= Wrapping::Words;
    }
    if paste.wrappings.is_empty() {
        return;
    }
    // An error that the server wrote outside any event is still its own.
    let after = lines[last + 1..].iter().take_while(|line| !is_terminals(line));
    let kept = after.enumerate().filter(|(_, line)| is_payload(line)).last().map_or(0, |(place, _)| place + 1);
    lines.truncate(last + 1 + kept);
    paste.request_lines.extend(lines.drain(..first).map(|line| line.text.trim_end_matches('\\').to_owned()));
}

fn are_words(lines: &[Line]) -> bool {
    lines.iter().any(|line| !line.is_blank()) && !lines.iter().any(is_payload)
}

/// Whether it was meant to reach the reader, though no reader takes it.
fn is_payload(line: &Line) -> bool {
    line.is_json() || line.text.starts_with("error:")
}
