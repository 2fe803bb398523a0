//! What the reason for an ending means, and that each choice is judged by its own.

use serde_json::{Value, json};
use streamcert::{Checked, Finish, Outcome, Verdict};

use crate::{breaks, edited, events};

/// A chat stream of two choices with these reasons. The choice `faulty` has these deltas, and the other some text.
fn two_choices(reasons: [&str; 2], faulty: usize, deltas: &[Value]) -> Checked {
    let chunk = |index: usize, delta: &Value, reason: Option<&str>| {
        let choices = [json!({"index": index, "delta": delta, "finish_reason": reason})];
        json!({"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices})
    };
    let mut all = Vec::new();
    for index in 0..2 {
        let sound = [json!({"role": "assistant", "content": "Hi"})];
        all.extend(if index == faulty { deltas } else { &sound }.iter().map(|delta| chunk(index, delta, None)));
    }
    all.extend((0..2).map(|index| chunk(index, &json!({}), Some(reasons[index]))));
    all.push("[DONE]".into());
    events("openai-chat", &all)
}

#[test]
fn one_choice_hides_no_error_of_another() {
    let call = json!({"index": 0, "id": "a", "type": "function", "function": {"name": "w", "arguments": "{\"a\":1}"}});
    let again = json!({"index": 0, "function": {"arguments": "{\"a\":1}"}});
    let doubled = [json!({"role": "assistant", "tool_calls": [call]}), json!({"tool_calls": [again]})];
    let has = |checked: Checked, rule: &str| checked.findings.iter().any(|finding| finding.rule.ends_with(rule));
    for other in ["stop", "length", "content_filter", "error"] {
        assert!(has(two_choices([other, "tool_calls"], 1, &doubled), "arguments-resent"), "{other}");
        assert!(has(two_choices(["tool_calls", other], 0, &doubled), "arguments-resent"), "{other}");
        assert!(has(two_choices([other, "stop"], 1, &[json!({"content": "Hi"})]), "role-missing"), "{other}");
    }
    for own in ["length", "content_filter"] {
        breaks(&two_choices(["stop", own], 1, &doubled), &[]);
    }
}

#[test]
fn a_call_that_the_server_rejects_is_not_one_to_run() {
    for (id, usual, reason) in [
        ("anthropic/tool-call", r#""stop_reason":"tool_use""#, "schema_enforcement_failed"),
        ("gemini/tool-call", r#""finishReason":"STOP""#, "MALFORMED_FUNCTION_CALL"),
        ("gemini/tool-call", r#""finishReason":"STOP""#, "UNEXPECTED_TOOL_CALL"),
    ] {
        let member = usual.split_once(':').unwrap().0;
        let checked = edited(id, &[(usual, &format!(r#"{member}:"{reason}""#))]);
        assert_eq!(checked.verdict(), Verdict::Pass, "{:#?}", checked.findings);
        let turn = checked.transcript;
        assert_eq!((turn.outcome, turn.tool_calls), (Outcome::Error, vec![]), "{reason}");
        assert_eq!(turn.error.unwrap().code.unwrap(), reason);
    }
}

#[test]
fn the_vendors_rarer_reasons_have_their_meanings() {
    for (id, usual, reason, finish) in [
        ("gemini/text", "STOP", "MODEL_ARMOR", Finish::Filtered),
        ("gemini/text", "STOP", "IMAGE_PROHIBITED_CONTENT", Finish::Filtered),
        ("gemini/text", "STOP", "ESCALATION", Finish::Filtered),
        ("gemini/text", "STOP", "TOO_MANY_TOOL_CALLS", Finish::Length),
        ("gemini/text", "STOP", "CONTINUATION", Finish::Paused),
        ("gemini/text", "STOP", "NO_IMAGE", Finish::Other),
        ("anthropic/text", "end_turn", "compaction", Finish::Paused),
        (
            "openai-responses/length-cut-off",
            r#""reason":"max_output_tokens"#,
            r#""reason":"max_messages"#,
            Finish::Length,
        ),
    ] {
        let turn = edited(id, &[(usual, reason)]).transcript;
        assert_eq!((turn.finish, turn.outcome), (Some(finish), Outcome::Complete), "{reason}");
    }
}

#[test]
fn what_googles_own_tools_read_is_input() {
    let usage = json!({"promptTokenCount": 10, "candidatesTokenCount": 2, "toolUsePromptTokenCount": 50});
    let checked = events("gemini", &[json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage})]);
    assert_eq!(checked.transcript.usage.unwrap().input_tokens, 60);
}
