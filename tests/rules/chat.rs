//! The chat dialects.

use serde_json::{Value, json};
use streamcert::{Checked, Outcome};

use crate::{breaks, check, data, edited, events};

fn chunk(id: &str, delta: Value, finish: Option<&str>) -> Value {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
    json!({"id": id, "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]})
}

/// A chat stream of these deltas, with a role first and then this finish reason and `[DONE]`.
fn chat(deltas: &[Value], finish: &str) -> Checked {
    let deltas = [json!({"role": "assistant"})].into_iter().chain(deltas.iter().cloned());
    let ending = [chunk("c", json!({}), Some(finish)), "[DONE]".into()];
    events("openai-chat", &deltas.map(|delta| chunk("c", delta, None)).chain(ending).collect::<Vec<_>>())
}

fn fragment(id: Value, name: Value, arguments: &str) -> Value {
    let function = json!({"name": name, "arguments": arguments});
    json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]})
}

#[test]
fn chat_calls_are_told_apart_without_help_from_the_index_or_the_id() {
    let whole = fragment("a".into(), "f".into(), "{}");
    let twice = chat(&[whole.clone(), whole], "tool_calls");
    breaks(&twice, &["tool-call-index-reused", "tool-call-id-reused"]);
    assert_eq!(twice.transcript.tool_calls.len(), 2);

    let late = chat(&[fragment(().into(), ().into(), "{"), fragment("a".into(), "f".into(), "}")], "tool_calls");
    breaks(&late, &[]);
    let blank = chat(&[fragment("a".into(), "f".into(), "{"), fragment("".into(), "".into(), "}")], "tool_calls");
    breaks(&blank, &[]);
    assert_eq!(late.transcript, blank.transcript);

    let pieces =
        chat(&[fragment("a".into(), "get_".into(), ""), fragment(().into(), "time".into(), "{}")], "tool_calls");
    breaks(&pieces, &["tool-call-header-repeated"]);
    assert_eq!(pieces.transcript.tool_calls[0].name.as_deref(), Some("get_time"));
}

#[test]
fn arguments_that_the_token_limit_cut_are_no_finding() {
    let cut = chat(&[fragment("a".into(), "f".into(), "{\"ci")], "length");
    breaks(&cut, &[]);
    assert_eq!(cut.transcript.tool_calls[0].arguments.as_deref(), Some("{\"ci"));
}

#[test]
fn a_repeated_header_starts_a_call_only_after_whole_arguments() {
    for (first, second) in [("{\"a\":", "{}}"), ("{\"a\":[{}", "{}"), ("{}", " ")] {
        let pieces = [first, second].map(|arguments| fragment("a".into(), "f".into(), arguments));
        assert_eq!(chat(&pieces, "tool_calls").transcript.tool_calls.len(), 1, "{first}");
    }
}

#[test]
fn what_could_still_have_come_is_not_missed_in_a_failed_or_cut_turn() {
    let opening = chunk("c", fragment(().into(), "f".into(), "{}"), None);
    let (error, finish) = (json!({"error": {"code": "x"}}), chunk("c", json!({}), Some("tool_calls")));
    let ends = |ending: &[Value]| events("openai-chat", &[std::slice::from_ref(&opening), ending].concat());
    breaks(&ends(&[]), &["truncated"]);
    breaks(&ends(&[error, "[DONE]".into()]), &[]);
    breaks(&ends(&["[DONE]".into()]), &["role-missing", "tool-call-id-missing", "finish-reason-missing"]);
    breaks(&ends(&[finish]), &["role-missing", "tool-call-id-missing", "done-missing"]);
}

#[test]
fn an_event_that_is_no_chunk_is_judged_by_what_it_may_have_held() {
    let strays = [
        ("event: ping\ndata: {}", "named-event-not-chunk", Outcome::Complete),
        ("data: {\"usage\":{}}", "chunk-unexpected", Outcome::Complete),
        ("data: {}", "chunk-unexpected", Outcome::Broken),
        ("event: error\ndata: {}", "chunk-unexpected", Outcome::Broken),
        ("event: x\ndata: {\"detail\":1}", "chunk-unexpected", Outcome::Broken),
        ("event: x\ndata: {\"object\":\"error\"}", "chunk-unexpected", Outcome::Broken),
        ("data: {\"error\":\"text\"}", "metadata-invalid", Outcome::Error),
    ];
    for (stray, rule, outcome) in strays {
        let checked = edited("openai-chat/text", &[("data: [DONE]", &format!("{stray}\n\ndata: [DONE]"))]);
        breaks(&checked, &[rule]);
        assert_eq!(checked.transcript.outcome, outcome, "{stray}");
    }
    let strict = edited("alia/text", &[("data: [DONE]", "data: {\"usage\":{}}\n\ndata: [DONE]")]);
    assert_eq!(strict.transcript.outcome, Outcome::Broken);
}

