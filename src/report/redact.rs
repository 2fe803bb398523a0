//! Keeping credentials, and on request all content, out of what is written.

use std::collections::BTreeSet;
use std::sync::Mutex;

use aho_corasick::AhoCorasick;
use reqwest::Url;
use serde_json::Value;

use super::{Entry, Report};
use crate::model::{ToolCall, Transcript};

/// Any run of this many bytes of a secret is masked, so that one that a snippet cuts is masked too.
const WINDOW: usize = 8;
/// A shorter value is a placeholder such as `none`, and masking it would mask ordinary words.
const SHORTEST: usize = 6;
/// Headers whose values are no secret, and are likely to stand in a report for other reasons.
const PUBLIC_HEADERS: [&str; 13] = [
    "accept",
    "content-",
    "user-agent",
    "host",
    "origin",
    "referer",
    "connection",
    "cache-control",
    "pragma",
    "priority",
    "sec-",
    "anthropic-version",
    ":",
];

/// The credentials that a run has come to know.
#[derive(Default)]
pub(crate) struct Secrets(Mutex<BTreeSet<Vec<u8>>>);

impl Secrets {
    pub(crate) fn add(&self, secret: &str) {
        if secret.len() >= SHORTEST {
            let windows = secret.as_bytes().windows(WINDOW.min(secret.len())).map(<[u8]>::to_vec);
            self.0.lock().expect("no holder panics").extend(windows);
        }
    }

    pub(crate) fn add_header(&self, name: &str, value: &str) {
        let name = name.to_ascii_lowercase();
        if name.ends_with("cookie") {
            // What follows the first pair of a `Set-Cookie` is attributes.
            let pairs = value.split(';').take(if name == "cookie" { usize::MAX } else { 1 });
            pairs.for_each(|pair| self.add(pair.split_once('=').map_or(pair, |(_, value)| value).trim()));
        } else if !PUBLIC_HEADERS.iter().any(|public| name.starts_with(public)) {
            self.add(credential(value));
        }
    }

    /// Takes note of the user, password and query of `url`, and gives the URL without them.
    pub(crate) fn add_url(&self, url: &Url) -> String {
        self.add(url.password().unwrap_or(url.username()));
        let raw = url.query().into_iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.split_once('='));
        raw.for_each(|(_, value)| self.add(value));
        url.query_pairs().for_each(|(_, value)| self.add(&value));
        url.origin().ascii_serialization() + url.path().trim_end_matches('/')
    }

    pub(crate) fn mask(&self) -> Mask {
        let windows = self.0.lock().expect("no holder panics");
        Mask((!windows.is_empty()).then(|| AhoCorasick::new(&*windows).expect("short literal patterns always build")))
    }
}

/// A header's value without a scheme such as `Bearer`.
pub(crate) fn credential(value: &str) -> &str {
    value.trim().rsplit(' ').next().unwrap_or_default()
}

/// Overwrites secrets with `*`, byte for byte, so that offsets still hold.
pub(crate) struct Mask(Option<AhoCorasick>);

impl Mask {
    pub(crate) fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut masked = bytes.to_vec();
        for found in self.0.iter().flat_map(|secrets| secrets.find_overlapping_iter(bytes)) {
            masked[found.range()].fill(b'*');
        }
        masked
    }

    pub(crate) fn text(&self, text: &mut String) {
        if self.0.is_some() {
            *text = String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned();
        }
    }

    pub(crate) fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.value(member)),
            _ => {}
        }
    }

    /// Masks everything in a transcript that came from the stream.
    pub(crate) fn transcript(&self, turn: &mut Transcript) {
        let before = turn.text.clone();
        let errors = turn.error.iter_mut().flat_map(|error| &mut error.code);
        errors.chain(&mut turn.finish_raw).chain(&mut turn.conversation).for_each(|text| self.text(text));
        content(turn, &|text| self.text(text), &|value| self.value(value));
        // A secret that was streamed in pieces shows only in the joined text.
        if turn.text != before {
            turn.deltas.clear();
        }
    }

    /// Masks what came from the subject or the command line. The kit's own ids are left alone.
    pub(crate) fn report(&self, report: &mut Report) {
        if self.0.is_none() {
            return;
        }
        self.text(&mut report.subject);
        report.options.values_mut().for_each(|value| self.value(value));
        for entry in &mut report.cases {
            entry.reason.iter_mut().for_each(|reason| self.text(reason));
            for finding in &mut entry.findings {
                self.text(&mut finding.message);
                finding.snippet.iter_mut().for_each(|snippet| self.text(&mut snippet.text));
            }
            entry.transcript.iter_mut().for_each(|turn| self.transcript(turn));
            if let Some(more) = &mut entry.more {
                [&mut more.detail, &mut more.stream, &mut more.reproduce]
                    .into_iter()
                    .flatten()
                    .for_each(|text| self.text(text));
            }
        }
    }
}

/// Visits all that a person or a model wrote in a transcript.
fn content(turn: &mut Transcript, text: &dyn Fn(&mut String), value: &dyn Fn(&mut Value)) {
    let lists = turn.deltas.iter_mut().chain(&mut turn.signatures).chain(&mut turn.citations);
    [&mut turn.text, &mut turn.reasoning, &mut turn.refusal].into_iter().chain(lists).for_each(text);
    let call = |call: &mut ToolCall| {
        value(&mut call.input);
        call.arguments.iter_mut().for_each(text);
    };
    for choice in &mut turn.choices {
        text(&mut choice.text);
        choice.tool_calls.iter_mut().for_each(call);
    }
    let calls = turn.tool_calls.iter_mut().chain(&mut turn.server_tool_calls).chain(&mut turn.proposed_actions);
    calls.chain(turn.pause.iter_mut().map(|pause| &mut pause.call)).for_each(call);
    turn.tool_results.iter_mut().for_each(|result| value(&mut result.output));
    turn.events.iter_mut().for_each(|event| value(&mut event.data));
}

/// Removes all content from a case. Names, ids, codes and counts stay.
pub(crate) fn remove_content(entry: &mut Entry) {
    let clear = |turn: &mut Transcript| content(turn, &String::clear, &|value| *value = Value::Null);
    entry.findings.iter_mut().for_each(|finding| finding.snippet = None);
    entry.transcript.iter_mut().for_each(|turn| clear(turn));
    if let Some(more) = &mut entry.more {
        more.expected.iter_mut().for_each(clear);
        (more.stream, more.detail) = (None, None);
    }
}
