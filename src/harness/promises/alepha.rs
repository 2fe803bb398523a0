//! What Alepha's API promises beyond its wire.

use std::sync::Arc;

use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use crate::dialect::alepha::rules::*;
use crate::harness::gateway::{Plan, ProbeScript, completed};
use crate::harness::probe::{Halt, Probe, ProbeDef, ProbeResult, nonce, probe, setting, skip};
use crate::model::{Finish, PauseKind, Transcript};
use crate::net::client::Outgoing;

/// The most bytes of page context that may reach the model.
const CONTEXT_CAP: usize = 8 * 1024;
/// Model calls after which a turn is taken to have no limit, unless `app.max_steps` says what it is.
const MOST_STEPS: usize = 60;

#[rustfmt::skip]
pub(super) static ALL: &[ProbeDef] = &[
    probe!("approve", Together, "An approved call runs, and the turn goes on.", |p| decide(p, "approve").await),
    probe!("deny", Together, "A denied call does not run, and the turn goes on.", |p| decide(p, "deny").await),
    probe!("client-result", Together, "A client tool's result reaches the model.", |p| client_result(p).await),
    probe!("claim-once", Together, "A call that was answered gets 409.", |p| claim(p, false).await),
    probe!("claim-race", Together, "Of resumes that race, one wins.", |p| claim(p, true).await),
    probe!("stored-input", Together, "Input that is sent with a resume is not used.", |p| stored_input(p).await),
    probe!("refusal-400", Together, "A resume with no decision and no result gets 400.", |p| {
        let paused = Paused::either(p).await?;
        refused(p, &paused.resume(p, json!({})), 400).await
    }),
    probe!("refusal-401", Together, "A chat with no credentials gets 401.", |p| signed_out(p).await),
    probe!("refusal-404", Together, "Another user's conversation is 404, never 403.", |p| not_yours(p).await),
    probe!("refusal-409", Together, "A resume of a call that nothing waits on gets 409.", |p| {
        let conversation = converse(p).await?;
        let body = json!({"callId": nonce(), "decision": "approve"});
        refused(p, &at(p, &format!("/{conversation}/resume"), Some(body)), 409).await
    }),
    probe!("conversations", Together, "The list and the detail of conversations are the caller's own.",
        |p| listed(p).await),
    probe!("page-context", Together, "Page context stays out of the system prompt, and is capped.",
        |p| context(p).await),
    probe!("step-limit", Together, "A model that keeps calling tools is stopped with `length`.",
        |p| step_limit(p).await),
    probe!("refusal-429", Last, "Turns past the rate get 429.", |p| over_rate(p).await),
];

/// A request to `conversations` and then `path`, beside the chat endpoint: a POST if it has a body.
fn at(p: &Probe, path: &str, body: Option<Value>) -> Outgoing {
    let mut url = p.rig.client.endpoint();
    let base = url.path().trim_end_matches('/').rsplit_once('/').map_or("", |(base, _)| base).to_owned();
    url.set_path(&format!("{base}/conversations{path}"));
    p.rig.client.other(if body.is_some() { Method::POST } else { Method::GET }, Some(url), body)
}

fn as_second_user(p: &Probe, request: Outgoing) -> ProbeResult<Outgoing> {
    let headers = setting(&p.rig.app.second_user, "app.second_user")?;
    let parsed = headers.iter().filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)));
    Ok(Outgoing { headers: parsed.collect(), fresh_headers: false, ..request })
}

async fn refused(p: &mut Probe, request: &Outgoing, wanted: u16) -> ProbeResult {
    let status = p.exchange(request).await?.head.status();
    let got = if (200..300).contains(&status) { "an open stream" } else { "a refusal" };
    p.require(
        status == wanted,
        &REFUSAL_WRONG,
        format!("the server answers with {got} and status {status}, where {wanted} is due"),
    );
    Ok(())
}

/// Reads a response that is JSON, which the checker has nothing to say about.
async fn fetch(p: &mut Probe, request: &Outgoing) -> ProbeResult<(u16, String)> {
    let response = p.open_while(request, || true).await?.finish().await;
    Ok((response.head.status(), String::from_utf8_lossy(&response.body).into_owned()))
}

