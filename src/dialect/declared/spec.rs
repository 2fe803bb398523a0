//! From a declaration to what a built-in dialect declares in Rust.

use enumset::EnumSet;
use serde_json::Value;

use super::declaration::{Declaration, Event};
use super::format::{BlockKind, RequestFormat, WireName};
use super::{answer, faults, read, schema, unlisted, write};
use crate::dialect::api::{Api, Ask, Endpoint, Role};
use crate::dialect::spec::FromFile;
use crate::dialect::{Hint, Reader, Spec};
use crate::draft::errors::{ErrorStyle, RefusalCode};
use crate::draft::{Draft, Mark};
use crate::json::Tape;
use crate::model::scenario::{Feature, Scenario};
use crate::model::{Finish, Limits, PauseKind, RuleDef};
use crate::turn::grammar::{Arguments, CallIds, DONE, Grammar, Layout, Naming, Reason, Terminator};
use crate::turn::rules::{blocks, calls, envelope};
use crate::wire::{Data, Wire};

/// What a file says apart from its events.
pub(super) struct Head {
    pub(super) id: String,
    pub(super) wire: Option<WireName>,
    pub(super) request: RequestFormat,
    /// The same for two files that declare the same.
    pub(super) fingerprint: String,
}

static OF_MEMBERS: &[&RuleDef] =
    &[&envelope::MEMBER_MISSING, &envelope::MEMBER_INVALID, &envelope::METADATA_MISSING, &envelope::METADATA_INVALID];
/// The rules that an extension's events can break, whatever the grammar of its base.
static OF_ADDED_CALLS: &[&RuleDef] = &[&calls::NAME_EMPTY, &calls::RESULT_UNMATCHED];
static OF_FULL_TEXT: &[&RuleDef] = &[&blocks::DONE_DIFFERS];

/// A dialect lasts as long as the process, which is what lets it be copied freely.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub(super) fn of(head: Head, declared: Declaration, path: Option<String>) -> Spec {
    let declared = leak(declared);
    let base = declared.base.map_or_else(|| by_itself(declared, head.wire), |base| *base.spec());
    let adds_calls = declared.base.is_some() && declared.has(|event| event.says.call.is_some());
    let only_if = |applies: bool, rules: &'static [&'static RuleDef]| if applies { rules } else { &[] };
    let rules = [
        OF_MEMBERS,
        only_if(declared.base.is_none(), unlisted::RULES),
        only_if(adds_calls, OF_ADDED_CALLS),
        only_if(declared.repeats_text(), answer::RULES),
        only_if(declared.repeats_text(), OF_FULL_TEXT),
        only_if(declared.request_id().is_some(), super::envelope::RULES),
    ];
    Spec {
        id: head.id.leak(),
        source: "the dialect's file",
        schema: declared.base.map_or(base.schema, |base| leak(move || Some(base.wire_schema()))),
        reader: Some(leak(move || -> Box<dyn Reader> { Box::new(read::Events::new(declared)) })),
        rules: [base.rules, &rules].concat().leak(),
        hint: &|_, _, _| Hint::No,
        telltales: &[],
        faults: [base.faults, &[&*faults::own(declared).leak()]].concat().leak(),
        api: api(head.request, base.api),
        file: Some(FromFile {
            path: path.map(|path| &*path.leak()),
            schema_files: Vec::from_iter(
                declared.events.iter().filter_map(|event| event.schema.as_ref()?.file.clone()),
            )
            .leak(),
            fingerprint: head.fingerprint.leak(),
            schema: leak(schema::published(declared)),
            inapplicable_faults: faults::inapplicable(declared, base.wire).leak(),
            request_id_at: declared.request_id().map(|pointer| pointer.as_str()),
            misfit: leak(move |draft: &Draft| misfit(declared, draft)),
        }),
        ..base
    }
}

/// What a dialect that extends no other has in place of a base.
fn by_itself(declared: &'static Declaration, wire: Option<WireName>) -> Spec {
    Spec {
        wire: match wire {
            None | Some(WireName::Sse) => Wire::Sse,
            Some(WireName::Ndjson) => Wire::Ndjson,
            Some(WireName::Prefixed) => Wire::Prefixed,
        },
        grammar: grammar(declared),
        errors: ErrorStyle { refusal_code: RefusalCode::Undefined, ..Spec::BASE.errors },
        carries: carries(declared),
        write: leak(move |scenario: &Scenario, draft: &mut Draft| write::turn(declared, scenario, draft)),
        ..Spec::BASE
    }
}

