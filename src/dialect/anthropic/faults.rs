//! Faults in a Messages stream.

use serde_json::json;

use crate::draft::Mark;
use crate::draft::fault::{Fault, fault};
use crate::turn::{blocks, envelope};

const BLOCK_START: &str = "content_block_start";
const BLOCK_STOP: &str = "content_block_stop";

pub(super) static FAULTS: &[Fault] = &[
    fault!("unknown-event" on "text", "An event of a type that was added later.", |d| {
        d.add_after(Mark::Text, json!({"type": "added_later", "index": 0}))
    }),
    fault!("unknown-block" on "text", "A block and a delta of types that were added later.", |d| {
        let stop = d.first(BLOCK_STOP)? + 1;
        let block = [
            json!({"type": BLOCK_START, "index": 1, "content_block": {"type": "added_later"}}),
            json!({"type": "content_block_delta", "index": 1, "delta": {"type": "added_later_delta", "text": "no"}}),
            json!({"type": BLOCK_STOP, "index": 1}),
        ];
        d.frames.splice(stop..stop, block.map(|event| d.frame(event)));
        Some(())
    }),
    fault!("usage-repeated-in-full" on "usage",
        "`message_delta` repeats the input counts, which are not to be added.", |d| {
        d.set(Mark::Finish, "/usage/input_tokens", 21)?;
        d.set(Mark::Finish, "/usage/cache_read_input_tokens", 10)
    }),
    fault!("content-missing" on "text", [envelope::MEMBER_MISSING], |d| d.unset("", "/message/content")),
    fault!("delta-usage-missing" on "text", [envelope::MEMBER_MISSING], |d| {
        d.expected.usage.as_mut()?.output_tokens = 1;
        d.unset(Mark::Finish, "/usage")
    }),
    fault!("index-string" on "text", [envelope::MEMBER_INVALID], |d| d.set_all(Mark::Text, "/index", "0")),
    fault!("model-missing" on "text", [envelope::METADATA_MISSING], |d| d.unset("", "/message/model")),
    fault!("id-number" on "text", [envelope::METADATA_INVALID], |d| d.set("message_start", "/message/id", 1)),
    fault!("message-start-missing" on "text", [envelope::START_MISSING], |d| {
        d.expected.usage.as_mut()?.input_tokens = 0;
        d.remove("message_start")
    }),
    fault!("retry-spliced" on "text", [envelope::RESTARTED], |d| d.splice_retry(1, Some("msg_1"))),
    fault!("message-stop-missing" on "text", [envelope::TRUNCATED], |d| d.frames.pop().map(drop)),
    fault!("stop-reason-missing" on "text", [envelope::FINISH_MISSING], |d| {
        (d.expected.finish, d.expected.finish_raw) = (None, None);
        d.set(Mark::Finish, "/delta/stop_reason", ())
    }),
    fault!("end-turn-after-tool-use" on "tool-call", [envelope::FINISH_MISMATCH], |d| {
        d.expected.finish = None;
        let reason = d.finish_raw("end_turn");
        d.set(Mark::Finish, "/delta/stop_reason", reason)
    }),
    fault!("block-start-missing" on "reasoning", [blocks::NOT_STARTED], |d| d.remove(r#"{"type":"text","text":""}"#)),
    fault!("block-started-twice" on "text", [blocks::STARTED_TWICE], |d| d.repeat(BLOCK_START)),
    fault!("delta-after-block-stop" on "text", [blocks::ALREADY_ENDED], |d| d.delay(Mark::Text, BLOCK_STOP)),
    fault!("block-stop-missing" on "tool-call", [blocks::NOT_ENDED], |d| d.remove(BLOCK_STOP)),
    fault!("block-index-gap" on "tool-call", [blocks::INDEX_GAP], |d| d.replace(r#""index":1"#, r#""index":2"#)),
    fault!("block-index-reused" on "tool-call", [blocks::INDEX_GAP], |d| d.replace(r#""index":1"#, r#""index":0"#)),
    fault!("thinking-in-text-block" on "reasoning", [blocks::KIND_MISMATCH], |d| {
        d.set("about Oslo", "/index", 1)?;
        d.delay("about Oslo", r#"{"type":"text","text":""}"#)
    }),
];
