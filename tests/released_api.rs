//! Every documented item of the Rust API of the releases, used as a program of one of them may use it.
//!
//! This file stops compiling if an item goes, or if its signature, its type or its traits change. Never edit it to
//! make it compile. `.ci/run` builds it with every feature and with none.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::str::FromStr;

use futures_core::Stream;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use streamcert::generate::{self, Case, Ending, FixtureError, Group, Scenario};
use streamcert::judge::{self, Judgement, Reading};
use streamcert::sse::{self, Decoder, Item, Oddity, Position};
use streamcert::{
    Checked, Checker, Choice, Dialect, ErrorClass, Evidence, Failure, Finding, Finish, Head, Limit, LimitExceeded,
    Limits, NamedEvent, Outcome, Pause, PauseKind, Rule, Severity, Snippet, ToolCall, ToolResult, Transcript,
    TurnError, UnknownDialect, Usage, Verdict, alia,
};

/// Each of the types has all of the traits.
macro_rules! implement {
    ([$($bounds:tt)+]: $($type:ty),+ $(,)?) => {
        const _: fn() = || {
            fn has<T: $($bounds)+>() {}
            $(has::<$type>();)+
        };
    };
}

/// The struct, or the variant, has these public fields, with these types.
macro_rules! fields {
    ($type:ty as $path:path { $($field:ident: $field_type:ty),+ $(,)? }) => {
        const _: fn(&mut $type) = |value| {
            use $path as Pattern;
            #[allow(irrefutable_let_patterns, reason = "the pattern of a struct always matches")]
            if let Pattern { $($field,)+ .. } = value {
                // A raw pointer allows no coercion, so the type must be just this one.
                $(let _: *mut $field_type = std::ptr::from_mut($field);)+
            }
        };
    };
    ($type:ident { $($fields:tt)+ }) => {
        fields!($type as $type { $($fields)+ });
    };
}

/// The enum has these variants without fields, and casting them to integers gives their places.
macro_rules! variants {
    ($type:ident: $($variant:ident),+) => {
        const _: () = {
            let variants = [$($type::$variant),+];
            let mut place = 0;
            while place < variants.len() {
                assert!(variants[place] as usize == place);
                place += 1;
            }
        };
    };
}

type Body = futures_util::stream::Iter<std::vec::IntoIter<Result<Vec<u8>, Infallible>>>;

