//! `tap` changes nothing that passes through it, and loses no stream.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
use serde_json::json;

use crate::mocks::http::{Responder, STREAM_HEADERS, Server, read_head};
use crate::serving::Listening;
use crate::{Folder, chat, project};

/// What `tap` says of `coded`, which must reach the client as it is.
fn verdict(coding: &str, coded: &[u8], options: &str) -> String {
    let headers = format!("{STREAM_HEADERS}content-encoding: {coding}\r\n");
    let sent = coded.to_vec();
    let server = Server::start(move |_, responder| {
        let mut events = responder.stream_with(&headers)?;
        sent.chunks(100).try_for_each(|piece| events.write(piece))?;
        events.end()
    });
    let folder = Folder::new();
    let mut tap = Listening::start(&folder, &format!("tap {} {options}", server.url()));
    let mut passed = Vec::new();
    tap.open("POST /chat", "{}").1.read_to_end(&mut passed).unwrap();
    assert_eq!(passed, coded);
    tap.line()
}

#[test]
fn a_stream_is_judged_in_each_content_coding() {
    let body = std::fs::read(project("tests/cli/coded/stream.sse")).unwrap();
    let all = |mut encoder: Box<dyn Read + '_>| {
        let mut coded = Vec::new();
        encoder.read_to_end(&mut coded).unwrap();
        coded
    };
    let stored = |name| std::fs::read(project(&format!("tests/cli/coded/{name}"))).unwrap();
    let codings = [
        ("gzip", all(Box::new(GzEncoder::new(&body[..], Compression::fast())))),
        ("deflate", all(Box::new(ZlibEncoder::new(&body[..], Compression::fast())))),
        ("deflate", all(Box::new(DeflateEncoder::new(&body[..], Compression::fast())))),
        ("br", stored("stream.br")),
        ("zstd", stored("stream.zst")),
        ("zstd", stored("frames.zst")),
    ];
    for (coding, coded) in &codings {
        assert_eq!(verdict(coding, coded, "").trim(), "pass 1 POST /chat openai-chat", "{coding}");
        assert!(verdict(coding, coded, "--limit body=1KiB --save saved").contains("`body` limit"), "{coding}");
        let cut = verdict(coding, &coded[..coded.len() * 2 / 3], "");
        assert!(cut.starts_with("FAIL"), "{coding}: {cut}");
    }
    // A client that leaves at the terminator does not wait for the end of the frame.
    assert!(verdict("zstd", &stored("unended.zst"), "").starts_with("pass"));
    for coding in ["gzip", "br", "zstd"] {
        assert!(verdict(coding, &body, "").starts_with("FAIL"), "{coding}");
    }
    assert!(verdict("compress", &body, "").starts_with("skip"));
}

#[test]
fn a_request_of_any_size_reaches_the_server_as_it_was_sent() {
    const SIZE: u64 = 33 << 20;
    let origin = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = origin.local_addr().unwrap();
    let tap = Listening::start(&Folder::new(), &format!("tap http://{address}"));
    let line = "PUT /a/../b//%2e%2e/{c}?q='x'&r HTTP/1.1";
    let headers = [format!("Content-Length: {SIZE}"), "X-b: 1".to_owned(), "x-A: 2".to_owned(), "x-A: 3".to_owned()];
    let mut client = TcpStream::connect(&tap.address).unwrap();
    write!(client, "{line}\r\nHost: tap\r\nConnection: close, x-hop\r\nX-Hop: 1\r\n{}\r\n\r\n", headers.join("\r\n"))
        .unwrap();

    // The head goes on before any of the body has been sent.
    let mut server = BufReader::new(origin.accept().unwrap().0);
    assert_eq!(
        read_head(&mut server).unwrap(),
        [&[line.to_owned(), format!("Host: {address}")], &headers[..]].concat()
    );
    std::thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut io::repeat(b'x').take(SIZE), &mut &client).unwrap());
        assert_eq!(io::copy(&mut server.by_ref().take(SIZE), &mut io::sink()).unwrap(), SIZE);
    });
    server.get_mut().write_all(b"HTTP/1.1 201 Made\r\nX-Own: 1\r\nContent-Length: 0\r\n\r\n").unwrap();
    assert_eq!(read_head(&mut BufReader::new(client)).unwrap()[..2], ["HTTP/1.1 201 Made", "X-Own: 1"]);
}

