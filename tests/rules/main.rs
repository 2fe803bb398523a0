//! Edges of the rules that no fixture reaches: what must not be flagged, where a finding points, and the limits.

mod ag_ui;
mod agents;
mod bedrock;
mod blocks;
mod chat;
mod damage;
mod endings;
mod evidence;
mod gemini;
mod ollama;
mod open_responses;
mod order;
mod readers;
mod usage;
mod vercel_ui;

use serde_json::{Value, json};
use streamcert::generate::Case;
use streamcert::judge::{judge, unreported};
use streamcert::{Checked, Checker, Dialect, ErrorClass, Finding, Finish, Head, Limit, Limits, Outcome, Verdict};

fn check_within(limits: Limits, dialect: &str, body: impl AsRef<[u8]>) -> Checked {
    let mut checker = Checker::with_limits(dialect.parse().unwrap(), limits);
    checker.feed(body.as_ref());
    checker.finish()
}

fn check(dialect: &str, body: &str) -> Checked {
    check_within(Limits::default(), dialect, body)
}

/// The body of a built-in case, by its id.
fn bytes(id: &str) -> Vec<u8> {
    let (dialect, name) = id.split_once('/').unwrap();
    Case::named(dialect.parse().unwrap(), name).unwrap().body
}

fn body(id: &str) -> String {
    String::from_utf8(bytes(id)).unwrap()
}

/// Checks a built-in case after replacing text in it.
#[track_caller]
fn edited(id: &str, edits: &[(&str, &str)]) -> Checked {
    let edit = |body: String, (from, to): &(&str, &str)| {
        assert!(body.contains(from), "{from} is not in {body}");
        body.replace(from, to)
    };
    check(id.split_once('/').unwrap().0, &edits.iter().fold(body(id), edit))
}

/// Events with this data; a string is written as it is, and an object is named by its type if the dialect says so.
fn events(dialect: &str, data: &[Value]) -> Checked {
    let named = ["nxgt", "anthropic", "openai-responses", "open-responses"].contains(&dialect);
    let event = |data: &Value| match (data.as_str(), data["type"].as_str()) {
        (Some(text), _) => format!("data: {text}\n\n"),
        (_, Some(name)) if named => format!("event: {name}\ndata: {data}\n\n"),
        _ => format!("data: {data}\n\n"),
    };
    check(dialect, &data.iter().map(event).collect::<String>())
}

/// The data of a built-in case's events, to edit and give to [`events`].
fn data(id: &str) -> Vec<Value> {
    let parse = |data: &str| serde_json::from_str(data).unwrap_or_else(|_| data.into());
    body(id).lines().filter_map(|line| line.strip_prefix("data: ")).map(parse).collect()
}

/// The rules broken, without their prefixes, each with its count if that is not one.
#[track_caller]
fn breaks(checked: &Checked, rules: &[&str]) {
    let name = |rule: &str| rule.split_once('/').unwrap().1.to_owned();
    let counted = |found: &Finding| name(&found.rule) + &format!(" x{}", found.count).replace(" x1", "");
    assert_eq!(checked.findings.iter().map(counted).collect::<Vec<_>>(), rules, "{:#?}", checked.findings);
}

#[test]
fn a_finding_points_at_the_member_even_on_a_later_data_line() {
    for framing in ["", ".crlf", ".multi-line-data", ".bom", ".no-space"] {
        let body = body(&format!("openai-chat/text.content-number{framing}"));
        let finding = check("openai-chat", &body).findings.pop().unwrap();
        let (offset, snippet) = (finding.offset.unwrap() as usize, finding.snippet.unwrap());
        assert!(body[offset..].starts_with("17}"), "{framing}");
        assert_eq!(finding.line, Some(body[..offset].matches('\n').count() as u64 + 1));
        assert_eq!(&snippet.text[snippet.start..snippet.end], "17");
        assert_eq!(finding.message, "`choices[].delta.content` is a number, not a string or null");
    }
}

#[test]
fn repeats_are_counted_and_checking_goes_on() {
    let checked = edited("openai-chat/text.role-repeated", &[("\"17\"", "17"), ("data: [DONE]\n\n", "")]);
    breaks(&checked, &["content-not-string", "role-repeated x3", "done-missing"]);
    let mut limits = Limits::default();
    limits.findings = 1;
    let kept = check_within(limits, "openai-chat", body("openai-chat/text.role-repeated").replace("\"17\"", "17"));
    breaks(&kept, &["content-not-string"]);
}

