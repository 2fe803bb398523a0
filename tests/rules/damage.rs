//! Adding an unrelated fault never removes a finding.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use streamcert::generate::{Group, corpus};
use streamcert::{Dialect, Limits};

use crate::{bedrock, body, breaks, check, check_within, data, edited, events};

/// Events that break a rule and have nothing to do with any other event of a built-in case.
fn unrelated_faults(dialect: Dialect) -> Vec<Vec<u8>> {
    match dialect.id() {
        "ollama" => {
            let mistyped = json!({"model": 17, "message": {"role": "assistant", "content": ""}, "done": false});
            vec![format!("{mistyped}\n").into(), "a stray line\n".into()]
        }
        // A damaged frame would be a lost event, which may explain another fault.
        "bedrock" => {
            let delta = |text: Value| {
                bedrock::event("contentBlockDelta", &json!({"contentBlockIndex": 77, "delta": {"text": text}}))
            };
            let stop = || bedrock::event("contentBlockStop", &json!({"contentBlockIndex": 77}));
            vec![[delta(json!(17)), stop()].concat(), [delta(json!("")), stop(), stop()].concat()]
        }
        "bedrock-anthropic" => {
            let stop = json!({"type": "content_block_stop", "index": 77});
            vec![bedrock::event("chunk", &json!({"bytes": BASE64_STANDARD.encode(stop.to_string())}))]
        }
        other => unrelated_sse_faults(other).into_iter().map(Vec::from).collect(),
    }
}

fn unrelated_sse_faults(dialect: &str) -> Vec<String> {
    let unnamed = |events: &[Value]| events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>();
    let named = |event: Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    let own = match dialect {
        "anthropic" => vec![named(json!({"type": "content_block_stop", "index": 77}))],
        "openai-responses" | "open-responses" => {
            vec![named(json!({"type": "response.output_text.annotation.added", "output_index": 0}))]
        }
        "gemini" => vec![unnamed(&[json!({"modelVersion": 17})])],
        "openai-chat" | "alia" | "workers-ai" => vec![unnamed(&[json!({"choices": [], "usage": 17})])],
        "vercel-ui" => {
            let [start, end] = ["text-start", "text-end"].map(|tag| json!({"type": tag, "id": "other"}));
            vec![unnamed(&[start.clone(), start, end]), unnamed(&[json!({"type": "file"})])]
        }
        "ag-ui" => vec![
            unnamed(&[json!({"type": "TEXT_MESSAGE_END", "messageId": "other"})]),
            unnamed(&[json!({"type": "CUSTOM"})]),
        ],
        "alepha" => vec![unnamed(&[json!({"type": "novel"})])],
        "nxgt" => vec![named(json!({"type": "thinking-delta", "text": "", "start": false}))],
        _ => Vec::new(),
    };
    own.into_iter().chain(["a stray line\n\n", "data: keep-alive\n\n"].map(str::to_owned)).collect()
}

fn rules(dialect: &str, body: impl AsRef<[u8]>) -> BTreeSet<String> {
    check_within(Limits::default(), dialect, body).findings.into_iter().map(|finding| finding.rule).collect()
}

/// Where each whole message of `body` ends.
fn message_ends(dialect: Dialect, body: &[u8]) -> Vec<usize> {
    let line_ends = || {
        let mut end = 0;
        body.split_inclusive(|byte| *byte == b'\n').filter_map(move |line| {
            end += line.len();
            (line.starts_with(b"{") && line.ends_with(b"}\n")).then_some(end)
        })
    };
    let frame_end = |start: &usize| {
        let prelude = body.get(*start..start + 12)?;
        let is_sound = crc32fast::hash(&prelude[..8]).to_be_bytes() == prelude[8..];
        let length = u32::from_be_bytes(*prelude.first_chunk()?) as usize;
        // A length that leaves no room for headers is the fault, and no frame starts after it.
        Some(start + length).filter(|end| is_sound && length > 16 && *end <= body.len())
    };
    match dialect.extension() {
        "sse" => memchr::memmem::find_iter(body, b"\n\n").map(|at| at + 2).collect(),
        "ndjson" => line_ends().collect(),
        "eventstream" => std::iter::successors(frame_end(&0), frame_end).collect(),
        other => panic!("this test does not know the wire {other}"),
    }
}

