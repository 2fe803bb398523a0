//! Which real readers a fault or a framing breaks, as `adapters/matrix.py` measured it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::dialect::Dialect;

#[derive(Deserialize)]
struct Measured {
    /// By dialect, then by rule id or framing name.
    dialects: BTreeMap<String, BTreeMap<String, Vec<ReaderEffect>>>,
}

#[derive(Deserialize)]
struct ReaderEffect {
    reader: String,
    effect: String,
}

static MEASURED: LazyLock<Measured> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../spec/impact.json")).expect("a test parses the embedded impact data")
});

/// One line for each reader of `dialect` that `cause`, a rule id or a framing name, breaks.
pub(crate) fn broken_by(dialect: Dialect, cause: &str) -> Vec<String> {
    let effects = MEASURED.dialects.get(dialect.id()).and_then(|causes| causes.get(cause));
    effects.into_iter().flatten().map(|ReaderEffect { reader, effect }| format!("{reader}: {effect}")).collect()
}
