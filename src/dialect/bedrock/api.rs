//! `POST /model/MODEL/converse-stream`.

use super::request::MODEL;
use crate::dialect::api::{Api, Role, Streaming, Subtotal};

pub(super) const API: Api = Api {
    role: Role::Model(&MODEL),
    path: "/model/{model}/converse-stream",
    endpoint: "/converse-stream",
    streaming: Streaming::ByPath { streamed: "/converse-stream", whole: "/converse" },
    key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
    body: &|ask| MODEL.body(&ask.request()),
    cached_tokens: Some(Subtotal {
        pointers: &["/metadata/usage/cacheReadInputTokens"],
        write: |draft, count| {
            let fresh = draft.expected.usage?.input_tokens.checked_sub(count)?;
            draft.set("inputTokens", "/usage/inputTokens", fresh)?;
            draft.set("inputTokens", "/usage/cacheReadInputTokens", count)
        },
    }),
    ..Api::BASE
};
