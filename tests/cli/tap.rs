//! `tap` changes nothing that passes through it, and loses no stream.

use std::io::{self, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};

use crate::mocks::http::{STREAM_HEADERS, Server, read_head};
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
    let mut tap = Listening::start(&Folder::new(), &format!("tap {} {options}", server.url()));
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
        assert!(verdict(coding, coded, "--limit body=1KiB").contains("`body` limit"), "{coding}");
        let cut = verdict(coding, &coded[..coded.len() * 2 / 3], "");
        assert!(cut.starts_with("FAIL"), "{coding}: {cut}");
    }
    // A client that leaves at the terminator does not wait for the end of the frame.
    assert!(verdict("zstd", &stored("unended.zst"), "").starts_with("pass"));
    assert!(verdict("zstd", &body, "").contains("is not what its `Content-Encoding` says"));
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
