//! The dialects of agents.

use serde_json::json;

use crate::{breaks, data, events};

#[test]
fn each_nxgt_message_is_held_to_its_own_step() {
    // A step that signs its thinking and proposes an action, and then one that does neither.
    let mut all = data("nxgt/proposed-action");
    all.insert(1, json!({"type": "thinking-delta", "text": "Hm.", "signature": "s"}));
    let first = all.iter_mut().find(|event| event["type"] == "message").unwrap();
    let thinking = json!({"type": "thinking", "text": "Hm.", "signature": "s"});
    first["message"]["parts"].as_array_mut().unwrap().insert(0, thinking);
    all.retain(|event| event["type"] != "done");
    all.truncate(all.iter().rposition(|event| event["type"] == "step-start").unwrap());
    let mut next = data("nxgt/tool-run")[..7].to_vec();
    next[0]["step"] = 2.into();
    breaks(&events("nxgt", &[all, next].concat()), &["truncated"]);

    let mut other_input = data("nxgt/tool-run");
    other_input[2]["input"] = json!({});
    breaks(&events("nxgt", &other_input), &["message-differs"]);
}

#[test]
fn an_nxgt_run_may_end_before_its_tools_but_not_among_them() {
    let ends_after = |count: usize| {
        let mut all = data("nxgt/tool-run")[..count].to_vec();
        all.push(json!({"type": "done", "reason": "max-tokens", "usage": all[3]["usage"]}));
        events("nxgt", &all)
    };
    breaks(&ends_after(5), &[]);
    breaks(&ends_after(6), &["step-order"]);
}

#[test]
fn an_nxgt_step_starts_again_only_after_text_and_with_an_old_number() {
    let starts = |after: usize, step: u64| {
        let mut all = data("nxgt/text")[..after].to_vec();
        all.push(json!({"type": "step-start", "step": step, "runId": "run_1"}));
        events("nxgt", &all).findings.iter().any(|found| found.rule.ends_with("/restarted"))
    };
    assert!(starts(2, 1));
    assert!(!starts(2, 2), "the next step comes early");
    assert!(!starts(1, 1), "no text has come");
    assert!(!starts(5, 1), "the answer was complete");
}

#[test]
fn an_nxgt_step_may_not_start_while_a_result_is_owed() {
    let mut all = data("nxgt/parallel-tool-runs");
    all.truncate(all.iter().position(|event| event["type"] == "tool-result").unwrap() + 1);
    all.push(json!({"type": "step-start", "step": 2, "runId": "run_1"}));
    breaks(&events("nxgt", &all), &["result-missing", "truncated"]);
}
