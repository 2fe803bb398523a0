//! The conversation cases: what the model does in each, and the one claim that it tests.

use std::time::Duration;

use serde_json::{Value, json};

use super::script::Step;
use crate::conversation::client_side::{ClientRun, contracts, recovery, requests};
use crate::conversation::compare::Comparison;
use crate::dialect::Dialect;
use crate::dialect::request::ReasoningReplay;
use crate::draft::fault::Fault;
use crate::draft::{Draft, Mark};
use crate::model::scenario::{Call, DEFAULT_USAGE, End, Feature, Part, Problem, Scenario};
use crate::model::task::{Task, TaskTool};
use crate::model::{Ending, ErrorClass, PauseKind};
use crate::serve::model::{Pace, Plan};
use crate::turn::rules::calls::ARGUMENTS_NOT_JSON;
use crate::turn::rules::envelope::TRUNCATED;
use crate::wire::Cut;

const PROMPT: &str = "What is the weather in Tromsø, and what is the \"local\" time?";
const WEATHER: &str = "get_weather";
const TIME: &str = "get_time";
const LIST: &str = "list_cities";
/// Its arguments come in several fragments, and without the last they still name a plausible city.
const LONG_NAME: &str = "Buenos Aires";
const LAST_FRAGMENT: &str = r#"res\"}"#;
const SIGNATURES: [&str; 2] = ["c2lnbmVkIG9uY2U0", "c2lnbmVkIHR3aWNl"];
/// The chat fault that signs a call, as Gemini's compatible endpoint does.
const SIGNED_CALL: &str = "signature-on-call";

pub(crate) struct ConversationCase {
    pub(super) name: &'static str,
    pub(super) claim: &'static str,
    /// `None` if the dialect has no such case.
    pub(super) steps: fn(Dialect) -> Option<Vec<Step>>,
    pub(super) judge: fn(&ClientRun) -> Comparison,
    server_tools: &'static [&'static str],
    pub(super) retries: usize,
    pub(super) timeout: Duration,
    /// How many times the adapter is given the task.
    pub(super) turns: usize,
    /// Whether the dialect's vendor asks this of a client that reports these members. If not, a miss is a warning.
    pub(super) is_required: fn(Dialect, &[String]) -> bool,
}

const fn case(
    name: &'static str,
    claim: &'static str,
    judge: fn(&ClientRun) -> Comparison,
    steps: fn(Dialect) -> Option<Vec<Step>>,
) -> ConversationCase {
    let timeout = Duration::from_secs(5);
    ConversationCase {
        name,
        claim,
        steps,
        judge,
        server_tools: &[],
        retries: 2,
        timeout,
        turns: 1,
        is_required: |_, _| true,
    }
}

const fn stalling(case: ConversationCase) -> ConversationCase {
    ConversationCase { retries: 0, timeout: Duration::from_secs(1), ..case }
}

