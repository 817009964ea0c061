//! Workflows through the real panel: writing one, and running it through a kill, a failure, a stop and a restart.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::follow;
use shannon_tests::{Harness, Model, Reply, Request, eventually};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

const CARD: &str = "document.querySelector('article.workflow')";
const CHAT: &str = "You are Shannon";
const GIST: &str = "/translate a page that counts";

/// `agent` does the tasks, and `answer` is given each question.
fn model(agent: Model, answer: impl Fn(&str) -> Reply + Send + Sync + 'static) -> Model {
    Arc::new(move |request: &Request| match request.schema {
        Some(_) => agent(request),
        None if request.system.starts_with(CHAT) => answer(question_of(request)),
        None => Reply::Text("A title".into()),
    })
}

fn question_of(request: &Request) -> &str {
    request.prompt.rsplit("Question: ").next().unwrap_or_default()
}

/// The calls that were made for answers.
fn asked(harness: &Harness) -> Vec<Request> {
    harness.gemini.requests().into_iter().filter(|request| request.system.starts_with(CHAT)).collect()
}

#[track_caller]
fn wait(harness: &Harness, expression: &str) -> Value {
    harness.panel.session.wait_for(expression).unwrap()
}

#[track_caller]
fn reaches(harness: &Harness, state: &str, done: usize) {
    let count = format!("{CARD}.querySelectorAll('[data-plan=done]').length");
    wait(harness, &format!("{CARD}?.dataset.runState === '{state}' && {count} === {done}"));
}

fn begin(harness: &Harness, name: &str) {
    harness.panel.draft("/workflows ").unwrap();
    harness.panel.press_enter().unwrap();
    wait(harness, "document.activeElement.matches('.automations h2')");
    harness.panel.press("add-workflow").unwrap();
    wait(harness, "document.activeElement.matches('.workflow-editor [name=name]')");
    harness.panel.fill(".workflow-editor [name=name]", name).unwrap();
}

/// Fills in the step of this number, after adding it unless it is the first.
fn write_step(harness: &Harness, number: usize, name: &str, text: &str) {
    let step = format!(".workflow-step:nth-child({number})");
    if number > 1 {
        harness.panel.press("add-step").unwrap();
        wait(harness, &format!("document.activeElement.matches('{step} [name=step]')"));
    }
    harness.panel.fill(&format!("{step} [name=step]"), name).unwrap();
    harness.panel.fill(&format!("{step} [name=text]"), text).unwrap();
}

fn save(harness: &Harness) {
    harness.panel.press("save-workflow").unwrap();
    wait(harness, "document.activeElement.matches('[data-do=edit-workflow]')");
}

