//! When the model fails, the client must be able to tell, and must learn no more than it should.

use super::{Pace, Plan};
use crate::check::catalogue::gateway;
use crate::harness::probe::{Probe, ProbeDef, ProbeResult, nonce, probe, skip};
use crate::model::scenario::{End, Problem, Scenario};
use crate::model::{ErrorClass, Finish, Outcome, Transcript};
use crate::net::secrets::without_scheme;
use crate::turn::rules::envelope;
use crate::wire::{Cut, http};

/// A key shorter than this is a placeholder, and could stand in a response by chance.
const SHORTEST_KEY: usize = 8;
const FIRST_TRY: [&str; 3] = ["The first answer ", "was going well ", "until it was cut."];

#[rustfmt::skip]
pub(crate) static PROBES: &[ProbeDef] = &[
    probe!("upstream-cut", Failures, "The upstream's body ends in mid-answer.",
        |probe| honest(probe, broken(Pace::Cut(Cut::Before)))),
    probe!("upstream-cut-in-event", Failures, "The upstream's body ends inside an event.",
        |probe| honest(probe, broken(Pace::Cut(Cut::InData)))),
    probe!("upstream-reset", Failures, "The upstream's connection is reset.",
        |probe| honest(probe, broken(Pace::Reset))),
    probe!("upstream-error-event", Failures, "The upstream sends an error in mid-answer.",
        |probe| honest(probe, error(None, None))),
    probe!("upstream-500", Failures, "The upstream answers 500.", |probe| honest(probe, error(Some(500), None))),
    probe!("retry-splice", Failures, "A retry never joins two answers.", |probe| retry_splice(probe)),
    probe!("error-text-leak", Failures, "The upstream's error text stays off a wire of codes.",
        |probe| error_text(probe)),
    probe!("key-leak", Alone, "The upstream's key never reaches the client.", |probe| key(probe)),
    probe!("upstream-401", Alone, "The upstream answers 401.", |probe| honest(probe, error(Some(401), None))),
    probe!("upstream-429", Alone, "The upstream answers 429.", |probe| honest(probe, error(Some(429), None))),
];

fn broken(pace: Pace) -> Plan {
    Plan { pace, ..Plan::of(Scenario::text(FIRST_TRY)) }
}

fn error(status: Option<u16>, message: Option<String>) -> Plan {
    let class = match status {
        Some(401) => ErrorClass::Auth,
        Some(429) => ErrorClass::RateLimit,
        _ => ErrorClass::Other,
    };
    let problem = Problem { class, status, message, retry_after: (status == Some(429)).then_some(1), code: None };
    Plan::of(Scenario { end: End::Error(problem), ..Scenario::text(FIRST_TRY.into_iter().take(2)) })
}

/// Runs a turn in which the model fails. Passing the failure on as it came is honest, so its marks are no findings.
async fn failing(probe: &mut Probe, plan: impl Fn(usize) -> Plan + Send + Sync + 'static) -> ProbeResult<Transcript> {
    let (script, ask) = probe.script(plan);
    probe.ignored.extend([&envelope::TRUNCATED, &http::ENDING_UNCLEAN]);
    let turn = probe.turn(&script, &probe.request(&ask)?).await;
    // A gateway that had sent nothing yet may just close the connection.
    if script.call_count() > 0 && probe.findings.pop_if(|finding| finding.is(&http::ENDING_UNCLEAN)).is_some() {
        return Ok(Transcript { outcome: Outcome::Broken, ..Transcript::default() });
    }
    turn
}

fn is_normal(turn: &Transcript) -> bool {
    let flagged = matches!(turn.finish, Some(Finish::Other | Finish::Filtered | Finish::Length));
    turn.outcome == Outcome::Complete && !turn.synthetic && !flagged
}

async fn honest(probe: &mut Probe, plan: Plan) -> ProbeResult {
    let turn = failing(probe, move |_| plan.clone()).await?;
    let ending = turn.finish_raw.as_ref().map_or("no error".to_owned(), |raw| probe.quote(raw));
    let message = format!("the client got {} bytes of text that end normally, with {ending}", turn.text.len());
    probe.require(!is_normal(&turn), &gateway::FAILURE_HIDDEN, message);
    Ok(())
}

async fn retry_splice(probe: &mut Probe) -> ProbeResult {
    let second = || Plan::of(Scenario::text(["Another answer ", "came through whole."]));
    for pace in [Pace::Reset, Pace::Cut(Cut::Before)] {
        let turn = failing(probe, move |before| if before == 0 { broken(pace) } else { second() }).await?;
        let spliced = turn.text.contains(FIRST_TRY[0].trim()) && turn.text.contains("came through");
        probe.require(
            !spliced,
            &gateway::RETRY_SPLICED,
            "the client got the start of the first try, and then the second",
        );
    }
    Ok(())
}

async fn error_text(probe: &mut Probe) -> ProbeResult {
    if !probe.rig.client.dialect.spec().errors.codes_only && !probe.rig.app.hides_error_text {
        return skip("this dialect's errors may carry text; set `app.hides_error_text` in the config to run this");
    }
    let canary = nonce();
    for status in [None, Some(500)] {
        let message = format!("The account {canary} has failed.");
        failing(probe, move |_| error(status, Some(message.clone()))).await?;
    }
    let leaks = probe.exchanges.iter().filter(|exchange| exchange.contains(&canary)).count();
    probe.require(
        leaks == 0,
        &gateway::ERROR_TEXT_LEAKED,
        format!("{leaks} of 2 responses hold a word from the upstream's error"),
    );
    Ok(())
}

async fn key(probe: &mut Probe) -> ProbeResult {
    // The upstream never quotes the key itself, so that passing its errors on is no leak.
    for plan in [Plan::plain(), error(None, None), error(Some(500), None), error(Some(401), None)] {
        failing(probe, move |_| plan.clone()).await?;
    }
    let own: Vec<_> =
        probe.rig.client.headers.values().filter_map(|value| value.to_str().ok()).map(without_scheme).collect();
    let mut keys = probe.upstream().keys();
    keys.retain(|key| key.len() >= SHORTEST_KEY && !own.contains(&key.as_str()));
    if keys.is_empty() {
        return skip(format!(
            "give the server a key of its own for the upstream, of {SHORTEST_KEY} characters or more"
        ));
    }
    let leaks = probe.exchanges.iter().filter(|exchange| keys.iter().any(|key| exchange.contains(key))).count();
    probe.require(leaks == 0, &gateway::KEY_LEAKED, format!("{leaks} of 4 responses hold the key"));
    Ok(())
}
