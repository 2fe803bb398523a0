//! Faults in the events that a file declares, and the shared faults that do not apply to it.

use serde_json::{Value, json};

use super::declaration::{Declaration, Event};
use super::envelope::ID_WRONG;
use super::format::BlockKind;
use super::write;
use crate::dialect::Form;
use crate::draft::errors::Reported;
use crate::draft::fault::{Fault, MadeEdit};
use crate::draft::{Draft, Frame, Mark};
use crate::model::{Failure, RuleDef};
use crate::turn::rules::{blocks, calls, envelope};
use crate::wire::{Data, Wire};

type Edit = fn(&Declaration, &mut Draft) -> Option<()>;

/// The shared faults that no reader can see where only the close of the body ends a turn.
const UNSEEN_WITHOUT_AN_ENDING: [&str; 14] = [
    "client-leaves-early",
    "cut-before-blank-line",
    "cut-before-finish",
    "cut-before-line-feed",
    "cut-between-events",
    "cut-in-arguments",
    "cut-in-character",
    "cut-in-data",
    "cut-in-field-name",
    "error-as-bare-json",
    "error-as-field",
    "event-after-terminator",
    "reset-after-terminator",
    "terminator-repeated",
];

pub(super) fn own(declared: &'static Declaration) -> Vec<Fault> {
    let bind = |edit: Edit| -> MadeEdit { Box::leak(Box::new(move |draft: &mut Draft| edit(declared, draft))) };
    let legal = |name, description, edit: Edit| Fault::legal(name, "text", description, |_| None).made_by(bind(edit));
    let breaking = |name, scenario, rule: &'static RuleDef, edit: Edit| {
        Fault::new(name, scenario, rule, |_| None).made_by(bind(edit))
    };
    let mut faults = vec![legal("other-events", "Events that hold no part of the answer come in between.", asides)];
    if declared.base.is_none() {
        faults.extend([
            legal("unknown-event", "An event of a kind that was added later comes in between.", unknown_event),
            breaking("text-missing", "text", &envelope::MEMBER_MISSING, text_missing),
            breaking("text-not-string", "text", &envelope::MEMBER_INVALID, text_not_string),
            breaking("start-missing", "text", &envelope::START_MISSING, start_missing),
            breaking("retry-spliced", "text", &envelope::RESTARTED, retry_spliced),
            breaking("block-not-started", "text", &blocks::NOT_STARTED, |declared, draft| {
                declared.opener(BlockKind::Text)?;
                draft.frames.remove(draft.first(Mark::Text)?.checked_sub(1)?);
                Some(())
            }),
            breaking("block-not-ended", "text", &blocks::NOT_ENDED, |declared, draft| {
                declared.closer(BlockKind::Text)?;
                draft.frames.remove(draft.last(Mark::Text)? + 1);
                Some(())
            }),
            breaking("result-without-call", "tool-run", &calls::RESULT_UNMATCHED, result_without_call),
            breaking("request-id-wrong", "text", &ID_WRONG, id_wrong),
            Fault::legal("other-error", "error-after-content", "Another kind of event tells of it.", |_| None)
                .made_by(bind(other_error)),
        ]);
        if declared.has(|event| event.is_aside() && event.has_example) {
            faults.push(
                legal("unknown-members", "Each delta has a member that was added later.", unknown_members).anywhere(),
            );
        }
    }
    faults
}

/// The shared faults that would not break their rules in this dialect.
pub(super) fn inapplicable(declared: &Declaration, wire: Wire) -> Vec<&'static str> {
    let mut names = Vec::new();
    if declared.named(Some("ping")).is_some() {
        names.push("name-without-data");
    }
    if declared.base.is_some() {
        return names;
    }
    if declared.text_delta().is_some_and(|event| event.form() == Form::Text) {
        names.extend(["json-malformed", "surrogate-pair-split"]);
    }
    if declared.has(|event| event.says.text_so_far.is_some()) {
        names.extend(["replacement-character", "surrogate-pair-split"]);
    }
    if declared.ends_at_close {
        names.extend(UNSEEN_WITHOUT_AN_ENDING);
    }
    if declared.last().is_some_and(|last| last.says.after_end) {
        names.push("terminator-repeated");
    }
    // The readers of such lines know every prefix, and refuse any other.
    if wire == Wire::Prefixed {
        names.extend(["unknown-event", "error-as-plain-text", "done-added"]);
    }
    match declared.named(None).map(Event::form) {
        Some(Form::Json) => {}
        Some(_) => names.extend(["error-as-plain-text", "done-added"]),
        None if declared.looks_into_data() => {}
        None => names.push("error-as-plain-text"),
    }
    if declared.last().or(declared.finisher()).is_none() {
        names.push("done-missing");
    }
    // Where one kind of event both starts a call and goes on with it, these only make it go on.
    if declared.has(|event| event.has_call(|call| call.name.is_some() && call.arguments.is_some())) {
        names.extend(["tool-call-id-reused", "tool-name-empty", "run-tool-name-empty"]);
    }
    names
}

