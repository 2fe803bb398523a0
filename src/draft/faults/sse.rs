//! Faults in the lines of Server-Sent Events.

use serde_json::json;

use crate::draft::fault::Fault;
use crate::draft::{Draft, Frame};
use crate::wire::sse::rules as framing;

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("stray-line", "text", &framing::STRAY_TEXT, |draft| {
        draft.insert_after("", Frame::raw("upstream is slow\n\n"))
    }),
    Fault::new("retry-not-digits", "text", &framing::VALUE_IGNORED, |draft| {
        draft.insert_after("", Frame::raw("retry: 3s\n"))
    }),
    Fault::new("name-without-data", "text", &framing::NAME_WITHOUT_DATA, |draft| {
        draft.insert_after("", Frame::raw("event: ping\n\n"))
    }),
    Fault::new("utf8-invalid", "unicode", &framing::UTF8_INVALID, write_latin_1),
];

/// Writes each `å` as the one byte that Latin-1 has for it.
fn write_latin_1(draft: &mut Draft) -> Option<()> {
    let expected = json!(draft.expected).to_string().replace('å', "\u{FFFD}");
    draft.expected = serde_json::from_str(&expected).ok()?;
    for frame in &mut draft.frames {
        let data = frame.data.to_string();
        let Some((before, after)) = data.split_once('å') else { continue };
        let name_line = frame.name.as_ref().map(|name| format!("event: {name}\n")).unwrap_or_default();
        let start = format!("{name_line}data: {before}");
        *frame = Frame::raw([start.as_bytes(), b"\xE5", after.as_bytes(), b"\n\n"].concat());
    }
    Some(())
}
