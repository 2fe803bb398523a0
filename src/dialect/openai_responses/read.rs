//! Reading a Responses stream.
//!
//! An item is the block `"2"`, by its `output_index`, and its parts are `"2/content/0"` and `"2/summary/0"`.

use std::collections::HashMap;

use super::{IDENTITY_CHANGES, ITEM_ID_CHANGES, SEQUENCE_DISORDER, STATUS_MISMATCH};
use crate::dialect::legacy::Turn;
use crate::dialect::legacy::blocks::{self, Blocks, Content, Delta, Numbering};
use crate::dialect::legacy::calls::{self, Calls};
use crate::dialect::legacy::envelope::Opening;
use crate::dialect::legacy::{Reader, errors};
use crate::json::{Json, same};
use crate::model::{Failure, Finish, ToolCall, Usage};

#[derive(Default)]
pub(super) struct Response {
    opening: Opening,
    id: Option<String>,
    sequence: Option<u64>,
    blocks: Blocks,
    numbering: Numbering,
    items: HashMap<u64, Item>,
    /// Each item's index by its id, for events that lack the index.
    indexes: HashMap<String, u64>,
    calls: Calls,
    /// The text deltas of all items, to hold the final output to.
    text: String,
}

#[derive(Default)]
struct Item {
    id: Option<String>,
    tag: String,
    /// It was never added, which has been reported.
    assumed: bool,
    /// The keys of its parts.
    parts: Vec<String>,
}

impl Reader for Response {
    fn event(&mut self, turn: &mut Turn, json: Json<'_>) {
        let tag = json.tag();
        let name = tag.strip_prefix("response.").unwrap_or_default();
        if name == "created" && self.opening.start(turn, json) {
            self.blocks.end_all(turn, None);
            *self = Self { opening: std::mem::take(&mut self.opening), ..Self::new() };
        }
        if let Some((at, number)) = json.get("sequence_number").and_then(|at| Some((at, at.as_u64()?)))
            && let Some(before) = self.sequence.replace(number).filter(|before| *before >= number)
        {
            turn.flag(&SEQUENCE_DISORDER, at, format_args!("{number} follows {before}"));
        }
        match name {
            "" if tag == "error" => errors::report(turn, json),
            "created" | "queued" | "failed" => {}
            _ if turn.dialect.shape().knows(&tag) => self.opening.content(turn, json, "response.created"),
            _ => {}
        }
        let (subject, step) = name.rsplit_once('.').unwrap_or(("", name));
        match (subject, step) {
            ("", _) => json.get("response").into_iter().for_each(|response| self.snapshot(turn, step, json, response)),
            ("output_item", "added") => self.item_added(turn, json, json.get("item").unwrap_or(json)),
            ("output_item", "done") => self.item_done(turn, json, json.get("item").unwrap_or(json)),
            ("content_part" | "reasoning_part", _) => self.part(turn, json, "content", step),
            ("reasoning_summary_part", _) => self.part(turn, json, "summary", step),
            ("output_text", _) => self.value(turn, json, step, Delta::Text, Some("content"), "text"),
            ("refusal", _) => self.value(turn, json, step, Delta::Refusal, Some("content"), "refusal"),
            ("reasoning_text", _) => self.value(turn, json, step, Delta::Reasoning, Some("content"), "text"),
            ("reasoning_summary_text", _) => self.value(turn, json, step, Delta::Reasoning, Some("summary"), "text"),
            ("function_call_arguments", _) => self.value(turn, json, step, Delta::Arguments, None, "arguments"),
            ("output_text.annotation", _) => turn.citation(json.get("annotation").and_then(|cited| cited.get("url"))),
            _ => {}
        }
    }

    fn end(&mut self, turn: &mut Turn) {
        self.blocks.end_all(turn, None);
        calls::check_arguments(turn);
    }

    fn is_heartbeat(&self, json: Json<'_>) -> bool {
        matches!(&*json.tag(), "keepalive" | "ping")
    }
}

impl Response {
    pub(super) fn new() -> Self {
        let mut response = Self::default();
        response.blocks.keeps_text = true;
        response
    }

    fn item_added(&mut self, turn: &mut Turn, event: Json<'_>, item: Json<'_>) {
        let index = self.numbering.next(turn, &self.blocks, event.get("output_index"));
        let (key, tag) = (index.to_string(), item.tag());
        let content = match &*tag {
            _ if self.blocks.is_open(&key) => self.blocks.content(&key).unwrap_or(Content::Other),
            "function_call" => Content::Call(self.calls.add(turn, item.get("call_id"), item.get("name"))),
            _ => Content::Other,
        };
        self.blocks.start(turn, &key, content, event);
        if !matches!(&*tag, "message" | "function_call" | "reasoning") {
            // OpenAI itself leaves some items of its own tools without a `done`.
            self.blocks.excuse(&key);
        }
        let id = turn.owned(item.get("id"));
        self.indexes.extend(id.clone().map(|id| (id, index)));
        turn.charge(tag.len());
        self.items.insert(index, Item { id, tag: tag.into_owned(), ..Item::default() });
    }

