//! `POST /model/MODEL/invoke-with-response-stream`, with a Messages request as Bedrock takes it.

use serde_json::{Value, json};

use crate::dialect::anthropic::request::MODEL as MESSAGES;
use crate::dialect::api::{Api, Endpoint, Role, Streaming};
use crate::dialect::request::{ModelApi, member_pointer};
use crate::model::request::{Refusal, Request, RequestError};

const STREAMED: &str = "/invoke-with-response-stream";
const NON_STREAMED: &str = "/invoke";

pub(super) const API: Api = Api {
    role: Role::Model(&MODEL),
    path: "/model/{model}/invoke-with-response-stream",
    endpoint: Endpoint::AfterModel(&[STREAMED, NON_STREAMED]),
    family_member: Some(VERSION_MEMBER),
    streaming: Streaming::ByPath { streamed: STREAMED, non_streamed: NON_STREAMED },
    key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
    body: &|ask| MODEL.body(&ask.request()),
    fails_only_by_error: true,
    ..Api::BASE
};

const MODEL: ModelApi = ModelApi {
    schema,
    write,
    vet,
    invalid_code: "ValidationException",
    overflow_message: Some("Input is too long for requested model."),
    storage: None,
    ..MESSAGES
};

const VERSION_MEMBER: &str = "anthropic_version";
const VERSION: &str = "bedrock-2023-05-31";
/// Since this version of Anthropic's API, its Bedrock clients send the date that they send to Anthropic.
const FIRST_SHARED_VERSION: &str = "2026-10-21";
/// The members that are headers at Anthropic.
const FROM_HEADERS: [&str; 3] = [VERSION_MEMBER, "anthropic_beta", "user_profile_id"];
/// The members whose place the path takes.
const IN_PATH: [&str; 2] = ["model", "stream"];

const VERSION_WRONG: Refusal = Refusal::invalid(
    "`anthropic_version` is neither `bedrock-2023-05-31` nor a date from `2026-10-21` on",
    "https://github.com/boto/boto3/issues/4218",
);
const MEMBER_IN_PATH: Refusal = Refusal::invalid(
    "the path says the model and whether to stream, and the body may not",
    "https://github.com/fumito-ito/AnthropicSwiftSDK/issues/19",
);

fn without(mut object: Value, names: &[&str]) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|name, _| !names.contains(&name.as_str()));
    }
    object
}

fn schema() -> Option<Value> {
    let mut schema = (MESSAGES.schema)()?;
    schema["properties"] = without(schema["properties"].take(), &IN_PATH);
    schema["properties"][VERSION_MEMBER] = json!({"type": "string", "examples": [VERSION, FIRST_SHARED_VERSION]});
    Some(schema)
}

fn write(request: &Request) -> Value {
    let mut body = without((MESSAGES.write)(request), &IN_PATH);
    body[VERSION_MEMBER] = VERSION.into();
    body
}

fn is_version(version: &str) -> bool {
    let is_date = version.replace(|digit: char| digit.is_ascii_digit(), "0") == "0000-00-00";
    version == VERSION || (is_date && version >= FIRST_SHARED_VERSION)
}

fn vet(body: &Value) -> Vec<RequestError> {
    let mut errors = (MESSAGES.vet)(&without(body.clone(), &FROM_HEADERS));
    let has_version = body[VERSION_MEMBER].as_str().is_some_and(is_version);
    errors.extend((!has_version).then(|| VERSION_WRONG.at(member_pointer(VERSION_MEMBER))));
    let in_path = IN_PATH.into_iter().filter(|name| body.get(name).is_some());
    errors.extend(in_path.map(|name| MEMBER_IN_PATH.at(member_pointer(name))));
    errors
}
