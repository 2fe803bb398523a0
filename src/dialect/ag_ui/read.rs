//! Reading an AG-UI stream, which may hold several runs.

use std::collections::HashMap;

use crate::dialect::legacy::Turn;
use crate::dialect::legacy::blocks::{self, Blocks, Content, Delta};
use crate::dialect::legacy::calls::{self, Calls};
use crate::dialect::legacy::envelope::{self, Opening};
use crate::dialect::legacy::{Reader, errors};
use crate::json::Json;
use crate::model::{Finish, NamedEvent, Pause, PauseKind, Usage};

#[derive(Default)]
pub(super) struct Runs {
    opening: Opening,
    /// The run has finished or failed. Only another may follow.
    over: bool,
    blocks: Blocks,
    calls: Calls,
    /// The keys of blocks that `…_CHUNK` events opened, the latest for each subject and subagent.
    chunked: HashMap<String, String>,
}

impl Reader for Runs {
    fn event(&mut self, turn: &mut Turn, json: Json<'_>) {
        let tag = json.tag();
        if !turn.dialect.shape().knows(&tag) {
            return;
        }
        match &*tag {
            "RUN_STARTED" => {
                if std::mem::take(&mut self.over) {
                    self.opening = Opening::default();
                }
                self.opening.start(turn, json);
                self.blocks.end_all(turn, None);
                self.chunked.clear();
                turn.finished = false;
            }
            "RUN_ERROR" if !(self.over && turn.failed()) => {
                errors::report(turn, json);
                self.over = true;
            }
            "RUN_FINISHED" if self.over && !turn.failed() => {
                turn.flag(&envelope::END_REPEATED, json, format_args!("the run has already finished"));
            }
            _ if self.over => {
                turn.flag(&envelope::EVENT_AFTER_END, json, format_args!("`{tag}` follows the end of the run"))
            }
            _ => {
                self.opening.content(turn, json, "RUN_STARTED");
                self.in_run(turn, json, &tag);
            }
        }
    }

    fn end(&mut self, turn: &mut Turn) {
        self.blocks.end_all(turn, None);
        calls::check_arguments(turn);
    }
}

impl Runs {
    fn in_run(&mut self, turn: &mut Turn, json: Json<'_>, tag: &str) {
        let (subject, step) = tag.rsplit_once('_').unwrap_or((tag, ""));
        let (member, kind) = match (subject, step) {
            ("RUN", _) => return self.finished(turn, json),
            ("TOOL_CALL", "RESULT") => {
                return self.calls.answer(turn, json.get("toolCallId"), false, json.get("content"));
            }
            ("CUSTOM", _) => {
                let value = || json.get("value").map(Json::to_value).unwrap_or_default();
                return turn.event(json.weight(), || NamedEvent::new(json.string("name").unwrap_or_default(), value()));
            }
            ("TEXT_MESSAGE", _) => ("messageId", Delta::Text),
            ("REASONING_MESSAGE" | "REASONING", _) => ("messageId", Delta::Reasoning),
            ("TOOL_CALL", _) => ("toolCallId", Delta::Arguments),
            ("STEP", _) => ("stepName", Delta::Arguments),
            _ => return,
        };
        // Each subagent has steps of its own, and chunks of its own.
        let lane = format!("{subject} {}", json.string("subagentRunId").unwrap_or_default());
        let scope = if subject == "STEP" { &lane } else { subject };
        let given = json.string(member).map(|id| format!("{scope} {id}"));
        let key = given.or_else(|| self.chunked.get(&lane).cloned()).unwrap_or_else(|| scope.to_owned());
        let starts = matches!(step, "START" | "STARTED") || (step == "CHUNK" && !self.blocks.is_open(&key));
        if starts {
            let content = match subject {
                "TOOL_CALL" => Content::Call(self.calls.find_or_add(turn, json.get(member), json.get("toolCallName"))),
                "TEXT_MESSAGE" if json.string("role").is_some_and(|role| role != "assistant") => Content::Other,
                _ => kind.content(),
            };
            self.calls.under_way |= content == Content::Text;
            self.blocks.start(turn, &key, content, json);
        }
        if starts && step == "CHUNK" {
            if json.get(member).is_none() {
                turn.flag(&blocks::NOT_STARTED, json, format_args!("the first chunk has no `{member}`"));
            }
            self.blocks.excuse(&key);
            if let Some(before) = self.chunked.insert(lane, key.clone()).filter(|before| *before != key) {
                self.blocks.shut(turn, &before);
            }
        }
        match step {
            "CONTENT" | "ARGS" | "CHUNK" => self.blocks.append(turn, &key, kind, json, json.get("delta")),
            "END" | "FINISHED" => self.blocks.end(turn, &key, json),
            _ => {}
        }
    }

    fn finished(&mut self, turn: &mut Turn, json: Json<'_>) {
        self.blocks.end_all(turn, Some(json));
        self.over = true;
        for usage in json.list("usage") {
            let total = turn.transcript.usage.get_or_insert(Usage::default());
            total.input_tokens = total.input_tokens.saturating_add(usage.count("inputTokens").unwrap_or(0));
            total.output_tokens = total.output_tokens.saturating_add(usage.count("outputTokens").unwrap_or(0));
        }
        let outcome = json.get("outcome");
        let raw = outcome.map(Json::tag);
        let finish = match raw.as_deref() {
            None | Some("success") if self.calls.waiting() > 0 => Finish::ToolCalls,
            None | Some("success") => Finish::Stop,
            Some("interrupt") => Finish::Paused,
            Some(_) => Finish::Other,
        };
        let pending =
            outcome.and_then(|outcome| outcome.list("interrupts").find_map(|interrupt| interrupt.get("toolCallId")));
        turn.transcript.pause =
            self.calls.waiting_call(turn, json, pending).map(|call| Pause { kind: PauseKind::Confirm, call });
        turn.finish(finish, raw.as_deref());
    }
}
