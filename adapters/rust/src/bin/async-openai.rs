//! The `async-openai` SDK, iterating over a chat stream.

use async_openai::error::OpenAIError;
use async_openai::middleware::ReqwestService;
use async_openai::types::chat::CreateChatCompletionRequest;
use async_openai::{Client, config::OpenAIConfig};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

async fn read(url: &str, leave_early: bool) -> Result<Value, OpenAIError> {
    // The plain service leaves out the layer that retries.
    let config = OpenAIConfig::new().with_api_base(url).with_api_key("none");
    let client = Client::with_config(config).with_http_service(ReqwestService::default());
    let mut chunks = client.chat().create_stream(CreateChatCompletionRequest::default()).await?;
    let (mut deltas, mut finish, mut usage) = (Vec::new(), None, None);
    while let Some(chunk) = chunks.try_next().await? {
        usage = chunk.usage.or(usage);
        for choice in chunk.choices.into_iter().filter(|choice| choice.index == 0) {
            deltas.extend(choice.delta.content.filter(|text| !text.is_empty()));
            finish = choice.finish_reason.or(finish);
        }
        if leave_early && !deltas.is_empty() {
            break;
        }
    }
    let usage =
        usage.map(|usage| json!({"input_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens}));
    Ok(json!({"outcome": "complete", "text": deltas.concat(), "deltas": deltas, "finish_raw": finish, "usage": usage}))
}

// A second thread closes a connection while this one waits on stdin.
#[tokio::main(worker_threads = 1)]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let hello = json!({
        "protocol": 1, "name": "async-openai", "version": "0.43.0", "input": "url", "leaves_early": true,
        "dialects": ["openai-chat"], "reports": ["text", "deltas", "finish", "usage", "error"],
    });
    println!("{hello}");
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let transcript = match read(request["url"].as_str().ok_or("no url")?, request["leave_early"] == true).await {
            Ok(transcript) => transcript,
            Err(OpenAIError::ApiError(refusal)) => {
                let error = json!({"code": refusal.api_error.code, "status": refusal.status_code.as_u16()});
                json!({"outcome": "error", "error": error})
            }
            Err(_) => json!({"outcome": "broken"}),
        };
        println!("{}", json!({"id": request["id"], "transcript": transcript}));
    }
    Ok(())
}
