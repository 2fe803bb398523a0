//! Rules about AWS's event stream itself, for every dialect on it.

crate::model::rules! { RULES from Capture:
    NOT_EVENT_STREAM "eventstream/not-event-stream" Error {
        "The body is not frames of AWS's event stream.",
        "The SDKs take its first bytes for a frame's length, and throw or wait for more.",
        "Send binary frames, and a refusal with a 4xx or 5xx status. Save a capture as bytes, never as text."
    }
    PRELUDE_CHECKSUM "eventstream/prelude-checksum-wrong" Error {
        "The checksum of a frame's two lengths is wrong.",
        "The SDKs throw, and nothing after it can be found.",
        "Write the CRC-32 of the first 8 bytes, as gzip computes it, big-endian. Write nothing between frames."
    }
    MESSAGE_CHECKSUM "eventstream/message-checksum-wrong" Error {
        "The checksum at the end of a frame is wrong.",
        "The SDKs throw.",
        "Write the CRC-32 of all the frame's bytes before it, and compute it anew when you change the payload."
    }
    LENGTH_INVALID "eventstream/length-invalid" Error {
        "A frame's total length has no room for its headers and checksums.",
        "The SDKs throw, and nothing after it can be found.",
        "Count the headers, the payload and 16 more bytes in the total."
    }
    HEADERS_MALFORMED "eventstream/headers-malformed" Error {
        "A frame's headers cannot be read, or one comes twice.",
        "botocore throws, and so does the SDK for JavaScript unless it is a repeat.",
        "Write each header once: the name's length in one byte, the name, the type, then for a string two bytes of \
         length and its UTF-8."
    }
    TYPE_MISSING "eventstream/type-missing" Error {
        "A frame's headers do not say what it is.",
        "The SDKs throw, or skip the frame and lose what it said.",
        "Send `:message-type` and, for an event, `:event-type`, both as strings (type 7)."
    }
    CHUNK_INVALID "eventstream/chunk-invalid" Error {
        "The payload of a `chunk` has no `bytes` in base64.",
        "The SDKs throw, or skip the frame and lose what it said.",
        "Send a JSON object whose `bytes` is the whole event in base64, with padding."
    }
    UTF8_INVALID "eventstream/utf8-invalid" Error {
        "A payload is not valid UTF-8.",
        "Readers replace the bytes with U+FFFD or throw, so the text is changed or lost.",
        "Encode the payload as UTF-8, and hold back the bytes of a character until it is whole."
    }
    FRAME_UNTERMINATED "eventstream/frame-unterminated" Error {
        "The answer has ended, and the body ends inside a further frame.",
        "What that frame said, such as the usage, is lost. Some SDKs throw, and others report success.",
        "Write each frame whole, and nothing after the last."
    }
}
