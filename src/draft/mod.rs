//! A response on its way from a scenario to bytes: what a writer fills in and a fault then edits.

pub(crate) mod fault;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::dialect::{DONE, Dialect, Naming};
use crate::generate::{Ending, Group};
use crate::model::scenario::{End, Problem, Scenario};
use crate::model::{Failure, Outcome, Transcript};

#[derive(Clone, Debug)]
pub(crate) struct Draft {
    pub(crate) dialect: Dialect,
    pub(crate) frames: Vec<Frame>,
    /// Where the body ends early, if it does: in or before this frame.
    pub(crate) cut: Option<(usize, Cut)>,
    pub(crate) status: u16,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) ending: Ending,
    pub(crate) group: Group,
    pub(crate) expected: Transcript,
    /// Codes, failures or finish words that a reader may give in place of the expected one.
    pub(crate) accepts: Vec<String>,
    /// The member of the transcript that the case tests.
    pub(crate) about: Option<String>,
    /// The reader is to stop after the first delta, and close the connection.
    pub(crate) leave_early: bool,
    pub(crate) gzip: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    pub(crate) name: Option<String>,
    pub(crate) data: Data,
    pub(crate) mark: Mark,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Data {
    Json(Value),
    Text(String),
    /// Bytes that are written as they are, and are not an event.
    Raw(Vec<u8>),
}

/// What a frame carries, so that a fault can find its place in any dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Other,
    /// A delta of the answer.
    Text,
    /// A fragment of a call's arguments.
    Arguments,
    /// The first frame from which a reader may take the answer as ended.
    Finish,
}

/// Where in a frame the body ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    Before,
    InFieldName,
    InData,
    InCharacter,
    BeforeBlankLine,
}

impl Frame {
    pub(crate) fn text(name: Option<&str>, data: &str) -> Self {
        Self { name: name.map(str::to_owned), data: Data::Text(data.to_owned()), mark: Mark::Other }
    }

    pub(crate) fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: None, data: Data::Raw(bytes.into()), mark: Mark::Other }
    }

    /// Its data as one line.
    pub(crate) fn data_text(&self) -> String {
        match &self.data {
            Data::Json(value) => value.to_string(),
            Data::Text(text) => text.clone(),
            Data::Raw(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        }
    }
}

/// Which frames an edit applies to.
pub(crate) trait Select: Copy {
    fn selects(self, frame: &Frame) -> bool;
}

impl Select for Mark {
    fn selects(self, frame: &Frame) -> bool {
        frame.mark == self
    }
}

/// The frames whose data holds this text.
impl Select for &str {
    fn selects(self, frame: &Frame) -> bool {
        frame.data_text().contains(self)
    }
}

impl Draft {
    /// The correct response for `scenario`.
    pub(crate) fn write(dialect: Dialect, scenario: &Scenario) -> Self {
        let spec = dialect.spec();
        let mut draft = Self {
            dialect,
            frames: Vec::new(),
            cut: None,
            status: 200,
            headers: crate::generate::case::usual_headers(dialect),
            ending: Ending::Clean,
            group: if scenario.finish().is_some() { Group::Legal } else { Group::Failing },
            expected: scenario.transcript(spec),
            accepts: Vec::new(),
            about: scenario.about.clone(),
            leave_early: false,
            gzip: false,
        };
        if let (End::Error(Problem { status: Some(status), retry_after, .. }), Some(error)) =
            (&scenario.end, scenario.error(spec))
        {
            draft.replace_body(*status, "application/json", (spec.errors.body)(&error).to_string());
            draft.headers.extend(retry_after.map(|seconds| ("retry-after".to_owned(), seconds.to_string())));
            draft.expected =
                Transcript { outcome: Outcome::Error, error: draft.expected.error, ..Transcript::default() };
            draft.accepts.extend((spec.errors.keys.first() == Some(&"status")).then(|| status.to_string()));
            return draft;
        }
        (spec.write)(scenario, &mut draft);
        draft
    }

    /// Makes the response something other than a stream.
    pub(crate) fn replace_body(&mut self, status: u16, content_type: &str, body: impl Into<Vec<u8>>) {
        self.status = status;
        self.headers = [("content-type".to_owned(), content_type.to_owned())].into();
        self.frames = vec![Frame::raw(body)];
    }

