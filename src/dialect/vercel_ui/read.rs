//! Reading a UI message stream.

use super::SPEC;
use super::wire::{CHUNKS, ChunkTag, DATA_PREFIX};
use crate::dialect::{Reader, errors};
use crate::json::Json;
use crate::model::{Finish, PauseKind};
use crate::turn::Turn;
use crate::turn::op::{Block, CallHead, Closing, Content, IdSpace, Key, Op, Origin, Piece, Prose, Scope, ToolOutcome};

#[derive(Default)]
pub(super) struct Parts {
    message_id: Option<String>,
    /// Before the first step or call, a result may answer a call of an earlier request.
    is_under_way: bool,
}

impl Reader for Parts {
    fn read(&mut self, turn: &mut Turn, event: Json<'_>) {
        let Some(tag) = CHUNKS.of(event) else { return data(turn, event) };
        match tag {
            ChunkTag::Start => self.start(turn, event),
            ChunkTag::StartStep => self.is_under_way = true,
            ChunkTag::FinishStep => turn.apply(Op::CloseAll(Scope::Prose)),
            ChunkTag::ResetStep => turn.apply(Op::Abandon(Scope::Prose)),

            ChunkTag::TextStart => open(turn, event, Prose::Text),
            ChunkTag::TextDelta => delta(turn, event, Prose::Text),
            ChunkTag::TextEnd => turn.apply(Op::Close(prose_key(event, Prose::Text))),
            ChunkTag::ReasoningStart => open(turn, event, Prose::Reasoning),
            ChunkTag::ReasoningDelta => delta(turn, event, Prose::Reasoning),
            ChunkTag::ReasoningEnd => turn.apply(Op::Close(prose_key(event, Prose::Reasoning))),

            ChunkTag::ToolInputStart => {
                let block = Block::Call(call_head(event));
                turn.apply(Op::Open { key: call_key(event), block, closing: Closing::Required, at: None });
            }
            ChunkTag::ToolInputDelta => {
                let piece = Piece::Member(event.get("inputTextDelta"));
                turn.apply(Op::Delta { key: call_key(event), kind: Content::Arguments, piece });
            }
            ChunkTag::ToolInputAvailable => whole_input(turn, event),
            ChunkTag::ToolInputError => {
                whole_input(turn, event);
                self.result(turn, event, ToolOutcome::Failed);
            }
            ChunkTag::ToolApprovalRequest => {
                turn.apply(Op::Pause { kind: PauseKind::Confirm, id: event.get("toolCallId") })
            }
            ChunkTag::ToolApprovalResponse => turn.apply(Op::Resume),
            ChunkTag::ToolOutputAvailable if event.flag("preliminary") => {}
            ChunkTag::ToolOutputAvailable => self.result(turn, event, ToolOutcome::Output(event.get("output"))),
            ChunkTag::ToolOutputError | ChunkTag::ToolOutputDenied => self.result(turn, event, ToolOutcome::Failed),

            ChunkTag::SourceUrl => turn.apply(Op::Citation(event.get("url"))),
            ChunkTag::Finish => finish(turn, event.string("finishReason").as_deref()),
            ChunkTag::Abort => {
                turn.apply(Op::Finish { choice: 0, finish: Finish::Other, raw: Some("abort"), at: None })
            }
            ChunkTag::Error => errors::report(turn, &SPEC.errors, event),
            ChunkTag::SourceDocument
            | ChunkTag::File
            | ChunkTag::MessageMetadata
            | ChunkTag::Custom
            | ChunkTag::ReasoningFile
            | ChunkTag::SteeringMessage => {}
        }
    }

    /// A hand-written stream needs no `finish`, but then nothing may be left half done.
    fn before_sentinel(&mut self, turn: &mut Turn) {
        if !turn.has_answered() && !turn.has_failed() && !turn.has_open_blocks() {
            finish(turn, None);
        }
    }
}

impl Parts {
    /// Merged streams each send a `start`. One for another message, in mid-part, is a retry.
    fn start(&mut self, turn: &mut Turn, event: Json<'_>) {
        let Some(at) = event.get("messageId") else { return };
        if self.message_id.as_ref().is_some_and(|own| !at.is(own)) && turn.has_open_blocks() {
            turn.apply(Op::Restart { at, how: "another message starts while a part is open" });
        }
        self.message_id = at.as_str().map(String::from);
    }

    fn result(&self, turn: &mut Turn, event: Json<'_>, outcome: ToolOutcome<'_>) {
        let origin =
            if self.is_under_way || !turn.calls(0).is_empty() { Origin::ThisStream } else { Origin::AnyStream };
        turn.apply(Op::Result { id: event.get("toolCallId"), outcome, origin });
    }
}

fn data(turn: &mut Turn, event: Json<'_>) {
    let name = event.tag();
    if name.starts_with(DATA_PREFIX) {
        turn.apply(Op::Event { name: &name, data: event.get("data") });
    }
}

fn prose_key(event: Json<'_>, kind: Prose) -> Key<'_> {
    let space = if kind == Prose::Text { IdSpace::Text } else { IdSpace::Reasoning };
    Key::Id(space, event.string("id").unwrap_or_default())
}

fn open(turn: &mut Turn, event: Json<'_>, kind: Prose) {
    turn.apply(Op::Open {
        key: prose_key(event, kind),
        block: Block::Prose(kind),
        closing: Closing::Required,
        at: None,
    });
}

fn delta(turn: &mut Turn, event: Json<'_>, kind: Prose) {
    let piece = Piece::Member(event.get("delta"));
    turn.apply(Op::Delta { key: prose_key(event, kind), kind: Content::Prose(kind), piece });
}

fn call_key(event: Json<'_>) -> Key<'_> {
    Key::Id(IdSpace::Call, event.string("toolCallId").unwrap_or_default())
}

fn call_head(event: Json<'_>) -> CallHead<'_> {
    CallHead::new(event.get("toolCallId"), event.get("toolName"))
}

/// The tool's schema may have added defaults, so this need not equal the deltas.
fn whole_input(turn: &mut Turn, event: Json<'_>) {
    turn.apply(Op::Release(call_key(event)));
    turn.apply(Op::Input(call_head(event).with_input(event.get("input"))));
}

fn finish(turn: &mut Turn, raw: Option<&str>) {
    let finish = match raw {
        _ if turn.transcript().pause.is_some() => Finish::Paused,
        None => turn.natural_finish(0),
        Some("stop") => Finish::Stop,
        Some("length") => Finish::Length,
        Some("tool-calls") => Finish::ToolCalls,
        Some("content-filter") => Finish::Filtered,
        Some("error") => return errors::report_without_code(turn),
        Some(_) => Finish::Other,
    };
    turn.apply(Op::Finish { choice: 0, finish, raw, at: None });
}
