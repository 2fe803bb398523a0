//! What a terminal shows around a command's output: prompts, the command, and how it ended.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Alteration, Line, Paste, command};
use crate::model::Ending;

/// curl's error, which may follow a part of a line of the body.
static ERROR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"curl: \((\d+)\) [^"]*$"#).expect("a fixed pattern"));
/// The statuses of curl that say that it stopped reading: its output was closed, or its own time or size was up.
const GAVE_UP: [&str; 3] = ["23", "28", "63"];

/// Whether it starts as the prompt of a shell does: `$ `, `me@host:~$ `, `me@host app % ` or `PS C:\app> `.
fn is_prompt(line: &Line) -> bool {
    let start = &line.text[..line.text.floor_char_boundary(200)];
    if start.starts_with(['<', '*', '>', ':', ' ']) || line.field().is_some() || line.is_json() {
        return false;
    }
    let words = || start.split_whitespace().take(4);
    let names_a_place = || words().take(2).any(|word| word.contains('@') || word.contains(":\\"));
    start.starts_with("% ")
        || (start.starts_with("curl ") && start.contains(['-', '/']))
        || words().any(|word| word.ends_with(['$', '❯', '➜']) || (word.ends_with(['%', '#', '>']) && names_a_place()))
}

fn starts_output(line: &Line) -> bool {
    line.is_of_event() || line.is_status() || line.is_json() || line.text.starts_with("< HTTP/") || is_error(line)
}

fn is_error(line: &Line) -> bool {
    line.text.contains("curl: (") && ERROR.is_match(&line.text)
}

/// What each command has printed, or else all of `block`.
pub(super) fn runs(block: Paste) -> Vec<Paste> {
    let mut lines = block.lines;
    let mut run = Paste { sure: block.sure, guessed: block.guessed, ..Paste::default() };
    let last_event = lines.iter().rposition(Line::is_of_event).unwrap_or(0);
    let (mut runs, mut place, mut has_output, mut has_events) = (Vec::new(), 0, false, false);
    while let Some(line) = lines.get(place) {
        // Among events, what looks like a prompt may be a part of some answer that broke its line.
        let may_be_prompt = !has_events
            || place > last_event
            || run.sure.contains(Alteration::Prompt)
            || command::after_curl(line).is_some();
        let is_prompt = may_be_prompt && is_prompt(line);
        if is_prompt || (has_events && line.is_status()) {
            run.sure |= if is_prompt { Alteration::Prompt } else { Alteration::Curl };
            let next = Paste { sure: run.sure, guessed: run.guessed, ..Paste::default() };
            runs.extend(Some(std::mem::replace(&mut run, next)).filter(|_| has_output));
            (has_output, has_events) = (false, false);
        }
        if is_prompt {
            place += command::length(&lines[place..]);
            continue;
        }
        has_output = has_output || starts_output(line);
        has_events |= line.is_of_event();
        run.lines.push(Line { number: line.number, text: std::mem::take(&mut lines[place].text) });
        place += 1;
    }
    runs.push(run);
    runs.iter_mut().for_each(take_ending);
    runs
}

/// Takes off curl's error or the sign of Ctrl-C, with all that follows.
fn take_ending(run: &mut Paste) {
    let last_event = run.lines.iter().rposition(Line::is_of_event).unwrap_or(0);
    let ending_in = |line: &Line| {
        if line.text.starts_with("^C") || line.text.ends_with("^C") {
            return Some((line.text.rfind("^C")?, Ending::Hold));
        }
        let error = is_error(line).then(|| ERROR.captures(&line.text))??;
        Some((error.get(0)?.start(), if GAVE_UP.contains(&&error[1]) { Ending::Hold } else { Ending::Reset }))
    };
    let mut candidates = run.lines.iter().enumerate().skip(last_event);
    let Some((place, (start, ending))) = candidates.find_map(|(place, line)| Some((place, ending_in(line)?))) else {
        return;
    };
    run.lines[place].text.truncate(start);
    run.lines.truncate(place + usize::from(start > 0));
    run.sure |= Alteration::Curl;
    run.ending = ending;
}
