//! A chat server that counts, calls tools, or repeats the prompt, one word to a token.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::chat;
use super::http::{Events, Request, Responder, STREAM_HEADERS, Server};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Status500,
    ContentTypeMissing,
    CacheControlMissing,
    BodyNotEnded,
    TextCumulative,
    BadUtf8,
    LengthHidden,
    StopIncluded,
    UsageTotalWrong,
    UsageUnasked,
    ChoicesMerged,
    CallIdMissing,
    CallIndexReused,
    NoFinishAfterTool,
    BadRequestIs500,
    PromptsMixed,
    Buffered,
    WedgedByHangUp,
    OwnTurnRefused,
    WholeWithoutFinish,
    AlwaysStreams,
}

struct Model {
    fault: Option<Fault>,
    earlier_prompt: Mutex<String>,
    wedged: AtomicBool,
}

/// How one choice ended.
struct Said {
    finish: &'static str,
    tokens: u64,
}

pub(crate) fn start(fault: Option<Fault>) -> Server {
    let model = Model { fault, earlier_prompt: Mutex::default(), wedged: AtomicBool::new(false) };
    Server::start(move |request, responder| model.answer(request, responder))
}

impl Model {
    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    fn answer(&self, request: &Request, responder: Responder) -> io::Result<()> {
        if request.method == "GET" {
            return responder.json(200, &json!({"data": [{"id": "m"}]}));
        }
        let Some(last) = request.body["messages"].as_array().and_then(|messages| messages.last()) else {
            return responder.refuse(if self.has(Fault::BadRequestIs500) { 500 } else { 400 });
        };
        if self.has(Fault::Status500) || self.wedged.load(Ordering::SeqCst) {
            return responder.refuse(500);
        }
        if self.has(Fault::OwnTurnRefused) && last["tool_call_id"] == "call_0" {
            return responder.refuse(400);
        }
        if request.body["stream"] != true && !self.has(Fault::AlwaysStreams) {
            let finish = (!self.has(Fault::WholeWithoutFinish)).then_some("stop");
            let choice = json!({"message": {"role": "assistant", "content": "Hello."}, "finish_reason": finish});
            return responder.json(200, &json!({"choices": [choice]}));
        }
        let events = responder.stream_with(match self.fault {
            Some(Fault::ContentTypeMissing) => "cache-control: no-cache\r\n",
            Some(Fault::CacheControlMissing) => "content-type: text/event-stream\r\n",
            _ => STREAM_HEADERS,
        })?;
        let sent = self.stream(&request.body, last, events);
        if sent.is_err() && self.has(Fault::WedgedByHangUp) {
            self.wedged.store(true, Ordering::SeqCst);
        }
        sent
    }

    fn stream(&self, body: &Value, last: &Value, mut events: Events) -> io::Result<()> {
        if self.has(Fault::Buffered) {
            events.hold_back();
        }
        let prompt = last["content"].as_str().unwrap();
        let mut tokens = 0;
        for choice in 0..body["n"].as_u64().unwrap_or(1) {
            let choice = if self.has(Fault::ChoicesMerged) { 0 } else { choice };
            events.data(chat::role(choice))?;
            let said = if body["tools"].is_array() && last["role"] == "user" {
                self.call_tools(prompt, &mut events)?
            } else {
                self.say(body, prompt, choice, &mut events)?
            };
            tokens += said.tokens;
            if !(self.has(Fault::NoFinishAfterTool) && last["role"] == "tool") {
                events.data(chat::finish(choice, said.finish))?;
            }
        }
        if body["stream_options"].is_object() || self.has(Fault::UsageUnasked) {
            let mut chunk = chat::usage(5, tokens);
            if self.has(Fault::UsageTotalWrong) {
                chunk["usage"]["total_tokens"] = 1.into();
            }
            events.data(chunk)?;
        }
        events.data("[DONE]")?;
        if self.has(Fault::BodyNotEnded) { Ok(()) } else { events.end() }
    }

    fn call_tools(&self, prompt: &str, events: &mut Events) -> io::Result<Said> {
        for (number, city) in ["Oslo", "Quito"].into_iter().filter(|city| prompt.contains(city)).enumerate() {
            let index = if self.has(Fault::CallIndexReused) { 0 } else { number };
            let mut chunk = chat::call(index, &format!("call_{number}"), "get_weather", &json!({"city": city}));
            if self.has(Fault::CallIdMissing) {
                chunk["choices"][0]["delta"]["tool_calls"][0].as_object_mut().unwrap().remove("id");
            }
            events.data(chunk)?;
        }
        Ok(Said { finish: "tool_calls", tokens: 9 })
    }

    fn say(&self, body: &Value, prompt: &str, choice: u64, events: &mut Events) -> io::Result<Said> {
        let text = self.text(prompt, body["stop"][0].as_str());
        let mut words: Vec<_> = text.split_inclusive(' ').collect();
        let limit = body["max_tokens"].as_u64().unwrap() as usize;
        let finish = if words.len() > limit && !self.has(Fault::LengthHidden) { "length" } else { "stop" };
        words.truncate(limit);
        for (number, word) in words.iter().enumerate() {
            if self.has(Fault::BadUtf8) && !word.is_ascii() {
                events.write(b"data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"\xE5\"}}]}\n\n")?;
            }
            let first = if self.has(Fault::TextCumulative) { 0 } else { number };
            events.data(chat::delta(choice, json!({"content": words[first..=number].concat()})))?;
            sleep(Duration::from_millis(10));
        }
        Ok(Said { finish, tokens: words.len() as u64 })
    }

    fn text(&self, prompt: &str, stop: Option<&str>) -> String {
        let mut text = prompt.to_owned();
        if prompt.starts_with("Count") {
            text = (1..=200).map(|number| format!("{number} ")).collect();
        }
        if self.has(Fault::PromptsMixed) {
            text.insert_str(0, &std::mem::replace(&mut *self.earlier_prompt.lock().unwrap(), prompt.to_owned()));
        }
        if let Some(stop) = stop
            && let Some(start) = text.find(stop)
        {
            text.truncate(if self.has(Fault::StopIncluded) { start + stop.len() } else { start });
        }
        text
    }
}
