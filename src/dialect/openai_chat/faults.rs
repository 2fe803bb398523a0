//! Faults in chat chunks.

use serde_json::{Value, json};

use super::rules::*;
use crate::dialect::errors;
use crate::draft::fault::{Fault, fault};
use crate::draft::{Data, Draft, Frame, Mark};
use crate::model::Failure::UnexpectedChunk;
use crate::model::Usage;
use crate::turn::envelope;

const DELTA: &str = "/choices/0/delta";
const ROLE: &str = "/choices/0/delta/role";
const REASON: &str = "/choices/0/finish_reason";
pub(crate) const CONTENT: &str = "/choices/0/delta/content";

/// A pointer into the first fragment of a chunk.
fn fragment(member: &str) -> String {
    format!("{DELTA}/tool_calls/0/{member}")
}

/// A copy of the first chunk with other choices.
fn chunk_with(draft: &Draft, choices: Value) -> Option<Value> {
    let Data::Json(mut chunk) = draft.frames.first()?.data.clone() else { return None };
    chunk["choices"] = choices;
    Some(chunk)
}

fn open_with(draft: &mut Draft, choices: Value) -> Option<()> {
    draft.frames.insert(0, draft.frame(chunk_with(draft, choices)?));
    Some(())
}

/// A reader may pass a wrong reason on or correct it, so the finish is no longer compared.
fn finish_as(draft: &mut Draft, raw: &str) -> Option<()> {
    draft.expected.finish = None;
    draft.finish_raw(raw);
    draft.set(Mark::Finish, REASON, raw)
}

