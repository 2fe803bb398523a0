//! The credentials that a run has come to know, and keeping them out of what it writes.
//!
//! Streams are judged as they came. Only what is shown or saved is masked, byte for byte, so offsets still hold.

mod body;
mod channels;
mod index;
mod recognise;
mod report;
mod stream;

use std::ops::Range;
use std::sync::{RwLock, RwLockReadGuard};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::capture::Request;
use crate::model::Snippet;
use crate::model::keys::{self, Extent};
use body::Scope;
use index::{Index, SHORTEST};
use recognise::is_ordinary_word;
pub(crate) use recognise::{Recogniser, without_scheme};

/// The fewest bytes of a secret that are masked at a cut. Fewer would match ordinary text, so they are cut off too.
const AT_A_CUT: usize = 3;
/// The same at the end of a text that may be whole.
const AT_AN_END: usize = 8;
/// The same where a cut may be anywhere, as in a message that quotes the start of a value.
const ANYWHERE: usize = 12;
/// How many bytes before a word show whether it stands as a credential.
const CONTEXT: usize = 48;
/// What stands where a snippet was cut.
const ELLIPSIS: &str = "…";
/// What a URL cannot hold as it is.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Any thread may add to them, at any time.
#[derive(Default)]
pub(crate) struct Secrets {
    pub(crate) recogniser: Recogniser,
    known: RwLock<Known>,
}

#[derive(Default)]
struct Known {
    /// These are masked wherever they stand.
    secrets: Index,
    /// Ordinary words that were given as credentials. They are masked only where they stand as one.
    words: Index,
}

impl Known {
    fn is_empty(&self) -> bool {
        self.secrets.is_empty() && self.words.is_empty()
    }
}

impl Secrets {
    /// Starts with the credentials in the environment, which every child process can see and print.
    pub(crate) fn new(recogniser: Recogniser) -> Self {
        let secrets = Self { recogniser, known: RwLock::default() };
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            secrets.add_under(&name, secrets.recogniser.in_environment(&name, &value.to_string_lossy()));
        }
        secrets
    }

    pub(crate) fn add(&self, credentials: impl IntoIterator<Item = String>) {
        for credential in credentials {
            if is_ordinary_word(&credential) {
                self.known.write().expect("no holder panics").words.insert(credential.as_bytes());
            } else {
                self.add_secret(&credential);
            }
        }
    }

    /// What the user names as a secret is one, be it an ordinary word.
    fn add_under(&self, name: &str, credentials: Vec<String>) {
        if self.recogniser.is_named(name) {
            credentials.iter().for_each(|credential| self.add_secret(credential));
        } else {
            self.add(credentials);
        }
    }

    /// Adds `secret` as it is, and as JSON and a URL would spell it.
    fn add_secret(&self, secret: &str) {
        if secret.len() < SHORTEST {
            return;
        }
        let in_json = escaped(secret);
        let index = &mut self.known.write().expect("no holder panics").secrets;
        index.insert(in_json.replace('/', "\\/").as_bytes());
        index.insert(in_json.as_bytes());
        index.insert(utf8_percent_encode(secret, RESERVED).to_string().as_bytes());
        index.insert(secret.as_bytes());
    }

    pub(crate) fn add_header(&self, name: &str, value: &str) {
        self.add_under(name, self.recogniser.in_header(name, value));
    }

    pub(crate) fn add_url(&self, url: &reqwest::Url) {
        self.add(self.recogniser.in_url(url));
    }

    /// Adds those of a line of text, which may be a command, a part of one, or a URL by itself.
    pub(crate) fn add_line(&self, line: &str) {
        let words = shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect());
        self.add(self.recogniser.in_command(&words));
        self.add(self.recogniser.in_text(line, Scope::Settings));
        self.learn_keys(line.as_bytes());
    }

    /// Adds those of a request that was recorded.
    pub(crate) fn add_request(&self, request: &Request) {
        request.headers.iter().for_each(|(name, value)| self.add_header(name, value));
        request.url.iter().chain(&request.lines).for_each(|line| self.add_line(line));
        request.body.iter().for_each(|body| self.add_body(body));
    }

    /// Adds those of a request's body.
    pub(crate) fn add_body(&self, body: &[u8]) {
        self.add(self.recogniser.in_body(&String::from_utf8_lossy(body)));
        self.learn_keys(body);
    }

    /// Adds what has the form of a vendor's key, so that it is masked where only a part of it shows, too.
    fn learn_keys(&self, text: &[u8]) {
        for place in keys::find(text, Extent::Whole) {
            self.add_secret(&String::from_utf8_lossy(&text[place]));
        }
    }

    fn known(&self) -> RwLockReadGuard<'_, Known> {
        self.known.read().expect("no holder panics")
    }

    /// Where known credentials stand in `text`.
    fn places(&self, text: &[u8]) -> Vec<Range<usize>> {
        let known = self.known();
        let is_credential = |word: &Range<usize>| {
            let (before, after) = (&text[word.start.saturating_sub(CONTEXT)..word.start], &text[word.end..]);
            let is_whole = ![before.last(), after.first()].into_iter().flatten().any(u8::is_ascii_alphanumeric);
            is_whole && self.recogniser.is_place_of_credential(&String::from_utf8_lossy(before), after)
        };
        known.secrets.find(text).into_iter().chain(known.words.find(text).into_iter().filter(is_credential)).collect()
    }

    /// Where a secret starts that `text` ends inside of, if at least `fewest` bytes of it are there.
    fn begun_at_end(&self, text: &[u8], fewest: usize) -> Option<Range<usize>> {
        let length = self.known().secrets.begun_at_end(text);
        (length >= fewest).then(|| text.len() - length..text.len())
    }

    pub(crate) fn masked(&self, text: &str) -> String {
        self.learn_keys(text.as_bytes());
        overwrite_text(text, self.places(text.as_bytes()))
    }

    /// Masks a text that may have been cut off inside a secret, of which it then has at least `fewest` bytes.
    fn masked_to_the_end(&self, text: &str, fewest: usize) -> String {
        let masked = self.masked(text);
        overwrite_text(&masked, self.begun_at_end(text.as_bytes(), fewest))
    }

    /// Masks a text that may quote just the start of a secret.
    pub(crate) fn masked_message(&self, message: &str) -> String {
        let mut starts = keys::find(message.as_bytes(), Extent::Start);
        starts.extend(self.known().secrets.find_starts(message.as_bytes(), ANYWHERE));
        overwrite_text(&self.masked(message), starts)
    }

    /// Masks a part of a longer text. It may end inside a secret and, after an ellipsis, begin inside one.
    fn mask_snippet(&self, snippet: &mut Snippet) {
        self.cut_off_remnants(snippet);
        let text = &snippet.text;
        let mut places = Vec::new();
        // The stars of a vendor's key may be a part of a longer secret, so they are cuts too.
        for part in text.split(ELLIPSIS).flat_map(|part| part.split("********")).map(|part| part.trim_matches('*')) {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            let at_end = self.begun_at_end(part.as_bytes(), AT_A_CUT);
            places.extend(at_end.map(|place| start + place.start..start + place.end));
            let at_start = if start > 0 { self.known().secrets.continued_at_start(part.as_bytes()) } else { 0 };
            places.extend((at_start >= AT_A_CUT).then_some(start..start + at_start));
        }
        snippet.text = overwrite_text(&self.masked_message(text), places);
    }

    /// Moves each cut past what may be a piece of a secret, and is too short to tell.
    fn cut_off_remnants(&self, snippet: &mut Snippet) {
        let Snippet { text, start, end } = snippet;
        let known = self.known();
        if let Some(kept) = text.strip_suffix(ELLIPSIS)
            && let length @ 1..AT_A_CUT = known.secrets.begun_at_end(kept.as_bytes())
        {
            let cut = kept.floor_char_boundary(kept.len() - length);
            text.replace_range(cut..kept.len(), "");
            (*start, *end) = ((*start).min(cut), (*end).min(cut));
        }
        if let Some((lead, kept)) = text.split_once(ELLIPSIS).filter(|(lead, _)| lead.len() <= *start)
            && let length @ 1..AT_A_CUT = known.secrets.continued_at_start(kept.trim_end_matches(ELLIPSIS).as_bytes())
        {
            let (cut, length) = (lead.len() + ELLIPSIS.len(), kept.ceil_char_boundary(length));
            text.replace_range(cut..cut + length, "");
            let moved = |at: usize| if at < cut { at } else { at.saturating_sub(length).max(cut) };
            (*start, *end) = (moved(*start), moved(*end));
        }
    }

    fn masked_excerpt(&self, excerpt: &str) -> String {
        let mut snippet = Snippet { text: excerpt.to_owned(), start: 0, end: 0 };
        self.mask_snippet(&mut snippet);
        snippet.text
    }
}

