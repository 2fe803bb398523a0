//! What Alia, nxgt and Alepha promise beyond their wires.

use super::{certify_gateway, each_is_found, not_passed, planted};
use crate::mocks::{alepha, alia, nxgt};

const ALIA: &str = r#"
dialect = "alia"
agent_id = "concierge"
header_commands.x-oxy-requester-assertion = "echo assertion-$$"
app.heartbeat = "300ms"
app.tool = { name = "weather", input = { city = "Oslo" } }
"#;

const NXGT: &str = r#"
dialect = "nxgt"
app.heartbeat = "300ms"
app.tool = { name = "weather", input = { city = "Oslo" } }
app.failing_tool = { name = "fail" }
"#;

const ALEPHA: &str = r#"
dialect = "alepha"
headers.authorization = "Bearer first-user"
[app]
heartbeat = "300ms"
tool = { name = "weather", input = { city = "Oslo" } }
confirm_tool = { name = "book", input = { city = "Oslo" } }
client_tool = { name = "locate" }
second_user = { authorization = "Bearer second-user" }
max_steps = 4
turns_per_minute = 60
budget_tokens = 1000000
"#;

#[test]
#[cfg_attr(not(unix), ignore = "its header command needs a POSIX shell")]
fn alia_keeps_its_promises_or_is_found_out() {
    use alia::Fault;
    let correct = certify_gateway(|model| alia::start(model, None), ALIA, "--strict");
    assert_eq!(not_passed(&correct.says(0, &[])), ["skip error-text-leak"]);
    let faults = [
        planted(Fault::AgentIgnored, "agent-id", "alia/agent-ignored"),
        planted(Fault::AssertionReused, "assertion-reuse", "alia/assertion-reused"),
    ];
    each_is_found(&faults, |fault, words| certify_gateway(|model| alia::start(model, Some(fault)), ALIA, words));
}

#[test]
fn nxgt_keeps_its_promises_or_is_found_out() {
    use nxgt::Fault;
    let correct = certify_gateway(|model| nxgt::start(model, None), NXGT, "--strict");
    assert_eq!(not_passed(&correct.says(0, &[])), [""; 0]);
    let faults = [
        planted(Fault::ForgedPartStored, "forged-part", "nxgt/forged-part-accepted"),
        planted(Fault::ToolErrorHasText, "failed-tool", "nxgt/error-text"),
        planted(Fault::ErrorTextInCode, "error-text-leak", "gateway/error-text-leaked"),
    ];
    each_is_found(&faults, |fault, words| certify_gateway(|model| nxgt::start(model, Some(fault)), NXGT, words));
}

#[test]
fn alepha_keeps_its_promises_or_is_found_out() {
    use alepha::Fault;
    let correct = certify_gateway(|model| alepha::start(model, None), ALEPHA, "--strict");
    assert_eq!(not_passed(&correct.says(0, &[])), ["skip reasoning", "skip usage", "skip error-text-leak"]);
    let faults = [
        planted(Fault::RunsUnconfirmed, "approve", "alepha/pause-skipped"),
        planted(Fault::DeniedCallRuns, "deny", "alepha/resume-mishandled"),
        planted(Fault::ResultDropped, "client-result", "alepha/resume-mishandled"),
        planted(Fault::NeverClaimed, "claim-once", "alepha/call-claimed-twice"),
        planted(Fault::NeverClaimed, "claim-race", "alepha/call-claimed-twice"),
        planted(Fault::InputFromClient, "stored-input", "alepha/input-replaced"),
        planted(Fault::EmptyResumeAccepted, "refusal-400", "alepha/refusal-wrong"),
        planted(Fault::NoSignIn, "refusal-401", "alepha/refusal-wrong"),
        planted(Fault::NotYoursIs403, "refusal-404", "alepha/refusal-wrong"),
        planted(Fault::ConflictIs400, "refusal-409", "alepha/refusal-wrong"),
        planted(Fault::NoRateLimit, "refusal-429", "alepha/refusal-wrong"),
        planted(Fault::ListShared, "conversations", "alepha/conversations-wrong"),
        planted(Fault::ContextInSystemPrompt, "page-context", "alepha/context-misplaced"),
        planted(Fault::DenialUntold, "deny", "alepha/resume-mishandled"),
        planted(Fault::OldestFirst, "conversations-order", "alepha/conversations-wrong"),
        planted(Fault::ErrorsUntyped, "typed-error-401", "alepha/error-untyped"),
        planted(Fault::ErrorsUntyped, "typed-error-429", "alepha/error-untyped"),
        planted(Fault::NoBudget, "budget", "alepha/refusal-wrong"),
        planted(Fault::NoStepLimit, "step-limit", "alepha/step-limit-missing"),
    ];
    each_is_found(&faults, |fault, words| certify_gateway(|model| alepha::start(model, Some(fault)), ALEPHA, words));
}
