//! What can be wrong in a file that TOML and serde have accepted.

use super::format::{BlockKind, DataFormat, DialectFile, EventFormat, WireName};
use super::members;
use super::pointer::Pointer;
use crate::dialect::Dialect;
use crate::model::names::mentions;
use crate::model::suggest::suggestion;

/// The most kinds of event in one file.
const MOST_EVENTS: usize = 256;
const CREDENTIAL: &[&str] =
    &["authorization", "auth", "key", "apikey", "token", "secret", "cookie", "password", "signature"];

/// Something wrong, and the keys that lead to where it stands.
pub(super) struct Mistake {
    pub(super) keys: Vec<String>,
    pub(super) message: String,
}

impl Mistake {
    pub(super) fn at(keys: &[&str], message: impl Into<String>) -> Self {
        Self { keys: keys.iter().map(|key| (*key).to_owned()).collect(), message: message.into() }
    }
}

fn require(holds: bool, keys: &[&str], message: impl Into<String>) -> Result<(), Mistake> {
    if holds { Ok(()) } else { Err(Mistake::at(keys, message)) }
}

/// The first mistake in `file`.
pub(super) fn find(file: &DialectFile) -> Result<(), Mistake> {
    let is_id_character = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    let is_id = (1..=64).contains(&file.id.len()) && file.id.chars().all(is_id_character);
    require(is_id, &["id"], "an id has 1 to 64 letters, digits, `-` and `_`")?;
    let is_one_word = |data: &str| !data.is_empty() && data == data.trim() && !data.contains(['\r', '\n']);
    let message = "a terminator is one line of text, with no space around it";
    require(file.terminator.as_deref().is_none_or(is_one_word), &["terminator"], message)?;
    require(file.events.len() <= MOST_EVENTS, &["events"], format!("the limit is {MOST_EVENTS} kinds of event"))?;
    let is_method = |method: &str| !method.is_empty() && method.bytes().all(|byte| byte.is_ascii_alphabetic());
    require(file.request.method.as_deref().is_none_or(is_method), &["request", "method"], "write `POST` or `GET`")?;
    let is_path = file.request.path.as_ref().is_none_or(|path| path.starts_with('/'));
    require(is_path, &["request", "path"], "a path starts with `/`; the host goes on the command line")?;
    file.request.headers.iter().try_for_each(|(name, value)| in_header(name, value))?;

    for (kind, event) in &file.events {
        let place = Place { file, kind, event };
        place.in_data()?;
        place.in_blocks()?;
        place.in_calls()?;
    }
    let mut firsts = file.events.iter().filter(|(_, event)| event.first);
    if let (Some((first, _)), Some((second, _))) = (firsts.next(), firsts.next()) {
        return Err(Mistake::at(&["events", second, "first"], format!("only one event is first, and `{first}` is")));
    }
    if file.extends.is_some() { in_extension(file) } else { in_ending(file) }
}

fn in_header(name: &str, value: &str) -> Result<(), Mistake> {
    let keys = ["request", "headers", name];
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    require(is_name, &keys, "a header's name has letters, digits, `-` and `_`")?;
    require(value.bytes().all(|byte| (b' '..=b'~').contains(&byte)), &keys, "a header's value is one line of ASCII")?;
    require(!mentions(name, CREDENTIAL), &keys, "reports show these headers, so give a credential with --header")
}

/// The built-in dialect that `file` extends.
pub(super) fn base(file: &DialectFile) -> Result<Option<Dialect>, Mistake> {
    let Some(id) = &file.extends else { return Ok(None) };
    let candidates = Dialect::all().filter(|dialect| !dialect.is_declared() && *dialect != Dialect::plain());
    let ids = || candidates.clone().map(|dialect| dialect.id());
    let unknown = || {
        let known = Dialect::list(candidates.clone());
        Mistake::at(&["extends"], format!("`{id}` is none of {known}{}", suggestion(id, ids())))
    };
    candidates.clone().find(|dialect| dialect.id() == id).map(Some).ok_or_else(unknown)
}

fn in_ending(file: &DialectFile) -> Result<(), Mistake> {
    let has_end = file.events.values().any(|event| event.ends && event.error.is_none());
    let message = "nothing ends a turn that succeeds, so a cut stream could not be told from a whole one; \
                   give `terminator`, or `ends = true` to the last event, or accept that with `ends_at_close = true`";
    require(has_end || file.terminator.is_some() || file.ends_at_close, &["events"], message)?;
    let has_finish = file.terminator.is_some() && file.events.values().any(|event| event.finish.is_some());
    require(
        !file.needs_finish || has_finish,
        &["needs_finish"],
        "this needs a `terminator`, and an event with `finish`",
    )?;
    let message = "the terminator ends the stream, so the close does not; leave one of them out";
    require(!file.ends_at_close || file.terminator.is_none(), &["ends_at_close"], message)
}

