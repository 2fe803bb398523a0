//! Faults in tool calls.

use serde_json::Value;

use crate::draft::Draft;
use crate::draft::fault::Fault;
use crate::turn::rules::calls;

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("tool-call-id-reused", "parallel-tool-calls", &calls::ID_REUSED, |draft| {
        draft.call(1)?.id = Some("call_1".to_owned());
        draft.replace("call_2", "call_1")
    }),
    Fault::new("tool-arguments-garbled", "parallel-tool-calls", &calls::ARGUMENTS_NOT_JSON, |draft| {
        end_arguments_with(draft, r#"Quito""#)
    }),
    Fault::new("tool-arguments-twice", "parallel-tool-calls", &calls::ARGUMENTS_RESENT, |draft| {
        end_arguments_with(draft, r#"Quito"}{"city":"Quito"}"#)
    }),
    Fault::new("tool-arguments-restarted", "parallel-tool-calls", &calls::ARGUMENTS_RESENT, |draft| {
        end_arguments_with(draft, r#"Qu{"city":"Quito"}"#)
    }),
    Fault::new("tool-name-empty", "tool-call", &calls::NAME_EMPTY, empty_name),
    Fault::new("run-tool-name-empty", "tool-run", &calls::NAME_EMPTY, empty_name),
];

/// Puts `ending` in place of the last word of the second call's arguments, and all that follows it.
fn end_arguments_with(draft: &mut Draft, ending: &str) -> Option<()> {
    let call = draft.call(1)?;
    call.input = Value::Null;
    call.arguments = Some(format!(r#"{{"city":"{ending}"#));
    draft.replace(r#"Quito\"}"#, &ending.replace('"', "\\\""))
}

fn empty_name(draft: &mut Draft) -> Option<()> {
    let name = draft.call(0)?.name.take()?;
    draft.replace(&format!("\"{name}\""), "\"\"")
}
