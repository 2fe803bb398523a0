//! `infer`, and where `check` points to it.

use crate::{Folder, chat};

/// Each is the answer `Hello, world.`, and its last line or event is its ending.
const CAPTURES: [&str; 17] = [
    "data: {\"type\":\"token\",\"text\":\"Hello,\"}\n\ndata: {\"type\":\"token\",\"text\":\" world.\"}\n\ndata: {\"type\":\"done\",\"text\":\"Hello, world.\"}\n\n",
    "event: go\ndata: {\"id\":\"a1\"}\n\nevent: part\ndata: {\"id\":\"a1\",\"v\":\"Hello,\"}\n\nevent: part\ndata: {\"id\":\"a1\",\"v\":\" world.\"}\n\nevent: bye\ndata: {}\n\n",
    "data: Hello,\n\ndata:  world.\n\ndata: [DONE]\n\n",
    "event: token\ndata: \"Hello,\"\n\nevent: token\ndata: \" world.\"\n\nevent: end\n\n",
    "data: {\"token\":\"Hello,\",\"done\":false}\n\ndata: {\"token\":\" world.\",\"done\":false}\n\ndata: {\"token\":\"\",\"done\":true}\n\n",
    "{\"t\":\"d\",\"piece\":{\"s\":\"Hello\"}}\n{\"t\":\"d\",\"piece\":{\"s\":\",\"}}\n{\"t\":\"d\",\"piece\":{\"s\":\" world.\"}}\n{\"t\":\"z\"}\n",
    "event: chunk\ndata: {\"delta\":\"Hello,\",\"all\":\"Hello,\"}\n\nevent: chunk\ndata: {\"delta\":\" world.\",\"all\":\"Hello, world.\"}\n\nevent: chunk\ndata: {\"is_final\":true}\n\n",
    "event: data\ndata: {\"op\":\"thinking\",\"text\":\"Hm \"}\n\nevent: data\ndata: {\"op\":\"say\",\"text\":\"Hello, world.\"}\n\nevent: close\ndata: bye\n\n",
    "data: {\"text\":\"Hello\"}\n\ndata: {\"text\":\"Hello, wo\"}\n\ndata: {\"text\":\"Hello, world.\"}\n\ndata: [DONE]\n\n",
    "f:{\"messageId\":\"m\"}\n0:\"Hello,\"\n0:\" world.\"\nd:{\"finishReason\":\"stop\"}\n",
    "data: {\"role\":\"tool\",\"content\":\"It is 4 degrees there.\"}\n\ndata: {\"role\":\"assistant\",\"content\":\"Hello,\"}\n\ndata: {\"role\":\"assistant\",\"content\":\" world.\"}\n\ndata: [DONE]\n\n",
    "data: {\"state\":\"running\",\"text\":\"Hello,\"}\n\ndata: {\"state\":\"running\",\"text\":\" world.\"}\n\ndata: {\"state\":\"completed\",\"text\":\"Hello, world.\"}\n\n",
    "data: {\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{\"delta\":\"Hello,\"}}\n\ndata: {\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{\"delta\":\" world.\"}}\n\ndata: {\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{\"done\":true}}\n\n",
    "data: {\"node\":\"agent\",\"v\":\"Hello,\"}\n\ndata: {\"node\":\"tools\",\"v\":\"It is 4 degrees.\"}\n\ndata: {\"node\":\"agent\",\"v\":\" world.\"}\n\ndata: [DONE]\n\n",
    "data: {\"answer\":\"Hello,\",\"end\":false}\n\ndata: {\"answer\":\" world.\",\"end\":false}\n\ndata: {\"answer\":\"Hello, world.\",\"end\":true}\n\n",
    "data: {\"code\":0,\"data\":{\"answer\":\"Hello\"}}\n\ndata: {\"code\":0,\"data\":{\"answer\":\"Hello, world.\"}}\n\ndata: {\"code\":0,\"data\":true}\n\n",
    "data: {\"text\":\"Hello,\",\"error_code\":0}\n\ndata: {\"text\":\" world.\",\"error_code\":0}\n\ndata: [DONE]\n\n",
];

