//! Writing a turn as its file says.

use serde_json::Value;

use super::declaration::{Declaration, Event};
use super::format::{BlockKind, DataFormat};
use super::frame::Filling;
use crate::draft::errors::Reported;
use crate::draft::{Draft, Frame, Mark};
use crate::model::scenario::{Call, CallStep, DEFAULT_USAGE, End, Part, Run, Scenario};
use crate::model::{NamedEvent, ToolCall};
use crate::wire::Data;

const CONVERSATION: &str = "3f2b8c1e-5d47-4a90-b6e3-7c1d9a0e4f52";

struct Writer<'a> {
    declared: &'a Declaration,
    draft: &'a mut Draft,
    blocks: usize,
    /// The text of the latest block of the answer.
    message: String,
    /// The ids of the calls so far.
    calls: Vec<String>,
}

pub(super) fn turn(declared: &Declaration, scenario: &Scenario, draft: &mut Draft) {
    let mut writer = Writer { declared, draft, blocks: 0, message: String::new(), calls: Vec::new() };
    writer.forget_what_is_not_sent();
    writer.opening();
    writer.asides();
    for part in &scenario.parts {
        match part {
            Part::Reasoning(deltas) => writer.prose(BlockKind::Reasoning, deltas),
            Part::ToolRuns(runs) => writer.runs(runs),
            _ => {
                part.text().iter().for_each(|deltas| writer.prose(BlockKind::Text, deltas));
                part.call_steps().into_iter().for_each(|placed| writer.call_step(placed.call, placed.step));
            }
        }
    }
    match writer.draft.error(scenario) {
        Some(reported) => {
            let event = declared.event(|event| event.says.error.is_some());
            event.into_iter().for_each(|event| error(declared, event, &reported, writer.draft));
        }
        None => writer.ending(scenario),
    }
    if let Some(terminator) = &declared.terminator {
        let mark = if writer.draft.first(Mark::Finish).is_none() { Mark::Finish } else { Mark::Other };
        writer.draft.frames.push(Frame { mark, ..Frame::text(None, terminator) });
    }
}

