//! Pages into which another extension puts a frame, as a password manager does.

use crate::support::*;
use serde_json::json;
use shannon_tests::models::Follower;
use shannon_tests::{Harness, RunState, eventually, paths};

fn with_manager() -> (Harness, Follower) {
    let follower = Follower::default();
    let harness = Harness::builder().cloud(follower.model()).start();
    let path = paths::root().join("tests/pages/abilities/foreign-frame-extension");
    harness.browser.call("Extensions.loadUnpacked", json!({"path": path})).unwrap();
    (harness, follower)
}

#[test]
fn a_run_goes_on_whenever_the_frame_comes_and_gives_it_back() {
    let (harness, follower) = with_manager();
    for query in ["", "?early"] {
        harness.visit(&format!("/abilities/foreign-frame.html{query}"));
        follower.give(json!([write("Author", "Austen"), click("Search")]));
        finish(&harness, "Search for the author Austen.");
        assert_eq!(title(&harness), "done: Austen");
        assert!(!harness.last_run().untrusted_input);
        harness.wait_in_page("document.querySelectorAll('iframe').length === 1");
        eventually("the debugger to leave", || harness.debugged_tabs().is_empty());
        harness.new_conversation();
    }
}

#[test]
fn a_held_request_is_still_asked_about_and_leaves_once() {
    let (harness, follower) = with_manager();
    let page = "<button onclick=\"fetch('/effect', {method: 'POST'})\">Proceed</button>";
    show(&harness, "http://blog.test/foreign-frame.html", page);
    follower.give(json!([click("Proceed")]));
    assert_eq!(harness.run("Proceed"), RunState::Waiting);
    assert!(harness.server.hits("/effect").is_empty());
    assert_eq!(press(&harness, "allow-once"), RunState::Done);
    assert_eq!(harness.server.hits("/effect").len(), 1);
    show(&harness, "http://blog.test/next.html", "<title>Next</title>");
    assert_eq!(title(&harness), "Next");
}

#[test]
fn a_frame_that_comes_while_a_request_is_held_does_not_send_it() {
    let (harness, follower) = with_manager();
    let page = "<input aria-label=Author><button onclick=\"fetch('/effect', {method: 'POST'})\">Proceed</button>";
    show(&harness, "http://blog.test/foreign-frame.html", page);
    follower.give(json!([click("Proceed")]));
    assert_eq!(harness.run("Proceed"), RunState::Waiting);
    await_parking(&harness);
    // The manager's frame has this effect, unless the page script takes it out first.
    detach_debugger(&harness, "target_closed");
    eventually("the debugger to return", || !harness.debugged_tabs().is_empty());
    assert_eq!((harness.panel.state().unwrap(), harness.server.hits("/effect").len()), (RunState::Waiting, 0));
    assert_eq!((press(&harness, "allow-once"), harness.server.hits("/effect").len()), (RunState::Done, 1));
}
