//! `streamcert matrix`.

use std::path::PathBuf;

use super::files;
use super::output::Output;
use crate::report::{Report, matrix, shard};

#[derive(Debug, clap::Args)]
pub(super) struct MatrixArgs {
    /// Reports that `--format json` wrote
    #[arg(required = true, value_name = "REPORT.json")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: &MatrixArgs) -> anyhow::Result<u8> {
    #[derive(serde::Deserialize)]
    struct Several {
        reports: Option<Vec<Report>>,
    }
    args.output.prepare()?;
    args.output.spare("a report", &args.reports)?;
    let mut reports = Vec::new();
    for path in &args.reports {
        let Several { reports: several } = files::read_stored(path, "report")?;
        match several {
            Some(several) => reports.extend(several),
            None => reports.push(files::read_stored(path, "report")?),
        }
    }
    let mut reports = shard::merge(reports);
    matrix::tell_apart(&mut reports);
    args.output.write(&mut reports)?;
    Ok(reports.iter().map(Report::exit_status).max().unwrap_or(2))
}
