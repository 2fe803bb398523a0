//! Making requests to the server under test.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use super::response::{OpenResponse, record};
use super::socket::{Socket, over_http};
use super::transport::cause;
use super::{endpoint, handshake};
use crate::conversation::{Continuation, Conversation, RecordedRequest, Times};
use crate::dialect::api::{Ask, Streaming};
use crate::dialect::{Dialect, alia};
use crate::net::bounds::Bounds;
use crate::net::secrets::Secrets;
use crate::wire::Wire;

/// How to ask the server under test for a stream.
pub(crate) struct Client {
    pub(crate) http: reqwest::Client,
    /// `None` if the dialect has no WebSocket, or none is to be tried.
    pub(crate) upgrades: Option<reqwest::Client>,
    pub(crate) dialect: Dialect,
    pub(crate) url: Url,
    pub(crate) method: Method,
    pub(crate) model: String,
    pub(crate) agent_id: Option<String>,
    /// The user's headers, and the key.
    pub(crate) headers: HeaderMap,
    pub(crate) commands: Vec<HeaderCommand>,
    pub(crate) template: Option<Value>,
    pub(crate) bounds: Bounds,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) learned: Learned,
}

/// A header whose value a shell command prints afresh for each request.
pub(crate) struct HeaderCommand {
    pub(crate) name: HeaderName,
    pub(crate) script: String,
}

impl HeaderCommand {
    /// The value, or what the command did in place of printing one.
    async fn run(&self, patience: Duration) -> Result<HeaderValue, String> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut shell = tokio::process::Command::new(shell);
        shell.args([flag, &self.script]).stdin(std::process::Stdio::null());
        let (child, _group) = super::child::spawn(&mut shell).map_err(|error| format!("cannot start: {error}"))?;
        let Ok(Ok(output)) = tokio::time::timeout(patience, child.wait_with_output()).await else {
            return Err("did not end within the `idle` limit".to_owned());
        };
        match HeaderValue::from_bytes(output.stdout.trim_ascii()) {
            Ok(value) if output.status.success() && !value.is_empty() => Ok(value),
            _ => Err(format!("must succeed and print one line ({})", output.status)),
        }
    }
}

/// What the server's answers have shown about how to ask it.
#[derive(Default)]
pub(crate) struct Learned {
    /// Which of the endpoint's candidates is in use.
    candidate: AtomicUsize,
    /// Something other than a 404 has come from it.
    found: AtomicBool,
    /// The server wants the API's renamed member.
    renamed: AtomicBool,
    /// It has a WebSocket, and the client prefers one.
    pub(super) prefers_socket: AtomicBool,
    pub(super) socket_has_answered: AtomicBool,
}

#[derive(Clone)]
pub(crate) struct ClientRequest {
    pub(crate) method: Method,
    /// In place of the endpoint.
    pub(crate) url: Option<Url>,
    /// To add to the URL's own.
    pub(crate) query: &'static str,
    /// A member that the server refuses may be sent under the name that it asks for.
    pub(crate) adapts: bool,
    pub(crate) headers: HeaderMap,
    /// Run the header commands for it.
    pub(crate) fresh_headers: bool,
    pub(crate) body: Option<Value>,
    /// It asks for a stream.
    pub(crate) stream: bool,
    /// A client that reuses its connections, in place of a new connection.
    pub(crate) pool: Option<reqwest::Client>,
    /// The WebSocket to take the turn on. A client that is on sockets otherwise opens a new one.
    pub(crate) socket: Option<Socket>,
    /// The body has the whole conversation, and only what is new since this is sent.
    pub(crate) continuation: Option<Continuation>,
}

impl ClientRequest {
    /// Whether it asks the endpoint itself for a stream, as a message on a socket can.
    pub(crate) fn is_turn(&self) -> bool {
        self.url.is_none() && self.stream && self.body.is_some()
    }

