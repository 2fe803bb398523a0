//! An answer as one message: joined from a stream, or in the body of Converse.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::dialect::bedrock::{read, write};
use crate::dialect::request::{Whole, counts};
use crate::model::Transcript;
use crate::model::request::{Call, Message, Part, Speaker};
use crate::model::scenario::DEFAULT_USAGE;

/// A block while its deltas come.
#[derive(Default)]
struct Growing {
    text: String,
    reasoning: Option<String>,
    signature: Option<Value>,
    redacted: Option<Value>,
    call: Option<Value>,
    input: String,
}

impl Growing {
    fn add(&mut self, payload: &Value) {
        let delta = &payload["delta"];
        let reasoning = &delta["reasoningContent"];
        self.text += delta["text"].as_str().unwrap_or_default();
        self.input += delta["toolUse"]["input"].as_str().unwrap_or_default();
        if let Some(more) = reasoning["text"].as_str() {
            self.reasoning.get_or_insert_default().push_str(more);
        }
        let given = |value: &Value| Some(value.clone()).filter(|value| !value.is_null());
        self.signature = given(&reasoning["signature"]).or(self.signature.take());
        self.redacted = given(&reasoning["redactedContent"]).or(self.redacted.take());
        self.call = given(&payload["start"]["toolUse"]).filter(Value::is_object).or(self.call.take());
    }

    /// `None` for a block of no text, which the API does not take back.
    fn finish(self) -> Option<Value> {
        if let Some(mut call) = self.call {
            call["input"] = Call::parsed(None, String::new(), &self.input).input;
            Some(json!({"toolUse": call}))
        } else if let Some(redacted) = self.redacted {
            Some(json!({"reasoningContent": {"redactedContent": redacted}}))
        } else if self.reasoning.is_some() || self.signature.is_some() {
            let mut signed = json!({"text": self.reasoning.unwrap_or_default()});
            self.signature.into_iter().for_each(|signature| signed["signature"] = signature);
            Some(json!({"reasoningContent": {"reasoningText": signed}}))
        } else {
            (!self.text.trim().is_empty()).then(|| json!({"text": self.text}))
        }
    }
}

pub(super) fn said(events: &[Value]) -> Vec<Value> {
    let mut blocks = BTreeMap::<u64, Growing>::new();
    for payload in events.iter().filter_map(|event| event.get("contentBlockStart").or(event.get("contentBlockDelta"))) {
        blocks.entry(payload["contentBlockIndex"].as_u64().unwrap_or(0)).or_default().add(payload);
    }
    let content: Vec<_> = blocks.into_values().filter_map(Growing::finish).collect();
    vec![json!({"role": "assistant", "content": content})]
}

pub(super) fn whole(turn: &Transcript) -> Value {
    let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let mut parts = Vec::from_iter(given(&turn.reasoning).map(Part::Reasoning));
    parts.extend(turn.signatures.iter().cloned().map(Part::Signature));
    parts.extend(given(&turn.text).map(Part::Text));
    for call in turn.tool_calls.iter().cloned() {
        parts.push(Part::Call(Call { id: call.id, name: call.name.unwrap_or_default(), input: call.input }));
    }
    let mut body = json!(write::metadata(turn.usage.unwrap_or(DEFAULT_USAGE)));
    body["output"] = json!({"message": super::write::message(&Message { speaker: Speaker::Assistant, parts })});
    body["stopReason"] = write::reason(turn.finish).into();
    body
}

pub(super) fn read_whole(body: &Value) -> Result<Whole, &'static str> {
    let content = body["output"]["message"]["content"].as_array().ok_or("output.message.content")?;
    let finish = read::finish(body["stopReason"].as_str().ok_or("stopReason")?);
    let mut usage = counts(&body["usage"], "inputTokens", "outputTokens");
    if let Some(usage) = &mut usage {
        for cached in ["cacheReadInputTokens", "cacheWriteInputTokens"] {
            usage.input_tokens = usage.input_tokens.saturating_add(body["usage"][cached].as_u64().unwrap_or(0));
        }
    }
    Ok(Whole { said: vec![json!({"role": "assistant", "content": content})], finish, usage })
}
