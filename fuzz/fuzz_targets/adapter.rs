//! Any line from an adapter is a message or is refused, and a message means the same when it is written again.
#![no_main]

use streamcert::adapter::Line;

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    let parsed = Line::parse(line);
    let again = match &parsed {
        Line::Hello(hello) => serde_json::to_vec(hello),
        Line::Reply(reply) => serde_json::to_vec(reply),
        Line::Invalid(_) | Line::Noise => return,
    };
    assert_eq!(Line::parse(&again.unwrap()), parsed);
});
