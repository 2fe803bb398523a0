//! The dialects that this process knows: the built-in ones, and any that are added while it runs.

use std::sync::{LazyLock, OnceLock, PoisonError, RwLock};

use super::spec::Spec;
use super::{
    Dialect, ag_ui, alepha, alia, anthropic, bedrock, bedrock_anthropic, gemini, gemini_interactions, nxgt, ollama,
    open_responses, openai_chat, openai_responses, sse, vercel_ui, workers_ai,
};
use crate::json::shape::Shape;
use crate::model::Rule;
use crate::turn::Rulebook;

static BUILT_IN: [Spec; 16] = [
    sse::SPEC,
    openai_chat::SPEC,
    alia::SPEC,
    nxgt::SPEC,
    alepha::SPEC,
    anthropic::SPEC,
    workers_ai::SPEC,
    openai_responses::SPEC,
    open_responses::SPEC,
    gemini::SPEC,
    gemini_interactions::SPEC,
    vercel_ui::SPEC,
    ag_ui::SPEC,
    ollama::SPEC,
    bedrock::SPEC,
    bedrock_anthropic::SPEC,
];

/// These came after dialect files did. So a user's file may have one of their ids, and then stands in its place.
const YIELDING: [&str; 3] = [open_responses::SPEC.id, gemini_interactions::SPEC.id, bedrock_anthropic::SPEC.id];

pub(super) static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let registry = Registry::default();
    for spec in BUILT_IN.iter().cloned() {
        registry.add(spec).expect("each built-in dialect has an id of its own");
    }
    registry
});

#[derive(Default)]
pub(super) struct Registry(RwLock<Vec<Dialect>>);

/// A dialect's declaration, and what is worked out from it on first use.
pub(super) struct Registered {
    pub(super) spec: Spec,
    pub(super) shape: OnceLock<Shape>,
    pub(super) non_streamed_shape: OnceLock<Shape>,
    pub(super) rulebook: OnceLock<Rulebook>,
    pub(super) catalogue: OnceLock<Vec<Rule>>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is already a dialect `{0}`")]
pub(super) struct IdTaken(&'static str);

impl Registry {
    /// Adds a dialect for the rest of the process, which is what lets a [`Dialect`] be copied freely.
    pub(super) fn add(&self, spec: Spec) -> Result<Dialect, IdTaken> {
        let mut dialects = self.0.write().unwrap_or_else(PoisonError::into_inner);
        dialects.retain(|known| known.id() != spec.id || known.is_declared() || !YIELDING.contains(&spec.id));
        if dialects.iter().any(|dialect| dialect.id() == spec.id) {
            return Err(IdTaken(spec.id));
        }
        let registered = Registered {
            spec,
            shape: OnceLock::new(),
            non_streamed_shape: OnceLock::new(),
            rulebook: OnceLock::new(),
            catalogue: OnceLock::new(),
        };
        let dialect = Dialect(Box::leak(Box::new(registered)));
        dialects.push(dialect);
        Ok(dialect)
    }

    pub(super) fn all(&self) -> Vec<Dialect> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::scenario::Scenario;

    #[test]
    fn a_dialect_made_at_run_time_has_rules_faults_and_drafts_of_its_own() {
        let greeting = String::from("made at run time");
        let write = Box::leak(Box::new(move |_: &Scenario, draft: &mut crate::draft::Draft| draft.push(&greeting)));
        let schema = &|| Some(Dialect::built_in(&gemini::SPEC).wire_schema());
        let registry = Registry::default();
        let added = registry.add(Spec { id: "acme", write, schema, ..gemini::SPEC }).unwrap();

        assert_eq!(registry.all(), [added]);
        assert!(added.rules().iter().any(|rule| rule.id == "acme/truncated"));
        assert!(added.faults().any(|fault| fault.name == "cut-in-data"));
        assert_eq!(added.draft(&Scenario::default()).frames[0].data.to_string(), "\"made at run time\"");
        assert_eq!(registry.add(Spec { id: "acme", ..sse::SPEC }), Err(IdTaken("acme")));
    }
}
