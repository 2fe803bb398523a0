//! How a stream flows through a gateway: buffering, heartbeats, hanging up and isolation.
//!
//! The model waits for the client, and each clock starts only when the model does, so a slow machine has time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, HeaderValue};
use tokio::time::sleep;

use super::fidelity::compare_text;
use super::{Pace, Plan, ProbeScript};
use crate::check::catalogue::{gateway, live};
use crate::harness::app::AppSetting;
use crate::harness::probe::Need::Http;
use crate::harness::probe::Need::Optional;
use crate::harness::probe::Phase::Failures;
use crate::harness::probe::{Bearing, OpenResponse, Probe, ProbeResult, nonce, probes, skip};
use crate::model::scenario::Scenario;
use crate::net::client::ClientRequest;
use crate::report::Occasion::Sometimes;
use crate::turn::rules::envelope;

/// How long a server has to pass on what the model sent, or to notice that the client has left.
pub(crate) const GRACE: Duration = Duration::from_secs(5);
/// Few enough bytes to fit a proxy's buffer, and enough for a server that waits for whole sentences.
const SENTENCES: [&str; 4] = [
    "The morning is clear and cold. ",
    "A light wind comes from the west.\n\n",
    "It stays dry until the evening. ",
    "Enjoy the day.",
];

probes! { PROBES on Streams:
    "heartbeat" "Comments come during silence, and never inside an event."
        [needs: &[Http, Optional(AppSetting::Heartbeat)], timed: Some(&gateway::HEARTBEAT_MISSING)] => |probe| heartbeat(probe);
    "buffering" "Text reaches the client before the model has finished." [timed: Some(&gateway::BUFFERED)]
        => |probe| buffering(probe, None);
    "buffering-gzip" "Text reaches a client that accepts gzip before the model has finished."
        [needs: &[Http], timed: Some(&gateway::BUFFERED)] => |probe| buffering(probe, Some("gzip"));
    "hang-up" "The upstream request closes when the client leaves."
        [phase: Failures, needs: &[Optional(AppSetting::OutlivesClient)], timed: Some(&gateway::UPSTREAM_LEFT_OPEN)]
        => |probe| hang_up(probe);
    "isolation" "Concurrent streams never mix." [occasion: Sometimes] => |probe| isolation(probe);
}

pub(super) fn withheld(probe: &mut Probe, pace: Pace) -> ProbeResult<(Arc<ProbeScript>, ClientRequest)> {
    probe.bearings.set(Bearing::Incidental, [&gateway::TEXT_CHANGED]);
    let (script, ask) = probe.script(move |_| Plan { pace, ..Plan::of(Scenario::text(SENTENCES)) });
    Ok((script, probe.request(&ask)?))
}

pub(super) struct Watched {
    pub(super) open: OpenResponse,
    /// What was watched for came while the model still withheld its ending.
    in_time: bool,
}

/// Opens the stream and runs `watch` on it, releasing the model when that ends or `patience` after it fell silent.
pub(super) async fn while_withheld(
    probe: &mut Probe,
    script: &ProbeScript,
    request: &ClientRequest,
    patience: Duration,
    watch: impl AsyncFnOnce(&mut OpenResponse),
) -> ProbeResult<Watched> {
    let expired = AtomicBool::new(false);
    let clock = async {
        script.flow().until(|state| state.withholding).await;
        sleep(patience).await;
        expired.store(true, Relaxed);
        script.flow().release();
        std::future::pending().await
    };
    let reading = async {
        let mut open = probe.open_to(script, request).await?;
        open.expect_silence(patience);
        watch(&mut open).await;
        Ok(Watched { open, in_time: !expired.load(Relaxed) })
    };
    let result = tokio::select! {
        result = reading => result,
        never = clock => never,
    };
    script.flow().release();
    result
}

async fn buffering(probe: &mut Probe, accepted_coding: Option<&'static str>) -> ProbeResult {
    let (script, mut request) = withheld(probe, Pace::Withhold)?;
    if let Some(coding) = accepted_coding {
        request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static(coding));
    }
    let some_text = async |open: &mut OpenResponse| _ = open.until(|open| !open.text().is_empty()).await;
    let Watched { open, in_time } = while_withheld(probe, &script, &request, GRACE, some_text).await?;
    probe.finish_from(&script, open).await?;
    let message = if probe.model_was_asked_for_no_stream() {
        "the server asks the model for no stream, so no text comes until the whole answer has".to_owned()
    } else {
        format!("the model sent three sentences and waited {GRACE:?}, and no text came until it ended")
    };
    probe.require(in_time, &gateway::BUFFERED, message);
    compare_text(probe, &script).map(drop)
}

