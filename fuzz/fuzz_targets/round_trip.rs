//! A generated case reads back as what it was made from, and breaks exactly the rules that it names.
#![no_main]

use std::collections::BTreeSet;

use streamcert::Verdict;
use streamcert::generate::{Case, Group};
use streamcert::judge::{MEMBERS, judge};

libfuzzer_sys::fuzz_target!(|case: Case| {
    let checked = case.check();
    let found: BTreeSet<_> = checked.findings.iter().map(|finding| &finding.rule).collect();
    assert_eq!(found, case.rules.iter().collect(), "{}", case.id());
    assert_eq!(judge(&case, MEMBERS, &checked.transcript).verdict, Verdict::Pass, "{}", case.id());
    assert!(case.group != Group::Legal || checked.transcript == case.transcript);
});
