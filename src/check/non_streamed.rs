//! Checking a non-streamed body, with the same shapes, reader and engine as a stream.

use std::fmt;
use std::ops::Range;

use super::Checked;
use super::catalogue::live::NON_STREAMED_INVALID;
use crate::dialect::{Dialect, errors};
use crate::json::{Json, ParseError, Tape};
use crate::model::{Failure, Limit, LimitExceeded, Limits, Severity, Snippet};
use crate::turn::op::Op;
use crate::turn::{Allowances, Turn};
use crate::wire::{Place, Position};

/// The name of every fault in such a body. What was seen to break readers of streams says nothing about it.
const FAULT: &str = "a non-streamed body";

/// Checks the body of a 2xx response to a request that asked a model for no stream.
pub(crate) fn non_streamed(dialect: Dialect, body: &[u8], limits: Limits, allowed: Allowances) -> Checked {
    let mut turn = dialect.new_turn(limits);
    turn.allow(allowed);
    turn.next_message();
    let text = String::from_utf8_lossy(body);
    if body.len() as u64 > limits.event {
        turn.exceed(LimitExceeded { limit: Limit::Event, value: limits.event });
    } else {
        match Tape::default().parse(&text, limits.depth) {
            Ok(json) => read(&mut turn, dialect, json),
            Err(ParseError::TooDeep) => turn.too_deep(),
            Err(ParseError::Syntax(at)) => {
                let message = format_args!("the body stops being JSON at byte {at} of {}", body.len());
                give_up(&mut turn, Failure::MalformedJson, Some(at..at + 1), message);
            }
        }
    }
    if turn.exceeded().is_some() {
        turn.apply(Op::GiveUp(Failure::Oversized));
    }
    turn.place(|span| place_of(&text, span.unwrap_or(0..text.len())));
    let mut checked = Checked::new(turn, Vec::new());
    for finding in &mut checked.findings {
        finding.faults = vec![FAULT.to_owned()];
    }
    checked
}

fn read(turn: &mut Turn, dialect: Dialect, body: Json<'_>) {
    let spec = dialect.spec();
    let (Some(shape), Some(new_reader)) = (dialect.non_streamed_shape(), spec.reader) else {
        return give_up(turn, Failure::NotEventStream, None, format_args!("{dialect} has only streams"));
    };
    let mut is_misshapen = false;
    if errors::is_reported_in(body) {
        errors::report(turn, &spec.errors, body);
    } else {
        let is_error = |rule| dialect.rulebook().severity(rule) == Severity::Error;
        // A rule that the dialect has only made stricter leaves the answer readable.
        shape.check(body, &mut |fault| {
            is_misshapen |= is_error(fault.rule()) && fault.rule().severity == Severity::Error
        });
        // A dialect's errors of shape are worded for readers of its stream, so in an unreadable body they share one rule.
        shape.check(body, &mut |fault| {
            let rule = if is_misshapen && is_error(fault.rule()) { &NON_STREAMED_INVALID } else { fault.rule() };
            turn.flag_shape(rule, &fault);
        });
    }
    let mut reader = new_reader();
    reader.read_non_streamed(turn, body);
    reader.end_of_body(turn);
    turn.end_of_body();
    let has_ending = turn.has_answered() || turn.has_failed() || turn.has_ended();
    if is_misshapen {
        turn.apply(Op::GiveUp(Failure::UnexpectedChunk));
    } else if !has_ending && turn.exceeded().is_none() {
        give_up(turn, Failure::Truncated, None, format_args!("the body does not say why the answer ended"));
    }
}

fn give_up(turn: &mut Turn, failure: Failure, span: Option<Range<usize>>, message: fmt::Arguments<'_>) {
    turn.flag_span(&NON_STREAMED_INVALID, span, message);
    turn.apply(Op::GiveUp(failure));
}

