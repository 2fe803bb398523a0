//! The `streamcert` command.

fn main() -> std::process::ExitCode {
    streamcert::cli::main()
}
