//! One request on its way through the tap, up to its entry in the report.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use hyper::HeaderMap;
use hyper::body::{Frame, Incoming};

use super::Tap;
use super::socket::Watcher;
use crate::capture::socket::SocketLog;
use crate::capture::{Expectation, Request};
use crate::check::BodyEnd;
use crate::check::Unjudged;
use crate::dialect::Dialect;
use crate::model::{Ending, Head, Transcript};
use crate::net::coding::{self, CodingError, Decoder};
use crate::net::http;
use crate::net::relay::RelayError;
use crate::report::Entry;
use crate::report::client_side::ClientSide;
use crate::report::recorded::{CheckedResponse, ResponseCheck};
use crate::wire::http::ENDING_UNCLEAN;

/// The most pieces of one stream that are timed. The rest counts as part of the last.
const MOST_TIMED: usize = 100_000;
/// The same, for a stream that is not copied.
const MOST_SHOWN: usize = 200;
/// The most routes that are remembered for their streams.
const MOST_ROUTES: usize = 10_000;
/// The bytes that tell whether a body that is not expected to be a stream is one.
const TELLING: usize = 16;
const STILL_OPEN: &str = "it was still open when the tap was stopped";

/// One response that passed, or the lack of one.
pub(crate) struct Tapped {
    /// Its id is the request's method and path.
    pub(crate) entry: Entry,
    /// The tap was stopped before the response had ended.
    pub(crate) is_still_open: bool,
    /// The stream, if the tap copies them, or why it could not be held.
    pub(crate) copy: Option<Result<StreamCopy, CodingError>>,
    /// The request, if it is one to a model that can be judged.
    pub(crate) client_side: Option<ClientSide>,
    /// What the response to such a request meant.
    pub(crate) answer: Option<Transcript>,
}

impl Tapped {
    pub(super) fn without_response(entry: Entry) -> Self {
        Self { entry, is_still_open: false, copy: None, client_side: None, answer: None }
    }
}

pub(crate) struct StreamCopy {
    pub(crate) head: Head,
    /// Decompressed.
    pub(crate) body: Vec<u8>,
    pub(crate) arrivals: Vec<TappedPiece>,
    pub(crate) ending: Ending,
}

pub(crate) struct TappedPiece {
    /// Since the request.
    pub(crate) at: Duration,
    pub(crate) bytes: usize,
}

pub(super) struct Passage {
    tap: Arc<Tap>,
    /// The request's method and path.
    route: String,
    /// It has its body only between the end of the upload and the start of the response.
    request: Request,
    headers: HeaderMap,
    /// What has come of its body, up to a little past the limit.
    uploaded: Arc<Mutex<Vec<u8>>>,
    started: Instant,
    state: State,
}

enum State {
    Asked,
    Flowing(Box<Flow>),
    /// It has its entry, or needs none.
    Done,
}

/// A response that is flowing.
struct Flow {
    head: Head,
    /// It has a row, whatever its body is.
    is_wanted: bool,
    decoder: Decoder,
    check: ResponseCheck,
    client_side: Option<ClientSide>,
    /// Why the rest of its body cannot be read.
    trouble: Option<CodingError>,
    /// Its decoded bytes so far.
    length: usize,
    copy: Option<Vec<u8>>,
    arrivals: Vec<TappedPiece>,
}

impl Passage {
    pub(super) fn new(tap: Arc<Tap>, request: &hyper::Request<Incoming>) -> Self {
        let headers = http::pairs(request.headers()).map(|(name, value)| (name.to_owned(), value)).collect();
        let method = Some(request.method().to_string());
        let url = Some(tap.relay.address(request.uri()));
        Self {
            route: format!("{} {}", request.method(), request.uri().path()),
            request: Request { method, url, headers, ..Request::default() },
            headers: request.headers().clone(),
            uploaded: Arc::default(),
            started: Instant::now(),
            state: State::Asked,
            tap,
        }
    }