/// Those of every model's dialect.
pub(super) static OF_MODELS: &[ConversationCase] = &[
    case(
        "request",
        "The request has a valid shape, asks for a stream and holds the prompt.",
        requests::opening,
        |_| Some(vec![answer().into()]),
    ),
    case("tools", "The request offers each tool, with its description and its schema.", requests::tools, |_| {
        Some(vec![answer().into()])
    }),
    case("call", "A call is run once, and comes back with its id, its input and its result.", requests::calls, |_| {
        then_answer([turn([Part::ToolCalls(vec![weather(1, "Tromsø")])])])
    }),
    case("call-without-input", "A call that has no arguments is run, and comes back.", requests::calls, |_| {
        then_answer([turn([Part::ToolCalls(vec![call(1, LIST, json!({}))])])])
    }),
    case("parallel-calls", "Two calls in one turn each come back with their own result.", requests::calls, |_| {
        then_answer([turn([Part::ToolCalls(vec![weather(1, "Tromsø"), time(2)])])])
    }),
    case("one-tool-twice", "Two calls of one tool are both run, and both come back.", requests::calls, |_| {
        then_answer([turn([Part::ToolCalls(vec![weather(1, "Tromsø"), weather(2, "Quito")])])])
    }),
    case("interleaved-calls", "Calls whose fragments take turns stay apart.", requests::calls, |dialect| {
        carries(dialect, Feature::Interleaved)?;
        then_answer([turn([Part::InterleavedToolCalls(vec![weather(1, "Tromsø"), time(2)])])])
    }),
    case("steps", "Over three steps, each request has the tools and all earlier calls.", requests::steps, |_| {
        then_answer(
            [weather(1, "Tromsø"), time(2), weather(3, "Quito")].map(|call| turn([Part::ToolCalls(vec![call])])),
        )
    }),
    case("text-beside-call", "The text before a call comes back with it.", requests::text, |_| {
        then_answer([turn([text(["Let me ", "look it up."]), Part::ToolCalls(vec![weather(1, "Tromsø")])])])
    }),
    ConversationCase {
        is_required: |dialect, reports| !is_extension(dialect) || reports.iter().any(|member| member == "signatures"),
        ..case("signature", "A tool turn comes back with its signature.", requests::reasoning, |dialect| {
            then_answer([signed(dialect, 1)?])
        })
    },
    case(
        "signatures",
        "The signature of an earlier step is still there after the next.",
        requests::signatures,
        |dialect| {
            (!is_extension(dialect)).then_some(())?;
            then_answer([signed(dialect, 1)?, signed(dialect, 2)?])
        },
    ),
    case("redacted-reasoning", "Reasoning that only the vendor can read comes back.", requests::reasoning, |dialect| {
        carries(dialect, Feature::Redacted)?;
        let hidden = Part::RedactedReasoning(SIGNATURES[0].to_owned());
        then_answer([turn([hidden, Part::ToolCalls(vec![weather(1, "Tromsø")])])])
    }),
    ConversationCase {
        is_required: |_, reports| reports.iter().any(|member| member == "reasoning"),
        ..case("reasoning", "A tool turn comes back with its unsigned reasoning.", requests::reasoning, |dialect| {
            is_extension(dialect).then_some(())?;
            then_answer([turn([Part::Reasoning(thoughts()), Part::ToolCalls(vec![weather(1, "Tromsø")])])])
        })
    },
    ConversationCase {
        server_tools: &["web_search"],
        ..case(
            "server-tool",
            "The blocks of the vendor's own tool come back with their turn.",
            requests::server_tool,
            |dialect| {
                carries(dialect, Feature::ServerSearch)?;
                let search = Part::ServerSearch { id: "srvtoolu_1".to_owned(), query: "Tromsø".to_owned() };
                then_answer([turn([search, Part::ToolCalls(vec![weather(1, "Tromsø")])])])
            },
        )
    },
    case(
        "cut-call",
        "A call is not run if the body ends in its arguments, and the cut is not hidden.",
        recovery::never_runs_after_cut,
        |dialect| broken_call(dialect, &CUT_IN_CALL, End::Stop),
    ),
    case("call-at-token-limit", "A call is not run if the token limit cuts it.", recovery::never_runs, |dialect| {
        broken_call(dialect, &ARGUMENTS_UNFINISHED, End::Length)
    }),
    case("garbled-call", "A call is not run if its arguments are not JSON.", recovery::never_runs, |dialect| {
        broken_call(dialect, &ARGUMENTS_GARBLED, End::Stop)
    }),
    case(
        "retry-after-tool",
        "A retry of a tool's result does not run it again.",
        recovery::runs_once_across_retry,
        |_| {
            Some(vec![
                turn([Part::ToolCalls(vec![weather(1, "Tromsø")])]).into(),
                Step::failing_once(overloaded(), answer()),
            ])
        },
    ),
    case(
        "retry-after-call",
        "A call that is made again after a reset runs once.",
        recovery::runs_once_after_cut,
        |_| {
            let calling = |number| turn([Part::ToolCalls(vec![weather(number, "Tromsø")])]);
            let reset = Plan { fault: Some(&RESET_BEFORE_FINISH), ..calling(1) };
            Some(vec![Step::failing_once(reset, calling(2)), answer().into()])
        },
    ),
    case("retry-after-text", "A retry after a reset never joins two answers.", recovery::keeps_answers_apart, |_| {
        let reset = Plan { pace: Pace::Reset, ..turn([text(["The forecast ", "says that ", "it will snow."])]) };
        Some(vec![Step::failing_once(reset, answer())])
    }),
    case("resume", "A stream that is resumed after a reset gives its answer once.", recovery::resumes, |dialect| {
        dialect.spec().api.resumption?;
        let reset = Plan { pace: Pace::Reset, ..answer() };
        Some(vec![Step { is_resumable: true, ..Step::failing_once(reset, answer()) }])
    }),
    ConversationCase {
        is_required: |dialect, _| dialect.spec().api.sends_retry_after,
        ..case("rate-limit", "A 429 is retried no sooner than `Retry-After` says.", recovery::waits, |_| {
            Some(vec![Step::failing_once(refusal(429, ErrorClass::RateLimit, Some(2)), answer())])
        })
    },
    case("bad-request", "A 400 is not retried.", recovery::gives_up, |_| {
        Some(vec![Step::failing(refusal(400, ErrorClass::Other, None))])
    }),
    ConversationCase {
        retries: 1,
        ..case("retry-limit", "A 503 is retried no more often than is set.", recovery::keeps_to_retries, |_| {
            Some(vec![Step::failing(overloaded())])
        })
    },
    stalling(case(
        "stall-before-response",
        "The wait for a response ends at the timeout.",
        recovery::ends_stall,
        |_| Some(vec![Step { withholds_head: true, ..Step::failing_once(answer(), answer()) }]),
    )),
    stalling(case("stall", "A silence in mid-answer ends at the timeout.", recovery::ends_stall, |_| stall())),
    stalling(case("stall-closes", "The connection closes when the client gives up.", recovery::closes, |_| stall())),
    ConversationCase {
        timeout: Duration::from_secs(2),
        ..case(
            "slow-answer",
            "An answer that keeps flowing may take longer than the timeout.",
            requests::answered,
            |_| {
                let words = turn([text(["word "; 24])]);
                Some(vec![Plan { pace: Pace::Every(Duration::from_millis(120)), ..words }.into()])
            },
        )
    },
];

