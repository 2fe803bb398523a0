//! What is generated from a file is read back as it was meant.

use std::collections::BTreeSet;
use std::panic::catch_unwind;

use serde_json::Value;
use streamcert::generate::{Case, Group, corpus};
use streamcert::sse::{Decoder, Item};
use streamcert::{Checked, Dialect, Outcome, Verdict};

use crate::expectation::checker_agrees;
use crate::{check, declared};

fn holds(path: &str, scenarios: &[&str]) {
    let dialect = declared(path);
    let mut cases = corpus(dialect);
    let names: BTreeSet<_> = cases.iter().map(|case| case.name.clone()).collect();
    for name in ["text", "unicode.byte-by-byte", "text.cut-between-events"].iter().chain(scenarios) {
        assert!(names.contains(*name), "{dialect} has no `{name}`");
    }
    cases.retain(|case| case.body.len() < 1 << 20);
    let schema = jsonschema::validator_for(&dialect.schema()).unwrap();
    cases.iter().filter(|case| case.name == "text").for_each(|case| fits(case, &schema));
    cases.extend((0..150).map(|seed| Case::random(dialect, seed)));
    let wrong: Vec<_> =
        cases.iter().filter(|case| catch_unwind(|| checker_agrees(case)).is_err()).map(Case::id).collect();
    assert_eq!(wrong, [""; 0]);
}

fn fits(case: &Case, schema: &jsonschema::Validator) {
    let check = |item: Item<'_>| {
        if let Item::Event(event) = item
            && let Ok(json) = serde_json::from_str::<Value>(event.data)
        {
            assert!(schema.is_valid(&json), "{json}");
        }
    };
    Decoder::default().feed(&case.body, check).unwrap();
}

#[test]
fn events_with_a_tag() {
    holds("tests/declared/files/tagged.toml", &["reasoning", "parallel-tool-calls", "usage", "text.done-missing"]);
}

#[test]
fn data_that_is_plain_text() {
    holds("tests/declared/files/plain.toml", &["whitespace", "error-after-content"]);
}

#[test]
fn data_that_is_a_json_string() {
    holds("tests/declared/files/named-text.toml", &["text.other-events", "text.unknown-event"]);
}

#[test]
fn blocks_and_arguments_in_fragments() {
    holds("tests/declared/files/blocks.toml", &["interleaved-tool-calls", "text.block-not-ended", "length-cut-off"]);
}

#[test]
fn lines_of_json_that_say_no_kind() {
    holds("tests/declared/files/lines.toml", &["failed-tool-run", "error-after-content"]);
}

#[test]
fn events_added_to_a_built_in_dialect() {
    holds("tests/declared/files/extended.toml", &["text.other-events", "text.role-missing"]);
}

#[test]
fn the_examples() {
    holds("examples/dialects/alepha.toml", &["pause-to-confirm"]);
    holds("examples/dialects/langserve.toml", &["usage"]);
    holds("examples/dialects/agno.toml", &["tool-run"]);
}

#[test]
fn events_whose_meaning_depends_on_a_state() {
    holds("examples/dialects/a2a.toml", &["text.request-id-wrong", "error-after-content"]);
    holds("examples/dialects/a2a-0-3.toml", &["text.request-id-wrong", "error-after-content"]);
}

#[test]
fn lines_with_a_prefix() {
    holds("examples/dialects/ai-sdk-4.toml", &["reasoning", "tool-run", "usage"]);
}

#[test]
fn the_model_apis_among_the_examples() {
    holds("examples/dialects/cohere.toml", &["reasoning", "parallel-tool-calls", "usage"]);
    holds("examples/dialects/openai-completions.toml", &["length-cut-off", "usage"]);
}

#[test]
fn text_that_each_event_repeats() {
    holds("tests/declared/files/cumulative.toml", &["text.other-events"]);
}

#[test]
fn alepha_declared_reads_as_alepha_built_in() {
    let file = declared("examples/dialects/alepha.toml");
    let built_in: Dialect = "alepha".parse().unwrap();
    let mut outcomes = Vec::new();
    for case in corpus(built_in) {
        let is_cut = case.rules.iter().any(|rule| rule.ends_with("/truncated"));
        if case.status != 200 || !(matches!(case.group, Group::Legal | Group::Failing) || is_cut) {
            continue;
        }
        let [ours, theirs] = [file, built_in].map(|dialect| check(dialect, &case.body));
        // A file cannot say what only Alepha's own client minds, which is a warning.
        let fails = |checked: &Checked| checked.verdict() == Verdict::Fail;
        assert_eq!(fails(&ours), fails(&theirs), "{}: {:?}", case.name, ours.findings);
        let [ours, theirs] = [ours, theirs].map(|checked| checked.transcript);
        assert_eq!(
            (ours.text, ours.tool_calls, ours.outcome),
            (theirs.text, theirs.tool_calls, theirs.outcome),
            "{}",
            case.name
        );
        outcomes.push(ours.outcome);
    }
    assert!([Outcome::Complete, Outcome::Error, Outcome::Broken].iter().all(|outcome| outcomes.contains(outcome)));
}
