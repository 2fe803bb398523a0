//! Which cases make up the corpus.

use std::collections::HashSet;

use strum::VariantArray;

use super::recipe::Recipe;
use super::{Case, scenarios};
use crate::dialect::Dialect;
use crate::wire::delivery::Delivery;
use crate::wire::framing::Framing;

/// Bodies above this size come only in their plain form.
const LARGE: usize = 32 * 1024;
/// Bodies above this size are not committed.
const VERY_LARGE: usize = 512 * 1024;

/// A case of the corpus.
pub(crate) struct Listed {
    pub(crate) case: Case,
    /// It is among the committed fixtures. The others are made on demand.
    pub(crate) committed: bool,
}

/// Every case that a reader of `dialect` is judged on.
pub fn corpus(dialect: Dialect) -> Vec<Case> {
    listed(dialect).into_iter().map(|listed| listed.case).collect()
}

/// Each scenario and each fault on its own, each framing with each delivery, and each scenario with one further
/// framing and delivery.
pub(crate) fn listed(dialect: Dialect) -> Vec<Listed> {
    let plain: Vec<_> = scenarios::names().into_iter().filter_map(|name| Recipe::builtin(dialect, name)).collect();
    let mut corpus = Vec::new();
    let mut varied = Vec::new();
    for recipe in plain {
        let Some(case) = recipe.build() else { continue };
        if case.status == 200 && case.body.len() < LARGE {
            varied.extend(build_if_distinct(&vary(recipe)));
        }
        corpus.push(Listed::if_storable(case));
    }
    corpus
        .extend(dialect.faults().filter_map(|fault| Recipe::showing(dialect, fault)?.build()).map(Listed::if_storable));
    corpus.extend(framings_and_deliveries(dialect));
    corpus.extend(varied.into_iter().map(|case| Listed { case, committed: true }));

    let mut names = HashSet::new();
    corpus.retain(|listed| names.insert(listed.case.name.clone()));
    corpus
}

impl Listed {
    fn if_storable(case: Case) -> Self {
        Self { committed: case.body.len() < VERY_LARGE && !case.extras.gzip, case }
    }
}

/// Adds a framing and a delivery. Case names are stable, so the choice rests on the name alone, and these lists
/// never change.
fn vary(recipe: Recipe) -> Recipe {
    const FRAMINGS: [Framing; 4] = [Framing::Crlf, Framing::MultiLineData, Framing::NoSpace, Framing::Comments];
    const DELIVERIES: [Delivery; 2] = [Delivery::ByEvent, Delivery::RandomSplits];
    let sum: usize = recipe.name.bytes().map(usize::from).sum();
    let of_wire = recipe.dialect.spec().wire.framings();
    let framing = Some(FRAMINGS[sum % FRAMINGS.len()]).filter(|framing| of_wire.contains(*framing)).unwrap_or_default();
    let delivery = DELIVERIES[sum / FRAMINGS.len() % DELIVERIES.len()];
    Recipe { framing, delivery, ..recipe }
}

/// Plain text in each framing, and wide characters in each framing with each delivery.
fn framings_and_deliveries(dialect: Dialect) -> Vec<Listed> {
    let build = |scenario, framing, delivery| {
        let plain = Recipe::builtin(dialect, scenarios::name_in(dialect, scenario))?;
        build_if_distinct(&Recipe { framing, delivery, ..plain })
    };
    let mut cases = Vec::new();
    for framing in dialect.spec().wire.framings() {
        if let Some(case) = build("text", framing, Delivery::Whole) {
            cases.push(Listed { case, committed: true });
        }
        for &delivery in Delivery::VARIANTS {
            if let Some(case) = build("unicode", framing, delivery) {
                cases.push(Listed { case, committed: is_telling(framing, delivery) });
            }
        }
    }
    cases
}

/// Whether this pair shows enough of its own to be worth a file.
fn is_telling(framing: Framing, delivery: Delivery) -> bool {
    matches!(
        (framing, delivery),
        (Framing::Lf | Framing::Crlf, _)
            | (_, Delivery::RandomSplits)
            | (Framing::EscapedUnicode, Delivery::Whole)
            | (Framing::CrlfMultiLine, Delivery::SplitInCrlf)
    )
}

/// The case, unless its framing or its delivery changes nothing in it.
fn build_if_distinct(recipe: &Recipe) -> Option<Case> {
    let case = recipe.build()?;
    if recipe.delivery != Delivery::Whole && case.splits.is_empty() {
        return None;
    }
    if recipe.framing != Framing::Lf {
        let unframed = Recipe { framing: Framing::Lf, ..recipe.clone() }.build()?;
        if unframed.body == case.body {
            return None;
        }
    }
    Some(case)
}
