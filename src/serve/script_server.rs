//! `serve --scenario`: the scripted model follows a user's script, and the requests are kept.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use serde::Serialize;
use serde_json::value::RawValue;

use super::model::{self, Answer, ScriptedModel, Strictness, locked};
use super::play::{Flow, Playback};
use super::script::Script;
use crate::conversation::{RecordedRequest, SocketId};
use crate::dialect::Dialect;
use crate::net::http::{self, HttpRequest, HttpResponse};
use crate::net::secrets::{Recogniser, Secrets};
use crate::report::messages::HIDDEN;

/// Where the requests can be read.
const REQUESTS: &str = "/_streamcert/requests";
/// The most requests that are kept, and the most bytes of them. Later ones are answered and not kept.
const MOST_KEPT: usize = 10_000;
const MOST_KEPT_BYTES: usize = 64 << 20;

pub(crate) struct ScriptServer {
    script: Script,
    /// The dialect of every call, in place of the one that its path gives.
    dialect: Option<Dialect>,
    model: ScriptedModel,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    bytes: usize,
    calls: Vec<LoggedCall>,
}

struct LoggedCall {
    /// As JSON text, which takes a small part of the memory of its value.
    request: Box<RawValue>,
    listed: ListedCall,
    /// That of its response, unless the script had none for it.
    flow: Option<Arc<Flow>>,
}

/// One call in the list, without its body.
#[derive(Clone, Serialize)]
struct ListedCall {
    method: String,
    path: String,
    dialect: &'static str,
    stream: bool,
    /// The number of the WebSocket that it came on.
    socket: Option<SocketId>,
    /// With credentials masked.
    headers: BTreeMap<String, String>,
    /// Milliseconds since 1970.
    started_ms: u128,
    /// `None` while the response is still coming.
    ended_ms: Option<u128>,
    status: u16,
    /// Why it got that status.
    reason: String,
    /// The client closed the connection before the response had ended.
    client_left: bool,
}

#[derive(Serialize)]
struct WithBody<'a> {
    #[serde(flatten)]
    call: ListedCall,
    body: &'a RawValue,
}

fn milliseconds(time: SystemTime) -> u128 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis()
}

impl ListedCall {
    /// A call that has just come, and has no response yet. Only a warm-up is given no other reason.
    fn new(call: &RecordedRequest) -> Self {
        let secrets = Secrets::new(Recogniser::new(Vec::new()));
        call.headers.iter().for_each(|(name, value)| secrets.add_header(name, value));
        let shown = |(name, value): &(String, String)| {
            let is_credential = secrets.recogniser.is_credential(name);
            (name.clone(), if is_credential { HIDDEN.to_owned() } else { secrets.masked(value) })
        };
        Self {
            method: call.method.clone(),
            path: call.path.clone(),
            dialect: call.dialect.id(),
            stream: call.stream,
            socket: call.socket,
            headers: call.headers.iter().map(shown).collect(),
            started_ms: milliseconds(SystemTime::now()),
            ended_ms: None,
            status: 400,
            reason: "it is a warm-up".to_owned(),
            client_left: false,
        }
    }
}

impl Log {
    fn keep(&mut self, call: LoggedCall) {
        if self.calls.len() == MOST_KEPT || self.bytes > MOST_KEPT_BYTES {
            return;
        }
        let headers = call.listed.headers.iter().map(|(name, value)| name.len() + value.len());
        self.bytes += call.request.get().len() + call.listed.path.len() + headers.sum::<usize>();
        if self.bytes <= MOST_KEPT_BYTES {
            self.calls.push(call);
        }
    }

    fn listed(&self) -> String {
        let listed = self.calls.iter().map(|LoggedCall { request, listed, flow }| {
            let state = flow.as_ref().map(|flow| flow.state());
            let ended_ms = state.map_or(Some(listed.started_ms), |state| state.ended_at.map(milliseconds));
            let client_left = state.is_some_and(|state| state.abandoned);
            WithBody { call: ListedCall { ended_ms, client_left, ..listed.clone() }, body: request }
        });
        serde_json::to_string(&Vec::from_iter(listed)).expect("it has string keys only")
    }
}

impl ScriptServer {
    pub(crate) fn new(script: Script, dialect: Option<Dialect>, strictness: Strictness) -> Self {
        Self { script, dialect, model: ScriptedModel::new(strictness), log: Mutex::default() }
    }

    pub(crate) fn answer(&self, request: &HttpRequest) -> HttpResponse {
        // It stays locked, so that the calls are listed in the order in which they got their responses.
        let mut log = locked(&self.log);
        if request.uri().path() == REQUESTS {
            let listed = http::json_text(200, log.listed());
            if request.method() == hyper::Method::DELETE {
                *log = Log::default();
                self.model.forget();
            }
            return listed;
        }
        if let Some(client) = model::Return::of(request) {
            return client.answer(&self.model.store, request);
        }
        let Some(call) = model::call_in(request, self.dialect) else { return model::aside(request) };
        let mut listed = ListedCall::new(&call);
        let body = serde_json::value::to_raw_value(&call.json()).expect("it is JSON");
        let plan = |call: &RecordedRequest, before: model::CallCounts| {
            let before = before.streamed + before.non_streamed;
            listed.reason = format!("the script's response to call {}", before + 1);
            self.script.plan(call.dialect, before)
        };
        let (response, flow) = match self.model.answer(call, plan) {
            Ok(Answer { exchange, playback, .. }) => {
                listed.status = exchange.head.status();
                if let Some(error) = exchange.request_errors.first() {
                    listed.reason = error.cited();
                }
                let flow = Arc::<Flow>::default();
                (Playback { flow: Arc::clone(&flow), ..playback }.start(request, drop), Some(flow))
            }
            Err(error) => {
                listed.reason = format!("{error:#}");
                (http::refusal(400, &listed.reason), None)
            }
        };
        log.keep(LoggedCall { request: body, listed, flow });
        response
    }
}