    /// Sets a member of the body, if that is an object.
    pub(crate) fn set(&mut self, name: &str, value: Value) {
        if let Some(Value::Object(members)) = &mut self.body {
            members.insert(name.to_owned(), value);
        }
    }

    /// Renames a member of the body, if it has it.
    pub(crate) fn rename(&mut self, old: &str, new: &str) {
        if let Some(value) = self.body.as_mut().and_then(|body| body.as_object_mut()?.shift_remove(old)) {
            self.set(new, value);
        }
    }
}

/// A request whose response has begun.
struct Sent {
    response: reqwest::Response,
    /// When it was connected.
    started: Instant,
    times: Times,
}

/// Why there is no response.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoResponse {
    /// The server was never reached, or the request could not be made.
    #[error("{0}")]
    Unreachable(String),
    #[error("the connection broke before any response: {0}")]
    Broken(String),
    #[error("no response came within the `idle` limit of {0:?}")]
    Stalled(Duration),
}

impl Client {
    /// A request for `prompt`, with nothing else asked for.
    pub(crate) fn ask(&self, prompt: impl Into<String>, max_tokens: u32) -> Ask {
        Ask { model: self.model.clone(), id: new_id(), prompt: prompt.into(), max_tokens, ..Ask::default() }
    }

    /// `None` if the API, or the user's template, has no way to ask for that.
    pub(crate) fn request(&self, ask: &Ask) -> Option<ClientRequest> {
        let body = match &self.template {
            Some(template) => {
                let mut body = template.clone();
                endpoint::fill(&mut body, ask.plain()?);
                body
            }
            None => (self.dialect.spec().api.body)(ask)?,
        };
        Some(self.with_body(body))
    }

    /// The request that goes on with `conversation`.
    pub(crate) fn next_request(&self, conversation: &Conversation) -> ClientRequest {
        let url = if conversation.stream { None } else { self.non_streamed_endpoint() };
        let continuation = conversation.continuation.clone();
        ClientRequest { url, stream: conversation.stream, continuation, ..self.with_body(conversation.body().clone()) }
    }

    /// `None` unless the API says in its path whether a stream is wanted.
    fn non_streamed_endpoint(&self) -> Option<Url> {
        let Streaming::ByPath { streamed, non_streamed } = self.dialect.spec().api.streaming else { return None };
        self.beside_endpoint(streamed, non_streamed)
    }

    /// The endpoint with another `ending` in place of its `own`, for an answer that is no stream.
    pub(crate) fn beside_endpoint(&self, own: &str, ending: &str) -> Option<Url> {
        let mut endpoint = self.endpoint();
        endpoint.set_path(&format!("{}{ending}", endpoint.path().trim_end_matches('/').strip_suffix(own)?));
        let kept: Vec<_> = endpoint.query_pairs().into_owned().filter(|(name, _)| name != "alt").collect();
        endpoint.set_query(None);
        if !kept.is_empty() {
            endpoint.query_pairs_mut().extend_pairs(kept);
        }
        Some(endpoint)
    }

    /// A request to the endpoint.
    fn with_body(&self, body: Value) -> ClientRequest {
        let mut request = self.other(self.method.clone(), None, Some(body));
        if let Some(agent_id) = &self.agent_id {
            request.set(alia::AGENT_ID, agent_id.as_str().into());
        }
        request
    }

    /// Any other request, as the same user.
    pub(crate) fn other(&self, method: Method, url: Option<Url>, body: Option<Value>) -> ClientRequest {
        ClientRequest {
            method,
            url,
            body,
            query: "",
            adapts: true,
            headers: self.headers.clone(),
            fresh_headers: true,
            stream: true,
            pool: None,
            socket: None,
            continuation: None,
        }
    }

    /// The names of the user's headers, with those that commands print.
    pub(crate) fn header_names(&self) -> impl Iterator<Item = &HeaderName> {
        self.headers.keys().chain(self.commands.iter().map(|command| &command.name))
    }

