//! Rules for what surrounds the content in any dialect of JSON events: shape, names, the start and the end.

use super::Turn;
use crate::json::Json;
use crate::model::{Failure, Finish};
pub(crate) use crate::turn::rules::envelope::*;

/// Holds a stream to one opening event, before any content.
#[derive(Default)]
pub(crate) struct Opening {
    started: bool,
    has_content: bool,
}

impl Opening {
    /// Reads an opening event, and says whether it starts the turn over.
    pub(crate) fn start(&mut self, turn: &mut Turn, at: Json<'_>) -> bool {
        let again = std::mem::replace(&mut self.started, true);
        if again {
            turn.flag(&RESTARTED, at, format_args!("a second `{}` comes before the turn has ended", at.tag()));
            if self.has_content {
                turn.give_up(Failure::UnexpectedChunk);
            }
        }
        again
    }

    /// Reads an event that must follow `opener`.
    pub(crate) fn content(&mut self, turn: &mut Turn, at: Json<'_>, opener: &str) {
        if !self.started && !self.has_content {
            turn.flag(&START_MISSING, at, format_args!("this event comes before any `{opener}`"));
        }
        self.has_content = true;
    }
}

/// Checks a finish reason against the number of calls that the client is to run.
pub(crate) fn check_finish(turn: &mut Turn, at: Json<'_>, finish: Finish, calls: usize) {
    if matches!((finish, calls), (Finish::Stop, 1..) | (Finish::ToolCalls, 0)) {
        turn.flag(&FINISH_MISMATCH, at, format_args!("the reason is {} after {calls} tool call(s)", at.raw()));
    }
}
