//! Sending a stored response again, to a client that comes back for the rest of it.

use std::sync::Arc;

use serde_json::Value;

use super::Store;
use crate::dialect::Dialect;
use crate::dialect::api::Resumption;
use crate::draft::Frame;
use crate::generate::Case;
use crate::generate::recipe::Recipe;
use crate::model::scenario::{End, Problem, Scenario};
use crate::net::http::{self, HttpRequest, HttpResponse};
use crate::serve::play::Playback;
use crate::wire::delivery::Delivery;

/// A `GET` of a stored response.
pub(crate) struct Return {
    dialect: Dialect,
    api: &'static Resumption,
    id: String,
    is_streamed: bool,
    last_event_id: Option<String>,
}

impl Return {
    pub(crate) fn of(request: &HttpRequest) -> Option<Self> {
        let (endpoint, id) =
            request.uri().path().rsplit_once('/').filter(|_| request.method() == hyper::Method::GET)?;
        let dialect = Dialect::of_endpoint(endpoint)?;
        let api = dialect.spec().api.resumption?;
        let query = request.uri().query().unwrap_or_default();
        let parameter = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        Some(Self {
            dialect,
            api,
            id: id.to_owned(),
            is_streamed: parameter("stream").is_some_and(|value| value.eq_ignore_ascii_case("true")),
            last_event_id: parameter(api.parameter).filter(|id| !id.is_empty()).map(str::to_owned),
        })
    }

    /// The events after the one that it names, as the model meant them before any cut.
    pub(crate) fn answer(&self, store: &Store, request: &HttpRequest) -> HttpResponse {
        let Some(events) = store.events_of(&self.id) else {
            return self.refusal(404, "No stored response has this id.", request);
        };
        if !self.is_streamed {
            return http::json(200, &(self.api.non_streamed)(&events));
        }
        let had = match &self.last_event_id {
            Some(id) => events.iter().position(|event| event[self.api.event_id] == **id).map(|place| place + 1),
            None => Some(0),
        };
        match had.and_then(|had| self.stream(&events[had..])) {
            Some(case) => Playback::of(Arc::new(case)).start(request, drop),
            None => self.refusal(400, "No event of this response has this id.", request),
        }
    }

    fn stream(&self, events: &[Value]) -> Option<Case> {
        let recipe =
            Recipe { delivery: Delivery::ByEvent, ..Recipe::new(self.dialect, "resumed", Scenario::default()) };
        let mut draft = recipe.draft()?;
        let sentinel: Option<Frame> = draft.frames.pop().filter(|last| last.json().is_none());
        draft.frames = events.iter().map(|event| draft.frame(event)).chain(sentinel).collect();
        recipe.finish(draft)
    }

    fn refusal(&self, status: u16, message: &str, request: &HttpRequest) -> HttpResponse {
        let api = &self.dialect.spec().api;
        let unknown = api.stored_turns.filter(|stored| stored.unknown_status == status);
        let code = unknown.map(|stored| stored.unknown_code).or(api.model().map(|model| model.invalid_code));
        let (code, message) = (code.map(str::to_owned), message.to_owned());
        let problem = Problem { code, message: Some(message.clone()), status: Some(status), ..Problem::default() };
        match Case::from_scenario(self.dialect, "refused", Scenario { end: End::Error(problem), ..Scenario::default() })
        {
            Some(case) => Playback::of(Arc::new(case)).start(request, drop),
            None => http::refusal(status, &message),
        }
    }
}