#[test]
fn a_draft_reads_the_text_and_the_ending_with_no_edit() {
    for capture in CAPTURES {
        let folder = Folder::new();
        let draft = folder.write("whole.sse", capture).run("infer whole.sse").says(0, &["# guess"]).stdout;
        assert!(!draft.contains("Hello"), "{draft}");
        let report = folder.write("draft.toml", &draft).run("check whole.sse -d draft.toml -f json").json();
        let case = &report["cases"][0];
        let read = [&case["verdict"], &case["transcript"]["text"], &case["transcript"]["outcome"]];
        assert_eq!(read, ["pass", "Hello, world.", "complete"], "{draft}");

        let end = if capture.ends_with("\n\n") { "\n\n" } else { "\n" };
        let (start, _) = capture.trim_end().rsplit_once(end).unwrap();
        folder.write("cut.sse", format!("{start}{end}")).run("check cut.sse -d draft.toml").says(1, &["/truncated"]);
    }
}

#[test]
fn infer_says_when_it_cannot_help() {
    let folder = Folder::new();
    folder.write("cut.sse", "data: {\"text\":\"a \"}\n\ndata: {\"text\":\"b\"}\n\n");
    folder.run("infer cut.sse").says(0, &["ends_at_close = true", "cut"]);
    folder.write("ending.sse", "event: done\ndata: {\"reason\": \"stop\"}\n\n");
    assert!(!folder.run("infer ending.sse").stdout.contains("text = \"/reason\""));
    folder.write("page.txt", "<html>").run("infer page.txt").says(2, &["no events"]);
    folder.write("chat.sse", chat("text")).run("infer chat.sse").says(0, &["extends = \"openai-chat\""]);
}

#[test]
fn check_points_to_infer_only_for_json_in_no_known_dialect() {
    let folder = Folder::new();
    folder.write("json.sse", CAPTURES[1]).run("check json.sse").says(0, &["streamcert infer"]);
    folder.write("text.sse", CAPTURES[2]);
    for words in ["check text.sse -d sse", "check json.sse -d sse"] {
        assert!(!folder.run(words).stdout.contains("infer"));
    }
}

#[test]
fn a_format_that_only_looks_like_a_built_in_one_is_pointed_to_infer() {
    let events =
        [r#"{"type":"start"}"#, r#"{"type":"text-delta","text":"Hi there"}"#, r#"{"type":"finish"}"#, "[DONE]"];
    let folder = Folder::new();
    folder.write("own.sse", events.map(|data| format!("data: {data}\n\n")).concat());
    folder.run("check own.sse").says(1, &["if the format is your own"]);
    folder.run("infer own.sse").says(0, &["# If you only add events to"]);
}

#[test]
fn a_draft_reads_a_capture_with_blank_members_or_a_plain_heartbeat() {
    let blanks = [r#"{"text":"Hello, ","error":""}"#, r#"{"text":"world.","error":""}"#, "[DONE]"];
    let heartbeat = [r#"{"type":"token","text":"Hello, world."}"#, "ping", r#"{"type":"done"}"#];
    for events in [blanks, heartbeat] {
        let folder = Folder::new();
        folder.write("own.sse", events.map(|data| format!("data: {data}\n\n")).concat());
        let draft = folder.run("infer own.sse").stdout;
        let report = folder.write("draft.toml", &draft).run("check own.sse -d draft.toml -f json").json();
        let turn = &report["cases"][0]["transcript"];
        assert_eq!([&turn["text"], &turn["outcome"]], ["Hello, world.", "complete"], "{draft}");
    }
}

#[test]
fn a_draft_of_a_long_capture_has_the_rare_events_from_its_middle() {
    let tokens: String = (0..20_000)
        .map(|number| format!("{}\n", serde_json::json!({"type": "token", "text": format!("{number} ")})))
        .collect();
    let call = r#"{"type":"tool_call","id":"1","name":"f","args":{}}
{"type":"tool_result","id":"1","output":2}"#;
    let folder = Folder::new();
    folder.write("long.ndjson", format!("{tokens}{call}\n{tokens}{{\"type\":\"done\"}}\n"));
    folder.run("infer long.ndjson").says(0, &["result = {", "1 call(s); the outcome is complete"]);
}

#[test]
fn infer_says_when_the_answer_may_be_a_tools_output() {
    let warns = |events: &[&str], words: &str| {
        let folder = Folder::new();
        folder.write("own.sse", String::from_iter(events.iter().map(|data| format!("data: {data}\n\n"))));
        let warnings = folder.run("infer own.sse").stderr;
        assert!(warnings.contains(words), "{warnings}");
    };
    warns(&[r#"{"type":"tool_output","content":"It is 4 degrees."}"#, r#"{"type":"done"}"#], "was not taken for one");
    let stages = [r#"{"stage":"search","text":"4 degrees"}"#, r#"{"stage":"answer","text":"It is cold."}"#, "[DONE]"];
    warns(&stages, "differ in `/stage`");
}
