//! The commands that judge the code: tests, lints, benchmarks and the evaluation.

use crate::build::{self, Profile};
use crate::tools::{self, cargo, exit_code, succeed};
use crate::{fixtures, paths, selection};
use anyhow::Result;
use std::process::{Command, ExitCode};

const DENY_WARNINGS: [&str; 3] = ["--", "-D", "warnings"];

pub fn test(profile: Profile, args: &[String]) -> Result<ExitCode> {
    let needs = selection::needs(args)?;
    if needs.extension || needs.programs {
        fixtures::for_tests()?;
    }
    if needs.programs {
        build::everything(profile)?;
    } else if needs.extension {
        build::dist(profile)?;
    }
    exit_code(cargo().args(["test", "--workspace"]).args(needs.targets).args(args))
}

pub fn lint() -> Result<()> {
    succeed(cargo().args(["fmt", "--all", "--check"]))?;
    fixtures::node_modules(paths::root())?;
    for script in ["lint", "typecheck"] {
        succeed(tools::npm()?.args(["run", "--silent", script]))?;
    }
    succeed(cargo().args(["clippy", "--workspace", "--all-targets"]).args(DENY_WARNINGS))?;
    tools::add_wasm_target()?;
    succeed(cargo().arg("clippy").args(build::wasm_packages()).args(DENY_WARNINGS))
}

pub fn bench(args: &[String]) -> Result<ExitCode> {
    let name = args.first().map(String::as_str);
    if matches!(name, Some("view" | "steps" | "replay" | "mcp")) {
        fixtures::node_peers()?;
    }
    if name == Some("view") {
        fixtures::python_peers()?;
    }
    build::everything(Profile::Shipped)?;
    // These two time the binaries as users install them.
    if matches!(name, Some("mcp" | "server")) {
        build::release_programs()?;
        return exit_code(program("bench")?.env("SHANNON_HOST", paths::target().join("release/shannon")).args(args));
    }
    // The stand-in model answers inside the measured time, and unoptimized it takes milliseconds a call.
    if name == Some("steps") {
        return exit_code(
            tools::cargo().args(["run", "--release", "--package=shannon-tests", "--bin=bench", "--"]).args(args),
        );
    }
    exit_code(program("bench")?.args(args))
}

pub fn eval(args: &[String]) -> Result<ExitCode> {
    build::dist(Profile::Quick)?;
    exit_code(program("eval")?.args(args))
}

/// Builds one of the test crate's programs.
fn program(name: &str) -> Result<Command> {
    fixtures::for_tests()?;
    build::programs(&[name])?;
    Ok(Command::new(paths::target().join("debug").join(name)))
}
