//! The Prompt API: Chromium's own over its fake engine, and the scripted one for what that cannot do.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::{answering, text};
use shannon_tests::{Harness, Model, Reply, RunState, eventually};
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};

/// Runs that between them are sent a schema with every kind of step.
fn schemas() -> BTreeSet<String> {
    let page = "<button draggable=true onclick=prompt('Who?')>Ask</button><input aria-label=Name><select aria-label=Size><option>S</select>
        <input type=file aria-label=Photo><input type=checkbox aria-label=Gift><textarea aria-label=Notes>Old</textarea><script>vuserMcp = {ping() {}}</script>";
    let replies = [
        json!({"steps": [{"click": "Ask"}]}),
        json!({"steps": [{"click": "Cancel"}]}),
        json!({"steps": [{"copy_table": ["a"]}]}),
        json!({"fields": {"a": 0}, "every_row": true}),
        json!({"rows": []}),
    ];
    let replies = Mutex::new(VecDeque::from(replies));
    let crash = Reply::NanoError { name: "NotReadableError".into(), message: "enough".into() };
    let harness = Harness::builder()
        .nano(Arc::new(move |_| replies.lock().unwrap().pop_front().map_or(crash.clone(), text)))
        .start();
    harness.browser.open_tab("http://blog.test/hard/new-tab.html").unwrap();
    harness.browser.open_tab("about:blank").unwrap();
    show(&harness, "http://blog.test/page.html", page);
    crate::actions::attach(&harness, "photo.txt", "x");
    harness.run("Drag, scroll, press enter, switch tab and put it in a table");
    harness.visit("chrome://version");
    harness.run("What is here?");
    let schemas: BTreeSet<_> =
        harness.nano.requests().iter().map(|request| request.schema.as_ref().unwrap().to_string()).collect();
    let all = schemas.iter().cloned().collect::<String>();
    let steps = "set edit click drag press scroll go web_search switch_tab tool copy_table answer stop rows photo.txt x-guidance";
    steps.split(' ').for_each(|step| assert_has(&all, &format!("\"{step}\"")));
    schemas
}

/// A Nano that answers any question with the words of the page that [`show_local`] shows.
fn local() -> Model {
    Arc::new(|_| text(json!({"steps": [{"answer": "Local."}]})))
}

fn show_local(harness: &Harness) {
    show(harness, "/page.html", "<p>Local.");
}

#[test]
fn chromiums_grammar_compiler_accepts_every_schema() {
    let schemas = schemas();
    let harness = Harness::builder().fake_engine().start();
    let verdict = |schema: &str| -> Value {
        let prompt = format!("model.prompt('x', {{responseConstraint: {schema}, omitResponseConstraintInput: true}})");
        let script =
            format!("LanguageModel.create().then(model => {prompt}).then(() => 'accepted', error => error.name)");
        harness.browser.with_target(harness.browser.worker().unwrap().target(), |worker| worker.eval(&script)).unwrap()
    };
    schemas.iter().for_each(|schema| assert_eq!(verdict(schema), "accepted", "{schema}"));
    assert_eq!(verdict(r#"{"type": "array", "uniqueItems": true}"#), "NotSupportedError");
}

#[test]
fn the_real_bindings_reach_the_fake_engine_whose_echo_moves_the_call_to_the_cloud() {
    let harness = Harness::builder().fake_engine().cloud(answering("From the cloud.")).start();
    harness.command(json!({"type": "download_nano"}), None);
    harness.panel.wait_for_chip("nano").unwrap();
    finish(&harness, "What is two and two?");
    assert_eq!(
        (harness.panel.chip().unwrap(), harness.panel.answer().unwrap()),
        ("cloud".into(), "From the cloud.".into())
    );
    harness.panel.press("chip").unwrap();
    harness.panel.wait_for_text("body", "it is not JSON").unwrap();
}

#[test]
fn nano_is_downloaded_only_on_a_click_and_the_cloud_serves_meanwhile() {
    let harness =
        Harness::builder().nano(local()).nano_availability("after-download").cloud(answering("Remote.")).start();
    show_local(&harness);
    finish(&harness, "Who answers?");
    assert_eq!((harness.panel.answer().unwrap(), harness.nano.created()), ("Remote.".into(), 0));
    harness.panel.press("chip").unwrap();
    harness.panel.press("download-nano").unwrap();
    harness.nano.download_progress(0.4);
    harness.panel.wait_for_text("[role=status]", "40%").unwrap();
    finish(&harness, "And now?");
    assert_eq!(harness.panel.answer().unwrap(), "Remote.");
    harness.nano.download_progress(1.0);
    harness.panel.wait_for_chip("nano").unwrap();
    finish(&harness, "And at last?");
    assert_eq!(harness.panel.answer().unwrap(), "Local.");
}

#[test]
fn one_warm_instance_serves_each_system_prompt_and_clones_are_destroyed() {
    let harness = Harness::builder().nano(local()).start();
    show_local(&harness);
    finish(&harness, "Who answers?");
    finish(&harness, "And now?");
    assert_eq!((harness.nano.created(), harness.nano.cloned()), (1, 2));
    eventually("the clones to go", || harness.nano.live() == 1);
}

#[test]
fn stop_aborts_the_call() {
    let harness = Harness::builder().nano(Arc::new(|_| Reply::Hang)).start();
    harness.panel.submit("Think for ever").unwrap();
    eventually("the call", || harness.nano.requests().len() == 1);
    assert_eq!(press(&harness, "stop"), RunState::Cancelled);
    eventually("the abort", || harness.nano.aborted() == 1);
}

#[test]
fn a_language_that_nano_lacks_goes_to_the_cloud() {
    let harness = Harness::builder().nano(local()).cloud(answering("Remote.")).start();
    harness.nano.set_languages(&["en"]);
    finish(&harness, "Расскажи мне, пожалуйста, какая река самая длинная в Европе и через какие города она протекает");
    assert_eq!(harness.panel.answer().unwrap(), "Remote.");
}

#[test]
fn english_that_is_full_of_names_stays_on_the_device() {
    let harness = Harness::builder().nano(local()).cloud(answering("Remote.")).start();
    harness.nano.set_languages(&["en"]);
    show(&harness, "/page.html", "<p>Local. admin@example.com Settings Billing PDF");
    finish(&harness, "what is admin@example.com in Settings > Billing PDF?");
    assert!(harness.server.cloud_requests().is_empty());
}