#[test]
fn an_unrelated_fault_in_any_place_removes_no_finding() {
    let mut with_both = BTreeMap::new();
    for dialect in Dialect::all() {
        let faults = unrelated_faults(dialect);
        let faulty = corpus(dialect).into_iter().filter(|case| case.group != Group::Legal && case.body.len() < 20_000);
        for case in faulty {
            let alone = rules(dialect.id(), &case.body);
            // Between whole messages, and after the first.
            let mut places = message_ends(dialect, &case.body);
            places.pop();
            for place in places {
                let (before, after) = case.body.split_at(place);
                for fault in &faults {
                    let both = rules(dialect.id(), [before, fault, after].concat());
                    let fault = fault.escape_ascii();
                    assert!(both.is_superset(&alone), "{} with {fault} at {place}: {both:?}", case.id());
                    *with_both.entry(dialect.extension()).or_default() +=
                        usize::from(!alone.is_empty() && both.len() > alone.len());
                }
            }
        }
    }
    for (wire, fewest) in [("sse", 2000), ("ndjson", 100), ("eventstream", 100)] {
        assert!(with_both.get(wire) > Some(&fewest), "{with_both:?}");
    }
}

#[test]
fn an_unreadable_event_explains_only_what_it_could_have_held() {
    let stream = |events: &[&str]| {
        let event = |words: &&str| match words.split_once(' ') {
            Some((tag, id)) => format!("data: {}\n\n", json!({"type": tag, "id": id, "delta": "x"})),
            None => format!("data: {words}\n\n"),
        };
        rules("vercel-ui", events.iter().map(event).collect::<String>()).into_iter().collect::<Vec<_>>()
    };
    let lost = "{";
    assert_eq!(stream(&[lost, "text-delta a", "text-end a", "[DONE]"]), ["vercel-ui/data-not-json"]);
    assert_eq!(stream(&["text-start a", lost, "finish -", "[DONE]"]), ["vercel-ui/data-not-json"]);
    assert_eq!(
        stream(&[lost, "text-start a", "text-delta b", "finish -", "[DONE]"]),
        ["vercel-ui/block-not-ended", "vercel-ui/block-not-started", "vercel-ui/data-not-json"]
    );
}

#[test]
fn an_event_that_was_lost_before_the_turn_began_explains_nothing_in_it() {
    let faulty = [
        ("openai-responses", "tool-call.final-output-empty", "done-differs x2"),
        ("anthropic", "tool-call.block-index-gap", "block-index-gap"),
        ("nxgt", "tool-run.step-skipped", "step-number"),
    ];
    for (dialect, name, rule) in faulty {
        let checked = check(dialect, &format!("data: {{\n\n{}", body(&format!("{dialect}/{name}"))));
        breaks(&checked, &["data-not-json", rule]);
    }
}

#[test]
fn one_wrong_member_is_one_finding() {
    breaks(&edited("anthropic/text", &[("\"end_turn\"", "17")]), &["member-invalid"]);
    let first_index = (r#"[{"index":0,"id""#, r#"[{"index":null,"id""#);
    breaks(&edited("openai-chat/interleaved-tool-calls", &[first_index]), &["member-invalid"]);
    breaks(&edited("openai-chat/interleaved-tool-calls", &[("\"call_2\"", "call_2")]), &["data-not-json"]);
    breaks(&edited("anthropic/citation", &[("\"msg_1\"", "msg_1")]), &["data-not-json"]);
    let mut response = data("openai-responses/text");
    response.last_mut().unwrap()["response"]["output"][0]["content"][0]["text"] = json!(17);
    breaks(&events("openai-responses", &response), &["member-invalid"]);
}

#[test]
fn late_content_is_found_beside_that_of_another_choice() {
    let mut chunks = data("openai-chat/several-choices");
    let last = chunks.len() - 2;
    let late = |index: u64| json!({"index": index, "delta": {"content": "x"}, "finish_reason": null});
    let mut both = chunks[last].clone();
    both["choices"] = json!([late(0), late(1)]);
    chunks.insert(last, both);
    breaks(&events("openai-chat", &chunks), &["delta-after-finish"]);
}

#[test]
fn a_lost_first_chunk_explains_a_missing_role_past_a_named_event() {
    let rest = body("alia/text").splitn(3, "\n\n").last().unwrap().to_owned();
    breaks(&check("alia", &format!("data: {{\n\nevent: alia.title\ndata: {{}}\n\n{rest}")), &["data-not-json"]);
}
