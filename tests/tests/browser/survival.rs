//! Runs that outlive the worker, the tab, the browser and a full disk.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::{Role, answering, except, follow};
use shannon_tests::{Harness, RunState, endurance, eventually};
use std::time::Duration;

/// A run that has clicked once and is thinking about the second click.
fn half_way() -> (Harness, Hold) {
    let (model, hold) = Hold::at(1, follow(json!([click("Count"), click("Count")])));
    let harness = Harness::builder().cloud(model).start();
    show(&harness, "/page.html", COUNTER);
    harness.panel.submit("Count to two").unwrap();
    hold.reached();
    (harness, hold)
}

/// Until its outcome is saved, a restart makes the first click uncertain.
fn await_saved_click(harness: &Harness) {
    let is_thinking =
        |job: &Value| job["run"]["phase"]["think"] == "navigate" && job["run"]["view"]["steps"][0].is_object();
    eventually("the click to be saved", || harness.working_state().values().any(is_thinking));
}

#[track_caller]
fn assert_resumes(harness: &Harness, error: &str, count: &str) {
    harness.panel.wait_for_state(RunState::Paused).unwrap();
    assert_has(&harness.panel.error().unwrap(), error);
    assert_eq!(press(harness, "resume"), RunState::Done);
    assert!(harness.tab_titles().iter().any(|title| title == count), "{:?}", harness.tab_titles());
    assert_eq!(harness.panel.steps().unwrap().len(), 2);
}

#[test]
fn ten_worker_kills_lose_no_run_and_send_nothing_twice() {
    let tally = endurance::kill_workers(10, 1).unwrap();
    assert_eq!((tally.lost, tally.repeated), (0, 0), "{tally:?}");
}

#[test]
fn a_killed_worker_comes_back_by_itself_with_the_panel_closed() {
    let (model, hold) = Hold::at(0, follow(json!([click("Ring")])));
    let harness =
        Harness::builder().cloud(model).settings(json!({"trustedInput": false, "approvals": "never"})).start();
    show(&harness, "/page.html", "<button onclick=fetch('/effect')>Ring</button>");
    harness.panel.submit("Ring").unwrap();
    hold.reached();
    harness.panel.close().unwrap();
    harness.browser.kill_worker().unwrap();
    eventually("the click", || harness.server.hits("/effect").len() == 1);
}

#[test]
fn a_reply_whose_headers_take_a_minute_does_not_end_the_run() {
    let slow = except(follow(json!([click("Ring")])), |sight| {
        if sight.role == Role::Planner {
            std::thread::sleep(Duration::from_secs(60));
        }
        None
    });
    let harness = Harness::builder().cloud(slow).start();
    show(&harness, "/page.html", "<button onclick=fetch('/effect')>Ring</button>");
    harness.panel.submit("Ring").unwrap();
    eventually("the panel's call", || harness.gemini.calls().len() == 1);
    harness.panel.close().unwrap();
    eventually("the worker's call", || harness.gemini.calls().len() == 2);
    let attached = harness.browser.call("Target.getTargets", json!({})).unwrap()["targetInfos"]
        .as_array()
        .unwrap()
        .iter()
        .any(|target| target["attached"] == true);
    assert!(!attached, "an attached client would keep the worker alive");
    devtools::poll_within(Duration::from_secs(120), "the click", || Ok(harness.server.hits("/effect").pop())).unwrap();
    let plans = harness.gemini.requests().iter().filter(|request| request.prompt.contains("Plan the task")).count();
    assert_eq!(plans, 2, "a worker that had died would have asked again");
}

#[test]
fn a_closed_tab_pauses_the_run() {
    let (harness, _hold) = half_way();
    harness.browser.open_tab("about:blank").unwrap();
    harness.browser.close_target(&harness.page()).unwrap();
    assert_resumes(&harness, "closed", "1");
}

