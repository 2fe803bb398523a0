//! The order in which a turn's text, reasoning, signatures and calls came.

use super::{ToolCall, Transcript};

/// One stretch of a turn, borrowed from its [`Transcript`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TurnPart<'a> {
    /// Text, up to the next part of another kind.
    Text(&'a str),
    /// Reasoning, up to the next part of another kind.
    Reasoning(&'a str),
    /// A signature, or redacted reasoning.
    Signature(&'a str),
    /// A call of one of the application's tools.
    Call(&'a ToolCall),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PartKind {
    Reasoning,
    Signature,
    Text,
    Call,
}

/// How the members of a transcript take turns. It holds lengths only, and no copy of any content.
#[derive(Clone, Debug, Default)]
pub(crate) struct Order(Vec<Stretch>);

#[derive(Clone, Copy, Debug)]
struct Stretch {
    kind: PartKind,
    /// Bytes of text or reasoning, or a number of signatures or calls.
    length: usize,
}

/// How far an [`Order`] had come at one point.
#[derive(Clone, Copy, Default)]
pub(crate) struct OrderCheckpoint {
    stretches: usize,
    last_length: usize,
}

/// No format stores the order, and a transcript must equal the one that is read back from its JSON.
impl PartialEq for Order {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Order {
    /// Notes that `length` more of `kind` has come.
    #[inline]
    pub(crate) fn add(&mut self, kind: PartKind, length: usize) {
        match self.0.last_mut() {
            Some(last) if last.kind == kind => last.length += length,
            _ if length == 0 => {}
            _ => self.0.push(Stretch { kind, length }),
        }
    }

    fn first(&self, kind: PartKind) -> Option<usize> {
        self.0.iter().position(|stretch| stretch.kind == kind)
    }

    pub(crate) fn here(&self) -> OrderCheckpoint {
        OrderCheckpoint { stretches: self.0.len(), last_length: self.0.last().map_or(0, |last| last.length) }
    }

    pub(crate) fn rewind(&mut self, checkpoint: OrderCheckpoint) {
        self.0.truncate(checkpoint.stretches);
        if let Some(last) = self.0.last_mut() {
            last.length = checkpoint.last_length;
        }
    }
}

impl Transcript {
    /// The text, reasoning, signatures and calls of the first choice, in the order in which they came.
    ///
    /// The order is not stored in JSON, and `==` does not compare it. Where it is not known, the reasoning comes first,
    /// and then the signatures, the text and the calls.
    pub fn parts(&self) -> Vec<TurnPart<'_>> {
        let usual = [PartKind::Reasoning, PartKind::Signature, PartKind::Text, PartKind::Call];
        let all_that_is_left = usual.map(|kind| Stretch { kind, length: usize::MAX });
        let mut text = self.text.as_str();
        let mut reasoning = self.reasoning.as_str();
        let mut signatures = self.signatures.iter().map(|signature| TurnPart::Signature(signature));
        let mut calls = self.tool_calls.iter().map(TurnPart::Call);
        let mut parts = Vec::new();
        for &Stretch { kind, length } in self.order.0.iter().chain(&all_that_is_left) {
            match kind {
                PartKind::Reasoning => parts.extend(take_start(&mut reasoning, length).map(TurnPart::Reasoning)),
                PartKind::Signature => parts.extend(signatures.by_ref().take(length)),
                PartKind::Text => parts.extend(take_start(&mut text, length).map(TurnPart::Text)),
                PartKind::Call => parts.extend(calls.by_ref().take(length)),
            }
        }
        parts
    }

    #[inline]
    pub(crate) fn push_text(&mut self, delta: &str) {
        self.text.push_str(delta);
        self.deltas.push(delta.to_owned());
        self.order.add(PartKind::Text, delta.len());
    }

    #[inline]
    pub(crate) fn push_reasoning(&mut self, delta: &str) {
        self.reasoning.push_str(delta);
        self.order.add(PartKind::Reasoning, delta.len());
    }

    pub(crate) fn push_signature(&mut self, signature: String) {
        self.signatures.push(signature);
        self.order.add(PartKind::Signature, 1);
    }

    pub(crate) fn push_call(&mut self, call: ToolCall) {
        self.tool_calls.push(call);
        self.order.add(PartKind::Call, 1);
    }

    /// Adds a signature just before the first call. `None` if there is no call.
    pub(crate) fn sign_first_call(&mut self, signature: &str) -> Option<()> {
        self.insert_signature(self.order.first(PartKind::Call)?, signature);
        Some(())
    }

    /// Adds a signature just after the first reasoning. `None` if there is no reasoning.
    pub(crate) fn sign_first_reasoning(&mut self, signature: &str) -> Option<()> {
        self.insert_signature(self.order.first(PartKind::Reasoning)? + 1, signature);
        Some(())
    }

    /// Adds a signature before all else. `None` if there is nothing else.
    pub(crate) fn sign_start(&mut self, signature: &str) -> Option<()> {
        (!self.order.0.is_empty()).then(|| self.insert_signature(0, signature))
    }

    fn insert_signature(&mut self, place: usize, signature: &str) {
        let earlier = self.order.0[..place].iter().filter(|stretch| stretch.kind == PartKind::Signature);
        let earlier: usize = earlier.map(|stretch| stretch.length).sum();
        self.signatures.insert(earlier.min(self.signatures.len()), signature.to_owned());
        self.order.0.insert(place, Stretch { kind: PartKind::Signature, length: 1 });
    }
}

/// Takes up to `length` bytes off the start of `text`. `None` if there are none.
fn take_start<'a>(text: &mut &'a str, length: usize) -> Option<&'a str> {
    let (start, rest) = text.split_at(text.floor_char_boundary(length));
    *text = rest;
    (!start.is_empty()).then_some(start)
}
