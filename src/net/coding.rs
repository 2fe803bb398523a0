//! Decompressing a body as it comes, in any `Content-Encoding` that clients use.

use std::io::{self, Read, Write};
use std::ops::ControlFlow;

use brotli_decompressor::{BrotliDecompressStream, BrotliResult, BrotliState, StandardAlloc};
use flate2::write::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

/// Bytes of gzip or deflate that are taken at a time. They can grow about a thousandfold.
const STEP: usize = 512;
const BUFFER: usize = 16 * 1024;
/// An empty last block and a checksum, which make a zstd frame that was cut give up what it holds.
const ZSTD_ENDING: &[u8] = &[1, 0, 0, 0, 0, 0, 0];

type Brotli = BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>;

/// Takes the next decoded bytes, and says whether it wants more.
type Take<'a> = &'a mut dyn FnMut(&[u8]) -> ControlFlow<()>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum CodingError {
    #[error("past the `body` limit: more than {0} bytes in one response, after decompression")]
    TooLarge(usize),
    #[error("its `Content-Encoding` is not one of gzip, deflate, br and zstd")]
    Unknown,
    #[error("the body is not what its `Content-Encoding` says")]
    Mislabelled,
}

#[derive(Default)]
pub(crate) enum Decoder {
    #[default]
    Identity,
    Gzip(MultiGzDecoder<Vec<u8>>),
    /// `deflate`, until its first two bytes tell whether it has the header of zlib.
    DeflateStart(Vec<u8>),
    Zlib(ZlibDecoder<Vec<u8>>),
    Deflate(DeflateDecoder<Vec<u8>>),
    Brotli(Box<Brotli>),
    /// The decoder of zstd holds its window back until a frame ends, so the body waits here, up to `most` bytes.
    Zstd {
        coded: Vec<u8>,
        most: usize,
    },
}

impl Decoder {
    /// The decoder for a message with these values of `Content-Encoding`, which may hold `most` bytes.
    pub(crate) fn new(codings: impl Iterator<Item = impl AsRef<str>>, most: usize) -> Result<Self, CodingError> {
        let coding = Vec::from_iter(codings.map(|coding| coding.as_ref().trim().to_ascii_lowercase())).join(",");
        Ok(match &*coding {
            // Clients take the body as it is under these, which some servers send.
            "" | "identity" | "none" | "utf-8" => Self::Identity,
            "gzip" | "x-gzip" => Self::Gzip(MultiGzDecoder::new(Vec::new())),
            "deflate" => Self::DeflateStart(Vec::new()),
            "br" => {
                let [bytes, words, codes] = [StandardAlloc::default(); 3];
                // Only the strict one refuses the extension that may take a window of 1 GiB.
                Self::Brotli(Box::new(Brotli::new_strict(bytes, words, codes)))
            }
            "zstd" => Self::Zstd { coded: Vec::new(), most },
            _ => return Err(CodingError::Unknown),
        })
    }

    /// A body that is all at hand, decoded to `most` bytes at most.
    pub(crate) fn decode(mut self, coded: &[u8], most: usize) -> Result<Vec<u8>, CodingError> {
        let mut plain = Vec::new();
        let mut take = |bytes: &[u8]| append(&mut plain, bytes, most);
        self.push(coded, &mut take)?;
        self.finish(&mut take)?;
        if plain.len() > most { Err(CodingError::TooLarge(most)) } else { Ok(plain) }
    }

