//! Where reports and messages go.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::files;
use crate::report::render::Format;
use crate::report::{Report, redact};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct Output {
    /// The report's format. Give it again for several, each with its own --output
    #[arg(long, short, value_delimiter = ',')]
    format: Vec<Format>,
    /// Write the report to this file. Without a --format of its own, the extension chooses one
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: Vec<PathBuf>,
    /// Leave all content out of snippets and transcripts
    #[arg(long)]
    pub(super) redact: bool,
}

impl Output {
    /// Each format with its file, or with `None` for stdout. Text goes there if nothing else does.
    fn targets(&self) -> Vec<(Format, Option<&Path>)> {
        let target = |index: usize| {
            let path = self.output.get(index).filter(|path| *path != "-").map(PathBuf::as_path);
            let suggested =
                || Format::of_extension(&path.and_then(Path::extension).unwrap_or_default().to_string_lossy());
            (self.format.get(index).copied().unwrap_or_else(suggested), path)
        };
        let mut targets: Vec<_> = (0..self.format.len().max(self.output.len())).map(target).collect();
        if targets.iter().all(|(_, path)| path.is_some()) {
            targets.push((Format::Text, None));
        }
        targets
    }

    /// Finds mistakes before the run, so that they do not cost its results.
    pub(super) fn prepare(&self) -> anyhow::Result<()> {
        let targets = self.targets();
        let printed =
            targets.iter().filter(|(format, path)| path.is_none() && !matches!(format, Format::Text | Format::Github));
        ensure!(
            printed.count() == 0 || targets.iter().filter(|(_, path)| path.is_none()).count() == 1,
            "only one --format can go to stdout; give each of the others an --output"
        );
        ensure!(
            !self.output.iter().enumerate().any(|(at, path)| self.output[..at].contains(path)),
            "two --output options name the same file"
        );
        targets.iter().filter_map(|(_, path)| *path).try_for_each(|path| files::make_room(path).map(drop))
    }

    pub(super) fn wants(&self, format: Format) -> bool {
        self.targets().iter().any(|(own, _)| *own == format)
    }

    /// Writes every format. One that fails does not stop the others.
    pub(super) fn write(&self, reports: &mut [Report]) -> anyhow::Result<()> {
        reports
            .iter_mut()
            .flat_map(|report| &mut report.cases)
            .filter(|_| self.redact)
            .for_each(redact::remove_content);
        let write = |(format, path): (Format, Option<&Path>)| {
            let text = format.render(reports)?;
            match (format, path) {
                (Format::Text, Some(path)) => files::write(path, anstream::adapter::strip_str(&text).to_string()),
                (Format::Text, None) => print_styled(&text),
                (_, Some(path)) => files::write(path, text),
                (_, None) => print(&text),
            }
        };
        self.targets().into_iter().map(write).collect::<Vec<_>>().into_iter().collect()
    }
}

/// A reader that has closed the pipe has had all that it wants.
fn print_to(mut stdout: impl Write, text: &str) -> anyhow::Result<()> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}

pub(super) fn print(text: &str) -> anyhow::Result<()> {
    print_to(std::io::stdout().lock(), text)
}

/// Prints text with its styles on a terminal, and without them in a pipe or under `NO_COLOR`.
pub(super) fn print_styled(text: &str) -> anyhow::Result<()> {
    print_to(anstream::stdout().lock(), text)
}

/// Tells the user something on stderr, if that is still open.
pub(super) fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
