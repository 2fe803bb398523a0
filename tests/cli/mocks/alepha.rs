//! An agent backend in the manner of Alepha, written from its published description.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{Events, Request, Responder, Server};
use super::upstream::{self, Call, Progress};

const MAX_STEPS: usize = 4;
const CONTEXT_CAP: usize = 8000;
/// The conversations after which it answers 429.
const RATE: usize = 100;
/// The tokens after which it answers 429.
const BUDGET: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    RunsUnconfirmed,
    DeniedCallRuns,
    ResultDropped,
    NeverClaimed,
    InputFromClient,
    EmptyResumeAccepted,
    NoSignIn,
    NotYoursIs403,
    ConflictIs400,
    NoRateLimit,
    ListShared,
    ContextInSystemPrompt,
    NoStepLimit,
    DenialUntold,
    OldestFirst,
    ErrorsUntyped,
    NoBudget,
}

struct Alepha {
    model: SocketAddr,
    fault: Option<Fault>,
    conversations: Mutex<BTreeMap<String, Arc<Conversation>>>,
    tokens: Mutex<u64>,
    refusals: Mutex<u32>,
}

struct Conversation {
    user: String,
    messages: Mutex<Vec<Value>>,
    pending: Mutex<Option<Call>>,
}

pub(crate) fn start(model: SocketAddr, fault: Option<Fault>) -> Server {
    let app =
        Alepha { model, fault, conversations: Mutex::default(), tokens: Mutex::default(), refusals: Mutex::default() };
    Server::start(move |request, responder| app.answer(request, responder))
}

impl Alepha {
    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    fn answer(&self, request: &Request, responder: Responder) -> io::Result<()> {
        let user = match request.header("authorization") {
            Some(user) => user,
            None if self.has(Fault::NoSignIn) => "anyone",
            None => return responder.refuse(401),
        };
        let route: Vec<_> = request.path.trim_start_matches("/api/ai/").split('/').collect();
        let Some(id) = route.get(1).copied().or(request.body["conversationId"].as_str()) else {
            return match request.method.as_str() {
                "GET" => responder.json(200, &self.list(user)),
                _ => self.chat(user, &request.body, responder),
            };
        };
        let found = self.conversations.lock().unwrap().get(id).cloned();
        let Some(conversation) = found.filter(|conversation| conversation.user == user) else {
            return responder.refuse(if self.has(Fault::NotYoursIs403) { 403 } else { 404 });
        };
        match request.method.as_str() {
            "GET" => responder.json(200, &json!({"id": id})),
            _ => self.resume(&conversation, &request.body, responder),
        }
    }

    fn list(&self, user: &str) -> Value {
        let all = self.conversations.lock().unwrap();
        let own = all.iter().filter(|(_, conversation)| conversation.user == user || self.has(Fault::ListShared));
        let mut ids: Vec<_> = own.map(|(id, _)| id).collect();
        if !self.has(Fault::OldestFirst) {
            ids.reverse();
        }
        json!({"content": ids})
    }

    fn chat(&self, user: &str, body: &Value, responder: Responder) -> io::Result<()> {
        if !body["message"].is_string() {
            return responder.refuse(400);
        }
        let context: String = body["context"].to_string().chars().take(CONTEXT_CAP).collect();
        let role = if self.has(Fault::ContextInSystemPrompt) { "system" } else { "user" };
        let messages =
            vec![json!({"role": role, "content": context}), json!({"role": "user", "content": body["message"]})];
        let conversation =
            Arc::new(Conversation { user: user.to_owned(), messages: Mutex::new(messages), pending: Mutex::default() });

        let mut all = self.conversations.lock().unwrap();
        if *self.tokens.lock().unwrap() >= BUDGET && !self.has(Fault::NoBudget) {
            return responder.json(429, &json!({"error": "AiBudgetExceededError"}));
        }
        // The window turns over after more refusals than any other server is given.
        if all.len() >= RATE && !self.has(Fault::NoRateLimit) && *self.refusals.lock().unwrap() < 4 {
            *self.refusals.lock().unwrap() += 1;
            return responder.refuse(429);
        }
        let id = format!("00000000-0000-4000-8000-{:012}", all.len());
        all.insert(id.clone(), Arc::clone(&conversation));
        drop(all);

        let mut events = responder.stream()?;
        events.data(json!({"type": "conversation", "conversationId": id}))?;
        self.go_on(&conversation, events)
    }

