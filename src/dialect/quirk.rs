//! The legal ways in which real models' streams differ from the kit's own.

use strum::VariantArray;

/// One thing that some vendor does, and that gateways have tripped on. It leaves the transcript as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(crate) enum Quirk {
    /// Each chunk has the tokens so far.
    UsageOnEveryChunk,
    /// The last text and the finish reason share a chunk.
    FinishWithText,
    /// The last text and the start of a call share a chunk.
    TextWithCall,
    /// One chunk has all of the calls, with their arguments.
    CallsInOneChunk,
    /// A call's arguments come whole, with no fragments before them.
    ArgumentsAtOnce,
    /// Only the first event counts the input.
    InputCountAtStart,
    /// The first event counts no input, and the last one does.
    InputCountAtEnd,
    /// An event that carries nothing stands between two deltas.
    KeepAliveEvents,
    /// The last event does not repeat the answer.
    FinalOutputEmpty,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::dialect::Dialect;
    use crate::draft::Draft;
    use crate::generate::recipe::Recipe;
    use crate::model::scenario::Scenario;

    fn scenario(calls: usize) -> Scenario {
        let call = |number| json!({"id": format!("call_{number}"), "name": "get_weather", "input": {"city": "Oslo"}});
        let parts = json!([
            {"reasoning": ["Hm."]}, {"text": ["Let me ", "look."]}, {"tool_calls": Vec::from_iter((0..calls).map(call))},
        ]);
        let parts = &parts.as_array().unwrap()[..if calls == 0 { 2 } else { 3 }];
        serde_json::from_value(json!({"parts": parts, "usage": {"input_tokens": 31, "output_tokens": 9}})).unwrap()
    }

    /// The dialects in which `edit` finds a place. In each, the stream must change and be read as expected.
    fn edited(scenario: &Scenario, edit: impl Fn(Dialect, &mut Draft) -> Option<()>) -> String {
        let mut dialects = Vec::new();
        for dialect in Dialect::all().filter(|dialect| dialect.spec().api.is_model()) {
            let mut draft = dialect.draft(scenario);
            let before = draft.frames.clone();
            let applies = edit(dialect, &mut draft).is_some();
            assert_eq!(draft.frames != before, applies, "{dialect}");
            let case = Recipe::new(dialect, "edited", scenario.clone()).finish(draft).unwrap();
            let checked = case.check();
            assert_eq!((&checked.findings, &checked.transcript), (&vec![], &case.transcript), "{dialect}");
            assert_eq!(checked.transcript.parts(), case.transcript.parts(), "{dialect}");
            dialects.extend(applies.then_some(dialect));
        }
        Dialect::list(dialects)
    }

    #[test]
    fn a_quirk_changes_the_stream_and_not_its_meaning() {
        for &quirk in Quirk::VARIANTS {
            let (calls, dialects) = match quirk {
                Quirk::UsageOnEveryChunk => (0, "openai-chat, workers-ai, gemini"),
                Quirk::FinishWithText => (0, "openai-chat, workers-ai, gemini, ollama"),
                Quirk::TextWithCall => (1, "openai-chat, workers-ai, gemini, ollama"),
                Quirk::CallsInOneChunk => (2, "openai-chat, workers-ai, ollama"),
                Quirk::ArgumentsAtOnce => {
                    (1, "anthropic, openai-responses, open-responses, gemini-interactions, bedrock-anthropic")
                }
                Quirk::InputCountAtStart | Quirk::InputCountAtEnd => (0, "anthropic, bedrock-anthropic"),
                Quirk::KeepAliveEvents => (0, "anthropic, openai-responses, gemini-interactions, bedrock-anthropic"),
                // The checker warns of it, since the SDKs' helpers take the answer from there.
                Quirk::FinalOutputEmpty => continue,
            };
            let apply = |dialect: Dialect, draft: &mut Draft| (dialect.spec().api.model()?.quirk)(quirk, draft);
            assert_eq!(edited(&scenario(calls), apply), dialects, "{quirk:?}");
        }
    }

    #[test]
    fn a_signature_is_read_from_where_the_vendor_puts_it() {
        let sign = |dialect: Dialect, draft: &mut Draft| {
            (dialect.spec().api.model()?.sign)(draft, "b3duIQ==")?;
            assert_eq!(draft.expected.signatures, ["b3duIQ=="]);
            Some(())
        };
        assert_eq!(edited(&scenario(2), sign), "openai-responses, open-responses, gemini, gemini-interactions");
    }
}
