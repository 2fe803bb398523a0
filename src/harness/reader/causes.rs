//! Grouping a reader's failures, so that one bug reads as one line.
//!
//! A case differs from plain text by a few traits: its scenario, fault, framing and delivery. A failure
//! is put down to a simpler failing case whose traits it also has.

use crate::dialect::Dialect;
use crate::generate::Group;
use crate::generate::recipe::Recipe;
use crate::judge::Reading;
use crate::model::Verdict;
use crate::report::Entry;
use crate::wire::delivery::Delivery;
use crate::wire::framing::Framing;

struct Traits {
    /// What the case is there to show.
    own: Vec<String>,
    /// What it shows along the way.
    implied: Vec<&'static str>,
}

impl Traits {
    fn of(entry: &Entry) -> Option<Self> {
        let recipe = Recipe::parse(Dialect::by_id(&entry.dialect).ok()?, entry.id.split_once('/')?.1)?;
        let kind = kind_of(&recipe, entry);
        // The scenario that carries a framing or a delivery is not what such a case is about.
        let only_carries =
            recipe.fault.is_none() && matches!(kind, "text" | "unicode" | "events") && recipe.case_name().contains('.');
        let mut own = Vec::new();
        if !only_carries {
            own.push(kind.to_owned());
        }
        if recipe.framing != Framing::Lf {
            own.push(recipe.framing.name().to_owned());
        }
        if recipe.delivery != Delivery::Whole {
            own.push(recipe.delivery.name().to_owned());
        }
        Some(Self { own, implied: implied_by(&recipe, kind) })
    }

    fn has_all(&self, others: &[String]) -> bool {
        others.iter().all(|other| self.own.contains(other) || self.implied.contains(&other.as_str()))
    }
}

/// The kind of stream that a case has, apart from its framing and delivery.
fn kind_of<'a>(recipe: &'a Recipe, entry: &'a Entry) -> &'a str {
    let more = entry.more();
    let first_rule = more.rules.as_ref().and_then(|rules| rules.first());
    match (recipe.fault, first_rule) {
        // Faults of one rule are one kind of stream.
        (Some(_), Some(rule)) => rule.rsplit('/').next().unwrap_or(rule),
        (Some(fault), None) => fault.name,
        (None, _) if more.group != Some(Group::Failing) => &recipe.name,
        (None, _) if recipe.name.starts_with("refused") => "refusal",
        (None, _) => "error",
    }
}

fn implied_by(recipe: &Recipe, kind: &str) -> Vec<&'static str> {
    let mut implied = vec!["text", "events"];
    for (word, name) in [("tool-call", "tool-call"), ("reasoning", "reasoning"), ("large", "large-event")] {
        if recipe.name.contains(word) {
            implied.push(name);
        }
    }
    if recipe.name.starts_with("error") || kind == "refusal" {
        implied.push("error");
    }
    if recipe.name == "unicode" {
        implied.push("unicode");
    }
    if kind == "name-without-data" {
        implied.push("retry-block");
    }
    match recipe.framing {
        Framing::MixedLineEnds => implied.extend(["crlf", "cr"]),
        Framing::CrlfMultiLine => implied.extend(["crlf", "multi-line-data"]),
        Framing::CommentAfterId => implied.extend(["comments", "id-fields"]),
        _ => {}
    }
    if matches!(recipe.delivery, Delivery::ByteByByte | Delivery::RandomSplits) {
        let splits = [Delivery::SplitInCharacter, Delivery::SplitInCrlf, Delivery::ByteByByte, Delivery::ByEvent];
        implied.extend(splits.map(Delivery::name));
    }
    implied
}

/// A failing case, as a possible cause of others.
struct FailingCase {
    dialect: String,
    traits: Traits,
    crashes: bool,
    group: Option<Group>,
}

impl FailingCase {
    /// A crash on a case explains nothing about a wrong result on another, and a quirk nothing about a legal stream.
    fn explains(&self, other: &Self) -> bool {
        let related =
            self.group == Some(Group::Legal) || self.group == other.group || self.traits.own == other.traits.own;
        self.dialect == other.dialect
            && other.traits.has_all(&self.traits.own)
            && self.crashes == other.crashes
            && related
    }
}

/// Gives each failing entry its cause.
pub(crate) fn assign(entries: &mut [Entry]) {
    let failed = entries.iter_mut().filter(|entry| entry.verdict == Verdict::Fail && entry.more().result.is_some());
    let mut failed: Vec<_> = failed.filter_map(|entry| Some((Traits::of(&*entry)?, entry))).collect();
    failed.sort_by_key(|(traits, _)| (traits.own.len(), traits.implied.len()));
    let mut causes = Vec::<FailingCase>::new();
    for (traits, entry) in failed {
        let crashes = matches!(entry.more().result, Some(Reading::Crash | Reading::Timeout));
        let own = FailingCase { dialect: entry.dialect.clone(), traits, crashes, group: entry.more().group };
        let place = causes.iter().position(|cause| cause.explains(&own)).unwrap_or_else(|| {
            causes.push(own);
            causes.len() - 1
        });
        entry.more_mut().cause = Some(format!("{}/{}", entry.dialect, causes[place].traits.own.join("+")));
    }
}
