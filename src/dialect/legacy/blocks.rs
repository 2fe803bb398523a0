//! The life of a block, item or part: it starts, takes deltas of its own kind, and ends.

use std::collections::HashMap;

use super::{Turn, calls};
use crate::json::{Joiner, Json};
pub(crate) use crate::turn::rules::blocks::*;

/// Holds blocks that are addressed by index to the order 0, 1, 2.
#[derive(Default)]
pub(crate) struct Numbering {
    latest: Option<u64>,
}

impl Numbering {
    /// The index of a block that starts. One that is open, or follows one that was never started, is left to other
    /// rules.
    pub(crate) fn next(&mut self, turn: &mut Turn, blocks: &Blocks, given: Option<Json<'_>>) -> u64 {
        let due = self.latest.map_or(0, |latest| latest.saturating_add(1));
        let index = given.and_then(Json::as_u64).unwrap_or(due);
        let explained = blocks.is_open(&index.to_string()) || blocks.content(&due.to_string()).is_some();
        if let Some(at) = given.filter(|_| index != due && !explained) {
            turn.flag(&INDEX_GAP, at, format_args!("a new block has index {index}, and the next one is {due}"));
        }
        *self.latest.insert(index)
    }

    /// The index that an event gives or, if it lacks one, that of the latest block.
    pub(crate) fn or_latest(&self, given: Option<u64>) -> u64 {
        given.or(self.latest).unwrap_or(0)
    }
}

/// Where a block's deltas go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Text,
    Reasoning,
    Refusal,
    /// The arguments of the call at this place in `tool_calls`.
    Call(usize),
    /// The arguments of the call at this place in `server_tool_calls`.
    ServerCall(usize),
    /// Nowhere: the transcript has no use for them, or the type is unknown.
    Other,
}

/// The kind of a delta.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delta {
    Text,
    Reasoning,
    Refusal,
    Arguments,
}

impl Delta {
    /// The content of a block that is known only by this delta.
    pub(crate) fn content(self) -> Content {
        match self {
            Self::Text => Content::Text,
            Self::Reasoning => Content::Reasoning,
            Self::Refusal => Content::Refusal,
            Self::Arguments => Content::Other,
        }
    }
}

struct Block {
    content: Content,
    open: bool,
    /// It needs no end: its start was never seen, or the dialect lets it stay open.
    excused: bool,
    /// Its deltas, joined.
    value: String,
    joiner: Joiner,
    /// It was sent a delta of another kind.
    mixed: bool,
}

/// The blocks of one stream, each under a key that the dialect makes from its index or id.
#[derive(Default)]
pub(crate) struct Blocks {
    blocks: HashMap<String, Block>,
    open: usize,
    /// Keep joined text too, and not only arguments, to compare final values with.
    pub(crate) keeps_text: bool,
}

impl Blocks {
    pub(crate) fn start(&mut self, turn: &mut Turn, key: &str, content: Content, at: Json<'_>) {
        if self.is_open(key) {
            turn.flag(&STARTED_TWICE, at, format_args!("a block with this index or id is already open"));
            turn.damaged = true;
            self.shut(turn, key);
        }
        self.insert(turn, key, content, false);
    }

    /// Starts a block whose start the dialect does not require, unless it is open.
    pub(crate) fn ensure(&mut self, turn: &mut Turn, key: &str, content: Content) {
        if !self.is_open(key) {
            self.insert(turn, key, content, true);
        }
    }

    fn insert(&mut self, turn: &mut Turn, key: &str, content: Content, excused: bool) {
        if turn.may_open(self.open) && turn.charge(key.len()) {
            let block =
                Block { content, excused, open: true, value: String::new(), joiner: Joiner::default(), mixed: false };
            self.blocks.insert(key.to_owned(), block);
            self.open += 1;
        }
    }

    pub(crate) fn is_open(&self, key: &str) -> bool {
        self.blocks.get(key).is_some_and(|block| block.open)
    }

    pub(crate) fn content(&self, key: &str) -> Option<Content> {
        self.blocks.get(key).map(|block| block.content)
    }

    /// The block's deltas so far, if they are kept.
    pub(crate) fn joined(&self, key: &str) -> &str {
        self.blocks.get(key).map_or("", |block| &block.value)
    }

    /// Lets the block stay open when the turn ends.
    pub(crate) fn excuse(&mut self, key: &str) {
        self.blocks.get_mut(key).into_iter().for_each(|block| block.excused = true);
    }

    pub(crate) fn any_open(&self) -> bool {
        self.open > 0
    }

    /// Checks that `key` is open. If it never was, it is taken as `content` from here on.
    pub(crate) fn expect_open(&mut self, turn: &mut Turn, key: &str, content: Content, at: Json<'_>) {
        match self.blocks.get(key) {
            Some(block) if block.open => {}
            Some(_) => turn.flag(&ALREADY_ENDED, at, format_args!("the block with this index or id has ended")),
            None => {
                turn.flag(&NOT_STARTED, at, format_args!("no block with this index or id was started"));
                self.insert(turn, key, content, true);
            }
        }
    }

    /// Checks that `key` is open and holds `content`, for a delta that adds no text.
    pub(crate) fn expect_kind(&mut self, turn: &mut Turn, key: &str, content: Content, at: Json<'_>) {
        self.expect_open(turn, key, content, at);
        if self.content(key).is_some_and(|own| own != content && own != Content::Other) {
            turn.flag(&KIND_MISMATCH, at, format_args!("this delta belongs in a block of {content:?}"));
        }
    }

