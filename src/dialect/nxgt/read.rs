//! Reading an nxgt run.

use super::rules::*;
use crate::dialect::legacy::calls::Calls;
use crate::dialect::legacy::{Reader, errors};
use crate::dialect::legacy::{Turn, envelope};
use crate::json::{Joiner, Json, same};
use crate::model::{Failure, Finish, ToolCall, Usage};

const COUNTS: [&str; 4] = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];

/// Where a step stands, named for what may come next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    FirstStep,
    Deltas,
    AssistantMessage,
    Results,
    NextStep,
}

#[derive(Default)]
pub(super) struct Run {
    phase: Phase,
    number: Option<u64>,
    run_id: Option<String>,
    sum: [u64; 4],
    calls: Calls,
    step: Step,
}

/// What the events of one step said, to hold its messages to.
#[derive(Default)]
struct Step {
    text: String,
    thinking: String,
    text_joiner: Joiner,
    thinking_joiner: Joiner,
    /// How long the transcript's lists were when it began.
    signatures: usize,
    calls: usize,
    results: usize,
    actions: usize,
}

impl Reader for Run {
    fn event(&mut self, turn: &mut Turn, json: Json<'_>) {
        let tag = json.tag();
        if turn.failed() && !matches!(&*tag, "done" | "error") && turn.dialect.shape().knows(&tag) {
            return turn.flag(&envelope::EVENT_AFTER_END, json, format_args!("`{tag}` follows `error`"));
        }
        match &*tag {
            "step-start" => self.step_start(turn, json),
            "text-delta" | "thinking-delta" => self.delta(turn, json, tag == "text-delta"),
            "tool-call" => {
                self.enter(turn, json, Phase::Deltas, Phase::Deltas);
                let slot = self.calls.add(turn, json.get("id"), json.get("name"));
                turn.transcript.tool_calls[slot].input = turn.value(json.get("input"));
            }
            "usage" => {
                self.enter(turn, json, Phase::Deltas, Phase::AssistantMessage);
                self.sum.iter_mut().zip(counts(json)).for_each(|(sum, count)| *sum = sum.saturating_add(count));
            }
            "tool-result" => {
                self.enter(turn, json, Phase::Results, Phase::Results);
                let Some(result) = json.get("result") else { return };
                codes_only(turn, result);
                self.calls.under_way = true;
                self.calls.answer(turn, result.get("callId"), result.flag("isError"), result.get("output"));
            }
            "proposed-action" => {
                self.enter(turn, json, Phase::Results, Phase::Results);
                let Some([id, tool, input]) = json.get("action").map(|action| action.pick(["id", "tool", "input"]))
                else {
                    return;
                };
                let action =
                    ToolCall { id: turn.owned(id), name: turn.owned(tool), input: turn.value(input), arguments: None };
                turn.charge(size_of::<ToolCall>());
                turn.transcript.proposed_actions.push(action);
            }
            "message" => json.get("message").into_iter().for_each(|message| self.message(turn, json, message)),
            "error" => {
                codes_only(turn, json);
                errors::report(turn, json);
            }
            "done" => self.done(turn, json),
            _ => {}
        }
    }
}

impl Run {
    /// Checks that the step is in phase `from`, and moves it on.
    fn enter(&mut self, turn: &mut Turn, at: Json<'_>, from: Phase, to: Phase) {
        if self.phase != from {
            self.out_of_place(turn, at);
        }
        self.phase = to;
    }

    fn out_of_place(&self, turn: &mut Turn, at: Json<'_>) {
        let (rule, due) = match self.phase {
            Phase::FirstStep => (&envelope::START_MISSING, "the first `step-start`"),
            Phase::Deltas => (&STEP_ORDER, "a delta, a call or the step's `usage`"),
            Phase::AssistantMessage => (&STEP_ORDER, "the assistant's `message`"),
            Phase::Results => (&STEP_ORDER, "a result or the tool `message`"),
            Phase::NextStep => (&STEP_ORDER, "`step-start` or `done`"),
        };
        turn.flag(rule, at, format_args!("`{}` comes where {due} is due", at.tag()));
        turn.damaged = true;
    }

