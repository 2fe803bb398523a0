//! Chat gateways in front of a chat model.

use std::io;
use std::net::SocketAddr;

use serde_json::{Value, json};

use super::chat;
use super::http::{Events, Request, Responder, Server};
use super::upstream::{self, Answer, Progress};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    DeltasTrimmed,
    ReasoningDropped,
    UsageDropped,
    LengthReadAsStop,
    SecondCallDropped,
    CallRenamed,
    NoHeartbeat,
    Buffered,
    UpstreamLeftOpen,
    FailureHidden,
    RetrySpliced,
    KeyLeaked,
    BadRequestIs500,
}

/// A proxy that passes the model's bytes on as they come.
pub(crate) fn pass_through(model: SocketAddr) -> Server {
    Server::start(move |request, mut responder| {
        if !request.body["messages"].is_array() {
            return responder.refuse(400);
        }
        io::copy(&mut upstream::send(model, &request.body)?, &mut responder.0).map(drop)
    })
}

/// A gateway that reads the model's stream and writes one of its own.
#[derive(Clone, Copy)]
pub(crate) struct Gateway {
    pub(crate) model: SocketAddr,
    pub(crate) fault: Option<Fault>,
}

pub(crate) fn start(model: SocketAddr, fault: Option<Fault>) -> Server {
    Server::start(move |request, responder| Gateway { model, fault }.answer(request, responder))
}

impl Gateway {
    fn has(self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    pub(crate) fn answer(self, request: &Request, responder: Responder) -> io::Result<()> {
        let Some(messages) = request.body["messages"].as_array() else {
            return responder.refuse(if self.has(Fault::BadRequestIs500) { 500 } else { 400 });
        };
        let mut events = responder.stream()?;
        if self.has(Fault::Buffered) {
            events.hold_back();
        }
        events.data(chat::role(0))?;
        let mut answer = self.relay(messages, &mut events)?;
        if answer.failure.is_some() && self.has(Fault::RetrySpliced) {
            answer = self.relay(messages, &mut events)?;
        }
        match &answer.failure {
            None => self.finish(&answer, &mut events)?,
            Some(_) if self.has(Fault::FailureHidden) => events.data(chat::finish(0, "stop"))?,
            Some(words) => {
                let message = if self.has(Fault::KeyLeaked) { upstream::KEY } else { words };
                events.data(json!({"error": {"code": "upstream_failed", "message": message}}))?;
            }
        }
        events.data("[DONE]")?;
        events.end()
    }

    fn relay(self, messages: &[Value], events: &mut Events) -> io::Result<Answer> {
        upstream::ask(self.model, messages, |progress| {
            let sent = match progress {
                Progress::Text(text) => {
                    let text = if self.has(Fault::DeltasTrimmed) { text.trim() } else { text };
                    events.data(chat::delta(0, json!({"content": text})))
                }
                Progress::Reasoning(_) if self.has(Fault::ReasoningDropped) => Ok(()),
                Progress::Reasoning(text) => events.data(chat::delta(0, json!({"reasoning": text}))),
                Progress::Silence if self.has(Fault::NoHeartbeat) => Ok(()),
                Progress::Silence => events.write(b": keep-alive\n\n"),
            };
            if self.has(Fault::UpstreamLeftOpen) { Ok(()) } else { sent }
        })
    }

    fn finish(self, answer: &Answer, events: &mut Events) -> io::Result<()> {
        let kept = if self.has(Fault::SecondCallDropped) { 1 } else { answer.calls.len() };
        for (index, call) in answer.calls.values().take(kept).enumerate() {
            let name = if self.has(Fault::CallRenamed) { "another" } else { &call.name };
            events.data(chat::call(index, &call.id, name, &call.input()))?;
        }
        events.data(chat::finish(0, if self.has(Fault::LengthReadAsStop) { "stop" } else { &answer.finish }))?;
        if answer.output_tokens > 0 && !self.has(Fault::UsageDropped) {
            events.data(chat::usage(answer.input_tokens, answer.output_tokens))?;
        }
        Ok(())
    }
}
