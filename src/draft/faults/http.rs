//! Faults in the response around a stream.

use crate::draft::Draft;
use crate::draft::fault::Fault;
use crate::model::Failure::{NotEventStream, Truncated};
use crate::model::{ErrorClass, Group, Outcome, Transcript, TurnError};
use crate::wire::sse::rules as framing;
use crate::wire::{Wire, http};

const PAGE: &str = "<!doctype html>\n<html><body><h1>Bad gateway</h1></body></html>\n";

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("html-page", "text", &framing::NOT_EVENT_STREAM, html_page).only_on(Wire::Sse),
    Fault::new("json-body", "text", &framing::NOT_EVENT_STREAM, json_body).only_on(Wire::Sse),
    Fault::new("content-type-wrong", "text", &http::CONTENT_TYPE, plain_content_type).only_on(Wire::Sse),
    Fault::legal("content-type-with-charset", "unicode", "The content type has a parameter.", |draft| {
        draft.headers.get_mut("content-type")?.push_str("; charset=utf-8");
        Some(())
    }),
    Fault::new("cache-control-missing", "text", &http::CACHE_CONTROL, |draft| {
        draft.headers.remove("cache-control").map(drop)
    })
    .only_on(Wire::Sse),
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

pub(super) fn html_page(draft: &mut Draft) -> Option<()> {
    draft.replace_body(200, "text/html", PAGE);
    draft.breaks(&[NotEventStream, Truncated])
}

pub(super) fn json_body(draft: &mut Draft) -> Option<()> {
    draft.replace_body(200, "application/json", r#"{"error":{"message":"The model stopped."}}"#);
    draft.breaks(&[NotEventStream, Truncated])
}

pub(super) fn plain_content_type(draft: &mut Draft) -> Option<()> {
    draft.headers.insert("content-type".to_owned(), "text/plain".to_owned());
    Some(())
}

/// Sends the same data as Server-Sent Events, on a wire that is another.
pub(super) fn as_sse(draft: &mut Draft) -> Option<()> {
    let body: String = draft.frames.iter().map(|frame| format!("data: {}\n\n", frame.data)).collect();
    draft.replace_body(200, Wire::Sse.content_type(), body);
    draft.breaks(&[NotEventStream, Truncated])
}
