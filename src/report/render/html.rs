//! A report as one self-contained page.

use minijinja::{Environment, context};
use serde::Serialize;

use super::printable;
use crate::model::{Finding, Rule, Transcript, Verdict};
use crate::report::upstream::Difference;
use crate::report::{Entry, Report, grid, matrix, to_fix};

#[derive(Serialize)]
struct Cell<'a> {
    entry: &'a Entry,
    word: &'static str,
    gist: String,
    findings: Vec<Explained<'a>>,
    lines: Vec<StreamLine<'a>>,
    expected: Option<String>,
    actual: Option<String>,
    ticks: Vec<Tick>,
}

#[derive(Serialize)]
struct Explained<'a> {
    finding: &'a Finding,
    rule: Option<&'static Rule>,
    own_fix: Option<&'a str>,
    difference: Option<&'a Difference>,
}

/// One arrival on the timeline.
#[derive(Serialize)]
struct Tick {
    /// How far along the timeline it is.
    percent: u64,
    ms: u64,
    bytes: usize,
}

#[derive(Serialize)]
struct StreamLine<'a> {
    text: String,
    findings: Vec<&'a Finding>,
}

impl<'a> Cell<'a> {
    fn new(entry: &'a Entry) -> Self {
        let more = entry.more();
        let stream = more.stream.as_deref().unwrap_or_default().replace("\r\n", "\n");
        let line = |(text, number): (&str, u64)| StreamLine {
            text: printable(text),
            findings: entry.findings.iter().filter(|finding| finding.line == Some(number)).collect(),
        };
        let show = |transcript: &Transcript| {
            let json = serde_json::to_string_pretty(transcript).unwrap_or_default();
            json.lines().take(200).map(|line| printable(&line[..line.floor_char_boundary(400)]) + "\n").collect()
        };
        let arrivals = more.arrivals.as_deref().unwrap_or_default();
        let last = arrivals.iter().map(|(time, _)| *time).max().unwrap_or(0).max(1);
        Self {
            entry,
            word: entry.word(),
            gist: entry.gist(),
            findings: entry
                .findings
                .iter()
                .map(|finding| Explained {
                    finding,
                    rule: Rule::find(&finding.rule),
                    own_fix: entry.own_fix(finding),
                    difference: entry.difference(finding),
                })
                .collect(),
            lines: stream.split(['\n', '\r']).zip(1..).filter(|_| !stream.is_empty()).map(line).collect(),
            expected: more.expected.as_ref().map(show),
            actual: entry.transcript.as_deref().map(show),
            ticks: arrivals
                .iter()
                .map(|&(ms, bytes)| Tick { percent: ms.saturating_mul(100) / last, ms, bytes })
                .collect(),
        }
    }
}

pub(super) fn render(reports: &[Report]) -> anyhow::Result<String> {
    let mut environment = Environment::new();
    environment.add_filter("printable", printable);
    environment.add_filter("pretty", |json: minijinja::Value| serde_json::to_string_pretty(&json).unwrap_or_default());
    // The name's extension turns escaping on for every value.
    environment.add_template("report.html", include_str!("report.html"))?;
    let rows = grid::rows(reports).into_iter().map(|row| {
        let verdicts = [Verdict::Fail, Verdict::Warn, Verdict::Pass, Verdict::Skip]
            .into_iter()
            .filter(|verdict| row.has(*verdict));
        let cells: Vec<_> = row.cells.iter().map(|cell| cell.map(Cell::new)).collect();
        context! { label => row.label, verdicts => verdicts.collect::<Vec<_>>(), cells }
    });
    let subjects = reports.iter().map(|report| {
        let first = to_fix::problems(report).into_iter().find(|problem| !problem.is_known());
        context! {
            name => report.subject,
            kind => report.kind,
            upstream => report.upstream_dialects(),
            summary => report.summary.to_string(),
            inconclusive => report.inconclusive(),
            first => first.map(|problem| problem.title),
            fixed => report.fixed,
            run => format!(
                "streamcert {}, seed {}, options {}", report.kit_version, report.seed, serde_json::json!(report.options)
            ),
        }
    });
    let changes: Vec<_> = matrix::changes(reports).iter().map(ToString::to_string).collect();
    let page = context! { rows => rows.collect::<Vec<_>>(), subjects => subjects.collect::<Vec<_>>(), changes };
    Ok(environment.get_template("report.html")?.render(page)?)
}
