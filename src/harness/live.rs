//! Probes of a server with a real model behind it. They judge the wire, and skip where the model does not play along.

use std::time::Duration;

use super::probe::{Halt, Probe, ProbeDef, ProbeResult, nonce, probe, skip};
use crate::check::catalogue::live;
use crate::dialect::api::{Ask, Tools};
use crate::dialect::openai_chat::rules::{FINISH_REPEATED, ROLE_REPEATED};
use crate::model::scenario::Feature;
use crate::model::{Finish, Transcript, Verdict};
use crate::wire::http;
use crate::wire::sse::{Decoder, Item};

pub(super) const SHORT: &str = "Say hello in one short sentence.";
const LONG: &str = "Count from 1 to 200 in words, separated by commas. Write out every number.";
/// The least that every API accepts as a limit on tokens.
const FEWEST_TOKENS: u32 = 16;

pub(super) static PROBES: &[ProbeDef] = &[
    probe!("text", Together, "A short answer.", |p| text(p, SHORT).await),
    probe!("headers", Together, "The headers that keep caches and proxies from holding a stream.", |p| {
        p.ignored.clear();
        p.answer(&p.rig.client.ask(SHORT, FEWEST_TOKENS)).await.map(drop)
    }),
    probe!("unicode", Together, "An answer with characters of several bytes.", |p| {
        text(p, "Repeat exactly: \"Blåbær 東京 🌞\"\nWrite nothing else.").await?;
        if p.last().checked.transcript.text.is_ascii() { skip("the model wrote only ASCII") } else { Ok(()) }
    }),
    probe!("token-limit", Together, "An answer that the token limit cuts off says so.", |p| token_limit(p).await),
    probe!("stop-sequence", Together, "An answer that a stop sequence ends.", |p| stop_sequence(p).await),
    probe!("usage-on", Together, "Token counts, when they are asked for.", |p| {
        if !p.rig.client.dialect.spec().carries(Feature::Usage) {
            return skip("this dialect carries no usage");
        }
        let turn = p.answer(&Ask { usage: true, ..p.rig.client.ask(SHORT, FEWEST_TOKENS) }).await?;
        if turn.usage.is_none() { skip("the server sends no usage") } else { Ok(()) }
    }),
    probe!("usage-off", Together, "No chunk without choices, when usage is not asked for.", |p| usage_off(p).await),
    probe!("several-choices", Together, "Two answers to one prompt.", |p| several_choices(p).await),
    probe!("tool-call", Together, "A forced tool call.", |p| calls(p, "What is the weather in Oslo?", 1).await),
    probe!("parallel-tool-calls", Together, "Two tool calls in one turn.", |p| {
        calls(p, "Get the weather in Oslo and in Quito, with two calls at once.", 2).await
    }),
    probe!("after-tool-result", Together, "The turn that follows a tool's result.", |p| {
        p.answer(&Ask { tools: Tools::Answered, ..p.rig.client.ask("What is the weather in Oslo?", 32) })
            .await
            .map(drop)
    }),
    BAD_REQUEST,
    probe!("concurrent-streams", Alone, "Four streams at once stay apart.", |p| concurrent(p).await),
    probe!("incremental", Alone, "Events arrive over time, and not all at the end.", |p| incremental(p).await),
    probe!("hang-up", Alone, "The server goes on after a client leaves in mid-stream.", |p| hang_up(p).await),
];

pub(super) const BAD_REQUEST: ProbeDef =
    probe!("bad-request", Together, "A malformed request is refused with a 4xx status.", |p| {
        let mut request = p.request(&p.rig.client.ask(SHORT, FEWEST_TOKENS))?;
        let input = p.rig.client.dialect.spec().api.input;
        let Some(conversation) =
            request.body.as_mut().and_then(|body| body.get_mut(input)).filter(|_| request.method != "GET")
        else {
            return skip(format!("the request has no `{input}` in a body to spoil"));
        };
        *conversation = 17.into();
        let status = p.exchange(&request).await?.head.status();
        p.require(
            (400..500).contains(&status),
            &live::BAD_REQUEST_MISHANDLED,
            format!("a number as `{input}` gets status {status}"),
        );
        Ok(())
    });

