//! Why a vendor refuses a request.

/// Something in a request for which its vendor answers 400.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Breach {
    pub(crate) kind: BreachKind,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BreachKind {
    Malformed,
    ToolChoice,
    CallUnanswered,
    ResultWithoutCall,
    ResultOutOfPlace,
    SignatureMissing,
    SignatureChanged,
    ReasoningMissing,
}

impl BreachKind {
    pub(crate) fn because(self, message: impl Into<String>) -> Breach {
        Breach { kind: self, message: message.into() }
    }
}
