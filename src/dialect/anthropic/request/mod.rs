//! Messages requests, and the answers that a client sends back in them.

mod read;
mod thread;
pub(in crate::dialect) mod vet;
mod wire;
mod write;

use enumset::enum_set;
use serde_json::{Map, Value, json};

use super::non_streamed;
use crate::dialect::request::{ModelApi, ReasoningReplay, SchemaSupport, Sources, schema_of};
use crate::model::request::{ResultPlace, Setting};

pub(in crate::dialect) const MODEL: ModelApi = ModelApi {
    schema: schema_of::<wire::Body>,
    carries: enum_set!(
        Setting::Stop
            | Setting::ParallelSwitch
            | Setting::ResultImages
            | Setting::ResultErrors
            | Setting::CacheMarks
            | Setting::ForcedCall
            | Setting::ForbiddenCalls
            | Setting::LaterSystem
            | Setting::ResultParts
    ),
    write: write::body,
    read: read::request,
    vet: vet::body,
    vet_step: vet::step,
    portable: None,
    sources: Sources {
        shape: "`MessageCreateParams` in Anthropic's SDK",
        results: "https://github.com/anthropics/anthropic-sdk-typescript/issues/653",
    },
    results: ResultPlace::First,
    replay: ReasoningReplay::SignedBlock,
    same_signature: str::eq,
    lacks_signature: |_| false,
    schemas: SchemaSupport::Whole,
    invalid_code: "invalid_request_error",
    assistant_messages,
    overflow_message: Some("prompt is too long: 213462 tokens > 200000 maximum"),
    tools_at: "/tools",
    non_streamed_messages: non_streamed::messages,
    non_streamed_schema: non_streamed::schema,
    write_non_streamed: non_streamed::write,
    quirk: super::quirks::apply,
    sign: |_, _| None,
    shape_calls: |_, _| None,
    storage: Some(thread::STORAGE),
};

/// A block while its deltas come.
#[derive(Default)]
struct Growing {
    index: u64,
    has_stopped: bool,
    members: Map<String, Value>,
    input: String,
}

fn assistant_messages(events: &[Value]) -> Vec<Value> {
    let mut blocks: Vec<Growing> = Vec::new();
    for event in events {
        let Some(index) = event["index"].as_u64() else { continue };
        // An index that is used again after its block's stop is a new block's.
        let is_start = event["content_block"].is_object();
        let known = blocks.iter().rposition(|block| block.index == index && !(is_start && block.has_stopped));
        let place = known.unwrap_or(blocks.len());
        blocks.extend(known.is_none().then(|| Growing { index, ..Growing::default() }));
        let block = &mut blocks[place];
        block.has_stopped |= event["type"] == "content_block_stop";
        if let Some(members) = event["content_block"].as_object() {
            block.members.clone_from(members);
        }
        let delta = &event["delta"];
        block.input += delta["partial_json"].as_str().unwrap_or_default();
        for name in ["text", "thinking"] {
            if let Some(more) = delta[name].as_str() {
                let so_far = block.members.get(name).and_then(Value::as_str).unwrap_or_default();
                block.members.insert(name.to_owned(), format!("{so_far}{more}").into());
            }
        }
        if delta["type"] == "signature_delta" {
            block.members.insert("signature".to_owned(), delta["signature"].clone());
        }
    }
    let finished = blocks.into_iter().map(|Growing { mut members, input, .. }| {
        if let Ok(input) = serde_json::from_str(&input) {
            members.insert("input".to_owned(), input);
        }
        Value::Object(members)
    });
    // The API takes no empty text, so clients leave it out.
    let content: Vec<_> = finished.filter(|block| block["text"] != "").collect();
    vec![json!({"role": "assistant", "content": content})]
}
