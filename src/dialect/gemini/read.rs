//! Reading a Gemini stream.

use std::collections::BTreeSet;

use super::{ID_CHANGES, NAME_MISSING, SPEC};
use crate::dialect::{Reader, errors};
use crate::json::{Json, Kind};
use crate::model::{Failure, Finish, Usage};
use crate::turn::op::{CallHead, Input, Op, Piece, Prose};
use crate::turn::{Identity, IdentityChange, Turn};

#[derive(Default)]
pub(super) struct Candidates {
    identity: Identity,
    /// The candidates in which a call's arguments are being streamed.
    continuing: BTreeSet<u64>,
}

impl Reader for Candidates {
    fn read(&mut self, turn: &mut Turn, event: Json<'_>) {
        let [id, candidates, feedback, usage, error] =
            event.pick(["responseId", "candidates", "promptFeedback", "usageMetadata", "error"]);
        if let Some(id) = id {
            self.follow_identity(turn, id);
        }
        for candidate in candidates.into_iter().flat_map(Json::items) {
            self.candidate(turn, candidate);
        }
        if let Some(reason) = feedback.and_then(|feedback| feedback.string("blockReason")) {
            turn.apply(Op::Finish { choice: 0, finish: Finish::Filtered, raw: Some(&reason), at: None });
        }
        if let Some(usage) = usage.and_then(read_usage) {
            turn.apply(Op::Usage(usage));
        }
        if error.is_some() {
            errors::report(turn, &SPEC.errors, event);
        }
    }
}

impl Candidates {
    fn follow_identity(&mut self, turn: &mut Turn, at: Json<'_>) {
        match self.identity.follow(at) {
            Some(IdentityChange::AfterHolding) if !turn.has_answered() => {
                turn.apply(Op::Restart { at, how: "a new `responseId` comes in mid-answer" });
            }
            Some(_) => turn.flag(&ID_CHANGES, at, format_args!("this `responseId` is not that of the event before")),
            None => {}
        }
    }

    fn candidate(&mut self, turn: &mut Turn, candidate: Json<'_>) {
        let [index, content, grounding, reason] =
            candidate.pick(["index", "content", "groundingMetadata", "finishReason"]);
        let choice = index.and_then(Json::as_u64).unwrap_or(0);
        turn.apply(Op::Choice(choice));
        for part in content.into_iter().flat_map(|content| content.list("parts")) {
            self.part(turn, choice, part);
        }
        for source in grounding.into_iter().flat_map(|grounding| grounding.list("groundingChunks")) {
            turn.apply(Op::Citation(source.get("web").and_then(|web| web.get("uri"))));
        }
        let Some(raw) = reason.and_then(Json::as_str) else { return };
        let finish = match &*raw {
            "" | "FINISH_REASON_UNSPECIFIED" => return,
            "STOP" => turn.natural_finish(choice),
            "MAX_TOKENS" => Finish::Length,
            "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "IMAGE_SAFETY" => Finish::Filtered,
            _ => Finish::Other,
        };
        turn.apply(Op::Finish { choice, finish, raw: Some(&raw), at: reason });
    }

    fn part(&mut self, turn: &mut Turn, choice: u64, part: Json<'_>) {
        let [signature, call, text] = part.pick(["thoughtSignature", "functionCall", "text"]);
        turn.apply(Op::Signature(signature));
        if let Some(call) = call {
            self.call(turn, choice, call);
        } else {
            let kind = if part.flag("thought") { Prose::Reasoning } else { Prose::Text };
            turn.apply(Op::Say { choice, kind, piece: Piece::Member(text) });
        }
    }

    fn call(&mut self, turn: &mut Turn, choice: u64, call: Json<'_>) {
        let is_continuation = self.continuing.remove(&choice);
        if call.flag("willContinue") && turn.charge(size_of::<u64>()) {
            self.continuing.insert(choice);
        }
        if is_continuation {
            return;
        }
        let [id, name, args] = call.pick(["id", "name", "args"]);
        if !name.is_some_and(Json::is_text) {
            turn.flag(&NAME_MISSING, call, format_args!("this call has no `name`"));
        }
        if args.is_some_and(|args| args.kind() != Kind::Object) {
            turn.apply(Op::GiveUp(Failure::UnexpectedChunk));
        }
        let input = args.map_or(Input::Empty, Input::Member);
        turn.apply(Op::Call(CallHead { choice, input, ..CallHead::new(id, name) }));
    }
}

/// `None` if it has no count at all.
fn read_usage(usage: Json<'_>) -> Option<Usage> {
    let prompt = usage.count("promptTokenCount");
    let answer = usage.count("candidatesTokenCount");
    let thoughts = usage.count("thoughtsTokenCount");
    prompt.or(answer).or(thoughts)?;
    Some(Usage::new(prompt.unwrap_or(0), answer.unwrap_or(0).saturating_add(thoughts.unwrap_or(0))))
}
