//! Reading one live response, within the limits, while checking it.

use std::time::{Duration, Instant};

use bytes::Bytes;

use super::coding::{self, CodingError, Decoder};
use super::http::pairs;
use super::socket::TurnOnSocket;
use crate::check::catalogue::live;
use crate::check::{self, BodyEnd, Checked, Checker};
use crate::conversation::{Arrival, Exchange, ExchangeEnd, RecordedRequest, Times};
use crate::dialect::Dialect;
use crate::model::{Failure, Head, Outcome, Transcript};
use crate::net::bounds::Bounds;
use crate::wire::{Wire, http};

/// How long a response may stay open after its terminator.
const LINGER: Duration = Duration::from_secs(5);
/// The most arrivals that are timed, and the most bytes that are read of a refusal.
const MOST_ARRIVALS: usize = 100_000;
const MOST_REFUSAL: usize = 1 << 20;

/// A response that is being read.
pub(crate) struct OpenResponse {
    pub(crate) head: Head,
    source: Source,
    request: RecordedRequest,
    bounds: Bounds,
    checker: Checker,
    decoder: Decoder,
    body: Vec<u8>,
    started: Instant,
    /// When the last bytes came.
    heard: Instant,
    /// When the terminator came.
    closed: Option<Instant>,
    pub(super) times: Times,
    end: Option<BodyEnd>,
    /// The kit stopped reading at the `total` limit.
    out_of_time: bool,
}

/// Where the body comes from.
pub(super) enum Source {
    Http(reqwest::Response),
    Socket(TurnOnSocket),
}

impl Source {
    async fn piece(&mut self) -> Result<Bytes, BodyEnd> {
        match self {
            Self::Http(response) => response.chunk().await.map_err(|_| BodyEnd::Reset)?.ok_or(BodyEnd::Clean),
            Self::Socket(turn) => turn.piece().await,
        }
    }
}

/// The record of a request that is about to be sent.
pub(crate) fn record(dialect: Dialect, request: &reqwest::Request, stream: bool) -> RecordedRequest {
    RecordedRequest {
        dialect,
        method: request.method().to_string(),
        path: request.url().path().to_owned(),
        query: request.url().query().map(str::to_owned),
        headers: pairs(request.headers()).map(|(name, value)| (name.to_owned(), value)).collect(),
        body: request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default().to_vec(),
        stream,
        recalled: None,
        socket: None,
    }
}

impl OpenResponse {
    pub(crate) fn new(request: RecordedRequest, response: reqwest::Response, started: Instant, bounds: Bounds) -> Self {
        let head = Head::new(response.status().as_u16(), pairs(response.headers()));
        Self::with_head(request, head, Source::Http(response), started, bounds)
    }

    pub(super) fn with_head(
        request: RecordedRequest,
        head: Head,
        source: Source,
        started: Instant,
        bounds: Bounds,
    ) -> Self {
        let mut checker = Checker::with_limits(request.dialect, bounds.stream);
        checker.head(head.clone());
        checker.allow(request.allowances());
        Self {
            decoder: Decoder::new(head.values("content-encoding"), bounds.body_size()).unwrap_or_default(),
            head,
            source,
            request,
            bounds,
            checker,
            body: Vec::new(),
            started,
            heard: Instant::now(),
            closed: None,
            times: Times::default(),
            end: None,
            out_of_time: false,
        }
    }

    /// The answer so far.
    pub(crate) fn text(&self) -> &str {
        self.checker.progress().text
    }

    /// Reads to the end, and gives the body.
    pub(crate) async fn whole_body(&mut self) -> &[u8] {
        self.until(|_| false).await;
        &self.body
    }

    /// Whether the terminator has come.
    pub(crate) fn is_closed(&self) -> bool {
        self.closed.is_some()
    }

    pub(crate) fn events(&self) -> u64 {
        self.checker.progress().events
    }

    pub(crate) fn comments(&self) -> u64 {
        self.checker.progress().comments
    }

    pub(crate) fn comments_inside_events(&self) -> u64 {
        self.checker.progress().comments_inside
    }

    /// Reads until `enough` says so, and says whether it did before the body ended. It may be cancelled.
    pub(crate) async fn until(&mut self, enough: impl Fn(&Self) -> bool) -> bool {
        while self.end.is_none() && !enough(self) {
            self.end = match self.next_piece().await {
                Ok(piece) => self.take_in(Some(&piece)).err(),
                Err(end) => Some(self.take_in(None).err().unwrap_or(end)),
            };
        }
        enough(self)
    }

    /// Lets the server be silent for `longer` more than the limits allow.
    pub(crate) fn expect_silence(&mut self, longer: Duration) {
        self.bounds.idle += longer;
        self.bounds.total += longer;
    }

