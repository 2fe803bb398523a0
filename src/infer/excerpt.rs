//! The events of a capture that are kept. Each is held as a tree, which is many times its size.

use std::collections::{HashMap, VecDeque};

use super::stream::Event;
use super::words;

/// How many events of one shape are kept from the middle, and how many shapes are told apart there.
const OF_EACH_SHAPE: usize = 3;
const MOST_SHAPES: usize = 200;
/// What an event weighs beside its data.
const OVERHEAD: usize = 8;

/// The start and the end of a stream, and a few events of each shape from between them.
pub(super) struct Excerpt {
    /// The bytes that the start may have, and the end too.
    room: usize,
    start: Vec<Event>,
    start_bytes: usize,
    middle: Vec<Event>,
    middle_bytes: usize,
    shapes: HashMap<Vec<String>, usize>,
    end: VecDeque<Event>,
    end_bytes: usize,
}

impl Excerpt {
    pub(super) fn new(room: usize) -> Self {
        Self {
            room,
            start: Vec::new(),
            start_bytes: 0,
            middle: Vec::new(),
            middle_bytes: 0,
            shapes: HashMap::new(),
            end: VecDeque::new(),
            end_bytes: 0,
        }
    }

    pub(super) fn add(&mut self, event: Event) {
        if self.start_bytes < self.room {
            self.start_bytes += weight(&event);
            return self.start.push(event);
        }
        // The last event stays, however large it is.
        while self.end_bytes > self.room
            && let Some(oldest) = self.end.pop_front()
        {
            self.end_bytes -= weight(&oldest);
            self.keep_if_rare(oldest);
        }
        self.end_bytes += weight(&event);
        self.end.push_back(event);
    }

    fn keep_if_rare(&mut self, event: Event) {
        if self.shapes.len() == MOST_SHAPES || self.middle_bytes > self.room {
            return;
        }
        let count = self.shapes.entry(shape(&event)).or_default();
        *count += 1;
        if *count <= OF_EACH_SHAPE {
            self.middle_bytes += weight(&event);
            self.middle.push(event);
        }
    }

    pub(super) fn into_events(self) -> Vec<Event> {
        self.start.into_iter().chain(self.middle).chain(self.end).collect()
    }
}

fn weight(event: &Event) -> usize {
    OVERHEAD + event.text.as_ref().map_or(0, String::len)
}

/// Its name, the names of its members, and the values of those that may be its tag.
fn shape(event: &Event) -> Vec<String> {
    let mut shape = Vec::from_iter(event.name.clone());
    for (name, value) in event.json.iter().filter_map(|json| json.as_object()).flatten() {
        shape.push(name.clone());
        shape.extend(value.as_str().filter(|_| words::rank(name, words::TAG).is_some()).map(str::to_owned));
    }
    shape
}
