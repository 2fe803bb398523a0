//! A model that follows a user's script: one response for each call, with the requests kept.

use std::sync::{Arc, Mutex};

use anyhow::{Context, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::model::{self, ModelCall};
use super::play::{HOLD, play};
use crate::dialect::Dialect;
use crate::generate::builtin;
use crate::generate::recipe::{Recipe, WordError};
use crate::model::scenario::{End, Scenario};
use crate::net::http::{self, HttpRequest, HttpResponse};
use crate::report::suggest::suggestion;
use crate::wire::delivery::Delivery;

/// Where the requests can be read.
const REQUESTS: &str = "/_streamcert/requests";
/// The most requests that are kept, and the most bytes of them. Later ones are answered and not kept.
const KEPT: (usize, usize) = (10_000, 64 << 20);

/// A scenario file: one scenario, or a script of responses.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it exists for its schema")]
pub(crate) enum ScenarioFile {
    Script(Script),
    Scenario(Box<Scenario>),
}

/// The responses to successive calls.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Script {
    responses: Vec<ScriptedResponse>,
    /// Start again after the last response. Otherwise a further call is refused.
    #[serde(default)]
    repeat: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Step")]
struct ScriptedResponse {
    /// A scenario of your own.
    scenario: Option<Scenario>,
    /// Or a built-in case by its name, such as `text.cut-in-data`.
    case: Option<String>,
    /// The names of a fault, a framing or a delivery to add.
    with: Vec<String>,
    /// Milliseconds to wait before each event, or each piece of the delivery.
    delay_ms: u64,
}

impl Script {
    /// Reads a script, a list of scenarios, or one scenario, which then answers every call.
    pub(crate) fn parse(json: &str) -> anyhow::Result<Self> {
        let own = |scenario| ScriptedResponse { scenario: Some(scenario), ..ScriptedResponse::default() };
        let script = match serde_json::from_str(json)? {
            Value::Array(_) => {
                Self { responses: serde_json::from_str::<Vec<_>>(json)?.into_iter().map(own).collect(), repeat: false }
            }
            file if file.get("responses").is_some() => serde_json::from_str(json)?,
            _ => Self { responses: vec![own(serde_json::from_str(json)?)], repeat: true },
        };
        ensure!(!script.responses.is_empty(), "it has no response");
        for (step, number) in script.responses.iter().zip(1..) {
            if !Dialect::all().any(|dialect| step.recipe(dialect).is_ok()) {
                step.recipe(Dialect::usual()).with_context(|| format!("response {number}"))?;
            }
        }
        Ok(script)
    }

    /// The recipes of the responses that `dialect` can express.
    pub(crate) fn recipes(&self, dialect: Dialect) -> impl Iterator<Item = (usize, Recipe)> {
        self.responses.iter().zip(1..).filter_map(move |(step, number)| Some((number, step.recipe(dialect).ok()?)))
    }
}

impl ScriptedResponse {
    fn recipe(&self, dialect: Dialect) -> anyhow::Result<Recipe> {
        let (name, words) = self.case.as_deref().map_or(("", ""), |case| case.split_once('.').unwrap_or((case, "")));
        let scenario = match (&self.scenario, &self.case) {
            (Some(scenario), None) => scenario.clone(),
            (None, Some(_)) => builtin(name).with_context(|| format!("no built-in scenario is named `{name}`"))?,
            _ => bail!("give either `scenario` or `case`"),
        };
        if let End::Error(problem) = &scenario.end {
            ensure!(
                problem.status.is_none_or(|status| (400..600).contains(&status)),
                "a refusal's status is from 400 to 599"
            );
        }
        if let Some(feature) = dialect.lacks(&scenario) {
            bail!("{dialect} cannot express this scenario: it lacks {feature:?}");
        }
        let mut recipe = Recipe::new(dialect, name, scenario);
        recipe.delivery = if self.delay_ms > 0 { Delivery::ByEvent } else { Delivery::Whole };
        let recipe = match recipe.with(words.split_terminator('.').chain(self.with.iter().map(String::as_str))) {
            Ok(recipe) => recipe,
            Err(ref error @ WordError::Unknown { ref word, .. }) => {
                bail!("{error}{}", suggestion(word, Recipe::words(dialect)))
            }
            Err(error) => return Err(error.into()),
        };
        if let (None, Some(fault)) = (recipe.build(), recipe.fault) {
            bail!("the fault `{}` finds no place in this scenario; it is made for `{}`", fault.name, fault.scenario);
        }
        Ok(recipe)
    }
}

pub(crate) struct Scripted {
    script: Script,
    /// The dialect of every call, in place of the one that its path gives.
    dialect: Option<Dialect>,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    count: usize,
    bytes: usize,
    calls: Vec<ModelCall>,
}

impl Scripted {
    pub(crate) fn new(script: Script, dialect: Option<Dialect>) -> Self {
        Self { script, dialect, log: Mutex::default() }
    }

    pub(crate) fn answer(&self, request: &HttpRequest) -> HttpResponse {
        let mut log = self.log.lock().expect("no holder panics");
        if request.uri().path() == REQUESTS {
            let listed = http::json(200, &json!(log.calls));
            if request.method() == hyper::Method::DELETE {
                *log = Log::default();
            }
            return listed;
        }
        let Some(call) = ModelCall::read(request, self.dialect) else { return model::aside(request) };
        let (number, steps) = (log.count, &self.script.responses);
        (log.count, log.bytes) = (number + 1, log.bytes + request.body().len());
        if number < KEPT.0 && log.bytes <= KEPT.1 {
            log.calls.push(call.clone());
        }
        drop(log);
        let Some(step) = steps.get(if self.script.repeat { number % steps.len() } else { number }) else {
            return http::refusal(
                400,
                &format!("this is call {}, and the script has {} response(s)", number + 1, steps.len()),
            );
        };
        let built = step.recipe(call.dialect).and_then(|recipe| {
            recipe.draft().and_then(|draft| call.answer(&recipe, draft)).context("the response cannot be written")
        });
        match built {
            Ok(mut case) => {
                case.extras.delays_ms = vec![step.delay_ms; case.splits.len() + 1];
                play(Arc::new(case), request, HOLD, drop)
            }
            Err(error) => http::refusal(400, &format!("{error:#}")),
        }
    }
}
