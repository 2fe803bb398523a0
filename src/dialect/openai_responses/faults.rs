//! Faults in a Responses stream.

use serde_json::json;

use super::{
    ERROR_MISSING, FINAL_ID_DIFFERS, IDENTITY_CHANGES, ITEM_ID_CHANGES, ITEM_ID_PREFIX, PART_NOT_ADDED,
    SEQUENCE_DISORDER, STATUS_MISMATCH, write,
};
use crate::draft::fault::Fault;
use crate::draft::{Draft, Mark};
use crate::turn::rules::{blocks, envelope};

/// Numbers the events again, so that an edit breaks only the rule that it means to.
fn renumber(draft: &mut Draft) -> Option<()> {
    (0..draft.frames.len()).try_for_each(|index| draft.edit(index, "/sequence_number", Some(index.into())))
}

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("content-index-from-one", "text", &blocks::INDEX_GAP, |draft| {
        draft.set_all("content_index", "/content_index", 1)
    }),
    Fault::legal("unknown-event", "text", "An event of a type that was added later.", |draft| {
        draft.add_after(Mark::Text, json!({"type": "keepalive"}))?;
        renumber(draft)
    }),
    Fault::legal(
        "error-event",
        "error-after-content",
        "The error comes as an `error` event, and the body ends.",
        |draft| {
            draft.frames.truncate(draft.last(Mark::Text)? + 1);
            draft
                .push(json!({"type": "error", "code": "server_error", "message": "The model stopped.", "param": null}));
            renumber(draft)
        },
    ),
    Fault::legal(
        "arguments-only-in-done",
        "tool-call",
        "A call's arguments come whole in `.done`, with no delta.",
        |draft| {
            draft.frames.retain(|frame| frame.mark != Mark::Arguments);
            renumber(draft)
        },
    ),
    Fault::legal("older-members", "text", "The events have only the members that the API began with.", |draft| {
        for member in write::later_members().keys() {
            draft.unset("", &format!("/response/{member}"))?;
        }
        draft.unset("in_progress", "/response/usage")?;
        draft.unset("", "/obfuscation")
    }),
    Fault::new("failed-without-error", "error-after-content", &ERROR_MISSING, |draft| {
        draft.expected.error.as_mut()?.code = None;
        draft.set(Mark::Finish, "/response/error", ())
    }),
    Fault::new("reasoning-part-not-added", "reasoning", &PART_NOT_ADDED, |draft| {
        draft.frames.retain(|frame| !frame.data.to_string().contains("reasoning_summary_part"));
        draft.replace("reasoning_summary_text", "reasoning_text")?;
        draft.replace("summary_index", "content_index")?;
        draft.replace(r#""summary":[{"type":"summary_text""#, r#""summary":[],"content":[{"type":"reasoning_text""#)?;
        for name in draft.frames.iter_mut().filter_map(|frame| frame.name.as_mut()) {
            *name = name.replace("reasoning_summary_text", "reasoning_text");
        }
        renumber(draft)
    }),
    Fault::new("indexes-missing", "text", &envelope::MEMBER_MISSING, |draft| {
        draft.unset("", "/output_index")?;
        draft.unset("", "/content_index")
    }),
    Fault::new("created-without-output", "text", &envelope::MEMBER_MISSING, |draft| {
        draft.unset("in_progress", "/response/output")
    }),
    Fault::new("delta-number", "text", &envelope::MEMBER_INVALID, |draft| draft.set("\"17\"", "/delta", 17)),
    Fault::new("sequence-missing", "text", &envelope::METADATA_MISSING, |draft| draft.unset("", "/sequence_number")),
    Fault::new("sequence-string", "text", &envelope::METADATA_INVALID, |draft| draft.set("", "/sequence_number", "0")),
    Fault::new("sequence-constant", "text", &SEQUENCE_DISORDER, |draft| draft.set_all("", "/sequence_number", 0)),
    Fault::new("created-missing", "text", &envelope::START_MISSING, |draft| draft.remove("response.created")),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_retry(1, Some("resp_1"))),
    Fault::new("item-added-missing", "text", &blocks::NOT_STARTED, |draft| draft.remove("output_item.added")),
    Fault::new("part-added-missing", "text", &blocks::NOT_STARTED, |draft| draft.remove("content_part.added")),
    Fault::new("item-added-twice", "text", &blocks::STARTED_TWICE, |draft| {
        draft.repeat("output_item.added")?;
        renumber(draft)
    }),
    Fault::new("part-done-twice", "text", &blocks::ALREADY_ENDED, |draft| {
        draft.repeat("content_part.done")?;
        renumber(draft)
    }),
    Fault::new("item-done-missing", "text", &blocks::NOT_ENDED, |draft| draft.remove("output_item.done")),
    Fault::new("part-done-missing", "text", &blocks::PART_NOT_ENDED, |draft| draft.remove("content_part.done")),
    Fault::new("item-id-wrong-prefix", "text", &ITEM_ID_PREFIX, |draft| draft.replace("msg_0", "item_0")),
    Fault::new("output-index-from-one", "text", &blocks::INDEX_GAP, |draft| {
        draft.replace(r#""output_index":0"#, r#""output_index":1"#)
    }),
    Fault::new("text-in-refusal-part", "text", &blocks::KIND_MISMATCH, |draft| {
        draft.set("content_part.added", "/part", json!({"type": "refusal", "refusal": ""}))
    }),
    Fault::new("text-done-differs", "text", &blocks::DONE_DIFFERS, |draft| {
        draft.set("output_text.done", "/text", "It is 17")
    }),
    Fault::new("delta-lost", "text", &blocks::DONE_DIFFERS, |draft| draft.remove("\"17\"")),
    Fault::new("final-output-empty", "tool-call", &blocks::DONE_DIFFERS, |draft| {
        draft.set(Mark::Finish, "/response/output", json!([]))
    }),
    Fault::new("item-id-changes", "text", &ITEM_ID_CHANGES, |draft| draft.set_all(Mark::Text, "/item_id", "item_9")),
    Fault::new("final-item-id-differs", "text", &FINAL_ID_DIFFERS, |draft| {
        draft.set(Mark::Finish, "/response/output/0/id", "msg_9")
    }),
    Fault::new("response-id-changes", "text", &IDENTITY_CHANGES, |draft| {
        draft.set(Mark::Finish, "/response/id", "resp_2")
    }),
    Fault::new("completed-though-incomplete", "length-cut-off", &STATUS_MISMATCH, |draft| {
        draft.frames.last_mut()?.name = Some("response.completed".to_owned());
        draft.set(Mark::Finish, "/type", "response.completed")
    }),
];
