//! Faults in an AG-UI run.

use serde_json::json;

use crate::draft::Mark;
use crate::draft::fault::Fault;
use crate::turn::rules::{blocks, calls, envelope};

const START: &str = "TEXT_MESSAGE_START";
const END: &str = "TEXT_MESSAGE_END";

pub(super) static FAULTS: &[Fault] = &[
    Fault::legal("unknown-event", "text", "An event of a type that was added later.", |draft| {
        draft.add_after(Mark::Text, json!({"type": "ADDED_LATER", "delta": "not the answer"}))
    }),
    Fault::legal("chunk-events", "text", "Text comes as `TEXT_MESSAGE_CHUNK`, with no start and no end.", |draft| {
        draft.remove(START)?;
        draft.remove(END)?;
        draft.replace("TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK")?;
        draft.unset("degrees", "/messageId")
    }),
    Fault::legal("steps-and-state", "text", "A step and the agent's state surround the message.", |draft| {
        draft.add_after("RUN_STARTED", json!({"type": "STEP_STARTED", "stepName": "answer"}))?;
        draft.add_after(Mark::Text, json!({"type": "STATE_SNAPSHOT", "snapshot": {"city": "Oslo"}}))?;
        draft.add_after(END, json!({"type": "STEP_FINISHED", "stepName": "answer"}))
    }),
    Fault::new("run-id-missing", "text", &envelope::MEMBER_MISSING, |draft| draft.unset("", "/runId")),
    Fault::new("thread-id-number", "text", &envelope::MEMBER_INVALID, |draft| draft.set_all("RUN_", "/threadId", 1)),
    Fault::new("run-started-missing", "text", &envelope::START_MISSING, |draft| draft.remove("RUN_STARTED")),
    Fault::new("retry-spliced", "text", &envelope::RESTARTED, |draft| draft.splice_retry(1, None)),
    Fault::new("message-start-missing", "text", &blocks::NOT_STARTED, |draft| draft.remove(START)),
    Fault::new("message-started-twice", "text", &blocks::STARTED_TWICE, |draft| draft.repeat(START)),
    Fault::new("content-after-message-end", "text", &blocks::ALREADY_ENDED, |draft| draft.delay(Mark::Text, END)),
    Fault::new("message-end-missing", "text", &blocks::NOT_ENDED, |draft| draft.remove(END)),
    Fault::new("tool-call-end-missing", "tool-call", &blocks::NOT_ENDED, |draft| draft.remove("TOOL_CALL_END")),
    Fault::new("step-not-finished", "text", &blocks::NOT_ENDED, |draft| {
        draft.add_after("RUN_STARTED", json!({"type": "STEP_STARTED", "stepName": "answer"}))
    }),
    Fault::new("result-without-call", "tool-run", &calls::RESULT_UNMATCHED, |draft| {
        draft.expected.tool_results.first_mut()?.id = "call_9".to_owned();
        draft.expected.finish = Some(crate::model::Finish::ToolCalls);
        draft.set("TOOL_CALL_RESULT", "/toolCallId", "call_9")
    }),
];
