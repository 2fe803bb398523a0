//! Writing a UI message stream.

use super::wire::{ApprovalDetails, Chunk, FinishReason, ToolTraits};
use crate::draft::{Draft, Mark};
use crate::model::scenario::{Call, CallStep, End, Part, PlacedStep, RunResult, Scenario};
use crate::model::{Finish, word};

pub(super) fn parts(scenario: &Scenario, draft: &mut Draft) {
    draft.push(Chunk::Start { message_id: Some("msg_1".to_owned()), message_metadata: None });
    draft.push(Chunk::StartStep);
    for (place, part) in scenario.parts.iter().enumerate() {
        let id = || format!("part_{place}");
        if let Some(deltas) = part.text() {
            draft.push(Chunk::TextStart { id: id(), provider_metadata: None });
            for delta in deltas {
                draft.push_as(Mark::Text, Chunk::TextDelta { id: id(), delta, provider_metadata: None });
            }
            draft.push(Chunk::TextEnd { id: id(), citations: None, provider_metadata: None });
        }
        for PlacedStep { call, step, .. } in part.call_steps() {
            call_step(draft, call, step);
        }
        match part {
            Part::Reasoning(deltas) => {
                draft.push(Chunk::ReasoningStart { id: id(), provider_metadata: None });
                for delta in deltas.iter().cloned() {
                    draft.push(Chunk::ReasoningDelta { id: id(), delta, provider_metadata: None });
                }
                draft.push(Chunk::ReasoningEnd { id: id(), provider_metadata: None });
            }
            Part::ToolRuns(runs) => {
                for run in runs {
                    whole_call(draft, &run.call);
                }
                for run in runs {
                    let tool_call_id = run.call.id.clone();
                    draft.push(match &run.result {
                        RunResult::Failed(code) => Chunk::ToolOutputError {
                            tool_call_id,
                            error_text: code.clone(),
                            traits: ToolTraits::default(),
                        },
                        _ => Chunk::ToolOutputAvailable {
                            tool_call_id,
                            output: run.output(),
                            preliminary: None,
                            traits: ToolTraits::default(),
                        },
                    });
                }
                draft.push(Chunk::FinishStep);
                draft.push(Chunk::StartStep);
            }
            Part::Citation(url) => draft.push(Chunk::SourceUrl {
                source_id: id(),
                url: url.clone(),
                title: Some("Source".to_owned()),
                provider_metadata: None,
            }),
            _ => {}
        }
    }
    if let End::Pause { call, .. } = &scenario.end {
        whole_call(draft, call);
        draft.push(Chunk::ToolApprovalRequest {
            approval_id: "approval_1".to_owned(),
            tool_call_id: call.id.clone(),
            details: ApprovalDetails::default(),
        });
    }
    if let Some(error) = draft.error(scenario) {
        draft.push_as(Mark::Finish, Chunk::Error { error_text: error.message });
    } else {
        let reason = match scenario.finish() {
            Some(Finish::Length) => FinishReason::Length,
            Some(Finish::Filtered) => FinishReason::ContentFilter,
            Some(Finish::ToolCalls | Finish::Paused) => FinishReason::ToolCalls,
            _ => FinishReason::Stop,
        };
        draft.finish_raw(&word(reason));
        draft.push(Chunk::FinishStep);
        draft.push_as(Mark::Finish, Chunk::Finish { finish_reason: Some(reason), message_metadata: None });
    }
    draft.push_done();
}

fn whole_call(draft: &mut Draft, call: &Call) {
    for step in call.steps() {
        call_step(draft, call, step);
    }
}

fn call_step(draft: &mut Draft, call: &Call, step: CallStep) {
    let (tool_call_id, tool_name) = (call.id.clone(), call.name.clone());
    match step {
        CallStep::Start => draft.push(Chunk::ToolInputStart {
            tool_call_id,
            tool_name,
            input_encoding: None,
            title: None,
            traits: ToolTraits::default(),
        }),
        CallStep::Arguments(input_text_delta) => {
            draft.push_as(Mark::Arguments, Chunk::ToolInputDelta { tool_call_id, input_text_delta })
        }
        CallStep::End => draft.push(Chunk::ToolInputAvailable {
            tool_call_id,
            tool_name,
            input: call.value(),
            title: None,
            traits: ToolTraits::default(),
        }),
    }
}