#[test]
fn three_steps_outlast_a_killed_worker_and_resume_after_a_failure() {
    let (agent, hold) = Hold::at(1, follow(json!([click("Count"), click("Count")])));
    let reports = AtomicUsize::new(0);
    let answer = move |question: &str| match question.starts_with("Report") {
        false => Reply::Text(GIST.into()),
        true if reports.fetch_add(1, Ordering::SeqCst) > 0 => Reply::Text("All counted.".into()),
        true => {
            let body = format!("data: {}\n\n", json!({"promptFeedback": {"blockReason": "SAFETY"}}));
            Reply::Http { status: 200, body }
        }
    };
    let harness = Harness::builder().cloud(model(agent, answer)).start();
    show(&harness, "http://blog.test/page.html", &format!("{COUNTER}<p>Otters are tallied here."));
    let panel = &harness.panel;

    begin(&harness, "Tally");
    write_step(&harness, 1, "gist", "Describe {page} for {input}");
    write_step(&harness, 2, "report", "Report on {tally}");
    write_step(&harness, 3, "count", "Count to two on {gist}");
    let as_task = "(select => (select.value = 'task', select.dispatchEvent(new Event('change', {bubbles: true}))))
        (document.querySelector('.workflow-step:nth-child(3) [name=kind]'))";
    wait(&harness, as_task);
    panel.press("save-workflow").unwrap();
    panel.wait_for_text(".notice", "Step 2 (report): {tally} is not the page").unwrap();
    review(&harness, "workflow-editor");
    panel.fill(".workflow-step:nth-child(2) [name=text]", "Report on {count}").unwrap();
    panel.press("save-workflow").unwrap();
    panel.wait_for_text(".notice", "{count} is the result of a later step").unwrap();
    panel.session.eval("document.querySelector('.workflow-step:nth-child(3) [data-do=move-up]').focus()").unwrap();
    panel.press_enter().unwrap();
    wait(&harness, "document.activeElement.matches('.workflow-step:nth-child(2) [data-do=move-up]')");
    save(&harness);
    panel.wait_for_text("[data-do=edit-workflow]", "/tally · gist → count → report").unwrap();
    review(&harness, "workflow-list");

    panel.press("run-workflow").unwrap();
    panel.fill(".routine-values [name=value]", "Ada").unwrap();
    panel.press("start").unwrap();
    hold.reached();
    reaches(&harness, "running", 1);
    harness.kill_worker();
    reaches(&harness, "failed", 2);
    panel.session.eval(&format!("{CARD}.scrollIntoView()")).unwrap();
    review(&harness, "workflow-failed");
    panel.press("resume-workflow").unwrap();
    reaches(&harness, "done", 3);
    panel.wait_for_text(".message .prose", "All counted.").unwrap();

    assert_eq!(title(&harness), "2");
    assert_eq!(wait(&harness, "document.querySelectorAll('.entries > article').length"), 6);
    let asked = asked(&harness);
    let questions: Vec<_> = asked.iter().map(question_of).collect();
    assert_eq!(questions, ["Describe [page] for Ada", "Report on [count]", "Report on [count]"]);
    assert_has(&asked[0].prompt, "Otters are tallied here.");
    assert_has(&asked[2].prompt, "Finished.");
    assert_lacks(&asked[2].prompt, "Otters");
    assert_lacks(&asked[2].prompt, GIST);
    let plan = harness.gemini.requests().into_iter().find(|request| request.schema.is_some()).unwrap().prompt;
    let (words, fenced) = plan.split_once("<<<").unwrap();
    assert_has(words, "Task: Count to two on [gist]\n");
    assert_lacks(words, GIST);
    assert_has(fenced, GIST);
    let records = harness.stored("records");
    let last = records.iter().find(|record| record["body"]["text"] == "All counted.").unwrap();
    assert_eq!(last["sources"], json!(["http://blog.test"]));
}

#[test]
fn an_agent_answers_by_its_workflow_which_is_stopped_and_outlasts_the_browser() {
    let can_polish = Arc::new(AtomicBool::new(false));
    let answers_all = Arc::clone(&can_polish);
    let answer = move |question: &str| match question.starts_with("Polish") {
        false => Reply::Text("A rough draft.".into()),
        true if answers_all.load(Ordering::SeqCst) => Reply::Text("A fine text.".into()),
        true => Reply::Hang,
    };
    let mut harness = Harness::builder().cloud(model(follow(json!([])), answer)).start();
    begin(&harness, "Write twice");
    write_step(&harness, 1, "draft", "Write about {input}");
    write_step(&harness, 2, "final", "Polish {draft}");
    save(&harness);
    let id_of = |harness: &Harness, kind: &str| {
        let record = harness.stored("records").into_iter().find(|record| record["kind"] == kind).unwrap();
        record["id"].as_str().unwrap().to_owned()
    };
    let agent = json!({"name": "Writer", "workflow": id_of(&harness, "workflow")});
    harness.command(json!({"type": "library", "op": "save_agent", "agent": agent}), None);
    let choice = format!("agent:{}", id_of(&harness, "agent"));
    harness.change_settings(json!({"chatModel": choice}));
    harness.panel.press("back").unwrap();
    harness.panel.press("mode-ask").unwrap();
    wait(&harness, &format!("document.querySelector('select[name=chatModel]')?.value === '{choice}'"));
    harness.panel.draft("otters").unwrap();
    harness.panel.press_enter().unwrap();

    eventually("the second step", || asked(&harness).len() == 2);
    harness.panel.press("stop-workflow").unwrap();
    reaches(&harness, "cancelled", 1);
    harness.panel.press("resume-workflow").unwrap();
    eventually("the second step again", || asked(&harness).len() == 3);
    harness.restart();
    reaches(&harness, "paused", 1);
    // A quitting browser can drop its connections before its worker, which then tries the call again.
    let earlier = asked(&harness).len();
    can_polish.store(true, Ordering::SeqCst);
    harness.panel.press("try-again").unwrap();
    reaches(&harness, "done", 2);
    harness.panel.wait_for_text(".message .prose", "A fine text.").unwrap();
    let asked = asked(&harness);
    let questions: Vec<_> = asked.iter().map(question_of).collect();
    assert_eq!(questions, [vec!["Write about otters"], vec!["Polish [draft]"; earlier]].concat());
    assert_has(&asked[earlier].prompt, "A rough draft.");
}