    fn step_start(&mut self, turn: &mut Turn, json: Json<'_>) {
        let number = json.count("step");
        let (mid_answer, at) = (self.phase == Phase::Deltas && !self.step.text.is_empty(), json.get("runId"));
        if mid_answer && number <= self.number {
            turn.flag(&envelope::RESTARTED, json, format_args!("the step starts again after part of its answer"));
            turn.give_up(Failure::UnexpectedChunk);
        } else if let Some((at, _)) = at.zip(self.run_id.as_ref()).filter(|(at, own)| !at.is(own)) {
            turn.flag(&RUN_ID_CHANGES, at, format_args!("this `runId` is not that of the step before"));
        }
        if self.phase == Phase::Results {
            self.require_results(turn, json);
        }
        if self.phase != Phase::FirstStep {
            self.enter(turn, json, Phase::NextStep, Phase::Deltas);
        }
        if let Some((before, now)) = self.number.zip(number).filter(|(before, now)| before.checked_add(1) != Some(*now))
        {
            turn.flag(&STEP_NUMBER, json, format_args!("step {now} follows step {before}"));
        }
        (self.phase, self.number, self.run_id) = (Phase::Deltas, number, json.string("runId").map(String::from));
        let so_far = &turn.transcript;
        self.step = Step {
            signatures: so_far.signatures.len(),
            calls: so_far.tool_calls.len(),
            results: so_far.tool_results.len(),
            actions: so_far.proposed_actions.len(),
            ..Step::default()
        };
    }

    fn delta(&mut self, turn: &mut Turn, json: Json<'_>, is_text: bool) {
        self.enter(turn, json, Phase::Deltas, Phase::Deltas);
        let step = &mut self.step;
        let (joined, joiner) = if is_text {
            (&mut step.text, &mut step.text_joiner)
        } else {
            (&mut step.thinking, &mut step.thinking_joiner)
        };
        if let Some(text) = json.get("text").and_then(|text| turn.delta(joiner, text))
            && turn.charge(text.len())
        {
            joined.push_str(&text);
            if is_text { turn.text(&text) } else { turn.reasoning(&text) }
        }
        json.pick(["signature", "redacted"]).into_iter().for_each(|opaque| turn.signature(opaque));
    }

    fn message(&mut self, turn: &mut Turn, event: Json<'_>, message: Json<'_>) {
        let parts = |tag: &'static str| message.list("parts").filter(move |part| part.tag() == tag);
        parts("tool-result").for_each(|result| codes_only(turn, result));
        let (step, value) = (&self.step, |json: Option<Json<'_>>| json.map(Json::to_value).unwrap_or_default());
        let is_call = |part: Json<'_>, name: &str, call: &ToolCall| {
            [("id", &call.id), (name, &call.name)]
                .iter()
                .all(|(key, own)| part.string(key).unwrap_or_default() == own.as_deref().unwrap_or(""))
                && same(&value(part.get("input")), &call.input)
        };
        if !turn.charge(message.weight()) {
            return;
        }
        let so_far = &turn.transcript;
        let (calls, results) = (&so_far.tool_calls[step.calls..], &so_far.tool_results[step.results..]);
        let (agreements, from, to) = match message.string("role").as_deref() {
            Some("assistant") => {
                let joined = |tag| parts(tag).filter_map(|part| part.string("text")).collect::<String>();
                let sent = &so_far.signatures[step.signatures..];
                let kept: Vec<_> =
                    parts("thinking").flat_map(|part| part.pick(["signature", "redacted"])).flatten().collect();
                let kept: Vec<_> = kept.into_iter().filter(|opaque| !opaque.is("")).collect();
                // Neighbouring thinking is merged into one part, which keeps only the last signature.
                let signed = sent.last().is_none_or(|last| kept.iter().any(|opaque| opaque.is(last)))
                    && kept.iter().all(|opaque| sent.iter().any(|own| opaque.is(own)));
                let called = agree(parts("tool-call"), calls, |part, call| is_call(part, "name", call));
                let agreements = vec![
                    ("text", joined("text") == step.text),
                    ("thinking", joined("thinking") == step.thinking),
                    ("signatures", signed),
                    ("tool calls", called),
                ];
                (agreements, Phase::AssistantMessage, if calls.is_empty() { Phase::NextStep } else { Phase::Results })
            }
            Some("tool") => {
                let answered = agree(parts("tool-result"), results, |part, result| {
                    part.string("callId").is_some_and(|id| id == result.id)
                        && part.flag("isError") == result.is_error
                        && same(&value(part.get("output")), &result.output)
                });
                let actions = &so_far.proposed_actions[step.actions..];
                let proposed = agree(parts("proposed-action"), actions, |part, action| is_call(part, "tool", action));
                (vec![("results", answered), ("proposed actions", proposed)], Phase::Results, Phase::NextStep)
            }
            _ => return,
        };
        self.enter(turn, event, from, to);
        if from == Phase::Results {
            self.require_results(turn, event);
        }
        if let Some((what, _)) = agreements.iter().find(|(_, agrees)| !agrees) {
            turn.flag(
                &MESSAGE_DIFFERS,
                message,
                format_args!("the message differs from the step's events in its {what}"),
            );
            turn.give_up(Failure::UnexpectedChunk);
        }
    }

