//! Legal ways to spell the same frames.

use serde_json::Value;

use super::Spelling;
use crate::draft::{Cut, Data, Draft, Frame};

/// A legal way to spell the same frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Framing {
    #[default]
    Lf,
    Crlf,
    Cr,
    MixedLineEnds,
    Bom,
    MultiLineData,
    /// Only where an event has several lines of data does a CRLF that is read as two line ends show.
    CrlfMultiLine,
    NoSpace,
    Comments,
    IdFields,
    RetryBlock,
    CommentAfterId,
    EventMessage,
    UnknownFields,
    EscapedUnicode,
}

impl Framing {
    /// Each with its name and what it does.
    pub(crate) const ALL: [(Self, &'static str, &'static str); 15] = [
        (Self::Lf, "lf", ""),
        (Self::Crlf, "crlf", "Lines end in CRLF."),
        (Self::Cr, "cr", "Lines end in a lone CR."),
        (Self::MixedLineEnds, "mixed-line-ends", "Lines end in LF, CRLF and CR by turns."),
        (Self::Bom, "bom", "A byte order mark comes before the first event."),
        (Self::MultiLineData, "multi-line-data", "Each event's data is spread over several lines."),
        (Self::CrlfMultiLine, "crlf-multi-line", "Each event's data is spread over several lines that end in CRLF."),
        (Self::NoSpace, "no-space", "No space follows the colon of a field."),
        (Self::Comments, "comments", "Comments stand between events and inside them."),
        (Self::IdFields, "id-fields", "Each event has an `id` field."),
        (Self::RetryBlock, "retry-block", "A block holds only a `retry` field."),
        (Self::CommentAfterId, "comment-after-id", "A block of one comment follows an event that has an `id`."),
        (Self::EventMessage, "event-message", "Unnamed events say `event: message`."),
        (Self::UnknownFields, "unknown-fields", "Each event has a field that readers must ignore."),
        (Self::EscapedUnicode, "escaped-unicode", "JSON strings escape every character outside ASCII."),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// The framing that shows readers a spelling on its own.
    pub(crate) fn showing(spelling: Spelling) -> Self {
        match spelling {
            Spelling::Bom => Self::Bom,
            Spelling::Crlf => Self::Crlf,
            Spelling::Cr => Self::Cr,
            Spelling::MultiLine => Self::MultiLineData,
            Spelling::NoSpace => Self::NoSpace,
            Spelling::Comment => Self::Comments,
            Spelling::BlockWithoutData => Self::RetryBlock,
            Spelling::Id => Self::IdFields,
            Spelling::CommentAfterId => Self::CommentAfterId,
            Spelling::DefaultName => Self::EventMessage,
        }
    }

    /// The last event id that a reader holds at the frame with this index.
    pub(crate) fn id(self, index: usize) -> Option<String> {
        match self {
            Self::IdFields => Some((index + 1).to_string()),
            Self::CommentAfterId => Some("1".to_owned()),
            _ => None,
        }
    }

    /// The bytes of each frame, up to the draft's cut. `None` if the cut has no place to fall.
    pub(crate) fn spell(self, draft: &Draft) -> Option<Vec<Vec<u8>>> {
        let mut spelled = Vec::new();
        for (index, frame) in draft.frames.iter().enumerate() {
            let cut = draft.cut.filter(|(at, _)| *at == index).map(|(_, cut)| cut);
            let mut bytes = Vec::new();
            if let Data::Raw(raw) = &frame.data {
                bytes.clone_from(raw);
            } else if cut != Some(Cut::Before) {
                self.spell_frame(index, frame, cut, &mut bytes)?;
            }
            spelled.push(bytes);
            if cut.is_some() {
                break;
            }
        }
        Some(spelled)
    }

    fn spell_frame(self, index: usize, frame: &Frame, cut: Option<Cut>, out: &mut Vec<u8>) -> Option<()> {
        let mut lines = self.lines(index, frame);
        let last_data = lines.iter().rposition(|line| line.starts_with("data:"))?;
        let first_data = lines.iter().position(|line| line.starts_with("data:"))?;
        let tail = match cut {
            None | Some(Cut::Before) => None,
            Some(Cut::BeforeBlankLine) => Some((last_data + 1, 0)),
            Some(Cut::InFieldName) => Some((first_data, 2)),
            Some(Cut::InData) => {
                Some((first_data, lines[first_data].floor_char_boundary(5 + lines[first_data].len() / 3)))
            }
            Some(Cut::InCharacter) => {
                let wide = |line: &String| line.bytes().position(|byte| !byte.is_ascii());
                Some(lines.iter().enumerate().skip(first_data).find_map(|(at, line)| Some((at, wide(line)? + 1)))?)
            }
        };
        let rest = tail.map(|(line, length)| lines.split_off(line)[0].as_bytes()[..length].to_vec());
        if self == Self::Bom && index == 0 {
            out.extend_from_slice("\u{FEFF}".as_bytes());
        }
        for (number, line) in lines.iter().enumerate() {
            out.extend_from_slice(line.as_bytes());
            // In this order no LF follows a CR, which would make one line end of two.
            let mixed = ["\r", "\r\n", "\n"][(index + number) % 3];
            let end = match self {
                Self::Crlf | Self::CrlfMultiLine => "\r\n",
                Self::Cr => "\r",
                Self::MixedLineEnds => mixed,
                _ => "\n",
            };
            out.extend_from_slice(end.as_bytes());
        }
        out.extend(rest.unwrap_or_default());
        Some(())
    }

    /// The lines of one frame, the blank one that ends it included.
    fn lines(self, index: usize, frame: &Frame) -> Vec<String> {
        let field = |name: &str, value: &str| {
            let spaced = self != Self::NoSpace || value.starts_with(' ');
            format!("{name}:{}{value}", if spaced { " " } else { "" })
        };
        let mut lines = match (self, index) {
            (Self::Comments, _) => vec![": keep-alive".to_owned(), String::new(), ":".to_owned()],
            (Self::CommentAfterId, 1) => vec![": keep-alive".to_owned(), String::new()],
            (Self::RetryBlock, 0) => vec![field("retry", "3000"), String::new()],
            (Self::CommentAfterId, 0) | (Self::IdFields, _) => vec![field("id", &(index + 1).to_string())],
            (Self::UnknownFields, _) => vec![field("trace", "7f3a")],
            _ => Vec::new(),
        };
        let default = (self == Self::EventMessage).then_some(crate::wire::sse::DEFAULT_NAME);
        lines.extend(frame.name.as_deref().or(default).map(|name| field("event", name)));
        let data = match (self, &frame.data) {
            (Self::MultiLineData | Self::CrlfMultiLine, Data::Json(value)) => one_member_a_line(value),
            (Self::EscapedUnicode, Data::Json(value)) => escape_unicode(&value.to_string()),
            _ => frame.data_text(),
        };
        lines.extend(data.split('\n').map(|line| field("data", line)));
        lines.push(String::new());
        lines
    }
}

fn one_member_a_line(value: &Value) -> String {
    let Some(members) = value.as_object() else { return value.to_string() };
    let members: Vec<_> = members.iter().map(|(key, value)| format!("{}:{value}", Value::from(key.as_str()))).collect();
    format!("{{{}\n}}", members.join(",\n"))
}

fn escape_unicode(json: &str) -> String {
    let spell = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii).map(|byte| char::from(byte).to_string());
    json.encode_utf16().map(|unit| spell(unit).unwrap_or_else(|| format!("\\u{unit:04x}"))).collect()
}
