//! The `sse-core` decoder. It has no HTTP, so it takes chunks.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sse_core::{SseDecoder, SseEvent};

fn read(chunks: &[Value]) -> Option<Vec<Value>> {
    let (mut decoder, mut events) = (SseDecoder::new(), Vec::new());
    for chunk in chunks {
        let bytes = BASE64_STANDARD.decode(chunk.as_str()?).ok()?;
        let mut rest = &bytes[..];
        while let Some(event) = decoder.next(&mut rest) {
            if let SseEvent::Message(message) = event.ok()? {
                let id = message.last_event_id.as_deref().unwrap_or_default();
                events.push(json!({"event": message.event, "data": message.data, "id": id}));
            }
        }
    }
    Some(events)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (dialects, reports) = (["sse"], ["events"]);
    let hello = json!({
        "protocol": 1, "name": "sse-core", "version": "0.2.3", "input": "chunks",
        "dialects": dialects, "reports": reports,
    });
    println!("{hello}");
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let events = read(request["chunks"].as_array().ok_or("no chunks")?);
        let outcome = if events.is_some() { "complete" } else { "broken" };
        println!("{}", json!({"id": request["id"], "transcript": {"outcome": outcome, "events": events}}));
    }
    Ok(())
}
