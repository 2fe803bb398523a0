//! A frame's headers: a name, a type and a value each.

use std::collections::HashSet;

pub(crate) const MESSAGE_TYPE: &str = ":message-type";
pub(crate) const EVENT_TYPE: &str = ":event-type";
pub(crate) const EXCEPTION_TYPE: &str = ":exception-type";
pub(crate) const CONTENT_TYPE: &str = ":content-type";
pub(crate) const ERROR_CODE: &str = ":error-code";
pub(crate) const ERROR_MESSAGE: &str = ":error-message";

/// The most bytes of headers in one frame that the format allows.
const MOST_BYTES: usize = 128 * 1024;

/// The type of a value. Its number is its byte on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub(crate) enum Kind {
    True,
    False,
    Byte,
    Short,
    Integer,
    Long,
    Bytes,
    String,
    Timestamp,
    Uuid,
}

impl Kind {
    /// The size of its values. `None` if each has a length before it.
    pub(super) fn size(self) -> Option<usize> {
        match self {
            Self::True | Self::False => Some(0),
            Self::Byte => Some(1),
            Self::Short => Some(2),
            Self::Integer => Some(4),
            Self::Long | Self::Timestamp => Some(8),
            Self::Uuid => Some(16),
            Self::Bytes | Self::String => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Header<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: Kind,
    pub(crate) value: &'a [u8],
}

impl<'a> Header<'a> {
    pub(crate) fn string(name: &'a str, value: &'a str) -> Self {
        Self { name, kind: Kind::String, value: value.as_bytes() }
    }

    fn text(self) -> Option<&'a str> {
        std::str::from_utf8(self.value).ok().filter(|_| self.kind == Kind::String)
    }
}

/// The bytes of `headers`. What is too long for its length is cut off.
pub(crate) fn write(headers: &[Header<'_>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for header in headers {
        let name_length = u8::try_from(header.name.len()).unwrap_or(u8::MAX);
        let value_length = u16::try_from(header.value.len()).unwrap_or(u16::MAX);
        bytes.push(name_length);
        bytes.extend(&header.name.as_bytes()[..name_length.into()]);
        bytes.push(header.kind as u8);
        if header.kind.size().is_none() {
            bytes.extend(value_length.to_be_bytes());
        }
        bytes.extend(&header.value[..value_length.into()]);
    }
    bytes
}

/// The headers of one frame.
pub(super) struct Headers<'a>(pub(super) Vec<Header<'a>>);

impl<'a> Headers<'a> {
    /// Reads them, or says why readers cannot.
    pub(super) fn read(mut bytes: &'a [u8]) -> Result<Self, &'static str> {
        if bytes.len() > MOST_BYTES {
            return Err("the headers take more than 128 KiB");
        }
        let mut headers = Vec::new();
        let mut names = HashSet::new();
        while !bytes.is_empty() {
            let header = read_one(&mut bytes)?;
            if !names.insert(header.name) {
                return Err("two headers have the same name");
            }
            headers.push(header);
        }
        Ok(Self(headers))
    }

    /// The value of the header with this name, if it is a string.
    pub(super) fn text(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|header| header.name == name)?.text()
    }

    /// Whether they are those of an event of this type.
    pub(super) fn is_event(&self, event_type: &str) -> bool {
        self.text(MESSAGE_TYPE) == Some("event") && self.text(EVENT_TYPE) == Some(event_type)
    }

    /// What they say that the frame is, such as `[event messageStop]`.
    pub(super) fn label(&self) -> String {
        let kind = self.text(MESSAGE_TYPE).unwrap_or("?");
        let name = [EVENT_TYPE, EXCEPTION_TYPE, ERROR_CODE].into_iter().find_map(|header| self.text(header));
        format!("[{kind:.20} {:.60}]", name.unwrap_or("?"))
    }
}

fn read_one<'a>(bytes: &mut &'a [u8]) -> Result<Header<'a>, &'static str> {
    let mut take = |count: usize| bytes.split_off(..count).ok_or("a header runs past the headers' length");
    let name_length = take(1)?[0];
    let name = std::str::from_utf8(take(name_length.into())?).map_err(|_| "a header's name is not UTF-8")?;
    let kind = Kind::from_repr(take(1)?[0]).ok_or("a header's type is not one of 0 to 9")?;
    let size = match kind.size() {
        Some(size) => size,
        None => take(2).map(|length| u16::from_be_bytes([length[0], length[1]]))?.into(),
    };
    let header = Header { name, kind, value: take(size)? };
    if kind == Kind::String && header.text().is_none() { Err("a header's string is not UTF-8") } else { Ok(header) }
}
