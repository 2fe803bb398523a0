//! The rules of an Alepha turn, and of the API around it.

use crate::model::rules;

rules! { RULES from Capture:
    CONVERSATION_LATE "conversation-late" Error {
        "`conversation` is not the first event.",
        "A client that loses the stream before it comes cannot find the turn again.",
        "Open the stream with `conversation`."
    }
    PAUSE_WITHOUT_CALL "pause-without-call" Error {
        "The turn ends as `paused`, and no `confirm` or `client_tool` comes just before.",
        "The client has nothing to show or to answer, so the conversation is stuck.",
        "Send the pending call directly before `end`."
    }
    PAUSE_MISSING "pause-missing" Error {
        "A `confirm` or `client_tool` is not followed by `end` with `paused`.",
        "The client offers a decision that the server is not waiting for.",
        "End the stream with `paused` directly after the pending call."
    }
    EVENT_UNKNOWN "event-unknown" Warning {
        "An event's `type` is not in the wire schema.",
        "A client that validates events may refuse it. Whether the set may grow is not confirmed.",
        "Send only the schema's events."
    }
}

rules! { PROMISE_RULES from Upstream:
    CONVERSATION_MISSING "conversation-missing" Error {
        "A new chat does not say which conversation it is.",
        "The client cannot continue or resume it.",
        "Open the stream with `conversation`."
    }
    PAUSE_SKIPPED "pause-skipped" Error {
        "A call that needs an answer did not pause the turn with its input.",
        "A change is made without the person's consent, or they confirm something else.",
        "Send `confirm` or `client_tool` with the model's input, and end with `paused`."
    }
    RESUME_MISHANDLED "resume-mishandled" Error {
        "A resume did not have the effect that it asked for.",
        "An approved call does not run, a denied one does, or the model never learns the result.",
        "Run the call on `approve`, report a tool error on `deny`, and pass a `result` to the model."
    }
    CLAIMED_TWICE "call-claimed-twice" Error {
        "One pending call was resumed twice.",
        "A double click makes the change twice.",
        "Claim the call in one atomic step, and answer 409 to whoever comes second."
    }
    INPUT_REPLACED "input-replaced" Error {
        "Input sent with the resume was used.",
        "What runs is not what the person confirmed.",
        "Run the stored input, and ignore any in the request."
    }
    REFUSAL_WRONG "refusal-wrong" Error {
        "A request that must be refused got another status, or a stream.",
        "Clients act on the status, and a 403 tells a stranger that the conversation exists.",
        "Refuse before the stream opens: 400 malformed, 401 signed out, 404 not yours, 409 not waiting, 429 over the rate."
    }
    CONVERSATIONS_WRONG "conversations-wrong" Error {
        "The list or the detail of conversations is not exactly the caller's own.",
        "One person reads another's conversations, or cannot find their own.",
        "Scope every query by the caller's id."
    }
    CONTEXT_MISPLACED "context-misplaced" Error {
        "Page context is in the system prompt, is missing, or is not capped at 8 KB.",
        "It is the client's data: in the system prompt it can give orders, and it voids the prompt cache.",
        "Put it in the user's message, and cut it at 8 KB."
    }
    ERROR_UNTYPED "error-untyped" Error {
        "A failure of the model does not reach the client under the name of its kind.",
        "The client cannot tell a wrong key from a limit that will pass.",
        "Send `AiAuthError` for the model's 401, and `AiRateLimitError` for its 429."
    }
    STEP_LIMIT_MISSING "step-limit-missing" Error {
        "A model that keeps calling tools is not stopped with `length`.",
        "One turn can spend without end.",
        "End the turn with `length` after `maxSteps` model calls."
    }
}
