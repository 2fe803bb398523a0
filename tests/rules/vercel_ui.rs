//! The AI SDK's UI message stream.

use serde_json::{Value, json};
use streamcert::{Checked, Finish, Outcome};

use crate::{breaks, edited, events};

/// A UI message stream of events with these types, about one part and one call.
fn ui(types: &str) -> Checked {
    let event = |tag: &str| {
        json!({
            "type": tag.trim_end_matches('?'), "id": "t", "delta": "a", "toolCallId": "c", "toolName": "f", "input": {},
            "inputTextDelta": "{\"a\":1}", "output": tag, "preliminary": tag.ends_with('?'), "approvalId": "p",
            "approved": true, "errorText": "e",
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
    breaks(&ui("start-step text-start finish-step text-start text-end finish"), &["block-started-twice"]);
    breaks(&ui("start-step text-start reset-step text-start text-end finish"), &[]);
}

#[test]
fn a_ui_call_is_followed_from_its_input_to_its_result() {
    assert_eq!(ui("tool-input-start tool-input-delta").transcript.tool_calls[0].input, json!({"a": 1}));
    breaks(&ui("tool-output-available finish"), &[]);
    breaks(&ui("start-step tool-output-available finish"), &[]);
    breaks(&ui("start-step tool-output-available tool-input-available finish"), &["result-without-call"]);
    let run = "tool-input-available tool-approval-request tool-approval-response tool-output-available?";
    let turn = ui(&format!("{run} tool-output-available finish")).transcript;
    assert_eq!((turn.pause, &turn.tool_results[0].output), (None, &json!("tool-output-available")));
    assert_eq!(ui("tool-input-available finish").transcript.finish, Some(Finish::ToolCalls));
}

#[test]
fn merged_ui_streams_are_no_retry_and_a_finish_may_be_a_failure() {
    let start = |id| json!({"type": "start", "messageId": id});
    let finish = json!({"type": "finish", "finishReason": "error"});
    let checked = events("vercel-ui", &[start("a"), start("b"), finish, "[DONE]".into()]);
    breaks(&checked, &[]);
    assert_eq!(checked.transcript.outcome, Outcome::Error);
}

fn until_done(chunks: &[Value]) -> Checked {
    events("vercel-ui", &[chunks, &["[DONE]".into()]].concat())
}

fn text(step: &str, id: &str, delta: &str) -> Value {
    json!({"type": format!("text-{step}"), "id": id, "delta": delta})
}

#[test]
fn parts_that_overlap_are_each_whole_in_the_order_of_their_starts() {
    let overlapping = [
        text("start", "a", ""),
        text("start", "b", ""),
        text("start", "c", ""),
        text("delta", "c", "5"),
        text("end", "c", ""),
        text("delta", "b", "3"),
        text("delta", "a", "1"),
        text("delta", "a", "2"),
        text("end", "a", ""),
        text("delta", "b", "4"),
        text("end", "b", ""),
    ];
    let checked = until_done(&overlapping);
    breaks(&checked, &[]);
    assert_eq!(checked.transcript.deltas, ["1", "2", "3", "4", "5"]);
    assert_eq!(events("vercel-ui", &overlapping[..7]).transcript.text, "135", "a cut loses nothing that waited");
}

#[test]
fn a_part_may_span_the_start_of_a_step_and_is_warned_of_past_its_end() {
    breaks(&ui("text-start start-step text-delta text-end finish-step text-start text-end"), &[]);
    let merged = ui("text-start start-step finish-step text-delta text-end");
    breaks(&merged, &["part-outlives-step x2"]);
    assert_eq!(merged.transcript.text, "a");
}

#[test]
fn a_reset_takes_back_its_own_step_only() {
    let step = "start-step text-start text-delta text-end";
    let checked = ui(&format!("{step} finish-step {step} tool-input-start reset-step finish-step finish"));
    breaks(&checked, &[]);
    assert_eq!((&*checked.transcript.text, checked.transcript.tool_calls.len()), ("a", 0));
    breaks(&ui("start-step tool-input-available tool-output-available reset-step tool-input-available"), &[]);
    breaks(&ui("start-step tool-input-start reset-step tool-input-delta"), &["block-not-started"]);
}

#[test]
fn a_result_may_answer_an_earlier_request_unless_it_looks_like_a_wrong_id() {
    let call = json!({"type": "tool-input-available", "toolCallId": "c", "toolName": "f", "input": {}});
    let result = |by_provider: bool| json!({"type": "tool-output-available", "toolCallId": "old", "output": null, "providerExecuted": by_provider});
    breaks(&until_done(&[call.clone(), result(true)]), &[]);
    breaks(&until_done(&[call, result(false)]), &["result-without-call"]);
    breaks(&ui("tool-output-available start-step tool-input-available"), &[]);
}

#[test]
fn an_approval_of_an_earlier_request_comes_before_the_first_step() {
    breaks(&ui("tool-approval-response tool-output-denied start-step"), &[]);
    breaks(&ui("start-step tool-approval-response"), &["approval-without-request"]);
}

#[test]
fn a_call_id_is_free_again_in_the_next_step() {
    let run = "tool-input-start tool-input-delta tool-input-available tool-output-available";
    let checked = ui(&format!("start-step {run} finish-step start-step {run} finish-step"));
    breaks(&checked, &[]);
    assert_eq!(checked.transcript.tool_calls.len(), 2);
    breaks(&ui(&format!("start-step {run} tool-input-available")), &["tool-input-late"]);
    breaks(&ui("tool-input-start start-step tool-input-available"), &["tool-call-split"]);
}

#[test]
fn a_refused_input_need_not_repeat_dynamic() {
    let start = json!({"type": "tool-input-start", "toolCallId": "c", "toolName": "f", "dynamic": true});
    let refused =
        json!({"type": "tool-input-error", "toolCallId": "c", "toolName": "f", "input": "{", "errorText": "e"});
    breaks(&until_done(&[start, refused]), &[]);
}

#[test]
fn optional_members_may_be_absent_but_not_null() {
    let with = |metadata: &str| {
        edited("vercel-ui/text", &[(r#""text-end""#, &format!(r#""text-end","providerMetadata":{metadata}"#))])
    };
    breaks(&with(r#"{"acme":{"id":null}}"#), &[]);
    breaks(&with("null"), &["member-invalid"]);
    breaks(&with(r#"{"acme":1}"#), &["member-invalid"]);
    breaks(&until_done(&[json!({"type": "data-x", "data": null})]), &[]);
    breaks(&until_done(&[json!({"type": "data-x"})]), &["member-missing"]);
    breaks(&edited("vercel-ui/text", &[(r#""stop""#, r#""interrupted""#)]), &[]);
}

#[test]
fn metadata_may_be_any_value_unless_more_is_merged_into_it() {
    let merged = |values: [Value; 2]| {
        until_done(&values.map(|value| json!({"type": "message-metadata", "messageMetadata": value})))
    };
    breaks(&merged([json!("a"), json!(null)]), &[]);
    breaks(&merged([json!({"a": 1}), json!("b")]), &[]);
    breaks(&merged([json!(1), json!({"a": 1})]), &["message-metadata-unmergeable"]);
}
