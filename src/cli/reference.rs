//! `streamcert schema` and `streamcert rules`, which also generate `spec/` and the reference pages.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use schemars::{Schema, schema_for};
use serde_json::{Value, json};

use super::config::Config;
use super::output::print;
use super::{dialect_parser, files};
use crate::report::policy::{Patterns, no_such_rule, suggestion};
use crate::report::{Report, baseline::Baseline, markdown, text};
use crate::rule::impact;
use crate::transcript::word;
use crate::{Dialect, Rule, Transcript};

type MakeSchema = fn() -> Schema;

/// The public formats.
const FORMATS: [(&str, MakeSchema); 7] = [
    ("transcript", || schema_for!(Transcript)),
    ("report", || schema_for!(Report)),
    ("fixture", || schema_for!(crate::generate::case::Fixture)),
    ("scenario", || schema_for!(crate::serve::script::File)),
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

pub(super) fn schema(args: &SchemaArgs) -> anyhow::Result<()> {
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
    let mut page = "# Formats\n\n`streamcert schema --reference` generates this page, and `spec/` has the JSON Schemas. A member that is not\nrequired may be absent. Later releases may add members.\n\n".to_owned();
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

#[derive(Debug, clap::Args)]
pub(super) struct RulesArgs {
    /// A rule's id, or a glob, to explain
    id: Option<String>,
    /// Only the rules that apply to this dialect
    #[arg(long, short, value_parser = dialect_parser())]
    dialect: Option<Dialect>,
    /// How to print them
    #[arg(long, short, default_value = "text", value_parser = ["text", "json", "markdown"])]
    format: String,
}

pub(super) fn rules(args: &RulesArgs) -> anyhow::Result<()> {
    let wanted = args.id.as_ref().map(|id| Patterns::new(std::slice::from_ref(id))).transpose()?;
    let applies = |rule: &&Rule| args.dialect.zip(owner(rule)).is_none_or(|(wanted, own)| wanted == own);
    let rules: Vec<_> = Rule::all()
        .iter()
        .filter(applies)
        .filter(|rule| wanted.as_ref().is_none_or(|wanted| wanted.matches(&rule.id)))
        .collect();
    ensure!(!rules.is_empty(), "{}", no_such_rule(args.id.as_deref().unwrap_or_default()));
    print(&match args.format.as_str() {
        "json" => pretty(&json!(rules)),
        "markdown" => rule_reference(&rules),
        _ if args.id.is_some() => rules.iter().map(|rule| explain(rule)).collect::<Vec<_>>().join("\n"),
        _ => {
            text::table(
                rules.iter().map(|rule| vec![rule.id.clone(), word(rule.severity), rule.summary.to_owned()]).collect(),
            ) + "\n"
        }
    })
}

/// The dialect that a rule is of. A rule about SSE itself is of them all.
fn owner(rule: &Rule) -> Option<Dialect> {
    rule.id.split('/').next()?.parse().ok().filter(|dialect| *dialect != Dialect::SSE)
}

fn explain(rule: &Rule) -> String {
    let broken = |dialect| {
        impact::broken_by(dialect, &rule.id).into_iter().map(move |reader| format!("  breaks: {reader} ({dialect})\n"))
    };
    let Rule { id, summary, why, fix, source, .. } = rule;
    let breaks: String = Dialect::all().flat_map(broken).collect();
    format!(
        "{id} ({})\n{summary}\n\n  why:    {why}\n  fix:    {fix}\n  source: {source}\n{breaks}",
        word(rule.severity)
    )
}

/// A rule that several dialects share stands once, with its severity in each.
fn rule_reference(rules: &[&Rule]) -> String {
    let mut page = "# Rules\n\n`streamcert rules --format markdown` generates this page. `streamcert rules ID` also gives a rule's source and\nthe SDKs that it breaks. An id is the heading with one of the prefixes under it: `openai-chat/done-missing`.\n".to_owned();
    let mut kinds: Vec<(&str, Vec<&Rule>)> = Vec::new();
    for rule in rules {
        match kinds.iter_mut().find(|(_, same)| same[0].why == rule.why && same[0].summary == rule.summary) {
            Some((_, same)) => same.push(rule),
            None => kinds.push((rule.id.split_once('/').map_or(&rule.id, |(_, name)| name), vec![rule])),
        }
    }
    for (name, same) in kinds {
        let with = |severity| {
            let prefixes =
                same.iter().filter(|rule| rule.severity == severity).filter_map(|rule| rule.id.split('/').next());
            let prefixes: Vec<_> = prefixes.map(|prefix| format!("`{prefix}`")).collect();
            (!prefixes.is_empty()).then(|| format!("**{}** in {}. ", word(severity), prefixes.join(", ")))
        };
        let severities: String =
            [crate::Severity::Error, crate::Severity::Warning].into_iter().filter_map(with).collect();
        let Rule { summary, why, fix, evidence, .. } = same[0];
        page += &format!("\n## {name}\n\n{severities}Evidence: {}.\n\n{summary} {why}\n\nFix: {fix}\n", word(evidence));
    }
    page
}
