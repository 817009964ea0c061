//! The command line.

mod serve;
mod users;

use crate::database::Database;
use crate::legacy;
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::path::PathBuf;
use std::process::ExitCode;
use tracing::Level;

/// Shannon's optional server: accounts, sync, the web app and a model relay.
#[derive(Parser)]
#[command(name = "shannon-server", version)]
struct Arguments {
    /// The folder of the server's database
    #[arg(long, global = true, value_name = "DIR", default_value = "shannon-data")]
    data: PathBuf,
    /// Also log each request
    #[arg(long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve until Ctrl+C. The model's key is read from GEMINI_API_KEY
    Serve(serve::Serve),
    /// Add, change, list or remove accounts
    #[command(subcommand)]
    User(users::Command),
    /// Copy the database to a new file. This is safe while serving
    Backup {
        /// The file to write
        file: PathBuf,
    },
    /// Bring in an extension.db of the older format. This can be run twice
    Import {
        /// The file to read, which is left as it is
        file: PathBuf,
    },
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let level = if arguments.verbose { Level::DEBUG } else { Level::INFO };
    tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).with_target(false).init();
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, but the alternative needs CMake to build")]
    let provider = rustls::crypto::ring::default_provider();
    provider.install_default().expect("nothing has installed a provider yet");
    let runtime = tokio::runtime::Runtime::new().map_err(anyhow::Error::from);
    match runtime.and_then(|runtime| runtime.block_on(run(arguments))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            if error.chain().nth(1).is_some() {
                eprintln!("cause: {}", error.root_cause());
            }
            ExitCode::FAILURE
        }
    }
}

async fn run(Arguments { data, command, .. }: Arguments) -> Result<()> {
    let database = match command {
        Command::Serve(_) | Command::User(users::Command::Add { .. }) => Database::open(&data).await?,
        _ => Database::open_existing(&data).await?,
    };
    let outcome = match command {
        Command::Serve(serve) => serve.run(&database).await,
        Command::User(command) => command.run(&database).await,
        Command::Backup { file } => database.back_up(&file).await.map(|()| println!("Wrote {}.", file.display())),
        Command::Import { file } => legacy::import(&database, &file).await.map(|report| print!("{report}")),
    };
    database.close().await;
    outcome
}
