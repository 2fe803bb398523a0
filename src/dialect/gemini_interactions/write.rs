//! Writing an Interactions stream.

use serde_json::{Map, Value, json};

use super::wire::{self, Annotation, Content, Delta, Event, EventTag, Head, Interaction, Step, Usage};
use crate::draft::errors::Reported;
use crate::draft::{Draft, Frame, Mark};
use crate::model::scenario::{Call, CallStep, DEFAULT_USAGE, Part, Scenario};
use crate::model::{self, Finish};
use crate::turn::grammar::DONE;

const ID: &str = "v1_1";
const OBJECT: &str = "interaction";
const MODEL: &str = "demo-model";
const IN_PROGRESS: &str = "in_progress";

/// A step with its deltas.
struct Streamed {
    start: Step,
    deltas: Vec<Delta>,
}

pub(super) fn interaction(scenario: &Scenario, draft: &mut Draft) {
    let [id, status, object, model] = [ID, IN_PROGRESS, OBJECT, MODEL].map(str::to_owned);
    draft.push(Event::Created { interaction: Head { id, status, object: Some(object), model: Some(model) } });
    draft.push(status_update());
    let failure = draft.error(scenario);
    let steps = steps(scenario);
    let count = steps.len() as u64;
    for (Streamed { start, deltas }, index) in steps.into_iter().zip(0..) {
        draft.push(Event::StepStart { index, step: start });
        for delta in deltas {
            draft.push_as(mark(&delta), Event::StepDelta { index, delta });
        }
        if failure.is_none() || index + 1 < count {
            draft.push(Event::StepStop { index });
        }
    }
    let last = match failure {
        Some(reported) => Event::Error { error: error(&reported) },
        None => {
            let usage = *draft.expected.usage.insert(scenario.usage.unwrap_or(DEFAULT_USAGE));
            Event::Completed { interaction: ended(draft.finish_raw(status_of(scenario.finish())), usage) }
        }
    };
    draft.push_as(Mark::Finish, last);
    draft.frames.push(Frame::text(Some("done"), DONE));
}

pub(super) fn status_update() -> Event {
    Event::StatusUpdate { interaction_id: ID.to_owned(), status: IN_PROGRESS.to_owned() }
}

fn mark(delta: &Delta) -> Mark {
    match delta {
        Delta::Text { .. } => Mark::Text,
        Delta::Arguments { .. } => Mark::Arguments,
        Delta::ThoughtSignature { .. } => Mark::Signature,
        Delta::ThoughtSummary { .. } | Delta::Annotations { .. } => Mark::Other,
    }
}

fn steps(scenario: &Scenario) -> Vec<Streamed> {
    let mut steps = Vec::new();
    let output = |deltas| Streamed { start: Step::ModelOutput { content: None }, deltas };
    for part in &scenario.parts {
        match part {
            Part::Reasoning(deltas) => steps.push(thought(deltas, None)),
            Part::SignedReasoning { deltas, signature } => steps.push(thought(deltas, Some(signature))),
            Part::Citation(url) => {
                let annotation = Annotation { r#type: "url_citation".to_owned(), url: Some(url.clone()) };
                let delta = Delta::Annotations { annotations: Some(vec![annotation]) };
                match steps.last_mut() {
                    Some(Streamed { start: Step::ModelOutput { .. }, deltas }) => deltas.push(delta),
                    _ => steps.push(output(vec![delta])),
                }
            }
            _ => {
                let deltas = |texts: Vec<String>| texts.into_iter().map(|text| Delta::Text { text }).collect();
                steps.extend(part.text().map(deltas).map(output));
                steps.extend(part.open_calls().iter().map(call));
            }
        }
    }
    steps
}

fn thought(pieces: &[String], signature: Option<&String>) -> Streamed {
    let summary = pieces.iter().map(|piece| Delta::ThoughtSummary { content: Some(text(piece)) });
    let signed = signature.map(|signature| Delta::ThoughtSignature { signature: Some(signature.clone()) });
    Streamed { start: Step::Thought { summary: None, signature: None }, deltas: summary.chain(signed).collect() }
}

fn call(call: &Call) -> Streamed {
    let fragment = |step| match step {
        CallStep::Arguments(fragment) => Some(Delta::Arguments { arguments: Some(fragment) }),
        CallStep::Start | CallStep::End => None,
    };
    let start = Step::FunctionCall { id: call.id.clone(), name: call.name.clone(), arguments: Map::new() };
    Streamed { start, deltas: call.steps().filter_map(fragment).collect() }
}

pub(super) fn text(text: &str) -> Content {
    Content::Text { text: text.to_owned(), annotations: None }
}

pub(super) fn ended(status: String, usage: model::Usage) -> Interaction {
    let thought = usage.reasoning_tokens.unwrap_or(0);
    let counts = Usage {
        total_tokens: Some(usage.input_tokens.saturating_add(usage.output_tokens)),
        total_input_tokens: Some(usage.input_tokens),
        total_cached_tokens: Some(usage.cached_input_tokens.unwrap_or(0)),
        total_output_tokens: Some(usage.output_tokens.saturating_sub(thought)),
        total_thought_tokens: Some(thought),
        total_tool_use_tokens: Some(0),
    };
    let [id, object, model] = [ID, OBJECT, MODEL].map(str::to_owned);
    Interaction { id, status, object: Some(object), model: Some(model), usage: Some(counts) }
}

pub(super) fn status_of(finish: Option<Finish>) -> &'static str {
    match finish {
        Some(Finish::Length) => "incomplete",
        Some(Finish::ToolCalls) => "requires_action",
        _ => "completed",
    }
}

pub(super) fn error(reported: &Reported) -> wire::Error {
    wire::Error { code: Some(reported.code.clone()), message: Some(reported.message.clone()) }
}

/// Signs the first thought. Google sends one even if it has no summary to show, so one is added if need be.
pub(super) fn sign(draft: &mut Draft, signature: &str) -> Option<()> {
    draft.expected.signatures.is_empty().then_some(())?;
    let start = draft.first(EventTag::StepStart)?;
    let has_thought = *draft.member(start, "/step/type")? == "thought";
    if !has_thought {
        let step = Step::Thought { summary: None, signature: None };
        add_step(draft, 0, json!(step), None)?;
    }
    let delta = Delta::ThoughtSignature { signature: Some(signature.to_owned()) };
    let frame = Frame { mark: Mark::Signature, ..draft.frame(Event::StepDelta { index: 0, delta }) };
    let end = draft.first(EventTag::StepStop).or(draft.first(Mark::Finish))?;
    draft.frames.insert(end, frame);
    let expected = &mut draft.expected;
    if has_thought { expected.sign_first_reasoning(signature) } else { expected.sign_start(signature) }
}

/// Puts a step at `index`, and moves those from there on back by one.
pub(super) fn add_step(draft: &mut Draft, index: u64, step: Value, delta: Option<Value>) -> Option<()> {
    let place = draft.make_room(EventTag::StepStart, "/index", index)?;
    let mut events = vec![json!({"event_type": "step.start", "index": index, "step": step})];
    events.extend(delta.map(|delta| json!({"event_type": "step.delta", "index": index, "delta": delta})));
    events.push(json!(Event::StepStop { index }));
    draft.add_before(place, events)
}
