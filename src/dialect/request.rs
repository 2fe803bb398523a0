//! What a model's dialect declares of its requests, and what their wire types share.

use enumset::EnumSet;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::schema::drop_formats;
use super::{Quirk, embedded};
use crate::draft::Draft;
use crate::model::Transcript;
use crate::model::request::rules::SIGNATURE_CHANGED;
use crate::model::request::{Part, Refusal, Request, RequestError, ResultPlace, Setting, ShapeError, Tool, ToolChoice};

/// Both ends of a model's API, beyond its stream.
pub(crate) struct ModelApi {
    pub(crate) schema: fn() -> Option<Value>,
    pub(crate) carries: EnumSet<Setting>,
    /// Writes a request's body, without what the dialect does not carry.
    pub(crate) write: fn(&Request) -> Value,
    /// Reads a request's body. It is refused only for a shape that its vendor is known to refuse.
    pub(crate) read: fn(&Value) -> Result<Request, ShapeError>,
    /// What the vendor refuses in a body, beyond its shape.
    pub(crate) vet: fn(&Value) -> Vec<RequestError>,
    /// What it refuses in one of its own turns that comes back.
    pub(crate) vet_step: fn(&PastStep<'_>) -> Option<RequestError>,
    /// The members that the vendor takes, where its imitators take others too. Any other gets a warning.
    pub(crate) portable: Option<Members>,
    pub(crate) sources: Sources,
    pub(crate) results: ResultPlace,
    pub(crate) replay: ReasoningReplay,
    /// Whether its vendor takes two signatures for the same.
    pub(crate) same_signature: fn(&str, &str) -> bool,
    /// Whether these assistant messages can go back only if they were asked for with a signature.
    pub(crate) lacks_signature: fn(&[Value]) -> bool,
    pub(crate) schemas: SchemaSupport,
    /// The code of the error for a request that it refuses.
    pub(crate) invalid_code: &'static str,
    /// Its vendor's words when a prompt does not fit the context. `None` if it has none that clients know.
    pub(crate) overflow_message: Option<&'static str>,
    /// The list of a request's functions, as a JSON pointer.
    pub(crate) tools_at: &'static str,
    /// What a client adds to the conversation for a stream of these events, with the members that it does not know.
    pub(crate) assistant_messages: fn(&[Value]) -> Vec<Value>,
    /// The same for a non-streamed body.
    pub(crate) non_streamed_messages: fn(&Value) -> Vec<Value>,
    /// Makes the schema of a non-streamed body from that of the events.
    pub(crate) non_streamed_schema: fn(Value) -> Value,
    pub(crate) write_non_streamed: fn(&Transcript) -> Value,
    /// Gives a stream a quirk. `None`, and no change, if the dialect or the stream has no place for it.
    pub(crate) quirk: fn(Quirk, &mut Draft) -> Option<()>,
    /// Signs a turn whose vendor does so on a call or an item. Where it signs blocks, the scenario has the signature.
    pub(crate) sign: fn(&mut Draft, &str) -> Option<()>,
    /// Gives each call of this tool in a stream the form that the tool's kind and namespace have.
    pub(crate) shape_calls: fn(&mut Draft, &Tool) -> Option<()>,
    /// `None` if its vendor keeps no turns.
    pub(crate) storage: Option<Storage>,
}

/// How a vendor keeps turns, so that a later request need only refer to them.
pub(crate) struct Storage {
    /// What it keeps of a whole request and the events of its response.
    pub(crate) keep: fn(&Value, &[Value]) -> Option<StoredTurn>,
    /// The body with all that it refers to in place. The error is for what is not among the turns.
    pub(crate) recall: fn(&Value, &[&StoredTurn]) -> Result<Value, RequestError>,
}

pub(crate) struct StoredTurn {
    pub(crate) id: String,
    /// The conversation up to its end, as the items of a request.
    pub(crate) history: Vec<Value>,
    /// The members of its request that hold for the turns after it too.
    pub(crate) lasting: serde_json::Map<String, Value>,
    /// The request forbade storing it, so it is kept only for as long as its WebSocket, if it came on one.
    pub(crate) is_transient: bool,
}

/// The sources of the refusals that every dialect has.
pub(crate) struct Sources {
    /// What defines its requests.
    pub(crate) shape: &'static str,
    /// What shows that each call needs its result, and where.
    pub(crate) results: &'static str,
}

impl Sources {
    /// For a vendor that does not check results.
    pub(super) const fn of_shape(shape: &'static str) -> Self {
        Self { shape, results: shape }
    }
}

/// How much of JSON Schema a vendor reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SchemaSupport {
    Whole,
    /// It has a subset of its own, so a gateway that translates may have to leave keywords out.
    Subset,
    /// In a tool's schema it ignores all but the core keywords, so no other can be lost.
    CoreInTools,
}

