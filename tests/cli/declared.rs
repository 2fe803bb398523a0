//! A dialect's file in each command, and `infer`.

use std::fs;

use crate::serving::Listening;
use crate::{Folder, chat, project};

fn with_file(name: &str) -> Folder {
    let folder = Folder::new();
    folder.write("dialects/own.toml", fs::read(project(&format!("tests/declared/files/{name}.toml"))).unwrap());
    folder
}

#[test]
fn what_is_generated_is_checked_and_read_in_the_same_dialect() {
    let folder = with_file("blocks");
    folder.run("generate -d dialects/own.toml --out out").says(0, &[]);
    folder.write("dialects/config.toml", "dialect = \"own.toml\"");
    let failed = folder.run("check out/blocks/text.cut-in-data.sse --config dialects/config.toml -f json");
    failed.says(1, &["blocks/truncated", "--dialect dialects/own.toml"]);
    let adapter = "-d dialects/own.toml -- KIT adapter -d dialects/own.toml";
    folder.run(&format!("reader --fixtures out --case 'blocks/t*' {adapter}")).says(0, &[" 0 failed"]);
    folder.run(&format!("reader --fuzz 300ms --seed 1 {adapter}")).says(0, &[" 0 failed"]);
    folder.run("check out/blocks/text.cut-in-data.sse -d dialects/own.toml --allow 'blocks/trunc*'").says(0, &[]);
    folder.run("reader -- KIT adapter -d dialects/own.toml").says(2, &["give --dialect FILE"]);
}

#[test]
fn its_rules_and_its_schema_are_printed() {
    let folder = with_file("tagged");
    folder.run("rules -d dialects/own.toml").says(0, &["tagged/done-missing", "sse/event-unterminated"]);
    let schema = jsonschema::validator_for(&folder.run("schema dialects/own.toml").json()).unwrap();
    assert!(schema.is_valid(&serde_json::json!({"type": "token", "text": "a"})));
    assert!(!schema.is_valid(&serde_json::json!({"type": "token", "text": 1})));
}

#[test]
fn it_is_served_and_no_path_of_a_request_opens_a_file() {
    let folder = with_file("plain");
    folder.write("other.toml", "format_version = 1\nid = \"other\"\nterminator = \"END\"\nevents.a.text = \"/a\"");
    let server = Listening::start(&folder, "serve -d dialects/own.toml");
    assert!(server.fetch("GET /plain/text", "").1.ends_with("data: END\n\n"));
    assert_eq!(server.fetch("GET /other.toml/text", "").0, "404");
}

#[test]
fn a_file_that_says_too_little_for_a_command_is_told_what_to_add() {
    let folder = with_file("plain");
    folder.run("server http://127.0.0.1:1 -d dialects/own.toml").says(2, &["`[request]`"]);
    let schema = "events.a.schema = { required = [\"n\"], properties.n = { type = \"string\", pattern = \"^b\" } }";
    let strict = format!("format_version = 1\nid = \"a\"\nterminator = \"END\"\nevents.a.text = \"/a\"\n{schema}\n");
    folder.write("strict.toml", &strict).run("generate -d strict.toml --out out").says(2, &["`example`"]);
    folder.write("strict.toml", strict + "events.a.example = { n = \"b\" }");
    folder.run("generate -d strict.toml --out out").says(0, &[]);
    folder.write("wrong.toml", "format_version = 1\nid = \"a\"\ntagg = \"/type\"");
    folder.run("check - -d wrong.toml").says(2, &["wrong.toml, line 3", "did you mean `tag`?"]);
}

#[test]
fn the_schema_for_editors_accepts_every_file() {
    let schema = jsonschema::validator_for(&Folder::new().run("schema dialect").json()).unwrap();
    let files = ["examples/dialects", "tests/declared/files"].map(|folder| fs::read_dir(project(folder)).unwrap());
    let paths = files.into_iter().flatten().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().unwrap() == "toml") {
        let file: serde_json::Value = toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        assert_eq!(schema.validate(&file).map_err(|error| error.to_string()), Ok(()), "{}", path.display());
    }
    assert!(!schema.is_valid(&serde_json::json!({"format_version": 1, "id": "a", "tag": "type"})));
}

/// Each is the answer `Hello, world.`, and its last line or event is its ending.
const CAPTURES: [&str; 8] = [
    "data: {\"type\":\"token\",\"text\":\"Hello,\"}\n\ndata: {\"type\":\"token\",\"text\":\" world.\"}\n\ndata: {\"type\":\"done\",\"text\":\"Hello, world.\"}\n\n",
    "event: go\ndata: {\"id\":\"a1\"}\n\nevent: part\ndata: {\"id\":\"a1\",\"v\":\"Hello,\"}\n\nevent: part\ndata: {\"id\":\"a1\",\"v\":\" world.\"}\n\nevent: bye\ndata: {}\n\n",
    "data: Hello,\n\ndata:  world.\n\ndata: [DONE]\n\n",
    "event: token\ndata: \"Hello,\"\n\nevent: token\ndata: \" world.\"\n\nevent: end\n\n",
    "data: {\"token\":\"Hello,\",\"done\":false}\n\ndata: {\"token\":\" world.\",\"done\":false}\n\ndata: {\"token\":\"\",\"done\":true}\n\n",
    "{\"t\":\"d\",\"piece\":{\"s\":\"Hello\"}}\n{\"t\":\"d\",\"piece\":{\"s\":\",\"}}\n{\"t\":\"d\",\"piece\":{\"s\":\" world.\"}}\n{\"t\":\"z\"}\n",
    "event: chunk\ndata: {\"delta\":\"Hello,\",\"all\":\"Hello,\"}\n\nevent: chunk\ndata: {\"delta\":\" world.\",\"all\":\"Hello, world.\"}\n\nevent: chunk\ndata: {\"is_final\":true}\n\n",
    "event: data\ndata: {\"op\":\"thinking\",\"text\":\"Hm \"}\n\nevent: data\ndata: {\"op\":\"say\",\"text\":\"Hello, world.\"}\n\nevent: close\ndata: bye\n\n",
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

        let end = if capture.starts_with('{') { "\n" } else { "\n\n" };
        let (start, _) = capture.trim_end().rsplit_once(end).unwrap();
        folder.write("cut.sse", format!("{start}{end}")).run("check cut.sse -d draft.toml").says(1, &["/truncated"]);
    }
}

#[test]
fn infer_says_when_it_cannot_help() {
    let folder = Folder::new();
    folder.write("cut.sse", "data: {\"text\":\"a \"}\n\ndata: {\"text\":\"b\"}\n\n");
    folder.run("infer cut.sse").says(1, &["No ending was found", "needs an edit"]);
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
fn the_report_names_the_events_that_the_file_does_not_list() {
    let events = [r#"{"type":"ping"}"#, r#"{"type":"token","text":"Hi"}"#, r#"{"type":"a secret plan"}"#, "[DONE]"];
    let folder = with_file("tagged");
    folder.write("a.sse", events.map(|data| format!("data: {data}\n\n")).concat());
    folder.run("check a.sse -d dialects/own.toml").says(0, &["were not read: `ping`, `…`"]);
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
