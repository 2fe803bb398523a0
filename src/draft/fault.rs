//! Faults, and those of them that apply to many dialects.

use serde_json::json;

use super::{Cut, Data, Draft, Frame, Mark};
use crate::dialect::{DONE, Dialect};
use crate::generate::{Ending, Group};
use crate::model::Failure::{MalformedJson, NoBody, NotEventStream, Truncated, UnexpectedChunk};
use crate::model::scenario::Feature;
use crate::model::{Outcome, RuleDef, Transcript, TurnError};
use crate::turn::{calls, envelope};
use crate::wire::http;
use crate::wire::sse::rules as framing;

/// An edit that breaks named rules or, with none, a legal variation that readers have tripped on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub(crate) name: &'static str,
    /// The built-in scenario that it is shown on.
    scenario: &'static str,
    pub(crate) rules: &'static [&'static RuleDef],
    note: &'static str,
    /// It means the same on any scenario that completes.
    pub(crate) anywhere: bool,
    /// Gives `None` where it finds no place.
    pub(crate) apply: Apply,
}

type Apply = fn(&mut Draft) -> Option<()>;

/// Declares a fault: `fault!("name" on "scenario", [RULES], |draft| edit)`.
macro_rules! fault {
    ($name:literal on $scenario:literal, [$($rule:path),+], $apply:expr) => {
        $crate::draft::fault::Fault::new($name, $scenario, &[$(&$rule),+], "", $apply)
    };
    ($name:literal on $scenario:literal, $note:literal, $apply:expr) => {
        $crate::draft::fault::Fault::new($name, $scenario, &[], $note, $apply)
    };
}
pub(crate) use fault;

impl Fault {
    pub(crate) const fn new(
        name: &'static str,
        scenario: &'static str,
        rules: &'static [&'static RuleDef],
        note: &'static str,
        apply: Apply,
    ) -> Self {
        Self { name, scenario, rules, note, anywhere: false, apply }
    }

    const fn anywhere(self) -> Self {
        Self { anywhere: true, ..self }
    }

    pub(crate) fn description(&self) -> &'static str {
        self.rules.first().map_or(self.note, |rule| rule.summary)
    }

    pub(crate) fn scenario_in(&self, dialect: Dialect) -> &'static str {
        baseline(dialect, self.scenario)
    }
}

/// `scenario`, or what stands in for the plain ones in a dialect without turns.
pub(crate) fn baseline(dialect: Dialect, scenario: &'static str) -> &'static str {
    if dialect.spec().carries(Feature::Turns) || !matches!(scenario, "text" | "unicode") { scenario } else { "events" }
}

/// The faults of `dialect`: its own, then the general ones, without those whose rules it lacks.
pub(crate) fn of(dialect: Dialect) -> impl Iterator<Item = &'static Fault> {
    let spec = dialect.spec();
    let general: &[&[Fault]] =
        if spec.carries(Feature::Turns) { &[CUTS, EVENTS, CALLS, LINES, HTTP] } else { &[LINES, HTTP] };
    let mut seen = std::collections::HashSet::new();
    let all = [spec.faults, general].concat().into_iter().flatten();
    all.filter(move |fault| {
        fault.rules.iter().all(|rule| rule.is_shared() || spec.has(rule)) && seen.insert(fault.name)
    })
}

const PAGE: &str = "<!doctype html>\n<html><body><h1>Bad gateway</h1></body></html>\n";

static CUTS: &[Fault] = &[
    fault!("cut-between-events" on "text", [envelope::TRUNCATED], |d| d.cut(d.first(Mark::Text)? + 1, Cut::Before))
        .anywhere(),
    fault!("cut-in-field-name" on "text", [envelope::TRUNCATED], |d| d.cut(d.last(Mark::Text)?, Cut::InFieldName))
        .anywhere(),
    fault!("cut-in-data" on "text", [envelope::TRUNCATED], |d| d.cut(d.last(Mark::Text)?, Cut::InData)).anywhere(),
    fault!("cut-in-character" on "unicode", [envelope::TRUNCATED], |d| d.cut(d.first("東京")?, Cut::InCharacter)),
    fault!("cut-before-blank-line" on "text", [envelope::TRUNCATED], |d| {
        d.cut(d.last(Mark::Text)?, Cut::BeforeBlankLine)
    })
    .anywhere(),
    fault!("cut-in-arguments" on "tool-call", [envelope::TRUNCATED], |d| {
        d.cut(d.first(Mark::Arguments)? + 1, Cut::Before)
    }),
    fault!("cut-before-finish" on "text", [envelope::TRUNCATED], |d| {
        d.cut(d.first(Mark::Finish).filter(|finish| *finish > 0)?, Cut::Before)
    })
    .anywhere(),
    fault!("reset-mid-answer" on "text", [http::ENDING_UNCLEAN], |d| {
        d.ending = Ending::Reset;
        d.cut(d.first(Mark::Text)? + 1, Cut::Before)
    }),
];

