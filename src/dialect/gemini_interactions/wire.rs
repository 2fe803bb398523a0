//! The data of an Interactions stream's events.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use strum::{EnumDiscriminants, VariantArray};

use crate::dialect::schema::{adjust_in_variants, metadata, open, strict_if_present};
use crate::dialect::tags::Tags;

pub(super) static EVENTS: Tags<Event> = Tags::new();
pub(super) static STEPS: Tags<Step> = Tags::new();
pub(super) static DELTAS: Tags<Delta> = Tags::new();

/// The data of one event. Its SSE name is its `event_type`.
#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "event_type")]
#[schemars(transform = with_event_ids, transform = open)]
#[strum_discriminants(name(EventTag), derive(VariantArray))]
pub(super) enum Event {
    #[serde(rename = "interaction.created")]
    Created {
        #[schemars(transform = metadata)]
        interaction: Head,
    },
    #[serde(rename = "interaction.status_update")]
    StatusUpdate {
        #[schemars(transform = metadata)]
        interaction_id: String,
        #[schemars(transform = metadata)]
        status: String,
    },
    #[serde(rename = "step.start")]
    StepStart {
        #[schemars(transform = metadata)]
        index: u64,
        step: Step,
    },
    #[serde(rename = "step.delta")]
    StepDelta {
        #[schemars(transform = metadata)]
        index: u64,
        delta: Delta,
    },
    #[serde(rename = "step.stop")]
    StepStop {
        #[schemars(transform = metadata)]
        index: u64,
    },
    #[serde(rename = "interaction.completed")]
    Completed { interaction: Interaction },
    #[serde(rename = "error")]
    Error {
        #[schemars(transform = metadata)]
        error: Error,
    },
}

/// Any event may have an id, from which a client can resume.
fn with_event_ids(events: &mut schemars::Schema) {
    for event in events.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten() {
        event["properties"]["event_id"] = serde_json::json!({"type": ["string", "null"]});
    }
    adjust_in_variants(events, &["event_id"], metadata);
}

/// What is known of an interaction at its start.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[schemars(title = "InteractionHead")]
pub(super) struct Head {
    #[schemars(transform = metadata)]
    pub(super) id: String,
    #[schemars(transform = metadata)]
    pub(super) status: String,
    #[schemars(transform = metadata)]
    pub(super) object: Option<String>,
    #[schemars(transform = metadata)]
    pub(super) model: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Interaction {
    #[schemars(transform = metadata)]
    pub(super) id: String,
    /// The set is open.
    pub(super) status: String,
    #[schemars(transform = metadata)]
    pub(super) object: Option<String>,
    #[schemars(transform = metadata)]
    pub(super) model: Option<String>,
    #[schemars(transform = metadata)]
    pub(super) usage: Option<Usage>,
}

/// The cached tokens are among those of the input. Those of thoughts are not among those of the output.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Usage {
    pub(super) total_tokens: Option<u64>,
    pub(super) total_input_tokens: Option<u64>,
    pub(super) total_cached_tokens: Option<u64>,
    pub(super) total_output_tokens: Option<u64>,
    pub(super) total_thought_tokens: Option<u64>,
    /// What Google's own tools gave the model.
    pub(super) total_tool_use_tokens: Option<u64>,
}

/// The steps of Google's own tools, such as `google_search_call`, are of further types.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
#[strum_discriminants(name(StepTag), derive(VariantArray))]
pub(super) enum Step {
    ModelOutput {
        content: Option<Vec<Content>>,
    },
    Thought {
        summary: Option<Vec<Content>>,
        signature: Option<String>,
    },
    FunctionCall {
        id: String,
        name: String,
        /// Empty at the start; deltas bring them.
        #[schemars(transform = metadata)]
        arguments: Map<String, Value>,
    },
}

/// Media, such as `image`, are of further types.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(title = "Content", transform = open, transform = metadata)]
pub(super) enum Content {
    Text {
        #[schemars(transform = strict_if_present)]
        text: String,
        annotations: Option<Vec<Annotation>>,
    },
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[schemars(title = "Annotation")]
pub(super) struct Annotation {
    pub(super) r#type: String,
    pub(super) url: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
#[strum_discriminants(name(DeltaTag), derive(VariantArray))]
pub(super) enum Delta {
    Text {
        text: String,
    },
    ThoughtSummary {
        content: Option<Content>,
    },
    /// Empty until the thought is whole.
    ThoughtSignature {
        signature: Option<String>,
    },
    #[serde(rename = "arguments_delta")]
    Arguments {
        arguments: Option<String>,
    },
    #[serde(rename = "text_annotation_delta")]
    Annotations {
        #[schemars(transform = metadata)]
        annotations: Option<Vec<Annotation>>,
    },
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Error {
    pub(super) code: Option<String>,
    pub(super) message: Option<String>,
}
