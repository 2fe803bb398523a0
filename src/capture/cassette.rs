//! A cassette of VCR in Ruby, of vcrpy or of go-vcr, in YAML or JSON.

use std::io::{self, Read};

use base64::Engine;
use serde_json::Value;

use super::{MOST_TEXT, Request, Response, invalid, starts_with_event, yaml};
use crate::model::Head;
use crate::wire::Wire;

const LISTS: [&str; 2] = ["interactions", "http_interactions"];
const UNWRAPPED: &str = "the body was taken from a cassette; recorders filter headers, so those are not judged";

pub(super) fn is_one(text: &str) -> bool {
    let opens_list = |line: &str| {
        let key = line.trim_start_matches(['{', ' ', '"']).split(['"', ':']).next();
        key.is_some_and(|key| LISTS.contains(&key)) && line.contains(':')
    };
    text.lines().take(8).any(opens_list)
}

pub(super) fn responses<'a>(text: &str) -> io::Result<Vec<Response<'a>>> {
    // JSON has escapes that YAML lacks. Only the place is given: a parser's own message may quote a key.
    let cassette = serde_json::from_str(text).or_else(|_| yaml::parse(text));
    let cassette: Value = cassette.map_err(|line| invalid(format!("it is not a valid cassette at line {line}")))?;
    let all = LISTS.iter().find_map(|list| cassette[list].as_array()).map_or(&[][..], Vec::as_slice);
    if let Some(coding) = all.iter().find_map(|interaction| unread_coding(&interaction["response"])) {
        let message = format!("a stream in it is compressed with {coding}, which is not read; record it decoded");
        return Err(io::Error::new(io::ErrorKind::Unsupported, message));
    }
    let streams = all.iter().zip(1..).filter_map(|(interaction, number)| Some(stream_in(interaction)?.at(number)));
    let responses: Vec<_> = streams.collect();
    if responses.is_empty() {
        let message = format!("none of the cassette's {} responses is an event stream", all.len());
        return Err(io::Error::new(io::ErrorKind::Unsupported, message));
    }
    Ok(responses)
}

/// The coding of a stream that was saved in one other than gzip. Some recorders decode a body and keep the header.
fn unread_coding(response: &Value) -> Option<&'static str> {
    let head = Head::new(200, headers_of(response));
    let is_used = |coding: &&str| head.values("content-encoding").any(|value| value.eq_ignore_ascii_case(coding));
    let coding = ["br", "deflate", "zstd"].into_iter().find(is_used)?;
    (Wire::announced_by(&head).is_some() && str::from_utf8(&body_of(response)?).is_err()).then_some(coding)
}

fn body_of(response: &Value) -> Option<Vec<u8>> {
    ["body", "content"].into_iter().find_map(|name| bytes_of(response.get(name)?))
}

fn stream_in<'a>(interaction: &Value) -> Option<Response<'a>> {
    let Value::Object(response) = &interaction["response"] else { return None };
    let status = ["status", "code", "status_code"].into_iter().find_map(|name| status_of(response.get(name)?));
    let head = Head::new(status.unwrap_or(200), headers_of(&interaction["response"]));
    let body = body_of(&interaction["response"])?;
    let body = if body.starts_with(b"\x1F\x8B") { gunzipped(&body)? } else { body };
    let is_stream = starts_with_event(&body) || Wire::announced_by(&head).is_some();
    (is_stream && !body.is_empty()).then(|| Response {
        head: Some(head).filter(|head| !head.is_success()),
        request: Request {
            method: interaction["request"]["method"].as_str().map(str::to_ascii_uppercase),
            url: ["uri", "url"].iter().find_map(|name| interaction["request"][name].as_str()).map(String::from),
            headers: headers_of(&interaction["request"]),
            ..Request::default()
        },
        unwrapped: Some(UNWRAPPED.to_owned()),
        ..Response::of(body)
    })
}

fn status_of(status: &Value) -> Option<u16> {
    let code = status.get("code").unwrap_or(status);
    code.as_str().map_or_else(|| code.to_string(), str::to_owned).split(' ').next()?.parse().ok()
}

fn headers_of(message: &Value) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    for (name, values) in message["headers"].as_object().into_iter().flatten() {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        headers.extend(values.iter().filter_map(Value::as_str).map(|value| (name.clone(), value.to_owned())));
    }
    headers
}

/// A body is a string, or has one as `string`, or has base64.
fn bytes_of(body: &Value) -> Option<Vec<u8>> {
    let body = body.get("string").filter(|string| **string != "").unwrap_or(body);
    let Some(encoded) = body.get(yaml::BINARY) else { return body.as_str().map(Vec::from) };
    base64::prelude::BASE64_STANDARD.decode(String::from_iter(encoded.as_str()?.split_whitespace())).ok()
}

fn gunzipped(packed: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    flate2::read::MultiGzDecoder::new(packed).take(MOST_TEXT).read_to_end(&mut body).ok()?;
    ((body.len() as u64) < MOST_TEXT).then_some(body)
}
