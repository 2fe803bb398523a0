//! Sending a case as a response.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use flate2::write::GzEncoder;

use super::pacer::Pacer;
use crate::generate::{Case, Ending};
use crate::net::http::{self, HttpRequest, HttpResponse, Sink};
use crate::net::peer::Peer;

/// How long a connection is held open when nothing else is said.
pub(crate) const HOLD: Duration = Duration::from_secs(60);

/// How the hold of a connection ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HoldEnd {
    ClientLeft,
    TimeRanOut,
}

pub(crate) fn accepts_gzip(request: &HttpRequest) -> bool {
    http::pairs(request.headers()).any(|(name, value)| name == "accept-encoding" && value.contains("gzip"))
}

/// Plays `case`. If it ends in a hold, `held` is told how that ended, after `hold` at the latest.
pub(crate) fn play(
    case: Arc<Case>,
    request: &HttpRequest,
    hold: Duration,
    held: impl FnOnce(HoldEnd) + Send + 'static,
) -> HttpResponse {
    let gzip = case.extras.gzip && accepts_gzip(request);
    let peer = Peer::of_request(request);
    let mut headers = case.headers.clone();
    if gzip {
        headers.insert("content-encoding".to_owned(), "gzip".to_owned());
    }
    http::streamed(case.status, headers, async move |sink| {
        let sent = send(&case, gzip, &sink, peer).await;
        match case.ending {
            Ending::Clean => {}
            Ending::Reset => sink.reset().await,
            Ending::Hold => {
                let left = sent.is_none() || sink.pause(hold).await.is_none();
                held(if left { HoldEnd::ClientLeft } else { HoldEnd::TimeRanOut });
            }
        }
    })
}

async fn send(case: &Case, gzip: bool, sink: &Sink, peer: Peer) -> Option<()> {
    let mut pacer = Pacer::new(case, peer);
    let mut encoder = gzip.then(|| GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (index, piece) in case.pieces().enumerate() {
        if let Some(delay) = case.extras.delays_ms.get(index).filter(|delay| **delay > 0) {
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
