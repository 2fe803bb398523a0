//! Baselines, selection, shards and the config.

use serde_json::json;

use crate::{Folder, chat};

#[test]
fn only_new_failures_fail_a_run_with_a_baseline() {
    let folder = Folder::new();
    folder.write("all/a", chat("text.done-missing")).write("all/b", chat("text"));
    folder.run("check all --baseline known.json").says(2, &["--write-baseline"]);
    folder.run("check all --baseline known.json --write-baseline").says(0, &["1 failed (1 known)"]);
    folder.run("check all --baseline known.json").says(0, &[]);
    folder.write("all/a", chat("text.role-missing")).run("check all --baseline known.json").says(1, &["role-missing"]);
    folder.write("all/a", chat("text")).run("check all --baseline known.json").says(0, &["now passes"]);
}

#[test]
fn rules_can_be_allowed_denied_and_made_strict() {
    let folder = Folder::new();
    folder.write("error", chat("text.done-missing")).write("warning", chat("text.role-repeated"));
    let runs = [
        ("error", 1),
        ("error --allow openai-chat/done-missing", 0),
        ("error --allow 'done-*'", 0),
        ("error --allow no-such-rule", 2),
        ("warning", 0),
        ("warning --strict", 1),
        ("warning --deny role-repeated", 1),
        ("warning error --case 'w*'", 0),
        ("warning error --exclude error", 0),
    ];
    for (words, status) in runs {
        folder.run(&format!("check {words}")).says(status, &[]);
    }
}

#[test]
fn shards_merge_into_the_whole_run() {
    let folder = Folder::new();
    let run = |words: &str| folder.run(&format!("reader -d sse {words} -- KIT adapter")).says(0, &[]);
    (1..=3).for_each(|shard| drop(run(&format!("--shard {shard}/3 -o {shard}.json"))));
    let merged = folder.run("matrix 1.json 2.json 3.json -f json").says(0, &[]).json();
    assert_eq!(merged["summary"], run("-f json").json()["summary"]);
    folder.run("matrix 1.json 3.json").says(2, &["partial"]);
}

#[test]
fn matrix_shows_what_changed() {
    let folder = Folder::new();
    folder.write("a", chat("text")).run("check a -o before.json");
    folder.write("a", chat("text.done-missing")).run("check a -o after.json");
    folder.run("matrix before.json after.json").says(1, &["changed: a: pass -> fail (openai-chat/done-missing)"]);
    folder.run("matrix a").says(2, &["is not a report"]);
    folder.write("later.json", r#"{"format_version": 2}"#).run("matrix later.json").says(2, &["format_version 2"]);
}

#[test]
fn each_column_of_a_matrix_has_a_heading_of_its_own() {
    let folder = Folder::new();
    for (file, dialect) in [("a", "alia"), ("b", "nxgt")] {
        let cases = json!([{"id": "text", "dialect": dialect, "verdict": "pass"}]);
        let report =
            json!({"format_version": 1, "kit_version": "0", "kind": "server", "subject": "app", "cases": cases});
        folder.write(file, report.to_string());
    }
    folder.run("matrix a b -f markdown").says(0, &["| case | app as alia | app as nxgt |", "| text | pass | pass |"]);
    folder.write("c", chat("text")).run("check c --name nightly -o c.json");
    folder.run("matrix c.json c.json").says(0, &["nightly (1)", "nightly (2)"]);
}

#[test]
fn a_config_is_read_and_its_mistakes_are_named_without_its_secrets() {
    let folder = Folder::new();
    folder.write("a", chat("text.role-repeated"));
    let run = |config: &str| folder.write("config.toml", config).run("check a --config config.toml");
    run("\u{FEFF}strict = true\r\n").says(1, &[]);
    run("[limits]\nline = 10").says(2, &["`line` limit"]);
    run("strict = true\nbasline = 'x'").says(2, &["line 2", "did you mean `baseline`"]);
    run("[app]\nconfirm_tol = {}").says(2, &["did you mean `confirm_tool`"]);
    assert!(!run("headers = \"Bearer secret-key\"").says(2, &["line 1"]).stderr.contains("secret-key"));
}

#[test]
fn another_member_or_event_under_a_known_rule_is_a_new_failure() {
    let sound = std::fs::read_to_string(crate::project("fixtures/anthropic/text.sse")).unwrap();
    let without_usage = sound.replace(r#"null},"usage""#, r#"null},"other""#);
    let without_text = without_usage.replace(r#""text":"17""#, r#""other":"17""#);
    let folder = Folder::new();
    let check = |body: &str| folder.write("a.sse", body).run("check a.sse --baseline known.json");
    folder.write("a.sse", &without_text).run("check a.sse --baseline known.json --write-baseline").says(0, &[]);
    check(&without_usage).says(0, &["1 known"]);
    folder.run("check a.sse --baseline known.json --write-baseline").says(0, &[]);
    assert!(folder.read("known.json").contains("message_delta: usage is missing"));
    check(&without_text).says(1, &["Fix first: anthropic/member-missing"]);

    // An older baseline has only the rule, and knows any way of breaking it.
    let failure = json!({"dialect": "anthropic", "id": "a.sse", "fails": ["anthropic/member-missing"]});
    folder.write("known.json", json!({"format_version": 1, "failures": [failure]}).to_string());
    check(&without_text).says(0, &["1 known"]);
}

#[test]
fn a_baseline_knows_a_file_however_its_path_is_spelled() {
    let folder = Folder::new();
    folder.write("caps/a.sse", chat("text.done-missing"));
    let absolute = format!("'{}'", folder.0.path().join("caps").display());
    let spellings = [&absolute, "caps", "caps/../caps/a.sse"];
    for written in spellings {
        folder.run(&format!("check {written} --baseline known.json --write-baseline")).says(0, &[]);
        let stored = folder.read("known.json");
        assert!(stored.matches(r#""id""#).count() == 1 && stored.contains(r#""id": "caps/"#), "{stored}");
        for read in spellings {
            folder.run(&format!("check {read} --baseline known.json")).says(0, &["1 known"]);
        }
    }
}