    /// What each frame of the request's body is to go through.
    pub(super) fn upload_keeper(&self) -> impl FnMut(Frame<Bytes>) -> Frame<Bytes> + use<> {
        let uploaded = Arc::clone(&self.uploaded);
        move |frame| {
            let mut kept = uploaded.lock().expect("no holder panics");
            if let Some(piece) = frame.data_ref().filter(|_| kept.len() <= http::MAX_REQUEST) {
                kept.extend_from_slice(piece);
            }
            frame
        }
    }

    /// Learns the request's credentials, and what it says of its response.
    fn read_request(&mut self) -> Expectation {
        let uploaded = std::mem::take(&mut *self.uploaded.lock().expect("no holder panics"));
        let body = http::decoded(&self.headers, uploaded.into()).ok().map(Vec::from);
        self.request.body = body;
        self.tap.secrets.add_request(&self.request);
        let mut expected = self.request.expectation();
        expected.allowed.request_id = self.request.id_in((self.tap.settings)().dialect);
        expected.is_call |= self.tap.traffic.streaming_routes.lock().expect("no holder panics").contains(&self.route);
        expected
    }

    pub(super) fn begin_response(&mut self, head: Head) {
        head.values("set-cookie").for_each(|cookie| self.tap.secrets.add_header("set-cookie", cookie));
        let expected = self.read_request();
        // A POST that fails may be a call to an agent whose route the tap has not yet seen streaming.
        let is_wanted = expected.is_call || (!expected.allowed.resumption && head.status() >= 400);
        let (decoder, trouble) = match Decoder::new(head.values("content-encoding"), self.tap.most) {
            Ok(decoder) => (decoder, None),
            Err(unknown) => (Decoder::default(), Some(unknown)),
        };
        let client_side = ClientSide::of(std::mem::take(&mut self.request), &expected, Some(head.clone()));
        let client_side = client_side.map(|request| request.sent_at(SystemTime::now() - self.started.elapsed()));
        let mut check = ResponseCheck::new((self.tap.settings)(), expected, Some(head.clone()));
        if client_side.is_some() {
            check.keep_answer();
        }
        self.state = State::Flowing(Box::new(Flow {
            check,
            client_side,
            head,
            is_wanted,
            decoder,
            trouble,
            length: 0,
            copy: self.tap.copies.then(Vec::new),
            arrivals: Vec::new(),
        }));
    }

    pub(super) fn feed(&mut self, piece: &[u8]) {
        let State::Flowing(flow) = &mut self.state else { return };
        let before = flow.length;
        flow.decode(Some(piece), self.started.elapsed(), self.tap.most);
        if before < TELLING && flow.length >= TELLING && !flow.is_wanted && !flow.check.is_stream() {
            self.end_unrelated();
        }
    }

    pub(super) fn end_response(mut self, end: BodyEnd) {
        self.conclude(end, false);
    }

    pub(super) fn end_response_at_stop(mut self) {
        self.conclude(BodyEnd::Left(STILL_OPEN.to_owned()), true);
    }

    fn conclude(&mut self, end: BodyEnd, is_still_open: bool) {
        let State::Flowing(mut flow) = std::mem::replace(&mut self.state, State::Done) else { return };
        flow.decode(None, self.started.elapsed(), self.tap.most);
        let Flow { head, is_wanted, check, client_side, trouble, copy, arrivals, .. } = *flow;
        let is_stream = check.is_stream();
        if !is_stream && !is_wanted {
            return self.end_unrelated();
        }
        let mut routes = self.tap.traffic.streaming_routes.lock().expect("no holder panics");
        if is_stream && routes.len() < MOST_ROUTES && !routes.contains(&self.route) {
            routes.insert(self.route.clone());
        }
        drop(routes);

        let ending = if matches!(end, BodyEnd::Reset) { Ending::Reset } else { Ending::Clean };
        let end = match trouble {
            Some(error @ CodingError::Mislabelled) => BodyEnd::Undecodable(error.to_string()),
            Some(error) => BodyEnd::Left(error.to_string()),
            None => end,
        };
        let CheckedResponse { mut entry, answer } = check.finish(self.route.clone(), &end);
        if !head.is_success() {
            entry.withhold_pass(&format!("the server refuses the request with status {}", head.status()));
        }
        entry.show_arrivals(arrivals.iter().map(|piece| (piece.at, piece.bytes)));
        let most = self.tap.most;
        let copy = copy.filter(|_| is_stream).map(|body| match body.len() {
            length if length > most => Err(CodingError::TooLarge(most)),
            _ => Ok(StreamCopy { head, body, arrivals, ending }),
        });
        (self.tap.passed)(Tapped { entry, is_still_open, copy, client_side, answer });
    }

