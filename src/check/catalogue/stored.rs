//! The rules for a server that lets a request go on from an earlier response.

crate::model::rules! { RULES from Live:
    FORGOTTEN "stored/history-forgotten" Error {
        "A turn that goes on from an earlier response is accepted, and the model does not get the conversation as it was.",
        "The model answers without its instructions or its history, and nothing says so.",
        "Keep the input and the output of each response, a warm-up's too. If you do not, refuse such a turn."
    }
    UNKNOWN_ACCEPTED "stored/unknown-id-accepted" Error {
        "A turn that goes on from a response which the server does not have is answered.",
        "The client takes its history for known, and does not send it again.",
        "Refuse the turn with a 4xx status. In Responses its code is `previous_response_not_found`."
    }
    CODE_WRONG "stored/unknown-id-code-wrong" Warning {
        "On a WebSocket, an unknown response is refused with another code than `previous_response_not_found`.",
        "Clients send the whole conversation again on that code, and fail the turn on any other.",
        "Set `error.code` to `previous_response_not_found`."
    }
    KEPT "stored/store-ignored" Error {
        "A response that was not to be stored can be continued from on another connection.",
        "The server keeps conversations that their users have told it not to keep.",
        "With `store: false`, keep nothing, or keep it only for as long as the WebSocket that it came on."
    }
    MIXED "stored/conversations-mixed" Error {
        "A turn was continued with the history of another conversation.",
        "One user's words reach another's model.",
        "Give each response an id of its own, and look the history up by that id alone."
    }
    NOT_EVICTED "stored/failed-turn-not-evicted" Warning {
        "On a WebSocket, an unstored response can still be continued from after a continuation of it has failed.",
        "Open Responses says that it is gone then, so a client that counts on that gets stale state.",
        "Forget the response that a failed turn referred to."
    }
}
