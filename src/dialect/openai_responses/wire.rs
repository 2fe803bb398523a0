//! The data of a Responses stream's events.
#![expect(dead_code, reason = "the schema describes more than the writer sends")]

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use strum::{EnumDiscriminants, VariantArray};

use crate::dialect::schema::{expected, metadata, open};
use crate::dialect::tags::Tags;

pub(super) static EVENTS: Tags<Event> = Tags::new();
pub(super) static ITEMS: Tags<Item> = Tags::new();
pub(super) static PARTS: Tags<Part> = Tags::new();

/// The data of one event. Its SSE name is its `type`.
#[derive(Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type")]
#[schemars(transform = open)]
#[strum_discriminants(name(EventTag), derive(VariantArray))]
pub(super) enum Event {
    #[serde(rename = "response.created")]
    Created(Snapshot),
    #[serde(rename = "response.queued")]
    Queued(Snapshot),
    #[serde(rename = "response.in_progress")]
    InProgress(Snapshot),
    #[serde(rename = "response.completed")]
    Completed(Snapshot),
    #[serde(rename = "response.incomplete")]
    Incomplete(Snapshot),
    #[serde(rename = "response.failed")]
    Failed(Numbered<Failed>),
    #[serde(rename = "response.output_item.added")]
    ItemAdded(Numbered<ItemEvent>),
    #[serde(rename = "response.output_item.done")]
    ItemDone(Numbered<ItemEvent>),
    #[serde(rename = "response.content_part.added")]
    PartAdded(InItem<InContent<PartEvent>>),
    #[serde(rename = "response.content_part.done")]
    PartDone(InItem<InContent<PartEvent>>),
    #[serde(rename = "response.output_text.delta")]
    TextDelta(InItem<InContent<Delta>>),
    #[serde(rename = "response.output_text.done")]
    TextDone(InItem<InContent<Text>>),
    #[serde(rename = "response.output_text.annotation.added")]
    Annotation(InItem<InContent<Annotation>>),
    #[serde(rename = "response.refusal.delta")]
    RefusalDelta(InItem<InContent<Delta>>),
    #[serde(rename = "response.refusal.done")]
    RefusalDone(InItem<InContent<Refusal>>),
    /// Not OpenAI's: other servers add and end a part of raw reasoning with this and the next.
    #[serde(rename = "response.reasoning_part.added")]
    ReasoningPartAdded(InItem<InContent<PartEvent>>),
    #[serde(rename = "response.reasoning_part.done")]
    ReasoningPartDone(InItem<InContent<PartEvent>>),
    #[serde(rename = "response.reasoning_text.done")]
    ReasoningDone(InItem<InContent<Text>>),
    #[serde(rename = "response.reasoning_text.delta")]
    ReasoningDelta(InItem<InContent<Delta>>),
    #[serde(rename = "response.reasoning_summary_part.added")]
    SummaryAdded(InItem<InSummary<PartEvent>>),
    #[serde(rename = "response.reasoning_summary_part.done")]
    SummaryDone(InItem<InSummary<PartEvent>>),
    #[serde(rename = "response.reasoning_summary_text.delta")]
    SummaryDelta(InItem<InSummary<Delta>>),
    #[serde(rename = "response.reasoning_summary_text.done")]
    SummaryTextDone(InItem<InSummary<Text>>),
    #[serde(rename = "response.function_call_arguments.delta")]
    ArgumentsDelta(InItem<Delta>),
    #[serde(rename = "response.function_call_arguments.done")]
    ArgumentsDone(InItem<Arguments>),
    #[serde(rename = "error")]
    Error(Numbered<Error>),
}

pub(super) type Snapshot = Numbered<Holder>;

