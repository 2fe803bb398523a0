//! JSON Schemas: those that a file gives its events, and the one that is published for the whole dialect.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::LazyLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, Registry, Validator};
use regex_lite::Regex;
use serde_json::{Map, Value, json};

use super::condition::{Condition, MemberSchema, Test};
use super::declaration::{Declaration, Event};
use super::members::Member;
use super::pointer::{Pointer, index_of};
use crate::dialect::Form;
use crate::json::{Json, Kind};
use crate::model::RuleDef;
use crate::turn::Turn;
use crate::turn::rules::envelope::{MEMBER_INVALID, MEMBER_MISSING};

/// A schema that a file gives an event.
pub(super) struct OwnSchema {
    pub(super) source: Value,
    /// `None` if it is written in the dialect's own file.
    pub(super) file: Option<PathBuf>,
    /// Its only state is caches, which a panic leaves sound.
    validator: AssertUnwindSafe<Validator>,
    /// The same with its unions closed, to say what is wrong. `None` if a `$ref` points into a union.
    explainer: AssertUnwindSafe<Option<Validator>>,
}

/// Refuses every document, whichever features of `jsonschema` another crate in the build turns on.
struct Offline;

impl jsonschema::Retrieve for Offline {
    fn retrieve(&self, _: &jsonschema::Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Err("nothing is fetched, so put what a `$ref` names under `$defs`".into())
    }
}

/// `options().with_retriever(Offline)` is generic, and would compile all of `jsonschema` into this crate again. So the
/// references are resolved offline first, which leaves the plain validator nothing to fetch.
fn build(schema: &Value) -> Result<Validator, String> {
    let draft = Draft::default().detect(schema);
    let resource = draft.create_resource_ref(schema);
    let registry = Registry::new().retriever(Offline).draft(draft).retrieve_known_draft_meta_schemas(true);
    let resolved = registry.add(resource.id().unwrap_or("json-schema:///"), resource).and_then(|added| added.prepare());
    resolved.map_err(|error| error.to_string())?;
    jsonschema::validator_for(schema).map_err(|error| error.to_string())
}

/// How a value departs from a schema, in words that leave out the value's own.
struct Objection {
    rule: &'static RuleDef,
    /// Where in the value.
    at: Option<Pointer>,
    how: String,
}

impl OwnSchema {
    pub(super) fn new(source: Value, file: Option<PathBuf>) -> Result<Self, String> {
        let validator = build(&source).map_err(|error| format!("this is no usable JSON Schema: {error}"))?;
        let mut closed = source.clone();
        close_unions(&mut closed, validator.draft());
        let explainer = build(&closed).ok();
        Ok(Self { source, file, validator: AssertUnwindSafe(validator), explainer: AssertUnwindSafe(explainer) })
    }

    /// How `data` departs from it.
    pub(super) fn objection(&self, data: &Value) -> Option<String> {
        self.first_objection(data).map(|objection| objection.how)
    }

    /// Reports the first departure of `data`.
    pub(super) fn check(&self, turn: &mut Turn, kind: &str, data: Json<'_>) {
        let Some(Objection { rule, at, how }) = self.first_objection(&data.to_value()) else { return };
        let at = at.and_then(|pointer| pointer.find(data));
        turn.flag(rule, at.unwrap_or(data), format_args!("`{kind}` breaks its schema {how}"));
    }

    fn first_objection(&self, data: &Value) -> Option<Objection> {
        if self.validator.is_valid(data) {
            return None;
        }
        let Some(error) = self.explainer.as_ref().and_then(|explainer| explainer.validate(data).err()) else {
            return Some(Objection { rule: &MEMBER_INVALID, at: None, how: "as a whole".to_owned() });
        };
        let is_missing = matches!(error.kind(), ValidationErrorKind::Required { .. });
        let keyword = error.schema_path().to_string();
        let how = match CLOSED_UNION.find(&keyword) {
            Some(union) => format!("at `#{}`: the value does not fit its alternatives", &keyword[..union.start()]),
            None => format!("at `{keyword}`: {:.200}", error.masked_with("the value").to_string()),
        };
        Some(Objection {
            rule: if is_missing { &MEMBER_MISSING } else { &MEMBER_INVALID },
            at: Pointer::try_from(error.instance_path().to_string()).ok(),
            how,
        })
    }
}

/// How the path of a keyword ends that [`close_unions`] wrote.
static CLOSED_UNION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"/allOf/\d+/(else|not)$").expect("a fixed pattern"));

