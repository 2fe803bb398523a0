//! Running probes against one server.

use std::sync::Arc;

use futures_util::{StreamExt, stream};

use super::probe::{EndedProbe, Probe, ProbeDef, ProbePhase, Rig};
use super::{gateway, live, load, promises};
use crate::dialect::Dialect;
use crate::model::RuleDef;
use crate::report::Entry;
use crate::wire::http;

/// Probes at once. A real model has few slots; a scripted one has no such limit.
const WITH_MODEL: usize = 4;
const WITH_UPSTREAM: usize = 12;
/// The probes that ask nothing of a model, and so apply to a feed of plain events.
const OF_ANY_FEED: [&str; 3] = ["text", "headers", "hang-up"];

/// Every probe that applies to `rig`, in the order of the report.
pub(crate) fn probes(rig: &Rig) -> Vec<ProbeDef> {
    let dialect = rig.client.dialect;
    let mut all = if rig.upstream.is_some() {
        let promised = promises::of(dialect);
        [gateway::FIRST_PROBES, promised, gateway::PROBES, gateway::FAILURE_PROBES, &[live::BAD_REQUEST]].concat()
    } else if dialect == Dialect::plain() {
        live::PROBES.iter().filter(|def| OF_ANY_FEED.contains(&def.id)).copied().collect()
    } else {
        live::PROBES.to_vec()
    };
    if rig.load.is_some() {
        all.push(load::PROBE);
    }
    all
}

/// Probes that run before the next batch starts.
struct Batch {
    places: Vec<usize>,
    at_once: usize,
}

/// Runs `probes`, and hands on each one with its place as it ends.
///
/// The first runs alone. If it shows that nothing can be tested, the rest are skipped.
pub(crate) async fn run(rig: &Arc<Rig>, probes: &[ProbeDef], done: &impl Fn(usize, EndedProbe)) {
    if probes.is_empty() {
        return;
    }
    let first = probes.iter().position(|def| def.phase == ProbePhase::Together).unwrap_or(0);
    let rest: Vec<_> = (0..probes.len()).filter(|place| *place != first).collect();
    let ended = run_one(rig, &probes[first]).await;
    let could_not_run = ended.entry.could_not_run;
    let batches = schedule(rig, probes, &rest, &ended.entry);
    done(first, ended);

    if could_not_run {
        let why = format!("`{}` could not run", probes[first].id);
        for place in rest {
            let entry = Entry::skipped(probes[place].id, Some(rig.client.dialect), &why);
            done(place, EndedProbe { entry, exchanges: Vec::new() });
        }
        return;
    }
    for Batch { places, at_once } in batches {
        let each = async |place: usize| done(place, run_one(rig, &probes[place]).await);
        stream::iter(places).for_each_concurrent(at_once, each).await;
    }
}

async fn run_one(rig: &Arc<Rig>, def: &ProbeDef) -> EndedProbe {
    let mut probe = Probe::new(Arc::clone(rig));
    let result = (def.run)(&mut probe).await;
    probe.conclude(def, result)
}

/// Orders the probes at `places`. A server that stalled or flooded on the `first` will do so on all.
fn schedule(rig: &Rig, probes: &[ProbeDef], places: &[usize], first: &Entry) -> Vec<Batch> {
    let first_breaks = |rule: &RuleDef| first.findings.iter().any(|finding| finding.is(rule));
    if first_breaks(&http::STALLED) {
        return vec![Batch { places: places.to_vec(), at_once: probes.len() }];
    }
    let batch = |phase| Batch {
        places: places.iter().copied().filter(|place| probes[*place].phase == phase).collect(),
        at_once: match phase {
            ProbePhase::Alone | ProbePhase::Last => 1,
            // Each flood takes memory up to the limit.
            _ if first_breaks(&http::LIMIT_EXCEEDED) => 1,
            _ if rig.upstream.is_some() => WITH_UPSTREAM,
            _ => WITH_MODEL,
        },
    };
    [ProbePhase::Together, ProbePhase::Failures, ProbePhase::Alone, ProbePhase::Last].map(batch).into()
}
