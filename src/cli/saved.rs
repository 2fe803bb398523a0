//! The raw streams that `server --save` keeps.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::files;
use super::output::say;
use crate::dialect::Dialect;
use crate::harness::gateway::Answered;
use crate::net::exchange::Exchange;
use crate::net::secrets::Secrets;
use crate::report::render::printable;

pub(super) const MASKED: &str = "Credentials in this stream were masked, so it is not quite what the server sent.";

/// The file that says that the stream at `path` was masked. Saying so inside the stream would change its verdict.
pub(super) fn mark_of(path: &Path) -> PathBuf {
    path.with_added_extension("masked")
}

/// A stream that waits for the end of the run, when every secret is known.
pub(super) struct SavedStream {
    name: String,
    body: Vec<u8>,
    deltas: Vec<String>,
}

impl SavedStream {
    pub(super) fn all_of(probe: &str, dialect: Dialect, exchanges: &[Exchange]) -> Vec<Self> {
        let extension = dialect.extension();
        // A refusal is no stream, and one that the kit left would read as cut.
        let streams =
            exchanges.iter().filter(|exchange| exchange.head.is_success() && !exchange.left && exchange.is_stream);
        let saved = |(exchange, number): (&Exchange, usize)| Self {
            name: if number == 1 { format!("{probe}.{extension}") } else { format!("{probe}-{number}.{extension}") },
            body: exchange.body.clone(),
            deltas: exchange.checked.transcript.deltas.clone(),
        };
        streams.zip(1..).map(saved).collect()
    }

    pub(super) fn write(&self, folder: &Path, secrets: &Secrets) -> anyhow::Result<()> {
        let path = folder.join(&self.name);
        let masked = secrets.masked_stream(&self.body, &self.deltas);
        files::write(&path, &masked)?;
        let mark = mark_of(&path);
        if masked != self.body {
            say_masked(&path);
            files::write(&mark, format!("{MASKED}\n"))?;
        } else if mark.exists() {
            std::fs::remove_file(&mark).with_context(|| format!("cannot remove {}", mark.display()))?;
        }
        Ok(())
    }
}

/// Keeps each call that the model got for `probe`, under names that `check` passes over.
pub(super) fn write_upstream(
    folder: &Path,
    probe: &str,
    calls: Vec<Answered>,
    secrets: &Secrets,
) -> anyhow::Result<()> {
    for (Answered { mut call, response, .. }, number) in calls.into_iter().zip(1..) {
        let path = |ending| folder.join("upstream").join(format!("{probe}-{number}.{ending}"));
        secrets.mask_json(&mut call.body);
        files::write(&path("request.json"), format!("{:#}\n", call.body))?;
        files::write(&path("response"), secrets.masked_stream(&response, &[]))?;
    }
    Ok(())
}

pub(super) fn say_masked(path: &Path) {
    say(&format!("credentials were masked in {}", printable(&path.to_string_lossy())));
}
