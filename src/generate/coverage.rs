//! Every shape that the checker accepts has a case in which it breaks no rule.
//!
//! A shape is a type of event, block, item or delta, a member that a reader looks at, or a `Quirk`.

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use serde_json::Value;
    use strum::VariantArray;

    use crate::dialect::{Dialect, Quirk};
    use crate::generate::recipe::Recipe;
    use crate::generate::{Case, corpus};
    use crate::json::{Json, Tape, lookups};
    use crate::model::Limits;

    /// The members that have no case, though a dialect's reader looks at them.
    const EXCUSED: &[(&str, &[&str])] = &[
        // These tell the checker which subagent owns a message of an earlier run. No transcript has such a message.
        (
            "ag-ui",
            &[
                "input.messages.subagentRunId",
                "input.messages.toolCalls",
                "messages.subagentRunId",
                "messages.toolCalls",
            ],
        ),
        // Nothing is counted as output at the start.
        ("anthropic", &["message.usage.output_tokens_details"]),
        ("bedrock-anthropic", &["message.usage.output_tokens_details"]),
        // These two borrow the reader of `openai-chat`, whose corpus has the members. Their servers are not known to send them.
        (
            "alia",
            &[
                "choices.delta.audio",
                "choices.delta.function_call",
                "choices.delta.reasoning_content",
                "choices.delta.refusal",
                "choices.delta.tool_calls.custom",
                "choices.delta.tool_calls.extra_content",
                "usage.prompt_tokens_details.cache_write_tokens",
            ],
        ),
        (
            "workers-ai",
            &[
                "choices.delta.audio",
                "choices.delta.function_call",
                "choices.delta.refusal",
                "choices.delta.tool_calls.custom",
                "choices.delta.tool_calls.extra_content",
                "error",
                "usage.completion_tokens_details",
                "usage.prompt_tokens_details.cache_write_tokens",
            ],
        ),
    ];

    fn built_in() -> impl Iterator<Item = Dialect> {
        Dialect::all().filter(|dialect| !dialect.is_declared() && dialect.spec().reader.is_some())
    }

    /// The events of each case that breaks no rule.
    fn sound_streams(dialect: Dialect) -> Vec<Vec<Value>> {
        let is_sound = |case: &Case| case.rules.is_empty() && case.status == 200 && case.body.len() < 60_000;
        corpus(dialect).into_iter().filter(is_sound).map(|case| dialect.events(&case.body)).collect()
    }

    fn tags_in<'a>(value: &'a Value, tags: &mut BTreeSet<&'a str>) {
        tags.extend(["type", "event_type"].iter().filter_map(|member| value[member].as_str()));
        let members = value.as_object().into_iter().flat_map(|members| members.values());
        members.chain(value.as_array().into_iter().flatten()).for_each(|inner| tags_in(inner, tags));
    }

    fn tags_without_case(dialect: Dialect, streams: &[Vec<Value>]) -> Vec<String> {
        let mut sent = BTreeSet::new();
        streams.iter().flatten().for_each(|event| tags_in(event, &mut sent));
        let known = dialect.spec().unions.iter().flat_map(|union| union.tags().tags);
        known.filter(|tag| !sent.contains(tag.as_str())).collect()
    }

    /// Notes the path of each object by where it starts, and the path of each member. A path leaves out indexes.
    fn walk(value: Json<'_>, path: &str, objects: &mut BTreeMap<usize, String>, sent: &mut BTreeSet<String>) {
        objects.insert(value.span().start, path.to_owned());
        for (key, member) in value.members() {
            let path = format!("{path}.{}", key.as_str().unwrap());
            walk(member, &path, objects, sent);
            sent.insert(path);
        }
        value.items().for_each(|item| walk(item, path, objects, sent));
    }

    fn members_without_case(dialect: Dialect, streams: &[Vec<Value>]) -> BTreeSet<String> {
        let (mut wanted, mut sent) = (BTreeSet::new(), BTreeSet::new());
        for stream in streams {
            let mut reader = dialect.spec().reader.unwrap()();
            let mut turn = dialect.new_turn(Limits::default());
            for text in stream.iter().map(Value::to_string) {
                let mut tape = Tape::default();
                let event = tape.parse(&text, Limits::default().depth).unwrap();
                let mut objects = BTreeMap::new();
                walk(event, "", &mut objects, &mut sent);
                for lookup in lookups::of(|| reader.read(&mut turn, event)) {
                    wanted.extend(objects.get(&lookup.object).map(|path| format!("{path}.{}", lookup.key)));
                }
            }
        }
        wanted.difference(&sent).map(|path| path[1..].to_owned()).collect()
    }

    #[test]
    fn every_type_of_event_block_item_and_delta_has_a_case() {
        let lacking = built_in().map(|dialect| (dialect.id(), tags_without_case(dialect, &sound_streams(dialect))));
        assert_eq!(Vec::from_iter(lacking.filter(|(_, tags)| !tags.is_empty())), []);
    }

    #[test]
    fn every_member_that_a_reader_looks_at_has_a_case() {
        let lacking: BTreeMap<_, _> = built_in()
            .map(|dialect| (dialect.id(), members_without_case(dialect, &sound_streams(dialect))))
            .filter(|(_, members)| !members.is_empty())
            .collect();
        let excused =
            EXCUSED.iter().map(|(id, members)| (*id, members.iter().map(|path| (*path).to_owned()).collect()));
        assert_eq!(lacking, excused.collect());
    }

    #[test]
    fn every_quirk_has_a_case() {
        let mut lacking = Vec::new();
        for dialect in built_in() {
            let Some(model) = dialect.spec().api.model() else { continue };
            let bodies: BTreeSet<_> = corpus(dialect).into_iter().map(|case| case.body).collect();
            for &quirk in Quirk::VARIANTS {
                let with_quirk = |scenario: &str| {
                    let recipe = Recipe::builtin(dialect, scenario)?;
                    let mut draft = recipe.draft()?;
                    (model.quirk)(quirk, &mut draft)?;
                    Some(recipe.finish(draft)?.body)
                };
                let made: Vec<_> =
                    ["text", "usage", "tool-call", "parallel-tool-calls"].into_iter().filter_map(with_quirk).collect();
                if !made.is_empty() && !made.iter().any(|body| bodies.contains(body)) {
                    lacking.push((dialect.id(), quirk));
                }
            }
        }
        assert_eq!(lacking, []);
    }

    #[test]
    fn a_shape_that_loses_its_case_is_found() {
        let dialect: Dialect = "anthropic".parse().unwrap();
        let mut streams = sound_streams(dialect);
        let has = |stream: &[Value], word| stream.iter().any(|event| event.to_string().contains(word));
        streams.retain(|stream| !has(stream, "container_upload") && !has(stream, "incomplete"));
        assert!(tags_without_case(dialect, &streams).contains(&"container_upload".to_owned()));
        assert!(members_without_case(dialect, &streams).contains("incomplete"));
    }
}
