//! The command line. It is not part of the library's API.

mod baseline;
mod captures;
mod check;
mod config;
mod demo;
mod dialect;
mod example;
mod files;
mod fuzz;
mod generate;
mod infer;
mod interrupt;
mod matrix;
mod options;
mod output;
mod passed_over;
mod reader;
mod readings;
mod reference;
mod replay;
mod request;
mod response;
mod routes;
mod rules;
mod run;
mod saved;
mod schema;
mod serve;
mod server;
mod specification;
mod tap;
mod transport;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime;

use crate::adapter::Input;
use crate::dialect::Dialect;
use crate::report::render::printable;
use dialect::DialectParser;

/// A conformance kit for LLM and agent streams over Server-Sent Events
#[derive(Parser)]
#[command(name = "streamcert", version, after_help = "Exit status: 0 conforms, 1 does not, 2 could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check captured streams
    Check(check::CheckArgs),
    /// Certify a live server, or a gateway by playing the model behind it
    Server(Box<server::ServerArgs>),
    /// Certify a reader, through an adapter in any language
    Reader(reader::ReaderArgs),
    /// Write fixtures to a folder
    Generate(generate::GenerateArgs),
    /// Serve fixtures, or a scripted model, over HTTP
    Serve(serve::ServeArgs),
    /// Check the streams of your own app as they pass through a proxy
    Tap(tap::TapArgs),
    /// Draft the file of a dialect of your own from captures
    Infer(infer::InferArgs),
    /// List the dialect files that ship with the kit, or print one to start from
    Example(example::ExampleArgs),
    /// Show reports side by side, merge shards, and see what changed
    Matrix(matrix::MatrixArgs),
    /// Print the JSON Schema of a dialect or a format
    Schema(schema::SchemaArgs),
    /// List the rules, or explain one
    Rules(rules::RulesArgs),
    /// Certify a built-in correct server and a few broken ones
    Demo(output::Output),
    /// Act as the adapter of the kit's own reader
    Adapter {
        /// How to take each case
        #[arg(long, default_value = "url")]
        input: Input,
        /// The file of a further dialect to read
        #[arg(long, short, value_parser = DialectParser, hide_possible_values = true)]
        dialect: Option<Dialect>,
    },
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command line.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    #[cfg(unix)]
    allow_many_sockets();
    let runtime = runtime_for(&command).max_blocking_threads(4).enable_all().build();
    let result = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(dispatch(command));
        // A read of stdin cannot be cancelled, so it is not waited for.
        runtime.shutdown_background();
        result
    });
    ExitCode::from(result.unwrap_or_else(|error| {
        output::say(&format!("error: {}", printable(&format!("{error:#}"))));
        2
    }))
}

fn runtime_for(command: &Command) -> runtime::Builder {
    // Waking another thread costs more than passing an event on.
    if matches!(command, Command::Tap(_)) {
        return runtime::Builder::new_current_thread();
    }
    // More threads would only reserve more memory: the work is waiting on sockets.
    let mut builder = runtime::Builder::new_multi_thread();
    builder.worker_threads(2);
    builder
}

/// Thousands of streams need as many sockets. Where the limit cannot be raised, opening one says so.
#[cfg(unix)]
fn allow_many_sockets() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(maximum.unwrap_or(u64::MAX).min(65_536)), maximum });
}

/// Gives the exit status.
async fn dispatch(command: Command) -> anyhow::Result<u8> {
    match command {
        Command::Check(args) => check::run(args).await,
        Command::Server(args) => server::run(*args).await,
        Command::Reader(args) => reader::run(args).await,
        Command::Generate(args) => generate::run(&args).map(|()| 0),
        Command::Serve(args) => serve::run(args).await.map(|()| 0),
        Command::Tap(args) => tap::run(args).await,
        Command::Infer(args) => infer::run(&args),
        Command::Example(args) => example::run(&args).map(|()| 0),
        Command::Matrix(args) => matrix::run(&args),
        Command::Schema(args) => schema::run(&args).map(|()| 0),
        Command::Rules(args) => rules::run(&args).map(|()| 0),
        Command::Demo(output) => demo::run(&output).await,
        // Parsing the path of a dialect has made it known.
        Command::Adapter { input, dialect: _ } => crate::harness::reader::own::serve(input).await.map(|()| 0),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "streamcert", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| 0)
        }
    }
}
