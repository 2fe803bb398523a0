//! The edits that faults are made of.
//!
//! An edit gives `None` when it finds no place, and then its fault does not apply to this draft. None of them panics,
//! because a script may put any fault on any scenario.

use std::collections::HashMap;

use serde_json::Value;

use super::{Draft, EarlyEnd, Every, Frame, Having, Mark, Select};
use crate::model::{Failure, Finish, Group, Outcome, ToolCall, Transcript, TurnError};
use crate::wire::{Cut, Data};

impl Draft {
    /// The expected call at this place.
    pub(crate) fn call(&mut self, place: usize) -> Option<&mut ToolCall> {
        self.expected.tool_calls.get_mut(place)
    }

    /// The member at `pointer` in the frame at `index`.
    pub(crate) fn member(&mut self, index: usize, pointer: &str) -> Option<&mut Value> {
        let Data::Json(json) = &mut self.frames.get_mut(index)?.data else { return None };
        json.pointer_mut(pointer)
    }

    /// Sets the member at `pointer` in the frame at `index`, or with `None` removes it.
    pub(crate) fn edit(&mut self, index: usize, pointer: &str, value: Option<Value>) -> Option<()> {
        let (parent, key) = pointer.rsplit_once('/')?;
        let members = self.member(index, parent)?.as_object_mut()?;
        match value {
            Some(value) => drop(members.insert(key.to_owned(), value)),
            None => drop(members.shift_remove(key)?),
        }
        Some(())
    }

    /// Sets a member in the first selected frame.
    pub(crate) fn set(&mut self, select: impl Select, pointer: &str, value: impl Into<Value>) -> Option<()> {
        self.edit(self.first(select)?, pointer, Some(value.into()))
    }

    /// Sets a member in every selected frame that has a place for it.
    pub(crate) fn set_all(&mut self, select: impl Select, pointer: &str, value: impl Into<Value>) -> Option<()> {
        self.edit_all(select, pointer, Some(&value.into()))
    }

    /// Removes a member from every selected frame that has it.
    pub(crate) fn unset(&mut self, select: impl Select, pointer: &str) -> Option<()> {
        self.edit_all(select, pointer, None)
    }

    fn edit_all(&mut self, select: impl Select, pointer: &str, value: Option<&Value>) -> Option<()> {
        let mut edited = None;
        for index in self.all(select) {
            edited = self.edit(index, pointer, value.cloned()).or(edited);
        }
        edited
    }

    /// Makes the number at `pointer` `to`, in every frame where it is `from`.
    pub(crate) fn renumber(&mut self, pointer: &str, from: u64, to: u64) -> Option<()> {
        let mut edited = None;
        for index in self.all(Every) {
            if let Some(number) = self.member(index, pointer).filter(|number| **number == from) {
                *number = to.into();
                edited = Some(());
            }
        }
        edited
    }

    /// Gives each event an id in `member`, which ends in `suffix`.
    pub(crate) fn number_events(&mut self, member: &str, suffix: &str) {
        for index in self.all(Every) {
            self.edit(index, &format!("/{member}"), Some(format!("event_{index}{suffix}").into()));
        }
    }

    /// Frees the number `index` among the blocks that `starts` open, and gives the frame before which its block goes.
    pub(crate) fn make_room(&mut self, starts: impl Select, pointer: &str, index: u64) -> Option<usize> {
        let starts = self.all(starts);
        let place = *starts.get(usize::try_from(index).ok()?)?;
        for later in (index..starts.len() as u64).rev() {
            self.renumber(pointer, later, later + 1)?;
        }
        Some(place)
    }

    /// Sends the arguments of the one call whole, at `pointer` in the first of their frames.
    pub(crate) fn join_arguments(&mut self, pointer: &str) -> Option<()> {
        let [call] = &self.expected.tool_calls[..] else { return None };
        self.set(Mark::Arguments, pointer, call.input.to_string())?;
        while let [_, .., later] = self.all(Mark::Arguments)[..] {
            self.frames.remove(later);
        }
        Some(())
    }

