//! `serve` and `tap`, with a bare HTTP client.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;

use serde_json::{Value, json};
use streamcert::generate::Case;

use crate::{Folder, chat};

/// The kit while it listens. It is killed when dropped.
pub(crate) struct Listening {
    child: Child,
    pub(crate) address: String,
    said: Box<dyn BufRead>,
}

impl Listening {
    pub(crate) fn start(folder: &Folder, words: &str) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = folder.command(&format!("{words} --listen 0"));
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let mut listening = Self { child, address: String::new(), said: Box::new(BufReader::new(reader)) };
        drop(command);
        listening.address =
            listening.line().split([' ', ';', '\n']).find_map(|word| word.strip_prefix("http://")).unwrap().to_owned();
        assert!(listening.address.starts_with("127.0.0.1:"));
        listening
    }

    pub(crate) fn line(&mut self) -> String {
        let mut line = String::new();
        self.said.read_line(&mut line).unwrap();
        line
    }

    /// Sends a request in HTTP/1.0, whose response is not chunked, and reads past its head.
    pub(crate) fn open(&self, request: &str, body: &str) -> (String, BufReader<TcpStream>) {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        let headers = format!("authorization: Bearer the-secret-key\r\ncontent-length: {}", body.len());
        write!(socket, "{request} HTTP/1.0\r\n{headers}\r\n\r\n{body}").unwrap();
        let (mut response, mut head) = (BufReader::new(socket), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert!(response.read_line(&mut head).unwrap() > 0);
        }
        (head, response)
    }

    /// Sends Ctrl-C, and gives the exit status.
    #[cfg(unix)]
    pub(crate) fn interrupt(&mut self) -> Option<i32> {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
        self.child.wait().unwrap().code()
    }

    pub(crate) fn fetch(&self, request: &str, body: &str) -> (String, String) {
        let (head, response) = self.open(request, body);
        (head[9..12].to_owned(), std::io::read_to_string(response).unwrap())
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn serve_offers_the_committed_fixtures() {
    let server = Listening::start(&Folder::new(), "serve");
    let played = server.fetch("POST /openai-chat/unicode.crlf.byte-by-byte/v1/chat/completions", "{}");
    assert_eq!(played, ("200".to_owned(), chat("unicode.crlf")));
    assert_eq!(server.fetch("GET /anthropic/refused-rate-limited", "").0, "429");
    assert_eq!(server.fetch("GET /anthropic/nothing", "").0, "404");
}

#[test]
fn a_script_answers_in_order_and_in_the_dialect_of_each_call() {
    let folder = Folder::new();
    folder.write("script.json", r#"{"responses": [{"case": "text"}, {"case": "text", "with": ["cut-in-data"]}]}"#);
    let server = Listening::start(&folder, "serve --scenario script.json");
    assert_eq!(server.fetch("GET /v1/models", "").0, "200");
    assert_eq!(server.fetch("POST /v1/chat/completions", r#"{"stream":true}"#).1, chat("text"));
    let cut = server.fetch("POST /v1/messages", r#"{"stream":true,"model":"m"}"#).1;
    folder.write("cut", cut).run("check cut").says(1, &["anthropic/truncated"]);
    assert_eq!(server.fetch("POST /v1/messages", "{}").0, "400");
    let requests: Value = serde_json::from_str(&server.fetch("GET /_streamcert/requests", "").1).unwrap();
    assert_eq!(requests[1]["body"], json!({"stream": true, "model": "m"}));
    folder
        .write("typo.json", r#"{"parts": [{"txt": []}]}"#)
        .run("serve --scenario typo.json")
        .says(2, &["did you mean `text`"]);
}

#[test]
fn tap_forwards_at_once_checks_and_saves_a_fixture() {
    let (folder, origin) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut tap = Listening::start(&folder, &format!("tap http://{} --save saved", origin.local_addr().unwrap()));
    let body = chat("text.role-repeated").replace("Oslo", "the-secret-key");
    let (first, rest) = body.split_at(100);
    let (go_on, told) = std::sync::mpsc::channel();
    let passed = std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut socket = origin.accept().unwrap().0;
            BufReader::new(&socket).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(socket, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n{first}")
                .unwrap();
            told.recv().unwrap();
            std::thread::sleep(std::time::Duration::from_millis(50));
            socket.write_all(rest.as_bytes()).unwrap();
        });
        let (mut response, mut start) = (tap.open("GET /chat", "").1, [0; 100]);
        // The origin sends the rest only once the start has come through.
        response.read_exact(&mut start).unwrap();
        go_on.send(()).unwrap();
        std::io::read_to_string(start.chain(response)).unwrap()
    });
    assert_eq!(passed, body);
    assert!(tap.line().starts_with("credentials were masked in saved"));
    assert!(tap.line().contains("openai-chat/role-repeated"));

    let fixture: Value = serde_json::from_str(&folder.read("saved/openai-chat/tap-0001.json")).unwrap();
    assert!(fixture["delays_ms"].as_array().unwrap().iter().any(|delay| delay.as_u64() >= Some(49)));
    assert!(!fixture.to_string().contains("secret"));
    assert!(fixture["description"].as_str().unwrap().contains("were masked"));
    let replayed = Listening::start(&folder, "serve --fixtures saved").fetch("GET /chat", "").1;
    assert_eq!(replayed, body.replace("the-secret-key", "**************"));
}

#[test]
fn a_script_or_a_request_that_would_multiply_is_refused() {
    let folder = Folder::new();
    let repeated = |size: usize| json!({"repeated_text": {"text": "x".repeat(size), "times": 65_535}});
    let call = json!({"id": "i".repeat(10_000), "name": "f", "input": {"a": "x".repeat(10_000)}});
    for parts in [vec![repeated(20_000)], vec![repeated(1); 400], vec![json!({"tool_calls": [call]})]] {
        folder.write("script.json", json!({"parts": parts}).to_string());
        for words in ["serve --listen 0", "generate --out own"] {
            folder.run(&format!("{words} --scenario script.json")).says(2, &["past the limit of 4 MiB"]);
        }
    }
    let split = json!({"responses": [{"scenario": {"parts": [repeated(5)]}, "with": ["byte-by-byte"]}]});
    folder.write("script.json", split.to_string()).run("serve --listen 0 --scenario script.json").says(2, &["256 KiB"]);
    folder.write("script.json", json!({"parts": [repeated(1)]}).to_string());
    let server = Listening::start(&folder, "serve --scenario script.json");
    let (status, refusal) = server.fetch("POST /v1/messages", &json!({"a": vec![0; 500_001]}).to_string());
    assert!(status == "413" && refusal.contains("500000 JSON values"), "{refusal}");
    assert_eq!(server.fetch("POST /v1/messages", "{}").0, "200");
}

/// A model that answers every call with one built-in case.
fn scripted(case: &str) -> Listening {
    let script = json!({"responses": [{"case": case}], "repeat": true});
    Listening::start(Folder::new().write("script.json", script.to_string()), "serve --scenario script.json")
}

#[test]
fn a_request_is_read_with_half_an_emoji_or_compressed() {
    let plain = r#"{"model":"m","stream":true,"messages":[{"role":"user","content":"cut \ud83d"}]}"#.as_bytes();
    let mut gzip = Vec::new();
    flate2::read::GzEncoder::new(plain, flate2::Compression::fast()).read_to_end(&mut gzip).unwrap();
    let zstd = ruzstd::encoding::compress_to_vec(plain, ruzstd::encoding::CompressionLevel::Fastest);
    let server = scripted("text");
    let post = |coding: &str, body: &[u8]| {
        let mut socket = TcpStream::connect(&server.address).unwrap();
        let headers = format!("content-encoding: {coding}\r\ncontent-length: {}", body.len());
        socket
            .write_all(&[format!("POST /chat/completions HTTP/1.0\r\n{headers}\r\n\r\n").as_bytes(), body].concat())
            .unwrap();
        std::io::read_to_string(socket).unwrap()
    };
    for (coding, body) in [("identity", plain), ("gzip", &gzip), ("zstd", &zstd)] {
        assert!(post(coding, body).ends_with("data: [DONE]\n\n"), "{coding}");
    }
    assert!(post("gzip", plain).starts_with("HTTP/1.0 400"));
    let listed: Vec<Value> = serde_json::from_str(&server.fetch("GET /_streamcert/requests", "").1).unwrap();
    let prompts = listed.iter().map(|call| call["body"]["messages"][0]["content"].as_str().unwrap());
    assert_eq!(Vec::from_iter(prompts), ["cut \u{FFFD}"; 3]);
}

#[test]
fn an_answer_that_is_not_streamed_has_every_choice() {
    let server = scripted("several-choices");
    for (path, list) in [("/chat/completions", "choices"), ("/models/m:generateContent", "candidates")] {
        let answer: Value = serde_json::from_str(&server.fetch(&format!("POST {path}"), "{}").1).unwrap();
        let indexes = answer[list].as_array().unwrap().iter().map(|choice| choice["index"].as_u64().unwrap());
        assert_eq!(Vec::from_iter(indexes), [0, 1], "{answer}");
    }
}

/// Only there does the server see that the client has read, however slow that is.
#[cfg(target_os = "linux")]
#[test]
fn a_slow_client_gets_each_piece_in_a_read_of_its_own() {
    let server = Listening::start(&Folder::new(), "serve");
    let case = Case::named("openai-chat".parse().unwrap(), "unicode.split-in-character").unwrap();
    let mut response = server.open(&format!("GET /{}", case.id()), "").1;
    for piece in case.pieces() {
        std::thread::sleep(std::time::Duration::from_millis(20));
        assert_eq!(response.fill_buf().unwrap(), piece);
        response.consume(piece.len());
    }
}
