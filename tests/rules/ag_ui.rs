//! AG-UI.

use serde_json::{Value, json};
use streamcert::{Checked, Outcome};

use crate::{breaks, events};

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
fn an_error_ends_only_its_own_run() {
    let error = json!({"type": "RUN_ERROR", "message": "m"});
    let start = json!({"type": "RUN_STARTED", "threadId": "t", "runId": "r"});
    breaks(&events("ag-ui", &[start.clone(), error.clone(), start.clone()]), &["truncated"]);
    breaks(&events("ag-ui", &[error.clone(), start.clone()]), &[]);
    breaks(&events("ag-ui", &[error, start, chunk(json!({"messageId": "m"}))]), &["truncated"]);
}

fn chunk(mut members: Value) -> Value {
    members["type"] = "TEXT_MESSAGE_CHUNK".into();
    members["delta"] = members.get("delta").cloned().unwrap_or("a".into());
    members
}

#[test]
fn most_events_end_the_chunks_of_their_own_agent() {
    let between = |event| run(&[chunk(json!({"messageId": "m"})), event, chunk(json!({}))], &[]);
    breaks(&between(json!({"type": "RAW", "event": 1})), &[]);
    breaks(&between(json!({"type": "CUSTOM", "name": "n", "value": 1, "subagentRunId": "s"})), &[]);
    breaks(&between(json!({"type": "CUSTOM", "name": "n", "value": 1})), &["block-not-started"]);
    let [start, end] = ["TEXT_MESSAGE_START", "TEXT_MESSAGE_END"].map(|tag| json!({"type": tag, "messageId": "m"}));
    breaks(&run(&[chunk(json!({"messageId": "m"})), start, end.clone()], &[]), &[]);
    breaks(&run(&[chunk(json!({"messageId": "m"})), end], &[]), &["block-already-ended"]);
}

#[test]
fn a_chunk_may_repeat_what_the_first_settled() {
    let second = |members| run(&[chunk(json!({"messageId": "m", "name": "n"})), chunk(members)], &[]);
    breaks(&second(json!({"messageId": "m", "name": "n", "role": "assistant"})), &[]);
    breaks(&second(json!({"messageId": "other", "role": "user"})), &[]);
    breaks(&second(json!({"role": "user"})), &["chunk-differs"]);
    breaks(&run(&[json!({"type": "TOOL_CALL_CHUNK", "toolCallId": "c"})], &[]), &["member-missing"]);
}

#[test]
fn the_chunks_of_subagents_may_interleave() {
    let first = |agent: &str| chunk(json!({"messageId": agent, "subagentRunId": agent, "delta": agent}));
    let checked = run(&[first("a"), first("b"), chunk(json!({"subagentRunId": "a", "delta": "1"}))], &[]);
    breaks(&checked, &[]);
    assert_eq!(checked.transcript.text, "a1b");
    breaks(&run(&[first("a"), chunk(json!({}))], &[]), &[]);
    breaks(&run(&[first("a"), first("b"), chunk(json!({}))], &[]), &["subagent-differs"]);
}

#[test]
fn an_event_may_leave_its_subagent_out_but_not_name_another() {
    let start = json!({"type": "TEXT_MESSAGE_START", "messageId": "m", "subagentRunId": "a"});
    let end = json!({"type": "TEXT_MESSAGE_END", "messageId": "m", "subagentRunId": null});
    let call = json!({"type": "TOOL_CALL_START", "toolCallId": "c", "toolCallName": "f", "parentMessageId": "m"});
    let ended_by = |agent: &str| {
        let call_end = json!({"type": "TOOL_CALL_END", "toolCallId": "c", "subagentRunId": agent});
        run(&[start.clone(), end.clone(), call.clone(), call_end], &[])
    };
    breaks(&ended_by("a"), &[]);
    breaks(&ended_by("b"), &["subagent-differs"]);
}

