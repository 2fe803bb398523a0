//! Reading an Interactions stream.

use super::wire::{DELTAS, DeltaTag, EVENTS, EventTag, STEPS, StepTag};
use super::{DEPRECATED_EVENTS, SPEC, STEP_NOT_STARTED, TAG};
use crate::dialect::{Reader, errors};
use crate::json::{Json, Kind};
use crate::model::{Failure, Finish, Usage};
use crate::turn::Turn;
use crate::turn::op::{Block, CallHead, Closing, Content, Key, Name, Op, Piece, Prose, Runner};

const FAILED: &str = "failed";
const TEXT: Content = Content::Prose(Prose::Text);
const REASONING: Content = Content::Prose(Prose::Reasoning);

#[derive(Default)]
pub(super) struct Steps {
    has_read_any: bool,
    /// The body is the rest of an interaction that began in another.
    is_resumed: bool,
    has_started_a_step: bool,
}

impl Reader for Steps {
    fn read(&mut self, turn: &mut Turn, event: Json<'_>) {
        let Some(tag) = EVENTS.of(event) else { return check_not_deprecated(turn, event) };
        let is_first = !std::mem::replace(&mut self.has_read_any, true);
        if is_first && tag != EventTag::Created && turn.may_be_resumed() && event.get("event_id").is_some() {
            self.is_resumed = true;
            turn.apply(Op::StartInMiddle);
        }
        if !matches!(tag, EventTag::Created | EventTag::StatusUpdate | EventTag::Error) {
            turn.apply(Op::Proceed);
        }
        match tag {
            EventTag::Created => turn.apply(Op::Start),
            EventTag::StatusUpdate if event.get("status").is_some_and(|status| status.is(FAILED)) => {
                errors::report_without_code(turn)
            }
            EventTag::StatusUpdate => {}
            EventTag::StepStart => {
                let [index, step] = event.pick(["index", "step"]);
                let key = Key::Index(index.and_then(Json::as_u64).unwrap_or(turn.next_index()));
                // What number is due after a resumption is not known.
                let numbered = index.filter(|_| !self.may_be_in_earlier_step());
                self.has_started_a_step = true;
                open(turn, key, numbered, step.unwrap_or(event));
            }
            EventTag::StepDelta => {
                let [index, content] = event.pick(["index", "delta"]);
                let (key, content) = (key(turn, index), content.unwrap_or(event));
                self.require_start(turn, &key, DELTAS.of(content));
                delta(turn, key, content);
            }
            EventTag::StepStop => {
                let key = key(turn, event.get("index"));
                self.require_start(turn, &key, None);
                turn.apply(Op::Close(key));
            }
            EventTag::Completed => {
                if let Some(interaction) = event.get("interaction") {
                    self.complete(turn, interaction);
                }
            }
            EventTag::Error => errors::report(turn, &SPEC.errors, event),
        }
    }

    fn read_non_streamed(&mut self, turn: &mut Turn, interaction: Json<'_>) {
        for step in interaction.list("steps") {
            let key = Key::Index(turn.next_index());
            open(turn, key.clone(), None, step);
            turn.apply(Op::Close(key));
        }
        self.complete(turn, interaction);
    }
}

impl Steps {
    fn may_be_in_earlier_step(&self) -> bool {
        self.is_resumed && !self.has_started_a_step
    }

    /// Opens the step of a delta or a stop that came with no start. Arguments have no call to go to, which is worse.
    fn require_start(&self, turn: &mut Turn, key: &Key<'static>, delta: Option<DeltaTag>) {
        if turn.knows(key) {
            return;
        }
        let block = match delta {
            Some(DeltaTag::Text | DeltaTag::Annotations) => Block::Prose(Prose::Text),
            Some(DeltaTag::ThoughtSummary | DeltaTag::ThoughtSignature) => Block::Prose(Prose::Reasoning),
            Some(DeltaTag::Arguments) if !self.may_be_in_earlier_step() => return,
            Some(DeltaTag::Arguments) | None => Block::Other,
        };
        if !self.may_be_in_earlier_step() && !turn.follows_loss() {
            turn.flag_event(&STEP_NOT_STARTED, format_args!("no step with this index was started"));
        }
        turn.apply(Op::Inherit { key: key.clone(), block });
    }

    fn complete(&self, turn: &mut Turn, interaction: Json<'_>) {
        let [status, counts] = interaction.pick(["status", "usage"]);
        counts.and_then(usage).into_iter().for_each(|usage| turn.apply(Op::Usage(usage)));
        match status.and_then(Json::as_str).as_deref() {
            Some(FAILED) => errors::report_without_code(turn),
            Some("") => {}
            // A status that is missing has its own finding.
            None => turn.apply(Op::Finish { choice: 0, finish: Finish::Other, raw: None, at: None }),
            // The calls may have come before the resumption.
            Some(raw) => {
                let at = status.filter(|_| !self.is_resumed);
                turn.apply(Op::Finish { choice: 0, finish: finish(raw), raw: Some(raw), at });
            }
        }
    }
}