#[test]
fn a_body_that_is_no_stream_is_named() {
    let bodies = [
        ("", "empty"),
        ("\0\u{1}", "binary"),
        (" <html>", "HTML"),
        ("{\"a\":1}", "plain JSON"),
        ("Bad Gateway\n", "no `data:`"),
    ];
    for (body, what) in bodies {
        let checked = check("openai-chat", body);
        breaks(&checked, &["not-event-stream"]);
        assert!(checked.findings[0].message.contains(what), "{:?}", checked.findings);
    }
    breaks(&check("sse", ": only a comment\n\n"), &[]);
    breaks(&check("openai-chat", ": only a comment\n\n"), &["truncated"]);
}

#[test]
fn escapes_are_decoded_and_surrogate_halves_joined() {
    let escaped = edited(
        "openai-chat/text",
        &[("\"17\"", r#""\b\f\n\r\t\/\\\"\u00e9\ud83c\udf1e""#), ("\"delta\"", r#""d\u0065lta""#)],
    );
    breaks(&escaped, &[]);
    assert_eq!(escaped.transcript.deltas[1], "\u{8}\u{c}\n\r\t/\\\"é🌞");
    let lone = edited("openai-chat/text", &[("\"17\"", r#""\udf1e\ud83c""#)]);
    breaks(&lone, &["surrogate-split"]);
    assert_eq!(lone.transcript.text, "It is \u{FFFD}\u{FFFD} degrees in Oslo.");
}

#[test]
fn errors_get_a_class_from_status_code_or_message() {
    let refusals = [
        (
            "openai-chat",
            400,
            r#"{"error":{"message":"This model's maximum context length is 8192 tokens."}}"#,
            ErrorClass::ContextLength,
        ),
        (
            "openai-chat",
            400,
            r#"{"error":{"message":"m does not support tools","code":null}}"#,
            ErrorClass::ToolsUnsupported,
        ),
        (
            "anthropic",
            400,
            r#"{"error":{"type":"invalid_request_error","message":"prompt is too long"}}"#,
            ErrorClass::ContextLength,
        ),
        ("anthropic", 529, "", ErrorClass::Overloaded),
        ("anthropic", 403, "<html>", ErrorClass::Auth),
        (
            "gemini",
            400,
            r#"[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}]"#,
            ErrorClass::Auth,
        ),
        ("openai-chat", 500, r#"{"error":{"code":"500"}}"#, ErrorClass::Other),
    ];
    for (dialect, status, body, class) in refusals {
        let mut checker = Checker::new(dialect.parse().unwrap());
        checker.head(Head::new(status, [("Retry-After", "7")]));
        checker.feed(body.as_bytes());
        let error = checker.finish().transcript.error.unwrap();
        assert_eq!((error.class, error.status, error.retry_after), (Some(class), Some(status), Some(7)), "{body}");
    }
    let in_stream = events("gemini", &[json!({"error": {"code": 429, "details": [{"retryDelay": "1.5s"}]}})])
        .transcript
        .error
        .unwrap();
    assert_eq!((in_stream.class, in_stream.retry_after), (Some(ErrorClass::RateLimit), Some(2)));
}

#[test]
fn a_limit_stops_the_check_without_a_verdict() {
    let passes = |set: fn(&mut Limits), id: &str| {
        let mut limits = Limits::default();
        set(&mut limits);
        let checked = check_within(limits, id.split_once('/').unwrap().0, bytes(id));
        assert_eq!(checked.verdict() == Verdict::Skip, checked.exceeded.is_some());
        assert_eq!(checked.transcript.outcome == Outcome::Broken, checked.exceeded.is_some());
        checked.exceeded.map(|exceeded| exceeded.limit)
    };
    assert_eq!(passes(|l| l.depth = 4, "openai-chat/text"), None);
    assert_eq!(passes(|l| l.depth = 3, "openai-chat/text"), Some(Limit::Depth));
    assert_eq!(passes(|l| l.open = 2, "openai-chat/parallel-tool-calls"), None);
    assert_eq!(passes(|l| l.open = 1, "openai-chat/parallel-tool-calls"), Some(Limit::Open));
    assert_eq!(passes(|l| l.open = 1, "openai-chat/several-choices"), Some(Limit::Open));
    assert_eq!(passes(|l| l.open = 1, "gemini/several-choices"), Some(Limit::Open));
    assert_eq!(passes(|l| l.open = 1, "ag-ui/parallel-tool-calls"), None);
    assert_eq!(passes(|l| l.open = 1, "ag-ui/interleaved-tool-calls"), Some(Limit::Open));
    assert_eq!(passes(|l| l.event = 100, "alia/text"), Some(Limit::Event));
    for dialect in Dialect::all().filter(|dialect| dialect.id() != "sse") {
        assert_eq!(passes(|l| l.content = 60_000, &format!("{dialect}/large-event")), Some(Limit::Content));
    }
    assert_eq!(passes(|l| l.content = 60_000, "sse/event-large"), Some(Limit::Content));
}

#[test]
fn a_huge_tool_index_is_one_finding() {
    let checked = edited(
        "openai-chat/tool-call",
        &[
            ("[{\"index\":0,\"id\"", "[{\"index\":4000000000,\"id\""),
            ("[{\"index\":0,\"function\"", "[{\"index\":4000000000,\"function\""),
        ],
    );
    breaks(&checked, &["tool-call-index-gap"]);
    assert_eq!(checked.transcript.finish, Some(Finish::ToolCalls));
}

#[test]
fn detection_names_its_candidates_when_it_cannot_tell() {
    let detect = |body: &str| {
        Dialect::detect(body.as_bytes())
            .map(Dialect::id)
            .map_err(|all| all.into_iter().map(Dialect::id).collect::<Vec<_>>())
    };
    assert_eq!(detect("data: [DONE]\n\n"), Err(vec!["openai-chat", "gemini-interactions", "vercel-ui", "sse"]));
    assert_eq!(detect("data: {\"type\":\"tick\"}\n\n"), Ok("sse"));
    let late_mark =
        body("openai-chat/text").replace("data: [DONE]\n\n", "").repeat(9) + "event: alia.title\ndata: {}\n\n";
    assert_eq!(detect(&late_mark), Ok("alia"));
}

#[test]
fn a_cut_in_the_first_field_name_after_a_bom_is_a_cut() {
    breaks(&check("openai-chat", "\u{FEFF}da"), &["truncated"]);
}

#[test]
fn past_a_limit_the_result_does_not_depend_on_the_split() {
    let mut limits = Limits::default();
    limits.depth = 1;
    let body = "data: [[1]]\n\n: a comment\r\n\r\n";
    let mut checker = Checker::with_limits("openai-chat".parse().unwrap(), limits);
    body.as_bytes().chunks(1).for_each(|byte| checker.feed(byte));
    assert_eq!(checker.finish(), check_within(limits, "openai-chat", body));
}

#[test]
fn no_member_is_added_to_events_that_are_passed_on_whole() {
    assert_eq!(Case::named("alia".parse().unwrap(), "named-events.unknown-members"), None);
}

#[test]
fn a_caret_marks_just_the_bad_bytes() {
    let marked = |body: &[u8]| {
        let mut checker = Checker::new("openai-chat".parse().unwrap());
        checker.feed(body);
        let Finding { snippet, message, .. } = checker.finish().findings.remove(0);
        (snippet.map(|at| at.text[at.start..at.end].to_owned()).unwrap(), message)
    };
    assert_eq!(marked(b": a\xFFbcdefgh\ndata: [DONE]\n\n").0, "\u{FFFD}");
    assert_eq!(marked(b"data: {\"a\":x}\n\n").0, "x");
    assert_eq!(marked(b"data: \n\n").1, "the data is empty");
    let unnamed = edited("anthropic/text", &[("event: message_stop\n", "")]);
    assert!(unnamed.findings[0].message.ends_with("has no name"));
}

#[test]
fn an_unspecified_finish_reason_ends_nothing() {
    breaks(&edited("gemini/text", &[("\"STOP\"", "\"FINISH_REASON_UNSPECIFIED\"")]), &["truncated"]);
}

#[test]
fn a_mistyped_member_fails_a_reader_and_skips_no_case() {
    let case = Case::named("openai-chat".parse().unwrap(), "text").unwrap();
    assert_eq!(judge(&case, &["text"], &case.transcript).verdict, Verdict::Pass);
    let judgement = judge(&case, &["text", "tool_call"], &case.transcript);
    assert_eq!(judgement.verdict, Verdict::Fail);
    assert!(judgement.reason.unwrap().contains("`tool_call`"));
    assert_eq!(unreported(&case, &["usage"]), Some("text"));
    assert_eq!(unreported(&case, &["txet"]), None);
}
