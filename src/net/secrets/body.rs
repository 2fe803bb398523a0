//! The credentials in a request's body, and in text of no known form.
//!
//! Most of a body is the conversation and the tools' schemas, which talk of keys and tokens without holding any.

use serde_json::{Map, Value};

use super::recognise::{
    Recogniser, decoded, is_description, is_name, is_plain_word, is_random, parts, without_scheme, words,
};
use crate::json::extent::Extent;

/// The members that hold a conversation.
const CONVERSATION: &[&str] = &[
    "chat_history",
    "contents",
    "history",
    "input",
    "instructions",
    "message",
    "messages",
    "prompt",
    "query",
    "system",
    "systemInstruction",
    "system_instruction",
];
/// These words also name much that is no credential, such as a key to press or a model's token.
const WEAK_WORDS: &[&str] = &["assertion", "cookie", "key", "keys", "pass", "pat", "sig", "signature", "token"];
/// Beside one of these, they do name one.
const STRONG_WORDS: &[&str] = &["access", "api", "private", "refresh", "security", "session", "subscription"];
/// A body with more values is searched as text, because its tree would be many times its size.
const MOST_VALUES: usize = 500_000;
const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Settings,
    /// What a person, a model or a tool said, where a name alone proves less.
    Conversation,
}

impl Recogniser {
    /// Searches a body of JSON, a form, or anything else as text.
    pub(super) fn in_body(&self, body: &str) -> Vec<String> {
        if Extent::of(body.as_bytes()).values <= MOST_VALUES
            && let Ok(json) = serde_json::from_str(body)
        {
            return self.in_json(&json);
        }
        if !body.trim().contains(char::is_whitespace) && !body.starts_with(['{', '[']) {
            return self.in_form(body.trim());
        }
        [self.in_multipart(body), self.in_text(body, Scope::Settings)].concat()
    }

    /// Searches a request's body, or its template, in which a placeholder is no credential.
    pub(crate) fn in_json(&self, json: &Value) -> Vec<String> {
        self.in_member("", json, Scope::Settings)
    }

    pub(super) fn in_form(&self, form: &str) -> Vec<String> {
        let mut found = Vec::new();
        for (name, value) in form.split('&').filter_map(|pair| pair.split_once('=')) {
            let (name, text) = (decoded(name), decoded(&value.replace('+', " ")));
            if self.is_credential(&name) {
                found.extend([value.to_owned(), decoded(value), text]);
            } else {
                found.extend(self.in_text(&text, Scope::Conversation));
            }
        }
        found
    }

    fn in_multipart(&self, body: &str) -> Vec<String> {
        let field = |part: &str| {
            let (name, rest) = part.split_once("\"\r\n\r\n")?;
            Some(rest.lines().next().filter(|_| is_name(name) && self.is_credential(name))?.to_owned())
        };
        body.split("form-data; name=\"").skip(1).filter_map(field).collect()
    }

    fn in_member(&self, name: &str, value: &Value, scope: Scope) -> Vec<String> {
        let scope = if CONVERSATION.contains(&name) { Scope::Conversation } else { scope };
        match value {
            Value::String(text) if scope == Scope::Settings && text.contains("{{") => Vec::new(),
            Value::String(text) if self.is_credential_member(name, text, scope) => parts(text),
            Value::String(text) => self.in_text(text, Scope::Conversation),
            Value::Array(items) => items.iter().flat_map(|item| self.in_member(name, item, scope)).collect(),
            Value::Object(members) if is_schema(members) => Vec::new(),
            Value::Object(members) => {
                // What is inside `auth` or `credentials` is a credential under any name.
                let inherits = scope == Scope::Settings && self.is_surely_credential(name);
                let search = |(inner, member): (&String, &Value)| match member.as_str() {
                    Some(text) if name.ends_with("headers") && !text.contains("{{") => self.in_header(inner, text),
                    Some(text) if inherits && !is_description(inner) && !is_plain_word(text) => {
                        self.in_member(name, member, scope)
                    }
                    _ => self.in_member(inner, member, scope),
                };
                members.iter().flat_map(search).collect()
            }
            _ => Vec::new(),
        }
    }