    /// Makes every selected frame an event of another type.
    pub(crate) fn retag(&mut self, select: impl Select, tag: &str) -> Option<()> {
        self.first(select)?;
        for index in self.all(select) {
            let mut event = self.frames[index].json()?.clone();
            *event.get_mut(self.conventions.tag)? = tag.into();
            self.frames[index] = Frame { mark: self.frames[index].mark, ..self.frame(event) };
        }
        Some(())
    }

    /// Replaces an id, a name or some content, wherever the stream repeats it.
    pub(crate) fn replace(&mut self, from: &str, to: &str) -> Option<()> {
        self.replace_in(Every, from, to)
    }

    /// Replaces every JSON string that is just `from`, in the selected frames.
    pub(crate) fn replace_string(&mut self, select: impl Select, from: &str, to: &str) -> Option<()> {
        self.replace_in(select, &Value::from(from).to_string(), &Value::from(to).to_string())
    }

    fn replace_in(&mut self, select: impl Select, from: &str, to: &str) -> Option<()> {
        let mut edited = None;
        for index in self.all(select) {
            let frame = &mut self.frames[index];
            let text = frame.data.to_string();
            if text.contains(from) {
                let text = text.replace(from, to);
                frame.data = serde_json::from_str(&text).map_or(Data::Text(text), Data::Json);
                edited = Some(());
            }
        }
        edited
    }

    /// Drops the frame after the one at `index`, which takes over its members at these pointers.
    pub(crate) fn merge_next(&mut self, index: usize, pointers: &[&str]) -> Option<()> {
        for pointer in pointers {
            let member = self.member(index + 1, pointer)?.clone();
            self.edit(index, pointer, Some(member))?;
        }
        self.frames.remove(index + 1);
        Some(())
    }

    /// Takes the first selected frame out.
    pub(crate) fn take(&mut self, select: impl Select) -> Option<Frame> {
        Some(self.frames.remove(self.first(select)?))
    }

    pub(crate) fn remove(&mut self, select: impl Select) -> Option<()> {
        self.take(select).map(drop)
    }

    pub(crate) fn remove_all(&mut self, select: impl Select) {
        for index in self.all(select).into_iter().rev() {
            self.frames.remove(index);
        }
    }

    /// Sends the first selected frame twice.
    pub(crate) fn repeat(&mut self, select: impl Select) -> Option<()> {
        let index = self.first(select)?;
        self.frames.insert(index, self.frames[index].clone());
        Some(())
    }

    /// Puts `frame` after the first selected one.
    pub(crate) fn insert_after(&mut self, select: impl Select, frame: Frame) -> Option<()> {
        self.frames.insert(self.first(select)? + 1, frame);
        Some(())
    }

    /// Puts an event after the first selected frame.
    pub(crate) fn add_after(&mut self, select: impl Select, event: Value) -> Option<()> {
        self.insert_after(select, self.frame(event))
    }

    /// Puts events before the first selected frame.
    pub(crate) fn add_before(&mut self, select: impl Select, events: impl IntoIterator<Item = Value>) -> Option<()> {
        let index = self.first(select)?;
        let frames: Vec<_> = events.into_iter().map(|event| self.frame(event)).collect();
        self.frames.splice(index..index, frames);
        Some(())
    }

    /// Makes the blocks that the member at `pointer` tells apart send one frame each in turn. It takes two blocks.
    pub(crate) fn overlap(&mut self, pointer: &'static str) -> Option<()> {
        let span = self.first(Having(pointer))?..=self.last(Having(pointer))?;
        let mut sent = HashMap::<String, usize>::new();
        let mut rounds = Vec::new();
        for frame in &self.frames[span.clone()] {
            let round = sent.entry(frame.json()?.pointer(pointer)?.to_string()).or_default();
            *round += 1;
            rounds.push((*round, frame.clone()));
        }
        (sent.len() > 1).then_some(())?;
        rounds.sort_by_key(|(round, _)| *round);
        self.frames.splice(span, rounds.into_iter().map(|(_, frame)| frame));
        Some(())
    }

