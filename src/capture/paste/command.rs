//! Commands in a paste, and the request that one of curl's sends.

use super::Line;
use crate::capture::Request;

/// A call of curl.
pub(super) struct Command {
    /// The line that it starts on.
    pub(super) number: u64,
    arguments: Vec<String>,
}

/// What follows `curl` in `line`.
pub(super) fn after_curl(line: &Line) -> Option<&str> {
    let (before, after) = line.text.split_once("curl")?;
    let is_a_word = before.is_empty() || before.ends_with([' ', '>', '`', '/']);
    let is_quoted = before.contains(['"', '{']) || before.contains("data:");
    after.trim_start_matches(".exe").strip_prefix(' ').filter(|_| is_a_word && !is_quoted)
}

/// How many of `lines` the command on the first of them takes. It goes on after a backslash, and inside quotes.
pub(super) fn length(lines: &[Line]) -> usize {
    let mut quote = None;
    for (place, line) in lines.iter().enumerate() {
        if place > 0 && (line.is_of_event() || line.is_status() || after_curl(line).is_some()) {
            return place;
        }
        let mut characters = line.text.chars();
        while let Some(character) = characters.next() {
            match (quote, character) {
                (None | Some('"'), '\\') => drop(characters.next()),
                (None, '"' | '\'') => quote = Some(character),
                (Some(open), _) if open == character => quote = None,
                _ => {}
            }
        }
        if quote.is_none() && !line.text.trim_end().ends_with(['\\', '`', '^']) {
            return place + 1;
        }
    }
    lines.len()
}

/// `lines`, with each call of curl on one.
pub(super) fn joined(mut lines: &[Line]) -> impl Iterator<Item = Line> {
    std::iter::from_fn(move || {
        let first = lines.first()?;
        let taken;
        (taken, lines) = lines.split_at(if after_curl(first).is_some() { length(lines) } else { 1 });
        // A shell shows `> ` before each further line.
        let parts =
            taken.iter().map(|line| line.text.trim_start_matches("> ").trim_end().trim_end_matches(['\\', '`', '^']));
        Some(first.beside(Vec::from_iter(parts).join(" ")))
    })
}

pub(super) fn all_in(lines: &[Line]) -> Vec<Command> {
    let parse =
        |line: Line| Some(Command { number: line.number, arguments: shlex::Shlex::new(after_curl(&line)?).collect() });
    joined(lines).filter_map(parse).collect()
}

impl Command {
    /// Adds to `request` what it does not have from curl's own output.
    pub(super) fn complete(self, request: &mut Request) {
        let mut sent = Request::default();
        let mut arguments = self.arguments.into_iter().take_while(|word| !["|", ";", "&&"].contains(&word.as_str()));
        while let Some(word) = arguments.next() {
            match word.as_str() {
                "-X" | "--request" => sent.method = arguments.next(),
                "-H" | "--header" => {
                    let header = arguments.next().unwrap_or_default();
                    request
                        .headers
                        .extend(header.split_once(':').map(|(name, value)| (name.into(), value.trim().into())));
                }
                "-d" | "--data" | "--data-raw" | "--data-binary" | "--json" => {
                    sent.body = arguments.next().filter(|body| !body.starts_with('@')).map(String::into_bytes);
                    sent.method.get_or_insert_with(|| "POST".to_owned());
                }
                _ if sent.url.is_none() && (word.starts_with("http://") || word.starts_with("https://")) => {
                    sent.url = Some(word);
                }
                _ => {}
            }
        }
        request.method = request.method.take().or(sent.method);
        request.url = request.url.take().or(sent.url);
        request.body = sent.body;
    }
}