fn asides(declared: &Declaration, draft: &mut Draft) -> Option<()> {
    let after = draft.first(Mark::Text)?;
    declared.event(Event::is_aside)?;
    for (event, place) in declared.events.iter().filter(|event| event.is_aside()).zip(after + 1..) {
        write::insert_aside(declared, event, place, draft);
    }
    Some(())
}

/// An aside is passed on whole, so only the deltas get the member.
fn unknown_members(_: &Declaration, draft: &mut Draft) -> Option<()> {
    draft.set_all(Mark::Text, "/added_later", json!({"type": "text", "text": "not the answer"}))
}

/// Tells of the failure in the second of the kinds of event that can.
fn other_error(declared: &Declaration, draft: &mut Draft) -> Option<()> {
    let event = declared.events.iter().filter(|event| event.says.error.is_some()).nth(1)?;
    draft.expected.error.as_ref()?;
    let mut rest = draft.frames.split_off(draft.first(Mark::Finish)?);
    let reported = Reported { code: "failed".to_owned(), message: "The model stopped.".to_owned(), status: 500 };
    write::error(declared, event, &reported, draft);
    draft.frames.extend(rest.drain(1..));
    Some(())
}

fn id_wrong(declared: &Declaration, draft: &mut Draft) -> Option<()> {
    let last = draft.last(Mark::Text).filter(|last| *last > 0)?;
    declared.request_id()?.set(draft.member(last, "")?, "another-request".into());
    Some(())
}

fn unknown_event(declared: &Declaration, draft: &mut Draft) -> Option<()> {
    const KIND: &str = "added_later";
    let mut data = json!({KIND: "not the answer"});
    let name = match &declared.tag {
        Some(tag) => {
            tag.set(&mut data, KIND.into());
            None
        }
        // Where values or an envelope give events their form, nothing says what a new kind would look like.
        None if declared.tests().next().is_some() || declared.envelope.is_some() => return None,
        None if declared.looks_into_data() && declared.named(None).is_none() => None,
        // Only a wire that has names can tell it from the others.
        None => Some(draft.has_names().then_some(KIND.to_owned())?),
    };
    declared.wrap(&mut data);
    draft.insert_after(Mark::Text, Frame { name, data: Data::Json(data), mark: Mark::Other })
}

/// Adds a delta whose text `spoil` has changed, and which so adds nothing to the answer.
fn add_spoiled_delta(draft: &mut Draft, spoil: impl Fn(&mut Value) -> Option<()>) -> Option<()> {
    let mut frame = draft.frames[draft.first(Mark::Text)?].clone();
    let Data::Json(data) = &mut frame.data else { return None };
    spoil(data)?;
    draft.insert_after(Mark::Text, frame)
}

fn text_missing(declared: &Declaration, draft: &mut Draft) -> Option<()> {
    let event = declared.text_delta().filter(|event| event.says.when.is_none())?;
    let text = event.says.growing_text()?;
    event.members.iter().find(|member| member.pointer == *text && member.is_required)?;
    add_spoiled_delta(draft, |data| text.remove(data).map(drop))
}

fn text_not_string(declared: &Declaration, draft: &mut Draft) -> Option<()> {
    let text = declared.text_delta()?.says.growing_text()?;
    add_spoiled_delta(draft, |data| {
        text.set(data, json!({"value": []}));
        Some(())
    })
}

fn start_missing(_: &Declaration, draft: &mut Draft) -> Option<()> {
    draft.first(Mark::Text)?;
    draft.frames.remove(0);
    draft.expected.conversation = None;
    Some(())
}

fn retry_spliced(declared: &Declaration, draft: &mut Draft) -> Option<()> {
    declared.event(|event| event.says.first)?;
    // Where the text is sent anew, a second attempt replaces the first, and a reader has nothing to refuse.
    declared.text_so_far_event().is_none().then_some(())?;
    draft.expected.text.insert_str(0, draft.expected.deltas.first()?);
    draft.splice_retry(1, None)?;
    draft.breaks(&[Failure::UnexpectedChunk])
}

fn result_without_call(_: &Declaration, draft: &mut Draft) -> Option<()> {
    let result = draft.last(Mark::Result)?;
    draft.frames.drain(draft.first(Mark::Text)? + 1..result).for_each(drop);
    draft.expected.tool_calls.clear();
    Some(())
}
