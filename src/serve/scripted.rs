//! A model that follows a script, and keeps the requests.

use std::sync::{Arc, Mutex};

use anyhow::Context;

use super::model::{self, ModelCall};
use super::play::{HOLD, play};
use super::script::Script;
use crate::dialect::Dialect;
use crate::generate::Case;
use crate::generate::recipe::Recipe;
use crate::model::Transcript;
use crate::net::http::{self, HttpRequest, HttpResponse};

/// Where the requests can be read.
const REQUESTS: &str = "/_streamcert/requests";
/// The most requests that are kept, and the most bytes of them. Later ones are answered and not kept.
const MOST_KEPT: usize = 10_000;
const MOST_KEPT_BYTES: usize = 64 << 20;

pub(crate) struct Scripted {
    script: Script,
    /// The dialect of every call, in place of the one that its path gives.
    dialect: Option<Dialect>,
    /// It refuses what the vendor refuses.
    strict: bool,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    count: usize,
    bytes: usize,
    /// Each as JSON text, which takes a small part of the memory of its value.
    calls: Vec<Box<str>>,
    /// The answers with calls, which a strict model wants back as it gave them.
    answers: Vec<Transcript>,
}

impl Log {
    fn keep(&mut self, call: &ModelCall) {
        if self.calls.len() == MOST_KEPT || self.bytes > MOST_KEPT_BYTES {
            return;
        }
        let text = serde_json::to_string(call).expect("a call has only strings for keys");
        self.bytes += text.len();
        if self.bytes <= MOST_KEPT_BYTES {
            self.calls.push(text.into());
        }
    }

    fn listing(&self) -> String {
        format!("[{}]", self.calls.join(","))
    }
}

impl Scripted {
    pub(crate) fn new(script: Script, dialect: Option<Dialect>, strict: bool) -> Self {
        Self { script, dialect, strict, log: Mutex::default() }
    }

    pub(crate) fn answer(&self, request: &HttpRequest) -> HttpResponse {
        let mut log = self.log.lock().expect("no holder panics");
        if request.uri().path() == REQUESTS {
            let listed = http::json_text(200, log.listing());
            if request.method() == hyper::Method::DELETE {
                *log = Log::default();
            }
            return listed;
        }
        let Some(call) = ModelCall::read(request, self.dialect) else { return model::aside(request) };
        let breach = if self.strict { call.admit(&Vec::from_iter(&log.answers)).err() } else { None };
        log.keep(&call);
        let case = if let Some(breach) = breach {
            drop(log);
            let recipe = Recipe::new(call.dialect, "refused", call.refusal(&breach));
            recipe.build().context("the refusal cannot be written")
        } else {
            let before = log.count;
            log.count += 1;
            drop(log);
            self.case_for(&call, before).inspect(|case| self.remember(&case.transcript))
        };
        match case {
            Ok(case) => play(Arc::new(case), request, HOLD, drop),
            Err(error) => http::refusal(400, &format!("{error:#}")),
        }
    }

    fn remember(&self, answer: &Transcript) {
        let answers = &mut self.log.lock().expect("no holder panics").answers;
        if self.strict && !answer.tool_calls.is_empty() && !answers.contains(answer) {
            answers.push(answer.clone());
        }
    }

    fn case_for(&self, call: &ModelCall, before: usize) -> anyhow::Result<Case> {
        let response = self.script.response(before)?;
        let recipe = response.recipe(call.dialect)?;
        let answer = recipe.draft().and_then(|draft| call.answer(&recipe, draft));
        let mut case = answer.context("the response cannot be written")?;
        if response.delay_ms > 0 {
            case.extras.delays_ms = vec![response.delay_ms; case.splits.len() + 1];
        }
        Ok(case)
    }
}
