//! Tasks on software that others wrote, judged by the software's own state.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::django::{self, Django};
use shannon_tests::models::miniwob::{SOLVERS, solver};
use shannon_tests::models::{follow, small};
use shannon_tests::{Harness, Model, RunState, miniwob};

fn todo_model() -> Model {
    let add = |text| json!({"do": "type", "name": "What needs to be done?", "text": text, "submit": true});
    follow(json!([add("Milk"), add("Eggs"), add("Tea"), click("Eggs"), click("Active")]))
}

/// The same for Nano, whose reply after these is `more`.
fn small_todo_model(more: &[Value]) -> Model {
    let add = |text| json!({"set": "What needs to be done?", "to": text});
    small(json!([&[json!([add("Milk"), add("Eggs"), add("Tea")])], more].concat()))
}

fn last_replies() -> Vec<Value> {
    vec![json!([{"set": "Eggs", "to": "on"}]), json!([{"click": "Active"}]), json!([{"stop": "done"}])]
}

fn do_todos(harness: &Harness, app: &str) {
    harness.visit(&format!("/todomvc/examples/{app}/index.html"));
    finish(harness, "Add Milk, Eggs and Tea, complete Eggs, and show the Active items");
    let stored = "JSON.parse(Object.values(localStorage)[0]).map(todo => [todo.title, todo.completed])";
    assert_eq!(harness.in_page(stored), json!([["Milk", false], ["Eggs", true], ["Tea", false]]));
    let shown = "[...document.querySelectorAll('#todo-list label')].filter(label => label.checkVisibility()).map(label => label.innerText)";
    assert_eq!(harness.in_page(shown), json!(["Milk", "Tea"]));
}

#[test]
fn todomvc_is_done_on_nano_and_nothing_is_sent_to_the_cloud() {
    for app in ["react", "vue"] {
        let harness = Harness::builder().nano(small_todo_model(&last_replies())).cloud(todo_model()).start();
        do_todos(&harness, app);
        assert_eq!(harness.panel.chip().unwrap(), "nano");
        assert!(harness.server.cloud_requests().is_empty());
        harness.panel.press("ledger").unwrap();
        harness.panel.wait_for_text(".ledger", "stayed local").unwrap();
    }
}

#[test]
fn todomvc_is_done_in_the_cloud_through_the_panel() {
    for app in ["react", "vue"] {
        let harness = Harness::builder().cloud(todo_model()).start();
        do_todos(&harness, app);
        assert_eq!(harness.panel.chip().unwrap(), "cloud");
        assert!(harness.gemini.calls().iter().all(|call| call.from_panel));
    }
}

#[test]
fn the_cloud_takes_over_when_nano_fails_in_mid_run() {
    let failing = small_todo_model(&[const { Value::Null }; 3]);
    let harness = Harness::builder().nano(failing).cloud(follow(json!([click("Eggs"), click("Active")]))).start();
    harness.panel.wait_for_chip("nano").unwrap();
    do_todos(&harness, "react");
    assert_eq!(harness.panel.chip().unwrap(), "cloud");
    let by = harness
        .panel
        .session
        .eval("[...document.querySelectorAll('li.step [data-by]')].map(dot => dot.dataset.by)")
        .unwrap();
    assert_eq!(by, json!(["nano", "nano", "nano", "cloud", "cloud"]));
    harness.panel.press("chip").unwrap();
    harness.panel.wait_for_text("body", "the model process died").unwrap();
}

#[test]
fn only_on_device_makes_no_request_even_when_nano_fails() {
    let nano = small_todo_model(&last_replies());
    let harness = Harness::builder().nano(nano).cloud(todo_model()).settings(json!({"mode": "only_on_device"})).start();
    do_todos(&harness, "vue");
    harness.nano.set_model(small(json!([null, null])));
    assert_eq!(harness.run("Again"), RunState::Failed);
    harness.panel.press("settings").unwrap();
    harness.panel.wait_for_text("body", "Shortcuts").unwrap();
    assert_eq!(harness.panel.chip().unwrap(), "nano");
    assert!(harness.server.cloud_requests().is_empty());
}

/// Two tests take half of the tasks each, so that they can run side by side.
fn solve_miniwob(parity: usize) {
    for (task, _) in SOLVERS.iter().skip(parity).step_by(2) {
        let builder = Harness::builder().settings(json!({"approvals": "never"}));
        let harness = builder.cloud(solver(task)).start();
        for seed in 1..=5 {
            let state = harness.run(&miniwob::start(&harness, task, seed));
            assert_eq!((state, miniwob::reward(&harness)), (RunState::Done, 1.0), "{task} at seed {seed}");
            harness.new_conversation();
        }
    }
}

#[test]
fn five_miniwob_tasks_are_done_in_the_cloud() {
    solve_miniwob(0);
}

#[test]
fn five_more_miniwob_tasks_are_done_in_the_cloud() {
    solve_miniwob(1);
}

#[test]
fn django_admin_log_in_create_filter_and_edit() {
    let shop = Django::start().unwrap();
    let steps = json!([
        write("Username:", django::USER), write("Password:", django::PASSWORD), click("Log in"),
        click("Books"), click("Add book"), write("Title:", "Salt Roads"), write("Author:", "Imke Vogel"),
        {"do": "select", "name": "Genre:", "option": "Poetry"}, write("Price:", "12.50"), click("Save"),
        click("Poetry"), click("Salt Roads"), write("Price:", "14"), click("Save"),
    ]);
    let harness = Harness::builder().cloud(follow(steps)).start();
    harness.visit(&shop.url("/admin/"));
    assert_eq!(harness.run("Add Salt Roads, filter by Poetry, and change its price to 14"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "password");
    assert_eq!(press(&harness, "allow-once"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "Salt Roads");
    assert_eq!(press(&harness, "allow-task"), RunState::Done);
    let book = shop.books().unwrap().into_iter().find(|book| book["title"] == "Salt Roads").unwrap();
    assert_eq!((&book["genre"], &book["price"]), (&json!("Poetry"), &json!("14.00")));
    assert_has(harness.in_page("location.search").as_str().unwrap(), "genre__exact=Poetry");
    assert_lacks(&prompts(&harness), django::PASSWORD);
}
