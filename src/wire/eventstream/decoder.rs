//! The incremental decoder.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::headers::{ERROR_CODE, ERROR_MESSAGE, EVENT_TYPE, EXCEPTION_TYPE, Headers, Kind, MESSAGE_TYPE};
use super::layout::{self, Lengths, PRELUDE, PreludeError};
use super::{Frame, Payloads, chunk, readable, rules};
use crate::model::{Limit, LimitExceeded, Limits, RuleDef};
use crate::wire::framing::Framing;
use crate::wire::{Effect, FramingSeen, Incoming, Message, Position, WireFault};

/// Turns bytes into frames. The result is the same however the bytes are split.
pub(crate) struct Decoder {
    payloads: Payloads,
    limits: Limits,
    /// Where the current frame starts. Its line is the frame's number.
    at: Position,
    /// What has come of the current frame. It grows with the bytes, and never by what a prelude claims.
    partial: Vec<u8>,
    state: State,
    framings_seen: Vec<FramingSeen>,
}

#[derive(Clone, Copy)]
enum State {
    InPrelude,
    InFrame(Lengths),
    /// A prelude was wrong, so no further frame can be found.
    Adrift,
    Refused(LimitExceeded),
}

/// A message's data, and the bytes of it that are the payload.
struct Wrapped {
    data: String,
    payload: Range<usize>,
}

impl Wrapped {
    fn whole(data: String) -> Self {
        Self { payload: 0..data.len(), data }
    }
}

impl Decoder {
    pub(crate) fn new(payloads: Payloads, limits: Limits) -> Self {
        let at = Position { offset: 0, line: 1 };
        Self { payloads, limits, at, partial: Vec::new(), state: State::InPrelude, framings_seen: Vec::new() }
    }

