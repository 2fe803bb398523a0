//! The draft as TOML, with a comment on each guess.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Inferred;
use super::guess::{Guess, Setting};
use super::kinds::{Kind, Sample, Test};
use super::{outline, words};
use crate::wire::Wire;
use crate::wire::sse::DEFAULT_NAME;

const REQUEST: &str = r#"
# For `streamcert server`, say how to ask for a stream. A capture does not show that.
# [request]
# body = '{"prompt": "{{prompt}}"}'
"#;

const ENVELOPE: &str = r#"
[envelope]
id = "/id"  # guess: in JSON-RPC, each response has the id of its request
example = { jsonrpc = "2.0" }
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
    match inferred.wire {
        Wire::Ndjson => file += "wire = \"ndjson\"\n",
        Wire::Prefixed => file += "wire = \"prefixed\"\n",
        _ => {}
    }
    if inferred.ends_at_close {
        file += "# No ending was found. With this, a stream that is cut between two events passes as a whole one.\n";
        file += "ends_at_close = true  # guess: nothing marked the last event\n";
    }
    if let Some(tag) = &inferred.tag {
        file += &format!("tag = {}  # guess: it tells the events apart\n", quoted(tag));
    }
    if let Some(terminator) = &inferred.terminator {
        file += &format!("terminator = {}  # guess: it came only as the last data\n", quoted(terminator));
    }
    file += REQUEST;
    if inferred.has_envelope {
        file += ENVELOPE;
    }
    let mut unread = Vec::new();
    for (place, kind) in inferred.kinds.iter().enumerate() {
        let guesses: Vec<_> = inferred.guesses.iter().filter(|guess| guess.kind == place).collect();
        // Where the data tells the kind, data that is no JSON passes only if it is listed.
        let must_be_listed = kind.name == DEFAULT_NAME && kind.has_data() && kind.is_plain_text();
        if !guesses.is_empty() || must_be_listed || is_set_apart(kind, inferred) || is_aside(kind) {
            file += &event(kind, &guesses, inferred);
        } else if kind.member.is_none() {
            unread.push(key(&kind.name));
        }
    }
    if !unread.is_empty() {
        file += &format!("\n# These came too, and pass unread: {}\n", unread.join(", "));
    }
    if !inferred.has("error") {
        file += "\n# No capture shows a failure. Add one that does, or say here how one is sent:\n";
        file += "# [events.error]\n";
        if inferred.kinds.iter().any(|kind| kind.member.is_some()) {
            file += "# when = \"/error\"\n";
        }
        file += "# error = { message = \"/message\" }\n# ends = true\n";
    }
    file
}

/// Whether a value tells it from events that are read. Unlisted, it would be suspected of holding the answer.
fn is_set_apart(kind: &Kind<'_>, inferred: &Inferred<'_>) -> bool {
    let read = || inferred.guesses.iter().map(|guess| &inferred.kinds[guess.kind]);
    let is_sibling = |other: &Kind<'_>| (&other.said, &other.member) == (&kind.said, &kind.member);
    let read_places = BTreeSet::from_iter(read().flat_map(|other| &other.samples).map(Sample::place));
    let has_unread = kind.samples.iter().any(|sample| !read_places.contains(&sample.place()));
    !kind.tests.is_empty() && read().any(is_sibling) && has_unread
}

/// Whether nothing suggests that a kind with no guess has a part in the turn. Any other stays under suspicion.
fn is_aside(kind: &Kind<'_>) -> bool {
    let may_matter = [words::TEXT, words::ERROR, words::END, words::REASONING];
    kind.member.is_none() && !kind.is_about_tools() && !may_matter.iter().any(|it| words::mentions(&kind.name, it))
}

/// The `when` of a kind, with the reason for it.
fn condition(kind: &Kind<'_>, tag: Option<&str>) -> Option<String> {
    if kind.tests.is_empty() {
        return Some(format!("{}  # guess: only this member tells these events apart", quoted(kind.member.as_ref()?)));
    }
    let test = |pointer: &str, value: &str| Test { pointer: pointer.to_owned(), values: vec![value.into()] };
    let of_tag = tag.filter(|tag| kind.values(tag).next().is_some()).map(|tag| test(tag, &kind.said));
    let of_whole = kind.member.as_ref().map(|member| test(member, "*")).or(of_tag);
    let of_whole = of_whole.filter(|whole| kind.tests.iter().all(|test| test.pointer != whole.pointer));
    let written = |Test { pointer, values }: &Test| match &values[..] {
        [Value::Number(_), ..] if kind.is_error() && words::rank(pointer, words::ERROR_CODE).is_some() => {
            format!("{} = {{ not = [0, 200] }}", quoted(pointer))
        }
        [negated @ Value::Object(_)] => format!("{} = {{ not = {} }}", quoted(pointer), negated["not"]),
        [only] => format!("{} = {only}", quoted(pointer)),
        several => format!("{} = {}", quoted(pointer), Value::from(several)),
    };
    let tests = Vec::from_iter(of_whole.iter().chain(&kind.tests).map(written));
    Some(format!("{{ {} }}  # guess: what these events mean depends on this", tests.join(", ")))
}

/// The members by which the other kinds say more of a turn than a piece of prose, which may be empty.
fn foreign_members<'a>(own: &Kind<'_>, inferred: &'a Inferred<'_>) -> Vec<&'a str> {
    let is_prose = |guess: &&Guess| guess.key.starts_with("text") || guess.key == "reasoning";
    let others = inferred.guesses.iter().filter(|guess| !is_prose(guess)).map(|guess| &inferred.kinds[guess.kind]);
    others.filter(|other| other.member != own.member).filter_map(|other| other.member.as_deref()).collect()
}

fn event(kind: &Kind<'_>, guesses: &[&Guess], inferred: &Inferred<'_>) -> String {
    let tag = inferred.tag.as_deref();
    let mut table = format!("\n[events.{}]\n", key(&kind.name));
    let condition = condition(kind, tag);
    table.extend(condition.as_ref().map(|when| format!("when = {when}\n")));
    let names: BTreeSet<_> = kind.samples.iter().map(|sample| sample.event.name.as_deref()).collect();
    let is_told_by_data =
        condition.is_some() || (tag.is_some() && kind.samples[0].event.at("").is_some_and(Value::is_object));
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
    if guesses.is_empty() {
        table += "after_end = true  # guess: it carries no answer, so it may come at any time\n";
    }
    let is_generated = !guesses.is_empty() || is_aside(kind) || is_set_apart(kind, inferred);
    let outline = outline::of(kind, &foreign_members(kind, inferred)).filter(|_| is_generated);
    table.extend(outline.and_then(|outline| example(&outline, guesses, tag)));
    table
}

/// The line with an event's outline, if that has more than the members which are read.
fn example(outline: &Value, guesses: &[&Guess], tag: Option<&str>) -> Option<String> {
    let read = guesses.iter().flat_map(|guess| guess.value.pointers()).chain(tag).count();
    // The names in an outline are plain ASCII, with no quote among them.
    (guesses.is_empty() || scalars(outline) > read).then(|| format!("example = '{outline}'\n"))
}

fn scalars(value: &Value) -> usize {
    match value {
        Value::Object(members) if !members.is_empty() => members.values().map(scalars).sum(),
        Value::Array(items) if !items.is_empty() => items.iter().map(scalars).sum(),
        _ => 1,
    }
}
