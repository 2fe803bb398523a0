//! What the kit writes costs no file of the user's, and what it searches is searched in full.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::mocks::chat;
use crate::mocks::http::free_address;
use crate::{Folder, chat};

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    folder.write("caps/a.txt", chat("text")).write("c.toml", "baseline = 'known.json'").write("body.json", "{}");
    folder.write("a.sh", "exit 1").write("ca.pem", "a certificate");
    folder.write("own.toml", fs::read(crate::project("tests/declared/files/plain.toml")).unwrap());
    let shaped = "format_version = 1\nid = 'shaped'\nevents.token.text = '/text'\nevents.done = { ends = true, schema = 'done.json' }";
    folder.write("shaped.toml", shaped).write("done.json", "{}");
    folder.run("check caps --config c.toml --write-baseline -o r.json").says(0, &[]);
    folder.run("generate --out own -d sse --count 1").says(0, &[]);
    symlink("known.json", folder.0.path().join("link")).unwrap();
    let index: Value = serde_json::from_str(&folder.read("own/index.json")).unwrap();
    let fixture = format!("own/{}.json", index["cases"][0]["id"].as_str().unwrap());
    let url = format!("http://{}", free_address());
    for (words, file, what) in [
        ("check caps --baseline known.json -o OUT", "./known.json", "is not a report"),
        ("check caps --config c.toml -o OUT", "link", "is not a report"),
        ("check caps --config c.toml -o OUT", "caps/../c.toml", "is not a report"),
        ("check caps -o OUT", "caps/a.txt", "is not a report"),
        ("check caps -d own.toml -o OUT", "own.toml", "is not a report"),
        ("check caps -d shaped.toml -o OUT", "done.json", "is not a report"),
        ("check caps --exclude '*a.txt' -o OUT", "caps/a.txt", "is not a report"),
        ("matrix r.json -o OUT", "r.json", "would overwrite a report"),
        ("reader --fixtures own -o OUT -- KIT adapter", &fixture, "is not a report"),
        ("reader -o OUT -- sh a.sh", "a.sh", "is not a report"),
        ("server URL --body @body.json -o OUT", "body.json", "is not a report"),
        ("tap URL --ca-cert ca.pem -o OUT", "ca.pem", "is not a report"),
    ] {
        let before = folder.read(file);
        folder.run(&words.replace("OUT", file).replace("URL", &url)).says(2, &[what]);
        assert_eq!(folder.read(file), before);
    }
    folder.run("check caps --baseline new.json --write-baseline -o ./new.json").says(2, &["overwrite the baseline"]);
    let capture = fs::File::open(folder.0.path().join("caps/a.txt")).unwrap();
    let piped = folder.command("check - -o caps/a.txt").stdin(capture).output().unwrap();
    crate::Ran::from(piped).says(2, &["is not a report"]);
    folder.run("check caps -o x.json -o ./x.json").says(2, &["the same file"]);
    for _ in 0..2 {
        folder.run("check caps -o caps/report.json -o /dev/null").says(0, &[]);
    }
}

