//! A broken stream is not a foreign one, and a foreign one is said to be.

use serde_json::Value;
use streamcert::Dialect;
use streamcert::generate::Case;

use crate::Folder;

fn as_python_prints(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => format!("'{}'", text.escape_debug()),
        Value::Array(items) => format!("[{}]", join(items.iter().map(as_python_prints).collect())),
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| format!("'{name}': {}", as_python_prints(value)));
            format!("{{{}}}", join(members.collect()))
        }
    }
}

type Wrap = fn(&str) -> String;

#[test]
fn wrapped_events_fail_as_their_dialect() {
    let wrappings: [(&str, Wrap); 3] = [
        ("a second `data:`", |data| format!("data: {data}")),
        ("serialised twice", |data| Value::from(data).to_string()),
        ("as Python prints", |data| data.parse().map_or(data.to_owned(), |event| as_python_prints(&event))),
    ];
    let folder = Folder::new();
    for dialect in Dialect::all().filter(|dialect| dialect.extension() == "sse" && dialect.id() != "sse") {
        let body = Case::named(dialect, "text").unwrap().body;
        let detected = Dialect::detect(&body).unwrap();
        for (cause, wrap) in wrappings {
            let wrap_line = |line: &str| match line.strip_prefix("data: ") {
                Some(data) => format!("data: {}\n", wrap(data)),
                None => format!("{line}\n"),
            };
            folder.write("a.sse", String::from_iter(str::from_utf8(&body).unwrap().lines().map(wrap_line)));
            folder.run("check a.sse").says(1, &[&format!("as {detected} (detected)"), cause]);
        }
    }
}

#[test]
fn the_row_and_the_last_line_say_when_only_the_framing_was_judged() {
    let folder = Folder::new();
    folder.write("a.sse", "data: {\"token\": \"data: {}\"}\n\ndata: \"words\"\n\n");
    let ran = folder.run("check a.sse").says(0, &["| pass  a.sse  only the framing was judged"]);
    assert!(ran.stdout.trim_end().ends_with("in 1, only the framing was judged"), "{}", ran.stdout);
    assert_eq!(folder.run("check a.sse --format json").json()["summary"]["framing_only"], 1);
}
