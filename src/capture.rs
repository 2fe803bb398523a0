//! Captures as people save them: a raw body, the output of `curl -i`, or a browser's HAR.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use base64::Engine;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;

use crate::model::Head;
use crate::wire::Wire;

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// The most bytes of heads before a body.
const MAX_HEADS: u64 = 256 * 1024;
/// The most bytes of a HAR, which is read whole.
const MAX_HAR: u64 = 128 * 1024 * 1024;

/// One response in a capture.
pub struct Response<'a> {
    /// Its place among the entries of a HAR that holds several streams, from 1.
    pub entry: Option<usize>,
    /// Its status and headers, if the capture has them.
    pub head: Option<Head>,
    /// The method of its request, if the capture has it.
    pub method: Option<String>,
    /// The headers of its request, if the capture has them.
    pub request_headers: Vec<(String, String)>,
    /// Its body. `None` for an entry of a HAR that was saved without it.
    pub body: Option<Box<dyn Read + 'a>>,
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

/// Finds the responses in a capture. A body is read as it is used, so it may be of any size, or a live pipe.
///
/// # Errors
/// When reading fails, or the capture starts as a head or a HAR and does not go on as one.
pub fn open<'a>(saved: impl Read + 'a) -> io::Result<Vec<Response<'a>>> {
    // UTF-16 becomes UTF-8. UTF-8 is left as it is, BOM and bad bytes too, because those are judged.
    let mut rest = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(saved));
    let mut start = Vec::new();
    rest.by_ref().take(64).read_to_end(&mut start)?;
    let text = start.strip_prefix(BOM).unwrap_or(&start).trim_ascii_start().to_vec();
    if text.strip_prefix(b"{").is_some_and(|members| members.trim_ascii_start().starts_with(b"\"log\"")) {
        return har(Cursor::new(text).chain(rest));
    }
    let (head, body): (_, Box<dyn Read>) = if text.starts_with(b"HTTP/") {
        let mut rest = Cursor::new(text).chain(rest);
        let (head, read_ahead) = last_head(&mut rest)?;
        (Some(head), Box::new(Cursor::new(read_ahead).chain(rest)))
    } else {
        (None, Box::new(Cursor::new(start).chain(rest)))
    };
    Ok(vec![Response { entry: None, head, method: None, request_headers: Vec::new(), body: Some(body) }])
}

/// Reads heads until a body follows: curl also prints those of a `100 Continue`, a proxy and a redirect.
fn last_head(saved: &mut impl BufRead) -> io::Result<(Head, Vec<u8>)> {
    let mut saved = saved.take(MAX_HEADS);
    let mut block = Vec::new();
    loop {
        let line_start = block.len();
        if saved.read_until(b'\n', &mut block)? == 0 {
            return Err(invalid("it starts as an HTTP response, but no blank line ends the headers"));
        }
        if block[line_start..].trim_ascii().is_empty() {
            let head = head(&block)?;
            block.clear();
            saved.by_ref().take(5).read_to_end(&mut block)?;
            if block != b"HTTP/" {
                return Ok((head, block));
            }
        }
    }
}

fn head(block: &[u8]) -> io::Result<Head> {
    // httparse knows no `HTTP/2` status line, so that line is read here.
    let (first, fields) = block.split_at(memchr::memchr(b'\n', block).map_or(0, |end| end + 1));
    let status = String::from_utf8_lossy(first).split_whitespace().nth(1).and_then(|code| code.parse().ok());
    let status =
        status.filter(|code| (100..600).contains(code)).ok_or_else(|| invalid("its HTTP status line has no status"))?;
    match httparse::parse_headers(fields, &mut [httparse::EMPTY_HEADER; 256]) {
        Ok(httparse::Status::Complete((_, headers))) => {
            Ok(Head::new(status, headers.iter().map(|header| (header.name, String::from_utf8_lossy(header.value)))))
        }
        Ok(httparse::Status::Partial) => Err(invalid("its HTTP headers are incomplete")),
        Err(error) => Err(invalid(format!("its HTTP headers cannot be read: {error}"))),
    }
}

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
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HarMessage {
    method: Option<String>,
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

fn har<'a>(saved: impl Read) -> io::Result<Vec<Response<'a>>> {
    let mut saved = saved.take(MAX_HAR);
    let parsed: Result<Har, _> = serde_json::from_reader(BufReader::new(&mut saved));
    if saved.limit() == 0 {
        return Err(invalid(format!("the HAR is past the limit of {} MiB; export fewer requests", MAX_HAR >> 20)));
    }
    // Only the place is given: serde's own message may quote a cookie.
    let har =
        parsed.map_err(|e| invalid(format!("it is not a valid HAR at line {}, column {}", e.line(), e.column())))?;
    let total = har.log.entries.len();
    let pairs = |headers: Vec<HarHeader>| headers.into_iter().map(|h| (h.name, h.value)).collect::<Vec<_>>();
    let mut responses = Vec::new();
    for (HarEntry { request, response }, entry) in har.log.entries.into_iter().zip(1..) {
        let HarContent { mime_type, text, encoding } = response.content;
        let body = match (text, encoding.as_deref()) {
            (Some(text), Some("base64")) => base64::prelude::BASE64_STANDARD.decode(text).ok(),
            (text, _) => text.map(String::into_bytes),
        };
        // A HAR that was cleaned of its headers says nothing about them.
        let has_headers = !response.headers.is_empty();
        let mut headers = pairs(response.headers);
        if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
            headers.extend(mime_type.map(|mime_type| ("content-type".to_owned(), mime_type)));
        }
        let head = Head::new(u16::try_from(response.status).unwrap_or(0), headers);
        let has_events = body.as_ref().is_some_and(|body| body.starts_with(b"data: ") || body.starts_with(b"event: "));
        if Wire::announced_by(&head).is_some() || has_events {
            let body = body.filter(|body| !body.is_empty()).map(|body| Box::new(Cursor::new(body)) as Box<dyn Read>);
            responses.push(Response {
                entry: Some(entry),
                head: Some(head).filter(|head| has_headers || head.status() >= 300),
                method: request.method,
                request_headers: pairs(request.headers),
                body,
            });
        }
    }
    match &mut responses[..] {
        [] => return Err(invalid(format!("none of the HAR's {total} entries is an event stream"))),
        [only] => only.entry = None,
        _ => {}
    }
    Ok(responses)
}