static EVENTS: &[Fault] = &[
    fault!("done-missing" on "text", [envelope::DONE_MISSING], |d| {
        d.frames.pop();
        if d.dialect.spec().strict { d.breaks(&[Truncated]) } else { Some(()) }
    })
    .anywhere(),
    fault!("done-added" on "text", [envelope::DONE_UNEXPECTED], |d| {
        d.frames.push(Frame::text(None, DONE));
        Some(())
    }),
    fault!("terminator-repeated" on "text", [envelope::END_REPEATED], |d| {
        d.frames.push(d.frames.last()?.clone());
        Some(())
    }),
    fault!("event-after-terminator" on "text", [envelope::EVENT_AFTER_END], |d| {
        d.frames.push(empty_delta(d)?);
        Some(())
    }),
    fault!("last-blank-line-missing" on "text", [framing::EVENT_UNTERMINATED], |d| {
        d.cut = Some((d.frames.len() - 1, Cut::BeforeBlankLine));
        Some(())
    }),
    fault!("json-malformed" on "text", [envelope::DATA_NOT_JSON], |d| {
        let index = d.last(Mark::Text)?;
        let mut text = d.frames[index].data_text();
        text.pop();
        d.frames[index].data = Data::Text(text);
        d.breaks(&[MalformedJson])
    })
    .anywhere(),
    fault!("error-as-plain-text" on "text", [envelope::DATA_NOT_JSON], |d| {
        fail_with(d, Frame::text(None, "error: the model stopped"))?;
        d.breaks(&[MalformedJson])
    }),
    fault!("error-as-field" on "text", [envelope::PAYLOAD_OUTSIDE_DATA], |d| {
        fail_with(d, Frame::raw("error: {\"message\":\"The model stopped.\"}\n\n"))?;
        d.breaks(&[UnexpectedChunk, Truncated])
    }),
    fault!("error-as-bare-json" on "text", [envelope::PAYLOAD_OUTSIDE_DATA], |d| {
        fail_with(d, Frame::raw("{\n  \"error\": {\n    \"message\": \"The model stopped.\"\n  }\n}\n"))?;
        d.breaks(&[UnexpectedChunk, Truncated])
    }),
    fault!("surrogate-pair-split" on "unicode", [envelope::SURROGATE_SPLIT], |d| {
        d.replace("a\u{2028}", "LOW HALF a\u{2028}")?;
        for (index, from, half) in [(d.first("🌞")?, "🌞", "\\ud83c"), (d.first("LOW HALF ")?, "LOW HALF ", "\\udf1e")] {
            d.frames[index].data = Data::Text(d.frames[index].data_text().replace(from, half));
        }
        // Final values, where the dialect has them, hold the whole character.
        d.replace("LOW HALF ", "").or(Some(()))
    }),
    fault!("replacement-character" on "unicode", [envelope::REPLACEMENT_CHARACTER], |d| {
        d.expected.text = d.expected.text.replace('🌞', "\u{FFFD}\u{FFFD}");
        d.replace("🌞", "\u{FFFD}\u{FFFD}")
    }),
    fault!("event-names-missing" on "text", [envelope::NAME_MISMATCH], |d| {
        d.frames.iter_mut().for_each(|frame| frame.name = None);
        Some(())
    }),
    fault!("event-name-wrong" on "text", [envelope::NAME_MISMATCH], |d| {
        let index = d.last(Mark::Text)?;
        d.frames[index].name = Some("ping".to_owned());
        Some(())
    }),
    fault!("event-named" on "text", [envelope::NAME_UNEXPECTED], |d| {
        d.insert_after(Mark::Text, Frame { name: Some("chunk".to_owned()), ..empty_delta(d)? })
    }),
    fault!("unknown-members" on "text", "Each event has a member that was added later.", |d| {
        // A product event is passed on whole, so a further member would be part of what it means.
        d.expected.events.is_empty().then_some(())?;
        d.set_all("", "/added_later", json!({"type": "text", "text": "not the answer"}))
    })
    .anywhere(),
    fault!("json-padded" on "text", "Spaces follow the JSON of each event.", |d| {
        for frame in d.frames.iter_mut().filter(|frame| matches!(frame.data, Data::Json(_))) {
            frame.data = Data::Text(frame.data_text() + "   ");
        }
        Some(())
    })
    .anywhere(),
    fault!("huge-event" on "very-large-event",
        "The event is over 4 MiB: a reader may refuse it, but must say so.", |d| {
        d.group = Group::Quirk;
        enlarge(d)
    }),
    fault!("empty-body" on "text", [framing::NOT_EVENT_STREAM], |d| {
        d.frames.clear();
        d.breaks(&[NoBody, Truncated])
    }),
    fault!("reset-after-terminator" on "text", [http::ENDING_UNCLEAN], |d| {
        d.ending = Ending::Reset;
        Some(())
    }),
    fault!("left-open-after-terminator" on "text", "The connection stays open after the terminator.", |d| {
        d.ending = Ending::Hold;
        d.dialect.spec().carries(Feature::Terminator).then_some(())
    }),
    fault!("client-leaves-early" on "text", "The client leaves after one delta, and must close the connection.", |d| {
        (d.ending, d.leave_early) = (Ending::Hold, true);
        d.cut(d.first(Mark::Text)? + 2, Cut::Before)
    }),
];

