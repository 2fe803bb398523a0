//! The draft as TOML, with a comment on each guess.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Inferred;
use super::guess::{Guess, Setting};
use super::kinds::Kind;
use crate::wire::Wire;
use crate::wire::sse::DEFAULT_NAME;

const REQUEST: &str = r#"
# For `streamcert server`, say how to ask for a stream. A capture does not show that.
# [request]
# body = '{"prompt": "{{prompt}}"}'
"#;

/// A string of TOML on one line. Its escapes are those of JSON, and all but plain ASCII is escaped.
fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        ' '..='~' => character.to_string(),
        other => format!("\\U{:08X}", u32::from(other)),
    };
    Value::from(text).to_string().chars().map(escape).collect()
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    if is_bare { name.to_owned() } else { quoted(name) }
}

fn setting(value: &Setting) -> String {
    match value {
        Setting::True => "true".to_owned(),
        Setting::Pointer(pointer) => quoted(pointer),
        Setting::Pointers(pointers) if pointers.is_empty() => "{}".to_owned(),
        Setting::Pointers(pointers) => {
            let members: Vec<_> =
                pointers.iter().map(|(key, pointer)| format!("{key} = {}", quoted(pointer))).collect();
            format!("{{ {} }}", members.join(", "))
        }
    }
}

fn head(id: &str) -> String {
    format!(
        "# A draft by `streamcert infer`. Check each guess, and then remove its comment.\nformat_version = 1\nid = {}\n",
        quoted(id)
    )
}

/// The file for captures that a built-in dialect reads as they are.
pub(super) fn extension(id: &str, base: &str) -> String {
    format!("{}extends = {}  # guess: it reads every capture with no error\n", head(id), quoted(base))
}

/// `likeness` is a built-in dialect that the captures look like, though it finds errors in them.
pub(super) fn file(id: &str, inferred: &Inferred<'_>, likeness: Option<&str>) -> String {
    let mut file = head(id);
    if let Some(base) = likeness.map(quoted) {
        file += &format!("# If you only add events to {base}, write `extends = {base}` and list just those.\n");
    }
    if inferred.wire == Wire::Ndjson {
        file += "wire = \"ndjson\"\n";
    }
    if let Some(tag) = &inferred.tag {
        file += &format!("tag = {}  # guess: it tells the events apart\n", quoted(tag));
    }
    if let Some(terminator) = &inferred.terminator {
        file += &format!("terminator = {}  # guess: it came only as the last data\n", quoted(terminator));
    }
    file += REQUEST;
    let mut unread = Vec::new();
    for (place, kind) in inferred.kinds.iter().enumerate() {
        let guesses: Vec<_> = inferred.guesses.iter().filter(|guess| guess.kind == place).collect();
        // Where the data tells the kind, data that is no JSON passes only if it is listed.
        let must_be_listed = kind.name == DEFAULT_NAME && kind.has_data() && kind.is_plain_text();
        if !guesses.is_empty() || must_be_listed {
            file += &event(kind, &guesses, inferred.tag.is_some());
        } else if kind.when.is_none() {
            unread.push(key(&kind.name));
        }
    }
    if !unread.is_empty() {
        file += &format!("\n# These came too, and pass unread: {}\n", unread.join(", "));
    }
    if !inferred.has("error") {
        file += "\n# No capture shows a failure. Add one that does, or say here how one is sent:\n";
        file += "# [events.error]\n";
        if inferred.kinds.iter().any(|kind| kind.when.is_some()) {
            file += "# when = \"/error\"\n";
        }
        file += "# error = { message = \"/message\" }\n# ends = true\n";
    }
    if inferred.terminator.is_none() && !inferred.has_ending {
        file +=
            "\n# No ending was found. Give `terminator` above, or `ends = true` to the last event of a whole answer.\n";
    }
    file
}

fn event(kind: &Kind<'_>, guesses: &[&Guess], has_tag: bool) -> String {
    let mut table = format!("\n[events.{}]\n", key(&kind.name));
    if let Some(when) = &kind.when {
        table += &format!("when = {}  # guess: only this member tells these events apart\n", quoted(when));
    }
    let names: BTreeSet<_> = kind.samples.iter().map(|sample| sample.event.name.as_deref()).collect();
    let is_told_by_data =
        kind.when.is_some() || (has_tag && kind.samples[0].event.at("").is_some_and(Value::is_object));
    if let (1, Some(Some(name)), true) = (names.len(), names.first(), is_told_by_data) {
        table += &format!("name = {}\n", quoted(name));
    }
    if !kind.has_data() {
        table += "data = \"none\"  # guess: it never had any\n";
    } else if kind.is_plain_text() {
        table += "data = \"text\"  # guess: its data was not JSON\n";
    }
    for Guess { key, value, why, .. } in guesses {
        table += &format!("{key} = {}  # guess: {why}\n", setting(value));
    }
    let is_optional = |pointer: &&str| !kind.is_plain_text() && kind.values(pointer).count() < kind.samples.len();
    let optional: Vec<_> =
        guesses.iter().flat_map(|guess| guess.value.pointers()).filter(is_optional).map(quoted).collect();
    if !optional.is_empty() {
        table += &format!("optional = [{}]  # guess: some events had none\n", optional.join(", "));
    }
    table
}