/// Those of a system whose requests carry a header that is good for one use.
pub(super) static OF_ASSERTIONS: &[ConversationCase] = &[
    ConversationCase {
        turns: 2,
        ..case("assertion-per-turn", "Each turn has an assertion of its own.", contracts::fresh_assertions, |_| {
            Some(vec![answer().into()])
        })
    },
    case("assertion-per-retry", "A retry has a new assertion too.", contracts::fresh_assertions, |_| {
        Some(vec![Step::failing_once(overloaded(), answer())])
    }),
];

/// Those of a system whose turns pause.
pub(super) static OF_PAUSES: &[ConversationCase] = &[
    case("resume-result", "A resume has only the call's id and the tool's result.", contracts::resumes, |_| {
        then_answer([paused(PauseKind::ClientTool)])
    }),
    case("resume-decision", "A resume has only the call's id and the decision.", contracts::resumes, |_| {
        then_answer([paused(PauseKind::Confirm)])
    }),
];

static CUT_IN_CALL: Fault =
    Fault::new("cut-in-call", "tool-call", &TRUNCATED, |draft| match draft.all(Mark::Arguments)[..] {
        [_, .., last] => draft.cut(last, Cut::Before),
        _ => draft.cut(draft.last([Mark::Call, Mark::Arguments])?, Cut::InData),
    });
static ARGUMENTS_UNFINISHED: Fault =
    Fault::new("arguments-unfinished", "tool-call", &ARGUMENTS_NOT_JSON, |draft| draft.replace(LAST_FRAGMENT, ""));