static CALLS: &[Fault] = &[
    fault!("tool-call-id-reused" on "parallel-tool-calls", [calls::ID_REUSED], |d| {
        d.expected.tool_calls[1].id = Some("call_1".to_owned());
        d.replace("call_2", "call_1")
    }),
    fault!("tool-arguments-garbled" on "parallel-tool-calls", [calls::ARGUMENTS_NOT_JSON], |d| {
        let call = &mut d.expected.tool_calls[1];
        (call.input, call.arguments) = (json!(null), Some(r#"{"city":"Quito""#.to_owned()));
        d.replace(r#"Quito\"}"#, r#"Quito\""#)
    }),
];

static LINES: &[Fault] = &[
    fault!("stray-line" on "text", [framing::STRAY_TEXT], |d| d.insert_after("", Frame::raw("upstream is slow\n\n"))),
    fault!("retry-not-digits" on "text", [framing::VALUE_IGNORED], |d| d.insert_after("", Frame::raw("retry: 3s\n"))),
    fault!("name-without-data" on "text", [framing::NAME_WITHOUT_DATA], |d| {
        d.insert_after("", Frame::raw("event: ping\n\n"))
    }),
    fault!("utf8-invalid" on "unicode", [framing::UTF8_INVALID], |d| {
        d.expected = serde_json::from_str(&json!(d.expected).to_string().replace('å', "\u{FFFD}")).ok()?;
        for frame in &mut d.frames {
            if let Some((before, after)) = frame.data_text().split_once('å') {
                let name = frame.name.as_ref().map(|name| format!("event: {name}\n")).unwrap_or_default();
                let head = format!("{name}data: {before}");
                *frame = Frame::raw([head.as_bytes(), b"\xE5", after.as_bytes(), b"\n\n"].concat());
            }
        }
        Some(())
    }),
];

static HTTP: &[Fault] = &[
    fault!("html-page" on "text", [framing::NOT_EVENT_STREAM], |d| {
        d.replace_body(200, "text/html", PAGE);
        d.breaks(&[NotEventStream, Truncated])
    }),
    fault!("json-body" on "text", [framing::NOT_EVENT_STREAM], |d| {
        d.replace_body(200, "application/json", r#"{"error":{"message":"The model stopped."}}"#);
        d.breaks(&[NotEventStream, Truncated])
    }),
    fault!("content-type-wrong" on "text", [http::CONTENT_TYPE], |d| {
        d.headers.insert("content-type".to_owned(), "text/plain".to_owned());
        if d.dialect.spec().strict { d.breaks(&[NotEventStream]) } else { Some(()) }
    }),
    fault!("content-type-with-charset" on "unicode", "The content type has a parameter.", |d| {
        d.headers.insert("content-type".to_owned(), "text/event-stream; charset=utf-8".to_owned()).map(drop)
    }),
    fault!("cache-control-missing" on "text", [http::CACHE_CONTROL], |d| d.headers.remove("cache-control").map(drop)),
    fault!("refused-with-html" on "text", "A proxy refuses the request with status 502 and an HTML page.", |d| {
        d.replace_body(502, "text/html", PAGE);
        let error = TurnError { status: Some(502), class: Some(crate::model::ErrorClass::Other), ..TurnError::default() };
        d.expected = Transcript { outcome: Outcome::Error, error: Some(error), ..Transcript::default() };
        (d.group, d.about) = (Group::Failing, None);
        Some(())
    }),
    fault!("gzip" on "unicode", "The body is compressed with gzip.", |d| {
        d.gzip = true;
        Some(())
    }),
];

/// Ends the stream with `frame` after its first delta.
fn fail_with(draft: &mut Draft, frame: Frame) -> Option<()> {
    draft.frames.truncate(draft.first(Mark::Text)? + 1);
    draft.frames.push(frame);
    Some(())
}

/// A delta of no text, for the `text` scenario: a reader may take it or skip it and be right.
fn empty_delta(draft: &Draft) -> Option<Frame> {
    let last = &draft.frames[draft.last(Mark::Text)?];
    Some(Frame { data: Data::Text(last.data_text().replace(draft.expected.deltas.last()?, "")), ..last.clone() })
}

/// Takes `very-large-event` from 2 MiB to 5.
pub(crate) fn enlarge(draft: &mut Draft) -> Option<()> {
    let (from, to) = ("cdef", "cdef and it goes on and on, ");
    draft.expected.text = draft.expected.text.replace(from, to);
    draft.expected.deltas.iter_mut().for_each(|delta| *delta = delta.replace(from, to));
    draft.replace(from, to)
}
