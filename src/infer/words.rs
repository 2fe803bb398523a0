//! The words by which `infer` guesses what a name stands for.

use crate::model::names::split;
pub(super) use crate::model::names::{ERROR, TEXT, TOOL, ends_in, is_name, mentions};

pub(super) const TAG: &[&str] =
    &["type", "event", "kind", "eventtype", "eventname", "messagetype", "op", "action", "object", "status"];
/// The members that say who speaks, or in which way.
pub(super) const ROLE: &[&str] =
    &["role", "author", "sender", "speaker", "type", "messagetype", "kind", "phase", "channel"];
pub(super) const STATE: &[&str] = &["state", "status", "phase", "stage"];
pub(super) const FLAG: &[&str] = &[
    "partial",
    "ispartial",
    "append",
    "done",
    "final",
    "isfinal",
    "finished",
    "complete",
    "last",
    "isdone",
    "islast",
    "end",
    "isend",
    "stop",
    "special",
    "thought",
    "thinking",
];
/// The members that only a tool's call or its result has.
pub(super) const OF_A_TOOL: &[&str] = &["toolcallid", "tooluseid", "toolid", "toolname", "callid", "tool"];
/// The roles of a tool's output, beside those that say "tool".
pub(super) const TOOL_ROLE: &[&str] = &["observation", "ipython"];
pub(super) const PERSON: &[&str] = &["user", "human", "system"];
pub(super) const SUCCESS: &[&str] = &["success", "succeeded"];
pub(super) const OUTPUT: &[&str] = &["result", "results", "output", "observation", "return"];
pub(super) const NOT_PROSE: &[&str] = &[
    "path",
    "id",
    "ids",
    "uuid",
    "type",
    "event",
    "kind",
    "role",
    "model",
    "time",
    "timestamp",
    "at",
    "created",
    "status",
    "name",
    "reason",
    "state",
    "author",
    "version",
    "jsonrpc",
];
pub(super) const REASONING: &[&str] = &["reasoning", "think", "thinking", "thought", "thoughts"];
pub(super) const START: &[&str] = &["start", "started", "begin", "init", "open", "metadata", "meta", "created"];
/// What a turn may have several of.
pub(super) const PART: &[&str] = &["step", "part", "block", "text", "content", "tool", "node", "chain", "model", "llm"];
pub(super) const END: &[&str] =
    &["done", "end", "ended", "complete", "completed", "finish", "finished", "final", "stop", "close", "eof", "last"];
pub(super) const FINISH: &[&str] = &["finishreason", "stopreason", "donereason", "reason", "finish"];
pub(super) const ERROR_CODE: &[&str] = &["code", "errorcode", "statuscode", "errortype", "status"];
pub(super) const ERROR_MESSAGE: &[&str] = &["message", "msg", "detail", "errormessage", "error", "content"];
pub(super) const CALL_ID: &[&str] = &["toolcallid", "callid", "tooluseid", "toolid", "id"];
pub(super) const CALL_NAME: &[&str] = &["toolname", "name", "tool", "function"];
pub(super) const CALL_INPUT: &[&str] = &["toolargs", "toolinput", "args", "arguments", "input", "parameters", "params"];
pub(super) const CALL_FRAGMENT: &[&str] = &["arguments", "argumentsdelta", "argsdelta", "partialjson", "delta", "args"];
pub(super) const CALL_OUTPUT: &[&str] = &["result", "output", "tooloutput", "observation", "response", "content"];
pub(super) const TOKENS_IN: &[&str] =
    &["inputtokens", "prompttokens", "prompttokencount", "tokensin", "input", "prompt", "in"];
pub(super) const TOKENS_OUT: &[&str] =
    &["outputtokens", "completiontokens", "candidatestokencount", "tokensout", "output", "completion", "out"];

/// The place among `known` of the member that `pointer` names, however its words are joined.
pub(super) fn rank(pointer: &str, known: &[&str]) -> Option<usize> {
    let member = split(pointer.rsplit('/').next()?).concat();
    known.iter().position(|word| *word == member)
}
