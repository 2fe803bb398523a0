//! `streamcert example`.

use clap::builder::PossibleValuesParser;

use super::output::print;
use crate::dialect::declared::Example;

#[derive(Debug, clap::Args)]
pub(super) struct ExampleArgs {
    /// The one whose file to print. Without it, they are listed
    #[arg(value_parser = PossibleValuesParser::new(Example::ALL.iter().map(|example| example.id)))]
    id: Option<String>,
}

pub(super) fn run(args: &ExampleArgs) -> anyhow::Result<()> {
    match args.id.as_deref().and_then(Example::named) {
        Some(example) => print(example.text),
        None => print(&String::from_iter(Example::ALL.iter().map(|it| format!("{:20}{}\n", it.id, it.title)))),
    }
}
