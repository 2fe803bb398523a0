//! A backend in the manner of Alia: the chat gateway, for one agent, with assertions that are good once.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::sync::Mutex;

use super::gateway::Gateway;
use super::http::Server;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    AgentIgnored,
    AssertionReused,
}

pub(crate) fn start(model: SocketAddr, fault: Option<Fault>) -> Server {
    let used = Mutex::new(HashSet::new());
    Server::start(move |request, responder| {
        let is_fresh = used.lock().unwrap().insert(request.headers["x-oxy-requester-assertion"].clone());
        if !is_fresh && fault != Some(Fault::AssertionReused) {
            return responder.refuse(401);
        }
        if request.body["agentId"] != "concierge" && fault != Some(Fault::AgentIgnored) {
            return responder.refuse(404);
        }
        Gateway { model, fault: None }.answer(request, responder)
    })
}