#[test]
fn a_crashed_tab_pauses_the_run() {
    let (harness, _hold) = half_way();
    // The page dies before it can answer.
    let _ = harness
        .browser
        .with_target(&harness.page(), |page| page.call_within(Duration::from_secs(1), "Page.crash", json!({})));
    assert_resumes(&harness, "crashed", "1");
}

#[test]
fn a_browser_restart_pauses_the_run() {
    let (mut harness, _hold) = half_way();
    await_saved_click(&harness);
    harness.restart();
    assert_resumes(&harness, "restarted", "1");
}

#[test]
fn an_extension_update_pauses_the_run_which_finds_its_tab_again() {
    let (mut harness, _hold) = half_way();
    await_saved_click(&harness);
    harness.browser.call("Extensions.loadUnpacked", json!({"path": shannon_tests::paths::dist()})).unwrap();
    eventually("the old panel to go", || !harness.panel.session.is_attached());
    harness.reopen_panel();
    assert_resumes(&harness, "restarted", "2");
}

#[test]
fn an_action_cut_off_by_a_restart_is_uncertain_and_the_user_is_asked() {
    let mut harness = Harness::builder().cloud(follow(json!([click("Ring")]))).start();
    // The spinner keeps the action unfinished for long enough to end the browser in the middle of it.
    show(
        &harness,
        "/page.html",
        "<button onclick=\"fetch('/effect'); this.after(document.createElement('progress'))\">Ring</button>",
    );
    harness.panel.submit("Ring").unwrap();
    eventually("the click", || harness.server.hits("/effect").len() == 1);
    harness.restart();
    assert_eq!(press(&harness, "resume"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "Ring");
    review(&harness, "uncertain");
    assert_eq!((press(&harness, "done"), harness.server.hits("/effect").len()), (RunState::Done, 1));
}

#[test]
fn full_storage_stops_the_run_before_it_acts_and_damages_nothing() {
    let (model, hold) = Hold::at(1, follow(json!([click("Count"), click("Count"), click("Count")])));
    let harness = Harness::builder().cloud(model).start();
    show(&harness, "/page.html", COUNTER);
    harness.panel.submit("Count").unwrap();
    hold.reached();
    let worker = harness.browser.worker().unwrap();
    let fill = "globalThis.put = IDBObjectStore.prototype.put;
        void (IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError') })";
    worker.eval(fill).unwrap();
    hold.release();
    assert_eq!((harness.panel.wait_until_settled().unwrap(), title(&harness)), (RunState::Paused, json!("1")));
    assert_has(&harness.panel.error().unwrap(), "Storage is full");
    worker.eval("void (IDBObjectStore.prototype.put = put)").unwrap();
    assert_eq!((press(&harness, "resume"), title(&harness)), (RunState::Done, json!("2")));
    assert_eq!(harness.last_run().steps.len(), 2);
}

#[test]
fn what_a_newer_version_stored_is_left_untouched() {
    let harness = Harness::builder().cloud(answering("Four.")).start();
    finish(&harness, "Two and two?");
    let conversation = harness.last_run().conversation;
    harness.in_extension(&format!(
        "new Promise(resolve => indexedDB.open('shannon').onsuccess = opened => {{
            const change = opened.target.result.transaction(['records', 'state'], 'readwrite'), records = change.objectStore('records');
            records.get('{conversation}').onsuccess = got => records.put({{...got.target.result, version: 99, extra: true}});
            change.objectStore('state').put(JSON.stringify({{run: {{version: 99}}, surroundings: {{}}}}), 'live:future');
            change.oncomplete = () => resolve();
        }})"
    ));
    let before = (harness.stored("records"), harness.stored("state"));
    harness.kill_worker();
    harness.panel.draft("And three?").unwrap();
    harness.panel.press_enter().unwrap();
    harness.panel.wait_for_text(".notice", "newer").unwrap();
    assert_eq!((harness.stored("records"), harness.stored("state")), before);
}
