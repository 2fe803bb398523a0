//! A pass-through proxy that hands on a copy of each event stream.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderMap};
use hyper::{Request, Response};
use reqwest::Url;
use serde_json::Value;
use tokio::sync::watch;

use crate::generate::Ending;
use crate::model::Head;
use crate::net::coding::{self, Pieces};
use crate::net::gunzip::BodyError;
use crate::net::http::{self, HttpResponse, Sink};
use crate::net::relay::Relay;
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
/// The most pieces of one stream that are timed. The rest counts as part of the last.
const MOST_TIMED: usize = 100_000;

/// A copy of one event stream that passed.
pub(crate) struct Tapped {
    /// The request's method and path.
    pub(crate) request: String,
    pub(crate) head: Head,
    /// The body, decompressed.
    pub(crate) body: Vec<u8>,
    pub(crate) arrivals: Vec<TappedPiece>,
    pub(crate) ending: Ending,
    /// The tap was stopped before the response had ended.
    pub(crate) is_still_open: bool,
    /// Why it cannot be judged, if it cannot.
    pub(crate) incomplete: Option<String>,
}

pub(crate) struct TappedPiece {
    /// Since the request.
    pub(crate) at: Duration,
    pub(crate) bytes: usize,
}

pub(crate) struct Tap {
    pub(crate) relay: Relay,
    pub(crate) target: Url,
    /// The most bytes of one stream that are copied.
    pub(crate) most: usize,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) passed: Box<dyn Fn(Tapped) + Send + Sync>,
    /// Each request that is under way holds a receiver.
    pub(crate) stopping: watch::Sender<bool>,
}

/// One request that is under way.
struct Passage {
    /// Its method and path.
    request: String,
    started: Instant,
    /// The start of its body.
    uploaded: Arc<Mutex<Vec<u8>>>,
    stopping: watch::Receiver<bool>,
}

/// A response's body as it came.
#[derive(Default)]
struct Recording {
    is_stream: bool,
    has_begun: bool,
    is_too_large: bool,
    pieces: Pieces,
    times: Vec<Duration>,
}

impl Recording {
    fn add(&mut self, piece: &[u8], at: Duration, most: usize) {
        self.is_stream |= !self.has_begun && (piece.starts_with(b"data:") || piece.starts_with(b"event:"));
        self.has_begun = true;
        self.is_too_large |= self.pieces.bytes.len() + piece.len() > most;
        if !self.is_stream || self.is_too_large {
            return;
        }
        self.pieces.bytes.extend_from_slice(piece);
        match self.pieces.sizes.last_mut().filter(|_| self.times.len() == MOST_TIMED) {
            Some(last) => *last += piece.len(),
            None => {
                self.pieces.sizes.push(piece.len());
                self.times.push(at);
            }
        }
    }
}

impl Tap {
    /// Hands on what there is of the streams that are still open, and waits until that is done.
    pub(crate) async fn stop(&self) {
        self.stopping.send_replace(true);
        self.stopping.closed().await;
    }

    pub(crate) async fn forward(self: Arc<Self>, request: Request<Incoming>) -> HttpResponse {
        let (mut parts, body) = request.into_parts();
        let mut url = self.target.clone();
        url.set_query(self.relay.address(&parts.uri).split_once('?').map(|(_, query)| query));
        self.secrets.add_url(&url);
        http::pairs(&parts.headers).for_each(|(name, value)| self.secrets.add_header(name, &value));
        parts.headers = end_to_end(&parts.headers);

        let mut passage = Passage {
            request: format!("{} {}", parts.method, parts.uri.path()),
            started: Instant::now(),
            uploaded: Arc::default(),
            stopping: self.stopping.subscribe(),
        };
        let uploaded = Arc::clone(&passage.uploaded);
        let body = body.map_frame(move |frame| {
            let mut start = uploaded.lock().expect("no holder panics");
            if let Some(piece) = frame.data_ref().filter(|_| start.len() <= MOST_SEARCHED) {
                start.extend_from_slice(piece);
            }
            frame
        });
        let sent = tokio::select! {
            sent = self.relay.send(Request::from_parts(parts, body.boxed())) => Some(sent),
            _ = passage.stopping.wait_for(|stopping| *stopping) => None,
        };
        match sent {
            Some(Ok(response)) => self.answer(response, passage),
            Some(Err(error)) => http::refusal(502, &format!("tap cannot reach its target: {error}")),
            None => {
                self.hand_on(&passage, Head::new(200, [] as [(&str, &str); 0]), Recording::default(), None);
                http::refusal(503, "tap was stopped")
            }
        }
    }

