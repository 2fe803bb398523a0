//! A mistake in a file is shown with its line, and what to do.

use streamcert::Dialect;

/// The message for a file that has `lines` from its fourth on.
#[track_caller]
fn refused(lines: &str, says: &[&str]) {
    let text = format!("format_version = 1\nid = \"wrong\"\nterminator = \"END\"\n{lines}");
    let message = Dialect::from_toml(&text).unwrap_err().to_string();
    assert!(says.iter().all(|words| message.contains(words)), "{message}");
}

#[test]
fn a_mistyped_word_gets_the_nearest_one() {
    refused("[events.token]\ntxet = \"/text\"", &["line 5", "did you mean `text`?"]);
    refused("wire = \"ndjsno\"", &["line 4", "did you mean `ndjson`?"]);
    refused("extends = \"openai_chat\"", &["line 4", "did you mean `openai-chat`?"]);
    refused("[events.token]\ntext = \"delta.text\"", &["line 5", "did you mean `/delta/text`?"]);
}

#[test]
fn keys_that_cannot_go_together_are_named() {
    refused("[events.a]\nfirst = true\n[events.b]\nfirst = true", &["line 7", "only one event is first"]);
    refused("[events.a]\ndata = \"text\"\ntext = \"/text\"", &["line 5", "only JSON has members"]);
    refused("[events.a]\nresult = { id = \"/id\" }", &["line 5", "no event has a `call`"]);
    refused("[request]\nbody = '{\"q\": {{prompt}}}'", &["line 5", "inside a string"]);
}

#[test]
fn the_close_is_no_ending_beside_a_terminator() {
    refused("ends_at_close = true", &["line 4", "leave one of them out"]);
}

#[test]
fn a_credential_has_no_place_in_a_file() {
    refused("[request]\nheaders = { x-api-key = \"a\" }", &["line 5", "--header"]);
}

#[test]
fn a_schema_is_never_fetched() {
    refused("[events.a]\nschema = \"http://127.0.0.1:1/a.json\"", &["line 5", "nothing is fetched"]);
    refused("[events.a]\nschema = { \"$ref\" = \"http://127.0.0.1:1/a.json\" }", &["line 5", "nothing is fetched"]);
    refused("[events.a]\nschema = { type = \"strnig\" }", &["line 5", "no usable JSON Schema"]);
}

#[test]
fn a_file_needs_a_version_an_ending_and_an_id_of_its_own() {
    let message = |text| Dialect::from_toml(text).unwrap_err().to_string();
    assert!(message("format_version = 2\nnew = 1").contains("`format_version = 1`"));
    assert!(message("format_version = 1\nid = \"a\"\nevents.a.text = \"/a\"").contains("`ends = true`"));
    for id in ["alia", "http"] {
        let text = format!("format_version = 1\nid = \"{id}\"\nterminator = \"END\"");
        assert!(Dialect::from_toml(&text).unwrap_err().to_string().contains("is taken"));
    }
}

#[test]
fn the_prefixes_of_shared_rules_are_reserved() {
    for rule in streamcert::Rule::all() {
        let (prefix, _) = rule.id.split_once('/').unwrap();
        let declared = Dialect::from_toml(&format!("format_version = 1\nid = \"{prefix}\"\nterminator = \"END\""));
        // Files that were written before these rules existed may have their prefixes as ids.
        let later = ["stored", "websocket", "open-responses", "gemini-interactions", "bedrock-anthropic"];
        assert_eq!(declared.is_ok(), later.contains(&prefix), "{prefix}");
    }
}

#[test]
fn a_value_of_the_wrong_form_is_told_in_the_files_own_terms() {
    refused("[events.a]\nerror = \"/message\"", &["line 5", "a table of pointers"]);
    refused("[events.a]\ntag = \"/type\"", &["line 5", "`tag` goes above the first table"]);
    refused("[finish]\nstop = 1", &["line 5", "or a list of them"]);
}
