//! On any bytes, positions rise and point at what they say, and no line end is left in a name or an id.
#![no_main]

use streamcert::sse::{Decoder, Item};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let is_text = std::str::from_utf8(body).is_ok();
    let mut last = 0;
    let mut check = |item: Item<'_>| {
        if let Item::Event(event) = item {
            assert!(event.at.line > last, "events come in order");
            last = event.at.line;
            assert!(
                !event.data.contains('\r')
                    && !event.name.contains(['\r', '\n'])
                    && !event.id.contains(['\r', '\n', '\0'])
            );
            let first_line = event.data.split('\n').next().unwrap();
            assert!(!is_text || body[event.at.offset as usize..].starts_with(first_line.as_bytes()));
        }
    };
    let mut decoder = Decoder::default();
    decoder.feed(body, &mut check).unwrap();
    decoder.finish(check);
});
