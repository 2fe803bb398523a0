//! The words for why an answer ended.

use super::format::FinishWords;
use crate::model::Finish;

/// What a word says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Said {
    Finish(Finish),
    Failure,
}

/// The words of a file with no `[finish]`. The first of each is the one that is written.
const USUAL: [(Said, &[&str]); 7] = [
    (Said::Finish(Finish::Stop), &["stop"]),
    (Said::Finish(Finish::Length), &["length", "max_tokens", "max_output_tokens"]),
    (Said::Finish(Finish::ToolCalls), &["tool_calls", "tool_use"]),
    (Said::Finish(Finish::Filtered), &["content_filter", "filtered", "safety"]),
    (Said::Finish(Finish::Paused), &["paused"]),
    (Said::Finish(Finish::Other), &["cancelled", "canceled", "aborted", "timeout", "incomplete", "interrupted"]),
    (Said::Failure, &["error", "failed"]),
];

#[derive(Debug)]
pub(super) struct Words(Option<FinishWords>);

impl Words {
    pub(super) fn new(own: Option<FinishWords>) -> Self {
        Self(own)
    }

    fn table(own: &FinishWords) -> [(Said, &[String]); 6] {
        [
            (Said::Finish(Finish::Stop), &own.stop),
            (Said::Finish(Finish::Length), &own.length),
            (Said::Finish(Finish::ToolCalls), &own.tool_calls),
            (Said::Finish(Finish::Filtered), &own.filtered),
            (Said::Finish(Finish::Paused), &own.paused),
            (Said::Failure, &own.error),
        ]
    }

    /// A word that is not known means a plain stop, unless the file lists the words for that.
    pub(super) fn read(&self, word: &str) -> Said {
        let Some(own) = &self.0 else {
            let plain = word.to_ascii_lowercase().replace('-', "_");
            let usual = USUAL.iter().find(|(_, words)| words.contains(&plain.as_str()));
            return usual.map_or(Said::Finish(Finish::Stop), |(said, _)| *said);
        };
        let unknown = Said::Finish(if own.stop.is_empty() { Finish::Stop } else { Finish::Other });
        Self::table(own)
            .iter()
            .find(|(_, words)| words.iter().any(|own| own == word))
            .map_or(unknown, |(said, _)| *said)
    }

    /// The word to write for `finish`, if the dialect has one.
    pub(super) fn of(&self, finish: Finish) -> Option<&str> {
        let wanted = Said::Finish(finish);
        match &self.0 {
            Some(own) => Self::table(own).into_iter().find(|(said, _)| *said == wanted)?.1.first().map(String::as_str),
            None => USUAL.iter().find(|(said, _)| *said == wanted)?.1.first().copied(),
        }
    }

    /// The same, or else the word for a plain stop.
    pub(super) fn nearest(&self, finish: Finish) -> &str {
        self.of(finish).or(self.of(Finish::Stop)).unwrap_or("stop")
    }
}
