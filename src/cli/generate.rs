//! `streamcert generate`.

use std::path::PathBuf;

use anyhow::ensure;

use super::dialect::{DialectParser, require_writable};
use super::output::say;
use super::{files, serve};
use crate::dialect::Dialect;
use crate::generate::Case;
use crate::generate::corpus;
use crate::generate::recipe::Recipe;
use crate::report::render::printable;
use crate::serve::fixtures::index;

#[derive(Debug, clap::Args)]
pub(super) struct GenerateArgs {
    /// The folder to write to. Files of the same name are replaced, and others are left
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Only this dialect, which may be the path of a .toml file
    #[arg(long, short, value_parser = DialectParser)]
    dialect: Option<Dialect>,
    /// Write random cases from this seed, in place of the corpus
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many random cases for each dialect [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    count: Option<u64>,
    /// The whole corpus: also every pair of framing and delivery, and the very large cases
    #[arg(long, conflicts_with_all = ["seed", "count"])]
    all: bool,
    /// Write the scenarios in this file, in place of the corpus
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "count", "all"])]
    scenario: Option<PathBuf>,
}

pub(super) fn run(args: &GenerateArgs) -> anyhow::Result<()> {
    args.dialect.map(require_writable).transpose()?;
    let script = args.scenario.as_deref().map(serve::read_script).transpose()?;
    let mut cases = Vec::new();
    for dialect in Dialect::all().filter(|dialect| args.dialect.is_none_or(|wanted| wanted == *dialect)) {
        if let (Some(script), Some(path)) = (&script, &args.scenario) {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            cases.extend(
                script
                    .recipes(dialect)
                    .filter_map(|(number, recipe)| Recipe { name: format!("{stem}-{number}"), ..recipe }.build()),
            );
        } else if args.seed.is_some() || args.count.is_some() {
            let first = args.seed.unwrap_or(0).wrapping_mul(1_000_000_000);
            cases
                .extend((0..args.count.unwrap_or(100)).map(|number| Case::random(dialect, first.wrapping_add(number))));
        } else {
            cases.extend(
                corpus::listed(dialect)
                    .into_iter()
                    .filter(|listed| listed.committed || args.all)
                    .map(|listed| listed.case),
            );
        }
    }
    ensure!(!cases.is_empty(), "the dialect cannot express any scenario in the file");
    cases.iter().try_for_each(|case| files::write_fixture(&args.out, case).map(drop))?;
    // One case to a line, so that a change to the corpus reads well in a diff.
    files::write(&args.out.join("index.json"), index(&cases).to_string().replace("{\"id\"", "\n{\"id\"") + "\n")?;
    say(&format!("wrote {} fixtures to {}", cases.len(), printable(&args.out.to_string_lossy())));
    Ok(())
}
