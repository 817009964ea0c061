//! Fetches the real apps and peers that tests and benchmarks run against. Each is fetched again only when its list
//! of packages changes.

use crate::paths;
use crate::tools::{self, succeed};
use anyhow::Result;
use std::path::Path;

/// Only MiniWoB++'s pages are used, so its dependencies are left out.
const MINIWOB: &[&str] = &["--no-deps", "miniwob==1.1.0"];
const DJANGO: &[&str] = &["django>=5.2,<5.3"];
const SCHEMATHESIS: &[&str] = &["schemathesis==4.32.5"];

pub fn for_tests() -> Result<()> {
    // Everything missing is named at once, before the first download.
    let checks = [tools::node().err(), tools::npm().err(), tools::pip().err(), devtools::find_browser().err()];
    let missing: Vec<_> = checks.into_iter().flatten().map(|error| format!("{error:#}")).collect();
    anyhow::ensure!(missing.is_empty(), "{}", missing.join("\n"));

    node_modules(&paths::root().join("tests"))?;
    bundle("widgets")?;
    bundle("chat")?;
    python_packages("schemathesis", &[SCHEMATHESIS], &[])?;
    python_packages("python", &[MINIWOB, DJANGO], &[])
}

pub fn node_peers() -> Result<()> {
    node_modules(&paths::root().join("tests/peers"))
}

pub fn python_peers() -> Result<()> {
    let list = "tests/peers/requirements.txt";
    python_packages("peers", &[&["--requirement", list]], &tools::read(&paths::root().join(list))?)
}

pub fn node_modules(folder: &Path) -> Result<()> {
    let lock = tools::read(&folder.join("package-lock.json"))?;
    tools::once(&folder.join("node_modules/.stamp"), &lock, || {
        succeed(tools::npm()?.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(folder))
    })
}

/// Builds a folder of `tests/pages` into the fixture of the same name.
fn bundle(folder: &str) -> Result<()> {
    let sources = paths::root().join("tests/pages").join(folder);
    let output = paths::fixtures().join(folder);
    let key = (tools::read_tree(&sources)?, tools::read(&paths::root().join("tests/package-lock.json"))?);
    tools::once(&output.join(".stamp"), &key, || {
        tools::clear(&output)?;
        succeed(tools::node()?.arg(sources.join("bundle.mjs")).arg(&output))
    })
}

/// Runs `pip install` into a fixture folder once for each list of arguments. `lock` is what they refer to.
fn python_packages(folder: &str, installs: &[&[&str]], lock: &[u8]) -> Result<()> {
    let output = paths::fixtures().join(folder);
    tools::once(&output.join(".stamp"), &(installs, lock), || {
        tools::clear(&output)?;
        for packages in installs {
            let flags = ["install", "--quiet", "--disable-pip-version-check", "--target"];
            succeed(tools::pip()?.args(flags).arg(&output).args(*packages).env("PIP_ROOT_USER_ACTION", "ignore"))?;
        }
        Ok(())
    })
}
