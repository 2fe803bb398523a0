//! However the bytes are split, the decoder gives the same items and stops at the same limit.
#![no_main]

use streamcert::Limits;
use streamcert::sse::Decoder;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    // The body chooses the sizes and limits too, so that a fixture is a seed as it is.
    let knob = |index: usize| u64::from(body.get(index).copied().unwrap_or(0));
    let mut limits = Limits::default();
    if body.len() % 2 == 1 {
        (limits.line, limits.event, limits.stream) = (knob(0), 2 * knob(1), 8 * knob(2));
    }
    let decode = |size: usize| {
        let (mut decoder, mut items) = (Decoder::new(limits), Vec::new());
        let result =
            body.chunks(size).try_for_each(|piece| decoder.feed(piece, |item| items.push(format!("{item:?}"))));
        decoder.finish(|item| items.push(format!("{item:?}")));
        (items, result)
    };
    let whole = decode(usize::MAX);
    assert_eq!(decode(1), whole);
    assert_eq!(decode(2 + knob(3) as usize % 16), whole);
});
