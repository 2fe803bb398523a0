//! Faults in lines of JSON.

use super::events::{empty_body, write_latin_1};
use super::http::{as_sse, html_page, plain_content_type};
use crate::draft::fault::Fault;
use crate::draft::{Draft, Frame, Mark};
use crate::model::Failure::MalformedJson;
use crate::turn::rules::envelope;
use crate::wire::ndjson::rules;
use crate::wire::{Cut, Data, Wire, http};

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("cut-before-line-feed", "text", &envelope::TRUNCATED, |draft| {
        draft.cut(draft.last(Mark::Text)?, Cut::BeforeEnd)
    })
    .anywhere(),
    Fault::new("last-line-feed-missing", "text", &rules::LINE_UNTERMINATED, Draft::leave_unterminated),
    Fault::new("lines-joined", "text", &envelope::DATA_NOT_JSON, |draft| {
        let index = draft.last(Mark::Text)?;
        let name = draft.frames[index].name.clone();
        let joined = format!("{}{}", draft.frames[index].data, draft.frames.get(index + 1)?.data);
        draft.frames.splice(index..=index + 1, [Frame::text(name.as_deref(), &joined)]);
        draft.breaks(&[MalformedJson])
    }),
    Fault::new("json-over-several-lines", "text", &envelope::DATA_NOT_JSON, |draft| {
        let index = draft.last(Mark::Text)?;
        let Data::Json(event) = &draft.frames[index].data else { return None };
        draft.frames[index] = Frame::raw(format!("{event:#}\n"));
        draft.breaks(&[MalformedJson])
    })
    .only_on(Wire::Ndjson),
    Fault::new("stray-line", "text", &rules::STRAY_TEXT, |draft| {
        draft.frames.insert(0, Frame::raw(": keep-alive\n"));
        Some(())
    }),
    Fault::new("byte-order-mark", "text", &rules::BOM, |draft| {
        draft.frames.insert(0, Frame::raw("\u{FEFF}"));
        Some(())
    }),
    Fault::new("utf8-invalid", "unicode", &rules::UTF8_INVALID, |draft| {
        let has_prefixes = draft.has_names();
        write_latin_1(draft, |name, data| {
            let prefix = name.filter(|_| has_prefixes).map(|name| format!("{name}:")).unwrap_or_default();
            [prefix.as_bytes(), data, b"\n"].concat()
        })
    }),
    Fault::new("empty-body", "text", &rules::NOT_NDJSON, empty_body),
    Fault::new("html-page", "text", &rules::NOT_NDJSON, html_page),
    Fault::new("sent-as-sse", "text", &rules::NOT_NDJSON, as_sse).only_on(Wire::Ndjson),
    Fault::new("content-type-wrong", "text", &http::CONTENT_TYPE_UNUSUAL, plain_content_type).only_on(Wire::Ndjson),
];
