//! Writing one frame, in any framing.

use strum::VariantArray;

use super::headers::{self, CONTENT_TYPE, EVENT_TYPE, EXCEPTION_TYPE, Header, Kind, MESSAGE_TYPE};
use super::layout::{CHECKSUM, PRELUDE, seal};
use super::{Payloads, chunk};
use crate::wire::framing::Framing;
use crate::wire::sse::DEFAULT_NAME;
use crate::wire::{Cut, Data, Outgoing};

const JSON: &str = "application/json";

/// The bytes of `message`, up to its cut. `None` if the cut has no place to fall.
pub(crate) fn encode(payloads: Payloads, framing: Framing, message: Outgoing<'_>) -> Option<Vec<u8>> {
    if message.cut == Some(Cut::Before) {
        return Some(Vec::new());
    }
    if let Data::Raw(bytes) = message.data {
        return Some(bytes.clone());
    }
    let data = message.data.written_in(framing);
    let Event { mut headers, payload } = Event::new(payloads, message.name, data.as_bytes());
    match framing {
        Framing::HeaderTypes => drop(headers.splice(..0, Kind::VARIANTS.iter().copied().map(example))),
        Framing::HeadersReordered => headers.reverse(),
        _ => {}
    }
    let mut bytes = frame(&headers::write(&headers), &payload);
    let payload_start = bytes.len() - CHECKSUM - payload.len();
    let kept = match message.cut {
        None => bytes.len(),
        Some(Cut::InPrelude) => PRELUDE / 2,
        Some(Cut::InData) => payload_start + payload.len() / 3,
        Some(Cut::InCharacter) => payload_start + payload.iter().position(|byte| !byte.is_ascii())? + 1,
        Some(Cut::BeforeEnd) => bytes.len() - CHECKSUM,
        Some(Cut::Before | Cut::InFieldName) => return None,
    };
    bytes.truncate(kept);
    Some(bytes)
}

/// What the frame of an event is made of.
pub(crate) struct Event<'a> {
    /// In the order that AWS writes them.
    pub(crate) headers: Vec<Header<'a>>,
    pub(crate) payload: Vec<u8>,
}

impl<'a> Event<'a> {
    pub(crate) fn new(payloads: Payloads, name: Option<&'a str>, data: &[u8]) -> Self {
        let (event_type, payload) = match payloads {
            Payloads::Plain => (name.unwrap_or(DEFAULT_NAME), data.to_vec()),
            Payloads::Chunks => (chunk::TYPE, chunk::pack(data)),
        };
        let headers = [(EVENT_TYPE, event_type), (CONTENT_TYPE, JSON), (MESSAGE_TYPE, "event")];
        Self { headers: headers.map(|(name, value)| Header::string(name, value)).into(), payload }
    }
}

/// The frame of an exception that the service's model declares.
pub(crate) fn exception(name: &str, payload: &str) -> Vec<u8> {
    let headers = [
        Header::string(EXCEPTION_TYPE, name),
        Header::string(CONTENT_TYPE, JSON),
        Header::string(MESSAGE_TYPE, "exception"),
    ];
    frame(&headers::write(&headers), payload.as_bytes())
}

/// A frame around these bytes of headers and payload.
pub(crate) fn frame(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let mut bytes = prelude(PRELUDE + headers.len() + payload.len() + CHECKSUM, headers.len());
    bytes.extend(headers);
    bytes.extend(payload);
    seal(&mut bytes);
    bytes
}

pub(crate) fn prelude(total: usize, headers: usize) -> Vec<u8> {
    let mut bytes = [total, headers].map(|length| u32::try_from(length).unwrap_or(u32::MAX).to_be_bytes()).concat();
    seal(&mut bytes);
    bytes
}

/// A header of this type, named after it.
fn example<'a>(kind: Kind) -> Header<'a> {
    // As a timestamp, the first eight are a day in November 2023.
    const BINARY: &[u8] = b"\x00\x00\x01\x8b\xcf\xe5\x68\x00\x80\x01\x02\x03\x04\x05\x06\xff";
    let value = if kind == Kind::String { "å".as_bytes() } else { &BINARY[..kind.size().unwrap_or(BINARY.len())] };
    Header { name: kind.into(), kind, value }
}
