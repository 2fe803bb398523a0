//! Writing an Alepha turn.

use serde_json::Value;

use super::wire::{Event, Pending, Reason, Short};
use crate::draft::{Draft, Mark};
use crate::model::scenario::{Call, End, Part, Scenario};
use crate::model::{PauseKind, word};

const CONVERSATION: &str = "3f2b8c1e-5d47-4a90-b6e3-7c1d9a0e4f52";

pub(super) fn chat(scenario: &Scenario, draft: &mut Draft) {
    // The wire names the tools that ran, and carries neither their input nor their output.
    let expected = &mut draft.expected;
    expected.tool_calls.iter_mut().take(expected.tool_results.len()).for_each(|call| call.input = Value::Null);
    expected.tool_results.iter_mut().for_each(|result| result.output = Value::Null);
    expected.conversation = Some(CONVERSATION.to_owned());

    draft.push(Event::Conversation { conversation_id: CONVERSATION.to_owned() });
    let names = |call: &Call| (Short(call.id.clone()), Short(call.name.clone()));
    let announce = |draft: &mut Draft, (call_id, name)| draft.push(Event::ToolCall { call_id, name });
    for part in &scenario.parts {
        part.text().into_iter().flatten().for_each(|text| draft.push_as(Mark::Text, Event::Text { text }));
        if let Part::ToolRuns(runs) = part {
            runs.iter().for_each(|run| announce(draft, names(&run.call)));
            for run in runs {
                let (call_id, name) = names(&run.call);
                draft.push(Event::ToolResult { call_id, name, is_error: run.failed() });
            }
        }
    }
    if let Some(error) = draft.error(scenario) {
        return draft.push_as(Mark::Finish, Event::Error { name: error.code, message: error.message });
    }
    let reason = match &scenario.end {
        End::Pause { kind, call } => {
            announce(draft, names(call));
            let pending =
                Pending { call_id: Short(call.id.clone()), name: call.name.clone(), input: call.input.clone() };
            draft.push(if *kind == PauseKind::Confirm { Event::Confirm(pending) } else { Event::ClientTool(pending) });
            Reason::Paused
        }
        End::Length => Reason::Length,
        _ => Reason::Stop,
    };
    draft.finish_raw(&word(reason));
    draft.push_as(Mark::Finish, Event::End { reason });
}
