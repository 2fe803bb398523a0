//! Holding the writers to the recordings: a member that nearly every real event has is in ours.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;
use streamcert::Dialect;
use streamcert::generate::{Group, corpus};

use crate::material::recordings;

/// A kind of object must be in this many recordings for them to say what is usual.
const ENOUGH: usize = 10;
/// What a user or a model chose the members of.
const FREE_FORM: [&str; 6] = ["input", "args", "parameters", "metadata", "schema", "tools"];

/// For each kind of object in one stream, the members that every such object has.
#[derive(Default)]
struct Members(BTreeMap<String, BTreeSet<String>>);

impl Members {
    fn of(dialect: Dialect, body: &[u8]) -> Self {
        let mut members = Self::default();
        dialect.events(body).iter().for_each(|event| members.add("", event));
        members
    }

    fn add(&mut self, path: &str, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add(path, item)),
            Value::Object(object) => {
                let kind = format!("{path}({})", value["type"].as_str().unwrap_or_default());
                let names: BTreeSet<_> = object.keys().cloned().collect();
                self.0.entry(kind.clone()).or_insert_with(|| names.clone()).retain(|name| names.contains(name));
                for (name, member) in object.iter().filter(|(name, _)| !FREE_FORM.contains(&name.as_str())) {
                    self.add(&format!("{kind}.{name}"), member);
                }
            }
            _ => {}
        }
    }
}

pub(crate) fn are_written(dialect: Dialect, owners: &[&str]) {
    let own = recordings().into_iter().filter(|(of, host, _)| *of == dialect && owners.contains(&host.as_str()));
    let real: Vec<_> = own.map(|(_, _, path)| Members::of(dialect, &fs::read(path).unwrap())).collect();
    let mut compared = 0;
    let mut lacking = BTreeSet::new();
    for case in corpus(dialect).iter().filter(|case| case.group == Group::Legal && !case.name.contains('.')) {
        for (kind, written) in Members::of(dialect, &case.body).0 {
            let seen: Vec<_> = real.iter().filter_map(|members| members.0.get(&kind)).collect();
            let is_usual =
                |name: &&String| 10 * seen.iter().filter(|names| names.contains(*name)).count() >= 9 * seen.len();
            for name in seen.iter().copied().flatten().filter(is_usual).filter(|_| seen.len() >= ENOUGH) {
                compared += 1;
                if !written.contains(name) {
                    lacking.insert(format!("{kind}.{name}"));
                }
            }
        }
    }
    assert!(compared > 100, "{compared}");
    assert!(lacking.is_empty(), "{lacking:#?}");
}
