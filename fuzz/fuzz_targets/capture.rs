//! Any file opens or is refused, and a body comes back whole from each way of saving it.
#![no_main]

use std::io::Read;

use streamcert::capture::{self, Body, Source};

fn bodies(saved: &[u8], source: Source) -> std::io::Result<Vec<Vec<u8>>> {
    let bodies = capture::open(saved, source, None)?.responses.into_iter().filter_map(|response| match response.body {
        Body::Saved(body) => Some(body),
        Body::NotSaved(_) | Body::NeverCame(_) => None,
    });
    bodies.map(|body| std::io::BufReader::new(body).bytes().collect()).collect()
}

libfuzzer_sys::fuzz_target!(|saved: &[u8]| {
    let _ = [Source::File, Source::Paste].map(|source| bodies(saved, source));

    let body = format!("data: {}", String::from_utf8_lossy(saved));
    let curl = format!("HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\r\ncontent-type: text/event-stream\r\n\r\n{body}");
    let har = serde_json::json!({"log": {"entries": [{"response": {"status": 200, "content": {"text": body}}}]}});
    let utf16: Vec<u8> = format!("\u{FEFF}{curl}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for form in [body.as_bytes(), curl.as_bytes(), har.to_string().as_bytes(), &utf16] {
        assert_eq!(bodies(form, Source::Exact).unwrap(), [body.as_bytes()]);
    }
});
