//! Faults in a Responses stream.

use serde_json::json;

use super::{IDENTITY_CHANGES, ITEM_ID_CHANGES, SEQUENCE_DISORDER, STATUS_MISMATCH};
use crate::draft::fault::{Fault, fault};
use crate::draft::{Draft, Mark};
use crate::turn::{blocks, envelope};

/// Numbers the events again, so that an edit breaks only the rule that it means to.
fn renumber(draft: &mut Draft) -> Option<()> {
    (0..draft.frames.len()).try_for_each(|index| draft.edit(index, "/sequence_number", Some(index.into())))
}

pub(super) static FAULTS: &[Fault] = &[
    fault!("content-index-from-one" on "text", [blocks::INDEX_GAP], |d| {
        d.set_all("content_index", "/content_index", 1)
    }),
    fault!("unknown-event" on "text", "An event of a type that was added later.", |d| {
        d.add_after(Mark::Text, json!({"type": "keepalive"}))?;
        renumber(d)
    }),
    fault!("error-event" on "error-after-content", "The error comes as an `error` event, and the body ends.", |d| {
        d.frames.truncate(d.last(Mark::Text)? + 1);
        d.push(json!({"type": "error", "code": "server_error", "message": "The model stopped.", "param": null}));
        renumber(d)
    }),
    fault!("arguments-only-in-done" on "tool-call", "A call's arguments come whole in `.done`, with no delta.", |d| {
        d.frames.retain(|frame| frame.mark != Mark::Arguments);
        renumber(d)
    }),
    fault!("indexes-missing" on "text", [envelope::MEMBER_MISSING], |d| {
        d.unset("", "/output_index")?;
        d.unset("", "/content_index")
    }),
    fault!("created-without-output" on "text", [envelope::MEMBER_MISSING], |d| {
        d.unset("in_progress", "/response/output")
    }),
    fault!("delta-number" on "text", [envelope::MEMBER_INVALID], |d| d.set("\"17\"", "/delta", 17)),
    fault!("sequence-missing" on "text", [envelope::METADATA_MISSING], |d| d.unset("", "/sequence_number")),
    fault!("sequence-string" on "text", [envelope::METADATA_INVALID], |d| d.set("", "/sequence_number", "0")),
    fault!("sequence-constant" on "text", [SEQUENCE_DISORDER], |d| d.set_all("", "/sequence_number", 0)),
    fault!("created-missing" on "text", [envelope::START_MISSING], |d| d.remove("response.created")),
    fault!("retry-spliced" on "text", [envelope::RESTARTED], |d| d.splice_retry(1, Some("resp_1"))),
    fault!("item-added-missing" on "text", [blocks::NOT_STARTED], |d| d.remove("output_item.added")),
    fault!("part-added-missing" on "text", [blocks::NOT_STARTED], |d| d.remove("content_part.added")),
    fault!("item-added-twice" on "text", [blocks::STARTED_TWICE], |d| {
        d.repeat("output_item.added")?;
        renumber(d)
    }),
    fault!("part-done-twice" on "text", [blocks::ALREADY_ENDED], |d| {
        d.repeat("content_part.done")?;
        renumber(d)
    }),
    fault!("item-done-missing" on "text", [blocks::NOT_ENDED], |d| d.remove("output_item.done")),
    fault!("output-index-from-one" on "text", [blocks::INDEX_GAP], |d| {
        d.replace(r#""output_index":0"#, r#""output_index":1"#)
    }),
    fault!("text-in-refusal-part" on "text", [blocks::KIND_MISMATCH], |d| {
        d.set("content_part.added", "/part", json!({"type": "refusal", "refusal": ""}))
    }),
    fault!("text-done-differs" on "text", [blocks::DONE_DIFFERS], |d| d.set("output_text.done", "/text", "It is 17")),
    fault!("delta-lost" on "text", [blocks::DONE_DIFFERS], |d| d.remove("\"17\"")),
    fault!("final-output-empty" on "tool-call", [blocks::DONE_DIFFERS], |d| {
        d.set(Mark::Finish, "/response/output", json!([]))
    }),
    fault!("item-id-changes" on "text", [ITEM_ID_CHANGES], |d| d.set_all(Mark::Text, "/item_id", "item_9")),
    fault!("response-id-changes" on "text", [IDENTITY_CHANGES], |d| d.set(Mark::Finish, "/response/id", "resp_2")),
    fault!("completed-though-incomplete" on "length-cut-off", [STATUS_MISMATCH], |d| {
        d.frames.last_mut()?.name = Some("response.completed".to_owned());
        d.set(Mark::Finish, "/type", "response.completed")
    }),
];
