//! Telling why arguments do not parse: a model may garble them, but only a server sends them twice.

use serde::de::IgnoredAny;

/// What is wrong with a call's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Garbling {
    /// They are several documents, one after the other.
    Joined,
    /// The whole follows one or more of its own starts.
    Restarted,
    Other {
        length: usize,
    },
}

impl Garbling {
    /// `text` does not parse, and its last `last_fragment` bytes came in one delta.
    pub(super) fn of(text: &str, last_fragment: usize) -> Self {
        let other = Self::Other { length: text.len() };
        let trimmed = text.trim();
        let Some((before, whole)) = start_of_last_object(trimmed).map(|start| trimmed.split_at(start)) else {
            return other;
        };
        if serde_json::from_str::<IgnoredAny>(whole).is_err() {
            return other;
        }
        let mut documents = serde_json::Deserializer::from_str(before).into_iter::<IgnoredAny>();
        if before.starts_with('{') && documents.all(|document| document.is_ok()) {
            return Self::Joined;
        }
        // `{"a":{"a":1}` is also an object that lacks its last brace. Only how it was sent tells.
        let may_be_unfinished = serde_json::from_str::<IgnoredAny>(trimmed).is_err_and(|error| error.is_eof());
        let came_whole = text.get(text.len().saturating_sub(last_fragment)..).is_some_and(|last| last.trim() == whole);
        if is_made_of_starts(before, whole) && (came_whole || !may_be_unfinished) { Self::Restarted } else { other }
    }
}

/// Where the object that `text` ends in begins, found from its end.
fn start_of_last_object(text: &str) -> Option<usize> {
    let bytes = text.strip_suffix('}')?.as_bytes();
    let mut depth = 1;
    let mut in_string = false;
    for (at, byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'"' if bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0 => {
                in_string = !in_string
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 1 => return Some(at),
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Whether `before` is one or more starts of `whole`, and more than a doubled brace. Spacing may differ.
fn is_made_of_starts(before: &str, whole: &str) -> bool {
    let dense = |text: &str| text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
    let (before, whole) = (dense(before), dense(whole));
    let mut rest = before.as_slice();
    while !rest.is_empty() {
        let shared = rest.iter().zip(&whole).take_while(|(left, right)| left == right).count();
        if shared == 0 {
            return false;
        }
        rest = &rest[shared..];
    }
    before.len() > 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_a_server_does_is_told_from_what_a_model_may() {
        for text in [r#"{}{"a":1}"#, r#"{"a":1}{"a":1}"#, "{\"a\":\"}\"}\n{\"b\":\"\\\"{\"}", r#"{"a":1}{"a":1}{}"#] {
            assert_eq!(Garbling::of(text, 1), Garbling::Joined, "{text}");
        }
        for text in [r#"{"ci{"city":"Oslo"}"#, r#"{"city": "Os{"city":"Oslo"}"#, r#"{{"c{"city":{"n":1}}"#] {
            assert_eq!(Garbling::of(text, 1), Garbling::Restarted, "{text}");
        }
        assert_eq!(Garbling::of(r#"{"a":{"a":1}"#, 7), Garbling::Restarted);
        for text in
            [r#"{"a":{"a":1}"#, r#"{"a":{"b":1}"#, r#"{{"a":1}"#, r#"{{"a":1}}"#, r#"{"a":1}}"#, "Sure: {}", "{", "}"]
        {
            assert_eq!(Garbling::of(text, 1), Garbling::Other { length: text.len() }, "{text}");
        }
    }
}
