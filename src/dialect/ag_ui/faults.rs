//! Faults in an AG-UI run.

use serde_json::json;

use crate::draft::Mark;
use crate::draft::fault::{Fault, fault};
use crate::turn::{blocks, calls, envelope};

const START: &str = "TEXT_MESSAGE_START";
const END: &str = "TEXT_MESSAGE_END";

pub(super) static FAULTS: &[Fault] = &[
    fault!("unknown-event" on "text", "An event of a type that was added later.", |d| {
        d.add_after(Mark::Text, json!({"type": "ADDED_LATER", "delta": "not the answer"}))
    }),
    fault!("chunk-events" on "text", "Text comes as `TEXT_MESSAGE_CHUNK`, with no start and no end.", |d| {
        d.remove(START)?;
        d.remove(END)?;
        d.replace("TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK")?;
        d.unset("degrees", "/messageId")
    }),
    fault!("steps-and-state" on "text", "A step and the agent's state surround the message.", |d| {
        d.add_after("RUN_STARTED", json!({"type": "STEP_STARTED", "stepName": "answer"}))?;
        d.add_after(Mark::Text, json!({"type": "STATE_SNAPSHOT", "snapshot": {"city": "Oslo"}}))?;
        d.add_after(END, json!({"type": "STEP_FINISHED", "stepName": "answer"}))
    }),
    fault!("run-id-missing" on "text", [envelope::MEMBER_MISSING], |d| d.unset("", "/runId")),
    fault!("thread-id-number" on "text", [envelope::MEMBER_INVALID], |d| d.set_all("RUN_", "/threadId", 1)),
    fault!("run-started-missing" on "text", [envelope::START_MISSING], |d| d.remove("RUN_STARTED")),
    fault!("retry-spliced" on "text", [envelope::RESTARTED], |d| d.splice_retry(1, None)),
    fault!("message-start-missing" on "text", [blocks::NOT_STARTED], |d| d.remove(START)),
    fault!("message-started-twice" on "text", [blocks::STARTED_TWICE], |d| d.repeat(START)),
    fault!("content-after-message-end" on "text", [blocks::ALREADY_ENDED], |d| d.delay(Mark::Text, END)),
    fault!("message-end-missing" on "text", [blocks::NOT_ENDED], |d| d.remove(END)),
    fault!("tool-call-end-missing" on "tool-call", [blocks::NOT_ENDED], |d| d.remove("TOOL_CALL_END")),
    fault!("step-not-finished" on "text", [blocks::NOT_ENDED], |d| {
        d.add_after("RUN_STARTED", json!({"type": "STEP_STARTED", "stepName": "answer"}))
    }),
    fault!("result-without-call" on "tool-run", [calls::RESULT_UNMATCHED], |d| {
        "call_9".clone_into(&mut d.expected.tool_results[0].id);
        d.expected.finish = Some(crate::model::Finish::ToolCalls);
        d.set("TOOL_CALL_RESULT", "/toolCallId", "call_9")
    }),
];
