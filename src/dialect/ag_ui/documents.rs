//! The agent's state and its activities: documents that a snapshot sets and patches change.
//!
//! A document that no snapshot has set came with the request, so its patches are not judged. Nor are those of one that
//! is forgotten, because a patch failed or it grew too large, until its next snapshot.

use std::collections::BTreeMap;

use serde_json::Value;

use super::PATCH_MISFITS;
use super::patch::{self, Allowance, Refusal};
use crate::json::Json;
use crate::turn::Turn;

/// The effort that patches may take, for each byte that their events and the snapshots weigh.
const EFFORT_PER_BYTE: usize = 8;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    State,
    Activity(String),
}

#[derive(Default)]
pub(super) struct Documents {
    known: BTreeMap<Name, Document>,
    /// The sum of their weights.
    weight: usize,
    effort: usize,
}

struct Document {
    value: Value,
    /// No less than what it takes in memory, roughly.
    weight: usize,
}

impl Documents {
    pub(super) fn set(&mut self, turn: &Turn, name: Name, snapshot: Option<Json<'_>>) {
        self.take(&name);
        let Some(snapshot) = snapshot else { return };
        let name_bytes = if let Name::Activity(id) = &name { id.len() } else { 0 };
        let weight = snapshot.weight() + name_bytes + size_of::<Document>();
        self.earn(weight);
        if weight <= self.room(turn) {
            self.keep(name, Document { value: snapshot.to_value(), weight });
        }
    }

    pub(super) fn patch(&mut self, turn: &mut Turn, name: Name, operations: Option<Json<'_>>) {
        let (Some(mut document), Some(operations)) = (self.take(&name), operations) else { return };
        self.earn(operations.weight());
        let all_room = self.room(turn);
        let Some(room) = all_room.checked_sub(document.weight + operations.weight()) else { return };
        let depth = usize::try_from(turn.limits().depth).unwrap_or(usize::MAX);
        let mut allowance = Allowance { effort: self.effort, room, depth };
        for operation in operations.items() {
            let result = patch::apply(&mut document.value, operation, &mut allowance);
            self.effort = allowance.effort;
            match result {
                Ok(()) => {}
                Err(Refusal::Unjudged) => return,
                Err(Refusal::Misfit(why)) => {
                    return turn.flag(&PATCH_MISFITS, operation, format_args!("this operation {why}"));
                }
            }
        }
        document.weight = all_room - allowance.room;
        self.keep(name, document);
    }

    pub(super) fn forget_activities(&mut self) {
        let state = self.take(&Name::State);
        self.forget_all();
        if let Some(state) = state {
            self.keep(Name::State, state);
        }
    }

    pub(super) fn forget_all(&mut self) {
        self.known.clear();
        self.weight = 0;
    }

    /// Documents come and go, so they have a share of the content limit and are not counted against it for good.
    fn room(&self, turn: &Turn) -> usize {
        usize::try_from(turn.limits().content / 4).unwrap_or(usize::MAX).saturating_sub(self.weight)
    }

    fn earn(&mut self, weight: usize) {
        self.effort = self.effort.saturating_add(weight.saturating_mul(EFFORT_PER_BYTE));
    }

    fn take(&mut self, name: &Name) -> Option<Document> {
        self.known.remove(name).inspect(|document| self.weight -= document.weight)
    }

    fn keep(&mut self, name: Name, document: Document) {
        self.weight += document.weight;
        self.known.insert(name, document);
    }
}
