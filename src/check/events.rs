//! Takes one message through what all dialects share: JSON, shape, names and the terminator.

use std::borrow::Cow;

use serde_json::Value;

use crate::dialect::{AfterEnd, Dialect, Form, Reader};
use crate::json::shape::Shape;
use crate::json::{Json, ParseError, Sequence, Tape};
use crate::turn::Turn;
use crate::turn::grammar::{Grammar, Naming};
use crate::turn::op::Op;
use crate::turn::rules::envelope;
use crate::wire::Message;

/// What it takes to read messages of JSON.
pub(super) struct JsonMessages {
    reader: Box<dyn Reader>,
    shape: &'static Shape,
    grammar: Grammar,
    events: Sequence,
    /// For a look at a message that is not read as an event.
    tape: Tape,
    /// The data of the message that ended the turn.
    terminator: String,
}

impl JsonMessages {
    /// `None` in a dialect whose data is any text.
    pub(super) fn of(dialect: Dialect) -> Option<Self> {
        let spec = dialect.spec();
        Some(Self {
            reader: spec.reader?(),
            shape: dialect.shape(),
            grammar: spec.grammar,
            events: Sequence::new(dialect.shape()),
            tape: Tape::default(),
            terminator: String::new(),
        })
    }

    #[inline]
    pub(super) fn form_of(&self, name: Option<&str>, data: &str) -> Form {
        self.reader.form_of(name, data)
    }

    pub(super) fn end_of_body(&mut self, turn: &mut Turn) {
        self.reader.end_of_body(turn);
    }

    pub(super) fn may_end_here(&self) -> bool {
        self.reader.may_end_here()
    }

    /// Ends the turn on the sentinel, or on what stands for one.
    pub(super) fn end_turn(&mut self, turn: &mut Turn) {
        self.reader.before_sentinel(turn);
        turn.apply(Op::End);
    }

    pub(super) fn passed_over(&self) -> Vec<String> {
        self.reader.passed_over()
    }

    /// Whether a message that the body ended in has all of its data. Plain text never shows that it has.
    pub(super) fn is_whole(&mut self, turn: &Turn, message: Message<'_>) -> bool {
        let data = message.data();
        match self.form_of(message.name(), data) {
            Form::Unread | Form::Absent => true,
            Form::Text => false,
            Form::Json | Form::Unknown => {
                data == self.grammar.sentinel || self.tape.parse(data, turn.limits().depth).is_ok()
            }
        }
    }

    #[inline]
    pub(super) fn read(&mut self, turn: &mut Turn, message: Message<'_>) -> Result<(), ParseError> {
        let form = self.form_of(message.name(), message.data());
        if form == Form::Json {
            return self.read_json(turn, message);
        }
        self.read_plain(turn, message.name(), message.data(), form);
        // The reader saw the data in quotes, so its places are not those on the wire.
        turn.name_faults(|| "an event");
        turn.place(|_| message.place_of(0..message.data().len()));
        Ok(())
    }

    /// Reads a message whose data need not be JSON.
    pub(super) fn read_plain(&mut self, turn: &mut Turn, name: Option<&str>, data: &str, form: Form) {
        let whole = format!("{}\n{data}", name.unwrap_or_default());
        let depth = turn.limits().depth;
        let is_json = form != Form::Text && self.tape.parse(data, depth).is_ok();
        let json = if is_json { Cow::Borrowed(data) } else { Value::from(data).to_string().into() };
        let Ok(event) = self.tape.parse(&json, depth) else { return };
        if form == Form::Unknown {
            return self.reader.pass_over(turn, name, event);
        }
        if turn.has_ended() {
            let what = if whole == self.terminator { AfterEnd::Repeat } else { AfterEnd::Late };
            let may_come = self.reader.may_follow_end(name, event);
            return flag_after_end(turn, if may_come { AfterEnd::Harmless } else { what });
        }
        self.reader.admits(turn, name, event);
        if turn.has_ended() && turn.charge(whole.len()) {
            self.terminator = whole;
        }
    }

