//! Probes of what a system promises beyond its wire.

mod alepha;
mod alepha_account;
mod alia;
mod backend;
mod nxgt;
mod settings;

use std::time::Duration;

use super::probe::ProbeDef;
use crate::dialect::Dialect;
pub(crate) use settings::unused_settings;

/// The probes of the system that speaks `dialect`.
pub(super) fn of(dialect: Dialect) -> &'static [ProbeDef] {
    match dialect.id() {
        "ag-ui" => backend::AG_UI,
        "vercel-ui" => backend::VERCEL_UI,
        "alepha" => alepha::ALL,
        "alia" => alia::ALL,
        "nxgt" => nxgt::ALL,
        _ => &[],
    }
}

/// A header with a credential that the system wants as well as its key, and not in place of it.
pub(crate) fn header_beside_key(dialect: Dialect) -> Option<&'static str> {
    (dialect.id() == "alia").then_some("x-oxy-requester-assertion")
}

/// A limit on turns that a system has unless it is turned off, and that a run has to wait out.
pub(crate) struct TurnLimit {
    pub(crate) window: Duration,
    /// What a 429 says if waiting will not help.
    pub(crate) final_word: &'static str,
}

pub(crate) fn turn_limit(dialect: Dialect) -> Option<TurnLimit> {
    (dialect.id() == "alepha")
        .then_some(TurnLimit { window: Duration::from_secs(60), final_word: alepha_account::BUDGET_SPENT })
}
