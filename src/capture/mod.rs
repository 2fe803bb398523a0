//! Captures as people save them: a raw body, the output of curl, a HAR, a cassette, or a paste.

mod cassette;
mod har;
mod heads;
mod paste;
mod request;
pub(crate) mod socket;
mod yaml;

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::dialect::Dialect;
use crate::model::{Ending, Finding, Head};
use crate::wire::Wire;
pub use paste::Lines;
use paste::{Guessing, Unwrapped};
#[cfg(feature = "cli")]
pub(crate) use request::Expectation;
pub use request::Request;

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// The most bytes of a paste or a cassette, which are read whole.
const MOST_TEXT: u64 = 16 << 20;

/// How much of a file's start shows whether it is a HAR.
const HAR_OPENING: u64 = 512;
/// How much of a file's start shows what it is.
const SAMPLE: usize = 64 * 1024;
/// How much is read at a time.
const PIECE: usize = 64 * 1024;

/// What a saved file holds.
pub struct Capture<'a> {
    /// Its responses, with nothing taken off that a server may have sent.
    pub responses: Vec<Response<'a>>,
    /// Its other reading, if it may as well be a damaged copy.
    pub doubt: Option<Doubt<'a>>,
}

/// A capture as it reads if it is a paste.
pub struct Doubt<'a> {
    /// What would have happened to it, in words.
    pub damage: String,
    /// Its responses, with that undone.
    pub responses: Vec<Response<'a>>,
}

/// One response in a capture.
#[derive(Default)]
pub struct Response<'a> {
    /// Its place in a capture that holds several streams, from 1.
    pub entry: Option<usize>,
    /// Its place among the turns of a WebSocket, from 1.
    pub turn: Option<usize>,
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
    /// If it is a turn on a WebSocket, what is wrong with its messages as such.
    pub on_socket: Option<Vec<Finding>>,
}

/// The body of a response, or why a capture has none.
pub enum Body<'a> {
    /// Its bytes.
    Saved(Box<dyn BufRead + 'a>),
    /// There was one, and the recorder left it out or damaged it. The text says which, and what to do.
    NotSaved(String),
    /// No stream came, for this reason, which may as well lie with the client.
    NeverCame(String),
}

impl Body<'_> {
    fn of(bytes: Vec<u8>) -> Self {
        Self::Saved(Box::new(Cursor::new(bytes)))
    }

    /// What stands for a body that a recording lacks. A refusal can be judged by its status alone.
    fn missing(why: String, head: &Head, is_stream: bool) -> Self {
        match (head.is_success(), is_stream) {
            (false, _) => Self::default(),
            (true, true) => Self::NotSaved(why),
            (true, false) => Self::NeverCame("the answer is no stream, and its body cannot be read".to_owned()),
        }
    }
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
    /// They come from a pipe, and are the server's unless they show that they are not.
    Pipe,
    /// They are in a file, which a program or a person may have saved.
    File,
    /// They have been through a terminal, a log or a clipboard.
    Paste,
}

impl Response<'_> {
    fn at(self, entry: usize) -> Self {
        Self { entry: Some(entry), ..self }
    }
}

/// What the start of a file shows it to be.
pub enum Likeness {
    /// A HAR or a cassette.
    Recording,
    /// Text with the events of a stream in it.
    Stream,
    /// Neither.
    None,
}

impl Likeness {
    /// Reads the start of a file.
    ///
    /// # Errors
    /// When reading fails.
    pub fn of(saved: impl Read) -> io::Result<Self> {
        let mut start = Vec::new();
        as_utf8(saved)?.take(SAMPLE as u64).read_to_end(&mut start)?;
        Ok(if har::is_opened_by(text_of(&start)) || cassette::is_opened_by(&start) {
            Self::Recording
        } else if Unwrapped::of(&start, Guessing::Yes, None).is_ok_and(|reading| reading.has_json_events()) {
            Self::Stream
        } else {
            Self::None
        })
    }
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

fn starts_with_event(body: &[u8]) -> bool {
    body.starts_with(b"data: ") || body.starts_with(b"event: ")
}

fn unsupported(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, message)
}

/// UTF-16 becomes UTF-8. UTF-8 is left as it is, BOM and bad bytes too, because those are judged.
fn as_utf8<'a>(saved: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut saved = BufReader::with_capacity(PIECE, saved);
    let may_be_utf16 = matches!(saved.fill_buf()?, [0xFE | 0xFF, ..]);
    if !may_be_utf16 {
        return Ok(Box::new(saved));
    }
    Ok(Box::new(BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(saved))))
}

/// `start` from its first character that says something.
fn text_of(start: &[u8]) -> &[u8] {
    start.strip_prefix(BOM).unwrap_or(start).trim_ascii_start()
}

