//! Making requests to the server under test.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Context;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use super::endpoint;
use super::exchange::OpenResponse;
use crate::dialect::Dialect;
use crate::dialect::api::Ask;
use crate::net::bounds::Bounds;
use crate::net::secrets::Secrets;

/// How to reach a server.
#[derive(Default)]
pub(crate) struct Transport {
    pub(crate) proxy: Option<Url>,
    /// Certificates to trust as well, in PEM.
    pub(crate) authorities: Option<Vec<u8>>,
    /// Speak HTTP/2 without asking. Over TLS it is otherwise negotiated.
    pub(crate) http2: bool,
}

impl Transport {
    /// A client for `url`. It follows a redirect only within the origin, so that credentials go nowhere else.
    pub(crate) fn client(&self, url: &Url, follow: bool) -> anyhow::Result<reqwest::Client> {
        // An error means that a provider is installed already.
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, and builds with no more than a C compiler")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let origin = url.origin();
        let redirects = reqwest::redirect::Policy::custom(move |attempt| {
            let keeps_request = matches!(attempt.status().as_u16(), 307 | 308);
            let stays = follow && keeps_request && attempt.url().origin() == origin && attempt.previous().len() < 5;
            if stays { attempt.follow() } else { attempt.stop() }
        });
        // Each request has a connection of its own, so that hanging up on one tells the server at once.
        let mut builder = reqwest::Client::builder().redirect(redirects).referer(false).pool_max_idle_per_host(0);
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback());
        builder = match &self.proxy {
            Some(proxy) => {
                builder.proxy(reqwest::Proxy::all(proxy.clone()).ok().context("the proxy's URL is not usable")?)
            }
            None if is_loopback => builder.no_proxy(),
            None => builder,
        };
        if let Some(pem) = &self.authorities {
            let certificates = reqwest::Certificate::from_pem_bundle(pem).ok().filter(|found| !found.is_empty());
            builder = builder.tls_certs_merge(certificates.context("the CA file holds no PEM certificate")?);
        } else if url.scheme() == "http" && self.proxy.is_none() {
            // Plain HTTP must work on a machine that has no certificates to load.
            builder = builder.tls_certs_only([]);
        }
        if self.http2 {
            builder = builder.http2_prior_knowledge();
        }
        builder.build().map_err(|error| anyhow::anyhow!("cannot set up the HTTP client: {}", cause(error)))
    }
}

