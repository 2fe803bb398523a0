//! Which key is sent, and that no credential is printed or saved.

use std::fs;
use std::sync::{Arc, Mutex};

use base64::Engine;
use serde_json::{Value, json};

use crate::mocks::chat;
use crate::mocks::http::{Request, Server};
use crate::serving::Listening;
use crate::{Folder, Ran};

/// No five characters of it stand in a report for another reason.
const KEY: &str = "Zq7Xw2Vr9Tp4Mn6Lk1Jh8Gf3Dc5Bs0";
const EVERY_FORMAT: &str =
    "-o out/r.txt -o out/r.json -o out/r.md -o out/r.xml -o out/r.html -f text,json,markdown,junit,html,github";

/// A server whose answer is `say` of the request, in one delta that breaks a rule, so that a snippet shows it.
fn echo(say: impl Fn(&Request) -> String + Send + Sync + 'static) -> Server {
    Server::start(move |request, responder| {
        let mut events = responder.stream()?;
        events.data(chat::role(0))?;
        events.data(chat::delta(0, json!({"role": "assistant", "content": say(request)})))?;
        events.data(chat::finish(0, "stop"))?;
        events.data("[DONE]")?;
        events.end()
    })
}

fn run_with(folder: &Folder, variables: &[(&str, &str)], words: &str) -> Ran {
    folder.command(words).envs(variables.iter().copied()).output().unwrap().into()
}

/// All that a run printed, and wrote under `out`.
fn written(folder: &Folder, ran: &Ran) -> String {
    let files = walkdir::WalkDir::new(folder.0.path().join("out")).into_iter().flatten();
    let texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
    [ran.stdout.clone(), ran.stderr.clone()].into_iter().chain(texts).collect()
}

#[track_caller]
fn assert_hidden(secret: &str, text: &str) {
    for start in 0..=secret.len() - 5 {
        let piece = &secret[start..start + 5];
        assert!(!text.contains(piece), "`{piece}` is in: {:?}", text.lines().find(|line| line.contains(piece)));
    }
}

