//! Faults in single events, and in how a stream ends.

use serde_json::json;

use crate::draft::fault::Fault;
use crate::draft::{Draft, Every, Frame, Mark};
use crate::model::Failure::{MalformedJson, NoBody, Truncated, UnexpectedChunk};
use crate::model::scenario::Feature;
use crate::model::{Ending, Group};
use crate::turn::grammar::DONE;
use crate::turn::rules::envelope;
use crate::wire::sse::rules as framing;
use crate::wire::{Cut, Data, Wire, http};

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("done-missing", "text", &envelope::DONE_MISSING, |draft| draft.frames.pop().map(drop)).anywhere(),
    Fault::new("done-added", "text", &envelope::DONE_UNEXPECTED, |draft| {
        draft.frames.push(Frame::text(None, DONE));
        Some(())
    }),
    Fault::new("done-padded", "text", &envelope::DONE_PADDED, |draft| {
        *draft.frames.last_mut()? = Frame::text(None, "[DONE] ");
        Some(())
    }),
    Fault::new("reasoning-in-answer", "text", &envelope::MARKUP_LEAKED, |draft| {
        let first = draft.expected.deltas.first()?.clone();
        let leaked = format!("Look it up.</think>{first}");
        replace_in_answer(draft, &first, &leaked)
    }),
    Fault::new("terminator-repeated", "text", &envelope::END_REPEATED, |draft| {
        draft.frames.push(draft.frames.last()?.clone());
        Some(())
    }),
    Fault::new("event-after-terminator", "text", &envelope::EVENT_AFTER_END, |draft| {
        draft.frames.push(empty_delta(draft)?);
        Some(())
    }),
    Fault::new("last-blank-line-missing", "text", &framing::EVENT_UNTERMINATED, Draft::leave_unterminated)
        .only_on(Wire::Sse),
    Fault::new("json-malformed", "text", &envelope::DATA_NOT_JSON, |draft| {
        let index = draft.last(Mark::Text)?;
        let mut text = draft.frames[index].data.to_string();
        text.pop();
        draft.frames[index].data = Data::Text(text);
        draft.breaks(&[MalformedJson])
    })
    .anywhere(),
    Fault::new("error-as-plain-text", "text", &envelope::DATA_NOT_JSON, |draft| {
        fail_with(draft, Frame::text(None, "error: the model stopped"))?;
        draft.breaks(&[MalformedJson])
    }),
    Fault::new("error-as-field", "text", &envelope::PAYLOAD_OUTSIDE_DATA, |draft| {
        fail_with(draft, Frame::raw("error: {\"message\":\"The model stopped.\"}\n\n"))?;
        draft.breaks(&[UnexpectedChunk, Truncated])
    }),
    Fault::new("error-as-bare-json", "text", &envelope::PAYLOAD_OUTSIDE_DATA, |draft| {
        fail_with(draft, Frame::raw("{\n  \"error\": {\n    \"message\": \"The model stopped.\"\n  }\n}\n"))?;
        draft.breaks(&[UnexpectedChunk, Truncated])
    }),
    Fault::new("surrogate-pair-split", "unicode", &envelope::SURROGATE_SPLIT, split_surrogate_pair),
    Fault::new("replacement-character", "unicode", &envelope::REPLACEMENT_CHARACTER, |draft| {
        let emoji = draft.expected.text.chars().find(|character| character.len_utf16() == 2)?.to_string();
        draft.expected.text = draft.expected.text.replace(&emoji, "\u{FFFD}\u{FFFD}");
        draft.replace(&emoji, "\u{FFFD}\u{FFFD}")
    }),
    Fault::new("event-names-missing", "text", &envelope::NAME_MISMATCH, |draft| {
        draft.frames.iter_mut().for_each(|frame| frame.name = None);
        Some(())
    }),
    Fault::new("event-name-wrong", "text", &envelope::NAME_MISMATCH, |draft| {
        let index = draft.last(Mark::Text)?;
        draft.frames[index].name = Some("ping".to_owned());
        Some(())
    }),
    Fault::new("event-named", "text", &envelope::NAME_UNEXPECTED, |draft| {
        draft.insert_after(Mark::Text, Frame { name: Some("chunk".to_owned()), ..empty_delta(draft)? })
    }),
    Fault::legal("unknown-members", "text", "Each event has a member that was added later.", |draft| {
        // A product event is passed on whole, so a further member would be part of what it means.
        draft.expected.events.is_empty().then_some(())?;
        draft.set_all(Every, "/added_later", json!({"type": "text", "text": "not the answer"}))
    })
    .anywhere(),
    Fault::legal("json-padded", "text", "Spaces follow the JSON of each event.", |draft| {
        for frame in draft.frames.iter_mut().filter(|frame| matches!(frame.data, Data::Json(_))) {
            frame.data = Data::Text(frame.data.to_string() + "   ");
        }
        Some(())
    })
    .anywhere(),
    Fault::legal(
        "huge-event",
        "very-large-event",
        "The event is over 4 MiB: a reader may refuse it, but must say so.",
        |draft| {
            draft.group = Group::Quirk;
            enlarge(draft)
        },
    ),
    Fault::new("empty-body", "text", &framing::NOT_EVENT_STREAM, empty_body).only_on(Wire::Sse),
    Fault::new("reset-after-terminator", "text", &http::ENDING_UNCLEAN, |draft| {
        draft.ending = Ending::Reset;
        Some(())
    }),
    Fault::legal("left-open-after-terminator", "text", "The connection stays open after the terminator.", |draft| {
        draft.ending = Ending::Hold;
        draft.conventions.carries.contains(Feature::Terminator).then_some(())
    }),
    Fault::legal(
        "client-leaves-early",
        "text",
        "The client leaves after one delta, and must close the connection.",
        |draft| {
            draft.ending = Ending::Hold;
            draft.leave_early = true;
            draft.cut(draft.first(Mark::Text)? + 2, Cut::Before)
        },
    ),
];

