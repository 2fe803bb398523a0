//! `streamcert reader`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{bail, ensure};
use serde_json::json;

use super::dialect::require_writable;
use super::files;
use super::fuzz::{Amount, Fuzzing, Tally};
use super::interrupt::Interrupt;
use super::options::Options;
use super::output::{print, say};
use super::replay::Words;
use super::run::ActiveRun;
use crate::adapter::Input;
use crate::dialect::Dialect;
use crate::generate::socket::socket_corpus;
use crate::generate::{Case, corpus};
use crate::harness::reader::conversation::Conversation;
use crate::harness::reader::{AdapterRunner, is_parent, reconnection};
use crate::report::{Entry, Kind, Report, causes};

#[derive(Debug, clap::Args)]
pub(super) struct ReaderArgs {
    /// Try this many random cases, or try them for a time such as 60s, and shrink the first new failure
    #[arg(long, value_name = "CASES|TIME", value_parser = Amount::parse, conflicts_with_all = ["fixtures", "shard"])]
    fuzz: Option<Amount>,
    /// Go on after a failure, and keep one of each kind
    #[arg(long, requires = "fuzz")]
    keep_going: bool,
    /// Where the fuzzer saves a failure as a fixture
    #[arg(long, value_name = "DIR", default_value = "streamcert-failures")]
    save: PathBuf,
    /// Run the fixtures in this folder, in place of the corpus
    #[arg(long, value_name = "DIR")]
    fixtures: Option<PathBuf>,
    /// Print the ids of a dialect's cases, and run none
    #[arg(long, requires = "dialect", conflicts_with_all = ["fuzz", "command"])]
    list: bool,
    /// With --list, also those of an adapter that converses
    #[arg(long, requires = "list")]
    converses: bool,
    /// Of the cases that --list prints, run only this one
    #[arg(long, value_name = "ID", conflicts_with_all = ["fuzz", "list"])]
    only: Option<String>,
    #[command(flatten)]
    options: Options,
    /// The adapter's command, or - for an adapter that has started the kit and talks to its stdin and stdout
    #[arg(last = true, required_unless_present = "list")]
    command: Vec<String>,
}

pub(super) async fn run(mut args: ReaderArgs) -> anyhow::Result<u8> {
    let fresh_seed = || if args.fuzz.is_some() { u64::from(uuid::Uuid::new_v4().as_fields().0) } else { 0 };
    let seed = args.options.seed.unwrap_or_else(fresh_seed);
    let run = ActiveRun::new(std::mem::take(&mut args.options))?;
    anyhow::ensure!(run.policy.chosen.is_none(), "--for asks about a server or its streams, and not about a reader");
    run.secrets.add(run.secrets.recogniser.in_command(&args.command));
    let own = args.fixtures.as_deref().map(files::read_fixtures).transpose()?;
    if let Some(dialect) = run.dialect.filter(|_| args.list) {
        let ids = Selection::new(&run, &[dialect], own, Takes { converses: args.converses, sockets: false })?.ids();
        ensure!(!ids.is_empty(), "no case is selected");
        return print(&(ids.join("\n") + "\n")).map(|()| 0);
    }

    let mut report = Report { seed, ..Report::new(Kind::Reader, args.command[0].clone()) };
    let fixtures = args.fixtures.as_deref().map(Path::to_string_lossy);
    let mut options = json!({"fuzz": args.fuzz.map(Amount::recorded), "fixtures": fixtures});
    let mut tally = Tally::default();
    let work = async {
        let mut runner = AdapterRunner::start(args.command.clone(), run.bounds, Arc::clone(&run.secrets)).await?;
        let hello = &runner.hello;
        report.subject = format!("{} {}", hello.name, hello.version).trim().to_owned();
        options["input"] = json!(hello.input);
        options["reports"] = json!(hello.reports);
        let dialects = dialects_to_try(&hello.dialects, run.dialect)?;
        if let Some(dialect) =
            dialects.iter().find(|it| hello.input == Input::Websocket && it.spec().api.socket.is_none())
        {
            bail!("the adapter takes a WebSocket, and {dialect} is not spoken on one");
        }
        match args.fuzz {
            Some(amount) => {
                dialects.iter().copied().try_for_each(require_writable)?;
                let ReaderArgs { keep_going, ref save, ref command, .. } = args;
                Fuzzing { run: &run, amount, seed, keep_going, save, command }
                    .try_cases(&mut runner, &dialects, &mut tally)
                    .await;
            }
            None => {
                let takes = Takes { converses: runner.converses(), sockets: runner.hello.input == Input::Websocket };
                let selection = Selection::new(&run, &dialects, own, takes)?;
                let selection = selection.narrowed_to(args.only.as_deref());
                try_each(&run, &mut runner, &args, selection).await?;
            }
        }
        if runner.noise > 0 {
            say(&format!(
                "warning: the adapter printed {} line(s) of noise on stdout, which were ignored; logs go to stderr",
                runner.noise
            ));
        }
        runner.stop().await;
        anyhow::Ok(())
    };
    let partial = Interrupt::listen().unless(work).await.transpose()?.is_none();
    if args.fuzz.is_some() {
        tally.add_to(&run, seed);
    }
    let mut report = run.report(Report { partial, ..report }, options);
    if args.fuzz.is_none() {
        causes::assign(&mut report.cases);
    }
    run.conclude(report)
}

