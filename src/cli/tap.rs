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
use super::run::ActiveRun;
use super::transport::{TransportArgs, parse_server_url};
use super::{files, request, saved};
use crate::conversation::client_side::Recording;
use crate::dialect::Dialect;
use crate::generate::case::Extras;
use crate::generate::{Case, Group};
use crate::model::{Outcome, Verdict};
use crate::net::http::{self, Listener};
use crate::net::relay::Relay;
use crate::net::socket::over_http;
use crate::report::recorded::{Detail, Settings};
use crate::report::render::printable;
use crate::report::{Entry, Kind, Report};
use crate::serve::tap::{StreamCopy, Tap, Tapped};
use crate::wire::delivery;

/// Streams past this many are reported without their content, so that a long session stays small.
const IN_DETAIL: usize = 500;
/// How much of the content of each the report has.
const SHOWN_CONTENT: u64 = 256 * 1024;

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
    let target = over_http(parse_server_url(&args.url)?);
    if let Some(folder) = &args.save {
        files::make_room(&folder.join("tap-0001.json"))?;
    }
    let interrupt = Interrupt::listen();
    let subject = request::public_url(&target, &run.secrets);
    let count = Arc::new(AtomicUsize::new(0));
    let left_open = Arc::new(AtomicBool::new(false));
    let save = args.save.map(|path| SaveFolder { path, last_numbers: Mutex::default() });
    let copies = save.is_some();
    let settings = {
        let (run, count) = (Arc::clone(&run), Arc::clone(&count));
        move || settings(&run, count.load(Ordering::Relaxed) + 1, copies)
    };
    let passed = {
        let (run, left_open) = (Arc::clone(&run), Arc::clone(&left_open));
        let recording = Mutex::default();
        move |tapped: Tapped| {
            left_open.fetch_or(tapped.is_still_open, Ordering::Relaxed);
            add(&run, count.fetch_add(1, Ordering::Relaxed) + 1, tapped, save.as_ref(), &recording);
        }
    };
    let tap = Arc::new(Tap {
        relay: Relay::new(&args.transport.resolve(&run)?, target.clone())?,
        target,
        settings: Box::new(settings),
        copies,
        most: run.bounds.body_size(),
        secrets: Arc::clone(&run.secrets),
        passed: Box::new(passed),
        traffic: Default::default(),
    });
    let forwarding = Arc::clone(&tap);
    let listener = Listener::start_streaming(args.listen, move |request| Arc::clone(&forwarding).forward(request))?;
    say(&format!("listening on {}; Ctrl-C writes the report", listener.url()));
    interrupt.comes().await;
    // The same signal may have ended the client, whose hang-up is then on its way.
    tokio::time::sleep(Duration::from_millis(100)).await;
    tap.stop().await;
    if let unrelated @ 1.. = tap.traffic.unrelated.load(Ordering::Relaxed) {
        say(&format!("{unrelated} other response(s) were no streams, and of no model; they have no row"));
    }
    let partial = left_open.load(Ordering::Relaxed);
    run.conclude(run.report(Report { partial, ..Report::new(Kind::Tap, subject) }, ().into()))
}

/// How the response with this number is read. A fixture needs all of its content.
fn settings(run: &ActiveRun, number: usize, is_saved: bool) -> Settings {
    let content = run.bounds.stream.content;
    let mut detail = if number <= IN_DETAIL { run.detail(SHOWN_CONTENT.min(content)) } else { Detail::default() };
    if is_saved {
        detail.transcript = Some(content);
    }
    Settings { dialect: run.dialect, is_for_client: run.policy.chosen.is_some(), limits: run.bounds.stream, detail }
}

fn add(run: &ActiveRun, number: usize, tapped: Tapped, save: Option<&SaveFolder>, recording: &Mutex<Recording>) {
    let Tapped { mut entry, copy, client_side, answer, .. } = tapped;
    entry.id = format!("{number} {}", run.secrets.masked(&entry.id));
    if let Some((folder, copy)) = save.zip(copy).filter(|_| entry.verdict != Verdict::Skip) {
        let saved = copy.map_err(Into::into).and_then(|copy| save_fixture(run, folder, &copy, &entry));
        if let Err(error) = saved {
            say(&printable(&format!("error: {} is not saved: {error:#}", entry.id)));
        }
    }
    if let Some(client_side) = client_side.filter(|_| run.judges_client()) {
        client_side.judge(&mut recording.lock().expect("no holder panics"), answer.as_ref(), &mut entry);
    }
    let is_shown = number <= IN_DETAIL && run.detail(SHOWN_CONTENT).transcript.is_some();
    if !is_shown {
        entry.transcript = None;
        entry.explanation = None;
    }
    run.policy.apply(&mut entry);
    let line = format!("{} {} {} {}", entry.word(), entry.id, entry.dialect, entry.gist());
    say(&printable(&run.secrets.masked_message(&line)));
    run.keep(number, entry);
}

/// What a live stream means is known only from reading it, so this fixture's transcript is the checker's.
fn save_fixture(run: &ActiveRun, folder: &SaveFolder, copy: &StreamCopy, entry: &Entry) -> anyhow::Result<()> {
    anyhow::ensure!(entry.explanation().abridged.is_none(), "it is past the `content` limit");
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
    for piece in &copy.arrivals {
        sizes.push(piece.bytes);
        delays_ms.push((piece.at.as_millis() - before.as_millis()) as u64);
        before = piece.at;
    }
    let dialect = entry.dialect.parse().unwrap_or(Dialect::plain());
    let kept = ["content-type", "cache-control"].into_iter().chain(dialect.spec().header.map(|header| header.name));
    let masked_header = |name: &str| Some((name.to_owned(), run.secrets.masked(copy.head.values(name).next()?)));
    let case = Case {
        name: folder.free_name(dialect),
        dialect,
        description,
        group: group_of(entry, transcript.outcome),
        transcript,
        rules: entry.findings.iter().map(|finding| finding.rule.clone()).collect(),
        status: copy.head.status(),
        headers: kept.filter_map(masked_header).collect(),
        body,
        splits: delivery::ends(sizes.into_iter(), copy.body.len()),
        ending: copy.ending,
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
            let is_taken = |extension: &&str| self.path.join(dialect.id()).join(format!("{name}.{extension}")).exists();
            if ![dialect.extension(), "json"].iter().any(is_taken) {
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
