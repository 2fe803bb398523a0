//! Coming back for the rest of a stored response, by the id of one of its events.

use reqwest::Method;
use serde_json::Value;

use super::gateway::Plan;
use super::live::SHORT;
use super::probe::{Asking, Probe, ProbeResult, probes, skip};
use crate::check::catalogue::replay::{NOT_RESUMED, REPLAY_WRONG};
use crate::dialect::api::Resumption;
use crate::net::client::ClientRequest;

probes! { PROBES on Conversations:
    "resume" "A client that comes back with an event's id gets the events after it, once." => |probe| run(probe);
}

/// Fewer leave no event with an id on both sides of the one to go on from.
const FEWEST_IDS: usize = 3;

async fn run(probe: &mut Probe) -> ProbeResult {
    let Some(api) = probe.rig.client.dialect.spec().api.resumption else { return skip("this API resumes nothing") };
    let mut events = events_with_ids(probe, api, None).await?;
    if events.len() < FEWEST_IDS {
        events = events_with_ids(probe, api, Some(api.switch)).await?;
    }
    let Some(id) = probe.last().stored_id().filter(|_| events.len() >= FEWEST_IDS) else {
        return skip("the server gives its events no ids to resume from");
    };
    let (had, due) = events.split_at(events.len() / 2);
    let named = &had[had.len() - 1];
    let request = request_after(probe, api, &id, named[api.event_id].as_str().unwrap_or_default());
    let resumed = probe.exchange(&request).await?;
    let (head, again) = (resumed.head.clone(), with_ids(resumed.events(), api));
    if !head.is_success() {
        probe.show_response();
        probe.flag(&NOT_RESUMED, format!("a request for the rest gets status {}", head.status()));
    } else if again.is_empty() {
        probe.flag(&NOT_RESUMED, "the events after the named one do not come");
    } else if (api.content)(&again) != (api.content)(due) {
        let is_named = |event: &Value| event[api.event_id] == named[api.event_id];
        let how = if again.iter().any(is_named) { "has events that the client has had" } else { "is not what was due" };
        probe.flag(&REPLAY_WRONG, format!("the rest of the stream {how}"));
    }
    Ok(())
}

/// Asks for a whole answer, with the member `switch` turned on if one is given.
async fn events_with_ids(probe: &mut Probe, api: &Resumption, switch: Option<&str>) -> ProbeResult<Vec<Value>> {
    let ask = match probe.rig.upstream {
        Some(_) => probe.script(|_| Plan::plain()).1,
        None => probe.rig.client.ask(SHORT, 24),
    };
    let mut request = probe.request(&ask)?;
    switch.into_iter().for_each(|switch| request.set(switch, true.into()));
    probe.answer_to(&request, Asking::ForFeature).await?;
    Ok(with_ids(probe.last().events(), api))
}

fn with_ids(mut events: Vec<Value>, api: &Resumption) -> Vec<Value> {
    events.retain(|event| event[api.event_id].is_string());
    events
}

fn request_after(probe: &Probe, api: &Resumption, id: &str, event_id: &str) -> ClientRequest {
    let client = &probe.rig.client;
    let mut url = client.endpoint();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().push(id);
    }
    url.query_pairs_mut().append_pair("stream", "true").append_pair(api.parameter, event_id);
    client.other(Method::GET, Some(url), None)
}
