//! What a dialect's reader is.

use crate::json::Json;
use crate::turn::Turn;

/// Translates one stream's events into operations on a [`Turn`], and reports the dialect's own rules.
pub(crate) trait Reader: Send {
    /// How the data of a message is to be taken.
    fn form_of(&self, _name: Option<&str>, _data: &str) -> Form {
        Form::Json
    }

    /// Whether an event is of no kind that the dialect speaks of, and so passes even after the terminator.
    fn is_unknown(&self, _name: Option<&str>, _event: Json<'_>) -> bool {
        false
    }

    /// Sees such an event, which is not read. Data that is not JSON comes as a JSON string.
    fn pass_over(&mut self, _turn: &mut Turn, _name: Option<&str>, _event: Json<'_>) {}

    /// Whether the close of the body would end the turn now, in a dialect where it does not always.
    fn may_end_here(&self) -> bool {
        false
    }

    /// The kinds of unknown events that have come.
    fn passed_over(&self) -> Vec<String> {
        Vec::new()
    }

    /// Sees an event before its shape is checked, and says whether to go on with it.
    fn admits(&mut self, _turn: &mut Turn, _name: Option<&str>, _event: Json<'_>) -> bool {
        true
    }

    /// Reads one event. Its shape may be wrong, which has been reported: read what is there.
    fn read(&mut self, turn: &mut Turn, event: Json<'_>);

    /// Reads a non-streamed body in the same way. In some dialects it is just one event.
    fn read_non_streamed(&mut self, turn: &mut Turn, body: Json<'_>) {
        self.read(turn, body);
    }

    /// The sentinel has come, and is about to end the turn.
    fn before_sentinel(&mut self, _turn: &mut Turn) {}

    /// Whether an event is of a kind that may come after the terminator, and is then not read.
    fn may_follow_end(&self, _name: Option<&str>, _event: Json<'_>) -> bool {
        false
    }

    /// What an event means after the terminator, if the dialect has a view of its own.
    fn after_end(&self, _turn: &Turn, _event: Json<'_>) -> Option<AfterEnd> {
        None
    }

    /// The body has ended, perhaps early.
    fn end_of_body(&mut self, _turn: &mut Turn) {}
}

/// What the data of a message is. Any that is not JSON reaches [`Reader::admits`] as a JSON string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Json,
    Text,
    /// Anything: only the message's name counts.
    Unread,
    /// The same, and it need not have any data.
    Absent,
    /// The message is of no kind that the dialect speaks of.
    Unknown,
}

/// What an event after the terminator is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AfterEnd {
    /// It says nothing, as a heartbeat does.
    Harmless,
    /// It has its place there, and is read as any other.
    InPlace,
    /// The terminator again.
    Repeat,
    Late,
}
