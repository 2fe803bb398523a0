//! Probes of a server with a real model behind it. They judge the wire, and skip where the model does not play along.

use std::time::Duration;

use super::live_turns::{after_tool_result, calling_turn, not_streamed};
use super::probe::{Asking, Bearing, Halt, Probe, ProbeResult, nonce, probes, skip};
use crate::check::catalogue::live;
use crate::check::catalogue::socket::STATUS_MISSING;
use crate::dialect::api::Ask;
use crate::dialect::openai_chat::rules::{FINISH_REPEATED, ROLE_REPEATED};
use crate::harness::probe::Need::Http;
use crate::harness::probe::Need::{InStream, OwnRequest};
use crate::harness::probe::Phase::{Alone, Failures, First, Last};
use crate::model::scenario::Feature;
use crate::model::{Transcript, Verdict};
use crate::report::Occasion::Always;
use crate::wire::http;
use crate::wire::sse::rules::NOT_EVENT_STREAM;

pub(super) const SHORT: &str = "Say hello in one short sentence.";
pub(super) const LONG: &str = "Count from 1 to 200 in words, separated by commas. Write out every number.";
/// The least that every API accepts as a limit on tokens.
pub(super) const FEWEST_TOKENS: u32 = 16;

probes! { PROBES on Streams:
    "text" "A short answer completes." [phase: First, fits_any_feed: true, occasion: Always]
        => |probe| text(probe, SHORT);
    "headers" "The headers keep caches and proxies from holding the stream." [needs: &[Http], fits_any_feed: true]
        => |probe| headers(probe);
    "unicode" "Characters of several bytes arrive whole." [occasion: Always]
        => |probe| unicode(probe);
    "usage-on" "Token counts come when they are asked for." [needs: &[InStream(Feature::Usage)]]
        => |probe| usage_on(probe);
    "usage-off" "No chunk without choices comes when usage is not asked for." => |probe| usage_off(probe);
    "several-choices" "Two answers to one prompt stay apart." [needs: &[InStream(Feature::Choices)]]
        => |probe| several_choices(probe);
    "tool-call" "A forced tool call arrives whole." [phase: First, occasion: Always]
        => |probe| calls(probe, "What is the weather in Oslo?", 1);
    "parallel-tool-calls" "Two tool calls in one turn stay apart." [occasion: Always]
        => |probe| calls(probe, "Get the weather in Oslo and in Quito, with two calls at once.", 2);
    "after-tool-result" "The server takes its own tool turn back, with the results."
        => |probe| after_tool_result(probe);
    "not-streamed" "An answer comes as one JSON body when no stream is asked for." [needs: &[Http, OwnRequest]]
        => |probe| not_streamed(probe);
    "concurrent-streams" "Four streams at once stay apart." [phase: Alone] => |probe| concurrent(probe);
    "incremental" "Events arrive over time, and not all at the end." [phase: Alone, timed: Some(&http::BUFFERED)]
        => |probe| incremental(probe);
    "hang-up" "The server goes on after a client leaves in mid-stream." [phase: Last, fits_any_feed: true]
        => |probe| hang_up(probe);
}

probes! { REFUSALS on Failures:
    "bad-request" "A malformed request is refused with a 4xx status." [phase: Failures] => |probe| bad_request(probe);
}

pub(super) async fn bad_request(probe: &mut Probe) -> ProbeResult {
    let mut request = probe.request(&probe.rig.client.ask(SHORT, FEWEST_TOKENS))?;
    let input = probe.rig.client.dialect.spec().api.input;
    match request.body.as_mut().and_then(|body| body.get_mut(input)) {
        Some(conversation) if request.method != "GET" => *conversation = 17.into(),
        _ => return skip(format!("the request has no `{input}` in a body to spoil")),
    }
    let is_declared = probe.rig.client.dialect.is_declared();
    if is_declared {
        probe.bearings.set(Bearing::Ignored, [&NOT_EVENT_STREAM]);
    }
    let status = probe.exchange(&request).await?.head.status();
    // A dialect's file says how to ask, and not what the application must refuse.
    if status == 200 && is_declared {
        return skip(format!("the application answers a number as `{input}` with status 200, as some protocols do"));
    }
    if matches!(status, 401 | 403 | 404 | 405) {
        return skip(format!("status {status} does not show that the body was looked at"));
    }
    // On a socket, an error without a status has a finding of its own.
    if probe.last_breaks(&STATUS_MISSING) {
        return Err(Halt::Failed);
    }
    if !(400..500).contains(&status) {
        probe.flag(&live::BAD_REQUEST_MISHANDLED, format!("a number as `{input}` gets status {status}"));
    }
    Ok(())
}