    /// Ends the turn with the dialect's word `raw`, which goes at `pointer` in its finish and means `finish`.
    pub(crate) fn finish_with(&mut self, pointer: &str, raw: &str, finish: Finish) -> Option<()> {
        self.expected.finish.replace(finish)?;
        self.about = Some("finish".to_owned());
        let raw = self.finish_raw(raw);
        self.set(Mark::Finish, pointer, raw)
    }

    /// The same with a word which says that the answer is unusable, and is the code of the failure.
    pub(crate) fn reject_with(&mut self, pointer: &str, raw: &str) -> Option<()> {
        self.finish_with(pointer, raw, Finish::Other)?;
        self.fails(Some(raw));
        self.expected.tool_calls.clear();
        self.about = Some("finish".to_owned());
        Some(())
    }

    /// Moves the last frame that `what` selects to just after the first that `after` selects.
    pub(crate) fn delay(&mut self, what: impl Select, after: impl Select) -> Option<()> {
        let frame = self.frames.remove(self.last(what)?);
        self.insert_after(after, frame)
    }

    /// Drops the frames after the one at `index`, and the text that they had.
    pub(crate) fn drop_after(&mut self, index: usize) {
        self.frames.truncate(index + 1);
        self.expected.deltas.truncate(self.all(Mark::Text).len());
        self.expected.text = self.expected.deltas.concat();
    }

    /// Makes it a case in which the server says that the turn failed, with this code if it gives one.
    pub(crate) fn fails(&mut self, code: Option<&str>) {
        self.group = Group::Failing;
        self.about = None;
        self.expected.outcome = Outcome::Error;
        self.expected.finish = None;
        self.expected.error = Some(TurnError { code: code.map(str::to_owned), ..TurnError::default() });
    }

    /// Makes it a case on which a reader must give up, for one of these reasons.
    pub(crate) fn breaks(&mut self, failures: &[Failure]) -> Option<()> {
        self.group = Group::Failing;
        self.about = None;
        self.expected = Transcript {
            text: std::mem::take(&mut self.expected.text),
            outcome: Outcome::Broken,
            error: Some((*failures.first()?).into()),
            ..Transcript::default()
        };
        self.accepts = failures[1..].iter().map(|failure| failure.as_str().to_owned()).collect();
        Some(())
    }

    /// Puts the first `deltas` deltas of an abandoned try before the answer, whose `id` then differs from the try's.
    pub(crate) fn splice_retry(&mut self, deltas: usize, id: Option<&str>) -> Option<()> {
        let first_try = self.frames.get(..self.first(Mark::Text)? + deltas)?.to_vec();
        if let Some(id) = id {
            self.replace(id, &format!("{id}0"))?;
        }
        self.frames.splice(..0, first_try);
        Some(())
    }

    /// The same, in a dialect with no opening event. A reader cannot be sure of the retry, so it may join the two.
    pub(crate) fn splice_unmarked_retry(&mut self, id: &str) -> Option<()> {
        self.expected.text.insert_str(0, &self.expected.deltas.get(..2)?.concat());
        self.splice_retry(2, Some(id))
    }

    /// Leaves out what ends the last frame, which changes nothing in what the stream means.
    pub(crate) fn leave_unterminated(&mut self) -> Option<()> {
        self.cut = Some(EarlyEnd { frame: self.before_end(0)?, cut: Cut::BeforeEnd });
        Some(())
    }

    /// Ends the body in or before the frame at `index`.
    pub(crate) fn cut(&mut self, index: usize, cut: Cut) -> Option<()> {
        self.cut = Some(EarlyEnd { frame: index, cut });
        // A reader that takes a last frame without its blank line finds half of one malformed.
        let inside = matches!(cut, Cut::InData | Cut::InCharacter);
        self.breaks(if inside { &[Failure::Truncated, Failure::MalformedJson] } else { &[Failure::Truncated] })
    }
}
