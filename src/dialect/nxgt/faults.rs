//! Faults in an nxgt run.

use serde_json::json;

use super::rules::*;
use crate::draft::Mark;
use crate::draft::fault::{Fault, fault};
use crate::turn::{calls, envelope};

const USAGE: &str = r#""type":"usage""#;
const RESULT: &str = r#"{"type":"tool-result","result""#;
const ASSISTANT: &str = r#""role":"assistant""#;
const TOOL: &str = r#""role":"tool""#;
const DONE: &str = r#""type":"done""#;
const ERROR: &str = r#""type":"error""#;

pub(super) static FAULTS: &[Fault] = &[
    fault!("unknown-event" on "text", "An event of a type that was added later.", |d| {
        d.add_after(Mark::Text, json!({"type": "added-later", "text": "not the answer"}))
    }),
    fault!("stream-fails" on "error-after-content",
        "The stream itself fails: it ends on `error`, with no `done`.", |d| {
        (d.expected.usage, d.expected.finish_raw) = (None, None);
        d.remove(DONE)
    }),
    fault!("results-out-of-order" on "parallel-tool-runs", "Results come in the order that the tools finish.", |d| {
        d.expected.tool_results.swap(0, 1);
        let first = d.first(RESULT)?;
        d.frames.swap(first, first + 1);
        Some(())
    }),
    fault!("run-id-missing" on "text", [envelope::MEMBER_MISSING], |d| d.unset("", "/runId")),
    fault!("step-not-number" on "text", [envelope::MEMBER_INVALID], |d| d.set("step-start", "/step", "1")),
    fault!("step-start-missing" on "text", [envelope::START_MISSING], |d| d.remove("step-start")),
    fault!("retry-spliced" on "text", [envelope::RESTARTED], |d| d.splice_retry(1, None)),
    fault!("usage-after-message" on "text", [STEP_ORDER], |d| d.delay(USAGE, ASSISTANT)),
    fault!("message-missing" on "text", [STEP_ORDER], |d| d.remove(ASSISTANT)),
    fault!("tool-message-missing" on "tool-run", [STEP_ORDER], |d| d.remove(TOOL)),
    fault!("step-skipped" on "tool-run", [STEP_NUMBER], |d| d.replace(r#""step":2"#, r#""step":3"#)),
    fault!("run-id-changes" on "tool-run", [RUN_ID_CHANGES], |d| d.set(r#""step":2"#, "/runId", "run_2")),
    fault!("message-text-differs" on "text", [MESSAGE_DIFFERS], |d| {
        d.set(ASSISTANT, "/message/parts/0/text", "It is 17")
    }),
    fault!("message-signature-dropped" on "signed-reasoning", [MESSAGE_DIFFERS], |d| {
        d.unset(ASSISTANT, "/message/parts/0/signature")
    }),
    fault!("message-result-differs" on "tool-run", [MESSAGE_DIFFERS], |d| {
        d.set(TOOL, "/message/parts/0/output", "5 degrees")
    }),
    fault!("result-missing" on "parallel-tool-runs", [RESULT_MISSING], |d| {
        d.expected.tool_results.remove(0);
        d.remove(RESULT)
    }),
    fault!("result-without-call" on "tool-run", [calls::RESULT_UNMATCHED], |d| {
        "call_9".clone_into(&mut d.expected.tool_results[0].id);
        d.replace(r#""callId":"call_1""#, r#""callId":"call_9""#)
    }),
    fault!("result-repeated" on "tool-run", [calls::RESULT_REPEATED], |d| d.repeat(RESULT)),
    fault!("usage-sum-wrong" on "tool-run", [USAGE_SUM], |d| {
        d.expected.usage.as_mut()?.output_tokens = 4;
        d.set(DONE, "/usage/outputTokens", 4)
    }),
    fault!("error-message" on "error-after-content", [ERROR_TEXT], |d| {
        d.set(ERROR, "/error/message", "The model stopped.")
    }),
    fault!("result-issues" on "failed-tool-run", [ERROR_TEXT], |d| {
        d.set(RESULT, "/result/error/issues", json!([{"path": "city", "message": "Unknown city."}]))
    }),
    fault!("nested-result-message" on "failed-tool-run", [ERROR_TEXT], |d| {
        d.set(TOOL, "/message/parts/0/error/message", "Unknown city.")
    }),
    fault!("error-event-missing" on "error-after-content", [ENDING_MISMATCH], |d| {
        d.expected.error.as_mut()?.code = None;
        d.remove(ERROR)
    }),
    fault!("done-hides-error" on "error-after-content", [ENDING_MISMATCH], |d| d.set(DONE, "/reason", "end")),
    fault!("buffering-header-missing" on "text", [HEADER_MISSING], |d| d.headers.remove("x-accel-buffering").map(drop)),
];