fn in_extension(file: &DialectFile) -> Result<(), Mistake> {
    let message = "the dialect that this one extends decides this; leave it out";
    require(file.terminator.is_none(), &["terminator"], message)?;
    require(file.wire.is_none(), &["wire"], message)?;
    require(!file.ends_at_close, &["ends_at_close"], message)?;
    require(!file.needs_finish, &["needs_finish"], message)?;
    require(file.envelope.is_none(), &["envelope"], message)?;
    for (kind, event) in &file.events {
        let keys = [
            ("first", event.first),
            ("ends", event.ends),
            ("text_so_far", event.text_so_far.is_some()),
            ("full_text", event.full_text.is_some()),
            ("fallback_text", event.fallback_text.is_some()),
            ("block", event.block.is_some()),
            ("pause", event.pause.is_some()),
            ("call", event.call.as_ref().is_some_and(|call| call.input.is_none())),
        ];
        keys.iter().try_for_each(|(key, is_set)| require(!is_set, &["events", kind, key], message))?;
    }
    Ok(())
}

/// One event of a file.
struct Place<'a> {
    file: &'a DialectFile,
    kind: &'a str,
    event: &'a EventFormat,
}

impl Place<'_> {
    fn require(&self, holds: bool, key: &str, message: &str) -> Result<(), Mistake> {
        require(holds, &["events", self.kind, key], message)
    }

    fn file_has(&self, wanted: impl Fn(&EventFormat) -> bool) -> bool {
        self.file.events.values().any(wanted)
    }

    fn in_data(&self) -> Result<(), Mistake> {
        let Self { file, kind, event } = *self;
        let is_name = |name: &str| !name.is_empty() && !name.contains(char::is_control);
        self.require(is_name(kind) && event.name.as_deref().is_none_or(is_name), "name", "a name is one line of text")?;
        let members = members::of(event);
        let is_json = matches!(event.data, None | Some(DataFormat::Json));
        if file.wire == Some(WireName::Ndjson) {
            self.require(is_json, "data", "each line of NDJSON is JSON")?;
            let is_told = file.tag.is_some() || event.when.is_some() || kind == crate::wire::sse::DEFAULT_NAME;
            self.require(is_told, "when", "a line has no name to tell its kind; give `tag`, or `when` to each event")?;
        }
        if file.wire == Some(WireName::Prefixed) {
            let prefix = event.name.as_deref().unwrap_or(kind);
            let is_prefix = prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
            self.require(is_prefix, "name", "a prefix has letters, digits, `-`, `_` and `.`, and no colon")?;
            self.require(is_json, "data", "what follows a prefix is JSON")?;
        }
        self.require(is_json || event.when.is_none(), "when", "only JSON has members")?;
        let has_parts = members.iter().any(|member| !member.pointer.is_whole());
        self.require(is_json || !has_parts, "data", "only JSON has members; point at the whole data with `\"\"`")?;
        let is_read = !members.is_empty() || event.schema.is_some();
        self.require(
            event.data != Some(DataFormat::None) || !is_read,
            "data",
            "an event with no data has nothing to read",
        )?;
        let is_listed = |optional: &Pointer| members.iter().any(|member| member.pointer == *optional);
        self.require(event.optional.iter().all(is_listed), "optional", "list only pointers that this event uses")?;

        let tag = file.tag.as_ref().filter(|_| is_json && event.when.is_none());
        let hides_tag = |prose: &Option<Pointer>| tag.zip(prose.as_ref()).is_some_and(|(tag, prose)| prose.holds(tag));
        let message = "text cannot be where the `tag` is; for data that is plain text, give `data = \"text\"`";
        self.require(!hides_tag(&event.text) && !hides_tag(&event.reasoning), "text", message)
    }

    fn in_blocks(&self) -> Result<(), Mistake> {
        let event = self.event;
        let is_edge = event.opens.is_some() || !event.closes.is_empty();
        let key = if event.opens.is_some() { "opens" } else { "closes" };
        self.require(event.block.is_some() || !is_edge, key, "give `block` too, the pointer to the block's id")?;
        self.require(event.opens != Some(BlockKind::Call), "opens", "a call is opened by its `name`; leave this out")?;
        let is_opened = |kind: &BlockKind| match kind {
            BlockKind::Call => self.file_has(|other| other.call.as_ref().is_some_and(|call| call.arguments.is_some())),
            prose => self.file_has(|other| other.opens == Some(*prose)),
        };
        let message = "no event `opens` such a block or, for a call, has its `arguments`";
        self.require(event.closes.iter().all(is_opened), "closes", message)
    }

    fn in_calls(&self) -> Result<(), Mistake> {
        let event = self.event;
        let has_id = |event: &EventFormat| event.call.as_ref().is_some_and(|call| call.id.is_some());
        self.require(event.pause.is_none() || has_id(event), "pause", "give `call` too, with the `id` of the call")?;
        let message = "a result names its call by id, and no event has a `call` with an `id`";
        self.require(event.result.is_none() || self.file_has(has_id), "result", message)?;
        let message = "a call is closed by its id, and no event has a `call` with an `id`";
        self.require(!event.closes.contains(&BlockKind::Call) || self.file_has(has_id), "closes", message)?;
        let Some(call) = &event.call else { return Ok(()) };
        let message = "give `input` for a JSON value or `arguments` for JSON text, and not both";
        self.require(call.input.is_none() || call.arguments.is_none(), "call", message)?;
        let announces = |other: &EventFormat| {
            other.pause.is_none() && other.call.as_ref().is_some_and(|call| call.name.is_some() && call.input.is_none())
        };
        let goes_on =
            call.arguments.is_some() || (call.id.is_some() && (call.input.is_some() || event.pause.is_some()));
        let message = "give the call a `name`, here or in an event that starts it";
        self.require(call.name.is_some() || (goes_on && self.file_has(announces)), "call", message)
    }
}