async fn headers(probe: &mut Probe) -> ProbeResult {
    probe.bearings.set(Bearing::Refutes, probe.rig.header_rules());
    probe.answer(&probe.rig.client.ask(SHORT, FEWEST_TOKENS)).await?;
    Ok(())
}

async fn unicode(probe: &mut Probe) -> ProbeResult {
    text(probe, "Repeat exactly: \"Blåbær 東京 🌞\"\nWrite nothing else.").await?;
    match &probe.last().answer().text {
        text if text.is_ascii() => skip("the model wrote only ASCII"),
        text if text.contains(char::REPLACEMENT_CHARACTER) => skip("the text has U+FFFD in place of a character"),
        _ => Ok(()),
    }
}

async fn usage_on(probe: &mut Probe) -> ProbeResult {
    let turn = probe.answer(&Ask { usage: true, ..probe.rig.client.ask(SHORT, FEWEST_TOKENS) }).await?;
    if turn.usage.is_none() { skip("the server sends no usage") } else { Ok(()) }
}

async fn text(probe: &mut Probe, prompt: &str) -> ProbeResult {
    let turn = probe.answer_with_room(&mut probe.rig.client.ask(prompt, 24)).await?;
    cumulative(probe, &turn);
    let has_content = !(turn.text.is_empty() && turn.refusal.is_empty() && turn.tool_calls.is_empty());
    // An application may answer in events of its own.
    if has_content || !probe.rig.client.dialect.spec().api.is_model() { Ok(()) } else { skip("the answer is empty") }
}

/// No model writes three or more tokens of which each begins with the whole of the one before, unless it stutters.
fn cumulative(probe: &mut Probe, turn: &Transcript) {
    let mut deltas: Vec<_> = turn.deltas.iter().collect();
    deltas.dedup();
    let grows = deltas.len() >= 3 && deltas.windows(2).all(|pair| pair[1].starts_with(pair[0].as_str()));
    let varied = turn.text.chars().collect::<std::collections::HashSet<_>>().len() > 3;
    probe.require(
        !(grows && varied),
        &live::TEXT_CUMULATIVE,
        format!("each of {} deltas begins with the one before", deltas.len()),
    );
}

async fn usage_off(probe: &mut Probe) -> ProbeResult {
    let Some(has_only_usage) = probe.rig.client.dialect.spec().api.usage_on_request else {
        return skip("this API has no switch for usage");
    };
    probe.answer(&probe.rig.client.ask(SHORT, FEWEST_TOKENS)).await?;
    let unasked = probe.last().events().iter().any(has_only_usage);
    probe.require(!unasked, &live::USAGE_UNASKED, "a chunk has `usage` and empty `choices`");
    Ok(())
}

async fn several_choices(probe: &mut Probe) -> ProbeResult {
    let ask = Ask { choices: Some(2), ..probe.rig.client.ask(SHORT, FEWEST_TOKENS) };
    if !probe.answer(&ask).await?.choices.is_empty() {
        return Ok(());
    }
    // Two choices under one index open twice and finish twice. Some servers do that with one, so one is asked for too.
    let doubled = |probe: &Probe| probe.last_breaks(&ROLE_REPEATED) && probe.last_breaks(&FINISH_REPEATED);
    if doubled(probe) {
        probe.answer(&Ask { choices: None, ..ask }).await?;
        let alone_too = doubled(probe);
        probe.require(alone_too, &live::CHOICES_MERGED, "with `n` of 2, choice 0 opens twice and finishes twice");
    }
    skip("the server sends one choice")
}

