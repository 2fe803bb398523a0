//! What the model said must be what the client reads, as far as the client's dialect can carry it.

use serde_json::Value;

use super::{Plan, ProbeScript};
use crate::check::catalogue::gateway::FINISH_CHANGED;
use crate::conversation::compare::{requests, responses};
use crate::dialect::api::{self, Ask, Tools};
use crate::harness::app::AppSetting;
use crate::harness::probe::Need::Http;
use crate::harness::probe::Need::{InStream, Optional};
use crate::harness::probe::Phase::First;
use crate::harness::probe::{Bearing, Halt, Probe, ProbeResult, probes, skip};
use crate::model::Transcript;
use crate::model::scenario::{Call, End, Feature, Part, Scenario};
use crate::report::Occasion::{Always, Never};
use crate::report::seen;
use crate::wire::framing::Framing;

probes! { PLAIN on Streams:
    "text" "A short answer survives." [phase: First, occasion: Always] => |probe| relay(probe, builtin("text"));
    "headers" "The headers keep caches and proxies from holding the stream." [needs: &[Http]]
        => |probe| headers(probe);
}

probes! { PROBES on Streams, Sometimes:
    "unicode" "Characters of several bytes survive."
        => |probe| awkward(probe, "unicode", "Decode UTF-8 across reads, and end lines only at CR and LF.");
    "protocol-like-text" "Text that looks like protocol survives."
        => |probe| awkward(probe, "protocol-like-text", "Look for `[DONE]` and field names only where the protocol has them.");
    "large-event" "A delta of more than 64 KiB survives."
        => |probe| awkward(probe, "large-event", "Let the buffer for a line grow past 64 KiB.");
    "reasoning" "Reasoning survives, apart from the text." [needs: &[InStream(Feature::Reasoning)], occasion: Always]
        => |probe| reasoning(probe);
    "length-cut-off" "An answer that was cut off still says so." [needs: &[InStream(Feature::Length)]]
        => |probe| relay(probe, builtin("length-cut-off"));
    "usage" "Token counts survive." [needs: &[InStream(Feature::Usage)], occasion: Never]
        => |probe| relay(probe, builtin("usage"));
    "tool-call" "A tool call survives." [phase: First, needs: &[Optional(AppSetting::Tool)], occasion: Always]
        => |probe| calls(probe, 1, Part::ToolCalls);
    "parallel-tool-calls" "Two tool calls stay apart." [occasion: Always] => |probe| calls(probe, 2, Part::ToolCalls);
    "interleaved-tool-calls" "Two calls whose fragments take turns stay apart."
        => |probe| calls(probe, 2, Part::InterleavedToolCalls);
}

fn builtin(name: &str) -> Plan {
    Plan::of(crate::generate::builtin(name).expect("probes name built-in scenarios"))
}

/// Relays a built-in scenario whose text is known to trip readers, in a way that has this `fix`.
async fn awkward(probe: &mut Probe, name: &str, fix: &'static str) -> ProbeResult {
    let relayed = relay(probe, builtin(name)).await;
    advise(probe, name, fix);
    relayed
}

/// Gives the probe its `fix`, unless the fault lies in an SDK that is known to fail on the framing or scenario `name`.
pub(super) fn advise(probe: &mut Probe, name: &str, fix: &str) {
    let sdk = probe
        .model_call()
        .and_then(|call| seen::sdk_that_fails(call.request.dialect.id(), name, call.request.sdk_language()?));
    probe.fix = Some(match sdk {
        Some(sdk) => {
            format!("The fault lies in the SDK that calls the model: {sdk} fails on this too. Report it there.")
        }
        None => fix.to_owned(),
    });
}

async fn headers(probe: &mut Probe) -> ProbeResult {
    probe.bearings.set(Bearing::Refutes, probe.rig.header_rules());
    let (script, ask) = probe.script(|_| Plan::plain());
    probe.turn(&script, &probe.request(&ask)?).await?;
    probe.completed(&script).map(drop)
}

/// Goes on only if the last turn completed, compares its text, and gives what the model sent for it.
pub(super) fn compare_text(probe: &mut Probe, script: &ProbeScript) -> ProbeResult<Transcript> {
    let sent = probe.completed(script)?;
    probe.note(responses::text(&sent, probe.last().answer()))?;
    Ok(sent)
}

