//! Runs the scripts in `tests/peers/`, each of which prints a line of JSON for each result.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use shannon_tests::paths;
use std::process::Command;

pub fn run(script: &str, args: &[String]) -> Result<Vec<Value>> {
    let program = if script.ends_with(".py") { "python3" } else { "node" };
    let output = Command::new(program)
        .arg(paths::root().join("tests/peers").join(script))
        .args(args)
        .env("SHANNON_BROWSER", devtools::find_browser()?)
        .env("PYTHONPATH", paths::fixtures().join("peers"))
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{script} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}
