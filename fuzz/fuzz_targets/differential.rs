//! The decoder dispatches the same events as `sse-core`.
#![no_main]

use streamcert::sse::{Decoder, Item};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let mut ours = Vec::new();
    let collect = |item: Item<'_>| {
        if let Item::Event(event) = item {
            ours.push([event.name, event.data, event.id].map(str::to_owned));
        }
    };
    Decoder::default().feed(body, collect).unwrap();

    let (mut peer, mut rest, mut theirs) = (sse_core::SseDecoder::new(), body, Vec::new());
    while let Some(event) = peer.next(&mut rest) {
        if let sse_core::SseEvent::Message(message) = event.unwrap() {
            theirs.push(
                [&*message.event, &message.data, message.last_event_id.as_deref().unwrap_or("")].map(str::to_owned),
            );
        }
    }
    assert_eq!(ours, theirs);
});
