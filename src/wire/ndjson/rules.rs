//! Rules about newline-delimited JSON itself, for every dialect on it.

crate::model::rules! { RULES from Capture:
    NOT_NDJSON "ndjson/not-ndjson" Error {
        "The body is not lines of JSON.",
        "A reader throws, or finds no event in it and reports an empty answer.",
        "Send one JSON value on each line, with no `data:` before it. Send a refusal with a 4xx or 5xx status."
    }
    UTF8_INVALID "ndjson/utf8-invalid" Error {
        "A line is not valid UTF-8.",
        "Readers replace the bytes with U+FFFD or throw, so the text is changed or lost.",
        "Encode the stream as UTF-8, and hold back the bytes of a character until it is whole."
    }
    STRAY_TEXT "ndjson/stray-text" Error {
        "Text that is not JSON comes before the first event or, among prefixed lines, has no prefix.",
        "Readers parse every line as JSON, and some throw.",
        "Keep logs and comments out of the response. This wire has no comments."
    }
    BOM "ndjson/byte-order-mark" Warning {
        "The body starts with a byte order mark.",
        "JSON must be sent without one, and readers that do not strip it throw. An editor may also have added it.",
        "Encode the stream as UTF-8 without a signature."
    }
    LINE_UNTERMINATED "ndjson/line-unterminated" Warning {
        "The last line has no line feed after it.",
        "A reader that waits for each line's end never sees it.",
        "End every line with a line feed, the last one too. If this is a paste, check that it kept its last one."
    }
}
