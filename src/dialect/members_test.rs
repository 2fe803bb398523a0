//! Every member that a reader looks for is in its wire types, and so has its shape checked.
//!
//! The events are made from the schema, so that each variant of each union is among them, with all of its members.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::{Dialect, Reader};
use crate::json::{Json, Tape, lookups};
use crate::model::Limits;
use crate::turn::Turn;

fn variants(schema: &Value) -> Vec<&Value> {
    match schema.get("oneOf").or(schema.get("anyOf")).and_then(Value::as_array) {
        Some(union) => union.iter().flat_map(variants).collect(),
        None => vec![schema],
    }
}

/// Values that fit `schema`, and between them have each of its variants.
fn examples(schema: &Value) -> Vec<Value> {
    variants(schema).into_iter().flat_map(examples_of_variant).filter(|example| !example.is_null()).collect()
}

fn examples_of_variant(schema: &Value) -> Vec<Value> {
    let kind = schema["type"].get(0).unwrap_or(&schema["type"]).as_str();
    match (schema.get("const"), schema["enum"].as_array(), kind) {
        (Some(constant), ..) => vec![constant.clone()],
        (_, Some(values), _) => values.clone(),
        (.., Some("string")) => vec![json!(schema["pattern"].as_str().unwrap_or("a").trim_start_matches('^'))],
        (.., Some("integer" | "number")) => vec![json!(0)],
        (.., Some("boolean")) => vec![json!(false), json!(true)],
        (.., Some("array")) => examples(&schema["items"]).into_iter().map(|item| json!([item])).collect(),
        (.., Some("null")) => Vec::new(),
        _ => objects(schema),
    }
}

/// The object with all its members, and then with each of them in its other forms, or absent.
fn objects(schema: &Value) -> Vec<Value> {
    let members = schema["properties"].as_object().into_iter().flatten();
    let forms: Vec<_> = members.map(|(key, member)| (key, examples(member))).collect();
    let full: Map<_, _> =
        forms.iter().filter_map(|(key, forms)| Some(((*key).clone(), forms.first()?.clone()))).collect();
    let mut all = vec![full.clone()];
    for (key, forms) in forms {
        for form in forms.into_iter().skip(1) {
            let mut other = full.clone();
            other.insert(key.clone(), form);
            all.push(other);
        }
        if !schema["required"].as_array().is_some_and(|required| required.contains(&json!(key))) {
            let mut without = full.clone();
            without.remove(key);
            all.push(without);
        }
    }
    all.into_iter().map(Value::Object).collect()
}

/// Notes the members that `schemas` declare for each object in `value`, by where the object starts.
fn declare<'a>(schemas: &[&'a Value], value: Json<'_>, declared: &mut BTreeMap<usize, BTreeSet<&'a str>>) {
    let has_its_tag =
        |variant: &&Value| variant["properties"]["type"].get("const").is_none_or(|tag| *tag == *value.tag());
    let fitting: Vec<_> = schemas.iter().flat_map(|schema| variants(schema)).filter(has_its_tag).collect();
    let members = fitting.iter().filter_map(|variant| variant["properties"].as_object()).flat_map(Map::keys);
    declared.entry(value.span().start).or_default().extend(members.map(String::as_str));
    for (key, member) in value.members() {
        let key = key.as_str().unwrap();
        declare(&fitting.iter().map(|variant| &variant["properties"][&*key]).collect::<Vec<_>>(), member, declared);
    }
    for item in value.items() {
        declare(&fitting.iter().map(|variant| &variant["items"]).collect::<Vec<_>>(), item, declared);
    }
}

/// Members that a reader follows in whichever variant has them, those of later types too.
const OF_ANY_VARIANT: [&str; 2] = ["call_id", "item_id"];

/// What a reader looks for that the dialect's wire types do not have, each with the type of the event.
fn undeclared(dialect: Dialect, new_reader: &dyn Fn() -> Box<dyn Reader>) -> BTreeSet<String> {
    let schema = dialect.schema();
    let mut found = BTreeSet::new();
    for example in examples(&schema) {
        let text = example.to_string();
        let mut tape = Tape::default();
        let event = tape.parse(&text, Limits::default().depth).unwrap();
        let mut declared = BTreeMap::new();
        declare(&[&schema], event, &mut declared);

        let mut reader = new_reader();
        let mut turn = dialect.new_turn(Limits::default());
        // The second time, the reader is in the state that the first has left.
        let looked_for = lookups::of(|| (0..2).for_each(|_| reader.read(&mut turn, event)));
        for lookup in looked_for {
            let Some(members) = declared.get(&lookup.object) else { continue };
            // An object of a type that was added later has no shape to be held to.
            let is_of_later_type = text[lookup.object..].starts_with(r#"{"type":"a"}"#);
            if !members.contains(&*lookup.key) && !is_of_later_type && !OF_ANY_VARIANT.contains(&&*lookup.key) {
                found.insert(format!("{}: {}", event.tag(), lookup.key));
            }
        }
    }
    found
}

#[test]
fn readers_look_only_at_members_of_their_wire_types() {
    let found: BTreeMap<_, _> = Dialect::all()
        .filter_map(|dialect| Some((dialect.id(), undeclared(dialect, dialect.spec().reader?))))
        .filter(|(_, members)| !members.is_empty())
        .collect();
    assert_eq!(found, BTreeMap::new());
}

#[test]
fn a_reader_that_looks_further_is_found() {
    struct Curious;
    impl Reader for Curious {
        fn read(&mut self, _: &mut Turn, event: Json<'_>) {
            if let Some(delta) = event.get("delta").filter(|delta| delta.tag() == "text_delta") {
                delta.pick(["text", "thinking"]);
            }
        }
    }
    let found = undeclared("anthropic".parse().unwrap(), &|| Box::new(Curious));
    assert!(
        found.contains("content_block_delta: thinking") && !found.contains("content_block_delta: text"),
        "{found:?}"
    );
}