    /// Adds the string `delta` of the event `at` to its block, and to the transcript.
    pub(crate) fn append(&mut self, turn: &mut Turn, key: &str, kind: Delta, at: Json<'_>, delta: Option<Json<'_>>) {
        let own = kind.content();
        if kind == Delta::Arguments && !self.blocks.contains_key(key) {
            self.expect_open(turn, key, own, at);
            // Without its start, a call has no name to be recovered under.
            turn.give_up(crate::model::Failure::UnexpectedChunk);
        }
        self.expect_open(turn, key, own, at);
        let Some(block) = self.blocks.get_mut(key) else { return };
        let Some(text) = delta.and_then(|delta| turn.delta(&mut block.joiner, delta)) else { return };
        let suits = match block.content {
            Content::Other => return,
            Content::Call(_) | Content::ServerCall(_) => kind == Delta::Arguments,
            content => content == own,
        };
        if !suits {
            turn.flag(&KIND_MISMATCH, at, format_args!("this block does not take {kind:?} deltas"));
            turn.damaged = true;
            // What the block was meant to hold is no longer known, so no final value is taken for it.
            block.mixed = true;
        } else if (self.keeps_text || kind == Delta::Arguments) && turn.charge(text.len()) {
            block.value.push_str(&text);
        }
        match kind {
            Delta::Text => turn.text(&text),
            Delta::Reasoning => turn.reasoning(&text),
            Delta::Refusal if turn.charge(text.len()) => turn.transcript.refusal.push_str(&text),
            Delta::Arguments if suits && !block.open => settle(turn, block),
            Delta::Refusal | Delta::Arguments => {}
        }
    }

    /// Compares a final value with the block's deltas. Arguments and reasoning may come whole, with no delta.
    pub(crate) fn confirm(&mut self, turn: &mut Turn, key: &str, value: Option<Json<'_>>) {
        let (Some(block), Some(at)) = (self.blocks.get_mut(key).filter(|block| !block.mixed), value) else { return };
        let Some(whole) = at.as_str().filter(|whole| *whole != block.value && block.content != Content::Other) else {
            return;
        };
        if !block.value.is_empty() || block.content == Content::Text {
            let (sent, said) = (block.value.len(), whole.len());
            turn.flag(&DONE_DIFFERS, at, format_args!("this value ({said} bytes) is not its deltas ({sent} bytes)"));
            turn.damaged = true;
        }
        if !block.value.is_empty() {
            turn.give_up(crate::model::Failure::UnexpectedChunk);
        } else if turn.charge(whole.len()) {
            block.value = whole.into_owned();
            match block.content {
                Content::Text => turn.text(&block.value),
                Content::Reasoning => turn.reasoning(&block.value),
                Content::Refusal => turn.transcript.refusal.push_str(&block.value),
                _ => settle(turn, block),
            }
        }
    }

    pub(crate) fn end(&mut self, turn: &mut Turn, key: &str, at: Json<'_>) {
        self.expect_open(turn, key, Content::Other, at);
        self.shut(turn, key);
    }

    /// Ends a block whose end the dialect does not require, if it is open.
    pub(crate) fn shut(&mut self, turn: &mut Turn, key: &str) {
        if let Some(block) = self.blocks.get_mut(key).filter(|block| block.open) {
            block.open = false;
            self.open -= 1;
            settle(turn, block);
        }
    }

    /// Ends a block because the one that holds it ends, at the event `at`.
    pub(crate) fn end_within(&mut self, turn: &mut Turn, key: &str, at: Json<'_>) {
        if self.blocks.get(key).is_some_and(|block| block.open && !block.excused) {
            turn.flag(&NOT_ENDED, at, format_args!("a part of this item is still open"));
        }
        self.shut(turn, key);
    }

    /// Reports the blocks that should have ended by the event `at`, or by the end of the body.
    pub(crate) fn report_open(&self, turn: &mut Turn, at: Option<Json<'_>>) {
        let left = self.blocks.values().filter(|block| block.open && !block.excused).count();
        if left > 0 {
            turn.flag_span(&NOT_ENDED, at.map(Json::span), format_args!("{left} block(s) are still open"));
        }
    }

    /// Ends every block. With `at`, the event that ends the turn, those still open are reported.
    pub(crate) fn end_all(&mut self, turn: &mut Turn, at: Option<Json<'_>>) {
        if at.is_some() {
            self.report_open(turn, at);
        }
        std::mem::take(&mut self.blocks).values_mut().filter(|block| block.open).for_each(|block| settle(turn, block));
        self.open = 0;
    }
}

/// Parses a call's arguments into the transcript. With no delta at all, an input that came whole stands.
fn settle(turn: &mut Turn, block: &mut Block) {
    fn slot(turn: &mut Turn, content: Content) -> Option<&mut crate::model::ToolCall> {
        match content {
            Content::Call(slot) => turn.transcript.tool_calls.get_mut(slot),
            Content::ServerCall(slot) => turn.transcript.server_tool_calls.get_mut(slot),
            _ => None,
        }
    }
    let Some(mut call) = slot(turn, block.content).map(std::mem::take) else { return };
    // Charged each time, so that a stream cannot have the same arguments parsed without end.
    if (!block.value.is_empty() || call.input.is_null()) && turn.charge(block.value.len()) {
        call.arguments = None;
        calls::set_arguments(turn, &mut call, block.value.clone());
    }
    if let Some(place) = slot(turn, block.content) {
        *place = call;
    }
}
