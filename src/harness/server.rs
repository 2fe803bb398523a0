//! Running probes against one server.

use std::sync::Arc;

use futures_util::{StreamExt, stream};

use super::probe::{Exchange, Probe, ProbeDef, Rig, Slot};
use super::{gateway, live, load, promises};
use crate::dialect::Dialect;
use crate::report::Entry;
use crate::wire::http;

/// Probes at once. A real model has few slots; a scripted one has no such limit.
const WITH_MODEL: usize = 4;
const WITH_UPSTREAM: usize = 12;

/// Every probe of a run, in the order of the report.
pub(crate) fn probes(dialect: Dialect, with_upstream: bool, with_load: bool) -> Vec<ProbeDef> {
    let all = if with_upstream {
        let (first, rest) = gateway::PROBES.split_at(2);
        [first, promises::of(dialect), rest, gateway::FAILURE_PROBES, &[live::BAD_REQUEST]].concat()
    } else if dialect == Dialect::SSE {
        live::PROBES.iter().filter(|def| ["text", "headers", "hang-up"].contains(&def.id)).copied().collect()
    } else {
        live::PROBES.to_vec()
    };
    all.into_iter().chain(with_load.then_some(load::PROBE)).collect()
}

/// Runs `probes`, and hands on each one's place, entry and exchanges as it ends.
///
/// The first runs alone. If it shows that nothing can be tested, the rest are skipped.
pub(crate) async fn run(rig: &Arc<Rig>, probes: &[ProbeDef], done: &impl Fn(usize, Entry, &[Exchange])) {
    let run = async |place: usize| {
        let mut probe = Probe::new(Arc::clone(rig));
        let result = (probes[place].run)(&mut probe).await;
        probe.conclude(&probes[place], result)
    };
    let Some(first) = probes.iter().position(|def| def.phase == Slot::Together).or((!probes.is_empty()).then_some(0))
    else {
        return;
    };
    let (entry, exchanges) = run(first).await;
    let blocked = entry.could_not_run.then(|| format!("`{}` could not run", entry.id));
    // A server that floods or stalls on a plain request will on all: take floods one at a time, and stalls all at once.
    let has = |rule: &crate::model::RuleDef| entry.findings.iter().any(|finding| finding.rule == rule.name);
    let (floods, stalls) = (has(&http::LIMIT_EXCEEDED), has(&http::STALLED));
    done(first, entry, &exchanges);
    drop(exchanges);

    let at_once = if rig.upstream.is_some() { WITH_UPSTREAM } else { WITH_MODEL };
    for (phase, at_once) in [(Slot::Together, at_once), (Slot::Failures, at_once), (Slot::Alone, 1), (Slot::Last, 1)] {
        let places = (0..probes.len()).filter(|place| *place != first && (stalls || probes[*place].phase == phase));
        let at_once = if stalls {
            probes.len()
        } else if floods {
            1
        } else {
            at_once
        };
        let each = async |place: usize| {
            if let Some(why) = &blocked {
                return done(place, Entry::skipped(probes[place].id, Some(rig.client.dialect), why), &[]);
            }
            let (entry, exchanges) = run(place).await;
            done(place, entry, &exchanges);
        };
        stream::iter(places).for_each_concurrent(at_once, each).await;
        if stalls {
            break;
        }
    }
}