    fn require_results(&self, turn: &mut Turn, at: Json<'_>) {
        if self.calls.waiting() > 0 {
            turn.flag(&RESULT_MISSING, at, format_args!("{} call(s) have no `tool-result`", self.calls.waiting()));
            turn.damaged = true;
        }
    }

    fn done(&mut self, turn: &mut Turn, json: Json<'_>) {
        let reason = json.string("reason").unwrap_or_default();
        let (finish, fails) = match &*reason {
            "end" => (Finish::Stop, Some(false)),
            "max-tokens" => (Finish::Length, Some(false)),
            "refusal" => (Finish::Filtered, Some(false)),
            "error" | "max-steps" | "budget" => (Finish::Other, Some(true)),
            _ => (Finish::Other, None),
        };
        if fails.is_some_and(|fails| fails != turn.failed()) {
            let before = if turn.failed() { "an" } else { "no" };
            turn.flag(
                &ENDING_MISMATCH,
                json,
                format_args!("the reason is `{reason}`, and {before} `error` came before"),
            );
            turn.fail_without_code();
        }
        // A model that is cut off may leave calls that never run, but tools that began must be accounted for.
        let no_tool_ran = self.phase == Phase::Results && turn.transcript.tool_results.len() == self.step.results;
        if fails == Some(false) && !turn.failed() && !no_tool_ran {
            self.enter(turn, json, Phase::NextStep, Phase::NextStep);
        }
        let total = counts(json);
        if let Some(wrong) = (0..COUNTS.len()).find(|count| total[*count] != self.sum[*count]) {
            let (name, said, sum) = (COUNTS[wrong], total[wrong], self.sum[wrong]);
            let at = json.get("usage").unwrap_or(json);
            turn.flag(&USAGE_SUM, at, format_args!("`{name}` is {said}, and the steps add up to {sum}"));
        }
        turn.transcript.usage = Some(Usage::new(total[0], total[1]));
        turn.finish(finish, Some(&reason));
        turn.closed = true;
    }
}

fn counts(event: Json<'_>) -> [u64; 4] {
    COUNTS.map(|name| event.get("usage").and_then(|usage| usage.count(name)).unwrap_or(0))
}

/// Whether the parts and what was sent pair up, in any order.
fn agree<'a, T>(parts: impl Iterator<Item = Json<'a>>, sent: &[T], matches: impl Fn(Json<'a>, &T) -> bool) -> bool {
    let mut unmatched: Vec<_> = sent.iter().rev().collect();
    for part in parts {
        let Some(found) = unmatched.iter().rposition(|own| matches(part, own)) else { return false };
        unmatched.remove(found);
    }
    unmatched.is_empty()
}

/// Checks an `error` event or a tool result for text that should have stayed on the server.
fn codes_only(turn: &mut Turn, holder: Json<'_>) {
    const TEXT: [&str; 4] = ["message", "issues", "stack", "cause"];
    let Some(error) = holder.get("error") else { return };
    let mut found = [error, holder].into_iter().flat_map(|place| TEXT.into_iter().zip(place.pick(TEXT)));
    if let Some((key, at)) = found.find_map(|(key, at)| Some((key, at?))) {
        turn.flag(&ERROR_TEXT, at, format_args!("an error has `{key}`"));
    } else if let Some(code) = error.get("code").filter(|code| code.as_str().is_some_and(|code| code.contains(' '))) {
        turn.flag(&ERROR_TEXT, code, format_args!("an error's `code` is a sentence"));
    }
}
