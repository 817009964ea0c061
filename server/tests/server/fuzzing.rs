//! Schemathesis against the OpenAPI document. `cargo xtask test` fetches it.

use crate::support::{ADA, Data, NO_LIMITS};
use std::path::Path;
use std::process::Command;

#[test]
fn schemathesis_finds_no_server_error() {
    let packages = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/fixtures/schemathesis");
    assert!(packages.exists(), "Schemathesis is missing; `cargo xtask test` fetches it");
    let data = Data::with(&[ADA]);
    let server = data.serve(NO_LIMITS);
    let token = server.token(ADA);
    let output = Command::new("python3")
        .args(["-m", "schemathesis.cli", "run", &format!("http://127.0.0.1:{}/openapi.json", server.port)])
        .args(["--header", &format!("Authorization: Bearer {token}"), "--checks", "not_a_server_error"])
        .args(["--seed", "9", "--max-time", "45", "--max-examples", "10", "--max-redirects", "0"])
        .args(["--suppress-health-check", "all", "--generation-database", "none", "--no-color"])
        // They would revoke the token, and every later request would stop at the guard.
        .args(["--exclude-path-regex", "/logout$"])
        .env("PYTHONPATH", packages)
        .env("no_proxy", "127.0.0.1")
        .current_dir(data.path())
        .output()
        .expect("python3 runs");
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
    let library = server.bearer(&token).get("/ext/sync/pull").ok();
    assert!(library["cursor"].as_u64().unwrap() > 0, "no request got past the guard");
}