    pub(crate) fn feed(&mut self, mut bytes: &[u8], sink: &mut impl FnMut(Incoming<'_>)) -> Result<(), LimitExceeded> {
        loop {
            let wanted = match self.state {
                State::InPrelude => PRELUDE,
                State::InFrame(lengths) => lengths.total,
                State::Adrift => return Ok(()),
                State::Refused(exceeded) => return Err(exceeded),
            };
            let taken;
            (taken, bytes) = bytes.split_at(bytes.len().min(wanted - self.partial.len()));
            self.partial.extend_from_slice(taken);
            match (self.state, self.partial.first_chunk()) {
                (State::InPrelude, Some(prelude)) => self.state = self.after_prelude(prelude, sink),
                (State::InFrame(lengths), _) if self.partial.len() == wanted => {
                    let mut frame = mem::take(&mut self.partial);
                    self.frame(lengths, &frame, sink);
                    frame.clear();
                    self.partial = frame;
                    self.at = Position { offset: self.at.offset + wanted as u64, line: self.at.line + 1 };
                    self.state = State::InPrelude;
                }
                _ => return Ok(()),
            }
        }
    }

    pub(crate) fn finish(&mut self, sink: &mut impl FnMut(Incoming<'_>)) {
        let partial = mem::take(&mut self.partial);
        let label = match (self.state, partial.first()) {
            (State::InFrame(lengths), _) => format!("[{} of a frame's {} bytes]", partial.len(), lengths.total),
            // A few bytes of text are no start of a first frame.
            (State::InPrelude, Some(first)) if *first == 0 || self.at.offset > 0 => readable::hexadecimal(&partial),
            _ => return,
        };
        sink(Incoming::Unfinished(Message::EventStream(&Frame {
            data: "",
            payload: 0..0,
            label: &label,
            at: self.at,
            payloads: self.payloads,
        })));
    }

    pub(crate) fn position(&self) -> Position {
        self.at
    }

    pub(crate) fn framings_seen(&self) -> &[FramingSeen] {
        &self.framings_seen
    }

    fn after_prelude(&self, prelude: &[u8; PRELUDE], sink: &mut impl FnMut(Incoming<'_>)) -> State {
        let past = |limit, value| State::Refused(LimitExceeded { limit, value });
        let Limits { event, stream, .. } = self.limits;
        let (rule, message) = match Lengths::read(prelude) {
            Ok(lengths) if lengths.total as u64 > event => return past(Limit::Event, event),
            Ok(lengths) if self.at.offset + lengths.total as u64 > stream => return past(Limit::Stream, stream),
            Ok(lengths) => return State::InFrame(lengths),
            Err(PreludeError::Checksum) => (&rules::PRELUDE_CHECKSUM, "the checksum of this prelude is wrong"),
            Err(PreludeError::Lengths) => (&rules::LENGTH_INVALID, "the total length is too small for the headers"),
        };
        let shown = readable::hexadecimal(prelude);
        sink(Incoming::Fault(WireFault::in_line(rule, message, Effect::Refused, self.at, &shown)));
        State::Adrift
    }

    fn frame(&mut self, lengths: Lengths, frame: &[u8], sink: &mut impl FnMut(Incoming<'_>)) {
        let parts = lengths.parts(frame);
        let start = self.at;
        let mut flag = |rule: &'static RuleDef, message, effect| {
            sink(Incoming::Fault(WireFault::in_line(rule, message, effect, start, &readable::line(&parts))));
        };
        if !layout::is_sealed(frame) {
            return flag(&rules::MESSAGE_CHECKSUM, "the checksum of this frame is wrong", Effect::Refused);
        }
        let headers = match Headers::read(parts.headers) {
            Ok(headers) => headers,
            Err(why) => return flag(&rules::HEADERS_MALFORMED, why, Effect::Refused),
        };
        let is_chunk = self.payloads == Payloads::Chunks && headers.is_event(chunk::TYPE);
        let unpacked = is_chunk.then(|| chunk::unpack(parts.payload)).flatten();
        if is_chunk && unpacked.is_none() {
            return flag(&rules::CHUNK_INVALID, "this chunk has no `bytes` in base64", Effect::Refused);
        }
        let payload = String::from_utf8_lossy(unpacked.as_deref().unwrap_or(parts.payload));
        let wrapped = match wrap(&headers, &payload) {
            Err(why) => return flag(&rules::TYPE_MISSING, why, Effect::Refused),
            Ok(wrapped) if self.payloads == Payloads::Plain => wrapped,
            Ok(_) if is_chunk => Wrapped::whole(payload.to_string()),
            Ok(wrapped) => match as_error_event(&wrapped.data) {
                Some(event) => Wrapped::whole(event.to_string()),
                None => return sink(Incoming::Heartbeat { inside_message: false }),
            },
        };
        if matches!(payload, Cow::Owned(_)) {
            flag(&rules::UTF8_INVALID, "these bytes are not UTF-8", Effect::Replaced);
        }
        if self.framings_seen.is_empty() && headers.0.iter().any(|header| header.kind != Kind::String) {
            self.framings_seen.push(FramingSeen { framing: Framing::HeaderTypes, at: start });
        }
        let at = Position { offset: start.offset + (PRELUDE + lengths.headers) as u64, line: start.line };
        let Wrapped { data, payload } = wrapped;
        let frame = Frame { data: &data, payload, label: &headers.label(), at, payloads: self.payloads };
        sink(Incoming::Message(Message::EventStream(&frame)));
    }
}

/// Puts together what the headers and the payload say, or says which header is missing.
fn wrap(headers: &Headers<'_>, payload: &str) -> Result<Wrapped, &'static str> {
    let is_json = serde_json::from_str::<IgnoredAny>(payload).is_ok();
    let around = |before: String, after: &str| Wrapped {
        payload: before.len()..before.len() + payload.len(),
        data: before + payload + after,
    };
    let without_payload = |data: Value| Wrapped { data: data.to_string(), payload: 0..0 };
    Ok(match headers.text(MESSAGE_TYPE).ok_or("this frame has no string as its `:message-type`")? {
        "event" => match headers.text(EVENT_TYPE).ok_or("this event has no string as its `:event-type`")? {
            name if is_json => around(format!("{{{}:", json!(name)), "}"),
            // The SDKs take an empty payload for an object with no members.
            name if payload.is_empty() => without_payload(json!({name: {}})),
            _ => around(String::new(), ""),
        },
        "exception" => match headers.text(EXCEPTION_TYPE) {
            code if is_json => around(format!(r#"{{":exception":{{"code":{},"payload":"#, json!(code)), "}}"),
            code => without_payload(json!({":exception": {"code": code, "payload": {"message": payload}}})),
        },
        "error" => without_payload(
            json!({":error": {"code": headers.text(ERROR_CODE), "message": headers.text(ERROR_MESSAGE)}}),
        ),
        _ => return Err("the `:message-type` is not `event`, `exception` or `error`"),
    })
}

/// The data of an exception or an error, as an event among chunks. `None` for that of any other frame.
fn as_error_event(data: &str) -> Option<Value> {
    let data: Value = serde_json::from_str(data).ok()?;
    let failure = data.get(":exception").or(data.get(":error"))?;
    let message = failure.get("payload").unwrap_or(failure)["message"].as_str().unwrap_or_default();
    Some(json!({"type": "error", "error": {"type": failure["code"], "message": message}}))
}
