//! Every rule, with those that only a live run can see broken.

pub(crate) mod gateway;
pub(crate) mod live;

use std::sync::LazyLock;

use crate::dialect::Dialect;
use crate::model::{Rule, RuleDef};
use crate::wire::http;
use crate::wire::sse::rules as framing;

impl Rule {
    /// Every rule.
    pub fn all() -> &'static [Self] {
        static CATALOGUE: LazyLock<Vec<Rule>> = LazyLock::new(|| {
            let entry = |def: &RuleDef, id, severity, source| Rule {
                id,
                severity,
                source,
                evidence: def.evidence,
                summary: def.summary,
                why: def.why,
                fix: def.fix,
            };
            let shared = [
                (framing::RULES, "WHATWG HTML, \"Server-sent events\""),
                (http::RULES, "RFC 9110, RFC 9112 and WHATWG HTML"),
                (http::LIVE_RULES, "RFC 9110, RFC 9112 and WHATWG HTML"),
                (live::RULES, "the request parameters of the dialect's API"),
                (gateway::RULES, "what the scripted upstream sent"),
            ];
            let mut rules = Vec::new();
            for (defs, source) in shared {
                rules.extend(defs.iter().map(|def| entry(def, def.name.to_owned(), def.severity, source)));
            }
            for dialect in Dialect::all() {
                let spec = dialect.spec();
                rules.extend(spec.rules().map(|def| entry(def, def.id(dialect), spec.severity(def), spec.source)));
            }
            rules
        });
        &CATALOGUE
    }

    /// The rule with this id.
    pub fn find(id: &str) -> Option<&'static Self> {
        Self::all().iter().find(|rule| rule.id == id)
    }
}
