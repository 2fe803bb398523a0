//! Events that a file does not list. Most are harmless, but one may be the answer under another name, or a failure.

use std::borrow::Cow;

use super::declaration::{Declaration, Event};
use super::pointer::Pointer;
use crate::json::{Json, Kind};
use crate::model::names::{self, ERROR, TEXT, TOOL, mentions};
use crate::turn::{Debt, Turn};
use crate::wire::sse::DEFAULT_NAME;

crate::model::rules! { RULES from Capture:
    EVENT_UNLISTED "event-unlisted" Error {
        "An event that the dialect's file does not list may hold the answer, or tell of a failure.",
        "A reader that knows only the listed events loses the text, or takes a failed turn for a whole one.",
        "Correct the name, in the server or in the file, or list the event. An empty `[events.NAME]` says that it is \
         harmless."
    }
}

/// The most kinds that are named.
const MOST_KINDS: usize = 20;
/// The words of events that are about the work, whatever strings they hold.
const PROGRESS: &[&str] = &["ping", "heartbeat", "keepalive", "alive", "progress", "status", "step"];
/// The words of events that may tell of an error which the turn survives.
const NOTICE: &[&str] = &["log", "debug", "trace", "warning", "retry", "retrying"];
/// The states of a turn that did not fail by itself, and has no whole answer either.
const CUT_SHORT: &[&str] = &["timeout", "cancelled", "canceled", "aborted"];

/// The unlisted events of one stream.
#[derive(Default)]
pub(super) struct Unlisted {
    kinds: Vec<String>,
    /// A listed event has given text or a call.
    has_answer: bool,
    /// The first event that is the answer, if no listed one is.
    may_be_text: Option<Debt>,
    /// The first event that is named as a failure and nothing else.
    failure: Option<Debt>,
    /// The first other sign of a failure since the latest part of the answer. If more follows, only a step failed.
    may_be_failure: Option<Debt>,
}

impl Unlisted {
    pub(super) fn kinds(&self) -> &[String] {
        &self.kinds
    }

    pub(super) fn note_listed(&mut self, turn: &mut Turn, event: &Event, data: Json<'_>) {
        if event.says.call.is_some() || has_answer(event, data) {
            self.has_answer = true;
            waive(turn, [&mut self.may_be_text, &mut self.may_be_failure]);
        }
    }

    pub(super) fn take(&mut self, declared: &Declaration, turn: &mut Turn, name: Option<&str>, data: Json<'_>) {
        let said = declared.tag_in(data).or(name.map(Cow::Borrowed));
        // Where a state tells the kind, that stands for it. Where a member does, the first one.
        let state = || declared.tests().filter(|it| it.is_of_words()).find_map(|it| it.pointer.find(data)?.as_str());
        let first_member = || data.members().next()?.0.as_str();
        let kind = said.clone().or_else(state).or_else(first_member).unwrap_or(DEFAULT_NAME.into());
        // What is no name may be content, which a report does not repeat.
        let shown = if names::is_name(&kind) { &kind } else { "…" };
        if self.kinds.len() < MOST_KINDS && !self.kinds.iter().any(|known| known == shown) {
            self.kinds.push(shown.to_owned());
        }

        if let Some(meant) = declared.event(|listed| is_misspelt(&kind, data, listed)) {
            let message = format_args!("`{shown}` is not listed, and looks like `{}`", meant.kind);
            turn.flag(&EVENT_UNLISTED, data, message);
        } else if is_named_as_a_delta(&kind) && has_text_where_listed(declared, data) {
            turn.flag(&EVENT_UNLISTED, data, format_args!("`{shown}` is not listed and may hold a part of the answer"));
        } else if mentions(&kind, TOOL) || mentions(&kind, NOTICE) {
            // A tool that fails, or an attempt that is made again, does not fail the turn.
        } else if tells_of_failure(&kind, data) {
            let is_named_so = names::split(&kind).iter().all(|word| ERROR.contains(&word.as_str()));
            let first = if is_named_so { &mut self.failure } else { &mut self.may_be_failure };
            let message = || format!("`{shown}` is not listed, and may tell of a failure");
            first.get_or_insert_with(|| turn.owe(&EVENT_UNLISTED, data, message()));
        } else if !self.has_answer && !mentions(&kind, PROGRESS) && may_be_text(declared, said.as_deref(), data) {
            let message = || format!("`{shown}` is not listed and may hold the answer, which no listed event gave");
            self.may_be_text.get_or_insert_with(|| turn.owe(&EVENT_UNLISTED, data, message()));
        }
    }

