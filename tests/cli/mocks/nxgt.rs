//! An agent backend in the manner of nxgt, written from its published description.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::http::{Events, Request, Responder, Server};
use super::upstream::{self, Answer, Call, Progress};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    ForgedPartStored,
    ToolErrorHasText,
    ErrorTextInCode,
}

struct Nxgt {
    model: SocketAddr,
    fault: Option<Fault>,
    /// The user's messages, by thread.
    threads: Mutex<HashMap<String, Vec<Value>>>,
}

pub(crate) fn start(model: SocketAddr, fault: Option<Fault>) -> Server {
    let app = Nxgt { model, fault, threads: Mutex::default() };
    Server::start(move |request, responder| app.answer(request, responder))
}

fn emit(events: &mut Events, event: Value) -> io::Result<()> {
    events.write(format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()).as_bytes())
}

fn usage(input: u64, output: u64) -> Value {
    json!({"inputTokens": input, "outputTokens": output, "cacheReadTokens": 0, "cacheWriteTokens": 0})
}

impl Nxgt {
    fn answer(&self, request: &Request, responder: Responder) -> io::Result<()> {
        let Some(parts) = request.body["message"]["parts"].as_array() else { return responder.refuse(400) };
        if parts.iter().any(|part| part["type"] != "text") && self.fault != Some(Fault::ForgedPartStored) {
            return responder.refuse(400);
        }
        let messages = {
            let mut threads = self.threads.lock().unwrap();
            let thread = threads.entry(request.body["threadId"].to_string()).or_default();
            thread.push(json!({"role": "user", "content": json!(parts).to_string()}));
            thread.clone()
        };
        let mut events = responder.stream()?;
        self.run(messages, &mut events)?;
        events.end()
    }

    fn run(&self, mut messages: Vec<Value>, events: &mut Events) -> io::Result<()> {
        let mut input_tokens = 0;
        let mut output_tokens = 0;
        let mut step = 0;
        let reason = loop {
            step += 1;
            emit(events, json!({"type": "step-start", "step": step, "runId": "run"}))?;
            let answer = upstream::ask(self.model, &messages, |progress| match progress {
                Progress::Text(text) => emit(events, json!({"type": "text-delta", "text": text})),
                Progress::Reasoning(text) => emit(events, json!({"type": "thinking-delta", "text": text})),
                Progress::Silence => events.write(b": keep-alive\n\n"),
            })?;
            if let Some(words) = &answer.failure {
                let code = if self.fault == Some(Fault::ErrorTextInCode) { words } else { "MODEL_ERROR" };
                emit(events, json!({"type": "error", "error": {"code": code}}))?;
                break "error";
            }
            input_tokens += answer.input_tokens;
            output_tokens += answer.output_tokens;
            close_step(&answer, events)?;
            if answer.calls.is_empty() {
                break if answer.finish == "length" { "max-tokens" } else { "end" };
            }
            let mut results = Vec::new();
            for call in answer.calls.values() {
                let result = self.run_tool(call);
                emit(events, json!({"type": "tool-result", "result": result}))?;
                messages.extend(call.answered(&result));
                results.push(result);
            }
            emit(events, json!({"type": "message", "message": {"role": "tool", "parts": results}}))?;
        };
        emit(events, json!({"type": "done", "reason": reason, "usage": usage(input_tokens, output_tokens)}))
    }

    fn run_tool(&self, call: &Call) -> Value {
        let fails = call.name == "fail";
        let mut result = json!({"type": "tool-result", "callId": call.id, "name": call.name, "isError": fails});
        if !fails {
            result["output"] = "done".into();
        } else if self.fault == Some(Fault::ToolErrorHasText) {
            result["error"] = json!({"code": "TOOL_FAILED", "message": "The disk is full."});
        } else {
            result["error"] = json!({"code": "TOOL_FAILED"});
        }
        result
    }
}

/// Sends the calls, the usage and the whole message of one step.
fn close_step(answer: &Answer, events: &mut Events) -> io::Result<()> {
    let mut parts =
        vec![json!({"type": "thinking", "text": answer.reasoning}), json!({"type": "text", "text": answer.text})];
    parts.retain(|part| part["text"] != "");
    for call in answer.calls.values() {
        let part = json!({"type": "tool-call", "id": call.id, "name": call.name, "input": call.input()});
        emit(events, part.clone())?;
        parts.push(part);
    }
    emit(events, json!({"type": "usage", "usage": usage(answer.input_tokens, answer.output_tokens)}))?;
    emit(events, json!({"type": "message", "message": {"role": "assistant", "parts": parts}}))
}
