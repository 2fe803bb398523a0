//! The probes of `server`: a correct server passes them, and each finds the fault that is planted for it.

mod gateway;
mod live;
mod promises;
mod replay;

use std::fmt::Debug;
use std::net::SocketAddr;

use serde_json::Value;

use crate::mocks::http::{Server, free_address};
use crate::{Folder, Ran};

/// A fault, the probe that is to find it, and the rule that it breaks.
struct Planted<Fault> {
    fault: Fault,
    probe: &'static str,
    rule: &'static str,
}

fn planted<Fault>(fault: Fault, probe: &'static str, rule: &'static str) -> Planted<Fault> {
    Planted { fault, probe, rule }
}

/// Runs the kit on the server that `start` makes for the address of the kit's model.
fn certify_gateway(start: impl FnOnce(SocketAddr) -> Server, config: &str, words: &str) -> Ran {
    let model = free_address();
    let server = start(model);
    let words = format!("server {} -m m --upstream {model} --config config.toml -f json {words}", server.url());
    Folder::new().write("config.toml", config).run(&words)
}

/// Asserts that each fault is found. `certify` gets it and the words that select its probe.
fn each_is_found<Fault: Copy + Debug + Sync>(faults: &[Planted<Fault>], certify: impl Fn(Fault, &str) -> Ran + Sync) {
    let find = |Planted { fault, probe, rule }: &Planted<Fault>| {
        let ran = certify(*fault, &format!("--strict --case {probe}"));
        let case = ran.json()["cases"][0].take();
        let is_found = case["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == *rule);
        assert!(is_found && ran.status == 1, "`{probe}` does not find {fault:?} as {rule}: {case:#}");
    };
    // Most of the time goes to waiting.
    for batch in faults.chunks(6) {
        std::thread::scope(|scope| {
            for fault in batch {
                scope.spawn(|| find(fault));
            }
        });
    }
}

/// The ids of the probes that do not pass, each with its verdict.
#[track_caller]
fn not_passed(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let cases = report["cases"].as_array().unwrap();
    assert!(cases.len() >= 15, "{report:#}");
    let describe = |case: &Value| format!("{} {}", case["verdict"].as_str().unwrap(), case["id"].as_str().unwrap());
    cases.iter().filter(|case| case["verdict"] != "pass").map(describe).collect()
}
