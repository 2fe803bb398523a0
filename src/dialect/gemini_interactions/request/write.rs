//! Writing an Interactions request.

use serde_json::{Value, json};

use super::wire::{self, AllowedTools, Body, Config, Input, Item, Mode};
use crate::dialect::api::without_nulls;
use crate::dialect::request::unless_empty;
use crate::model::request::{CallResult, Image, Message, Output, Part, Request, Speaker, Tool, ToolChoice, text_of};

pub(super) fn body(request: &Request) -> Value {
    json!(Body {
        model: Some(request.model.clone()),
        stream: Some(request.stream),
        system_instruction: Some(text_of(request.parts_of(Speaker::System))).filter(|system| !system.is_empty()),
        input: Some(Input::Many(request.dialogue().flat_map(steps).collect())),
        tools: unless_empty(request.tools.iter().map(tool)),
        generation_config: Some(config(request)),
        response_format: request.output.as_ref().map(|output| {
            let schema = if let Output::Schema(schema) = output { Some(schema) } else { None };
            without_nulls(json!({"type": "text", "mime_type": "application/json", "schema": schema}))
        }),
        ..Body::default()
    })
}

fn config(request: &Request) -> Config {
    Config {
        max_output_tokens: request.max_tokens,
        stop_sequences: unless_empty(request.stop.clone()),
        temperature: request.temperature,
        top_p: request.top_p,
        thinking_level: request.reasoning.as_ref().and_then(|effort| effort.level.clone()),
        thinking_summaries: request.reasoning.as_ref().map(|_| "auto".to_owned()),
        tool_choice: request.tool_choice.clone().map(tool_choice),
    }
}

fn steps(message: &Message) -> Vec<Item> {
    let mut steps = Vec::new();
    for part in &message.parts {
        match (part.clone(), steps.last_mut()) {
            (
                Part::Text(_) | Part::Image(_),
                Some(Item::UserInput { content: Some(Input::Many(items)) })
                | Some(Item::ModelOutput { content: Some(Input::Many(items)) }),
            ) => items.extend(content(part)),
            (Part::Text(_) | Part::Image(_), _) => {
                let content = Some(Input::Many(Vec::from_iter(content(part))));
                let is_models = message.speaker == Speaker::Assistant;
                steps.push(if is_models { Item::ModelOutput { content } } else { Item::UserInput { content } });
            }
            (Part::Reasoning(text), _) => {
                steps.push(Item::Thought { summary: Some(Input::Many(vec![Item::Text { text }])), signature: None });
            }
            (Part::Signature(own), Some(Item::Thought { signature: unset @ None, .. })) => *unset = Some(own),
            (Part::Signature(own), _) => steps.push(Item::Thought { summary: None, signature: Some(own) }),
            (Part::Call(call), _) => steps.push(Item::FunctionCall {
                id: call.id.unwrap_or_default(),
                name: call.name,
                arguments: call.input.as_object().cloned().unwrap_or_default(),
            }),
            (Part::Result(result), _) => steps.push(function_result(result)),
            (Part::CacheMark, _) => {}
        }
    }
    steps
}

fn content(part: &Part) -> Option<Item> {
    Some(match part.clone() {
        Part::Text(text) => Item::Text { text },
        Part::Image(Image::Url(uri)) => Item::Image { mime_type: None, data: None, uri: Some(uri) },
        Part::Image(Image::Inline { media_type, base64 }) => {
            Item::Image { mime_type: Some(media_type), data: Some(base64), uri: None }
        }
        _ => return None,
    })
}

fn function_result(result: CallResult) -> Item {
    Item::FunctionResult {
        result: json!(Vec::from_iter(result.content.iter().filter_map(content))),
        call_id: result.id.unwrap_or_default(),
        name: result.name,
        is_error: result.is_error.then_some(true),
    }
}

fn tool(tool: &Tool) -> wire::Tool {
    let Tool { name, description, schema, .. } = tool.clone();
    wire::Tool {
        r#type: "function".to_owned(),
        name: Some(name),
        description: Some(description),
        parameters: Some(schema),
    }
}

fn tool_choice(choice: ToolChoice) -> wire::ToolChoice {
    match choice {
        ToolChoice::Auto => wire::ToolChoice::Mode(Mode::Auto),
        ToolChoice::None => wire::ToolChoice::Mode(Mode::None),
        ToolChoice::Required => wire::ToolChoice::Mode(Mode::Any),
        ToolChoice::Named(name) => {
            wire::ToolChoice::Among { allowed_tools: AllowedTools { mode: Some(Mode::Any), tools: Some(vec![name]) } }
        }
    }
}
