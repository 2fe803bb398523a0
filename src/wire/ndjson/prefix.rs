//! Lines whose JSON follows a name and a colon, as in `0:"Hello"`.

use serde::de::IgnoredAny;

pub(in crate::wire) const CONTENT_TYPES: &[&str] = &["text/plain", "application/x-ndjson"];

const LONGEST_NAME: usize = 64;
const FIELDS_OF_SSE: [&str; 4] = ["data", "event", "id", "retry"];

/// The name that `line` starts with, and its data, which may stand after one space.
pub(super) fn split(line: &str) -> Option<(&str, &str)> {
    let (name, data) = line.split_once(':').filter(|(name, _)| (1..=LONGEST_NAME).contains(&name.len()))?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    is_name.then(|| (name, data.strip_prefix(' ').unwrap_or(data)))
}

pub(in crate::wire) fn is_opened_by(text: &[u8]) -> bool {
    let is_prefixed = |line: &&[u8]| {
        let parts = str::from_utf8(line).ok().and_then(split).filter(|(name, _)| !FIELDS_OF_SSE.contains(name));
        parts.is_some_and(|(_, data)| serde_json::from_str::<IgnoredAny>(data).is_ok())
    };
    let lines = text.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    lines.take(2).take_while(is_prefixed).count() == 2
}
