//! Reports for a job summary or a pull request.

use super::printable;
use crate::model::Verdict;
use crate::report::grid::{self, LISTED};
use crate::report::{Entry, Report, matrix};

/// Keeps a table within what a job summary may hold.
const MOST_ROWS: usize = 300;

/// `text` as it is, whatever Markdown or HTML it holds. Links, mentions and emoji codes are broken up too.
fn plain(text: &str) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' | '@' | '$' => format!("&#{};", u32::from(c)),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | ':' => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(text).chars().map(escape).collect()
}

/// A table of cells that are Markdown already. Nothing, if there are no rows.
pub(crate) fn table(header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    let names: Vec<_> = header.iter().map(AsRef::as_ref).collect();
    if rows.is_empty() { rows } else { format!("| {} |\n|{}\n{rows}\n", names.join(" | "), "---|".repeat(names.len())) }
}

fn verdict(entry: &Entry) -> String {
    if entry.verdict == Verdict::Fail && !entry.known {
        format!("**{}**", entry.word())
    } else {
        entry.word().to_owned()
    }
}

pub(super) fn render(reports: &[Report]) -> String {
    let mut page = String::new();
    if reports.len() > 1 {
        let header: Vec<_> =
            ["case".to_owned()].into_iter().chain(reports.iter().map(|report| plain(&report.subject))).collect();
        let row = |row: grid::Row<'_>| {
            [plain(&row.label)]
                .into_iter()
                .chain(row.cells.iter().map(|cell| cell.map(verdict).unwrap_or_default()))
                .collect()
        };
        page += "## streamcert matrix\n\n";
        page += &table(&header, grid::telling_rows(reports).into_iter().take(MOST_ROWS).map(row));
        let changes = matrix::changes(reports).into_iter().take(MOST_ROWS);
        page += &table(&["what changed"], changes.map(|change| vec![plain(&change.to_string())]));
    }
    for report in reports {
        page +=
            &format!("## streamcert {}: {}\n\n**{}**\n\n", plain(&report.kind), plain(&report.subject), report.summary);
        page.extend(report.inconclusive().map(|why| format!("No verdict: {}\n\n", plain(&why))));
        let tally = grid::tally(report);
        if reports.len() == 1 && tally.is_empty() {
            let shown =
                report.cases.iter().filter(|entry| report.cases.len() <= LISTED || entry.verdict != Verdict::Pass);
            let row =
                |entry: &Entry| vec![plain(&entry.id), plain(&entry.dialect), verdict(entry), plain(&entry.gist())];
            page += &table(&["case", "dialect", "verdict", "why"], shown.take(MOST_ROWS).map(row));
        }
        page += &table(&grid::TALLY_HEADER, tally.into_iter().map(|row| row.iter().map(|cell| plain(cell)).collect()));
        let row = |problem: grid::ToFix<'_>| {
            let kind = match problem.finding {
                Some(_) if !problem.is_known() => if problem.is_error() { "**error**" } else { "warning" }.to_owned(),
                _ => verdict(problem.cases[0]),
            };
            let replay = || plain(problem.cases[0].more().reproduce.as_deref().unwrap_or_default());
            let next = problem.fix().map_or_else(replay, str::to_owned);
            vec![plain(problem.title), kind, problem.cases.len().to_string(), plain(problem.message()), next]
        };
        let problems = grid::problems(report).into_iter().take(MOST_ROWS);
        page +=
            &table(&["to fix, in this order", "kind", "cases", "what was seen", "fix or replay"], problems.map(row));
        page += &table(
            &["now passes, and can leave the baseline"],
            report.fixed.iter().take(MOST_ROWS).map(|id| vec![plain(id)]),
        );
    }
    page
}
