//! A stream in the forms that people save and paste gives what the raw stream gives.

use std::fs;

use serde_json::{Value, json};

use super::{Folder, chat, project};

/// What must not depend on the form.
fn result(folder: &Folder, name: &str) -> Value {
    let ran = folder.run(&format!("check '{name}' -f json"));
    let report = ran.json();
    let [case] = &report["cases"].as_array().unwrap()[..] else { panic!("{name} is not one case: {report:#}") };
    let rules: Vec<_> = case["findings"].as_array().unwrap().iter().map(|finding| &finding["rule"]).collect();
    json!({"status": ran.status, "dialect": case["dialect"], "rules": rules, "transcript": case["transcript"]})
}

fn each_line(raw: &str, change: impl Fn(usize, &str) -> String) -> String {
    raw.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
}

fn without_blank_lines(raw: &str) -> String {
    raw.replace("\n\n", "\n")
}

fn chunks(raw: &str) -> Vec<Value> {
    raw.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect()
}

/// The name and the text of a file, for each form of `raw`.
fn forms(raw: &str) -> Vec<(&'static str, String)> {
    let verbose = "*   Trying 127.0.0.1:80...\n> POST /v1 HTTP/1.1\n> Host: localhost\n>\n< HTTP/1.1 200 OK\n\
                   < content-type: text/event-stream\n< cache-control: no-cache\n<\n{ [5 bytes data]\n";
    let stamped = |number: usize, line: &str| format!("2026-01-02T03:04:{:02}.120Z DEBUG [proxy] {line}", number % 60);
    let lines = |values: Vec<Value>| String::from_iter(values.iter().map(|value| format!("{value}\n")));
    let block = each_line(raw, |_, line| format!("        {line}"));
    let response = json!({"status": {"code": 200}, "body": {"string": raw}});
    vec![
        ("verbose.txt", format!("{verbose}{raw}* Connection #0 to host localhost left intact\n")),
        (
            "issue.md",
            format!("It stops early:\n\n```sh\ncurl -N localhost\n```\n\n```text\n{}\n```\nWhy?\n", raw.trim_end()),
        ),
        ("prompt.txt", format!("me@box:~$ curl -N localhost \\\n  -d @body.json\n{raw}me@box:~$ ")),
        ("indented.txt", each_line(raw, |_, line| format!("    {line}"))),
        ("quoted.txt", each_line(raw, |_, line| format!("> {line}").trim_end().to_owned())),
        ("proxy.log", each_line(raw, stamped)),
        (
            "levels.log",
            each_line(raw, |number, line| format!("12:00:01 {} {line}", if number % 5 == 4 { "WARN" } else { "INFO" })),
        ),
        ("code.md", format!("```python\nclass Event:\n    data: dict\n```\n\n```\n{raw}```\n")),
        ("output.txt", format!("Output:\n{}", lines(chunks(raw)))),
        ("dense.log", each_line(&without_blank_lines(raw), stamped)),
        ("dense.txt", without_blank_lines(raw)),
        ("windows.txt", format!("\u{FEFF}{}", without_blank_lines(raw).replace('\n', "\r\n"))),
        ("reply.md", each_line(&format!("```\n{raw}```"), |_, line| format!("> {line}"))),
        ("chunks.jsonl", lines(chunks(raw))),
        ("chunks.json", format!("{:#}", Value::from(chunks(raw)))),
        (
            "cassette.yaml",
            format!("interactions:\n- response:\n    body:\n      string: |+\n{block}    status:\n      code: 200\n"),
        ),
        ("cassette.json", format!("{:#}", json!({"interactions": [{"response": response}]}))),
    ]
}

#[test]
fn each_form_gives_the_result_of_the_raw_stream() {
    let folder = Folder::new();
    for fixture in [
        "openai-chat/parallel-tool-calls",
        "openai-chat/tool-call.tool-call-id-missing",
        "anthropic/reasoning",
        "anthropic/text.message-stop-missing",
        "openai-responses/tool-call",
        "gemini/text",
    ] {
        let raw = fs::read_to_string(project(&format!("fixtures/{fixture}.sse"))).unwrap().replace("\r\n", "\n");
        let expected = result(folder.write("raw.sse", &raw), "raw.sse");
        for (name, text) in forms(&raw) {
            assert_eq!(result(folder.write(name, text), name), expected, "{fixture} as {name}");
        }
    }
}

#[test]
fn the_shared_pastes_give_the_result_of_their_raw_stream() {
    let folder = Folder::new();
    for kind in ["good", "bad"] {
        let Ok(files) = fs::read_dir(project("../shared/pastes").join(kind)) else { return };
        let expected = result(&folder, &format!("{}/{kind}/raw.sse", project("../shared/pastes").display()));
        for path in files.map(|file| file.unwrap().path().display().to_string()) {
            if path.ends_with("bytes-repr.txt") {
                folder.run(&format!("check '{path}'")).says(2, &["`b'…'`"]);
            } else {
                assert_eq!(result(&folder, &path), expected, "{path}");
            }
        }
    }
}

