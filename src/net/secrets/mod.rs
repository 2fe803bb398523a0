//! The credentials that a run has come to know, and keeping them out of what it writes.
//!
//! Streams are judged as they came. Only what is shown or saved is masked, byte for byte, so offsets still hold.

mod index;
mod recognise;
mod report;

use std::ops::Range;
use std::sync::{RwLock, RwLockReadGuard};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::capture::Request;
use crate::wire::eventstream;
use index::{Index, SHORTEST};
pub(crate) use recognise::{Recogniser, without_scheme};

/// The fewest bytes of a secret that are masked at a cut. Fewer would match ordinary text, and tell nothing.
const AT_A_CUT: usize = 3;
/// The same where a cut may be anywhere, as in a message that quotes the start of a value.
const ANYWHERE: usize = 12;
/// What stands where a snippet was cut.
const ELLIPSIS: &str = "…";
/// What a URL cannot hold as it is.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Any thread may add to them, at any time.
#[derive(Default)]
pub(crate) struct Secrets {
    pub(crate) recogniser: Recogniser,
    index: RwLock<Index>,
}

impl Secrets {
    /// Starts with the credentials in the environment, which every child process can see and print.
    pub(crate) fn new(recogniser: Recogniser) -> Self {
        let secrets = Self { recogniser, index: RwLock::default() };
        for (name, value) in std::env::vars_os() {
            secrets.add(secrets.recogniser.in_environment(&name.to_string_lossy(), &value.to_string_lossy()));
        }
        secrets
    }

    /// Adds each of `credentials`, as it is and as JSON and a URL would spell it.
    pub(crate) fn add(&self, credentials: impl IntoIterator<Item = String>) {
        for credential in credentials.into_iter().filter(|credential| credential.len() >= SHORTEST) {
            let in_json = escaped(&credential);
            let mut index = self.index.write().expect("no holder panics");
            index.insert(in_json.replace('/', "\\/").as_bytes());
            index.insert(in_json.as_bytes());
            index.insert(utf8_percent_encode(&credential, RESERVED).to_string().as_bytes());
            index.insert(credential.as_bytes());
        }
    }

    pub(crate) fn add_header(&self, name: &str, value: &str) {
        self.add(self.recogniser.in_header(name, value));
    }

    pub(crate) fn add_url(&self, url: &reqwest::Url) {
        self.add(self.recogniser.in_url(url));
    }

    /// Adds those of a command line, or of a URL by itself.
    pub(crate) fn add_line(&self, line: &str) {
        let words = shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect());
        self.add(self.recogniser.in_command(&words));
    }

    /// Adds those of a request that was recorded.
    pub(crate) fn add_request(&self, request: &Request) {
        request.headers.iter().for_each(|(name, value)| self.add_header(name, value));
        request.url.iter().chain(&request.lines).for_each(|line| self.add_line(line));
        request.body.iter().for_each(|body| self.add_body(body));
    }

    /// Adds those of a request's body. Deeper members are the conversation, which holds no setting.
    pub(crate) fn add_body(&self, body: &[u8]) {
        if let Ok(Value::Object(mut members)) = serde_json::from_slice(body) {
            members.retain(|_, member| member.is_string());
            self.add(self.recogniser.in_json(&members.into()));
        }
    }

    fn index(&self) -> RwLockReadGuard<'_, Index> {
        self.index.read().expect("no holder panics")
    }

    pub(crate) fn masked(&self, text: &str) -> String {
        overwrite_text(text, self.index().find(text.as_bytes()))
    }

    /// Masks a text that may quote just the start of a secret.
    pub(crate) fn masked_message(&self, message: &str) -> String {
        overwrite_text(message, self.index().find_starts(message.as_bytes(), ANYWHERE))
    }

    /// Masks a part of a longer text. It may end inside a secret and, after an ellipsis, begin inside one.
    fn masked_excerpt(&self, excerpt: &str) -> String {
        let index = self.index();
        let uncut = excerpt.strip_suffix(ELLIPSIS).unwrap_or(excerpt);
        let mut places = index.find(uncut.as_bytes());
        let at_end = index.begun_at_end(uncut.as_bytes());
        if at_end >= AT_A_CUT {
            places.push(uncut.len() - at_end..uncut.len());
        }
        if let Some(rest) = uncut.strip_prefix(ELLIPSIS) {
            let at_start = index.continued_at_start(rest.as_bytes());
            if at_start >= AT_A_CUT {
                places.push(ELLIPSIS.len()..ELLIPSIS.len() + at_start);
            }
        }
        overwrite_text(excerpt, places)
    }

    /// Masks a body. `deltas` are those of its text, over which a model may have spelled a secret out.
    pub(crate) fn masked_stream(&self, body: &[u8], deltas: &[String]) -> Vec<u8> {
        let mut masked = body.to_vec();
        let places = self.index().find(body);
        for place in places {
            // A secret of digits may also stand as a JSON number, which must stay one.
            let filler = if body[place.clone()].iter().all(u8::is_ascii_digit) { b'9' } else { b'*' };
            masked[place].fill(filler);
        }
        if self.is_spelled_out(deltas) {
            overwrite_deltas(body, &mut masked, deltas, &self.masked_deltas(deltas));
        }
        eventstream::reseal(body, &mut masked);
        masked
    }

    /// Masks what the deltas say together, and keeps them apart.
    fn masked_deltas(&self, deltas: &[String]) -> Vec<String> {
        let joined = self.masked(&deltas.concat());
        let mut rest = joined.as_str();
        let mut masked = Vec::new();
        for delta in deltas {
            let (own, after) = rest.split_at(delta.len());
            masked.push(own.to_owned());
            rest = after;
        }
        masked
    }

    /// Whether a secret spans several of the deltas.
    fn is_spelled_out(&self, deltas: &[String]) -> bool {
        self.masked(&deltas.concat()) != deltas.iter().map(|delta| self.masked(delta)).collect::<String>()
    }
}

