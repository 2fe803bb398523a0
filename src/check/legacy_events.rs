//! Takes the decoder's items through what all dialects share: framing, JSON, shape and the ending.

use crate::dialect::legacy::Reader;
use crate::dialect::legacy::{Turn, envelope};
use crate::json::{Json, ParseError, Tape};
use crate::model::{Failure, Limit, NamedEvent};
use crate::turn::grammar::{DONE, Naming};
use crate::wire::sse::{DEFAULT_NAME, Event, Item, Oddity, Position, rules as framing};

pub(crate) struct Events {
    pub(crate) turn: Turn,
    /// Events dispatched.
    pub(crate) count: u64,
    pub(crate) comments: u64,
    /// Comments that stood between the fields of an event.
    pub(crate) comments_inside: u64,
    /// The body ended inside an event.
    pub(super) unfinished: bool,
    /// `None` in the `sse` dialect, whose data is any text.
    reader: Option<Box<dyn Reader>>,
    tape: Tape,
    /// The data of the event that closed the turn.
    terminator: Option<String>,
    /// Where the last thing read was lost, if it was: that explains a missing ending.
    lost_at: Option<Position>,
}

impl Events {
    pub(super) fn new(turn: Turn) -> Self {
        Self {
            reader: turn.dialect.spec().legacy_reader.map(|new| new()),
            turn,
            count: 0,
            comments: 0,
            comments_inside: 0,
            unfinished: false,
            tape: Tape::default(),
            terminator: None,
            lost_at: None,
        }
    }

    pub(super) fn item(&mut self, item: Item<'_>) {
        match item {
            _ if self.turn.exceeded.is_some() => {}
            Item::Event(event) => {
                self.count += 1;
                self.event(&event);
                self.turn.place_in(&event);
            }
            Item::Unfinished(event) => {
                self.unfinished = true;
                self.unfinished_event(&event);
                self.turn.place_in(&event);
            }
            Item::Comment { inside_event, .. } => {
                self.comments += 1;
                self.comments_inside += u64::from(inside_event);
            }
            Item::Oddity { kind, at, text } => {
                self.oddity(kind, at, text);
                self.turn.place_at(at, Some(text));
            }
            Item::Retry(_) => {}
        }
    }

    fn oddity(&mut self, kind: Oddity, at: Position, text: &str) {
        let (rule, message) = match kind {
            Oddity::InvalidUtf8 => {
                let span = text.find(char::REPLACEMENT_CHARACTER).map(|start| start..start + 3);
                return self.turn.flag_span(&framing::UTF8_INVALID, span, format_args!("these bytes are not UTF-8"));
            }
            Oddity::IgnoredValue => (&framing::VALUE_IGNORED, "readers ignore this value"),
            Oddity::NameWithoutData => (&framing::NAME_WITHOUT_DATA, "this event has a name and no data"),
            // The rest of something that is already reported, such as JSON printed over several lines.
            _ if self.lost_at.is_some() => return,
            _ if self.reader.is_some() && is_payload(text) => {
                self.lose(at, Failure::UnexpectedChunk);
                (&envelope::PAYLOAD_OUTSIDE_DATA, "an error or an event stands outside any `data` field")
            }
            Oddity::UnknownField => (&framing::FIELD_UNKNOWN, "this field is not `data`, `event`, `id` or `retry`"),
            Oddity::StrayText => (&framing::STRAY_TEXT, "this line is not a field"),
        };
        self.turn.flag_event(rule, format_args!("{message}"));
    }

    fn lose(&mut self, at: Position, failure: Failure) {
        self.lost_at = Some(at);
        self.turn.give_up(failure);
    }

    fn event(&mut self, event: &Event<'_>) {
        let turn = &mut self.turn;
        let spec = turn.dialect.spec();
        let Some(reader) = &mut self.reader else {
            let weight = event.name.len() + event.data.len() + event.id.len();
            let id = || Some(event.id.to_owned());
            return turn.event(weight, || NamedEvent { id: id(), ..NamedEvent::new(event.name, event.data.into()) });
        };
        self.lost_at = None;
        let is_done = event.data.trim_ascii_end() == DONE && (event.name == DEFAULT_NAME || spec.id != "alia");
        if is_done && !spec.grammar.has_sentinel() {
            return turn.flag_event(&envelope::DONE_UNEXPECTED, format_args!("this dialect has no `[DONE]`"));
        }
        if let Some(terminator) = &self.terminator {
            return if terminator == event.data {
                turn.flag_event(&envelope::END_REPEATED, format_args!("the terminator comes again"));
            } else if !self.tape.parse(event.data, turn.limits.depth).is_ok_and(|json| reader.is_heartbeat(json)) {
                turn.flag_event(&envelope::EVENT_AFTER_END, format_args!("an event follows the terminator"));
            };
        }
        if is_done {
            turn.closed = true;
        } else {
            match self.tape.parse(event.data, turn.limits.depth) {
                Ok(json) => read(turn, reader.as_mut(), event.name, json),
                Err(ParseError::TooDeep) => turn.too_deep(),
                Err(ParseError::Syntax(at)) => {
                    let what = match event.data {
                        "" => "the data is empty".to_owned(),
                        _ => format!("the data stops being JSON at byte {at} of {}", event.data.len()),
                    };
                    turn.flag_span(&envelope::DATA_NOT_JSON, Some(at..at + 1), format_args!("{what}"));
                    return self.lose(event.at, Failure::MalformedJson);
                }
            }
        }
        if turn.closed {
            turn.charge(event.data.len());
            self.terminator = Some(event.data.to_owned());
        }
    }

