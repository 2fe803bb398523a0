//! Grouping a reader's failures, so that one bug reads as one line.
//!
//! A case differs from plain text by a few traits: its scenario, fault, framing and delivery. A failure
//! is put down to a simpler failing case whose traits it also has.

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
        let recipe = Recipe::parse(entry.dialect.parse().ok()?, entry.id.split_once('/')?.1)?;
        let more = entry.more();
        let mut implied = vec!["text", "events"];
        let kind = match recipe.fault {
            // Faults of one rule are one kind of stream.
            Some(fault) => {
                more.rules.iter().flatten().next().map_or(fault.name, |rule| rule.rsplit('/').next().unwrap_or(rule))
            }
            None if more.group == Some(Group::Failing) => {
                if recipe.name.starts_with("refused") {
                    "refusal"
                } else {
                    "error"
                }
            }
            None => &recipe.name,
        };
        let mut own = vec![kind.to_owned()];
        let traits = [
            (recipe.name.contains("tool-call"), "tool-call"),
            (recipe.name.contains("reasoning"), "reasoning"),
            (recipe.name.contains("large"), "large-event"),
            (recipe.name.starts_with("error") || kind == "refusal", "error"),
            (recipe.name == "unicode", "unicode"),
            (matches!(recipe.framing, Framing::MixedLineEnds | Framing::CrlfMultiLine), "crlf"),
            (recipe.framing == Framing::CrlfMultiLine, "multi-line-data"),
            (recipe.framing == Framing::MixedLineEnds, "cr"),
            (recipe.framing == Framing::CommentAfterId, "comments"),
            (recipe.framing == Framing::CommentAfterId, "id-fields"),
            (kind == "name-without-data", "retry-block"),
        ];
        implied.extend(traits.into_iter().filter(|(has, _)| *has).map(|(_, name)| name));
        // The scenario that carries a framing or a delivery is not what such a case is about.
        if recipe.fault.is_none() && matches!(kind, "text" | "unicode" | "events") && recipe.case_name().contains('.') {
            own.clear();
        }
        own.extend((recipe.framing != Framing::Lf).then(|| recipe.framing.name().to_owned()));
        own.extend((recipe.delivery != Delivery::Whole).then(|| recipe.delivery.name().to_owned()));
        if matches!(recipe.delivery, Delivery::ByteByByte | Delivery::RandomSplits) {
            implied.extend(
                [Delivery::SplitInCharacter, Delivery::SplitInCrlf, Delivery::ByteByByte, Delivery::ByEvent]
                    .map(Delivery::name),
            );
        }
        Some(Self { own, implied })
    }

    fn has_all(&self, others: &[String]) -> bool {
        others.iter().all(|other| self.own.contains(other) || self.implied.contains(&other.as_str()))
    }
}

/// A failing case, as a possible cause of others.
struct Cause {
    dialect: String,
    traits: Traits,
    crashes: bool,
    group: Option<Group>,
}

impl Cause {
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
    let mut causes = Vec::<Cause>::new();
    for (traits, entry) in failed {
        let crashes = matches!(entry.more().result, Some(Reading::Crash | Reading::Timeout));
        let own = Cause { dialect: entry.dialect.clone(), traits, crashes, group: entry.more().group };
        let place = causes.iter().position(|cause| cause.explains(&own)).unwrap_or_else(|| {
            causes.push(own);
            causes.len() - 1
        });
        entry.more_mut().cause = Some(format!("{}/{}", entry.dialect, causes[place].traits.own.join("+")));
    }
}
