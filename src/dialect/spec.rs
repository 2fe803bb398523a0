//! What a dialect declares.

use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use enumset::EnumSet;
use schemars::Schema;
use serde_json::Value;

use super::{api, openai_chat, schema};
use crate::draft::Draft;
use crate::draft::errors::ErrorStyle;
use crate::draft::fault::Fault;
use crate::json::Json;
use crate::json::shape::Shape;
use crate::model::scenario::{Feature, Scenario};
use crate::model::{Failure, RuleDef, Severity};
use crate::turn::Turn;
use crate::turn::grammar::Naming;
use crate::wire::Wire;
use crate::wire::sse::rules as framing;

/// Everything that the kit knows of one dialect.
pub(crate) struct Spec {
    pub(crate) id: &'static str,
    /// What its rules rest on.
    pub(crate) source: &'static str,

    pub(crate) wire: Wire,
    pub(crate) schema: fn() -> Schema,
    /// The schema, ready to check with. Without a destructor, so that a static can be built on [`Spec::BASE`].
    pub(crate) compiled: ManuallyDrop<OnceLock<Shape>>,
    pub(crate) naming: Naming,
    /// `[DONE]` ends the stream.
    pub(crate) sentinel: bool,
    /// Its reader contract gives up on what other dialects' readers let pass.
    pub(crate) strict: bool,
    pub(crate) ceilings: Option<Ceilings>,
    /// A response header that it promises, with its value and the rule that its absence breaks.
    pub(crate) header: Option<(&'static str, &'static str, &'static RuleDef)>,
    /// The rule that a last event without its blank line breaks.
    pub(crate) unterminated: &'static RuleDef,
    /// The rules that it has in common with the dialects that it builds on, or that build on it.
    pub(crate) family: &'static [&'static [&'static RuleDef]],
    pub(crate) rules: &'static [&'static [&'static RuleDef]],
    /// Shared rules that this dialect's own readers make more or less severe.
    pub(crate) severities: &'static [(&'static RuleDef, Severity)],
    /// Rules on which its reader contract gives up, though other dialects' readers go on.
    pub(crate) fatal: &'static [(&'static RuleDef, Failure)],
    pub(crate) errors: ErrorStyle,
    pub(crate) reader: Option<fn() -> Box<dyn Reader>>,

    /// How much an event, by its name and data, looks like this dialect's.
    pub(crate) hint: fn(&Spec, &str, Json<'_>) -> Hint,
    /// It adds to another dialect, and only a [`Hint::Mark`] tells the two apart.
    pub(crate) extends: bool,

    pub(crate) carries: EnumSet<Feature>,
    /// Writes the frames, and adds to the expected transcript what only this dialect decides.
    pub(crate) write: fn(&Scenario, &mut Draft),
    pub(crate) faults: &'static [&'static [Fault]],

    pub(crate) api: api::Api,
}

/// Sizes past which a dialect's own reader gives up.
#[derive(Clone, Copy)]
pub(crate) struct Ceilings {
    pub(crate) event: u64,
    pub(crate) stream: u64,
    pub(crate) rule: &'static RuleDef,
}

/// How much one event looks like a dialect's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hint {
    No,
    Faint,
    Likely,
    /// Only this dialect writes it.
    Mark,
}

/// Follows the order of one stream's events and builds its transcript.
pub(crate) trait Reader: Send {
    /// Sees an event before its shape is checked, and says whether to go on with it.
    fn admits(&mut self, _turn: &mut Turn, _name: &str, _json: Json<'_>) -> bool {
        true
    }

    /// Reads one event. Its shape may be wrong, which has been reported: read what is there.
    fn event(&mut self, turn: &mut Turn, json: Json<'_>);

    /// The body has ended, perhaps early.
    fn end(&mut self, _turn: &mut Turn) {}

    /// Whether this event says nothing, and so may follow the terminator.
    fn is_heartbeat(&self, _json: Json<'_>) -> bool {
        false
    }
}

impl Spec {
    /// The defaults that a dialect's declaration starts from.
    #[expect(clippy::declare_interior_mutable_const, reason = "each dialect takes its own empty cell from it")]
    pub(super) const BASE: Self = Self {
        id: "",
        source: "",
        wire: Wire::Sse,
        fatal: &[],
        schema: schema::of::<Value>,
        compiled: ManuallyDrop::new(OnceLock::new()),
        naming: Naming::Unnamed,
        sentinel: false,
        strict: false,
        ceilings: None,
        header: None,
        unterminated: &framing::EVENT_UNTERMINATED,
        family: &[],
        rules: &[],
        severities: &[],
        errors: openai_chat::ERRORS,
        reader: None,
        hint: Self::hint_by_type,
        extends: false,
        carries: EnumSet::new(),
        write: |_, _| {},
        faults: &[],
        api: api::Api::BASE,
    };

    pub(crate) fn shape(&self) -> &Shape {
        self.compiled.get_or_init(|| Shape::compile((self.schema)().as_value()))
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &'static RuleDef> + use<> {
        self.family.iter().chain(self.rules).copied().flatten().copied()
    }

    pub(crate) fn has(&self, rule: &RuleDef) -> bool {
        self.rules().any(|own| std::ptr::eq(own, rule))
    }

    pub(crate) fn severity(&self, rule: &RuleDef) -> Severity {
        self.severities.iter().find(|(own, _)| std::ptr::eq(*own, rule)).map_or(rule.severity, |(_, own)| *own)
    }

    pub(crate) fn carries(&self, feature: Feature) -> bool {
        self.carries.contains(feature)
    }

    /// The hint of a dialect whose events have a `type`.
    pub(super) fn hint_by_type(&self, name: &str, json: Json<'_>) -> Hint {
        let tag = json.tag();
        if tag.is_empty() || !self.shape().knows(&tag) {
            return Hint::No;
        }
        // Every dialect has an `error`, and it takes the right name to tell whose it is.
        let named_so = (self.naming == Naming::ByType) == (name == tag);
        if self.shape().accepts(json) && (tag != "error" || named_so) { Hint::Likely } else { Hint::Faint }
    }
}
