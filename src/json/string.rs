//! JSON strings, including those that hold half a surrogate pair.

use std::borrow::Cow;

use super::{Json, Kind};

impl<'a> Json<'a> {
    /// What stands between the quotes.
    #[inline]
    fn quoted(self) -> Option<&'a str> {
        let span = self.span();
        (self.kind() == Kind::String).then(|| &self.text[span.start + 1..span.end - 1])
    }

    /// Whether this is the string `text`.
    #[inline]
    pub(crate) fn is(self, text: &str) -> bool {
        self.kind() == Kind::String && self.position([text].into_iter()).is_some()
    }

    /// Which of `names` this string is.
    #[inline(always)]
    pub(super) fn position<'n>(self, names: impl Iterator<Item = &'n str>) -> Option<usize> {
        let token = self.tokens[0];
        if token.escaped {
            return self.escaped_position(names);
        }
        let own = &self.text.as_bytes()[token.start as usize + 1..token.end as usize - 1];
        // A plain loop is unrolled over constant names, which `Iterator::position` was measured not to be.
        for (slot, name) in names.enumerate() {
            if equal(own, name.as_bytes()) {
                return Some(slot);
            }
        }
        None
    }

    #[cold]
    fn escaped_position<'n>(self, mut names: impl Iterator<Item = &'n str>) -> Option<usize> {
        let own = self.as_str()?;
        names.position(|name| name == own)
    }

    /// The string, with U+FFFD for half a surrogate pair.
    #[inline]
    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        if self.tokens[0].escaped { self.unescaped() } else { self.quoted().map(Cow::Borrowed) }
    }

    fn unescaped(self) -> Option<Cow<'a, str>> {
        let mut joiner = Joiner::default();
        let mut text = joiner.join(self)?.text;
        if joiner.high.is_some() {
            text.to_mut().push(char::REPLACEMENT_CHARACTER);
        }
        Some(text)
    }
}

/// `left == right`, without a call to `memcmp` for the lengths that keys have.
#[inline(always)]
fn equal(left: &[u8], right: &[u8]) -> bool {
    fn ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk() && left.last_chunk::<N>() == right.last_chunk()
    }
    left.len() == right.len()
        && match left.len() {
            2..4 => ends::<2>(left, right),
            4..8 => ends::<4>(left, right),
            8..=16 => ends::<8>(left, right),
            _ => left == right,
        }
}

/// Decodes the strings of a run of deltas, joining a surrogate pair that two of them share.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Joiner {
    high: Option<u16>,
}

/// One string of a run.
pub(crate) struct JoinedPiece<'a> {
    pub(crate) text: Cow<'a, str>,
    /// It holds half a surrogate pair that it does not complete itself.
    pub(crate) splits_pair: bool,
}

impl Joiner {
    /// The next string. `None` if it is no string.
    #[inline]
    pub(crate) fn join<'a>(&mut self, json: Json<'a>) -> Option<JoinedPiece<'a>> {
        let quoted = json.quoted()?;
        if !json.tokens[0].escaped && (self.high.is_none() || quoted.is_empty()) {
            return Some(JoinedPiece { text: Cow::Borrowed(quoted), splits_pair: false });
        }
        Some(self.unescape(quoted))
    }

    fn unescape(&mut self, mut rest: &str) -> JoinedPiece<'static> {
        let mut text = String::with_capacity(rest.len());
        let mut lone = false;
        while !rest.is_empty() {
            let unit = rest.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(&hex[..4], 16).ok());
            if let Some(unit) = unit {
                rest = &rest[6..];
                let waits = (0xD800..0xDC00).contains(&unit);
                for decoded in char::decode_utf16(self.high.take().into_iter().chain((!waits).then_some(unit))) {
                    lone |= decoded.is_err();
                    text.push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
                }
                self.high = waits.then_some(unit);
                continue;
            }
            text.extend(self.high.take().map(|_| char::REPLACEMENT_CHARACTER));
            if let [b'\\', escape, ..] = *rest.as_bytes() {
                text.push(match escape {
                    b'b' => '\u{8}',
                    b'f' => '\u{c}',
                    b'n' => '\n',
                    b'r' => '\r',
                    b't' => '\t',
                    other => char::from(other),
                });
                rest = &rest[2..];
            } else {
                let plain;
                (plain, rest) = rest.split_at(rest.find('\\').unwrap_or(rest.len()));
                text.push_str(plain);
            }
        }
        JoinedPiece { text: Cow::Owned(text), splits_pair: lone || self.high.is_some() }
    }
}
