//! Reports for CI systems: JUnit, GitHub's annotations, and a badge.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::printable;
use crate::model::{Severity, Verdict};
use crate::report::{Entry, Report};

pub(super) fn junit(reports: &[Report]) -> anyhow::Result<String> {
    let mut run = quick_junit::Report::new("streamcert");
    for report in reports {
        let mut suite = TestSuite::new(printable(&format!("{} {}", report.kind, report.subject)));
        suite.add_property(("kit_version", printable(&report.kit_version).as_str()));
        suite.add_property(("seed", report.seed.to_string().as_str()));
        suite.add_test_cases(report.cases.iter().map(test_case));
        // A CI system that reads only this file must not take a run without a verdict for a good one.
        if let Some(why) = report.inconclusive().filter(|_| !report.cases.iter().any(|entry| entry.could_not_run)) {
            suite.add_test_case(test_case(&Entry::not_run("the run", None, why)));
        }
        run.add_test_suite(suite);
    }
    Ok(run.to_string()?)
}

fn test_case(entry: &Entry) -> TestCase {
    let mut status = match entry.verdict {
        _ if entry.could_not_run => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Fail if !entry.known => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Fail | Verdict::Skip => TestCaseStatus::skipped(),
        Verdict::Pass | Verdict::Warn => TestCaseStatus::success(),
    };
    let findings = entry.findings.iter().map(|finding| format!("{}: {}", finding.rule, finding.message));
    let details: Vec<_> = findings.chain(entry.more().reproduce.clone()).map(|line| printable(&line)).collect();
    status.set_message(printable(&format!("{}{}", if entry.known { "known failure: " } else { "" }, entry.gist())));
    status.set_description(details.join("\n"));
    let mut case = TestCase::new(printable(&entry.id), status);
    case.set_classname(printable(&entry.dialect));
    if entry.verdict == Verdict::Warn {
        case.set_system_out(details.join("\n"));
    }
    case
}

pub(super) fn annotations(reports: &[Report]) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut commands = String::new();
    for report in reports {
        for entry in &report.cases {
            let findings = entry.findings.iter().map(|f| (f.severity == Severity::Error, &f.rule, &f.message, f.line));
            let failure = entry
                .reason
                .as_ref()
                .filter(|_| entry.verdict == Verdict::Fail)
                .map(|why| (true, &entry.id, why, None));
            for (is_error, title, message, line) in findings.chain(failure) {
                let level = match is_error {
                    _ if entry.known => "notice",
                    true => "error",
                    false => "warning",
                };
                let file = (report.kind == "check")
                    .then(|| format!("file={},line={},", property(&entry.id), line.unwrap_or(1)));
                let (file, title, id) = (file.unwrap_or_default(), property(title), data(&entry.id));
                commands += &format!("::{level} {file}title={title}::{id}: {}\n", data(message));
            }
        }
        commands.extend(report.inconclusive().map(|why| format!("::error title=No verdict::{}\n", data(&why))));
        commands += &format!("::notice title=streamcert::{}\n", report.summary);
    }
    commands
}

pub(super) fn badge(reports: &[Report]) -> String {
    let total = |count: fn(&Report) -> usize| reports.iter().map(count).sum::<usize>();
    let (good, failed) = (total(|r| r.summary.pass + r.summary.warn), total(|r| r.summary.fail));
    let (text, colour) = match failed {
        _ if reports.iter().any(|report| report.inconclusive().is_some()) => ("no verdict".to_owned(), "#6b6b6b"),
        0 => (format!("{good}/{good} pass"), "#1a7f37"),
        _ => (format!("{failed}/{} fail", good + failed), "#c62828"),
    };
    let width = 14 + 7 * text.len();
    let (whole, middle) = (76 + width, 76 + width / 2);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{whole}" height="20" role="img" aria-label="streamcert: {text}">
<title>streamcert: {text}</title>
<rect width="{whole}" height="20" rx="3" fill="#444"/><rect x="76" width="{width}" height="20" rx="3" fill="{colour}"/>
<g fill="#fff" font-family="Verdana,sans-serif" font-size="11" text-anchor="middle"><text x="38" y="14">streamcert</text><text x="{middle}" y="14">{text}</text></g>
</svg>
"##
    )
}
