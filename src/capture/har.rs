//! A browser's HAR.

use std::io::{self, BufReader, Read};

use base64::Engine;
use serde::Deserialize;

use super::{Body, Request, Response, invalid};
use crate::model::Head;
use crate::wire::Wire;

/// The most bytes of a HAR, which is read whole.
const MAX_HAR: u64 = 128 * 1024 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Har {
    log: HarLog,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarLog {
    entries: Vec<HarEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarEntry {
    request: HarMessage,
    response: HarMessage,
    #[serde(rename = "_eventSourceMessages")]
    dispatched: Vec<Dispatched>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarMessage {
    method: Option<String>,
    url: Option<String>,
    status: i32,
    headers: Vec<HarHeader>,
    content: HarContent,
}

#[derive(Deserialize)]
struct HarHeader {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HarContent {
    mime_type: Option<String>,
    text: Option<String>,
    encoding: Option<String>,
}

/// An event as Chrome's `EventSource` dispatched it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Dispatched {
    event_name: String,
    event_id: String,
    data: String,
}

pub(super) fn is_opened_by(text: &[u8]) -> bool {
    text.strip_prefix(b"{").is_some_and(|members| members.trim_ascii_start().starts_with(b"\"log\""))
}

pub(super) fn responses<'a>(saved: impl Read) -> io::Result<Vec<Response<'a>>> {
    let mut saved = saved.take(MAX_HAR);
    let parsed: Result<Har, _> = serde_json::from_reader(BufReader::new(&mut saved));
    if saved.limit() == 0 {
        return Err(invalid(format!("the HAR is past the limit of {} MiB; export fewer requests", MAX_HAR >> 20)));
    }
    // Only the place is given: serde's own message may quote a cookie.
    let har =
        parsed.map_err(|e| invalid(format!("it is not a valid HAR at line {}, column {}", e.line(), e.column())))?;
    let total = har.log.entries.len();
    let streams = har.log.entries.into_iter().zip(1..).filter_map(|(entry, number)| Some(stream_in(entry)?.at(number)));
    let responses: Vec<_> = streams.collect();
    if responses.is_empty() {
        return Err(invalid(format!("none of the HAR's {total} entries is an event stream")));
    }
    Ok(responses)
}

fn pairs(headers: Vec<HarHeader>) -> Vec<(String, String)> {
    headers.into_iter().map(|header| (header.name, header.value)).collect()
}

fn stream_in<'a>(HarEntry { request, response, dispatched }: HarEntry) -> Option<Response<'a>> {
    let HarContent { mime_type, text, encoding } = response.content;
    let body = match (text, encoding.as_deref()) {
        (Some(text), Some("base64")) => base64::prelude::BASE64_STANDARD.decode(text).ok(),
        (text, _) => text.map(String::into_bytes),
    };
    let body = body.filter(|body| !body.is_empty());
    // A HAR that was cleaned of its headers says nothing about them.
    let has_headers = !response.headers.is_empty();
    let mut headers = pairs(response.headers);
    if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
        headers.extend(mime_type.map(|mime_type| ("content-type".to_owned(), mime_type)));
    }
    let head = Head::new(u16::try_from(response.status).unwrap_or(0), headers);
    let can_have_body = !matches!(request.method.as_deref(), Some("OPTIONS" | "HEAD")) && head.status() != 204;
    let has_events = body.as_deref().is_some_and(super::starts_with_event) || !dispatched.is_empty();
    if !can_have_body || !(has_events || Wire::announced_by(&head).is_some()) {
        return None;
    }
    let stream = if body.is_none() && !dispatched.is_empty() {
        let unwrapped = "the HAR has the events as the browser read them; their framing and the headers are not judged";
        Response { unwrapped: Some(unwrapped.to_owned()), ..Response::of(written_again(&dispatched)) }
    } else {
        let head = Some(head).filter(|head| has_headers || head.status() >= 300);
        let not_saved = "the HAR has no body for this stream; save it with content, or use curl or `tap`";
        let without_body = || Response { body: Body::NotSaved(not_saved.to_owned()), ..Response::default() };
        Response { head, ..body.map_or_else(without_body, Response::of) }
    };
    let headers = pairs(request.headers);
    Some(Response {
        request: Request { method: request.method, url: request.url, headers, ..Request::default() },
        ..stream
    })
}

fn written_again(events: &[Dispatched]) -> Vec<u8> {
    let mut body = String::new();
    for Dispatched { event_name, event_id, data } in events {
        for (field, value) in [("id", event_id), ("event", event_name)] {
            if !value.is_empty() && (field, value.as_str()) != ("event", "message") {
                body += &format!("{field}: {value}\n");
            }
        }
        body.extend(data.split('\n').map(|line| format!("data: {line}\n")));
        body.push('\n');
    }
    body.into_bytes()
}
