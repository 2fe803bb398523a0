//! Reading one live response, within the limits, while checking it.

use std::time::{Duration, Instant};

use bytes::Bytes;

use super::coding::{self, CodingError, Decoder};
use super::http::pairs;
use super::secrets::Secrets;
use crate::check::{BodyEnd, Checked, Checker};
use crate::dialect::Dialect;
use crate::model::Head;
use crate::net::bounds::Bounds;
use crate::wire::http;

/// How long a response may stay open after its terminator.
const LINGER: Duration = Duration::from_secs(5);
/// The most arrivals that are timed, and the most bytes that are read of a refusal.
const MOST_ARRIVALS: usize = 100_000;
const MOST_REFUSAL: usize = 1 << 20;

/// A response that is being read.
pub(crate) struct OpenResponse {
    pub(crate) head: Head,
    response: reqwest::Response,
    dialect: Dialect,
    bounds: Bounds,
    checker: Checker,
    decoder: Decoder,
    body: Vec<u8>,
    started: Instant,
    /// When the last bytes came.
    heard: Instant,
    /// When the terminator came.
    closed: Option<Instant>,
    arrivals: Vec<Arrival>,
    end: Option<BodyEnd>,
    /// The kit stopped reading at the `total` limit.
    out_of_time: bool,
}

/// One piece of a body.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    /// Since the request.
    pub(crate) at: Duration,
    pub(crate) bytes: usize,
    /// The events, and the deltas of text, that it completed.
    pub(crate) events: u64,
    pub(crate) deltas: usize,
}

/// A response that has been read.
pub(crate) struct Exchange {
    pub(crate) head: Head,
    /// After decompression.
    pub(crate) body: Vec<u8>,
    pub(crate) checked: Checked,
    pub(crate) arrivals: Vec<Arrival>,
    /// The kit stopped reading before the end.
    pub(crate) left: bool,
    pub(crate) out_of_time: bool,
    /// It is not an answer that was asked for, and given, as one JSON body.
    pub(crate) is_stream: bool,
}

impl OpenResponse {
    pub(crate) fn new(response: reqwest::Response, started: Instant, dialect: Dialect, bounds: Bounds) -> Self {
        let head = Head::new(response.status().as_u16(), pairs(response.headers()));
        let mut checker = Checker::with_limits(dialect, bounds.stream);
        checker.head(head.clone());
        Self {
            decoder: Decoder::new(head.values("content-encoding"), bounds.body_size()).unwrap_or_default(),
            head,
            response,
            dialect,
            bounds,
            checker,
            body: Vec::new(),
            started,
            heard: Instant::now(),
            closed: None,
            arrivals: Vec::new(),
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
        let piece = tokio::time::timeout_at(deadline.into(), self.response.chunk())
            .await
            .ok()
            .filter(|_| Instant::now() < deadline + LINGER);
        match piece {
            Some(Ok(Some(piece))) => Ok(piece),
            Some(Ok(None)) => Err(BodyEnd::Clean),
            Some(Err(_)) => Err(BodyEnd::Reset),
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
        if self.arrivals.len() < MOST_ARRIVALS && (piece.is_some() || self.body.len() > bytes_before) {
            self.arrivals.push(Arrival {
                at: self.started.elapsed(),
                bytes: self.body.len() - bytes_before,
                events: self.events() - events_before,
                deltas: deltas(self) - deltas_before,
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
        let end = self.end.unwrap_or_else(|| BodyEnd::Left("the kit hung up".to_owned()));
        let own_limit = self.dialect.spec().ceilings.map(|own| own.rule);
        let mut checked = self.checker.end_at(&end);
        if checked.findings.iter().any(|finding| own_limit.is_some_and(|rule| finding.is(rule))) {
            checked.findings.retain(|finding| !finding.is(&http::LIMIT_EXCEEDED));
        }
        // What ran past a limit is not worth its memory.
        if matches!(end, BodyEnd::Broke(rule, _) if *rule == http::LIMIT_EXCEEDED) {
            self.body.truncate(MOST_REFUSAL);
            self.body.shrink_to_fit();
            checked.transcript = crate::model::Transcript {
                outcome: crate::model::Outcome::Broken,
                error: Some(crate::model::Failure::Oversized.into()),
                ..Default::default()
            };
        }
        Exchange {
            head: self.head,
            body: self.body,
            checked,
            arrivals: self.arrivals,
            left: matches!(end, BodyEnd::Left(_)),
            out_of_time: self.out_of_time,
            is_stream: true,
        }
    }
}

impl Exchange {
    /// The start of what the server said in a refusal, on one line.
    pub(crate) fn refusal(&self, secrets: &Secrets) -> String {
        let json: serde_json::Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let said = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]]
            .into_iter()
            .find_map(|text| text.as_str());
        let text = said.map_or_else(|| String::from_utf8_lossy(&self.body), Into::into);
        excerpt(&text, secrets)
    }

    pub(crate) fn contains(&self, text: &str) -> bool {
        let in_headers = self.head.headers().iter().any(|(_, value)| value.contains(text));
        in_headers
            || self.checked.transcript.text.contains(text)
            || memchr::memmem::find(&self.body, text.as_bytes()).is_some()
    }
}

/// The start of a server's own words, on one line and without secrets.
pub(crate) fn excerpt(text: &str, secrets: &Secrets) -> String {
    format!("{:.200}", secrets.masked(text).split_whitespace().collect::<Vec<_>>().join(" "))
}
