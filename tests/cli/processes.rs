//! Adapters that misbehave, Ctrl-C and closed pipes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::mocks::http::free_address;
use crate::{Folder, KIT, Ran};

const HELLO: &str = r#"echo '{"protocol":1,"name":"a","dialects":["sse"],"input":"chunks","reports":["events"]}'"#;

#[test]
fn a_crash_or_a_hang_fails_one_case_and_the_run_goes_on() {
    for (trouble, result, said) in [("echo oops >&2; exit 3", "crash", "oops"), ("sleep 60", "timeout", "`case` limit")]
    {
        let script =
            format!("[ -e again ] && exec '{KIT}' adapter --input chunks\ntouch again\n{HELLO}\nread line\n{trouble}");
        let ran = Folder::new().write("a.sh", script).run("reader --case 'events.cr*' --timeout 1s -f json -- sh a.sh");
        let report = ran.says(1, &[said]).json();
        assert_eq!([&report["cases"][0]["result"], &report["summary"]["fail"]], [&json!(result), &json!(1)]);
        assert_eq!(report["cases"][1]["verdict"], "pass");
    }
}

#[test]
fn a_reader_is_not_told_how_to_fix_the_server() {
    let hello = HELLO.replace("sse", "openai-chat").replace("events", "text");
    let script = format!(r#"{hello}; read line; echo '{{"id":1,"transcript":{{"outcome":"complete"}}}}'"#);
    let folder = Folder::new();
    let ran = folder.write("a.sh", script).run("reader --case text.cut-between-events -o a.md -- sh a.sh");
    ran.says(1, &["Fix first: openai-chat/truncated. The reader reports success."]);
    assert!(folder.read("a.md").contains("streamcert reader"));
}

#[test]
fn noise_is_named_and_ignored() {
    let script = format!("echo Starting up; exec '{KIT}' adapter");
    Folder::new().write("a.sh", script).run("reader -d sse --case events -- sh a.sh").says(0, &["noise on stdout"]);
}

#[test]
fn a_wrong_greeting_is_named() {
    let run = |script: &str| Folder::new().write("a.sh", script).run("reader -- sh a.sh");
    run("echo 'No module named openai' >&2").says(2, &["gave no greeting", "No module named openai"]);
    run(&HELLO.replace(":1", ":2")).says(2, &["speaks protocol 2"]);
    run(&HELLO.replace("events", "tool_call")).says(2, &["did you mean `tool_calls`"]);
}

#[test]
fn ctrl_c_writes_a_partial_report_and_leaves_no_child() {
    let folder = Folder::new();
    let reply = r#"echo '{"id":1,"transcript":{"outcome":"broken"}}'"#;
    // The grandchild holds a pipe open, whose end shows that it has gone.
    folder.write("a.sh", format!("{HELLO}\nread line\n{reply}\nread line\n(echo started; sleep 600) > pipe &\nwait"));
    let pipe = folder.0.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let kit = folder.command("reader --timeout 5m -f json -- sh a.sh").spawn().unwrap();
    let mut lines = BufReader::new(std::fs::File::open(pipe).unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "started");
    kill_process(Pid::from_child(&kit), Signal::INT).unwrap();
    let report = Ran::from(kit.wait_with_output().unwrap()).says(2, &["partial"]).json();
    assert_eq!((&report["partial"], report["cases"].as_array().unwrap().len()), (&json!(true), 1));
    assert!(lines.next().is_none());
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let folder = Folder::new();
    for words in ["rules", "schema nxgt", "demo", "completions zsh"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Ran::from(folder.command(words).stdout(writer).output().unwrap()).says(0, &[]);
    }
}

#[test]
fn any_signal_during_model_discovery_writes_a_report_and_leaves_no_child() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let folder = Folder::new();
        let pipe = folder.0.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let mut kit = std::process::Command::new("env");
        // Whoever runs the tests may do so under `nohup`.
        kit.args(cfg!(target_os = "linux").then_some("--default-signal=HUP")).current_dir(folder.0.path());
        kit.args([KIT, "server", &format!("http://{}", free_address()), "-o", "r.json", "--header-command"]);
        let kit = kit
            .arg("x-key: (echo started; sleep 60) > pipe")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(std::fs::File::open(pipe).unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "started");
        kill_process(Pid::from_child(&kit), signal).unwrap();
        Ran::from(kit.wait_with_output().unwrap()).says(2, &["partial"]);
        assert!(folder.read("r.json").contains(r#""partial": true"#));
        assert!(lines.next().is_none());
    }
}

#[test]
fn under_nohup_a_hangup_changes_nothing() {
    let folder = Folder::new();
    folder.write("a.sh", format!("kill -HUP $PPID; exec '{KIT}' adapter"));
    let mut nohup = std::process::Command::new("nohup");
    nohup.args([KIT, "reader", "-d", "sse", "--case", "events", "--", "sh", "a.sh"]).current_dir(folder.0.path());
    Ran::from(nohup.output().unwrap()).says(0, &["1 passed"]);
}
