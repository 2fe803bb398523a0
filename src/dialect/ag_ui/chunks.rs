//! `…_CHUNK` events, each of which stands for a start, a delta and an end, as need be.
//!
//! Each agent has one lane, which holds what its latest chunk was about. A chunk about something else ends that, and so
//! do most of the agent's other events.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::owners::{Agent, agent_of};
use super::streams::{Kind, Stream, Streams};
use super::{CHUNK_DIFFERS, OWNER_DIFFERS};
use crate::json::Json;
use crate::turn::Turn;
use crate::turn::op::Closing;
use crate::turn::rules::blocks::NOT_STARTED;
use crate::turn::rules::envelope::MEMBER_MISSING;

/// Each lane has an open block, so the limit on those bounds a search of them.
#[derive(Default)]
pub(super) struct Lanes(BTreeMap<Agent, Lane>);

struct Lane {
    stream: Stream<'static>,
    settled: Vec<Settled>,
}

/// A member that the first chunk settles. Later ones may repeat it.
struct Settled {
    member: &'static str,
    value: Option<String>,
}

impl Lanes {
    pub(super) fn chunk(&mut self, turn: &mut Turn, streams: &mut Streams, kind: Kind, event: Json<'_>) {
        let id = event.string(kind.id_member());
        let continued = self.continued(turn, kind, id.as_deref(), event);
        if let Some(lane) = continued {
            lane.check(turn, event);
            return lane.feed(turn, streams, event);
        }
        let agent = agent_of(event);
        self.close(turn, streams, &agent);
        if !turn.follows_loss() {
            check_first(turn, kind, event);
        }
        let lane = Lane::new(kind, id.unwrap_or_default().into_owned(), event);
        streams.start(turn, &lane.stream, event, Closing::Optional);
        lane.feed(turn, streams, event);
        if turn.charge(lane.weight() + agent.as_ref().map_or(0, String::len)) {
            self.0.insert(agent, lane);
        }
    }

    /// The lane that a chunk goes on in, if it starts nothing.
    fn continued(&self, turn: &mut Turn, kind: Kind, id: Option<&str>, event: Json<'_>) -> Option<&Lane> {
        let fits = |lane: &Lane| lane.stream.kind == kind && id.is_none_or(|id| lane.stream.id == id);
        let agent = agent_of(event);
        let own = self.0.get(&agent).filter(|lane| fits(lane));
        if own.is_some() || (agent.is_some() && id.is_none()) {
            return own;
        }
        let mut others = self.0.values().filter(|lane| fits(lane));
        let other = others.next()?;
        if agent.is_some() {
            turn.flag_event(&OWNER_DIFFERS, format_args!("another agent's chunks have this id"));
        } else if others.next().is_some() {
            turn.flag_event(
                &OWNER_DIFFERS,
                format_args!("this chunk could belong to several subagents, and names none"),
            );
        }
        Some(other)
    }

    pub(super) fn close(&mut self, turn: &mut Turn, streams: &mut Streams, agent: &Agent) {
        if let Some(lane) = self.0.remove(agent) {
            streams.release(turn, &lane.stream);
        }
    }

    pub(super) fn close_all(&mut self, turn: &mut Turn, streams: &mut Streams) {
        for lane in std::mem::take(&mut self.0).into_values() {
            streams.release(turn, &lane.stream);
        }
    }
}

fn check_first(turn: &mut Turn, kind: Kind, event: Json<'_>) {
    if event.get(kind.id_member()).is_none() {
        turn.flag_event(&NOT_STARTED, format_args!("this chunk continues nothing, and has no `{}`", kind.id_member()));
    } else if kind == Kind::Call && event.get("toolCallName").is_none() {
        turn.flag_event(&MEMBER_MISSING, format_args!("`toolCallName` is missing from a chunk that starts a call"));
    }
}

impl Lane {
    fn new(kind: Kind, id: String, event: Json<'_>) -> Self {
        let settle = |member, default: Option<&str>| Settled {
            member,
            value: event.string(member).as_deref().or(default).map(str::to_owned),
        };
        let settled = match kind {
            Kind::Text => vec![settle("role", Some("assistant")), settle("name", None)],
            Kind::Call => vec![settle("toolCallName", None), settle("parentMessageId", None)],
            Kind::Reasoning | Kind::Span => Vec::new(),
        };
        Self { stream: Stream { kind, id: Cow::Owned(id) }, settled }
    }

    fn weight(&self) -> usize {
        self.stream.id.len() + self.settled.iter().flat_map(|settled| &settled.value).map(String::len).sum::<usize>()
    }

    fn check(&self, turn: &mut Turn, event: Json<'_>) {
        for Settled { member, value } in &self.settled {
            if let Some(at) =
                event.get(member).filter(|at| at.as_str().is_some_and(|now| Some(&*now) != value.as_deref()))
            {
                turn.flag(&CHUNK_DIFFERS, at, format_args!("`{member}` is not that of the first chunk"));
            }
        }
    }

    fn feed(&self, turn: &mut Turn, streams: &mut Streams, event: Json<'_>) {
        // A chunk need not repeat its id, so a long one would be hashed again for a few bytes of input.
        const FREE_ID_BYTES: usize = 256;
        if event.get("delta").is_some() && turn.charge(self.stream.id.len().saturating_sub(FREE_ID_BYTES)) {
            streams.delta(turn, &self.stream, event);
        }
    }
}