/// Finds the responses in a capture. An exact body is read as it is used, so it may be of any size.
///
/// # Errors
/// When reading fails, or the capture starts as a known form and does not go on as one. A form that is known and is not
/// read has the kind `Unsupported`.
pub fn open<'a>(saved: impl Read + 'a, source: Source, dialect: Option<Dialect>) -> io::Result<Capture<'a>> {
    let mut rest = as_utf8(saved)?;
    let mut start = Vec::new();
    rest.by_ref().take(HAR_OPENING).read_to_end(&mut start)?;
    if har::is_opened_by(text_of(&start)) {
        return har::responses(Cursor::new(text_of(&start).to_vec()).chain(rest)).map(Capture::of);
    }
    if source == Source::Paste || (source != Source::Exact && !has_own_prefixes(&start, dialect)) {
        rest.by_ref().take(MOST_TEXT).read_to_end(&mut start)?;
        let is_whole = (start.len() as u64) < MOST_TEXT;
        if is_whole && cassette::is_opened_by(&start) {
            return cassette::responses(&String::from_utf8_lossy(start.strip_prefix(BOM).unwrap_or(&start)))
                .map(Capture::of);
        }
        if is_whole && memchr::memchr_iter(b'\n', &start).count() <= paste::MOST_LINES {
            return unwrapped(start, source, dialect);
        }
        refuse_if_wrapped(&start, source, dialect)?;
    }
    Ok(Capture::of(vec![as_saved(start, rest)?]))
}

/// Whether the prefix on each line is the format's, and not a log's. A log of JSON lines has no bare string after one.
fn has_own_prefixes(start: &[u8], dialect: Option<Dialect>) -> bool {
    let has_a_string = || Wire::Prefixed.events(start).iter().any(serde_json::Value::is_string);
    Wire::has_prefixed_lines(start) && dialect.map_or_else(has_a_string, |given| given.spec().wire == Wire::Prefixed)
}

impl<'a> Capture<'a> {
    fn of(mut responses: Vec<Response<'a>>) -> Self {
        if let [only] = &mut responses[..] {
            only.entry = None;
        }
        Self { responses, doubt: None }
    }
}

/// A body byte for byte, after its head if it has one.
fn as_saved<'a>(start: Vec<u8>, rest: impl BufRead + 'a) -> io::Result<Response<'a>> {
    let has_head = text_of(&start).starts_with(b"HTTP/");
    let before_head = if has_head { start.len() - text_of(&start).len() } else { 0 };
    let mut saved = Cursor::new(start).chain(rest);
    saved.consume(before_head);
    let (head, read_ahead) =
        if has_head { heads::last(&mut saved).map(|(head, ahead)| (Some(head), ahead))? } else { (None, Vec::new()) };
    let body = if head.as_ref().is_some_and(|head| is_compressed(head, &read_ahead)) {
        Body::NotSaved("its body is still compressed; save it with `curl --compressed`".to_owned())
    } else {
        Body::Saved(Box::new(Cursor::new(read_ahead).chain(saved)))
    };
    Ok(Response { head, body, ..Response::default() })
}

/// curl keeps the header when it decodes a body, which then starts as text does, or with the NUL of a binary frame.
fn is_compressed(head: &Head, start: &[u8]) -> bool {
    let is_text = str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    head.values("content-encoding").next().is_some() && !is_text && !start.starts_with(&[0])
}

fn unwrapped<'a>(saved: Vec<u8>, source: Source, dialect: Option<Dialect>) -> io::Result<Capture<'a>> {
    let repaired = Unwrapped::of(&saved, Guessing::Yes, dialect)?;
    let (plain, doubt) = match repaired.guesses() {
        Some(_) if source == Source::Paste => return Ok(Capture::of(repaired.into_responses())),
        Some(damage) => {
            let doubt = Doubt { damage, responses: repaired.into_responses() };
            (Unwrapped::of(&saved, Guessing::No, dialect)?, Some(doubt))
        }
        None => (repaired, None),
    };
    let responses = if plain.is_surely_a_paste() {
        plain.into_responses()
    } else {
        let request = Request { lines: plain.other_lines, ..Request::default() };
        vec![Response { request, ..as_saved(saved, io::empty())? }]
    };
    Ok(Capture { doubt, ..Capture::of(responses) })
}

/// A text that is too long to unwrap is judged as it is, if its start is that of a plain body.
fn refuse_if_wrapped(start: &[u8], source: Source, dialect: Option<Dialect>) -> io::Result<()> {
    let sample = &start[..memchr::memrchr(b'\n', &start[..SAMPLE]).unwrap_or(0)];
    let reading = Unwrapped::of(sample, Guessing::Yes, dialect)?;
    let is_other_text =
        reading.is_empty() && !sample.contains(&0) && !matches!(text_of(sample), [] | [b':' | b'{', ..]);
    let is_in_doubt = source != Source::Pipe && (is_other_text || reading.guesses_before_the_end());
    if cassette::is_opened_by(sample) || reading.is_surely_a_paste() || is_in_doubt {
        return Err(unsupported(format!(
            "it is no plain body, and a paste, a log or a cassette may have {} MiB and {} lines; \
             cut it down, or save the raw body as .sse",
            MOST_TEXT >> 20,
            paste::MOST_LINES
        )));
    }
    Ok(())
}
