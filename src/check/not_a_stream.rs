//! Says what a body is when it holds no event.

/// `None` for a body of comments or settings, which is a stream that has not said anything yet.
pub(super) fn describe(opening: &[u8], has_odd_lines: bool) -> Option<&'static str> {
    let text = opening.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(opening).trim_ascii_start();
    let binary = text.contains(&0) || std::str::from_utf8(text).is_err_and(|error| error.error_len().is_some());
    Some(match text {
        [] => "empty",
        [0x1F, 0x8B, ..] => "binary: gzip data that was not decompressed (give curl `--compressed`)",
        _ if binary => "binary data, not UTF-8 text",
        [b'<', ..] => "an HTML or XML page, such as a proxy's error page",
        [b'{' | b'[', ..] => "plain JSON, not events: an error body, or the answer to a request without `stream`",
        _ if has_odd_lines => "text with no `data:` line",
        _ => return None,
    })
}
