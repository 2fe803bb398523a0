//! Reading an AG-UI stream, which may hold several runs.

use std::collections::HashMap;

use super::SPEC;
use super::wire::{EVENTS, EventTag, OUTCOMES, OutcomeTag};
use crate::dialect::{AfterEnd, Reader, errors};
use crate::json::Json;
use crate::model::{Finish, PauseKind, Usage};
use crate::turn::Turn;
use crate::turn::op::{Block, CallHead, Closing, Content, IdSpace, Key, Op, Origin, Piece, Prose, Scope, ToolOutcome};
use crate::turn::rules::blocks::NOT_STARTED;

#[derive(Default)]
pub(super) struct Runs {
    /// The latest block that a `…_CHUNK` event opened in each lane.
    chunked: HashMap<Lane, Key<'static>>,
    /// The assistant has begun a message. Before that or a call, a result may answer a call of an earlier run.
    has_answer: bool,
}

/// Each subagent has chunks of its own, of each kind.
#[derive(PartialEq, Eq, Hash)]
struct Lane {
    space: IdSpace,
    subagent: String,
}

impl Reader for Runs {
    fn read(&mut self, turn: &mut Turn, event: Json<'_>) {
        let Some(tag) = EVENTS.of(event) else { return };
        if !matches!(tag, EventTag::RunStarted | EventTag::RunError) {
            turn.apply(Op::Proceed);
        }
        match tag {
            EventTag::RunStarted => {
                turn.apply(Op::Start);
                self.chunked.clear();
            }
            EventTag::RunFinished => finished(turn, event),
            EventTag::RunError => {
                errors::report(turn, &SPEC.errors, event);
                turn.apply(Op::End);
            }
            EventTag::StepStarted => {
                turn.apply(Op::Open {
                    key: step_key(event),
                    block: Block::Other,
                    closing: Closing::Required,
                    at: None,
                });
            }
            EventTag::StepFinished => turn.apply(Op::Close(step_key(event))),

            EventTag::TextMessageStart => self.start(turn, event, IdSpace::Text),
            EventTag::TextMessageContent => delta(turn, event, IdSpace::Text),
            EventTag::TextMessageEnd => turn.apply(Op::Close(key(event, IdSpace::Text))),
            EventTag::TextMessageChunk => self.chunk(turn, event, IdSpace::Text),

            EventTag::ToolCallStart => self.start(turn, event, IdSpace::Call),
            EventTag::ToolCallArgs => delta(turn, event, IdSpace::Call),
            EventTag::ToolCallEnd => turn.apply(Op::Close(key(event, IdSpace::Call))),
            EventTag::ToolCallChunk => self.chunk(turn, event, IdSpace::Call),
            EventTag::ToolCallResult => self.result(turn, event),

            EventTag::ReasoningStart => self.start(turn, event, IdSpace::ReasoningSpan),
            EventTag::ReasoningEnd => turn.apply(Op::Close(key(event, IdSpace::ReasoningSpan))),
            EventTag::ReasoningMessageStart => self.start(turn, event, IdSpace::Reasoning),
            EventTag::ReasoningMessageContent => delta(turn, event, IdSpace::Reasoning),
            EventTag::ReasoningMessageEnd => turn.apply(Op::Close(key(event, IdSpace::Reasoning))),
            EventTag::ReasoningMessageChunk => self.chunk(turn, event, IdSpace::Reasoning),

            EventTag::Custom => {
                turn.apply(Op::Event { name: &event.string("name").unwrap_or_default(), data: event.get("value") });
            }
            EventTag::StateSnapshot | EventTag::StateDelta | EventTag::MessagesSnapshot | EventTag::Raw => {}
        }
    }

    /// Another run may follow, and so may one error after a run that finished.
    fn after_end(&self, turn: &Turn, event: Json<'_>) -> Option<AfterEnd> {
        Some(match EVENTS.of(event) {
            None => AfterEnd::Harmless,
            Some(EventTag::RunStarted) => AfterEnd::InPlace,
            Some(EventTag::RunError) if !turn.has_failed() => AfterEnd::InPlace,
            Some(EventTag::RunFinished) if !turn.has_failed() => AfterEnd::Repeat,
            Some(_) => AfterEnd::Late,
        })
    }
}

impl Runs {
    fn start(&mut self, turn: &mut Turn, event: Json<'_>, space: IdSpace) {
        let block = self.block(event, space);
        turn.apply(Op::Open { key: key(event, space), block, closing: Closing::Required, at: None });
    }

