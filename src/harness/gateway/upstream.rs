//! The scripted model behind the server under test.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::ProbeScript;
use crate::dialect::Dialect;
use crate::generate::Case;
use crate::model::scenario::Scenario;
use crate::net::http::{self, HttpRequest, HttpResponse, Listener};
use crate::net::secrets::{Secrets, without_scheme};
use crate::serve::model::{Plan, Return, Store, aside, call_in, locked};
use crate::serve::play::{Flow, Playback};
use crate::serve::socket::with_sockets;

/// The headers that carry a key, in the dialects that the model speaks.
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];

/// The answer to a call that holds no nonce.
pub(super) const UNSCRIPTED: &str = "No probe asked for this answer.";

pub(crate) struct Upstream {
    listener: Listener,
    model: Arc<UpstreamModel>,
}

struct UpstreamModel {
    scripts: Mutex<Vec<Arc<ProbeScript>>>,
    /// The downloads that never end, each by a word in its path.
    downloads: Mutex<Vec<(String, Arc<Flow>)>>,
    calls: AtomicUsize,
    store: Arc<Store>,
    /// The dialect of the route, if it is one that no path tells. A call at its endpoint is answered in it.
    named: Mutex<Option<Dialect>>,
    /// The keys that the server has presented.
    keys: Mutex<BTreeSet<String>>,
    secrets: Arc<Secrets>,
    seed: u64,
}

impl Upstream {
    pub(crate) fn start(address: SocketAddr, secrets: Arc<Secrets>, seed: u64) -> anyhow::Result<Self> {
        let model = Arc::new(UpstreamModel {
            scripts: Mutex::default(),
            downloads: Mutex::default(),
            calls: AtomicUsize::new(0),
            store: Arc::default(),
            named: Mutex::default(),
            keys: Mutex::default(),
            secrets,
            seed,
        });
        let serving = Arc::clone(&model);
        Ok(Self {
            listener: Listener::start(
                address,
                with_sockets(move |request| std::future::ready(serving.answer(&request))),
            )?,
            model,
        })
    }

    /// Makes it as it was before any call, for a route of a gateway that speaks `dialect`.
    pub(crate) fn begin_route(&self, dialect: Dialect) {
        *locked(&self.model.named) = Some(dialect).filter(|dialect| dialect.spec().is_opt_in);
        locked(&self.model.scripts).clear();
        self.model.calls.store(0, Relaxed);
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// Calls of a model's endpoint so far.
    pub(super) fn calls(&self) -> usize {
        self.model.calls.load(Relaxed)
    }

    /// Those of them that held a nonce.
    pub(super) fn scripted_calls(&self) -> usize {
        locked(&self.model.scripts).iter().map(|script| script.call_count()).sum()
    }

    pub(super) fn keys(&self) -> BTreeSet<String> {
        locked(&self.model.keys).clone()
    }

    /// Withholds the body of any path that has `word`, until the flow is released.
    pub(crate) fn withhold_download(&self, word: &str) -> Arc<Flow> {
        let flow = Arc::default();
        locked(&self.model.downloads).push((word.to_owned(), Arc::clone(&flow)));
        flow
    }

    pub(super) fn script(&self, plan: impl Fn(usize) -> Plan + Send + Sync + 'static) -> Arc<ProbeScript> {
        let script = Arc::new(ProbeScript::new(Arc::clone(&self.model.store), plan));
        locked(&self.model.scripts).push(Arc::clone(&script));
        script
    }
}

impl UpstreamModel {
    fn answer(&self, request: &HttpRequest) -> HttpResponse {
        let keys = keys_in(request);
        self.secrets.add(keys.clone());
        locked(&self.keys).extend(keys);
        if let Some(client) = Return::of(request) {
            return client.answer(&self.store, request);
        }
        let is_its_call = |dialect: &Dialect| {
            request.method() == hyper::Method::POST && dialect.spec().api.is_endpoint(request.uri().path())
        };
        let named = locked(&self.named).filter(is_its_call);
        let Some(mut call) = call_in(request, named) else {
            return self.download(request).unwrap_or_else(|| aside(request));
        };
        self.calls.fetch_add(1, Relaxed);
        let unscripted =
            || Arc::new(ProbeScript::new(Arc::clone(&self.store), |_| Plan::of(Scenario::text([UNSCRIPTED]))));
        // The nonce may be in a stored turn alone. The script's model refuses a turn that is not stored.
        let _ = self.store.recall(&mut call);
        let recalled = call.recalled.as_ref().map(ToString::to_string);
        let script =
            self.script_for(recalled.as_ref().map_or(request.body(), String::as_bytes)).unwrap_or_else(unscripted);
        match script.answer(call, self.seed) {
            Ok(playback) => playback.start(request, drop),
            Err(error) => http::refusal(400, &error.to_string()),
        }
    }

    fn download(&self, request: &HttpRequest) -> Option<HttpResponse> {
        let downloads = locked(&self.downloads);
        let (_, flow) = downloads.iter().find(|(word, _)| request.uri().path().contains(word))?;
        let body = Playback::of(Arc::new(Case::named(Dialect::plain(), "events")?));
        Some(Playback { withheld_from: Some(0), flow: Arc::clone(flow), ..body }.start(request, drop))
    }

    /// A conversation's history may hold earlier nonces. The newest prompt comes last.
    fn script_for(&self, body: &[u8]) -> Option<Arc<ProbeScript>> {
        let place = |script: &&Arc<ProbeScript>| memchr::memmem::rfind(body, script.nonce.as_bytes());
        locked(&self.scripts).iter().filter(|script| place(script).is_some()).max_by_key(place).cloned()
    }
}

fn keys_in(request: &HttpRequest) -> Vec<String> {
    let mut keys = Vec::new();
    for (name, value) in http::pairs(request.headers()) {
        if KEY_HEADERS.contains(&name) {
            keys.push(without_scheme(&value).to_owned());
        }
    }
    let parameters = request.uri().query().unwrap_or_default().split('&');
    keys.extend(parameters.filter_map(|parameter| parameter.strip_prefix("key=")).map(str::to_owned));
    keys
}
