//! What release 147565e stored, as `tests/release-147565e/README.md` lists it, opens whole and goes on.

use crate::support::*;
use protocol::PANEL_PORT;
use serde_json::{Value, json};
use shannon_tests::models::follow;
use shannon_tests::shannon_server::PASSWORD;
use shannon_tests::{Harness, Model, Reply, Request, ShannonServer, WebApp, council, eventually, paths};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

const ADA: &str = "ada@example.com";
const RESUMED: &str = "Resumed.";
const GUESTS: &str = "<title>Guests</title><label>Name <input id=guest></label>\
                      <button onclick=\"fetch('/guest?name=' + guest.value)\">Add</button>";

fn frozen(name: &str) -> PathBuf {
    paths::root().join("tests/release-147565e").join(name)
}

fn exported() -> Vec<Value> {
    let file: Value = serde_json::from_slice(&std::fs::read(frozen("export.json")).unwrap()).unwrap();
    file["records"].as_array().unwrap().clone()
}

fn model() -> Model {
    let agent = follow(json!([click("Count")]));
    Arc::new(
        move |request: &Request| if request.schema.is_some() { agent(request) } else { Reply::Text(RESUMED.into()) },
    )
}

/// Every exported record is among `held`, with all that it had. Only how far unfinished work has come may differ.
#[track_caller]
fn assert_whole(held: &[Value], is_meant: fn(&Value) -> bool) {
    let records = exported();
    assert_eq!(BTreeSet::from_iter(records.iter().map(|record| record["kind"].as_str().unwrap())).len(), 11);
    for record in records.iter().filter(|record| is_meant(record)) {
        let now = held.iter().find(|other| other["id"] == record["id"]).unwrap_or_else(|| panic!("{record} is lost"));
        assert_eq!(now["parent"], record["parent"]);
        let labels = now["sources"].as_array().unwrap();
        assert!(record["sources"].as_array().unwrap().iter().all(|label| labels.contains(label)), "{record}");
        let is_running = record["body"]["state"] == "running";
        for (field, value) in record["body"].as_object().unwrap() {
            let is_fixed = match field.as_str() {
                // An import switches automations off.
                "lastState" | "enabled" => false,
                field => !is_running || ["text", "task", "question", "workflow", "context"].contains(&field),
            };
            let is_kept = now["body"][field] == *value || (value == "" && now["body"][field] == "auto");
            assert!(is_kept || !is_fixed, "{field} is now {} in {record}", now["body"][field]);
        }
    }
}

/// The body of the entry that has this text.
fn entry(harness: &Harness, text: &str) -> Value {
    let mut entries = harness.stored("records").into_iter().filter(|record| record["kind"] == "entry");
    entries.find(|record| record["body"].to_string().contains(text)).unwrap()["body"].clone()
}

/// Opens the entry's conversation in the panel, presses a button of its card, and waits until it has ended.
#[track_caller]
fn go_on(harness: &Harness, entry: &Value, button: &str) -> Value {
    let (id, window) = (entry["id"].as_str().unwrap(), harness.panel.window);
    let open = json!({"type": "open", "conversation": entry["conversation"]});
    let script = format!(
        "(port => [{{type: 'hello', window: {window}}}, {open}].forEach(command => port.postMessage(command)))
            (chrome.runtime.connect({{name: '{PANEL_PORT}'}}))"
    );
    harness.panel.session.eval(&script).unwrap();
    let button = format!("document.querySelector('#entry-{id} [data-do={button}]')");
    harness.panel.session.wait_for(&format!("!!{button}")).unwrap();
    harness.panel.session.eval(&format!("{button}.click()")).unwrap();
    let mut ended = Value::Null;
    let waited = devtools::poll("it to end", || {
        ended = harness.stored("records").into_iter().find(|record| record["id"] == id).unwrap()["body"].take();
        Ok((ended["state"] == "done").then_some(()))
    });
    assert!(waited.is_ok(), "it did not end: {ended}\nThe panel shows: {}", harness.panel.text("body").unwrap());
    ended
}

