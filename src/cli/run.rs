//! What `check`, `server`, `reader` and `tap` share: their options, and the way from entries to an exit status.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::config::Config;
use super::output::{Output, say};
use super::{dialect_parser, files};
use crate::dialect::Dialect;
use crate::net::bounds::Bounds;
use crate::net::secrets::{Recogniser, Secrets};
use crate::report::baseline::Baseline;
use crate::report::policy::{Patterns, Policy};
use crate::report::render::printable;
use crate::report::shard::Shard;
use crate::report::{Entry, Report, impact};

#[derive(Debug, Default, clap::Args)]
pub(super) struct Options {
    /// The wire protocol
    #[arg(long, short, value_parser = dialect_parser())]
    dialect: Option<Dialect>,
    /// A TOML file of settings; `streamcert schema config` lists them
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// What reports call the subject [default: its URL, path or adapter]
    #[arg(long)]
    name: Option<String>,
    /// The seed of random choices
    #[arg(long, value_name = "N")]
    pub(super) seed: Option<u64>,
    /// Change a limit, such as line=32MiB or idle=2m: line, event, stream, depth, open, content, findings,
    /// body, idle, total, case, start
    #[arg(long, value_name = "NAME=VALUE")]
    limit: Vec<String>,
    /// Short for --limit idle=… and --limit case=…
    #[arg(long, value_name = "DURATION")]
    timeout: Option<String>,
    /// A further header, parameter, member or variable whose value is a credential, to be masked
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,

    /// Run only the cases that match
    #[arg(long = "case", value_name = "GLOB", help_heading = "Verdicts")]
    cases: Vec<String>,
    /// Leave out the cases that match
    #[arg(long, value_name = "GLOB", help_heading = "Verdicts")]
    exclude: Vec<String>,
    /// Run one of n parts of the cases; `matrix` merges their reports
    #[arg(long, value_name = "i/n", help_heading = "Verdicts")]
    shard: Option<Shard>,
    /// Do not count the rules that match
    #[arg(long, value_name = "RULE", help_heading = "Verdicts")]
    allow: Vec<String>,
    /// Make the rules that match errors
    #[arg(long, value_name = "RULE", help_heading = "Verdicts")]
    deny: Vec<String>,
    /// Fail a matching case if it is skipped
    #[arg(long, value_name = "GLOB", help_heading = "Verdicts")]
    require: Vec<String>,
    /// Fail on warnings too
    #[arg(long, help_heading = "Verdicts")]
    strict: bool,
    /// A file of known failures: only new ones fail the run
    #[arg(long, value_name = "FILE", help_heading = "Verdicts")]
    baseline: Option<PathBuf>,
    /// Write this run's failures to the baseline
    #[arg(long, alias = "update-baseline", help_heading = "Verdicts")]
    write_baseline: bool,

    #[command(flatten)]
    output: Output,
}

/// A run in progress. Its entries may come from any thread, in any order.
pub(super) struct ActiveRun {
    pub(super) dialect: Option<Dialect>,
    pub(super) bounds: Bounds,
    pub(super) policy: Policy,
    pub(super) secrets: Arc<Secrets>,
    pub(super) output: Output,
    /// The options that a command to reproduce a case needs too.
    pub(super) repeated: Vec<String>,
    name: Option<String>,
    baseline: Option<(PathBuf, Baseline)>,
    write_baseline: bool,
    options: BTreeMap<String, Value>,
    require: Vec<String>,
    entries: Mutex<Vec<(usize, Entry)>>,
    progress: ProgressBar,
    started: Instant,
}