async fn calls(probe: &mut Probe, prompt: &str, wanted: usize) -> ProbeResult {
    let turn = calling_turn(probe, &mut probe.rig.client.ask(prompt, 48 + 32 * wanted as u32)).await?;
    match turn.tool_calls.len() {
        made if made < wanted => skip(format!("the model made {made} call(s), and {wanted} are needed")),
        _ if !turn.tool_calls.iter().all(|call| call.input.is_object()) => skip("a call's input is not whole"),
        _ => Ok(()),
    }
}

async fn concurrent(probe: &mut Probe) -> ProbeResult {
    let words: Vec<_> = (0..4).map(|_| nonce()).collect();
    let asks: Vec<_> =
        words.iter().map(|word| probe.rig.client.ask(format!("{word} is a code word. Repeat it."), 24)).collect();
    let turns = probe.side_by_side(asks.len(), |probe, index| {
        let mut ask = asks[index].clone();
        Box::pin(async move { probe.answer_with_room(&mut ask).await })
    });
    let turns = turns.await?;
    let is_mixed = |turn: &Transcript, own: &String| words.iter().any(|word| word != own && turn.text.contains(word));
    let mixed = turns.iter().zip(&words).filter(|(turn, own)| is_mixed(turn, own)).count();
    probe.require(
        mixed == 0,
        &live::STREAMS_MIXED,
        format!("{mixed} of 4 answers hold a word that only another request had"),
    );
    let is_repeated = turns.iter().any(|turn| words.iter().any(|word| turn.text.contains(word)));
    if is_repeated { Ok(()) } else { skip("the model repeated no code word, so mixed streams would not show") }
}

async fn incremental(probe: &mut Probe) -> ProbeResult {
    let turn = probe.answer_with_room(&mut probe.rig.client.ask(LONG, 48)).await?;
    cumulative(probe, &turn);
    let times: Vec<_> =
        probe.last().times.arrivals.iter().filter(|arrival| arrival.deltas > 0).map(|arrival| arrival.at).collect();
    let count = turn.deltas.len();
    if times.is_empty() || count < 3 {
        return skip("the answer has too few deltas to tell");
    }
    let wait = times[0];
    let end = times[times.len() - 1];
    if end - wait > Duration::from_millis(5).max(end / 50) {
        return Ok(());
    }
    if wait < Duration::from_millis(150) {
        return skip("the whole answer came too quickly to tell");
    }
    let spread = (end - wait).as_millis();
    let wait = wait.as_millis();
    probe.flag(&http::BUFFERED, format!("all {count} deltas came within {spread} ms, after a wait of {wait} ms"));
    Ok(())
}

pub(super) async fn hang_up(probe: &mut Probe) -> ProbeResult {
    let mut open = probe.open_stream(&probe.request(&probe.rig.client.ask(LONG, 96))?, Asking::Plainly).await?;
    let began = open.until(|open| open.events() > 0).await;
    let was_over = open.is_closed();
    probe.record(open.hang_up())?;
    if !began {
        return Err(Halt::Failed);
    }
    if was_over {
        return skip("the whole answer came at once, so the kit could not leave in the middle");
    }
    // A server finds out that the client has gone on one of its next writes.
    tokio::time::sleep(Duration::from_millis(300)).await;
    let mut next = Probe::new(probe.rig.clone());
    let result = next.answer(&probe.rig.client.ask(SHORT, FEWEST_TOKENS)).await;
    let answered =
        next.exchanges.iter().flat_map(|exchange| &exchange.times.arrivals).any(|arrival| arrival.events > 0);
    let failed = matches!(result, Err(Halt::CannotRun(_) | Halt::NoResponse(_) | Halt::Failed))
        || Verdict::of(&next.findings) == Verdict::Fail;
    if failed && !answered {
        probe.flag(&live::HANG_UP_HARMS, "the next request got no event");
        return Ok(());
    }
    probe.absorb(next);
    result.map(drop)
}
