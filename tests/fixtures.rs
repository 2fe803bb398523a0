//! One test for each committed fixture, read from disk as a user's would be.

#[path = "support/expectation.rs"]
mod expectation;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;
use streamcert::Dialect;
use streamcert::generate::Case;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let index: Value = serde_json::from_slice(&fs::read(root.join("index.json")).unwrap()).unwrap();
    let trial = |entry: &Value| {
        let [id, name, dialect] = ["id", "name", "dialect"].map(|key| entry[key].as_str().unwrap().to_owned());
        let [json, body] = ["json", dialect.parse::<Dialect>().unwrap().extension()]
            .map(|extension| root.join(format!("{id}.{extension}")));
        Trial::test(id, move || {
            expectation::checker_agrees(&Case::from_fixture(&name, &fs::read_to_string(json)?, fs::read(body)?)?);
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), index["cases"].as_array().unwrap().iter().map(trial).collect())
        .exit_code()
}
