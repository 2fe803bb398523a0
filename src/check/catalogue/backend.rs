//! Rules about an agent's backend, over more than one request.

crate::model::rules! { RULES from Upstream:
    HISTORY_LOST "backend/history-lost" Warning {
        "Part of the conversation that the client sent does not reach the model.",
        "The model forgets what was said. An application may trim history on purpose, but this one is three messages.",
        "Convert every message of the request, with its calls and results, and not only the last."
    }
    RESULT_LOST "backend/client-result-lost" Error {
        "The result of a tool that the client ran does not reach the model.",
        "The model answers without it, or calls the tool again and again.",
        "Pass the result to the model under the id of its call, and go on with the turn."
    }
    CALL_UNANSWERED "backend/call-unanswered" Warning {
        "A call that the server ran has no result in the stream, and the turn ends normally.",
        "The client shows the tool as running for ever, and sends back a call with no result.",
        "Send a result for each call that you show, also when the tool throws."
    }
    APPROVAL_SKIPPED "backend/approval-skipped" Error {
        "A call that needs approval has a result, and nobody was asked.",
        "A change is made without the person's consent.",
        "Ask for approval and end the stream. Run the tool in the request that approves it."
    }
    DECISION_IGNORED "backend/decision-ignored" Error {
        "An approval or a denial does not have its effect.",
        "A denied call runs, or an approved one never does.",
        "Read the decision from the next request, and run the call only if it approves."
    }
}
