//! Captures as people save them: a raw body, the output of curl, a HAR, a cassette, or a paste.

mod cassette;
mod har;
mod heads;
mod paste;
mod request;
mod yaml;

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::dialect::Dialect;
use crate::model::{Ending, Head};
pub use paste::Lines;
pub(crate) use request::Expectation;
pub use request::Request;

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// The most bytes of a paste or a cassette, which are read whole.
const MOST_TEXT: u64 = 16 << 20;

/// One response in a capture.
#[derive(Default)]
pub struct Response<'a> {
    /// Its place in a capture that holds several streams, from 1.
    pub entry: Option<usize>,
    /// Its status and headers, if the capture has them.
    pub head: Option<Head>,
    /// Its request, as far as the capture has it.
    pub request: Request,
    /// Its body.
    pub body: Body<'a>,
    /// [`Ending::Reset`] if the capture says that the transfer broke, and [`Ending::Hold`] if the client left.
    pub ending: Ending,
    /// What was done, or could have been, to get the body from the capture.
    pub unwrapped: Option<String>,
    /// Where the lines of an unwrapped body are in the capture.
    pub lines: Lines,
}

/// The body of a response, or why a capture has none.
pub enum Body<'a> {
    /// Its bytes.
    Saved(Box<dyn Read + 'a>),
    /// There was one, and the recorder left it out or damaged it. The text says which, and what to do.
    NotSaved(String),
    /// No response came, for this reason, which may as well lie with the client.
    NeverCame(String),
}

impl Default for Body<'_> {
    fn default() -> Self {
        Self::Saved(Box::new(io::empty()))
    }
}

/// How far the bytes of a capture can be trusted to be the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// They are the server's.
    Exact,
    /// They may come straight from a server, so only what no server sends is unwrapped.
    Pipe,
    /// They may have been through a terminal, a log or a clipboard.
    Paste,
}

impl<'a> Response<'a> {
    fn of(body: Vec<u8>) -> Self {
        Self::reading(Cursor::new(body))
    }

    fn reading(body: impl Read + 'a) -> Self {
        Self { body: Body::Saved(Box::new(body)), ..Self::default() }
    }

    fn at(self, entry: usize) -> Self {
        Self { entry: Some(entry), ..self }
    }
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

fn starts_with_event(body: &[u8]) -> bool {
    body.starts_with(b"data: ") || body.starts_with(b"event: ")
}

/// Finds the responses in a capture. An exact body is read as it is used, so it may be of any size.
///
/// # Errors
/// When reading fails, or the capture starts as a known form and does not go on as one. A form that is known and is not
/// read has the kind `Unsupported`.
pub fn open<'a>(saved: impl Read + 'a, source: Source, dialect: Option<Dialect>) -> io::Result<Vec<Response<'a>>> {
    // UTF-16 becomes UTF-8. UTF-8 is left as it is, BOM and bad bytes too, because those are judged.
    let mut rest = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(saved));
    let mut start = Vec::new();
    rest.by_ref().take(64).read_to_end(&mut start)?;
    let text = start.strip_prefix(BOM).unwrap_or(&start).trim_ascii_start().to_vec();
    let mut responses = if har::is_opened_by(&text) {
        har::responses(Cursor::new(text).chain(rest))?
    } else if text.starts_with(b"HTTP/") {
        let mut rest = Cursor::new(text).chain(rest);
        let (head, read_ahead) = heads::last(&mut rest)?;
        vec![Response { head: Some(head), ..Response::reading(Cursor::new(read_ahead).chain(rest)) }]
    } else if source == Source::Exact {
        vec![Response::reading(Cursor::new(start).chain(rest))]
    } else {
        rest.by_ref().take(MOST_TEXT).read_to_end(&mut start)?;
        if start.len() as u64 >= MOST_TEXT {
            too_long_to_unwrap(start, rest, source, dialect)?
        } else {
            unwrapped(start, source, dialect)?
        }
    };
    if let [only] = &mut responses[..] {
        only.entry = None;
    }
    Ok(responses)
}

fn unwrapped<'a>(saved: Vec<u8>, source: Source, dialect: Option<Dialect>) -> io::Result<Vec<Response<'a>>> {
    let text = String::from_utf8_lossy(saved.strip_prefix(BOM).unwrap_or(&saved));
    if cassette::is_one(&text) {
        return cassette::responses(&text);
    }
    let pastes = paste::unwrap(&text, dialect)?;
    let is_in_doubt = source == Source::Pipe && pastes.iter().all(paste::Paste::could_be_a_servers);
    Ok(match pastes.first() {
        None => vec![Response::of(saved)],
        Some(paste) if is_in_doubt => {
            let hint =
                format!("a pipe is judged as it is; if this is a paste with {}, give --paste", paste.wrappings());
            vec![Response { unwrapped: Some(hint), ..Response::of(saved) }]
        }
        Some(_) => pastes.into_iter().zip(1..).map(|(paste, number)| paste.into_response().at(number)).collect(),
    })
}

/// A body of any size is judged as it is, unless its start shows that it would have to be unwrapped.
fn too_long_to_unwrap<'a>(
    start: Vec<u8>,
    rest: impl Read + 'a,
    source: Source,
    dialect: Option<Dialect>,
) -> io::Result<Vec<Response<'a>>> {
    let sample = String::from_utf8_lossy(&start[..64 * 1024]);
    let whole_lines = sample.rsplit_once('\n').map_or("", |(whole, _)| whole);
    let is_wrapped = |paste: &paste::Paste| source == Source::Paste || !paste.could_be_a_servers();
    if cassette::is_one(whole_lines) || paste::unwrap(whole_lines, dialect)?.iter().any(is_wrapped) {
        let limit = MOST_TEXT >> 20;
        let message = format!("a paste or a cassette may have {limit} MiB; cut it down, or save the raw body as .sse");
        return Err(io::Error::new(io::ErrorKind::Unsupported, message));
    }
    Ok(vec![Response::reading(Cursor::new(start).chain(rest))])
}
