//! Giving each response of a conversation ids of its own. Clients join or drop messages that share one.

use serde_json::Value;

use super::Draft;
use crate::wire::Data;

const ID_MEMBERS: [&str; 4] = ["id", "item_id", "interaction_id", "responseId"];
/// A call's input is the scenario's, whatever members it has.
const INPUT_MEMBERS: [&str; 3] = ["input", "args", "arguments"];

impl Draft {
    /// Adds `suffix` to the ids of the response and of its items. Those of calls are the scenario's, and stay.
    pub(crate) fn extend_ids(&mut self, suffix: &str) {
        let mut frames = std::mem::take(&mut self.frames);
        for frame in &mut frames {
            if let Data::Json(event) = &mut frame.data {
                self.extend_ids_in(event, suffix);
            }
        }
        self.frames = frames;
    }

    /// The same in one event, or in a non-streamed body.
    pub(crate) fn extend_ids_in(&self, value: &mut Value, suffix: &str) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.extend_ids_in(item, suffix)),
            Value::Object(members) => {
                for (name, member) in members.iter_mut().filter(|(name, _)| !INPUT_MEMBERS.contains(&name.as_str())) {
                    match member {
                        Value::String(id) if ID_MEMBERS.contains(&name.as_str()) && self.is_own_id(id) => *id += suffix,
                        other => self.extend_ids_in(other, suffix),
                    }
                }
            }
            _ => {}
        }
    }

    fn is_own_id(&self, id: &str) -> bool {
        let mut calls = self.expected.tool_calls.iter().chain(&self.expected.server_tool_calls);
        !id.is_empty() && calls.all(|call| call.id.as_deref() != Some(id))
    }
}
