//! The decoder and the checker beside their peers, in one process, on the chat recordings in `../shared`.
//!
//! Each figure is the best of several rounds, and the contenders take turns within a round.

#[path = "../tests/support/material.rs"]
mod material;

use std::convert::Infallible;
use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::Instant;

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use streamcert::sse::{Decoder, Item};
use streamcert::{Checker, Dialect};

const ROUNDS: usize = 15;

/// Streams, each cut into pieces.
type Input = Vec<Vec<Bytes>>;
/// Reads one stream, and gives a count that keeps the work from being optimised away.
type Contender<'a> = (&'a str, &'a dyn Fn(&[Bytes]) -> usize);

fn cut(streams: &[Vec<u8>], size: usize) -> Input {
    streams.iter().map(|body| body.chunks(size).map(Bytes::copy_from_slice).collect()).collect()
}

fn ours(pieces: &[Bytes]) -> usize {
    let (mut decoder, mut bytes) = (Decoder::default(), 0);
    for piece in pieces {
        let count = |item: Item<'_>| {
            if let Item::Event(event) = item {
                bytes += black_box(event.data).len();
            }
        };
        decoder.feed(piece, count).unwrap();
    }
    bytes
}

fn sse_core(pieces: &[Bytes], mut each: impl FnMut(&str) -> usize) -> usize {
    let (mut decoder, mut count) = (sse_core::SseDecoder::with_limit(NonZeroUsize::MAX), 0);
    for piece in pieces {
        let mut rest = &piece[..];
        while let Some(event) = decoder.next(&mut rest) {
            if let sse_core::SseEvent::Message(message) = event.unwrap() {
                count += each(black_box(&message.data));
            }
        }
    }
    count
}

fn sseer(pieces: &[Bytes]) -> usize {
    let events = sseer::EventStreamBytes::new(stream::iter(pieces.iter().cloned().map(Ok::<_, Infallible>)));
    events.fold(0, async |bytes, event| bytes + black_box(event.unwrap().data).len()).now_or_never().unwrap()
}

/// Prints a row for each peer: the first contender's speed, the peer's, and their ratio.
fn compare(title: &str, input: &Input, contenders: &[Contender<'_>]) {
    let megabytes = input.iter().flatten().map(Bytes::len).sum::<usize>() as f64 / 1e6;
    let mut best = vec![0.0_f64; contenders.len()];
    for _ in 0..ROUNDS {
        for ((_, read), best) in contenders.iter().zip(&mut best) {
            let start = Instant::now();
            black_box(input.iter().map(|pieces| read(pieces)).sum::<usize>());
            *best = best.max(megabytes / start.elapsed().as_secs_f64());
        }
    }
    for ((peer, _), speed) in contenders.iter().zip(&best).skip(1) {
        println!("| {title} | {:.0} | {peer} | {speed:.0} | {:.2} |", best[0], best[0] / speed);
    }
}

fn main() {
    let chat: Dialect = "openai-chat".parse().unwrap();
    let paths = material::recordings().into_iter().filter(|(dialect, ..)| *dialect == chat);
    let recordings: Vec<_> = paths.map(|(.., path)| std::fs::read(path).unwrap()).collect();
    assert!(!recordings.is_empty(), "the benchmark needs the recordings in ../shared");
    let eight_times: Vec<_> = recordings.iter().cycle().take(8 * recordings.len()).cloned().collect();

    println!("| input | MB/s | peer | its MB/s | ratio |\n|---|---|---|---|---|");
    let decoders: [Contender<'_>; 3] =
        [("", &ours), ("`sse-core`", &|pieces| sse_core(pieces, str::len)), ("`sseer`", &sseer)];
    let inputs = [
        ("decoder: recordings", cut(&eight_times, 1460)),
        ("decoder: tiny events", cut(&[b"data: a\n\n".repeat(500_000)], 1460)),
        (
            "decoder: 256 KiB events",
            cut(&[format!("data: {}\n\n", "x".repeat(256 << 10)).repeat(16).into_bytes()], 1460),
        ),
        ("decoder: one-byte pieces", cut(&recordings[..40], 1)),
    ];
    for (title, input) in &inputs {
        assert!(
            input.iter().all(|pieces| decoders.iter().all(|(_, read)| read(pieces) == ours(pieces))),
            "all read the same"
        );
        compare(title, input, &decoders);
    }

    let schema = material::openai_schema("CreateChatCompletionStreamResponse");
    let validate = |data: &str| usize::from(serde_json::from_str(data).is_ok_and(|value| schema.is_valid(&value)));
    let check = |pieces: &[Bytes]| {
        let mut checker = Checker::new(chat);
        pieces.iter().for_each(|piece| checker.feed(piece));
        black_box(checker.finish()).findings.len()
    };
    let usual: Contender<'_> = ("`sse-core` + `Value` + `jsonschema`", &|pieces| sse_core(pieces, validate));
    compare("full check: recordings", &inputs[0].1, &[("", &check), usual]);
}