#[test]
fn the_key_of_the_environment_is_sent_only_without_any_other_credential() {
    let seen = Arc::new(Mutex::new(String::new()));
    let seeing = Arc::clone(&seen);
    let server = echo(move |request| {
        assert_eq!(request.method, "POST");
        *seeing.lock().unwrap() = format!("{request:?}");
        "Hello".to_owned()
    });
    let url = server.url();
    let is_sent = |words: &str, variable: &str, said: &str| {
        let ran = run_with(&Folder::new(), &[(variable, KEY)], &format!("server {words} -m m --case text"));
        assert!(ran.stderr.contains(said), "{words}: {ran:#?}");
        assert_hidden(KEY, &ran.stderr);
        let request = std::mem::take(&mut *seen.lock().unwrap());
        assert!(request.contains("POST"), "{words}: {ran:#?}");
        request.contains(KEY)
    };
    for words in [url.clone(), format!("{url} -H 'X-Title: My app'"), format!("{url}/v1?api-version=2024-10-21")] {
        assert!(is_sent(&words, "OPENAI_API_KEY", "the key in OPENAI_API_KEY is sent"), "{words}");
    }
    let with_a_credential = [
        format!("{url} -H 'api-key: azure'"),
        format!("{url} -H 'Cookie: sid=b'"),
        format!("{url} -H 'X-Gate: Bearer abc'"),
        format!("{url} -H 'X-Tenant: abc' --secret x-tenant"),
        format!("{url} --header-command 'X-Access-Token: echo abc'"),
        format!("{url}/v1?key=abc"),
        url.replace("//", "//:abc@"),
        format!(r#"{url} --body '{{"api_key": "abc", "prompt": "{{{{prompt}}}}"}}'"#),
    ];
    for words in with_a_credential {
        assert!(!is_sent(&words, "OPENAI_API_KEY", "OPENAI_API_KEY is not sent"), "{words}");
    }
    let asserted = format!("{url} -d alia --header-command 'X-Oxy-Requester-Assertion: echo abc'");
    assert!(is_sent(&asserted, "ALIA_API_KEY", "the key in ALIA_API_KEY is sent"));
}

#[test]
fn what_is_no_credential_is_left_alone() {
    let server = Server::start(|_, responder| {
        let mut events = responder.stream_with("content-type: text/event-stream\r\nset-cookie: at=1700000000\r\n")?;
        events.write(crate::chat("text").as_bytes())?;
        events.end()
    });
    let headers = "-H 'X-Title: My assistant' -H 'X-Timestamp: 1700000000' -H 'Cookie: mode=assistant' \
        -H 'X-Client: streamcert' -H 'Authorization: Bearer my-assistant-streamcert-key'";
    let folder = Folder::new();
    let ran = folder.run(&format!("server {} -m m --case text --save out -f json {headers}", server.url()));
    assert_eq!(folder.read("out/text.sse"), crate::chat("text"));
    assert!(!written(&folder, &ran).contains("**"), "{ran:#?}");
    assert!(!folder.0.path().join("out/text.sse.masked").exists());
}

#[test]
fn a_credential_is_masked_however_it_was_given() {
    let server = echo(|request| {
        // A server may quote the key by itself, or all that it was sent.
        let bare = if request.header("cookie").is_some() { "" } else { KEY };
        format!("{bare} {:?} {} {}", request.headers, request.path, request.body)
    });
    let url = server.url();
    let basic = base64::prelude::BASE64_STANDARD.encode(format!("user:{KEY}"));
    let ways = [
        format!("{url} -H 'Authorization: Bearer {KEY}'"),
        format!("{url} -H 'Authorization: Basic {basic}'"),
        format!("{url} -H 'X-Api-Key: {KEY} region=eu'"),
        format!(r#"{url} -H 'Authorization: Signature sig="{KEY}", v=1'"#),
        format!("{url} -H 'Cookie: theme=dark; a={KEY}'"),
        format!("{url} -H 'Cookie: sid={KEY}%3a+'"),
        format!("{url} -H 'X-Tenant: {KEY}' --secret X-Tenant"),
        format!("{url} --header-command 'X-Token: echo {KEY}'"),
        format!("{url}/sk-{KEY}/v1 -H 'Cookie: theme=dark'"),
        format!(r#"{url} --body '{{"auth": {{"type": "plain", "value": "{KEY}"}}, "prompt": "{{{{prompt}}}}"}}'"#),
        format!("{url}/v1?access_token={KEY}"),
        url.replace("//", &format!("//user:{KEY}@")),
        format!(r#"{url} --body '{{"auth": {{"apiKey": "{KEY}"}}, "prompt": "{{{{prompt}}}}"}}'"#),
    ];
    for words in ways {
        let folder = Folder::new();
        let ran = folder.run(&format!("server {words} -m m --case text --save out {EVERY_FORMAT}"));
        let ran = ran.says(0, &["role-repeated", "credentials were masked in out"]);
        assert_hidden(KEY, &written(&folder, &ran));
        assert_hidden(&basic, &written(&folder, &ran));
        folder.run("check out/text.sse").says(0, &["1 with warnings", "Credentials in this stream were masked"]);
    }
}

#[test]
fn a_secret_that_a_snippet_cuts_is_masked() {
    let folder = Folder::new();
    // The mark is on `role`, and the key moves across each end of what is shown around it.
    for length in 0..70 {
        let padding = "-".repeat(length);
        let delta = json!({"content": format!("{KEY}{padding}"), "role": "assistant", "x": format!("{padding}{KEY}")});
        folder.write(
            &format!("all/{length}.sse"),
            format!("data: {}\n\ndata: {}\n\n", chat::role(0), chat::delta(0, delta)),
        );
    }
    let words = format!("check all {EVERY_FORMAT}");
    let unmasked = folder.run("check all -f json").json();
    let ran = run_with(&folder, &[("MY_TOKEN", KEY)], &words).says(1, &[]);
    assert_hidden(KEY, &written(&folder, &ran));
    let masked: Value = serde_json::from_str(&folder.read("out/r.json")).unwrap();
    assert_eq!(masked["summary"], unmasked["summary"]);
    assert!(masked.to_string().contains("…***") && masked.to_string().contains("***…"));
}

#[test]
fn a_secret_that_the_model_spells_out_is_masked() {
    let server = Server::start(|_, responder| {
        let mut events = responder.stream()?;
        for piece in ["It is ", &KEY[..10], &KEY[10..20], &KEY[20..], "."] {
            events.data(chat::delta(0, json!({"role": "assistant", "content": piece})))?;
        }
        events.end()
    });
    let folder = Folder::new();
    let ran =
        folder.run(&format!("server {} -m m --case text -H 'api-key: {KEY}' --save out {EVERY_FORMAT}", server.url()));
    assert_hidden(KEY, &written(&folder, &ran));
    let saved = folder.run("check out/text.sse -f json").json();
    assert_eq!(saved["cases"][0]["transcript"]["text"], format!("It is {}.", "*".repeat(KEY.len())));
}

#[test]
fn a_refusal_is_masked_before_it_is_cut() {
    let server =
        Server::start(|_, responder| responder.json(401, &json!({"error": format!("{}{KEY}", "-".repeat(192))})));
    let ran = Folder::new().run(&format!("server {} -m m -H 'api-key: {KEY}'", server.url())).says(2, &["-********"]);
    assert_hidden(KEY, &ran.stdout);
}

#[test]
fn each_token_of_a_large_har_is_masked() {
    let token = |number: usize| format!("eyJhbGciOiJIUzI1NiJ9.{number}.{KEY}");
    let entry = |number| {
        let headers = json!([{"name": "Authorization", "value": format!("Bearer {}", token(number))}]);
        let content = json!({"mimeType": "text/event-stream", "text": format!("data: {}\n\n", token(number))});
        json!({"request": {"headers": headers}, "response": {"status": 200, "content": content}})
    };
    let folder = Folder::new();
    folder.write("a.har", json!({"log": {"entries": (0..1000).map(entry).collect::<Vec<_>>()}}).to_string());
    let ran = folder.run("check a.har -d sse -f json").says(0, &[]);
    assert_eq!(ran.json()["cases"][999]["transcript"]["events"][0]["data"], "*".repeat(token(999).len()));
    assert_hidden(KEY, &ran.stdout);
}

#[test]
fn tap_masks_a_key_in_a_requests_body() {
    let folder = Folder::new();
    let server = echo(|request| request.body.to_string());
    let mut tap = Listening::start(&folder, &format!("tap {} --save out", server.url()));
    assert!(tap.fetch("POST /chat", &json!({"api_key": KEY}).to_string()).1.contains(KEY));
    assert!(tap.line().contains("credentials were masked"));
    assert_hidden(KEY, &(folder.read("out/openai-chat/tap-0001.sse") + &folder.read("out/openai-chat/tap-0001.json")));
}

#[test]
#[cfg(unix)]
fn an_adapters_command_and_log_show_no_key() {
    let hello = r#"echo '{"protocol":1,"name":"a","dialects":["sse"],"input":"chunks","reports":["events"]}'"#;
    // The end of the log that is shown begins inside the first key.
    let log = format!("echo $KEY$VENDOR_API_KEY {} $KEY$VENDOR_API_KEY >&2; exit 1", "-".repeat(550));
    let folder = Folder::new();
    folder.write("later.sh", format!("{hello}; read line; {log}")).write("at-once.sh", log);

    let ran = folder.run(&format!("reader --case events {EVERY_FORMAT} -- env KEY={KEY} MODE=assistant sh later.sh"));
    let ran = ran.says(1, &[]);
    assert!(folder.read("out/r.txt").contains("MODE=assistant"));
    assert_hidden(KEY, &written(&folder, &ran));

    for (script, status) in [("later.sh", 1), ("at-once.sh", 2)] {
        let ran = run_with(&folder, &[("VENDOR_API_KEY", KEY)], &format!("reader --case events -- sh {script}"));
        assert_hidden(KEY, &written(&folder, &ran.says(status, &["--- ***"])));
    }
    assert_hidden(KEY, &folder.run(&format!("reader -- KEY={KEY} sh later.sh")).says(2, &["cannot start"]).stderr);
}

#[test]
fn a_configs_mistake_quotes_nothing_from_it() {
    let mistakes = [
        format!(r#"headers = "a \"{KEY}\" b""#),
        format!("headers = 'a, expected {KEY}'"),
        format!("{KEY} = true"),
        format!("[app]\n{KEY} = true"),
        format!("[headers]\nkey = {KEY}"),
        format!("[headers]\n{KEY} = 'a'\n{KEY} = 'b'"),
        "[headers]\nkey = 8675309123".to_owned(),
    ];
    for config in mistakes {
        let ran = Folder::new().write("c.toml", config).run("check - --config c.toml").says(2, &["c.toml, line"]);
        assert_hidden(KEY, &ran.stderr);
        assert_hidden("8675309123", &ran.stderr);
    }
}

#[test]
fn redaction_saves_no_stream() {
    let folder = Folder::new();
    let server = echo(|_| "Private words".to_owned());
    let ran = folder.run(&format!("server {} -m m --case text --redact --save out {EVERY_FORMAT}", server.url()));
    assert_hidden("Private", &written(&folder, &ran.says(0, &["no stream is saved"])));
}

#[test]
fn redaction_leaves_no_prose_in_a_code_or_a_name() {
    const PROSE: &str = "Ingrid has asthma";
    let endings = [
        json!({"error": {"code": PROSE}}),
        chat::finish(0, PROSE),
        chat::call(0, PROSE, PROSE, &json!({})),
        json!({"error": {"code": "rate_limit_exceeded"}}),
    ];
    for ending in endings {
        let body = format!("data: {}\n\ndata: {ending}\n\ndata: [DONE]\n\n", chat::role(0));
        let folder = Folder::new();
        folder.write("a.sse", &body);
        let server = Server::start(move |_, responder| {
            let mut events = responder.stream()?;
            events.write(body.as_bytes())?;
            events.end()
        });
        for words in ["check a.sse".to_owned(), format!("server {} -m m --case text", server.url())] {
            let shown = written(&folder, &folder.run(&format!("{words} {EVERY_FORMAT}")));
            let redacted = written(&folder, &folder.run(&format!("{words} --redact {EVERY_FORMAT}")));
            assert!(shown.contains(PROSE) || redacted.contains("rate_limit_exceeded"), "{words}: {ending}");
            assert!(!redacted.contains("Ingrid") && !redacted.contains("asthma"), "{words}: {ending}");
        }
    }
    let done = json!({"type": "done", "reason": PROSE});
    let error = json!({"type": "error", "error": {"code": "MODEL_ERROR"}});
    let folder = Folder::new();
    folder.write("a.sse", format!("event: error\ndata: {error}\n\nevent: done\ndata: {done}\n\n"));
    let ran = folder.run(&format!("check a.sse -d nxgt --redact {EVERY_FORMAT}")).says(1, &[]);
    assert!(!written(&folder, &ran).contains("asthma"));
}

#[test]
fn a_plain_word_that_only_sounds_secret_leaves_a_saved_stream_whole() {
    let server = echo(|_| "Hello".to_owned());
    let folder = Folder::new();
    let words =
        format!("server {} -m m --case text --save out -H 'Authorization: Bearer no assistant needed'", server.url());
    let ran = run_with(&folder, &[("SORT_KEY", "content"), ("PRIMARY_KEY", "finish_reason")], &words);
    let all = written(&folder, &ran);
    assert!(all.contains(r#""role":"assistant","content":"Hello""#) && !all.contains("****"), "{all}");
}

#[test]
fn a_credential_under_an_unknown_name_is_masked_and_replaces_the_key() {
    let server = echo(|request| format!("{request:?}"));
    for given in [format!("-H 'X-Access: {KEY}'"), format!("--header-command 'X-Foo: echo {KEY}-1'")] {
        let folder = Folder::new();
        let words = format!("server {} -m m --case text --save out {given}", server.url());
        let ran = run_with(&folder, &[("OPENAI_API_KEY", "another-key")], &words);
        assert!(ran.stderr.contains("OPENAI_API_KEY is not sent"), "{ran:#?}");
        assert_hidden(KEY, &written(&folder, &ran));
    }
    let words = format!("server {} -m m --case text -H 'Cookie: theme=dark'", server.url());
    assert!(run_with(&Folder::new(), &[("OPENAI_API_KEY", KEY)], &words).stderr.contains("OPENAI_API_KEY is sent"));
}

#[test]
fn a_key_in_a_captures_url_or_command_is_masked() {
    let body = format!("data: {KEY}\n\n");
    let content = json!({"mimeType": "text/event-stream", "text": body});
    let entry =
        json!({"request": {"url": format!("http://a/v1?key={KEY}")}, "response": {"status": 200, "content": content}});
    for (name, text) in [
        ("a.har", json!({"log": {"entries": [entry]}}).to_string()),
        (
            "verbose.txt",
            format!("> GET /v1?key={KEY} HTTP/1.1\n< HTTP/1.1 200 OK\n< content-type: text/event-stream\n<\n{body}"),
        ),
        ("prompt.txt", format!("$ curl localhost \\\n  -H 'Authorization: Bearer {KEY}' \\\n  -N\n{body}")),
    ] {
        assert_hidden(
            KEY,
            &Folder::new().write(name, text).run(&format!("check {name} -d sse -f json")).says(0, &["***"]).stdout,
        );
    }
}

#[test]
fn a_vendors_key_is_masked_though_only_the_stream_has_it() {
    let key = format!("sk-proj-{KEY}{KEY}{KEY}");
    let folder = Folder::new();
    for length in 0..120 {
        let padding = " ".repeat(length);
        let delta = json!({"content": format!("{key}{padding}"), "role": "assistant", "x": format!("{padding}{key}")});
        let events = [chat::role(0), chat::delta(0, delta), json!({"error": {"code": key}})];
        let body = events.map(|event| format!("data: {event}\n\n")).concat() + &format!("data: {{\"x\":\"{key}\n\n");
        folder.write(&format!("all/{length}.sse"), body);
    }
    for formats in ["", EVERY_FORMAT] {
        let ran = folder.run(&format!("check all {formats}")).says(1, &["role-repeated"]);
        let all = written(&folder, &ran);
        assert!(all.contains("***"));
        assert_hidden(KEY, &all);
    }
}

#[test]
fn a_key_in_deltas_of_reasoning_or_arguments_is_in_no_output() {
    let deltas: [fn(&str) -> Value; 3] = [
        |piece| json!({"role": "assistant", "content": piece}),
        |piece| json!({"role": "assistant", "reasoning_content": piece}),
        |piece| json!({"role": "assistant", "tool_calls": [{"index": 0, "function": {"arguments": piece}}]}),
    ];
    for (prefix, header) in [("sk-", "x-title: none".to_owned()), ("", format!("api-key: {KEY}"))] {
        for delta in deltas {
            let pieces = ["It is ", prefix, &KEY[..10], &KEY[10..20], &KEY[20..], "."];
            let event = |piece: &str| format!("data: {}\n\n", chat::delta(0, delta(piece))).replace('q', "\\u0071");
            // The first finding is on a delta in the middle of the key.
            let body = pieces.map(event).concat().replacen(r#""role":"assistant","#, "", 2);
            let folder = Folder::new();
            folder.write("a.sse", &body);
            let server = Server::start(move |_, responder| {
                let mut events = responder.stream()?;
                events.write(body.as_bytes())?;
                events.end()
            });
            let live = format!("server {} -m m --case text -H '{header}' --save out", server.url());
            let known = [("MY_TOKEN", if prefix.is_empty() { KEY } else { "" })];
            for words in [&live, "check a.sse", "check a.sse -d sse"] {
                for formats in ["", EVERY_FORMAT] {
                    assert_hidden(KEY, &written(&folder, &run_with(&folder, &known, &format!("{words} {formats}"))));
                }
            }
            let rules = |name: &str| {
                let findings = folder.run(&format!("check {name} -f json")).json()["cases"][0]["findings"].take();
                Vec::from_iter(findings.as_array().unwrap().iter().map(|finding| finding["rule"].clone()))
            };
            assert_eq!(rules("out/text.sse"), rules("a.sse"));
        }
    }
}

#[test]
fn a_credential_deep_in_a_request_is_masked() {
    let nested = json!({"stream": true, "provider": {"options": [{"apiKey": KEY}]}}).to_string();
    let server = echo(|_| KEY.to_owned());
    for body in [nested, format!("prompt=hello&access_token={KEY}")] {
        let folder = Folder::new();
        folder.write("curl.txt", format!("$ curl localhost -d '{body}'\ndata: {KEY}\n\n"));
        assert_hidden(KEY, &folder.run("check curl.txt -d sse -f json").says(0, &["***"]).stdout);

        let mut tap = Listening::start(&folder, &format!("tap {} --save out", server.url()));
        assert!(tap.fetch("POST /chat", &body).1.contains(KEY));
        assert!(tap.line().contains("credentials were masked"));
        assert_hidden(KEY, &folder.read("out/openai-chat/tap-0001.sse"));
    }
}

#[test]
fn an_ordinary_word_as_the_key_is_masked_only_as_one() {
    let server = echo(|request| format!("Ask anything. You sent {}.", request.header("authorization").unwrap()));
    let folder = Folder::new();
    folder.run(&format!("server {} -m m --case text --save out -H 'Authorization: Bearer anything'", server.url()));
    assert!(folder.read("out/text.sse").contains("Ask anything. You sent Bearer ********."));
}

#[test]
fn a_key_inside_the_base64_of_a_chunk_is_masked_in_a_saved_stream() {
    let dialect = "bedrock-anthropic".parse().unwrap();
    let body = streamcert::generate::Case::named(dialect, "text").unwrap().body;
    let server = Server::start(move |_, responder| {
        let mut events = responder.stream()?;
        events.write(&body)?;
        events.end()
    });
    let folder = Folder::new();
    folder.run(&format!(
        "server {} -d {dialect} -m m --case text -H 'api-key: degrees in Oslo.' --save out",
        server.url()
    ));
    let saved = folder.run("check out/text.eventstream -f json").json()["cases"][0].take();
    let text = saved["transcript"]["text"].as_str().unwrap();
    assert_eq!((&saved["verdict"], text.starts_with("It is 17"), text.contains("Oslo")), (&json!("pass"), true, false));
}