/// Of the dialects whose ids the adapter gives, all or the one that is `wanted`.
fn dialects_to_try(ids: &[String], wanted: Option<Dialect>) -> anyhow::Result<Vec<Dialect>> {
    let mut dialects = Vec::new();
    for id in ids {
        match (id.parse::<Dialect>(), wanted) {
            (Ok(dialect), _) if wanted.is_none_or(|wanted| wanted == dialect) => dialects.push(dialect),
            (Err(error), None) => bail!("in the adapter's hello: {error}; for one of your own, give --dialect FILE"),
            _ => {}
        }
    }
    ensure!(!dialects.is_empty(), "the adapter reads {}, and not {}", ids.join(", "), Dialect::list(wanted));
    dialects.iter().filter_map(|dialect| dialect.caveat()).for_each(|caveat| say(&format!("note: {caveat}")));
    Ok(dialects)
}

/// What an adapter's greeting says about the cases that it takes.
struct Takes {
    converses: bool,
    sockets: bool,
}

/// The cases of a run.
struct Selection {
    cases: Vec<Case>,
    reconnections: Vec<&'static reconnection::Reconnection>,
    conversations: Vec<Conversation>,
}

impl Selection {
    /// Those that the options select, of the user's `own` or else of the corpus.
    fn new(run: &ActiveRun, dialects: &[Dialect], own: Option<Vec<Case>>, takes: Takes) -> anyhow::Result<Self> {
        if own.is_none() {
            dialects.iter().copied().try_for_each(require_writable)?;
        }
        let reconnections = if own.is_none() && dialects.contains(&Dialect::plain()) { reconnection::ALL } else { &[] };
        let conversing = dialects.iter().copied().filter(|_| own.is_none() && takes.converses);
        let conversations = run.policy.select(conversing.flat_map(Conversation::all_of), Conversation::id);
        let corpus = if takes.sockets { socket_corpus } else { corpus };
        let mut cases = own.unwrap_or_else(|| dialects.iter().copied().flat_map(corpus).collect());
        cases.retain(|case| dialects.contains(&case.dialect));
        Ok(Self {
            cases: run.policy.select(cases, Case::id),
            reconnections: run.policy.select(reconnections, |case| case.id()),
            conversations,
        })
    }

    fn ids(&self) -> Vec<String> {
        let streams = self.cases.iter().map(Case::id).chain(self.reconnections.iter().map(|case| case.id()));
        streams.chain(self.conversations.iter().map(Conversation::id)).collect()
    }

    fn narrowed_to(mut self, only: Option<&str>) -> Self {
        self.cases.retain(|case| only.is_none_or(|id| case.id() == id));
        self.reconnections.retain(|case| only.is_none_or(|id| case.id() == id));
        self.conversations.retain(|case| only.is_none_or(|id| case.id() == id));
        self
    }
}

async fn try_each(
    run: &ActiveRun,
    runner: &mut AdapterRunner,
    args: &ReaderArgs,
    Selection { cases, reconnections, conversations }: Selection,
) -> anyhow::Result<()> {
    let first_reconnection = cases.len();
    let first_conversation = first_reconnection + reconnections.len();
    run.expect(first_conversation + conversations.len());
    for (place, case) in cases.into_iter().enumerate() {
        let entry = runner.run(&case).await;
        run.add(place, replayable(entry, run, args.fixtures.as_deref(), &args.command));
    }
    for (place, case) in (first_reconnection..).zip(reconnections) {
        run.add(place, replayable(runner.run_reconnection(case).await?, run, None, &args.command));
    }
    for (place, case) in (first_conversation..).zip(conversations) {
        run.add(place, replayable(runner.run_conversation(case).await?, run, None, &args.command));
    }
    Ok(())
}

pub(super) fn replayable(mut entry: Entry, run: &ActiveRun, fixtures: Option<&Path>, adapter: &[String]) -> Entry {
    if is_parent(adapter) {
        return entry;
    }
    let again = Words::of_kit("reader")
        .flag("--dialect", run.dialect.filter(|dialect| dialect.is_declared()).map(Dialect::argument))
        .flag("--case", [&entry.id])
        .flag("--fixtures", fixtures.map(Path::display))
        .then(&run.repeated)
        .words(["--"])
        // Quoting may spell a secret in another way, so masking comes first.
        .words(adapter.iter().map(|word| run.secrets.masked(word)))
        .line();
    entry.explanation_mut().reproduce = Some(again);
    entry
}
