//! Faults in the response around a stream.

use crate::draft::fault::Fault;
use crate::model::Failure::{NotEventStream, Truncated};
use crate::model::{ErrorClass, Group, Outcome, Transcript, TurnError};
use crate::wire::http;
use crate::wire::sse::rules as framing;

const PAGE: &str = "<!doctype html>\n<html><body><h1>Bad gateway</h1></body></html>\n";

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("html-page", "text", &framing::NOT_EVENT_STREAM, |draft| {
        draft.replace_body(200, "text/html", PAGE);
        draft.breaks(&[NotEventStream, Truncated])
    }),
    Fault::new("json-body", "text", &framing::NOT_EVENT_STREAM, |draft| {
        draft.replace_body(200, "application/json", r#"{"error":{"message":"The model stopped."}}"#);
        draft.breaks(&[NotEventStream, Truncated])
    }),
    Fault::new("content-type-wrong", "text", &http::CONTENT_TYPE, |draft| {
        draft.headers.insert("content-type".to_owned(), "text/plain".to_owned());
        Some(())
    }),
    Fault::legal("content-type-with-charset", "unicode", "The content type has a parameter.", |draft| {
        draft.headers.insert("content-type".to_owned(), "text/event-stream; charset=utf-8".to_owned()).map(drop)
    }),
    Fault::new("cache-control-missing", "text", &http::CACHE_CONTROL, |draft| {
        draft.headers.remove("cache-control").map(drop)
    }),
    Fault::legal(
        "refused-with-html",
        "text",
        "A proxy refuses the request with status 502 and an HTML page.",
        |draft| {
            draft.replace_body(502, "text/html", PAGE);
            let error = TurnError { status: Some(502), class: Some(ErrorClass::Other), ..TurnError::default() };
            draft.expected = Transcript { outcome: Outcome::Error, error: Some(error), ..Transcript::default() };
            draft.group = Group::Failing;
            draft.about = None;
            Some(())
        },
    ),
    Fault::legal("gzip", "unicode", "The body is compressed with gzip.", |draft| {
        draft.gzip = true;
        Some(())
    }),
];