#[derive(Serialize, JsonSchema)]
pub(super) struct Numbered<T> {
    #[serde(flatten)]
    pub(super) event: T,
    #[schemars(transform = metadata)]
    pub(super) sequence_number: u64,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct InItem<T> {
    #[schemars(transform = metadata)]
    pub(super) item_id: String,
    pub(super) output_index: u64,
    #[serde(flatten)]
    pub(super) event: Numbered<T>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct InContent<T> {
    pub(super) content_index: u64,
    #[serde(flatten)]
    pub(super) event: T,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct InSummary<T> {
    pub(super) summary_index: u64,
    #[serde(flatten)]
    pub(super) event: T,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Holder {
    pub(super) response: Response,
}

/// A failure needs no more than its error to be understood.
#[derive(Serialize, JsonSchema)]
pub(super) struct Failed {
    #[schemars(transform = metadata)]
    pub(super) response: Response,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Response {
    #[schemars(transform = metadata)]
    pub(super) id: String,
    pub(super) status: Option<String>,
    pub(super) output: Vec<Item>,
    #[schemars(transform = metadata)]
    pub(super) usage: Option<Usage>,
    /// `error`, `incomplete_details`, and the request's settings.
    #[serde(flatten)]
    #[schemars(with = "Rest")]
    pub(super) rest: Map<String, Value>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Rest {
    incomplete_details: Option<IncompleteDetails>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct IncompleteDetails {
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Usage {
    pub(super) input_tokens: u64,
    pub(super) output_tokens: u64,
    pub(super) total_tokens: u64,
    #[serde(flatten)]
    pub(super) details: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ItemEvent {
    pub(super) output_index: u64,
    pub(super) item: Item,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
#[strum_discriminants(name(ItemTag), derive(VariantArray))]
pub(super) enum Item {
    Message {
        #[schemars(transform = metadata)]
        id: String,
        status: Option<String>,
        #[schemars(transform = metadata)]
        role: String,
        content: Vec<Part>,
    },
    Reasoning {
        #[schemars(transform = metadata)]
        id: String,
        #[schemars(transform = metadata)]
        summary: Vec<Part>,
        content: Option<Vec<Part>>,
        encrypted_content: Option<String>,
    },
    FunctionCall {
        id: Option<String>,
        status: Option<String>,
        call_id: String,
        name: String,
        #[schemars(transform = expected)]
        arguments: String,
    },
    WebSearchCall(ToolItem),
    FileSearchCall(ToolItem),
    CodeInterpreterCall(ToolItem),
    ImageGenerationCall(ToolItem),
    McpCall(ToolItem),
    ToolSearchCall(ToolItem),
    ComputerCall(ToolItem),
    LocalShellCall(ToolItem),
    ShellCall(ToolItem),
    ApplyPatchCall(ToolItem),
    CustomToolCall(ToolItem),
}

/// What the calls of OpenAI's own tools have in common.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct ToolItem {
    pub(super) id: Option<String>,
    pub(super) status: Option<String>,
    pub(super) action: Option<Value>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct PartEvent {
    pub(super) part: Part,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(transform = open)]
#[strum_discriminants(name(PartTag), derive(VariantArray))]
pub(super) enum Part {
    OutputText { text: String, annotations: Option<Vec<Value>>, logprobs: Option<Vec<Value>> },
    Refusal { refusal: String },
    SummaryText { text: String },
    ReasoningText { text: String },
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Delta {
    pub(super) delta: String,
    pub(super) logprobs: Option<Vec<Value>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Text {
    pub(super) text: String,
    pub(super) logprobs: Option<Vec<Value>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Annotation {
    #[schemars(transform = metadata)]
    pub(super) annotation_index: u64,
    #[schemars(with = "Option<Source>")]
    pub(super) annotation: Value,
}

/// Each kind of annotation has members of its own. One that cites a page has this one.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Source {
    url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Refusal {
    refusal: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Arguments {
    pub(super) name: Option<String>,
    pub(super) arguments: String,
}

/// Some servers put these members in an `error` object.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(super) struct Error {
    pub(super) code: Option<Value>,
    pub(super) message: Option<String>,
    pub(super) param: Option<Value>,
}
