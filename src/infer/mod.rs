//! Drafting a dialect's file from captures. The draft has their names and none of their content.

mod excerpt;
mod guess;
mod kinds;
mod print;
mod stream;
mod words;

use serde_json::Value;

use crate::check::Checker;
use crate::dialect::Dialect;
use crate::model::Verdict;
use crate::wire::Wire;
use crate::wire::sse::DEFAULT_NAME;
use guess::Guess;
use kinds::Kind;
use stream::{Event, Stream};

/// The bytes of events that are held from the starts of all captures together, and again from their ends.
const ROOM: usize = 512 * 1024;

/// Why nothing can be drafted.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Unusable {
    /// The body at this place has no event.
    NoEvents(usize),
    MixedWires,
}

/// What the captures suggest.
struct Inferred<'a> {
    wire: Wire,
    tag: Option<String>,
    terminator: Option<String>,
    kinds: Vec<Kind<'a>>,
    guesses: Vec<Guess>,
    /// An event ends a turn that succeeds.
    has_ending: bool,
}

impl Inferred<'_> {
    fn has(&self, key: &str) -> bool {
        self.guesses.iter().any(|guess| guess.key == key)
    }
}

/// The text of a file that declares the dialect of `bodies` as `id`.
pub(crate) fn draft(id: &str, bodies: &[Vec<u8>]) -> Result<String, Unusable> {
    let likeness = bodies.first().and_then(|body| Dialect::detect(body).ok()).filter(|like| *like != Dialect::plain());
    if let Some(base) = likeness.filter(|base| bodies.iter().all(|body| is_sound_in(*base, body))) {
        return Ok(print::extension(id, base.id()));
    }
    let room = ROOM / bodies.len().max(1);
    let read = |(place, body): (usize, &Vec<u8>)| Stream::read(body, room).ok_or(Unusable::NoEvents(place));
    let mut streams = bodies.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
    let wire = streams.first().ok_or(Unusable::NoEvents(0))?.wire;
    if streams.iter().any(|stream| stream.wire != wire) {
        return Err(Unusable::MixedWires);
    }
    let terminator = take_terminator(&mut streams);
    Ok(print::file(id, &infer(&streams, wire, terminator), likeness.map(|like| like.id())))
}

/// Whether a body is made of JSON objects, so that a file could say what they mean.
pub(crate) fn has_json_events(body: &[u8]) -> bool {
    let is_object = |event: &&Event| event.at("").is_some_and(Value::is_object);
    Stream::read(body, ROOM).is_some_and(|stream| stream.events.iter().filter(is_object).count() > 1)
}

fn is_sound_in(dialect: Dialect, body: &[u8]) -> bool {
    let mut checker = Checker::new(dialect);
    checker.feed(body);
    checker.finish().verdict() != Verdict::Fail
}

/// Takes from the end of each stream a marker, such as `[DONE]`, that comes nowhere else.
fn take_terminator(streams: &mut [Stream]) -> Option<String> {
    let is_marker = |text: &&str| {
        let is_word = text.len() <= 32 && *text == text.trim() && !text.contains(['\n', '{']);
        let stands_out = text.starts_with(['[', '<', '_', '"']) || !text.contains(char::is_lowercase);
        is_word && stands_out && words::mentions(text, words::END)
    };
    let lasts = streams.iter().filter_map(|stream| stream.events.last()).filter(|last| last.name.is_none());
    let marker = lasts.filter_map(|last| last.text.as_deref()).find(is_marker)?.to_owned();
    for stream in streams {
        stream.events.pop_if(|last| last.text.as_ref() == Some(&marker));
    }
    Some(marker)
}

fn infer(streams: &[Stream], wire: Wire, terminator: Option<String>) -> Inferred<'_> {
    let samples = kinds::samples(streams);
    let tag = kinds::tag(&samples);
    let mut kinds = kinds::said(&samples, tag.as_deref());
    // Objects that say no kind are told apart by their members.
    let is_unsaid =
        |kind: &Kind<'_>| kind.name == DEFAULT_NAME && kind.values("").all(Value::is_object) && !kind.is_plain_text();
    if let [only] = &kinds[..]
        && is_unsaid(only)
    {
        kinds = kinds::by_member(&samples);
    }
    let mut guesses = guess::content(&kinds);
    guesses.extend(guess::first(&kinds, streams.len()));

    let mut ending = None;
    if terminator.is_none() {
        ending = guess::last(&kinds, &guesses);
        if ending.is_none() {
            // The last event may be one more delta, with a member that says that it is the last.
            let names: Vec<_> = kinds.iter().map(|kind| kind.name.clone()).collect();
            let is_flag = |kind: &Kind<'_>| words::mentions(&kind.name, words::END) && !names.contains(&kind.name);
            kinds.extend(kinds::by_member(&samples).into_iter().filter(is_flag));
            ending = guess::last(&kinds, &guesses);
        }
    }
    let has_ending = ending.is_some();
    guesses.extend(ending);
    Inferred { wire, tag, terminator, kinds, guesses, has_ending }
}
