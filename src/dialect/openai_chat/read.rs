//! Reading chat chunks.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::fragments::Fragments;
use super::rules::*;
use crate::dialect::legacy::{Reader, errors};
use crate::dialect::legacy::{Turn, calls, envelope};
use crate::json::{Joiner, Json, Kind};
use crate::model::{Choice, Failure, Finish, Usage};
use crate::wire::sse::DEFAULT_NAME;

#[derive(Default)]
pub(crate) struct Chunks {
    choices: BTreeMap<u64, Progress>,
    id: String,
    /// Chunks in a row that had this id.
    id_run: u64,
    created: Option<u64>,
}

/// How far one choice has come.
#[derive(Default)]
struct Progress {
    /// Deltas that had a role.
    roles: u64,
    /// Its first content came without a role, and none has come since.
    owes_role: bool,
    has_content: bool,
    finish: Option<Finish>,
    /// The text of a choice other than the first.
    text: String,
    text_joiner: Joiner,
    reasoning_joiner: Joiner,
    calls: Fragments,
}

impl Reader for Chunks {
    fn admits(&mut self, turn: &mut Turn, name: &str, json: Json<'_>) -> bool {
        let strict = turn.dialect.id() == "alia";
        let [choices, error] = json.pick(["choices", "error"]);
        if choices.is_some_and(|choices| choices.kind() == Kind::Array)
            || error.is_some_and(|error| !strict || error.kind() == Kind::Object)
        {
            return true;
        }
        let is_error =
            name == "error" || json.get("detail").is_some() || json.string("object").is_some_and(|o| o == "error");
        let rule = if name == DEFAULT_NAME || is_error || !turn.dialect.rulebook().has(&PRODUCT_EVENT) {
            &CHUNK_UNEXPECTED
        } else {
            &PRODUCT_EVENT
        };
        turn.flag(rule, json, format_args!("{} has no `choices` array and no `error` object", json.kind().in_words()));
        if strict || is_error || (name == DEFAULT_NAME && json.get("usage").is_none()) {
            turn.give_up(Failure::UnexpectedChunk);
        }
        read_usage(turn, json.get("usage"));
        false
    }

    fn event(&mut self, turn: &mut Turn, json: Json<'_>) {
        let [id, created, choices, usage, error] = json.pick(["id", "created", "choices", "usage", "error"]);
        self.identity(turn, id, created, choices);
        for choice in choices.into_iter().flat_map(Json::items) {
            self.choice(turn, choice);
        }
        read_usage(turn, usage);
        if error.is_some() {
            errors::report(turn, json);
        }
    }

    fn end(&mut self, turn: &mut Turn) {
        let unfinished = self.choices.values().filter(|choice| choice.finish.is_none()).count();
        if turn.closed && !turn.failed() && (unfinished > 0 || self.choices.is_empty()) {
            let message = format_args!("`[DONE]` comes while {} choice(s) have no `finish_reason`", unfinished.max(1));
            turn.flag_event(&envelope::FINISH_MISSING, message);
        }
        for (index, mut choice) in std::mem::take(&mut self.choices) {
            if choice.finish.is_none() && (turn.failed() || !turn.closed) {
                choice.calls.forgive(turn);
            }
            if choice.owes_role && (turn.failed() || (choice.finish.is_none() && !turn.closed)) {
                turn.retract(&ROLE_MISSING);
            }
            let tool_calls = choice.calls.finish(turn);
            if index == 0 {
                turn.transcript.tool_calls.extend(tool_calls);
            } else {
                turn.transcript.choices.push(Choice { index, tool_calls, text: choice.text, finish: choice.finish });
            }
        }
        calls::check_arguments(turn);
    }
}

impl Chunks {
    /// Follows `id` and `created`.
    fn identity(
        &mut self,
        turn: &mut Turn,
        id: Option<Json<'_>>,
        created: Option<Json<'_>>,
        choices: Option<Json<'_>>,
    ) {
        if let Some(at) = id.filter(|id| !id.is(&self.id))
            && let Some(new) = at.as_str().filter(|id| !id.is_empty())
        {
            // A server that changes its id or repeats its role does so all along. Both at once, after neither, is a
            // retry.
            let opens = choices.into_iter().flat_map(Json::items).any(|choice| {
                let so_far = self.choices.get(&choice.count("index").unwrap_or(0));
                choice.get("delta").is_some_and(|delta| delta.get("role").is_some())
                    && so_far.is_some_and(|so_far| so_far.has_content && so_far.roles == 1 && so_far.finish.is_none())
            });
            if opens && self.id_run > 1 {
                turn.flag(&envelope::RESTARTED, at, format_args!("a new `id` and a new `role` come in mid-answer"));
                turn.give_up(Failure::UnexpectedChunk);
                (self.choices, self.created) = Default::default();
            } else if !self.id.is_empty() {
                turn.flag(&ID_CHANGES, at, format_args!("this `id` is not that of the chunk before"));
            }
            (self.id, self.id_run) = (new.into_owned(), 0);
        }
        self.id_run += 1;
        if let Some(at) = created
            && let Some(time) = at.as_u64().filter(|time| *time > 0)
            && self.created.replace(time).is_some_and(|before| before != time)
        {
            turn.flag(&CREATED_CHANGES, at, format_args!("this `created` is not that of the chunk before"));
        }
    }

