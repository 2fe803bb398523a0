//! What a probe is, and the record that it keeps while it runs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::app::App;
use super::gateway::Upstream;
use crate::dialect::api::Ask;
use crate::model::{Finding, Outcome, RuleDef, Transcript, Verdict, word};
use crate::net::client::{Client, NoResponse, Outgoing, retry_delay};
pub(crate) use crate::net::exchange::{Exchange, OpenResponse};
use crate::report::{Entry, SHOWN_ARRIVALS};
use crate::wire::http;

/// The longest `Retry-After` that is waited for, and how often a 429 is tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const RETRIES: usize = 2;

/// One named test of a live server.
#[derive(Clone, Copy)]
pub(crate) struct ProbeDef {
    pub(crate) id: &'static str,
    pub(crate) about: &'static str,
    pub(crate) phase: Slot,
    pub(crate) run: for<'a> fn(&'a mut Probe) -> BoxFuture<'a, ProbeResult>,
}

/// When a probe runs. Those of one phase run side by side, unless they need the server to themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    Together,
    /// It makes the upstream fail, after which a gateway may stop calling it for a while.
    Failures,
    Alone,
    /// Alone too, and the server may refuse all that comes after it.
    Last,
}

/// Declares a probe: `probe!("id", Phase, "about", async body of `p`)`.
macro_rules! probe {
    ($id:literal, $phase:ident, $about:literal, |$probe:ident| $body:expr) => {
        $crate::harness::probe::ProbeDef {
            id: $id,
            about: $about,
            phase: $crate::harness::probe::Slot::$phase,
            run: |$probe| Box::pin(async move { $body }),
        }
    };
}
pub(crate) use probe;

pub(crate) type ProbeResult<T = ()> = Result<T, Halt>;

/// Why a probe ends early.
#[derive(Debug)]
pub(crate) enum Halt {
    Skip(String),
    /// Nothing can be tested until the user changes something.
    CannotRun(String),
    /// Its findings say why.
    Failed,
}

/// Skips the probe.
pub(crate) fn skip<T>(reason: impl Into<String>) -> ProbeResult<T> {
    Err(Halt::Skip(reason.into()))
}

/// The value of a setting, or a skip that names it.
pub(crate) fn setting<T: Clone>(value: &Option<T>, name: &str) -> ProbeResult<T> {
    value.clone().map_or_else(|| skip(format!("set `{name}` in the config to run this")), Ok)
}

/// What all the probes of a run share.
pub(crate) struct Rig {
    pub(crate) client: Client,
    pub(crate) upstream: Option<Upstream>,
    pub(crate) app: App,
    /// Streams at once, and requests on each, for the load probe.
    pub(crate) load: Option<(usize, usize)>,
}

/// One probe while it runs.
pub(crate) struct Probe {
    pub(crate) rig: Arc<Rig>,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) findings: Vec<Finding>,
    /// Rules that are not this probe's concern.
    pub(crate) ignored: Vec<&'static RuleDef>,
    pub(crate) expected: Option<Transcript>,
    pub(crate) metrics: BTreeMap<String, f64>,
    detail: Option<String>,
}

impl Probe {
    pub(crate) fn new(rig: Arc<Rig>) -> Self {
        // Headers that are only advised are one mistake, which the `headers` probe reports.
        let promised = rig.client.dialect.spec().header.map(|(.., rule)| rule);
        let ignored = [&http::CACHE_CONTROL].into_iter().chain(promised).collect();
        let (exchanges, findings, expected, metrics, detail) = Default::default();
        Self { rig, exchanges, findings, ignored, expected, metrics, detail }
    }

    pub(crate) fn flag(&mut self, rule: &'static RuleDef, message: impl Into<String>) {
        self.findings.push(rule.finding(self.rig.client.dialect, message));
    }

    /// A word of the server's, for a message. It is masked before it is cut, and its quotes tell `--redact` of it.
    pub(crate) fn quote(&self, word: &str) -> String {
        format!("`{:.60}`", self.rig.client.secrets.masked(word))
    }

    /// Flags `rule` unless `holds`.
    pub(crate) fn require(&mut self, holds: bool, rule: &'static RuleDef, message: impl Into<String>) {
        if !holds {
            self.flag(rule, message);
        }
    }

    pub(crate) fn request(&self, ask: &Ask) -> ProbeResult<Outgoing> {
        let limited_by = if self.rig.client.template.is_some() { "the body template" } else { "this API" };
        self.rig.client.request(ask).map_or_else(|| skip(format!("{limited_by} has no way to ask for it")), Ok)
    }

