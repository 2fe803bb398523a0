//! From a response that is all there, in a capture or from a WebSocket, to its entry in the report.

use std::io::{self, BufRead};

use super::Entry;
use super::client_side::ClientSide;
use super::recorded::{CheckedResponse, ResponseCheck, Settings};
use crate::capture::{Body, Response};
use crate::check::BodyEnd;
use crate::model::{Ending, Transcript};

pub(crate) struct CheckedExchange {
    pub(crate) entry: Entry,
    /// The request, if it is one to a model that can be judged.
    pub(crate) client_side: Option<ClientSide>,
    /// What the response to such a request meant.
    pub(crate) answer: Option<Transcript>,
}

impl From<Entry> for CheckedExchange {
    fn from(entry: Entry) -> Self {
        Self { entry, client_side: None, answer: None }
    }
}

pub(crate) fn check(id: String, response: Response<'_>, settings: Settings) -> io::Result<CheckedExchange> {
    let mut expected = response.request.expectation();
    expected.allowed.no_sentinel = response.on_socket.is_some();
    expected.allowed.request_id = response.request.id_in(settings.dialect);
    let dialect = settings.dialect.or(expected.dialect);
    let mut checked = match response.body {
        Body::NotSaved(why) => Entry::not_run(id, dialect, why).into(),
        Body::NeverCame(why) => Entry::skipped(id, dialect, why).into(),
        Body::Saved(mut body) => {
            let client_side = ClientSide::of(response.request, &expected, response.head.clone());
            let mut check = ResponseCheck::new(settings, expected, response.head);
            if client_side.is_some() {
                check.keep_answer();
            }
            while check.wants_more()
                && let piece @ [_, ..] = body.fill_buf()?
            {
                check.feed(piece);
                let length = piece.len();
                body.consume(length);
            }
            let end = match response.ending {
                Ending::Clean => BodyEnd::Clean,
                Ending::Reset => BodyEnd::Reset,
                Ending::Hold => BodyEnd::Left("the client left before the end".to_owned()),
            };
            let CheckedResponse { mut entry, answer } = check.finish(id, &end);
            entry.findings.iter_mut().for_each(|finding| response.lines.relocate(finding));
            entry.notes.splice(0..0, response.unwrapped);
            CheckedExchange { entry, client_side, answer }
        }
    };
    checked.entry.findings.extend(response.on_socket.unwrap_or_default());
    Ok(checked)
}
