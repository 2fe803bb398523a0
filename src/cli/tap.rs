//! `streamcert tap`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::check::{Detail, check_response};
use super::output::say;
use super::run::{ActiveRun, Options};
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
    let (run, config) = ActiveRun::new(args.options)?;
    let (run, target, interrupted) = (Arc::new(run), parse_url(&args.url)?, super::interrupted());
    let subject = request::public_url(&target, &run.secrets);
    let (checking, count) = (Arc::clone(&run), AtomicUsize::new(0));
    let passed = move |copy: Tapped| {
        let number = count.fetch_add(1, Ordering::Relaxed) + 1;
        let entry = judge(&checking, number, &copy, args.save.as_deref());
        let line = format!("{} {} {} {}", entry.word(), entry.id, entry.dialect, entry.gist());
        say(&printable(&checking.secrets.masked_message(&line)));
        checking.add(number, entry);
    };
    let tap = Arc::new(Tap {
        http: args.transport.resolve(&config, &run.secrets)?.client(&target, Redirects::Never)?,
        target,
        most: usize::try_from(run.bounds.body).unwrap_or(usize::MAX),
        secrets: Arc::clone(&run.secrets),
        passed: Box::new(passed),
    });
    let listener = Listener::start(args.listen, move |request| Arc::clone(&tap).forward(request))?;
    say(&format!("listening on {}; Ctrl-C writes the report", listener.url()));
    interrupted.await;
    // A stream that has just ended may still be in its check.
    tokio::time::sleep(Duration::from_millis(100)).await;
    run.conclude(run.report(Report::new("tap", subject), ().into()))
}

fn judge(run: &ActiveRun, number: usize, copy: &Tapped, save: Option<&Path>) -> Entry {
    let id = format!("{number} {}", run.secrets.masked(&copy.request));
    let response = Response {
        entry: None,
        head: Some(copy.head.clone()),
        request_headers: Vec::new(),
        body: Some(Box::new(&copy.body[..])),
    };
    let detail = Detail { transcripts: number <= IN_DETAIL || save.is_some(), streams: number <= IN_DETAIL };
    let checked = check_response(run, id.clone(), response, copy.ending == Ending::Reset, detail);
    let mut entry = checked.unwrap_or_else(|error| Entry::skipped(&id, None, error.to_string()));
    let cut_short = entry.findings.iter().any(|finding| finding.is(&TRUNCATED) || finding.is(&DONE_MISSING));
    let left = (copy.ending == Ending::Hold && (cut_short || copy.body.is_empty()))
        .then(|| "the client left before the end".to_owned());
    if let Some(why) = copy.incomplete.clone().or(left) {
        return Entry::skipped(id, entry.dialect.parse().ok(), why);
    }
    entry.show_arrivals(copy.arrivals.iter().copied());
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
    let mut transcript = entry.transcript.as_deref().cloned().unwrap_or_default();
    let body = run.secrets.masked_stream(&copy.body, &transcript.deltas);
    run.secrets.mask_transcript(&mut transcript);
    let is_masked = body != copy.body;
    let mut description = "A stream that `streamcert tap` saved.".to_owned();
    if is_masked {
        description = format!("{description} {}", saved::MASKED);
    }
    let pieces: Vec<_> = copy.arrivals.iter().filter(|(_, bytes)| *bytes > 0).collect();
    let starts = [Duration::ZERO].into_iter().chain(pieces.iter().map(|(time, _)| *time));
    let delays_ms =
        pieces.iter().zip(starts).map(|((time, _), before)| (time.as_millis() - before.as_millis()) as u64).collect();
    let dialect = entry.dialect.parse().unwrap_or(crate::dialect::Dialect::plain());
    let kept = ["content-type", "cache-control"].into_iter().chain(dialect.spec().header.map(|header| header.name));
    let names = (1..).map(|number| format!("tap-{number:04}"));
    static SAVING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _one_at_a_time = SAVING.lock();
    let case = Case {
        name: { names }.find(|name| !folder.join(format!("{dialect}/{name}.sse")).exists()).unwrap_or_default(),
        dialect,
        description,
        group: match (
            transcript.outcome,
            entry.findings.iter().any(|finding| finding.offset.is_some()) || entry.verdict == Verdict::Fail,
        ) {
            (Outcome::Complete, false) => Group::Legal,
            (Outcome::Complete, true) => Group::Quirk,
            _ => Group::Failing,
        },
        transcript,
        rules: entry.findings.iter().map(|finding| finding.rule.clone()).collect(),
        status: copy.head.status(),
        headers: kept.filter_map(|name| Some((name.to_owned(), copy.head.values(name).next()?.to_owned()))).collect(),
        body,
        splits: delivery::ends(pieces.iter().map(|(_, bytes)| *bytes), copy.body.len()),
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
