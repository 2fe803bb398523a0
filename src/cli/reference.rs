//! The reference of the formats, written from their schemas.

use serde_json::{Value, json};

use crate::report::render::markdown;

const INTRODUCTION: &str = "# Formats

`streamcert schema --reference` generates this page, and `spec/` has the JSON Schemas. A member that is not
required may be absent. Later releases may add members.

";

/// `formats` are the names, each with its schema.
pub(super) fn of_formats<'a>(formats: impl Iterator<Item = (&'a str, Value)>) -> String {
    let mut page = INTRODUCTION.to_owned();
    let mut seen = Vec::new();
    for (name, schema) in formats {
        page += &format!("## {name}\n\n{}", describe(&schema));
        for (inner, definition) in schema["$defs"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(inner, _)| *inner != "Transcript" && !is_helper(inner))
        {
            if !seen.contains(inner) {
                seen.push(inner.clone());
                page += &format!("### {inner}\n\n{}", describe(definition));
            }
        }
    }
    page.trim_end().to_owned() + "\n"
}

/// Whether a definition only says that a value may also be a list of such values.
fn is_helper(name: &str) -> bool {
    name.starts_with("OneOrMany")
}

/// A schema's description, and a table of its members or its variants.
fn describe(schema: &Value) -> String {
    let about = |schema: &Value| schema["description"].as_str().unwrap_or_default().replace('\n', " ");
    let required =
        |name: &String| schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
    let members = schema["properties"].as_object().into_iter().flatten();
    let members = members.map(|(name, member)| {
        vec![format!("`{name}`{}", if required(name) { " (required)" } else { "" }), kind(member), about(member)]
    });
    let variants = ["oneOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let tables = markdown::table(&["member", "type", "meaning"], members)
        + &markdown::table(&["one of", "meaning"], variants.map(|variant| vec![kind(variant), about(variant)]));
    let description = about(schema);
    if description.is_empty() { tables } else { format!("{description}\n\n{tables}") }
}

fn kind(schema: &Value) -> String {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
        if is_helper(name) { "one, or a list".to_owned() } else { format!("[{name}](#{})", name.to_lowercase()) }
    } else if let Some(constant) = schema.get("const") {
        format!("`{constant}`")
    } else if let Some(members) = schema["properties"].as_object() {
        format!(
            "{{{}}}",
            members.iter().map(|(name, member)| format!("`{name}`: {}", kind(member))).collect::<Vec<_>>().join(", ")
        )
    } else if let Some(items) = schema.get("items") {
        format!("list of {}", kind(items))
    } else {
        let names = list("type").chain([&schema["type"]]).filter_map(Value::as_str).map(str::to_owned);
        let names: Vec<_> =
            names.chain(list("anyOf").map(kind)).filter(|name| name != "any" && name != "null").collect();
        if names.is_empty() { "any".to_owned() } else { names.join(" or ") }
    }
}