/// For `openai-chat` alone.
pub(super) static OPENAI_FAULTS: &[Fault] = &[
    fault!("product-event" on "text", [PRODUCT_EVENT], |d| {
        d.insert_after(Mark::Text, Frame::text(Some("alia.title"), r#"{"eventVersion":1,"title":"Weather"}"#))
    }),
    fault!("error-code-number" on "error-after-content", [errors::CODE_NOT_STRING], |d| {
        d.expected.error.as_mut()?.code = None;
        d.set("error", "/error/code", 500)
    }),
    fault!("error-without-done" on "error-after-content", "The body ends after the error, with no `[DONE]`.", |d| {
        d.frames.pop().map(drop)
    }),
    fault!("error-named" on "error-after-content", "The error comes as `event: error`.", |d| {
        d.frames.pop();
        d.frames.last_mut()?.name = Some("error".to_owned());
        Some(())
    }),
    fault!("error-beside-choices" on "error-after-content", "One chunk holds both `choices` and the error.", |d| {
        let choices = json!([{"index": 0, "delta": {"content": ""}, "finish_reason": null}]);
        d.set(Mark::Finish, "/choices", choices)
    }),
    fault!("refusal" on "empty-answer", "The model declines, in `delta.refusal`.", |d| {
        // A reader that has no member for it may give it as text.
        (d.expected.refusal, d.about) = ("I cannot.".to_owned(), Some("refusal".to_owned()));
        d.set("role", &format!("{DELTA}/refusal"), "I cannot.")
    }),
];

/// For every dialect of chat chunks. A dialect's own fault of the same name comes first.
pub(crate) static FAULTS: &[Fault] = &[
    fault!("opening-chunk" on "text", "The role comes in a chunk of its own, as OpenAI sends it.", |d| {
        d.unset("", ROLE)?;
        open_with(d, json!([{"index": 0, "delta": {"role": "assistant", "content": ""}, "finish_reason": null}]))
    }),
    fault!("empty-choices" on "text", "The first chunk has no choices.", |d| open_with(d, json!([]))),
    fault!("null-members" on "tool-call", "Members that a delta does not use are null.", |d| {
        d.set_all(Mark::Arguments, CONTENT, ())?;
        d.set_all("", "/usage", ())
    }),
    fault!("finish-with-last-delta" on "text", "The last delta and the finish reason share a chunk.", |d| {
        d.remove(Mark::Finish)?;
        d.edit(d.last(Mark::Text)?, REASON, Some("stop".into()))
    }),
    fault!("usage-on-every-chunk" on "usage", "Each chunk has the usage so far, and the last one stands.", |d| {
        d.set_all("delta", "/usage", json!(super::wire::Usage::from(Usage::new(31, 1))))
    }),
    fault!("fragments-in-one-chunk" on "tool-call", "One chunk holds two fragments of the same call.", |d| {
        let Data::Json(second) = d.take(Mark::Arguments)?.data else { return None };
        let opening = d.first("get_weather")?;
        let Data::Json(first) = &mut d.frames[opening].data else { return None };
        let fragments = first.pointer_mut(&format!("{DELTA}/tool_calls"))?.as_array_mut()?;
        fragments.push(second["choices"][0]["delta"]["tool_calls"][0].clone());
        // An accumulator takes a stream's first chunk as it is, so the two must come in that one.
        d.remove(Mark::Text)?;
        (d.expected.text, d.expected.deltas) = Default::default();
        d.set("get_weather", ROLE, "assistant")
    }),
    fault!("opening-chunk-blank" on "text", [envelope::METADATA_INVALID], |d| {
        d.frames.insert(0, d.frame(json!({"id": "", "object": "", "created": 0, "model": "", "choices": []})));
        Some(())
    }),
    fault!("model-missing" on "text", [envelope::METADATA_MISSING], |d| d.unset("", "/model")),
    fault!("choice-index-missing" on "text", [envelope::MEMBER_MISSING], |d| d.unset("", "/choices/0/index")),
    fault!("choice-without-delta" on "text", [envelope::MEMBER_MISSING], |d| d.unset(Mark::Finish, DELTA)),
    fault!("refusal-not-string" on "text", [envelope::MEMBER_INVALID], |d| {
        d.set("", "/choices/0/delta/refusal", false)
    }),
    fault!("error-unwrapped" on "text", [CHUNK_UNEXPECTED], |d| {
        d.frames.truncate(1);
        d.push(json!({"object": "error", "message": "The model stopped.", "code": 500}));
        d.push_done();
        d.breaks(&[UnexpectedChunk])
    }),
    fault!("content-number" on "text", [CONTENT_NOT_STRING], |d| d.set("\"17\"", CONTENT, 17)),
    fault!("content-array" on "text", [CONTENT_NOT_STRING], |d| {
        d.set("\"17\"", CONTENT, json!([{"type": "text", "text": "17"}]))
    }),
    fault!("role-missing" on "text", [ROLE_MISSING], |d| d.unset("", ROLE)),
    fault!("role-late" on "text", [ROLE_LATE], |d| {
        d.unset("", ROLE)?;
        d.set(Mark::Finish, ROLE, "assistant")
    }),
    fault!("role-repeated" on "text", [ROLE_REPEATED], |d| d.set_all("", ROLE, "assistant")),
    fault!("finish-reason-missing" on "text", [envelope::FINISH_MISSING], |d| {
        (d.expected.finish, d.expected.finish_raw) = (None, None);
        d.remove(Mark::Finish)
    }),
    fault!("finish-reason-key-missing" on "text", [FINISH_KEY_MISSING], |d| d.unset(Mark::Text, REASON)),
    fault!("finish-reason-empty" on "text", [FINISH_INVALID], |d| d.set_all(Mark::Text, REASON, "")),
    fault!("finish-reason-repeated" on "tool-call", [FINISH_REPEATED], |d| d.repeat(Mark::Finish)),
    fault!("finish-stop-after-tool-call" on "tool-call", [envelope::FINISH_MISMATCH], |d| {
        finish_as(d, "stop")
    }),
    fault!("finish-tool-calls-without-call" on "text", [envelope::FINISH_MISMATCH], |d| {
        finish_as(d, "tool_calls")
    }),
    fault!("delta-after-finish" on "text", [envelope::DELTA_AFTER_FINISH], |d| d.delay(Mark::Text, Mark::Finish)),
    fault!("chunk-id-changes" on "text", [ID_CHANGES], |d| {
        (1..d.frames.len() - 1).try_for_each(|index| d.edit(index, "/id", Some(format!("chatcmpl-1{index}").into())))
    }),
    fault!("created-changes" on "text", [CREATED_CHANGES], |d| d.set(Mark::Finish, "/created", 1_700_000_001)),
    fault!("retry-spliced" on "text", [envelope::RESTARTED], |d| d.splice_unmarked_retry("chatcmpl-1")),
    fault!("usage-total-wrong" on "usage", [TOTAL_MISMATCH], |d| d.set("total_tokens", "/usage/total_tokens", 99)),
    fault!("tool-call-index-missing" on "tool-call", [INDEX_MISSING], |d| d.unset("", &fragment("index"))),
    fault!("tool-call-index-reused" on "parallel-tool-calls", [INDEX_REUSED], |d| d.set_all("", &fragment("index"), 0)),
    fault!("whole-calls-at-index-0" on "parallel-tool-calls", [INDEX_REUSED], |d| {
        d.frames.retain(|frame| frame.mark != Mark::Arguments);
        for call in d.expected.tool_calls.clone() {
            d.set(call.id?.as_str(), &fragment("function/arguments"), call.input.to_string())?;
        }
        d.set_all("", &fragment("index"), 0)
    }),
    fault!("tool-call-index-from-one" on "tool-call", [INDEX_GAP], |d| d.set_all("", &fragment("index"), 1)),
    fault!("tool-call-header-repeated" on "tool-call", [HEADER_REPEATED], |d| {
        d.set_all("", &fragment("id"), "call_1")?;
        d.set_all("", &fragment("function/name"), "get_weather")
    }),
    fault!("tool-call-id-missing" on "tool-call", [ID_MISSING], |d| {
        d.expected.tool_calls[0].id = None;
        d.unset("", &fragment("id"))
    }),
    fault!("tool-call-name-missing" on "tool-call", [NAME_MISSING], |d| {
        d.expected.tool_calls[0].name = None;
        d.unset("", &fragment("function/name"))
    }),
    fault!("tool-call-type-missing" on "tool-call", [TYPE_MISSING], |d| d.unset("", &fragment("type"))),
    fault!("tool-arguments-object" on "tool-call", [ARGUMENTS_NOT_STRING], |d| {
        while d.first(Mark::Arguments) != d.last(Mark::Arguments) {
            d.remove(Mark::Arguments)?;
        }
        d.set(Mark::Arguments, &fragment("function/arguments"), d.expected.tool_calls[0].input.clone())
    }),
];
