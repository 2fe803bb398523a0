//! Writing a Gemini stream.

use super::wire::{self, Candidate, Content, Event, FunctionCall, Grounding, Part, Source, Web};
use crate::draft::errors::Reported;
use crate::draft::{Draft, Mark};
use crate::model::scenario::{self, Scenario};
use crate::model::{Finish, ToolCall, Usage};

pub(super) fn candidates(scenario: &Scenario, draft: &mut Draft) {
    for part in &scenario.parts {
        let mut send = |mark, parts| draft.push_as(mark, event(vec![candidate(0, parts, None)], None));
        match part {
            scenario::Part::Reasoning(deltas) => {
                deltas.iter().for_each(|delta| send(Mark::Other, vec![thought(delta)]))
            }
            scenario::Part::SignedReasoning { deltas, signature } => {
                deltas.iter().for_each(|delta| send(Mark::Other, vec![thought(delta)]));
                send(Mark::Other, vec![Part { thought_signature: Some(signature.clone()), ..text("") }]);
            }
            scenario::Part::Citation(url) => {
                let source = Source { web: Some(Web { uri: Some(url.clone()) }) };
                let grounding_metadata = Some(Grounding { grounding_chunks: Some(vec![source]) });
                draft.push(event(vec![Candidate { grounding_metadata, ..candidate(0, vec![text("")], None) }], None));
            }
            scenario::Part::ToolCalls(calls) | scenario::Part::InterleavedToolCalls(calls) => {
                send(Mark::Other, calls.iter().map(|own| call(&own.meant())).collect())
            }
            other => other.text().into_iter().flatten().for_each(|delta| send(Mark::Text, vec![text(&delta)])),
        }
    }
    for (deltas, index) in scenario.choices.iter().zip(1..) {
        deltas.iter().for_each(|delta| draft.push(event(vec![candidate(index, vec![text(delta)], None)], None)));
    }
    if let Some(reported) = draft.error(scenario) {
        draft.accepts.push(reported.status.to_string());
        return draft.push_as(Mark::Finish, error(&reported));
    }
    let reasons = [draft.finish_raw(reason(scenario.finish()))]
        .into_iter()
        .chain(scenario.choices.iter().map(|_| "STOP".to_owned()));
    let ends = reasons.zip(0..).map(|(reason, index)| candidate(index, vec![text("")], Some(reason))).collect();
    draft.push_as(Mark::Finish, event(ends, scenario.usage));
}

pub(super) fn text(text: &str) -> Part {
    Part { text: Some(text.to_owned()), ..Part::default() }
}

pub(super) fn thought(reasoning: &str) -> Part {
    Part { thought: Some(true), ..text(reasoning) }
}

pub(super) fn call(call: &ToolCall) -> Part {
    let call = FunctionCall {
        id: call.id.clone(),
        name: call.name.clone(),
        args: call.input.as_object().cloned(),
        ..FunctionCall::default()
    };
    Part { function_call: Some(call), ..Part::default() }
}

pub(super) fn candidate(index: u64, parts: Vec<Part>, finish_reason: Option<String>) -> Candidate {
    let content = Some(Content { parts: Some(parts), role: Some("model".to_owned()) });
    Candidate { content, finish_reason, index: Some(index), grounding_metadata: None }
}

pub(super) fn event(candidates: Vec<Candidate>, usage: Option<Usage>) -> Event {
    let usage_metadata = usage.map(|Usage { input_tokens, output_tokens }| wire::Usage {
        prompt: Some(input_tokens),
        candidates: Some(output_tokens),
        thoughts: None,
        total: Some(input_tokens.saturating_add(output_tokens)),
    });
    let [model_version, response_id] = ["demo-model", "resp_1"].map(|text| Some(text.to_owned()));
    Event { candidates: Some(candidates), usage_metadata, model_version, response_id, ..Event::default() }
}

pub(super) fn reason(finish: Option<Finish>) -> &'static str {
    match finish {
        Some(Finish::Length) => "MAX_TOKENS",
        Some(Finish::Filtered) => "SAFETY",
        _ => "STOP",
    }
}

pub(super) fn error(reported: &Reported) -> Event {
    let (message, status) = (Some(reported.message.clone()), Some(reported.code.clone()));
    Event { error: Some(wire::Error { code: Some(reported.status.into()), message, status }), ..Event::default() }
}