/// Has the model answer as `plan` says, and compares all that the client reads.
pub(super) async fn relay(probe: &mut Probe, plan: Plan) -> ProbeResult {
    let with_usage = plan.scenario.usage.is_some();
    let framing = plan.framing;
    if plan.scenario.end != End::Length {
        probe.bearings.set(Bearing::Incidental, [&FINISH_CHANGED]);
    }
    let (script, ask) = probe.script(move |_| plan.clone());
    let api = &probe.rig.client.dialect.spec().api;
    let unasked = (api.body)(&ask);
    let ask = Ask { usage: with_usage, ..ask };
    // An application need not show usage, unless its requests can ask for it.
    let usage_is_optional = !api.is_model() && (api.body)(&ask) == unasked;
    let turn = probe.turn(&script, &probe.request(&ask)?).await?;
    if framing != Framing::Lf && probe.model_was_asked_for_no_stream() {
        return probe.inapplicable("the server asks the model for no stream, so there is no framing to read");
    }
    let upstream = probe.model_call().map(|call| call.request.dialect);
    if let Some(upstream) = upstream.filter(|upstream| !upstream.spec().wire.framings().contains(framing)) {
        return probe.inapplicable(format!("the wire of the upstream's {upstream} has no such framing"));
    }
    let sent = compare_text(probe, &script)?;
    probe.note(responses::reasoning(&sent, &turn))?;
    if with_usage && turn.usage.is_none() && usage_is_optional {
        return skip("the application does not show usage");
    }
    if with_usage {
        probe.note(responses::usage(&sent, &turn))?;
    }
    probe.note(responses::finish(&sent, &turn))
}

async fn reasoning(probe: &mut Probe) -> ProbeResult {
    let (script, ask) = probe.script(|_| builtin("reasoning"));
    let reasoning = probe.rig.client.dialect.spec().api.is_model();
    let turn = match probe.turn(&script, &probe.request(&Ask { reasoning, ..ask.clone() })?).await {
        // A gateway that refuses the setting may still have a model that reasons by itself.
        Err(Halt::Skip(_)) if reasoning && script.call_count() == 0 => {
            probe.turn(&script, &probe.request(&ask)?).await?
        }
        other => other?,
    };
    let sent = compare_text(probe, &script)?;
    if sent.reasoning.is_empty() {
        return skip("the upstream was not asked to show its reasoning");
    }
    if turn.reasoning.is_empty() && !reasoning && turn.text == sent.text {
        return skip("the application does not show reasoning");
    }
    probe.note(responses::reasoning(&sent, &turn))?;
    probe.note(responses::finish(&sent, &turn))
}

/// `arrange` says how the fragments of the `count` calls follow each other.
async fn calls(probe: &mut Probe, count: usize, arrange: fn(Vec<Call>) -> Part) -> ProbeResult {
    let spec = probe.rig.client.dialect.spec();
    // A gateway hands the calls to its client. An agent runs them, and goes on to a second step.
    let hands_over = spec.api.is_model() && probe.rig.app.tool.is_none();
    probe.bearings.set(Bearing::Incidental, [&FINISH_CHANGED]);
    let mut calls = Vec::new();
    for (number, city) in (1..=count).zip(["Tromsø", "Quito"]) {
        calls.push(if hands_over {
            api::weather_call(format!("call_{number}"), city)
        } else {
            probe.rig.app.tool_in(AppSetting::Tool)?.call(number)
        });
    }
    let offered = Vec::from_iter(probe.rig.relays_requests().then(api::weather_tool));
    let calling =
        Plan { tools: offered.clone(), ..Plan::of(Scenario { parts: vec![arrange(calls)], ..Scenario::default() }) };
    let (script, ask) =
        probe.script(move |before| if before == 0 || hands_over { calling.clone() } else { Plan::plain() });
    let tools = if hands_over { Tools::Offered } else { Tools::None };
    let turn = probe.turn(&script, &probe.request(&Ask { tools, ..ask })?).await?;

    let mut sent = probe.completed(&script)?;
    if let Some(request) = script.heard().and_then(|heard| heard.request.meaning()) {
        probe.insist(requests::tools(&offered, &request.tools))?;
    }
    if !hands_over && turn.tool_calls.iter().all(|call| call.input.is_null() && call.arguments.is_none()) {
        sent.tool_calls.iter_mut().for_each(|call| call.input = Value::Null);
    }
    if !hands_over && turn.tool_calls.is_empty() && script.call_count() > 1 {
        if !spec.carries(Feature::Runs) {
            return skip("the server ran the tool without showing the call");
        }
        // A server may answer a call of a tool that it did not offer, and keep the call from its client.
        probe.require_offered(&script, AppSetting::Tool)?;
    }
    probe.insist(responses::calls(&sent, &turn, &offered))?;
    if hands_over { probe.note(responses::finish(&sent, &turn)) } else { Ok(()) }
}
