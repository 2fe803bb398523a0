//! `check` on captures as people save them, and on files that are none.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Folder, Ran, chat};

const HEADERS: &str = "Content-Type: text/event-stream\r\nCache-Control: no-cache\r\n\r\n";

fn har(body: &str) -> String {
    let entry = |kind: &str, text: &str| {
        let headers = json!([{"name": "content-type", "value": kind}, {"name": "cache-control", "value": "no-cache"}]);
        json!({"request": {}, "response": {"status": 200, "headers": headers, "content": {"text": text}}})
    };
    format!("{:#}", json!({"log": {"entries": [entry("text/html", "<html>"), entry("text/event-stream", body)]}}))
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{}", text.replace("\r\n", "\n").replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[test]
fn every_way_of_saving_gives_the_result_of_the_clean_body() {
    for body in [chat("unicode"), chat("text.role-missing")] {
        let result = |bytes: &[u8]| {
            let case = Folder::new().write("capture", bytes).run("check capture -f json").json()["cases"][0].take();
            let rules: Vec<Value> = case["findings"].as_array().unwrap().iter().map(|f| f["rule"].clone()).collect();
            (case["dialect"].clone(), case["verdict"].clone(), case["transcript"].clone(), rules)
        };
        let with_head = format!("HTTP/1.1 200 OK\r\n{HEADERS}{body}");
        let saved = [
            format!("HTTP/2 200 \r\n{HEADERS}{body}").into_bytes(),
            format!("HTTP/1.1 100 Continue\r\n\r\n{with_head}").into_bytes(),
            har(&body).into_bytes(),
            har(&body).replace("\"headers\"", "\"removed\"").into_bytes(),
            utf16(&har(&body)),
            utf16(&body),
            utf16(&with_head),
            with_head.into_bytes(),
        ];
        let clean = result(body.as_bytes());
        assert_eq!(clean.0, "openai-chat");
        saved.iter().for_each(|bytes| assert_eq!(result(bytes), clean, "{}", String::from_utf8_lossy(bytes)));
    }
}

#[test]
fn headers_are_judged_where_there_are_some() {
    let saved = format!("HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\n\r\n{}", chat("text"));
    Folder::new().write("a", saved).run("check a").says(1, &["content-type-wrong", "cache-control-missing"]);
}

#[test]
fn a_pipe_is_read_to_its_end() {
    let folder = Folder::new();
    let mut child = folder.command("check -").stdin(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    chat("unicode").as_bytes().chunks(7).for_each(|piece| pipe.write_all(piece).unwrap());
    drop(pipe);
    Ran::from(child.wait_with_output().unwrap()).says(0, &["openai-chat (detected)", "1 passed"]);
}

#[test]
fn a_paste_without_its_final_blank_line_is_told_so() {
    let folder = Folder::new();
    folder.write("a", chat("text").trim_end()).run("check a").says(2, &["its final blank line lost"]);
    folder
        .write("a.sse", chat("text").trim_end())
        .run("check a.sse")
        .says(1, &["only its final blank line is missing"]);
}

#[test]
fn each_bad_file_is_named_and_the_rest_are_checked() {
    let folder = Folder::new();
    folder.write("all/empty.sse", "").write("all/binary.sse", b"\0\xFF").write("all/page.sse", "<html>");
    folder.write("all/plain.sse", "{}").write("all/deep/good.txt", chat("text")).write("all/NOTES.txt", "Some notes.");
    let causes = ["is empty", "is binary", "an HTML", "plain JSON", "cannot be read"];
    let ran = folder.run("check all missing.sse -f json").says(2, &causes);
    assert_eq!(ran.json()["summary"], json!({"pass": 1, "warn": 0, "fail": 4, "skip": 2, "known": 0}));
    folder.run("check all/NOTES.txt").says(1, &["no `data:` line"]);
}

#[test]
fn an_unclear_dialect_names_its_candidates() {
    let folder = Folder::new();
    folder.write("a", "data: [DONE]\n\n").run("check a").says(2, &["cannot tell the dialect", "vercel-ui"]);
    folder.run("check a -d sse").says(0, &[]);
}

#[test]
fn a_folder_search_checks_or_names_all_that_is_in_it() {
    let cut = chat("text.cut-between-events");
    let cassette = json!({"interactions": [{"response": {"body": {"string": cut}}}]});
    let folder = Folder::new();
    folder
        .write("all/good.sse", chat("text"))
        .write("all/good.json", "{}")
        .write("all/cassette.yaml", format!("{cassette:#}"));
    folder.write("all/issue.md", format!("```\n{cut}```\n")).write("all/own.jsonl", "{\"a\":1}\n".repeat(2));
    folder.write("all/docker.log", "{\"log\":\"started\"}\n".repeat(2)).write("all/other.yaml", "interactions: []\n");
    for number in 0..100 {
        folder.write(&format!("all/{number:03}.txt"), "A note.").write(&format!("all/z.x{number}"), "");
    }
    let said = ["issue.md", "seems to hold a stream", "own.jsonl", "docker.log", "other.yaml", "004.txt, and 95 more"];
    let ran = folder.run("check all -f json").says(1, &["all/cassette.yaml", "openai-chat/truncated"]).says(1, &said);
    assert_eq!(ran.json()["summary"], json!({"pass": 1, "warn": 0, "fail": 1, "skip": 12, "known": 0}));
    assert!(!ran.stdout.contains("good.json"));
    folder.write("none/a.md", "A note.").run("check none").says(2, &["holds no capture", "a.md"]);
}

#[test]
fn a_log_of_very_many_lines_is_skipped_without_being_unwrapped() {
    let folder = Folder::new();
    folder.write("all/good.sse", chat("text")).write("all/a.log", "a\n".repeat(500_000));
    folder.run("check all").says(0, &["250000 lines", "1 passed", "1 skipped"]);
    folder
        .write("long.txt", ": ping\n\n".repeat(250_000) + &chat("text"))
        .run("check long.txt -d openai-chat")
        .says(0, &["1 passed"]);
}