implement!([Clone + Debug + PartialEq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe]:
    Case, Checked, Choice, Dialect, Ending, ErrorClass, Evidence, Failure, Finding, Finish, Group, Head, Item<'static>,
    Judgement, Limit, LimitExceeded, Limits, NamedEvent, Oddity, Outcome, Pause, PauseKind, Position, Reading, Rule,
    Scenario, Severity, Snippet, ToolCall, ToolResult, Transcript, TurnError, UnknownDialect, Usage, Verdict,
    alia::Error, alia::Event, alia::Shape, sse::Event<'static>,
);
implement!([Copy + Eq]:
    Dialect, Ending, ErrorClass, Evidence, Failure, Finish, Group, Item<'static>, Limit, LimitExceeded, Limits, Oddity,
    Outcome, PauseKind, Position, Reading, Severity, Usage, Verdict, sse::Event<'static>,
);
implement!([Eq]: Finding, Head, Judgement, Rule, Snippet, UnknownDialect, alia::Error, alia::Shape);
implement!([Default]:
    Choice, Decoder, Ending, ErrorClass, Limits, NamedEvent, Outcome, Position, Scenario, ToolCall, ToolResult,
    Transcript, TurnError, Usage, alia::Shape,
);
implement!([Serialize + DeserializeOwned + JsonSchema]:
    Choice, Ending, ErrorClass, Finding, Finish, Group, NamedEvent, Outcome, Pause, PauseKind, Reading, Scenario,
    Severity, Snippet, ToolCall, ToolResult, Transcript, TurnError, Usage, Verdict,
);
implement!([Serialize + JsonSchema]: Evidence, Rule);
implement!([Error + Send + Sync + Unpin + 'static]: FixtureError, LimitExceeded, UnknownDialect, alia::Error);
implement!([From<serde_json::Error> + From<UnknownDialect>]: FixtureError);
implement!([From<Failure>]: TurnError);
implement!([Ord]: Severity);
implement!([Display + FromStr<Err = UnknownDialect>]: Dialect);
implement!([Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe]: Decoder);
implement!([Send + Unpin]: Checker);
implement!([Stream<Item = Result<alia::Event, alia::Error>> + Send + Sync + Unpin]: alia::Reader<Body>);
#[cfg(feature = "arbitrary")]
implement!([for<'a> arbitrary::Arbitrary<'a>]: Case, Dialect);

fields!(Transcript {
    text: String,
    reasoning: String,
    finish: Option<Finish>,
    finish_raw: Option<String>,
    tool_calls: Vec<ToolCall>,
    usage: Option<Usage>,
    outcome: Outcome,
    error: Option<TurnError>,
    deltas: Vec<String>,
    events: Vec<NamedEvent>,
    synthetic: bool,
    tool_results: Vec<ToolResult>,
    server_tool_calls: Vec<ToolCall>,
    proposed_actions: Vec<ToolCall>,
    pause: Option<Pause>,
    conversation: Option<String>,
    signatures: Vec<String>,
    citations: Vec<String>,
    refusal: String,
    choices: Vec<Choice>,
});
fields!(ToolCall { id: Option<String>, name: Option<String>, input: Value, arguments: Option<String> });
fields!(ToolResult { id: String, is_error: bool, output: Value });
fields!(Usage { input_tokens: u64, output_tokens: u64 });
fields!(NamedEvent { event: String, data: Value, id: Option<String> });
fields!(Pause { kind: PauseKind, call: ToolCall });
fields!(Choice { index: u64, text: String, tool_calls: Vec<ToolCall>, finish: Option<Finish> });
fields!(TurnError {
    code: Option<String>,
    status: Option<u16>,
    class: Option<ErrorClass>,
    retry_after: Option<u64>,
    failure: Option<String>,
});
fields!(Checked { transcript: Transcript, findings: Vec<Finding>, exceeded: Option<LimitExceeded> });
fields!(Finding {
    rule: String,
    severity: Severity,
    message: String,
    count: u64,
    offset: Option<u64>,
    line: Option<u64>,
    snippet: Option<Snippet>,
});
fields!(Snippet { text: String, start: usize, end: usize });
fields!(Rule {
    id: String,
    severity: Severity,
    evidence: Evidence,
    summary: &'static str,
    why: &'static str,
    fix: &'static str,
    source: &'static str,
});
fields!(Limits { line: u64, event: u64, stream: u64, depth: u64, open: u64, content: u64, findings: u64 });
fields!(LimitExceeded { limit: Limit, value: u64 });
fields!(Case {
    name: String,
    dialect: Dialect,
    description: String,
    group: Group,
    transcript: Transcript,
    rules: Vec<String>,
    status: u16,
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
    splits: Vec<usize>,
    ending: Ending,
});
fields!(Judgement { verdict: Verdict, reading: Reading, reason: Option<String> });
fields!(Position { offset: u64, line: u64 });
fields!(sse::Event<'static> as sse::Event { name: &'static str, data: &'static str, id: &'static str, at: Position });
fields!(Item<'static> as Item::Comment { at: Position, inside_event: bool });
fields!(Item<'static> as Item::Oddity { kind: Oddity, at: Position, text: &'static str });
fields!(alia::Event as alia::Event::Text { text: String, meta: Option<Value> });
fields!(alia::Event as alia::Event::Named { name: String, data: Value });
fields!(alia::Event as alia::Event::Finish { reason: String, meta: Option<Value> });
fields!(alia::Event as alia::Event::Error {
    code: Option<String>,
    message: Option<String>,
    kind: Option<String>,
    param: Option<String>,
});
fields!(alia::Error as alia::Error::Request { status: u16, code: Option<String> });
fields!(alia::Error as alia::Error::Stream { failure: Failure, shape: Box<alia::Shape> });
fields!(alia::Shape as alia::Shape {
    keys: Vec<String>,
    choices_length: Option<usize>,
    choices_type: Option<&'static str>,
    value_type: Option<&'static str>,
    error_code: Option<String>,
    event: Option<String>,
});

variants!(Outcome: Complete, Error, Broken);
variants!(Verdict: Pass, Warn, Fail, Skip);
variants!(Finish: Stop, Length, ToolCalls, Filtered, Paused, Other);
variants!(PauseKind: Confirm, ClientTool);
variants!(ErrorClass: Auth, RateLimit, Overloaded, ContextLength, ToolsUnsupported, Other);
variants!(Failure:
    NotEventStream, NoBody, MalformedJson, UnexpectedChunk, ChoiceWithoutDelta, ContentNotString, Truncated, Oversized
);
variants!(Severity: Warning, Error);
variants!(Evidence: Capture, Live, Upstream);
variants!(Limit: Line, Event, Stream, Depth, Open, Content);
variants!(Group: Legal, Failing, Quirk);
variants!(Ending: Clean, Reset, Hold);
variants!(Reading: Correct, Loud, Silent, Crash, Timeout);
variants!(Oddity: UnknownField, StrayText, InvalidUtf8, IgnoredValue, NameWithoutData);

// These two enums may be matched without a wildcard, so they cannot grow.
const _: fn(Outcome) = |(Outcome::Complete | Outcome::Error | Outcome::Broken)| {};
const _: fn(Verdict) = |(Verdict::Pass | Verdict::Warn | Verdict::Fail | Verdict::Skip)| {};

const _: [fn(sse::Event<'static>) -> Item<'static>; 2] = [Item::Event, Item::Unfinished];
const _: fn(u64) -> Item<'static> = Item::Retry;
const _: fn(String) -> alia::Event = alia::Event::Reasoning;
const _: alia::Event = alia::Event::Done;
const _: fn(serde_json::Error) -> FixtureError = FixtureError::Json;
const _: fn(UnknownDialect) -> FixtureError = FixtureError::Dialect;
const _: fn(u32) -> FixtureError = FixtureError::Version;
const _: FixtureError = FixtureError::Splits;

type Candidates = Vec<Dialect>;

const _: fn(Dialect) -> &'static str = Dialect::id;
const _: fn(Dialect) -> Value = Dialect::schema;
const _: fn(&[u8]) -> Result<Dialect, Candidates> = Dialect::detect;
const _: fn(Dialect) -> Checker = Checker::new;
const _: fn(Dialect, Limits) -> Checker = Checker::with_limits;
const _: fn(&mut Checker, Head) = Checker::head;
const _: fn(&mut Checker, &[u8]) = Checker::feed;
const _: fn(&Checker) -> Option<LimitExceeded> = Checker::exceeded;
const _: [fn(Checker) -> Checked; 2] = [Checker::finish, Checker::finish_reset];
const _: fn(&Checked) -> Verdict = Checked::verdict;
const _: fn(&[Finding]) -> Verdict = Verdict::of;
const _: fn() -> &'static [Rule] = Rule::all;
const _: fn(&str) -> Option<&'static Rule> = Rule::find;
const _: fn(Failure) -> &'static str = Failure::as_str;
const _: Usage = Usage::new(1_u64, 2_u64);
const _: fn(&'static str, String, Value) -> ToolCall = ToolCall::new;
const _: fn(String, &'static str, Value) -> ToolCall = ToolCall::new;
const _: fn(&'static str, Value) -> NamedEvent = NamedEvent::new;
const _: fn(String, Value) -> NamedEvent = NamedEvent::new;
const _: fn(u16, [(&'static str, &'static str); 1]) -> Head = Head::new;
const _: fn(u16, BTreeMap<String, String>) -> Head = Head::new;
const _: fn(Limits) -> Decoder = Decoder::new;
const _: fn(&Head, Option<Body>) -> alia::Reader<Body> = alia::Reader::new;
const _: fn(Dialect) -> Vec<Case> = generate::corpus;
const _: fn(Dialect, &str) -> Option<Case> = Case::named;
const _: fn(Dialect, &str, Scenario) -> Option<Case> = Case::from_scenario;
const _: fn(Dialect, u64) -> Case = Case::random;
const _: fn(&str, &str, Vec<u8>) -> Result<Case, FixtureError> = Case::from_fixture;
const _: [fn(&Case) -> String; 2] = [Case::to_fixture, Case::id];
const _: fn(&Case) -> bool = Case::needs_http;
const _: fn(&Case) -> Checked = Case::check;
const _: &[&str] = judge::MEMBERS;
#[cfg(feature = "libtest")]
const _: () = {
    type Read = fn(&Case) -> Transcript;
    let _: fn(Dialect, &'static [&'static str], Read) -> std::process::ExitCode = streamcert::libtest::run;
};

#[test]
fn the_dialects_are_still_listed() {
    fn ids(dialects: impl Iterator<Item = Dialect> + Clone + Send + Sync + 'static) -> Vec<&'static str> {
        dialects.map(Dialect::id).collect()
    }
    let all = ids(Dialect::all());
    let released = "openai-chat openai-responses anthropic gemini workers-ai vercel-ui ag-ui alia nxgt alepha sse";
    for id in released.split(' ') {
        assert!(all.contains(&id), "{id}");
    }
}

#[test]
fn the_decoder_takes_closures() {
    let mut data = Vec::new();
    let mut keep = |item: Item<'_>| {
        if let Item::Event(event) | Item::Unfinished(event) = item {
            data.push(event.data.to_owned());
        }
    };
    let mut decoder = Decoder::default();
    let fed: Result<(), LimitExceeded> = decoder.feed(b"data: a\n\ndata: b\n", &mut keep);
    let () = decoder.finish(&mut keep);
    assert_eq!(fed, Ok(()));
    assert_eq!(data, ["a", "b"]);
}

#[test]
fn a_reader_is_judged_on_any_list_of_members() {
    let case = Case::named("openai-chat".parse().unwrap(), "tool-call").unwrap();
    let pieces: Vec<&[u8]> = case.pieces().collect();
    assert_eq!(pieces.concat(), case.body);
    let owned = ["tool_calls".to_owned()];
    let judgements: [Judgement; 2] =
        [judge::judge(&case, judge::MEMBERS, &case.transcript), judge::judge(&case, &owned, &case.transcript)];
    assert_eq!(judgements.map(|judgement| judgement.verdict), [Verdict::Pass; 2]);
    let unreported: [Option<&str>; 2] = [judge::unreported(&case, &["text"]), judge::unreported(&case, &owned)];
    assert_eq!(unreported, [Some("tool_calls"), None]);
}

#[cfg(feature = "proptest")]
#[test]
fn the_strategy_gives_cases() {
    use proptest::strategy::{Strategy, ValueTree};
    let dialect = "anthropic".parse().unwrap();
    let tree = generate::strategy(dialect).new_tree(&mut proptest::test_runner::TestRunner::deterministic());
    let case: Case = tree.unwrap().current();
    assert_eq!(case.dialect, dialect);
}

/// What the release ac4c3c1 added.
mod second_release {
    use super::*;

    variants!(Evidence: Capture, Live, Upstream, Client);
    const _: fn(Dialect) -> &'static str = Dialect::extension;
    const _: fn(Dialect) -> &'static [Rule] = Rule::of;
    #[cfg(feature = "declared")]
    implement!([Error + Clone + Eq + Send + Sync + Unpin + 'static]: streamcert::DeclarationError);

    #[test]
    fn the_dialects_on_other_wires_are_still_listed() {
        for (id, extension) in [("ollama", "ndjson"), ("bedrock", "eventstream")] {
            assert_eq!(Dialect::all().find(|dialect| dialect.id() == id).map(Dialect::extension), Some(extension));
        }
    }

    #[cfg(feature = "declared")]
    #[test]
    fn a_dialect_is_declared_by_a_file_or_its_text() {
        let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/ac4c3c1/dialect.toml");
        let text = std::fs::read_to_string(&path).unwrap().replace("\"released\"", "\"from-text\"");
        let declared: [Result<Dialect, streamcert::DeclarationError>; 2] =
            [Dialect::from_file(&path), Dialect::from_toml(&text)];
        for dialect in declared.map(Result::unwrap) {
            assert_eq!(Case::named(dialect, "text").unwrap().check().verdict(), Verdict::Pass);
            assert!(Rule::of(dialect).iter().any(|rule| rule.id == format!("{dialect}/truncated")));
        }
    }
}
