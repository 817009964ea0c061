//! The Prompt API: Chromium's own over its fake engine, and the scripted one for what that cannot do.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::{answering, follow};
use shannon_tests::{Harness, Reply, RunState, eventually};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Runs that between them are sent every kind of schema, with every action on offer.
fn schemas() -> BTreeSet<String> {
    let page = "<button onclick=confirm('Sure?')>Ask</button><input aria-label=Name><select aria-label=Size><option>S</select>
        <input type=file aria-label=Photo><div style='height:40px;overflow:auto' aria-label=List><p style=height:400px>Long</div>";
    let steps = json!([click("Ask"), {"do": "dialog", "accept": false}, {"do": "read", "columns": ["a", "b"]}, {"do": "open_tab", "url": "http://blog.test/page.html"}]);
    let harness = on_page(page, steps);
    harness.nano.set_takes_images(true);
    crate::actions::attach(&harness, "photo.txt", "x");
    finish(&harness, "Try it all");
    harness.visit("chrome://version");
    finish(&harness, "And here");
    let schemas: BTreeSet<_> =
        harness.nano.requests().iter().map(|request| request.schema.as_ref().unwrap().to_string()).collect();
    let all = schemas.iter().cloned().collect::<String>();
    let actions = "click hover type select press drag scroll find read upload dialog go open_tab switch_tab close_tab back search wait note screenshot ask done rows plan";
    actions.split(' ').for_each(|action| assert_has(&all, &format!("\"{action}\"")));
    schemas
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
    let harness = Harness::builder()
        .nano(answering("Local."))
        .nano_availability("after-download")
        .cloud(answering("Remote."))
        .start();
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
    let harness = on_page(COUNTER, json!([click("Count"), click("Count"), click("Count")]));
    finish(&harness, "Count to three");
    assert_eq!((harness.nano.created(), harness.nano.cloned()), (2, 6));
    eventually("the clones to go", || harness.nano.live() == 2);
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
    let harness = Harness::builder().nano(answering("Local.")).cloud(answering("Remote.")).start();
    harness.nano.set_languages(&["en"]);
    finish(&harness, "Расскажи мне, пожалуйста, какая река самая длинная в Европе и через какие города она протекает");
    assert_eq!(harness.panel.answer().unwrap(), "Remote.");
}

#[test]
fn a_loop_gets_a_hint_then_a_new_plan_then_the_cloud() {
    let stuck = shannon_tests::models::navigator(|sight| match sight.lines.iter().any(|line| line.ends_with(" 1")) {
        true => shannon_tests::models::done("Counted."),
        false => sight.named("Nothing").unwrap().click(),
    });
    let harness = Harness::builder().nano(stuck).cloud(follow(json!([click("Count")]))).start();
    show(&harness, "/page.html", &format!("{COUNTER}<button>Nothing</button>"));
    finish(&harness, "Count once");
    assert_has(&prompts(&harness), "Hint: ");
    assert_has(&prompts(&harness), "Plan another way");
    assert_eq!(
        (title(&harness), harness.gemini.requests().len(), harness.panel.chip().unwrap()),
        (json!("1"), 1, "nano".into())
    );
}
