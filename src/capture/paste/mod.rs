//! Getting a stream out of text that has been through a terminal, a log or a clipboard.
//!
//! The text is a list of lines. Each step takes one kind of wrapping off them, if they have it.

mod blank_lines;
mod chunks;
mod curl;
mod fences;
mod prefix;
mod surroundings;
mod unread;

use std::io;

use enumset::{EnumSet, EnumSetType};

use super::{Request, Response};
use crate::dialect::Dialect;
use crate::model::{Finding, Head};

#[derive(EnumSetType, Debug)]
enum Wrapping {
    Fence,
    Prompt,
    Words,
    Curl,
    Indent,
    Prefix,
    LostBlankLines,
    Chunks,
}

impl Wrapping {
    fn in_words(self) -> &'static str {
        match self {
            Self::Fence => "a Markdown fence",
            Self::Prompt => "a shell's prompt",
            Self::Words => "text around the stream",
            Self::Curl => "curl's own lines",
            Self::Indent => "an indent",
            Self::Prefix => "a prefix on each line",
            Self::LostBlankLines => "its blank lines lost",
            Self::Chunks => "the events as bare JSON",
        }
    }
}

/// One line, without its end.
#[derive(Clone)]
struct Line {
    text: String,
    /// Its number in the capture, from 1.
    number: u64,
}

impl Line {
    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// The name of its field, if it has one of those that SSE defines.
    fn field(&self) -> Option<&str> {
        self.text.split_once(':').map(|(name, _)| name).filter(|name| ["data", "event", "id", "retry"].contains(name))
    }

    /// Whether it is a line that nothing but a stream has.
    fn is_of_event(&self) -> bool {
        matches!(self.field(), Some("data" | "event"))
    }

    fn is_json(&self) -> bool {
        self.text.starts_with(['{', '}']) || self.text.starts_with("[{") || ["[", "]"].contains(&self.text.trim_end())
    }
}

/// One stream, on its way out of its wrappings.
#[derive(Default)]
pub(super) struct Paste {
    lines: Vec<Line>,
    wrappings: EnumSet<Wrapping>,
    head: Option<Head>,
    method: Option<String>,
    request_headers: Vec<(String, String)>,
    request_lines: Vec<String>,
}

/// The streams in `text`. There are none if it is to be judged as it is.
pub(super) fn unwrap(text: &str, dialect: Option<Dialect>) -> io::Result<Vec<Paste>> {
    if text.contains('\0') {
        return Ok(Vec::new());
    }
    let lines: Vec<_> = text.lines().zip(1..).map(|(text, number)| Line { text: text.to_owned(), number }).collect();
    unread::refuse(&lines)?;
    let mut pastes: Vec<_> = fences::blocks(lines).into_iter().flat_map(surroundings::runs).collect();
    for paste in &mut pastes {
        prefix::strip(paste);
        curl::strip(paste)?;
        surroundings::strip(paste);
        chunks::frame(paste, dialect);
        blank_lines::restore(paste);
    }
    pastes.retain(Paste::is_unwrapped_response);
    // Beside a stream of JSON, a block with a line such as `data: dict` is code.
    if pastes.iter().any(Paste::has_json_data) {
        pastes.retain(|paste| paste.has_json_data() || paste.head.is_some());
    }
    Ok(pastes)
}

impl Paste {
    fn is_unwrapped_response(&self) -> bool {
        let has_json_lines = || self.lines.iter().filter(|line| line.text.starts_with("{\"")).count() > 1;
        !self.wrappings.is_empty()
            && (self.head.is_some() || self.lines.iter().any(Line::is_of_event) || has_json_lines())
    }

    fn has_json_data(&self) -> bool {
        let mut data = self.lines.iter().map(|line| line.text.strip_prefix("data:").unwrap_or(&line.text));
        data.any(|data| data.trim_start().starts_with("{\""))
    }

    /// Whether a faulty server could have sent it just so.
    pub(super) fn could_be_a_servers(&self) -> bool {
        self.wrappings.is_subset(Wrapping::Words | Wrapping::Indent | Wrapping::LostBlankLines | Wrapping::Chunks)
    }

    pub(super) fn wrappings(&self) -> String {
        Vec::from_iter(self.wrappings.iter().map(Wrapping::in_words)).join(" and ")
    }

    pub(super) fn into_response<'a>(self) -> Response<'a> {
        let unjudged = "line ends and blank lines are not judged";
        let body: String = self.lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect();
        Response {
            unwrapped: Some(format!("read as a paste with {}; {unjudged}", self.wrappings())),
            lines: Lines(self.lines.iter().map(|line| line.number).collect()),
            head: self.head,
            request: Request {
                method: self.method,
                headers: self.request_headers,
                lines: self.request_lines,
                ..Request::default()
            },
            ..Response::of(body.into_bytes())
        }
    }
}

/// For each line of a body, its number in the capture. It is empty if the body was not unwrapped.
#[derive(Default)]
pub struct Lines(Vec<u64>);

impl Lines {
    /// Makes `finding` point at the line of the capture. Its offset still counts the bytes of the body.
    pub(crate) fn relocate(&self, finding: &mut Finding) {
        let in_capture = |line: u64| self.0.get(usize::try_from(line).ok()?.checked_sub(1)?).or(self.0.last()).copied();
        finding.line = finding.line.and_then(in_capture).or(finding.line);
    }
}
