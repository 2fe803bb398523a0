//! From one response that was saved or tapped to its entry in the report.

use std::io::{self, Read};

use super::run::ActiveRun;
use crate::capture::Response;
use crate::check::Checker;
use crate::dialect::Dialect;
use crate::generate::Ending;
use crate::infer;
use crate::model::{Head, Severity, Verdict};
use crate::report::Entry;
use crate::wire::Wire;

/// How much of a stream's start is read to tell its dialect, if that holds a whole event.
const WINDOW: u64 = 1 << 20;
/// How much of it is read to see whether its events are JSON.
const SAMPLE: usize = 16 * 1024;
const UNKNOWN_EVENTS: &str = "these JSON events are in no known dialect, so only their framing was checked; \
                              `streamcert infer` drafts a file that says what they mean";
const UNKNOWN_LINES: &str =
    "these lines of JSON are in no known dialect; `streamcert infer` drafts a file that says what they mean";
const MAY_BE_YOUR_OWN: &str = "the dialect was guessed, and the stream breaks several of its rules; \
                               if the format is your own, `streamcert infer` drafts a file for it";

/// What the formats that were asked for can show. What they cannot is not kept.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    pub(super) transcripts: bool,
    /// The stream of a case that passes, too.
    pub(super) streams: bool,
}

/// Checks one response, in the run's dialect or the one that it is detected as.
pub(super) fn check_response(
    run: &ActiveRun,
    id: String,
    response: Response<'_>,
    ending: Ending,
    detail: Detail,
) -> io::Result<Entry> {
    for (name, value) in &response.request_headers {
        run.secrets.add_header(name, value);
    }
    response.request_lines.iter().for_each(|line| run.secrets.add_line(line));
    if let Some(head) = &response.head {
        head.values("set-cookie").for_each(|cookie| run.secrets.add_header("set-cookie", cookie));
    }
    let Some(mut body) = response.body else {
        return Ok(Entry::not_run(
            id,
            run.dialect,
            "the HAR has no body for this stream; save it with content, or use curl or `tap`",
        ));
    };
    let mut start = Vec::with_capacity(SAMPLE);
    body.by_ref().take(WINDOW).read_to_end(&mut start)?;
    // A first event that is larger than the window must still be seen whole.
    if start.len() as u64 == WINDOW && run.dialect.is_none() && Dialect::detect(&start) == Ok(Dialect::plain()) {
        body.by_ref().take(run.bounds.stream.line.min(16 * WINDOW)).read_to_end(&mut start)?;
    }
    let dialect = match run.dialect.map_or_else(|| Dialect::detect(&start), Ok) {
        Ok(plain)
            if run.dialect.is_none() && plain == Dialect::plain() && is_json_lines(&start, response.head.as_ref()) =>
        {
            return Ok(Entry::not_run(id, None, UNKNOWN_LINES));
        }
        Ok(dialect) => dialect,
        Err(candidates) => {
            return Ok(Entry::not_run(
                id,
                None,
                format!(
                    "cannot tell the dialect; give --dialect with one of {}, or with a file that `streamcert infer` drafts",
                    Dialect::list(candidates)
                ),
            ));
        }
    };
    let mut checker = Checker::with_limits(dialect, run.bounds.stream);
    if detail.transcripts {
        checker.abridge_content();
    } else {
        checker.discard_content();
    }
    // A POST asks for a new response.
    if response.method.as_deref() != Some("POST") {
        checker.allow_resumption();
    }
    if let Some(head) = response.head {
        checker.head(head);
    }
    checker.feed(&start);
    let mut piece = Vec::new();
    while checker.exceeded().is_none() && body.by_ref().take(WINDOW / 4).read_to_end(&mut piece)? > 0 {
        checker.feed(&piece);
        piece.clear();
    }
    let is_abridged = checker.is_abridged();
    let checked = if ending == Ending::Reset { checker.finish_reset() } else { checker.finish() };
    let has_read_nothing = !checked.has_read;
    let mut entry = Entry { has_read_nothing, ..Entry::checked(id, dialect, checked) };
    entry.findings.iter_mut().for_each(|finding| response.lines.relocate(finding));
    entry.notes.splice(0..0, response.unwrapped);
    entry.detected = run.dialect.is_none();
    if entry.detected && dialect == Dialect::plain() && infer::has_json_events(&start[..start.len().min(SAMPLE)]) {
        entry.notes.push(UNKNOWN_EVENTS.to_owned());
    }
    if entry.detected && entry.findings.iter().filter(|finding| finding.severity == Severity::Error).count() > 1 {
        entry.notes.push(MAY_BE_YOUR_OWN.to_owned());
    }
    if detail.streams || (detail.transcripts && entry.verdict != Verdict::Pass) {
        entry.show_stream(&start);
    }
    if is_abridged {
        entry.more_mut().abridged = Some(true);
    }
    // Text says of a transcript only that the turn failed.
    entry.transcript.take_if(|turn| !detail.transcripts && turn.outcome != crate::model::Outcome::Error);
    Ok(entry)
}

/// Whether the body is several lines of JSON, and has no head that promised something else.
fn is_json_lines(start: &[u8], head: Option<&Head>) -> bool {
    Wire::opened_by(start) == Wire::Ndjson
        && head.is_none_or(|head| head.is_success() && !Wire::Sse.is_announced_by(head))
        && Wire::Sse.events(start).is_empty()
        && Wire::Ndjson.events(start).iter().filter(|line| line.is_object()).count() > 1
}
