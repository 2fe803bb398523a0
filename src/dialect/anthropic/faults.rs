//! Faults in a Messages stream.

use serde_json::json;

use crate::draft::Mark;
use crate::draft::fault::Fault;
use crate::turn::rules::{blocks, envelope};

const BLOCK_START: &str = "content_block_start";
const BLOCK_STOP: &str = "content_block_stop";

pub(super) static FAULTS: &[Fault] = &[
    Fault::legal("unknown-event", "text", "An event of a type that was added later.", |draft| {
        draft.add_after(Mark::Text, json!({"type": "added_later", "index": 0}))
    }),
    Fault::legal("unknown-block", "text", "A block and a delta of types that were added later.", |draft| {
        let stop = draft.first(BLOCK_STOP)? + 1;
        let block = [
            json!({"type": BLOCK_START, "index": 1, "content_block": {"type": "added_later"}}),
            json!({"type": "content_block_delta", "index": 1, "delta": {"type": "added_later_delta", "text": "no"}}),
            json!({"type": BLOCK_STOP, "index": 1}),
        ];
        draft.frames.splice(stop..stop, block.map(|event| draft.frame(event)));
        Some(())
    }),
    Fault::legal(
        "usage-repeated-in-full",
        "usage",
        "`message_delta` repeats the input counts, which are not to be added.",
        |draft| {
            draft.set(Mark::Finish, "/usage/input_tokens", 21)?;
            draft.set(Mark::Finish, "/usage/cache_read_input_tokens", 10)
        },
    ),
    Fault::new("content-missing", "text", &envelope::MEMBER_MISSING, |draft| draft.unset("", "/message/content")),
    Fault::new("delta-usage-missing", "text", &envelope::MEMBER_MISSING, |draft| {
        draft.expected.usage.as_mut()?.output_tokens = 1;
        draft.unset(Mark::Finish, "/usage")
    }),
    Fault::new("index-string", "text", &envelope::MEMBER_INVALID, |draft| draft.set_all(Mark::Text, "/index", "0")),
    Fault::new("model-missing", "text", &envelope::METADATA_MISSING, |draft| draft.unset("", "/message/model")),
    Fault::new("id-number", "text", &envelope::METADATA_INVALID, |draft| draft.set("message_start", "/message/id", 1)),
    Fault::new("message-start-missing", "text", &envelope::START_MISSING, |draft| {
        draft.expected.usage.as_mut()?.input_tokens = 0;
        draft.remove("message_start")
    }),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_retry(1, Some("msg_1"))),
    Fault::new("message-stop-missing", "text", &envelope::TRUNCATED, |draft| draft.frames.pop().map(drop)),
    Fault::new("stop-reason-missing", "text", &envelope::FINISH_MISSING, |draft| {
        draft.expected.finish = None;
        draft.expected.finish_raw = None;
        draft.set(Mark::Finish, "/delta/stop_reason", ())
    }),
    Fault::new("end-turn-after-tool-use", "tool-call", &envelope::FINISH_MISMATCH, |draft| {
        draft.expected.finish = None;
        let reason = draft.finish_raw("end_turn");
        draft.set(Mark::Finish, "/delta/stop_reason", reason)
    }),
    Fault::new("block-start-missing", "reasoning", &blocks::NOT_STARTED, |draft| {
        draft.remove(r#"{"type":"text","text":""}"#)
    }),
    Fault::new("block-started-twice", "text", &blocks::STARTED_TWICE, |draft| draft.repeat(BLOCK_START)),
    Fault::new("delta-after-block-stop", "text", &blocks::ALREADY_ENDED, |draft| draft.delay(Mark::Text, BLOCK_STOP)),
    Fault::new("block-stop-missing", "tool-call", &blocks::NOT_ENDED, |draft| draft.remove(BLOCK_STOP)),
    Fault::new("block-index-gap", "tool-call", &blocks::INDEX_GAP, |draft| {
        draft.replace(r#""index":1"#, r#""index":2"#)
    }),
    Fault::new("block-index-reused", "tool-call", &blocks::INDEX_GAP, |draft| {
        draft.replace(r#""index":1"#, r#""index":0"#)
    }),
    Fault::new("thinking-in-text-block", "reasoning", &blocks::KIND_MISMATCH, |draft| {
        draft.set("about Oslo", "/index", 1)?;
        draft.delay("about Oslo", r#"{"type":"text","text":""}"#)
    }),
];
