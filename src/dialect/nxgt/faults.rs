//! Faults in an nxgt run.

use serde_json::json;

use super::rules::*;
use crate::draft::Mark;
use crate::draft::fault::Fault;
use crate::turn::rules::{calls, envelope};

const USAGE: &str = r#""type":"usage""#;
const RESULT: &str = r#"{"type":"tool-result","result""#;
const ASSISTANT: &str = r#""role":"assistant""#;
const TOOL: &str = r#""role":"tool""#;
const DONE: &str = r#""type":"done""#;
const ERROR: &str = r#""type":"error""#;

pub(super) static FAULTS: &[Fault] = &[
    Fault::legal("unknown-event", "text", "An event of a type that was added later.", |draft| {
        draft.add_after(Mark::Text, json!({"type": "added-later", "text": "not the answer"}))
    }),
    Fault::legal(
        "stream-fails",
        "error-after-content",
        "The stream itself fails: it ends on `error`, with no `done`.",
        |draft| {
            draft.expected.usage = None;
            draft.expected.finish_raw = None;
            draft.remove(DONE)
        },
    ),
    Fault::legal(
        "results-out-of-order",
        "parallel-tool-runs",
        "Results come in the order that the tools finish.",
        |draft| {
            draft.expected.tool_results.get_mut(..2)?.reverse();
            let first = draft.first(RESULT)?;
            draft.frames.get_mut(first..first + 2)?.reverse();
            Some(())
        },
    ),
    Fault::new("run-id-missing", "text", &envelope::MEMBER_MISSING, |draft| draft.unset("", "/runId")),
    Fault::new("step-not-number", "text", &envelope::MEMBER_INVALID, |draft| draft.set("step-start", "/step", "1")),
    Fault::new("step-start-missing", "text", &envelope::START_MISSING, |draft| draft.remove("step-start")),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_retry(1, None)),
    Fault::new("usage-after-message", "text", &STEP_ORDER, |draft| draft.delay(USAGE, ASSISTANT)),
    Fault::new("message-missing", "text", &STEP_ORDER, |draft| draft.remove(ASSISTANT)),
    Fault::new("tool-message-missing", "tool-run", &STEP_ORDER, |draft| draft.remove(TOOL)),
    Fault::new("step-skipped", "tool-run", &STEP_NUMBER, |draft| draft.replace(r#""step":2"#, r#""step":3"#)),
    Fault::new("run-id-changes", "tool-run", &RUN_ID_CHANGES, |draft| draft.set(r#""step":2"#, "/runId", "run_2")),
    Fault::new("message-text-differs", "text", &MESSAGE_DIFFERS, |draft| {
        draft.set(ASSISTANT, "/message/parts/0/text", "It is 17")
    }),
    Fault::new("message-signature-dropped", "signed-reasoning", &MESSAGE_DIFFERS, |draft| {
        draft.unset(ASSISTANT, "/message/parts/0/signature")
    }),
    Fault::new("message-result-differs", "tool-run", &MESSAGE_DIFFERS, |draft| {
        draft.set(TOOL, "/message/parts/0/output", "5 degrees")
    }),
    Fault::new("result-missing", "parallel-tool-runs", &RESULT_MISSING, |draft| {
        draft.expected.tool_results = draft.expected.tool_results.get(1..)?.to_vec();
        draft.remove(RESULT)
    }),
    Fault::new("result-without-call", "tool-run", &calls::RESULT_UNMATCHED, |draft| {
        draft.expected.tool_results.first_mut()?.id = "call_9".to_owned();
        draft.replace(r#""callId":"call_1""#, r#""callId":"call_9""#)
    }),
    Fault::new("result-repeated", "tool-run", &calls::RESULT_REPEATED, |draft| draft.repeat(RESULT)),
    Fault::new("usage-sum-wrong", "tool-run", &USAGE_SUM, |draft| {
        draft.expected.usage.as_mut()?.output_tokens = 4;
        draft.set(DONE, "/usage/outputTokens", 4)
    }),
    Fault::new("error-message", "error-after-content", &ERROR_TEXT, |draft| {
        draft.set(ERROR, "/error/message", "The model stopped.")
    }),
    Fault::new("result-issues", "failed-tool-run", &ERROR_TEXT, |draft| {
        draft.set(RESULT, "/result/error/issues", json!([{"path": "city", "message": "Unknown city."}]))
    }),
    Fault::new("nested-result-message", "failed-tool-run", &ERROR_TEXT, |draft| {
        draft.set(TOOL, "/message/parts/0/error/message", "Unknown city.")
    }),
    Fault::new("error-event-missing", "error-after-content", &ENDING_MISMATCH, |draft| {
        draft.expected.error.as_mut()?.code = None;
        draft.remove(ERROR)
    }),
    Fault::new("done-hides-error", "error-after-content", &ENDING_MISMATCH, |draft| draft.set(DONE, "/reason", "end")),
    Fault::new("buffering-header-missing", "text", &HEADER_MISSING, |draft| {
        draft.headers.remove("x-accel-buffering").map(drop)
    }),
];
