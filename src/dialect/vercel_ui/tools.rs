//! The tool parts of a UI message: input, approval and result.
//!
//! A stream may continue a message that an earlier request began, so not every id that it names starts in it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::{APPROVAL_UNMATCHED, CALL_SPLIT, INPUT_LATE};
use crate::json::Json;
use crate::model::PauseKind;
use crate::turn::Turn;
use crate::turn::op::{Block, CallHead, Closing, Content, IdSpace, Input, Key, Op, Origin, Piece, ToolOutcome};
use crate::turn::rules::blocks::NOT_STARTED;
use crate::turn::rules::calls::RESULT_UNMATCHED;

#[derive(Default)]
pub(super) struct Tools {
    /// How many steps have started.
    step: u64,
    /// The calls of this step, by id. The reader looks no further back for the call that an input belongs to.
    in_step: HashMap<String, Call>,
    /// The calls of earlier steps.
    earlier: HashSet<String>,
    /// The results in this step that were taken to answer a call of an earlier request.
    carried_over: HashSet<String>,
    approvals: HashSet<String>,
}

#[derive(Clone, Copy)]
struct Call {
    stage: Stage,
    is_dynamic: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Streaming,
    Whole,
    Answered,
}

impl Tools {
    pub(super) fn start_step(&mut self) {
        self.step += 1;
        self.earlier.extend(std::mem::take(&mut self.in_step).into_keys());
        self.carried_over = HashSet::new();
    }

    pub(super) fn reset_step(&mut self) {
        self.in_step = HashMap::new();
    }

    pub(super) fn start(&mut self, turn: &mut Turn, event: Json<'_>) {
        if self.stage(event) == Some(Stage::Answered) {
            turn.flag_event(&INPUT_LATE, format_args!("a call with this id has a result in this step"));
        }
        self.note(turn, event, Call { stage: Stage::Streaming, is_dynamic: event.flag("dynamic") });
        let is_text = event.get("inputEncoding").is_some_and(|encoding| encoding.is("text"));
        let input = if is_text { Input::Text } else { Input::Absent };
        let block = Block::Call(CallHead { input, ..head(event) });
        turn.apply(Op::Open { key: key(event), block, closing: Closing::Required, at: None });
    }

    pub(super) fn delta(&self, turn: &mut Turn, event: Json<'_>) {
        let key = key(event);
        if turn.is_open(&key) || !turn.knows(&key) {
            let piece = Piece::Member(event.get("inputTextDelta"));
            turn.apply(Op::Delta { key, kind: Content::Arguments, piece });
        } else if self.knows(&id(event)) {
            turn.flag_event(&INPUT_LATE, format_args!("the input of this call was already whole"));
        } else {
            turn.flag_event(&NOT_STARTED, format_args!("the start of this call was taken back"));
        }
    }

    /// The tool's schema may have added defaults, so this need not equal the deltas.
    pub(super) fn whole_input(&mut self, turn: &mut Turn, event: Json<'_>, is_dynamic: bool) {
        let known = self.in_step.get(&*id(event)).copied();
        let was_streaming = turn.is_open(&key(event));
        turn.apply(Op::Release(key(event)));
        match known {
            Some(Call { stage: Stage::Answered, .. }) => {
                return turn.flag_event(&INPUT_LATE, format_args!("a call with this id has a result in this step"));
            }
            Some(call) if call.is_dynamic != is_dynamic => {
                turn.flag_event(&CALL_SPLIT, format_args!("`dynamic` is not as it was when this call started"));
            }
            None if was_streaming && self.earlier.contains(&*id(event)) => {
                turn.flag_event(&CALL_SPLIT, format_args!("this call started in an earlier step"));
            }
            _ => {}
        }
        self.note(turn, event, Call { stage: Stage::Whole, is_dynamic });
        turn.apply(Op::Input(head(event).with_input(event.get("input"))));
    }

