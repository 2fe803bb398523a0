//! What a body is, by its first bytes, when it is not on the wire that was expected.

use super::eventstream;

pub(super) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// `body` from its first character that says something.
pub(super) fn text(body: &[u8]) -> &[u8] {
    body.strip_prefix(BOM).unwrap_or(body).trim_ascii_start()
}

/// `None` for text of no known kind.
pub(super) fn describe(body: &[u8]) -> Option<&'static str> {
    let text = text(body);
    let binary = text.contains(&0) || std::str::from_utf8(text).is_err_and(|error| error.error_len().is_some());
    Some(match text {
        [] => "empty",
        [0x1F, 0x8B, ..] => "binary: gzip data that was not decompressed (give curl `--compressed`)",
        _ if eventstream::is_opened_by(body) => "binary: frames of AWS's event stream",
        _ if binary => "binary data, not UTF-8 text",
        [b'<', ..] => "an HTML or XML page, such as a proxy's error page",
        [b'{' | b'[', ..] => "plain JSON, not events: an error body, or the answer to a request without `stream`",
        _ => return None,
    })
}

/// The same on a wire other than SSE, where any text is out of place.
pub(super) fn describe_or(body: &[u8], other_text: &'static str) -> &'static str {
    let has_field = |line: &[u8]| line.starts_with(b"data:") || line.starts_with(b"event:");
    let is_sse = text(body).split(|byte| *byte == b'\n').any(has_field);
    describe(body).unwrap_or(if is_sse { "Server-Sent Events" } else { other_text })
}
