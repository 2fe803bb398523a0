//! The rules for a client's side of a conversation.

crate::model::rules! { RULES from Conversation:
    REQUEST_INVALID "client/request-invalid" Error {
        "A client's request does not have its API's shape.",
        "The vendor answers 400.",
        "Write the member as the API has it. `streamcert schema DIALECT-request` prints the shape."
    }
    NOT_STREAMED "client/stream-not-asked-for" Error {
        "A streaming client did not ask for a stream.",
        "Its user sees nothing until the whole answer has come.",
        "Ask for a stream in every request of the loop."
    }
    HISTORY_CHANGED "client/history-changed" Error {
        "A request lacks the prompt, or text that the model wrote before.",
        "The model answers another conversation.",
        "Send every earlier message again, whole and in order."
    }
    TOOLS_CHANGED "client/tools-changed" Error {
        "A request lacks a tool, its description or part of its schema.",
        "The model cannot call the tool, or writes input that it refuses.",
        "Offer each tool as it was given, in every request of the loop."
    }
    CALL_NOT_RUN "client/call-not-run" Error {
        "A sound call was not run, or was run with another input.",
        "What the model asked for does not happen.",
        "Run each call of a finished turn once, with all of its arguments."
    }
    RUN_TWICE "client/call-run-twice" Error {
        "A tool ran twice for one call.",
        "The mail is sent twice, or the card is charged twice.",
        "Run calls only when their turn has ended. Retry the failed request, and never the whole loop."
    }
    BROKEN_CALL_RUN "client/broken-call-run" Error {
        "A call was run though its arguments were cut or garbled.",
        "The tool acts on half a path, or on input that the model never wrote.",
        "Run a call only if its turn has ended and its arguments parse as they came. Do not repair them."
    }
    CALL_CHANGED "client/past-call-changed" Error {
        "A call was not sent back, or came back with another id, name or input.",
        "The vendor answers 400, or the model reads a history that is not its own.",
        "Send each call back as the model made it."
    }
    RESULT_CHANGED "client/tool-result-changed" Error {
        "A tool's result did not come back whole, once, and in its place after its call.",
        "The vendor answers 400, or the model goes on from something that the tool did not say.",
        "Send one result for each call, under the call's id, right after the turn that made the calls."
    }
    REASONING_LOST "client/reasoning-lost" Error {
        "A tool turn came back without its reasoning or its signature, or with them changed.",
        "The vendor answers 400, or the model loses its reasoning.",
        "Keep the assistant's turn as it came, with its opaque members, and send all of it back."
    }
    SERVER_TOOL_LOST "client/server-tool-lost" Error {
        "The blocks of a tool that the vendor ran did not come back with their turn.",
        "The model forgets what it found, and searches again or makes it up.",
        "Send back every block or item of the turn, also those of a type that you do not read."
    }
    ANSWER_LOST "client/answer-lost" Error {
        "The client failed, or gave other text, though the model's last answer was sound.",
        "Its user does not get the answer.",
        "Go on until a turn has no calls. Let the timeout bound each silence, and not the whole answer."
    }
    FAILURE_HIDDEN "client/failure-hidden" Error {
        "The client reported success, though the model's last response failed.",
        "Its user takes half an answer, or none, for the whole.",
        "Raise the failure when you stop retrying."
    }
    RETRY_TOO_EARLY "client/retry-too-early" Error {
        "A request was sent again before its `Retry-After` had passed.",
        "It is refused again, and uses up the retries.",
        "Wait for at least as long as the header says."
    }
    REFUSAL_RETRIED "client/bad-request-retried" Error {
        "A request that got a 400 was sent again unchanged.",
        "It gets the same answer, and the user waits for nothing.",
        "Retry only a 408, 409, 429 or 5xx, or a connection that failed."
    }
    RETRIES_EXCEEDED "client/too-many-retries" Error {
        "The client retried more often than it was set to.",
        "It adds load to a server that is failing, and its user waits.",
        "Count the retries in one place. Two layers that each retry multiply their counts."
    }
    RESUMED_WRONGLY "client/resumed-wrongly" Error {
        "A client comes back for the rest of a stream, and ends up without the answer as the model sent it.",
        "Users see a part of the answer twice, or lose one.",
        "Name the id of the last event that was handled, and add what follows to what came before it."
    }
    ANSWERS_JOINED "client/answers-joined" Error {
        "After a retry, the answer has text from the attempt that failed.",
        "Its user reads the start of one answer, and then another.",
        "Discard what the failed attempt gave, or do not retry once text has been handed on."
    }
    STALL_UNBOUNDED "client/stall-not-ended" Error {
        "The server fell silent, and the client waited past its timeout.",
        "On a connection that has died, it waits for ever.",
        "Time each read of the body, and not only the wait for the headers."
    }
    LEFT_OPEN "client/connection-left-open" Error {
        "The client gave up on a response, and kept its connection open.",
        "The model goes on writing tokens that are billed, and the socket leaks.",
        "Abort the request when you stop waiting for it."
    }
    ASSERTION_REUSED "client/assertion-reused" Error {
        "Two requests carry one requester assertion.",
        "The first request uses it up, so the second is refused.",
        "Mint an assertion for each request, also for a retry."
    }
    RESUME_INVALID "client/resume-invalid" Error {
        "A resume has more, or less, than the call's id and its answer.",
        "The server refuses it, or is handed input that it must not trust.",
        "Post `callId` with either `decision` or `result` to the conversation's `resume` route."
    }
}
