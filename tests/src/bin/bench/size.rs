//! The shipped wasm's size, and the panel's start-up.

use crate::report::{Report, median};
use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use shannon_tests::{Harness, paths};
use std::io::Write;

const WATCH_FOR_COMPOSER: &str = "new MutationObserver(() => {
    if (document.querySelector('textarea')) globalThis.readyAt ??= performance.now();
}).observe(document, {subtree: true, childList: true})";

pub fn measure(report: &mut Report) -> Result<()> {
    for (name, file, limit) in
        [("Panel wasm, gzipped", "panel", 500.0), ("Worker wasm, gzipped", "background", 1_500.0)]
    {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&std::fs::read(paths::dist().join(format!("wasm/{file}_bg.wasm")))?)?;
        report.at_most(name, gzip.finish()?.len() as f64 / 1_000.0, limit, " KB");
    }
    let harness = Harness::builder().try_start()?;
    let panel = &harness.panel.session;
    panel.call("Page.enable", json!({}))?;
    panel.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": WATCH_FOR_COMPOSER}))?;
    let mut times = Vec::new();
    for _ in 0..7 {
        panel.eval("delete globalThis.readyAt")?;
        panel.call("Page.reload", json!({}))?;
        times.push(panel.wait_for("globalThis.readyAt")?.as_f64().context("the time is a number")?);
    }
    report.note("Panel ready to type, from the start of its load", format!("{:.0} ms", median(times)));
    Ok(())
}
