//! Making the schema of a non-streamed body from that of the dialect's events, so that the two cannot drift apart.

use serde_json::Value;

use super::schema::tag_member;
use crate::model::RuleDef;
use crate::turn::rules::envelope::{MEMBER_INVALID, MEMBER_MISSING, METADATA_INVALID, METADATA_MISSING};

/// The variant of `union` that has this tag.
pub(super) fn variant<'a>(union: &'a mut Value, tag: &str) -> &'a mut Value {
    let has_tag =
        |variant: &Value| tag_member(variant).is_some_and(|member| variant["properties"][member]["const"] == tag);
    variants(union).find(|variant| has_tag(variant)).expect("a test makes every schema")
}

pub(super) fn variants(union: &mut Value) -> impl Iterator<Item = &mut Value> {
    union["oneOf"].as_array_mut().into_iter().flatten()
}

/// Makes a departure in `member` a warning, because only readers of a stream depend on it.
pub(super) fn relax(member: &mut Value) {
    name_rules(member, &METADATA_MISSING, &METADATA_INVALID);
}

/// Makes a departure in `member` an error, because no delta follows to bring its content.
pub(super) fn require(member: &mut Value) {
    name_rules(member, &MEMBER_MISSING, &MEMBER_INVALID);
}

fn name_rules(member: &mut Value, when_missing: &RuleDef, when_invalid: &RuleDef) {
    member["x-missing"] = when_missing.name.into();
    member["x-invalid"] = when_invalid.name.into();
}