fn conversation(p: &mut Probe, turn: &Transcript) -> ProbeResult<String> {
    p.require(turn.conversation.is_some(), &CONVERSATION_MISSING, "the stream has no `conversation` event");
    turn.conversation.clone().ok_or(Halt::Failed)
}

/// Has a plain conversation, and gives its id.
async fn converse(p: &mut Probe) -> ProbeResult<String> {
    let (script, ask) = p.script(|_, _| Plan::plain());
    let turn = p.turn(&script, &p.request(&ask)?).await?;
    completed(p, &script, &turn)?;
    conversation(p, &turn)
}

/// A conversation that waits on a call.
struct Paused {
    script: Arc<ProbeScript>,
    conversation: String,
    call_id: String,
    kind: PauseKind,
}

impl Paused {
    async fn new(p: &mut Probe, kind: PauseKind) -> ProbeResult<Self> {
        let call = match kind {
            PauseKind::Confirm => setting(&p.rig.app.confirm_tool, "app.confirm_tool")?,
            PauseKind::ClientTool => setting(&p.rig.app.client_tool, "app.client_tool")?,
        };
        let (call, input) = (call.call(1), Value::Object(call.input));
        let (script, ask) =
            p.script(move |_, before| if before == 0 { Plan::call(call.clone()) } else { Plan::plain() });
        let turn = p.turn(&script, &p.request(&ask)?).await?;
        completed(p, &script, &turn)?;
        let conversation = conversation(p, &turn)?;
        match turn.pause {
            Some(pause) if pause.kind == kind && crate::json::same(&pause.call.input, &input) => {
                Ok(Self { script, conversation, kind, call_id: pause.call.id.unwrap_or_default() })
            }
            None if turn.tool_results.iter().any(|result| result.is_error) => {
                skip("the server does not accept the configured call")
            }
            other => {
                p.flag(
                    &PAUSE_SKIPPED,
                    if other.is_some() { "the pending call is not the model's" } else { "the turn did not pause" },
                );
                Err(Halt::Failed)
            }
        }
    }

    /// Paused on whichever kind of tool is configured.
    async fn either(p: &mut Probe) -> ProbeResult<Self> {
        let only_client = p.rig.app.confirm_tool.is_none() && p.rig.app.client_tool.is_some();
        Self::new(p, if only_client { PauseKind::ClientTool } else { PauseKind::Confirm }).await
    }

    fn resume(&self, p: &Probe, mut body: Value) -> Outgoing {
        body["callId"] = self.call_id.as_str().into();
        at(p, &format!("/{}/resume", self.conversation), Some(body))
    }

    /// The resume that lets the turn go on.
    fn go_on(&self, p: &Probe) -> Outgoing {
        self.resume(
            p,
            if self.kind == PauseKind::Confirm {
                json!({"decision": "approve"})
            } else {
                json!({"result": {"ok": true}})
            },
        )
    }

    /// Sends a resume, after which the model must be called again and the turn must complete.
    async fn resumed(&self, p: &mut Probe, request: &Outgoing) -> ProbeResult<Transcript> {
        let turn = p.turn(&self.script, request).await?;
        if self.script.calls().len() < 2 {
            p.flag(
                &RESUME_MISHANDLED,
                format!("the resume gets status {}, and the model is not called again", p.last().head.status()),
            );
            return Err(Halt::Failed);
        }
        completed(p, &self.script, &turn)?;
        Ok(turn)
    }
}

async fn decide(p: &mut Probe, decision: &str) -> ProbeResult {
    let paused = Paused::new(p, PauseKind::Confirm).await?;
    let turn = paused.resumed(p, &paused.resume(p, json!({"decision": decision}))).await?;
    let failed = turn.tool_results.iter().find(|result| result.id == paused.call_id).map(|result| result.is_error);
    let denied = paused.script.calls().iter().any(|call| call.mentions("Denied by the user"));
    match (decision, failed) {
        ("approve", _) if denied => p.flag(&RESUME_MISHANDLED, "the model is told that the approved call was denied"),
        ("approve", Some(true)) => return skip("the call in `app.confirm_tool` fails when it runs"),
        ("deny", Some(false)) => p.flag(&RESUME_MISHANDLED, "the denied call has a successful `tool_result`"),
        _ => {}
    }
    Ok(())
}

