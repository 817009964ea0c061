//! The local engine against a real Ollama. Its model is too small to do a task, so this is about the wire and its errors.

use crate::support::*;
use serde_json::json;
use shannon_tests::ollama::{MODEL, NARROW_MODEL, Ollama};
use shannon_tests::{Harness, Provider, RunState};
use std::time::Duration;

/// Loading the model and reading the first prompt, beside another test on two cores.
const FIRST_CALL: Duration = Duration::from_secs(300);

fn run(harness: &Harness, task: &str) -> RunState {
    harness.panel.submit(task).unwrap();
    harness.panel.wait_until_settled_within(FIRST_CALL).unwrap()
}

#[test]
fn set_up_finds_ollama_and_one_click_makes_it_answer_tasks_and_questions() {
    let Some(ollama) = Ollama::start().unwrap() else { return };
    let harness = Harness::builder().model_server(ollama.port).start();
    harness.panel.wait_for_text(".setup .local", &format!("Use {MODEL}")).unwrap();
    review(&harness, "local-found");
    let choose = format!(
        "[...document.querySelectorAll('[data-do=use-local]')].find(button => button.innerText.includes('{MODEL}')).click()"
    );
    harness.panel.session.eval(&choose).unwrap();
    harness.panel.wait_for_chip("local").unwrap();
    harness.panel.wait_for_text(".chip", "Local · tiny").unwrap();

    // With one move on offer, any model that keeps to the schema makes it.
    show(&harness, "http://blog.test/page.html", COUNTER);
    assert_eq!((run(&harness, "Click Count"), title(&harness)), (RunState::Done, json!("1")));
    let spent = harness.last_run().spent;
    assert!(spent.len() == 1 && spent[0].provider == Provider::Local && spent[0].usage.output_tokens > 0, "{spent:?}");
    review(&harness, "local-done");

    harness.panel.draft("/ask Say hello").unwrap();
    harness.panel.press_enter().unwrap();
    harness
        .panel
        .session
        .wait_for_within(FIRST_CALL, "!!document.querySelector('.message .byline [data-by=local]')")
        .unwrap();
    assert!(harness.server.cloud_requests().is_empty());
}

#[test]
fn a_missing_model_a_small_window_and_a_stopped_server_each_say_so() {
    let Some(ollama) = Ollama::start().unwrap() else { return };
    let settings = json!({"localEndpoint": ollama.endpoint(), "localModel": NARROW_MODEL, "mode": "only_on_device"});
    let harness = Harness::builder().settings(settings).start();
    show(&harness, "http://blog.test/page.html", COUNTER);
    let fails_with = |message: &str| {
        assert_eq!(run(&harness, "Click Count"), RunState::Failed);
        assert_has(&harness.panel.error().unwrap(), message);
    };
    fails_with("context window is too small");
    harness.change_settings(json!({"localModel": "absent"}));
    fails_with("doesn’t have this model");
    drop(ollama);
    fails_with("server isn’t running");
    review(&harness, "local-stopped");
}

#[test]
fn a_website_is_still_refused_by_ollama() {
    let Some(ollama) = Ollama::start().unwrap() else { return };
    let harness = Harness::builder().settings(json!({"localEndpoint": ollama.endpoint(), "localModel": MODEL})).start();
    harness.panel.wait_for_chip("local").unwrap();
    show(&harness, "http://blog.test/page.html", COUNTER);
    let ask = format!(
        "fetch('{}/api/show', {{method: 'POST', body: '{{\"model\":\"{MODEL}\"}}'}}).then(reply => reply.status, () => 403)",
        ollama.endpoint()
    );
    assert_eq!((harness.in_page(&ask), harness.in_extension(&ask)), (json!(403), json!(200)));
}
