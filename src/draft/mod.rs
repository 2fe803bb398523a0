//! A response on its way from a scenario to bytes: what a writer fills in and a fault then edits.

mod edit;
pub(crate) mod errors;
pub(crate) mod fault;
pub(crate) mod faults;
#[cfg(feature = "cli")]
mod numbering;
mod select;

use std::collections::BTreeMap;

use enumset::EnumSet;
use serde::Serialize;
use serde_json::Value;

use crate::model::scenario::{Feature, Scenario};
use crate::model::{Ending, ErrorClass, Group, Outcome, Transcript};
use crate::turn::grammar::{DONE, Naming};
use crate::wire::framing::Framing;
use crate::wire::{Cut, Data, Outgoing, Wire};
use errors::{ErrorStyle, RefusalCode, Reported};
pub(crate) use select::{Every, Having, Select};

/// What a draft must know of the dialect that it is written in.
#[derive(Clone)]
pub(crate) struct Conventions {
    pub(crate) wire: Wire,
    pub(crate) tag: &'static str,
    pub(crate) naming: Naming,
    pub(crate) opening_comment: Option<&'static str>,
    pub(crate) errors: ErrorStyle,
    pub(crate) carries: EnumSet<Feature>,
    pub(crate) headers: BTreeMap<String, String>,
}

/// Where a body ends early.
#[derive(Clone, Copy)]
pub(crate) struct EarlyEnd {
    /// The frame that it ends in or before.
    pub(crate) frame: usize,
    pub(crate) cut: Cut,
}

#[derive(Clone)]
pub(crate) struct Draft {
    conventions: Conventions,
    pub(crate) frames: Vec<Frame>,
    pub(crate) cut: Option<EarlyEnd>,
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
    /// Its user is to abort it after the first delta, and it is to fail and close the connection.
    pub(crate) abort: bool,
    /// Words of the response that the reader's error must not repeat.
    pub(crate) private: Option<String>,
    pub(crate) gzip: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    pub(crate) name: Option<String>,
    pub(crate) data: Data,
    pub(crate) mark: Mark,
}

/// What a frame carries, so that an edit can find its place.
///
/// Every writer gives `Text`, `Arguments` and `Finish`, which the shared faults need. It gives the others if its own
/// edits need them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Other,
    /// A delta of the answer.
    Text,
    /// A signature of reasoning, or the place for one.
    Signature,
    /// The start of a call, or calls that come whole.
    Call,
    /// A fragment of a call's arguments.
    Arguments,
    /// A tool's result.
    Result,
    /// The first frame from which a reader may take the answer as ended.
    Finish,
}

impl Frame {
    pub(crate) fn text(name: Option<&str>, data: &str) -> Self {
        Self { name: name.map(str::to_owned), data: Data::Text(data.to_owned()), mark: Mark::Other }
    }

    pub(crate) fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: None, data: Data::Raw(bytes.into()), mark: Mark::Other }
    }

    pub(crate) fn json(&self) -> Option<&Value> {
        if let Data::Json(json) = &self.data { Some(json) } else { None }
    }
}

impl Draft {
    /// A response that is to mean `scenario`: a whole refusal, or a stream that has no frame yet.
    pub(crate) fn new(conventions: Conventions, scenario: &Scenario) -> Self {
        let mut draft = Self {
            headers: conventions.headers.clone(),
            conventions,
            frames: Vec::new(),
            cut: None,
            status: 200,
            ending: Ending::Clean,
            group: Group::Legal,
            expected: scenario.transcript(),
            accepts: Vec::new(),
            about: scenario.about.clone(),
            leave_early: false,
            abort: false,
            private: None,
            gzip: false,
        };
        if let Some(reported) = draft.error(scenario) {
            draft.expect_error(&reported);
        }
        draft
    }

    /// The error that `scenario` ends in, as the dialect words it.
    pub(crate) fn error(&self, scenario: &Scenario) -> Option<Reported> {
        self.conventions.errors.report(scenario)
    }

    fn expect_error(&mut self, reported: &Reported) {
        let style = self.conventions.errors;
        let mut error = self.expected.error.take().unwrap_or_default();
        let is_refusal = error.status.is_some();
        let defines_code = !is_refusal || style.refusal_code != RefusalCode::Undefined;
        if defines_code && !style.keys.is_empty() {
            error.code = Some(reported.code.clone());
        }
        // A wire of codes alone has a code for these two classes only.
        if style.codes_only && !matches!(error.class, Some(ErrorClass::Auth | ErrorClass::RateLimit)) {
            error.class = None;
        }
        if is_refusal {
            self.replace_body(reported.status, "application/json", (style.body)(reported).to_string());
            self.headers.extend(style.code_header.map(|name| (name.to_owned(), reported.code.clone())));
            if let Some(seconds) = error.retry_after {
                self.headers.insert("retry-after".to_owned(), seconds.to_string());
            }
            if style.refusal_code == RefusalCode::InBodyOrStatus {
                self.accepts.push(reported.status.to_string());
            }
            self.expected = Transcript { outcome: Outcome::Error, ..Transcript::default() };
        }
        self.expected.error = Some(error);
        self.group = Group::Failing;
    }

    /// Whether its wire gives a message a name.
    pub(crate) fn has_names(&self) -> bool {
        matches!(self.conventions.wire, Wire::Sse | Wire::Prefixed)
    }

    pub(crate) fn is_refusal(&self) -> bool {
        self.status != 200
    }

    /// The bytes of each frame, up to the cut. `None` if the cut has no place to fall.
    pub(crate) fn encode(&self, framing: Framing) -> Option<Vec<Vec<u8>>> {
        let mut encoded = Vec::new();
        for (index, frame) in self.frames.iter().enumerate() {
            let cut = self.cut.filter(|end| end.frame == index).map(|end| end.cut);
            // A byte order mark before a comment would trip no reader.
            let comment = self.conventions.opening_comment.filter(|_| index == 0 && framing != Framing::Bom);
            let message = Outgoing { index, comment, name: frame.name.as_deref(), data: &frame.data, cut };
            encoded.push(self.conventions.wire.encode(framing, message)?);
            if cut.is_some() {
                break;
            }
        }
        Some(encoded)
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
        let named = self.conventions.naming == Naming::ByTag;
        let name = value[self.conventions.tag].as_str().filter(|_| named).map(str::to_owned);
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
}
