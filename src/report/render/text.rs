//! Reports for a terminal.

use std::collections::{BTreeMap, BTreeSet};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer};
use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};

use super::printable;
use crate::model::{Rule, Verdict};
use crate::report::grid::{self, LISTED, ToFix};
use crate::report::{Entry, Report, matrix};

const BOLD: Style = Style::new().bold();

pub(super) fn render(reports: &[Report]) -> String {
    let mut blocks = Vec::new();
    if let [report] = reports {
        blocks.push(format!(
            "{BOLD}{} {}{BOLD:#}{}",
            printable(&report.kind),
            printable(&report.subject),
            dialects(report)
        ));
        blocks.push(if grid::tally(report).is_empty() { cases(report) } else { tally(report) });
        let problems = grid::problems(report);
        blocks.extend(problems.iter().map(|problem| diagnostic(report, problem)));
        let notes: BTreeSet<_> = report.cases.iter().flat_map(|entry| &entry.notes).collect();
        blocks.push(lines(notes.into_iter().map(|note| format!("note: {}", printable(note)))));
        blocks.push(lines(
            report.fixed.iter().map(|id| format!("now passes, and can leave the baseline: {}", printable(id))),
        ));
        blocks.push(format!("{BOLD}{}{BOLD:#}{}", report.summary, conclusion(report, &problems)));
    } else {
        let header = ["case".to_owned()].into_iter().chain(reports.iter().map(|report| printable(&report.subject)));
        let row = |row: grid::Row<'_>| {
            let cells = row.cells.iter().map(|cell| cell.map_or_else(|| "-".to_owned(), verdict));
            [printable(&row.label)].into_iter().chain(cells).collect()
        };
        blocks.push(table(
            [header.collect()].into_iter().chain(grid::telling_rows(reports).into_iter().map(row)).collect(),
        ));
        blocks.push(lines(
            matrix::changes(reports).iter().map(|change| format!("changed: {}", printable(&change.to_string()))),
        ));
        for report in reports {
            let subject = printable(&report.subject);
            blocks.push(format!(
                "subject {BOLD}{subject}{BOLD:#}: {}{}",
                report.summary,
                conclusion(report, &grid::problems(report))
            ));
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

/// Rows of cells, which may have styles, in aligned columns.
pub(crate) fn table(rows: Vec<Vec<String>>) -> String {
    let width = |cell: &String| strip_str(cell).map(|text| text.chars().count()).sum::<usize>();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<_> =
        (0..columns).map(|at| rows.iter().filter_map(|row| row.get(at)).map(width).max().unwrap_or(0)).collect();
    lines(rows.iter().map(|row| {
        let padded =
            row.iter().zip(&widths).map(|(cell, wide)| format!("{cell}{}", " ".repeat(wide - width(cell) + 2)));
        // The bar keeps a name from starting the line, where a CI runner would read `::` as a command.
        format!("| {}", padded.collect::<String>().trim_end())
    }))
}

fn verdict(entry: &Entry) -> String {
    let style = match entry.verdict {
        Verdict::Pass => AnsiColor::Green.on_default(),
        Verdict::Fail if !entry.known => AnsiColor::Red.on_default().bold(),
        Verdict::Warn | Verdict::Fail => AnsiColor::Yellow.on_default(),
        Verdict::Skip => Style::new().dimmed(),
    };
    format!("{style}{}{style:#}", entry.word())
}

fn dialects(report: &Report) -> String {
    let used: BTreeSet<_> =
        report.cases.iter().filter(|entry| !entry.dialect.is_empty()).map(|e| (&e.dialect, e.detected)).collect();
    let named: Vec<_> =
        used.iter().map(|(id, detected)| printable(id) + if *detected { " (detected)" } else { "" }).collect();
    if named.is_empty() { String::new() } else { format!(" as {}", named.join(", ")) }
}

fn cases(report: &Report) -> String {
    let many = report.cases.len() > LISTED;
    let mixed = report.cases.windows(2).any(|pair| pair[0].dialect != pair[1].dialect);
    let shown = report.cases.iter().filter(|entry| !many || matches!(entry.verdict, Verdict::Fail | Verdict::Skip));
    let row = |entry: &Entry| {
        let error =
            entry.transcript.as_ref().and_then(|turn| turn.error.as_ref()).filter(|error| error.class.is_some());
        let failed = error
            .filter(|_| report.kind == "check")
            .map(|error| format!("a failed turn, with code {}. ", error.code.as_deref().unwrap_or("null")));
        let detail = entry.more().detail.as_ref().map(|detail| format!(" ({detail})"));
        let gist = [failed, Some(entry.gist()), detail].into_iter().flatten().collect::<String>();
        let dialect = mixed.then(|| printable(&entry.dialect));
        [verdict(entry), printable(&entry.id)].into_iter().chain(dialect).chain([printable(&gist)]).collect()
    };
    let more = shown.clone().count().saturating_sub(5 * LISTED);
    let rest = if more > 0 { format!("\n| and {more} more; --format json lists them all") } else { String::new() };
    table(shown.take(5 * LISTED).map(row).collect()) + &rest
}

fn tally(report: &Report) -> String {
    let mut skips = BTreeMap::<_, usize>::new();
    for entry in report.cases.iter().filter(|entry| entry.verdict == Verdict::Skip) {
        *skips.entry(entry.gist()).or_default() += 1;
    }
    let counts =
        table([grid::TALLY_HEADER.map(str::to_owned).to_vec()].into_iter().chain(grid::tally(report)).collect());
    lines(
        [counts]
            .into_iter()
            .chain(skips.iter().map(|(reason, count)| format!("skipped {count}: {}", printable(reason)))),
    )
}

fn diagnostic(report: &Report, problem: &ToFix<'_>) -> String {
    let first = problem.cases[0];
    let Some(finding) = problem.finding else {
        let [title, message] = [problem.title, problem.message()].map(printable);
        let line = format!("{} {BOLD}{title}{BOLD:#}: {message} ({} case(s))", verdict(first), problem.cases.len());
        let more = first.more();
        let extra = [("case", &more.description), ("said", &more.detail), ("replay", &more.reproduce)];
        let extra =
            extra.into_iter().filter_map(|(name, text)| Some(format!("    {name}: {}", printable(text.as_ref()?))));
        return lines([line].into_iter().chain(extra));
    };
    let level = if problem.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(printable(&finding.message)).id(printable(&finding.rule)));
    let line = finding.line.and_then(|line| usize::try_from(line).ok());
    let marked = finding.snippet.as_ref().and_then(|snippet| {
        let (text, start, end) = (&snippet.text, snippet.start, snippet.end);
        Some((printable(text), printable(text.get(..start)?).len()..printable(text.get(..end)?).len()))
    });
    let place = printable(&first.id);
    group = match (marked, line) {
        (Some((text, span)), Some(line)) => {
            let span = text.floor_char_boundary(span.start)..text.floor_char_boundary(span.end);
            let mark = AnnotationKind::Primary.span(span).label(format!("byte {}", finding.offset.unwrap_or(0)));
            group
                .element(Origin::path(place).line(line))
                .element(annotate_snippets::Snippet::source(text).line_start(line).annotation(mark))
        }
        (_, Some(line)) => group.element(Origin::path(place).line(line)),
        _ => group.element(Origin::path(place)),
    };
    let mut notes = Vec::new();
    if finding.count > 1 || problem.cases.len() > 1 {
        let (count, cases, all) = (finding.count, problem.cases.len(), report.cases.len());
        notes.push(("seen", format!("{count} time(s) here, and in {cases} of {all} case(s)")));
    }
    notes.extend(problem.is_known().then(|| ("known", "it is in the baseline".to_owned())));
    let rule = Rule::find(&finding.rule);
    notes.extend(rule.map(|rule| ("why", rule.why.to_owned())));
    notes.extend(finding.breaks.iter().map(|reader| ("breaks", printable(reader))));
    notes.extend(rule.map(|rule| ("fix", rule.fix.to_owned())));
    let notes = notes.into_iter().map(|(name, text)| Level::NOTE.with_name(name).message(text));
    let rendered = Renderer::styled().term_width(400).render(&[group.elements(notes)]);
    // The snippet is a part of its line, so its columns would mislead. It has no path of its own, and no line for one.
    lines(rendered.lines().filter(|line| strip_str(line).to_string().trim() != ":::").map(str::to_owned))
}

/// What to fix first, or why there is no verdict.
fn conclusion(report: &Report, problems: &[ToFix<'_>]) -> String {
    let first = problems.first().filter(|problem| !problem.is_known()).map(|problem| {
        let fix = match (problem.fix(), problem.cases[0].more().result) {
            (Some(fix), _) => fix.to_owned(),
            (None, Some(_)) => format!("The reader {}.", problem.message()),
            (None, None) => problem.message().to_owned(),
        };
        format!("\nFix first: {}. {}", printable(problem.title), printable(&fix))
    });
    let inconclusive = report.inconclusive().map(|why| format!("\nNo verdict: {}", printable(&why)));
    first.into_iter().chain(inconclusive).collect()
}