fn finish(status: &str) -> Finish {
    match status {
        "completed" => Finish::Stop,
        "requires_action" => Finish::ToolCalls,
        "incomplete" | "budget_exceeded" => Finish::Length,
        "requires_continuation" => Finish::Paused,
        _ => Finish::Other,
    }
}

fn check_not_deprecated(turn: &mut Turn, event: Json<'_>) {
    if let Some(tag) = event.get(TAG).filter(|tag| tag.is("content.delta")) {
        turn.flag(&DEPRECATED_EVENTS, tag, format_args!("this event is of the deprecated form"));
        turn.apply(Op::Unreadable(Failure::UnexpectedChunk));
    }
}

/// The step with this index or, without one, the latest.
fn key(turn: &Turn, index: Option<Json<'_>>) -> Key<'static> {
    Key::Index(index.and_then(Json::as_u64).unwrap_or(turn.latest_index()))
}

/// A step may open with content.
fn open(turn: &mut Turn, key: Key<'_>, at: Option<Json<'_>>, step: Json<'_>) {
    let (tag, name) = (STEPS.of(step), step.tag());
    let block = match (tag, name.strip_suffix("_call")) {
        (Some(StepTag::ModelOutput), _) => Block::Prose(Prose::Text),
        (Some(StepTag::Thought), _) => Block::Prose(Prose::Reasoning),
        (Some(StepTag::FunctionCall), _) => {
            let [id, name, arguments] = step.pick(["id", "name", "arguments"]);
            Block::Call(CallHead::new(id, name).with_input(arguments))
        }
        (None, Some(tool)) => {
            let [id, arguments] = step.pick(["id", "arguments"]);
            let head = CallHead { id, name: Name::Implied(tool), runner: Runner::Vendor, ..CallHead::default() };
            Block::Call(head.with_input(arguments))
        }
        (None, None) => Block::Other,
    };
    // Readers keep only calls by their index. Another step's second start loses nothing, and is just a wrong number.
    if tag != Some(StepTag::FunctionCall) {
        turn.apply(Op::Release(key.clone()));
    }
    turn.apply(Op::Open { key: key.clone(), block, closing: Closing::Required, at });
    match tag {
        Some(StepTag::ModelOutput) => {
            for content in step.list("content") {
                add(turn, key.clone(), TEXT, content.get("text"));
                cite(turn, content);
            }
        }
        Some(StepTag::Thought) => {
            step.list("summary").for_each(|content| add(turn, key.clone(), REASONING, content.get("text")));
            turn.apply(Op::Signature(step.get("signature")));
        }
        _ => {}
    }
}

fn delta(turn: &mut Turn, key: Key<'_>, delta: Json<'_>) {
    match DELTAS.of(delta) {
        Some(DeltaTag::Text) => add(turn, key, TEXT, delta.get("text")),
        Some(DeltaTag::ThoughtSummary) => {
            add(turn, key, REASONING, delta.get("content").and_then(|content| content.get("text")));
        }
        Some(DeltaTag::Arguments) => add(turn, key, Content::Arguments, delta.get("arguments")),
        Some(DeltaTag::ThoughtSignature) => {
            turn.apply(Op::Signature(delta.get("signature")));
            turn.apply(Op::Touch { key, kind: None });
        }
        Some(DeltaTag::Annotations) => {
            cite(turn, delta);
            turn.apply(Op::Touch { key, kind: None });
        }
        None => match arguments_of_own_tool(delta).filter(|_| turn.joined(&key).is_empty()) {
            Some(whole) => turn.apply(Op::Delta { key, kind: Content::Arguments, piece: Piece::lenient(whole) }),
            None => turn.apply(Op::Touch { key, kind: None }),
        },
    }
}

/// Google's own tools get their arguments whole, in a delta of the step's type.
fn arguments_of_own_tool(delta: Json<'_>) -> Option<Json<'_>> {
    delta.tag().ends_with("_call").then(|| delta.get("arguments")).flatten().filter(|it| it.kind() == Kind::Object)
}

/// The SDKs' types let a delta be without its content.
fn add(turn: &mut Turn, key: Key<'_>, kind: Content, text: Option<Json<'_>>) {
    match text {
        Some(_) => turn.apply(Op::Delta { key, kind, piece: Piece::Member(text) }),
        None => turn.apply(Op::Touch { key, kind: None }),
    }
}

fn cite(turn: &mut Turn, annotated: Json<'_>) {
    annotated.list("annotations").for_each(|annotation| turn.apply(Op::Citation(annotation.get("url"))));
}

fn usage(counts: Json<'_>) -> Option<Usage> {
    let [input, output] = ["total_input_tokens", "total_output_tokens"].map(|name| counts.count(name));
    input.or(output)?;
    let thought = counts.count("total_thought_tokens");
    let sum = |one: Option<u64>, other: Option<u64>| one.unwrap_or(0).saturating_add(other.unwrap_or(0));
    Some(Usage {
        cached_input_tokens: counts.count("total_cached_tokens"),
        reasoning_tokens: thought,
        ..Usage::new(sum(input, counts.count("total_tool_use_tokens")), sum(output, thought))
    })
}
