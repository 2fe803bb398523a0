//! What Alia promises beyond its wire.

use crate::dialect::alia::{AGENT_IGNORED, ASSERTION_REUSED};
use crate::harness::gateway::{Plan, completed};
use crate::harness::probe::{Halt, Probe, ProbeDef, ProbeResult, nonce, probe, setting, skip};
use crate::model::Outcome;

#[rustfmt::skip]
pub(super) static ALL: &[ProbeDef] = &[
    probe!("agent-id", Together, "A request for an agent that does not exist is refused.", |p| agent(p).await),
    probe!("assertion-reuse", Together, "A requester assertion is good for one request only.", |p| reuse(p).await),
];

/// Whether the last response was an answer, and not a refusal by status or in the stream.
fn answered(p: &Probe) -> bool {
    let turn = &p.last().checked.transcript;
    turn.outcome == Outcome::Complete && !turn.synthetic
}

async fn agent(p: &mut Probe) -> ProbeResult {
    setting(&p.rig.client.agent_id, "agent_id")?;
    let (_, ask) = p.script(|_, _| Plan::plain());
    let mut request = p.request(&ask)?;
    request.body.iter_mut().filter_map(|body| body.get_mut("agentId")).for_each(|id| *id = nonce().into());
    p.exchange(&request).await?;
    p.require(!answered(p), &AGENT_IGNORED, "a made-up `agentId` got a normal answer");
    Ok(())
}

async fn reuse(p: &mut Probe) -> ProbeResult {
    if p.rig.client.commands.is_empty() {
        return skip("set `header_commands` in the config, or --header-command, to run this");
    }
    let (script, ask) = p.script(|_, _| Plan::plain());
    let mut request = p.request(&ask)?;
    p.rig.client.mint_headers(&mut request).await.map_err(|error| Halt::CannotRun(error.to_string()))?;
    let turn = p.turn(&script, &request).await?;
    completed(p, &script, &turn)?;
    p.exchange(&request).await?;
    p.require(!answered(p), &ASSERTION_REUSED, "the same headers got a second answer");
    Ok(())
}
