//! The value of `--dialect`: an id, that of an example, or the path of a file.

use std::ffi::OsStr;

use anyhow::bail;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;

use crate::dialect::{Dialect, declared};
use crate::generate::builtin;
use crate::report::render::printable;

/// Reads it, and offers the ids to `--help` and to completions.
#[derive(Clone)]
pub(super) struct DialectParser;

fn ids() -> impl Iterator<Item = &'static str> {
    let examples = declared::Example::ALL.iter().map(|example| example.id);
    Dialect::all().map(Dialect::id).chain(examples.filter(|id| Dialect::by_id(id).is_err()))
}

impl TypedValueParser for DialectParser {
    type Value = Dialect;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Dialect, clap::Error> {
        if !declared::is_path(&value.to_string_lossy()) {
            return PossibleValuesParser::new(ids()).try_map(|id| id.parse()).parse_ref(command, arg, value);
        }
        Dialect::from_file(value)
            .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, printable(&error.to_string()) + "\n"))
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(ids().map(PossibleValue::new)))
    }
}

/// Refuses a dialect whose file does not say enough to write the plainest answer in it.
pub(super) fn require_writable(dialect: Dialect) -> anyhow::Result<()> {
    if let Some(why) = builtin("text").and_then(|text| dialect.misfit(&text)) {
        bail!("no stream can be generated from {}: {why}", dialect.argument());
    }
    Ok(())
}
