//! Generating a schema from wire types, and the annotations that they use.

use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::turn::rules::envelope::{MEMBER_INVALID, MEMBER_MISSING, METADATA_INVALID, METADATA_MISSING};

/// The schema of what `T` serialises to: a member is required unless it is skipped when `None`.
pub(crate) fn of<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().for_serialize().with(|settings| settings.inline_subschemas = true);
    settings.with_transform(drop_formats).into_generator().into_root_schema_for::<T>()
}

/// Formats such as `uint64` are Rust's, and strict validators refuse what they do not know.
pub(crate) fn drop_formats(schema: &mut Schema) {
    schema.remove("format");
    transform_subschemas(&mut drop_formats, schema);
}

/// Marks a member that carries no content, so that a departure in it is a warning.
pub(super) fn metadata(schema: &mut Schema) {
    schema.insert("x-missing".to_owned(), METADATA_MISSING.name.into());
    schema.insert("x-invalid".to_owned(), METADATA_INVALID.name.into());
}

/// Marks a member that readers do without, but that must be right if it is there.
pub(super) fn expected(schema: &mut Schema) {
    schema.insert("x-missing".to_owned(), METADATA_MISSING.name.into());
}

/// Marks a member that an official reader throws on, inside or in place of one that is marked as metadata.
pub(super) fn needed(schema: &mut Schema) {
    schema.insert("x-missing".to_owned(), MEMBER_MISSING.name.into());
    schema.insert("x-invalid".to_owned(), MEMBER_INVALID.name.into());
}

/// Marks a member that readers do without, unless it is of another type.
pub(super) fn metadata_if_typed(schema: &mut Schema) {
    metadata(schema);
    *schema = schemars::json_schema!({"anyOf": [schema]});
}

/// Marks the members with these names as [`needed`], in each variant of a union that has one.
pub(super) fn needed_in_variants(union: &mut Schema, names: &[&str]) {
    for variant in union.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten() {
        let members = variant["properties"].as_object_mut().into_iter().flatten();
        let named = members.filter(|(name, _)| names.contains(&name.as_str()));
        named.filter_map(|(_, member)| <&mut Schema>::try_from(member).ok()).for_each(needed);
    }
}

/// Lets a union of typed objects grow: any other `type` passes.
pub(super) fn open(schema: &mut Schema) {
    if let Some(variants) = schema.get_mut("oneOf").and_then(Value::as_array_mut) {
        let known: Vec<_> = variants.iter().map(|variant| &variant["properties"]["type"]["const"]).collect();
        let other = json!({
            "description": "A type that was added later. Readers skip it.",
            "type": "object",
            "properties": {"type": {"type": "string", "not": {"enum": known}}},
            "required": ["type"],
        });
        variants.push(other);
    }
}

/// For a dialect whose readers accept an absent member but not a null one.
pub(super) fn optional_is_not_null(schema: &mut Schema) {
    let is_null = |value: &Value| value.is_null() || value == "null";
    for keyword in ["type", "enum"] {
        if let Some(listed) = schema.get_mut(keyword).and_then(Value::as_array_mut) {
            listed.retain(|value| !is_null(value));
        }
    }
    transform_subschemas(&mut optional_is_not_null, schema);
}

/// Marks a member that readers do without, unless it is there and null or of another type.
pub(super) fn metadata_not_null(schema: &mut Schema) {
    metadata(schema);
    optional_is_not_null(schema);
}

/// Transforms one member of wire types that are shared. `path` has its names, and `[]` for items.
pub(super) fn adjust(schema: &mut Schema, path: &[&str], transform: fn(&mut Schema)) {
    // `Tags` makes a schema with references, and reads only the tags in it.
    if schema.get("$ref").is_some() {
        return;
    }
    let step = |name: &&str| if *name == "[]" { "/items".to_owned() } else { format!("/properties/{name}") };
    let pointer: String = path.iter().map(step).collect();
    let member = schema.pointer_mut(&pointer).and_then(|member| <&mut Schema>::try_from(member).ok());
    transform(member.expect("a test makes every schema"));
}
