//! The scripted model behind the server under test.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::watch;

use crate::draft::Mark;
use crate::generate::recipe::Recipe;
use crate::harness::probe::nonce;
use crate::model::Transcript;
use crate::model::scenario::{self, Part, Scenario};
use crate::net::http::{self, HttpRequest, HttpResponse, Listener, Sink};
use crate::net::secrets::{Secrets, without_scheme};
use crate::serve::model::{self, ModelCall};
use crate::wire::Cut;
use crate::wire::delivery::Delivery;
use crate::wire::framing::Framing;

/// The most calls that one script keeps. A server that loops gets a refusal after them.
const MOST_CALLS: usize = 300;
/// The headers that carry a key, in the dialects that the model speaks.
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];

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
    /// All from the last delta on waits for [`ProbeScript::release`]. `inside` sends half of that delta first.
    Withhold { inside: bool },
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

type Planner = Box<dyn Fn(&ModelCall, usize) -> Plan + Send + Sync>;

/// What the model does for the calls that hold one nonce, and what it has seen of them.
pub(crate) struct ProbeScript {
    pub(crate) nonce: String,
    plan: Planner,
    /// Each call, with what it was sent.
    calls: Mutex<Vec<(ModelCall, Transcript)>>,
    state: watch::Sender<State>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct State {
    /// The model has begun to answer.
    pub(crate) started: bool,
    /// It has sent all that it will until it is released.
    pub(crate) withholding: bool,
    released: bool,
    /// The server closed its request before the answer ended.
    pub(crate) abandoned: bool,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl ProbeScript {
    pub(crate) fn calls(&self) -> Vec<ModelCall> {
        locked(&self.calls).iter().map(|(call, _)| call.clone()).collect()
    }

    /// What the first call meant. A streamed one goes before any other, such as a call for a title.
    pub(crate) fn sent(&self) -> Transcript {
        let calls = locked(&self.calls);
        calls.iter().find(|(call, _)| call.stream).or(calls.first()).map(|(_, sent)| sent.clone()).unwrap_or_default()
    }

    pub(crate) fn release(&self) {
        self.state.send_modify(|state| state.released = true);
    }

    pub(crate) async fn until(&self, reached: impl Fn(&State) -> bool) {
        // The sender is `self`'s own, so the channel stays open.
        let _ = self.state.subscribe().wait_for(reached).await;
    }

    fn answer(self: Arc<Self>, call: ModelCall, seed: u64) -> Option<HttpResponse> {
        let mut calls = locked(&self.calls);
        let plan = (self.plan)(&call, calls.iter().filter(|(earlier, _)| earlier.stream == call.stream).count());
        let Plan { scenario, framing, delivery, pace } = plan;
        let recipe = Recipe { framing, delivery, seed, ..Recipe::new(call.dialect, "upstream", scenario) };
        let mut draft = call.dialect.draft(&recipe.scenario);
        let last_delta = draft.last(Mark::Text).unwrap_or(0);
        (calls.len() < MOST_CALLS).then_some(())?;
        calls.push((call.clone(), draft.expected.clone()));
        drop(calls);
        match pace {
            Pace::Cut(cut) => draft.cut(last_delta, cut)?,
            Pace::Reset => draft.cut(last_delta, Cut::Before)?,
            _ => {}
        }
        let case = call.answer(&recipe, draft)?;
        let mut pieces: Vec<_> = case.pieces().map(<[u8]>::to_vec).collect();
        let mut held = pieces.len();
        if let Pace::Withhold { inside } = pace {
            held = last_delta.min(pieces.len() - 1);
            if inside {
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

pub(crate) struct Upstream {
    listener: Listener,
    shared: Arc<Shared>,
}

struct Shared {
    scripts: Mutex<Vec<Arc<ProbeScript>>>,
    calls: AtomicUsize,
    /// The keys that the server has presented.
    keys: Mutex<BTreeSet<String>>,
    secrets: Arc<Secrets>,
    seed: u64,
}

impl Upstream {
    pub(crate) fn start(address: SocketAddr, secrets: Arc<Secrets>, seed: u64) -> anyhow::Result<Self> {
        let (scripts, calls, keys) = Default::default();
        let shared = Arc::new(Shared { scripts, calls, keys, secrets, seed });
        let serving = Arc::clone(&shared);
        Ok(Self {
            listener: Listener::start(address, move |request| std::future::ready(serving.answer(&request)))?,
            shared,
        })
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// Calls of a model's endpoint so far.
    pub(super) fn calls(&self) -> usize {
        self.shared.calls.load(Relaxed)
    }

    /// Those of them that held a nonce.
    pub(super) fn scripted_calls(&self) -> usize {
        locked(&self.shared.scripts).iter().map(|script| locked(&script.calls).len()).sum()
    }

    pub(super) fn keys(&self) -> BTreeSet<String> {
        locked(&self.shared.keys).clone()
    }

    pub(super) fn script(&self, plan: impl Fn(&ModelCall, usize) -> Plan + Send + Sync + 'static) -> Arc<ProbeScript> {
        let script = Arc::new(ProbeScript::new(Box::new(plan)));
        locked(&self.shared.scripts).push(Arc::clone(&script));
        script
    }
}

impl ProbeScript {
    fn new(plan: Planner) -> Self {
        Self { nonce: nonce(), plan, calls: Mutex::default(), state: watch::Sender::default() }
    }
}

impl Shared {
    fn answer(&self, request: &HttpRequest) -> HttpResponse {
        let in_headers = http::pairs(request.headers())
            .filter(|(name, _)| KEY_HEADERS.contains(name))
            .map(|(_, value)| without_scheme(&value).to_owned());
        let in_query = request
            .uri()
            .query()
            .into_iter()
            .flat_map(|query| query.split('&'))
            .filter_map(|pair| pair.strip_prefix("key="));
        for key in in_headers.chain(in_query.map(str::to_owned)) {
            self.secrets.add([key.clone()]);
            locked(&self.keys).insert(key);
        }
        let Some(call) = ModelCall::read(request, None) else { return model::aside(request) };
        self.calls.fetch_add(1, Relaxed);
        // A conversation's history may hold earlier nonces. The newest prompt comes last.
        let place = |script: &Arc<ProbeScript>| {
            Some((memchr::memmem::rfind(request.body(), script.nonce.as_bytes())?, Arc::clone(script)))
        };
        let script = locked(&self.scripts).iter().filter_map(place).max_by_key(|(place, _)| *place);
        let script =
            script.map_or_else(|| Arc::new(ProbeScript::new(Box::new(|_, _| Plan::plain()))), |(_, script)| script);
        script.answer(call, self.seed).unwrap_or_else(|| http::refusal(400, "too many calls for one prompt"))
    }
}
