//! The `eventsource-stream` parser. It has no HTTP, so it takes chunks.

use base64::prelude::{BASE64_STANDARD, Engine};
use eventsource_stream::Eventsource;
use futures_util::{TryStreamExt, stream};
use serde_json::{Value, json};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let hello = json!({
        "protocol": 1, "name": "eventsource-stream", "version": "0.2.3", "input": "chunks",
        "dialects": ["sse"], "reports": ["events"],
    });
    println!("{hello}");
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let chunks: Vec<String> = serde_json::from_value(request["chunks"].clone())?;
        let events = stream::iter(chunks.iter().map(|chunk| BASE64_STANDARD.decode(chunk))).eventsource();
        let events = events.map_ok(|event| json!({"event": event.event, "data": event.data, "id": event.id}));
        let transcript = match events.try_collect::<Vec<_>>().await {
            Ok(events) => json!({"outcome": "complete", "events": events}),
            Err(_) => json!({"outcome": "broken"}),
        };
        println!("{}", json!({"id": request["id"], "transcript": transcript}));
    }
    Ok(())
}
