//! The answers for clients, in words.

use std::collections::BTreeSet;

use crate::check::catalogue::client::VARIATION_UNREADABLE;
use crate::model::{Finding, Rule, Severity};
use crate::report::answer::{Answer, ClientAnswer, Harm};
use crate::report::clients::Client;
use crate::report::{Kind, Report};

/// The answer for the chosen client, in a line.
pub(super) fn headline(report: &Report, answer: &ClientAnswer) -> String {
    let client = &answer.client;
    let subject = match (&answer.route, &report.kind) {
        (Some(route), _) => format!("the route {route}"),
        (None, Kind::Server) => "this server".to_owned(),
        (None, _) => "what was captured".to_owned(),
    };
    match answer.answer {
        Answer::Yes => format!("Yes. {client} works with {subject}."),
        Answer::Partly => {
            format!("Partly. {client} gets through an ordinary conversation with {subject}, but not through every one.")
        }
        Answer::No => format!("No. {client} fails, or loses something, with {subject}."),
        Answer::Untried => {
            format!("Not proven. A fault of {subject} was never tried on {client}, and counts against it.")
        }
        Answer::Unknown => format!("Unknown. The kit could not see whether {client} works with {subject}."),
    }
}

/// A list under a heading. Each item is a line, and perhaps further ones that explain it.
pub(super) struct Section {
    pub(super) heading: &'static str,
    pub(super) items: Vec<Vec<String>>,
}

/// What follows the headline: what would go wrong, what does no harm, and what was not tested.
pub(super) fn sections(report: &Report, answer: &ClientAnswer) -> Vec<Section> {
    let harms = |occasional: bool| {
        let harms = answer.harms.iter().filter(|harm| harm.occasional == occasional);
        harms.map(|harm| explained(report, harm)).collect()
    };
    let others =
        |severity| other_rules(report, answer, severity).into_iter().map(|rule| vec![rule.to_owned()]).collect();
    let mut sections = vec![
        Section { heading: "What would go wrong", items: harms(false) },
        Section { heading: "With some prompts or models, or when the model fails", items: harms(true) },
        Section { heading: "Other findings, which --deny or --client makes errors", items: others(Severity::Error) },
        Section { heading: "Other findings, which do it no harm", items: others(Severity::Warning) },
        Section { heading: "Not tested", items: answer.untested.iter().map(|line| vec![line.clone()]).collect() },
    ];
    sections.retain(|section| !section.items.is_empty());
    sections
}

/// The rules that were broken with no harm to the client, on input that real traffic has.
fn other_rules<'a>(report: &'a Report, answer: &ClientAnswer, severity: Severity) -> BTreeSet<&'a str> {
    let prefix = answer.route.as_ref().map(|route| format!("{route}/")).unwrap_or_default();
    let cases = report.cases.iter().filter(|entry| entry.id.starts_with(&prefix) && !entry.has_rare_input());
    let is_harm = |finding: &Finding| {
        finding.is(&VARIATION_UNREADABLE) || answer.harms.iter().any(|harm| harm.cause == finding.rule)
    };
    let others =
        cases.flat_map(|entry| &entry.findings).filter(|finding| finding.severity == severity && !is_harm(finding));
    others.map(|finding| finding.rule.as_str()).collect()
}

fn explained(report: &Report, harm: &Harm) -> Vec<String> {
    let entry = report.cases.iter().find(|entry| entry.id == harm.case);
    let finding = entry.and_then(|entry| entry.findings.iter().find(|finding| finding.rule == harm.cause));
    let rule = Rule::find(&harm.cause);
    let mut lines = vec![rule.map_or_else(|| harm.effect.clone(), |rule| format!("{} {}", rule.summary, harm.effect))];
    let Some((entry, finding)) = entry.zip(finding) else {
        lines.push(format!("seen: in {} ({})", harm.case, harm.cause));
        return lines;
    };
    lines.push(format!("seen: {}, in {} ({})", finding.message, harm.case, harm.cause));
    lines.extend(entry.explanation().detail.iter().map(|words| format!("said: {words}")));
    let fix = entry.own_fix(finding).or(rule.map(|rule| rule.fix));
    lines.extend(fix.map(|fix| format!("fix: {fix}")));
    lines
}

/// The lines that end a report in which no client was chosen. Libraries that are not known to be harmed share lines.
pub(super) fn closing_lines(report: &Report) -> Vec<String> {
    let label = |answer: &ClientAnswer| match &answer.route {
        Some(route) => format!("{} on {route}", answer.client),
        None => answer.client.clone(),
    };
    let (agents, libraries): (Vec<_>, Vec<_>) = report.clients.iter().partition(|answer| answer.agent);
    let (unharmed, harmed): (Vec<_>, Vec<_>) = libraries.into_iter().partition(|answer| answer.harms.is_empty());
    let (untried, harmed): (Vec<_>, Vec<_>) = harmed.into_iter().partition(|answer| answer.answer == Answer::Untried);
    let mut lines = Vec::new();
    for answer in agents.into_iter().chain(harmed) {
        let why = match &answer.harms[..] {
            [] if answer.answer == Answer::Unknown => {
                " No turn with tools was seen to work; --for says why.".to_owned()
            }
            [] => String::new(),
            [only] => format!(" {} ({})", only.effect, only.cause),
            [first, rest @ ..] => format!(" {} ({}, and {} more)", first.effect, first.cause, rest.len()),
        };
        lines.push(format!("{}: {}.{why}", label(answer), answer.answer));
    }
    for (start, answers) in
        [("A fault that was found was never tried on", untried), ("Nothing that was found harms", unharmed)]
    {
        let names = Vec::from_iter(BTreeSet::from_iter(answers.into_iter().map(label)));
        lines.extend((!names.is_empty()).then(|| format!("{start} {}.", names.join(", "))));
    }
    let named = report.options.get("client").and_then(|named| named.as_array()).into_iter().flatten();
    for name in named.filter_map(|name| name.as_str()) {
        let dialects = Client::new(name).map(|client| client.dialects()).unwrap_or_default();
        if !report.cases.iter().any(|entry| dialects.iter().any(|dialect| dialect.id() == entry.dialect)) {
            lines.push(format!("{name} has not been measured on this dialect, so nothing is known about it."));
        }
    }
    lines
}
