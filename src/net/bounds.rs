//! The limits of a run, and how the user writes them.

use std::time::Duration;

use anyhow::{Context, bail, ensure};

use crate::model::Limits;
use crate::model::suggest::suggestion;

/// Every limit of a run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub(crate) stream: Limits,
    /// Bytes of one live response, after decompression. It is held in memory.
    pub(crate) body: u64,
    /// Silence from a server.
    pub(crate) idle: Duration,
    /// One request to a server, from start to end.
    pub(crate) total: Duration,
    /// An adapter's answer to one case.
    pub(crate) case: Duration,
    /// An adapter's greeting.
    pub(crate) start: Duration,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            stream: Limits::default(),
            body: 48 << 20,
            idle: Duration::from_secs(30),
            total: Duration::from_secs(60),
            case: Duration::from_secs(10),
            start: Duration::from_secs(30),
        }
    }
}

impl Bounds {
    /// The `body` limit, as a size in memory.
    pub(crate) fn body_size(&self) -> usize {
        usize::try_from(self.body).unwrap_or(usize::MAX)
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) -> anyhow::Result<()> {
        let Limits { line, event, stream, depth, open, content, findings } = &mut self.stream;
        let mut amounts = [
            ("line", line),
            ("event", event),
            ("stream", stream),
            ("depth", depth),
            ("open", open),
            ("content", content),
            ("findings", findings),
            ("body", &mut self.body),
        ];
        let mut times = [
            ("idle", &mut self.idle),
            ("total", &mut self.total),
            ("case", &mut self.case),
            ("start", &mut self.start),
        ];
        if let Some((_, amount)) = amounts.iter_mut().find(|(own, _)| *own == name) {
            **amount = parse_size::parse_size(value)
                .ok()
                .filter(|amount| *amount > 0)
                .with_context(|| format!("the `{name}` limit takes a number above 0, such as 500 or 16MiB"))?;
        } else if let Some((_, time)) = times.iter_mut().find(|(own, _)| *own == name) {
            **time = duration(value).with_context(|| format!("the `{name}` limit"))?;
        } else {
            let names: Vec<_> =
                amounts.iter().map(|(name, _)| *name).chain(times.iter().map(|(name, _)| *name)).collect();
            bail!("there is no `{name}` limit, only {}{}", names.join(", "), suggestion(name, names.iter().copied()));
        }
        Ok(())
    }
}

/// Reads `90s` or `2m`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> anyhow::Result<Duration> {
    let parsed = humantime::parse_duration(text).or_else(|_| humantime::parse_duration(&format!("{text}s")));
    let time = parsed.ok().context("write a time as 500ms, 30s or 2m")?;
    ensure!(!time.is_zero() && time.as_secs() <= 7 * 86_400, "a time must be above 0, and at most 7 days");
    Ok(time)
}