    /// The index of the item that an event belongs to, which must be open.
    fn item(&mut self, turn: &mut Turn, event: Json<'_>, id: Option<Json<'_>>) -> u64 {
        let by_id = || self.indexes.get(&*id?.as_str()?).copied();
        let index = self.numbering.or_latest(event.count("output_index").or_else(by_id));
        self.blocks.expect_open(turn, &index.to_string(), Content::Other, event);
        let item = self.items.entry(index).or_insert_with(|| Item { assumed: true, ..Item::default() });
        if let Some((at, _)) = id.zip(item.id.as_ref()).filter(|(at, own)| !at.is(own)) {
            let rule = if event.get("item").is_some() { &IDENTITY_CHANGES } else { &ITEM_ID_CHANGES };
            turn.flag(rule, at, format_args!("item {index} was added under another id"));
        }
        index
    }

    /// The key of a part in the `list` of its item. In an item that was never added, no part need be.
    fn part_key(&mut self, turn: &mut Turn, event: Json<'_>, list: &str, content: Content) -> String {
        let index = self.item(turn, event, event.get("item_id"));
        let place = event.count(&format!("{list}_index")).unwrap_or(0);
        let key = format!("{index}/{list}/{place}");
        let item = self.items.entry(index).or_default();
        if self.blocks.content(&key).is_none() {
            // Readers keep a message's parts in a list, and look them up by this number.
            if item.tag == "message" && place > 0 && item.parts.is_empty() {
                turn.flag(&blocks::INDEX_GAP, event, format_args!("the first part of item {index} has index {place}"));
            }
            item.parts.push(key.clone());
            // Raw reasoning has no agreed event that adds its part.
            let implied = item.assumed || (list, content) == ("content", Content::Reasoning);
            if implied && !event.tag().ends_with("part.added") {
                self.blocks.ensure(turn, &key, content);
            }
        }
        key
    }

    fn part(&mut self, turn: &mut Turn, event: Json<'_>, list: &str, step: &str) {
        let part = event.get("part").unwrap_or(event);
        let content = match &*part.tag() {
            "output_text" => Content::Text,
            "refusal" => Content::Refusal,
            "summary_text" | "reasoning_text" => Content::Reasoning,
            _ => Content::Other,
        };
        let key = self.part_key(turn, event, list, content);
        if step == "added" {
            self.blocks.start(turn, &key, content, event);
        } else if step == "done" {
            self.blocks.expect_open(turn, &key, content, event);
            self.blocks.confirm(turn, &key, part.get("text").or(part.get("refusal")));
            self.blocks.shut(turn, &key);
        }
    }

    /// A `.delta` or a `.done` of a part in `list` or, without one, of the item itself.
    fn value(&mut self, turn: &mut Turn, event: Json<'_>, step: &str, kind: Delta, list: Option<&str>, member: &str) {
        let key = match list {
            Some(list) => self.part_key(turn, event, list, kind.content()),
            None => self.item(turn, event, event.get("item_id")).to_string(),
        };
        if step == "delta" {
            if list.is_none() && self.blocks.content(&key) == Some(Content::Other) {
                if key.parse().ok().and_then(|index| self.items.get(&index)).is_some_and(|item| !item.assumed) {
                    turn.flag(&blocks::KIND_MISMATCH, event, format_args!("this item is not a function call"));
                }
                turn.give_up(Failure::UnexpectedChunk);
            }
            let before = self.blocks.joined(&key).len();
            self.blocks.append(turn, &key, kind, event, event.get("delta"));
            if kind == Delta::Text {
                self.text.push_str(self.blocks.joined(&key).get(before..).unwrap_or_default());
            }
        } else if step == "done" {
            self.blocks.expect_open(turn, &key, kind.content(), event);
            self.blocks.confirm(turn, &key, event.get(member));
        }
    }

