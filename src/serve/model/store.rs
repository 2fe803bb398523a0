//! The turns that the scripted model keeps, where its vendor does.

use std::collections::VecDeque;
use std::sync::Mutex;

use serde_json::Value;

use super::locked;
use crate::conversation::{RecordedRequest, SocketId};
use crate::dialect::request::{Storage, StoredTurn};
use crate::json::extent::Extent;
use crate::model::request::RequestError;

/// Past either limit, the oldest turns are forgotten.
const MOST_TURNS: usize = 1000;
const MOST_BYTES: usize = 64 << 20;
/// About what a JSON value takes in memory, beyond its text.
const BYTES_OF_A_VALUE: usize = 100;

/// Several models may share one, as the models of a vendor do.
#[derive(Default)]
pub(crate) struct Store(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    answers: usize,
    turns: VecDeque<KeptTurn>,
}

struct KeptTurn {
    turn: StoredTurn,
    /// The one socket on which it is known, if it is not known to all.
    only_on: Option<SocketId>,
    /// Those of its response, where its vendor sends them again.
    events: Vec<Value>,
    bytes: usize,
}

fn storage_of(request: &RecordedRequest) -> Option<&'static Storage> {
    request.dialect.spec().api.model()?.storage.as_ref()
}

impl Store {
    pub(crate) fn clear(&self) {
        *locked(&self.0) = Contents::default();
    }

    /// What sets the ids of the next answer apart from all before it.
    pub(super) fn next_id_suffix(&self) -> String {
        let answers = &mut locked(&self.0).answers;
        *answers += 1;
        if *answers == 1 { String::new() } else { format!("t{answers}") }
    }

    /// Gives `request` the turns that it refers to.
    pub(crate) fn recall(&self, request: &mut RecordedRequest) -> Result<(), RequestError> {
        let Some(storage) = storage_of(request) else { return Ok(()) };
        let contents = locked(&self.0);
        let known = contents.turns.iter().filter(|kept| kept.only_on.is_none() || kept.only_on == request.socket);
        let body = request.json();
        let whole = (storage.recall)(&body, &Vec::from_iter(known.map(|kept| &kept.turn)))?;
        request.recalled = (whole != body).then_some(whole);
        Ok(())
    }

    /// Keeps the turn of `request` and the `events` that answer it.
    pub(super) fn keep(&self, request: &RecordedRequest, events: &[Value]) {
        let Some(turn) = storage_of(request).and_then(|storage| (storage.keep)(&request.whole(), events)) else {
            return;
        };
        if turn.is_transient && request.socket.is_none() {
            return;
        }
        let size = |text: String| text.len() + BYTES_OF_A_VALUE * Extent::of(text.as_bytes()).values;
        let events = if request.dialect.spec().api.resumption.is_some() { events.to_vec() } else { Vec::new() };
        let bytes = turn.history.iter().chain(&events).map(Value::to_string).map(size).sum();
        let turns = &mut locked(&self.0).turns;
        turns.push_back(KeptTurn { only_on: request.socket.filter(|_| turn.is_transient), turn, events, bytes });
        while turns.len() > MOST_TURNS || turns.iter().map(|kept| kept.bytes).sum::<usize>() > MOST_BYTES {
            turns.pop_front();
        }
    }

    /// The events of the response with this id, if they are kept.
    pub(super) fn events_of(&self, id: &str) -> Option<Vec<Value>> {
        let contents = locked(&self.0);
        let kept = contents.turns.iter().rfind(|kept| kept.turn.id == id && !kept.events.is_empty())?;
        Some(kept.events.clone())
    }

    /// Forgets the turn that `request` goes on from, if only its socket had that.
    pub(super) fn evict(&self, request: &RecordedRequest) {
        if let Some(api) = request.socket.and(request.dialect.spec().api.stored_turns) {
            let previous = request.json()[api.previous].take();
            locked(&self.0).turns.retain(|kept| kept.only_on != request.socket || previous != kept.turn.id);
        }
    }
}
