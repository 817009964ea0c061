//! Resuming an agent's workflow in the web app.

use crate::rig::{Client, Rig, Socket};
use serde_json::{Value, json};

/// A workflow of three steps, each of which works on the one before. An empty `id` makes a new one.
fn save(app: &mut Socket, id: &str, first: &str) -> String {
    let steps = json!([
        {"name": "draft", "text": first},
        {"name": "polish", "text": "Polish {draft}"},
        {"name": "rhyme", "text": "Rhyme {polish}"},
    ]);
    let workflow = json!({"id": id, "name": "Poem", "enabled": true, "steps": steps});
    app.send(json!({"type": "workflows", "op": "save", "workflow": workflow}));
    app.until(|event| event["op"] == "saved")["id"].as_str().unwrap().to_owned()
}

/// Gives the conversation and the workflow.
fn fail_at_the_second_step(rig: &Rig, client: &Client) -> (String, String) {
    let (id, mut app) = (client.conversation(), client.web_app());
    let workflow = save(&mut app, "", "Draft {input}");
    let agent = json!({"name": "Poet", "prompt": "Write well.", "workflow": workflow});
    app.send(json!({"type": "library", "op": "save_agent", "agent": agent}));
    app.until(|event| event["op"] == "saved");
    let reply = client.post(&format!("/ext/chat/{id}"), &json!({"message": "a poem", "agent": "Poet"}));
    rig.gemini.call().finish("Rough lines");
    rig.gemini.call().fail(403, "Not now");
    assert_eq!(reply.json().0, 424);
    (id, workflow)
}

fn resume(app: &mut Socket, card: &Value) {
    app.send(json!({"type": "workflows", "op": "resume", "card": card["id"]}));
}

/// Gives how many steps are done by then.
fn await_state(app: &mut Socket, card: &Value, state: &str) -> Value {
    app.until(|event| event["id"] == card["id"] && event["state"] == state)["workflow"]["position"].take()
}

#[test]
fn a_workflow_goes_on_after_a_failure_a_restart_and_a_stop_and_repeats_no_finished_step() {
    let mut rig = Rig::start();
    let (id, _) = fail_at_the_second_step(&rig, &rig.user("ada"));
    rig.crash_and_restart();
    let ada = rig.sign_in("ada");
    let (mut app, shown) = ada.open(&id);
    let card = &shown[1];
    assert_eq!((&card["state"], &card["workflow"]["position"]), (&json!("failed"), &json!(1)));

    // The second is a double click.
    resume(&mut app, card);
    resume(&mut app, card);
    let call = rig.gemini.call();
    assert!(call.prompt().contains("Rough lines") && call.prompt().ends_with("Polish [draft]"));
    app.send(json!({"type": "stop", "run": card["id"]}));
    assert_eq!(await_state(&mut app, card, "cancelled"), 1);

    app.send(json!({"type": "retry", "answer": shown[5]["id"], "choice": "gemini-x"}));
    let call = rig.gemini.call();
    assert!(call.model() == "gemini-x" && call.prompt().ends_with("Polish [draft]"));
    call.finish("Smooth lines");
    let call = rig.gemini.call();
    assert!(call.prompt().contains("Smooth lines") && call.prompt().ends_with("Rhyme [polish]"));
    call.finish("Fine lines");
    assert_eq!(await_state(&mut app, card, "done"), 3);

    let steps: Vec<_> = ada.open(&id).1[2..].iter().map(|message| message["text"].clone()).collect();
    assert_eq!(
        steps,
        ["Draft a poem", "Rough lines", "Polish [draft]", "Smooth lines", "Rhyme [polish]", "Fine lines"]
    );
    assert!(rig.gemini.is_uncalled());
}

#[test]
fn a_workflow_is_resumed_only_while_it_is_on_and_from_the_first_step_that_was_changed() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let (id, workflow) = fail_at_the_second_step(&rig, &ada);
    let (mut app, shown) = ada.open(&id);
    let card = &shown[1];

    let mut bob = rig.user("bob").web_app();
    resume(&mut bob, card);
    assert_eq!(bob.until(|event| event["type"] == "refused")["kind"], "not_found");

    app.send(json!({"type": "workflows", "op": "switch", "id": workflow, "enabled": false}));
    resume(&mut app, card);
    assert_eq!(app.until(|event| event["type"] == "refused")["kind"], "switched_off");

    save(&mut app, &workflow, "Sketch {input}");
    resume(&mut app, card);
    let call = rig.gemini.call();
    assert!(call.prompt().ends_with("Sketch a poem"));
    call.finish("New lines");
    let call = rig.gemini.call();
    assert!(call.prompt().contains("New lines") && !call.prompt().contains("Rough lines"));
}

#[test]
fn a_step_is_resumed_with_the_model_that_it_has_now() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let (id, workflow) = fail_at_the_second_step(&rig, &ada);
    let (mut app, shown) = ada.open(&id);
    let steps = json!([
        {"name": "draft", "text": "Draft {input}"},
        {"name": "polish", "text": "Polish {draft}", "model": "gemini-x"},
    ]);
    let workflow = json!({"id": workflow, "name": "Poem", "enabled": true, "steps": steps});
    app.send(json!({"type": "workflows", "op": "save", "workflow": workflow}));
    resume(&mut app, &shown[1]);
    let call = rig.gemini.call();
    assert!(call.model() == "gemini-x" && call.prompt().ends_with("Polish [draft]"));
}
