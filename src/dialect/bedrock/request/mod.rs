//! Converse requests, and the answers that a client sends back in them.

mod answer;
mod read;
mod wire;
mod write;

use enumset::enum_set;

use crate::dialect::request::{ModelApi, Proof, schema_of};
use crate::model::request::{ResultPlace, Setting};

pub(super) const MODEL: ModelApi = ModelApi {
    schema: schema_of::<wire::Body>,
    carries: enum_set!(
        Setting::Stop | Setting::ResultImages | Setting::ResultErrors | Setting::CacheMarks | Setting::ForcedCall
    ),
    write: write::body,
    read: read::request,
    vet: read::vet,
    results: ResultPlace::Next,
    proof: Proof::SignatureFirst,
    invalid_code: "ValidationException",
    said: answer::said,
    whole: answer::whole,
    read_whole: answer::read_whole,
};
