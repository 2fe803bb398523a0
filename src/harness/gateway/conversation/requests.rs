//! Probes of the request. Each adds one thing to a plain one, and looks for it upstream.

use serde_json::{Value, json};

use super::compare;
use super::dialogue::{Dialogue, Relayed};
use crate::dialect::api;
use crate::harness::gateway::Plan;
use crate::harness::probe::{Probe, ProbeDef, ProbeResult, probe};
use crate::model::request::{Image, Message, Output, Part, Request, Speaker, Tool, ToolChoice};
use crate::model::scenario::Scenario;

/// A PNG of one pixel.
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

#[rustfmt::skip]
pub(crate) static PROBES: &[ProbeDef] = &[
    probe!("request-system", Together, "The system prompt arrives whole.",
        |probe| arrives(probe, system, compare::system)),
    probe!("request-history", Together, "Earlier messages arrive in order, under their roles.",
        |probe| arrives(probe, history, compare::history)),
    probe!("request-tools", Together, "Each tool arrives, with its description.",
        |probe| arrives(probe, two_tools, compare::descriptions)),
    probe!("request-tool-schema", Together, "A tool's nested schema arrives whole.",
        |probe| arrives(probe, |request| offer(request, nested_schema()), compare::schemas)),
    probe!("request-tool-schema-references", Together, "So does one with references and closed objects.",
        |probe| arrives(probe, |request| offer(request, referring_schema()), compare::schemas)),
    probe!("request-tool-choice-auto", Together, "The model may choose whether to call a tool.",
        |probe| choice(probe, ToolChoice::Auto)),
    probe!("request-tool-choice-none", Together, "The model must not call a tool.",
        |probe| choice(probe, ToolChoice::None)),
    probe!("request-tool-choice-required", Together, "The model must call some tool.",
        |probe| choice(probe, ToolChoice::Required)),
    probe!("request-tool-choice-named", Together, "The model must call one tool.",
        |probe| choice(probe, ToolChoice::Named(api::TOOL.to_owned()))),
    probe!("request-parallel-switch", Together, "The model must make one call at a time.",
        |probe| arrives(probe, one_call_at_a_time, compare::parallel_switch)),
    probe!("request-token-limit", Together, "The token limit arrives.",
        |probe| arrives(probe, |request| request.max_tokens = Some(1777), compare::token_limit)),
    probe!("request-stop", Together, "Each stop sequence arrives.",
        |probe| arrives(probe, |request| request.stop = vec!["THE END".into(), "###".into()], compare::stop)),
    probe!("request-temperature", Together, "A temperature of 0 arrives.",
        |probe| arrives(probe, |request| request.temperature = Some(0.0), compare::sampling)),
    probe!("request-top-p", Together, "`top_p` arrives.",
        |probe| arrives(probe, |request| request.top_p = Some(0.75), compare::sampling)),
    probe!("request-image", Together, "An image arrives.",
        |probe| arrives(probe, |request| request.join(Speaker::User, vec![image()]), compare::image)),
    probe!("request-image-in-result", Together, "An image in a tool's result arrives.",
        |probe| arrives(probe, image_in_result, compare::image)),
    probe!("request-output-json", Together, "The answer must be JSON.", |probe| output(probe, Output::Json)),
    probe!("request-output-schema", Together, "The answer must fit a schema.",
        |probe| output(probe, Output::Schema(answer_schema()))),
    probe!("request-reasoning", Together, "The setting for reasoning arrives.",
        |probe| arrives(probe, api::ask_to_reason, compare::effort)),
    probe!("request-cache-marks", Together, "Cache marks arrive.",
        |probe| arrives(probe, cache_marks, compare::cache_marks)),
];

async fn arrives(
    probe: &mut Probe,
    shape: impl FnOnce(&mut Request),
    compare: fn(&mut Probe, &Relayed) -> ProbeResult,
) -> ProbeResult {
    let turn = Dialogue::open(probe, shape)?.answered_turn(probe, Plan::plain()).await?;
    compare(probe, &turn)
}

