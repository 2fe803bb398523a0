//! What the model does for one probe, and what it has seen of it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::watch;

use crate::draft::Mark;
use crate::generate::recipe::Recipe;
use crate::harness::probe::nonce;
use crate::model::Transcript;
use crate::model::scenario::{self, Part, Scenario};
use crate::net::http::{self, HttpResponse, Sink};
use crate::serve::model::ModelCall;
use crate::wire::Cut;
use crate::wire::delivery::Delivery;
use crate::wire::framing::Framing;

/// The most calls that one script keeps. A server that loops gets a refusal after them.
const MOST_CALLS: usize = 300;

/// How the model answers one call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) scenario: Scenario,
    pub(crate) framing: Framing,
    pub(crate) delivery: Delivery,
    pub(crate) pace: Pace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pace {
    /// A short wait after each piece, so that it reaches the server as a read of its own.
    #[default]
    Brisk,
    /// This wait after each piece.
    Every(Duration),
    /// The body ends cleanly in or before the last delta.
    Cut(Cut),
    /// The connection is reset before the last delta.
    Reset,
    /// All from the last delta on waits for [`ProbeScript::release`].
    Withhold,
    /// The same, from the blank line that ends that delta, so that an event stays open.
    WithholdInEvent,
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
}

/// Answers a call, given how many came before it.
type Planner = Box<dyn Fn(usize) -> Plan + Send + Sync>;

struct Answered {
    call: ModelCall,
    sent: Transcript,
}

/// What the model does for the calls that hold one nonce, and what it has seen of them.
pub(crate) struct ProbeScript {
    pub(crate) nonce: String,
    plan: Planner,
    calls: Mutex<Vec<Answered>>,
    state: watch::Sender<ScriptState>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ScriptState {
    /// The model has begun to answer.
    pub(crate) started: bool,
    /// It has sent all that it will until it is released.
    pub(crate) withholding: bool,
    released: bool,
    /// The server closed its request before the answer ended.
    pub(crate) abandoned: bool,
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl ProbeScript {
    pub(super) fn new(plan: impl Fn(usize) -> Plan + Send + Sync + 'static) -> Self {
        Self { nonce: nonce(), plan: Box::new(plan), calls: Mutex::default(), state: watch::Sender::default() }
    }

    pub(crate) fn calls(&self) -> Vec<ModelCall> {
        locked(&self.calls).iter().map(|answered| answered.call.clone()).collect()
    }

    pub(crate) fn call_count(&self) -> usize {
        locked(&self.calls).len()
    }

    /// Whether any call holds `text`.
    pub(crate) fn was_told(&self, text: &str) -> bool {
        locked(&self.calls).iter().any(|answered| answered.call.mentions(text))
    }

    /// What the first call meant. A streamed one goes before any other, such as a call for a title.
    pub(crate) fn sent(&self) -> Transcript {
        let calls = locked(&self.calls);
        let first = calls.iter().find(|answered| answered.call.stream).or(calls.first());
        first.map(|answered| answered.sent.clone()).unwrap_or_default()
    }

    pub(crate) fn release(&self) {
        self.state.send_modify(|state| state.released = true);
    }

    pub(crate) async fn until(&self, reached: impl Fn(&ScriptState) -> bool) {
        // The sender is `self`'s own, so the channel stays open.
        let _ = self.state.subscribe().wait_for(reached).await;
    }

    pub(super) fn answer(self: Arc<Self>, call: ModelCall, seed: u64) -> Option<HttpResponse> {
        let mut calls = locked(&self.calls);
        if calls.len() >= MOST_CALLS {
            return None;
        }
        let before = calls.iter().filter(|earlier| earlier.call.stream == call.stream).count();
        let Plan { scenario, framing, delivery, pace } = (self.plan)(before);
        let recipe = Recipe { framing, delivery, seed, ..Recipe::new(call.dialect, "upstream", scenario) };
        let mut draft = call.dialect.draft(&recipe.scenario);
        let last_delta = draft.last(Mark::Text).unwrap_or(0);
        calls.push(Answered { call: call.clone(), sent: draft.expected.clone() });
        drop(calls);
        match pace {
            Pace::Cut(cut) => draft.cut(last_delta, cut)?,
            Pace::Reset => draft.cut(last_delta, Cut::Before)?,
            _ => {}
        }
        let case = call.answer(&recipe, draft)?;
        let mut pieces: Vec<_> = case.pieces().map(<[u8]>::to_vec).collect();
        let mut held = pieces.len();
        if matches!(pace, Pace::Withhold | Pace::WithholdInEvent) {
            held = last_delta.min(pieces.len() - 1);
            if pace == Pace::WithholdInEvent {
                // Whole lines, so that a comment after them is at least a line of its own.
                let blank_line = pieces[held].pop().into_iter().collect();
                held += 1;
                pieces.insert(held, blank_line);
            }
        }
        Some(http::streamed(case.status, case.headers, async move |sink| {
            if self.send(&sink, pieces, held, pace).await.is_none() {
                self.state.send_modify(|state| state.abandoned = true);
            } else if pace == Pace::Reset {
                sink.reset().await;
            }
        }))
    }

    /// Sends `pieces`, and waits before the one at `held`. `None` if the server left.
    async fn send(&self, sink: &Sink, pieces: Vec<Vec<u8>>, held: usize, pace: Pace) -> Option<()> {
        self.state.send_modify(|state| state.started = true);
        for (index, piece) in pieces.into_iter().enumerate() {
            if index == held {
                self.state.send_modify(|state| state.withholding = true);
                tokio::select! {
                    () = self.until(|state| state.released) => {}
                    () = sink.left() => return None,
                }
            }
            let wait = match pace {
                Pace::Every(wait) => wait,
                _ if piece.is_ascii() && piece.len() == 1 && piece != b"\r" => Duration::ZERO,
                _ => Duration::from_millis(3),
            };
            sink.send(piece).await?;
            if !wait.is_zero() {
                sink.pause(wait).await?;
            }
        }
        Some(())
    }
}
