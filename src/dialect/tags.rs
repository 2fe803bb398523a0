//! Telling which variant of a wire type a value is, so that a reader can name no tag that the wire types lack.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use strum::{IntoDiscriminant, VariantArray};

use super::{Dialect, embedded};
use crate::draft::Frame;
use crate::json::Json;

/// The file in `spec/` that has [`all`].
pub(crate) const FILE: &str = "tags.json";

/// A wire type with [`Tags`]. Its dialect lists it, so that its tags are written to `spec/`.
#[derive(Clone, Copy)]
pub(crate) struct TaggedUnion {
    id: fn() -> Cow<'static, str>,
    tags: fn() -> Option<TagNames>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TagNames {
    /// The member that holds the tag.
    member: String,
    /// In the order of the variants.
    pub(crate) tags: Vec<String>,
}

pub(super) const fn union<Union: JsonSchema>() -> TaggedUnion {
    TaggedUnion { id: Union::schema_id, tags: || embedded::generated(tags_in_schema::<Union>) }
}

fn tags_in_schema<Union: JsonSchema>() -> TagNames {
    let schema = Union::json_schema(&mut SchemaSettings::draft2020_12().for_serialize().into_generator());
    let variants = &schema.as_value()["oneOf"];
    let member = super::schema::tag_member(&variants[0]).expect("the union is tagged");
    let variants = variants.as_array().into_iter().flatten();
    let tags = variants.filter_map(|variant| variant["properties"][member]["const"].as_str());
    TagNames { member: member.to_owned(), tags: tags.map(str::to_owned).collect() }
}

impl TaggedUnion {
    fn listed() -> impl Iterator<Item = &'static Self> {
        Dialect::all().flat_map(|dialect| dialect.spec().unions)
    }

    pub(crate) fn tags(&self) -> TagNames {
        static EMBEDDED: LazyLock<BTreeMap<String, TagNames>> = LazyLock::new(|| embedded::file(FILE));
        (self.tags)().unwrap_or_else(|| EMBEDDED[&*(self.id)()].clone())
    }
}

/// The tags of every union, by the path of its type.
pub(crate) fn all() -> BTreeMap<Cow<'static, str>, TagNames> {
    TaggedUnion::listed().map(|union| ((union.id)(), union.tags())).collect()
}

/// The tag of each variant of the enum `Union`, as its schema has them.
pub(super) struct Tags<Union: IntoDiscriminant>(LazyLock<Table<Union::Discriminant>>);

struct Table<Variant> {
    /// The member that holds the tag.
    member: String,
    variants: Vec<(String, Variant)>,
}

impl<Union> Tags<Union>
where
    Union: JsonSchema + IntoDiscriminant<Discriminant: Copy + VariantArray>,
{
    pub(super) const fn new() -> Self {
        Self(LazyLock::new(Self::table))
    }

    /// `None` for a type that was added later, or no type at all.
    pub(super) fn of(&self, value: Json<'_>) -> Option<Union::Discriminant> {
        self.named(&value.string(&self.0.member)?)
    }

    /// The same for a frame that is being written.
    pub(super) fn of_frame(&self, frame: &Frame) -> Option<Union::Discriminant> {
        self.named(frame.json()?[&self.0.member].as_str()?)
    }

    fn named(&self, tag: &str) -> Option<Union::Discriminant> {
        self.0.variants.iter().find(|(name, _)| name == tag).map(|(_, variant)| *variant)
    }

    fn table() -> Table<Union::Discriminant> {
        let id = Union::schema_id();
        let listed = TaggedUnion::listed().find(|union| (union.id)() == id);
        let TagNames { member, tags } =
            listed.unwrap_or_else(|| panic!("{id} is not among the `unions` of its dialect")).tags();
        assert_eq!(tags.len(), Union::Discriminant::VARIANTS.len(), "a schema has one tag for each variant, in order");
        Table { member, variants: tags.into_iter().zip(Union::Discriminant::VARIANTS.iter().copied()).collect() }
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;

    use super::*;
    use crate::check::{Checked, Checker};
    use crate::dialect::registry::Registry;
    use crate::dialect::{Dialect, Reader, Spec, schema};
    use crate::model::scenario::Scenario;
    use crate::turn::Turn;
    use crate::turn::grammar::{Grammar, Naming};
    use crate::turn::op::Op;
    use crate::wire::framing::Framing;

    #[derive(Serialize, JsonSchema)]
    #[serde(tag = "event_type", rename_all = "snake_case")]
    enum Event {
        Step { r#type: String },
        Done,
    }

    struct Steps;

    impl Reader for Steps {
        fn read(&mut self, turn: &mut Turn, event: Json<'_>) {
            if event.string("event_type").as_deref() == Some("done") {
                turn.apply(Op::End);
            }
        }
    }

    fn check(dialect: Dialect, body: &str) -> Checked {
        let mut checker = Checker::new(dialect);
        checker.feed(body.as_bytes());
        checker.finish()
    }

    #[test]
    fn a_dialect_may_tag_its_events_by_another_member() {
        let spec = Spec {
            id: "acme",
            schema: &schema::of::<Event>,
            grammar: Grammar { tag: "event_type", naming: Naming::ByTag, ..Grammar::PLAIN },
            reader: Some(&|| Box::new(Steps)),
            write: &|_, draft| {
                draft.push(Event::Step { r#type: "thought".to_owned() });
                draft.push(Event::Done);
            },
            ..Spec::BASE
        };
        let dialect = Registry::default().add(spec).unwrap();
        let draft = dialect.draft(&Scenario::default());
        assert_eq!(tags_in_schema::<Event>().member, "event_type");
        let body = String::from_utf8(draft.encode(Framing::Lf).unwrap().concat()).unwrap();
        assert!(body.starts_with("event: step\n"), "{body}");
        assert_eq!(check(dialect, &body).findings, []);

        let broken = [
            ("event: step", "event: thought", "an event of type `step` has another name"),
            ("\"thought\"", "17", "`type` is a number, not a string"),
            ("\"step\"", "\"leap\"", "`event_type` is not one of the dialect's types"),
        ];
        for (from, to, message) in broken {
            let findings = check(dialect, &body.replace(from, to)).findings;
            assert_eq!(Vec::from_iter(findings.iter().map(|finding| &finding.message)), [message]);
        }
    }
}
