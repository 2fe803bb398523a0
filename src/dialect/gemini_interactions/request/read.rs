//! Reading an Interactions request.

use serde::Deserialize;
use serde_json::Value;

use super::wire::{self, Body, Input, Item, Mode};
use crate::dialect::request::{parse, required};
use crate::model::request::{
    Call, CallResult, Effort, Image, Output, Part, Request, ShapeError, Speaker, Tool, ToolChoice,
};

const JSON: &str = "application/json";

pub(super) fn request(body: &Value) -> Result<Request, ShapeError> {
    let body: Body = parse(body, &[])?;
    let config = body.generation_config.unwrap_or_default();
    let functions = body.tools.into_iter().flatten().filter(|tool| tool.r#type == "function");
    let mut request = Request {
        model: body.model.unwrap_or_default(),
        stream: body.stream == Some(true),
        usage: true,
        continues: body.previous_interaction_id.is_some(),
        tools: functions.map(tool).collect::<Result<_, _>>()?,
        tool_choice: config.tool_choice.map(tool_choice),
        max_tokens: config.max_output_tokens,
        stop: config.stop_sequences.unwrap_or_default(),
        temperature: config.temperature,
        top_p: config.top_p,
        output: body.response_format.as_ref().and_then(output),
        reasoning: config.thinking_level.map(|level| Effort { level: Some(level), budget: None }),
        shows_reasoning: config.thinking_summaries.is_some_and(|summaries| summaries != "none"),
        signs_reasoning: true,
        ..Request::default()
    };
    if body.response_mime_type.as_deref() == Some(JSON) {
        request.output.get_or_insert(Output::Json);
    }
    if let Some(system) = body.system_instruction {
        request.join(Speaker::System, vec![Part::Text(system)]);
    }
    // A turn that was paused goes on with no input.
    let input = if request.continues { body.input } else { Some(required(body.input, "input")?) };
    for item in items(input) {
        let speaker = match item {
            Item::SystemInput { .. } => Speaker::System,
            Item::ModelOutput { .. } | Item::Thought { .. } | Item::FunctionCall { .. } => Speaker::Assistant,
            Item::Other => continue,
            _ => Speaker::User,
        };
        request.join(speaker, parts(item));
    }
    Ok(request)
}

fn items(input: Option<Input>) -> Vec<Item> {
    match input {
        Some(Input::Text(text)) => vec![Item::Text { text }],
        Some(Input::Many(items)) => items,
        Some(Input::One(item)) => vec![*item],
        None => Vec::new(),
    }
}

fn parts_in(content: Option<Input>) -> Vec<Part> {
    items(content).into_iter().flat_map(parts).collect()
}

fn parts(item: Item) -> Vec<Part> {
    match item {
        Item::Text { text } => vec![Part::Text(text)],
        Item::Image { mime_type, data: Some(base64), .. } => {
            vec![Part::Image(Image::Inline { media_type: mime_type.unwrap_or_default(), base64 })]
        }
        Item::Image { uri, .. } => Vec::from_iter(uri.map(Image::Url).map(Part::Image)),
        Item::UserInput { content } | Item::SystemInput { content } | Item::ModelOutput { content } => {
            parts_in(content)
        }
        Item::Thought { summary, signature } => {
            let summary = parts_in(summary);
            let reasoning = summary.iter().filter_map(Part::text).map(|text| Part::Reasoning(text.to_owned()));
            reasoning.chain(signature.filter(|signature| !signature.is_empty()).map(Part::Signature)).collect()
        }
        Item::FunctionCall { id, name, arguments } => {
            vec![Part::Call(Call::function(Some(id), name, arguments.into()))]
        }
        Item::FunctionResult { call_id, name, result, is_error } => vec![Part::Result(CallResult {
            id: Some(call_id),
            name,
            content: result_content(result),
            is_error: is_error == Some(true),
            ..CallResult::default()
        })],
        Item::Other => Vec::new(),
    }
}

fn result_content(result: Value) -> Vec<Part> {
    let content = Input::deserialize(&result).ok().filter(|_| !result.is_object());
    content.map_or_else(|| vec![Part::Text(result.to_string())], |content| parts_in(Some(content)))
}

fn tool(tool: wire::Tool) -> Result<Tool, ShapeError> {
    let name = required(tool.name, "tools[].name")?;
    Ok(Tool::function(name, tool.description.unwrap_or_default(), tool.parameters.unwrap_or_default()))
}

fn tool_choice(choice: wire::ToolChoice) -> ToolChoice {
    let (mode, allowed) = match choice {
        wire::ToolChoice::Mode(mode) => (Some(mode), None),
        wire::ToolChoice::Among { allowed_tools } => (allowed_tools.mode, allowed_tools.tools),
    };
    match (mode, allowed.as_deref()) {
        (Some(Mode::Any), Some([only])) => ToolChoice::Named(only.clone()),
        (Some(Mode::Any), _) => ToolChoice::Required,
        (Some(Mode::None), _) => ToolChoice::None,
        (Some(Mode::Auto | Mode::Validated) | None, _) => ToolChoice::Auto,
    }
}

fn output(format: &Value) -> Option<Output> {
    match (format.as_array(), format["type"].as_str()) {
        (Some(formats), _) => formats.iter().find_map(output),
        (_, Some("text")) => {
            format.get("schema").cloned().map(Output::Schema).or((format["mime_type"] == JSON).then_some(Output::Json))
        }
        (_, Some("image" | "audio" | "video")) => None,
        _ => Some(Output::Schema(format.clone())),
    }
}
