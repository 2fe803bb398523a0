//! Guessing what a mistyped name was meant to be.

/// `; did you mean …?`, if one of `known` is close to `word`.
pub(crate) fn suggestion<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let scored = known.map(|other| (strsim::normalized_damerau_levenshtein(word, other), other));
    let best = scored.filter(|(score, _)| *score >= 0.5).max_by(|(one, _), (other, _)| one.total_cmp(other));
    best.map(|(_, other)| format!("; did you mean `{other}`?")).unwrap_or_default()
}

/// Serde's message about an unknown key or variant, with the nearest known one.
pub(crate) fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next().filter(|_| message.contains("unknown ")) {
        Some(word) => format!("{message}{}", suggestion(word, quoted)),
        None => message.to_owned(),
    }
}