fn grammar(declared: &'static Declaration) -> Grammar {
    let has_fragments = declared.fragment().is_some();
    let comes_again = declared.announcer().is_some() && declared.whole_call().is_some();
    let has_ids = declared.has(|event| event.has_call(|call| call.id.is_some()));
    let is_answered_here = declared.has(|event| event.says.result.is_some() || event.says.pause.is_some());
    let has_blocks = has_fragments || declared.has(|event| event.says.opens.is_some());
    Grammar {
        naming: Naming::Ignored,
        opener: declared.event(|event| event.says.first).map(|event| event.kind.as_str()),
        layout: if has_blocks { Layout::NamedBlocks } else { Layout::Flat },
        arguments: if has_fragments && !comes_again { Arguments::Joined } else { Arguments::Whole },
        call_ids: match has_ids {
            true if is_answered_here || comes_again => CallIds::ForResults,
            true => CallIds::ForTheClient,
            false => CallIds::Optional,
        },
        terminator: match declared.terminator {
            Some(_) => Terminator::Sentinel,
            None if declared.ends_at_close => Terminator::Close,
            None => Terminator::LastEvent,
        },
        reason: if declared.needs_finish { Reason::Required } else { Reason::Implied },
        sentinel: declared.terminator.as_deref().unwrap_or(DONE),
        ..Grammar::PLAIN
    }
}

fn carries(declared: &Declaration) -> EnumSet<Feature> {
    let can_call = declared.announcer().or(declared.whole_call()).is_some();
    let hands_over = can_call && !declared.has(|event| event.says.result.is_some());
    let has_word = |finish| declared.finisher().is_some() && declared.words.of(finish).is_some();
    let can_pause = |kind| declared.has(|event| event.says.pause == Some(kind));
    let names_its_call = |event: &Event| event.has_call(|call| call.id.is_some() || call.index.is_some());
    let features = [
        (Feature::Turns, true),
        (Feature::Reasoning, declared.reasoning_delta().is_some()),
        (Feature::Calls, hands_over),
        (Feature::Interleaved, hands_over && declared.fragment().is_some_and(names_its_call)),
        (Feature::Runs, can_call && declared.result(false).is_some()),
        (Feature::FailedRuns, can_call && declared.result(true).is_some()),
        (Feature::Usage, declared.counter().is_some()),
        (Feature::Length, has_word(Finish::Length)),
        (Feature::Filtered, has_word(Finish::Filtered)),
        (Feature::Confirm, can_pause(PauseKind::Confirm)),
        (Feature::ClientTool, can_pause(PauseKind::ClientTool)),
        (Feature::Errors, declared.has(|event| event.says.error.is_some())),
    ];
    features.into_iter().filter(|(_, is_carried)| *is_carried).map(|(feature, _)| feature).collect()
}

/// Whatever its base is, an application stands behind it, which may write the model's request itself.
fn api(request: RequestFormat, base: Api) -> Api {
    let mut api = Api { role: Role::Agent, form: request.form, ..base };
    api.outlives_client |= request.outlives_client;
    // An application may choose the model, so none is named unless the user did.
    api.body = leak(move |ask: &Ask| {
        let mut body = (base.body)(ask)?;
        body.as_object_mut()?.retain(|name, value| name != "model" || value != "");
        Some(body)
    });
    api.method = request.method.map(|method| &*method.leak());
    let headers = request.headers.into_iter().map(|(name, value)| (&*name.to_lowercase().leak(), &*value.leak()));
    api.headers = headers.chain(base.headers.iter().copied()).collect::<Vec<_>>().leak();
    if let Some(path) = request.path {
        let path = &*path.leak();
        let endpoint = if path.ends_with('/') { Endpoint::Contains(path) } else { Endpoint::EndsWith(path) };
        api = Api { path, prefix: "", endpoint, ..api };
    }
    if let Some(body) = request.body {
        let template = leak(body);
        let mut members = template.as_object().into_iter().flatten();
        let input = members.find(|(_, value)| value.to_string().contains("{{prompt}}"));
        api = Api { template: Some(template), input: input.map_or(base.input, |(name, _)| name), ..api };
    }
    api
}

/// Why a generated stream is not one that the file allows.
fn misfit(declared: &Declaration, draft: &Draft) -> Option<String> {
    let has_block_ids = declared.text_delta().is_some_and(|event| event.says.block.is_some());
    if declared.base.is_none() && declared.text_delta().is_none() {
        return Some("no event has `text` or `text_so_far` that can come more than once".to_owned());
    }
    if declared.opener(BlockKind::Text).is_some() && !has_block_ids && draft.first(Mark::Text).is_some() {
        return Some("the event that has `text` does not name its `block`".to_owned());
    }
    let mut tape = Tape::default();
    draft.frames.iter().find_map(|frame| {
        let value = match &frame.data {
            Data::Json(value) => value.clone(),
            Data::Text(text) => serde_json::from_str(text).unwrap_or(Value::from(text.as_str())),
            Data::Raw(_) | Data::Absent => return None,
        };
        let text = value.to_string();
        let data = tape.parse(&text, Limits::default().depth).ok()?;
        declared.kinds_of(frame.name.as_deref(), data).find_map(|event| {
            let objection = event.schema.as_ref()?.objection(&value)?;
            Some(format!("a generated `{}` breaks its schema {objection}; give it an `example`", event.kind))
        })
    })
}