    /// What a block holds that starts with `event`. Only the assistant's messages are the answer.
    fn block<'a>(&mut self, event: Json<'a>, space: IdSpace) -> Block<'a> {
        match space {
            IdSpace::Text if event.string("role").is_some_and(|role| role != "assistant") => Block::Other,
            IdSpace::Text => {
                self.has_answer = true;
                Block::Prose(Prose::Text)
            }
            IdSpace::Reasoning => Block::Prose(Prose::Reasoning),
            IdSpace::ReasoningSpan => Block::Other,
            IdSpace::Call => Block::Call(CallHead::new(event.get("toolCallId"), event.get("toolCallName"))),
        }
    }

    /// A chunk is a start, a delta and an end in one: a new id ends the block before it, and none continues it.
    fn chunk(&mut self, turn: &mut Turn, event: Json<'_>, space: IdSpace) {
        let lane = Lane { space, subagent: event.string("subagentRunId").unwrap_or_default().into_owned() };
        let has_id = event.get(id_member(space)).is_some();
        let key = match self.chunked.get(&lane) {
            Some(latest) if !has_id => latest.clone(),
            _ => key(event, space).into_owned(),
        };
        if !turn.is_open(&key) && turn.charge(lane.subagent.len()) {
            if !has_id && !turn.follows_loss() {
                turn.flag_event(&NOT_STARTED, format_args!("the first chunk has no `{}`", id_member(space)));
            }
            if let Some(before) = self.chunked.insert(lane, key.clone()) {
                turn.apply(Op::Release(before));
            }
            let block = self.block(event, space);
            turn.apply(Op::Open { key: key.clone(), block, closing: Closing::Optional, at: None });
        }
        if let Some(text) = event.get("delta") {
            turn.apply(Op::Delta { key, kind: content(space), piece: Piece::Member(Some(text)) });
        }
    }

    fn result(&self, turn: &mut Turn, event: Json<'_>) {
        let origin = if self.has_answer || !turn.calls(0).is_empty() { Origin::ThisStream } else { Origin::AnyStream };
        turn.apply(Op::Result {
            id: event.get("toolCallId"),
            outcome: ToolOutcome::Output(event.get("content")),
            origin,
        });
    }
}

fn id_member(space: IdSpace) -> &'static str {
    if space == IdSpace::Call { "toolCallId" } else { "messageId" }
}

fn key(event: Json<'_>, space: IdSpace) -> Key<'_> {
    Key::Id(space, event.string(id_member(space)).unwrap_or_default())
}

fn step_key(event: Json<'_>) -> Key<'_> {
    Key::Step {
        agent: event.string("subagentRunId").unwrap_or_default(),
        name: event.string("stepName").unwrap_or_default(),
    }
}

fn content(space: IdSpace) -> Content {
    match space {
        IdSpace::Text => Content::Prose(Prose::Text),
        IdSpace::Reasoning | IdSpace::ReasoningSpan => Content::Prose(Prose::Reasoning),
        IdSpace::Call => Content::Arguments,
    }
}

fn delta(turn: &mut Turn, event: Json<'_>, space: IdSpace) {
    turn.apply(Op::Delta { key: key(event, space), kind: content(space), piece: Piece::Member(event.get("delta")) });
}

fn finished(turn: &mut Turn, event: Json<'_>) {
    turn.apply(Op::CloseAll(Scope::All));
    for spent in event.list("usage") {
        let before = turn.transcript().usage.unwrap_or_default();
        let input = before.input_tokens.saturating_add(spent.count("inputTokens").unwrap_or(0));
        let output = before.output_tokens.saturating_add(spent.count("outputTokens").unwrap_or(0));
        turn.apply(Op::Usage(Usage::new(input, output)));
    }
    turn.apply(Op::Resume);
    let outcome = event.get("outcome");
    let finish = match outcome.map(|outcome| (outcome, OUTCOMES.of(outcome))) {
        None | Some((_, Some(OutcomeTag::Success))) => turn.natural_finish(0),
        Some((outcome, Some(OutcomeTag::Interrupt))) => {
            let id = outcome.list("interrupts").find_map(|interrupt| interrupt.get("toolCallId"));
            turn.apply(Op::Pause { kind: PauseKind::Confirm, id });
            Finish::Paused
        }
        Some((_, Some(OutcomeTag::Cancelled) | None)) => Finish::Other,
    };
    turn.apply(Op::Finish { choice: 0, finish, raw: outcome.map(Json::tag).as_deref(), at: None });
    turn.apply(Op::End);
}
