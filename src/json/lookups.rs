//! For tests: which members a piece of code looks for.

use std::cell::RefCell;

use super::{Json, Kind};

/// A member that was looked for in an object, whether or not it was there.
pub(crate) struct Lookup {
    /// Where the object starts in its text.
    pub(crate) object: usize,
    pub(crate) key: String,
}

thread_local! {
    static NOTED: RefCell<Option<Vec<Lookup>>> = const { RefCell::new(None) };
}

pub(super) fn note(object: Json<'_>, keys: &[&str]) {
    NOTED.with_borrow_mut(|noted| {
        if let Some(noted) = noted.as_mut().filter(|_| object.kind() == Kind::Object) {
            noted.extend(keys.iter().map(|key| Lookup { object: object.span().start, key: (*key).to_owned() }));
        }
    });
}

/// The lookups that `work` makes.
pub(crate) fn of(work: impl FnOnce()) -> Vec<Lookup> {
    NOTED.set(Some(Vec::new()));
    work();
    NOTED.take().unwrap_or_default()
}
