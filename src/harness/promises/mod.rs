//! Probes of what a system promises beyond its wire.

mod alepha;
mod alia;
mod backend;
mod nxgt;
mod settings;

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