/// `text` as it stands between the quotes of a JSON string.
fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn overwrite_text(text: &str, places: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut masked = text.as_bytes().to_vec();
    for place in places {
        masked[text.floor_char_boundary(place.start)..text.ceil_char_boundary(place.end)].fill(b'*');
    }
    String::from_utf8(masked).expect("only whole characters are overwritten")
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
    fn no_cut_shows_any_of_a_secret() {
        let secret: String = ('A'..='Z').chain('0'..='9').collect();
        let secrets = knowing(&[&secret]);
        let line = format!("some words \"{secret}\" and more");
        for start in 0..line.len() {
            for end in start..=line.len() {
                let shown = secrets.masked_excerpt(&format!("…{}…", &line[start..end]));
                assert!(!shown.contains(|c| secret.contains(c)), "{shown}");
                assert_eq!(
                    shown.matches(char::is_lowercase).count(),
                    line[start..end].matches(char::is_lowercase).count()
                );
            }
        }
    }

    #[test]
    fn an_ordinary_word_is_masked_only_where_it_stands_as_a_credential() {
        let secrets = knowing(&["anything", "supersecret"]);
        let prose = r#"Ask me anything. The key to anything is {"token":"a","anything":1}"#;
        assert_eq!(secrets.masked(prose), prose);
        for place in ["Bearer @", "?api_key=@&a", r#"{"token": "@"}"#, "API key provided: @.", "--api-key @"] {
            assert_eq!(secrets.masked(&place.replace('@', "anything")), place.replace('@', "********"));
        }
        assert_eq!(secrets.masked("//me:anything@host is supersecret"), "//me:********@host is ***********");
    }

    #[test]
    fn many_secrets_with_one_start_are_each_found() {
        let token = |number: u32| format!("a-start-that-all-share.{number}.end");
        let secrets = Secrets::default();
        for number in (0..4000).step_by(2) {
            secrets.add([token(number)]);
            assert!(secrets.masked(&token(number)).bytes().all(|byte| byte == b'*'));
            assert_eq!(secrets.masked(&token(number + 1)), token(number + 1));
        }
    }
}
