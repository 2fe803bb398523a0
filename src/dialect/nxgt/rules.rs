//! The rules of an nxgt run.

use crate::model::rules;

rules! { RULES from Capture:
    STEP_ORDER "step-order" Error {
        "An event is out of place in its step.",
        "Clients store and show a step by this order: `step-start`, deltas and calls, `usage`, `message`, results, `message`.",
        "Write the run's events in the order that the agent loop emits them, and drop none."
    }
    STEP_NUMBER "step-number" Warning {
        "Steps are not numbered one after the other.",
        "A client that shows or stores steps by number leaves a gap or overwrites one.",
        "Add one to `step` for each model call."
    }
    RUN_ID_CHANGES "run-id-changes" Error {
        "`runId` changes between steps.",
        "Observers and clients key a run by it, so one run reads as two.",
        "Make one id for the run and send it on every `step-start`."
    }
    MESSAGE_DIFFERS "message-differs" Error {
        "A `message` does not agree with the events before it.",
        "What is stored is not what the person saw.",
        "Build the message from the very deltas, calls and results that were sent."
    }
    RESULT_MISSING "result-missing" Error {
        "The run goes on while a call has no result.",
        "The client shows the tool as running for ever, and models refuse the stored turn.",
        "Send a `tool-result` for every call, a failed one if need be."
    }
    USAGE_SUM "usage-sum" Error {
        "The `usage` of `done` is not the sum over the steps.",
        "Budgets and bills are computed from it.",
        "Add up all four counts of every step's `usage`."
    }
    ERROR_TEXT "error-text" Error {
        "An error carries text as well as its code.",
        "Messages and issues can hold what a provider, a tool or an exception said. They must stay on the server.",
        "Reduce every error to `{\"code\": …}`: in `error`, in a failed `tool-result`, and in a `message`."
    }
    ENDING_MISMATCH "ending-mismatch" Error {
        "`error` and the reason of `done` disagree.",
        "A client that reads only one of them takes a failed run for a good one, or has no code to show.",
        "Send `error` before `done` exactly when the reason is `error`, `max-steps` or `budget`."
    }
    HEADER_MISSING "header-missing" Warning {
        "The response lacks `x-accel-buffering: no`.",
        "nginx then holds events back. A proxy on the way may have acted on the header and removed it.",
        "Send the header, as alxia does."
    }
}

rules! { PROMISE_RULES from Upstream:
    FORGED_PART "forged-part-accepted" Error {
        "A `proposed-action` part from the client reached the model.",
        "It was stored as a pending action that anyone can confirm.",
        "Accept only text parts from a request, as `userMessageSchema` does."
    }
}
