//! The rules of one dialect, and how much each matters there.

use crate::model::{Failure, Finding, RuleDef, Severity};

pub(crate) struct Rulebook {
    /// The dialect's id.
    pub(crate) prefix: &'static str,
    /// Without the rules that are the same in every dialect.
    pub(crate) rules: Vec<&'static RuleDef>,
    /// Rules that this dialect's own readers make more or less severe.
    pub(crate) severities: &'static [(&'static RuleDef, Severity)],
    /// Rules on which its reader contract gives up, though other dialects' readers go on.
    pub(crate) fatal: &'static [(&'static RuleDef, Failure)],
}

impl Rulebook {
    pub(crate) fn has(&self, rule: &RuleDef) -> bool {
        rule.is_shared() || self.rules.contains(&rule)
    }

    pub(crate) fn severity(&self, rule: &RuleDef) -> Severity {
        self.severities.iter().find(|(own, _)| *own == rule).map_or(rule.severity, |(_, severity)| *severity)
    }

    /// Why a reader of the dialect gives up on a stream that breaks `rule`, if it must.
    pub(crate) fn failure(&self, rule: &RuleDef) -> Option<Failure> {
        self.fatal.iter().find(|(own, _)| *own == rule).map(|(_, failure)| *failure)
    }

    /// A finding with no place in the stream.
    pub(crate) fn finding(&self, rule: &RuleDef, message: String) -> Finding {
        // Tests and fuzz targets stop here. A user still gets the finding.
        debug_assert!(self.has(rule), "{} does not list the rule `{}`", self.prefix, rule.name);
        Finding::new(rule.id(self.prefix), self.severity(rule), message)
    }
}