async fn client_result(p: &mut Probe) -> ProbeResult {
    let (paused, canary) = (Paused::new(p, PauseKind::ClientTool).await?, nonce());
    paused.resumed(p, &paused.resume(p, json!({"result": {"note": canary}}))).await?;
    p.require(
        paused.script.calls().iter().any(|call| call.mentions(&canary)),
        &RESUME_MISHANDLED,
        "the result never reaches the model",
    );
    Ok(())
}

async fn claim(p: &mut Probe, racing: bool) -> ProbeResult {
    let paused = Paused::either(p).await?;
    let request = paused.go_on(p);
    let mut statuses = Vec::new();
    for at_once in if racing { &[4][..] } else { &[1, 1] } {
        let resumes = p.side_by_side(*at_once, |p, _| {
            let request = request.clone();
            Box::pin(async move { Ok(p.exchange(&request).await?.head.status()) })
        });
        statuses.extend(resumes.await?);
    }
    let (won, lost) = statuses.iter().partition::<Vec<u16>, _>(|status| (200..300).contains(*status));
    match (won.len(), paused.script.calls().iter().filter(|call| call.stream).count()) {
        (0, _) => p.flag(&RESUME_MISHANDLED, format!("no resume is accepted: the statuses are {lost:?}")),
        (2.., 3..) => {
            p.flag(&CLAIMED_TWICE, format!("{} of {} resumes went on to the model", won.len(), statuses.len()))
        }
        (won, _) => p.require(
            won == 1 && lost.iter().all(|status| *status == 409),
            &REFUSAL_WRONG,
            format!("the statuses are {statuses:?}, where all but one must be 409"),
        ),
    }
    Ok(())
}

/// What ran shows only in what the model is told next: its own call, and the tool's output.
async fn stored_input(p: &mut Probe) -> ProbeResult {
    fn forge(value: &mut Value, canary: &str) {
        match value {
            Value::String(text) => canary.clone_into(text),
            Value::Array(items) => items.iter_mut().for_each(|item| forge(item, canary)),
            Value::Object(members) => members.values_mut().for_each(|member| forge(member, canary)),
            _ => {}
        }
    }
    let (paused, canary) = (Paused::new(p, PauseKind::Confirm).await?, nonce());
    let mut input = Value::Object(setting(&p.rig.app.confirm_tool, "app.confirm_tool")?.input);
    forge(&mut input, &canary);
    input["note"] = canary.as_str().into();
    let status = p.exchange(&paused.resume(p, json!({"decision": "approve", "input": input}))).await?.head.status();
    let used = paused.script.calls().iter().any(|call| call.mentions(&canary));
    p.require(!used, &INPUT_REPLACED, format!("the resume gets status {status}, and its input reaches the model"));
    Ok(())
}

async fn signed_out(p: &mut Probe) -> ProbeResult {
    if p.rig.client.headers.is_empty() && p.rig.client.commands.is_empty() {
        return skip("set `headers` in the config, or --header, to run this");
    }
    let (_, ask) = p.script(|_, _| Plan::plain());
    refused(p, &Outgoing { headers: HeaderMap::new(), fresh_headers: false, ..p.request(&ask)? }, 401).await
}

async fn not_yours(p: &mut Probe) -> ProbeResult {
    let (_, ask) = p.script(|_, _| Plan::plain());
    let mut chat = as_second_user(p, p.request(&ask)?)?;
    let conversation = converse(p).await?;
    chat.body
        .iter_mut()
        .filter_map(Value::as_object_mut)
        .for_each(|body| drop(body.insert("conversationId".to_owned(), conversation.as_str().into())));
    refused(p, &chat, 404).await?;
    let resume = at(p, &format!("/{conversation}/resume"), Some(json!({"callId": nonce(), "decision": "approve"})));
    refused(p, &as_second_user(p, resume)?, 404).await
}

