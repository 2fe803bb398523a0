//! Rules about the HTTP response around a stream.

/// Whether a status says that the server is broken. With 503, and Anthropic's 529, it says that it is busy.
pub(crate) fn is_server_error(status: u16) -> bool {
    status >= 500 && !matches!(status, 503 | 529)
}

crate::model::rules! { RULES from Capture:
    CONTENT_TYPE "http/content-type-wrong" Error {
        "A successful response is not `text/event-stream`.",
        "`EventSource` and strict readers refuse it, and proxies may buffer or compress it.",
        "Send `Content-Type: text/event-stream`."
    }
    CONTENT_TYPE_UNUSUAL "http/content-type-unusual" Warning {
        "A stream of JSON lines or of binary frames does not have its wire's content type.",
        "The official readers do not look at it, but proxies may buffer the stream, and other readers refuse it.",
        "Send `application/x-ndjson` for JSON lines, and `application/vnd.amazon.eventstream` for AWS's frames."
    }
    CACHE_CONTROL "http/cache-control-missing" Warning {
        "The response does not forbid caching.",
        "A cache on the way may hold the stream back or give it to another client.",
        "Send `Cache-Control: no-cache`."
    }
    ENDING_UNCLEAN "http/ending-unclean" Error {
        "The connection broke before the HTTP body was complete.",
        "HTTP clients throw, even when every event had arrived.",
        "End the body properly: in HTTP/1.1, with the closing zero-length chunk."
    }
}

crate::model::rules! { LIVE_RULES from Live:
    STATUS_UNEXPECTED "http/status-unexpected" Error {
        "A plain, valid request got a server error or no response.",
        "Clients cannot use the endpoint, and they retry a 5xx, which adds load.",
        "Answer with 200 and a stream, or refuse with a 4xx that says why."
    }
    STALLED "http/stalled" Error {
        "The server went silent before the turn ended.",
        "Clients wait until their own timeout and never get the answer.",
        "End the stream on every path. For a model that is only slow, raise `--limit idle=…`."
    }
    LEFT_OPEN "http/left-open" Warning {
        "The response stayed open after the turn ended.",
        "Readers that read to the end of the body wait for nothing.",
        "End the response after the last event."
    }
    BUFFERED "http/buffered" Warning {
        "A long answer arrived all at once, after a wait.",
        "The person sees nothing until the model is done.",
        "Flush after each event, and turn off buffering and compression in proxies."
    }
    LIMIT_EXCEEDED "http/limit-exceeded" Error {
        "The response to a small request passed one of the kit's limits.",
        "A client without limits would run out of memory.",
        "Find what the server writes without end. If the size is intended, raise the limit with `--limit`."
    }
}
