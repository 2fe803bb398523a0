//! Writing a Responses request.

use serde_json::{Value, json};

use super::wire::{self, Among, Body, ENCRYPTED_REASONING, Format, Input, Item, Mode, Role};
use crate::dialect::request::{TextOr, unless_empty};
use crate::model::request::{Message, Output, Part, Request, Speaker, Tool, ToolChoice, text_of};

pub(super) fn body(request: &Request) -> Value {
    // The first of the system's messages is the instructions, and any other is the developer's.
    let (instructions, messages) = match request.messages.split_first() {
        Some((first, rest)) if first.speaker == Speaker::System => (Some(text_of(&first.parts)), rest),
        _ => (None, &request.messages[..]),
    };
    let reasoning = |effort| wire::Reasoning { effort, summary: Some("auto".to_owned()) };
    json!(Body {
        model: Some(request.model.clone()),
        stream: Some(request.stream),
        store: Some(false),
        instructions,
        input: Some(TextOr::List(messages.iter().flat_map(items).collect())),
        max_output_tokens: request.max_tokens,
        tools: unless_empty(request.tools.iter().map(tool)),
        tool_choice: request.tool_choice.clone().map(tool_choice),
        parallel_tool_calls: request.parallel_calls,
        temperature: request.temperature,
        top_p: request.top_p,
        text: request.output.clone().map(|output| wire::Text { format: Some(format(output)) }),
        reasoning: request.reasoning.as_ref().map(|effort| reasoning(effort.level.clone())),
        include: request.reasoning.as_ref().map(|_| vec![ENCRYPTED_REASONING.to_owned()]),
        ..Body::default()
    })
}

fn items(message: &Message) -> Vec<Input> {
    let is_shown = |part: &Part| matches!(part, Part::Text(_) | Part::Image(_));
    let in_one_item = |first: &Part, next: &Part| {
        (is_shown(first) && is_shown(next)) || matches!((first, next), (Part::Reasoning(_), Part::Signature(_)))
    };
    message.parts.chunk_by(in_one_item).filter_map(|parts| item(message.speaker, parts)).collect()
}

fn item(speaker: Speaker, parts: &[Part]) -> Option<Input> {
    let item = match parts.first()?.clone() {
        Part::Text(_) | Part::Image(_) => {
            return Some(match speaker {
                Speaker::System => Input::Message { role: Role::Developer, content: content(parts) },
                Speaker::User => Input::Message { role: Role::User, content: content(parts) },
                Speaker::Assistant => Input::Message { role: Role::Assistant, content: TextOr::Text(text_of(parts)) },
            });
        }
        Part::Reasoning(_) | Part::Signature(_) => {
            let texts = parts.iter().filter_map(Part::reasoning);
            Item::Reasoning {
                summary: Some(texts.map(|text| wire::Part::SummaryText { text: text.to_owned() }).collect()),
                content: None,
                encrypted_content: parts.iter().find_map(Part::signature).map(str::to_owned),
            }
        }
        Part::Call(call) => {
            Item::FunctionCall { call_id: call.id?, name: call.name, arguments: call.input.to_string() }
        }
        Part::Result(result) => Item::FunctionCallOutput { call_id: result.id?, output: content(&result.content) },
        Part::CacheMark => return None,
    };
    Some(Input::Item(item))
}

fn content(parts: &[Part]) -> TextOr<wire::Part> {
    if let [Part::Text(text)] = parts {
        return TextOr::Text(text.clone());
    }
    let shown = parts.iter().filter_map(|part| match part {
        Part::Text(text) => Some(wire::Part::InputText { text: text.clone() }),
        Part::Image(image) => {
            Some(wire::Part::InputImage { image_url: Some(image.url()), detail: Some("auto".to_owned()) })
        }
        _ => None,
    });
    TextOr::List(shown.collect())
}

fn tool(tool: &Tool) -> wire::Tool {
    let Tool { name, description, schema } = tool.clone();
    wire::Tool::Function { name, description: Some(description), parameters: Some(schema), strict: Some(false) }
}

fn tool_choice(choice: ToolChoice) -> wire::ToolChoice {
    match choice {
        ToolChoice::Auto => wire::ToolChoice::Mode(Mode::Auto),
        ToolChoice::None => wire::ToolChoice::Mode(Mode::None),
        ToolChoice::Required => wire::ToolChoice::Mode(Mode::Required),
        ToolChoice::Named(name) => wire::ToolChoice::Among(Among::Function { name }),
    }
}

fn format(output: Output) -> Format {
    match output {
        Output::Json => Format::JsonObject,
        Output::Schema(schema) => Format::JsonSchema { name: "answer".to_owned(), schema, strict: Some(true) },
    }
}
