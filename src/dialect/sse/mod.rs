//! Server-Sent Events with no protocol on top: the data is any text, and the transcript lists the events.

use serde_json::{Value, json};

use super::api::Api;
use super::{Hint, Spec, errors, schema};
use crate::draft::fault::{Fault, fault};
use crate::draft::{Cut, Draft, Frame};
use crate::model::scenario::{Feature, Part, Scenario};
use crate::model::{NamedEvent, Transcript};
use crate::wire::sse::rules as framing;

pub(super) static SPEC: Spec = Spec {
    id: "sse",
    source: "WHATWG HTML, \"Server-sent events\"",
    schema: schema::of::<String>,
    defines_refusals: false,
    errors: errors::Style { keys: &["code", "type", "status"], ..super::openai_chat::ERRORS },
    hint: |_, _, _| Hint::No,
    carries: &[Feature::PlainEvents],
    write,
    faults: &[FAULTS],
    api: Api { body: |ask| ask.plain().map(|_| json!({})), ..Api::BASE },
    ..Spec::BASE
};

fn write(scenario: &Scenario, draft: &mut Draft) {
    draft.expected = Transcript::default();
    for part in &scenario.parts {
        let events = match part {
            Part::Event { name, data: Value::String(data) } => vec![(name.as_str(), data.clone())],
            other => other.text().into_iter().flatten().map(|data| (crate::wire::sse::DEFAULT_NAME, data)).collect(),
        };
        for (name, data) in events {
            // Data cannot hold a CR: any line end in it is read back as LF.
            let data = data.replace("\r\n", "\n").replace('\r', "\n");
            draft.frames.push(Frame::text(Some(name).filter(|name| *name != crate::wire::sse::DEFAULT_NAME), &data));
            draft.expected.events.push(NamedEvent { id: Some(String::new()), ..NamedEvent::new(name, data.into()) });
        }
    }
}

static FAULTS: &[Fault] = &[
    fault!("cut-in-data" on "events", [framing::EVENT_UNTERMINATED], |d| drop_last(d, Cut::InData)),
    fault!("cut-in-character" on "events", [framing::EVENT_UNTERMINATED], |d| drop_last(d, Cut::InCharacter)),
    fault!("last-blank-line-missing" on "events", [framing::EVENT_UNTERMINATED], |d| {
        drop_last(d, Cut::BeforeBlankLine)
    }),
    fault!("field-without-colon" on "events", "A line that is only `data` adds an empty line of data.", |d| {
        d.frames.insert(0, Frame::raw("data\n"));
        d.expected.events[0].data = "\nfirst".into();
        Some(())
    }),
    fault!("field-name-in-upper-case" on "events", [framing::FIELD_UNKNOWN], |d| {
        d.insert_after("first", Frame::raw("Data: not data\n"))
    }),
    fault!("second-bom" on "events", [framing::STRAY_TEXT], |d| {
        d.insert_after("first", Frame::raw("\u{FEFF}data: not data\n\n"))
    }),
    fault!("id-with-nul" on "events", [framing::VALUE_IGNORED], |d| {
        d.expected.events[1..].iter_mut().for_each(|event| event.id = Some("7".to_owned()));
        d.insert_after("first", Frame::raw("id: 7\nid: 8\0\n"))
    }),
    fault!("id-cleared" on "events", "An empty `id` clears the last event id.", |d| {
        d.expected.events[0].id = Some("7".to_owned());
        d.insert_after("first", Frame::raw("id\n"))?;
        d.frames.insert(0, Frame::raw("id: 7\n"));
        Some(())
    }),
    fault!("name-then-unnamed" on "events", [framing::NAME_WITHOUT_DATA], |d| {
        d.frames.insert(0, Frame::raw("event: update\n\n"));
        Some(())
    }),
];

/// Ends the body inside the last event, which a reader must then drop.
fn drop_last(draft: &mut Draft, cut: Cut) -> Option<()> {
    draft.cut = Some((draft.frames.len() - 1, cut));
    draft.expected.events.pop().map(drop)
}
