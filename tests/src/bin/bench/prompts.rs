//! The size of the instructions, and of a small model's whole prompt on each page.

use crate::report::{Report, largest};
use crate::view::Saved;
use anyhow::{Result, ensure};
use serde_json::json;
use shannon_tests::{Harness, count_tokens};

/// A question gets the most text, and a change the most controls.
const TASKS: [&str; 2] = ["What figures does this page give, and for which years?", "Sign me up with ada@example.com"];

/// The harness's Nano must refuse every call, which ends each run after its first prompt.
pub fn measure(harness: &Harness, pages: &[Saved], report: &mut Report) -> Result<()> {
    let opening = agent::prompt::NAVIGATOR.lines().next();
    let mut systems: Vec<_> = harness.gemini.requests().into_iter().map(|request| request.system).collect();
    systems.retain(|system| system.lines().next() == opening);
    ensure!(!systems.is_empty(), "no run reached the cloud's navigator");
    let sizes = systems.iter().map(|system| count_tokens(system) as f64);
    report.at_most("The cloud navigator's instructions, at their longest", largest(sizes), 600.0, " tokens");
    harness.change_settings(json!({"mode": "only_on_device"}));
    for (page, task) in pages.iter().flat_map(|page| TASKS.map(|task| (page, task))) {
        harness.visit(&page.url);
        harness.run(&crate::reach::as_task(task));
        harness.new_conversation();
    }
    harness.change_settings(json!({"mode": "only_in_cloud"}));
    let requests = harness.nano.requests();
    ensure!(requests.len() >= pages.len(), "only {} runs reached the model", requests.len());
    let sizes = requests.iter().map(|request| (count_tokens(&request.system) + count_tokens(&request.prompt)) as f64);
    report.at_most("Largest whole prompt on the device", largest(sizes), 3_000.0, " tokens");
    Ok(())
}
