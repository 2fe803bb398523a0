//! A server with a model behind it.

use super::{each_is_found, not_passed, planted};
use crate::mocks::model::{self, Fault};
use crate::{Folder, Ran};

fn certify(fault: Option<Fault>, words: &str) -> Ran {
    let server = model::start(fault);
    Folder::new().run(&format!("server {} -f json {words}", server.url()))
}

#[test]
fn a_correct_server_passes_every_probe() {
    assert_eq!(not_passed(&certify(None, "--strict").says(0, &[])), [""; 0]);
}

#[test]
fn each_probe_finds_its_fault() {
    let faults = [
        planted(Fault::Status500, "text", "http/status-unexpected"),
        planted(Fault::ContentTypeMissing, "text", "http/content-type-wrong"),
        planted(Fault::BodyNotEnded, "text", "http/ending-unclean"),
        planted(Fault::TextCumulative, "text", "live/text-cumulative"),
        planted(Fault::CacheControlMissing, "headers", "http/cache-control-missing"),
        planted(Fault::BadUtf8, "unicode", "sse/utf8-invalid"),
        planted(Fault::LengthHidden, "token-limit", "live/length-unreported"),
        planted(Fault::StopIncluded, "stop-sequence", "live/stop-sequence-included"),
        planted(Fault::UsageTotalWrong, "usage-on", "openai-chat/usage-total-mismatch"),
        planted(Fault::UsageUnasked, "usage-off", "live/usage-unasked"),
        planted(Fault::ChoicesMerged, "several-choices", "live/choices-merged"),
        planted(Fault::CallIdMissing, "tool-call", "openai-chat/tool-call-id-missing"),
        planted(Fault::CallIndexReused, "parallel-tool-calls", "openai-chat/tool-call-index-reused"),
        planted(Fault::NoFinishAfterTool, "after-tool-result", "openai-chat/finish-reason-missing"),
        planted(Fault::OwnTurnRefused, "after-tool-result", "live/own-turn-refused"),
        planted(Fault::WholeWithoutFinish, "not-streamed", "live/whole-answer-invalid"),
        planted(Fault::AlwaysStreams, "not-streamed", "live/stream-unasked"),
        planted(Fault::BadRequestIs500, "bad-request", "live/bad-request-mishandled"),
        planted(Fault::PromptsMixed, "concurrent-streams", "live/streams-mixed"),
        planted(Fault::Buffered, "incremental", "http/buffered"),
        planted(Fault::WedgedByHangUp, "hang-up", "live/hang-up-harms-server"),
    ];
    each_is_found(&faults, |fault, words| certify(Some(fault), words));
}

#[test]
fn the_load_probe_counts_the_streams_that_fail() {
    let load = "--case load --concurrency 4 --repeat 2";
    let correct = certify(None, load).says(0, &[]).json();
    assert_eq!(correct["cases"][0]["metrics"]["streams"], 8.0);
    assert_eq!(correct["cases"][0]["metrics"]["streams_failed"], 0.0);
    let faulty = certify(Some(Fault::BodyNotEnded), load).says(1, &[]).json();
    assert_eq!(faulty["cases"][0]["metrics"]["streams_failed"], 8.0);
}
