//! Once its buffers have grown, the decoder allocates nothing.

use streamcert::generate::Case;
use streamcert::sse::{Decoder, Item};

#[test]
fn no_event_costs_an_allocation() {
    for name in ["unicode", "unicode.crlf", "unicode.multi-line-data", "unicode.id-fields", "unicode.comments"] {
        let body = Case::named("anthropic".parse().unwrap(), name).unwrap().body;
        let (mut decoder, mut events) = (Decoder::default(), 0);
        let mut pass = || {
            for piece in [1, 100, 1460].into_iter().flat_map(|size| body.chunks(size)) {
                decoder.feed(piece, |item| events += u32::from(matches!(item, Item::Event(_)))).unwrap();
            }
        };
        pass();
        assert_eq!(allocation_counter::measure(pass).count_total, 0, "{name}");
        assert!(events > 40);
    }
}
