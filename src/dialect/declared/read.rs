//! Reading a stream as its file says.

use std::borrow::Cow;

use serde_json::json;

use super::answer::Answer;
use super::declaration::{Declaration, Event};
use super::envelope::Envelopes;
use super::finish::Said;
use super::format::{BlockKind, CallFormat, ErrorFormat, EventFormat, ResultFormat, UsageFormat};
use super::pointer::Pointer;
use super::unlisted::Unlisted;
use crate::dialect::{AfterEnd, Form, Reader, errors};
use crate::json::{Json, Kind};
use crate::model::names::{TOOL, mentions};
use crate::model::{Finish, Usage};
use crate::turn::Turn;
use crate::turn::grammar::DONE;
use crate::turn::op::{Block, CallHead, Closing, Content, IdSpace, Key, Op, Origin, Piece, Prose, ToolOutcome};

pub(super) struct Events {
    declared: &'static Declaration,
    /// The reader of the dialect that it extends.
    base: Option<Box<dyn Reader>>,
    /// The id of the latest call, for a fragment that gives none.
    latest_call: String,
    unlisted: Unlisted,
    /// `None` unless the dialect's events repeat it.
    answer: Option<Answer>,
    envelopes: Envelopes,
    /// How the turn ends if the body closes now.
    possible_end: Option<PossibleEnd>,
}

/// An event that `may_end` the turn.
struct PossibleEnd {
    finish_word: Option<String>,
}

impl Reader for Events {
    fn form_of(&self, name: Option<&str>, data: &str) -> Form {
        let declared = self.declared;
        let listed = declared.named(name).map(Event::form);
        let is_terminator = declared.terminator.as_deref() == Some(data.trim_ascii_end());
        let may_say_its_kind = declared.looks_into_data() && data.trim_ascii_start().starts_with(['{', '[']);
        match listed {
            Some(Form::Text) if name.is_some() || !is_terminator => Form::Text,
            _ if is_terminator => Form::Json,
            Some(_) if may_say_its_kind && data != DONE => Form::Json,
            Some(form) => form,
            None if may_say_its_kind || data == DONE || self.base.is_some() => Form::Json,
            None if name.is_none() && declared.looks_into_data() => Form::Json,
            None => Form::Unknown,
        }
    }

    fn admits(&mut self, turn: &mut Turn, name: Option<&str>, data: Json<'_>) -> bool {
        let kinds: Vec<_> = self.declared.kinds_of(name, data).collect();
        if let Some(pointer) = self.declared.request_id().filter(|_| data.kind() == Kind::Object && !kinds.is_empty()) {
            self.envelopes.check(turn, pointer, data, kinds.iter().any(|event| event.says.error.is_some()));
        }
        self.possible_end.take_if(|_| !kinds.is_empty());
        if kinds.is_empty() {
            if let Some(base) = &mut self.base {
                return base.admits(turn, name, data);
            }
            self.pass_over(turn, name, data);
        }
        for event in kinds {
            self.unlisted.note_listed(turn, event, data);
            check_shape(turn, event, data);
            self.read_as(turn, event, data);
        }
        false
    }

    fn read(&mut self, turn: &mut Turn, data: Json<'_>) {
        if let Some(base) = &mut self.base {
            base.read(turn, data);
        }
    }

    fn before_sentinel(&mut self, turn: &mut Turn) {
        match &mut self.base {
            Some(base) => base.before_sentinel(turn),
            None if self.declared.needs_finish => {}
            None => {
                let word = self.possible_end.take().and_then(|end| end.finish_word);
                word.into_iter().for_each(|word| self.finish_with(turn, &word));
                finish_unless_ended(turn);
            }
        }
    }

    fn may_end_here(&self) -> bool {
        self.possible_end.is_some()
    }

    fn is_unknown(&self, name: Option<&str>, data: Json<'_>) -> bool {
        self.base.is_none() && self.declared.kinds_of(name, data).next().is_none()
    }

