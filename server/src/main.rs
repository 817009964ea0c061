//! The `shannon-server` binary.

use std::process::ExitCode;

fn main() -> ExitCode {
    shannon_server::chat::run_if_reader().unwrap_or_else(shannon_server::cli::main)
}
