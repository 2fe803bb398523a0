//! The dialects of agents.

use serde_json::{Value, json};
use streamcert::{Checked, Finish, Outcome};

use crate::{breaks, data, events};

/// A UI message stream of events with these types, about one part and one call.
fn ui(types: &str) -> Checked {
    let event = |tag: &str| {
        json!({
            "type": tag.trim_end_matches('?'), "id": "t", "delta": "a", "toolCallId": "c", "toolName": "f", "input": {},
            "inputTextDelta": "{\"a\":1}", "output": tag, "preliminary": tag.ends_with('?'), "approvalId": "p",
            "approved": true,
        })
    };
    events("vercel-ui", &types.split(' ').map(event).chain(["[DONE]".into()]).collect::<Vec<_>>())
}

#[test]
fn a_ui_stream_needs_no_finish_unless_a_part_is_open() {
    let whole = ui("text-start text-delta text-end");
    breaks(&whole, &[]);
    assert_eq!(whole.transcript.finish, Some(Finish::Stop));
    breaks(&ui("text-start text-delta"), &["finish-reason-missing"]);
    breaks(&ui("tool-input-start"), &["finish-reason-missing"]);
    breaks(&ui("text-start text-delta abort"), &[]);
    breaks(&ui("text-start text-delta finish"), &["block-not-ended"]);
    breaks(&ui("start-step text-start finish-step text-start text-end finish"), &["block-not-ended"]);
    breaks(&ui("start-step text-start reset-step text-start text-end finish"), &[]);
}

#[test]
fn a_ui_call_is_followed_from_its_input_to_its_result() {
    assert_eq!(ui("tool-input-start tool-input-delta").transcript.tool_calls[0].input, json!({"a": 1}));
    breaks(&ui("tool-output-available finish"), &[]);
    breaks(&ui("start-step tool-output-available finish"), &["result-without-call"]);
    let run = "tool-input-available tool-approval-request tool-approval-response tool-output-available?";
    let turn = ui(&format!("{run} tool-output-available finish")).transcript;
    assert_eq!((turn.pause, &turn.tool_results[0].output), (None, &json!("tool-output-available")));
    assert_eq!(ui("tool-input-available finish").transcript.finish, Some(Finish::ToolCalls));
}

/// An AG-UI stream: these events within one run, and then those after its end.
fn run(within: &[Value], after: &[Value]) -> Checked {
    let [start, end] = ["RUN_STARTED", "RUN_FINISHED"].map(|tag| [json!({"type": tag, "threadId": "t", "runId": "r"})]);
    events("ag-ui", &[&start, within, &end, after].concat())
}

#[test]
fn an_error_may_follow_a_finished_run_once() {
    let error = json!({"type": "RUN_ERROR", "message": "m"});
    let failed = run(&[], std::slice::from_ref(&error));
    breaks(&failed, &[]);
    assert_eq!(failed.transcript.outcome, Outcome::Error);
    breaks(&run(&[], &[error.clone(), error]), &["event-after-end"]);
}

#[test]
fn only_the_assistants_messages_are_the_answer() {
    let said = |id, role, text| json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": id, "role": role, "delta": text});
    let custom = json!({"type": "CUSTOM", "name": "mood", "value": 1});
    let checked = run(&[said("a", "user", "Hi."), said("b", "assistant", "Hello."), custom], &[]);
    breaks(&checked, &[]);
    assert_eq!((&*checked.transcript.text, &*checked.transcript.events[0].event), ("Hello.", "mood"));
    let result = json!({"type": "TOOL_CALL_RESULT", "messageId": "m", "toolCallId": "c", "content": "x"});
    breaks(&run(&[said("a", "user", "Hi."), result.clone()], &[]), &[]);
    breaks(&run(&[said("a", "assistant", "Hi."), result], &[]), &["result-without-call"]);
}

#[test]
fn subagents_may_have_steps_of_one_name_open_together() {
    let step = |tag, agent| json!({"type": tag, "stepName": "plan", "subagentRunId": agent});
    let steps = [("STEP_STARTED", "a"), ("STEP_STARTED", "b"), ("STEP_FINISHED", "a"), ("STEP_FINISHED", "b")];
    breaks(&run(&steps.map(|(tag, agent)| step(tag, agent)), &[]), &[]);
}

#[test]
fn merged_ui_streams_are_no_retry_and_a_finish_may_be_a_failure() {
    let start = |id| json!({"type": "start", "messageId": id});
    let finish = json!({"type": "finish", "finishReason": "error"});
    let checked = events("vercel-ui", &[start("a"), start("b"), finish, "[DONE]".into()]);
    breaks(&checked, &[]);
    assert_eq!(checked.transcript.outcome, Outcome::Error);
}

#[test]
fn each_nxgt_message_is_held_to_its_own_step() {
    // A step that signs its thinking and proposes an action, and then one that does neither.
    let mut all = data("nxgt/proposed-action");
    all.insert(1, json!({"type": "thinking-delta", "text": "Hm.", "signature": "s"}));
    let first = all.iter_mut().find(|event| event["type"] == "message").unwrap();
    let thinking = json!({"type": "thinking", "text": "Hm.", "signature": "s"});
    first["message"]["parts"].as_array_mut().unwrap().insert(0, thinking);
    all.retain(|event| event["type"] != "done");
    all.truncate(all.iter().rposition(|event| event["type"] == "step-start").unwrap());
    let mut next = data("nxgt/tool-run")[..7].to_vec();
    next[0]["step"] = 2.into();
    breaks(&events("nxgt", &[all, next].concat()), &["truncated"]);

    let mut other_input = data("nxgt/tool-run");
    other_input[2]["input"] = json!({});
    breaks(&events("nxgt", &other_input), &["message-differs"]);
}

#[test]
fn an_nxgt_run_may_end_before_its_tools_but_not_among_them() {
    let ends_after = |count: usize| {
        let mut all = data("nxgt/tool-run")[..count].to_vec();
        all.push(json!({"type": "done", "reason": "max-tokens", "usage": all[3]["usage"]}));
        events("nxgt", &all)
    };
    breaks(&ends_after(5), &[]);
    breaks(&ends_after(6), &["step-order"]);
}

#[test]
fn an_nxgt_step_starts_again_only_after_text_and_with_an_old_number() {
    let starts = |after: usize, step: u64| {
        let mut all = data("nxgt/text")[..after].to_vec();
        all.push(json!({"type": "step-start", "step": step, "runId": "run_1"}));
        events("nxgt", &all).findings.iter().any(|found| found.rule.ends_with("/restarted"))
    };
    assert!(starts(2, 1));
    assert!(!starts(2, 2), "the next step comes early");
    assert!(!starts(1, 1), "no text has come");
    assert!(!starts(5, 1), "the answer was complete");
}

#[test]
fn an_nxgt_step_may_not_start_while_a_result_is_owed() {
    let mut all = data("nxgt/parallel-tool-runs");
    all.truncate(all.iter().position(|event| event["type"] == "tool-result").unwrap() + 1);
    all.push(json!({"type": "step-start", "step": 2, "runId": "run_1"}));
    breaks(&events("nxgt", &all), &["result-missing", "truncated"]);
}