    fn item_done(&mut self, turn: &mut Turn, event: Json<'_>, item: Json<'_>) {
        let index = self.item(turn, event, item.get("id"));
        let key = index.to_string();
        self.blocks.confirm(turn, &key, item.get("arguments"));
        for list in ["content", "summary"] {
            for (place, part) in item.list(list).enumerate() {
                self.blocks.confirm(turn, &format!("{key}/{list}/{place}"), part.get("text").or(part.get("refusal")));
            }
        }
        let known = self.items.entry(index).or_default();
        if item.tag() != known.tag && !known.assumed {
            turn.flag(&IDENTITY_CHANGES, item, format_args!("item {index} was added with another type"));
        }
        for part in std::mem::take(&mut known.parts) {
            self.blocks.end_within(turn, &part, event);
        }
        self.blocks.shut(turn, &key);
        turn.signature(item.get("encrypted_content").filter(|_| item.tag() == "reasoning"));
        if let Some(tool) = item.tag().strip_suffix("_call").filter(|tool| *tool != "function") {
            let slot = calls::add_server_call(turn, item.get("id"), None, item.get("action"));
            let call = &mut turn.transcript.server_tool_calls[slot];
            call.name = Some(tool.to_owned());
            call.input.as_object_mut().map(|action| action.shift_remove("type"));
        }
    }

    fn snapshot(&mut self, turn: &mut Turn, step: &str, event: Json<'_>, response: Json<'_>) {
        if let Some(at) = response.get("id") {
            if self.id.as_ref().is_some_and(|own| !at.is(own)) {
                turn.flag(&IDENTITY_CHANGES, at, format_args!("the response began under another id"));
            }
            self.id = at.as_str().map(String::from);
        }
        if !matches!(step, "completed" | "incomplete" | "failed") {
            return;
        }
        let status = response.string("status").unwrap_or(step.into());
        if status != step {
            turn.flag(&STATUS_MISMATCH, event, format_args!("`response.{step}` has the status `{status:.20}`"));
        }
        if let Some(usage) = response.get("usage") {
            let [input, output] = ["input_tokens", "output_tokens"].map(|name| usage.count(name).unwrap_or(0));
            turn.transcript.usage = Some(Usage::new(input, output));
        }
        if step == "failed" || status == "failed" {
            errors::report(turn, response);
        } else if step == "incomplete" || status == "incomplete" {
            let reason = response.get("incomplete_details").and_then(|details| details.string("reason"));
            let finish = match reason.as_deref() {
                Some("max_output_tokens") => Finish::Length,
                Some("content_filter") => Finish::Filtered,
                _ => Finish::Other,
            };
            turn.finish(finish, Some(reason.as_deref().unwrap_or("incomplete")));
        } else {
            turn.finish(
                if turn.transcript.tool_calls.is_empty() { Finish::Stop } else { Finish::ToolCalls },
                Some(step),
            );
        }
        self.blocks.end_all(turn, Some(event).filter(|_| turn.ran_its_course()));
        if let Some(output) = response.get("output").filter(|_| turn.ran_its_course()) {
            self.final_output(turn, output);
        }
        turn.closed = true;
    }

    /// Holds the output in `response.completed`, which the SDKs return, to what was streamed.
    fn final_output(&self, turn: &mut Turn, output: Json<'_>) {
        let of = |tag: &'static str| move |json: &Json<'_>| json.tag() == tag;
        let parts = output.items().filter(of("message")).flat_map(|item| item.list("content"));
        let text: String = parts.filter(of("output_text")).filter_map(|part| part.string("text")).collect();
        let call = |item: Json<'_>| {
            let mut call = ToolCall {
                id: turn.owned(item.get("call_id")),
                name: turn.owned(item.get("name")),
                ..ToolCall::default()
            };
            calls::set_arguments(turn, &mut call, item.string("arguments").unwrap_or_default().into_owned());
            call
        };
        let calls: Vec<_> = output.items().filter(of("function_call")).map(call).collect();
        let streamed = &turn.transcript.tool_calls;
        let same_calls = calls.len() == streamed.len()
            && calls.iter().zip(streamed).all(|(a, b)| a.id == b.id && a.name == b.name && same(&a.input, &b.input));
        // Messages whose deltas took turns add up to the same characters in another order.
        let sorted = |text: &str| {
            let mut bytes = text.as_bytes().to_vec();
            bytes.sort_unstable();
            bytes
        };
        let several = output.items().filter(of("message")).flat_map(|item| item.list("content")).count() > 1;
        let same_text = text == self.text || (several && sorted(&text) == sorted(&self.text));
        if !same_text || !same_calls {
            let what = if same_text { "function calls" } else { "text" };
            turn.flag(
                &blocks::DONE_DIFFERS,
                output,
                format_args!("the final `output` differs from the stream in its {what}"),
            );
            if text != turn.transcript.text || !same_calls {
                turn.give_up(Failure::UnexpectedChunk);
            }
        }
    }
}
