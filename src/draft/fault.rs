//! What a fault is.

use super::Draft;
use crate::model::RuleDef;
use crate::wire::Wire;

/// An edit that breaks one rule, or a legal variation that readers have tripped on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub(crate) name: &'static str,
    /// The built-in scenario that it is shown on.
    pub(crate) scenario: &'static str,
    /// `None` for a legal variation.
    pub(crate) rule: Option<&'static RuleDef>,
    pub(crate) description: &'static str,
    /// It means the same on any scenario that completes.
    pub(crate) anywhere: bool,
    /// The one wire that it has a place on, if it is listed among those of all.
    pub(crate) wire: Option<Wire>,
    pub(crate) apply: Edit,
}

/// Gives `None` where it finds no place.
type Edit = fn(&mut Draft) -> Option<()>;

impl Fault {
    /// An edit that breaks `rule`.
    pub(crate) const fn new(name: &'static str, scenario: &'static str, rule: &'static RuleDef, apply: Edit) -> Self {
        Self { name, scenario, rule: Some(rule), description: rule.summary, anywhere: false, wire: None, apply }
    }

    /// An edit that breaks no rule.
    pub(crate) const fn legal(
        name: &'static str,
        scenario: &'static str,
        description: &'static str,
        apply: Edit,
    ) -> Self {
        Self { name, scenario, rule: None, description, anywhere: false, wire: None, apply }
    }

    pub(crate) const fn only_on(self, wire: Wire) -> Self {
        Self { wire: Some(wire), ..self }
    }

    pub(crate) const fn anywhere(self) -> Self {
        Self { anywhere: true, ..self }
    }
}
