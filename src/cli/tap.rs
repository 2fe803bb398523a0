//! `streamcert tap`.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::interrupt::Interrupt;
use super::options::Options;
use super::output::say;
use super::response::{Detail, check_response};
use super::run::ActiveRun;
use super::transport::{TransportArgs, parse_url};
use super::{files, request, saved};
use crate::capture::Response;
use crate::dialect::Dialect;
use crate::generate::case::Extras;
use crate::generate::{Case, Ending, Group};
use crate::model::{Outcome, Verdict};
use crate::net::http::{self, Listener};
use crate::net::relay::Relay;
use crate::report::render::printable;
use crate::report::{Entry, Report};
use crate::serve::tap::{Tap, Tapped};
use crate::turn::rules::envelope::{DONE_MISSING, TRUNCATED};
use crate::wire::delivery;

/// Streams past this many are reported without their content, so that a long session stays small.
const IN_DETAIL: usize = 500;

#[derive(Debug, clap::Args)]
pub(super) struct TapArgs {
    /// Where to forward to. A request's path is added to this URL's
    url: String,
    /// Where to listen: PORT on loopback, or HOST:PORT. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8788", value_parser = http::address)]
    listen: SocketAddr,
    /// Save each stream as a fixture, which `serve --fixtures DIR` replays with its timing
    #[arg(long, value_name = "DIR", conflicts_with = "redact")]
    save: Option<PathBuf>,
    #[command(flatten)]
    transport: TransportArgs,
    #[command(flatten)]
    options: Options,
}

pub(super) async fn run(args: TapArgs) -> anyhow::Result<u8> {
    let run = Arc::new(ActiveRun::new(args.options)?);
    let target = parse_url(&args.url)?;
    if let Some(folder) = &args.save {
        files::make_room(&folder.join("tap-0001.json"))?;
    }
    let interrupt = Interrupt::listen();
    let subject = request::public_url(&target, &run.secrets);
    let checking = Arc::clone(&run);
    let count = AtomicUsize::new(0);
    let left_open = Arc::new(AtomicBool::new(false));
    let noting_open = Arc::clone(&left_open);
    let save = args.save.map(|path| SaveFolder { path, last_numbers: Mutex::default() });
    let passed = move |copy: Tapped| {
        noting_open.fetch_or(copy.is_still_open, Ordering::Relaxed);
        let number = count.fetch_add(1, Ordering::Relaxed) + 1;
        let entry = judge(&checking, number, &copy, save.as_ref());
        let line = format!("{} {} {} {}", entry.word(), entry.id, entry.dialect, entry.gist());
        say(&printable(&checking.secrets.masked_message(&line)));
        checking.add(number, entry);
    };
    let tap = Arc::new(Tap {
        relay: Relay::new(&args.transport.resolve(&run)?, target.clone())?,
        target,
        most: usize::try_from(run.bounds.body).unwrap_or(usize::MAX),
        secrets: Arc::clone(&run.secrets),
        passed: Box::new(passed),
        stopping: Default::default(),
    });
    let forwarding = Arc::clone(&tap);
    let listener = Listener::start_streaming(args.listen, move |request| Arc::clone(&forwarding).forward(request))?;
    say(&format!("listening on {}; Ctrl-C writes the report", listener.url()));
    interrupt.comes().await;
    // The same signal may have ended the client, whose hang-up is then on its way.
    tokio::time::sleep(Duration::from_millis(100)).await;
    tap.stop().await;
    let partial = left_open.load(Ordering::Relaxed);
    run.conclude(run.report(Report { partial, ..Report::new("tap", subject) }, ().into()))
}

