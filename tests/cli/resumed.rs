//! `check` on a stream that was resumed with `starting_after` or `last_event_id`.

use std::fs;

use serde_json::{Value, json};
use streamcert::Checker;

use crate::{Folder, project};

const START_MISSING: &str = "openai-responses/start-missing";

fn events(scenario: &str) -> Vec<String> {
    let body = fs::read_to_string(project(&format!("fixtures/openai-responses/{scenario}.sse"))).unwrap();
    body.split_inclusive("\n\n").map(str::to_owned).collect()
}

/// The events from the first that holds `text`.
fn from(scenario: &str, text: &str) -> Vec<String> {
    events(scenario).into_iter().skip_while(|event| !event.contains(text)).collect()
}

fn check(capture: &str) -> Value {
    Folder::new().write("a", capture).run("check a -f json").json()["cases"][0].take()
}

fn rules(capture: &str) -> Vec<Value> {
    check(capture)["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].clone()).collect()
}

#[test]
fn a_stream_may_be_resumed_after_any_event() {
    let folder = Folder::new();
    let mut count = 0;
    for scenario in [
        "text",
        "citation",
        "reasoning",
        "signed-reasoning",
        "server-tool",
        "parallel-tool-calls",
        "interleaved-tool-calls",
        "length-cut-off",
        "error-after-content",
    ] {
        let events = events(scenario);
        for first in 2..events.len() {
            folder.write(&format!("all/{scenario}-{first}.sse"), events[first..].concat());
            count += 1;
        }
    }
    let report = folder.run("check all -f json").json();
    for case in report["cases"].as_array().unwrap() {
        assert_eq!((&case["dialect"], &case["verdict"]), (&json!("openai-responses"), &json!("pass")), "{case}");
        assert_ne!(case["transcript"]["outcome"], "broken", "{case}");
    }
    assert_eq!(report["summary"]["pass"], count);
}

#[test]
fn the_transcript_has_the_text_that_came_and_each_call_that_ended() {
    let whole = check(&events("text").concat())["transcript"]["text"].take();
    let whole = whole.as_str().unwrap();
    assert_eq!(check(&from("text", "\"17\"").concat())["transcript"]["text"], whole[whole.find("17").unwrap()..]);

    let calls = |events: Vec<String>| check(&events.concat())["transcript"]["tool_calls"].take();
    let resumed = calls(from("parallel-tool-calls", "function_call_arguments.done"));
    assert_eq!(resumed.as_array().unwrap().len(), 2);
    assert_eq!(resumed, calls(events("parallel-tool-calls")));
}

#[test]
fn a_stream_that_dropped_its_first_event_is_not_resumed() {
    assert_eq!(rules(&events("text")[1..].concat()), [START_MISSING]);
    let counted_from_one = events("text")[1].replace("\"sequence_number\":1", "\"sequence_number\":2");
    assert!(rules(&counted_from_one).contains(&START_MISSING.into()));
}

#[test]
fn what_comes_after_the_resumption_is_still_judged() {
    let changed = from("text", "\"17\"").concat().replace("\"17\"", "\"18\"");
    assert_eq!(rules(&changed), ["openai-responses/done-differs"]);

    let mut lacks_second_start = from("parallel-tool-calls", "output_item.added");
    lacks_second_start.retain(|event| !(event.contains("output_item.added") && event.contains("\"output_index\":1")));
    assert_eq!(rules(&lacks_second_start.concat()), ["openai-responses/block-not-started"]);
}

#[test]
fn the_answer_to_a_new_request_must_have_its_start() {
    let rest = from("text", "output_item.added").concat();
    let har = |method| {
        let response = json!({"status": 200, "content": {"text": rest}});
        json!({"log": {"entries": [{"request": {"method": method}, "response": response}]}}).to_string()
    };
    assert_eq!(check(&har("GET"))["verdict"], "pass");
    assert_eq!(rules(&har("POST")), [START_MISSING]);

    let mut checker = Checker::new("openai-responses".parse().unwrap());
    checker.feed(rest.as_bytes());
    assert_eq!(json!(checker.finish().findings)[0]["rule"], START_MISSING);
}

#[test]
fn the_row_says_that_the_start_was_not_judged() {
    let notes = |events: Vec<String>| check(&events.concat())["notes"].to_string();
    assert!(notes(from("text", "output_item.added")).contains("its start was not judged"));
    assert!(!notes(events("text")).contains("start"));
}

#[test]
fn an_interaction_may_be_resumed_after_any_event() {
    let folder = Folder::new();
    for scenario in ["text", "reasoning", "parallel-tool-calls"] {
        let body = fs::read_to_string(project(&format!("fixtures/gemini-interactions/{scenario}.sse"))).unwrap();
        let events = Vec::from_iter(body.split_inclusive("\n\n"));
        for first in 1..events.len() - 1 {
            let rest = events[first..].concat();
            folder.write(&format!("dropped/{scenario}-{first}.sse"), &rest);
            folder.write(
                &format!("resumed/{scenario}-{first}.sse"),
                rest.replacen("data: {", "data: {\"event_id\":\"7\",", 1),
            );
        }
    }
    folder.run("check resumed -d gemini-interactions --strict").says(0, &["its start was not judged"]);
    let summary = folder.run("check dropped -d gemini-interactions --strict -f json").json()["summary"].take();
    assert_eq!(summary["pass"], 0);
}