/// What went wrong, without the URL, which may hold a secret.
pub(crate) fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(Some(&error as &dyn Error), |error| (*error).source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

/// How to ask the server under test for a stream.
pub(crate) struct Client {
    pub(crate) http: reqwest::Client,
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

/// What the server's answers have shown about how to ask it.
#[derive(Default)]
pub(crate) struct Learned {
    /// Which of the endpoint's candidates is in use.
    candidate: AtomicUsize,
    /// Something other than a 404 has come from it.
    found: AtomicBool,
    /// The server wants the API's renamed member.
    renamed: AtomicBool,
}

#[derive(Clone)]
pub(crate) struct Outgoing {
    pub(crate) method: Method,
    /// In place of the endpoint.
    pub(crate) url: Option<Url>,
    pub(crate) headers: HeaderMap,
    /// Run the header commands for it.
    pub(crate) fresh_headers: bool,
    pub(crate) body: Option<Value>,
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
        Ask {
            model: self.model.clone(),
            id: uuid::Uuid::new_v4().to_string(),
            prompt: prompt.into(),
            max_tokens,
            ..Ask::default()
        }
    }

    /// `None` if the API, or the user's template, has no way to ask for that.
    pub(crate) fn request(&self, ask: &Ask) -> Option<Outgoing> {
        let mut body = match &self.template {
            Some(template) => {
                let mut body = template.clone();
                endpoint::fill(&mut body, ask.plain()?);
                body
            }
            None => (self.dialect.spec().api.body)(ask)?,
        };
        if let (Some(agent_id), Some(members)) = (&self.agent_id, body.as_object_mut()) {
            members.insert("agentId".to_owned(), agent_id.as_str().into());
        }
        Some(self.other(self.method.clone(), None, Some(body)))
    }

    /// Any other request, as the same user.
    pub(crate) fn other(&self, method: Method, url: Option<Url>, body: Option<Value>) -> Outgoing {
        Outgoing { method, url, body, headers: self.headers.clone(), fresh_headers: true }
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
    pub(crate) async fn mint_headers(&self, request: &mut Outgoing) -> Result<(), NoResponse> {
        for HeaderCommand { name, script } in self.commands.iter().filter(|_| request.fresh_headers) {
            let failed = |why: &str| NoResponse::Unreachable(format!("the command for the `{name}` header {why}"));
            let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
            let mut shell = tokio::process::Command::new(shell);
            shell.args([flag, script]).stdin(std::process::Stdio::null());
            let (child, _group) =
                super::child::spawn(&mut shell).map_err(|error| failed(&format!("cannot start: {error}")))?;
            let output =
                tokio::time::timeout(self.bounds.idle, child.wait_with_output()).await.ok().and_then(Result::ok);
            let output = output.ok_or_else(|| failed("did not end within the `idle` limit"))?;
            let value = HeaderValue::from_bytes(output.stdout.trim_ascii()).ok().filter(|value| !value.is_empty());
            let value = value
                .filter(|_| output.status.success())
                .ok_or_else(|| failed(&format!("must succeed and print one line ({})", output.status)))?;
            self.secrets.add_header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()));
            request.headers.insert(name, value);
        }
        request.fresh_headers = false;
        Ok(())
    }

    /// Sends `request` and waits for the head. A 404 from an endpoint that was only a guess tries the next guess.
    pub(crate) async fn open(&self, request: &Outgoing) -> Result<OpenResponse, NoResponse> {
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

    /// Learns from a refusal that names the API's renamed member, and says whether to ask again.
    pub(crate) fn learns_from(&self, refusal: &[u8]) -> bool {
        let named = |(_, new): (&str, &str)| memchr::memmem::find(refusal, new.as_bytes()).is_some();
        self.dialect.spec().api.renamed.is_some_and(named) && !self.learned.renamed.swap(true, Relaxed)
    }

    async fn send(&self, mut request: Outgoing) -> Result<OpenResponse, NoResponse> {
        self.mint_headers(&mut request).await?;
        let Outgoing { method, url, mut headers, mut body, .. } = request;
        let api = &self.dialect.spec().api;
        if let Some((old, new)) = api.renamed.filter(|_| self.learned.renamed.load(Relaxed))
            && let Some(members) = body.as_mut().and_then(Value::as_object_mut)
            && let Some(value) = members.shift_remove(old)
        {
            members.insert(new.to_owned(), value);
        }
        let mut url = url.unwrap_or_else(|| self.endpoint());
        if method == Method::GET {
            body.take().iter().for_each(|body| endpoint::move_to_query(&mut url, body));
        }
        let usual = [
            (ACCEPT.as_str(), "text/event-stream, application/json"),
            ("user-agent", concat!("streamcert/", env!("CARGO_PKG_VERSION"))),
        ];
        let content = body.as_ref().map(|_| (CONTENT_TYPE.as_str(), "application/json"));
        for (name, value) in usual.into_iter().chain(content).chain(api.headers.iter().copied()) {
            headers.entry(name).or_insert(HeaderValue::from_static(value));
        }
        let mut sending = self.http.request(method, url).headers(headers);
        if let Some(body) = body {
            sending = sending.body(body.to_string());
        }
        let started = Instant::now();
        match tokio::time::timeout(self.bounds.idle, sending.send()).await {
            Ok(Ok(response)) => {
                let open = OpenResponse::new(response, started, self.dialect, self.bounds);
                open.head.values("set-cookie").for_each(|cookie| self.secrets.add_header("set-cookie", cookie));
                Ok(open)
            }
            Ok(Err(error)) if error.is_connect() || error.is_builder() => {
                let hint =
                    if self.learned.found.load(Relaxed) { "; it answered earlier, so it may have crashed" } else { "" };
                Err(NoResponse::Unreachable(format!("cannot connect: {}{hint}", cause(error))))
            }
            Ok(Err(error)) => Err(NoResponse::Broken(cause(error))),
            Err(_) => Err(NoResponse::Stalled(self.bounds.idle)),
        }
    }

    /// The first model that the server lists.
    pub(crate) async fn first_model(&self) -> Option<String> {
        let url = endpoint::model_list(&self.endpoint(), &self.dialect.spec().api)?;
        let listing = async { Some(self.send(self.other(Method::GET, Some(url), None)).await.ok()?.finish().await) };
        let listed: Value =
            serde_json::from_slice(&tokio::time::timeout(Duration::from_secs(5), listing).await.ok()??.body).ok()?;
        listed["data"][0]["id"].as_str().or(listed["models"][0]["name"].as_str()).map(str::to_owned)
    }
}

/// The wait that a `Retry-After` asks for, in seconds or as a date.
pub(crate) fn retry_delay(value: &str) -> Option<Duration> {
    let date = || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(date)
}
