//! Rules for tool calls and their results.

use crate::model::rules;

rules! { from Capture:
    ARGUMENTS_NOT_JSON "tool-arguments-not-json" Warning {
        "A call's arguments do not add up to JSON.",
        "The tool cannot run. A model may garble them itself, so this alone does not fail a server.",
        "Check that every fragment is sent once, in order, and holds only what is new."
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
