//! The command line, run as its users run it.

mod adoption;
mod captures;
mod client_side;
mod clients;
mod declared;
#[cfg(unix)]
mod files;
mod formats;
mod generated;
mod infer;
mod keys;
mod mocks;
mod pastes;
#[cfg(unix)]
mod processes;
mod recordings;
mod released;
mod reports;
mod resumed;
mod serving;
mod snapshots;
mod strict;
mod tap;
mod unjudged;
mod wrapped;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const KIT: &str = env!("CARGO_BIN_EXE_streamcert");

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The body of a committed chat fixture.
fn chat(name: &str) -> String {
    fs::read_to_string(project(&format!("fixtures/openai-chat/{name}.sse"))).unwrap()
}

/// An empty folder to run the kit in.
struct Folder(TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The kit with these words, which are split as a shell would. `KIT` stands for its path.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(KIT);
        let words =
            shlex::split(words).unwrap().into_iter().map(|word| if word == "KIT" { KIT.to_owned() } else { word });
        command
            .args(words)
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // The keys of whoever runs the tests must reach no server, and change no output.
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().contains("_API_") {
                command.env_remove(name);
            }
        }
        command
    }

    fn run(&self, words: &str) -> Ran {
        self.command(words).output().unwrap().into()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }
}

impl Ran {
    /// Asserts the exit status, and that each of `texts` was printed.
    #[track_caller]
    fn says(self, status: i32, texts: &[&str]) -> Self {
        assert_eq!(self.status, status, "{self:#?}");
        for text in texts {
            assert!(
                self.stdout.contains(text) || self.stderr.contains(text),
                "no `{text}` in\n{}{}",
                self.stdout,
                self.stderr
            );
        }
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

#[test]
fn the_demo_finds_each_built_in_mistake() {
    Folder::new().run("demo").says(0, &["correct: 23 passed", "done-missing", "index-reused", "length-unreported"]);
}

#[test]
fn the_kits_own_reader_passes_in_every_dialect_by_url_and_by_chunks() {
    for input in ["url", "chunks"] {
        let words = format!("reader --case unicode.by-event --case text -- KIT adapter --input {input}");
        Folder::new().run(&words).says(0, &[" 0 failed"]);
    }
}

#[test]
fn a_run_that_cannot_happen_is_status_2() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let folder = Folder::new();
    folder.run(&format!("server http://{closed}")).says(2, &[&format!("cannot connect to http://{closed}: ")]);
    folder.run("server localhost").says(2, &["http://"]);
    folder.run("reader -- ./no-such-adapter").says(2, &["cannot start"]);
    folder.run("reader --case no-such-case -- KIT adapter").says(2, &["nothing was tested"]);
    folder.run("rules openai-chat/done-mising").says(2, &["did you mean `openai-chat/done-missing`"]);
    folder.run("check - --limit lines=1").says(2, &["did you mean `line`"]);
}

#[test]
fn completions_know_the_commands_and_dialects() {
    Folder::new().run("completions bash").says(0, &["--write-baseline", "openai-responses"]);
}
