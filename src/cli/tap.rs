//! `streamcert tap`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::interrupt::Interrupt;
use super::options::Options;
use super::output::say;
use super::response::{Detail, check_response};
use super::run::ActiveRun;
use super::transport::{TransportArgs, parse_url};
use super::{files, request, saved};
use crate::capture::Response;
use crate::generate::case::Extras;
use crate::generate::{Case, Ending, Group};
use crate::model::{Outcome, Verdict};
use crate::net::http::{self, Listener};
use crate::net::transport::Redirects;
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
    let passed = move |copy: Tapped| {
        let number = count.fetch_add(1, Ordering::Relaxed) + 1;
        let entry = judge(&checking, number, &copy, args.save.as_deref());
        let line = format!("{} {} {} {}", entry.word(), entry.id, entry.dialect, entry.gist());
        say(&printable(&checking.secrets.masked_message(&line)));
        checking.add(number, entry);
    };
    let tap = Arc::new(Tap {
        http: args.transport.resolve(&run)?.client(&target, Redirects::Never)?,
        target,
        most: usize::try_from(run.bounds.body).unwrap_or(usize::MAX),
        secrets: Arc::clone(&run.secrets),
        passed: Box::new(passed),
    });
    let listener = Listener::start(args.listen, move |request| Arc::clone(&tap).forward(request))?;
    say(&format!("listening on {}; Ctrl-C writes the report", listener.url()));
    interrupt.comes().await;
    // A stream that has just ended may still be in its check.
    tokio::time::sleep(Duration::from_millis(100)).await;
    run.conclude(run.report(Report::new("tap", subject), ().into()))
}

fn judge(run: &ActiveRun, number: usize, copy: &Tapped, save: Option<&Path>) -> Entry {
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
    let left = (copy.ending == Ending::Hold && (cut_short || copy.body.is_empty()))
        .then(|| "the client left before the end".to_owned());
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
fn save_fixture(run: &ActiveRun, folder: &Path, copy: &Tapped, entry: &Entry) -> anyhow::Result<()> {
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
    let dialect = entry.dialect.parse().unwrap_or(crate::dialect::Dialect::plain());
    let kept = ["content-type", "cache-control"].into_iter().chain(dialect.spec().header.map(|header| header.name));
    // Two streams that end together must not take the same name.
    static SAVING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _one_at_a_time = SAVING.lock();
    let case = Case {
        name: free_name(&folder.join(dialect.id()), dialect.extension()),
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
            about: (dialect == crate::dialect::Dialect::plain()).then(|| "events".to_owned()),
            ..Extras::default()
        },
    };
    let path = files::write_fixture(folder, &case)?;
    if is_masked {
        saved::say_masked(&path);
    }
    Ok(())
}

fn free_name(folder: &Path, extension: &str) -> String {
    let mut names = (1..).map(|number| format!("tap-{number:04}"));
    names.find(|name| !folder.join(format!("{name}.{extension}")).exists()).expect("there is no last number")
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