/// Finds these bytes in a body of any number of lines.
fn place_of(body: &str, span: Range<usize>) -> Place {
    let offset = body.floor_char_boundary(span.start);
    let before = &body[..offset];
    let line_start = before.rfind('\n').map_or(0, |line_end| line_end + 1);
    let line = body[line_start..].lines().next().unwrap_or_default();
    let marked = offset - line_start..span.end - line_start;
    Place {
        at: Position { offset: offset as u64, line: before.matches('\n').count() as u64 + 1 },
        snippet: (!line.is_empty()).then(|| Snippet::new("", line, marked)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::generate::{Group, corpus};
    use crate::model::request::Part;
    use crate::model::{Finish, Outcome, TurnPart};

    fn models() -> impl Iterator<Item = Dialect> {
        Dialect::all().filter(|dialect| dialect.spec().api.is_model())
    }

    fn check_text(dialect: &str, body: &str) -> Checked {
        non_streamed(dialect.parse().unwrap(), body.as_bytes(), Limits::default(), Allowances::default())
    }

    fn check(dialect: &str, body: &Value) -> Checked {
        check_text(dialect, &body.to_string())
    }

    fn rules(checked: &Checked) -> Vec<&str> {
        checked.findings.iter().map(|finding| finding.rule.as_str()).collect()
    }

    /// The non-streamed body of a built-in scenario.
    fn body(dialect: &str, scenario: &str) -> Value {
        let dialect: Dialect = dialect.parse().unwrap();
        let case = crate::generate::Case::named(dialect, scenario).unwrap();
        (dialect.spec().api.model().unwrap().write_non_streamed)(&case.transcript)
    }

    #[test]
    fn a_body_means_what_the_stream_of_its_scenario_means() {
        for dialect in models() {
            let api = dialect.spec().api;
            let model = api.model().unwrap();
            for case in
                corpus(dialect).into_iter().filter(|case| case.group == Group::Legal && !case.name.contains('.'))
            {
                let meant = &case.transcript;
                let body = (model.write_non_streamed)(meant);
                let checked = check(dialect.id(), &body);
                let read = &checked.transcript;
                assert_eq!(checked.findings, [], "{}", case.id());
                assert_eq!(read.parts(), meant.parts(), "{}", case.id());
                assert_eq!((read.outcome, read.finish, &read.choices), (meant.outcome, meant.finish, &meant.choices));
                assert!(meant.usage.is_none() || read.usage == meant.usage, "{}", case.id());

                let next = (model.read)(&json!({api.input: (model.non_streamed_messages)(&body), "max_tokens": 1}));
                assert_eq!(
                    next.unwrap().parts().filter_map(Part::call).count(),
                    meant.tool_calls.len(),
                    "{}",
                    case.id()
                );
            }
        }
    }

    #[test]
    fn parts_keep_their_order_where_the_body_is_a_list_of_them() {
        let call = json!({"id": "call_1", "name": "get_weather", "input": {}});
        let signed = |text| json!({"signed_reasoning": {"deltas": [text], "signature": "c2lnbmVk"}});
        let parts =
            json!([signed("One."), {"text": ["So."]}, {"tool_calls": [call]}, signed("Two."), {"text": ["Done."]}]);
        let scenario = serde_json::from_value(json!({"parts": parts})).unwrap();
        for id in ["anthropic", "openai-responses", "gemini", "bedrock"] {
            let dialect: Dialect = id.parse().unwrap();
            let meant = dialect.draft(&scenario).expected;
            let read = check(id, &(dialect.spec().api.model().unwrap().write_non_streamed)(&meant)).transcript;
            assert_eq!(read.parts(), meant.parts(), "{id}");
            assert_eq!(read.parts()[4], TurnPart::Reasoning("Two."), "{id}");
        }
    }

    #[test]
    fn a_body_of_another_shape_has_one_finding() {
        for dialect in models() {
            for body in ["", "<html>", "[]", "{}", r#"{"answer":"Cold."}"#, r#"{"choices":[{"mess"#] {
                let checked = check_text(dialect.id(), body);
                let errors = checked.findings.iter().filter(|finding| finding.severity == Severity::Error);
                let errors: Vec<_> = errors.map(|finding| &finding.rule).collect();
                assert_eq!(errors, ["live/whole-answer-invalid"], "{dialect}: {body}");
                assert_eq!(checked.transcript.outcome, Outcome::Broken, "{dialect}: {body}");
            }
        }
    }

    #[test]
    fn a_finding_points_at_the_member() {
        let wrong = [
            ("openai-chat", "/choices/0/message/tool_calls/0/function/arguments"),
            ("workers-ai", "/result/choices/0/message/tool_calls"),
            ("anthropic", "/content/1/input"),
            ("openai-responses", "/output/1/call_id"),
            ("gemini", "/candidates/0/content/parts/0/text"),
            ("ollama", "/message/content"),
            ("bedrock", "/output/message/content/1/toolUse/name"),
        ];
        for (dialect, pointer) in wrong {
            let mut body = body(dialect, "tool-call");
            *body.pointer_mut(pointer).unwrap() = 4711.into();
            if let Some(result) = body.get_mut("result").and_then(Value::as_object_mut) {
                result.remove("response");
            }
            let text = serde_json::to_string_pretty(&body).unwrap();
            let checked = check_text(dialect, &text);
            let finding = checked.findings.iter().find(|finding| finding.is(&NON_STREAMED_INVALID)).expect(dialect);
            let offset = text.find("4711").unwrap();
            assert_eq!(finding.offset, Some(offset as u64), "{dialect}");
            assert_eq!(finding.line, Some(text[..offset].lines().count() as u64));
            let snippet = finding.snippet.as_ref().unwrap();
            assert_eq!(&snippet.text[snippet.start..snippet.end], "4711");
        }
    }

    #[test]
    fn a_body_must_say_why_the_answer_ended() {
        let endings = [
            ("openai-chat", "/choices/0/finish_reason"),
            ("anthropic", "/stop_reason"),
            ("gemini", "/candidates/0/finishReason"),
            ("ollama", "/done"),
            ("bedrock", "/stopReason"),
        ];
        for (dialect, pointer) in endings {
            let mut body = body(dialect, "text");
            body.pointer_mut(pointer).unwrap().take();
            assert_eq!(rules(&check(dialect, &body)), ["live/whole-answer-invalid"], "{dialect}");
        }
    }

    #[test]
    fn a_failure_under_status_200_is_an_error() {
        for dialect in models().filter(|dialect| !dialect.id().starts_with("bedrock")) {
            let refusal = crate::generate::Case::named(dialect, "refused-rate-limited").unwrap();
            let checked = non_streamed(dialect, &refusal.body, Limits::default(), Allowances::default());
            assert_eq!((checked.transcript.outcome, rules(&checked)), (Outcome::Error, vec![]), "{dialect}");
            assert_eq!(checked.transcript.error.unwrap().code, refusal.transcript.error.unwrap().code, "{dialect}");
        }
        let failed = [("openai-chat", "/choices/0/finish_reason", "error"), ("openai-responses", "/status", "failed")];
        for (dialect, pointer, word) in failed {
            let mut body = body(dialect, "text");
            *body.pointer_mut(pointer).unwrap() = word.into();
            let read = check(dialect, &body).transcript;
            assert_eq!((read.outcome, read.text.as_str()), (Outcome::Error, "It is 17 degrees in Oslo."), "{dialect}");
        }
    }

    #[test]
    fn the_rules_about_calls_are_those_of_a_stream() {
        let edited = |pointer: &str, value: Value| {
            let mut body = body("openai-chat", "parallel-tool-calls");
            *body.pointer_mut(&format!("/choices/0{pointer}")).unwrap() = value;
            body
        };
        let broken = [
            (edited("/message/tool_calls/0/function/arguments", "{".into()), "openai-chat/tool-arguments-not-json"),
            (edited("/message/tool_calls/1/id", Value::Null), "openai-chat/tool-call-id-missing"),
            (edited("/finish_reason", "stop".into()), "openai-chat/finish-reason-mismatch"),
        ];
        for (body, rule) in &broken {
            assert_eq!(rules(&check("openai-chat", body)), [*rule]);
        }
        let allowed = Allowances { stop_after_call: true, ..Allowances::default() };
        let forced = non_streamed(Dialect::usual(), broken[2].0.to_string().as_bytes(), Limits::default(), allowed);
        assert_eq!(forced.findings, []);
    }

    #[test]
    fn an_older_workers_ai_model_has_no_choices() {
        let calls = json!([{"name": "a", "arguments": {"n": 1}}, {"name": "b", "arguments": {}}]);
        let checked = check("workers-ai", &json!({"result": {"response": null, "tool_calls": calls}, "errors": []}));
        assert_eq!((rules(&checked), checked.transcript.finish), (vec![], Some(Finish::ToolCalls)));
        assert_eq!(checked.transcript.tool_calls.len(), 2);
        assert_eq!(check("workers-ai", &json!({"response": {"cold": true}})).transcript.text, r#"{"cold":true}"#);
    }

    #[test]
    fn members_that_the_kit_does_not_know_go_into_the_next_request() {
        let places = [
            ("openai-chat", "/choices/0/message"),
            ("workers-ai", "/result/choices/0/message"),
            ("anthropic", "/content/0"),
            ("openai-responses", "/output/0"),
            ("gemini", "/candidates/0/content/parts/0"),
            ("ollama", "/message"),
            ("bedrock", "/output/message/content/1/toolUse"),
        ];
        for (dialect, pointer) in places {
            let mut body = body(dialect, "tool-call");
            body.pointer_mut(pointer).unwrap()["vendor_state"] = "opaque".into();
            let model = dialect.parse::<Dialect>().unwrap().spec().api.model().unwrap();
            assert!(json!((model.non_streamed_messages)(&body)).to_string().contains("vendor_state"), "{dialect}");
        }
    }

    #[test]
    fn a_body_past_a_limit_is_not_judged() {
        let body = body("anthropic", "tool-call").to_string();
        for limits in [Limits { event: 9, ..Limits::default() }, Limits { depth: 2, ..Limits::default() }] {
            let checked = non_streamed("anthropic".parse().unwrap(), body.as_bytes(), limits, Allowances::default());
            assert_eq!(checked.verdict(), crate::model::Verdict::Skip);
        }
    }
}
