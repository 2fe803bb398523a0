//! A gateway, with the kit as its model.

use super::{certify_gateway, each_is_found, not_passed, planted};
use crate::mocks::gateway::{self, Fault};
use crate::mocks::model;

const CONFIG: &str = "app = { heartbeat = '300ms', owns_prompt = true }";

#[test]
fn a_correct_gateway_passes_every_probe_that_applies() {
    let ran = certify_gateway(|model| gateway::start(model, None), CONFIG, "--strict");
    assert_eq!(not_passed(&ran.says(0, &[])), ["skip error-text-leak"]);
}

#[test]
fn a_plain_pass_through_gets_no_error() {
    let ran = certify_gateway(gateway::pass_through, "", "").says(0, &[]);
    let skipped: Vec<_> = not_passed(&ran).into_iter().filter(|probe| !probe.starts_with("warn")).collect();
    let beyond_chat =
        ["request-image-in-result", "request-cache-marks", "next-turn-failed-tool", "next-turn-redacted-reasoning"];
    let expected = ["heartbeat"].into_iter().chain(beyond_chat).chain(["error-text-leak"]);
    assert_eq!(skipped, Vec::from_iter(expected.map(|probe| format!("skip {probe}"))));
}

#[test]
fn each_probe_finds_its_fault() {
    let faults = [
        planted(Fault::NoHeartbeat, "heartbeat", "gateway/heartbeat-missing"),
        planted(Fault::Buffered, "buffering", "gateway/buffered"),
        planted(Fault::Buffered, "buffering-gzip", "gateway/buffered"),
        planted(Fault::UpstreamLeftOpen, "hang-up", "gateway/upstream-left-open"),
        planted(Fault::DeltasTrimmed, "text", "gateway/text-changed"),
        planted(Fault::DeltasTrimmed, "isolation", "gateway/text-changed"),
        planted(Fault::DeltasTrimmed, "framing-crlf", "gateway/text-changed"),
        planted(Fault::DeltasTrimmed, "delivery-byte-by-byte", "gateway/text-changed"),
        planted(Fault::ReasoningDropped, "reasoning", "gateway/reasoning-changed"),
        planted(Fault::UsageDropped, "usage", "gateway/usage-changed"),
        planted(Fault::LengthReadAsStop, "length-cut-off", "gateway/finish-changed"),
        planted(Fault::CallRenamed, "tool-call", "gateway/tool-calls-changed"),
        planted(Fault::SecondCallDropped, "parallel-tool-calls", "gateway/tool-calls-changed"),
        planted(Fault::SecondCallDropped, "interleaved-tool-calls", "gateway/tool-calls-changed"),
        planted(Fault::FailureHidden, "upstream-cut", "gateway/failure-hidden"),
        planted(Fault::FailureHidden, "upstream-cut-in-event", "gateway/failure-hidden"),
        planted(Fault::FailureHidden, "upstream-reset", "gateway/failure-hidden"),
        planted(Fault::FailureHidden, "upstream-error-event", "gateway/failure-hidden"),
        planted(Fault::FailureHidden, "upstream-500", "gateway/failure-hidden"),
        planted(Fault::FailureHidden, "upstream-401", "gateway/failure-hidden"),
        planted(Fault::FailureHidden, "upstream-429", "gateway/failure-hidden"),
        planted(Fault::RetrySpliced, "retry-splice", "gateway/retry-spliced"),
        planted(Fault::KeyLeaked, "key-leak", "gateway/key-leaked"),
        planted(Fault::BadRequestIs500, "bad-request", "live/bad-request-mishandled"),
    ];
    each_is_found(&faults, |fault, words| certify_gateway(|model| gateway::start(model, Some(fault)), CONFIG, words));
}

#[test]
fn a_server_that_never_calls_the_model_gets_no_verdict() {
    certify_gateway(|_| model::start(None), "", "").says(2, &["never called the upstream"]);
}
