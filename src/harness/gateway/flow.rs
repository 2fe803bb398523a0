//! How a stream flows through a gateway: buffering, heartbeats, hanging up and isolation.
//!
//! The model waits for the client, and each clock starts only when the model does, so no verdict rests on speed.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, HeaderValue};
use tokio::time::{sleep, timeout};

use super::fidelity::compare;
use super::{Pace, Plan, ProbeScript};
use crate::check::catalogue::{gateway, live};
use crate::harness::probe::{OpenResponse, Probe, ProbeResult, nonce, skip};
use crate::model::scenario::Scenario;
use crate::net::bounds::duration;
use crate::net::client::Outgoing;
use crate::turn::envelope;

/// How long a server has to pass on what the model sent, or to notice that the client has left.
const GRACE: Duration = Duration::from_secs(5);
/// Few enough bytes to fit a proxy's buffer, and enough for a server that waits for whole sentences.
const SENTENCES: [&str; 4] = [
    "The morning is clear and cold. ",
    "A light wind comes from the west.\n\n",
    "It stays dry until the evening. ",
    "Enjoy the day.",
];

fn withheld(p: &Probe, inside: bool) -> ProbeResult<(Arc<ProbeScript>, Outgoing)> {
    let (script, ask) =
        p.script(move |_, _| Plan { pace: Pace::Withhold { inside }, ..Plan::of(Scenario::text(SENTENCES)) });
    Ok((script, p.request(&ask)?))
}

/// Opens the stream and runs `watch` on it, releasing the model when that ends or `patience` after it fell silent.
///
/// Gives the stream, and whether `watch` had ended by then.
async fn while_withheld(
    p: &mut Probe,
    script: &ProbeScript,
    request: &Outgoing,
    patience: Duration,
    watch: impl AsyncFnOnce(&mut OpenResponse),
) -> ProbeResult<(OpenResponse, bool)> {
    let expired = std::sync::atomic::AtomicBool::new(false);
    let clock = async {
        script.until(|state| state.withholding).await;
        sleep(patience).await;
        expired.store(true, std::sync::atomic::Ordering::Relaxed);
        script.release();
        std::future::pending().await
    };
    let reading = async {
        let mut open = p.open_to(script, request).await?;
        open.expect_silence(patience);
        watch(&mut open).await;
        Ok((open, !expired.load(std::sync::atomic::Ordering::Relaxed)))
    };
    let result = tokio::select! {
        result = reading => result,
        never = clock => never,
    };
    script.release();
    result
}

pub(super) async fn buffering(p: &mut Probe, gzip: bool) -> ProbeResult {
    let (script, mut request) = withheld(p, false)?;
    if gzip {
        request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
    }
    let some_text = async |open: &mut OpenResponse| _ = open.until(|open| !open.text().is_empty()).await;
    let (open, in_time) = while_withheld(p, &script, &request, GRACE, some_text).await?;
    let turn = p.finish_from(&script, open).await?;
    p.require(
        in_time,
        &gateway::BUFFERED,
        format!("the model sent three sentences and waited {GRACE:?}, and no text came until it ended"),
    );
    compare(p, &script, &turn).map(drop)
}

pub(super) async fn heartbeat(p: &mut Probe) -> ProbeResult {
    let promised = p.rig.app.heartbeat.as_deref().and_then(|time| duration(time).ok()).or(p
        .rig
        .client
        .dialect
        .spec()
        .api
        .heartbeat);
    let Some(interval) = promised else {
        return skip("this dialect promises no heartbeat; set `app.heartbeat` in the config to run this");
    };
    let (script, request) = withheld(p, true)?;
    let mut seen = (false, false);
    let a_comment = async |open: &mut OpenResponse| {
        // A comment that opens the stream is not a heartbeat.
        if open.until(|open| !open.text().is_empty()).await {
            let before = open.comments().0;
            seen = (open.until(|open| open.comments().0 > before).await, open.comments().1 > 0);
        }
    };
    // A timer that ticks from the start of the request may take nearly two intervals to see one of silence.
    let (open, in_time) =
        while_withheld(p, &script, &request, 2 * interval + Duration::from_secs(2), a_comment).await?;
    // A heartbeat inside a line is not seen as a comment, and spoils the event.
    let turn = p.finish_from(&script, open).await?;
    let spoiled = p
        .last()
        .checked
        .findings
        .iter()
        .any(|finding| finding.rule == envelope::DATA_NOT_JSON.id(p.rig.client.dialect));
    p.require(!seen.1 && !spoiled, &gateway::HEARTBEAT_INSIDE_EVENT, "an event was open when the heartbeat came");
    p.require(
        spoiled || (seen.0 && in_time),
        &gateway::HEARTBEAT_MISSING,
        format!("no comment came in twice the promised {interval:?} of silence"),
    );
    compare(p, &script, &turn).map(drop)
}

pub(super) async fn hang_up(p: &mut Probe) -> ProbeResult {
    // The model keeps writing, since many servers learn of a closed connection only when a write fails.
    let dripping =
        Plan { pace: Pace::Every(Duration::from_millis(100)), ..Plan::of(Scenario::text(SENTENCES.repeat(50))) };
    let (script, ask) = p.script(move |_, _| dripping.clone());
    let request = p.request(&ask)?;
    let reading = async {
        let mut open = p.open_to(&script, &request).await?;
        if open.until(|open| !open.text().is_empty()).await {
            return p.record(open.hang_up()).map(drop);
        }
        p.finish_from(&script, open).await?;
        skip("the stream ended before any text")
    };
    // Behind a buffer no text comes, and the client leaves all the same.
    let impatience = async {
        script.until(|state| state.started).await;
        sleep(GRACE).await;
    };
    tokio::select! {
        result = reading => result?,
        () = impatience => {}
    }
    let closed = timeout(GRACE, script.until(|state| state.abandoned)).await.is_ok();
    p.require(
        closed,
        &gateway::UPSTREAM_LEFT_OPEN,
        format!("the upstream request was still open {GRACE:?} after the client left"),
    );
    Ok(())
}

pub(super) async fn isolation(p: &mut Probe) -> ProbeResult {
    let words: Vec<_> = (0..6).map(|_| nonce()).collect();
    let mixed = p.side_by_side(words.len(), |p, index| {
        let (own, all) = (words[index].clone(), words.clone());
        Box::pin(async move {
            let deltas: Vec<_> = (0..20).map(|number| format!("{own} {number}. ")).collect();
            let plan = Plan { pace: Pace::Every(Duration::from_millis(25)), ..Plan::of(Scenario::text(deltas)) };
            let (script, ask) = p.script(move |_, _| plan.clone());
            let turn = p.turn(&script, &p.request(&ask)?).await?;
            if all.iter().any(|word| *word != own && p.last().contains(word)) {
                p.flag(&live::STREAMS_MIXED, "a response holds text that the model sent for another request");
                return Ok(());
            }
            compare(p, &script, &turn).map(drop)
        })
    });
    mixed.await.map(drop)
}
