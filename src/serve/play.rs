//! Sending a case as a response.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use flate2::write::GzEncoder;
use tokio::sync::watch;

use super::pacer::Pacer;
use super::socket::OnSocket;
use crate::generate::socket::SocketStyle;
use crate::generate::{Case, Ending};
use crate::net::http::{self, HttpRequest, HttpResponse, Sink};
use crate::net::peer::Peer;

/// How long a connection is held open when nothing else is said.
const HOLD: Duration = Duration::from_secs(60);

/// How the hold of a connection ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HoldEnd {
    ClientLeft,
    TimeRanOut,
}

pub(crate) fn accepts_gzip(request: &HttpRequest) -> bool {
    http::pairs(request.headers()).any(|(name, value)| name == "accept-encoding" && value.contains("gzip"))
}

/// How far responses have come, for one who watches them and may release them.
#[derive(Default)]
pub(crate) struct Flow(watch::Sender<FlowState>);

#[derive(Clone, Copy, Default)]
pub(crate) struct FlowState {
    pub(crate) started: bool,
    /// A response has sent all that it will until it is released.
    pub(crate) withholding: bool,
    released: bool,
    /// A client closed its request before the response ended.
    pub(crate) abandoned: bool,
    /// When the last response ended, or its client left.
    pub(crate) ended_at: Option<SystemTime>,
}

impl Flow {
    pub(crate) fn release(&self) {
        self.0.send_modify(|state| state.released = true);
    }

    pub(crate) fn state(&self) -> FlowState {
        *self.0.borrow()
    }

    pub(crate) async fn released(&self) {
        self.until(|state| state.released).await;
    }

    /// Whether a client closes its request before the response ends, and before `patience` does.
    pub(crate) async fn is_abandoned_within(&self, patience: Duration) -> bool {
        tokio::time::timeout(patience, self.until(|state| state.abandoned)).await.is_ok()
    }

    pub(crate) async fn until(&self, reached: impl Fn(&FlowState) -> bool) {
        // The sender is `self`'s own, so the channel stays open.
        let _ = self.0.subscribe().wait_for(reached).await;
    }
}

/// A case on its way to a client.
pub(crate) struct Playback {
    pub(crate) case: Arc<Case>,
    /// The longest that the connection stays open, if the case ends in a hold.
    pub(crate) hold: Duration,
    /// The pieces from this offset on wait until `flow` is released.
    pub(crate) withheld_from: Option<usize>,
    pub(crate) flow: Arc<Flow>,
}

impl Playback {
    pub(crate) fn of(case: Arc<Case>) -> Self {
        Self { case, hold: HOLD, withheld_from: None, flow: Arc::default() }
    }

    /// That of `case`, or of what comes before it on the socket of `request`: a warm-up's response, or its error.
    pub(crate) fn answering(case: Arc<Case>, request: &HttpRequest) -> Self {
        let before = match request.extensions().get::<OnSocket>() {
            Some(OnSocket { is_warm_up: true, .. }) => Case::named(case.dialect, "empty-answer"),
            Some(OnSocket { turns_before: 0, .. }) if case.extras.socket == Some(SocketStyle::AfterError) => {
                Case::named(case.dialect, "refused-context-too-long")
            }
            _ => None,
        };
        Self::of(before.map_or(case, Arc::new))
    }

    /// The response to `request`. If the case ends in a hold, `held` is told how that ended.
    pub(crate) fn start(mut self, request: &HttpRequest, held: impl FnOnce(HoldEnd) + Send + 'static) -> HttpResponse {
        if let Some(id) = self.case.dialect.request_id(request.body()) {
            self.case = Arc::new(self.case.with_request_id(&id));
        }
        let gzip = self.case.extras.gzip && accepts_gzip(request);
        let peer = Peer::of_request(request);
        let mut headers = self.case.headers.clone();
        if gzip {
            headers.insert("content-encoding".to_owned(), "gzip".to_owned());
        }
        let style = self.case.extras.socket;
        let mut response = http::streamed(self.case.status, headers, async move |sink| {
            self.flow.0.send_modify(|state| state.started = true);
            let is_sent = self.send(gzip, &sink, peer).await.is_some();
            self.flow.0.send_modify(|state| {
                state.abandoned |= !is_sent;
                state.ended_at = Some(SystemTime::now());
            });
            match self.case.ending {
                Ending::Clean => {}
                Ending::Reset => sink.reset().await,
                Ending::Hold => {
                    let left = !is_sent || sink.pause(self.hold).await.is_none();
                    held(if left { HoldEnd::ClientLeft } else { HoldEnd::TimeRanOut });
                }
            }
        });
        if let Some(style) = style {
            response.extensions_mut().insert(style);
        }
        response
    }

    /// `None` if the client left.
    async fn send(&self, gzip: bool, sink: &Sink, peer: Peer) -> Option<()> {
        let mut pacer = Pacer::new(&self.case, peer);
        let mut encoder = gzip.then(|| GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        let mut offset = 0;
        for (index, piece) in self.case.pieces().enumerate() {
            if self.withheld_from == Some(offset) {
                self.withhold(sink).await?;
            }
            offset += piece.len();
            if let Some(delay) = self.case.extras.delays_ms.get(index).filter(|delay| **delay > 0) {
                sink.pause(Duration::from_millis(*delay)).await?;
            }
            let bytes = match &mut encoder {
                Some(encoder) => {
                    encoder.write_all(piece).and_then(|()| encoder.flush()).ok()?;
                    std::mem::take(encoder.get_mut())
                }
                None => piece.to_vec(),
            };
            sink.send(bytes).await?;
            pacer.after(piece, sink).await?;
        }
        match encoder {
            Some(encoder) => sink.send(encoder.finish().ok()?).await,
            None => Some(()),
        }
    }

    async fn withhold(&self, sink: &Sink) -> Option<()> {
        self.flow.0.send_modify(|state| state.withholding = true);
        tokio::select! {
            () = self.flow.released() => Some(()),
            () = sink.left() => None,
        }
    }
}
