//! The data of an Alepha stream's events.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use strum::{EnumDiscriminants, VariantArray};

use crate::dialect::schema::open;
use crate::dialect::tags::Tags;

pub(super) static EVENTS: Tags<Event> = Tags::new();

/// The `type` of an event that the guide has and the wire schema lacks. Nothing in it is read.
pub(super) const ONLY_IN_GUIDE: &str = "message";

/// The data of one event.
#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[schemars(transform = open)]
#[strum_discriminants(name(EventTag), derive(VariantArray))]
pub(super) enum Event {
    Conversation {
        #[schemars(regex(pattern = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"))]
        conversation_id: String,
    },
    Text {
        text: String,
    },
    ToolCall {
        call_id: Short,
        name: Short,
    },
    ToolResult {
        call_id: Short,
        name: Short,
        is_error: bool,
    },
    Confirm(Pending),
    ClientTool(Pending),
    Error {
        name: String,
        message: String,
    },
    End {
        reason: Reason,
    },
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Short(#[schemars(length(max = 128))] pub(super) String);

/// A call that the turn waits on. It is of a declared tool, whose name has the stricter form.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pending {
    pub(super) call_id: Short,
    #[schemars(regex(pattern = "^[A-Za-z0-9_-]{1,64}$"))]
    pub(super) name: String,
    pub(super) input: Map<String, Value>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reason {
    Stop,
    Length,
    Paused,
}
