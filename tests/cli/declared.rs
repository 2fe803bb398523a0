//! A dialect's file in each command.

use std::fs;

use crate::mocks::http::Server;
use crate::serving::Listening;
use crate::{Folder, project};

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

#[test]
fn the_report_names_the_events_that_the_file_does_not_list() {
    let events = [r#"{"type":"ping"}"#, r#"{"type":"token","text":"Hi"}"#, r#"{"type":"a secret plan"}"#, "[DONE]"];
    let folder = with_file("tagged");
    folder.write("a.sse", events.map(|data| format!("data: {data}\n\n")).concat());
    folder.run("check a.sse -d dialects/own.toml").says(0, &["were not read: `ping`, `…`"]);
}

#[test]
fn a_file_may_have_the_id_of_a_dialect_that_came_after_dialect_files() {
    for id in ["open-responses", "gemini-interactions", "bedrock-anthropic", "a2a"] {
        let folder = Folder::new();
        folder.write(
            "own.toml",
            format!("format_version = 1\nid = \"{id}\"\nterminator = \"END\"\nevents.message.text = \"/t\""),
        );
        folder.write("a.sse", "data: {\"t\":\"Hi\"}\n\ndata: END\n\n").run("check a.sse -d own.toml").says(0, &[id]);
    }
}

#[test]
fn a_report_says_when_a_cut_cannot_be_seen() {
    let folder = Folder::new();
    folder.write("own.toml", "format_version = 1\nid = \"own\"\nends_at_close = true\nevents.message.text = \"/t\"");
    folder.write("a.sse", "data: {\"t\":\"Hi\"}\n\n").run("check a.sse -d own.toml").says(0, &["cut"]);
}

#[test]
fn check_points_to_the_example_that_fits() {
    let folder = Folder::new();
    let listed = folder.run("example").stdout;
    for id in listed.lines().map(|line| line.split(' ').next().unwrap()) {
        folder.run(&format!("generate -d {id} --out out")).says(0, &[]);
        let body = format!("out/{id}/text.{}", if id == "ai-sdk-4" { "ndjson" } else { "sse" });
        let unaided = folder.run(&format!("check {body}"));
        assert!(format!("{}{}", unaided.stdout, unaided.stderr).contains(&format!("`--dialect {id}`")), "{id}");

        folder.write("copy.toml", folder.run(&format!("example {id}")).stdout);
        for dialect in [id, "copy.toml"] {
            folder.run(&format!("check {body} -d {dialect} --strict")).says(0, &[]);
        }
    }
    folder.run("check out/a2a-0-3/text.sse -d a2a").says(1, &["`--dialect a2a-0-3`"]);
}

#[test]
fn the_prefixes_of_a_format_are_not_taken_for_those_of_a_log() {
    let folder = Folder::new();
    folder.run("generate -d ai-sdk-4 --out out").says(0, &[]);
    folder.write("saved.txt", folder.read("out/ai-sdk-4/tool-run.ndjson"));
    folder.run("check saved.txt -d ai-sdk-4").says(0, &["1 passed"]);
    folder.run("check saved.txt").says(2, &["`--dialect ai-sdk-4`"]);
}

#[test]
fn a_server_that_takes_its_text_back_gets_a_warning() {
    let server = Server::start(|_, responder| {
        let mut events = responder.stream()?;
        for (text, is_done) in [("It", false), ("It is", false), ("Cold.", false), ("Cold.", true)] {
            events.data(serde_json::json!({"role": "assistant", "content": text, "done": is_done}))?;
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        events.end()
    });
    let folder = with_file("cumulative");
    folder.write("own.toml", folder.read("dialects/own.toml") + "[request]\nbody.q = \"{{prompt}}\"");
    folder.run(&format!("server {} -d own.toml --case text", server.url())).says(0, &["cumulative/text-rewritten"]);
}
