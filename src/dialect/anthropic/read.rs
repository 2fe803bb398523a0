//! Reading a Messages stream.

use crate::dialect::legacy::Turn;
use crate::dialect::legacy::blocks::{self, Blocks, Content, Delta, Numbering};
use crate::dialect::legacy::calls::{self, Calls};
use crate::dialect::legacy::envelope::{self, Opening};
use crate::dialect::legacy::{Reader, errors};
use crate::json::Json;
use crate::model::{Finish, Usage};

const COUNTS: [&str; 4] = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

#[derive(Default)]
pub(super) struct Message {
    opening: Opening,
    blocks: Blocks,
    numbering: Numbering,
    calls: Calls,
    counts: [u64; 4],
}

impl Reader for Message {
    fn event(&mut self, turn: &mut Turn, json: Json<'_>) {
        let tag = json.tag();
        if tag.starts_with("content_block_") || matches!(&*tag, "message_delta" | "message_stop") && !turn.failed() {
            self.opening.content(turn, json, "message_start");
        }
        let key = |numbering: &Numbering| numbering.or_latest(json.count("index")).to_string();
        match &*tag {
            "message_start" => {
                if self.opening.start(turn, json) {
                    self.blocks.end_all(turn, None);
                    (self.numbering, self.calls) = Default::default();
                }
                self.usage(turn, json.get("message").and_then(|message| message.get("usage")));
            }
            "content_block_start" => {
                let index = self.numbering.next(turn, &self.blocks, json.get("index"));
                self.start(turn, &index.to_string(), json, json.get("content_block").unwrap_or(json));
            }
            "content_block_delta" => self.delta(turn, &key(&self.numbering), json, json.get("delta").unwrap_or(json)),
            "content_block_stop" => self.blocks.end(turn, &key(&self.numbering), json),
            "message_delta" => {
                self.usage(turn, json.get("usage"));
                if let Some(at) = json.get("delta").and_then(|delta| delta.get("stop_reason")) {
                    stop_reason(turn, at);
                }
            }
            "message_stop" => {
                if turn.transcript.finish.is_none() && !turn.failed() {
                    turn.flag(&envelope::FINISH_MISSING, json, format_args!("no `message_delta` gave a `stop_reason`"));
                }
                self.blocks.end_all(turn, Some(json).filter(|_| turn.ran_its_course()));
                turn.closed = true;
            }
            "error" => errors::report(turn, json),
            _ => {}
        }
    }

    fn end(&mut self, turn: &mut Turn) {
        self.blocks.end_all(turn, None);
        calls::check_arguments(turn);
    }

    fn is_heartbeat(&self, json: Json<'_>) -> bool {
        json.tag() == "ping"
    }
}

impl Message {
    fn start(&mut self, turn: &mut Turn, key: &str, event: Json<'_>, block: Json<'_>) {
        let [id, name, input] = block.pick(["id", "name", "input"]);
        let content = match &*block.tag() {
            "text" => Content::Text,
            "thinking" | "redacted_thinking" => Content::Reasoning,
            "tool_use" => {
                let slot = self.calls.add(turn, id, name);
                turn.transcript.tool_calls[slot].input = turn.value(input);
                Content::Call(slot)
            }
            "server_tool_use" | "mcp_tool_use" => Content::ServerCall(calls::add_server_call(turn, id, name, input)),
            _ => Content::Other,
        };
        self.blocks.start(turn, key, content, event);
        match content {
            Content::Text => self.blocks.append(turn, key, Delta::Text, event, block.get("text")),
            Content::Reasoning => {
                self.blocks.append(turn, key, Delta::Reasoning, event, block.get("thinking"));
                turn.signature(block.get("signature").or(block.get("data")));
            }
            _ => {}
        }
    }

    fn delta(&mut self, turn: &mut Turn, key: &str, event: Json<'_>, delta: Json<'_>) {
        let (kind, text) = match &*delta.tag() {
            "text_delta" => (Delta::Text, delta.get("text")),
            "thinking_delta" => (Delta::Reasoning, delta.get("thinking")),
            "input_json_delta" => (Delta::Arguments, delta.get("partial_json")),
            "signature_delta" => {
                turn.signature(delta.get("signature"));
                return self.blocks.expect_kind(turn, key, Content::Reasoning, event);
            }
            "citations_delta" => {
                turn.citation(delta.get("citation").and_then(|citation| citation.get("url")));
                return self.blocks.expect_kind(turn, key, Content::Text, event);
            }
            _ => return self.blocks.expect_open(turn, key, blocks::Content::Other, event),
        };
        self.blocks.append(turn, key, kind, event, text);
    }

    fn usage(&mut self, turn: &mut Turn, usage: Option<Json<'_>>) {
        let Some(usage) = usage else { return };
        for (count, name) in self.counts.iter_mut().zip(COUNTS) {
            *count = usage.count(name).unwrap_or(*count);
        }
        let [fresh, written, read, output] = self.counts;
        turn.transcript.usage = Some(Usage::new(fresh.saturating_add(written).saturating_add(read), output));
    }
}

fn stop_reason(turn: &mut Turn, at: Json<'_>) {
    let Some(raw) = at.as_str().filter(|raw| !raw.is_empty()) else { return };
    let finish = match &*raw {
        "end_turn" | "stop_sequence" => Finish::Stop,
        "max_tokens" | "model_context_window_exceeded" => Finish::Length,
        "tool_use" => Finish::ToolCalls,
        "refusal" => Finish::Filtered,
        "pause_turn" => Finish::Paused,
        _ => Finish::Other,
    };
    envelope::check_finish(turn, at, finish, turn.transcript.tool_calls.len());
    turn.finish(finish, Some(&raw));
    // Only `message_stop` ends the turn.
    turn.finished = false;
}
