//! Guessing what a mistyped name was meant to be.

/// `; did you mean …?`, if one of `known` is close to `word`.
pub(crate) fn suggestion<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let scored = known.map(|other| (strsim::normalized_damerau_levenshtein(word, other), other));
    let best = scored.filter(|(score, _)| *score >= 0.5).max_by(|(one, _), (other, _)| one.total_cmp(other));
    best.map(|(_, other)| format!("; did you mean `{other}`?")).unwrap_or_default()
}