    pub(crate) fn endpoint(&self) -> Url {
        let mut candidates = endpoint::candidates(&self.url, &self.dialect.spec().api, &self.model);
        candidates.swap_remove(self.learned.candidate.load(Relaxed) % candidates.len())
    }

    /// Runs the header commands and puts their output in `request`, which can then be sent twice alike.
    pub(crate) async fn mint_headers(&self, request: &mut ClientRequest) -> Result<(), NoResponse> {
        if !request.fresh_headers {
            return Ok(());
        }
        for command in &self.commands {
            let name = &command.name;
            let failed = |why| NoResponse::Unreachable(format!("the command for the `{name}` header {why}"));
            let value = command.run(self.bounds.idle).await.map_err(failed)?;
            let printed = String::from_utf8_lossy(value.as_bytes());
            self.secrets.add(self.secrets.recogniser.in_printed_header(name.as_str(), &printed));
            request.headers.insert(name, value);
        }
        request.fresh_headers = false;
        Ok(())
    }

    /// Sends `request` and waits for the head.
    pub(crate) async fn open(&self, request: &ClientRequest) -> Result<OpenResponse, NoResponse> {
        let may_rename = request.adapts && !self.learned.renamed.load(Relaxed);
        let mut open = self.find_endpoint(request).await?;
        // Some models refuse a member, and name the one that they take in its place.
        if let Some((_, new)) = self.dialect.spec().api.renamed.filter(|_| may_rename && open.head.status() == 400)
            && memchr::memmem::find(open.whole_body().await, new.as_bytes()).is_some()
        {
            self.learned.renamed.store(true, Relaxed);
            return self.send(request.clone()).await;
        }
        Ok(open)
    }

    /// A 404 from an endpoint that was only a guess tries the next guess.
    async fn find_endpoint(&self, request: &ClientRequest) -> Result<OpenResponse, NoResponse> {
        let guesses = endpoint::candidates(&self.url, &self.dialect.spec().api, &self.model).len();
        let mut open = self.send(request.clone()).await?;
        for guess in 1..=guesses {
            if request.url.is_some() || self.learned.found.load(Relaxed) || open.head.status() != StatusCode::NOT_FOUND
            {
                self.learned.found.store(true, Relaxed);
                break;
            }
            self.learned.candidate.store(guess % guesses, Relaxed);
            if guess < guesses {
                open = self.send(request.clone()).await?;
            }
        }
        Ok(open)
    }

    /// Fills in all that `request` leaves to the client.
    pub(super) fn complete(&self, mut request: ClientRequest) -> reqwest::RequestBuilder {
        let api = &self.dialect.spec().api;
        if let Some((old, new)) = api.renamed.filter(|_| request.adapts && self.learned.renamed.load(Relaxed)) {
            request.rename(old, new);
        }
        let ClientRequest { method, url, query, mut headers, mut body, .. } = request;
        let mut url = over_http(url.unwrap_or_else(|| self.endpoint()));
        if let Some((name, value)) = query.split_once('=') {
            url.query_pairs_mut().append_pair(name, value);
        }
        if method == Method::GET
            && let Some(body) = body.take()
        {
            endpoint::move_to_query(&mut url, &body);
        }
        let accepted = match self.dialect.spec().wire {
            Wire::Sse => "text/event-stream, application/json",
            Wire::Ndjson => "application/x-ndjson, application/json",
            Wire::Prefixed => "*/*",
            Wire::EventStream | Wire::Chunks => "application/vnd.amazon.eventstream, application/json",
        };
        let usual = [(ACCEPT.as_str(), accepted), ("user-agent", concat!("streamcert/", env!("CARGO_PKG_VERSION")))];
        let content_type = if api.form { "application/x-www-form-urlencoded" } else { "application/json" };
        let content = body.as_ref().map(|_| (CONTENT_TYPE.as_str(), content_type));
        for (name, value) in usual.into_iter().chain(content).chain(api.headers.iter().copied()) {
            headers.entry(name).or_insert(HeaderValue::from_static(value));
        }
        let mut sending = self.http.request(method, url).headers(headers);
        if let Some(body) = body {
            sending = sending.body(if api.form { endpoint::as_form(&body) } else { body.to_string() });
        }
        sending
    }

