//! How the model is to answer a call, and the response that comes of it.

use std::time::Duration;

use anyhow::Context;
use serde_json::Value;

use crate::conversation::RecordedRequest;
use crate::dialect::request::ReasoningReplay;
use crate::dialect::{Dialect, Quirk};
use crate::draft::fault::Fault;
use crate::draft::{Draft, Frame, Mark};
use crate::generate::Case;
use crate::generate::recipe::Recipe;
use crate::model::request::rules::TURN_UNKNOWN;
use crate::model::request::{Request, RequestError, Tool, ToolKind};
use crate::model::scenario::{self, DEFAULT_USAGE, End, Feature, Part, Problem, Scenario};
use crate::model::{Ending, ErrorClass, Outcome, Transcript};
use crate::wire::Cut;
use crate::wire::delivery::Delivery;
use crate::wire::framing::Framing;

/// How the model answers one call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) scenario: Scenario,
    pub(crate) fault: Option<&'static Fault>,
    pub(crate) framing: Framing,
    pub(crate) delivery: Delivery,
    /// For random splits.
    pub(crate) seed: u64,
    pub(crate) pace: Pace,
    pub(crate) quirk: Option<Quirk>,
    /// It sends no usage though it is asked for, where its dialect can do without.
    pub(crate) withholds_usage: bool,
    /// The client's tools. The model calls one only if it is offered, and then by the name that it has there.
    pub(crate) tools: Vec<Tool>,
    /// Signs the turn's reasoning, in whatever way the vendor does.
    pub(crate) signature: Option<String>,
    /// Its refusal of a prompt that is too long has the words of the vendor that it is called as.
    pub(crate) has_vendors_words: bool,
    /// Its events have no ids to resume from, though the dialect has them.
    pub(crate) withholds_event_ids: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Each piece follows as soon as the server has read the one before.
    #[default]
    Brisk,
    /// This wait before each piece.
    Every(Duration),
    /// The body ends cleanly in or before the last delta.
    Cut(Cut),
    /// The connection is reset before the last delta.
    Reset,
    /// All from the last delta on waits until the flow is released.
    Withhold,
    /// The same, from the blank line that ends that delta, so that an event stays open.
    WithholdInEvent,
}

/// The response that a plan comes to.
pub(super) struct Written {
    pub(super) case: Case,
    /// What it meant, before any cut.
    pub(super) meant: Transcript,
    /// Its events, before any cut.
    pub(super) events: Vec<Value>,
    pub(super) has_quirk: bool,
    pub(super) withheld_from: Option<usize>,
}

impl From<Recipe> for Plan {
    fn from(Recipe { scenario, fault, framing, delivery, seed, .. }: Recipe) -> Self {
        Self { scenario, fault, framing, delivery, seed, ..Self::default() }
    }
}

impl Plan {
    pub(crate) fn of(scenario: Scenario) -> Self {
        Self { scenario, delivery: Delivery::ByEvent, ..Self::default() }
    }

    /// A short answer that means nothing.
    pub(crate) fn plain() -> Self {
        Self::of(Scenario::text(["All ", "done."]))
    }

    /// One call of a tool.
    pub(crate) fn call(call: scenario::Call) -> Self {
        Self::of(Scenario { parts: vec![Part::ToolCalls(vec![call])], ..Scenario::default() })
    }

    /// The vendor's refusal for `error`.
    pub(super) fn refusal(dialect: Dialect, error: &RequestError) -> Self {
        let api = &dialect.spec().api;
        let stored = api.stored_turns.filter(|_| *error.rule == TURN_UNKNOWN);
        let status = Some(stored.map_or(400, |stored| stored.unknown_status));
        let code =
            stored.map(|stored| stored.unknown_code).or(api.model().map(|model| model.invalid_code)).map(str::to_owned);
        let message = Some(format!("Invalid request: {}.", error.cited()));
        let problem = Problem { class: ErrorClass::Other, code, message, status, retry_after: None };
        Self::of(Scenario { end: End::Error(problem), ..Scenario::default() })
    }

    /// The response to `request`: a stream or, if none was asked for, the same turn as one JSON body.
    ///
    /// Its ids end in `id_suffix`.
    pub(super) fn write(self, request: &RecordedRequest, id_suffix: &str) -> anyhow::Result<Written> {
        let dialect = request.dialect;
        let mut draft = match self.fault {
            Some(fault) => dialect.faulty_draft(&self.scenario, fault).context("the fault finds no place")?,
            None => dialect.draft(&self.scenario),
        };
        let api = dialect.spec().api.model();
        if let Some((api, signature)) = api.zip(self.signature.as_ref()) {
            (api.sign)(&mut draft, signature);
        }
        if let Some(api) = api.filter(|_| request.stream && !draft.expected.tool_calls.is_empty()) {
            let tools = request.meaning().unwrap_or_default().tools;
            let is_plain = |tool: &Tool| tool.kind == ToolKind::Function && tool.namespace.is_none();
            // A name that a plain function has too is taken for that.
            let is_special = |tool: &&Tool| !tools.iter().any(|other| other.name == tool.name && is_plain(other));
            tools.iter().filter(is_special).for_each(|tool| _ = (api.shape_calls)(&mut draft, tool));
        }
        let quirk = self.quirk.filter(|_| request.stream);
        let has_quirk = api.zip(quirk).is_some_and(|(api, quirk)| (api.quirk)(quirk, &mut draft).is_some());
        if api.is_some() {
            draft.extend_ids(id_suffix);
        }
        if let Some(resumption) = dialect.spec().api.resumption.filter(|_| !self.withholds_event_ids) {
            draft.number_events(resumption.event_id, id_suffix);
        }
        let meant = draft.expected.clone();
        let events = draft.frames.iter().filter_map(Frame::json).cloned().collect();
        let last_delta = draft.last(Mark::Text).unwrap_or(0);
        match self.pace {
            Pace::Cut(cut) => _ = draft.cut(last_delta, cut),
            Pace::Reset => {
                draft.cut(last_delta, Cut::Before);
                draft.ending = Ending::Reset;
            }
            _ => {}
        }
        if !request.stream {
            unstream(dialect, &self.scenario, &mut draft, id_suffix);
        }
        let Self { scenario, fault, framing, delivery, seed, .. } = self;
        let recipe = Recipe { fault, framing, delivery, seed, ..Recipe::new(dialect, "scripted", scenario) };
        let mut case = recipe.finish(draft).context("the response cannot be written")?;
        let withheld_from = self.pace.apply(&mut case, last_delta);
        Ok(Written { case, meant, events, has_quirk, withheld_from })
    }

