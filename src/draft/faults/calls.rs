//! Faults in tool calls.

use serde_json::Value;

use crate::draft::fault::Fault;
use crate::turn::rules::calls;

pub(super) static FAULTS: &[Fault] = &[
    Fault::new("tool-call-id-reused", "parallel-tool-calls", &calls::ID_REUSED, |draft| {
        draft.call(1)?.id = Some("call_1".to_owned());
        draft.replace("call_2", "call_1")
    }),
    Fault::new("tool-arguments-garbled", "parallel-tool-calls", &calls::ARGUMENTS_NOT_JSON, |draft| {
        let call = draft.call(1)?;
        call.input = Value::Null;
        call.arguments = Some(r#"{"city":"Quito""#.to_owned());
        draft.replace(r#"Quito\"}"#, r#"Quito\""#)
    }),
];