    pub(super) fn end_of_body(&mut self, turn: &mut Turn) {
        if turn.has_failed() {
            waive(turn, [&mut self.may_be_text, &mut self.failure, &mut self.may_be_failure]);
        }
    }
}

fn waive<const N: usize>(turn: &mut Turn, debts: [&mut Option<Debt>; N]) {
    debts.into_iter().filter_map(Option::take).for_each(|debt| turn.waive(debt));
}

fn has_text(pointer: Option<&Pointer>, data: Json<'_>) -> bool {
    pointer.and_then(|pointer| pointer.find(data)).is_some_and(Json::is_text)
}

fn has_answer(event: &Event, data: Json<'_>) -> bool {
    event.says.answer_pointers().any(|pointer| has_text(Some(pointer), data))
}

/// Whether an event has the content of `listed`, under nearly its name.
fn is_misspelt(kind: &str, data: Json<'_>, listed: &Event) -> bool {
    let says = &listed.says;
    let call = says.call.iter().flat_map(|call| [&call.name, &call.arguments]);
    let mut content = [&says.text, &says.text_so_far, &says.reasoning].into_iter().chain(call);
    if says.when.is_some() || !names::is_name(kind) || !content.any(|pointer| has_text(pointer.as_ref(), data)) {
        return false;
    }
    let [given, meant] = [kind, &listed.kind].map(|name| names::split(name).concat());
    strsim::osa_distance(&given, &meant) <= (meant.len() / 5).clamp(1, 2)
}

/// `text_delta` is. `reasoning_delta` is of another channel, and `message` may repeat the answer.
fn is_named_as_a_delta(kind: &str) -> bool {
    let words = names::split(kind);
    mentions(kind, &["delta", "token", "chunk"]) && words.iter().all(|word| TEXT.contains(&word.as_str()))
}

fn has_text_where_listed(declared: &Declaration, data: Json<'_>) -> bool {
    declared.has(|listed| has_text(listed.says.growing_text(), data))
}

fn tells_of_failure(kind: &str, data: Json<'_>) -> bool {
    let is_set = |error: Json<'_>| error.is_text() || error.raw() == "true" || error.members().next().is_some();
    let is_bad_state = |state: Json<'_>| {
        let is_bad_word = |word: &str| ERROR.contains(&word) || CUT_SHORT.contains(&word);
        state.as_str().is_some_and(|word| is_bad_word(&word.to_lowercase()))
            || state.as_u64().is_some_and(|status| (400..600).contains(&status))
    };
    mentions(kind, ERROR)
        || data.get("error").is_some_and(is_set)
        || data.get("success").is_some_and(|success| success.raw() == "false")
        || ["status", "state"].into_iter().filter_map(|member| data.get(member)).any(is_bad_state)
}

/// Whether it has a string where a listed event has its text, or where a name suggests some.
fn may_be_text(declared: &Declaration, kind: Option<&str>, data: Json<'_>) -> bool {
    let is_named_so = |(name, value): (Json<'_>, Json<'_>)| {
        let is_there = value.is_text() || value.kind() == Kind::Object;
        is_there && name.as_str().is_some_and(|name| names::ends_in(&name, TEXT))
    };
    let may_be_a_delta = kind.is_none_or(|kind| mentions(kind, TEXT));
    has_text_where_listed(declared, data) || (may_be_a_delta && data.members().any(is_named_so))
}
