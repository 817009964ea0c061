//! Watches and scheduled tasks. The model is scripted, so this shows when it is asked, and not how well it judges.

use crate::support::*;
use serde_json::json;
use shannon_tests::models::{answering, text};
use shannon_tests::{Harness, Request, RunState, eventually};
use std::sync::Arc;

fn with_judge() -> Harness {
    let judge = |request: &Request| {
        let line = request.prompt.lines().find(|line| line.contains("Deploy: ")).unwrap();
        let offered = &request.schema.as_ref().unwrap()["properties"]["line"]["enum"];
        let copied = offered.as_array().unwrap().iter().find(|own| *own == line).unwrap_or(&offered[0]);
        text(json!({"line": copied, "verdict": if line.contains("finished") { "tell" } else { "wait" }}))
    };
    Harness::builder().cloud(Arc::new(judge)).start()
}

/// Checks once more, and waits until that is over.
fn check(harness: &Harness) {
    let saved = || harness.working_state().into_iter().filter(|(key, _)| key.contains("watch:")).collect::<Vec<_>>();
    let is_resting = || harness.browser.tabs().unwrap().iter().filter(|tab| tab.url.starts_with("http")).count() <= 1;
    let next = || harness.in_extension("chrome.alarms.get('watches').then(alarm => alarm?.scheduledTime ?? 0)");
    let before = (next(), saved());
    harness.panel.press("check-watch").unwrap();
    eventually("the check", || next() != before.0 && saved() != before.1 && is_resting());
}

fn wait_for_first_check(harness: &Harness) {
    let is_soon = "chrome.alarms.get('watches').then(alarm => alarm?.scheduledTime - Date.now() < 31000)";
    let was_asked = || harness.gemini.requests().len() + harness.nano.requests().len() > 0;
    eventually("the first check", || was_asked() && harness.in_extension(is_soon) == true);
}

#[test]
fn a_watch_sees_its_own_tab_change() {
    let harness = with_judge();
    harness.visit("/abilities/watch.html");
    assert_eq!(harness.run("Tell me when the deploy is finished"), RunState::Waiting);
    wait_for_first_check(&harness);
    review(&harness, "watching");
    harness.in_page("sessionStorage.t = 1");
    harness.wait_in_page("s.textContent === 'finished'");
    harness.panel.press("check-watch").unwrap();
    harness.panel.wait_for_text(".answer", "now says: “Deploy: finished”").unwrap();
    assert_eq!(harness.gemini.requests().len(), 2);
}

#[test]
fn a_watch_outlives_its_tab_and_the_browser_and_asks_no_model_while_nothing_changes() {
    let mut harness = with_judge();
    show(&harness, "http://blog.test/deploy.html", "<p>Deploy: running</p><p>Started 1 minute ago</p>");
    assert_eq!(harness.run("Tell me when the deploy is finished"), RunState::Waiting);
    wait_for_first_check(&harness);
    serve(&harness, "/deploy.html", "<p>Deploy: running</p><p>Started 2 minutes ago</p>");
    check(&harness);
    assert_eq!(harness.gemini.requests().len(), 1);

    harness.restart();
    say(&harness, "/routines");
    harness.panel.press("show-watches").unwrap();
    harness.panel.wait_for_text(".watches .routine", "Tell me when the deploy is finished").unwrap();
    review(&harness, "watches");
    serve(&harness, "/deploy.html", "<p>Deploy: finished</p>");
    harness.panel.close().unwrap();
    harness.kill_worker();
    eventually("the alarm to wake the worker, and the model to be asked", || harness.gemini.requests().len() == 2);
    let is_told = "chrome.notifications.getAll().then(all => Object.keys(all).some(id => id.startsWith('result:')))";
    eventually("the notification", || harness.in_extension(is_told) == true);
}

#[test]
fn a_question_is_scheduled_run_in_its_own_tab_and_stopped() {
    let harness = Harness::builder().cloud(answering("Four are open.")).start();
    show(&harness, "http://blog.test/issues.html", "<p>4 open issues</p>");
    assert_eq!(harness.run("Every Monday at 8:30, tell me how many issues are open"), RunState::Waiting);
    assert!(harness.gemini.requests().is_empty());
    harness.panel.press("check-watch").unwrap();
    eventually("the scheduled run", || {
        harness.stored("records").iter().any(|record| record["body"]["answer"] == "Four are open.")
    });
    assert_has(&prompts(&harness), "Task: tell me how many issues are open\n");
    assert_has(&prompts(&harness), "4 open issues");
    harness.panel.press("stop").unwrap();
    harness.panel.wait_for_state(RunState::Cancelled).unwrap();
    eventually("the alarm to go", || harness.in_extension("chrome.alarms.get('watches').then(Boolean)") == false);
}

#[test]
fn the_user_hears_of_a_change_that_a_small_model_passes_over() {
    let waiting = |request: &Request| {
        let line = &request.schema.as_ref().unwrap()["properties"]["line"]["enum"][0];
        text(json!({"line": line, "verdict": "wait"}))
    };
    let harness = Harness::builder().nano(Arc::new(waiting)).start();
    show(&harness, "http://blog.test/deploy.html", "<p>Status: Deploying</p>");
    assert_eq!(harness.run("Tell me when the deploy is finished"), RunState::Waiting);
    wait_for_first_check(&harness);
    serve(&harness, "/deploy.html", "<p>Status: Live</p>");
    check(&harness);
    harness.panel.wait_for_text(".answer", "has changed: “Status: Live” Shannon is still watching").unwrap();
    assert_eq!(harness.panel.state().unwrap(), RunState::Waiting);
    review(&harness, "watch-changed");
}
