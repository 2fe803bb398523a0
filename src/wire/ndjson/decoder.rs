//! The incremental decoder.

use std::borrow::Cow;
use std::mem;

use super::{Line, Lines, prefix, rules};
use crate::model::{Limit, LimitExceeded, Limits, RuleDef};
use crate::wire::framing::Framing;
use crate::wire::opening::BOM;
use crate::wire::{Effect, FramingSeen, Incoming, Message, Position, WireFault};

/// Turns bytes into lines. The result is the same however the bytes are split.
pub(crate) struct Decoder {
    lines: Lines,
    limits: Limits,
    /// Where the current line starts.
    at: Position,
    /// What earlier pieces held of the current line.
    partial: Vec<u8>,
    /// The offset by which a message must end.
    deadline: u64,
    refused: Option<LimitExceeded>,
    has_message: bool,
    framings_seen: Vec<FramingSeen>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnd {
    Present,
    Missing,
}

impl Decoder {
    pub(crate) fn new(lines: Lines, limits: Limits) -> Self {
        Self {
            lines,
            limits,
            at: Position { offset: 0, line: 1 },
            partial: Vec::new(),
            deadline: limits.event.min(limits.stream),
            refused: None,
            has_message: false,
            framings_seen: Vec::new(),
        }
    }

    pub(crate) fn feed(&mut self, mut bytes: &[u8], sink: &mut impl FnMut(Incoming<'_>)) -> Result<(), LimitExceeded> {
        if let Some(refused) = self.refused {
            return Err(refused);
        }
        while !bytes.is_empty() {
            let end = memchr::memchr(b'\n', bytes);
            let length = (self.partial.len() + end.unwrap_or(bytes.len())) as u64;
            if length > self.limits.line || self.at.offset + length > self.deadline {
                return Err(self.refuse());
            }
            let Some(end) = end else {
                self.partial.extend_from_slice(bytes);
                break;
            };
            if self.partial.is_empty() {
                self.line(&bytes[..end], LineEnd::Present, sink);
            } else {
                let mut partial = mem::take(&mut self.partial);
                partial.extend_from_slice(&bytes[..end]);
                self.line(&partial, LineEnd::Present, sink);
                partial.clear();
                self.partial = partial;
            }
            self.at = Position { offset: self.at.offset + length + 1, line: self.at.line + 1 };
            bytes = &bytes[end + 1..];
        }
        Ok(())
    }

    pub(crate) fn finish(&mut self, sink: &mut impl FnMut(Incoming<'_>)) {
        let partial = mem::take(&mut self.partial);
        // A cut inside a character is a cut, not a fault of encoding.
        let line = match std::str::from_utf8(&partial) {
            Err(error) if error.error_len().is_none() => &partial[..error.valid_up_to()],
            _ => &partial[..],
        };
        if !line.trim_ascii().is_empty() {
            self.line(line, LineEnd::Missing, sink);
        }
    }

    pub(crate) fn position(&self) -> Position {
        self.at
    }

    pub(crate) fn framings_seen(&self) -> &[FramingSeen] {
        &self.framings_seen
    }

    fn note(&mut self, framing: Framing) {
        if self.framings_seen.iter().all(|seen| seen.framing != framing) {
            self.framings_seen.push(FramingSeen { framing, at: self.at });
        }
    }

    /// Names the limit that came first in the stream, so that the split does not decide it.
    #[cold]
    fn refuse(&mut self) -> LimitExceeded {
        let (limit, value) = if self.at.offset.saturating_add(self.limits.line) < self.deadline {
            (Limit::Line, self.limits.line)
        } else if self.deadline == self.limits.stream {
            (Limit::Stream, self.limits.stream)
        } else {
            (Limit::Event, self.limits.event)
        };
        self.partial = Vec::new();
        *self.refused.insert(LimitExceeded { limit, value })
    }

    fn line(&mut self, whole: &[u8], end: LineEnd, sink: &mut impl FnMut(Incoming<'_>)) {
        let mut at = self.at;
        let mut line = whole;
        if let Some(bare) = line.strip_suffix(b"\r") {
            self.note(Framing::Crlf);
            line = bare;
        }
        if let Some(bare) = line.strip_prefix(BOM).filter(|_| at.offset == 0) {
            sink(fault(&rules::BOM, "a byte order mark comes before the first line", Effect::Repaired, at, ""));
            at.offset += BOM.len() as u64;
            line = bare;
        }
        let Some(first) = line.trim_ascii_start().first() else {
            self.note(Framing::BlankLines);
            return sink(Incoming::Heartbeat { inside_message: false });
        };
        let text = simdutf8::basic::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
        let prefixed = if self.lines == Lines::Prefixed { prefix::split(&text) } else { None };
        // Until a line looks like JSON, the body may be something else altogether. A prefix may be cut.
        let may_be_broken = self.has_message && (self.lines == Lines::Plain || end == LineEnd::Missing);
        if prefixed.is_none() && !may_be_broken && !matches!(first, b'{' | b'[' | b'"') {
            return sink(fault(&rules::STRAY_TEXT, "this line is not JSON", Effect::Dropped, at, &text));
        }
        if matches!(text, Cow::Owned(_)) {
            sink(fault(&rules::UTF8_INVALID, "these bytes are not UTF-8", Effect::Replaced, at, &text));
        }
        self.has_message = true;
        self.deadline = (self.at.offset + whole.len() as u64).saturating_add(self.limits.event).min(self.limits.stream);
        let (name, data) = prefixed.map_or((None, &*text), |(name, data)| (Some(name), data));
        let line = Line { text: &text, name, data, at };
        sink(match end {
            LineEnd::Present => Incoming::Message(Message::Ndjson(&line)),
            LineEnd::Missing => Incoming::Unfinished(Message::Ndjson(&line)),
        });
    }
}

fn fault<'a>(
    rule: &'static RuleDef,
    message: &'static str,
    effect: Effect,
    at: Position,
    line: &'a str,
) -> Incoming<'a> {
    Incoming::Fault(WireFault::in_line(rule, message, effect, at, line))
}
