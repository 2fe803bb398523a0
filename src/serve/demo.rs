//! A built-in chat server for `demo`: correct, or with one mistake that real servers have made.

use std::sync::Arc;

use serde_json::{Value, json};

use super::model::{self, ModelCall};
use super::play::{HOLD, play};
use crate::generate::builtin;
use crate::generate::recipe::Recipe;
use crate::model::Usage;
use crate::model::scenario::{End, Part, Scenario};
use crate::net::http::{self, HttpRequest, HttpResponse};
use crate::wire::delivery::Delivery;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DemoFlaw {
    None,
    NoDone,
    MergedCalls,
    HiddenCutOff,
}

impl DemoFlaw {
    pub(crate) const ALL: [Self; 4] = [Self::None, Self::NoDone, Self::MergedCalls, Self::HiddenCutOff];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::None => "correct",
            Self::NoDone => "no-done",
            Self::MergedCalls => "merged-calls",
            Self::HiddenCutOff => "hidden-cut-off",
        }
    }

    /// The rule that a run must find.
    pub(crate) fn rule(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::NoDone => Some("openai-chat/done-missing"),
            Self::MergedCalls => Some("openai-chat/tool-call-index-reused"),
            Self::HiddenCutOff => Some("live/length-unreported"),
        }
    }

    pub(crate) fn answer(self, request: &HttpRequest) -> HttpResponse {
        let Some(call) = ModelCall::read(request, None) else { return model::aside(request) };
        let Some(mut scenario) = reply(&call.body) else { return http::refusal(400, "`messages` must be an array") };
        if self == Self::HiddenCutOff {
            scenario.end = End::Stop;
        }
        let mut recipe = Recipe { delivery: Delivery::ByEvent, ..Recipe::new(call.dialect, "demo", scenario) };
        let fault = match self {
            Self::NoDone => Some("done-missing"),
            Self::MergedCalls => Some("tool-call-index-reused"),
            Self::None | Self::HiddenCutOff => None,
        };
        // An answer without two calls has no place for the fault that merges them.
        if let Ok(faulty) = recipe.clone().with(fault)
            && faulty.draft().is_some()
        {
            recipe = faulty;
        }
        let Some(mut case) = recipe.draft().and_then(|draft| call.answer(&recipe, draft)) else {
            return http::refusal(400, "the demo server speaks openai-chat only");
        };
        case.extras.delays_ms = vec![2; case.splits.len() + 1];
        play(Arc::new(case), request, HOLD, drop)
    }
}

/// What a model of very little brain says: it calls tools, counts, or repeats the prompt, one word to a token.
fn reply(request: &Value) -> Option<Scenario> {
    let last = request["messages"].as_array()?.last()?;
    let prompt = last["content"].as_str()?;
    if request["tools"].is_array() && last["role"] == "user" {
        return builtin(if prompt.contains(" and ") { "parallel-tool-calls" } else { "tool-call" });
    }
    let counting: Vec<_> = (1..=200).map(|number| format!("{number} ")).collect();
    let words =
        if prompt.starts_with("Count") { counting } else { prompt.split_inclusive(' ').map(str::to_owned).collect() };
    let stops = |word: &String| request["stop"][0].as_str().is_some_and(|stop| word.contains(stop));
    let mut words: Vec<_> = words.into_iter().take_while(|word| !stops(word)).collect();
    let limit = request["max_tokens"].as_u64().map_or(usize::MAX, |limit| limit as usize);
    let end = if words.len() > limit { End::Length } else { End::Stop };
    words.truncate(limit);
    let usage = Usage::new(prompt.split(' ').count() as u64, words.len() as u64);
    Some(Scenario {
        choices: vec![words.clone(); request["n"].as_u64().unwrap_or(1).clamp(1, 8) as usize - 1],
        usage: (request["stream_options"] == json!({"include_usage": true})).then_some(usage),
        parts: vec![Part::Text(words)],
        end,
        ..Scenario::default()
    })
}