#[test]
fn only_a_new_id_with_a_new_role_after_neither_is_a_retry() {
    let (role, text) = (json!({"role": "assistant"}), json!({"content": "a"}));
    let both = json!({"role": "assistant", "content": "a"});
    let restarts = |chunks: [(&str, &Value); 3]| {
        let checked = events("openai-chat", &chunks.map(|(id, delta)| chunk(id, delta.clone(), None)));
        checked.findings.iter().any(|finding| finding.rule.ends_with("restarted"))
    };
    assert!(restarts([("a", &role), ("a", &text), ("b", &role)]));
    assert!(!restarts([("a", &role), ("a", &text), ("b", &text)]));
    assert!(!restarts([("a", &both), ("a", &both), ("b", &both)]));
    assert!(!restarts([("a", &role), ("a", &json!({})), ("b", &role)]));
    assert!(!restarts([("a", &role), ("b", &text), ("c", &role)]));
}

#[test]
fn reasoning_is_content_and_an_empty_delta_is_not() {
    let late = |delta| {
        let mut all = data("openai-chat/text");
        all.insert(all.len() - 1, chunk(all[0]["id"].as_str().unwrap(), delta, None));
        all.iter_mut().filter(|chunk| chunk.is_object()).for_each(|chunk| chunk["created"] = 1.into());
        events("openai-chat", &all)
    };
    breaks(&late(json!({"reasoning": "a"})), &["delta-after-finish"]);
    breaks(&late(json!({"reasoning": ""})), &[]);
    assert_eq!(late(Value::Null).transcript.outcome, Outcome::Complete);
}

#[test]
fn text_is_recovered_from_a_list_of_parts() {
    let parts = json!([{"thinking": [{"text": "Hm."}]}, {"text": "Cold."}]);
    let turn = chat(&[json!({"content": parts})], "stop").transcript;
    assert_eq!((&*turn.text, &*turn.reasoning, turn.outcome), ("Cold.", "Hm.", Outcome::Complete));
}

#[test]
fn a_native_workers_call_may_repeat_its_name() {
    let piece = |arguments| format!("data: {}\n\n", json!({"tool_calls": [{"name": "f", "arguments": arguments}]}));
    let checked = check("workers-ai", &(piece("{") + &piece("}") + "data: [DONE]\n\n"));
    breaks(&checked, &[]);
    assert_eq!(checked.transcript.tool_calls[0].input, json!({}));
}

#[test]
fn a_call_is_not_made_up_from_a_native_fragment_with_no_name() {
    let nameless = check("workers-ai", "data: {\"tool_calls\":[{\"arguments\":\"\"}]}\n\ndata: [DONE]\n\n");
    assert_eq!(nameless.transcript.tool_calls, []);
}

#[test]
fn arguments_are_judged_in_each_choice_that_was_not_cut_off() {
    for (finish, rules) in [("tool_calls", &["tool-arguments-not-json"][..]), ("length", &[])] {
        let mut second = chunk("c", fragment("a".into(), "f".into(), "{"), Some(finish));
        second["choices"][0]["index"] = 1.into();
        second["choices"][0]["delta"]["role"] = "assistant".into();
        let first = chunk("c", json!({"role": "assistant"}), Some("stop"));
        breaks(&events("openai-chat", &[first, second, "[DONE]".into()]), rules);
    }
}

#[test]
fn a_custom_tools_input_is_any_text() {
    let call = json!({"index": 0, "id": "a", "type": "custom", "custom": {"name": "shell", "input": "ls"}});
    let checked = chat(&[json!({"tool_calls": [call]})], "tool_calls");
    breaks(&checked, &[]);
    assert_eq!(checked.transcript.tool_calls[0].input, "ls");
}

#[test]
fn a_role_that_comes_late_leaves_the_choice_that_never_gets_one_to_blame() {
    let of_choice = |index: u64, delta: Value, finish| {
        let mut chunk = chunk("c", delta, finish);
        chunk["choices"][0]["index"] = index.into();
        chunk
    };
    let checked = events(
        "openai-chat",
        &[
            of_choice(0, json!({"content": "a"}), None),
            of_choice(1, json!({"content": "b"}), Some("stop")),
            of_choice(0, json!({"role": "assistant"}), Some("stop")),
            "[DONE]".into(),
        ],
    );
    breaks(&checked, &["role-missing", "role-late"]);
    assert!(checked.findings[0].message.starts_with("choice 1 "), "{:?}", checked.findings[0]);
    assert_eq!(checked.findings[0].line, Some(3));
}
