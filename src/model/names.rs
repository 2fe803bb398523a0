//! The words by which the name of an event or a member gives away what it stands for.

pub(crate) const TEXT: &[&str] =
    &["text", "delta", "token", "content", "chunk", "answer", "response", "message", "output", "completion", "data"];
pub(crate) const ERROR: &[&str] = &["error", "err", "fail", "failed", "failure", "exception"];
pub(crate) const TOOL: &[&str] = &["tool", "tools", "call", "calls", "function", "action"];

/// The words of a name or a pointer, in lower case: `run` and `content` for `RunContent` and for `/run_content`.
pub(crate) fn split(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut follows_lower = false;
    for character in name.chars() {
        if !character.is_alphanumeric() || (character.is_uppercase() && follows_lower) {
            words.push(String::new());
        }
        follows_lower = character.is_lowercase();
        if let Some(word) = words.last_mut().filter(|_| character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether any word of `name` is among `known`.
pub(crate) fn mentions(name: &str, known: &[&str]) -> bool {
    split(name).iter().any(|word| known.contains(&word.as_str()))
}

/// Whether the last word of `name` is.
pub(crate) fn ends_in(name: &str, known: &[&str]) -> bool {
    split(name).last().is_some_and(|word| known.contains(&word.as_str()))
}

/// Whether `text` could be a name in a program, and so is unlikely to be content.
pub(crate) fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || "-_./:".contains(character))
}