#[test]
fn a_profile_opens_whole_and_each_unfinished_job_goes_on() {
    // The missed schedule opens the counter at once. Had it failed there, the resumed task would take over its tab.
    let harness = Harness::builder().profile(frozen("profile")).page("/page.html", COUNTER).start();
    harness.gemini.set_model(model());
    harness.chats.set_model_for_all(council::member());
    serve(&harness, "/guests.html", GUESTS);
    assert_whole(&harness.stored("records"), |_| true);
    let settings = harness.in_extension("chrome.storage.local.get()").to_string();
    ["on_device_only", "4711-0815", "browser:claude"].iter().for_each(|kept| assert_has(&settings, kept));

    for question in ["Why was it refused?", "Explain the ferries slowly"] {
        let answer = entry(&harness, &format!(r#""question":{}"#, entry(&harness, question)["id"]));
        assert_eq!(go_on(&harness, &answer, "try-again")["text"], RESUMED);
    }
    for name in ["Failing plan", "Slow plan"] {
        assert_eq!(go_on(&harness, &entry(&harness, name), "resume-workflow")["workflow"]["position"], 2);
    }
    assert_lacks(
        &harness
            .gemini
            .requests()
            .iter()
            .map(|call| call.prompt.rsplit("Question: ").next().unwrap())
            .collect::<String>(),
        "Describe",
    );
    let steps = go_on(&harness, &entry(&harness, "Count to two"), "resume")["steps"].take();
    assert_eq!(steps.as_array().unwrap().iter().filter(|step| step["verb"] == "click").count(), 2, "{steps}");

    for (file, prefix) in [("paused.csv", 'P'), ("working.csv", 'W')] {
        let card = go_on(&harness, &entry(&harness, file), "resume");
        let sent: Vec<_> =
            harness.server.hits("/guest").into_iter().map(|hit| hit.uri).filter(|uri| uri.contains(prefix)).collect();
        assert_eq!(sent, (3..=6).map(|row| format!("/guest?name=Slow{prefix}{row}")).collect::<Vec<_>>(), "{card}");
    }

    let asked = entry(&harness, "How do I get to the island?");
    let answer = go_on(&harness, &entry(&harness, &format!(r#""question":{}"#, asked["id"])), "try-again");
    assert_eq!(answer["council"]["members"][0]["answer"]["text"], "Every hour [1].");
    assert_eq!(council::received(&harness, "claude", council::Stage::Answer), 0);
}

#[test]
fn an_export_imports_whole() {
    let harness = Harness::builder().start();
    crate::library::import(&harness, &frozen("export.json"));
    eventually("the import", || harness.stored("records").len() >= exported().len());
    assert_whole(&harness.stored("records"), |_| true);
}

#[test]
fn a_server_database_opens_whole_and_its_cut_off_answer_goes_on() {
    let harness = Harness::builder().start();
    harness.gemini.set_model(model());
    let server = ShannonServer::start_with(&harness.server, Some(&frozen("server")));
    assert_eq!(server.get(&server.sign_in(ADA), "/ext/settings")["council_chair"], "cloud");
    crate::server::sign_in(&harness, &server, ADA);
    // The ledger is never synced, and a run and its conversation only once it has ended.
    assert_whole(&harness.stored("records"), |record| {
        record["kind"] != "ledger" && !record.to_string().contains("Count to two")
    });

    let app = WebApp::open(&harness.browser, &server.url("/"));
    app.sign_in(ADA, PASSWORD);
    app.open_conversation("About eaee8aa");
    app.wait_for("[data-do=try-again]");
    app.page.press("try-again").unwrap();
    app.page.wait_for_text("article[data-run-state=done]:last-of-type", RESUMED).unwrap();
}