async fn heartbeat(probe: &mut Probe) -> ProbeResult {
    let Some(interval) = probe.rig.heartbeat() else {
        return skip("this dialect promises no heartbeat; set `app.heartbeat` in the config to run this");
    };
    let (script, request) = withheld(probe, Pace::WithholdInEvent)?;
    let mut came = false;
    let mut came_inside_event = false;
    let a_comment = async |open: &mut OpenResponse| {
        // A comment that opens the stream is not a heartbeat.
        if open.until(|open| !open.text().is_empty()).await {
            let before = open.comments();
            came = open.until(|open| open.comments() > before).await;
            came_inside_event = open.comments_inside_events() > 0;
        }
    };
    // A timer that ticks from the start of the request may take nearly two intervals to see one of silence.
    let Watched { open, in_time } =
        while_withheld(probe, &script, &request, 2 * interval + Duration::from_secs(2), a_comment).await?;
    // A heartbeat inside a line is not seen as a comment, and spoils the event.
    probe.finish_from(&script, open).await?;
    let spoiled = probe.last_breaks(&envelope::DATA_NOT_JSON);
    probe.require(
        !came_inside_event && !spoiled,
        &gateway::HEARTBEAT_INSIDE_EVENT,
        "an event was open when the heartbeat came",
    );
    probe.require(
        spoiled || (came && in_time),
        &gateway::HEARTBEAT_MISSING,
        format!("no comment came in twice the promised {interval:?} of silence"),
    );
    compare_text(probe, &script).map(drop)
}

/// A model that keeps writing for `time`. Many servers learn of a closed connection only when a write fails.
pub(crate) fn dripping(time: Duration) -> Plan {
    const PAUSE: Duration = Duration::from_millis(100);
    let deltas = SENTENCES.into_iter().cycle().take(time.div_duration_f32(PAUSE) as usize);
    Plan { pace: Pace::Every(PAUSE), ..Plan::of(Scenario::text(deltas)) }
}

pub(crate) async fn hang_up(probe: &mut Probe) -> ProbeResult {
    let (script, ask) = probe.script(|_| dripping(4 * GRACE));
    let request = probe.request(&ask)?;
    let reading = async {
        let mut open = probe.open_to(&script, &request).await?;
        if open.until(|open| !open.text().is_empty()).await && script.call_count() > 0 {
            return probe.record(open.hang_up()).map(drop);
        }
        probe.finish_from(&script, open).await?;
        skip("the stream ended before any text")
    };
    // Behind a buffer no text comes, and the client leaves all the same.
    let impatience = async {
        script.flow().until(|state| state.started).await;
        sleep(GRACE).await;
    };
    tokio::select! {
        result = reading => result?,
        () = impatience => {}
    }
    let closed = script.flow().is_abandoned_within(GRACE).await;
    if !closed {
        probe.rig.require_stop_on_hang_up()?;
    }
    probe.require(
        closed,
        &gateway::UPSTREAM_LEFT_OPEN,
        format!("the upstream request was still open {GRACE:?} after the client left"),
    );
    Ok(())
}

async fn isolation(probe: &mut Probe) -> ProbeResult {
    probe.bearings.set(Bearing::Incidental, [&gateway::TEXT_CHANGED]);
    let words: Vec<_> = (0..6).map(|_| nonce()).collect();
    let mixed = probe.side_by_side(words.len(), |probe, index| {
        let own = words[index].clone();
        let all = words.clone();
        Box::pin(async move {
            let deltas: Vec<_> = (0..20).map(|number| format!("{own} {number}. ")).collect();
            let plan = Plan { pace: Pace::Every(Duration::from_millis(25)), ..Plan::of(Scenario::text(deltas)) };
            let (script, ask) = probe.script(move |_| plan.clone());
            probe.turn(&script, &probe.request(&ask)?).await?;
            if all.iter().any(|word| *word != own && probe.last().contains(word)) {
                probe.flag(&live::STREAMS_MIXED, "a response holds text that the model sent for another request");
                return Ok(());
            }
            compare_text(probe, &script).map(drop)
        })
    });
    mixed.await.map(drop)
}