impl<'a> Writer<'a> {
    /// An event that repeats the text so far, if it has a place for that: its block's, or else all of it.
    fn fill(&self, event: &'a Event) -> Filling<'a> {
        let says = &event.says;
        let text = if says.block.is_some() { &self.message } else { &self.draft.expected.text };
        let repeating = [&says.text_so_far, &says.full_text].into_iter().flatten();
        repeating.fold(Filling::new(self.declared, event), |filling, pointer| filling.with(pointer, &**text))
    }

    fn push(&mut self, mark: Mark, event: Filling<'_>) {
        self.draft.frames.push(event.frame(mark));
    }

    /// Takes out of the expected transcript what the dialect has no place for. The deltas return as they are written.
    fn forget_what_is_not_sent(&mut self) {
        let declared = self.declared;
        let has_ids = declared.has(|event| event.has_call(|call| call.id.is_some()));
        let has_input = declared.fragment().or(declared.whole_call()).is_some();
        let expected = &mut self.draft.expected;
        let paused = expected.pause.as_ref().map(|pause| pause.call.id.clone());
        for call in expected.tool_calls.iter_mut().filter(|call| Some(&call.id) != paused.as_ref()) {
            call.id.take_if(|_| !has_ids);
            if !has_input {
                call.input = Value::Null;
            }
        }
        expected.text.clear();
        expected.deltas.clear();
        expected.reasoning.clear();
    }

    fn opening(&mut self) {
        let first = self.declared.event(|event| event.says.first);
        let names_conversation = |event: &Event| event.says.conversation.is_some() && event.members.len() == 1;
        let Some(event) = first.or(self.declared.event(|event| names_conversation(event) && !event.says.ends)) else {
            return;
        };
        self.draft.expected.conversation = event.says.conversation.as_ref().map(|_| CONVERSATION.to_owned());
        self.push(Mark::Other, self.fill(event).with(&event.says.conversation, CONVERSATION));
    }

    /// The events that carry no answer, and that the file gives an example of.
    fn asides(&mut self) {
        for event in self.declared.events.iter().filter(|event| event.is_aside() && event.has_example) {
            insert_aside(self.declared, event, self.draft.frames.len(), self.draft);
        }
    }

    fn prose(&mut self, kind: BlockKind, deltas: &[String]) {
        let declared = self.declared;
        let is_answer = kind == BlockKind::Text;
        let Some(event) = (if is_answer { declared.text_delta() } else { declared.reasoning_delta() }) else { return };
        self.blocks += 1;
        self.message.clear();
        self.block_edge(declared.opener(kind));
        for delta in deltas.iter().flat_map(|delta| declared.sendable(event, delta)) {
            if is_answer {
                // In a format with an event that sets a text and one that appends, the first piece sets it.
                self.text(declared.text_so_far_event().filter(|_| self.message.is_empty()).unwrap_or(event), delta);
            } else {
                self.draft.expected.reasoning += &delta;
                self.push(Mark::Other, self.in_block(event).with(&event.says.reasoning, delta));
            }
        }
        self.block_edge(declared.full_text_event().filter(|event| is_answer && event.says.block.is_some()));
        self.block_edge(declared.closer(kind));
    }

    fn text(&mut self, event: &'a Event, delta: String) {
        self.message += &delta;
        self.draft.expected.text += &delta;
        self.draft.expected.deltas.extend((!delta.is_empty()).then(|| delta.clone()));
        self.push(Mark::Text, self.in_block(event).with(&event.says.text, delta));
    }

    /// An event about the latest block of text or reasoning.
    fn in_block(&self, event: &'a Event) -> Filling<'a> {
        self.fill(event).with_id(&event.says.block, self.blocks - 1, &format!("block_{}", self.blocks))
    }

    fn block_edge(&mut self, edge: Option<&'a Event>) {
        if let Some(event) = edge {
            self.push(Mark::Other, self.in_block(event));
        }
    }

    /// The place of `call` among those of the turn.
    fn index_of(&self, call: &Call) -> usize {
        self.calls.iter().position(|id| *id == call.id).unwrap_or(self.calls.len())
    }

    /// An event about `call`, with its id, name and input wherever the event has a place for them.
    fn about_call(&self, event: &'a Event, call: &Call) -> Filling<'a> {
        let Some(parts) = &event.says.call else { return self.fill(event) };
        let identified = self.fill(event).with(&parts.id, &*call.id).with(&parts.index, self.index_of(call));
        identified.with(&parts.name, &*call.name).with(&parts.input, call.value())
    }

    fn call_step(&mut self, call: &Call, step: CallStep) {
        let declared = self.declared;
        match step {
            CallStep::Start => {
                self.calls.push(call.id.clone());
                if let Some(event) = declared.announcer() {
                    self.push(Mark::Other, self.about_call(event, call));
                }
            }
            CallStep::Arguments(fragment) => {
                let Some((event, parts)) =
                    declared.fragment().and_then(|event| Some((event, event.says.call.as_ref()?)))
                else {
                    return;
                };
                let identified = self.fill(event).with(&parts.id, &*call.id).with(&parts.index, self.index_of(call));
                self.push(Mark::Arguments, identified.with(&parts.arguments, fragment));
            }
            CallStep::End => {
                if let Some(event) = declared.closer(BlockKind::Call) {
                    let has_index = declared.has(|event| event.has_call(|parts| parts.index.is_some()));
                    let name = if has_index { self.index_of(call).into() } else { Value::from(&*call.id) };
                    self.push(Mark::Other, self.fill(event).with(&event.says.block, name));
                }
                if let Some(event) = declared.whole_call() {
                    self.push(Mark::Other, self.about_call(event, call));
                }
            }
        }
    }

    fn runs(&mut self, runs: &[Run]) {
        for run in runs {
            run.call.steps().for_each(|step| self.call_step(&run.call, step));
        }
        for run in runs {
            let Some(event) = self.declared.result(run.failed()) else { continue };
            let Some(parts) = &event.says.result else { continue };
            let mut filling = self.fill(event).with(&parts.id, &*run.call.id).with(&parts.is_error, run.failed());
            if !run.failed() {
                filling = filling.with(&parts.output, run.output());
            }
            self.push(Mark::Result, filling);
            let mut results = self.draft.expected.tool_results.iter_mut();
            if let Some(result) = results.find(|result| result.id == run.call.id && parts.output.is_none()) {
                result.output = Value::Null;
            }
        }
    }

    fn pause(&mut self, event: &'a Event, call: &Call) {
        let is_announced = self.declared.announcer().is_some();
        let has_input = event.has_call(|parts| parts.input.is_some());
        if is_announced {
            call.steps().for_each(|step| self.call_step(call, step));
        }
        self.push(Mark::Other, self.about_call(event, call));
        let had_input = is_announced && self.declared.fragment().or(self.declared.whole_call()).is_some();
        if !has_input && !had_input {
            let expected = &mut self.draft.expected;
            let paused = expected.pause.as_mut().map(|pause| &mut pause.call);
            let forget = |call: &mut ToolCall| call.input = Value::Null;
            expected.tool_calls.last_mut().into_iter().chain(paused).for_each(forget);
        }
    }

    fn ending(&mut self, scenario: &Scenario) {
        let declared = self.declared;
        if let End::Pause { kind, call } = &scenario.end
            && let Some(event) = declared.event(|event| event.says.pause == Some(*kind))
        {
            self.pause(event, call);
        }
        let repeater = declared.full_text_event().filter(|event| event.says.block.is_none());
        let mut events =
            Vec::from_iter([repeater, declared.counter(), declared.finisher(), declared.last()].into_iter().flatten());
        events.sort_by_key(|event| (event.says.ends, event.says.finish.is_some()));
        events.dedup_by_key(|event| &event.kind);
        for event in events {
            let mut filling = self.fill(event);
            if let Some(parts) = &event.says.usage {
                let usage = *self.draft.expected.usage.insert(scenario.usage.unwrap_or(DEFAULT_USAGE));
                filling = filling.with(&parts.input, usage.input_tokens).with(&parts.output, usage.output_tokens);
            }
            if let (Some(pointer), Some(finish)) = (&event.says.finish, scenario.finish()) {
                filling = filling.with(pointer, self.draft.finish_raw(declared.words.nearest(finish)));
            }
            let is_finish = event.says.ends || event.says.finish.is_some();
            self.push(if is_finish { Mark::Finish } else { Mark::Other }, filling);
        }
    }
}

/// Puts an event that says nothing of the turn before the frame at `place`.
pub(super) fn insert_aside(declared: &Declaration, event: &Event, place: usize, draft: &mut Draft) {
    let frame = Filling::new(declared, event).frame(Mark::Other);
    let data = match &frame.data {
        Data::Json(value) => value.clone(),
        Data::Absent => Value::Null,
        text => text.to_string().into(),
    };
    draft.expected.events.push(NamedEvent::new(&event.kind, data));
    draft.frames.insert(place, frame);
}

/// Adds `event`, which tells of a failure.
pub(super) fn error(declared: &Declaration, event: &Event, reported: &Reported, draft: &mut Draft) {
    let Some(parts) = &event.says.error else { return };
    let written = match parts.code.as_ref().and_then(|code| code.get(&event.blank)).and_then(Value::as_f64) {
        // It is no status, but one of the format's own codes, such as those of JSON-RPC.
        Some(number) if number < 0.0 => Value::from(number as i64),
        Some(_) => reported.status.into(),
        None => reported.code.as_str().into(),
    };
    let code = written.as_str().map_or_else(|| written.to_string(), str::to_owned);
    let filling = Filling::new(declared, event).with(&parts.message, &*reported.message).with(&parts.code, written);
    draft.frames.push(filling.frame(Mark::Finish));
    if let Some(expected) = &mut draft.expected.error {
        expected.code = parts.code.as_ref().map(|_| code);
        // The file does not say which code stands for which class.
        expected.class = None;
    }
}

impl Declaration {
    /// The deltas that `event` can send for `delta`. Plain text has no way to hold a CR, or the terminator.
    fn sendable(&self, event: &Event, delta: &str) -> Vec<String> {
        if event.says.data != Some(DataFormat::Text) {
            return vec![delta.to_owned()];
        }
        let delta = delta.replace("\r\n", "\n").replace('\r', "\n");
        if self.terminator.as_deref() == Some(delta.trim_ascii_end()) {
            delta.chars().map(String::from).collect()
        } else {
            vec![delta]
        }
    }
}
