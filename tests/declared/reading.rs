//! Streams that no generator wrote.

use serde_json::json;
use streamcert::{Dialect, Finish, Outcome};

use crate::{check, declared};

fn file(name: &str) -> Dialect {
    declared(&format!("tests/declared/files/{name}.toml"))
}

fn rules(dialect: Dialect, body: &str) -> Vec<String> {
    check(dialect, body).findings.into_iter().map(|finding| finding.rule).collect()
}

#[test]
fn a_harmless_event_that_is_not_listed_passes_wherever_it_is() {
    let body = "event: a\ndata: {oops\n\nevent: token\ndata: \"Hi\"\n\nevent: close\ndata:\n\nevent: b\ndata: {}\n\n";
    let checked = check(file("named-text"), body);
    assert_eq!(checked.findings, []);
    assert_eq!((checked.transcript.text.as_str(), checked.transcript.outcome), ("Hi", Outcome::Complete));
}

#[test]
fn an_ending_with_no_data_counts_and_is_a_warning_unless_it_is_declared_so() {
    assert_eq!(rules(file("named-text"), "event: token\ndata: \"Hi\"\n\nevent: close\n\n"), ["sse/name-without-data"]);
    let langserve = declared("examples/dialects/langserve.toml");
    let body = "event: metadata\ndata: {}\n\nevent: data\ndata: {\"content\":\"Hi\"}\n\n";
    assert_eq!(rules(langserve, &format!("{body}event: end\n\n")), [""; 0]);
    assert_eq!(rules(langserve, body), ["langserve/truncated"]);
}

#[test]
fn plain_text_is_taken_as_it_is() {
    let checked = check(file("plain"), "data: 17\n\ndata:  \"a\"\ndata: {b\n\ndata: [DONE]\n\ndata: END\n\n");
    assert_eq!(checked.findings, []);
    assert_eq!(checked.transcript.text, "17 \"a\"\n{b[DONE]");
}

#[test]
fn a_schema_is_held_to_in_keywords_that_no_built_in_shape_has() {
    let sources = |urls| format!("data: {{\"type\":\"sources\"{urls}}}\n\ndata: [DONE]\n\n");
    assert_eq!(rules(file("tagged"), &sources(",\"urls\":[1,2]")), [""; 0]);
    assert_eq!(rules(file("tagged"), &sources(",\"urls\":[1,1]")), ["tagged/member-invalid"]);
    assert_eq!(rules(file("tagged"), &sources("")), ["tagged/member-missing"]);
}

#[test]
fn an_extension_keeps_the_rules_of_its_base_and_adds_its_own() {
    let chat = streamcert::generate::Case::named("openai-chat".parse().unwrap(), "text.done-missing").unwrap();
    let body = format!("event: progress\ndata: {{\"percent\":7}}\n\n{}", String::from_utf8(chat.body).unwrap());
    assert_eq!(rules(file("extended"), &body), ["extended/member-invalid", "extended/done-missing"]);
}

#[test]
fn the_dialects_own_words_say_how_a_turn_ended() {
    let ended = |word| {
        let body = format!("event: begin\ndata: {{}}\n\nevent: finished\ndata: {{\"why\":\"{word}\"}}\n\n");
        check(file("blocks"), body).transcript
    };
    assert_eq!(ended("eos").finish, Some(Finish::Stop));
    assert_eq!(ended("budget").finish, Some(Finish::Length));
    assert_eq!(ended("crashed").outcome, Outcome::Error);
}

#[test]
fn a_path_is_parsed_where_an_id_is() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/declared/files/tagged.toml");
    assert_eq!(path.parse::<Dialect>().unwrap(), "tagged".parse().unwrap());
    assert!("no/such.toml".parse::<Dialect>().unwrap_err().to_string().contains("cannot be read"));
}

#[test]
fn an_empty_string_does_not_make_an_event_of_its_kind() {
    let file = "format_version = 1\nid = \"blanks\"\n[events.token]\nwhen = \"/text\"\ntext = \"/text\"\n\
                [events.last]\nwhen = \"/reason\"\nends = true\n";
    let event = |text: &str, reason: &str| format!("data: {{\"text\":\"{text}\",\"reason\":\"{reason}\"}}\n\n");
    let checked = check(Dialect::from_toml(file).unwrap(), event("H", "") + &event("i", "") + &event("", "stop"));
    assert_eq!((checked.findings, checked.transcript.text.as_str()), (vec![], "Hi"));
}

/// A full account of why the innermost node fits no alternative would have 5 to the 30th parts.
#[test]
fn a_recursive_union_is_judged_without_trying_every_path() {
    let node = |kind: &str| {
        let children = json!({"type": "array", "items": {"$ref": "#/definitions/node"}});
        json!({"required": ["kind"], "properties": {"children": children, "kind": {"const": kind}}})
    };
    let drafts = ["http://json-schema.org/draft-06/schema#", "https://json-schema.org/draft/2020-12/schema"];
    for (number, (union, draft)) in ["oneOf", "anyOf"].iter().flat_map(|union| drafts.map(|d| (*union, d))).enumerate()
    {
        let schema = json!({
            "$schema": draft,
            "properties": {"ui": {"$ref": "#/definitions/node"}},
            "definitions": {"node": {union: (["a", "b", "c", "d", "e"].map(node))}},
        });
        let folder = tempfile::tempdir().unwrap();
        let file =
            format!("format_version = 1\nid = \"tree{number}\"\n[events.ui]\nschema = \"ui.json\"\nends = true\n");
        std::fs::write(folder.path().join("ui.json"), schema.to_string()).unwrap();
        std::fs::write(folder.path().join("tree.toml"), file).unwrap();
        let dialect = Dialect::from_file(folder.path().join("tree.toml")).unwrap();
        let findings = |leaf: &str| {
            let tree = (0..30).fold(json!({"kind": leaf}), |tree, _| json!({"kind": "d", "children": [tree]}));
            check(dialect, format!("event: ui\ndata: {}\n\n", json!({"ui": tree}))).findings
        };
        assert_eq!(findings("e"), []);
        let [finding] = &findings("z")[..] else { panic!("not one finding") };
        assert_eq!(finding.rule, format!("tree{number}/member-invalid"));
        assert!(
            finding.message.ends_with("at `#/definitions/node`: the value does not fit its alternatives"),
            "{finding:?}"
        );
    }
}