    fn resume(&self, conversation: &Conversation, body: &Value, responder: Responder) -> io::Result<()> {
        if body["decision"].is_null() && body["result"].is_null() && !self.has(Fault::EmptyResumeAccepted) {
            return responder.refuse(400);
        }
        let Some(call) = self.claim(conversation, &body["callId"]) else {
            return responder.refuse(if self.has(Fault::ConflictIs400) { 400 } else { 409 });
        };
        let denied = body["decision"] == "deny" && !self.has(Fault::DeniedCallRuns);
        let output = match self.fault {
            Some(Fault::DenialUntold) => Value::Null,
            _ if denied => "Denied by the user".into(),
            Some(Fault::ResultDropped) => Value::Null,
            Some(Fault::InputFromClient) => body["input"].clone(),
            _ => body.get("result").cloned().unwrap_or_else(|| call.input()),
        };
        conversation.messages.lock().unwrap().extend(call.answered(&output));
        let mut events = responder.stream()?;
        events.data(json!({"type": "tool_result", "callId": call.id, "name": call.name, "isError": denied}))?;
        self.go_on(conversation, events)
    }

    fn claim(&self, conversation: &Conversation, id: &Value) -> Option<Call> {
        let mut pending = conversation.pending.lock().unwrap();
        if self.has(Fault::NeverClaimed) { pending.clone() } else { pending.take_if(|call| *id == call.id) }
    }

    fn go_on(&self, conversation: &Conversation, mut events: Events) -> io::Result<()> {
        let steps = if self.has(Fault::NoStepLimit) { 99 } else { MAX_STEPS };
        let mut ending = None;
        for _ in 0..steps {
            ending = self.take_step(conversation, &mut events)?;
            if ending.is_some() {
                break;
            }
        }
        events.data(ending.unwrap_or(json!({"type": "end", "reason": "length"})))?;
        events.end()
    }

    /// Gives the turn's last event, unless another step is to follow.
    fn take_step(&self, conversation: &Conversation, events: &mut Events) -> io::Result<Option<Value>> {
        let messages = conversation.messages.lock().unwrap().clone();
        let answer = upstream::ask(self.model, &messages, |progress| match progress {
            Progress::Text(text) => events.data(json!({"type": "text", "text": text})),
            Progress::Reasoning(_) => Ok(()),
            Progress::Silence => events.write(b": keep-alive\n\n"),
        })?;
        *self.tokens.lock().unwrap() += answer.input_tokens + answer.output_tokens;
        if let Some(words) = answer.failure {
            let name = match &words {
                _ if self.has(Fault::ErrorsUntyped) => "AiError",
                words if words.contains("unauthorized") => "AiAuthError",
                words if words.contains("rate limit") => "AiRateLimitError",
                _ => "AiError",
            };
            return Ok(Some(json!({"type": "error", "name": name, "message": words})));
        }
        for call in answer.calls.values() {
            events.data(json!({"type": "tool_call", "callId": call.id, "name": call.name}))?;
            let pause = match call.name.as_str() {
                "book" if !self.has(Fault::RunsUnconfirmed) => Some("confirm"),
                "locate" => Some("client_tool"),
                _ => None,
            };
            if let Some(pause) = pause {
                *conversation.pending.lock().unwrap() = Some(call.clone());
                events.data(json!({"type": pause, "callId": call.id, "name": call.name, "input": call.input()}))?;
                return Ok(Some(json!({"type": "end", "reason": "paused"})));
            }
            events.data(json!({"type": "tool_result", "callId": call.id, "name": call.name, "isError": false}))?;
            conversation.messages.lock().unwrap().extend(call.answered(&"done".into()));
        }
        Ok(answer.calls.is_empty().then(|| json!({"type": "end", "reason": answer.finish})))
    }
}
