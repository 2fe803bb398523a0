//! Streams that take more than one connection. After the last, the server answers 204.

use std::time::Duration;

use crate::generate::Ending;

pub(crate) struct Reconnection {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
    pub(super) connections: &'static [Connection],
    /// The data of every event, once and in order.
    pub(super) events: &'static [&'static str],
}

/// One response, and what the request after it must be like.
pub(super) struct Connection {
    pub(super) body: &'static str,
    pub(super) ending: Ending,
    /// Its `Last-Event-ID`. An empty one is as good as none.
    pub(super) resume_from: &'static str,
    /// The least time until it comes. A slow machine only adds to that.
    pub(super) wait: Duration,
}

const fn ends(body: &'static str, resume_from: &'static str) -> Connection {
    Connection { body, ending: Ending::Clean, resume_from, wait: Duration::ZERO }
}

const FIRST: Connection = ends("retry: 20\nid: 1\ndata: first\n\n", "1");
const SECOND: Connection = ends("id: 2\ndata: second\n\n", "2");

pub(crate) static ALL: &[Reconnection] = &[
    Reconnection {
        name: "reconnect-stop-at-204",
        about: "The reader connects again when the body ends, and stops at status 204.",
        connections: &[ends("retry: 20\ndata: first\n\n", "")],
        events: &["first"],
    },
    Reconnection {
        name: "reconnect-last-id",
        about: "Each new request has the id of the last event.",
        connections: &[FIRST, ends("id: 2\ndata: second\n\nid: 3\ndata: third\n\n", "3")],
        events: &["first", "second", "third"],
    },
    Reconnection {
        name: "reconnect-after-reset",
        about: "The connection breaks between two events.",
        connections: &[Connection { ending: Ending::Reset, ..FIRST }, SECOND],
        events: &["first", "second"],
    },
    Reconnection {
        name: "reconnect-cut-in-event",
        about: "The body ends inside an event, whose id and data do not count. It is sent again.",
        connections: &[ends("retry: 20\nid: 1\ndata: first\n\nid: 2\ndata: sec", "1"), SECOND],
        events: &["first", "second"],
    },
    Reconnection {
        name: "resume-token-forgotten",
        about: "The resumed stream ends before any event, and the id from before still holds.",
        connections: &[FIRST, ends(": nothing yet\n", "1"), SECOND],
        events: &["first", "second"],
    },
    Reconnection {
        name: "reconnect-event-without-id",
        about: "The resumed stream has an event with no id, and the id from before still holds.",
        connections: &[FIRST, ends("data: second\n\n", "1")],
        events: &["first", "second"],
    },
    Reconnection {
        name: "reconnect-id-without-data",
        about: "A block with an id and no data moves the last event id on.",
        connections: &[ends("retry: 20\nid: 1\ndata: first\n\nid: 2\n\n", "2")],
        events: &["first"],
    },
    Reconnection {
        name: "reconnect-id-cleared",
        about: "After an empty `id`, the next request has no `Last-Event-ID`.",
        connections: &[FIRST, ends("id:\ndata: second\n\n", "")],
        events: &["first", "second"],
    },
    Reconnection {
        name: "reconnect-retry",
        about: "The reader waits as long as `retry` says, which is longer than the usual three seconds.",
        connections: &[Connection { wait: Duration::from_millis(3300), ..ends("retry: 3500\ndata: first\n\n", "") }],
        events: &["first"],
    },
];
