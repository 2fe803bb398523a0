//! How the gateway and the applications call their model, which the kit plays.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use serde_json::{Value, json};
use sse_core::{SseDecoder, SseEvent};

use super::http::read_head;

pub(crate) const KEY: &str = "upstream-key-0123456789";
/// The silence after which [`Progress::Silence`] is reported.
const HEARTBEAT: Duration = Duration::from_millis(200);

/// What happens while the model answers.
pub(crate) enum Progress<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    Silence,
}

/// All that the model said in one call.
#[derive(Default)]
pub(crate) struct Answer {
    pub(crate) text: String,
    pub(crate) reasoning: String,
    /// By index.
    pub(crate) calls: BTreeMap<u64, Call>,
    pub(crate) finish: String,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
    /// The model's words, or ours, if it did not get to its end.
    pub(crate) failure: Option<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) name: String,
    arguments: String,
}

impl Call {
    pub(crate) fn input(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap()
    }

    /// The messages that tell the model of this call and its output.
    pub(crate) fn answered(&self, output: &Value) -> [Value; 2] {
        let function = json!({"name": self.name, "arguments": self.arguments});
        [
            json!({"role": "assistant", "tool_calls": [{"id": self.id, "type": "function", "function": function}]}),
            json!({"role": "tool", "tool_call_id": self.id, "content": output.to_string()}),
        ]
    }
}

/// Sends a request in HTTP/1.0, whose response is not chunked.
pub(crate) fn send(address: SocketAddr, body: &Value) -> io::Result<TcpStream> {
    let body = body.to_string();
    let headers = format!("authorization: Bearer {KEY}\r\ncontent-length: {}", body.len());
    let mut socket = TcpStream::connect(address)?;
    socket.write_all(format!("POST /v1/chat/completions HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes())?;
    Ok(socket)
}

/// Calls the model. An error is one of `progress`, and closes the call.
pub(crate) fn ask(
    address: SocketAddr,
    messages: &[Value],
    mut progress: impl FnMut(Progress<'_>) -> io::Result<()>,
) -> io::Result<Answer> {
    let body = json!({"model": "m", "stream": true, "stream_options": {"include_usage": true}, "messages": messages});
    let mut response = BufReader::new(send(address, &body)?);
    let mut answer = Answer::default();
    if !read_head(&mut response)?[0].contains(" 200 ") {
        return Ok(answer.failed(io::read_to_string(response)?));
    }
    response.get_ref().set_read_timeout(Some(HEARTBEAT))?;
    let mut decoder = SseDecoder::new();
    loop {
        let mut piece = match response.fill_buf() {
            Ok(piece) if !piece.is_empty() => piece,
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                progress(Progress::Silence)?;
                continue;
            }
            _ => return Ok(answer.failed("The stream was cut.".to_owned())),
        };
        let length = piece.len();
        while let Some(event) = decoder.next(&mut piece) {
            let SseEvent::Message(message) = event.unwrap() else { continue };
            if message.data == "[DONE]" {
                return Ok(answer);
            }
            let chunk: Value = serde_json::from_str(&message.data).unwrap();
            if let Some(words) = chunk["error"]["message"].as_str() {
                return Ok(answer.failed(words.to_owned()));
            }
            answer.add(&chunk, &mut progress)?;
        }
        response.consume(length);
    }
}

impl Answer {
    fn failed(self, words: String) -> Self {
        Self { failure: Some(words), ..self }
    }

    fn add(&mut self, chunk: &Value, mut progress: impl FnMut(Progress<'_>) -> io::Result<()>) -> io::Result<()> {
        let string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        let reasoning = string(&delta["reasoning_content"]) + &string(&delta["reasoning"]);
        if !reasoning.is_empty() {
            self.reasoning += &reasoning;
            progress(Progress::Reasoning(&reasoning))?;
        }
        let text = string(&delta["content"]);
        if !text.is_empty() {
            self.text += &text;
            progress(Progress::Text(&text))?;
        }
        for fragment in delta["tool_calls"].as_array().into_iter().flatten() {
            let call = self.calls.entry(fragment["index"].as_u64().unwrap()).or_default();
            call.id += &string(&fragment["id"]);
            call.name += &string(&fragment["function"]["name"]);
            call.arguments += &string(&fragment["function"]["arguments"]);
        }
        self.finish += &string(&choice["finish_reason"]);
        self.input_tokens += chunk["usage"]["prompt_tokens"].as_u64().unwrap_or(0);
        self.output_tokens += chunk["usage"]["completion_tokens"].as_u64().unwrap_or(0);
        Ok(())
    }
}
