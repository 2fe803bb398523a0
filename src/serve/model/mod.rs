//! The scripted model: behind a gateway, under `serve --scenario`, and in the demo.

mod plan;
mod resume;
mod routes;
mod store;

use std::sync::{Arc, Mutex, MutexGuard};

pub(crate) use plan::{Pace, Plan};
pub(crate) use resume::Return;
pub(crate) use routes::{aside, call_in};
pub(crate) use store::Store;

use super::play::{Flow, Playback};
use crate::check::Checked;
use crate::conversation::{Exchange, ExchangeEnd, RecordedRequest, Times, request_errors};
use crate::model::request::rules::TURN_UNKNOWN;
use crate::model::scenario::Scenario;
use crate::model::{Head, Outcome, Transcript};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// It refuses what its vendor would refuse.
    AsVendor,
    AnswersAll,
}

/// How many calls the model has answered. One that it refused does not count.
#[derive(Clone, Copy, Default)]
pub(crate) struct CallCounts {
    pub(crate) streamed: usize,
    pub(crate) non_streamed: usize,
}

pub(crate) struct ScriptedModel {
    strictness: Strictness,
    memory: Mutex<Memory>,
    pub(crate) store: Arc<Store>,
    pub(crate) flow: Arc<Flow>,
}

#[derive(Default)]
struct Memory {
    counts: CallCounts,
    /// The answers with calls, which a strict model wants back as it gave them.
    answers: Vec<Transcript>,
}

/// A call that the model has answered.
pub(crate) struct Answer {
    /// Its transcript is what the model meant, before any cut.
    pub(crate) exchange: Exchange,
    /// The plan's quirk found a place in the response.
    pub(crate) has_quirk: bool,
    pub(crate) playback: Playback,
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl ScriptedModel {
    pub(crate) fn new(strictness: Strictness) -> Self {
        Self::sharing(Arc::default(), strictness)
    }

    pub(crate) fn sharing(store: Arc<Store>, strictness: Strictness) -> Self {
        Self { strictness, memory: Mutex::default(), store, flow: Arc::default() }
    }

    pub(crate) fn forget(&self) {
        *locked(&self.memory) = Memory::default();
        self.store.clear();
    }

    /// Answers as `plan` says, which is told of the calls before this one. A request with errors gets a 400 instead,
    /// and a warm-up an empty turn.
    pub(crate) fn answer(
        &self,
        mut request: RecordedRequest,
        plan: impl FnOnce(&RecordedRequest, CallCounts) -> anyhow::Result<Plan>,
    ) -> anyhow::Result<Answer> {
        // An item that is not stored may be one of a recorded conversation, so only an unknown turn is refused.
        let unknown = self.store.recall(&mut request).err().filter(|error| *error.rule == TURN_UNKNOWN);
        let is_strict = self.strictness == Strictness::AsVendor;
        let mut errors = Vec::new();
        if is_strict {
            errors = unknown.into_iter().chain(request_errors(&request, &locked(&self.memory).answers)).collect();
        }
        let plan = match errors.first() {
            Some(error) => Plan::refusal(request.dialect, error),
            None if request.is_warm_up() => Plan::of(Scenario::default()),
            None => plan(&request, self.count(&request))?,
        };
        let id_suffix = if errors.is_empty() { self.store.next_id_suffix() } else { String::new() };
        let written = plan.write(&request, &id_suffix)?;
        if written.meant.outcome == Outcome::Error {
            self.store.evict(&request);
        }
        self.store.keep(&request, &written.events);
        if is_strict {
            self.remember(&written.meant);
        }
        let exchange = Exchange {
            request,
            request_errors: errors,
            head: Head::new(written.case.status, &written.case.headers),
            body: written.case.body.clone(),
            checked: Checked::meaning(written.meant),
            times: Times::default(),
            end: ExchangeEnd::ByServer,
        };
        let playback = Playback {
            withheld_from: written.withheld_from,
            flow: Arc::clone(&self.flow),
            ..Playback::of(Arc::new(written.case))
        };
        Ok(Answer { exchange, has_quirk: written.has_quirk, playback })
    }

    /// Counts `request`, and gives the counts before it.
    fn count(&self, request: &RecordedRequest) -> CallCounts {
        let counts = &mut locked(&self.memory).counts;
        let before = *counts;
        if request.stream {
            counts.streamed += 1;
        } else {
            counts.non_streamed += 1;
        }
        before
    }

    fn remember(&self, answer: &Transcript) {
        let answers = &mut locked(&self.memory).answers;
        if !answer.tool_calls.is_empty() && !answers.contains(answer) {
            answers.push(answer.clone());
        }
    }
}
