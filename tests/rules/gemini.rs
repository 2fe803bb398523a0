//! Gemini.

use serde_json::{Value, json};
use streamcert::{Checked, Limit};

use crate::{breaks, edited, events};

/// An event for each of these `functionCall` parts, and then this finish reason.
fn calls(parts: &[Value], reason: &str) -> Checked {
    let event = |call| json!({"candidates": [{"content": {"parts": [{"functionCall": call}]}}]});
    let finish = json!({"candidates": [{"finishReason": reason}]});
    events("gemini", &parts.iter().map(event).chain([finish]).collect::<Vec<_>>())
}

/// One call whose arguments come in these pieces.
fn streamed(pieces: &[Value]) -> Checked {
    let pieces = pieces.iter().map(|piece| json!({"partialArgs": [piece], "willContinue": true}));
    let parts: Vec<_> =
        [json!({"name": "f", "willContinue": true})].into_iter().chain(pieces).chain([json!({})]).collect();
    calls(&parts, "STOP")
}

fn inputs(checked: &Checked) -> Value {
    checked.transcript.tool_calls.iter().map(|call| call.input.clone()).collect()
}

#[test]
fn streamed_arguments_are_assembled_at_their_paths() {
    let checked = streamed(&[
        json!({"jsonPath": "$.stops[0].city", "stringValue": "Os", "willContinue": true}),
        json!({"jsonPath": "$.stops[0].city", "stringValue": "lo", "willContinue": true}),
        json!({"jsonPath": "$.stops[0].city"}),
        json!({"jsonPath": "$.stops[1]['it\\'s \"a.b\"']", "numberValue": 1.5}),
        json!({"jsonPath": "$[\"\\u00e9\"]", "boolValue": false}),
        json!({"jsonPath": "$.a", "nullValue": null}),
        json!({"jsonPath": "$.b", "nullValue": "NULL_VALUE"}),
    ]);
    breaks(&checked, &[]);
    let input = json!({"stops": [{"city": "Oslo"}, {"it's \"a.b\"": 1.5}], "é": false, "a": null, "b": null});
    assert_eq!(inputs(&checked), json!([input]));
}

#[test]
fn a_name_starts_another_call_unless_its_id_is_the_same() {
    let part = |id: &str, text: &str, goes_on: bool| json!({"id": id, "name": "f", "partialArgs": [{"jsonPath": "$.a", "stringValue": text}], "willContinue": goes_on});
    let checked = calls(&[part("1", "x", true), part("1", "y", true), part("2", "z", false)], "STOP");
    breaks(&checked, &[]);
    assert_eq!(inputs(&checked), json!([{"a": "xy"}, {"a": "z"}]));
}

#[test]
fn a_call_may_be_unfinished_if_the_answer_is_cut_off() {
    let open = [json!({"name": "f", "partialArgs": [{"jsonPath": "$.a", "stringValue": "x"}], "willContinue": true})];
    let cut_off = calls(&open, "MAX_TOKENS");
    breaks(&cut_off, &[]);
    assert_eq!(inputs(&cut_off), json!([{"a": "x"}]));
    breaks(&calls(&open, "STOP"), &["tool-call-unfinished"]);
}

#[test]
fn a_piece_without_a_place_is_left_out() {
    for path in ["", "$", "a", "$..a", "$.a.b", "$[0]", "$.b[-1]", "$.b[*]", "$['b", "$.b[4000000000]"] {
        let checked =
            streamed(&[json!({"jsonPath": "$.a", "numberValue": 1}), json!({"jsonPath": path, "numberValue": 2})]);
        breaks(&checked, &["partial-argument-unplaced"]);
        assert_eq!(inputs(&checked), json!([{"a": 1}]), "{path}");
    }
}

#[test]
fn paths_are_held_to_the_limits() {
    let limit =
        |path: String| streamed(&[json!({"jsonPath": path, "boolValue": true})]).exceeded.map(|past| past.limit);
    assert_eq!(limit(format!("${}", ".a".repeat(100_000))), Some(Limit::Depth));
    assert_eq!(limit(format!("$.a{}", "[65535]".repeat(60))), Some(Limit::Content));
}

#[test]
fn bytes_may_be_in_either_alphabet_with_or_without_padding() {
    let signed = |signature| edited("gemini/signed-reasoning", &[("c2lnbmF0dXJl", signature)]);
    for signature in ["", "+/8=", "-_8=", "-_8", "skip_thought_signature_validator"] {
        breaks(&signed(signature), &[]);
    }
    for signature in ["sig_1", "a b", "YQ==YQ=="] {
        breaks(&signed(signature), &["bytes-not-base64"]);
    }
}

#[test]
fn what_protobuf_allows_is_no_error() {
    let with = |member: &str| edited("gemini/text", &[(r#""finishReason""#, &format!(r#"{member},"finishReason""#))]);
    breaks(&with(r#""avgLogprobs":"-Infinity","tokenCount":"3","finishMessage":null,"addedLater":1"#), &[]);
    breaks(&with(r#""safetyRatings":[{"category":"ADDED_LATER"}]"#), &[]);
    breaks(&with(r#""safetyRatings":[{"category":7}]"#), &["metadata-invalid"]);
    breaks(&with(r#""avgLogprobs":"low""#), &["member-invalid"]);
}
