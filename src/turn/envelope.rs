//! Rules for what surrounds the content in any dialect of JSON events: shape, names, the start and the end.

use super::Turn;
use crate::json::Json;
use crate::model::{Failure, Finish, rules};

rules! { RULES from Capture:
    DATA_NOT_JSON "data-not-json" Error {
        "An event's data is not JSON.",
        "Readers throw, or skip the event and lose what it said.",
        "Serialise every payload, errors too, with a JSON library, and end each event with a blank line."
    }
    PAYLOAD_OUTSIDE_DATA "payload-outside-data" Error {
        "An error or an event is written outside a `data` field.",
        "Readers must ignore the line, so a failure reads as a short answer.",
        "Send it as `data:`, in the dialect's own shape."
    }
    MEMBER_INVALID "member-invalid" Error {
        "A member that readers need has the wrong type or value.",
        "Readers throw, or drop the content.",
        "Send the member as the schema has it. `streamcert schema` prints every event's shape."
    }
    SURROGATE_SPLIT "surrogate-split" Error {
        "A delta holds half a surrogate pair.",
        "Outside JavaScript the halves are not joined again: readers throw or keep text that cannot be encoded.",
        "Cut text between code points, not between UTF-16 units."
    }
    REPLACEMENT_CHARACTER "replacement-character" Warning {
        "A delta holds U+FFFD.",
        "It usually means that tokens were decoded one at a time and a character was lost. A model may also write it.",
        "Hold back a token's bytes until they form whole characters."
    }
    TRUNCATED "truncated" Error {
        "The body ends before the turn does.",
        "The answer is cut, and several SDKs report it as a short, successful one.",
        "End every stream with the dialect's finish and terminator, or with an error event."
    }
}

rules! { REQUIRED_RULES from Capture:
    MEMBER_MISSING "member-missing" Error {
        "An event lacks a member that readers need.",
        "Readers throw, or cannot tell where the content belongs.",
        "Send the member. `streamcert schema` prints every event's shape."
    }
}

rules! { METADATA_RULES from Capture:
    METADATA_MISSING "metadata-missing" Warning {
        "An event lacks a required member that does not carry content.",
        "Lenient readers get the content; readers generated from the schema refuse the event.",
        "Send the member. `streamcert schema` prints every event's shape."
    }
    METADATA_INVALID "metadata-invalid" Warning {
        "A member that does not carry content has the wrong type or value.",
        "Lenient readers get the content; readers generated from the schema refuse the event.",
        "Send the member as the schema has it. `streamcert schema` prints every event's shape."
    }
}

rules! { TERMINATOR_RULES from Capture:
    EVENT_AFTER_END "event-after-end" Error {
        "An event follows the end of the turn.",
        "Readers have stopped by then, so what it says is lost.",
        "Write the terminator last."
    }
    END_REPEATED "end-repeated" Warning {
        "The terminator comes twice.",
        "Readers that act on it, by saving the turn for one, do so twice.",
        "Write the terminator from one place, once."
    }
}

rules! { SENTINEL_RULES from Capture:
    DONE_MISSING "done-missing" Error {
        "The answer ended, and `[DONE]` never came.",
        "Without it a reader cannot tell a whole stream from one that lost its last events.",
        "End the stream with `data: [DONE]` and a blank line."
    }
}

rules! { NO_SENTINEL_RULES from Capture:
    DONE_UNEXPECTED "done-unexpected" Warning {
        "The stream has a `[DONE]`, which belongs to other dialects.",
        "Readers of this dialect parse all data as JSON, and some throw on it.",
        "End the body after the dialect's own last event."
    }
}

rules! { NAMED_RULES from Capture:
    NAME_MISMATCH "event-name-mismatch" Error {
        "An event's SSE name is missing or is not its `type`.",
        "Readers that choose by name skip the event.",
        "Write `event:` with the event's `type` before its data."
    }
}

rules! { UNNAMED_RULES from Capture:
    NAME_UNEXPECTED "event-name-unexpected" Warning {
        "An event has a name, in a dialect whose events have none.",
        "`EventSource` and readers that take only `message` events skip it.",
        "Leave out the `event:` line."
    }
}

rules! { START_RULES from Capture:
    START_MISSING "start-missing" Error [derived] {
        "Content comes before the event that opens the turn.",
        "Readers have nothing to add it to, and throw.",
        "Send the opening event first."
    }
}

rules! { RESTART_RULES from Capture:
    RESTARTED "restarted" Error {
        "The turn starts again in the middle of the stream.",
        "A second answer is joined to part of the first: readers throw or return both.",
        "Retry only while nothing has been sent. After that, end the stream with an error."
    }
}

rules! { FINISH_RULES from Capture:
    FINISH_MISSING "finish-reason-missing" Error [derived] {
        "The stream ends without saying why the answer did.",
        "A cut answer cannot be told from a whole one, and some SDKs throw.",
        "Send the finish reason before the terminator."
    }
}

rules! { REASON_RULES from Capture:
    FINISH_MISMATCH "finish-reason-mismatch" Warning [derived] {
        "The finish reason does not fit the tool calls that were made.",
        "Agent loops that go by the reason never run the tool, or wait for a call that did not come.",
        "Give the dialect's reason for tool use exactly when the turn ends on calls. One exception, which a capture \
         does not show: OpenAI's chat says `stop` when the request's `tool_choice` names the function."
    }
}

rules! { LATE_RULES from Capture:
    DELTA_AFTER_FINISH "delta-after-finish" Warning {
        "Content follows the finish reason.",
        "Readers that stop at the finish reason lose it.",
        "Send the finish reason with or after the last content."
    }
}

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