    fn end_unrelated(&mut self) {
        self.state = State::Done;
        self.tap.traffic.unrelated.fetch_add(1, Relaxed);
    }

    /// Gives what is to watch the socket, if its turns can be judged.
    pub(super) fn end_upgraded(mut self) -> Option<Watcher> {
        let entry = match Unjudged::of(self.request.path(), []) {
            Some(format) => self.skipped(&format.to_string()),
            None => self.skipped("the connection was upgraded; it is passed through, and not judged"),
        };
        let dialect = self.request.path().and_then(Dialect::of_socket);
        let Some((dialect, log)) = dialect.zip(SocketLog::new(std::mem::take(&mut self.request), self.tap.most)) else {
            (self.tap.passed)(Tapped::without_response(entry));
            return None;
        };
        Some(Watcher::new(Arc::clone(&self.tap), self.route.replacen("GET", "WebSocket", 1), dialect, log))
    }

    pub(super) fn end_unanswered(mut self, error: &RelayError) {
        let why = error.to_string();
        let expected = self.read_request();
        self.state = State::Done;
        let dialect = (self.tap.settings)().dialect.or(expected.dialect);
        let entry = match error {
            RelayError::Unreachable(_) if expected.is_call => Entry::not_run(&self.route, dialect, why),
            RelayError::Broken(_) if expected.is_call => {
                let dialect = dialect.unwrap_or(Dialect::plain());
                Entry::failed(&self.route, dialect, dialect.finding(&ENDING_UNCLEAN, why))
            }
            _ => Entry::skipped(&self.route, dialect, why),
        };
        (self.tap.passed)(Tapped::without_response(entry));
    }

    pub(super) fn end_unanswered_at_stop(mut self) {
        let entry = self.skipped(STILL_OPEN);
        (self.tap.passed)(Tapped { is_still_open: true, ..Tapped::without_response(entry) });
    }

    /// The entry of a request that has no response to judge.
    fn skipped(&mut self, why: &str) -> Entry {
        let expected = self.read_request();
        self.state = State::Done;
        Entry::skipped(&self.route, (self.tap.settings)().dialect.or(expected.dialect), why)
    }
}

/// The server drops a request whose client has left.
impl Drop for Passage {
    fn drop(&mut self) {
        if matches!(self.state, State::Asked) {
            let entry = self.skipped("the client left before any response");
            (self.tap.passed)(Tapped::without_response(entry));
        }
    }
}

impl Flow {
    /// Checks the next piece of the body or, without one, what the decoder has held back.
    fn decode(&mut self, piece: Option<&[u8]>, at: Duration, most: usize) {
        if self.trouble.is_some() || !self.check.wants_more() {
            return;
        }
        let before = self.length;
        let mut take = |bytes: &[u8]| {
            self.length += bytes.len();
            self.check.feed(bytes);
            if let Some(copy) = self.copy.as_mut().filter(|copy| copy.len() <= most) {
                let _ = coding::append(copy, bytes, most);
            }
            if self.check.wants_more() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let decoded = match piece {
            Some(piece) => self.decoder.push(piece, &mut take),
            None => self.decoder.finish(&mut take),
        };
        self.trouble = decoded.err();
        self.time(self.length - before, at);
    }

    fn time(&mut self, bytes: usize, at: Duration) {
        let most = if self.copy.is_some() { MOST_TIMED } else { MOST_SHOWN };
        let is_full = self.arrivals.len() == most;
        match self.arrivals.last_mut() {
            _ if bytes == 0 => {}
            Some(last) if is_full => last.bytes += bytes,
            _ => self.arrivals.push(TappedPiece { at, bytes }),
        }
    }
}