    fn pass_over(&mut self, turn: &mut Turn, name: Option<&str>, data: Json<'_>) {
        let kind = self.declared.tag_in(data).or(name.map(Cow::Borrowed));
        if let Some(answer) = self.answer.as_mut().filter(|_| kind.is_some_and(|kind| mentions(&kind, TOOL))) {
            answer.note_tool();
        }
        self.unlisted.take(self.declared, turn, name, data);
    }

    fn passed_over(&self) -> Vec<String> {
        self.unlisted.kinds().to_vec()
    }

    fn may_follow_end(&self, name: Option<&str>, data: Json<'_>) -> bool {
        self.declared.kinds_of(name, data).any(|event| event.says.after_end)
    }

    fn after_end(&self, turn: &Turn, data: Json<'_>) -> Option<AfterEnd> {
        self.base.as_ref()?.after_end(turn, data)
    }

    fn end_of_body(&mut self, turn: &mut Turn) {
        self.unlisted.end_of_body(turn);
        if let Some(base) = &mut self.base {
            base.end_of_body(turn);
        }
    }
}

/// One mistake gives one finding, so the file's own schema is asked only if the members are sound.
fn check_shape(turn: &mut Turn, event: &Event, data: Json<'_>) {
    let departures = event.members.iter().filter(|member| !member.check(turn, &event.kind, data)).count();
    if let Some(schema) = event.schema.as_ref().filter(|_| departures == 0) {
        schema.check(turn, &event.kind, data);
    }
}

fn find<'a>(pointer: &Option<Pointer>, data: Json<'a>) -> Option<Json<'a>> {
    pointer.as_ref()?.find(data)
}

/// An id as text, though it may be a number.
fn text_of(id: Json<'_>) -> Cow<'_, str> {
    id.as_str().unwrap_or(id.raw().into())
}

fn key_of(kind: BlockKind, id: Cow<'_, str>) -> Key<'_> {
    let space = match kind {
        BlockKind::Text => IdSpace::Text,
        BlockKind::Reasoning => IdSpace::Reasoning,
        BlockKind::Call => IdSpace::Call,
    };
    Key::Id(space, id)
}

fn for_each<'a>(pointer: &Option<Pointer>, data: Json<'a>, take: impl FnMut(Json<'a>)) {
    if let Some(pointer) = pointer {
        pointer.for_each(data, take);
    }
}

fn is_about_tool(event: &Event, data: Json<'_>) -> bool {
    let has_call = event.has_call(|call| find(&call.name, data).is_some());
    has_call || event.says.result.is_some() || (event.is_aside() && mentions(&event.kind, TOOL))
}

/// Where text or reasoning goes: into the block with this key, or straight into the turn.
struct Channel<'a> {
    kind: Prose,
    key: Option<Key<'a>>,
}

impl Channel<'_> {
    fn add(&self, turn: &mut Turn, piece: Piece<'_>) {
        match self.key.clone() {
            Some(key) => turn.apply(Op::Delta { key, kind: Content::Prose(self.kind), piece }),
            None => turn.apply(Op::Say { choice: 0, kind: self.kind, piece }),
        }
    }
}

impl Events {
    pub(super) fn new(declared: &'static Declaration) -> Self {
        let base = declared.base.and_then(|base| base.spec().reader).map(|new_reader| new_reader());
        let answer = declared.repeats_text().then(Answer::default);
        let (latest_call, unlisted, envelopes) = Default::default();
        Self { declared, base, latest_call, unlisted, answer, envelopes, possible_end: None }
    }

