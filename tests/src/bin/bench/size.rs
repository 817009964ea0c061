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
    let wasm = paths::dist().join("wasm");
    for (name, file, limit) in
        [("Panel wasm, gzipped", "panel", 500.0), ("Worker wasm, gzipped", "background", 1_500.0)]
    {
        report.at_most(name, gzipped_kb(&wasm.join(format!("{file}_bg.wasm")))?, limit, " KB");
        let mut parts = 0.0;
        for part in std::fs::read_dir(wasm.join(file))? {
            parts += gzipped_kb(&part?.path())?;
        }
        report.note("  and its parts that load on demand", format!("{parts:.0} KB"));
    }
    for module in ["reader", "typeset"] {
        let size = gzipped_kb(&wasm.join(format!("{module}_bg.wasm")))?;
        report.note(&format!("The {module} module, loaded on demand"), format!("{size:.0} KB"));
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

fn gzipped_kb(file: &std::path::Path) -> Result<f64> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&std::fs::read(file)?)?;
    Ok(gzip.finish()?.len() as f64 / 1_000.0)
}
