//! What release 0.1.0 offered and wrote still works. `tests/released/README.md` describes the files.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use streamcert::generate::{Case, corpus};
use streamcert::{Dialect, Rule};

use crate::mocks::http::free_address;
use crate::{Folder, project};

const RELEASED: &str = "tests/released/0.1.0";

/// A folder with a copy of the released files.
pub(crate) fn released() -> Folder {
    let folder = Folder::new();
    let root = project(RELEASED);
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            folder.write(path.strip_prefix(&root).unwrap().to_str().unwrap(), fs::read(&path).unwrap());
        }
    }
    folder
}

fn lines(name: &str) -> Vec<String> {
    let text = fs::read_to_string(project(RELEASED).join(name)).unwrap();
    assert!(!text.is_empty());
    text.lines().map(str::to_owned).collect()
}

#[track_caller]
fn assert_none_is_gone(released: impl IntoIterator<Item = String>, now: &BTreeSet<String>) {
    let gone: Vec<_> = released.into_iter().filter(|id| !now.contains(id)).collect();
    assert!(gone.is_empty(), "these were released, and are gone: {gone:?}");
}

/// Asserts that `now` has all that `before` has. It may have further members.
#[track_caller]
fn assert_holds(now: &Value, before: &Value, place: &str) {
    match (now, before) {
        (Value::Object(_), Value::Object(members)) => {
            for (name, member) in members {
                assert_holds(&now[name], member, &format!("{place}/{name}"));
            }
        }
        (Value::Array(items), Value::Array(earlier)) if items.len() == earlier.len() => {
            for (index, earlier) in earlier.iter().enumerate() {
                assert_holds(&items[index], earlier, &format!("{place}/{index}"));
            }
        }
        _ => assert_eq!(now, before, "at {place}"),
    }
}

#[test]
fn every_command_and_flag_is_still_taken() {
    let folder = Folder::new();
    for line in lines("flags.txt") {
        match line.strip_suffix(" VALUE") {
            Some(words) => folder.run(words).says(2, &["a value is required"]),
            None => folder.run(&format!("{line} --help")).says(0, &["Usage:"]),
        };
    }
}

#[test]
fn every_rule_id_still_exists() {
    assert_none_is_gone(lines("rules.txt"), &Rule::all().iter().map(|rule| rule.id.clone()).collect());
}

#[test]
fn every_case_is_still_in_the_corpus() {
    assert_none_is_gone(lines("cases.txt"), &Dialect::all().flat_map(corpus).map(|case| case.id()).collect());
}

#[test]
fn every_probe_is_still_run() {
    for line in lines("probes.txt") {
        let (words, ids) = line.split_once(": ").unwrap();
        // A report lists the probes that could not run, too.
        let report = Folder::new().run(&format!("server http://{} -m m -f json {words}", free_address())).json();
        let now = report["cases"].as_array().unwrap().iter().map(|case| case["id"].as_str().unwrap().to_owned());
        assert_none_is_gone(ids.split(' ').map(str::to_owned), &now.collect());
    }
}

#[test]
fn a_report_of_each_kind_opens_whole() {
    let folder = released();
    for kind in ["check", "server", "reader", "tap", "matrix"] {
        let path = format!("reports/{kind}.json");
        let mut before: Value = serde_json::from_str(&folder.read(&path)).unwrap();
        if kind == "matrix" {
            // A matrix is made anew, and bears the version that made it.
            before["kit_version"] = env!("CARGO_PKG_VERSION").into();
        }
        assert_holds(&folder.run(&format!("matrix {path} -f json")).says(1, &[]).json(), &before, &path);
    }
}

#[test]
fn the_config_and_its_baseline_still_apply() {
    let folder = released();
    folder.run("check captures --config config.toml").says(0, &["1 passed, 0 with warnings, 2 failed (2 known)"]);
    folder.run("check captures --config config.toml --write-baseline").says(0, &[]);
    let before = fs::read_to_string(project(RELEASED).join("baseline.json")).unwrap();
    let now = folder.read("baseline.json");
    assert_holds(&serde_json::from_str(&now).unwrap(), &serde_json::from_str(&before).unwrap(), "baseline.json");
}

#[test]
fn the_script_still_gives_its_responses() {
    let folder = released();
    folder.run("generate --scenario script.json -d openai-chat --out made").says(0, &["wrote 3 fixtures"]);
    let report = folder.run("check made -f json").says(1, &[]).json();
    assert_eq!(report["cases"][0]["transcript"]["text"], "Cold today.");
    assert_eq!(report["cases"][1]["transcript"]["tool_calls"][0]["name"], "get_weather");
    assert_eq!(report["cases"][2]["transcript"]["outcome"], "broken");
}

#[test]
fn the_fixtures_open_whole_and_still_judge_a_reader() {
    let folder = released();
    for entry in walkdir::WalkDir::new(project(RELEASED).join("fixtures")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "json") {
            let before = fs::read_to_string(&path).unwrap();
            let case = Case::from_fixture("released", &before, fs::read(path.with_extension("sse")).unwrap()).unwrap();
            let now = serde_json::from_str(&case.to_fixture()).unwrap();
            assert_holds(&now, &serde_json::from_str(&before).unwrap(), &path.to_string_lossy());
        }
    }
    folder.run("reader --fixtures fixtures -- KIT adapter").says(0, &["8 passed"]);
}
