//! Drafting a dialect's file from captures. The draft has their names and none of their content.

mod excerpt;
mod guess;
mod kinds;
mod meanings;
mod outline;
mod print;
mod prose;
mod stream;
mod words;

use serde_json::Value;

use crate::check::{Checked, Checker};
use crate::dialect::Dialect;
use crate::dialect::declared::Example;
use crate::model::{Severity, Verdict};
use crate::turn::rules::envelope::{START_MISSING, TRUNCATED};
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
    /// No event and no terminator was seen to end a turn that succeeds.
    ends_at_close: bool,
    /// Each event is a response of JSON-RPC.
    has_envelope: bool,
}

impl Inferred<'_> {
    fn has(&self, key: &str) -> bool {
        self.guesses.iter().any(|guess| guess.key == key)
    }

    fn cautions(&self) -> Vec<String> {
        let signs = [
            (self.ends_at_close, NO_ENDING),
            (!self.has("text") && !self.has("text_so_far"), NO_TEXT),
            (self.guesses.iter().any(|guess| guess.why == prose::MAY_BE_TOOL_OUTPUT), DOUBTFUL_TEXT),
        ];
        let mixed = prose::unexplained_member(&self.kinds, &self.guesses).map(|pointer| {
            format!(
                "the events that the draft reads as the answer differ in `{pointer}`; if some are a tool's output, \
                 leave them out with `when`"
            )
        });
        signs.into_iter().filter(|(shows, _)| *shows).map(|(_, caution)| caution.to_owned()).chain(mixed).collect()
    }
}

const NO_ENDING: &str = "no ending was found, so the draft takes the close of the body for one, and cannot see a cut; \
                         if a capture was itself cut, give a whole one";
const NO_TEXT: &str = "no text of an answer was found; what a tool gave was not taken for one";
const DOUBTFUL_TEXT: &str = "what the draft reads as the answer may be a tool's output; check its `text`";

/// A dialect's file, and what its user must check before trusting it.
pub(crate) struct Draft {
    pub(crate) text: String,
    pub(crate) cautions: Vec<String>,
}

/// A file that declares the dialect of `bodies` as `id`.
pub(crate) fn draft(id: &str, bodies: &[Vec<u8>]) -> Result<Draft, Unusable> {
    let likeness = bodies.first().and_then(|body| Dialect::detect(body).ok()).filter(|like| *like != Dialect::plain());
    if let Some(base) = likeness.filter(|base| bodies.iter().all(|body| is_sound_in(*base, body))) {
        return Ok(Draft { text: print::extension(id, base.id()), cautions: Vec::new() });
    }
    let room = ROOM / bodies.len().max(1);
    let has_prefixes = bodies.iter().any(|body| Wire::has_prefixed_lines(body));
    let read = |(place, body): (usize, &Vec<u8>)| {
        let short_one = || Stream::read_prefixed(body, room).filter(|_| has_prefixes);
        Stream::read(body, room).or_else(short_one).ok_or(Unusable::NoEvents(place))
    };
    let mut streams = bodies.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
    let wire = streams.first().ok_or(Unusable::NoEvents(0))?.wire;
    if streams.iter().any(|stream| stream.wire != wire) {
        return Err(Unusable::MixedWires);
    }
    let terminator = take_terminator(&mut streams);
    let inferred = infer(&streams, wire, terminator);
    Ok(Draft { text: print::file(id, &inferred, likeness.map(|like| like.id())), cautions: inferred.cautions() })
}

/// Whether a body is made of JSON objects or arrays, so that a file could say what they mean.
pub(crate) fn has_json_events(body: &[u8]) -> bool {
    let has_members = |event: &&Event| event.at("").is_some_and(|data| data.is_object() || data.is_array());
    Stream::read(body, ROOM).is_some_and(|stream| stream.events.iter().filter(has_members).count() > 1)
}

/// The example that reads `body`, which may be cut or have a fault.
pub(crate) fn example_for(body: &[u8]) -> Option<&'static Example> {
    let reads = |dialect: Dialect| {
        let mut checker = Checker::new(dialect);
        checker.feed(body);
        let Checked { transcript: turn, findings, .. } = checker.finish();
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error && !finding.is(&TRUNCATED));
        !turn.parts().is_empty() && errors.count() <= 1 && !findings.iter().any(|finding| finding.is(&START_MISSING))
    };
    Example::with_dialects().find(|(_, dialect)| reads(*dialect)).map(|(example, _)| example)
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
    kinds.extend(kinds::of_inner_tools(&kinds));
    let mut kinds = Vec::from_iter(kinds.into_iter().flat_map(meanings::divided));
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
    let ends_at_close = ending.is_none() && terminator.is_none();
    let has_envelope = samples.iter().all(|sample| sample.event.at("/jsonrpc").is_some());
    guesses.extend(ending);
    join_coinciding(&kinds, &mut guesses);
    Inferred { wire, tag, terminator, kinds, guesses, ends_at_close, has_envelope }
}

/// Where members tell kinds apart, several may be the very same events. Their guesses go to the one that ends the turn,
/// so that one event is generated with all of them.
fn join_coinciding(kinds: &[Kind<'_>], guesses: &mut [Guess]) {
    let endings = Vec::from_iter(guesses.iter().filter(|guess| guess.key == "ends").map(|guess| guess.kind));
    for ending in endings {
        for place in 0..guesses.len() {
            let Guess { kind, key, .. } = guesses[place];
            let is_taken = guesses.iter().any(|other| (other.kind, other.key) == (ending, key));
            if !is_taken && !key.starts_with("text") && kinds[kind].coincides_with(&kinds[ending]) {
                guesses[place].kind = ending;
            }
        }
    }
}
