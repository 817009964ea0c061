//! Works out what must be built to run the tests of one name.

use crate::paths;
use crate::tools::{self, cargo};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// A browser test that uses one of these runs `shannon` or `shannon-server`.
const PROGRAM_USES: [&str; 4] = ["host()", "Host", "shannon_server", "web_app"];

#[derive(Debug, Default, PartialEq)]
pub struct Needs {
    pub extension: bool,
    /// `shannon`, and `shannon-server` with its web app.
    pub programs: bool,
    /// Arguments that narrow `cargo test`.
    pub targets: Vec<String>,
}

/// A library, program or integration test, with its source files.
struct Target {
    package: String,
    flag: String,
    files: Vec<(PathBuf, String)>,
}

/// Everything is needed unless `args` begin with a name that the source of some test holds.
pub fn needs(args: &[String]) -> Result<Needs> {
    let everything = Needs { extension: true, programs: true, targets: Vec::new() };
    let Some(name) = args.first().filter(|name| !name.starts_with('-')) else { return Ok(everything) };
    Ok(select(name, &targets()?).unwrap_or(everything))
}

fn select(name: &str, targets: &[Target]) -> Option<Needs> {
    let mut needs = Needs::default();
    for Target { package, flag, files } in targets {
        let matching: Vec<_> = files.iter().filter(|(path, source)| may_hold(name, path, source)).collect();
        if matching.is_empty() {
            continue;
        }
        let is_browser_test = package == "shannon-tests" && flag.starts_with("--test");
        let runs_program = matching.iter().any(|(_, source)| PROGRAM_USES.iter().any(|word| source.contains(word)));
        needs.extension |= is_browser_test;
        needs.programs |= (is_browser_test && runs_program) || package == "shannon-server";
        if !needs.targets.contains(flag) {
            needs.targets.push(flag.clone());
        }
    }
    (!needs.targets.is_empty()).then_some(needs)
}

/// Whether a file has a test whose path could contain `name`. It errs towards yes, which only builds more.
fn may_hold(name: &str, path: &Path, source: &str) -> bool {
    let functions = source.split("fn ").skip(1).filter_map(|rest| rest.split('(').next());
    let path = path.to_string_lossy();
    let names: Vec<_> = functions.chain([&*path, "tests"]).collect();
    let has_tests = source.contains("#[test]") || source.contains("::test");
    has_tests && name.split("::").all(|part| names.iter().any(|name| name.contains(part)))
}

fn targets() -> Result<Vec<Target>> {
    let output = cargo().args(["metadata", "--no-deps", "--format-version=1"]).output()?;
    let metadata: Value = serde_json::from_slice(&output.stdout).context("cargo metadata failed")?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut targets = Vec::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        for target in package["targets"].as_array().into_iter().flatten() {
            let flag = match text(&target["kind"][0]).as_str() {
                "custom-build" => continue,
                kind @ ("test" | "bin") => format!("--{kind}={}", text(&target["name"])),
                _ => "--lib".to_owned(),
            };
            let root = PathBuf::from(text(&target["src_path"]));
            let files = tools::read_tree(root.parent().unwrap_or(paths::root()))?.into_iter();
            let sources = files.filter(|(path, _)| path.extension().is_some_and(|extension| extension == "rs"));
            let files = sources.map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned())).collect();
            targets.push(Target { package: text(&package["name"]), flag, files });
        }
    }
    Ok(targets)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(name: &str) -> Option<(bool, bool, String)> {
        let target = |package: &str, flag: &str, path: &str, source: &str| Target {
            package: package.into(),
            flag: flag.into(),
            files: vec![(path.into(), source.into())],
        };
        let targets = [
            target("shannon-agent", "--test=core", "view.rs", "#[test] fn ranks_rows() {}"),
            target("shannon-tests", "--test=browser", "tabs.rs", "#[test] fn opens_a_tab() {}"),
            target("shannon-tests", "--test=browser", "web.rs", "use web_app; #[test] fn signs_in() {}"),
        ];
        select(name, &targets).map(|needs| (needs.extension, needs.programs, needs.targets.join(" ")))
    }

    #[test]
    fn a_name_selects_its_targets_and_what_they_run() {
        assert_eq!(check("view::ranks"), Some((false, false, "--test=core".into())));
        assert_eq!(check("opens_a_tab"), Some((true, false, "--test=browser".into())));
        assert_eq!(check("web::"), Some((true, true, "--test=browser".into())));
        assert_eq!(check("unheard_of"), None);
    }
}
