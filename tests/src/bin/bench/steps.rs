//! Twenty actions with a model that answers at once, against a Playwright script of the same actions.

use crate::peers;
use crate::report::{Report, median};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use shannon_tests::models::Follower;
use shannon_tests::{Harness, RunState};

const STEPS: &str = include_str!("../../../pages/long-form.steps.json");
const ROUNDS: usize = 7;
/// From the task's Enter to the finished card, so the planner's two calls and attaching the debugger count.
pub const STOPWATCH: &str = "void (globalThis.took = new Promise(resolve => {
    let start;
    addEventListener('keydown', () => start = performance.now(), {capture: true, once: true});
    new MutationObserver(() => {
        if (document.querySelector('article.run:not([data-run-state=running])')) resolve(performance.now() - start);
    }).observe(document.body, {subtree: true, attributeFilter: ['data-run-state']});
}))";

pub fn measure(report: &mut Report) -> Result<()> {
    let steps: Value = serde_json::from_str(STEPS)?;
    let follower = Follower::default();
    let harness = Harness::builder().cloud(follower.model()).try_start()?;
    let url = format!("http://127.0.0.1:{}/long-form.html", harness.server.port());
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let peer = peers::run("playwright-steps.mjs", &[url.clone(), STEPS.to_owned()])?
            .pop()
            .context("Playwright printed nothing")?;
        theirs.push(peer["ms"].as_f64().context("Playwright gave no time")?);
        harness.visit(&url);
        follower.give(steps.clone());
        harness.panel.session.eval(STOPWATCH)?;
        harness.panel.submit("Fill in the registration form")?;
        ours.push(harness.panel.session.eval("took")?.as_f64().context("the stopwatch gave no time")?);
        ensure!(
            harness.panel.state()? == RunState::Done && harness.in_page("document.title") == peer["title"],
            "the two forms differ"
        );
        harness.new_conversation();
    }
    let (ours, theirs) = (median(ours), median(theirs));
    report.note("20 actions, median of 7", format!("Shannon {ours:.0} ms, Playwright {theirs:.0} ms"));
    report.at_most("20 actions, against Playwright", ours / theirs, 1.5, "×");
    Ok(())
}
