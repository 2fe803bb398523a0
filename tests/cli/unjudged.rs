//! Realtime and legacy completions are named, and not judged as the dialects that they are like.

use std::io::Read;

use serde_json::{Value, json};

use crate::mocks::http::Server;
use crate::serving::Listening;
use crate::{Folder, chat, project};

const LEGACY: &str = "the legacy Completions API";
const REALTIME: &str = "Realtime API";

fn legacy() -> String {
    let chunk = |text, finish: Value| {
        let choice = json!({"text": text, "index": 0, "logprobs": null, "finish_reason": finish});
        json!({"id": "cmpl-1", "object": "text_completion", "created": 1, "model": "m", "choices": [choice]})
    };
    format!("data: {}\n\ndata: {}\n\ndata: [DONE]\n\n", chunk("It is", Value::Null), chunk(" cold.", "stop".into()))
}

/// Two turns, with each event between `before` and `after`.
fn realtime(before: &str, after: &str) -> String {
    let response = |status| json!({"object": "realtime.response", "id": "resp_1", "status": status, "output": []});
    let turn = [
        json!({"type": "response.created", "event_id": "e1", "response": response("in_progress")}),
        json!({
            "type": "response.output_text.delta", "event_id": "e2", "response_id": "resp_1", "item_id": "item_1",
            "output_index": 0, "content_index": 0, "delta": "Hello.",
        }),
        json!({"type": "response.done", "event_id": "e3", "response": response("completed")}),
    ];
    let opening = json!({"type": "session.created", "event_id": "e0", "session": {"object": "realtime.session"}});
    [&[opening][..], &turn, &turn].concat().iter().map(|event| format!("{before}{event}{after}")).collect()
}

fn har(path: &str, body: &str) -> String {
    let request = json!({"method": "POST", "url": format!("http://host{path}")});
    let response = json!({"status": 200, "content": {"mimeType": "text/event-stream", "text": body}});
    json!({"log": {"entries": [{"request": request, "response": response}]}}).to_string()
}

#[test]
fn check_names_the_format_however_it_was_saved() {
    let interaction = json!({
        "request": {"method": "POST", "uri": "http://host/v1/completions"},
        "response": {"status": {"code": 200}, "body": {"string": legacy()}},
    });
    let captures = [
        ("a.sse", legacy(), LEGACY),
        ("a.har", har("/v1/completions", &legacy()), LEGACY),
        ("a.json", json!({"interactions": [interaction]}).to_string(), LEGACY),
        ("a.txt --paste", format!("```\n{}```\n", legacy().repeat(2).replace("\n\n", "\n")), LEGACY),
        ("b.sse", realtime("data: ", "\n\n"), REALTIME),
        ("b.ndjson", realtime("", "\n"), REALTIME),
        ("b.txt", realtime("", "\n"), REALTIME),
        ("b.txt --paste", realtime("", "\n"), REALTIME),
        ("b.log --paste", realtime("2026-01-02T03:04:05Z INFO data: ", "\n"), REALTIME),
    ];
    for (words, text, name) in captures {
        let folder = Folder::new();
        folder.write(words.split(' ').next().unwrap(), text);
        let report = folder.run(&format!("check {words} --format json")).says(2, &[name, "does not judge"]).json();
        assert_eq!((&report["cases"][0]["findings"], &report["cases"][1]), (&json!([]), &Value::Null), "{words}");
    }
}

#[test]
fn it_is_judged_when_the_user_or_the_endpoint_says_what_it_should_be() {
    let folder = Folder::new();
    folder.write("a.sse", legacy()).write("a.har", har("/v1/chat/completions", &legacy()));
    folder.run("check a.sse --dialect openai-chat").says(1, &["openai-chat/"]);
    folder.run("check a.har").says(1, &["openai-chat/"]);
    folder.write("chat.har", har("/v1/completions", &chat("text")));
    folder.run("check chat.har").says(0, &["openai-chat"]);
}

#[test]
fn it_leaves_the_verdict_to_the_other_captures() {
    let folder = Folder::new();
    folder.write("a.sse", legacy()).write("b.sse", chat("text"));
    folder.run("check .").says(0, &[LEGACY, "1 passed", "1 skipped"]);
}

#[test]
fn tap_and_server_name_it() {
    let server = Server::start(|_, responder| {
        let mut events = responder.stream()?;
        events.write(legacy().as_bytes())?;
        events.end()
    });
    let folder = Folder::new();
    let mut tap = Listening::start(&folder, &format!("tap {}", server.url()));
    tap.open("POST /v1/completions", r#"{"stream":true}"#).1.read_to_end(&mut Vec::new()).unwrap();
    let line = tap.line();
    assert!(line.trim().starts_with("skip") && line.contains(LEGACY), "{line}");

    let certify = |rest: &str| folder.run(&format!("server -m m --case text {}{rest}", server.url()));
    certify("/v1/completions").says(2, &[LEGACY]);
    certify("/v1/realtime?model=m").says(2, &[REALTIME]);
    certify("/v1/completions --dialect openai-chat").says(1, &["openai-chat/"]);
}

#[test]
#[ignore = "it needs ../shared; .ci/run gives --ignored"]
fn the_chatgpt_backends_streams_are_still_responses() {
    let recordings = project("../shared/newer-recordings/chatgpt-backend");
    let report = Folder::new().run(&format!("check '{}' --format json", recordings.display())).json();
    let dialects = Vec::from_iter(report["cases"].as_array().unwrap().iter().map(|case| &case["dialect"]));
    assert_eq!(dialects, ["openai-responses"; 2]);
}

#[test]
#[ignore = "it needs ../shared; .ci/run gives --ignored"]
fn another_family_on_bedrock_has_only_its_frames_judged() {
    let mut nova = std::fs::read(project("../shared/newer-recordings/bedrock-invoke/4d8a076a9a.eventstream")).unwrap();
    let folder = Folder::new();
    folder.write("a", &nova).run("check a").says(0, &["only the framing was judged", "family of models"]);
    folder.run("check a -d bedrock-anthropic").says(1, &["leave out --dialect"]);
    nova[200] ^= 1;
    folder.write("a", &nova).run("check a").says(1, &["eventstream/message-checksum-wrong"]);
}

#[test]
fn a_clients_stream_from_bedrock_is_not_judged_as_its_usual_dialect() {
    let capture = project("fixtures/bedrock-anthropic/text.eventstream");
    let ran = Folder::new().run(&format!("check '{}' --for claude-code", capture.display()));
    assert!(
        ran.stdout.contains("no stream is in a dialect that") && ran.stdout.contains(" 0 failed"),
        "{}",
        ran.stdout
    );
}