async fn text(p: &mut Probe, prompt: &str) -> ProbeResult {
    let turn = p.answer(&p.rig.client.ask(prompt, 24)).await?;
    cumulative(p, &turn);
    Ok(())
}

/// No model writes three or more tokens of which each begins with the whole of the one before, unless it stutters.
fn cumulative(p: &mut Probe, turn: &Transcript) {
    let mut deltas: Vec<_> = turn.deltas.iter().collect();
    deltas.dedup();
    let grows = deltas.len() >= 3 && deltas.windows(2).all(|pair| pair[1].starts_with(pair[0].as_str()));
    let varied = turn.text.chars().collect::<std::collections::HashSet<_>>().len() > 3;
    p.require(
        !(grows && varied),
        &live::TEXT_CUMULATIVE,
        format!("each of {} deltas begins with the one before", deltas.len()),
    );
}

async fn token_limit(p: &mut Probe) -> ProbeResult {
    if !p.rig.client.dialect.spec().api.is_model() || p.rig.client.template.is_some() {
        return skip("the application sets the token limit");
    }
    // An answer may end by itself at just the limit once, but not at each of two limits.
    for limit in [FEWEST_TOKENS, FEWEST_TOKENS + 3] {
        let mut ask = Ask { usage: true, ..p.rig.client.ask(LONG, limit) };
        let turn = match p.answer(&ask).await {
            Err(Halt::Skip(_)) => {
                ask.usage = false;
                p.answer(&ask).await?
            }
            other => other?,
        };
        let written = turn.usage.map_or(turn.deltas.len() as u64, |usage| usage.output_tokens);
        match (turn.finish, &turn.finish_raw) {
            (Some(Finish::Length), _) => return Ok(()),
            (Some(Finish::Stop), Some(_)) if written == u64::from(limit) => {}
            _ => return skip(format!("the answer took {written} tokens, and did not end at the limit of {limit}")),
        }
    }
    let raw = p.last().checked.transcript.finish_raw.clone().unwrap_or_default();
    p.flag(
        &live::LENGTH_UNREPORTED,
        format!("two answers each took exactly their limit of tokens, and ended as `{raw}`"),
    );
    Ok(())
}

async fn stop_sequence(p: &mut Probe) -> ProbeResult {
    // It starts inside a token, and even the smallest model writes it.
    const STOP: &str = "llo";
    let turn =
        p.answer(&Ask { stop: Some(STOP), ..p.rig.client.ask("Say hello to me, and then ask how I am.", 40) }).await?;
    match turn.text.find(STOP) {
        Some(at) if at + STOP.len() < turn.text.trim_end().len() => return skip("the server ignores stop sequences"),
        _ if turn.finish != Some(Finish::Stop) => return skip("the model did not reach the stop sequence"),
        Some(_) => p.flag(&live::STOP_INCLUDED, "the text ends with the stop sequence"),
        None => {}
    }
    Ok(())
}

async fn usage_off(p: &mut Probe) -> ProbeResult {
    if !p.rig.client.dialect.spec().api.usage_on_request {
        return skip("this API has no switch for usage");
    }
    p.answer(&p.rig.client.ask(SHORT, FEWEST_TOKENS)).await?;
    let mut unasked = false;
    let look = |item: Item<'_>| {
        if let Item::Event(event) = item {
            let chunk: serde_json::Value = serde_json::from_str(event.data).unwrap_or_default();
            unasked |= chunk["usage"].is_object() && chunk["choices"].as_array().is_some_and(Vec::is_empty);
        }
    };
    let _ = Decoder::default().feed(&p.last().body, look);
    p.require(!unasked, &live::USAGE_UNASKED, "a chunk has `usage` and empty `choices`");
    Ok(())
}

