//! Dialects that files declare, from the library.

mod corpus;
#[path = "../support/expectation.rs"]
mod expectation;
mod forms;
mod mistakes;
mod reading;
mod unlisted;

use std::path::Path;

use streamcert::{Checked, Checker, Dialect};

fn declared(path: &str) -> Dialect {
    Dialect::from_file(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn check(dialect: Dialect, body: impl AsRef<[u8]>) -> Checked {
    let mut checker = Checker::new(dialect);
    checker.feed(body.as_ref());
    checker.finish()
}