    fn read_as(&mut self, turn: &mut Turn, event: &Event, data: Json<'_>) {
        let says = &event.says;
        if says.first {
            turn.apply(Op::Start);
            self.answer.iter_mut().for_each(|answer| *answer = Answer::default());
        } else if event.has_content() && self.base.is_none() {
            turn.apply(Op::Proceed);
        }
        if event.is_aside() {
            turn.apply(Op::Event { name: &event.kind, data: (event.form() != Form::Absent).then_some(data) });
        }
        if let Some(id) = find(&says.conversation, data) {
            turn.apply(Op::Conversation(Some(id)));
        }
        self.prose(turn, says, data);
        if let Some(call) = &says.call {
            self.call(turn, says, call, data);
        }
        if let Some(answer) = self.answer.as_mut().filter(|_| is_about_tool(event, data)) {
            answer.note_tool();
        }
        close_block(turn, says, data);
        if let Some(result) = &says.result {
            read_result(turn, result, data);
        }
        if let Some(usage) = says.usage.as_ref().and_then(|usage| read_usage(usage, data)) {
            turn.apply(Op::Usage(usage));
        }
        if let Some(error) = &says.error {
            read_error(turn, error, data);
        }
        self.ending(turn, says, data);
    }

    fn closing(&self, kind: BlockKind) -> Closing {
        if self.declared.closer(kind).is_some() { Closing::Required } else { Closing::Optional }
    }

    fn prose(&mut self, turn: &mut Turn, says: &EventFormat, data: Json<'_>) {
        let id = find(&says.block, data).map(text_of);
        let reasoning = self.channel(turn, says, BlockKind::Reasoning, id.clone());
        for_each(&says.reasoning, data, |piece| reasoning.add(turn, Piece::Member(Some(piece))));

        let text = self.channel(turn, says, BlockKind::Text, id.clone());
        let Some(answer) = &mut self.answer else {
            return for_each(&says.text, data, |piece| text.add(turn, Piece::Member(Some(piece))));
        };
        if let Some(id) = id.filter(|_| says.answer_pointers().any(|pointer| pointer.find(data).is_some())) {
            answer.note_block(&id);
        }
        for_each(&says.text, data, |piece| {
            answer.note_piece(turn, piece);
            text.add(turn, Piece::Member(Some(piece)));
        });
        let added = answer.new_text(turn, says, data);
        if !added.is_empty() {
            text.add(turn, Piece::Recovered(added.into()));
        }
    }

    /// Where an event's prose of this kind goes. If the event opens that block, it is opened.
    fn channel<'a>(
        &self,
        turn: &mut Turn,
        says: &EventFormat,
        block: BlockKind,
        id: Option<Cow<'a, str>>,
    ) -> Channel<'a> {
        let kind = if block == BlockKind::Text { Prose::Text } else { Prose::Reasoning };
        let key = id.filter(|_| self.declared.opener(block).is_some()).map(|id| key_of(block, id));
        if let Some(key) = key.clone().filter(|_| says.opens == Some(block)) {
            turn.apply(Op::Open { key, block: Block::Prose(kind), closing: self.closing(block), at: None });
        }
        Channel { kind, key }
    }

    fn call(&mut self, turn: &mut Turn, says: &EventFormat, call: &CallFormat, data: Json<'_>) {
        let [id, name, input, arguments] =
            [&call.id, &call.name, &call.input, &call.arguments].map(|pointer| find(pointer, data));
        let own_id = find(&call.index, data).or(id).map(text_of).filter(|id| !id.is_empty());
        let key = key_of(BlockKind::Call, own_id.clone().unwrap_or_else(|| self.latest_call.clone().into()));
        let head = CallHead::new(id, name).with_input(input);
        let is_announced = self.declared.announcer().is_some();
        // Where one kind of event both starts a call and goes on with it, the name may come each time.
        let goes_on = call.arguments.is_some()
            && (name.is_none_or(|name| name.is("")) || (own_id.is_some() && turn.is_open(&key)));

        if (call.input.is_some() || says.pause.is_some()) && is_announced {
            turn.apply(Op::Release(key.clone()));
            if input.is_some() {
                turn.apply(Op::Input(head));
            }
        } else if call.input.is_some() || self.declared.fragment().is_none() {
            turn.apply(Op::Call(head));
        } else if !goes_on {
            turn.apply(Op::Release(key.clone()));
            let closing = self.closing(BlockKind::Call);
            turn.apply(Op::Open { key: key.clone(), block: Block::Call(head), closing, at: None });
            if let Some(id) = own_id {
                self.latest_call = id.into_owned();
            }
        }
        if call.arguments.is_some() && (arguments.is_some() || call.name.is_none()) {
            turn.apply(Op::Delta { key, kind: Content::Arguments, piece: Piece::Member(arguments) });
        }
        if let Some(kind) = says.pause.filter(|_| name.is_some() || is_announced) {
            turn.apply(Op::Pause { kind, id });
        }
    }

    fn finish_with(&self, turn: &mut Turn, word: &str) {
        match self.declared.words.read(word) {
            Said::Failure => errors::report_without_code(turn),
            Said::Finish(Finish::Stop) => finish(turn, plain_finish(turn), Some(word)),
            Said::Finish(said) => finish(turn, said, Some(word)),
        }
    }

    fn ending(&mut self, turn: &mut Turn, says: &EventFormat, data: Json<'_>) {
        let word = find(&says.finish, data).and_then(Json::as_str).filter(|word| !word.is_empty());
        if says.may_end {
            self.possible_end = Some(PossibleEnd { finish_word: word.map(Cow::into_owned) });
        } else if let Some(word) = word {
            self.finish_with(turn, &word);
        }
        if says.ends {
            finish_unless_ended(turn);
            if self.declared.terminator.is_none() {
                turn.apply(Op::End);
            }
        }
    }
}

