//! What a dialect declares of the order of its events. Each choice here brings its rules.

use super::rules::{blocks, calls, envelope};
use crate::json::USUAL_TAG;
use crate::model::RuleDef;

/// The data of the event that ends a stream, in most dialects that have a sentinel.
pub(crate) const DONE: &str = "[DONE]";

/// Which of the engine's mechanisms a dialect uses.
#[derive(Clone, Copy)]
pub(crate) struct Grammar {
    /// The member that says which type an event is, where events have one.
    pub(crate) tag: &'static str,
    pub(crate) naming: Naming,
    /// The name of an event that readers skip unread.
    pub(crate) heartbeat: Option<&'static str>,
    /// The event that must come before any content.
    pub(crate) opener: Option<&'static str>,
    pub(crate) layout: Layout,
    /// A block's whole value follows its deltas, and must equal them.
    pub(crate) final_values: bool,
    pub(crate) call_names: CallNames,
    pub(crate) arguments: Arguments,
    pub(crate) call_ids: CallIds,
    pub(crate) reason: Reason,
    pub(crate) terminator: Terminator,
    /// The data that ends the stream, or that would in other dialects.
    pub(crate) sentinel: &'static str,
    /// Readers take the sentinel only with nothing after it.
    pub(crate) exact_sentinel: bool,
}

/// What the name of an event must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    /// It has none.
    Unnamed,
    /// The same as its tag.
    ByTag,
    /// Anything, since readers do not look at it.
    Ignored,
    /// Anything, and a name makes it another kind of event, which is never the sentinel.
    Meaningful,
}

/// How content is addressed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// It just follows on.
    Flat,
    /// It belongs to a choice, which its finish reason ends.
    Choices,
    /// It belongs to a block that has an id, a start and an end.
    NamedBlocks,
    /// The same, with blocks numbered from 0, each of which takes one kind of delta.
    NumberedBlocks,
}

/// When a call gets its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallNames {
    AtStart,
    /// In any of its fragments, so that an empty one says nothing.
    InFragments,
}

/// Where a call's input comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arguments {
    /// It comes whole. Any fragments before it are a preview.
    Whole,
    /// Fragments of text must add up to it.
    Joined,
}

/// What the id of a call is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallIds {
    /// Nothing depends on it.
    Optional,
    /// The client sends its result under it, in the next request.
    ForTheClient,
    /// Results in the stream name it, and readers keep the last.
    ForResults,
    /// Exactly one result in the stream names it.
    ForOneResult,
}

/// Whether a turn must say why it ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// It cannot end without one, or needs none.
    Implied,
    Required,
    /// Required, and there is a reason of its own for a turn that ends on calls.
    FitsCalls,
}

/// What ends the stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Terminator {
    /// Nothing: the body may end once the answer has.
    None,
    /// The end of the body, wherever between two events it comes.
    Close,
    /// One of the dialect's own events.
    LastEvent,
    /// The sentinel, which may be left out after an error.
    Sentinel,
    /// The sentinel, after an error too.
    SentinelAlways,
}

impl Grammar {
    /// Content that follows on, in unnamed events, until a last one.
    pub(crate) const PLAIN: Self = Self {
        tag: USUAL_TAG,
        naming: Naming::Unnamed,
        heartbeat: None,
        opener: None,
        layout: Layout::Flat,
        final_values: false,
        call_names: CallNames::AtStart,
        arguments: Arguments::Whole,
        call_ids: CallIds::Optional,
        reason: Reason::Implied,
        terminator: Terminator::LastEvent,
        sentinel: DONE,
        exact_sentinel: false,
    };

    pub(crate) fn has_sentinel(&self) -> bool {
        matches!(self.terminator, Terminator::Sentinel | Terminator::SentinelAlways)
    }

    /// The rules that the engine can report under it.
    pub(crate) fn rules(&self) -> Vec<&'static RuleDef> {
        let mut rules = vec![
            &envelope::DATA_NOT_JSON,
            &envelope::PAYLOAD_OUTSIDE_DATA,
            &envelope::SURROGATE_SPLIT,
            &envelope::REPLACEMENT_CHARACTER,
            &envelope::TRUNCATED,
            &envelope::RESTARTED,
            &envelope::MARKUP_LEAKED,
        ];
        if self.terminator != Terminator::None {
            rules.extend([&envelope::EVENT_AFTER_END, &envelope::END_REPEATED]);
        }
        rules.push(if self.has_sentinel() { &envelope::DONE_MISSING } else { &envelope::DONE_UNEXPECTED });
        if self.exact_sentinel {
            rules.push(&envelope::DONE_PADDED);
        }
        match self.naming {
            Naming::Unnamed => rules.push(&envelope::NAME_UNEXPECTED),
            Naming::ByTag => rules.push(&envelope::NAME_MISMATCH),
            Naming::Ignored | Naming::Meaningful => {}
        }
        if self.opener.is_some() {
            rules.push(&envelope::START_MISSING);
        }
        match self.reason {
            Reason::Implied => {}
            Reason::Required => rules.push(&envelope::FINISH_MISSING),
            Reason::FitsCalls => rules.extend([&envelope::FINISH_MISSING, &envelope::FINISH_MISMATCH]),
        }
        let lifecycle = [&blocks::NOT_STARTED, &blocks::STARTED_TWICE, &blocks::ALREADY_ENDED, &blocks::NOT_ENDED];
        match self.layout {
            Layout::Flat => {}
            Layout::Choices => rules.push(&envelope::DELTA_AFTER_FINISH),
            Layout::NamedBlocks => rules.extend(lifecycle),
            Layout::NumberedBlocks => {
                rules.extend(lifecycle);
                rules.extend([&blocks::KIND_MISMATCH, &blocks::INDEX_GAP]);
            }
        }
        if self.final_values {
            rules.push(&blocks::DONE_DIFFERS);
        }
        if self.arguments == Arguments::Joined {
            rules.extend([&calls::ARGUMENTS_NOT_JSON, &calls::ARGUMENTS_RESENT]);
        }
        if self.call_names == CallNames::AtStart {
            rules.push(&calls::NAME_EMPTY);
        }
        match self.call_ids {
            CallIds::Optional => {}
            CallIds::ForTheClient => rules.push(&calls::ID_REUSED),
            CallIds::ForResults => rules.push(&calls::RESULT_UNMATCHED),
            CallIds::ForOneResult => rules.extend([&calls::RESULT_UNMATCHED, &calls::RESULT_REPEATED]),
        }
        rules
    }
}