    #[inline]
    fn read_json(&mut self, turn: &mut Turn, message: Message<'_>) -> Result<(), ParseError> {
        if self.is_heartbeat(turn, message) {
            return Ok(());
        }
        let sentinel = self.grammar.sentinel;
        let may_be_sentinel = message.name().is_none() || self.grammar.naming != Naming::Meaningful;
        let is_sentinel = may_be_sentinel && message.data().trim_ascii_end() == sentinel;
        if is_sentinel && !self.grammar.has_sentinel() {
            turn.flag_event(&envelope::DONE_UNEXPECTED, format_args!("this dialect has no `[DONE]`"));
            return Ok(());
        }
        if turn.has_ended() && !self.is_in_place_after_end(turn, message) {
            return Ok(());
        }
        if is_sentinel {
            if self.grammar.exact_sentinel && message.data() != sentinel {
                let padding = Some(sentinel.len()..message.data().len());
                turn.flag_span(&envelope::DONE_PADDED, padding, format_args!("white space follows `[DONE]`"));
            }
            self.end_turn(turn);
        } else {
            let mut parsed = self.events.parse(message.data(), turn.limits().depth)?;
            let event = parsed.json;
            if self.reader.admits(turn, message.name(), event) {
                parsed.check_shape(&mut |fault| turn.flag_shape(fault.rule(), &fault));
                check_name(turn, self.grammar.naming, self.shape, message, event);
                self.reader.read(turn, event);
            }
            turn.name_faults(|| label(self.shape, event));
        }
        if turn.has_ended() && turn.charge(message.data().len()) {
            message.data().clone_into(&mut self.terminator);
        }
        Ok(())
    }

    /// Reports a message that follows the terminator, or says that it is to be read.
    fn is_in_place_after_end(&mut self, turn: &mut Turn, message: Message<'_>) -> bool {
        let event = self.tape.parse(message.data(), turn.limits().depth).ok();
        if let Some(event) = event.filter(|event| self.reader.is_unknown(message.name(), *event)) {
            self.reader.pass_over(turn, message.name(), event);
            return false;
        }
        if event.is_some_and(|event| self.reader.may_follow_end(message.name(), event)) {
            return false;
        }
        let usual = if message.data() == self.terminator { AfterEnd::Repeat } else { AfterEnd::Late };
        match event.and_then(|event| self.reader.after_end(turn, event)).unwrap_or(usual) {
            AfterEnd::InPlace => return true,
            other => flag_after_end(turn, other),
        }
        if let Some(event) = event {
            turn.name_faults(|| label(self.shape, event));
        }
        false
    }

    /// Whether readers skip the message by its name, and it holds nothing that they would miss.
    fn is_heartbeat(&mut self, turn: &Turn, message: Message<'_>) -> bool {
        let Some(name) = message.name().filter(|name| self.grammar.heartbeat == Some(name)) else { return false };
        let tag = self
            .tape
            .parse(message.data(), turn.limits().depth)
            .map(|event| self.shape.tag_of(event))
            .unwrap_or_default();
        tag == name || !self.shape.knows(&tag)
    }
}

fn flag_after_end(turn: &mut Turn, what: AfterEnd) {
    match what {
        AfterEnd::InPlace | AfterEnd::Harmless => {}
        AfterEnd::Repeat => turn.flag_event(&envelope::END_REPEATED, format_args!("the terminator comes again")),
        AfterEnd::Late => turn.flag_event(&envelope::EVENT_AFTER_END, format_args!("an event follows the terminator")),
    }
}

/// An event's type, unless that is a word of the stream's own.
fn label<'a>(shape: &Shape, event: Json<'a>) -> Cow<'a, str> {
    Some(shape.tag_of(event)).filter(|tag| shape.knows(tag)).unwrap_or(Cow::Borrowed("an event"))
}

#[inline]
fn check_name(turn: &mut Turn, naming: Naming, shape: &Shape, message: Message<'_>, event: Json<'_>) {
    let name = message.name();
    match naming {
        Naming::ByTag => {
            let tag = shape.tag_of(event);
            if message.name_or_default() != tag && shape.knows(&tag) {
                let has = if name.is_none() { "no name" } else { "another name" };
                turn.flag_event(&envelope::NAME_MISMATCH, format_args!("an event of type `{tag}` has {has}"));
            }
        }
        Naming::Unnamed if name.is_some_and(|name| name != "error") => {
            turn.flag_event(&envelope::NAME_UNEXPECTED, format_args!("this event has a name"));
        }
        Naming::Unnamed | Naming::Ignored | Naming::Meaningful => {}
    }
}
