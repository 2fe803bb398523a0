//! Reading a Gemini stream.

use std::collections::BTreeMap;

use super::{ID_CHANGES, NAME_MISSING};
use crate::dialect::legacy::{Reader, errors};
use crate::dialect::legacy::{Turn, envelope};
use crate::json::{Joiner, Json, Kind};
use crate::model::{Choice, Failure, Finish, ToolCall, Usage};

#[derive(Default)]
pub(super) struct Candidates {
    candidates: BTreeMap<u64, Progress>,
    id: Option<String>,
    /// Events in a row that had this id.
    id_run: u64,
}

#[derive(Default)]
struct Progress {
    choice: Choice,
    text_joiner: Joiner,
    thought_joiner: Joiner,
    /// A call's arguments are being streamed, so the parts that follow have no name.
    call_continues: bool,
}

impl Reader for Candidates {
    fn event(&mut self, turn: &mut Turn, json: Json<'_>) {
        self.identity(turn, json.get("responseId"));
        for candidate in json.list("candidates") {
            let index = candidate.count("index").unwrap_or(0);
            if self.candidates.contains_key(&index) || turn.may_open(self.candidates.len()) {
                self.candidates.entry(index).or_default().read(turn, index, candidate);
                turn.finished = self.candidates.values().all(|progress| progress.choice.finish.is_some());
            }
        }
        if let Some(reason) = json.get("promptFeedback").and_then(|feedback| feedback.string("blockReason")) {
            turn.finish(Finish::Filtered, Some(&reason));
        }
        if let Some(usage) = json.get("usageMetadata")
            && let counts @ [input, answer, thoughts] =
                ["promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount"].map(|name| usage.count(name))
            && counts.iter().any(Option::is_some)
        {
            turn.transcript.usage =
                Some(Usage::new(input.unwrap_or(0), answer.unwrap_or(0).saturating_add(thoughts.unwrap_or(0))));
        }
        if json.get("error").is_some() {
            errors::report(turn, json);
        }
    }

    fn end(&mut self, turn: &mut Turn) {
        for (index, Progress { choice, .. }) in std::mem::take(&mut self.candidates) {
            match index {
                0 => turn.transcript.tool_calls = choice.tool_calls,
                _ => turn.transcript.choices.push(Choice { index, ..choice }),
            }
        }
    }
}

impl Candidates {
    fn identity(&mut self, turn: &mut Turn, id: Option<Json<'_>>) {
        let Some(at) = id else { return };
        if self.id.as_ref().is_some_and(|own| !at.is(own)) {
            // A server that makes an id for each event does so all along. One that changes after holding is a retry.
            if self.id_run > 1 && !turn.finished {
                turn.flag(&envelope::RESTARTED, at, format_args!("a new `responseId` comes in mid-answer"));
                turn.give_up(Failure::UnexpectedChunk);
            } else {
                turn.flag(&ID_CHANGES, at, format_args!("this `responseId` is not that of the event before"));
            }
            self.id_run = 0;
        }
        self.id = at.as_str().map(String::from);
        self.id_run += 1;
    }
}

impl Progress {
    fn read(&mut self, turn: &mut Turn, index: u64, candidate: Json<'_>) {
        for part in candidate.get("content").into_iter().flat_map(|content| content.list("parts")) {
            if self.part(turn, index, part) && self.choice.finish.is_some() {
                turn.flag(&envelope::DELTA_AFTER_FINISH, part, format_args!("candidate {index} has already finished"));
            }
        }
        for source in
            candidate.get("groundingMetadata").into_iter().flat_map(|grounding| grounding.list("groundingChunks"))
        {
            turn.citation(source.get("web").and_then(|web| web.get("uri")));
        }
        let Some(raw) = candidate.string("finishReason") else { return };
        let finish = match &*raw {
            "" | "FINISH_REASON_UNSPECIFIED" => return,
            "STOP" if self.choice.tool_calls.is_empty() => Finish::Stop,
            "STOP" => Finish::ToolCalls,
            "MAX_TOKENS" => Finish::Length,
            "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "IMAGE_SAFETY" => Finish::Filtered,
            _ => Finish::Other,
        };
        self.choice.finish = Some(finish);
        if index == 0 {
            turn.finish(finish, Some(&raw));
        }
    }

    /// Says whether the part had content.
    fn part(&mut self, turn: &mut Turn, index: u64, part: Json<'_>) -> bool {
        turn.signature(part.get("thoughtSignature"));
        if let Some(call) = part.get("functionCall") {
            let [id, name, args] = call.pick(["id", "name", "args"]);
            if !std::mem::replace(&mut self.call_continues, call.flag("willContinue")) {
                let name = turn.owned(name);
                if name.is_none() {
                    turn.flag(&NAME_MISSING, call, format_args!("this call has no `name`"));
                }
                if args.is_some_and(|args| args.kind() != Kind::Object) {
                    turn.give_up(Failure::UnexpectedChunk);
                }
                let input = if args.is_some() { turn.value(args) } else { serde_json::json!({}) };
                turn.charge(2 * size_of::<ToolCall>());
                self.choice.tool_calls.push(ToolCall { id: turn.owned(id), name, input, arguments: None });
            }
            return true;
        }
        let thought = part.flag("thought");
        let joiner = if thought { &mut self.thought_joiner } else { &mut self.text_joiner };
        let Some(text) = part.get("text").and_then(|text| turn.delta(joiner, text)) else { return false };
        match (index, thought) {
            (0, true) => turn.reasoning(&text),
            (0, false) => turn.text(&text),
            (_, false) if turn.charge(text.len()) => self.choice.text.push_str(&text),
            _ => {}
        }
        !text.is_empty()
    }
}