    fn choice(&mut self, turn: &mut Turn, choice: Json<'_>) {
        let [index, delta, reason] = choice.pick(["index", "delta", "finish_reason"]);
        let index = index.and_then(Json::as_u64).unwrap_or(0);
        if !self.choices.contains_key(&index) && !turn.may_open(self.choices.len()) {
            return;
        }
        let progress = self.choices.entry(index).or_default();
        match delta.filter(|delta| delta.kind() == Kind::Object) {
            Some(delta) => progress.delta(turn, index, delta),
            None if turn.dialect.id() == "alia" => turn.give_up(Failure::ChoiceWithoutDelta),
            None => {}
        }
        if let Some(at) = reason
            && let Some(raw) = at.as_str().filter(|raw| !raw.is_empty())
        {
            progress.finish(turn, index, at, &raw);
        }
        turn.finished = self.choices.values().all(|choice| choice.finish.is_some());
    }

    /// Reads fragments that stand outside any choice.
    pub(crate) fn bare_fragments(&mut self, turn: &mut Turn, fragments: Json<'_>) {
        let progress = self.choices.entry(0).or_default();
        fragments.items().for_each(|fragment| progress.calls.bare(turn, fragment));
    }

    /// Ends the first choice, for a stream that has no finish reason of its own.
    pub(crate) fn finish_unsaid(&mut self, turn: &mut Turn) {
        let progress = self.choices.entry(0).or_default();
        if progress.finish.is_none() {
            let finish = if progress.calls.len() > 0 { Finish::ToolCalls } else { Finish::Stop };
            turn.finish(*progress.finish.insert(finish), None);
        }
    }
}

impl Progress {
    fn delta(&mut self, turn: &mut Turn, index: u64, delta: Json<'_>) {
        let [role, content, fragments, refusal, reasoning, reasoning_content] =
            delta.pick(["role", "content", "tool_calls", "refusal", "reasoning", "reasoning_content"]);
        if let Some(role) = role.filter(|role| !role.is("")) {
            self.roles += 1;
            if self.roles > 1 {
                turn.flag(&ROLE_REPEATED, role, format_args!("choice {index} already has a role"));
            } else if std::mem::take(&mut self.owes_role) {
                turn.retract(&ROLE_MISSING);
                turn.flag(&ROLE_LATE, role, format_args!("choice {index} gets its role after its first content"));
            }
        }
        let mut said = false;
        // Servers that send both spellings of reasoning send the same text in each.
        if let Some(text) = reasoning_content.filter(|text| !text.is("")).or(reasoning)
            && let Some(text) = turn.delta(&mut self.reasoning_joiner, text)
        {
            said |= !text.is_empty();
            turn.reasoning(if index == 0 { &text } else { "" });
        }
        if let Some(content) = content {
            let text = turn.delta(&mut self.text_joiner, content).unwrap_or_else(|| recover(turn, content));
            said |= !text.is_empty();
            if index == 0 {
                turn.text(&text);
            } else if turn.charge(text.len()) {
                self.text.push_str(&text);
            }
        }
        if let Some(text) = turn.owned(refusal).filter(|_| index == 0) {
            said = true;
            turn.transcript.refusal.push_str(&text);
        }
        for fragment in fragments.into_iter().flat_map(Json::items) {
            said = true;
            self.calls.fragment(turn, fragment);
        }
        if said && self.finish.is_some() {
            turn.flag(&envelope::DELTA_AFTER_FINISH, delta, format_args!("choice {index} has already finished"));
        }
        if said && !self.has_content {
            self.require_role(turn, index, delta);
            self.has_content = true;
        }
    }

    fn require_role(&mut self, turn: &mut Turn, index: u64, at: Json<'_>) {
        if self.roles == 0 && !self.owes_role {
            self.owes_role = true;
            turn.flag(&ROLE_MISSING, at, format_args!("choice {index} starts without a `role`, and none follows"));
        }
    }

    fn finish(&mut self, turn: &mut Turn, index: u64, at: Json<'_>, raw: &str) {
        let finish = match raw {
            "stop" => Finish::Stop,
            "length" => Finish::Length,
            "tool_calls" | "function_call" => Finish::ToolCalls,
            "content_filter" => Finish::Filtered,
            _ => Finish::Other,
        };
        if self.finish.is_some() {
            turn.flag(&FINISH_REPEATED, at, format_args!("choice {index} has already finished"));
        } else if raw != "function_call" {
            envelope::check_finish(turn, at, finish, self.calls.len());
        }
        if raw == "error" {
            turn.fail_without_code();
        }
        self.require_role(turn, index, at);
        // Of two reasons the later stands, as it does in the SDKs.
        self.finish = Some(finish);
        if index == 0 {
            turn.finish(finish, Some(raw));
        }
    }
}

/// The text in a `content` that is not a string, which the shape has reported unless the dialect allows it.
fn recover(turn: &mut Turn, content: Json<'_>) -> Cow<'static, str> {
    if turn.dialect.id() == "alia" {
        turn.give_up(Failure::ContentNotString);
        return "".into();
    }
    let texts = |parts: Json<'_>| parts.items().filter_map(|part| part.string("text")).collect::<String>();
    match content.kind() {
        Kind::Array => {
            for thinking in content.items().filter_map(|part| part.get("thinking")) {
                turn.reasoning(&texts(thinking));
            }
            texts(content).into()
        }
        Kind::Number | Kind::Boolean => content.raw().to_owned().into(),
        _ => {
            turn.give_up(Failure::ContentNotString);
            "".into()
        }
    }
}

pub(crate) fn read_usage(turn: &mut Turn, usage: Option<Json<'_>>) {
    let Some(usage) = usage else { return };
    let counts = usage.pick(["prompt_tokens", "completion_tokens", "total_tokens"]);
    let [Some(input), Some(output), total] = counts.map(|count| count?.as_u64()) else { return };
    turn.transcript.usage = Some(Usage::new(input, output));
    if let (Some(total), Some(at)) = (total.filter(|total| *total != input.saturating_add(output)), counts[2]) {
        turn.flag(&TOTAL_MISMATCH, at, format_args!("the total is {total}, and the parts are {input} and {output}"));
    }
}