#[test]
fn the_targets_path_and_query_go_through_a_proxy() {
    let proxy = Server::start(|request, responder| {
        let seen = [Some(&*request.path), request.header("host"), request.header("proxy-authorization")];
        responder.json(200, &serde_json::json!(seen))
    });
    let target = crate::mocks::http::free_address();
    let words = format!("tap http://{target}/v1?a=1 --proxy {}", proxy.url().replace("//", "//me:pass@"));
    let seen = Listening::start(&Folder::new(), &words).fetch("GET /v1/models?b=2", "").1;
    assert_eq!(seen, format!(r#"["http://{target}/v1/models?a=1&b=2","{target}","Basic bWU6cGFzcw=="]"#));
}

#[cfg(unix)]
#[test]
fn a_stream_that_is_open_at_the_end_makes_the_report_partial() {
    let (asked, told) = std::sync::mpsc::channel();
    let server = Server::start(move |request, responder| {
        let mut socket = responder.0.try_clone()?;
        match &*request.path {
            "/whole" => {
                let mut events = responder.stream()?;
                events.write(chat("text").as_bytes())?;
                return events.end();
            }
            "/open" => responder.stream()?.write(&chat("text").as_bytes()[..300])?,
            _ => asked.send(()).unwrap(),
        }
        socket.read_exact(&mut [0])
    });
    let folder = Folder::new();
    let start = || {
        let mut tap = Listening::start(&folder, &format!("tap {} -o r.json", server.url()));
        tap.fetch("POST /whole", "");
        assert!(tap.line().starts_with("pass"));
        tap
    };
    assert_eq!(start().interrupt(), Some(0));

    let mut tap = start();
    let _open = tap.open("POST /open", "");
    let mut waiting = TcpStream::connect(&tap.address).unwrap();
    waiting.write_all(b"GET /silent HTTP/1.0\r\n\r\n").unwrap();
    told.recv().unwrap();
    assert_eq!(tap.interrupt(), Some(2));
    let report: serde_json::Value = serde_json::from_str(&folder.read("r.json")).unwrap();
    assert_eq!((&report["partial"], &report["summary"]["skip"]), (&true.into(), &2.into()));
    assert!(report["cases"][1]["reason"].as_str().unwrap().contains("still open"));
}

#[test]
fn a_saved_stream_takes_no_earlier_ones_name() {
    let folder = Folder::new();
    let server = Listening::start(&folder, "serve");
    folder.write("saved/openai-chat/tap-0002.sse", "earlier");
    let mut tap = Listening::start(&folder, &format!("tap http://{} --save saved", server.address));
    for _ in 0..2 {
        tap.fetch("GET /openai-chat/text", "");
        tap.line();
    }
    let saved = [1, 2, 3].map(|number| folder.read(&format!("saved/openai-chat/tap-000{number}.sse")));
    assert_eq!(saved, [chat("text"), "earlier".to_owned(), chat("text")]);
}

const CHAT: &str = "POST /v1/chat/completions";
const STREAMED: &str = r#"{"model": "m", "stream": true, "messages": []}"#;

/// The row that `tap` gives to what `answer` does with one request.
fn row(request: &str, body: &str, answer: impl Fn(Responder) -> io::Result<()> + Send + Sync + 'static) -> String {
    let server = Server::start(move |_, responder| answer(responder));
    let mut tap = Listening::start(&Folder::new(), &format!("tap {}", server.url()));
    tap.fetch(request, body);
    tap.line().trim().to_owned()
}

fn streaming(body: impl Into<String>) -> impl Fn(Responder) -> io::Result<()> + Send + Sync + 'static {
    let body = body.into();
    move |responder| {
        let mut events = responder.stream()?;
        events.write(body.as_bytes())?;
        events.end()
    }
}

#[test]
fn a_failed_response_of_a_model_is_judged_as_server_would() {
    let error = || json!({"error": {"message": "boom"}});
    let failed = |rule| format!("FAIL 1 {CHAT} openai-chat {rule}");
    assert_eq!(row(CHAT, STREAMED, |responder| responder.refuse(500)), failed("http/status-unexpected"));
    assert_eq!(row(CHAT, STREAMED, move |responder| responder.json(200, &error())), failed("sse/not-event-stream"));
    assert_eq!(row(CHAT, STREAMED, |_| Ok(())), failed("http/ending-unclean"));
    let not_streamed = r#"{"model": "m", "messages": []}"#;
    assert_eq!(
        row(CHAT, not_streamed, move |responder| responder.json(200, &error())),
        failed("live/whole-answer-invalid")
    );
    assert!(row(CHAT, not_streamed, |responder| responder.json(200, &json!({"choices": []}))).contains("not streamed"));
    for status in [401, 503] {
        let refused = format!("skip 1 {CHAT} openai-chat the server refuses the request with status {status}");
        assert_eq!(row(CHAT, STREAMED, move |responder| responder.refuse(status)), refused);
    }
    assert!(row("POST /agent", "{}", |responder| responder.refuse(500)).contains("status 500"));
}

#[test]
fn the_path_tells_the_dialect_and_a_row_says_when_none_is_known() {
    let foreign = "data: {\"token\": \"Hello\"}\n\n";
    assert!(row(CHAT, STREAMED, streaming(foreign)).starts_with(&format!("FAIL 1 {CHAT} openai-chat")));
    assert_eq!(row("POST /ask", "{}", streaming(foreign)), "pass 1 POST /ask sse only the framing was judged");
}

#[cfg(unix)]
#[test]
fn a_client_that_leaves_takes_no_finding_with_it_and_earns_no_pass() {
    let server = Server::start(|request, responder| {
        let mut socket = responder.0.try_clone()?;
        let mut events = responder.stream()?;
        events.write(chat("text").split_inclusive("\n\n").take(2).collect::<String>().as_bytes())?;
        events.data(if request.path.contains("garbled") { "{oops} last" } else { "{\"choices\": [], \"last\": 1}" })?;
        socket.read_exact(&mut [0])
    });
    let leave = |query: &str, options: &str| {
        let mut tap = Listening::start(&Folder::new(), &format!("tap {} {options}", server.url()));
        let response = tap.open(&format!("{CHAT}?{query}"), STREAMED).1;
        response.lines().map(Result::unwrap).find(|line| line.contains("last")).unwrap();
        (tap.line(), tap.interrupt())
    };
    let (row, status) = leave("garbled", "");
    assert!(row.starts_with("FAIL") && row.contains("data-not-json") && status == Some(1), "{row}");
    for (query, options) in [("sound", ""), ("garbled", "--allow data-not-json")] {
        let (row, status) = leave(query, options);
        assert!(row.starts_with("skip") && row.contains("the client left") && status == Some(2), "{row}");
    }
}

#[test]
fn a_client_that_leaves_before_the_response_has_a_row() {
    let (asked, told) = std::sync::mpsc::channel();
    let server = Server::start(move |_, mut responder| {
        asked.send(()).unwrap();
        responder.0.read_exact(&mut [0])
    });
    let mut tap = Listening::start(&Folder::new(), &format!("tap {}", server.url()));
    let mut client = TcpStream::connect(&tap.address).unwrap();
    write!(client, "{CHAT} HTTP/1.1\r\nhost: tap\r\ncontent-length: 0\r\n\r\n").unwrap();
    told.recv().unwrap();
    drop(client);
    assert!(tap.line().contains("the client left before any response"));
}

#[test]
fn an_upgrade_is_passed_through() {
    let server = Server::start(|request, Responder(mut socket)| {
        assert_eq!((request.header("connection"), request.header("upgrade")), (Some("Upgrade"), Some("websocket")));
        socket.write_all(b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")?;
        io::copy(&mut socket.try_clone()?, &mut socket).map(drop)
    });
    let mut tap = Listening::start(&Folder::new(), &format!("tap {}", server.url()));
    let mut client = BufReader::new(TcpStream::connect(&tap.address).unwrap());
    let request = "GET /socket HTTP/1.1\r\nHost: tap\r\nConnection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n\r\n";
    client.get_mut().write_all(request.as_bytes()).unwrap();
    let head = read_head(&mut client).unwrap();
    assert!(head[0].contains(" 101 ") && head.contains(&"Upgrade: websocket".to_owned()), "{head:?}");
    client.get_mut().write_all(b"echo\n").unwrap();
    assert_eq!(client.lines().next().unwrap().unwrap(), "echo");
    assert!(tap.line().contains("upgraded"));
}