    /// Makes it give what `request` asks for and no more, as far as `dialect` can say it.
    pub(crate) fn fit(&mut self, dialect: Dialect, request: &Request) {
        let usage = self.scenario.usage.unwrap_or(DEFAULT_USAGE);
        let sends_usage = request.usage && !self.withholds_usage && !matches!(self.scenario.end, End::Error(_));
        self.scenario.usage = sends_usage.then(|| dialect.counted(usage));
        let parts = std::mem::take(&mut self.scenario.parts);
        self.scenario.parts = parts.into_iter().filter_map(|part| self.fitted(part, dialect, request)).collect();
        if !request.signs_reasoning {
            self.signature = None;
        }
        if let (End::Error(problem), true) = (&mut self.scenario.end, self.has_vendors_words) {
            problem.message = dialect.spec().api.model().and_then(|api| api.overflow_message).map(str::to_owned);
        }
    }

    fn fitted(&self, part: Part, dialect: Dialect, request: &Request) -> Option<Part> {
        let spec = dialect.spec();
        let signs_blocks = spec.api.model().is_some_and(|api| api.replay == ReasoningReplay::SignedBlock);
        match part {
            Part::Reasoning(_) if !request.shows_reasoning => None,
            Part::Reasoning(deltas) if signs_blocks => {
                let signature = self.signature.clone().unwrap_or_else(|| "c2lnbmVk".to_owned());
                Some(Part::SignedReasoning { deltas, signature })
            }
            Part::RedactedReasoning(_) if !(request.shows_reasoning && spec.carries(Feature::Redacted)) => None,
            Part::ToolCalls(calls) => Some(self.offered(calls, request).map_or_else(no_such_tool, Part::ToolCalls)),
            Part::InterleavedToolCalls(calls) => {
                Some(self.offered(calls, request).map_or_else(no_such_tool, Part::InterleavedToolCalls))
            }
            other => Some(other),
        }
    }

    fn offered(&self, mut calls: Vec<scenario::Call>, request: &Request) -> Option<Vec<scenario::Call>> {
        for call in &mut calls {
            if let Some(tool) = self.tools.iter().find(|tool| tool.name == call.name) {
                let offered = tool.counterpart(&request.tools)?;
                call.name.clone_from(&offered.name);
                // A gateway may offer a custom tool as a function, whose one parameter is the text.
                let parameter = offered.schema["properties"].as_object().and_then(|all| all.keys().next());
                if let Some(parameter) = parameter.filter(|_| tool.kind == ToolKind::Custom) {
                    call.input = call.input.values().map(|text| (parameter.clone(), text.clone())).collect();
                }
            }
        }
        Some(calls)
    }
}

impl Pace {
    /// Times the pieces of `case`, which has one for each event. Gives the offset from which they are withheld.
    fn apply(self, case: &mut Case, last_delta: usize) -> Option<usize> {
        let starts: Vec<_> = [0].into_iter().chain(case.splits.iter().copied()).collect();
        let place = last_delta.min(starts.len() - 1);
        match self {
            Self::Every(wait) => {
                case.extras.delays_ms = vec![wait.as_millis() as u64; starts.len()];
                None
            }
            Self::Withhold => Some(starts[place]),
            Self::WithholdInEvent => {
                // Whole lines, so that a comment after them is at least a line of its own.
                let blank_line = starts.get(place + 1).unwrap_or(&case.body.len()).checked_sub(1)?;
                case.splits.insert(place, blank_line);
                Some(blank_line)
            }
            Self::Brisk | Self::Cut(_) | Self::Reset => None,
        }
    }
}

/// Makes a model's stream one JSON body, in two pieces. A stream that is broken becomes half a body.
fn unstream(dialect: Dialect, scenario: &Scenario, draft: &mut Draft, id_suffix: &str) {
    let spec = dialect.spec();
    let Some(api) = spec.api.model().filter(|_| !draft.is_refusal()) else { return };
    let (status, mut body) = match draft.error(scenario) {
        Some(error) => (error.status, (spec.errors.body)(&error)),
        None => (200, (api.write_non_streamed)(&draft.expected)),
    };
    draft.extend_ids_in(&mut body, id_suffix);
    let mut body = body.to_string().into_bytes();
    if draft.expected.outcome == Outcome::Broken {
        body.truncate(body.len() / 2);
    }
    draft.replace_body(status, "application/json", []);
    let rest = body.split_off(body.len() / 2);
    draft.frames = vec![Frame::raw(body), Frame::raw(rest)];
    draft.cut = None;
}

fn no_such_tool() -> Part {
    Part::Text(vec!["I have no such tool.".to_owned()])
}
