//! Probes of a gateway or an agent backend, with the kit as the model behind it.

mod failure;
mod fidelity;
mod flow;
mod upstream;

use std::sync::Arc;

pub(super) use failure::PROBES as FAILURE_PROBES;
pub(crate) use fidelity::completed;
pub(crate) use upstream::{Pace, Plan, ProbeScript, Upstream};

use super::probe::{Halt, OpenResponse, Probe, ProbeDef, ProbeResult, probe, skip};
use crate::dialect::api::Ask;
use crate::model::Transcript;
use crate::net::client::Outgoing;
use crate::serve::model::ModelCall;
use crate::wire::delivery::Delivery;
use crate::wire::framing::Framing;
use fidelity::{builtin, delivered, framed};

#[rustfmt::skip]
pub(super) static PROBES: &[ProbeDef] = &[
    probe!("text", Together, "A short answer survives.", |p| builtin(p, "text").await),
    probe!("headers", Together, "The headers that keep caches and proxies from holding a stream.", |p| {
        p.ignored.clear();
        builtin(p, "text").await
    }),
    probe!("heartbeat", Together, "Comments come during silence, and never inside an event.",
        |p| flow::heartbeat(p).await),
    probe!("buffering", Together, "Text reaches the client before the model has finished.",
        |p| flow::buffering(p, false).await),
    probe!("buffering-gzip", Together, "The same, when the client accepts gzip.", |p| flow::buffering(p, true).await),
    probe!("hang-up", Together, "The upstream request closes when the client leaves.", |p| flow::hang_up(p).await),
    probe!("isolation", Together, "Concurrent streams never mix.", |p| flow::isolation(p).await),
    probe!("unicode", Together, "Characters of several bytes survive.", |p| builtin(p, "unicode").await),
    probe!("protocol-like-text", Together, "Text that looks like protocol survives.",
        |p| builtin(p, "protocol-like-text").await),
    probe!("large-event", Together, "A delta of more than 64 KiB survives.", |p| builtin(p, "large-event").await),
    probe!("reasoning", Together, "Reasoning survives, apart from the text.", |p| builtin(p, "reasoning").await),
    probe!("length-cut-off", Together, "An answer that was cut off still says so.",
        |p| builtin(p, "length-cut-off").await),
    probe!("usage", Together, "Token counts survive.", |p| builtin(p, "usage").await),
    probe!("tool-call", Together, "A tool call survives.", |p| fidelity::calls(p, 1, false).await),
    probe!("parallel-tool-calls", Together, "Two tool calls stay apart.", |p| fidelity::calls(p, 2, false).await),
    probe!("interleaved-tool-calls", Together, "Two calls whose fragments take turns stay apart.", |p| {
        fidelity::calls(p, 2, true).await
    }),
    probe!("framing-crlf", Together, "Upstream lines end in CRLF.", |p| framed(p, Framing::Crlf).await),
    probe!("framing-cr", Together, "Upstream lines end in a lone CR.", |p| framed(p, Framing::Cr).await),
    probe!("framing-mixed-line-ends", Together, "Upstream line ends are mixed.",
        |p| framed(p, Framing::MixedLineEnds).await),
    probe!("framing-bom", Together, "The upstream opens with a byte order mark.", |p| framed(p, Framing::Bom).await),
    probe!("framing-multi-line-data", Together, "Upstream data spans lines.",
        |p| framed(p, Framing::MultiLineData).await),
    probe!("framing-no-space", Together, "No space follows the upstream's colons.",
        |p| framed(p, Framing::NoSpace).await),
    probe!("framing-comments", Together, "The upstream sends comments.", |p| framed(p, Framing::Comments).await),
    probe!("framing-id-fields", Together, "Upstream events have ids.", |p| framed(p, Framing::IdFields).await),
    probe!("framing-retry-block", Together, "The upstream sends a block with only `retry`.",
        |p| framed(p, Framing::RetryBlock).await),
    probe!("framing-comment-after-id", Together, "An upstream comment follows an id.",
        |p| framed(p, Framing::CommentAfterId).await),
    probe!("framing-event-message", Together, "Upstream events say `event: message`.",
        |p| framed(p, Framing::EventMessage).await),
    probe!("framing-unknown-fields", Together, "Upstream events have unknown fields.",
        |p| framed(p, Framing::UnknownFields).await),
    probe!("framing-escaped-unicode", Together, "Upstream JSON escapes Unicode.",
        |p| framed(p, Framing::EscapedUnicode).await),
    probe!("delivery-whole", Together, "The upstream's body comes in one read.",
        |p| delivered(p, Delivery::Whole).await),
    probe!("delivery-byte-by-byte", Together, "The upstream's bytes come one at a time.",
        |p| delivered(p, Delivery::ByteByByte).await),
    probe!("delivery-split-in-character", Together, "Reads end inside characters.",
        |p| delivered(p, Delivery::SplitInCharacter).await),
    probe!("delivery-split-in-crlf", Together, "Reads end between CR and LF, in data that spans lines.", |p| {
        delivered(p, Delivery::SplitInCrlf).await
    }),
    probe!("delivery-random-splits", Together, "Reads end at random places.",
        |p| delivered(p, Delivery::RandomSplits).await),
];

