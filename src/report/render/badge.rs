//! The verdict as an SVG badge.

use crate::report::Report;

pub(super) fn render(reports: &[Report]) -> String {
    let good: usize = reports.iter().map(|report| report.summary.pass + report.summary.warn).sum();
    let failed: usize = reports.iter().map(|report| report.summary.fail).sum();
    let (text, colour) = match failed {
        _ if reports.iter().any(|report| report.inconclusive().is_some()) => ("no verdict".to_owned(), "#6b6b6b"),
        0 => (format!("{good}/{good} pass"), "#1a7f37"),
        _ => (format!("{failed}/{} fail", good + failed), "#c62828"),
    };
    let width = 14 + 7 * text.len();
    let whole = 76 + width;
    let middle = 76 + width / 2;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{whole}" height="20" role="img" aria-label="streamcert: {text}">
<title>streamcert: {text}</title>
<rect width="{whole}" height="20" rx="3" fill="#444"/><rect x="76" width="{width}" height="20" rx="3" fill="{colour}"/>
<g fill="#fff" font-family="Verdana,sans-serif" font-size="11" text-anchor="middle"><text x="38" y="14">streamcert</text><text x="{middle}" y="14">{text}</text></g>
</svg>
"##
    )
}
