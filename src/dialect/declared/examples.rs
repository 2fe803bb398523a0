//! The files of `examples/dialects/`, which the kit ships.

use std::path::Path;
use std::sync::LazyLock;

use super::{load, spec};
use crate::dialect::Dialect;
use crate::dialect::registry::Registry;

/// The file of a format that is not built in.
pub(crate) struct Example {
    pub(crate) id: &'static str,
    /// What people call the format.
    pub(crate) title: &'static str,
    pub(crate) text: &'static str,
}

macro_rules! example {
    ($id:literal, $title:literal) => {
        Example { id: $id, title: $title, text: include_str!(concat!("../../../examples/dialects/", $id, ".toml")) }
    };
}

impl Example {
    pub(crate) const ALL: &[Self] = &[
        example!("a2a", "A2A 1.0 over JSON-RPC"),
        example!("a2a-0-3", "A2A 0.3 over JSON-RPC"),
        example!("agno", "a run in Agno's AgentOS"),
        example!("ai-sdk-4", "the data stream of AI SDK 4"),
        example!("cohere", "Cohere's v2 chat"),
        example!("langserve", "a chat model in LangServe"),
        example!("openai-completions", "the legacy Completions API"),
    ];

    pub(crate) fn named(id: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|example| example.id == id)
    }

    /// Each with its dialect. These are kept out of the registry, so that a user's file can still have the same id.
    pub(crate) fn with_dialects() -> impl Iterator<Item = (&'static Self, Dialect)> {
        static DIALECTS: LazyLock<Vec<Dialect>> = LazyLock::new(|| {
            let registry = Registry::default();
            let dialect = |example: &Example| {
                let (head, declared) = load::parse(example.text, Path::new("")).ok()?;
                registry.add(spec::of(head, declared, None)).ok()
            };
            Example::ALL.iter().map(|example| dialect(example).expect("a test reads every example")).collect()
        });
        Self::ALL.iter().zip(DIALECTS.iter().copied())
    }
}
