//! The decoder against the WHATWG algorithm, with offsets, oddities and limits.

use streamcert::sse::{Decoder, Item};
use streamcert::{Limit, Limits};

fn describe(item: Item<'_>) -> String {
    match item {
        Item::Event(e) => format!("{} {:?} id={} @{}:{}", e.name, e.data, e.id, e.at.offset, e.at.line),
        Item::Unfinished(e) => format!("unfinished {} {:?} id={} @{}:{}", e.name, e.data, e.id, e.at.offset, e.at.line),
        Item::Comment { at, inside_event, .. } => format!("comment inside={inside_event} @{}:{}", at.offset, at.line),
        Item::Oddity { kind, at, text, .. } => format!("{kind:?} {text:?} @{}:{}", at.offset, at.line),
        other => format!("{other:?}"),
    }
}

/// What the decoder makes of `bytes`, which must be the same in pieces of every size.
fn decode_within(limits: Limits, bytes: &[u8]) -> (Vec<String>, Option<Limit>) {
    let in_pieces = |size| {
        let (mut decoder, mut items) = (Decoder::new(limits), Vec::new());
        let results: Vec<_> =
            bytes.chunks(size).map(|piece| decoder.feed(piece, |item| items.push(describe(item)))).collect();
        let refused = results.iter().find_map(|result| result.err());
        assert_eq!(decoder.feed(b"", |_| panic!("nothing was fed")).err(), refused, "a refusal is final");
        decoder.finish(|item| items.push(describe(item)));
        (items, refused.map(|exceeded| exceeded.limit))
    };
    let whole = in_pieces(bytes.len().max(1));
    (1..bytes.len()).for_each(|size| assert_eq!(in_pieces(size), whole, "in pieces of {size}"));
    whole
}

#[track_caller]
fn decodes(bytes: impl AsRef<[u8]>, items: &[&str]) {
    assert_eq!(
        decode_within(Limits::default(), bytes.as_ref()),
        (items.iter().map(|item| (*item).to_owned()).collect(), None)
    );
}

#[test]
fn lines_end_in_lf_crlf_or_cr_and_nothing_else() {
    decodes(
        "data: a\n\ndata: b\r\n\r\ndata: c\r\r",
        &[r#"message "a" id= @6:1"#, r#"message "b" id= @15:3"#, r#"message "c" id= @26:5"#],
    );
    decodes("data: a\u{2028}\u{85}\u{b}b\n\n", &[r#"message "a\u{2028}\u{85}\u{b}b" id= @6:1"#]);
    decodes("data: a\n\rdata: b\r\n\n", &[r#"message "a" id= @6:1"#, r#"message "b" id= @15:3"#]);
}

#[test]
fn a_cr_and_a_later_lf_are_two_line_ends() {
    decodes("data: a\r:\n\n", &["comment inside=true @8:2", r#"message "a" id= @6:1"#]);
}

#[test]
fn one_bom_and_one_space_are_dropped() {
    decodes("\u{FEFF}data:  a\n\n", &[r#"message " a" id= @9:1"#]);
    decodes("\u{FEFF}\ndata:a\n\n", &[r#"message "a" id= @9:2"#]);
    decodes("\u{FEFF}\u{FEFF}data: a\n\n", &[r#"StrayText "\u{feff}data: a" @0:1"#]);
}

#[test]
fn data_lines_join_with_lf() {
    decodes(
        "data: a\ndata\n: note\ndata: b\n\ndata\n\n",
        &["comment inside=true @13:3", r#"message "a\n\nb" id= @6:1"#, r#"message "" id= @33:6"#],
    );
}

#[test]
fn the_name_is_reset_and_the_id_persists() {
    decodes(
        "event: x\nid: 1\ndata: a\n\nid: \0\ndata: b\n\nevent: y\n\nid\ndata: c\n\n",
        &[
            r#"x "a" id=1 @21:3"#,
            r#"IgnoredValue "id: \0" @24:5"#,
            r#"message "b" id=1 @36:6"#,
            r#"NameWithoutData "y" @39:8"#,
            r#"message "c" id= @58:11"#,
        ],
    );
}

#[test]
fn retry_is_digits_only() {
    decodes(
        "retry: 30\nretry: +3\nretry\n\n",
        &["Retry(30)", r#"IgnoredValue "retry: +3" @10:2"#, r#"IgnoredValue "retry" @20:3"#],
    );
}

#[test]
fn what_others_drop_is_reported() {
    decodes(
        ": hi\nevent: x\n:\n",
        &["comment inside=false @0:1", "comment inside=true @14:3", r#"unfinished x "" id= @16:4"#],
    );
    decodes(
        "x-a_1: b\nword\ntwo words: c\n",
        &[r#"UnknownField "x-a_1: b" @0:1"#, r#"StrayText "word" @9:2"#, r#"StrayText "two words: c" @14:3"#],
    );
    decodes(b"data: a\xFFb\n\n", &["InvalidUtf8 \"data: a\u{FFFD}b\" @0:1", "message \"a\u{FFFD}b\" id= @6:1"]);
}

#[test]
fn an_unfinished_event_is_not_dispatched() {
    decodes("data: a\n", &[r#"unfinished message "a" id= @6:1"#]);
    decodes(b"data: a\xE6\x9D", &[r#"unfinished message "a" id= @6:1"#]);
    decodes(b"data: \xFFa", &["InvalidUtf8 \"data: \u{FFFD}a\" @0:1", "unfinished message \"\u{FFFD}a\" id= @6:1"]);
    decodes("dat", &[r#"unfinished message "" id= @0:1"#]);
    decodes("data: a\nid: 7", &[r#"unfinished message "a" id= @6:1"#]);
    decodes("retry: 5", &[]);
    decodes("", &[]);
}

#[test]
fn each_limit_holds_to_the_byte() {
    let refusal = |set: fn(&mut Limits), text: &str| {
        let mut limits = Limits::default();
        set(&mut limits);
        let (items, limit) = decode_within(limits, text.as_bytes());
        (items.iter().filter(|item| item.starts_with("message")).count(), limit)
    };
    assert_eq!(refusal(|l| l.line = 8, "data: ab\n\ndata: abc\n\n"), (1, Some(Limit::Line)));
    assert_eq!(refusal(|l| l.event = 10, "data: abc\n\ndata: ab\n\ndata: ab\n\n"), (3, None));
    assert_eq!(refusal(|l| l.line = 8, "data: abc"), (0, Some(Limit::Line)));
    assert_eq!(refusal(|l| l.event = 10, "data: abcd\n\n"), (0, Some(Limit::Event)));
    assert_eq!(refusal(|l| l.event = 10, ":\n\n:\n\n:\n\n:\n\n:\n\n"), (0, Some(Limit::Event)));
    assert_eq!(refusal(|l| l.stream = 17, "data: a\n\ndata: b\n\ndata: c\n\n"), (2, Some(Limit::Stream)));
    assert_eq!(refusal(|l| (l.line, l.event) = (9, 9), "data: abcdef\n\n"), (0, Some(Limit::Event)));
}
