//! Decompressing a body that has been copied whole, in any `Content-Encoding` that clients ask for.

use std::io::{self, BufRead, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

use super::gunzip::BodyError;
use crate::model::Head;

/// An empty last block and a checksum. A zstd decoder holds back its window until the frame ends.
const ZSTD_ENDING: &[u8] = &[1, 0, 0, 0, 0, 0, 0];
/// The first byte of an extension of Brotli that is no part of `br`, and may take a window of 1 GiB.
const LARGE_WINDOW: u8 = 0x11;

#[derive(Debug, thiserror::Error)]
pub(crate) enum CodingError {
    #[error(transparent)]
    Body(#[from] BodyError),
    #[error("its `Content-Encoding` is not one of gzip, deflate, br and zstd")]
    Unknown,
    #[error("the body is not what its `Content-Encoding` says")]
    Mislabelled,
}

/// A body, and the sizes of the pieces that it came in.
#[derive(Default)]
pub(crate) struct Pieces {
    pub(crate) bytes: Vec<u8>,
    pub(crate) sizes: Vec<usize>,
}

/// Hands out one piece at a time, so that what a decoder gives can be put down to a piece.
struct Source<'a> {
    piece: &'a [u8],
    rest: &'a [u8],
    sizes: &'a [usize],
    progress: &'a Progress,
}

#[derive(Default)]
struct Progress {
    pieces_begun: std::cell::Cell<usize>,
    has_run_out: std::cell::Cell<bool>,
}

impl BufRead for Source<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.piece.is_empty()
            && let Some(size) = self.sizes.split_off_first()
        {
            (self.piece, self.rest) = self.rest.split_at(*size);
            self.progress.pieces_begun.update(|begun| begun + 1);
        }
        self.progress.has_run_out.set(self.piece.is_empty());
        Ok(self.piece)
    }

    fn consume(&mut self, amount: usize) {
        self.piece = &self.piece[amount..];
    }
}

impl Read for Source<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}

/// What has been decoded so far.
struct Output<'a> {
    plain: Pieces,
    most: usize,
    progress: &'a Progress,
}

impl Output<'_> {
    /// Reads to the end. A body that is cut gives what it holds.
    fn fill(&mut self, mut decoder: impl Read) -> Result<(), CodingError> {
        let mut buffer = vec![0; 16 * 1024];
        loop {
            let amount = match decoder.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(amount) => amount,
                Err(_) => return self.progress.cut_or_mislabelled(),
            };
            self.plain.bytes.extend_from_slice(&buffer[..amount]);
            self.plain.sizes[self.progress.pieces_begun.get() - 1] += amount;
            if self.plain.bytes.len() > self.most {
                return Err(BodyError::TooLarge(self.most).into());
            }
        }
    }

    fn fill_from_zstd(&mut self, mut source: Source<'_>) -> Result<(), CodingError> {
        while source.fill_buf().is_ok_and(|left| !left.is_empty()) {
            match StreamingDecoder::new(source.by_ref().chain(ZSTD_ENDING)) {
                Ok(frame) => self.fill(frame)?,
                Err(_) => return self.progress.cut_or_mislabelled(),
            }
        }
        Ok(())
    }
}

impl Progress {
    fn cut_or_mislabelled(&self) -> Result<(), CodingError> {
        if self.has_run_out.get() { Ok(()) } else { Err(CodingError::Mislabelled) }
    }
}

/// The body without its coding, in as many pieces, and of `most` bytes at most.
pub(crate) fn decode(head: &Head, coded: Pieces, most: usize) -> Result<Pieces, CodingError> {
    let coding = Vec::from_iter(head.values("content-encoding")).join(",").trim().to_ascii_lowercase();
    let progress = Progress::default();
    let source = Source { piece: &[], rest: &coded.bytes, sizes: &coded.sizes, progress: &progress };
    let plain = Pieces { bytes: Vec::new(), sizes: vec![0; coded.sizes.len()] };
    let mut output = Output { plain, most, progress: &progress };
    match &*coding {
        // Clients take the body as it is under these, which some servers send.
        "" | "identity" | "none" | "utf-8" => return Ok(coded),
        "gzip" | "x-gzip" => output.fill(MultiGzDecoder::new(source))?,
        "deflate" if has_zlib_header(&coded.bytes) => output.fill(ZlibDecoder::new(source))?,
        "deflate" => output.fill(DeflateDecoder::new(source))?,
        "br" if coded.bytes.first() == Some(&LARGE_WINDOW) => return Err(CodingError::Mislabelled),
        "br" => output.fill(brotli_decompressor::Decompressor::new(source, 4096))?,
        "zstd" => output.fill_from_zstd(source)?,
        _ => return Err(CodingError::Unknown),
    }
    Ok(output.plain)
}

/// RFC 1950. Some servers leave it out, and clients put up with that.
fn has_zlib_header(body: &[u8]) -> bool {
    body.first_chunk()
        .is_some_and(|start: &[u8; 2]| start[0] & 0x0f == 8 && u16::from_be_bytes(*start).is_multiple_of(31))
}