    /// The input does not fit the tool. The reader finds its call whatever `dynamic` says.
    pub(super) fn refused_input(&mut self, turn: &mut Turn, event: Json<'_>) {
        let is_dynamic = self.in_step.get(&*id(event)).map_or(event.flag("dynamic"), |call| call.is_dynamic);
        self.whole_input(turn, event, is_dynamic);
        self.result(turn, event, ToolOutcome::Failed);
    }

    pub(super) fn request_approval(&mut self, turn: &mut Turn, event: Json<'_>) {
        self.approvals.extend(turn.keep(event.get("approvalId")));
        turn.apply(Op::Pause { kind: PauseKind::Confirm, id: event.get("toolCallId") });
    }

    /// Before the first step or call, it may answer a request of an earlier stream.
    pub(super) fn answer_approval(&self, turn: &mut Turn, event: Json<'_>) {
        let is_under_way = self.step > 0 || !self.in_step.is_empty();
        if let Some(at) = event.get("approvalId").filter(|at| at.is_text())
            && at.as_str().is_some_and(|id| !self.approvals.contains(&*id))
            && is_under_way
            && !turn.has_lost_content()
        {
            turn.flag(&APPROVAL_UNMATCHED, at, format_args!("no request for approval has this id"));
        }
        turn.apply(Op::Resume);
    }

    pub(super) fn preliminary_result(&mut self, turn: &mut Turn, event: Json<'_>) {
        if !self.knows(&id(event)) {
            self.carried_over.extend(turn.keep(event.get("toolCallId")));
        }
    }

    /// A provider's tool may give its result in any step of a later request. For any other, an unknown id is taken
    /// as a wrong one while a call of this stream waits.
    pub(super) fn result(&mut self, turn: &mut Turn, event: Json<'_>, outcome: ToolOutcome<'_>) {
        let may_be_deferred = event.flag("providerExecuted") || turn.waiting_calls(0) == 0;
        let origin = if may_be_deferred { Origin::AnyStream } else { Origin::ThisStream };
        self.answer(turn, event, outcome, origin);
    }

    /// The denial of a call of an earlier request comes before the first step.
    pub(super) fn denial(&mut self, turn: &mut Turn, event: Json<'_>) {
        let origin = if self.step == 0 { Origin::AnyStream } else { Origin::ThisStream };
        self.answer(turn, event, ToolOutcome::Failed, origin);
    }

    fn answer(&mut self, turn: &mut Turn, event: Json<'_>, outcome: ToolOutcome<'_>, origin: Origin) {
        if let Some(call) = self.in_step.get_mut(&*id(event)) {
            call.stage = Stage::Answered;
        } else if origin == Origin::AnyStream && !self.knows(&id(event)) {
            self.carried_over.extend(turn.keep(event.get("toolCallId")));
        }
        turn.apply(Op::Result { id: event.get("toolCallId"), outcome, origin });
    }

    fn note(&mut self, turn: &mut Turn, event: Json<'_>, call: Call) {
        let Some(id) = turn.keep(event.get("toolCallId")) else { return };
        if self.carried_over.remove(&id) {
            turn.flag_event(&RESULT_UNMATCHED, format_args!("this call comes after its result"));
        }
        self.in_step.insert(id, call);
    }

    fn stage(&self, event: Json<'_>) -> Option<Stage> {
        self.in_step.get(&*id(event)).map(|call| call.stage)
    }

    fn knows(&self, id: &str) -> bool {
        self.in_step.contains_key(id) || self.earlier.contains(id)
    }
}

fn id(event: Json<'_>) -> Cow<'_, str> {
    event.string("toolCallId").unwrap_or_default()
}

fn key(event: Json<'_>) -> Key<'_> {
    Key::Id(IdSpace::Call, id(event))
}

fn head(event: Json<'_>) -> CallHead<'_> {
    CallHead::new(event.get("toolCallId"), event.get("toolName"))
}
