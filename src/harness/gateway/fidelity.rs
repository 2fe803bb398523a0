//! What the model said must be what the client reads, as far as the output dialect can carry it.

use serde_json::json;

use super::{Plan, ProbeScript};
use crate::check::catalogue::gateway;
use crate::dialect::api::{self, Ask, Tools};
use crate::harness::app::Tool;
use crate::harness::probe::{Halt, Probe, ProbeResult, setting, skip};
use crate::judge::{calls_difference, text_difference};
use crate::model::scenario::{Call, Feature, Part, Scenario};
use crate::model::{Finish, Outcome, Transcript, word};
use crate::wire::delivery::Delivery;
use crate::wire::framing::Framing;
use crate::wire::sse::rules as framing;

pub(super) async fn builtin(probe: &mut Probe, name: &str) -> ProbeResult {
    let scenario = crate::generate::builtin(name).expect("probes name built-in scenarios");
    if let Some(feature) = probe.rig.client.dialect.lacks(&scenario) {
        return skip(format!("the output dialect cannot carry it: it lacks {feature:?}"));
    }
    relay(probe, Plan::of(scenario)).await
}

pub(super) async fn headers(probe: &mut Probe) -> ProbeResult {
    probe.ignored.clear();
    builtin(probe, "text").await
}

/// Text that shows a framing, without the characters that have probes of their own.
fn wide_text() -> Scenario {
    Scenario::text(["Blåbær ", "i 東京 ", "🌞 today."])
}

pub(super) async fn framed(probe: &mut Probe, framing: Framing) -> ProbeResult {
    // A proxy may pass the upstream's fields on as they came.
    probe.ignored.push(&framing::FIELD_UNKNOWN);
    relay(probe, Plan { framing, ..Plan::of(wide_text()) }).await
}

pub(super) async fn delivered(probe: &mut Probe, delivery: Delivery) -> ProbeResult {
    let framing = if delivery == Delivery::SplitInCrlf { Framing::CrlfMultiLine } else { Framing::Lf };
    relay(probe, Plan { framing, delivery, ..Plan::of(wide_text()) }).await
}

async fn relay(probe: &mut Probe, plan: Plan) -> ProbeResult {
    let usage = plan.scenario.usage.is_some();
    let (script, ask) = probe.script(move |_| plan.clone());
    let turn = probe.turn(&script, &probe.request(&Ask { usage, ..ask })?).await?;
    let sent = compare(probe, &script, &turn)?;
    let spec = probe.rig.client.dialect.spec();
    if let Some(how) = text_difference("reasoning", &sent.reasoning, &turn.reasoning) {
        if turn.reasoning.is_empty() && !spec.api.is_model() && turn.text == sent.text {
            return skip("the application does not show reasoning");
        }
        probe.flag(&gateway::REASONING_CHANGED, format!("the server {how}"));
    }
    if usage && turn.usage != sent.usage {
        let show = |turn: &Transcript| match turn.usage {
            Some(usage) => format!("{} in and {} out", usage.input_tokens, usage.output_tokens),
            None => "none".to_owned(),
        };
        probe.flag(
            &gateway::USAGE_CHANGED,
            format!("the model reported {}, and the client got {}", show(&sent), show(&turn)),
        );
    }
    finish(probe, &sent, &turn);
    Ok(())
}

/// Checks that the turn completed, and gives what the model sent for it.
pub(crate) fn completed(probe: &mut Probe, script: &ProbeScript, turn: &Transcript) -> ProbeResult<Transcript> {
    probe.expected = Some(script.sent());
    if turn.outcome == Outcome::Complete && !turn.synthetic {
        return Ok(script.sent());
    }
    // A broken stream has findings of its own already.
    if turn.outcome != Outcome::Broken {
        let got = match probe.last().head.status() {
            _ if turn.synthetic => "a stand-in".to_owned(),
            200..300 => "an error event".to_owned(),
            status => format!("status {status}"),
        };
        probe.flag(&gateway::ANSWER_LOST, format!("the model answered in full, and the client got {got}"));
    }
    Err(Halt::Failed)
}

/// The same, and that its text is the model's.
pub(super) fn compare(probe: &mut Probe, script: &ProbeScript, turn: &Transcript) -> ProbeResult<Transcript> {
    let sent = completed(probe, script, turn)?;
    if let Some(how) = text_difference("text", &sent.text, &turn.text) {
        probe.flag(
            &gateway::TEXT_CHANGED,
            format!("the server {how}: {} bytes in, {} out", sent.text.len(), turn.text.len()),
        );
    }
    Ok(sent)
}

fn finish(probe: &mut Probe, sent: &Transcript, turn: &Transcript) {
    // A stream that gives no reason of its own has no wrong one. Where it must give one, the checker has said so.
    let differs = turn.finish != sent.finish && (turn.finish_raw.is_some() || sent.finish == Some(Finish::Length));
    let message = format!("the model ended with `{}`, and the client got `{}`", word(sent.finish), word(turn.finish));
    probe.require(!differs || turn.finish.is_none(), &gateway::FINISH_CHANGED, message);
}

/// `arrange` says how the fragments of the `count` calls follow each other.
pub(super) async fn calls(probe: &mut Probe, count: usize, arrange: fn(Vec<Call>) -> Part) -> ProbeResult {
    let spec = probe.rig.client.dialect.spec();
    // A gateway hands the calls to its client. An agent runs them, and goes on to a second step.
    let hands_over = spec.api.is_model() && probe.rig.app.tool.is_none();
    let weather = |city| Tool {
        name: api::TOOL.to_owned(),
        input: json!({"city": city}).as_object().cloned().unwrap_or_default(),
    };
    let tools = if hands_over {
        vec![weather("Tromsø"), weather("Quito")]
    } else {
        vec![setting(&probe.rig.app.tool, "app.tool")?; 2]
    };
    let calls = tools.iter().zip(1..=count).map(|(tool, number)| tool.call(number)).collect();

    let calling = Plan::of(Scenario { parts: vec![arrange(calls)], ..Scenario::default() });
    let (script, ask) =
        probe.script(move |before| if before == 0 || hands_over { calling.clone() } else { Plan::plain() });
    let tools = if hands_over { Tools::Offered } else { Tools::None };
    let turn = probe.turn(&script, &probe.request(&Ask { tools, ..ask })?).await?;

    let mut sent = completed(probe, &script, &turn)?;
    if !hands_over && turn.tool_calls.iter().all(|call| call.input.is_null() && call.arguments.is_none()) {
        sent.tool_calls.iter_mut().for_each(|call| call.input = serde_json::Value::Null);
    }
    if !hands_over && turn.tool_calls.is_empty() && script.call_count() > 1 && !spec.carries(Feature::Runs) {
        return skip("the server ran the tool without showing the call");
    }
    // A gateway may give calls ids of its own.
    if let Some(how) = calls_difference(&sent.tool_calls, &turn.tool_calls, false) {
        probe.flag(&gateway::CALLS_CHANGED, format!("the server {how}"));
    } else if hands_over {
        finish(probe, &sent, &turn);
    }
    Ok(())
}
