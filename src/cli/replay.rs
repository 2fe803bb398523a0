//! The commands that run one case again.

use std::fmt::Display;

/// A command line, or a part of one.
#[derive(Default)]
pub(super) struct Words(Vec<String>);

impl Words {
    /// The start of one of the kit's commands.
    pub(super) fn of_kit(command: &str) -> Self {
        Self::default().words(["streamcert", command])
    }

    pub(super) fn words(mut self, words: impl IntoIterator<Item: Display>) -> Self {
        self.0.extend(words.into_iter().map(|word| word.to_string()));
        self
    }

    /// Adds `flag` once for each of `values`.
    pub(super) fn flag(mut self, flag: &str, values: impl IntoIterator<Item: Display>) -> Self {
        for value in values {
            self.0.extend([flag.to_owned(), value.to_string()]);
        }
        self
    }

    pub(super) fn then(self, others: &Self) -> Self {
        self.words(&others.0)
    }

    /// The line that a POSIX shell reads back as these words.
    pub(super) fn line(&self) -> String {
        shlex::try_join(self.0.iter().map(String::as_str)).unwrap_or_default()
    }
}
