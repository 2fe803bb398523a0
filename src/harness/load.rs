//! Conformance and timing under load.

use std::time::Duration;

use super::live::SHORT;
use super::probe::{Halt, Probe, ProbeDef, ProbeResult, probe, skip};
use crate::model::Verdict;
use crate::wire::http;

pub(super) const PROBE: ProbeDef = probe!("load", Alone, "Many streams at once each conform.", |p| load(p).await);

/// What one of the concurrent clients saw.
#[derive(Default)]
struct Timings {
    first_events: Vec<Duration>,
    gaps: Vec<Duration>,
    failed: usize,
    skipped: usize,
}

async fn load(p: &mut Probe) -> ProbeResult {
    let (concurrency, repeat) = p.rig.load.unwrap_or((1, 1));
    let all = p.side_by_side(concurrency, |p, _| Box::pin(client(p, repeat))).await?;
    let (failed, skipped) =
        all.iter().fold((0, 0), |(failed, skipped), seen| (failed + seen.failed, skipped + seen.skipped));
    let counts = [("streams", concurrency * repeat), ("streams_failed", failed), ("streams_skipped", skipped)];
    p.metrics.extend(counts.map(|(name, count)| (name.to_owned(), count as f64)));
    let first_events: Vec<_> = all.iter().flat_map(|seen| &seen.first_events).collect();
    for (name, mut times) in [("first_event", first_events), ("gap", all.iter().flat_map(|seen| &seen.gaps).collect())]
    {
        times.sort_unstable();
        for (label, percent) in [("median", 50), ("p99", 99)] {
            let time = times.get((times.len() * percent).div_ceil(100).saturating_sub(1));
            p.metrics.extend(time.map(|time| (format!("{name}_ms_{label}"), time.as_micros() as f64 / 1000.0)));
        }
    }
    if skipped == concurrency * repeat { skip("the server refused every request") } else { Ok(()) }
}

async fn client(p: &mut Probe, repeat: usize) -> ProbeResult<Timings> {
    let mut seen = Timings::default();
    for _ in 0..repeat {
        let mut one = Probe::new(p.rig.clone());
        match one.answer(&p.rig.client.ask(SHORT, 24)).await {
            Err(Halt::Skip(_)) => seen.skipped += 1,
            // The kit's own shortage of sockets is not the server's fault.
            Err(Halt::CannotRun(why)) if why.contains("open files") || why.contains("assign requested address") => {
                return Err(Halt::CannotRun(why));
            }
            Err(Halt::CannotRun(why)) => one.flag(&http::STATUS_UNEXPECTED, format!("under load: {why}")),
            Ok(_) | Err(Halt::Failed) => {}
        }
        let arrivals = one.exchanges.iter().flat_map(|exchange| &exchange.arrivals);
        let times: Vec<_> = arrivals.flat_map(|arrival| (0..arrival.events.min(1000)).map(|_| arrival.at)).collect();
        seen.first_events.extend(times.first());
        seen.gaps.extend(times.windows(2).map(|pair| pair[1].saturating_sub(pair[0])));

        // The first stream with each finding is kept, and later ones are only counted.
        let found: Vec<_> = one
            .exchanges
            .iter()
            .flat_map(|exchange| exchange.checked.findings.clone())
            .chain(one.findings.clone())
            .collect();
        seen.failed += usize::from(Verdict::of(&found) == Verdict::Fail);
        for finding in found {
            let kept =
                p.exchanges.iter_mut().flat_map(|exchange| &mut exchange.checked.findings).chain(&mut p.findings);
            match { kept }.find(|kept| kept.rule == finding.rule) {
                Some(kept) => kept.count += finding.count,
                None => {
                    p.absorb(one);
                    break;
                }
            }
        }
    }
    Ok(seen)
}