#[test]
fn a_target_that_cannot_be_written_is_found_before_the_run() {
    let folder = Folder::new();
    folder.write("file", "").write("a.sh", "touch ran");
    let too_long = "x".repeat(300);
    // Not even root can make a file in /proc.
    for target in ["file/r.json", "new/", ".", &too_long, "/proc/r.json"] {
        for flag in ["-o", "--write-baseline --baseline"] {
            folder.run(&format!("reader {flag} {target} -- sh a.sh")).says(2, &["cannot write"]);
        }
    }
    assert!(!folder.0.path().join("ran").exists());
    folder.run(&format!("tap http://{} --listen 0 --save file", free_address())).says(2, &["cannot write"]);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_a_link_stays_a_link() {
    let folder = Folder::new();
    let path = |name| folder.0.path().join(name);
    folder.write("a.sse", chat("text")).write("r.json", "");
    symlink("r.md", path("link.md")).unwrap();
    for mode in [0o600, 0o666, 0o440] {
        fs::set_permissions(path("r.json"), fs::Permissions::from_mode(mode)).unwrap();
        folder.run("check a.sse -o r.json -o link.md").says(0, &[]);
        assert_eq!(path("r.json").metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    assert!(path("link.md").is_symlink() && folder.read("r.md").contains("a.sse"));
}

#[test]
fn the_index_lists_what_each_run_of_generate_wrote() {
    let folder = Folder::new();
    let dialects = |words: &str| {
        folder.run(&format!("generate --out own {words}")).says(0, &[]);
        let index: Value = serde_json::from_str(&folder.read("own/index.json")).unwrap();
        Vec::from_iter(
            index["cases"].as_array().unwrap().iter().map(|case| case["dialect"].as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(dialects("-d anthropic --count 1"), ["anthropic"]);
    assert_eq!(dialects("-d gemini --count 1"), ["anthropic", "gemini"]);
    assert_eq!(dialects("-d anthropic --count 2"), ["anthropic", "anthropic", "gemini"]);
    fs::remove_dir_all(folder.0.path().join("own/anthropic")).unwrap();
    assert_eq!(dialects("-d gemini --count 1"), ["gemini"]);

    folder.write("site/index.json", "{}").run("generate --out site --count 1").says(2, &["site/index.json is not"]);
    assert_eq!(folder.read("site/index.json"), "{}");
}

#[test]
fn linked_folders_are_searched_once_and_a_link_to_nowhere_is_named() {
    let folder = Folder::new();
    folder.write("caps/run/a.sse", chat("text")).write("elsewhere/b.sse", chat("text.done-missing"));
    let link = |target, name| symlink(target, folder.0.path().join("caps").join(name)).unwrap();
    link("../elsewhere", "more");
    link("../elsewhere", "same");
    link("run", "latest");
    link(".", "loop");
    link("gone", ".#lock.sse");
    link("gone", "logo.png");
    folder.run("check caps").says(1, &["caps/more/b.sse", "caps/run/a.sse", "1 passed", "1 failed"]);
    link("gone", "c.sse");
    folder.run("check caps").says(2, &["caps/c.sse"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_whose_name_is_not_utf8_is_read() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::new();
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9");
    let run = |words, after: &[&str]| crate::Ran::from(folder.command(words).arg(name).args(after).output().unwrap());
    run("generate -d sse --count 1 --out", &[]).says(0, &[]);
    run("reader -d sse -o r.json --fixtures", &["--", crate::KIT, "adapter"]).says(0, &["1 passed"]);
}

const FORMATS: [&str; 7] = ["text", "json", "markdown", "junit", "html", "github", "badge"];

#[test]
fn a_report_replaces_only_a_report() {
    let folder = Folder::new();
    folder.write("b.sse", chat("text.done-missing")).write("empty", "");
    folder.run("check b.sse -o one.json --baseline empty --write-baseline").says(0, &[]);
    folder.run("generate --out own -d sse --count 1").says(0, &[]);
    let others = [
        ("a.sse", chat("text")),
        ("notes.md", "## streamcert notes\n".to_owned()),
        ("todo.txt", "check the logs\n".to_owned()),
        ("page.html", "<!doctype html><title>Mine</title>".to_owned()),
        ("junit.xml", r#"<?xml version="1.0"?><testsuites name="pytest"/>"#.to_owned()),
        ("wrapped.json", format!(r#"{{"mine": 1, "run": {}}}"#, folder.read("one.json"))),
        ("known.json", folder.read("empty")),
        ("index.json", folder.read("own/index.json")),
    ];
    for (name, text) in others {
        folder.write(name, &text);
        for words in ["check b.sse", "matrix one.json", "reader -d sse"] {
            let adapter = if words.starts_with("reader") { "-- KIT adapter" } else { "" };
            folder.run(&format!("{words} -o {name} {adapter}")).says(2, &[name, "is not a report"]);
        }
        assert_eq!(folder.read(name), text);
    }
    folder.run("check b.sse --baseline one.json --write-baseline").says(2, &["is not a baseline"]);

    let every_format = FORMATS.map(|format| format!("-f {format} -o r.{format}")).join(" ");
    for words in ["check b.sse", "matrix one.json one.json", "check a.sse", "check gone", "check b.sse"] {
        let ran = folder.run(&format!("{words} {every_format}"));
        assert!(!ran.stderr.contains("overwritten"), "{words}: {ran:#?}");
    }
}

#[test]
fn fixtures_and_schemas_replace_only_their_like() {
    for (words, name) in [
        ("generate -d sse --out out", "out/sse/events.sse"),
        ("generate -d sse --out out", "out/sse/events.json"),
        ("schema --out out", "out/config.schema.json"),
        ("schema --out out", "out/rules.json"),
    ] {
        let folder = Folder::new();
        folder.write(name, r#"{"title": "mine"}"#).run(words).says(2, &[name, "would be overwritten"]);
        assert_eq!(folder.read(name), r#"{"title": "mine"}"#);
        folder.write(name, "").run(words).says(0, &[]);
        folder.run(words).says(0, &[]);
    }
}

#[test]
fn a_folder_of_saved_streams_has_only_those_of_the_last_run() {
    let (folder, server) = (Folder::new(), chat::server());
    let save = |url: &str, cases: &str| folder.run(&format!("server {url} -m m --save out {cases}"));
    let exists = |name: &str| folder.0.path().join("out").join(name).exists();
    folder.write("out/mine.sse", "mine");
    save(&server.url(), "--case text --case unicode -o out/report.json");
    assert!(exists("text.sse") && exists("unicode.sse"));
    save(&server.url(), "--case text").says(0, &[]);
    assert!(exists("text.sse") && !exists("unicode.sse"));
    save(&format!("http://{}", free_address()), "--case text").says(2, &["cannot connect"]);
    assert!(!exists("text.sse") && exists("mine.sse") && exists("report.json"));

    for shard in ["1/2", "2/2"] {
        save(&server.url(), &format!("--case text --case unicode --shard {shard}"));
    }
    assert!(exists("text.sse") && exists("unicode.sse"));
}

#[test]
fn saving_streams_costs_no_other_file() {
    let server = chat::server();
    let words = format!("server {} -m m --save out --case text --case unicode", server.url());
    let own = chat("length-cut-off");
    let folder = Folder::new();
    folder.run(&format!("{words} -o out/text.sse")).says(2, &["--output and --save"]);
    folder.write("out/text.sse", &own).run(&words).says(2, &["out/text.sse would be overwritten"]);
    assert_eq!(folder.read("out/text.sse"), own);

    // An earlier release saved a stream for each probe, and nothing that shows them to be its own.
    folder.write("out/unicode.sse", &own).run(&words).says(0, &["moved 2 earlier file(s)"]);
    assert_eq!((folder.read("out/text.sse"), folder.read("out/.earlier/text.sse")), (chat("text"), own.clone()));

    folder.write("out/text.sse", &own).run(&words).says(2, &["out/text.sse would be overwritten"]);
    assert_eq!(folder.read("out/text.sse"), own);
}
