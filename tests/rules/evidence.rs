//! Severity follows the evidence: what was seen to break an official reader is an error, or has a stated reason.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use streamcert::{Rule, Severity};

/// Faults that break an official reader and stay warnings.
struct Exception {
    /// A rule's id, or the end of one.
    rule: &'static str,
    /// The end of the fault's name. Empty for every fault of the rule.
    fault: &'static str,
    /// That the owner sends it, that the specification allows it, or that the fault is not what breaks the reader.
    evidence: &'static str,
}

const EXCEPTIONS: &[Exception] = &[
    Exception {
        rule: "openai-chat/choice-without-delta",
        fault: "",
        evidence: "Azure OpenAI sends it, with its asynchronous content filter.",
    },
    Exception {
        rule: "openai-responses/metadata-missing",
        fault: "response.failed: response.output is missing",
        evidence: "OpenAI sends it: Codex's tests of its stream reader hold such a failure, for a rate limit.",
    },
    Exception {
        rule: "bedrock/finish-reason-mismatch",
        fault: "",
        evidence: "Bedrock sends it both ways: strands-agents/harness-sdk#1827 and strands-rl/strands-env#252.",
    },
    Exception {
        rule: "workers-ai/finish-reason-mismatch",
        fault: "",
        evidence: "The change that shows it drops the call's own event, so no reader could have had the call. \
                   Workers AI itself gives a reason that does not fit: cloudflare/ai#192.",
    },
    Exception {
        rule: "workers-ai/tool-call-id-missing",
        fault: "",
        evidence: "Cloudflare's older models send calls with no id, and its reader makes one up.",
    },
    Exception {
        rule: "vercel-ui/part-outlives-step",
        fault: "",
        evidence: "`writer.merge` in version 7 of `ai` writes it.",
    },
    Exception {
        rule: "gemini/metadata-invalid",
        fault: "has the wrong type",
        evidence: "These members are enums, and protobuf's JSON allows a value's number in place of its name.",
    },
    Exception {
        rule: "openai-chat/tool-call-fragment-empty",
        fault: "",
        evidence: "OpenAI's schema requires only `index` in a fragment.",
    },
    Exception { rule: "/framing-unreadable", fault: "", evidence: "The wire's specification allows these framings." },
    Exception {
        rule: "gemini/partial-argument-unplaced",
        fault: "",
        evidence: "The SDKs assemble no `partialArgs`, and do the same with the sound stream.",
    },
    Exception {
        rule: "gemini/tool-call-unfinished",
        fault: "",
        evidence: "The SDKs assemble no `partialArgs`, and do the same with the sound stream.",
    },
];

type ByName<T> = BTreeMap<String, T>;

#[derive(Deserialize)]
struct Broken {
    reader: String,
    #[serde(default)]
    faults: Vec<String>,
}

impl Broken {
    fn package(&self) -> &str {
        self.reader.split(' ').next().unwrap()
    }
}

#[derive(Deserialize)]
struct Impact {
    dialects: ByName<ByName<Vec<Broken>>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Fault {
    rule: String,
    name: String,
}

/// The faults that break an official reader, in changed streams or in fixtures.
fn breaking_faults() -> BTreeSet<Fault> {
    let changes: ByName<ByName<ByName<Vec<Broken>>>> =
        serde_json::from_str(include_str!("../../spec/breaks.json")).unwrap();
    let fixtures: Impact = serde_json::from_str(include_str!("../../spec/impact.json")).unwrap();
    let mut faults = BTreeSet::new();
    for (dialect, rules) in &changes {
        // Only official readers are given the changes. Codex is OpenAI's own too.
        let mut official = BTreeSet::from(["codex-cli"]);
        for (rule, by_fault) in rules {
            faults.extend(by_fault.keys().map(|name| Fault { rule: rule.clone(), name: name.clone() }));
            official.extend(by_fault.values().flatten().map(Broken::package));
        }
        // A rule of the wire has one severity in all dialects, which rests on the wire's specification.
        let own_rules = fixtures.dialects[dialect].iter().filter(|(rule, _)| rule.starts_with(&format!("{dialect}/")));
        for (rule, readers) in own_rules {
            let broken = readers.iter().filter(|broken| official.contains(broken.package()));
            faults.extend(broken.map(|broken| Fault { rule: rule.clone(), name: broken.faults.join(", ") }));
        }
    }
    faults
}

#[test]
fn what_breaks_an_official_reader_is_an_error() {
    let mut mild = breaking_faults();
    mild.retain(|fault| Rule::find(&fault.rule).unwrap().severity == Severity::Warning);
    for exception in EXCEPTIONS {
        let before = mild.len();
        mild.retain(|fault| !(fault.rule.ends_with(exception.rule) && fault.name.ends_with(exception.fault)));
        assert!(mild.len() < before, "{} needs no exception any more: {}", exception.rule, exception.evidence);
    }
    assert!(mild.is_empty(), "these break an official reader, and are only warnings: {mild:#?}");
}
