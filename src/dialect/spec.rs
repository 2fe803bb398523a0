//! What a dialect declares.

use std::panic::RefUnwindSafe;
use std::path::PathBuf;

use enumset::EnumSet;
use serde_json::{Value, json};

use super::api::Api;
use super::reader::Reader;
use super::standard::Standard;
use super::tags::TaggedUnion;
use super::{Dialect, openai_chat};
use crate::draft::Draft;
use crate::draft::errors::ErrorStyle;
use crate::draft::fault::Fault;
use crate::json::Json;
use crate::model::scenario::{Feature, Scenario};
use crate::model::{Failure, RuleDef, Severity};
use crate::turn::grammar::Grammar;
use crate::wire::Wire;
use crate::wire::framing::Framing;

// These are closures, and not function pointers, so that a dialect that is made at run time can carry data in them.
type MakeSchema = &'static (dyn Fn() -> Option<Value> + Sync + RefUnwindSafe);
type MakeReader = &'static (dyn Fn() -> Box<dyn Reader> + Sync + RefUnwindSafe);
type GiveHint = &'static (dyn Fn(Dialect, Option<&str>, Json<'_>) -> Hint + Sync + RefUnwindSafe);
type Write = &'static (dyn Fn(&Scenario, &mut Draft) + Sync + RefUnwindSafe);

/// Everything that the kit knows of one dialect.
#[derive(Clone, Copy)]
pub(crate) struct Spec {
    pub(crate) id: &'static str,
    /// What its rules rest on.
    pub(crate) source: &'static str,
    /// The specification that it holds streams to. Then `source` is only for the rules that cite no clause of it.
    pub(crate) standard: Option<&'static Standard>,
    /// It is used only when the user names it.
    pub(crate) is_opt_in: bool,
    pub(crate) wire: Wire,
    /// The legal framings that one of its own readers cannot read, as the reader matrix shows.
    pub(crate) unreadable: EnumSet<Framing>,
    /// That reader, where the dialect has only one.
    pub(crate) only_reader: Option<OnlyReader>,
    /// The comment that its server opens every stream with.
    pub(crate) opening_comment: Option<&'static str>,

    /// The schema of its wire types, unless this build embeds it.
    pub(crate) schema: MakeSchema,
    /// Each wire type that its reader has `Tags` for.
    pub(crate) unions: &'static [TaggedUnion],
    pub(crate) grammar: Grammar,
    /// `None` if its data is any text, and means nothing more.
    pub(crate) reader: Option<MakeReader>,
    /// Its own rules, beyond those that its schema and its grammar bring.
    pub(crate) rules: &'static [&'static [&'static RuleDef]],
    /// Rules that this dialect's own readers make more or less severe.
    pub(crate) severities: &'static [(&'static RuleDef, Severity)],
    /// Rules on which its reader contract gives up, though other dialects' readers go on.
    pub(crate) fatal: &'static [(&'static RuleDef, Failure)],
    pub(crate) ceilings: Option<Ceilings>,
    pub(crate) header: Option<PromisedHeader>,
    /// The rule that a last message without its end breaks, in place of the wire's.
    pub(crate) unterminated: Option<&'static RuleDef>,
    pub(crate) errors: ErrorStyle,
    /// The named event that carries its reasoning. A reader may pass it on, or give its text as reasoning.
    pub(crate) reasoning_event: Option<&'static str>,

    /// How much an event, by its name and data, looks like this dialect's.
    pub(crate) hint: GiveHint,
    /// If it adds to another dialect, only a [`Hint::Certain`] tells the two apart. Each such event has one of these texts.
    pub(crate) telltales: &'static [&'static str],

    pub(crate) carries: EnumSet<Feature>,
    /// Writes the frames, and adds to the expected transcript what only this dialect decides.
    pub(crate) write: Write,
    pub(crate) faults: &'static [&'static [Fault]],

    pub(crate) api: Api,
    /// `None` in a built-in dialect.
    pub(crate) file: Option<FromFile>,
}

/// The id of the request in generated events, until the response is served to one that has its own.
pub(crate) const GENERATED_REQUEST_ID: &str = "request-1";

/// What only a dialect that a file declares has.
#[derive(Clone, Copy)]
pub(crate) struct FromFile {
    /// `None` if it was given as text.
    pub(crate) path: Option<&'static str>,
    /// The files that its events' schemas were read from.
    pub(crate) schema_files: &'static [PathBuf],
    /// The same for two files that declare the same.
    pub(crate) fingerprint: &'static str,
    /// The schema of its events. That of its wire types is only its base's.
    pub(crate) schema: &'static Value,
    /// The shared faults that would not break their rules in it.
    pub(crate) inapplicable_faults: &'static [&'static str],
    /// Where a request has the id that each event repeats, as a JSON pointer.
    pub(crate) request_id_at: Option<&'static str>,
    /// Why a draft is not a stream that the file allows, if it is not.
    pub(crate) misfit: &'static (dyn Fn(&Draft) -> Option<String> + Sync + RefUnwindSafe),
}

/// The one reader of a system that has no package to measure, as its source shows it.
#[derive(Clone, Copy)]
pub(crate) struct OnlyReader {
    pub(crate) name: &'static str,
    /// The warnings that it throws on, or loses part of the answer to.
    pub(crate) breaks_on: &'static [&'static RuleDef],
}

/// A response header that a dialect promises.
#[derive(Clone, Copy)]
pub(crate) struct PromisedHeader {
    pub(crate) name: &'static str,
    pub(crate) value: &'static str,
    /// The rule that its absence breaks.
    pub(crate) rule: &'static RuleDef,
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
    Certain,
}

impl Spec {
    /// The defaults that a dialect's declaration starts from.
    pub(super) const BASE: Self = Self {
        id: "",
        source: "",
        standard: None,
        is_opt_in: false,
        wire: Wire::Sse,
        unreadable: EnumSet::new(),
        only_reader: None,
        opening_comment: None,
        schema: &|| Some(json!({})),
        unions: &[],
        grammar: Grammar::PLAIN,
        reader: None,
        rules: &[],
        severities: &[],
        fatal: &[],
        ceilings: None,
        header: None,
        unterminated: None,
        errors: openai_chat::ERRORS,
        reasoning_event: None,
        hint: &Dialect::hint_by_tag,
        telltales: &[],
        carries: EnumSet::new(),
        write: &|_, _| {},
        faults: &[],
        api: Api::BASE,
        file: None,
    };

    pub(crate) fn carries(&self, feature: Feature) -> bool {
        self.carries.contains(feature)
    }
}
