//! The words by which names give away what they stand for.

pub(super) const TAG: &[&str] =
    &["type", "event", "kind", "eventtype", "eventname", "op", "action", "object", "status"];
pub(super) const TEXT: &[&str] =
    &["text", "delta", "token", "content", "chunk", "answer", "response", "message", "output", "completion", "data"];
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
pub(super) const ERROR: &[&str] = &["error", "err", "fail", "failed", "failure", "exception"];
pub(super) const ERROR_CODE: &[&str] = &["code", "errorcode", "statuscode", "errortype", "status"];
pub(super) const ERROR_MESSAGE: &[&str] = &["message", "msg", "detail", "errormessage", "error", "content"];
pub(super) const TOOL: &[&str] = &["tool", "tools", "call", "calls", "function", "action"];
pub(super) const CALL_ID: &[&str] = &["toolcallid", "callid", "tooluseid", "toolid", "id"];
pub(super) const CALL_NAME: &[&str] = &["toolname", "name", "tool", "function"];
pub(super) const CALL_INPUT: &[&str] = &["toolargs", "toolinput", "args", "arguments", "input", "parameters", "params"];
pub(super) const CALL_OUTPUT: &[&str] = &["result", "output", "tooloutput", "observation", "content"];
pub(super) const TOKENS_IN: &[&str] = &["inputtokens", "prompttokens", "tokensin", "input", "prompt", "in"];
pub(super) const TOKENS_OUT: &[&str] =
    &["outputtokens", "completiontokens", "tokensout", "output", "completion", "out"];

/// The words of a name or a pointer, in lower case: `run` and `content` for `RunContent` and for `/run_content`.
fn split(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut follows_lower = false;
    for character in name.chars() {
        if !character.is_alphanumeric() || (character.is_uppercase() && follows_lower) {
            words.push(String::new());
        }
        follows_lower = character.is_lowercase();
        if let Some(word) = words.last_mut().filter(|_| character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether any word of `name` is among `known`.
pub(super) fn mentions(name: &str, known: &[&str]) -> bool {
    split(name).iter().any(|word| known.contains(&word.as_str()))
}

/// Whether the last word of `name` is.
pub(super) fn ends_in(name: &str, known: &[&str]) -> bool {
    split(name).last().is_some_and(|word| known.contains(&word.as_str()))
}

/// The place among `known` of the member that `pointer` names, however its words are joined.
pub(super) fn rank(pointer: &str, known: &[&str]) -> Option<usize> {
    let member = split(pointer.rsplit('/').next()?).concat();
    known.iter().position(|word| *word == member)
}

/// Whether `text` could be a name in a program, and so is unlikely to be content.
pub(super) fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || "-_./:".contains(character))
}
