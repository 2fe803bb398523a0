//! Frames as text, for people.

use super::chunk;
use super::headers::{ERROR_MESSAGE, Headers};
use super::layout::{self, Parts};

/// One frame on one line: what its headers say that it is, and its payload or the message in that.
pub(super) fn line(parts: &Parts<'_>) -> String {
    let unpacked = chunk::unpack(parts.payload);
    let payload = String::from_utf8_lossy(unpacked.as_deref().unwrap_or(parts.payload));
    let line = match Headers::read(parts.headers) {
        Ok(headers) => format!("{} {}", headers.label(), headers.text(ERROR_MESSAGE).unwrap_or(&payload)),
        Err(_) => format!("[{} bytes of headers] {payload}", parts.headers.len()),
    };
    line.replace(['\n', '\r'], " ")
}

/// The first bytes of what is no whole frame, in hexadecimal.
pub(super) fn hexadecimal(bytes: &[u8]) -> String {
    let shown: Vec<_> = bytes.iter().take(layout::PRELUDE).map(|byte| format!("{byte:02x}")).collect();
    format!("[{}{}]", shown.join(" "), if bytes.len() > shown.len() { " …" } else { "" })
}

/// A line for each frame of `body`, so that a finding's line is its frame's.
pub(crate) fn readable(body: &[u8]) -> String {
    let mut text = String::new();
    let mut rest = body;
    for (lengths, frame) in layout::frames(body) {
        text += &line(&lengths.parts(frame));
        text.push('\n');
        rest = &rest[frame.len()..];
    }
    if !rest.is_empty() {
        text += &hexadecimal(rest);
    }
    text
}
