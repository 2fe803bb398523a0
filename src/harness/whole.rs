//! Reading an answer that is not streamed.

use serde_json::{Value, json};

use super::probe::{Exchange, Probe};
use crate::check::catalogue::live;
use crate::dialect::request::ModelApi;
use crate::model::request::{Part, text_of};
use crate::model::{Finish, Outcome, ToolCall, Transcript};
use crate::wire::Wire;

impl Probe {
    /// Judges a 2xx response to `stream: false` as one JSON body, in place of what the stream's checker made of it.
    pub(super) fn read_whole(&mut self, exchange: &mut Exchange) {
        let api = &self.rig.client.dialect.spec().api;
        let Some(model) = api.model().filter(|_| exchange.head.is_success() && !exchange.left) else { return };
        if Wire::announced_by(&exchange.head).is_some() {
            return self.flag(&live::STREAM_UNASKED, "a request that asks for no stream gets one");
        }
        exchange.is_stream = false;
        exchange.checked.findings.clear();
        exchange.checked.transcript = transcript(model, api.input, &exchange.body).unwrap_or_else(|why| {
            self.flag(&live::WHOLE_INVALID, why);
            Transcript { outcome: Outcome::Broken, ..Transcript::default() }
        });
    }
}

fn transcript(api: &ModelApi, input: &str, body: &[u8]) -> Result<Transcript, String> {
    let body: Value = serde_json::from_slice(body).map_err(|_| "the body is not JSON")?;
    let whole = (api.read_whole)(&body).map_err(|member| format!("`{member}` is missing, or of the wrong type"))?;
    // An answer has the shape in which it is sent back.
    let said = (api.read)(&json!({input: whole.said, "max_tokens": 1})).map_err(|breach| breach.message)?;
    let mut turn = Transcript { text: text_of(said.parts()), usage: whole.usage, ..Transcript::default() };
    for call in said.parts().filter_map(Part::call).cloned() {
        turn.tool_calls.push(ToolCall { id: call.id, name: Some(call.name), input: call.input, arguments: None });
    }
    turn.reasoning = said.parts().filter_map(Part::reasoning).collect();
    let ends_on_calls = whole.finish == Finish::Stop && !turn.tool_calls.is_empty();
    turn.finish = Some(if ends_on_calls { Finish::ToolCalls } else { whole.finish });
    Ok(turn)
}