/// `text` as it stands between the quotes of a JSON string.
fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn overwrite_text(text: &str, places: Vec<Range<usize>>) -> String {
    let mut masked = text.as_bytes().to_vec();
    for place in places {
        masked[text.floor_char_boundary(place.start)..text.ceil_char_boundary(place.end)].fill(b'*');
    }
    String::from_utf8(masked).expect("only whole characters are overwritten")
}

/// Finds each of `deltas` in turn as a member's value in `body`, and writes its masked form there in `masked`.
fn overwrite_deltas(body: &[u8], masked: &mut [u8], deltas: &[String], masked_deltas: &[String]) {
    let mut searched = 0;
    for (delta, masked_delta) in deltas.iter().zip(masked_deltas) {
        let literal = Value::from(delta.as_str()).to_string();
        let mut starts = memchr::memmem::find_iter(&body[searched..], &literal).map(|start| searched + start);
        let Some(start) = starts.find(|start| body[..*start].trim_ascii_end().ends_with(b":")) else { continue };
        searched = start + literal.len();
        if delta != masked_delta {
            let inside = &mut masked[start + 1..searched - 1];
            let replacement = escaped(masked_delta);
            if replacement.len() == inside.len() {
                inside.copy_from_slice(replacement.as_bytes());
            } else {
                inside.fill(b'*');
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(credentials: &[&str]) -> Secrets {
        let secrets = Secrets::default();
        secrets.add(credentials.iter().map(|credential| (*credential).to_owned()));
        secrets
    }

    #[test]
    fn a_secret_is_masked_whole_and_its_parts_are_not() {
        let secrets = knowing(&["my-assistant-key", "my-assistant", "short"]);
        assert_eq!(secrets.masked("my-assistant-key, assistant, short"), "****************, assistant, short");
        assert_eq!(secrets.masked("my-assistant-kit"), "************-kit");
    }

    #[test]
    fn other_spellings_are_masked() {
        let secrets = knowing(&["a/b+c\"d="]);
        assert_eq!(secrets.masked(r#"a\/b+c\"d= a/b+c\"d= a%2Fb%2Bc%22d%3D"#), "********** ********* ****************");
    }

    #[test]
    fn no_cut_shows_more_than_two_characters_of_a_secret() {
        let secret: String = ('A'..='Z').chain('0'..='9').collect();
        let secrets = knowing(&[&secret]);
        let line = format!("some words \"{secret}\" and more");
        for start in 0..line.len() {
            for end in start..=line.len() {
                let shown = secrets.masked_excerpt(&format!("…{}…", &line[start..end]));
                assert!(shown.chars().filter(|c| secret.contains(*c)).count() < AT_A_CUT, "{shown}");
                assert_eq!(
                    shown.matches(char::is_lowercase).count(),
                    line[start..end].matches(char::is_lowercase).count()
                );
            }
        }
    }

    #[test]
    fn a_secret_of_digits_leaves_json_valid() {
        let masked = knowing(&["1700000000"]).masked_stream(br#"{"created":1700000000}"#, &[]);
        assert_eq!(masked, br#"{"created":9999999999}"#);
    }

    #[test]
    fn many_secrets_with_one_start_are_each_found() {
        let token = |number: u32| format!("eyJhbGciOiJIUzI1NiJ9.{number}.end");
        let secrets = Secrets::default();
        for number in (0..4000).step_by(2) {
            secrets.add([token(number)]);
            assert!(secrets.masked(&token(number)).bytes().all(|byte| byte == b'*'));
            assert_eq!(secrets.masked(&token(number + 1)), token(number + 1));
        }
    }
}
