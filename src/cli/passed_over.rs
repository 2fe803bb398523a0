//! The files in a folder that `check` does not judge. However many they are, they get a few rows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::report::Entry;

/// How many files one row names.
const NAMED: usize = 5;
/// How many extensions get a row of their own.
const ROWS: usize = 10;

#[derive(Default)]
pub(super) struct PassedOver {
    by_extension: BTreeMap<String, Files>,
}

#[derive(Default)]
struct Files {
    /// The first in the order of their names.
    named: BTreeSet<String>,
    unnamed: usize,
}

impl Files {
    fn add(&mut self, name: String) {
        self.named.insert(name);
        if self.named.len() > NAMED {
            self.named.pop_last();
            self.unnamed += 1;
        }
    }

    fn into_entry(mut self) -> Option<Entry> {
        let id = self.named.pop_first()?;
        let mut others = Vec::from_iter(self.named);
        others.extend((self.unnamed > 0).then(|| format!("and {} more", self.unnamed)));
        let also = if others.is_empty() { String::new() } else { format!(", like {}", others.join(", ")) };
        Some(Entry::skipped(id, None, format!("passed over as no capture{also}; name a file to have it judged")))
    }
}

impl PassedOver {
    pub(super) fn add(&mut self, path: &Path) {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        self.by_extension.entry(extension).or_default().add(path.display().to_string());
    }

    pub(super) fn into_entries(self) -> impl Iterator<Item = Entry> {
        let mut rows = Vec::from_iter(self.by_extension.into_values());
        let mut rest = Files::default();
        for files in rows.split_off(rows.len().min(ROWS)) {
            rest.unnamed += files.unnamed;
            files.named.into_iter().for_each(|name| rest.add(name));
        }
        rows.into_iter().chain([rest]).filter_map(Files::into_entry)
    }
}