/// What a vendor wants back of the reasoning that led to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReasoningReplay {
    /// The reasoning itself.
    Text,
    /// The reasoning and its signature, first in the turn, for as long as reasoning is asked for.
    SignedBlock,
    /// Its signature, on the first call.
    SignatureOnCall,
    /// The signature of the thought before the calls, which may have no text.
    SignedThought,
    /// Nothing, but a signature that does come must be its own.
    Optional,
}

/// A turn of the model's that had calls, as a later request sends it back.
pub(crate) struct PastStep<'a> {
    pub(crate) request: &'a Request,
    pub(crate) parts: Vec<&'a Part>,
    /// Where its first call is in the body.
    pub(crate) pointer: String,
    /// What the model had answered.
    pub(crate) answer: &'a Transcript,
}

impl PastStep<'_> {
    pub(super) fn is_signed(&self) -> bool {
        !self.answer.signatures.is_empty()
    }

    pub(super) fn signatures(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| part.signature())
    }

    /// The error of a signature that is not the model's own.
    pub(super) fn foreign_signature(&self, source: &'static str) -> Option<RequestError> {
        self.unaccepted_signature(source, |given, own| given == own)
    }

    /// The same for a vendor that `accepts` more than the very text that it gave.
    pub(super) fn unaccepted_signature(
        &self,
        source: &'static str,
        accepts: fn(given: &str, own: &str) -> bool,
    ) -> Option<RequestError> {
        let is_known = |given| self.answer.signatures.iter().any(|own| accepts(given, own));
        let is_foreign = self.is_signed() && !self.signatures().all(is_known);
        let message = "a signature is not the one that the model gave";
        is_foreign.then(|| RequestError::new(&SIGNATURE_CHANGED, &self.pointer, message, source))
    }
}

/// All the members that a vendor takes at the top of a request.
pub(crate) struct Members {
    /// With spaces between them.
    pub(crate) names: &'static str,
    /// What shows that it refuses any other.
    pub(crate) source: &'static str,
}

impl Members {
    /// The first few members of `body` that are not among them.
    pub(crate) fn unknown_in<'a>(&self, body: &'a Value) -> Vec<&'a str> {
        const MOST_NAMED: usize = 16;
        let given = body.as_object().into_iter().flat_map(|members| members.keys().map(String::as_str));
        given.filter(|name| !self.names.split(' ').any(|known| known == *name)).take(MOST_NAMED).collect()
    }
}

/// The JSON pointer to a member of the body.
pub(crate) fn member_pointer(name: &str) -> String {
    format!("/{}", name.replace('~', "~0").replace('/', "~1"))
}

impl ModelApi {
    /// The first thing in `request` that it cannot say.
    pub(crate) fn lacks(&self, request: &Request) -> Option<Setting> {
        (request.needs() - self.carries).iter().next()
    }

    /// The body for `request`, if it can say all of it.
    pub(crate) fn body(&self, request: &Request) -> Option<Value> {
        self.lacks(request).is_none().then(|| (self.write)(request))
    }
}

