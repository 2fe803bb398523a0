//! Which probes apply to a server.

use strum::VariantArray;

use super::app::AppSetting;
use super::probe::{Need, ProbeDef, Rig, Topic};
use super::{acceptance, counting, gateway, live, live_agent, live_settings, load, replay, resume, socket, stored};
use crate::conversation::profile::Profile;
use crate::dialect::Dialect;
use crate::report::Occasion;
use crate::report::policy::Policy;

/// Every probe that applies to `rig`, in the order of the report.
pub(super) fn probes(rig: &Rig) -> Vec<ProbeDef> {
    let mut all = if rig.upstream.is_some() {
        [&gateway::probes(rig), live::REFUSALS].concat()
    } else if rig.client.dialect == Dialect::plain() {
        live::PROBES.iter().filter(|def| def.fits_any_feed).chain(replay::PROBES).copied().collect()
    } else {
        [live::PROBES, live_settings::PROBES, live_agent::PROBES, live::REFUSALS].concat()
    };
    if rig.relays_requests() && rig.client.dialect.spec().api.counting.is_some() {
        all.extend(counting::PROBES);
    }
    if rig.relays_requests() && rig.client.dialect.spec().api.stored_turns.is_some() {
        all.extend(stored::PROBES);
    }
    if rig.relays_requests() && rig.client.dialect.spec().api.resumption.is_some() {
        all.extend(resume::PROBES);
    }
    if rig.relays_requests() && rig.client.upgrades.is_some() {
        all.extend(socket::PROBES);
    }
    if rig.client.is_on_socket() {
        all.retain(|def| !def.needs.iter().any(|need| matches!(need, Need::Http)));
    }
    all.extend(acceptance::probes(rig));
    if Profile::of(rig.client.dialect).is_none() {
        all.retain(|def| def.topic != Topic::Agents);
    }
    if rig.scope.is_for_agent {
        all.retain(|def| def.occasion != Occasion::Never);
    }
    if rig.scope.load.is_some() {
        all.extend(load::PROBES);
    }
    all
}

/// A sentence for each setting under `[app]` that no probe of this run reads.
pub(crate) fn unused_settings(rig: &Rig) -> Vec<String> {
    let needs: Vec<_> = gateway::probes(rig).iter().flat_map(|def| def.needs).collect();
    let objection = |setting: &AppSetting| {
        if !needs.iter().any(|need| matches!(need, Need::App(read) | Need::Optional(read) if read == setting)) {
            Some(format!("`app.{setting}` is not used, because no probe of {} needs it", rig.client.dialect))
        } else {
            rig.upstream.is_none().then(|| format!("`app.{setting}` is not used without --upstream"))
        }
    };
    AppSetting::VARIANTS.iter().filter(|setting| rig.app.has(**setting)).filter_map(objection).collect()
}

pub(crate) fn selected(rig: &Rig, policy: &Policy) -> Vec<ProbeDef> {
    policy.select(probes(rig), |def| def.id.to_owned())
}
