//! Generating a schema from wire types, and the annotations that they use.

use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use super::embedded;
use crate::json::USUAL_TAG;
use crate::turn::rules::envelope::{MEMBER_INVALID, MEMBER_MISSING, METADATA_INVALID, METADATA_MISSING};

/// The schema of a dialect whose events are `T`, unless this build [embeds](embedded) it.
pub(crate) fn of<T: JsonSchema>() -> Option<Value> {
    embedded::generated(|| generate::<T>().to_value())
}

/// The schema of what `T` serialises to: a member is required unless it is skipped when `None`.
pub(super) fn generate<T: JsonSchema>() -> Schema {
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
    strict_if_present(schema);
}

/// Marks a member that an official reader throws on if it is there and wrong.
pub(super) fn strict_if_present(schema: &mut Schema) {
    schema.insert("x-invalid".to_owned(), MEMBER_INVALID.name.into());
}

/// Marks a member that readers do without, unless it is of another type.
pub(super) fn metadata_if_typed(schema: &mut Schema) {
    metadata(schema);
    *schema = schemars::json_schema!({"anyOf": [schema]});
}

/// Marks the members with these names as [`needed`], in each variant of a union that has one.
pub(super) fn needed_in_variants(union: &mut Schema, names: &[&str]) {
    for name in names {
        adjust_in_variants(union, &[name], needed);
    }
}

/// Lets a tagged union grow: any other tag passes.
pub(super) fn open(schema: &mut Schema) {
    if let Some(variants) = schema.get_mut("oneOf").and_then(Value::as_array_mut) {
        let tag = variants.first().and_then(tag_member).unwrap_or(USUAL_TAG).to_owned();
        let known: Vec<_> = variants.iter().map(|variant| &variant["properties"][&tag]["const"]).collect();
        let other = json!({
            "description": "A type that was added later. Readers skip it.",
            "type": "object",
            "properties": {&tag: {"type": "string", "not": {"enum": known}}},
            "required": [tag],
        });
        variants.push(other);
    }
}

/// The member in which a variant of a union has its tag.
pub(super) fn tag_member(variant: &Value) -> Option<&str> {
    let mut members = variant["properties"].as_object().into_iter().flatten();
    members.find(|(_, member)| member["const"].is_string()).map(|(name, _)| name.as_str())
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
    transform(member(schema.pointer_mut(&pointer(path))).expect("a test makes every schema"));
}

/// The same, in each variant of a union that has the member.
pub(super) fn adjust_in_variants(union: &mut Schema, path: &[&str], transform: fn(&mut Schema)) {
    let pointer = pointer(path);
    let variants = union.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten();
    variants.filter_map(|variant| member(variant.pointer_mut(&pointer))).for_each(transform);
}

fn pointer(path: &[&str]) -> String {
    let step = |name: &&str| if *name == "[]" { "/items".to_owned() } else { format!("/properties/{name}") };
    path.iter().map(step).collect()
}

fn member(value: Option<&mut Value>) -> Option<&mut Schema> {
    value?.try_into().ok()
}