    /// Sends `request` once.
    pub(crate) async fn send(&mut self, request: &Outgoing) -> ProbeResult<OpenResponse> {
        let (rule, error) = match self.rig.client.open(request).await {
            Ok(open) => return Ok(open),
            Err(NoResponse::Unreachable(why)) => return Err(Halt::CannotRun(why)),
            Err(error @ NoResponse::Stalled(_)) => (&http::STALLED, error),
            Err(error @ NoResponse::Broken(_)) => (&http::ENDING_UNCLEAN, error),
        };
        self.flag(rule, error.to_string());
        Err(Halt::Failed)
    }

    /// Sends `request`, and again after the delay of a 429 for as long as `may_retry` says that it is the server's own.
    pub(crate) async fn open_while(
        &mut self,
        request: &Outgoing,
        may_retry: impl Fn() -> bool,
    ) -> ProbeResult<OpenResponse> {
        let mut waited = 0;
        loop {
            let open = self.send(request).await?;
            if open.head.status() != 429 || !may_retry() {
                return Ok(open);
            }
            let delay = open.head.values("retry-after").find_map(retry_delay).unwrap_or(Duration::from_secs(1));
            if waited == RETRIES || delay > LONGEST_WAIT {
                return skip(format!(
                    "the server answers 429, after {waited} retries, and asks to wait {} s",
                    delay.as_secs()
                ));
            }
            drop(open);
            tokio::time::sleep(delay).await;
            waited += 1;
        }
    }

    /// Sends `request` and reads the response, whatever its status.
    pub(crate) async fn exchange(&mut self, request: &Outgoing) -> ProbeResult<&Exchange> {
        let exchange = self.open_while(request, || true).await?.finish().await;
        self.record(exchange)
    }

    /// Adds an exchange to the probe's record, and its findings to the probe's.
    pub(crate) fn record(&mut self, mut exchange: Exchange) -> ProbeResult<&Exchange> {
        let dialect = self.rig.client.dialect;
        exchange.checked.findings.retain(|finding| !self.ignored.iter().any(|rule| rule.id(dialect) == finding.rule));
        let out_of_time = exchange.out_of_time;
        self.exchanges.push(exchange);
        if out_of_time {
            let total = self.rig.client.bounds.total;
            return Err(Halt::CannotRun(format!(
                "the response was still coming at the `total` limit of {total:?}; raise it with --limit"
            )));
        }
        Ok(self.last())
    }

    pub(crate) fn last(&self) -> &Exchange {
        self.exchanges.last().expect("a probe looks at an exchange only after it has made one")
    }

    /// Opens a stream. If the request is not `plain`, a refusal means that the server lacks the feature.
    pub(crate) async fn open_stream(&mut self, request: &Outgoing, plain: bool) -> ProbeResult<OpenResponse> {
        loop {
            let open = self.open_while(request, || true).await?;
            if open.head.is_success() {
                return Ok(open);
            }
            let refusal = open.finish().await;
            if refusal.head.status() != 400 || !self.rig.client.learns_from(&refusal.body) {
                self.record(refusal)?;
                return Err(self.refused(plain));
            }
        }
    }

    /// What the refusal in the last exchange means for the probe.
    pub(crate) fn refused(&mut self, plain: bool) -> Halt {
        let (status, said) = (self.last().head.status(), self.last().refusal(&self.rig.client.secrets));
        let what = if said.starts_with('<') { " and an HTML page" } else { "" };
        self.detail = Some(said).filter(|said| !said.is_empty());
        let path = self.rig.client.endpoint().path().to_owned();
        match status {
            503 | 529 => Halt::Skip(format!("the server is unavailable, with status {status}{what}")),
            _ if !plain => Halt::Skip(format!("the server refuses it with status {status}")),
            300..400 => Halt::CannotRun(format!(
                "status {status} redirects where the request is not followed; give that URL itself"
            )),
            401 | 403 => {
                Halt::CannotRun(format!("status {status}: the key is wrong or missing; give it with --header"))
            }
            404 | 405 => Halt::CannotRun(format!("status {status} from {path}; check the URL, --dialect and --model")),
            400..500 => {
                Halt::CannotRun(format!("a plain request gets status {status}; check --model, or the body template"))
            }
            _ => {
                self.flag(&http::STATUS_UNEXPECTED, format!("a plain request gets status {status}{what}"));
                Halt::Failed
            }
        }
    }