#[test]
fn a_subagent_runs_once_under_a_parent_that_has_started() {
    let start = json!({"type": "SUBAGENT_STARTED", "subagentRunId": "a", "name": "n"});
    let child = json!({"type": "SUBAGENT_STARTED", "subagentRunId": "b", "name": "n", "parentSubagentRunId": "a"});
    let fail = |id: &str| json!({"type": "SUBAGENT_ERROR", "subagentRunId": id, "message": "m"});
    let checked = run(&[start.clone(), fail("a"), child.clone(), fail("b")], &[]);
    breaks(&checked, &[]);
    assert_eq!(checked.transcript.outcome, Outcome::Complete);
    breaks(&run(&[child, fail("b")], &[]), &["block-not-started"]);
    breaks(&run(&[start.clone(), fail("a"), start, fail("a")], &[]), &["block-started-twice"]);
}

#[test]
fn null_passes_only_where_the_client_takes_it_as_absent() {
    let result = |member: &str| {
        let event =
            json!({"type": "TOOL_CALL_RESULT", "messageId": "m", "toolCallId": "c", "content": "", member: null});
        run(&[event], &[])
    };
    for member in ["role", "rawEvent", "subagentRunId", "addedLater"] {
        breaks(&result(member), &[]);
    }
    for member in ["timestamp", "metadata"] {
        breaks(&result(member), &["member-invalid"]);
    }
}

fn state(snapshot: Value) -> Value {
    json!({"type": "STATE_SNAPSHOT", "snapshot": snapshot})
}

fn patch(operations: &[Value]) -> Value {
    json!({"type": "STATE_DELTA", "delta": operations})
}

#[test]
fn every_operation_changes_the_state_that_the_next_one_sees() {
    let operations = [
        json!({"op": "add", "path": "/list/-", "value": null}),
        json!({"op": "add", "path": "/list/0", "value": 0}),
        json!({"op": "copy", "from": "/list", "path": "/a~1b"}),
        json!({"op": "remove", "path": "/list/1"}),
        json!({"op": "move", "from": "/old", "path": "/new"}),
        json!({"op": "replace", "path": "/new", "value": 2}),
        json!({"op": "added-later"}),
    ];
    let then =
        |operation: Value| run(&[state(json!({"list": [1], "old": 1})), patch(&operations), patch(&[operation])], &[]);
    breaks(
        &then(json!({"op": "test", "path": "", "value": {"list": [0, null], "a/b": [0, 1.0, null], "new": 2}})),
        &[],
    );
    let misfits = [
        json!({"op": "test", "path": "/new", "value": 1}),
        json!({"op": "remove", "path": "/old"}),
        json!({"op": "add", "path": "/list/3", "value": 1}),
        json!({"op": "add", "path": "/absent/member", "value": 1}),
        json!({"op": "move", "from": "/list", "path": "/list/0"}),
    ];
    for misfit in misfits {
        breaks(&then(misfit), &["patch-does-not-apply"]);
    }
}

#[test]
fn a_patch_is_judged_only_against_a_document_that_is_known() {
    let miss = patch(&[json!({"op": "remove", "path": "/absent"})]);
    breaks(&run(std::slice::from_ref(&miss), &[]), &[]);
    breaks(&run(&[state(json!({})), miss.clone(), miss.clone()], &[]), &["patch-does-not-apply"]);
    breaks(&run(&[state(json!({})), "{".into(), miss], &[]), &["data-not-json"]);

    let activity = |id: &str, replace: bool| {
        let snapshot = json!({"type": "ACTIVITY_SNAPSHOT", "messageId": id, "activityType": "t", "content": {}, "replace": replace});
        let delta = json!({"type": "ACTIVITY_DELTA", "messageId": "a", "activityType": "t", "patch": [{"op": "remove", "path": "/x"}]});
        run(&[snapshot, delta], &[])
    };
    breaks(&activity("a", true), &["patch-does-not-apply"]);
    breaks(&activity("a", false), &[]);
    breaks(&activity("b", true), &[]);
}

#[test]
fn a_state_that_copies_or_moves_blow_up_is_let_go() {
    let doubling = vec![json!({"op": "copy", "from": "", "path": "/-"}); 200];
    let deepening =
        [json!({"op": "add", "path": "/1", "value": []}), json!({"op": "move", "from": "/0", "path": "/0/0"})];
    for operations in [doubling, deepening.iter().cycle().take(20_000).cloned().collect()] {
        let checked = run(&[state(json!([[]])), patch(&operations)], &[]);
        breaks(&checked, &[]);
        assert_eq!((checked.exceeded, checked.transcript.outcome), (None, Outcome::Complete));
    }
}
