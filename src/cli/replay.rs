//! The commands that run one case again.

/// A command line that a POSIX shell reads back as these words.
pub(super) fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::try_join(words).unwrap_or_default()
}