#[test]
fn a_har_gives_the_events_that_chrome_kept_and_passes_over_a_preflight() {
    let raw = chat("text");
    let data = raw.lines().filter_map(|line| line.strip_prefix("data: "));
    let messages: Vec<_> = data.map(|data| json!({"eventName": "message", "eventId": "", "data": data})).collect();
    let response = json!({"status": 200, "content": {"mimeType": "text/event-stream"}});
    let har = json!({"log": {"entries": [
        {"request": {"method": "OPTIONS"}, "response": response},
        {"request": {"method": "GET"}, "response": response, "_eventSourceMessages": messages},
    ]}});
    let folder = Folder::new();
    folder.write("raw.sse", raw).write("chrome.har", har.to_string());
    assert_eq!(result(&folder, "chrome.har"), result(&folder, "raw.sse"));
}

#[test]
fn it_says_what_it_unwrapped_and_points_at_the_line_of_the_file() {
    let folder = Folder::new();
    let raw = chat("tool-call.tool-call-id-missing");
    folder.write("raw.sse", &raw).write("issue.md", format!("Look:\n\n```\n{raw}```\n"));
    folder.run("check issue.md").says(1, &["a Markdown fence"]);
    let line =
        |name: &str| folder.run(&format!("check {name} -f json")).json()["cases"][0]["findings"][0]["line"].as_u64();
    assert_eq!(line("issue.md").unwrap(), line("raw.sse").unwrap() + 3);
}

#[test]
fn a_form_that_is_not_read_is_named_and_is_no_fault_of_the_server() {
    let raw = chat("text");
    let folder = Folder::new();
    for (text, name) in [
        (each_line(&raw, |_, line| format!("b'{line}'")), "`b'…'`"),
        (format!("{raw:?}"), "a quoted string"),
        ("ChatCompletionChunk(id='a', choices=[])\n".repeat(2), "an SDK's objects"),
        ("{'id': 'a', 'choices': []}\n".repeat(2), "dictionaries"),
        ("00000000: 6461 7461 3a20 7b22 6964 223a 2263 6861  data: {\"id\":\"cha\n".to_owned(), "a hex dump"),
    ] {
        folder.write("caps/printed.txt", text).run("check caps/printed.txt").says(2, &[name]);
    }
    folder.write("caps/raw.sse", raw).run("check caps").says(0, &["1 passed", "1 skipped"]);
}

#[test]
fn a_body_and_a_pipe_are_judged_as_they_are() {
    let folder = Folder::new();
    folder.write("dense.sse", without_blank_lines(&chat("text"))).run("check dense.sse").says(1, &["openai-chat"]);
    let piped = |words: &str| {
        let file = fs::File::open(folder.0.path().join("dense.sse")).unwrap();
        super::Ran::from(folder.command(words).stdin(file).output().unwrap())
    };
    piped("check -").says(1, &["--paste"]);
    piped("check --paste -").says(0, &["blank lines lost"]);
}

#[test]
fn nothing_read_is_never_a_pass() {
    let folder = Folder::new();
    folder.write("dense.sse", without_blank_lines(&chat("tool-call.tool-call-id-missing")));
    for dialect in ["", "-d sse", "-d openai-chat"] {
        folder.run(&format!("check dense.sse {dialect} --allow '*'")).says(2, &["no event could be read"]);
    }
    folder.write("quiet.sse", ": ping\n\n").run("check quiet.sse").says(2, &["nothing was tested"]);
}

#[test]
fn lines_of_json_in_no_known_dialect_point_to_infer() {
    let lines = "{\"kind\":\"token\",\"text\":\"Hi\"}\n{\"kind\":\"done\"}\n";
    Folder::new().write("own.ndjson", lines).run("check own.ndjson").says(2, &["streamcert infer"]);
}

#[test]
fn words_after_the_terminator_and_a_second_command_are_not_the_servers() {
    let raw = chat("text");
    let folder = Folder::new();
    folder
        .write("asked.txt", format!("{}\nWhy is it short?\n", raw.trim_end()))
        .run("check asked.txt")
        .says(0, &["1 passed"]);
    folder
        .write("twice.txt", format!("$ curl -N localhost\n{raw}").repeat(2))
        .run("check twice.txt")
        .says(0, &["2 passed"]);
}

#[test]
fn a_cassette_in_a_coding_that_is_not_read_is_no_fault_of_the_server() {
    let headers = "    headers:\n      content-type: [text/event-stream]\n      content-encoding: [zstd]\n";
    let cassette = format!("interactions:\n- response:\n{headers}    body:\n      string: !!binary KLUv/QBY\n");
    Folder::new().write("a.yaml", cassette).run("check a.yaml").says(2, &["compressed with zstd"]);
}
