//! `/api/chat` requests, and the answers that a client sends back in them.

mod read;
mod wire;
mod write;

use enumset::enum_set;
use serde_json::{Value, json};

use crate::dialect::api::without_nulls;
use crate::dialect::request::{ModelApi, Proof, Whole, schema_of, unless_empty};
use crate::model::request::{ResultPlace, Setting};
use crate::model::{Finish, Usage};

pub(super) const MODEL: ModelApi = ModelApi {
    schema: schema_of::<wire::Body>,
    carries: enum_set!(Setting::Stop | Setting::ResultImages | Setting::JsonMode),
    write: write::body,
    read: read::request,
    vet: read::vet,
    results: ResultPlace::Unchecked,
    proof: Proof::Optional,
    invalid_code: "invalid_request",
    said,
    whole: super::api::whole,
    read_whole,
};

fn said(lines: &[Value]) -> Vec<Value> {
    let messages = || lines.iter().map(|line| &line["message"]);
    let joined = |name: &str| messages().filter_map(|message| message[name].as_str()).collect::<String>();
    let calls = messages().filter_map(|message| message["tool_calls"].as_array()).flatten();
    vec![without_nulls(json!({
        "role": "assistant",
        "content": joined("content"),
        "thinking": Some(joined("thinking")).filter(|thinking| !thinking.is_empty()),
        "tool_calls": unless_empty(calls),
    }))]
}

fn read_whole(body: &Value) -> Result<Whole, &'static str> {
    body["message"]["role"].as_str().ok_or("message.role")?;
    body["done"].as_bool().filter(|is_done| *is_done).ok_or("done")?;
    let finish = match body["done_reason"].as_str() {
        None | Some("stop" | "tool_calls") => Finish::Stop,
        Some("length") => Finish::Length,
        Some(_) => Finish::Other,
    };
    let (input, output) = (body["prompt_eval_count"].as_u64(), body["eval_count"].as_u64());
    let usage = input.or(output).map(|_| Usage::new(input.unwrap_or(0), output.unwrap_or(0)));
    Ok(Whole { said: vec![body["message"].clone()], finish, usage })
}