async fn several_choices(p: &mut Probe) -> ProbeResult {
    let dialect = p.rig.client.dialect;
    if !dialect.spec().carries(Feature::Choices) {
        return skip("this dialect carries one choice");
    }
    let ask = Ask { choices: Some(2), ..p.rig.client.ask(SHORT, FEWEST_TOKENS) };
    if !p.answer(&ask).await?.choices.is_empty() {
        return Ok(());
    }
    // Two choices under one index open twice and finish twice. Some servers do that with one, so one is asked for too.
    let doubled = |p: &Probe| {
        [&ROLE_REPEATED, &FINISH_REPEATED]
            .iter()
            .all(|rule| p.last().checked.findings.iter().any(|found| found.rule == rule.id(dialect)))
    };
    if doubled(p) {
        p.answer(&Ask { choices: None, ..ask }).await?;
        let alone_too = doubled(p);
        p.require(alone_too, &live::CHOICES_MERGED, "with `n` of 2, choice 0 opens twice and finishes twice");
    }
    skip("the server sends one choice")
}

async fn calls(p: &mut Probe, prompt: &str, wanted: usize) -> ProbeResult {
    let mut ask = Ask { tools: Tools::Forced, ..p.rig.client.ask(prompt, 48 + 32 * wanted as u32) };
    let turn = match p.answer(&ask).await {
        // A server that cannot force a call may still take tools.
        Err(Halt::Skip(_)) if p.exchanges.last().is_some_and(|refusal| !refusal.head.is_success()) => {
            ask.tools = Tools::Offered;
            p.answer(&ask).await?
        }
        other => other?,
    };
    match turn.tool_calls.len() {
        made if made < wanted => skip(format!("the model made {made} call(s), and {wanted} are needed")),
        _ => Ok(()),
    }
}

async fn concurrent(p: &mut Probe) -> ProbeResult {
    let words: Vec<_> = (0..4).map(|_| nonce()).collect();
    let asks: Vec<_> =
        words.iter().map(|word| p.rig.client.ask(format!("{word} is a code word. Repeat it."), 24)).collect();
    let turns = p.side_by_side(asks.len(), |p, index| {
        let ask = asks[index].clone();
        Box::pin(async move { p.answer(&ask).await })
    });
    let turns = turns.await?;
    let foreign = |(index, turn): &(usize, &Transcript)| {
        words.iter().enumerate().any(|(other, word)| other != *index && turn.text.contains(word))
    };
    let mixed = turns.iter().enumerate().filter(foreign).count();
    p.require(
        mixed == 0,
        &live::STREAMS_MIXED,
        format!("{mixed} of 4 answers hold a word that only another request had"),
    );
    Ok(())
}

async fn incremental(p: &mut Probe) -> ProbeResult {
    let turn = p.answer(&p.rig.client.ask(LONG, 48)).await?;
    cumulative(p, &turn);
    let times: Vec<_> =
        p.last().arrivals.iter().filter(|arrival| arrival.deltas > 0).map(|arrival| arrival.at).collect();
    let (Some(first), Some(last), count @ 3..) = (times.first(), times.last(), turn.deltas.len()) else {
        return skip("the answer has too few deltas to tell");
    };
    if *last - *first > Duration::from_millis(5).max(*last / 50) {
        return Ok(());
    }
    if *first < Duration::from_millis(150) {
        return skip("the whole answer came too quickly to tell");
    }
    let (spread, wait) = ((*last - *first).as_millis(), first.as_millis());
    p.flag(&http::BUFFERED, format!("all {count} deltas came within {spread} ms, after a wait of {wait} ms"));
    Ok(())
}

async fn hang_up(p: &mut Probe) -> ProbeResult {
    let mut open = p.open_stream(&p.request(&p.rig.client.ask(LONG, 96))?, true).await?;
    let began = open.until(|open| open.events() > 0).await;
    p.record(open.hang_up())?;
    if !began {
        return Err(Halt::Failed);
    }
    // A server finds out that the client has gone on one of its next writes.
    tokio::time::sleep(Duration::from_millis(300)).await;
    let mut next = Probe::new(p.rig.clone());
    let result = next.answer(&p.rig.client.ask(SHORT, FEWEST_TOKENS)).await;
    let answered = next.exchanges.iter().flat_map(|exchange| &exchange.arrivals).any(|arrival| arrival.events > 0);
    let failed =
        matches!(result, Err(Halt::CannotRun(_) | Halt::Failed)) || Verdict::of(&next.findings) == Verdict::Fail;
    if failed && !answered {
        p.flag(&live::HANG_UP_HARMS, "the next request got no event");
        return Ok(());
    }
    p.absorb(next);
    result.map(drop)
}
