//! What Alia promises beyond its wire.

use crate::dialect::alia::{AGENT_IGNORED, ASSERTION_REUSED};
use crate::harness::gateway::{Plan, completed};
use crate::harness::probe::{Halt, Probe, ProbeDef, ProbeResult, nonce, probe, setting, skip};
use crate::model::Outcome;

#[rustfmt::skip]
pub(super) static ALL: &[ProbeDef] = &[
    probe!("agent-id", Together, "A request for an agent that does not exist is refused.", |probe| agent(probe)),
    probe!("assertion-reuse", Together, "A requester assertion is good for one request only.", |probe| reuse(probe)),
];

/// Whether the last response was an answer, and not a refusal by status or in the stream.
fn answered(probe: &Probe) -> bool {
    let turn = &probe.last().checked.transcript;
    turn.outcome == Outcome::Complete && !turn.synthetic
}

async fn agent(probe: &mut Probe) -> ProbeResult {
    setting(&probe.rig.client.agent_id, "agent_id")?;
    let (_, ask) = probe.script(|_| Plan::plain());
    let mut request = probe.request(&ask)?;
    request.set("agentId", nonce().into());
    probe.exchange(&request).await?;
    probe.require(!answered(probe), &AGENT_IGNORED, "a made-up `agentId` got a normal answer");
    Ok(())
}

async fn reuse(probe: &mut Probe) -> ProbeResult {
    if probe.rig.client.commands.is_empty() {
        return skip("set `header_commands` in the config, or --header-command, to run this");
    }
    let (script, ask) = probe.script(|_| Plan::plain());
    let mut request = probe.request(&ask)?;
    probe.rig.client.mint_headers(&mut request).await.map_err(|error| Halt::CannotRun(error.to_string()))?;
    let turn = probe.turn(&script, &request).await?;
    completed(probe, &script, &turn)?;
    probe.exchange(&request).await?;
    probe.require(!answered(probe), &ASSERTION_REUSED, "the same headers got a second answer");
    Ok(())
}
