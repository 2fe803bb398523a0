//! A conversation as a user interface keeps it: built from the streams alone, and sent back whole.

use std::sync::Arc;

use serde_json::Value;

use crate::dialect::api::Ask;
use crate::harness::app::Tool;
use crate::harness::gateway::{Plan, ProbeScript, completed};
use crate::harness::probe::{Probe, ProbeResult, skip};
use crate::model::Transcript;
use crate::net::client::ClientRequest;
use crate::wire::sse::{Decoder, Item};

/// What a dialect's own client does between two requests. Each function changes the next request's body.
pub(super) trait Interface: Sync {
    /// Offers a tool that the client runs. False if requests cannot, and the server has to know it.
    fn offer(&self, body: &mut Value, tool: &Tool) -> bool;
    /// Adds the answer that `events` make up.
    fn add_answer(&self, body: &mut Value, events: &[Value]);
    /// Adds a user's message.
    fn add_prompt(&self, body: &mut Value, message: Value);
    /// Whether the call has a result.
    fn is_answered(&self, body: &Value, call_id: &str) -> bool;
    fn add_result(&self, body: &mut Value, call_id: &str, output: &str);
    /// Answers the request for approval in `events`, or says why it cannot.
    fn decide(&self, body: &mut Value, events: &[Value], decision: Decision) -> Result<(), &'static str>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decision {
    Approve,
    Deny,
}

pub(super) struct Thread {
    interface: &'static dyn Interface,
    pub(super) script: Arc<ProbeScript>,
    ask: Ask,
    request: ClientRequest,
    body: Value,
    /// The events of the last stream.
    events: Vec<Value>,
}

impl Thread {
    /// A new conversation. `plan` answers each call of the model, and is told how many came before it.
    pub(super) fn new(
        probe: &mut Probe,
        interface: &'static dyn Interface,
        plan: impl Fn(usize) -> Plan + Send + Sync + 'static,
    ) -> ProbeResult<Self> {
        let (script, ask) = probe.script(plan);
        let mut request = probe.request(&ask)?;
        match request.body.take().filter(|body| body["messages"].is_array()) {
            Some(body) => Ok(Self { interface, script, ask, request, body, events: Vec::new() }),
            None => skip("the body template has no `messages` to carry the conversation"),
        }
    }

    /// A new conversation in which the model calls `tool`, and then answers.
    pub(super) fn calling(probe: &mut Probe, interface: &'static dyn Interface, tool: &Tool) -> ProbeResult<Self> {
        let call = tool.call(1);
        Self::new(probe, interface, move |before| if before == 0 { Plan::call(call.clone()) } else { Plan::plain() })
    }

    /// Sends the conversation so far, and adds the answer to it.
    pub(super) async fn send(&mut self, probe: &mut Probe) -> ProbeResult<Transcript> {
        let request = ClientRequest { body: Some(self.body.clone()), ..self.request.clone() };
        let turn = probe.turn(&self.script, &request).await?;
        self.events = events_in(&probe.last().body);
        self.interface.add_answer(&mut self.body, &self.events);
        Ok(turn)
    }

    /// The same, and the probe goes on only if the turn completed.
    pub(super) async fn complete(&mut self, probe: &mut Probe) -> ProbeResult<Transcript> {
        let turn = self.send(probe).await?;
        completed(probe, &self.script, &turn)?;
        Ok(turn)
    }

    pub(super) fn offer(&mut self, tool: &Tool) -> bool {
        self.interface.offer(&mut self.body, tool)
    }

    /// Adds a user's message, in the form of the first.
    pub(super) fn say(&mut self, probe: &Probe, prompt: String) -> ProbeResult {
        let request = probe.request(&Ask { prompt, id: fresh_id(), ..self.ask.clone() })?;
        let Some(message) = request.body.and_then(|mut body| list(&mut body["messages"]).pop()) else {
            return skip("the body template has no message in `messages`");
        };
        self.interface.add_prompt(&mut self.body, message);
        Ok(())
    }

    pub(super) fn is_answered(&self, call_id: &str) -> bool {
        self.interface.is_answered(&self.body, call_id)
    }

    pub(super) fn add_result(&mut self, call_id: &str, output: &str) {
        self.interface.add_result(&mut self.body, call_id, output);
    }

    pub(super) fn decide(&mut self, decision: Decision) -> ProbeResult {
        self.interface.decide(&mut self.body, &self.events, decision).or_else(skip)
    }
}

fn events_in(body: &[u8]) -> Vec<Value> {
    let mut events = Vec::new();
    let _ = Decoder::default().feed(body, |item| {
        if let Item::Event(event) = item {
            events.extend(serde_json::from_str(event.data).ok().filter(Value::is_object));
        }
    });
    events
}

pub(super) fn fresh_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// `value` as an array. Anything else becomes an empty one.
pub(super) fn list(value: &mut Value) -> &mut Vec<Value> {
    if !value.is_array() {
        *value = Value::Array(Vec::new());
    }
    value.as_array_mut().expect("it was just made one")
}

/// Adds `delta` to the string in `text`.
pub(super) fn append(text: &mut Value, delta: &Value) {
    let delta = delta.as_str().unwrap_or_default();
    match text {
        Value::String(text) => text.push_str(delta),
        other => *other = delta.into(),
    }
}

/// Copies the member `from` of `event`, if it has one, to the member `to` of `target`.
pub(super) fn carry(event: &Value, from: &str, target: &mut Value, to: &str) {
    if !event[from].is_null() {
        target[to] = event[from].clone();
    }
}