    async fn next_piece(&mut self) -> Result<Bytes, BodyEnd> {
        let Bounds { idle, total, .. } = self.bounds;
        let patience = self.closed.map_or(self.heard + idle, |closed| closed + LINGER.min(idle));
        let deadline = patience.min(self.started + total);
        // A server that is never silent must still be stopped at the deadline.
        let piece = tokio::time::timeout_at(deadline.into(), self.source.piece())
            .await
            .ok()
            .filter(|_| Instant::now() < deadline + LINGER);
        match piece {
            Some(piece) => piece,
            None if self.checker.progress().is_over => {
                Err(BodyEnd::Broke(&http::LEFT_OPEN, "the turn has ended, and the body has not".to_owned()))
            }
            None if deadline < patience => {
                self.out_of_time = true;
                Err(BodyEnd::Left("the `total` limit was reached".to_owned()))
            }
            None => {
                let message =
                    format!("nothing came within the `idle` limit of {idle:?}, after {} event(s)", self.events());
                Err(BodyEnd::Broke(&http::STALLED, message))
            }
        }
    }

    /// Without a piece, it takes in what the decoder has held back.
    fn take_in(&mut self, piece: Option<&[u8]>) -> Result<(), BodyEnd> {
        self.heard = Instant::now();
        let deltas = |open: &Self| open.checker.progress().deltas;
        let bytes_before = self.body.len();
        let events_before = self.events();
        let deltas_before = deltas(self);
        let most = if self.head.is_success() { self.bounds.body_size() } else { MOST_REFUSAL };
        let mut append = |bytes: &[u8]| coding::append(&mut self.body, bytes, most);
        let decoded = match piece {
            Some(piece) => self.decoder.push(piece, &mut append),
            None => self.decoder.finish(&mut append),
        };
        let decoded = if self.body.len() > most { Err(CodingError::TooLarge(most)) } else { decoded };
        self.checker.feed(&self.body[bytes_before..]);
        if self.times.arrivals.len() < MOST_ARRIVALS && (piece.is_some() || self.body.len() > bytes_before) {
            self.times.arrivals.push(Arrival {
                at: self.started.elapsed(),
                bytes: self.body.len() - bytes_before,
                events: self.events() - events_before,
                // A dialect may take text back.
                deltas: deltas(self).saturating_sub(deltas_before),
            });
        }
        if self.checker.progress().has_ended {
            self.closed.get_or_insert(self.heard);
        }
        match (self.checker.exceeded(), decoded) {
            (Some(exceeded), _) => Err(BodyEnd::Broke(&http::LIMIT_EXCEEDED, exceeded.to_string())),
            (_, Err(error @ CodingError::TooLarge(_))) => Err(BodyEnd::Broke(&http::LIMIT_EXCEEDED, error.to_string())),
            (_, Err(error)) => Err(BodyEnd::Undecodable(error.to_string())),
            (None, Ok(())) => Ok(()),
        }
    }

    /// Reads to the end.
    pub(crate) async fn finish(mut self) -> Exchange {
        self.until(|_| false).await;
        self.hang_up()
    }

    /// Closes the connection now.
    pub(crate) fn hang_up(mut self) -> Exchange {
        let end = self.end.take().unwrap_or_else(|| BodyEnd::Left("the kit hung up".to_owned()));
        let dialect = self.request.dialect;
        let wants_one_body = !self.request.stream && self.head.is_success();
        let limits = self.bounds.stream;
        let mut checked = match end {
            _ if !wants_one_body => self.checker.end_at(&end),
            _ if Wire::announced_by(&self.head).is_some() => {
                let mut checked = self.checker.end_at(&end);
                let message = "a request that asks for no stream gets one";
                checked.findings.push(dialect.finding(&live::STREAM_UNASKED, message));
                checked
            }
            BodyEnd::Clean => check::non_streamed(dialect, &self.body, limits, self.request.allowances()),
            // Part of a JSON body says nothing, so only its ending is judged.
            _ => Checker::with_limits(dialect, limits).end_at(&end),
        };
        if let Source::Socket(turn) = &self.source {
            checked.findings.extend_from_slice(turn.findings());
        }
        // What ran past a limit is not worth its memory.
        if matches!(end, BodyEnd::Broke(rule, _) if *rule == http::LIMIT_EXCEEDED) {
            self.body.truncate(MOST_REFUSAL);
            self.body.shrink_to_fit();
            give_up_on_size(dialect, &mut checked);
        }
        let end = match end {
            BodyEnd::Left(_) if self.out_of_time => ExchangeEnd::OutOfTime,
            BodyEnd::Left(_) => ExchangeEnd::HungUp,
            _ => ExchangeEnd::ByServer,
        };
        let Self { request, head, body, times, .. } = self;
        Exchange { request, request_errors: Vec::new(), head, body, checked, times, end }
    }
}

/// A dialect's own limit, where it has one, is reported in place of the kit's.
fn give_up_on_size(dialect: Dialect, checked: &mut Checked) {
    let own_limit = dialect.spec().ceilings.map(|own| own.rule);
    if checked.findings.iter().any(|finding| own_limit.is_some_and(|rule| finding.is(rule))) {
        checked.findings.retain(|finding| !finding.is(&http::LIMIT_EXCEEDED));
    }
    let error = Some(Failure::Oversized.into());
    checked.transcript = Transcript { outcome: Outcome::Broken, error, ..Transcript::default() };
}
