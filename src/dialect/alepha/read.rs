//! Reading an Alepha turn.

use super::rules::*;
use crate::dialect::legacy::calls::Calls;
use crate::dialect::legacy::{Reader, errors};
use crate::dialect::legacy::{Turn, envelope};
use crate::json::{Joiner, Json};
use crate::model::{Failure, Finish, Pause, PauseKind};

#[derive(Default)]
pub(super) struct Chat {
    started: bool,
    calls: Calls,
    joiner: Joiner,
}

impl Reader for Chat {
    fn event(&mut self, turn: &mut Turn, json: Json<'_>) {
        let tag = json.tag();
        // The guide has a `message` event that the wire schema lacks.
        if tag == "message" || tag.is_empty() {
            return;
        }
        if !turn.dialect.shape().knows(&tag) {
            return turn.flag(&EVENT_UNKNOWN, json, format_args!("this `type` is none of the eight"));
        }
        let pauses = tag == "end" && json.string("reason").is_some_and(|reason| reason == "paused");
        if !pauses && turn.transcript.pause.take().is_some() && tag != "error" {
            turn.flag(&PAUSE_MISSING, json, format_args!("a pending call is followed by this `{tag}`"));
            turn.damaged = true;
        }
        let [id, name] = json.pick(["callId", "name"]);
        match &*tag {
            "conversation" => self.conversation(turn, json),
            "text" => {
                self.calls.under_way = true;
                if let Some(text) = json.get("text").and_then(|text| turn.delta(&mut self.joiner, text)) {
                    turn.text(&text);
                }
            }
            "tool_call" => drop(self.calls.add(turn, id, name)),
            "tool_result" => self.calls.answer(turn, id, json.flag("isError"), None),
            "confirm" | "client_tool" => {
                let slot = self.calls.find_or_add(turn, id, name);
                turn.transcript.tool_calls[slot].input = turn.value(json.get("input"));
                let kind = if tag == "confirm" { PauseKind::Confirm } else { PauseKind::ClientTool };
                turn.transcript.pause = Some(Pause { kind, call: turn.transcript.tool_calls[slot].clone() });
            }
            "error" => errors::report(turn, json),
            _ => end(turn, json),
        }
        self.started = true;
    }
}

impl Chat {
    fn conversation(&self, turn: &mut Turn, json: Json<'_>) {
        if turn.transcript.conversation.is_some() && self.calls.under_way {
            turn.flag(&envelope::RESTARTED, json, format_args!("a second `conversation` comes in mid-answer"));
            turn.give_up(Failure::UnexpectedChunk);
        } else if self.started {
            turn.flag(&CONVERSATION_LATE, json, format_args!("other events come before this one"));
        }
        turn.transcript.conversation = turn.owned(json.get("conversationId"));
    }
}

fn end(turn: &mut Turn, json: Json<'_>) {
    let reason = json.string("reason");
    let finish = match reason.as_deref() {
        Some("stop") => Finish::Stop,
        Some("length") => Finish::Length,
        Some("paused") => Finish::Paused,
        _ => Finish::Other,
    };
    if finish == Finish::Paused && turn.transcript.pause.is_none() {
        turn.flag(&PAUSE_WITHOUT_CALL, json, format_args!("no pending call comes directly before this `end`"));
    }
    turn.finish(finish, reason.as_deref());
    turn.closed = true;
}
