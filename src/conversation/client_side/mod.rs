//! Judging a client's side of a conversation: what it sends, what it runs, and what it does about a failure.

pub(crate) mod contracts;
mod recorded;
pub(crate) mod recovery;
pub(crate) mod requests;

use std::time::Duration;

use super::compare::{Comparison, Mismatch, Objection};
use super::{Exchange, RecordedRequest};
use crate::check::catalogue::{client_side as rules, conversation as of_gateways};
use crate::dialect::Dialect;
use crate::model::request::{RequestError, rules as of_requests};
use crate::model::task::{Task, ToolRun};
use crate::model::{Finding, RuleDef, Transcript};
pub(crate) use recorded::{RecordedExchange, Recording};

/// A client's run of a task against the scripted model.
pub(crate) struct ClientRun {
    pub(crate) dialect: Dialect,
    pub(crate) task: Task,
    /// There is at least one.
    pub(crate) calls: Vec<ModelCall>,
    /// What the client made of the last response.
    pub(crate) read: Transcript,
    pub(crate) reports_text: bool,
    pub(crate) ran: Vec<ToolRun>,
    /// When the client gave its answer.
    pub(crate) ended_at: Duration,
    /// It closed a connection while the response was still coming.
    pub(crate) has_left: bool,
}

/// One request that the model got, and its response.
#[derive(Clone)]
pub(crate) struct ModelCall {
    pub(crate) exchange: Exchange,
    /// Since the start of the run.
    pub(crate) at: Duration,
    /// The response was refused, cut, garbled or withheld.
    pub(crate) is_failure: bool,
    /// The client came back for the rest of it.
    pub(crate) is_resumed: bool,
}

impl ClientRun {
    fn first(&self) -> &RecordedRequest {
        &self.calls[0].exchange.request
    }

    fn last(&self) -> &ModelCall {
        self.calls.last().expect("a run has a call")
    }
}

impl Mismatch {
    pub(crate) fn finding(&self, dialect: Dialect) -> Finding {
        let finding = Finding::new(self.rule.id(dialect.id()), self.rule.severity, self.message.clone());
        Finding { pointer: self.pointer.clone(), ..finding }
    }
}

/// The client's rule for what would be `rule` in a gateway's request.
fn own_rule(rule: &'static RuleDef) -> &'static RuleDef {
    let is_among = |listed: &[&RuleDef]| listed.contains(&rule);
    if is_among(&[
        &of_requests::SIGNATURE_MISSING,
        &of_requests::SIGNATURE_CHANGED,
        &of_requests::REASONING_NOT_RETURNED,
    ]) {
        &rules::REASONING_LOST
    } else if is_among(&[
        &of_requests::CALL_UNANSWERED,
        &of_requests::RESULT_WITHOUT_CALL,
        &of_requests::RESULT_OUT_OF_PLACE,
        &of_gateways::RESULT_CHANGED,
    ]) {
        &rules::RESULT_CHANGED
    } else if is_among(&[&of_gateways::TOOLS_CHANGED, &of_gateways::SCHEMA_CHANGED]) {
        &rules::TOOLS_CHANGED
    } else if *rule == of_gateways::CALL_CHANGED {
        &rules::CALL_CHANGED
    } else if *rule == of_gateways::HISTORY_CHANGED {
        &rules::HISTORY_CHANGED
    } else {
        &rules::REQUEST_INVALID
    }
}

/// A comparison that gateways are held to as well, of the `member` of a client's request.
fn of_client(comparison: Comparison, member: &str) -> Comparison {
    comparison.map_err(|objection| match objection {
        Objection::Mismatch(mismatch) => {
            let pointer = Some(format!("/{member}"));
            Objection::Mismatch(Box::new(Mismatch { rule: own_rule(mismatch.rule), pointer, ..*mismatch }))
        }
        untestable => untestable,
    })
}

impl From<&RequestError> for Mismatch {
    fn from(error: &RequestError) -> Self {
        let place = if error.pointer.is_empty() { String::new() } else { format!(" at {}", error.pointer) };
        Self {
            rule: own_rule(error.rule),
            message: format!("the vendor refuses the client's request{place}: {}", error.cited()),
            expected: ().into(),
            actual: ().into(),
            pointer: Some(error.pointer.clone()),
        }
    }
}

fn refused(error: Option<&RequestError>) -> Comparison {
    error.map_or(Ok(()), |error| Err(Objection::Mismatch(Box::new(error.into()))))
}
