//! How large a JSON text would be once it is parsed.

/// What a text would cost to parse. It need not be valid.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Extent {
    /// The deepest nesting of arrays and objects.
    pub(crate) depth: usize,
    /// About how many values it has: its arrays, objects and commas.
    pub(crate) values: usize,
}

impl Extent {
    pub(crate) fn of(mut text: &[u8]) -> Self {
        let mut extent = Self::default();
        let mut depth = 0_usize;
        while let Some(byte) = text.split_off_first() {
            match byte {
                b'"' => text = after_string(text),
                b'[' | b'{' => {
                    depth += 1;
                    extent.depth = extent.depth.max(depth);
                    extent.values += 1;
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' => extent.values += 1,
                _ => {}
            }
        }
        extent
    }
}

fn after_string(mut text: &[u8]) -> &[u8] {
    while let Some(place) = memchr::memchr2(b'"', b'\\', text) {
        if text[place] == b'"' {
            return &text[place + 1..];
        }
        text = text.get(place + 2..).unwrap_or_default();
    }
    &[]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_a_string_does_not_count() {
        assert_eq!(Extent::of(br#"[{"a\"[[,": "\\"}, [1, 2], "[[[\"#), Extent { depth: 2, values: 6 });
    }
}
