//! Events that a file does not list.

use streamcert::Dialect;

use crate::{check, declared};

const TOKEN: &str = r#"{"type":"token","text":"Hi"}"#;
const DONE: &str = r#"{"type":"done"}"#;

fn dialect(id: &str, events: &str) -> Dialect {
    Dialect::from_toml(&format!("format_version = 1\nid = \"{id}\"\n{events}")).unwrap()
}

fn by_tag() -> Dialect {
    dialect("by-tag", "tag = \"/type\"\nevents.token.text = \"/text\"\nevents.done.ends = true\nevents.oops.error = {}")
}

/// The message of the only finding, if there is one.
fn complaint(dialect: Dialect, body: &str) -> Option<String> {
    let mut findings = check(dialect, body).findings;
    assert!(findings.len() < 2 && findings.iter().all(|found| found.rule.ends_with("/event-unlisted")), "{findings:?}");
    findings.pop().map(|finding| finding.message)
}

fn unnamed(events: &[&str]) -> String {
    events.iter().map(|data| format!("data: {data}\n\n")).collect()
}

#[test]
fn one_that_may_be_the_text_or_a_failure_is_a_finding() {
    for (events, said) in [
        (&[TOKEN, r#"{"type":"tokne","text":"a"}"#, DONE][..], "`tokne` is not listed, and looks like `token`"),
        (&[TOKEN, r#"{"type":"delta","text":"a"}"#, DONE], "`delta` is not listed and may hold a part of the answer"),
        (&[r#"{"type":"piece","text":"a"}"#, DONE], "`piece` is not listed and may hold the answer"),
        (&[r#"{"type":"text_delta","delta":"a"}"#, DONE], "`text_delta` is not listed and may hold the answer"),
        (&[r#"{"type":"error","message":"a"}"#, TOKEN, DONE], "`error` is not listed, and may tell of a failure"),
        (&[TOKEN, r#"{"type":"RunFailed"}"#, DONE], "`RunFailed` is not listed, and may tell"),
        (&[TOKEN, r#"{"type":"status","status":"failed"}"#, DONE], "may tell of a failure"),
        (&[TOKEN, DONE, r#"{"error":{"message":"a"}}"#], "may tell of a failure"),
    ] {
        let message = complaint(by_tag(), &unnamed(events));
        assert!(message.as_ref().is_some_and(|message| message.contains(said)), "{events:?}: {message:?}");
    }
}

#[test]
fn heartbeats_progress_and_failed_steps_are_no_finding() {
    for other in [
        r#"{"type":"ping"}"#,
        r#"{"type":"progress","text":"Searching","error":null}"#,
        r#"{"type":"tool_error","error":"no such city"}"#,
        r#"{"type":"retry","error":"overloaded"}"#,
        r#"{"type":"tokens","input":3}"#,
    ] {
        for events in [&[other, TOKEN, other, DONE][..], &[other, DONE]] {
            assert_eq!(complaint(by_tag(), &unnamed(events)), None, "{events:?}");
        }
    }
    for events in [
        [r#"{"type":"search_failed"}"#, TOKEN, DONE],
        [r#"{"type":"thinking","text":"Hm"}"#, TOKEN, DONE],
        [TOKEN, r#"{"type":"message","text":"Hi"}"#, DONE],
        [r#"{"type":"error"}"#, r#"{"type":"oops"}"#, DONE],
    ] {
        assert_eq!(complaint(by_tag(), &unnamed(&events)), None, "{events:?}");
    }
}

#[test]
fn a_name_that_the_file_mistypes_does_not_pass_with_no_text() {
    let by_name = dialect("by-name", "events.toke.text = \"/text\"\nevents.done.ends = true");
    assert!(complaint(by_name, "event: token\ndata: {\"text\":\"Hi\"}\n\nevent: done\ndata: {}\n\n").is_some());
    let plain = dialect("by-name-plain", "terminator = \"END\"\nevents.chunk = { data = \"text\", text = \"\" }");
    assert!(complaint(plain, "data: Hi\n\ndata: END\n\n").is_some());
    let by_member = dialect("by-member", "terminator = \"END\"\nevents.a = { when = \"/tokne\", text = \"/tokne\" }");
    assert!(complaint(by_member, &unnamed(&[r#"{"id":1,"token":"Hi"}"#, "END"])).is_some());
}

#[test]
fn the_events_that_an_example_leaves_out_are_no_finding() {
    let events = [
        ("RunStarted", "{}"),
        ("ModelRequestStarted", r#"{"model":"m"}"#),
        ("ReasoningStep", r#"{"content":"Hm"}"#),
        ("RunContent", r#"{"content":"Hi"}"#),
        ("ToolCallError", r#"{"error":"no such city"}"#),
        ("RunContentCompleted", r#"{"content":"Hi"}"#),
        ("RunCompleted", "{}"),
    ];
    let body = events.map(|(name, data)| format!("event: {name}\ndata: {data}\n\n")).concat();
    assert_eq!(complaint(declared("examples/dialects/agno.toml"), &body), None);
}
