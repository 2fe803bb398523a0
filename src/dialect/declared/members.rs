//! What an event's pointers demand of its data. The checker and the published schema both come from this.

use enumset::EnumSet;

use super::format::{CallFormat, EventFormat};
use super::pointer::Pointer;
use crate::json::{Json, Kind};
use crate::turn::Turn;
use crate::turn::rules::envelope::{MEMBER_INVALID, MEMBER_MISSING, METADATA_INVALID, METADATA_MISSING};

/// One member that a pointer names.
#[derive(Debug)]
pub(super) struct Member {
    pub(super) pointer: Pointer,
    pub(super) kinds: EnumSet<Kind>,
    pub(super) is_required: bool,
    /// Without it content is lost, so a departure is an error.
    is_content: bool,
}

impl Member {
    fn content(pointer: Option<&Pointer>, kinds: impl Into<EnumSet<Kind>>) -> Option<Self> {
        Some(Self { pointer: pointer?.clone(), kinds: kinds.into(), is_required: false, is_content: true })
    }

    fn metadata(pointer: Option<&Pointer>, kinds: impl Into<EnumSet<Kind>>) -> Option<Self> {
        Some(Self { is_content: false, ..Self::content(pointer, kinds)? })
    }

    /// Reports a departure of `data`, and says whether there was none.
    pub(super) fn check(&self, turn: &mut Turn, kind: &str, data: Json<'_>) -> bool {
        let pointer = &self.pointer;
        match pointer.find(data) {
            None if self.is_required => {
                let rule = if self.is_content { &MEMBER_MISSING } else { &METADATA_MISSING };
                turn.flag(rule, data, format_args!("in `{kind}`, {pointer} is missing or null"));
                false
            }
            Some(value) if !self.kinds.contains(value.kind()) => {
                let rule = if self.is_content { &MEMBER_INVALID } else { &METADATA_INVALID };
                let allowed = Vec::from_iter(self.kinds.iter().map(Kind::in_words)).join(" or ");
                let found = value.kind().in_words();
                turn.flag(rule, value, format_args!("in `{kind}`, {pointer} is {found}, not {allowed}"));
                false
            }
            _ => true,
        }
    }
}

fn required(member: Option<Member>, is_required: bool) -> Option<Member> {
    Some(Member { is_required, ..member? })
}

/// The members of an event. One is required only where the event means nothing without it.
pub(super) fn of(event: &EventFormat) -> Vec<Member> {
    let id = Kind::String | Kind::Number;
    let has_more = event.call.is_some()
        || event.usage.is_some()
        || event.error.is_some()
        || event.finish.is_some()
        || event.opens.is_some()
        || event.first
        || event.ends;
    let has_one_prose = !has_more && event.growing_text().is_some() != event.reasoning.is_some();
    let mut members = vec![
        required(Member::content(event.text.as_ref(), Kind::String), has_one_prose),
        required(Member::content(event.text_so_far.as_ref(), Kind::String), has_one_prose),
        required(
            Member::content(event.full_text.as_ref(), Kind::String),
            event.error.is_none() && event.text.is_none(),
        ),
        Member::content(event.fallback_text.as_ref(), Kind::String),
        required(Member::content(event.reasoning.as_ref(), Kind::String), has_one_prose),
        required(Member::content(event.block.as_ref(), id), true),
        required(Member::metadata(event.finish.as_ref(), Kind::String), event.ends && event.error.is_none()),
        Member::metadata(event.conversation.as_ref(), id),
    ];
    if let Some(CallFormat { id: call_id, index, name, input, arguments }) = &event.call {
        // Where one kind of event both starts a call and goes on with it, only the first has the id and the name.
        let has_one_part = name.is_none() || arguments.is_none();
        members.extend([
            required(Member::content(call_id.as_ref(), id), has_one_part),
            required(Member::content(index.as_ref(), id), true),
            required(Member::content(name.as_ref(), Kind::String), has_one_part),
            required(Member::content(arguments.as_ref(), Kind::String), has_one_part),
            Member::content(input.as_ref(), EnumSet::all()),
        ]);
    }
    if let Some(result) = &event.result {
        members.extend([
            required(Member::content(Some(&result.id), id), true),
            Member::content(result.output.as_ref(), EnumSet::all()),
            Member::content(result.is_error.as_ref(), Kind::Boolean),
        ]);
    }
    if let Some(usage) = &event.usage {
        members.extend([&usage.input, &usage.output].map(|count| Member::metadata(Some(count), Kind::Number)));
    }
    if let Some(error) = &event.error {
        members.push(Member::metadata(error.code.as_ref(), id));
        members.push(Member::metadata(error.message.as_ref(), EnumSet::all()));
    }
    let mut members: Vec<_> = members.into_iter().flatten().collect();
    for member in &mut members {
        member.is_required &= !event.optional.contains(&member.pointer) && !member.pointer.is_of_several();
    }
    members
}