async fn choice(probe: &mut Probe, choice: ToolChoice) -> ProbeResult {
    let must_call = matches!(choice, ToolChoice::Required | ToolChoice::Named(_));
    let mut dialogue = Dialogue::open(probe, |request| {
        two_tools(request);
        request.tool_choice = Some(choice);
    })?;
    let plan = if must_call { Plan::call(dialogue.weather_call(1)) } else { Plan::plain() };
    let turn = dialogue.answered_turn(probe, plan).await?;
    compare::tool_choice(probe, &turn)
}

async fn output(probe: &mut Probe, output: Output) -> ProbeResult {
    let mut dialogue = Dialogue::open(probe, |request| {
        request.messages.insert(0, Message::text(Speaker::System, "Answer in JSON."));
        request.output = Some(output);
    })?;
    let plan = Plan::of(Scenario::text([r#"{"sky":"#, r#""clear"}"#]));
    let turn = dialogue.answered_turn(probe, plan).await?;
    compare::output(probe, &turn)
}

fn system(request: &mut Request) {
    let instructions = ["You forecast for Tromsø.\nBe \"brief\".", "Give every temperature in Celsius."];
    request.messages.splice(..0, instructions.map(|text| Message::text(Speaker::System, text)));
}

fn history(request: &mut Request) {
    let in_two_parts = ["And in Quito,", "at noon?"].map(|text| Part::Text(text.to_owned()));
    let earlier = [
        Message::text(Speaker::User, "How is Tromsø?\nBe \"brief\"."),
        Message::text(Speaker::Assistant, "Snow, and dark by two."),
        Message { speaker: Speaker::User, parts: in_two_parts.into() },
        Message::text(Speaker::Assistant, "Mild, with showers."),
    ];
    request.messages.splice(..0, earlier);
}

fn two_tools(request: &mut Request) {
    let clock = Tool {
        name: "get_local-time2".to_owned(),
        description: "Gives the time in one city.\nIt knows of \"summer time\".".to_owned(),
        ..api::weather_tool()
    };
    request.tools = vec![clock, api::weather_tool()];
}

fn one_call_at_a_time(request: &mut Request) {
    two_tools(request);
    request.parallel_calls = Some(false);
}

fn offer(request: &mut Request, schema: Value) {
    request.tools = vec![Tool { schema, ..api::weather_tool() }];
}

/// Two of its properties are named as keywords, which a gateway that strips keywords must leave alone.
fn nested_schema() -> Value {
    let place = json!({
        "type": "object",
        "properties": {"title": {"type": "string", "description": "The city's name."}, "format": {"type": "string"}},
        "required": ["title"],
    });
    json!({
        "type": "object",
        "properties": {
            "places": {"type": "array", "items": place},
            "unit": {"type": "string", "enum": ["celsius", "kelvin"]},
            "days": {"type": "integer", "minimum": 1, "maximum": 9},
        },
        "required": ["places", "unit"],
    })
}

fn referring_schema() -> Value {
    json!({
        "type": "object",
        "properties": {"place": {"$ref": "#/$defs/place"}},
        "required": ["place"],
        "additionalProperties": false,
        "$defs": {"place": api::weather_tool().schema},
    })
}

fn answer_schema() -> Value {
    let sky = json!({"type": "string", "enum": ["clear", "cloudy"]});
    json!({"type": "object", "properties": {"sky": sky}, "required": ["sky"], "additionalProperties": false})
}

fn image() -> Part {
    Part::Image(Image::Inline { media_type: "image/png".to_owned(), base64: PIXEL.to_owned() })
}

fn image_in_result(request: &mut Request) {
    let mut result = api::past_call().answered("The map:");
    result.content.push(image());
    request.tools = vec![api::weather_tool()];
    request.join(Speaker::Assistant, vec![Part::Call(api::past_call())]);
    request.join(Speaker::User, vec![Part::Result(result)]);
}

fn cache_marks(request: &mut Request) {
    request.messages.insert(0, Message::text(Speaker::System, "You forecast the weather."));
    request.messages.iter_mut().for_each(|message| message.parts.push(Part::CacheMark));
}