pub(super) fn empty_body(draft: &mut Draft) -> Option<()> {
    draft.frames.clear();
    draft.breaks(&[NoBody, Truncated])
}

/// Ends the stream with `frame` after its first delta.
fn fail_with(draft: &mut Draft, frame: Frame) -> Option<()> {
    draft.frames.truncate(draft.first(Mark::Text)? + 1);
    draft.frames.push(frame);
    Some(())
}

/// A delta of no text, for the `text` scenario: a reader may take it or skip it and be right.
fn empty_delta(draft: &Draft) -> Option<Frame> {
    let last = &draft.frames[draft.last(Mark::Text)?];
    Some(Frame { data: Data::Text(last.data.to_string().replace(draft.expected.deltas.last()?, "")), ..last.clone() })
}

/// Takes `very-large-event` from 2 MiB to 5.
pub(crate) fn enlarge(draft: &mut Draft) -> Option<()> {
    replace_in_answer(draft, "cdef", "cdef and it goes on and on, ")
}

fn replace_in_answer(draft: &mut Draft, from: &str, to: &str) -> Option<()> {
    draft.expected.text = draft.expected.text.replace(from, to);
    draft.expected.deltas.iter_mut().for_each(|delta| *delta = delta.replace(from, to));
    draft.replace(from, to)
}

/// Sends the two halves of an emoji's surrogate pair in two deltas.
fn split_surrogate_pair(draft: &mut Draft) -> Option<()> {
    let last_of = |text: &str| text.chars().next_back().filter(|last| last.len_utf16() == 2);
    let mut pairs = draft.expected.deltas.windows(2);
    let (emoji, next) = pairs.find_map(|pair| Some((last_of(&pair[0])?, pair[1].clone())))?;
    let [first, second] = [draft.delta(|text| text.ends_with(emoji))?, draft.delta(|text| text == next)?];
    let mut halves = [0; 2];
    emoji.encode_utf16(&mut halves);
    let [high, low] = halves.map(|half| format!("\\u{half:04x}"));
    let next = json!(next).to_string();
    let edits =
        [(first, format!("{emoji}\""), format!("{high}\"")), (second, next.clone(), format!("\"{low}{}", &next[1..]))];
    // A JSON value cannot hold half a pair, so the frames become text.
    for (index, from, to) in edits {
        let frame = &mut draft.frames[index];
        frame.data = Data::Text(frame.data.to_string().replace(&from, &to));
    }
    Some(())
}

/// Writes a letter such as `å` as the one byte that Latin-1 has for it. `encode` frames an event's name and data.
pub(super) fn write_latin_1(draft: &mut Draft, encode: impl Fn(Option<&str>, &[u8]) -> Vec<u8>) -> Option<()> {
    let expected = json!(draft.expected).to_string();
    let letter = expected.chars().find(|character| ('à'..='ÿ').contains(character))?;
    let byte = u8::try_from(letter).ok()?;
    draft.expected = serde_json::from_str(&expected.replace(letter, "\u{FFFD}")).ok()?;
    for frame in &mut draft.frames {
        let data = frame.data.to_string();
        if data.contains(letter) {
            let pieces: Vec<_> = data.split(letter).map(str::as_bytes).collect();
            *frame = Frame::raw(encode(frame.name.as_deref(), &pieces.join(&byte)));
        }
    }
    Some(())
}