    /// A whole last event that lacks only its blank line is read, so that one mistake gives one finding.
    fn unfinished_event(&mut self, event: &Event<'_>) {
        let spec = self.turn.dialect.spec();
        let whole = event.data == DONE || self.tape.parse(event.data, self.turn.limits.depth).is_ok();
        if self.reader.is_none() {
            self.turn.flag_event(
                spec.unterminated.unwrap_or(spec.wire.unterminated()),
                format_args!("the body ends before this event's final blank line"),
            );
        } else if whole {
            self.event(event);
            if self.is_over() {
                let message = format_args!("the last event is whole, and only its final blank line is missing");
                self.turn.flag_event(spec.unterminated.unwrap_or(spec.wire.unterminated()), message);
            }
        } else if self.is_over() {
            self.turn.flag_event(
                spec.unterminated.unwrap_or(spec.wire.unterminated()),
                format_args!("the body ends inside a further event"),
            );
        }
    }

    /// Whether the body may end here.
    pub(crate) fn is_over(&self) -> bool {
        let (turn, spec) = (&self.turn, self.turn.dialect.spec());
        turn.closed || (turn.failed() && spec.id != "alia") || (turn.finished && !spec.grammar.has_sentinel())
    }

    /// Judges the ending. If it is `explained`, by a reset for one, a missing ending is not reported as well.
    pub(super) fn end(mut self, at: Position, explained: bool) -> Turn {
        let over = self.is_over();
        let turn = &mut self.turn;
        let spec = turn.dialect.spec();
        if let Some(reader) = &mut self.reader {
            reader.end(turn);
        }
        if let Some(exceeded) = turn.exceeded {
            turn.give_up(Failure::Oversized);
            let own = spec.ceilings.filter(|own| {
                [(Limit::Event, own.event), (Limit::Stream, own.stream)].contains(&(exceeded.limit, exceeded.value))
            });
            if let Some(own) = own {
                turn.flag_event(own.rule, format_args!("{exceeded}"));
            }
        } else if !over && self.reader.is_some() {
            let answered = turn.finished || turn.failed();
            if !answered || spec.id == "alia" {
                turn.give_up(Failure::Truncated);
            }
            let place = if self.unfinished { "inside an event" } else { "between events" };
            match self.count {
                _ if explained || self.lost_at.is_some() => {}
                _ if answered => {
                    turn.flag_event(&envelope::DONE_MISSING, format_args!("the body ends without `[DONE]`"))
                }
                count => turn.flag_event(
                    &envelope::TRUNCATED,
                    format_args!("the body ends {place}, after {count} of them, before the turn has ended"),
                ),
            }
        }
        turn.place_at(at, None);
        self.turn
    }
}

/// Whether a line that readers drop was meant to reach them.
fn is_payload(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '\u{FEFF}']);
    let field = line.split_once(':').map_or("", |(field, _)| field.trim_end());
    line.starts_with('{') || line.starts_with("[{") || ["data", "error"].iter().any(|n| field.eq_ignore_ascii_case(n))
}

fn read(turn: &mut Turn, reader: &mut dyn Reader, name: &str, json: Json<'_>) {
    if !reader.admits(turn, name, json) {
        return;
    }
    let spec = turn.dialect.spec();
    let shape = turn.dialect.shape();
    shape.check(json, &mut |departure| {
        turn.damaged |= departure.rule().name.starts_with("member-");
        turn.flag_departure(departure.rule(), &departure);
    });
    match spec.grammar.naming {
        Naming::ByType => {
            let tag = json.tag();
            if name != tag && shape.knows(&tag) {
                let has = if name == DEFAULT_NAME { "no name" } else { "another name" };
                turn.flag_event(&envelope::NAME_MISMATCH, format_args!("an event of type `{tag}` has {has}"));
            }
        }
        Naming::Unnamed if name != DEFAULT_NAME && name != "error" => {
            turn.flag_event(&envelope::NAME_UNEXPECTED, format_args!("this event has a name"));
        }
        _ => {}
    }
    reader.event(turn, json);
}
