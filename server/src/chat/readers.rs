//! Reads files and checks scripts in a process of their own: this same program, started with a flag.
//!
//! The parsers recurse as deep as their input nests, and a stack overflow cannot be caught. A thread that hangs cannot
//! be stopped either. This way, a bad file costs one job and not the server.

use protocol::{FileError, FileText, MAX_CAPTURE_CHARS, SyntaxError};
use serde::de::DeserializeOwned;
use serde_json::json;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;

const FILE_FLAG: &str = "--internal-read-file";
const SCRIPT_FLAG: &str = "--internal-check-script";
const TIME_LIMIT: Duration = Duration::from_secs(30);

static AT_ONCE: Semaphore = Semaphore::const_new(2);

pub async fn file_text(bytes: &[u8]) -> Result<FileText, FileError> {
    ask(FILE_FLAG, bytes).await.unwrap_or(Err(FileError::Failed))
}

pub async fn syntax_error(code: &str) -> Option<SyntaxError> {
    let message = "The code is nested too deeply to be checked".to_owned();
    let unchecked = SyntaxError { message, ..SyntaxError::default() };
    ask::<Option<SyntaxError>>(SCRIPT_FLAG, code.as_bytes()).await.unwrap_or(Some(unchecked))
}

/// To be called first in `main`. If this process is a reader, it does the job and gives the exit code.
pub fn run_if_reader() -> Option<ExitCode> {
    let flag = std::env::args_os().nth(1).filter(|flag| flag == FILE_FLAG || flag == SCRIPT_FLAG)?;
    // A server that is killed cannot end a reader that hangs.
    std::thread::spawn(|| {
        std::thread::sleep(TIME_LIMIT);
        std::process::exit(1);
    });
    let mut input = Vec::new();
    if std::io::stdin().read_to_end(&mut input).is_err() {
        return Some(ExitCode::FAILURE);
    }
    let reply = if flag == FILE_FLAG {
        json!(reader::read_file(&input, MAX_CAPTURE_CHARS))
    } else {
        let error = reader::syntax_error(&String::from_utf8_lossy(&input));
        json!(error.map(|error| SyntaxError { message: error.message, line: error.line, column: error.column }))
    };
    // On a line of its own, because a library may print warnings.
    let written = writeln!(std::io::stdout(), "\n{reply}");
    Some(if written.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Once an update has replaced the file, Linux gives a path that leads nowhere. Its link still leads to this program.
fn this_program() -> Option<PathBuf> {
    let path = std::env::current_exe().ok()?;
    Some(if cfg!(target_os = "linux") && !path.exists() { PathBuf::from("/proc/self/exe") } else { path })
}

async fn ask<T: DeserializeOwned>(flag: &str, input: &[u8]) -> Option<T> {
    let _permit = AT_ONCE.acquire().await.ok()?;
    let mut command = tokio::process::Command::new(this_program()?);
    command.arg(flag).env_remove("GEMINI_API_KEY").kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().inspect_err(|error| tracing::error!("a reader did not start: {error}")).ok()?;
    let mut stdin = child.stdin.take()?;
    let work = async move {
        stdin.write_all(input).await.ok()?;
        drop(stdin);
        child.wait_with_output().await.ok()
    };
    let output =
        tokio::time::timeout(TIME_LIMIT, work).await.ok().flatten().filter(|output| output.status.success())?;
    serde_json::from_slice(output.stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next()?).ok()
}