/// The schema of what `T` can be read from, unless this build [embeds](embedded) it.
pub(super) fn schema_of<T: JsonSchema>() -> Option<Value> {
    embedded::generated(|| {
        let generator = SchemaSettings::draft2020_12().with_transform(drop_formats).into_generator();
        super::definitions::named(generator.into_root_schema_for::<T>().to_value(), "Request")
    })
}

/// Reads a body whose members are all optional. An error names the member, and those in `choosing` choose the tool.
pub(super) fn parse<T: DeserializeOwned>(body: &Value, choosing: &[&str]) -> Result<T, ShapeError> {
    let members = body.as_object().ok_or_else(|| ShapeError::malformed("", "the body is not a JSON object"))?;
    T::deserialize(body).map_err(|error| {
        let is_wrong = |(name, value): &(&String, &Value)| T::deserialize(&json!({*name: value})).is_err();
        match members.iter().find(is_wrong) {
            Some((name, _)) if choosing.contains(&name.as_str()) => {
                ShapeError::wrong_choice(format!("/{name}"), format!("`{name}` has a form that this API does not have"))
            }
            Some((name, _)) => ShapeError::malformed(format!("/{name}"), format!("`{name}` is invalid: {error}")),
            None => ShapeError::malformed("", error.to_string()),
        }
    })
}

/// `name` is a member of the body or, as in `tools[].name`, of the items of a list in it.
pub(super) fn required<T>(member: Option<T>, name: &str) -> Result<T, ShapeError> {
    let outermost = name.split_once('[').map_or(name, |(list, _)| list);
    member.ok_or_else(|| ShapeError::malformed(format!("/{outermost}"), format!("`{name}` is required")))
}

/// A value in a request's body, and where it is.
pub(super) struct Placed<'a> {
    pub(super) pointer: String,
    pub(super) value: &'a Value,
}

impl<'a> Placed<'a> {
    pub(super) fn root(body: &'a Value) -> Self {
        Self { pointer: String::new(), value: body }
    }

    /// The items of the list at `inner`, which is a pointer into this value.
    pub(super) fn items(&self, inner: &str) -> Vec<Self> {
        let items = self.value.pointer(inner).and_then(Value::as_array).into_iter().flatten().enumerate();
        items.map(|(index, value)| Self { pointer: format!("{}{inner}/{index}", self.pointer), value }).collect()
    }

    /// The error, if `fault` finds one in the value.
    pub(super) fn vet(&self, fault: impl Fn(&Value) -> Option<Refusal>) -> Option<RequestError> {
        fault(self.value).map(|refusal| refusal.at(&self.pointer))
    }
}

/// `None` for an empty list, which an SDK leaves out.
pub(super) fn unless_empty<T>(items: impl IntoIterator<Item = T>) -> Option<Vec<T>> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty())
}

/// A list, or a string that stands for a list of one text.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(super) enum TextOr<T> {
    Text(String),
    List(Vec<T>),
}

impl<T> TextOr<T> {
    pub(super) fn into_list(self, text: impl FnOnce(String) -> T) -> Vec<T> {
        match self {
            Self::Text(only) => vec![text(only)],
            Self::List(items) => items,
        }
    }
}

// A derived one would say only that no variant matches, and not what is wrong inside the list.
impl<'de, T: DeserializeOwned> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self::Text(text)),
            list => serde_json::from_value(list).map(Self::List).map_err(D::Error::custom),
        }
    }
}

/// Makes the schema of a union say what its `#[serde(other)]` variant means: any other `type` passes.
pub(super) fn with_other_types(schema: &mut Schema) {
    if let Some(variants) = schema.get_mut("oneOf").and_then(Value::as_array_mut) {
        variants.retain(|variant| variant["properties"]["type"]["const"] != "other");
    }
    super::schema::open(schema);
}

// The words of `tool_choice` in both of OpenAI's APIs. A doc comment would become part of their schemas.
#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    None,
    Auto,
    Required,
}

impl From<Mode> for ToolChoice {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::None => Self::None,
            Mode::Auto => Self::Auto,
            Mode::Required => Self::Required,
        }
    }
}