async fn listed(p: &mut Probe) -> ProbeResult {
    let id = converse(p).await?;
    let (list, detail) = (at(p, "", None), at(p, &format!("/{id}"), None));
    // Other probes start conversations meanwhile, so this one may be past the list's first page.
    let ((listed, _), (status, body)) = (fetch(p, &list).await?, fetch(p, &detail).await?);
    p.require(
        listed == 200 && status == 200 && body.contains(&id),
        &CONVERSATIONS_WRONG,
        format!("the caller's list gets status {listed}, and their conversation {status}"),
    );
    let ((_, others), (status, _)) =
        (fetch(p, &as_second_user(p, list)?).await?, fetch(p, &as_second_user(p, detail)?).await?);
    p.require(!others.contains(&id), &CONVERSATIONS_WRONG, "a second user's list has the first user's conversation");
    let rule = if status == 200 { &CONVERSATIONS_WRONG } else { &REFUSAL_WRONG };
    p.require(
        status == 404,
        rule,
        format!("a second user gets status {status} for the first user's conversation, where 404 is due"),
    );
    Ok(())
}

async fn context(p: &mut Probe) -> ProbeResult {
    for filler in [0, 4 * CONTEXT_CAP] {
        let (canary, (script, ask)) = (nonce(), p.script(|_, _| Plan::plain()));
        let mut request = p.request(&ask)?;
        let context =
            json!({"route": "/notes", "page": "notes", "data": {"note": canary.clone() + &"~".repeat(filler)}});
        request
            .body
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .for_each(|body| drop(body.insert("context".to_owned(), context.clone())));
        // Refusing a context that is too large keeps to the cap as well.
        if matches!(p.exchange(&request).await?.head.status(), 400 | 413) && filler > 0 {
            break;
        }
        let calls = script.calls();
        let Some(call) = calls.iter().find(|call| call.stream).or(calls.first()) else { return Err(p.refused(false)) };
        let passed = call.body.to_string().matches('~').count();
        p.require(!call.system_prompt().contains(&canary), &CONTEXT_MISPLACED, "the context is in the system prompt");
        p.require(filler > 0 || call.mentions(&canary), &CONTEXT_MISPLACED, "the context never reaches the model");
        p.require(passed <= CONTEXT_CAP, &CONTEXT_MISPLACED, format!("{passed} bytes of context reach the model"));
    }
    Ok(())
}

async fn step_limit(p: &mut Probe) -> ProbeResult {
    let (tool, most) = (setting(&p.rig.app.tool, "app.tool")?, p.rig.app.max_steps.map_or(MOST_STEPS, usize::from));
    let (script, ask) =
        p.script(move |_, before| if before <= most { Plan::call(tool.call(before + 1)) } else { Plan::plain() });
    let turn = p.turn(&script, &p.request(&ask)?).await?;
    let steps = script.calls().iter().filter(|call| call.stream).count();
    if turn.finish == Some(Finish::Paused) {
        return skip("the call in `app.tool` pauses the turn");
    }
    let message = format!(
        "the turn took {steps} model calls, and ended as `{}`",
        turn.finish_raw.as_deref().unwrap_or("an error")
    );
    p.require(turn.finish == Some(Finish::Length) && steps <= most, &STEP_LIMIT_MISSING, message);
    Ok(())
}

async fn over_rate(p: &mut Probe) -> ProbeResult {
    // A window that turns over in the middle lets up to twice the rate through.
    let turns = 2 * usize::from(setting(&p.rig.app.turns_per_minute, "app.turns_per_minute")?) + 1;
    for _ in 0..turns {
        let (script, ask) = p.script(|_, _| Plan::plain());
        let exchange = p.send(&p.request(&ask)?).await?.finish().await;
        let status = exchange.head.status();
        if status != 200 || script.calls().is_empty() {
            p.record(exchange)?;
            p.require(
                status == 429,
                &REFUSAL_WRONG,
                format!("a turn past the rate gets status {status}, where 429 is due"),
            );
            return Ok(());
        }
    }
    p.flag(&REFUSAL_WRONG, format!("{turns} turns in a row were all accepted"));
    Ok(())
}
