//! Formats that the kit knows and does not judge. Each is so like a dialect that it would be given that one's errors.

use std::fmt;

use crate::dialect::Dialect;
use crate::json::{Json, Kind, Tape};
use crate::model::Limits;
use crate::wire::{Incoming, Wire};

/// How many of a stream's first events are looked at.
const TELLING_EVENTS: usize = 8;
/// How much of a body is decoded before asking whether that many have come.
const STEP: usize = 1024;
/// How the types of Realtime's own events begin, those of the client too.
const REALTIME_TYPES: [&str; 3] = ["conversation.item.", "input_audio_buffer.", "output_audio_buffer."];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unjudged {
    /// A conversation with OpenAI's Realtime API. Many of its events are named as those of Responses.
    Realtime,
    /// The answer of `/v1/completions`. Its chunks have `choices`, as those of chat do.
    Completions,
}

/// What one event shows.
enum Sign {
    Of(Unjudged),
    /// It is of the dialect that the format is like.
    OfNeighbour,
}

impl Unjudged {
    /// The format of an exchange, from the `path` of its request and the data of its first `events`. Either may be
    /// absent. The events may be those of either side of a socket.
    ///
    /// A dialect's own endpoint is always judged, since there such events are the server's fault.
    pub(crate) fn of<'a>(path: Option<&str>, events: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        if path.and_then(Dialect::of_endpoint).is_some_and(|dialect| !dialect.spec().api.has_common_path) {
            return None;
        }
        let mut tape = Tape::default();
        let mut shown = None;
        for data in events.into_iter().take(TELLING_EVENTS) {
            match tape.parse(data, Limits::default().depth).ok().and_then(sign_in) {
                Some(Sign::OfNeighbour) => return None,
                Some(Sign::Of(format)) => shown = shown.or(Some(format)),
                None => {}
            }
        }
        shown.or_else(|| Self::at(path?))
    }

    /// The format of an HTTP body that starts so. `of_path` counts only for a body that is no stream, because
    /// applications have such paths too.
    pub(crate) fn of_body(start: &[u8], of_path: Option<Self>) -> Option<Self> {
        let wire = Wire::opened_by(start);
        let mut events = Vec::new();
        let mut decoder = wire.decoder(Limits::default());
        for piece in start.chunks(STEP) {
            // Past a limit, what was read still tells the format.
            let _ = decoder.feed(piece, |incoming| keep(&mut events, incoming));
            if events.len() >= TELLING_EVENTS {
                break;
            }
        }
        decoder.finish(|incoming| keep(&mut events, incoming));
        let is_stream = events.len() > usize::from(wire == Wire::Ndjson);
        Self::of(None, events.iter().map(String::as_str)).or(of_path.filter(|_| !is_stream))
    }

    fn at(path: &str) -> Option<Self> {
        let segments = Vec::from_iter(path.trim_end_matches('/').rsplit('/').take(3));
        match segments[..] {
            ["realtime", "v1" | "openai", ..] => Some(Self::Realtime),
            ["completions", "v1", ..] | ["completions", _, "engines" | "deployments"] => Some(Self::Completions),
            _ => None,
        }
    }
}

/// Why there is no verdict.
impl fmt::Display for Unjudged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Realtime => {
                "this is OpenAI's Realtime API, a format that the kit does not judge; if it is meant to be a dialect, \
                 give --dialect"
            }
            Self::Completions => {
                "this is the legacy Completions API (`/v1/completions`), which the kit does not judge unless it is \
                 given `--dialect openai-completions`"
            }
        })
    }
}

fn keep(events: &mut Vec<String>, incoming: Incoming<'_>) {
    if let Incoming::Message(message) | Incoming::Unfinished(message) = incoming {
        events.push(message.data().to_owned());
    }
}

fn sign_in(event: Json<'_>) -> Option<Sign> {
    match event.list("choices").next() {
        Some(choice) => sign_in_chunk(event, choice),
        None => sign_in_typed(event),
    }
}

/// Some chat servers call their chunks `text_completion`, and some put a `text` beside the `delta`.
fn sign_in_chunk(chunk: Json<'_>, choice: Json<'_>) -> Option<Sign> {
    let [delta, message, text] = choice.pick(["delta", "message", "text"]);
    if delta.or(message).is_some() || chunk.string("object").is_some_and(|object| object.starts_with("chat.")) {
        return Some(Sign::OfNeighbour);
    }
    text.filter(|text| text.kind() == Kind::String).map(|_| Sign::Of(Unjudged::Completions))
}

/// A type alone says little: applications have a `session.created`, and some Responses servers a `response.done`.
fn sign_in_typed(event: Json<'_>) -> Option<Sign> {
    let tag = event.tag();
    let [response, session, item, event_id, response_id, sequence] =
        event.pick(["response", "session", "item", "event_id", "response_id", "sequence_number"]);
    let objects = Vec::from_iter([response, session, item].into_iter().filter_map(|inner| inner?.string("object")));
    if objects.iter().any(|object| object == "response") || sequence.is_some() {
        return Some(Sign::OfNeighbour);
    }
    let is_realtime = objects.iter().any(|object| object.starts_with("realtime."))
        || REALTIME_TYPES.iter().any(|start| tag.starts_with(start))
        || (tag.starts_with("response.") && event_id.and(response_id).is_some());
    is_realtime.then_some(Sign::Of(Unjudged::Realtime))
}

#[cfg(test)]
mod tests {
    use super::Unjudged::{Completions, Realtime};
    use super::*;
    use crate::generate::corpus;

    #[test]
    fn a_path_names_the_format() {
        let paths = [
            ("/v1/realtime", Some(Realtime)),
            ("/openai/realtime/", Some(Realtime)),
            ("/proxy/v1/completions", Some(Completions)),
            ("/openai/deployments/m/completions", Some(Completions)),
            ("/openai/deployments/chat/completions", None),
            ("/v1/chat/completions", None),
            ("/v1/fim/completions", None),
            ("/app/realtime", None),
        ];
        for (path, format) in paths {
            assert_eq!(Unjudged::of(Some(path), []), format, "{path}");
        }
    }

    #[test]
    fn events_name_it_unless_one_is_of_its_neighbour() {
        let legacy = r#"{"object":"text_completion","choices":[{"text":"Hi"}]}"#;
        let events = [
            (legacy, Some(Completions)),
            (r#"{"object":"text_completion","choices":[{"delta":{"content":"Hi"}}]}"#, None),
            (r#"{"object":"chat.completion.chunk","choices":[{"text":"Hi"}]}"#, None),
            (r#"{"type":"session.created","session":{"object":"realtime.session"}}"#, Some(Realtime)),
            (r#"{"type":"response.output_text.delta","event_id":"e","response_id":"r"}"#, Some(Realtime)),
            (r#"{"type":"conversation.item.create","item":{}}"#, Some(Realtime)),
            (r#"{"type":"response.output_text.delta","response_id":"r"}"#, None),
            (r#"{"type":"session.created","properties":{}}"#, None),
            (r#"{"type":"response.done","response":{"object":"response"}}"#, None),
        ];
        for (event, format) in events {
            assert_eq!(Unjudged::of(None, [event]), format, "{event}");
        }
        assert_eq!(Unjudged::of(Some("/v1/chat/completions"), [legacy]), None);
        assert_eq!(Unjudged::of(Some("/v1/completions"), [legacy, events[1].0]), None);
    }

    #[test]
    fn no_case_of_a_dialect_is_taken_for_one() {
        for case in Dialect::all().flat_map(corpus) {
            assert_eq!(Unjudged::of_body(&case.body, None), None, "{}", case.id());
        }
    }
}