fn judge(run: &ActiveRun, number: usize, copy: &Tapped, save: Option<&SaveFolder>) -> Entry {
    let id = format!("{number} {}", run.secrets.masked(&copy.request));
    let response = Response {
        head: Some(copy.head.clone()),
        method: copy.request.split(' ').next().map(str::to_owned),
        body: Some(Box::new(&copy.body[..])),
        ..Response::default()
    };
    let detail = Detail { transcripts: number <= IN_DETAIL || save.is_some(), streams: number <= IN_DETAIL };
    let checked = check_response(run, id.clone(), response, copy.ending, detail);
    let mut entry = checked.unwrap_or_else(|error| Entry::skipped(&id, None, error.to_string()));
    let cut_short = entry.findings.iter().any(|finding| finding.is(&TRUNCATED) || finding.is(&DONE_MISSING));
    let left = if copy.is_still_open {
        Some("it was still open when the tap was stopped".to_owned())
    } else {
        let is_unfinished = copy.ending == Ending::Hold && (cut_short || copy.body.is_empty());
        is_unfinished.then(|| "the client left before the end".to_owned())
    };
    if let Some(why) = copy.incomplete.clone().or(left) {
        return Entry::skipped(id, entry.dialect.parse().ok(), why);
    }
    entry.show_arrivals(copy.arrivals.iter().map(|piece| (piece.at, piece.bytes)));
    if let Some(folder) = save
        && let Err(error) = save_fixture(run, folder, copy, &entry)
    {
        say(&printable(&format!("error: {error:#}")));
    }
    entry.transcript.take_if(|_| number > IN_DETAIL);
    entry
}

/// What a live stream means is known only from reading it, so this fixture's transcript is the checker's.
fn save_fixture(run: &ActiveRun, folder: &SaveFolder, copy: &Tapped, entry: &Entry) -> anyhow::Result<()> {
    anyhow::ensure!(entry.more().abridged.is_none(), "{} is past the `content` limit, and is not saved", entry.id);
    let mut transcript = entry.transcript.as_deref().cloned().unwrap_or_default();
    let body = run.secrets.masked_stream(&copy.body, &transcript.deltas);
    run.secrets.mask_transcript(&mut transcript);
    let is_masked = body != copy.body;
    let mut description = "A stream that `streamcert tap` saved.".to_owned();
    if is_masked {
        description = format!("{description} {}", saved::MASKED);
    }
    let mut sizes = Vec::new();
    let mut delays_ms = Vec::new();
    let mut before = Duration::ZERO;
    for piece in copy.arrivals.iter().filter(|piece| piece.bytes > 0) {
        sizes.push(piece.bytes);
        delays_ms.push((piece.at.as_millis() - before.as_millis()) as u64);
        before = piece.at;
    }
    let dialect = entry.dialect.parse().unwrap_or(Dialect::plain());
    let kept = ["content-type", "cache-control"].into_iter().chain(dialect.spec().header.map(|header| header.name));
    let case = Case {
        name: folder.free_name(dialect),
        dialect,
        description,
        group: group_of(entry, transcript.outcome),
        transcript,
        rules: entry.findings.iter().map(|finding| finding.rule.clone()).collect(),
        status: copy.head.status(),
        headers: kept.filter_map(|name| Some((name.to_owned(), copy.head.values(name).next()?.to_owned()))).collect(),
        body,
        splits: delivery::ends(sizes.into_iter(), copy.body.len()),
        ending: if copy.ending == Ending::Reset { Ending::Reset } else { Ending::Clean },
        extras: Extras {
            delays_ms,
            about: (dialect == Dialect::plain()).then(|| "events".to_owned()),
            ..Extras::default()
        },
    };
    let path = files::write_fixture(&folder.path, &case)?;
    if is_masked {
        saved::say_masked(&path);
    }
    Ok(())
}

/// The folder of `--save`.
struct SaveFolder {
    path: PathBuf,
    /// The last number that was taken for each dialect.
    last_numbers: Mutex<HashMap<&'static str, usize>>,
}

impl SaveFolder {
    fn free_name(&self, dialect: Dialect) -> String {
        let mut last_numbers = self.last_numbers.lock().expect("no holder panics");
        let number = last_numbers.entry(dialect.id()).or_default();
        loop {
            *number += 1;
            let name = format!("tap-{number:04}");
            if !self.path.join(dialect.id()).join(format!("{name}.{}", dialect.extension())).exists() {
                return name;
            }
        }
    }
}

fn group_of(entry: &Entry, outcome: Outcome) -> Group {
    // A warning about a header has no offset, and does not bear on a reader.
    let departs = entry.verdict == Verdict::Fail || entry.findings.iter().any(|finding| finding.offset.is_some());
    match outcome {
        Outcome::Complete if departs => Group::Quirk,
        Outcome::Complete => Group::Legal,
        Outcome::Error | Outcome::Broken => Group::Failing,
    }
}