    /// Asks for an answer and reads it. The probe goes on only if the turn completed.
    pub(crate) async fn answer(&mut self, ask: &Ask) -> ProbeResult<Transcript> {
        let plain = ask.plain().is_some() && !ask.usage;
        let mut open = self.open_stream(&self.request(ask)?, plain).await?;
        let exchange = if self.rig.client.dialect == crate::dialect::Dialect::SSE {
            // A feed of plain events need never end, so it is sampled.
            open.until(|open| open.events() + open.comments().0 > 0).await;
            let _ = tokio::time::timeout(Duration::from_secs(1), open.until(|open| open.events() >= 1000)).await;
            open.hang_up()
        } else {
            open.finish().await
        };
        let turn = &self.record(exchange)?.checked.transcript;
        match turn.outcome {
            Outcome::Complete if turn.synthetic => skip("the answer is a stand-in: the model failed"),
            Outcome::Complete => Ok(turn.clone()),
            Outcome::Broken => Err(Halt::Failed),
            Outcome::Error => {
                let error = turn.error.clone().unwrap_or_default();
                let code = error.code.unwrap_or_else(|| word(error.class));
                skip(format!("the turn failed, properly reported: {}", self.quote(&code)))
            }
        }
    }

    /// The probe's entry in the report, and the exchanges that it made.
    pub(super) fn conclude(self, def: &ProbeDef, result: ProbeResult) -> (Entry, Vec<Exchange>) {
        let dialect = self.rig.client.dialect;
        // The stream that is shown is the first of the worst, so that its findings' places are in it.
        let worst = |exchange: &&Exchange| exchange.checked.findings.iter().map(|finding| finding.severity).max();
        let shown = self.exchanges.iter().rev().max_by_key(worst);
        let mut entry = shown.map_or_else(
            || Entry::new(def.id, Some(dialect), Verdict::Pass),
            |shown| Entry::checked(def.id, dialect, shown.checked.clone()),
        );
        let others = self.exchanges.iter().filter(|other| !shown.is_some_and(|shown| std::ptr::eq(*other, shown)));
        for finding in others.flat_map(|other| other.checked.findings.clone()).chain(self.findings) {
            match entry.findings.iter_mut().find(|known| known.rule == finding.rule) {
                Some(known) => known.count += finding.count,
                None => entry.findings.push(finding),
            }
        }
        (entry.verdict, entry.reason, entry.could_not_run) = match (Verdict::of(&entry.findings), result) {
            (verdict @ Verdict::Fail, _) | (verdict, Ok(())) => (verdict, None, false),
            (_, Err(Halt::Skip(why))) => (Verdict::Skip, Some(why), false),
            (_, Err(Halt::CannotRun(why))) => (Verdict::Skip, Some(why), true),
            (_, Err(Halt::Failed)) => (Verdict::Skip, Some("the stream did not complete".to_owned()), false),
        };
        if let Some(shown) = shown {
            entry.show_stream(&shown.body);
            let arrivals = shown.arrivals.iter().take(SHOWN_ARRIVALS);
            entry.more_mut().arrivals =
                Some(arrivals.map(|arrival| (arrival.at.as_millis() as u64, arrival.bytes)).collect());
        }
        let more = entry.more_mut();
        (more.description, more.expected, more.detail) = (Some(def.about.to_owned()), self.expected, self.detail);
        more.metrics = Some(self.metrics).filter(|metrics| !metrics.is_empty());
        (entry, self.exchanges)
    }

    /// Takes over the record of a probe that ran beside this one.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.exchanges.extend(other.exchanges);
        self.findings.extend(other.findings);
        self.detail = self.detail.take().or(other.detail);
    }

    /// Runs `each` several times at once, and gives the results if all of them have one.
    pub(crate) async fn side_by_side<T>(
        &mut self,
        times: usize,
        each: impl for<'a> Fn(&'a mut Self, usize) -> BoxFuture<'a, ProbeResult<T>>,
    ) -> ProbeResult<Vec<T>> {
        let mut probes: Vec<_> = (0..times).map(|_| Self::new(Arc::clone(&self.rig))).collect();
        let results =
            futures_util::future::join_all(probes.iter_mut().enumerate().map(|(index, probe)| each(probe, index)))
                .await;
        probes.into_iter().for_each(|probe| self.absorb(probe));
        results.into_iter().collect()
    }
}

/// A word that no model and no other request would come up with.
pub(crate) fn nonce() -> String {
    format!("sc{}", &uuid::Uuid::new_v4().simple().to_string()[..12])
}
