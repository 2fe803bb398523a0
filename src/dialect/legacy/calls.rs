//! Tool calls and their results, as several dialects assemble them.

use std::collections::HashMap;

use serde_json::Value;

use super::Turn;
use crate::json::{Json, ParseError, Tape};
use crate::model::{ToolCall, ToolResult};
pub(crate) use crate::turn::rules::calls::*;

/// Parses joined arguments into `call`. None at all mean `{}`.
pub(crate) fn set_arguments(turn: &mut Turn, call: &mut ToolCall, arguments: String) {
    let text = if arguments.trim().is_empty() { "{}" } else { &arguments };
    match Tape::default().parse(text, turn.limits.depth) {
        Ok(json) => call.input = turn.value(Some(json)),
        Err(error) => {
            if error == ParseError::TooDeep {
                turn.too_deep();
            }
            (call.input, call.arguments) = (Value::Null, Some(arguments));
        }
    }
}

/// Reports the calls whose arguments did not parse, unless the turn was cut short.
pub(crate) fn check_arguments(turn: &mut Turn) {
    let further = turn.transcript.choices.iter().filter(|choice| choice.finish != Some(crate::model::Finish::Length));
    let calls = turn.transcript.tool_calls.iter().chain(further.flat_map(|choice| &choice.tool_calls));
    let lengths: Vec<_> = calls.filter_map(|call| call.arguments.as_ref().map(String::len)).collect();
    for length in lengths {
        if turn.ran_its_course() {
            turn.flag_event(&ARGUMENTS_NOT_JSON, format_args!("a call's {length} bytes of arguments are not JSON"));
        }
    }
}

/// Adds a call that the vendor runs to the transcript, and gives its place there.
pub(crate) fn add_server_call(
    turn: &mut Turn,
    id: Option<Json<'_>>,
    name: Option<Json<'_>>,
    input: Option<Json<'_>>,
) -> usize {
    let call = ToolCall { id: turn.owned(id), name: turn.owned(name), input: turn.value(input), arguments: None };
    turn.charge(2 * size_of::<ToolCall>());
    turn.transcript.server_tool_calls.push(call);
    turn.transcript.server_tool_calls.len() - 1
}

/// The calls in a transcript by id, and which of them wait for a result.
#[derive(Default)]
pub(crate) struct Calls {
    /// The call's place in `tool_calls`, and whether it has been answered.
    known: HashMap<String, (usize, bool)>,
    waiting: usize,
    /// The turn has said something of its own. Before that, a result may answer an earlier turn's call.
    pub(crate) under_way: bool,
}

impl Calls {
    /// Adds a call to the transcript and gives its place there.
    pub(crate) fn add(&mut self, turn: &mut Turn, id: Option<Json<'_>>, name: Option<Json<'_>>) -> usize {
        let call = ToolCall { id: turn.owned(id), name: turn.owned(name), ..ToolCall::default() };
        let slot = turn.transcript.tool_calls.len();
        if let (Some(key), Some(at)) = (turn.owned(id), id) {
            if self.known.insert(key, (slot, false)).is_some_and(|(_, answered)| !answered) {
                turn.flag(&ID_REUSED, at, format_args!("an earlier call has this id"));
            } else {
                self.waiting += 1;
            }
        }
        turn.charge(2 * size_of::<ToolCall>());
        turn.transcript.tool_calls.push(call);
        self.under_way = true;
        slot
    }

    /// The place of the unanswered call with this id, which is added if it is new.
    pub(crate) fn find_or_add(&mut self, turn: &mut Turn, id: Option<Json<'_>>, name: Option<Json<'_>>) -> usize {
        match id.and_then(|id| self.known.get(&*id.as_str()?)) {
            Some((slot, false)) => *slot,
            _ => self.add(turn, id, name),
        }
    }

    /// Adds a result to the transcript.
    pub(crate) fn answer(&mut self, turn: &mut Turn, id: Option<Json<'_>>, is_error: bool, output: Option<Json<'_>>) {
        let (Some(at), Some(id)) = (id, turn.owned(id)) else { return };
        match self.known.get_mut(&id) {
            Some((_, answered @ false)) => (*answered, self.waiting) = (true, self.waiting - 1),
            Some(_) => {
                return turn.flag(&RESULT_REPEATED, at, format_args!("the call with this id already has a result"));
            }
            None if self.under_way => {
                turn.flag(&RESULT_UNMATCHED, at, format_args!("no call has this id"));
                turn.damaged = true;
            }
            None => {}
        }
        let output = turn.value(output);
        turn.charge(2 * size_of::<ToolResult>());
        turn.transcript.tool_results.push(ToolResult { id, is_error, output });
    }

    /// A copy of the call with this id, which the event `at` waits on.
    pub(crate) fn waiting_call(&self, turn: &mut Turn, at: Json<'_>, id: Option<Json<'_>>) -> Option<ToolCall> {
        let Some((slot, _)) = self.known.get(&*id?.as_str()?) else {
            turn.flag(&RESULT_UNMATCHED, at, format_args!("no call has the id that this event waits on"));
            return None;
        };
        let call = turn.transcript.tool_calls.get(*slot).cloned();
        // Charged each time, so that a stream cannot have the same input copied without end.
        call.filter(|call| turn.charge(call.input.to_string().len()))
    }

    /// How many calls have no result.
    pub(crate) fn waiting(&self) -> usize {
        self.waiting
    }
}
