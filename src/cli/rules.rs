//! `streamcert rules`, which also generates the reference of the rules.

use anyhow::ensure;
use serde_json::json;

use super::dialect::DialectParser;
use super::output::print;
use crate::dialect::Dialect;
use crate::model::{Rule, word};
use crate::report::impact;
use crate::report::policy::{Patterns, no_such_rule};
use crate::report::render::text;

const INTRODUCTION: &str = "# Rules

`streamcert rules --format markdown` generates this page. `streamcert rules ID` also gives a rule's source and
the SDKs that it breaks. An id is the heading with one of the prefixes under it: `openai-chat/done-missing`.
";

#[derive(Debug, clap::Args)]
pub(super) struct RulesArgs {
    /// A rule's id, or a glob, to explain
    id: Option<String>,
    /// Only the rules that apply to this dialect, which may be the path of a .toml file
    #[arg(long, short, value_parser = DialectParser)]
    dialect: Option<Dialect>,
    /// How to print them
    #[arg(long, short, default_value = "text", value_parser = ["text", "json", "markdown"])]
    format: String,
}

pub(super) fn run(args: &RulesArgs) -> anyhow::Result<()> {
    let wanted = args.id.as_ref().map(|id| Patterns::new(std::slice::from_ref(id))).transpose()?;
    let applies = |rule: &&Rule| args.dialect.is_none() || owner(rule).is_none() || owner(rule) == args.dialect;
    let rules: Vec<_> = Rule::known()
        .filter(applies)
        .filter(|rule| wanted.as_ref().is_none_or(|wanted| wanted.matches(&rule.id)))
        .collect();
    ensure!(!rules.is_empty(), "{}", no_such_rule(args.id.as_deref().unwrap_or_default()));
    print(&match args.format.as_str() {
        "json" => format!("{:#}\n", json!(rules)),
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
    Dialect::by_id(rule.id.split('/').next()?).ok().filter(|dialect| *dialect != Dialect::plain())
}

fn explain(rule: &Rule) -> String {
    let broken = |dialect| {
        impact::by_rule(dialect, &rule.id).into_iter().map(move |reader| format!("  can break: {reader} ({dialect})\n"))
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
    let mut page = INTRODUCTION.to_owned();
    let mut kinds: Vec<Vec<&Rule>> = Vec::new();
    for rule in rules {
        match kinds.iter_mut().find(|same| same[0].why == rule.why && same[0].summary == rule.summary) {
            Some(same) => same.push(rule),
            None => kinds.push(vec![rule]),
        }
    }
    for same in kinds {
        let name = same[0].id.split_once('/').map_or(same[0].id.as_str(), |(_, name)| name);
        let with = |severity| {
            let prefixes =
                same.iter().filter(|rule| rule.severity == severity).filter_map(|rule| rule.id.split('/').next());
            let prefixes: Vec<_> = prefixes.map(|prefix| format!("`{prefix}`")).collect();
            (!prefixes.is_empty()).then(|| format!("**{}** in {}. ", word(severity), prefixes.join(", ")))
        };
        let severities: String =
            [crate::model::Severity::Error, crate::model::Severity::Warning].into_iter().filter_map(with).collect();
        let Rule { summary, why, fix, evidence, .. } = same[0];
        page += &format!("\n## {name}\n\n{severities}Evidence: {}.\n\n{summary} {why}\n\nFix: {fix}\n", word(evidence));
    }
    page
}
