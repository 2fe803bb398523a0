//! Writing one line, in any framing.

use super::Lines;
use crate::wire::framing::Framing;
use crate::wire::{Cut, Data, Outgoing};

/// The bytes of `message`, up to its cut. `None` if the cut has no place to fall.
pub(crate) fn encode(lines: Lines, framing: Framing, message: Outgoing<'_>) -> Option<Vec<u8>> {
    if message.cut == Some(Cut::Before) {
        return Some(Vec::new());
    }
    if let Data::Raw(bytes) = message.data {
        return Some(bytes.clone());
    }
    let mut line = message.data.written_in(framing);
    if let Some(name) = message.name.filter(|_| lines == Lines::Prefixed) {
        line.insert_str(0, &format!("{name}:"));
    }
    let Some(cut) = message.cut else {
        let end = match framing {
            Framing::Crlf => "\r\n",
            Framing::BlankLines => "\n\n",
            _ => "\n",
        };
        return Some((line + end).into_bytes());
    };
    let kept = match cut {
        Cut::InData => line.floor_char_boundary(line.len() / 3).max(1),
        Cut::InCharacter => line.bytes().position(|byte| !byte.is_ascii())? + 1,
        Cut::BeforeEnd => line.len(),
        Cut::Before | Cut::InFieldName | Cut::InPrelude => return None,
    };
    line.as_bytes().get(..kept).map(<[u8]>::to_vec)
}
