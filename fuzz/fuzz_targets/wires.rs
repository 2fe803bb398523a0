//! On NDJSON and AWS's event stream, a check is the same however the bytes are split, and stops at the same limit.
#![no_main]

use streamcert::{Checker, Limits};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

/// Writes the checksum of all but the end of `bytes` at that end.
fn seal(bytes: &mut [u8]) {
    let (covered, checksum) = bytes.split_at_mut(bytes.len() - CHECKSUM);
    checksum.copy_from_slice(&crc32fast::hash(covered).to_be_bytes());
}

/// Makes the checksums right, since a mutation would otherwise never get past them.
fn resealed(body: &[u8]) -> Vec<u8> {
    let mut body = body.to_vec();
    let mut rest = &mut body[..];
    while let Some(prelude) = rest.first_chunk_mut::<PRELUDE>() {
        seal(prelude);
        let length = u32::from_be_bytes([prelude[0], prelude[1], prelude[2], prelude[3]]) as usize;
        if !(PRELUDE + CHECKSUM..=rest.len()).contains(&length) {
            break;
        }
        let frame;
        (frame, rest) = rest.split_at_mut(length);
        seal(frame);
    }
    body
}

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    // The body chooses the sizes and limits too, so that a fixture is a seed as it is.
    let knob = |index: usize| u64::from(body.iter().rev().nth(index).copied().unwrap_or(0));
    let mut limits = Limits::default();
    if body.len() % 2 == 1 {
        (limits.line, limits.event, limits.stream) = (2 * knob(1), 3 * knob(2), 16 * knob(3));
    }
    let sealed = resealed(body);
    for (dialect, body) in [("ollama", body), ("bedrock", body), ("bedrock", &sealed), ("bedrock-anthropic", &sealed)] {
        let check = |size: usize| {
            let mut checker = Checker::with_limits(dialect.parse().unwrap(), limits);
            body.chunks(size).for_each(|piece| checker.feed(piece));
            checker.finish()
        };
        let whole = check(usize::MAX);
        assert_eq!(check(1), whole);
        assert_eq!(check(2 + knob(4) as usize % 16), whole);
        for finding in &whole.findings {
            assert!(finding.snippet.iter().all(|snippet| snippet.text.get(snippet.start..snippet.end).is_some()));
        }
    }
});
