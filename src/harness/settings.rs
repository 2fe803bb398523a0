//! What the user can set about a run: its limits, and what a server's application offers.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::model::Limits;
use crate::model::scenario::Call;
use crate::report::policy::suggestion;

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
        let [idle, total, case, start] = [30, 60, 10, 30].map(Duration::from_secs);
        Self { stream: Limits::default(), body: 48 << 20, idle, total, case, start }
    }
}

impl Bounds {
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

/// What an agent's application offers, so that its promises can be tested.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct App {
    /// A tool that the server runs by itself, with no confirmation, and that succeeds.
    pub(crate) tool: Option<Tool>,
    /// A call that fails when the server runs it.
    pub(crate) failing_tool: Option<Tool>,
    /// A tool that a person must confirm. The kit approves it, so it must be safe to run.
    pub(crate) confirm_tool: Option<Tool>,
    /// A tool that the client runs.
    pub(crate) client_tool: Option<Tool>,
    /// The headers that sign in a second user.
    pub(crate) second_user: Option<BTreeMap<String, String>>,
    /// The most model calls in one turn.
    pub(crate) max_steps: Option<u8>,
    /// The most turns that a user may start in a minute. Setting it makes the kit go past it.
    pub(crate) turns_per_minute: Option<u8>,
    /// The longest silence before a comment, such as `15s`, in place of the dialect's own.
    pub(crate) heartbeat: Option<String>,
}

/// A call for the scripted model to make.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tool {
    /// The tool's name.
    pub(crate) name: String,
    /// An input that the tool accepts.
    #[serde(default)]
    pub(crate) input: Map<String, Value>,
}

impl Tool {
    pub(crate) fn call(&self, number: usize) -> Call {
        Call { id: format!("call_{number}"), name: self.name.clone(), input: self.input.clone() }
    }
}