    fn is_credential_member(&self, name: &str, value: &str, scope: Scope) -> bool {
        // Such as `<|im_end|>` or `<your key>`.
        let is_one_word = !without_scheme(value).contains(char::is_whitespace) && !value.starts_with('<');
        match scope {
            Scope::Settings => self.is_surely_credential(name) || (is_one_word && self.holds_credential(name, value)),
            Scope::Conversation => is_one_word && (self.is_surely_credential(name) || self.is_random_key(name, value)),
        }
    }

    /// Whether a name could hardly be that of anything else.
    fn is_surely_credential(&self, name: &str) -> bool {
        let is_strong = |word: &String| {
            STRONG_WORDS.contains(&word.as_str()) || (!WEAK_WORDS.contains(&word.as_str()) && self.is_credential(word))
        };
        self.is_named(name) || (self.is_credential(name) && words(name).iter().any(is_strong))
    }

    /// A signature in a conversation is that of the model's reasoning, which the stream must keep.
    fn is_random_key(&self, name: &str, value: &str) -> bool {
        is_random(value) && self.is_credential(name) && !words(name).iter().any(|word| word == "signature")
    }

    /// Searches prose, code or a piece of JSON for `name: value`, `name=value`, `Bearer value` and links.
    pub(super) fn in_text(&self, text: &str, scope: Scope) -> Vec<String> {
        let mut found = Vec::new();
        let mut searched = 0;
        for separator in memchr::memchr2_iter(b':', b'=', text.as_bytes()) {
            let name = last_name(&text[..separator]);
            if separator < searched || !self.is_credential(name) {
                continue;
            }
            let value = Assigned::at_start_of(&text[separator + 1..]);
            searched = separator + value.text.len();
            let is_telling = value.is_token() || (scope == Scope::Settings && value.is_quoted);
            if (is_telling && self.is_surely_credential(name)) || self.is_random_key(name, value.text) {
                found.push(value.text.to_owned());
            }
        }
        let bearers = text.split("Bearer ").skip(1).map(Assigned::at_start_of);
        found.extend(bearers.filter(Assigned::is_token).map(|value| value.text.to_owned()));
        if text.contains("://") {
            let links = text.split(|c: char| c.is_whitespace() || "\"'`<>()\\".contains(c));
            found.extend(links.filter(|word| word.contains("://")).flat_map(|link| self.in_link(link)));
        }
        found
    }

    /// Whether the word between these texts stands where a credential does, as in `Bearer …` or `key given: …`.
    pub(super) fn is_place_of_credential(&self, before: &str, after: &[u8]) -> bool {
        if before.ends_with(':') && after.starts_with(b"@") {
            return true;
        }
        let clause = before.rsplit([',', '{', '}', '\n']).next().unwrap_or_default();
        let clause = clause.rsplit("\\n").next().unwrap_or_default();
        let is_introduced = clause.trim_end_matches(QUOTES_AND_SPACE).ends_with([':', '=']);
        let names = clause.rsplit(|c: char| !is_name_character(c)).filter(|name| !name.is_empty());
        names.take(if is_introduced { 3 } else { 1 }).any(|name| self.is_credential(name))
    }
}

/// The backslash is that of JSON inside a JSON string.
const QUOTES_AND_SPACE: [char; 5] = ['"', '\'', '`', '\\', ' '];

/// What follows a name in a text.
struct Assigned<'a> {
    text: &'a str,
    is_quoted: bool,
}

