//! `cargo xtask`: every command that builds, runs, tests or measures Shannon.

mod build;
mod checks;
mod demo;
mod fixtures;
mod follow;
mod package;
mod paths;
mod run;
mod tools;

use anyhow::Result;
use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Build, run, test and measure Shannon")]
enum Task {
    /// Write the unpacked extension to dist/, and build shannon and shannon-server with its web app
    Build,
    /// Write the extension as a zip, with its licence and notices
    Package,
    /// Build, and open a browser with Shannon loaded. GEMINI_API_KEY, if set, is saved to its settings
    Run(run::Run),
    /// Fetch what the tests need and run them all
    Test {
        /// Passed to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Check formatting, clippy's lints, and the JavaScript's lints and types
    Lint,
    /// Run a benchmark and print each figure beside its target
    #[command(disable_help_flag = true)]
    Bench {
        /// The benchmark's name, then its own arguments
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Score a model on the MiniWoB++ text tasks
    #[command(disable_help_flag = true)]
    Eval {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

fn main() -> ExitCode {
    perform(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn perform(task: Task) -> Result<ExitCode> {
    match task {
        Task::Build => {
            build::everything()?;
            println!("Load {} as an unpacked extension at chrome://extensions.", paths::dist().display());
            println!("shannon and shannon-server are in {}.", paths::target().join("debug").display());
            Ok(ExitCode::SUCCESS)
        }
        Task::Package => {
            println!("Wrote {}.", package::package()?.display());
            Ok(ExitCode::SUCCESS)
        }
        Task::Run(options) => run::run(options),
        Task::Test { mut args } => {
            // clap swallows a leading `--`, which `cargo test` needs.
            if std::env::args().nth(2).as_deref() == Some("--") {
                args.insert(0, "--".to_owned());
            }
            checks::test(&args)
        }
        Task::Lint => checks::lint().map(|()| ExitCode::SUCCESS),
        Task::Bench { args } => checks::bench(&args),
        Task::Eval { args } => checks::eval(&args),
    }
}
