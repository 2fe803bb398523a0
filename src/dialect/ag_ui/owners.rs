//! Which agent each message, call and activity belongs to. An event may leave its subagent out, but not name another.

use std::collections::HashMap;

use super::OWNER_DIFFERS;
use crate::json::Json;
use crate::turn::Turn;

/// A subagent by its id, or with `None` the agent that the run is for.
pub(super) type Agent = Option<String>;

pub(super) fn agent_of(event: Json<'_>) -> Agent {
    event.string("subagentRunId").map(String::from)
}

/// The kinds of thing that have an owner. Each has ids of its own.
#[derive(Clone, Copy)]
pub(super) enum Entity {
    Message,
    Reasoning,
    Call,
    Activity,
}

#[derive(Default)]
pub(super) struct Owners {
    messages: HashMap<String, Agent>,
    reasoning: HashMap<String, Agent>,
    calls: HashMap<String, Agent>,
    activities: HashMap<String, Agent>,
}

impl Owners {
    fn of(&mut self, entity: Entity) -> &mut HashMap<String, Agent> {
        match entity {
            Entity::Message => &mut self.messages,
            Entity::Reasoning => &mut self.reasoning,
            Entity::Call => &mut self.calls,
            Entity::Activity => &mut self.activities,
        }
    }

    pub(super) fn knows(&mut self, entity: Entity, id: &str) -> bool {
        self.of(entity).contains_key(id)
    }

    /// Gives it to `agent`, whoever had it.
    pub(super) fn assign(&mut self, turn: &mut Turn, entity: Entity, id: &str, agent: &Agent) {
        let owners = self.of(entity);
        let weight = id.len() + agent.as_ref().map_or(0, String::len) + 2 * size_of::<String>();
        if owners.get(id) != Some(agent) && turn.charge(weight) {
            owners.insert(id.to_owned(), agent.clone());
        }
    }

    /// Reports an event that names a subagent other than the owner.
    pub(super) fn check(&mut self, turn: &mut Turn, entity: Entity, id: &str, event: Json<'_>) {
        let Some(at) = event.get("subagentRunId").filter(|at| at.as_str().is_some()) else { return };
        if self.of(entity).get(id).is_some_and(|owner| !owner.as_ref().is_some_and(|owner| at.is(owner))) {
            turn.flag(&OWNER_DIFFERS, at, format_args!("what this event is about belongs to another agent"));
        }
    }

    /// `event` starts it, and its agent is the owner unless there is one.
    pub(super) fn claim(&mut self, turn: &mut Turn, entity: Entity, id: &str, event: Json<'_>) {
        if self.knows(entity, id) {
            self.check(turn, entity, id, event);
        } else {
            self.assign(turn, entity, id, &agent_of(event));
        }
    }

    /// A call belongs to the owner of its parent message, if that is known.
    pub(super) fn claim_call(&mut self, turn: &mut Turn, id: &str, event: Json<'_>) {
        let parent = event.string("parentMessageId");
        if let Some(parent) = &parent {
            self.check(turn, Entity::Message, parent, event);
        }
        let inherited = parent.and_then(|parent| self.messages.get(&*parent)).filter(|_| agent_of(event).is_none());
        // Charged each time, so that a stream cannot have one long id copied without end.
        let Some(inherited) = inherited.filter(|agent| turn.charge(agent.as_ref().map_or(0, String::len))).cloned()
        else {
            return self.claim(turn, Entity::Call, id, event);
        };
        match self.calls.get(id) {
            None => self.assign(turn, Entity::Call, id, &inherited),
            Some(owner) if *owner == inherited => {}
            Some(_) => {
                turn.flag_event(&OWNER_DIFFERS, format_args!("this call and its message belong to different agents"))
            }
        }
    }

    /// Takes the owners from a message of the conversation so far.
    pub(super) fn learn(&mut self, turn: &mut Turn, message: Json<'_>) {
        let Some(id) = message.string("id") else { return };
        let agent = agent_of(message);
        let entity = match message.string("role").as_deref() {
            Some("reasoning") => Entity::Reasoning,
            Some("activity") => Entity::Activity,
            _ => Entity::Message,
        };
        self.assign(turn, entity, &id, &agent);
        for call in message.list("toolCalls").filter_map(|call| call.string("id")) {
            if turn.charge(agent.as_ref().map_or(0, String::len)) {
                self.assign(turn, Entity::Call, &call, &agent);
            }
        }
    }
}