    fn answer(self: Arc<Self>, response: Response<Incoming>, passage: Passage) -> HttpResponse {
        let (parts, body) = response.into_parts();
        let head = Head::new(parts.status.as_u16(), http::pairs(&parts.headers));
        head.values("set-cookie").for_each(|cookie| self.secrets.add_header("set-cookie", cookie));
        let headers = end_to_end(&parts.headers);
        let mut answer = http::streamed(head.status(), &headers, move |sink| self.pass(head, body, sink, passage));
        // They hold the reason phrase, and how the names of the headers were spelled.
        *answer.extensions_mut() = parts.extensions;
        answer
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

    async fn pass(self: Arc<Self>, head: Head, body: Incoming, sink: Sink, mut passage: Passage) {
        let mut recording = Recording { is_stream: Wire::announced_by(&head).is_some(), ..Recording::default() };
        let record = |piece: &[u8]| recording.add(piece, passage.started.elapsed(), self.most);
        let ending = tokio::select! {
            biased;
            _ = passage.stopping.wait_for(|stopping| *stopping) => None,
            ending = pipe(body, &sink, record) => Some(ending),
        };
        match ending {
            Some(Ending::Reset) | None => drop(tokio::spawn(sink.reset())),
            Some(Ending::Clean | Ending::Hold) => drop(sink),
        }
        self.add_secrets_of_body(&passage.uploaded.lock().expect("no holder panics"));
        if recording.is_stream {
            self.hand_on(&passage, head, recording, ending);
        }
    }

    /// There is no `ending` if the tap was stopped first.
    fn hand_on(&self, passage: &Passage, head: Head, recording: Recording, ending: Option<Ending>) {
        let decoded = if recording.is_too_large {
            Err(BodyError::TooLarge(self.most).into())
        } else {
            coding::decode(&head, recording.pieces, self.most)
        };
        let incomplete = decoded.as_ref().err().map(ToString::to_string);
        let Pieces { bytes, sizes } = decoded.unwrap_or_default();
        (self.passed)(Tapped {
            request: passage.request.clone(),
            head,
            body: bytes,
            arrivals: recording.times.into_iter().zip(sizes).map(|(at, bytes)| TappedPiece { at, bytes }).collect(),
            ending: ending.unwrap_or(Ending::Hold),
            is_still_open: ending.is_none(),
            incomplete,
        });
    }
}

/// Sends on each piece of `body` as it comes. A hold is a client that left.
async fn pipe(mut body: Incoming, sink: &Sink, mut record: impl FnMut(&[u8])) -> Ending {
    loop {
        let frame = tokio::select! {
            biased;
            frame = body.frame() => frame,
            () = sink.left() => return Ending::Hold,
        };
        let piece = match frame {
            Some(Ok(frame)) => frame.into_data().unwrap_or_default(),
            Some(Err(_)) => return Ending::Reset,
            None => return Ending::Clean,
        };
        record(&piece);
        sink.send(piece).await;
    }
}

/// The headers, in their order, without those that concern one connection.
fn end_to_end(headers: &HeaderMap) -> HeaderMap {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let local: Vec<_> = listed.flat_map(|names| names.split(',')).map(str::trim).chain(HOP_BY_HOP).collect();
    let passed_on = headers.iter().filter(|(name, _)| !local.iter().any(|own| own.eq_ignore_ascii_case(name.as_str())));
    passed_on.map(|(name, value)| (name.clone(), value.clone())).collect()
}
