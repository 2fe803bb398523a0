//! Which cases make up the corpus.

use super::Case;
use super::recipe::Recipe;
use crate::dialect::Dialect;
use crate::draft::fault;
use crate::model::scenario::Scenario;
use crate::wire::delivery::Delivery;
use crate::wire::sse::framing::Framing;

macro_rules! scenarios {
    ($($name:literal,)+) => {
        static SCENARIOS: &[(&str, &str)] = &[$(($name, include_str!(concat!("../../generators/", $name, ".json")))),+];
    };
}

scenarios! {
    "text",
    "unicode",
    "citation",
    "empty-answer",
    "error-after-content",
    "error-before-content",
    "event-data-edges",
    "event-large",
    "events",
    "failed-tool-run",
    "filtered",
    "interleaved-tool-calls",
    "large-event",
    "length-cut-off",
    "named-events",
    "parallel-tool-calls",
    "parallel-tool-runs",
    "pause-for-client-tool",
    "pause-to-confirm",
    "proposed-action",
    "protocol-like-text",
    "reasoning",
    "redacted-reasoning",
    "refused-context-too-long",
    "refused-overloaded",
    "refused-rate-limited",
    "refused-tools-unsupported",
    "refused-unauthorized",
    "server-tool",
    "several-choices",
    "signed-reasoning",
    "synthetic-stand-in",
    "tool-call",
    "tool-call-without-arguments",
    "tool-run",
    "usage",
    "very-large-event",
    "whitespace",
}

/// Bodies above this size are made on demand, and only in their plain form.
const LARGE: usize = 32 * 1024;
/// Bodies above this size are not committed.
const VERY_LARGE: usize = 512 * 1024;

/// The built-in scenario with this name.
pub(crate) fn builtin(name: &str) -> Option<Scenario> {
    let (_, json) = SCENARIOS.iter().find(|(own, _)| *own == name)?;
    Some(serde_json::from_str(json).expect("a test builds every embedded scenario"))
}

/// Every case that a reader of `dialect` is judged on.
pub fn corpus(dialect: Dialect) -> Vec<Case> {
    recipes(dialect).into_iter().map(|(case, _)| case).collect()
}

/// The corpus, each case with whether it is among the committed fixtures.
///
/// It has each scenario and each fault on its own, each framing with each delivery, and each scenario
/// with one further framing and delivery.
pub(crate) fn recipes(dialect: Dialect) -> Vec<(Case, bool)> {
    let plain = |name: &str| Some(Recipe::new(dialect, name, builtin(name)?));
    let mut cases = Vec::new();
    let mut varied = Vec::new();
    for recipe in SCENARIOS.iter().filter_map(|(name, _)| plain(name)) {
        let Some(case) = recipe.build() else { continue };
        if case.status == 200 && case.body.len() < LARGE {
            // Case names are stable, so this choice rests on the name alone and its lists never change.
            let sum = recipe.name.bytes().map(usize::from).sum::<usize>();
            let framing = [Framing::Crlf, Framing::MultiLineData, Framing::NoSpace, Framing::Comments][sum % 4];
            let delivery = [Delivery::ByEvent, Delivery::RandomSplits][sum / 4 % 2];
            varied.push((Recipe { framing, delivery, ..recipe }, true));
        }
        cases.push(case);
    }
    let faulty =
        |fault: &'static fault::Fault| Recipe { fault: Some(fault), ..plain(fault.scenario_in(dialect))? }.build();
    cases.extend(fault::of(dialect).filter_map(faulty));
    let mut cases: Vec<_> =
        cases.into_iter().map(|case| (case.body.len() < VERY_LARGE && !case.extras.gzip, case)).collect();

    let mut pairs = Vec::new();
    for (framing, ..) in Framing::ALL {
        pairs.extend(plain(fault::baseline(dialect, "text")).map(|base| (Recipe { framing, ..base }, true)));
        for (delivery, ..) in Delivery::ALL {
            let committed = matches!(framing, Framing::Lf | Framing::Crlf)
                || delivery == Delivery::RandomSplits
                || (framing, delivery) == (Framing::EscapedUnicode, Delivery::Whole)
                || (framing, delivery) == (Framing::CrlfMultiLine, Delivery::SplitInCrlf);
            let base = plain(fault::baseline(dialect, "unicode"));
            pairs.extend(base.map(|base| (Recipe { framing, delivery, ..base }, committed)));
        }
    }
    for (recipe, committed) in pairs.into_iter().chain(varied) {
        let unframed = Recipe { framing: Framing::Lf, ..recipe.clone() }.build();
        let Some(case) = recipe.build() else { continue };
        let reframed = recipe.framing == Framing::Lf || unframed.is_some_and(|unframed| unframed.body != case.body);
        let resplit = recipe.delivery == Delivery::Whole || !case.splits.is_empty();
        if reframed && resplit && cases.iter().all(|(_, other)| other.name != case.name) {
            cases.push((committed, case));
        }
    }
    cases.into_iter().map(|(committed, case)| (case, committed)).collect()
}
