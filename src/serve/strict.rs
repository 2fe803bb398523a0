//! Refusing what the vendor refuses.

use super::model::ModelCall;
use crate::dialect::request::{ModelApi, Proof};
use crate::json::same;
use crate::model::request::{Breach, BreachKind, Message, Part, Request, Speaker, ToolChoice};
use crate::model::scenario::{End, Problem, Scenario};
use crate::model::{ErrorClass, Transcript};

impl ModelCall {
    /// What the call means, unless its vendor would refuse it after giving the `earlier` answers.
    pub(crate) fn admit(&self, earlier: &[&Transcript]) -> Result<Request, Breach> {
        let Some(api) = self.dialect.spec().api.model() else { return Ok(Request::default()) };
        let request = (api.read)(&self.body)?;
        let breach = (api.vet)(&self.body).or_else(|| choice_breach(&request)).or_else(|| {
            let pairing = if request.continues { None } else { request.pairing().breach(api.results) };
            pairing.or_else(|| proof_breach(api, &request, earlier))
        });
        breach.map_or(Ok(request), Err)
    }

    /// The vendor's 400 for `breach`.
    pub(crate) fn refusal(&self, breach: &Breach) -> Scenario {
        let code = self.dialect.spec().api.model().map(|api| api.invalid_code.to_owned());
        let message = Some(format!("Invalid request: {}.", breach.message));
        let problem = Problem { class: ErrorClass::Other, code, message, status: Some(400), retry_after: None };
        Scenario { end: End::Error(problem), ..Scenario::default() }
    }
}

fn choice_breach(request: &Request) -> Option<Breach> {
    let ToolChoice::Named(name) = request.tool_choice.as_ref()? else { return None };
    let is_offered = request.tools.iter().any(|tool| tool.name == *name);
    (!is_offered).then(|| BreachKind::ToolChoice.because("the tool choice names a tool that is not offered"))
}

/// Vendors check the steps since the person last spoke, and of those only what the model itself said.
fn proof_breach(api: &ModelApi, request: &Request, earlier: &[&Transcript]) -> Option<Breach> {
    let is_person = |message: &Message| {
        message.speaker == Speaker::User && message.parts.iter().all(|part| part.result().is_none())
    };
    let steps = request.messages.rsplit(is_person).next()?;
    steps.iter().enumerate().find_map(|(index, step)| {
        let call = step.parts.iter().find_map(Part::call)?;
        let made_it = |answer: &&&Transcript| {
            answer.tool_calls.first().is_some_and(|made| made.id == call.id || same(&made.input, &call.input))
        };
        // Chat's reasoning may stand in a message of its own, before the one with the calls.
        let run = steps[..=index].rsplit(|message| message.speaker != Speaker::Assistant).next()?;
        let parts: Vec<_> = run.iter().flat_map(|message| &message.parts).collect();
        let breaches = earlier.iter().filter(made_it).map(|answer| step_breach(api.proof, request, &parts, answer));
        // A script may make the same call twice, and the step need be only one of them.
        breaches.collect::<Option<Vec<_>>>()?.pop()
    })
}

fn step_breach(proof: Proof, request: &Request, parts: &[&Part], answer: &Transcript) -> Option<Breach> {
    if proof == Proof::Reasoning {
        let is_lost =
            !answer.reasoning.is_empty() && parts.iter().all(|part| part.reasoning().is_none_or(str::is_empty));
        return is_lost
            .then(|| BreachKind::ReasoningMissing.because("a turn with calls lacks its `reasoning_content`"));
    }
    if answer.signatures.is_empty() {
        return None;
    }
    let placeholders = if let Proof::SignatureOnCall(placeholders) = proof { placeholders } else { &[] };
    let is_known = |given: &str| answer.signatures.iter().any(|own| own == given) || placeholders.contains(&given);
    if !parts.iter().filter_map(|part| part.signature()).all(is_known) {
        return Some(BreachKind::SignatureChanged.because("a signature is not the one that the model gave"));
    }
    let missing = |message| Some(BreachKind::SignatureMissing.because(message));
    match (proof, parts) {
        (Proof::SignatureFirst, [Part::Signature(_), ..] | [Part::Reasoning(_), Part::Signature(_), ..]) => None,
        (Proof::SignatureFirst, _) if request.reasoning.is_some() => {
            missing("a turn with calls does not start with its signed thinking")
        }
        // A script may have signed another part, and the signature then goes back there.
        (Proof::SignatureOnCall(_), _) if parts.iter().all(|part| part.signature().is_none()) => {
            missing("a turn with calls lacks its `thoughtSignature`")
        }
        _ => None,
    }
}
