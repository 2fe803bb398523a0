//! Where Alia's reader contract decides otherwise than chat's.

use serde_json::json;

use super::{OVERSIZED, UNTERMINATED};
use crate::dialect::openai_chat::faults::CONTENT;
use crate::dialect::openai_chat::rules::{CHUNK_UNEXPECTED, CONTENT_NOT_STRING};
use crate::dialect::{DONE, errors};
use crate::draft::fault::{Fault, enlarge, fault};
use crate::draft::{Cut, Frame, Mark};
use crate::model::Failure::{ChoiceWithoutDelta, ContentNotString, MalformedJson, Oversized, UnexpectedChunk};
use crate::turn::envelope;

pub(super) static FAULTS: &[Fault] = &[
    fault!("content-number" on "text", [CONTENT_NOT_STRING], |d| {
        d.set(" degrees", CONTENT, 17)?;
        d.breaks(&[ContentNotString])
    }),
    fault!("content-array" on "text", [CONTENT_NOT_STRING], |d| {
        d.set(" degrees", CONTENT, json!([{"type": "text", "text": " degrees in Oslo."}]))?;
        d.breaks(&[ContentNotString])
    }),
    fault!("choice-without-delta" on "text", [envelope::MEMBER_MISSING], |d| {
        d.unset(Mark::Finish, "/choices/0/delta")?;
        d.breaks(&[ChoiceWithoutDelta])
    }),
    fault!("chunk-not-object" on "text", [CHUNK_UNEXPECTED], |d| {
        d.add_after(Mark::Finish, json!(["stop"]))?;
        d.breaks(&[UnexpectedChunk])
    }),
    fault!("huge-event" on "very-large-event", [OVERSIZED], |d| {
        enlarge(d)?;
        d.breaks(&[Oversized])
    }),
    fault!("last-blank-line-missing" on "text", [UNTERMINATED], |d| {
        d.cut = Some((d.frames.len() - 1, Cut::BeforeBlankLine));
        Some(())
    }),
    fault!("done-under-a-name" on "text", [envelope::DATA_NOT_JSON], |d| {
        *d.frames.last_mut()? = Frame::text(Some("alia.agent"), DONE);
        d.breaks(&[MalformedJson, crate::model::Failure::Truncated])
    }),
    fault!("error-without-done" on "error-after-content", [envelope::DONE_MISSING], |d| d.frames.pop().map(drop)),
    fault!("error-code-number" on "error-after-content", [errors::CODE_NOT_STRING], |d| {
        d.expected.error.as_mut()?.code = None;
        d.set("error", "/error/code", 500)
    }),
    fault!("error-with-code-only" on "error-after-content", "The error has a code and no other member.", |d| {
        d.set("error", "/error", json!({"code": "agent_unavailable"}))
    }),
    fault!("named-event-with-choices" on "text", "A product event looks like a chunk, and is not one.", |d| {
        let data = json!({"eventVersion": 1, "choices": [{"delta": {"content": "not the answer"}}], "error": {}});
        d.expected.events.push(crate::model::NamedEvent::new("alia.added_later", data.clone()));
        d.insert_after(Mark::Text, Frame { name: Some("alia.added_later".to_owned()), ..d.frame(data) })
    }),
];
