//! The words by which `infer` guesses what a name stands for.

use crate::model::names::split;
pub(super) use crate::model::names::{ERROR, TEXT, TOOL, ends_in, is_name, mentions};

pub(super) const TAG: &[&str] =
    &["type", "event", "kind", "eventtype", "eventname", "op", "action", "object", "status"];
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
pub(super) const CALL_OUTPUT: &[&str] = &["result", "output", "tooloutput", "observation", "content"];
pub(super) const TOKENS_IN: &[&str] = &["inputtokens", "prompttokens", "tokensin", "input", "prompt", "in"];
pub(super) const TOKENS_OUT: &[&str] =
    &["outputtokens", "completiontokens", "tokensout", "output", "completion", "out"];

/// The place among `known` of the member that `pointer` names, however its words are joined.
pub(super) fn rank(pointer: &str, known: &[&str]) -> Option<usize> {
    let member = split(pointer.rsplit('/').next()?).concat();
    known.iter().position(|word| *word == member)
}
