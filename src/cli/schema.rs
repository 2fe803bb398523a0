//! `streamcert schema`, which also generates `spec/` and the reference of the formats.

use std::path::PathBuf;

use anyhow::Context;
use schemars::{Schema, schema_for};
use serde_json::{Value, json};

use super::config::Config;
use super::files;
use super::output::print;
use crate::dialect::Dialect;
use crate::model::{Rule, Transcript};
use crate::report::Report;
use crate::report::baseline::Baseline;
use crate::report::render::markdown;
use crate::report::suggest::suggestion;

const INTRODUCTION: &str = "# Formats

`streamcert schema --reference` generates this page, and `spec/` has the JSON Schemas. A member that is not
required may be absent. Later releases may add members.

";

type MakeSchema = fn() -> Schema;

/// The public formats.
const FORMATS: [(&str, MakeSchema); 7] = [
    ("transcript", || schema_for!(Transcript)),
    ("report", || schema_for!(Report)),
    ("fixture", || schema_for!(crate::generate::case::Fixture)),
    ("scenario", || schema_for!(crate::serve::script::ScenarioFile)),
    ("adapter", || schema_for!(crate::adapter::Message)),
    ("config", || schema_for!(Config)),
    ("baseline", || schema_for!(Baseline)),
];

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
pub(super) struct SchemaArgs {
    /// A dialect, or one of transcript, report, fixture, scenario, adapter, config and baseline
    name: Option<String>,
    /// Write every schema, and the rule catalogue, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print a reference of the formats, in Markdown
    #[arg(long)]
    reference: bool,
}

fn schema_of(name: &str) -> Option<Value> {
    let format = || {
        let mut schema = FORMATS.iter().find(|(own, _)| *own == name)?.1();
        crate::dialect::schema::drop_formats(&mut schema);
        schema.insert("title".to_owned(), format!("streamcert {name}").into());
        Some(schema.to_value())
    };
    name.parse().ok().map(Dialect::schema).or_else(format)
}

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

pub(super) fn run(args: &SchemaArgs) -> anyhow::Result<()> {
    let names = || Dialect::all().map(Dialect::id).chain(FORMATS.map(|(name, _)| name));
    if let Some(name) = &args.name {
        let unknown = || {
            format!(
                "there is no schema `{name}`, only {}{}",
                names().collect::<Vec<_>>().join(", "),
                suggestion(name, names())
            )
        };
        print(&pretty(&schema_of(name).with_context(unknown)?))
    } else if let Some(folder) = &args.out {
        for (name, schema) in names().filter_map(|name| Some((name, schema_of(name)?))) {
            files::write(&folder.join(format!("{name}.schema.json")), pretty(&schema))?;
        }
        files::write(&folder.join("rules.json"), pretty(&json!(Rule::all())))
    } else {
        print(&format_reference())
    }
}

fn format_reference() -> String {
    let mut page = INTRODUCTION.to_owned();
    let mut seen = Vec::new();
    for (name, schema) in FORMATS.iter().filter_map(|(name, _)| Some((name, schema_of(name)?))) {
        page += &format!("## {name}\n\n{}", describe(&schema));
        for (inner, definition) in
            schema["$defs"].as_object().into_iter().flatten().filter(|(inner, _)| *inner != "Transcript")
        {
            if !seen.contains(inner) {
                seen.push(inner.clone());
                page += &format!("### {inner}\n\n{}", describe(definition));
            }
        }
    }
    page.trim_end().to_owned() + "\n"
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
    Some(about(schema)).filter(|about| !about.is_empty()).map(|about| about + "\n\n").unwrap_or_default() + &tables
}

fn kind(schema: &Value) -> String {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
        format!("[{name}](#{})", name.to_lowercase())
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
