//! Conditions, repeated text, an ending that is only the close, prefixes and envelopes, on streams that no generator wrote.

use serde_json::{Value, json};
use streamcert::{Checked, Dialect, Finish, Outcome};

use crate::{check, declared};

fn read(dialect: Dialect, events: &[Value]) -> Checked {
    check(dialect, String::from_iter(events.iter().map(|event| format!("data: {event}\n\n"))))
}

fn rules(checked: &Checked) -> Vec<&str> {
    checked.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

fn cumulative(events: &[(&str, &str, bool)]) -> Checked {
    let events = events.iter().map(|(role, content, done)| json!({"role": role, "content": content, "done": done}));
    read(declared("tests/declared/files/cumulative.toml"), &Vec::from_iter(events))
}

#[test]
fn a_role_and_a_flag_say_what_an_event_means() {
    let events = [("tool", "4 degrees", true), ("assistant", "It", false), ("assistant", "It is cold", false)];
    assert_eq!(rules(&cumulative(&events)), ["cumulative/truncated"]);

    let checked = cumulative(&[&events[..], &[("assistant", "It is cold", true)]].concat());
    assert_eq!(rules(&checked), [""; 0]);
    assert_eq!(checked.transcript.deltas, ["It", " is cold"]);
}

#[test]
fn the_full_text_must_agree_with_the_pieces_and_is_the_answer_without_them() {
    let differing = cumulative(&[("assistant", "It is", false), ("assistant", "It was", true)]);
    assert_eq!(rules(&differing), ["cumulative/done-differs"]);

    let alone = cumulative(&[("assistant", "It is", true)]);
    assert_eq!((rules(&alone), alone.transcript.text.as_str()), (vec![], "It is"));
}

#[test]
fn cumulative_text_that_takes_something_back_is_told() {
    let checked =
        cumulative(&[("assistant", "It is", false), ("assistant", "It was", false), ("assistant", "It was", true)]);
    assert_eq!(rules(&checked), ["cumulative/text-rewritten"]);
}

#[test]
fn the_close_ends_a_turn_only_between_events() {
    let file = "format_version = 1\nid = \"closing\"\nends_at_close = true\nevents.message.text = \"/t\"";
    let dialect = Dialect::from_toml(file).unwrap();
    let whole = "data: {\"t\":\"Hi\"}\n\n";
    assert_eq!(check(dialect, whole).transcript.outcome, Outcome::Complete);
    assert_eq!(check(dialect, format!("{whole}data: {{\"t\":\" th")).transcript.outcome, Outcome::Broken);
    assert_eq!(check(dialect, "").transcript.outcome, Outcome::Broken);
}

#[test]
fn a_prefix_names_a_line() {
    let dialect = declared("examples/dialects/ai-sdk-4.toml");
    let start = "f:{\"messageId\":\"m\"}\n0:\"a: \"\n2:[{\"0\":\"no text\"}]\n0:\"b\"\n";
    assert_eq!(rules(&check(dialect, start)), ["ai-sdk-4/truncated"]);

    let end = "d:{\"finishReason\":\"length\",\"usage\":{\"promptTokens\":1,\"completionTokens\":2}}\n";
    let checked = check(dialect, format!("{start}{end}"));
    assert_eq!(rules(&checked), [""; 0]);
    assert_eq!((checked.transcript.text.as_str(), checked.transcript.finish), ("a: b", Some(Finish::Length)));
}

fn a2a(results: &[Value]) -> Checked {
    let events = results.iter().map(|result| json!({"jsonrpc": "2.0", "id": 1, "result": result}));
    read(declared("examples/dialects/a2a.toml"), &Vec::from_iter(events))
}

fn status(state: &str, text: &str) -> Value {
    json!({"statusUpdate": {"status": {"state": format!("TASK_STATE_{state}"), "message": {"parts": [{"text": text}]}}}})
}

#[test]
fn the_state_of_a_task_says_how_it_ended() {
    let task = json!({"task": {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_SUBMITTED"}}});
    let artifact = |text: &str, append: bool| json!({"artifactUpdate": {"append": append, "artifact": {"artifactId": "a", "parts": [{"text": text}]}}});
    let start = [task, status("WORKING", "Looking."), artifact("It is", false), artifact(" cold", true)];
    let ended = |state| a2a(&[&start[..], &[status(state, "Done.")]].concat()).transcript;

    assert_eq!(rules(&a2a(&start)), ["a2a/truncated"]);
    assert_eq!((ended("COMPLETED").text.as_str(), ended("COMPLETED").outcome), ("It is cold", Outcome::Complete));
    assert_eq!(ended("INPUT_REQUIRED").finish, Some(Finish::Paused));
    assert_eq!(ended("REJECTED").outcome, Outcome::Error);
    assert_eq!(a2a(&[start[0].clone(), status("COMPLETED", "Done.")]).transcript.text, "Done.");
}

#[test]
fn every_envelope_of_a_stream_has_one_id() {
    let task = json!({"task": {"contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}});
    let events = [json!({"id": 1, "result": task}), json!({"id": 2, "result": status("COMPLETED", "Hi")})];
    assert_eq!(rules(&read(declared("examples/dialects/a2a.toml"), &events)), ["a2a/request-id-wrong"]);
}

#[test]
fn a_sign_in_ends_a_task_only_if_the_body_closes_after_it() {
    let task = json!({"task": {"contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}});
    let waiting = [task, status("AUTH_REQUIRED", "Sign in.")];
    assert_eq!(a2a(&waiting).transcript.finish, Some(Finish::Paused));

    let then = |state| a2a(&[&waiting[..], &[status(state, "Hi")]].concat());
    assert_eq!(rules(&then("WORKING")), ["a2a/truncated"]);
    assert_eq!((rules(&then("COMPLETED")), then("COMPLETED").transcript.finish), (vec![], Some(Finish::Stop)));
}

#[test]
fn an_error_in_an_envelope_may_come_in_place_of_the_stream() {
    let answered = |body: Value| check(declared("examples/dialects/a2a.toml"), body.to_string());
    let refused = answered(json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "No."}}));
    assert_eq!((rules(&refused), refused.transcript.outcome), (vec![], Outcome::Error));
    let not_streamed = answered(json!({"jsonrpc": "2.0", "id": 1, "result": {"message": {}}}));
    assert_eq!(rules(&not_streamed), ["sse/not-event-stream"]);
}

#[test]
fn the_last_event_repeats_the_whole_answer_or_the_message_since_a_call() {
    let file = r#"format_version = 1
        id = "calling"
        tag = "/type"
        events.piece.text = "/text"
        events.done = { full_text = "/text", ends = true }"#;
    let dialect = Dialect::from_toml(file).unwrap();
    let is_sound = |pieces_after: &[&str], full: &str| {
        let mut events = vec![json!({"type": "piece", "text": "Wait."}), json!({"type": "tool_start"})];
        events.extend(pieces_after.iter().map(|text| json!({"type": "piece", "text": text})));
        events.push(json!({"type": "done", "text": full}));
        read(dialect, &events).findings.is_empty()
    };
    assert_eq!(
        ["Cold.", "Wait.Cold.", "Wait.\n\nCold.", "Warm."].map(|full| is_sound(&["Cold."], full)),
        [true, true, true, false]
    );
    assert_eq!(["Wait.", "", "Cold."].map(|full| is_sound(&[], full)), [true, true, false]);
}

#[test]
fn a_value_may_be_told_by_what_it_is_not() {
    let file = r#"format_version = 1
        id = "coded"
        ends_at_close = true
        events.piece = { when = { "/code" = 0 }, text = "/text" }
        events.failure = { when = { "/code" = { not = 0 } }, error = { code = "/code" } }"#;
    let outcome =
        |last| read(Dialect::from_toml(file).unwrap(), &[json!({"code": 0, "text": "a"}), last]).transcript.outcome;
    let lasts = [json!({"code": 0, "text": "b"}), json!({"sources": []}), json!({"code": 7})];
    assert_eq!(lasts.map(outcome), [Outcome::Complete, Outcome::Complete, Outcome::Error]);
}

#[test]
fn a_marker_is_no_ending_where_a_reason_is_needed() {
    let dialect = declared("examples/dialects/openai-completions.toml");
    let checked = check(dialect, "data: {\"choices\":[{\"text\":\"Hi\"}]}\n\ndata: [DONE]\n\n");
    assert_eq!(rules(&checked), ["openai-completions/finish-reason-missing"]);
}

#[test]
fn generated_events_have_their_arrays_and_their_flags() {
    let body = |dialect| String::from_utf8(streamcert::generate::Case::named(dialect, "text").unwrap().body).unwrap();
    let listed =
        Dialect::from_toml("format_version = 1\nid = \"listed\"\nterminator = \"END\"\nevents.a.text = \"/0\"");
    assert!(body(listed.unwrap()).contains("data: [\"It is \"]"));

    let cumulative = body(declared("tests/declared/files/cumulative.toml"));
    assert_eq!(cumulative.matches(r#""done":false"#).count(), 3);
    assert!(cumulative.contains("Searching.") && cumulative.matches("It is 17 degrees in Oslo.").count() == 2);
}