impl ActiveRun {
    pub(super) fn new(options: Options) -> anyhow::Result<(Self, Config)> {
        let config = options.config.as_deref().map(Config::read).transpose()?.unwrap_or_default();
        options.output.prepare()?;
        let dialect = options.dialect.map(Ok).or_else(|| config.dialect.as_deref().map(str::parse)).transpose()?;

        let mut limits: Vec<_> = config
            .limits
            .iter()
            .map(|(name, value)| format!("{name}={}", value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
            .collect();
        let own_limits: Vec<_> = options
            .timeout
            .iter()
            .flat_map(|time| [format!("idle={time}"), format!("case={time}")])
            .chain(options.limit)
            .collect();
        limits.extend(own_limits.clone());
        let mut bounds = Bounds::default();
        for limit in &limits {
            let (name, value) = limit.split_once('=').context("write a limit as NAME=VALUE")?;
            bounds.set(name.trim(), value.trim())?;
        }

        let both = |flags: &[String], configured: &[String]| [flags, configured].concat();
        let cases = if options.cases.is_empty() { config.cases.clone() } else { options.cases };
        let (exclude, require) = (both(&options.exclude, &config.exclude), both(&options.require, &config.require));
        let (allow, deny) = (both(&options.allow, &config.allow), both(&options.deny, &config.deny));
        let policy = Policy {
            cases: Patterns::new(&cases)?,
            exclude: Patterns::new(&exclude)?,
            require: Patterns::new(&require)?,
            allow: Patterns::of_rules(&allow)?,
            deny: Patterns::of_rules(&deny)?,
            shard: options.shard,
            strict: options.strict || config.strict,
        };

        let path = options.baseline.or(config.baseline.clone());
        ensure!(path.is_some() || !options.write_baseline, "--write-baseline needs --baseline FILE");
        let read = |path: PathBuf| {
            ensure!(
                path.exists() || options.write_baseline,
                "there is no baseline at {}; add --write-baseline to make one",
                path.display()
            );
            let baseline = if path.exists() { files::read_stored(&path, "baseline")? } else { Baseline::default() };
            Ok((path, baseline))
        };
        let baseline = path.map(read).transpose()?;

        let flag = |name: &str, value: String| [format!("--{name}"), value];
        let mut repeated = Vec::new();
        repeated.extend(options.config.iter().flat_map(|path| flag("config", path.display().to_string())));
        repeated.extend(options.seed.iter().flat_map(|seed| flag("seed", seed.to_string())));
        repeated.extend(own_limits.into_iter().flat_map(|limit| flag("limit", limit)));
        repeated.extend(options.secret.iter().flat_map(|name| flag("secret", name.clone())));
        let run = Self {
            dialect,
            bounds,
            secrets: Arc::new(Secrets::new(Recogniser::new(both(&options.secret, &config.secrets)))),
            repeated,
            name: options.name,
            write_baseline: options.write_baseline,
            options: set(json!({
                "dialect": dialect.map(Dialect::id), "limits": limits, "cases": cases, "exclude": exclude,
                "allow": allow, "deny": deny, "require": require, "strict": policy.strict,
                "redact": options.output.redact,
                "baseline": baseline.as_ref().map(|(path, _)| path.to_string_lossy()),
                "shard": options.shard.map(|shard| format!("{}/{}", shard.number, shard.of)),
            })),
            require: require.into_iter().filter(|_| options.shard.is_none()).collect(),
            output: options.output,
            policy,
            baseline,
            entries: Mutex::default(),
            progress: ProgressBar::hidden(),
            started: Instant::now(),
        };
        Ok((run, config))
    }

    /// Shows progress towards `total` cases on a terminal, once the run has turned out to be long.
    pub(super) fn expect(&self, total: usize) {
        self.progress.set_length(total as u64);
        self.progress.set_style(
            ProgressStyle::with_template("{pos}/{len} {bar:24} {elapsed} {wide_msg}").expect("a fixed template"),
        );
    }

    /// Shows that the run is at `position`.
    pub(super) fn advance(&self, position: u64, doing: &str) {
        if self.progress.is_hidden()
            && self.started.elapsed() > Duration::from_millis(500)
            && std::io::IsTerminal::is_terminal(&std::io::stderr())
        {
            self.progress.set_draw_target(indicatif::ProgressDrawTarget::stderr());
            self.progress.enable_steady_tick(Duration::from_millis(250));
        }
        self.progress.set_position(position);
        self.progress.set_message(printable(doing));
    }

    /// Adds the entry that stands at `place` in the report.
    pub(super) fn add(&self, place: usize, mut entry: Entry) {
        self.policy.apply(&mut entry);
        let mut entries = self.entries.lock().expect("no holder panics");
        self.advance(entries.len() as u64 + 1, &entry.id);
        entries.push((place, entry));
    }

    /// Runs `work` unless the user interrupts it, and says whether they did.
    pub(super) async fn unless_interrupted(work: impl Future<Output = ()>) -> bool {
        tokio::select! {
            biased;
            () = super::interrupted() => true,
            () = work => false,
        }
    }

    /// The report, with the entries so far.
    pub(super) fn report(&self, mut report: Report, options: Value) -> Report {
        self.progress.finish_and_clear();
        let mut entries = std::mem::take(&mut *self.entries.lock().expect("no holder panics"));
        entries.sort_by_key(|(place, _)| *place);
        report.subject = self.name.clone().unwrap_or(report.subject);
        report.cases = entries.into_iter().map(|(_, entry)| entry).collect();
        report.options = self.options.clone().into_iter().chain(set(options)).collect();
        report
    }

    /// Writes the report and the baseline, and gives the exit status.
    pub(super) fn conclude(&self, mut report: Report) -> anyhow::Result<u8> {
        for glob in self.require.iter().filter(|_| !report.partial) {
            let pattern = Patterns::new(std::slice::from_ref(glob))?;
            if !report.cases.iter().any(|entry| pattern.matches(&entry.id)) {
                report.cases.push(Entry::not_run(glob, None, "it is required, and no case of this run matches it"));
            }
        }
        // Text shows a rule's first finding only, and very many files would repeat these lines without end.
        let mut told = std::collections::HashSet::new();
        let to_all = self.output.wants(crate::report::render::Format::Json)
            || self.output.wants(crate::report::render::Format::Html);
        for entry in &mut report.cases {
            for (finding, dialect) in entry.findings.iter_mut().zip(entry.dialect.parse().into_iter().cycle()) {
                if to_all || told.insert(finding.rule.clone()) {
                    finding.breaks = impact::broken_by(dialect, &finding.rule);
                }
            }
        }
        self.secrets.mask_report(&mut report);
        report.count();
        if let Some((path, mut baseline)) = self.baseline.clone() {
            if self.write_baseline && report.inconclusive().is_none() {
                baseline.update(&report);
                files::write(&path, serde_json::to_string_pretty(&baseline)? + "\n")?;
                say(&format!("wrote the baseline {}", printable(&path.to_string_lossy())));
            }
            baseline.apply(&mut report);
            report.count();
        }
        let mut reports = [report];
        self.output.write(&mut reports)?;
        let status = reports[0].exit_status();
        if let Some(why) = reports[0].inconclusive() {
            say(&format!("error: {}", printable(&why)));
        }
        Ok(status)
    }
}

/// The members of an object that are set to something.
fn set(options: Value) -> BTreeMap<String, Value> {
    let members = options.as_object().cloned().unwrap_or_default().into_iter();
    members.filter(|(_, value)| ![json!(null), json!(false), json!([])].contains(value)).collect()
}
