//! In every dialect, a check is the same however the bytes are split, and its parts agree with each other.
#![no_main]

use streamcert::{Checker, Dialect, Outcome, Rule, Verdict};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let other = Dialect::all().cycle().nth(body.len() % 64);
    for dialect in Dialect::detect(body).ok().into_iter().chain(other) {
        let check = |size: usize| {
            let mut checker = Checker::new(dialect);
            body.chunks(size).for_each(|piece| checker.feed(piece));
            checker.finish()
        };
        let checked = check(usize::MAX);
        assert_eq!(check(7), checked);

        let turn = &checked.transcript;
        assert_eq!(turn.deltas.concat(), turn.text);
        assert_eq!(turn.error.is_none(), turn.outcome == Outcome::Complete);
        assert!(turn.outcome != Outcome::Broken || checked.verdict() != Verdict::Pass, "giving up has a reason");
        for finding in &checked.findings {
            assert_eq!(Rule::find(&finding.rule).map(|rule| rule.severity), Some(finding.severity));
            assert!(finding.count > 0 && finding.line.is_some());
            assert!(finding.snippet.iter().all(|snippet| snippet.text.get(snippet.start..snippet.end).is_some()));
        }
    }
});
