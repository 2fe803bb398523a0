//! One turn through a gateway: scripting the model, asking the server, and making sure that the two met.

use std::sync::Arc;

use super::{Plan, ProbeScript, Upstream};
use crate::dialect::api::Ask;
use crate::harness::probe::{Asking, Halt, OpenResponse, Probe, ProbeResult, skip};
use crate::model::Transcript;
use crate::net::client::ClientRequest;

impl Probe {
    pub(super) fn upstream(&self) -> &Upstream {
        self.rig.upstream.as_ref().expect("gateway probes run only with an upstream")
    }

    /// Scripts the model, and gives a request whose prompt leads to that script.
    ///
    /// `plan` answers each call, and is told how many came before it.
    pub(crate) fn script(&self, plan: impl Fn(usize) -> Plan + Send + Sync + 'static) -> (Arc<ProbeScript>, Ask) {
        let script = self.upstream().script(plan);
        let ask = self.rig.client.ask(format!("What is the weather? Reference {}.", script.nonce), 4096);
        (script, ask)
    }

    /// Sends a request that should lead to `script`. A 429 is retried only if it is not the script's own.
    pub(crate) async fn open_to(&mut self, script: &ProbeScript, request: &ClientRequest) -> ProbeResult<OpenResponse> {
        let before = script.call_count();
        self.open_while(request, || script.call_count() == before).await
    }

    /// Reads `open` to its end, and goes on only if the server did call the model for it.
    pub(crate) async fn finish_from(&mut self, script: &ProbeScript, open: OpenResponse) -> ProbeResult<Transcript> {
        let exchange = open.finish().await;
        let turn = self.record(exchange)?.checked.transcript.clone();
        if script.call_count() > 0 {
            return Ok(turn);
        }
        let status = self.last().head.status();
        if self.upstream().scripted_calls() > 0 {
            if self.last().head.is_success() {
                return skip("the server answered without calling the model");
            }
            return Err(self.refused(Asking::ForFeature));
        }
        if (300..500).contains(&status) {
            return Err(self.refused(Asking::Plainly));
        }
        // Whatever the server wrote was not an answer to the script, so it is not judged.
        self.exchanges.clear();
        if self.upstream().calls() == 0 {
            return Err(self.never_called(&format!("answered with status {status}")));
        }
        Err(Halt::CannotRun(
            "the server called the upstream, but never with the prompt; check the body template".to_owned(),
        ))
    }

    fn never_called(&self, instead: &str) -> Halt {
        let address = self.upstream().address();
        Halt::CannotRun(format!("the server never called the upstream, and {instead}; point it at http://{address}"))
    }

    /// Sends `request` and reads the turn that `script` makes of it.
    pub(crate) async fn turn(&mut self, script: &ProbeScript, request: &ClientRequest) -> ProbeResult<Transcript> {
        let open = self.open_to(script, request).await;
        if matches!(open, Err(Halt::Failed)) && self.upstream().calls() == 0 {
            self.findings.clear();
            return Err(self.never_called("did not answer"));
        }
        self.finish_from(script, open?).await
    }
}
