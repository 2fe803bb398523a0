//! The file, as it is written.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::{OneOrMany, serde_as};

use super::condition::Condition;
use super::pointer::Pointer;
use crate::model::PauseKind;

/// A dialect of your own, in TOML. A pointer is a JSON pointer into an event's data, and `""` is the whole of it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DialectFile {
    /// 1.
    #[schemars(range(min = 1, max = 1))]
    #[expect(dead_code, reason = "it is checked before the rest is read")]
    format_version: u32,
    /// What reports, rules and adapters call it: letters, digits, `-` and `_`.
    pub(super) id: String,
    /// How the body is divided into events. The default is `sse`.
    pub(super) wire: Option<WireName>,
    /// A built-in dialect, which reads every event that is not listed here, and gives the ending and the request.
    pub(super) extends: Option<String>,
    /// Where an event says its kind. Without it, or in an event that lacks it, the SSE name does.
    pub(super) tag: Option<Pointer>,
    /// The data that ends the stream, such as `[DONE]`. Without one, some event `ends`.
    pub(super) terminator: Option<String>,
    /// Only the close of the body ends a turn. A stream that is cut between two events then cannot be seen to be.
    #[serde(default)]
    pub(super) ends_at_close: bool,
    /// Before the terminator, some event must give a `finish`. Otherwise a turn without one ends normally.
    #[serde(default)]
    pub(super) needs_finish: bool,
    /// What every event has around its own members.
    pub(super) envelope: Option<EnvelopeFormat>,
    /// How to ask for a stream.
    #[serde(default)]
    pub(super) request: RequestFormat,
    /// The dialect's own words for why an answer ended, in place of the usual ones.
    pub(super) finish: Option<FinishWords>,
    /// What each kind of event says. An event with no name is a `message`, and one that is not listed passes.
    #[serde(default)]
    pub(super) events: BTreeMap<String, EventFormat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum WireName {
    /// Server-Sent Events.
    Sse,
    /// One JSON value on each line.
    Ndjson,
    /// The same, after a prefix and a colon, as in `0:"Hello"`. The prefix is the event's name.
    Prefixed,
}

/// What every event has around its own members.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EnvelopeFormat {
    /// Where the body of the request has its id, and where each event must repeat it.
    pub(super) id: Option<Pointer>,
    /// Members that every generated event gets.
    #[serde(default)]
    pub(super) example: serde_json::Map<String, Value>,
}

/// How to ask for a stream.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RequestFormat {
    /// The default is POST. With GET, the members of the body go in the query.
    pub(super) method: Option<String>,
    /// What to add to a URL that does not end in it.
    pub(super) path: Option<String>,
    /// The body, as JSON text or a table, with `{{prompt}}`, `{{id}}` and `{{model}}` in its strings.
    pub(super) body: Option<Value>,
    /// Headers that every request needs. A credential goes in `--header` instead.
    #[serde(default)]
    pub(super) headers: BTreeMap<String, String>,
    /// Send the members of the body as a form, and not as JSON.
    #[serde(default)]
    pub(super) form: bool,
    /// The server finishes a turn whose client has left, by design.
    #[serde(default)]
    pub(super) outlives_client: bool,
}

/// A word or a list of words for each way that an answer ends.
#[serde_as]
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FinishWords {
    /// The model was done.
    #[serde_as(as = "OneOrMany<_>")]
    pub(super) stop: Vec<String>,
    /// The token limit cut it off.
    #[serde_as(as = "OneOrMany<_>")]
    pub(super) length: Vec<String>,
    /// It waits for the results of its calls.
    #[serde_as(as = "OneOrMany<_>")]
    pub(super) tool_calls: Vec<String>,
    /// A filter stopped it.
    #[serde_as(as = "OneOrMany<_>")]
    pub(super) filtered: Vec<String>,
    /// It waits for a person or for the client.
    #[serde_as(as = "OneOrMany<_>")]
    pub(super) paused: Vec<String>,
    /// It failed.
    #[serde_as(as = "OneOrMany<_>")]
    pub(super) error: Vec<String>,
}