impl<'a> Assigned<'a> {
    fn at_start_of(rest: &'a str) -> Self {
        let is_quoted = rest.trim_start_matches([' ', '\\']).starts_with(['"', '\'']);
        let rest = rest.trim_start_matches(QUOTES_AND_SPACE);
        let rest = ["Bearer ", "Basic ", "Token "].iter().find_map(|scheme| rest.strip_prefix(scheme)).unwrap_or(rest);
        let ends = |c: char| c.is_whitespace() || QUOTES_AND_SPACE.contains(&c) || ",;&<>()[]{}".contains(c);
        let (text, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        let is_code = text.starts_with('$') || after.starts_with(['(', '[']);
        let text = if is_code { "" } else { text.trim_end_matches('.') };
        Self { text, is_quoted: is_quoted && !after.starts_with(' ') }
    }

    /// Whether it is neither a word nor a variable's name, as far as can be told.
    fn is_token(&self) -> bool {
        self.text.len() >= 8 && self.text.contains(|c: char| c.is_ascii_digit())
    }
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
}

/// The name that `text` ends in, with or without quotes.
fn last_name(text: &str) -> &str {
    let end =
        text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_NAME))..].trim_end_matches(QUOTES_AND_SPACE);
    &end[end.trim_end_matches(is_name_character).len()..]
}

/// Whether an object is a JSON Schema, whose `properties` are named as the values that they describe.
fn is_schema(members: &Map<String, Value>) -> bool {
    let describes =
        |property: &Value| ["type", "anyOf", "$ref", "description"].iter().any(|key| property.get(key).is_some());
    let properties = members.get("properties").and_then(Value::as_object);
    properties.is_some_and(|properties| properties.values().any(describes))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const SECRET: &str = "tide-47-secret";

    #[test]
    fn a_body_gives_its_credentials_at_any_depth() {
        let arguments = json!({"password": SECRET}).to_string();
        let bodies = [
            json!({"extra_body": {"litellm": [{"api_key": SECRET}]}}).to_string(),
            json!({"tools": [{"type": "mcp", "headers": {"Authorization": format!("Bearer {SECRET}")}}]}).to_string(),
            json!({"mcp_servers": [{"url": format!("https://a.example/mcp?token={SECRET}")}]}).to_string(),
            json!({"messages": [{"tool_calls": [{"function": {"arguments": arguments}}]}]}).to_string(),
            json!({"messages": [{"content": format!("Why does DB_PASSWORD={SECRET} fail?")}]}).to_string(),
            json!({"input": {"question": "Why?", "openai_api_key": SECRET}}).to_string(),
            format!(r#"{{"model": "m", "client_secret": "{SECRET}", "messages": [{{"#),
            "prompt=a+b&api%5Fkey=tide%2D47-secret".to_owned(),
            format!("--a\r\nContent-Disposition: form-data; name=\"token\"\r\n\r\n{SECRET}\r\n--a--"),
        ];
        for body in bodies {
            let found = Recogniser::default().in_body(&body);
            assert!(found.iter().any(|found| found == SECRET), "{body}: {found:?}");
        }
    }

    #[test]
    fn a_conversation_and_a_schema_give_none() {
        let property = json!({"type": "string", "description": "The Weather-Service key", "enum": ["Primary-1"]});
        let body = json!({
            "max_tokens": 100, "stop_token": "<|im_end|>", "metadata": {"key_points": ["Revenue grew in Q3-2024"]},
            "tools": [{"input_schema": {"type": "object", "properties": {"api_key": property}, "required": ["api_key"]}}],
            "messages": [
                {"content": "The password: forgotten. Try token = base64.b64encode(x) or api_key=$OPENAI_KEY_2."},
                {"content": [{"type": "thinking", "signature": "EqQBCgIYAhIM1gbcDa9GJwZA2b3h"}]},
                {"content": [{"type": "tool_use", "input": {"key": "Control+Enter", "token": "Tromsø-17"}}]},
            ],
        });
        assert_eq!(Recogniser::default().in_body(&body.to_string()), [""; 0]);
    }
}
