//! Responses requests, and the answers that a client sends back in them.

mod read;
mod wire;
mod write;

use enumset::enum_set;
use serde_json::Value;

use crate::dialect::request::{ModelApi, Proof, Whole, counts, schema_of};
use crate::model::Finish;
use crate::model::request::{ResultPlace, Setting};

pub(super) const MODEL: ModelApi = ModelApi {
    schema: schema_of::<wire::Body>,
    carries: enum_set!(
        Setting::ParallelSwitch
            | Setting::ResultImages
            | Setting::JsonMode
            | Setting::ForcedCall
            | Setting::ForbiddenCalls
    ),
    write: write::body,
    read: read::request,
    vet: |_| None,
    results: ResultPlace::Later,
    proof: Proof::Optional,
    invalid_code: "invalid_value",
    said,
    whole: super::api::whole,
    read_whole,
};

/// The output of the last response, as the SDKs take it or, if that has none, the items that were done.
fn said(events: &[Value]) -> Vec<Value> {
    let output = events.iter().rev().find_map(|event| event["response"]["output"].as_array());
    let done = events.iter().filter(|event| event["type"] == "response.output_item.done");
    match output {
        Some(output) if !output.is_empty() => output.clone(),
        _ => done.map(|event| event["item"].clone()).collect(),
    }
}

fn read_whole(body: &Value) -> Result<Whole, &'static str> {
    let said = body["output"].as_array().ok_or("output")?.clone();
    let finish = match body["status"].as_str() {
        Some("completed") | None => Finish::Stop,
        Some("incomplete") if body["incomplete_details"]["reason"] == "content_filter" => Finish::Filtered,
        Some("incomplete") => Finish::Length,
        Some(_) => Finish::Other,
    };
    Ok(Whole { said, finish, usage: counts(&body["usage"], "input_tokens", "output_tokens") })
}
