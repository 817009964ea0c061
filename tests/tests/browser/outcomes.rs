//! A save that the site refuses never ends as Done. The cases of `tests/pages/outcomes` are model-labelled.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::Follower;
use shannon_tests::{Harness, RunState, paths};

fn address(case: &str) -> String {
    format!("http://bank.test/outcomes/site.html?case={case}")
}

/// A case with `misses` is known to go wrong, and says why.
#[test]
fn a_replay_ends_as_the_site_answered() {
    let harness = Harness::builder().start();
    let steps = json!([
        {"verb": "type", "target": {"name": "Title"}, "value": "Salt Roads"},
        {"verb": "click", "target": {"name": "Save"}},
    ]);
    let routine = json!({"name": "Save", "command": "save", "enabled": true, "start": address("{case}"), "steps": steps,
        "parameters": [{"name": "case"}], "approved": protocol::Risk::WRITES});
    harness.save_routine(&serde_json::from_value(routine).unwrap());
    let cases = std::fs::read_to_string(paths::root().join("tests/pages/outcomes/cases.json")).unwrap();
    let mut wrong = Vec::new();
    for case in serde_json::from_str::<Vec<Value>>(&cases).unwrap() {
        let name = case["case"].as_str().unwrap();
        harness.visit(&address(name));
        let state = harness.run(&format!("/save case={name}"));
        let card = harness.panel.text("article.run").unwrap().replace('\n', " ");
        let is_right = match case["refused"] == true {
            true => state == RunState::Failed && !card.contains("no longer fits"),
            false => state == RunState::Done,
        };
        wrong.extend((is_right == case["misses"].is_string()).then(|| format!("{case}: {state:?} {card}")));
        harness.new_conversation();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_task_is_done_only_once_its_refused_save_has_been_made_good() {
    let follower = Follower::default();
    let harness = Harness::builder().cloud(follower.model()).start();
    let save = "fetch(`/reply?type=application/json&status=${t.value}&body={\"message\":\"Title is taken\"}`, {method: 'POST'})";
    let page =
        format!("<label>Title <input id=t></label><button id=b>Save</button><script>b.onclick = () => {save}</script>");
    let run = |titles: &[&str]| {
        harness.new_conversation();
        show(&harness, "http://blog.test/page.html", &page);
        follower.give(titles.iter().flat_map(|title| [write("Title", title), click("Save")]).collect());
        let mut state = harness.run("Save it");
        while state == RunState::Waiting {
            state = press(&harness, "allow-once");
        }
        (state, harness.panel.text("article.run").unwrap())
    };
    let (state, card) = run(&["422"]);
    assert_eq!(state, RunState::Failed);
    ["didn’t accept", "error 422: “Title is taken”"].iter().for_each(|part| assert_has(&card, part));
    assert_lacks(&card, "Finished.");
    assert_has(&prompts(&harness), "REFUSED");
    review(&harness, "refused-save");
    assert_has(&run(&["500"]).1, "may or may not have taken effect");
    assert_eq!(run(&["422", "200"]).0, RunState::Done);
}
