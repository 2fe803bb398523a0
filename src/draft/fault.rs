//! What a fault is.

use std::fmt;
use std::panic::RefUnwindSafe;

use super::Draft;
use crate::model::RuleDef;
use crate::wire::Wire;

/// An edit that breaks one rule, or a legal variation that readers have tripped on.
#[derive(Clone, Copy)]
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
    edit: Edit,
}

/// Gives `None` where it finds no place.
#[derive(Clone, Copy)]
enum Edit {
    Fixed(FixedEdit),
    Made(MadeEdit),
}

type FixedEdit = fn(&mut Draft) -> Option<()>;
/// One that is made at run time, and carries data.
pub(crate) type MadeEdit = &'static (dyn Fn(&mut Draft) -> Option<()> + Sync + RefUnwindSafe);

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Fault {
    /// An edit that breaks `rule`.
    pub(crate) const fn new(
        name: &'static str,
        scenario: &'static str,
        rule: &'static RuleDef,
        edit: FixedEdit,
    ) -> Self {
        Self {
            name,
            scenario,
            rule: Some(rule),
            description: rule.summary,
            anywhere: false,
            wire: None,
            edit: Edit::Fixed(edit),
        }
    }

    /// An edit that breaks no rule.
    pub(crate) const fn legal(
        name: &'static str,
        scenario: &'static str,
        description: &'static str,
        edit: FixedEdit,
    ) -> Self {
        Self { name, scenario, rule: None, description, anywhere: false, wire: None, edit: Edit::Fixed(edit) }
    }

    pub(crate) const fn only_on(self, wire: Wire) -> Self {
        Self { wire: Some(wire), ..self }
    }

    pub(crate) const fn anywhere(self) -> Self {
        Self { anywhere: true, ..self }
    }

    /// The same fault, with another edit.
    pub(crate) const fn made_by(self, edit: MadeEdit) -> Self {
        Self { edit: Edit::Made(edit), ..self }
    }

    /// Puts it in `draft`. `None` if it finds no place.
    pub(crate) fn apply(&self, draft: &mut Draft) -> Option<()> {
        match self.edit {
            Edit::Fixed(edit) => edit(draft),
            Edit::Made(edit) => edit(draft),
        }
    }
}
