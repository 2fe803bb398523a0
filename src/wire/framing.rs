//! Legal ways to write the same messages.

use enumset::EnumSetType;
use strum::{EnumMessage, EnumString, IntoStaticStr};

/// A legal way to write the same messages. Each wire has some of them.
#[derive(Debug, Default, PartialOrd, Ord, EnumMessage, EnumSetType, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Framing {
    #[default]
    Lf,
    #[strum(message = "Lines end in CRLF.")]
    Crlf,
    #[strum(message = "Lines end in a lone CR.")]
    Cr,
    #[strum(message = "Lines end in LF, CRLF and CR by turns.")]
    MixedLineEnds,
    #[strum(message = "A byte order mark comes before the first event.")]
    Bom,
    #[strum(message = "Each event's data is spread over several lines.")]
    MultiLineData,
    /// Only where an event has several lines of data does a CRLF that is read as two line ends show.
    #[strum(message = "Each event's data is spread over several lines that end in CRLF.")]
    CrlfMultiLine,
    #[strum(message = "No space follows the colon of a field.")]
    NoSpace,
    #[strum(message = "Comments stand between events and inside them.")]
    Comments,
    #[strum(message = "Each event has an `id` field.")]
    IdFields,
    #[strum(message = "A block holds only a `retry` field.")]
    RetryBlock,
    #[strum(message = "A block of one comment follows an event that has an `id`.")]
    CommentAfterId,
    #[strum(message = "Unnamed events say `event: message`.")]
    EventMessage,
    #[strum(message = "Each event has a field that readers must ignore.")]
    UnknownFields,
    #[strum(message = "JSON strings escape every character outside ASCII.")]
    EscapedUnicode,
    #[strum(message = "A blank line follows each line.")]
    BlankLines,
    #[strum(message = "Each frame has further headers, one of each type.")]
    HeaderTypes,
    #[strum(message = "Each frame's headers come in another order.")]
    HeadersReordered,
}

impl Framing {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// What it does, in a sentence. Nothing, for the plain one.
    pub(crate) fn description(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }

    /// The last event id that a reader holds at the message with this index.
    pub(crate) fn last_id(self, index: usize) -> Option<String> {
        match self {
            Self::IdFields => Some((index + 1).to_string()),
            Self::CommentAfterId => Some("1".to_owned()),
            _ => None,
        }
    }
}
