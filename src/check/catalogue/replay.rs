//! Rules about what a server sends to a client that comes back with the id of its last event.

crate::model::rules! { RULES from Live:
    NOT_RESUMED "live/last-event-id-ignored" Warning {
        "A server gives its events ids, and does not go on from the one that a client names.",
        "After each drop, a client misses events or gets them twice. The standard does not demand a replay.",
        "Read `Last-Event-ID`, or in Interactions `last_event_id`, and first send the events that follow it."
    }
    REPLAY_WRONG "live/replay-wrong" Error {
        "A server goes on from the event that a client names, and loses or repeats events in doing so.",
        "Clients trust the replay, so nothing shows the gap or the double.",
        "Send every event after the one that is named, once and in order, and not that one itself."
    }
}