    async fn send(&self, mut request: ClientRequest) -> Result<OpenResponse, NoResponse> {
        self.mint_headers(&mut request).await?;
        let (stream, pool) = (request.stream, request.pool.take());
        let socket =
            request.socket.take().or_else(|| self.is_on_socket().then(Socket::default)).filter(|_| request.is_turn());
        let recalled = request.continuation.as_ref().and(request.body.clone());
        if let Some((continuation, body)) = request.continuation.as_ref().zip(request.body.as_mut()) {
            continuation.shorten(self.dialect, body);
        }
        let sending = self.complete(request).build().map_err(|error| NoResponse::Unreachable(cause(error)))?;
        let recorded = RecordedRequest { recalled, ..record(self.dialect, &sending, stream) };
        let opening = async {
            if let Some(socket) = socket {
                return self.send_on(&socket, &sending, recorded).await;
            }
            let Sent { response, started, times } =
                self.execute(sending, pool).await.map_err(|error| self.failure(error))?;
            let mut open = OpenResponse::new(recorded, response, started, self.bounds);
            open.times = times;
            Ok(open)
        };
        let open = tokio::time::timeout(self.bounds.idle, opening)
            .await
            .map_err(|_| NoResponse::Stalled(self.bounds.idle))??;
        open.head.values("set-cookie").for_each(|cookie| self.secrets.add_header("set-cookie", cookie));
        Ok(open)
    }

    pub(super) fn failure(&self, error: reqwest::Error) -> NoResponse {
        if !error.is_connect() && !error.is_builder() {
            return NoResponse::Broken(cause(error));
        }
        let hint = if self.learned.found.load(Relaxed) { "; it answered earlier, so it may have crashed" } else { "" };
        let origin = error.url().map(|url| format!(" to {}", url.origin().ascii_serialization()));
        NoResponse::Unreachable(format!("cannot connect{}: {}{hint}", origin.unwrap_or_default(), cause(error)))
    }

    async fn execute(&self, request: reqwest::Request, pool: Option<reqwest::Client>) -> reqwest::Result<Sent> {
        let spare = pool.as_ref().and_then(|_| request.try_clone());
        let mut started = Instant::now();
        let (mut response, mut handshake) =
            handshake::timed(pool.as_ref().unwrap_or(&self.http).execute(request)).await;
        // A server may close an idle connection just as it is taken up again.
        let again = spare.filter(|_| response.is_err() && handshake.is_none());
        let was_resent = again.is_some();
        if let Some(request) = again {
            started = Instant::now();
            (response, handshake) = handshake::timed(self.http.execute(request)).await;
        }
        let times = Times { handshake, was_resent, arrivals: Vec::new() };
        Ok(Sent { response: response?, started: started + handshake.unwrap_or_default(), times })
    }

    /// The first model that the server lists.
    pub(crate) async fn first_model(&self) -> Option<String> {
        let url = endpoint::model_list(&self.endpoint(), &self.dialect.spec().api)?;
        let request = self.other(Method::GET, Some(url), None);
        let listing = async { Some(self.send(request).await.ok()?.finish().await) };
        let Ok(Some(response)) = tokio::time::timeout(Duration::from_secs(5), listing).await else { return None };
        let listed: Value = serde_json::from_slice(&response.body).ok()?;
        listed["data"][0]["id"].as_str().or(listed["models"][0]["name"].as_str()).map(str::to_owned)
    }
}

/// An id for a thread, a run or a message.
pub(crate) fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The wait that a `Retry-After` asks for, in seconds or as a date.
pub(crate) fn retry_delay(value: &str) -> Option<Duration> {
    let date = || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(date)
}