/// Rewrites each `oneOf` and `anyOf` as a condition with the same meaning, which fails without saying why.
///
/// The error of a union holds the errors of all its alternatives. In a recursive schema their number is exponential.
fn close_unions(schema: &mut Value, draft: Draft) {
    if let Some(items) = schema.as_array_mut() {
        return items.iter_mut().for_each(|item| close_unions(item, draft));
    }
    let Some(keywords) = schema.as_object_mut() else { return };
    for (keyword, inner) in keywords.iter_mut() {
        match (keyword.as_str(), inner) {
            ("const" | "enum", _) => {}
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(|inner| close_unions(inner, draft));
            }
            (_, inner) => close_unions(inner, draft),
        }
    }
    for union in ["oneOf", "anyOf"] {
        let Some(alternatives) = keywords.get_mut(union).filter(|list| list.is_array()).map(Value::take) else {
            continue;
        };
        keywords.remove(union);
        let condition = match draft {
            Draft::Draft4 | Draft::Draft6 => json!({"not": {"not": {union: alternatives}}}),
            // Unlike `not`, `if` tells `unevaluatedProperties` what it has seen.
            _ => json!({"if": {union: alternatives}, "else": false}),
        };
        if let Value::Array(all) = keywords.entry("allOf").or_insert(json!([])) {
            all.push(condition);
        }
    }
}

/// The schema of one event's data. Where only its name tells an event's kind, that of any listed event.
pub(super) fn published(declared: &Declaration) -> Value {
    let with_data = || declared.events.iter().filter(|event| event.form() != Form::Absent);
    let definitions: Map<_, _> = with_data().map(|event| (event.kind.clone(), of_event(event))).collect();
    let mut schema = json!({"$schema": "https://json-schema.org/draft/2020-12/schema"});
    if declared.looks_into_data() {
        let known: Vec<_> = with_data().filter_map(|event| Some((condition(declared, event)?, event))).collect();
        let mut all: Vec<_> = known.iter().map(|(is_it, event)| json!({"if": is_it, "then": refer(event)})).collect();
        if let Some(base) = declared.base {
            let is_listed = Vec::from_iter(known.iter().map(|(is_it, _)| is_it.clone()).chain([false.into()]));
            all.push(json!({"if": {"anyOf": is_listed}, "else": base.schema()}));
        }
        all.push(true.into());
        schema["allOf"] = all.into();
    } else {
        let any = with_data().map(refer).chain(declared.base.map(|base| base.schema()));
        schema["anyOf"] = Vec::from_iter(any.chain([false.into()])).into();
    }
    schema["$defs"] = definitions.into();
    schema
}

fn refer(event: &Event) -> Value {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(byte);
    let step = event.kind.replace('~', "~0").replace('/', "~1");
    let encoded: String = step
        .bytes()
        .map(|byte| if is_plain(&byte) { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect();
    json!({"$ref": format!("#/$defs/{encoded}")})
}

/// What the data has that shows it to be of this kind.
fn condition(declared: &Declaration, event: &Event) -> Option<Value> {
    match &event.says.when {
        Some(Condition::Member(when)) => Some(nest(when.steps(), json!({"not": {"enum": [null, false]}}), true)),
        Some(Condition::Values(tests)) => {
            let of_test = |test: &Test| {
                let MemberSchema { schema, is_required } = test.member_schema();
                nest(test.pointer.steps(), schema, is_required)
            };
            Some(json!({"allOf": Vec::from_iter(tests.iter().map(of_test))}))
        }
        None => Some(nest(declared.tag.as_ref()?.steps(), json!({"const": event.kind}), true)),
    }
}

fn of_event(event: &Event) -> Value {
    let mut all: Vec<_> = event.members.iter().map(of_member).collect();
    if let Some(own) = &event.schema {
        let mut own = own.source.clone();
        // As a document of its own, it keeps the meaning of its `#`.
        if let Some(keywords) = own.as_object_mut() {
            let name: String = event.kind.bytes().map(|byte| format!("{byte:02x}")).collect();
            keywords.entry("$id").or_insert(format!("urn:streamcert:event:{name}").into());
        }
        all.push(own);
    }
    if all.is_empty() { true.into() } else { json!({"allOf": all}) }
}

fn of_member(member: &Member) -> Value {
    let kinds = if member.is_required { member.kinds - Kind::Null } else { member.kinds | Kind::Null };
    nest(member.pointer.steps(), json!({"type": Vec::from_iter(kinds.iter().map(Kind::name))}), member.is_required)
}

/// The schema of a value that has one that fits `innermost` at the end of `steps`.
fn nest(steps: &[String], innermost: Value, is_required: bool) -> Value {
    let Some((step, rest)) = steps.split_first() else { return innermost };
    let inner = nest(rest, innermost, is_required);
    let mut schema = json!({"properties": {step: inner}});
    if is_required {
        schema["type"] = "object".into();
        schema["required"] = json!([step]);
    }
    if let Some(index) = index_of(step) {
        let mut items = vec![Value::Bool(true); index];
        items.push(inner);
        schema["prefixItems"] = items.into();
        if is_required {
            schema["type"] = json!(["object", "array"]);
            schema["minItems"] = (index + 1).into();
        }
    }
    schema
}