    /// A frame for `event`, named as the dialect names it.
    pub(crate) fn frame(&self, event: impl Serialize) -> Frame {
        let value = serde_json::to_value(event).expect("wire types have string keys only");
        let named = self.dialect.spec().naming == Naming::ByType;
        let name = value["type"].as_str().filter(|_| named).map(str::to_owned);
        Frame { name, data: Data::Json(value), mark: Mark::Other }
    }

    pub(crate) fn push(&mut self, event: impl Serialize) {
        self.push_as(Mark::Other, event);
    }

    pub(crate) fn push_as(&mut self, mark: Mark, event: impl Serialize) {
        self.frames.push(Frame { mark, ..self.frame(event) });
    }

    pub(crate) fn push_done(&mut self) {
        self.frames.push(Frame::text(None, DONE));
    }

    /// Notes the dialect's own word for the finish, and gives it back.
    pub(crate) fn finish_raw(&mut self, word: &str) -> String {
        self.expected.finish_raw.insert(word.to_owned()).clone()
    }

    // The edits below give `None` when no frame is selected, and then the fault does not apply.

    pub(crate) fn first(&self, select: impl Select) -> Option<usize> {
        self.frames.iter().position(|frame| select.selects(frame))
    }

    pub(crate) fn last(&self, select: impl Select) -> Option<usize> {
        self.frames.iter().rposition(|frame| select.selects(frame))
    }

    /// Sets the member at `pointer` in the frame at `index`, or with `None` removes it.
    pub(crate) fn edit(&mut self, index: usize, pointer: &str, value: Option<Value>) -> Option<()> {
        let Data::Json(json) = &mut self.frames[index].data else { return None };
        let (parent, key) = pointer.rsplit_once('/')?;
        let members = json.pointer_mut(parent)?.as_object_mut()?;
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
        let selected: Vec<_> = (0..self.frames.len()).filter(|index| select.selects(&self.frames[*index])).collect();
        selected.into_iter().filter_map(|index| self.edit(index, pointer, value.cloned())).reduce(|(), ()| ())
    }

    /// Replaces text in the data of every frame.
    pub(crate) fn replace(&mut self, from: &str, to: &str) -> Option<()> {
        self.first(from)?;
        for frame in self.frames.iter_mut().filter(|frame| from.selects(frame)) {
            let text = frame.data_text().replace(from, to);
            frame.data = serde_json::from_str(&text).map_or(Data::Text(text), Data::Json);
        }
        Some(())
    }

    /// Takes the first selected frame out.
    pub(crate) fn take(&mut self, select: impl Select) -> Option<Frame> {
        Some(self.frames.remove(self.first(select)?))
    }

    pub(crate) fn remove(&mut self, select: impl Select) -> Option<()> {
        self.take(select).map(drop)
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

    /// Moves the last frame that `what` selects to just after the first that `after` selects.
    pub(crate) fn delay(&mut self, what: impl Select, after: impl Select) -> Option<()> {
        let frame = self.frames.remove(self.last(what)?);
        self.insert_after(after, frame)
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
        let first_try = self.frames[..self.first(Mark::Text)? + deltas].to_vec();
        id.map_or(Some(()), |id| self.replace(id, &format!("{id}0")))?;
        self.frames.splice(..0, first_try);
        Some(())
    }

    /// The same, in a dialect with no opening event. A reader cannot be sure of the retry, so it may join the two.
    pub(crate) fn splice_unmarked_retry(&mut self, id: &str) -> Option<()> {
        self.expected.text.insert_str(0, &self.expected.deltas.get(..2)?.concat());
        self.splice_retry(2, Some(id))
    }

    /// Ends the body in or before the frame at `index`.
    pub(crate) fn cut(&mut self, index: usize, cut: Cut) -> Option<()> {
        self.cut = Some((index, cut));
        // A reader that takes a last frame without its blank line finds half of one malformed.
        let inside = matches!(cut, Cut::InData | Cut::InCharacter);
        self.breaks(if inside { &[Failure::Truncated, Failure::MalformedJson] } else { &[Failure::Truncated] })
    }
}
