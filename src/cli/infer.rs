//! `streamcert infer`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};

use super::captures::{self, FoundFile, Standing};
use super::output::{print, say};
use crate::capture::Body;
use crate::check::Checker;
use crate::dialect::Dialect;
use crate::dialect::declared::Example;
use crate::infer::{self, Unusable};
use crate::model::word;
use crate::report::render::printable;

/// The most bytes of all captures together.
const MOST_BYTES: u64 = 8 << 20;

#[derive(Debug, clap::Args)]
pub(super) struct InferArgs {
    /// Captures of one backend, as `check` takes them. A tool call and a failure among them make a better draft
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// What to call the dialect
    #[arg(long, default_value = "my-backend")]
    id: String,
}

/// The bodies of the captures, and what each is called.
#[derive(Default)]
struct Captures {
    names: Vec<String>,
    bodies: Vec<Vec<u8>>,
    /// The length of them all.
    bytes: u64,
}

impl Captures {
    fn add(&mut self, file: &FoundFile) -> anyhow::Result<()> {
        if let Standing::Trouble(why) = &file.standing {
            bail!("{why}");
        }
        for response in file.open(file.source(), None)?.responses {
            // A refusal says nothing about the stream.
            let (Body::Saved(body), true) = (response.body, response.head.is_none_or(|head| head.is_success())) else {
                continue;
            };
            let room = MOST_BYTES - self.bytes;
            let mut bytes = Vec::new();
            body.take(room).read_to_end(&mut bytes)?;
            ensure!(
                (bytes.len() as u64) < room,
                "the captures are past the limit of {} MiB; a few are enough",
                MOST_BYTES >> 20
            );
            self.names.push(printable(&file.id()).to_string());
            self.bytes += bytes.len() as u64;
            self.bodies.push(bytes);
        }
        Ok(())
    }
}

/// Prints the draft, and says how it reads each capture. The status is 1 if it needs an edit before it can be used.
pub(super) fn run(args: &InferArgs) -> anyhow::Result<u8> {
    let mut captures = Captures::default();
    for file in captures::find(&args.paths).filter(FoundFile::is_read) {
        captures.add(&file).with_context(|| format!("cannot read {}", file.id()))?;
    }
    ensure!(!captures.bodies.is_empty(), "no capture has the body of a response that succeeded");
    let draft = infer::draft(&args.id, &captures.bodies).map_err(|why| match why {
        Unusable::NoEvents(place) => anyhow!("{} has no events of SSE and no lines of JSON", captures.names[place]),
        Unusable::MixedWires => {
            anyhow!("the captures are not all SSE, or all lines of one form; give those of one backend")
        }
    })?;
    print(&draft.text)?;
    draft.cautions.iter().for_each(|caution| say(&format!("warning: {}", printable(caution))));
    if let Some(Example { id, title, .. }) = infer::example_for(&captures.bodies[0]) {
        say(&format!("this looks like {title}, whose file `streamcert example {id}` prints"));
    }
    let dialect = match Dialect::from_toml(&draft.text) {
        Ok(dialect) => dialect,
        Err(error) => {
            say(&format!("the draft needs an edit: {}", printable(&error.to_string())));
            return Ok(1);
        }
    };
    for (name, body) in captures.names.iter().zip(&captures.bodies) {
        say(&format!("{name}: {}", reading(dialect, body)));
    }
    Ok(0)
}

fn reading(dialect: Dialect, body: &[u8]) -> String {
    let mut checker = Checker::new(dialect);
    checker.feed(body);
    let checked = checker.finish();
    let turn = &checked.transcript;
    let (characters, calls, outcome) = (turn.text.chars().count(), turn.tool_calls.len(), word(turn.outcome));
    let findings: String = checked.findings.iter().map(|finding| format!(", {}", finding.rule)).collect();
    format!("the draft reads {characters} character(s) of text and {calls} call(s); the outcome is {outcome}{findings}")
}
