//! What several tests share.

use serde_json::{Value, json};
use shannon_tests::models::{Observation, Role, except, follow};
use shannon_tests::{Harness, Model, RunState, eventually};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

pub const COUNTER: &str = "<title>0</title><button onclick='document.title = out.value = ++out.value'>Count</button><output id=out>0</output>";

pub fn click(name: &str) -> Value {
    json!({"do": "click", "name": name})
}

pub fn write(name: &str, text: &str) -> Value {
    json!({"do": "type", "name": name, "text": text})
}

pub fn go(url: &str) -> Value {
    json!({"do": "go", "url": url})
}

/// A harness whose cloud follows `steps`, showing `html`.
pub fn on_page(html: &str, steps: Value) -> Harness {
    let harness = Harness::builder().cloud(follow(steps)).start();
    show(&harness, "http://blog.test/page.html", html);
    harness
}

pub fn serve(harness: &Harness, path: &str, html: &str) {
    harness.server.page(path, &format!("<!doctype html><meta charset=utf-8>{html}"));
}

pub fn show(harness: &Harness, url: &str, html: &str) {
    serve(harness, &url[url.rfind('/').unwrap()..], html);
    harness.visit(url);
}

#[track_caller]
pub fn finish(harness: &Harness, task: &str) {
    assert_eq!(harness.run(task), RunState::Done);
}

/// Sends a text that starts no run.
pub fn say(harness: &Harness, text: &str) {
    harness.panel.draft(text).unwrap();
    harness.panel.press_enter().unwrap();
}

/// Presses a button of the run's card, and gives the state that the run next rests in.
pub fn press(harness: &Harness, button: &str) -> RunState {
    harness.panel.press(button).unwrap();
    harness.panel.wait_until_settled().unwrap()
}

pub fn title(harness: &Harness) -> Value {
    harness.in_page("document.title")
}

/// Every prompt that either model got, as one text.
pub fn prompts(harness: &Harness) -> String {
    [harness.nano.requests(), harness.gemini.requests()]
        .concat()
        .iter()
        .map(|request| request.prompt.clone() + "\n")
        .collect()
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "{unwanted:?} is in:\n{text}");
}

const NAMELESS: &str = "[...document.querySelectorAll('button, input, select, textarea, a')]
    .filter(control => control.checkVisibility() && !(control.ariaLabel || control.innerText.trim() || control.labels?.length))
    .map(control => control.outerHTML)";

/// What axe-core finds serious or critical in a page.
pub fn accessibility_findings(page: &devtools::Session) -> Value {
    if page.eval("typeof axe").unwrap() == "undefined" {
        let script =
            std::fs::read_to_string(shannon_tests::paths::root().join("tests/node_modules/axe-core/axe.min.js"));
        page.eval(&format!("{};0", script.unwrap())).unwrap();
    }
    let findings = "axe.run({resultTypes: ['violations'], preload: false}).then(({violations}) => violations
        .filter(({impact}) => impact === 'serious' || impact === 'critical')
        .flatMap(({id, nodes}) => nodes.map(node => `${id}: ${node.html.slice(0, 120)} ${node.any[0]?.message ?? ''}`)))";
    page.eval(findings).unwrap()
}

/// Saves the panel's state in both themes, and checks that it fits the column and is accessible.
#[track_caller]
pub fn review(harness: &Harness, name: &str) {
    for (theme, is_dark) in [("dark", true), ("light", false)] {
        harness.panel.set_dark(is_dark).unwrap();
        harness
            .panel
            .session
            .wait_for(
                "document.getAnimations().every(animation => animation.effect.getTiming().iterations === Infinity)",
            )
            .unwrap();
        harness.screenshot(&format!("{name}-{theme}"));
        assert_eq!(accessibility_findings(&harness.panel.session), json!([]), "{name}, {theme}");
    }
    let overflows = "[document.documentElement, ...document.querySelectorAll('main, main > *')].some(box => box.clientWidth > 1 && box.scrollWidth > box.clientWidth + 1)";
    assert_eq!(
        harness.panel.session.eval(&format!("[{NAMELESS}, {overflows}]")).unwrap(),
        json!([[], false]),
        "{name}"
    );
}

/// Holds a model's reply back while the test does something.
pub struct Hold {
    reached: mpsc::Receiver<()>,
    release: mpsc::Sender<()>,
}

impl Hold {
    /// `model`, held the first time that its navigator has `steps` steps behind it. `model` is asked only on release.
    pub fn at(steps: usize, model: Model) -> (Model, Self) {
        let ((arrive, reached), (release, released)) = (mpsc::channel(), mpsc::channel());
        let (released, is_spent) = (Mutex::new(released), Arc::new(AtomicBool::new(false)));
        let hold = move |sight: &Observation| {
            let is_due =
                sight.role == Role::Navigator && sight.step_count == steps && !is_spent.swap(true, Ordering::SeqCst);
            let is_abandoned = is_due && (arrive.send(()).is_err() || released.lock().unwrap().recv().is_err());
            is_abandoned.then_some(shannon_tests::Reply::Hang)
        };
        (except(model, hold), Self { reached, release })
    }

    pub fn reached(&self) {
        self.reached.recv_timeout(Duration::from_secs(60)).expect("the model was not called");
    }

    pub fn release(self) {
        self.release.send(()).unwrap();
    }
}

pub fn await_parking(harness: &Harness) {
    let held = || harness.in_extension("chrome.storage.session.get('held-requests')");
    eventually("the request to be parked", || held()["held-requests"][0]["parking"]["is_failed"] == true);
}

pub fn cancel_debugging_bar(harness: &Harness) {
    // A headless browser has no bar to click, so its two effects are brought about by hand.
    detach_debugger(harness, "canceled_by_user");
}

pub fn detach_debugger(harness: &Harness, reason: &str) {
    let cancel = format!(
        "(async tab => {{ await chrome.debugger.detach(tab); chrome.debugger.onDetach.dispatch(tab, '{reason}') }})({{tabId: {}}})",
        harness.tab_id()
    );
    harness.browser.worker().unwrap().eval(&cancel).unwrap();
}
