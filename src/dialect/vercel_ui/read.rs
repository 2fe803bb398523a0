//! Reading a UI message stream.

use crate::dialect::legacy::blocks::{Blocks, Content, Delta};
use crate::dialect::legacy::calls::Calls;
use crate::dialect::legacy::{Reader, errors};
use crate::dialect::legacy::{Turn, envelope};
use crate::json::Json;
use crate::model::{Failure, Finish, NamedEvent, Pause, PauseKind};

#[derive(Default)]
pub(super) struct Parts {
    message_id: Option<String>,
    /// Text and reasoning, which the end of a step ends.
    texts: Blocks,
    inputs: Blocks,
    calls: Calls,
}

impl Reader for Parts {
    fn event(&mut self, turn: &mut Turn, json: Json<'_>) {
        let tag = json.tag();
        let [id, name] = json.pick(["toolCallId", "toolName"]);
        let call = json.string("toolCallId").unwrap_or_default();
        match tag.split_once('-').unwrap_or((&tag, "")) {
            ("start", "") => self.start(turn, json),
            ("start", "step") => self.calls.under_way = true,
            ("text", step) => self.text(turn, json, Delta::Text, step),
            ("reasoning", step) => self.text(turn, json, Delta::Reasoning, step),
            ("tool", "input-start") => {
                let slot = self.calls.find_or_add(turn, id, name);
                self.inputs.start(turn, &call, Content::Call(slot), json);
            }
            ("tool", "input-delta") => {
                self.inputs.append(turn, &call, Delta::Arguments, json, json.get("inputTextDelta"))
            }
            ("tool", step @ ("input-available" | "input-error")) => {
                self.inputs.shut(turn, &call);
                let slot = self.calls.find_or_add(turn, id, name);
                // The tool's schema may have added defaults, so this need not equal the deltas.
                let input = turn.value(json.get("input"));
                let call = &mut turn.transcript.tool_calls[slot];
                (call.input, call.arguments) = (input, None);
                if step == "input-error" {
                    self.calls.answer(turn, id, true, None);
                }
            }
            ("tool", "approval-request") => {
                let call = self.calls.waiting_call(turn, json, id);
                turn.transcript.pause = call.map(|call| Pause { kind: PauseKind::Confirm, call });
            }
            ("tool", "approval-response") => turn.transcript.pause = None,
            ("tool", "output-available") if !json.flag("preliminary") => {
                self.calls.answer(turn, id, false, json.get("output"))
            }
            ("tool", "output-error" | "output-denied") => self.calls.answer(turn, id, true, None),
            ("source", "url") => turn.citation(json.get("url")),
            ("data", _) => turn.event(json.weight(), || {
                NamedEvent::new(&*tag, json.get("data").map(Json::to_value).unwrap_or_default())
            }),
            ("finish", "step") => self.texts.end_all(turn, Some(json).filter(|_| !turn.failed())),
            ("reset", "step") => self.texts.end_all(turn, None),
            ("finish", "") => self.finish(turn, json.string("finishReason").as_deref()),
            ("abort", "") => turn.finish(Finish::Other, Some("abort")),
            ("error", "") => errors::report(turn, json),
            _ => {}
        }
    }

    fn end(&mut self, turn: &mut Turn) {
        let open = self.texts.any_open() || self.inputs.any_open();
        if turn.closed && !turn.failed() && !turn.finished {
            // A hand-written stream needs no `finish`, but then nothing may be left half done.
            if open {
                turn.flag_event(
                    &envelope::FINISH_MISSING,
                    format_args!("`[DONE]` comes with a part open and no `finish`"),
                );
            } else {
                self.finish(turn, None);
            }
        } else if turn.closed && turn.ran_its_course() {
            self.texts.report_open(turn, None);
            self.inputs.report_open(turn, None);
        }
        self.inputs.end_all(turn, None);
    }
}

impl Parts {
    /// Merged streams each send a `start`. One for another message, in mid-part, is a retry.
    fn start(&mut self, turn: &mut Turn, json: Json<'_>) {
        let Some(at) = json.get("messageId") else { return };
        if self.message_id.as_ref().is_some_and(|own| !at.is(own)) && (self.texts.any_open() || self.inputs.any_open())
        {
            turn.flag(&envelope::RESTARTED, at, format_args!("another message starts while a part is open"));
            turn.give_up(Failure::UnexpectedChunk);
            self.texts.end_all(turn, None);
            self.inputs.end_all(turn, None);
        }
        self.message_id = at.as_str().map(String::from);
    }

    fn text(&mut self, turn: &mut Turn, json: Json<'_>, kind: Delta, step: &str) {
        let key = format!("{kind:?} {}", json.string("id").unwrap_or_default());
        match step {
            "start" => self.texts.start(turn, &key, kind.content(), json),
            "delta" => self.texts.append(turn, &key, kind, json, json.get("delta")),
            "end" => self.texts.end(turn, &key, json),
            _ => {}
        }
    }

    fn finish(&self, turn: &mut Turn, raw: Option<&str>) {
        let finish = match raw {
            _ if turn.transcript.pause.is_some() => Finish::Paused,
            None if self.calls.waiting() > 0 => Finish::ToolCalls,
            None | Some("stop") => Finish::Stop,
            Some("length") => Finish::Length,
            Some("tool-calls") => Finish::ToolCalls,
            Some("content-filter") => Finish::Filtered,
            Some("error") => return turn.fail_without_code(),
            Some(_) => Finish::Other,
        };
        turn.finish(finish, raw);
    }
}