/// Closes the block that the event names, among the kinds that it may close.
fn close_block(turn: &mut Turn, says: &EventFormat, data: Json<'_>) {
    let Some(id) = find(&says.block, data) else { return };
    let keys = says.closes.iter().map(|kind| key_of(*kind, text_of(id)));
    let meant = keys.max_by_key(|key| (turn.is_open(key), turn.knows(key)));
    if let Some(key) = meant {
        turn.apply(Op::Close(key));
    }
}

/// A resumed turn opens with the results of an earlier stream's calls.
fn read_result(turn: &mut Turn, result: &ResultFormat, data: Json<'_>) {
    let has_failed = result.failed || find(&result.is_error, data).is_some_and(|flag| flag.raw() == "true");
    let outcome = if has_failed { ToolOutcome::Failed } else { ToolOutcome::Output(find(&result.output, data)) };
    let origin = if has_failed && result.may_lack_call { Origin::MaybeUnshown } else { turn.origin_if_resumable() };
    turn.apply(Op::Result { id: result.id.find(data), outcome, origin });
}

fn read_usage(usage: &UsageFormat, data: Json<'_>) -> Option<Usage> {
    let [input, output] = [&usage.input, &usage.output].map(|count| count.find(data).and_then(Json::as_u64));
    input.or(output).map(|_| Usage::new(input.unwrap_or(0), output.unwrap_or(0)))
}

fn read_error(turn: &mut Turn, error: &ErrorFormat, data: Json<'_>) {
    let mut copy = |pointer| find(pointer, data).filter(|value| turn.charge(value.weight())).map(Json::to_value);
    let said = json!({"code": copy(&error.code), "message": copy(&error.message)});
    turn.apply(Op::Fail(errors::interpret(&["code"], &said, None)));
}

/// Why a turn ends whose word, if it has one, says only that the model was done.
fn plain_finish(turn: &Turn) -> Finish {
    if turn.transcript().pause.is_some() { Finish::Paused } else { turn.natural_finish(0) }
}

fn finish(turn: &mut Turn, finish: Finish, raw: Option<&str>) {
    turn.apply(Op::Finish { choice: 0, finish, raw, at: None });
}

fn finish_unless_ended(turn: &mut Turn) {
    if turn.finish_of(0).is_none() && !turn.has_failed() {
        finish(turn, plain_finish(turn), None);
    }
}