/// What one kind of event says.
#[serde_as]
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct EventFormat {
    /// What shows an event to be of this kind, in place of its tag. A pointer: that member is there, and not null or
    /// false; `""` counts only as its text or reasoning. Or a table of pointers, each with a value, a list of values,
    /// or `{ not = … }` with either.
    pub(super) when: Option<Condition>,
    /// The SSE name that generated events get, where `tag` or `when` tells the kind. Beside a table as `when`, an event
    /// must have it too.
    pub(super) name: Option<String>,
    /// What its data is. The default is JSON or, if nothing in it is read, anything.
    pub(super) data: Option<DataFormat>,
    /// It comes once, before any content.
    pub(super) first: bool,
    /// The id of the conversation.
    pub(super) conversation: Option<Pointer>,
    /// A piece of the answer. In a pointer to text, a step `*` stands for each item of a list.
    pub(super) text: Option<Pointer>,
    /// The answer so far, where each event repeats it and adds more.
    pub(super) text_so_far: Option<Pointer>,
    /// The whole answer again, which must agree with the pieces. If none came, it is the answer.
    pub(super) full_text: Option<Pointer>,
    /// The answer, unless another event has given one.
    pub(super) fallback_text: Option<Pointer>,
    /// A piece of the reasoning.
    pub(super) reasoning: Option<Pointer>,
    /// The id of the block or message that it opens, adds to or closes.
    pub(super) block: Option<Pointer>,
    /// It opens a block of this kind.
    pub(super) opens: Option<BlockKind>,
    /// It closes a block of this kind, or of any of these kinds.
    #[serde_as(as = "OneOrMany<_>")]
    pub(super) closes: Vec<BlockKind>,
    /// A tool call, its start, or a fragment of its arguments.
    pub(super) call: Option<CallFormat>,
    /// The turn waits on its call.
    pub(super) pause: Option<PauseKind>,
    /// The result of a call.
    pub(super) result: Option<ResultFormat>,
    /// The tokens spent so far.
    pub(super) usage: Option<UsageFormat>,
    /// The turn has failed. `{}` if the event says no more.
    pub(super) error: Option<ErrorFormat>,
    /// The word for why the answer ended.
    pub(super) finish: Option<Pointer>,
    /// It ends the turn. Only the terminator, if there is one, may follow.
    pub(super) ends: bool,
    /// It ends the turn if the body closes after it. If more comes, the turn goes on.
    pub(super) may_end: bool,
    /// It may also come after the turn has ended, and is then not read.
    pub(super) after_end: bool,
    /// Those of its pointers whose members may be absent or null.
    pub(super) optional: Vec<Pointer>,
    /// A JSON Schema that its data must fit, or the path of one from this file. Nothing is fetched.
    pub(super) schema: Option<Value>,
    /// Its data, as JSON text or a table, for generated events to start from. An event that says nothing of the turn
    /// and has one is in every generated stream.
    pub(super) example: Option<Value>,
}

impl EventFormat {
    /// The pointers at which it has some or all of the answer.
    pub(super) fn answer_pointers(&self) -> impl Iterator<Item = &Pointer> {
        [&self.text, &self.text_so_far, &self.full_text, &self.fallback_text].into_iter().flatten()
    }

    /// The pointer at which it goes on with the answer.
    pub(super) fn growing_text(&self) -> Option<&Pointer> {
        self.text.as_ref().or(self.text_so_far.as_ref())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum DataFormat {
    Json,
    Text,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum BlockKind {
    Text,
    Reasoning,
    Call,
}

/// Where an event has the parts of a tool call.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table of pointers")]
pub(super) struct CallFormat {
    /// Its id. Without one, a fragment belongs to the latest call.
    pub(super) id: Option<Pointer>,
    /// A number that its fragments have in place of its id.
    pub(super) index: Option<Pointer>,
    /// The tool's name, which starts the call.
    pub(super) name: Option<Pointer>,
    /// Its whole input, as a JSON value.
    pub(super) input: Option<Pointer>,
    /// Its input as JSON text, or a fragment of that.
    pub(super) arguments: Option<Pointer>,
}

/// Where an event has the result of a call.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table of pointers")]
pub(super) struct ResultFormat {
    /// The id of the call.
    pub(super) id: Pointer,
    /// What the tool gave.
    pub(super) output: Option<Pointer>,
    /// A boolean that says that the tool failed.
    pub(super) is_error: Option<Pointer>,
    /// An event of this kind always says that the tool failed.
    #[serde(default)]
    pub(super) failed: bool,
    /// A failed result may have no call before it, because the server does not show a call that it refuses.
    #[serde(default)]
    pub(super) may_lack_call: bool,
}

/// Where an event has the counts of tokens.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table of pointers")]
pub(super) struct UsageFormat {
    /// Those that the model read.
    pub(super) input: Pointer,
    /// Those that it wrote.
    pub(super) output: Pointer,
}

/// Where an event has an error.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table of pointers")]
pub(super) struct ErrorFormat {
    /// Its code, as a string or a number.
    pub(super) code: Option<Pointer>,
    /// Its words.
    pub(super) message: Option<Pointer>,
}
