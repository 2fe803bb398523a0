//! The four things that a case is made from, and its name.

use super::builtin;
use super::case::{Case, Extras, Group};
use crate::dialect::Dialect;
use crate::draft::Draft;
use crate::draft::fault::{self, Fault};
use crate::model::scenario::Scenario;
use crate::wire::delivery::Delivery;
use crate::wire::sse::framing::Framing;
use crate::wire::sse::rules::FIELD_UNKNOWN;

#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub(crate) dialect: Dialect,
    /// The scenario's name.
    pub(crate) name: String,
    pub(crate) scenario: Scenario,
    pub(crate) fault: Option<&'static Fault>,
    pub(crate) framing: Framing,
    pub(crate) delivery: Delivery,
    /// For random splits.
    pub(crate) seed: u64,
}

impl Recipe {
    pub(crate) fn new(dialect: Dialect, name: &str, scenario: Scenario) -> Self {
        let (framing, delivery) = Default::default();
        Self { dialect, name: name.to_owned(), scenario, fault: None, framing, delivery, seed: 0 }
    }

    /// The recipe of a case with a built-in scenario, from its name.
    pub(crate) fn parse(dialect: Dialect, name: &str) -> Option<Self> {
        let mut words = name.split('.');
        let scenario = words.next()?;
        let recipe = words.try_fold(Self::new(dialect, scenario, builtin(scenario)?), Self::with)?;
        recipe.fault.is_none_or(|fault| fault.anywhere || fault.scenario_in(dialect) == scenario).then_some(recipe)
    }

    /// Adds the fault, framing or delivery with this name.
    pub(crate) fn with(mut self, word: &str) -> Option<Self> {
        if let Some((framing, ..)) = Framing::ALL.iter().find(|(_, name, _)| *name == word) {
            self.framing = *framing;
        } else if let Some((delivery, ..)) = Delivery::ALL.iter().find(|(_, name, _)| *name == word) {
            self.delivery = *delivery;
        } else {
            self.fault = Some(fault::of(self.dialect).find(|fault| fault.name == word)?);
        }
        Some(self)
    }

    /// Every name that [`Self::with`] takes.
    pub(crate) fn words(dialect: Dialect) -> impl Iterator<Item = &'static str> {
        let (framings, deliveries) = (Framing::ALL.map(|(_, name, _)| name), Delivery::ALL.map(|(_, name, _)| name));
        fault::of(dialect).map(|fault| fault.name).chain(framings).chain(deliveries)
    }

    pub(crate) fn case_name(&self) -> String {
        let words = [
            Some(self.name.as_str()),
            self.fault.map(|fault| fault.name),
            (self.framing != Framing::default()).then(|| self.framing.name()),
            (self.delivery != Delivery::default()).then(|| self.delivery.name()),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(".")
    }

    /// `None` if the dialect cannot say the scenario, or the fault finds no place in it.
    pub(crate) fn draft(&self) -> Option<Draft> {
        if self.scenario.lacking(self.dialect.spec()).is_some() {
            return None;
        }
        let mut draft = Draft::write(self.dialect, &self.scenario);
        if let Some(fault) = self.fault {
            (fault.apply)(&mut draft)?;
            if draft.group == Group::Legal && !fault.rules.is_empty() {
                draft.group = Group::Quirk;
            }
        }
        Some(draft)
    }

    pub(crate) fn build(&self) -> Option<Case> {
        self.finish(self.draft()?)
    }

    /// Frames and delivers a draft.
    pub(crate) fn finish(&self, mut draft: Draft) -> Option<Case> {
        let frames = self.framing.spell(&draft)?;
        let body = frames.concat();
        if self.dialect == Dialect::SSE && self.framing.id(0).is_some() {
            for (index, event) in draft.expected.events.iter_mut().enumerate() {
                event.id = self.framing.id(index);
            }
        }
        let mut rules = self.fault.map(|fault| fault.rules.to_vec()).unwrap_or_default();
        if self.framing == Framing::UnknownFields && Framing::Lf.spell(&draft)?.concat() != body {
            rules.push(&FIELD_UNKNOWN);
        }
        let description = [
            self.scenario.description.as_str(),
            self.fault.map_or("", Fault::description),
            Framing::ALL[self.framing as usize].2,
            Delivery::ALL[self.delivery as usize].2,
        ];
        Some(Case {
            name: self.case_name(),
            dialect: self.dialect,
            description: description.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" "),
            group: draft.group,
            transcript: draft.expected,
            rules: rules.iter().map(|rule| rule.id(self.dialect)).collect(),
            status: draft.status,
            headers: draft.headers,
            splits: self.delivery.splits(&frames, self.seed),
            body,
            ending: draft.ending,
            extras: Extras {
                about: draft.about,
                accepts: draft.accepts,
                leave_early: draft.leave_early,
                gzip: draft.gzip,
                delays_ms: Vec::new(),
            },
        })
    }
}

impl Case {
    /// The case with this name: any built-in scenario with any of its faults, framings and deliveries.
    pub fn named(dialect: Dialect, name: &str) -> Option<Self> {
        Recipe::parse(dialect, name)?.build()
    }

    /// The correct stream for `scenario`, or `None` if the dialect cannot express it.
    pub fn from_scenario(dialect: Dialect, name: &str, scenario: Scenario) -> Option<Self> {
        Recipe::new(dialect, name, scenario).build()
    }
}
