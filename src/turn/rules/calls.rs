//! Rules for tool calls and their results.

use crate::model::rules;

rules! { from Capture:
    ARGUMENTS_NOT_JSON "tool-arguments-not-json" Warning {
        "A call's arguments do not add up to JSON.",
        "The tool cannot run. A model may garble them itself, so this alone does not fail a server.",
        "Check that every fragment is sent once, in order, and holds only what is new."
    }
    ARGUMENTS_RESENT "tool-arguments-resent" Error {
        "A call's arguments are two JSON documents joined, or the start of one and then the whole.",
        "Readers append every fragment, so the arguments do not parse and the tool cannot run.",
        "Send only what is new in each fragment. Do not send the whole again at the end, nor `{}` at the start."
    }
    NAME_EMPTY "tool-name-empty" Error {
        "A tool call's name is empty.",
        "The client cannot tell which tool to run, and the call cannot be sent back.",
        "Start a call once, when its name is known. An upstream's repeat with an empty name is no new call."
    }
    ID_REUSED "tool-call-id-reused" Warning {
        "Two calls have the same id.",
        "Their results cannot be told apart.",
        "Give each call an id of its own."
    }
    RESULT_UNMATCHED "result-without-call" Error {
        "A tool result answers no call that is waiting for one.",
        "Readers have nowhere to put it, and the call that it was meant for never ends.",
        "Send each call first, and then one result with that call's id."
    }
    RESULT_REPEATED "result-repeated" Error {
        "A call gets a second result.",
        "Readers show both or keep one, and the stored turn no longer pairs calls with results.",
        "Send one result for each call."
    }
}