    pub(crate) fn push(&mut self, piece: &[u8], take: Take<'_>) -> Result<(), CodingError> {
        match self {
            Self::Identity => {
                let _ = take(piece);
                Ok(())
            }
            Self::Gzip(decoder) => inflate(decoder, MultiGzDecoder::get_mut, piece, take),
            Self::Zlib(decoder) => inflate(decoder, ZlibDecoder::get_mut, piece, take),
            Self::Deflate(decoder) => inflate(decoder, DeflateDecoder::get_mut, piece, take),
            Self::DeflateStart(start) => {
                start.extend_from_slice(piece);
                let Some(first) = start.first_chunk().copied() else { return Ok(()) };
                let start = std::mem::take(start);
                *self = if is_zlib_header(first) {
                    Self::Zlib(ZlibDecoder::new(Vec::new()))
                } else {
                    Self::Deflate(DeflateDecoder::new(Vec::new()))
                };
                self.push(&start, take)
            }
            Self::Brotli(state) => unbrotli(state, piece, take),
            Self::Zstd { coded, most } if coded.len() + piece.len() > *most => Err(CodingError::TooLarge(*most)),
            Self::Zstd { coded, .. } => {
                coded.extend_from_slice(piece);
                Ok(())
            }
        }
    }

    /// Hands on what was held back. A body that is cut gives what it holds.
    pub(crate) fn finish(&mut self, take: Take<'_>) -> Result<(), CodingError> {
        match std::mem::take(self) {
            Self::Zstd { coded, .. } => unzstd(&coded, take),
            _ => Ok(()),
        }
    }
}

/// Adds `bytes` to `body`, and wants no more once that is longer than `most`.
pub(crate) fn append(body: &mut Vec<u8>, bytes: &[u8], most: usize) -> ControlFlow<()> {
    body.extend_from_slice(bytes);
    if body.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// RFC 1950. Some servers leave it out, and clients put up with that.
fn is_zlib_header(start: [u8; 2]) -> bool {
    start[0] & 0x0f == 8 && u16::from_be_bytes(start).is_multiple_of(31)
}

fn inflate<W: Write>(
    decoder: &mut W,
    output: fn(&mut W) -> &mut Vec<u8>,
    piece: &[u8],
    take: Take<'_>,
) -> Result<(), CodingError> {
    for step in piece.chunks(STEP) {
        decoder.write_all(step).and_then(|()| decoder.flush()).map_err(|_| CodingError::Mislabelled)?;
        if take(&std::mem::take(output(decoder))).is_break() {
            break;
        }
    }
    Ok(())
}

fn unbrotli(state: &mut Brotli, piece: &[u8], take: Take<'_>) -> Result<(), CodingError> {
    let mut buffer = vec![0; BUFFER];
    let (mut unread, mut read) = (piece.len(), 0);
    loop {
        let (mut room, mut written, mut total) = (buffer.len(), 0, 0);
        let result = BrotliDecompressStream(
            &mut unread,
            &mut read,
            piece,
            &mut room,
            &mut written,
            &mut buffer,
            &mut total,
            state,
        );
        let wants_more = take(&buffer[..written]).is_continue();
        match result {
            BrotliResult::ResultFailure => return Err(CodingError::Mislabelled),
            // It may ask for input while it still has output.
            _ if wants_more && written == buffer.len() => {}
            _ => return Ok(()),
        }
    }
}

fn unzstd(mut coded: &[u8], take: Take<'_>) -> Result<(), CodingError> {
    let mut buffer = vec![0; BUFFER];
    let mut read_frame = |coded: &mut &[u8]| -> io::Result<ControlFlow<()>> {
        let mut frame = StreamingDecoder::new(coded.chain(ZSTD_ENDING)).map_err(io::Error::other)?;
        loop {
            match frame.read(&mut buffer)? {
                0 => return Ok(ControlFlow::Continue(())),
                amount if take(&buffer[..amount]).is_break() => return Ok(ControlFlow::Break(())),
                _ => {}
            }
        }
    };
    while !coded.is_empty() {
        match read_frame(&mut coded) {
            Ok(ControlFlow::Continue(())) => {}
            Err(_) if !coded.is_empty() => return Err(CodingError::Mislabelled),
            Ok(ControlFlow::Break(())) | Err(_) => break,
        }
    }
    Ok(())
}
