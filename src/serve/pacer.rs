//! Making a case's splits fall between two reads of the client. Pieces that are only flushed merge in its socket.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::generate::Case;
use crate::net::http::Sink;
use crate::net::peer::Peer;
use crate::wire::delivery;

/// How often the client's socket is looked at.
const LOOK_EVERY: Duration = Duration::from_millis(1);
/// The wait where it cannot be looked at.
const BLIND_WAIT: Duration = Duration::from_millis(5);
/// A client that reads nothing for this long gets the rest without waits.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Pacer {
    peer: Peer,
    splits: BTreeSet<usize>,
    /// The bytes of the body that have been sent.
    sent: usize,
}

impl Pacer {
    pub(crate) fn new(case: &Case, peer: Peer) -> Self {
        Self { peer, splits: delivery::kept_apart(&case.body, &case.splits), sent: 0 }
    }

    /// Waits, if need be, until the client has read `piece`, which was just sent. `None` if it has left.
    pub(crate) async fn after(&mut self, piece: &[u8], sink: &Sink) -> Option<()> {
        self.sent += piece.len();
        if !self.splits.contains(&self.sent) {
            return Some(());
        }
        sink.flush().await?;
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            sink.pause(LOOK_EVERY).await?;
            match self.peer.unread() {
                Some(0) => return Some(()),
                Some(_) => {}
                None => return sink.pause(BLIND_WAIT).await,
            }
        }
        self.splits.clear();
        Some(())
    }
}