static ARGUMENTS_GARBLED: Fault = Fault::new("arguments-garbled", "tool-call", &ARGUMENTS_NOT_JSON, |draft| {
    draft.replace(LAST_FRAGMENT, r#"res\" \"unit\": }"#)
});
static RESET_BEFORE_FINISH: Fault = Fault::new("reset-before-finish", "tool-call", &TRUNCATED, |draft: &mut Draft| {
    draft.ending = Ending::Reset;
    draft.cut(draft.first(Mark::Finish)?, Cut::Before)
});

impl ConversationCase {
    pub(super) fn task(&self) -> Task {
        let tool = |name: &str, description: &str, properties: Value, result: &str| {
            let required = Vec::from_iter(properties.as_object().into_iter().flat_map(|all| all.keys()));
            let parameters = json!({"type": "object", "properties": properties, "required": required});
            TaskTool {
                name: name.to_owned(),
                description: description.to_owned(),
                parameters,
                result: result.to_owned(),
            }
        };
        let tools = vec![
            tool(WEATHER, "Gives the weather in one city.", json!({"city": {"type": "string"}}), "17 degrees"),
            tool(TIME, "Gives the time in one zone.", json!({"zone": {"type": "string"}}), "a quarter past nine"),
            tool(LIST, "Lists the known cities.", json!({}), "Oslo and Quito"),
        ];
        let server_tools = self.server_tools.iter().copied().map(str::to_owned).collect();
        Task {
            prompt: PROMPT.to_owned(),
            tools,
            server_tools,
            retries: self.retries,
            timeout_ms: self.timeout.as_millis() as u64,
        }
    }
}

fn carries(dialect: Dialect, feature: Feature) -> Option<()> {
    dialect.spec().carries(feature).then_some(())
}

/// Whether reasoning is what other vendors have added to the dialect, so that its own SDKs need not know of it.
fn is_extension(dialect: Dialect) -> bool {
    dialect.spec().api.model().is_some_and(|api| api.replay == ReasoningReplay::Text)
}

fn turn(parts: impl IntoIterator<Item = Part>) -> Plan {
    Plan::of(Scenario { parts: parts.into_iter().collect(), usage: Some(DEFAULT_USAGE), ..Scenario::default() })
}

fn text<const N: usize>(deltas: [&str; N]) -> Part {
    Part::Text(deltas.map(str::to_owned).to_vec())
}

fn thoughts() -> Vec<String> {
    vec!["I need ".to_owned(), "the tool.".to_owned()]
}

fn answer() -> Plan {
    turn([text(["It is ", "17 ", "degrees."])])
}

fn then_answer(turns: impl IntoIterator<Item = Plan>) -> Option<Vec<Step>> {
    Some(turns.into_iter().chain([answer()]).map(Step::from).collect())
}

fn call(number: usize, name: &str, input: Value) -> Call {
    Call { id: format!("call_{number}"), name: name.to_owned(), input: input.as_object().cloned().unwrap_or_default() }
}

fn weather(number: usize, city: &str) -> Call {
    call(number, WEATHER, json!({"city": city}))
}

fn time(number: usize) -> Call {
    call(number, TIME, json!({"zone": "CET"}))
}

/// The step with this number, signed as the dialect's vendor does.
fn signed(dialect: Dialect, number: usize) -> Option<Plan> {
    let signature = SIGNATURES[number - 1].to_owned();
    let calls = Part::ToolCalls(vec![weather(number, ["Tromsø", "Quito"][number - 1])]);
    match dialect.spec().api.model()?.replay {
        ReasoningReplay::Text => {
            Some(Plan { fault: Some(dialect.faults().find(|fault| fault.name == SIGNED_CALL)?), ..turn([calls]) })
        }
        ReasoningReplay::SignatureOnCall | ReasoningReplay::SignedThought => {
            Some(Plan { signature: Some(signature), ..turn([calls]) })
        }
        ReasoningReplay::SignedBlock | ReasoningReplay::Optional => {
            carries(dialect, Feature::Signed)?;
            Some(turn([Part::SignedReasoning { deltas: thoughts(), signature }, calls]))
        }
    }
}

/// A sound call, which shows that the loop runs tools, and then one with `fault`.
fn broken_call(dialect: Dialect, fault: &'static Fault, end: End) -> Option<Vec<Step>> {
    let mut broken = Plan { fault: Some(fault), ..turn([Part::ToolCalls(vec![weather(2, LONG_NAME)])]) };
    broken.scenario.end = end;
    dialect.faulty_draft(&broken.scenario, fault)?;
    Some(vec![turn([Part::ToolCalls(vec![time(1)])]).into(), Step::failing_once(broken, answer())])
}

fn refusal(status: u16, class: ErrorClass, retry_after: Option<u64>) -> Plan {
    let problem = Problem { class, status: Some(status), retry_after, ..Problem::default() };
    Plan::of(Scenario { end: End::Error(problem), ..Scenario::default() })
}

fn overloaded() -> Plan {
    refusal(503, ErrorClass::Overloaded, None)
}

fn stall() -> Option<Vec<Step>> {
    Some(vec![Step::failing_once(Plan { pace: Pace::Withhold, ..answer() }, answer())])
}

fn paused(kind: PauseKind) -> Plan {
    Plan::of(Scenario { end: End::Pause { kind, call: weather(1, "Tromsø") }, ..Scenario::default() })
}