impl Probe {
    fn upstream(&self) -> &Upstream {
        self.rig.upstream.as_ref().expect("gateway probes run only with an upstream")
    }

    /// Scripts the model, and gives a request whose prompt leads to that script.
    ///
    /// `plan` gets each call, and how many came before it.
    pub(crate) fn script(
        &self,
        plan: impl Fn(&ModelCall, usize) -> Plan + Send + Sync + 'static,
    ) -> (Arc<ProbeScript>, Ask) {
        let script = self.upstream().script(plan);
        let ask = self.rig.client.ask(format!("What is the weather? Reference {}.", script.nonce), 4096);
        (script, ask)
    }

    /// Sends a request that should lead to `script`. A 429 is retried only if it is not the script's own.
    pub(crate) async fn open_to(&mut self, script: &ProbeScript, request: &Outgoing) -> ProbeResult<OpenResponse> {
        let before = script.calls().len();
        self.open_while(request, || script.calls().len() == before).await
    }

    /// Reads `open` to its end, and goes on only if the server did call the model for it.
    pub(crate) async fn finish_from(&mut self, script: &ProbeScript, open: OpenResponse) -> ProbeResult<Transcript> {
        let exchange = open.finish().await;
        let turn = self.record(exchange)?.checked.transcript.clone();
        if !script.calls().is_empty() {
            return Ok(turn);
        }
        let (address, status) = (self.upstream().address(), self.last().head.status());
        match (self.upstream().calls(), self.upstream().scripted_calls()) {
            (_, 1..) if self.last().head.is_success() => skip("the server answered without calling the model"),
            (_, 1..) => Err(self.refused(false)),
            _ if (300..500).contains(&status) => Err(self.refused(true)),
            (calls, _) => {
                // Whatever the server wrote was not an answer to the script, so it is not judged.
                self.exchanges.clear();
                Err(Halt::CannotRun(match calls {
                    0 => format!(
                        "the server never called the upstream, and answered with status {status}; \
                         point it at http://{address}"
                    ),
                    _ => {
                        "the server called the upstream, but never with the prompt; check the body template".to_owned()
                    }
                }))
            }
        }
    }

    /// Sends `request` and reads the turn that `script` makes of it.
    pub(crate) async fn turn(&mut self, script: &ProbeScript, request: &Outgoing) -> ProbeResult<Transcript> {
        let open = self.open_to(script, request).await;
        if matches!(open, Err(Halt::Failed)) && self.upstream().calls() == 0 {
            self.findings.clear();
            let address = self.upstream().address();
            return Err(Halt::CannotRun(format!(
                "the server never called the upstream, and did not answer; point it at http://{address}"
            )));
        }
        self.finish_from(script, open?).await
    }
}
