//! Faults in the frames of AWS's event stream.

use super::events::{empty_body, write_latin_1};
use super::http::{as_sse, html_page, json_body, plain_content_type};
use crate::draft::fault::Fault;
use crate::draft::{Draft, Frame, Mark};
use crate::model::Failure::{MalformedJson, Truncated, UnexpectedChunk};
use crate::turn::rules::envelope;
use crate::wire::eventstream::encoder::{self, Event};
use crate::wire::eventstream::headers::{self, EVENT_TYPE, Header, Kind, MESSAGE_TYPE};
use crate::wire::eventstream::{CHECKSUM, PRELUDE, rules};
use crate::wire::{Cut, Wire, http};

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("cut-in-prelude", "text", &envelope::TRUNCATED, |draft| {
        draft.cut(draft.last(Mark::Text)?, Cut::InPrelude)
    })
    .anywhere(),
    Fault::new("cut-before-checksum", "text", &envelope::TRUNCATED, |draft| {
        draft.cut(draft.last(Mark::Text)?, Cut::BeforeEnd)
    })
    .anywhere(),
    Fault::new("cut-in-last-frame", "text", &rules::FRAME_UNTERMINATED, |draft| {
        // Converse sends its counts after the end of the answer. A model's own events have nothing there.
        if draft.conventions.wire == Wire::Chunks {
            draft.repeat(draft.before_end(0)?)?;
        }
        let last = draft.before_end(0)?;
        (draft.first(Mark::Finish)? < last).then_some(())?;
        draft.cut(last, Cut::InData)
    }),
    Fault::new("prelude-checksum-wrong", "text", &rules::PRELUDE_CHECKSUM, |draft| {
        spoil(draft, |headers, payload| {
            let mut frame = framed(&headers, payload);
            frame[PRELUDE - 1] ^= 1;
            frame
        })
    }),
    Fault::new("message-checksum-wrong", "text", &rules::MESSAGE_CHECKSUM, |draft| {
        spoil(draft, |headers, payload| {
            let mut frame = framed(&headers, payload);
            let checksum = frame.len() - CHECKSUM;
            frame[checksum..].fill(0);
            frame
        })
    }),
    Fault::new("length-without-headers", "text", &rules::LENGTH_INVALID, |draft| {
        spoil(draft, |headers, payload| {
            let prelude = encoder::prelude(PRELUDE + CHECKSUM, headers::write(&headers).len());
            [&prelude, &framed(&headers, payload)[PRELUDE..]].concat()
        })
    }),
    Fault::new("header-type-unknown", "text", &rules::HEADERS_MALFORMED, |draft| {
        spoil(draft, |headers, payload| {
            encoder::frame(&[&headers::write(&headers), &b"\x01x\x0A"[..]].concat(), payload)
        })
    }),
    Fault::new("header-repeated", "text", &rules::HEADERS_MALFORMED, |draft| {
        rewrite(draft, |headers, payload| framed(&[&headers[..], &headers[..1]].concat(), payload))
    }),
    Fault::new("message-type-missing", "text", &rules::TYPE_MISSING, |draft| {
        rewrite(draft, |mut headers, payload| {
            headers.retain(|header| header.name != MESSAGE_TYPE);
            framed(&headers, payload)
        })
    }),
    Fault::new("event-type-as-bytes", "text", &rules::TYPE_MISSING, |draft| {
        spoil(draft, |mut headers, payload| {
            headers.iter_mut().filter(|header| header.name == EVENT_TYPE).for_each(|header| header.kind = Kind::Bytes);
            framed(&headers, payload)
        })
    }),
    Fault::new("utf8-invalid", "unicode", &rules::UTF8_INVALID, |draft| {
        let payloads = draft.conventions.wire.payloads();
        write_latin_1(draft, |name, data| {
            let Event { headers, payload } = Event::new(payloads, name, data);
            framed(&headers, &payload)
        })
    }),
    Fault::new("chunk-not-base64", "text", &rules::CHUNK_INVALID, |draft| {
        spoil(draft, |headers, _| framed(&headers, br#"{"bytes":"no base64"}"#))
    })
    .only_on(Wire::Chunks),
    Fault::new("empty-body", "text", &rules::NOT_EVENT_STREAM, empty_body),
    Fault::new("html-page", "text", &rules::NOT_EVENT_STREAM, html_page),
    Fault::new("json-body", "text", &rules::NOT_EVENT_STREAM, json_body),
    Fault::new("sent-as-sse", "text", &rules::NOT_EVENT_STREAM, as_sse),
    Fault::new("content-type-wrong", "text", &http::CONTENT_TYPE_UNUSUAL, plain_content_type),
];

fn framed(headers: &[Header<'_>], payload: &[u8]) -> Vec<u8> {
    encoder::frame(&headers::write(headers), payload)
}

/// Makes a frame from its headers and payload.
type WriteFrame = fn(Vec<Header<'_>>, &[u8]) -> Vec<u8>;

/// Has `write` make the frame of the last delta, in a form that a lenient reader still gets the delta from.
fn rewrite(draft: &mut Draft, write: WriteFrame) -> Option<()> {
    let index = draft.last(Mark::Text)?;
    let Frame { name, data, .. } = &draft.frames[index];
    let event = Event::new(draft.conventions.wire.payloads(), name.as_deref(), data.to_string().as_bytes());
    draft.frames[index] = Frame::raw(write(event.headers, &event.payload));
    Some(())
}

/// The same, in a form that loses the delta.
fn spoil(draft: &mut Draft, write: WriteFrame) -> Option<()> {
    rewrite(draft, write)?;
    draft.breaks(&[UnexpectedChunk, MalformedJson, Truncated])
}
