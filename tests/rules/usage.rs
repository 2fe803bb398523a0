//! The subtotals of usage.

use serde_json::{Value, json};
use streamcert::generate::{Case, Scenario};
use streamcert::judge::judge;
use streamcert::{Dialect, Verdict};

use crate::breaks;

fn scenario(subtotals: &Value) -> serde_json::Result<Scenario> {
    let mut usage = json!({"input_tokens": 2100, "output_tokens": 90});
    usage.as_object_mut().unwrap().extend(subtotals.as_object().unwrap().clone());
    serde_json::from_value(json!({"parts": [{"text": ["Cold."]}], "usage": usage}))
}

fn case(dialect: &str, subtotals: &Value) -> Case {
    Case::from_scenario(dialect.parse().unwrap(), "subtotals", scenario(subtotals).unwrap()).unwrap()
}

#[test]
fn a_subtotal_is_written_and_read_back_by_the_dialects_that_count_it() {
    let counted_by = [
        (
            "cached_input_tokens",
            "openai-chat nxgt anthropic workers-ai openai-responses open-responses gemini gemini-interactions ag-ui \
             ollama bedrock bedrock-anthropic",
        ),
        ("cache_write_tokens", "openai-chat nxgt anthropic openai-responses ag-ui bedrock bedrock-anthropic"),
        (
            "reasoning_tokens",
            "openai-chat anthropic openai-responses open-responses gemini gemini-interactions ag-ui bedrock-anthropic",
        ),
    ];
    for (subtotal, dialects) in counted_by {
        let scenario = scenario(&json!({subtotal: 64})).unwrap();
        let cases = Dialect::all().filter_map(|dialect| Case::from_scenario(dialect, subtotal, scenario.clone()));
        let mut written = Vec::new();
        for case in cases {
            let checked = case.check();
            breaks(&checked, &[]);
            assert_eq!(checked.transcript, case.transcript, "{}", case.id());
            let usage = json!(checked.transcript.usage);
            assert_eq!([&usage["input_tokens"], &usage["output_tokens"], &usage[subtotal]], [2100, 90, 64]);
            written.push(case.dialect.id());
        }
        assert_eq!(written.join(" "), dialects);
    }
}

#[test]
fn some_vendors_count_a_subtotal_beside_the_rest() {
    let cache = json!({"cached_input_tokens": 1500, "cache_write_tokens": 500});
    let on_the_wire = [
        ("anthropic", &cache, r#""input_tokens":100,"#),
        ("bedrock", &cache, r#""inputTokens":100,"#),
        ("openai-chat", &cache, r#""prompt_tokens":2100,"#),
        ("gemini", &json!({"reasoning_tokens": 64}), r#""candidatesTokenCount":26,"#),
    ];
    for (dialect, subtotals, count) in on_the_wire {
        assert!(String::from_utf8_lossy(&case(dialect, subtotals).body).contains(count), "{dialect}");
    }
}

#[test]
fn a_reader_is_held_to_a_subtotal_only_if_it_gives_one() {
    let case = case("openai-chat", &json!({"cached_input_tokens": 1500}));
    for (given, verdict) in [(None, Verdict::Pass), (Some(1500), Verdict::Pass), (Some(0), Verdict::Fail)] {
        let mut read = case.transcript.clone();
        read.usage.as_mut().unwrap().cached_input_tokens = given;
        assert_eq!(judge(&case, &["usage"], &read).verdict, verdict, "{given:?}");
    }
}

#[test]
fn a_scenario_is_refused_if_its_subtotals_pass_their_total() {
    for subtotals in [json!({"cached_input_tokens": 2000, "cache_write_tokens": 101}), json!({"reasoning_tokens": 91})]
    {
        assert!(scenario(&subtotals).unwrap_err().to_string().contains("part"), "{subtotals}");
    }
}
