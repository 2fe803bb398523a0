//! One turn through a gateway: scripting the model, asking the server, and making sure that the two met.

use std::sync::Arc;

use super::upstream::UNSCRIPTED;
use super::{Plan, ProbeScript, Upstream};
use crate::check::catalogue::conversation::HISTORY_CHANGED;
use crate::check::catalogue::{gateway, live};
use crate::conversation::{Exchange, request_warning};
use crate::dialect::api::Ask;
use crate::harness::app::AppSetting;
use crate::harness::probe::{Asking, Bearing, Halt, OpenResponse, Probe, ProbeResult, skip};
use crate::model::request::rules::REQUEST_UNPORTABLE;
use crate::model::{Outcome, Transcript};
use crate::net::client::ClientRequest;

impl Probe {
    pub(crate) fn upstream(&self) -> &Upstream {
        self.rig.upstream.as_deref().expect("gateway probes run only with an upstream")
    }

    /// The call that the model got for the probe's last prompt.
    pub(super) fn model_call(&self) -> Option<Exchange> {
        self.scripts.last()?.heard()
    }

    pub(crate) fn model_was_asked_for_no_stream(&self) -> bool {
        self.model_call().is_some_and(|call| !call.request.stream)
    }

    /// Scripts the model, and gives a request whose prompt leads to that script.
    ///
    /// `plan` answers each call, and is told how many came before it.
    pub(crate) fn script(&mut self, plan: impl Fn(usize) -> Plan + Send + Sync + 'static) -> (Arc<ProbeScript>, Ask) {
        let script = self.upstream().script(plan);
        self.scripts.push(Arc::clone(&script));
        let ask = self.rig.client.ask(format!("What is the weather? Reference {}.", script.nonce), 4096);
        (script, ask)
    }

    /// Sends a request that should lead to `script`. A 429 is retried only if it is not the script's own.
    pub(crate) async fn open_to(&mut self, script: &ProbeScript, request: &ClientRequest) -> ProbeResult<OpenResponse> {
        let before = script.call_count();
        self.open_while(request, || script.call_count() == before).await
    }

    /// Sends `request` and reads the turn that `script` makes of it.
    pub(crate) async fn turn(&mut self, script: &ProbeScript, request: &ClientRequest) -> ProbeResult<Transcript> {
        match self.open_to(script, request).await {
            Err(Halt::NoResponse(why)) if self.upstream().calls() == 0 => {
                Err(self.never_called(&format!("did not answer ({why})")))
            }
            open => self.finish_from(script, open?).await,
        }
    }

    /// Reads `open` to its end, and goes on only if the server did call the model for it.
    pub(crate) async fn finish_from(&mut self, script: &ProbeScript, open: OpenResponse) -> ProbeResult<Transcript> {
        let exchange = open.finish().await;
        let Some(heard) = script.heard() else { return Err(self.uncalled(script, exchange)?) };
        let turn = self.record(exchange)?.answer().clone();
        let upstream = heard.request.dialect.id();
        self.findings.extend(heard.request_errors.iter().map(|error| error.finding(upstream)));
        if let Some(warning) = request_warning(&heard.request) {
            // The model answered all the same, so the probe's claim can still be judged.
            self.bearings.set(Bearing::Incidental, [&REQUEST_UNPORTABLE]);
            self.findings.push(warning);
        }
        if heard.request_errors.is_empty() { Ok(turn) } else { Err(Halt::Failed) }
    }

    /// Goes on only if the last turn completed, and gives what the model sent for it.
    pub(crate) fn completed(&mut self, script: &ProbeScript) -> ProbeResult<Transcript> {
        let sent = script.sent();
        self.expected = Some(sent.clone());
        let (turn, status) = (self.last().answer(), self.last().head.status());
        let got = match turn.outcome {
            // A broken stream has findings of its own already.
            Outcome::Broken => return Err(Halt::Failed),
            _ if turn.synthetic => "a stand-in".to_owned(),
            Outcome::Complete => return Ok(sent),
            Outcome::Error if self.last().head.is_success() => "an error".to_owned(),
            Outcome::Error => format!("status {status}"),
        };
        Err(self.fail(&gateway::ANSWER_LOST, format!("the model answered in full, and the client got {got}")))
    }

    /// Skips the probe if the model was not offered the tool of `setting`, since its call then runs nothing.
    pub(crate) fn require_offered(&self, script: &ProbeScript, setting: AppSetting) -> ProbeResult {
        if script.offered_others_than(&self.rig.app.tool_in(setting)?.name) {
            return skip(format!("the model is not offered the tool in `app.{setting}`"));
        }
        Ok(())
    }

    /// What it means that the server gave this response, and did not call the model for it.
    fn uncalled(&mut self, script: &ProbeScript, exchange: Exchange) -> ProbeResult<Halt> {
        let status = exchange.head.status();
        let lost_prompt = exchange.contains(UNSCRIPTED);
        // Only a body template, or an application that writes its own prompt, can keep every prompt from the model.
        let is_wired = self.upstream().scripted_calls() > 0 || (lost_prompt && self.rig.relays_requests());
        // What such a server wrote was not an answer to the script, so it is not judged.
        if !is_wired && !(300..500).contains(&status) {
            return Ok(match self.upstream().calls() {
                0 => self.never_called(&format!("answered with status {status}")),
                _ => Halt::CannotRun(
                    "the server called the upstream, but never with the prompt; check the body template".to_owned(),
                ),
            });
        }
        let outcome = self.record(exchange)?.answer().outcome;
        Ok(match status {
            _ if !is_wired => self.refused(Asking::Plainly),
            _ if lost_prompt => {
                self.flag(&HISTORY_CHANGED, "the model was called, and the user's last message was not in its request");
                Halt::Failed
            }
            400 | 422 | 500 if script.call_count() > 0 => self.fail(
                &live::OWN_TURN_REFUSED,
                format!("the next turn gets status {status}, and the model is not called"),
            ),
            200..300 if outcome == Outcome::Error => {
                self.show_response();
                Halt::Skip("the server sends an error event, and does not call the model".to_owned())
            }
            200..300 => Halt::Skip("the server answered without calling the model".to_owned()),
            500 if self.rig.relays_requests() => {
                self.fail(&gateway::REQUEST_FAILED, "a legal request gets status 500, and the model is not called")
            }
            _ => self.refused(Asking::ForFeature),
        })
    }

    fn never_called(&self, instead: &str) -> Halt {
        let address = self.upstream().address();
        Halt::CannotRun(format!("the server never called the upstream, and {instead}; point it at http://{address}"))
    }
}
