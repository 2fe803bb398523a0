//! Rules for what surrounds the content: JSON, shape, names, the start and the end.

use crate::model::rules;

rules! { from Capture:
    DATA_NOT_JSON "data-not-json" Error {
        "An event's data is not JSON.",
        "Readers throw, or skip the event and lose what it said.",
        "Serialise every payload, errors too, with a JSON library, and end each event as its wire demands."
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
    MEMBER_MISSING "member-missing" Error {
        "An event lacks a member that readers need.",
        "Readers throw, or cannot tell where the content belongs.",
        "Send the member. `streamcert schema` prints every event's shape."
    }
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
    DONE_MISSING "done-missing" Error {
        "The answer ended, and `[DONE]` never came.",
        "Without it a reader cannot tell a whole stream from one that lost its last events.",
        "End the stream with `data: [DONE]` and a blank line."
    }
    DONE_PADDED "done-padded" Error {
        "White space follows `[DONE]`.",
        "This dialect's reader takes only exactly `[DONE]`, and tries to parse anything else as JSON.",
        "Write `data: [DONE]` and a blank line, with nothing between them."
    }
    FRAMING_UNREADABLE "framing-unreadable" Warning {
        "The events are framed in a way that their wire allows and that one of this dialect's own readers cannot read.",
        "That reader throws, or loses events, though the stream is legal.",
        "Frame events as the vendor does, with its line ends: in SSE one `data: ` line and a blank one, and in NDJSON \
         one line and no blank one."
    }
    MARKUP_LEAKED "markup-leaked" Warning {
        "The answer holds the model's own markup for reasoning or for a tool call.",
        "Users see the reasoning, or the tool never runs. A model may also write such tags by itself.",
        "Give the server the parser for this model's reasoning and tool calls, or its right chat template."
    }
    DONE_UNEXPECTED "done-unexpected" Warning {
        "The stream has a `[DONE]`, which belongs to other dialects.",
        "Readers of this dialect parse all data as JSON, and some throw on it.",
        "End the body after the dialect's own last event."
    }
    NAME_MISMATCH "event-name-mismatch" Error {
        "An event's SSE name is missing or is not its `type`.",
        "Readers that choose by name skip the event.",
        "Write `event:` with the event's `type` before its data."
    }
    NAME_UNEXPECTED "event-name-unexpected" Warning {
        "An event has a name, in a dialect whose events have none.",
        "`EventSource` and readers that take only `message` events skip it.",
        "Leave out the `event:` line."
    }
    START_MISSING "start-missing" Error {
        "Content comes before the event that opens the turn.",
        "Readers have nothing to add it to, and throw.",
        "Send the opening event first."
    }
    RESTARTED "restarted" Error {
        "The turn starts again in the middle of the stream.",
        "A second answer is joined to part of the first: readers throw or return both.",
        "Retry only while nothing has been sent. After that, end the stream with an error."
    }
    FINISH_MISSING "finish-reason-missing" Error {
        "The stream ends without saying why the answer did.",
        "A cut answer cannot be told from a whole one, and some SDKs throw.",
        "Send the finish reason before the terminator."
    }
    FINISH_MISMATCH "finish-reason-mismatch" Warning {
        "The finish reason does not fit the tool calls that were made.",
        "Agent loops that go by the reason never run the tool, or wait for a call that did not come.",
        "Give the dialect's reason for tool use exactly when the turn ends on calls. One exception, which a capture \
         does not show: OpenAI's chat says `stop` when the request's `tool_choice` names the function."
    }
    DELTA_AFTER_FINISH "delta-after-finish" Warning {
        "Content follows the finish reason.",
        "Readers that stop at the finish reason lose it.",
        "Send the finish reason with or after the last content."
    }
}
