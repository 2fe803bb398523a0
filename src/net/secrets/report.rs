//! Masking what a report holds of the subject and the command line. The kit's own ids are left alone.

use serde_json::Value;

use super::Secrets;
use crate::model::Transcript;
use crate::report::parts::{Received, visit};
use crate::report::{Entry, Report};

impl Secrets {
    pub(crate) fn mask_report(&self, report: &mut Report) {
        if self.index().is_empty() {
            return;
        }
        report.subject = self.masked(&report.subject);
        report.options.values_mut().for_each(|value| self.mask_json(value));
        report.cases.iter_mut().for_each(|entry| self.mask_entry(entry));
    }

    fn mask_entry(&self, entry: &mut Entry) {
        let deltas = entry.transcript.as_ref().map_or(&[][..], |turn| &turn.deltas);
        // A snippet of one delta does not show that it is a piece of a secret.
        let hide_snippets = self.is_spelled_out(deltas);
        for finding in &mut entry.findings {
            finding.message = self.masked_message(&finding.message);
            if hide_snippets {
                finding.snippet = None;
            }
            if let Some(snippet) = &mut finding.snippet {
                snippet.text = self.masked_excerpt(&snippet.text);
            }
        }
        entry.reason = entry.reason.as_deref().map(|reason| self.masked_message(reason));
        if let Some(more) = &mut entry.more {
            more.detail = more.detail.as_deref().map(|detail| self.masked_message(detail));
            for difference in more.differences.iter_mut().flatten() {
                difference.expected = self.masked_excerpt(&difference.expected);
                difference.actual = self.masked_excerpt(&difference.actual);
            }
            more.reproduce = more.reproduce.as_deref().map(|command| self.masked(command));
            for call in more.upstream.iter_mut().flatten() {
                self.mask_json(&mut call.request);
                call.response = self.masked_excerpt(&call.response);
            }
            if let Some(stream) = &mut more.stream {
                let masked = self.masked_stream(stream.as_bytes(), deltas);
                *stream = self.masked_excerpt(&String::from_utf8_lossy(&masked));
            }
        }
        if let Some(turn) = &mut entry.transcript {
            self.mask_transcript(turn);
        }
    }

    pub(crate) fn mask_transcript(&self, turn: &mut Transcript) {
        turn.deltas = self.masked_deltas(&turn.deltas);
        visit(turn, &|part| match part {
            Received::Text(text) | Received::Name(text) => *text = self.masked(text),
            Received::Json(json) => self.mask_json(json),
        });
    }

    pub(crate) fn mask_json(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.masked(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(members) => {
                for (name, mut member) in std::mem::take(members) {
                    self.mask_json(&mut member);
                    members.insert(self.masked(&name), member);
                }
            }
            _ => {}
        }
    }
}
