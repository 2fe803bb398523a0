//! A pass-through proxy that hands on a copy of each event stream.

use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::Url;
use serde_json::Value;

use crate::generate::Ending;
use crate::model::Head;
use crate::net::gunzip::Gunzip;
use crate::net::http::{self, HttpRequest, HttpResponse, Sink};
use crate::net::secrets::Secrets;
use crate::wire::Wire;

/// Headers that concern one connection, and are not passed on.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The largest body of a request that is searched for credentials.
const MOST_SEARCHED: usize = 1 << 20;

/// A copy of one event stream that passed.
pub(crate) struct Tapped {
    /// The request's method and path.
    pub(crate) request: String,
    pub(crate) head: Head,
    /// The body, decompressed.
    pub(crate) body: Vec<u8>,
    pub(crate) arrivals: Vec<TappedPiece>,
    pub(crate) ending: Ending,
    /// Why it cannot be judged, if it cannot.
    pub(crate) incomplete: Option<String>,
}

pub(crate) struct TappedPiece {
    /// Since the request.
    pub(crate) at: Duration,
    pub(crate) bytes: usize,
}

pub(crate) struct Tap {
    pub(crate) http: reqwest::Client,
    pub(crate) target: Url,
    /// The most bytes of one stream that are copied.
    pub(crate) most: usize,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) passed: Box<dyn Fn(Tapped) + Send + Sync>,
}

impl Tap {
    pub(crate) async fn forward(self: Arc<Self>, request: HttpRequest) -> HttpResponse {
        let (mut parts, body) = request.into_parts();
        let mut url = self.target.clone();
        url.set_path(&crate::net::endpoint::join(self.target.path(), parts.uri.path()));
        let query: Vec<_> = self.target.query().into_iter().chain(parts.uri.query()).collect();
        url.set_query(Some(query.join("&").as_str()).filter(|query| !query.is_empty()));
        self.secrets.add_url(&url);
        http::pairs(&parts.headers).for_each(|(name, value)| self.secrets.add_header(name, &value));
        self.add_secrets_of_body(&body);
        for name in HOP_BY_HOP {
            parts.headers.remove(name);
        }
        parts.headers.remove("host");

        let label = format!("{} {}", parts.method, parts.uri.path());
        let started = Instant::now();
        let response = match self.http.request(parts.method, url).headers(parts.headers).body(body).send().await {
            Ok(response) => response,
            Err(error) => {
                return http::refusal(
                    502,
                    &format!("tap cannot reach its target: {}", crate::net::transport::cause(error)),
                );
            }
        };
        let head = Head::new(response.status().as_u16(), http::pairs(response.headers()));
        head.values("set-cookie").for_each(|cookie| self.secrets.add_header("set-cookie", cookie));
        let headers = response.headers().clone();
        let passed_on = headers.iter().filter(|(name, _)| !HOP_BY_HOP.contains(&name.as_str()));
        let copy = Tapped {
            request: label,
            head,
            body: Vec::new(),
            arrivals: Vec::new(),
            ending: Ending::Clean,
            incomplete: None,
        };
        http::streamed(response.status().as_u16(), passed_on, move |sink| self.pass(response, sink, copy, started))
    }

    /// Some gateways take a key in the body. Deeper members are the conversation, which holds no setting.
    fn add_secrets_of_body(&self, body: &[u8]) {
        if body.len() <= MOST_SEARCHED
            && let Ok(Value::Object(mut members)) = serde_json::from_slice(body)
        {
            members.retain(|_, member| member.is_string());
            self.secrets.add(self.secrets.recogniser.in_json(&members.into()));
        }
    }

    async fn pass(self: Arc<Self>, mut response: reqwest::Response, sink: Sink, mut copy: Tapped, started: Instant) {
        let mut gunzip = Gunzip::new(&copy.head);
        let mut wanted = Wire::announced_by(&copy.head).is_some();
        loop {
            let chunk = tokio::select! {
                biased;
                chunk = response.chunk() => chunk,
                () = sink.left() => {
                    copy.ending = Ending::Hold;
                    break;
                }
            };
            let chunk = match chunk {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break,
                Err(_) => {
                    copy.ending = Ending::Reset;
                    break;
                }
            };
            let before = copy.body.len();
            wanted |= copy.arrivals.is_empty() && (chunk.starts_with(b"data:") || chunk.starts_with(b"event:"));
            sink.send(chunk.clone()).await;
            if wanted && copy.incomplete.is_none() {
                copy.incomplete = gunzip.push(&chunk, &mut copy.body, self.most).err().map(|error| error.to_string());
                copy.arrivals.push(TappedPiece { at: started.elapsed(), bytes: copy.body.len() - before });
            } else if copy.arrivals.is_empty() {
                copy.arrivals.push(TappedPiece { at: started.elapsed(), bytes: 0 });
            }
        }
        drop(response);
        if copy.ending == Ending::Reset {
            sink.reset().await;
        } else {
            drop(sink);
        }
        if wanted {
            (self.passed)(copy);
        }
    }
}
