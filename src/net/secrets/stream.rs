//! Masking a stream's bytes, in which a secret may be escaped, or spelled over several deltas.

use super::channels::{self, Joining};
use super::{AT_AN_END, Secrets};
use crate::wire::eventstream;

pub(super) struct MaskedStream {
    pub(super) bytes: Vec<u8>,
    /// A secret was spelled over several deltas, so that one of them alone does not show what it is a piece of.
    pub(super) was_spelled_out: bool,
}

impl Secrets {
    /// Masks a body. `deltas` are those of its text, as its dialect reads them.
    pub(crate) fn masked_stream(&self, body: &[u8], deltas: &[String]) -> Vec<u8> {
        self.learn_keys(deltas.concat().as_bytes());
        self.mask_body(body).bytes
    }

    pub(super) fn mask_body(&self, body: &[u8]) -> MaskedStream {
        let mut was_spelled_out = false;
        let mut bytes = eventstream::chunk::overwrite_unpacked(body, |unpacked| {
            let masked = self.mask_strings(unpacked);
            was_spelled_out = masked.was_spelled_out;
            masked.bytes
        });
        eventstream::reseal(body, &mut bytes);
        MaskedStream { bytes, was_spelled_out }
    }

    fn mask_strings(&self, body: &[u8]) -> MaskedStream {
        let by_address: Vec<_> = channels::of(body, Joining::ByAddress).collect();
        // Keys are learned first and then masked as any secret is, so each copy of a text is changed alike.
        by_address.iter().for_each(|channel| self.learn_keys(channel.without_repeats()));
        self.learn_keys(body);
        let mut masked = MaskedStream { bytes: body.to_vec(), was_spelled_out: false };
        if self.known().is_empty() {
            return masked;
        }
        for place in self.places(body) {
            masked.bytes[place.clone()].fill(filler(&body[place]));
        }
        for channel in by_address.into_iter().chain(channels::of(body, Joining::ByName)) {
            let mut places = self.places(&channel.text);
            places.extend(self.begun_at_end(&channel.text, AT_AN_END));
            if places.is_empty() {
                continue;
            }
            let mut text = channel.text.clone();
            for place in places {
                masked.was_spelled_out |= channel.is_in_several_pieces(&place);
                text[place.clone()].fill(filler(&channel.text[place]));
            }
            channel.write_back(&text, body, &mut masked.bytes);
        }
        masked
    }
}

/// A secret of digits may also stand as a JSON number, which must stay one.
fn filler(secret: &[u8]) -> u8 {
    if secret.iter().all(u8::is_ascii_digit) { b'9' } else { b'*' }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::check::Checker;
    use crate::dialect::Dialect;
    use crate::generate::Case;
    use crate::model::scenario::Scenario;
    use crate::net::secrets::Secrets;

    const OWN: &str = "Zq7Xw2/r9Tp4Mn6Lk1";
    const VENDORS: &str = "sk-Zq7Xw2Vr9Tp4Mn6Lk1Jh8Gf3";

    fn masked(body: &str) -> String {
        let secrets = Secrets::default();
        secrets.add([OWN.to_owned()]);
        String::from_utf8(secrets.masked_stream(body.as_bytes(), &[])).unwrap()
    }

    fn pieces(text: &str, size: usize) -> Vec<String> {
        text.as_bytes().chunks(size).map(|piece| String::from_utf8_lossy(piece).into_owned()).collect()
    }

    #[test]
    fn a_secret_in_deltas_of_any_kind_is_masked_in_every_dialect_and_changes_no_finding() {
        let read = |dialect, body: &[u8]| {
            let mut checker = Checker::new(dialect);
            checker.feed(body);
            checker.finish()
        };
        for dialect in Dialect::all().filter(|dialect| *dialect != Dialect::plain()) {
            let mut tried = 0;
            for (secret, size) in [(OWN, 1), (OWN, 7), (VENDORS, 1), (VENDORS, 4), (VENDORS, 25)] {
                let deltas = pieces(&format!("Use {secret} now."), size);
                let call = json!({"id": "call_1", "name": "log_in", "input": {"with": secret}});
                for part in [json!({"text": deltas}), json!({"reasoning": deltas}), json!({"tool_calls": [call]})] {
                    let scenario: Scenario = serde_json::from_value(json!({"parts": [part]})).unwrap();
                    let Some(case) = Case::from_scenario(dialect, "secret", scenario) else { continue };
                    let secrets = Secrets::default();
                    secrets.add([OWN.to_owned()]);
                    let (before, after) = (case.check(), read(dialect, &secrets.masked_stream(&case.body, &[])));
                    let expected = json!(before.transcript).to_string().replace(secret, &"*".repeat(secret.len()));
                    let mut expected: serde_json::Value = serde_json::from_str(&expected).unwrap();
                    let mut actual = json!(after.transcript);
                    // These hold the secret in pieces, which the text or the reasoning joins.
                    for member in ["deltas", "events"] {
                        (expected[member], actual[member]) = (().into(), ().into());
                    }
                    assert_eq!((actual, after.findings), (expected, before.findings), "{dialect}: {part}");
                    tried += 1;
                }
            }
            assert!(tried >= 5, "{dialect}");
        }
    }

    #[test]
    fn calls_that_take_turns_are_kept_apart_wherever_their_index_stands() {
        let event = |index: usize, piece: &str| {
            format!("data: {}\n\n", json!({"calls": [{"function": {"arguments": piece}, "index": index}]}))
        };
        let body = |secret: &str| -> String {
            pieces(secret, 5).iter().map(|piece| event(0, piece) + &event(1, "other")).collect()
        };
        for secret in [OWN, VENDORS] {
            assert_eq!(masked(&body(secret)), body(&"*".repeat(secret.len())));
        }
    }

    #[test]
    fn escapes_and_plain_data_hide_nothing() {
        assert_eq!(
            masked("data: {\"a\":\"\\u00e9 \\u005aq7Xw2\\/\"}\n\ndata: {\"a\":\"r9Tp4Mn6Lk1\\n\"}\n\n"),
            "data: {\"a\":\"\\u00e9 \\u002a*******\"}\n\ndata: {\"a\":\"***********\\n\"}\n\n"
        );
        assert_eq!(masked("data: Zq7Xw2/r9\r\n\r\ndata: Tp4Mn6Lk1!"), "data: *********\r\n\r\ndata: *********!");
    }

    #[test]
    fn a_secret_of_digits_leaves_json_valid() {
        let secrets = Secrets::default();
        secrets.add(["1700000000".to_owned()]);
        assert_eq!(secrets.masked_stream(br#"{"created":1700000000}"#, &[]), br#"{"created":9999999999}"#);
    }

    #[test]
    fn no_fixture_is_changed_however_it_is_cut() {
        let secrets = Secrets::default();
        secrets.add([OWN.to_owned(), "content".to_owned(), "assistant".to_owned()]);
        for case in Dialect::all().filter_map(|dialect| Case::named(dialect, "unicode")) {
            for end in (0..=case.body.len()).rev().step_by(37) {
                assert!(secrets.masked_stream(&case.body[..end], &[]) == case.body[..end], "{}", case.id());
            }
        }
    }
}
