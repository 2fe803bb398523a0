//! The model of one conversation case. It answers by how far the conversation has come, so a retry gets its step again.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::sync::Notify;

use crate::conversation::RecordedRequest;
use crate::conversation::client_side::ModelCall;
use crate::dialect::Dialect;
use crate::model::request::Message;
use crate::net::http::{self, HttpRequest, HttpResponse};
use crate::serve::model::{Plan, Return, ScriptedModel, Strictness, aside, call_in, locked};
use crate::serve::play::{Flow, Playback};

/// A client that loops gets a refusal after this many requests.
const MOST_CALLS: usize = 12;

/// What the model does with the requests of one step.
pub(super) struct Step {
    /// For the first request or, without an answer, for all.
    pub(super) failure: Option<Plan>,
    pub(super) answer: Option<Plan>,
    /// Not even the failure's status comes until the flow is released.
    pub(super) withholds_head: bool,
    /// A client may come back for the rest of the failure, and then gets it whole.
    pub(super) is_resumable: bool,
}

impl From<Plan> for Step {
    fn from(answer: Plan) -> Self {
        Self { failure: None, answer: Some(answer), withholds_head: false, is_resumable: false }
    }
}

impl Step {
    pub(super) fn failing_once(failure: Plan, answer: Plan) -> Self {
        Self { failure: Some(failure), ..answer.into() }
    }

    pub(super) fn failing(failure: Plan) -> Self {
        Self { failure: Some(failure), answer: None, withholds_head: false, is_resumable: false }
    }
}

pub(super) struct Script {
    dialect: Dialect,
    /// It refuses nothing, so that one fault in every request does not hide what the other cases test.
    model: ScriptedModel,
    progress: Mutex<Progress>,
    pub(super) started: Instant,
    pub(super) first_call: Notify,
}

struct Progress {
    steps: Vec<Step>,
    /// The dialogue in the first request of each step so far, if it could be read.
    asked: Vec<Option<Vec<Message>>>,
    calls: Vec<ModelCall>,
}

/// How one request is to be answered.
struct Choice {
    plan: Plan,
    is_failure: bool,
    withholds_head: bool,
}

impl Progress {
    fn choose(&mut self, request: &RecordedRequest) -> Choice {
        let dialogue = request.dialogue();
        let retried = self.asked.iter().position(|earlier| earlier.is_some() && *earlier == dialogue);
        let place = retried.unwrap_or_else(|| {
            self.asked.push(dialogue);
            self.asked.len() - 1
        });
        let last = self.steps.len() - 1;
        let step = &mut self.steps[place.min(last)];
        let failure = if step.answer.is_some() { step.failure.take() } else { step.failure.clone() };
        let is_failure = failure.is_some();
        let plan = failure.or_else(|| step.answer.clone()).expect("a step has a failure or an answer");
        Choice {
            is_failure,
            withholds_head: is_failure && step.withholds_head,
            plan: Plan { withholds_event_ids: !step.is_resumable, ..plan },
        }
    }

    /// Notes that the client comes back for the last response. False if the case does not let it.
    fn resume(&mut self) -> bool {
        let is_resumable = self.steps.iter().any(|step| step.is_resumable);
        self.calls.last_mut().filter(|_| is_resumable).map(|call| call.is_resumed = true).is_some()
    }
}

impl Script {
    pub(super) fn new(dialect: Dialect, steps: Vec<Step>) -> Self {
        Self {
            dialect,
            model: ScriptedModel::new(Strictness::AnswersAll),
            progress: Mutex::new(Progress { steps, asked: Vec::new(), calls: Vec::new() }),
            started: Instant::now(),
            first_call: Notify::new(),
        }
    }

    pub(super) fn calls(&self) -> Vec<ModelCall> {
        locked(&self.progress).calls.clone()
    }

    pub(super) fn flow(&self) -> &Flow {
        &self.model.flow
    }

    pub(super) async fn answer(self: Arc<Self>, request: HttpRequest) -> HttpResponse {
        if let Some(client) = Return::of(&request) {
            let store = if locked(&self.progress).resume() { &self.model.store } else { &Arc::default() };
            return client.answer(store, &request);
        }
        let call = call_in(&request, Some(self.dialect)).filter(|call| call.method == "POST");
        let Some(mut call) = call else { return aside(&request) };
        // A case is served on any path, and only the API's own can say that it wants no stream.
        call.stream |= !self.dialect.spec().api.is_endpoint(&call.path);
        match self.record(call) {
            Ok(Response { playback, withholds_head }) => {
                if withholds_head {
                    self.flow().released().await;
                }
                playback.start(&request, drop)
            }
            Err(error) => http::refusal(400, &error.to_string()),
        }
    }

    fn record(&self, call: RecordedRequest) -> anyhow::Result<Response> {
        let at = self.started.elapsed();
        let mut progress = locked(&self.progress);
        anyhow::ensure!(progress.calls.len() < MOST_CALLS, "too many requests in one conversation");
        let (mut is_failure, mut withholds_head) = (false, false);
        let answer = self.model.answer(call, |call, _| {
            let mut choice = progress.choose(call);
            (is_failure, withholds_head) = (choice.is_failure, choice.withholds_head);
            if call.meaning().is_none_or(|request| !request.usage) {
                choice.plan.scenario.usage = None;
            }
            Ok(choice.plan)
        })?;
        if !answer.exchange.request.is_warm_up() {
            progress.calls.push(ModelCall { exchange: answer.exchange, at, is_failure, is_resumed: false });
            self.first_call.notify_one();
        }
        Ok(Response { playback: answer.playback, withholds_head })
    }
}

struct Response {
    playback: Playback,
    withholds_head: bool,
}
