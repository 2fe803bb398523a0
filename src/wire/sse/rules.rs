//! Rules about Server-Sent Events themselves, for every dialect.

crate::model::rules! { RULES from Capture:
    NOT_EVENT_STREAM "sse/not-event-stream" Error {
        "The body is not an event stream.",
        "A reader finds no event in it, and many then report an empty answer.",
        "Send `data:` lines, each event followed by a blank line. Send a refusal with a 4xx or 5xx status."
    }
    UTF8_INVALID "sse/utf8-invalid" Error {
        "A line is not valid UTF-8.",
        "Readers replace the bytes with U+FFFD or throw, so the text is changed or lost.",
        "Encode the stream as UTF-8, and hold back the bytes of a character until it is whole."
    }
    EVENT_UNTERMINATED "sse/event-unterminated" Error {
        "The last event has no blank line after it.",
        "A conforming reader drops an event that is unfinished when the body ends.",
        "End every event with a blank line, the last one too. If this is a paste, check that it kept its last line."
    }
    FIELD_UNKNOWN "sse/field-unknown" Warning {
        "A line has a field that SSE does not define.",
        "Readers must ignore it, so whatever it says reaches nobody.",
        "Move it into the data, or make it a comment by starting the line with a colon."
    }
    STRAY_TEXT "sse/stray-text" Warning {
        "A line is neither a field nor a comment.",
        "Readers drop it in silence. It is often a log line, or data with a raw line break in it.",
        "Start every line of data with `data:`, and keep logs out of the response."
    }
    VALUE_IGNORED "sse/value-ignored" Warning {
        "A `retry` is not all digits, or an `id` holds NUL.",
        "Readers ignore the field, so it has no effect.",
        "Write `retry` as whole milliseconds, and keep NUL out of ids."
    }
    NAME_WITHOUT_DATA "sse/name-without-data" Warning {
        "A block has an `event` field and no `data`.",
        "A conforming reader dispatches nothing for it, and some SDKs try to parse its empty data.",
        "Give the event a `data` line. For a heartbeat, send a comment."
    }
}
