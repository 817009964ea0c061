//! Each kind of job, killed at each of its effects in turn: a write, a model call or an input.

use crate::browser::TAB;
use crate::user::{Host, User, task, three_steps};
use serde_json::{Value, json};

/// `prepare` gives the command that begins the job. A job that was accepted must end as one that was never killed.
/// `check` gets the user after each kill of an accepted job, and after the run with no kill.
fn check(prepare: impl Fn(&mut User) -> Value, check: impl Fn(&mut User)) {
    let mut whole = User::new(Host::Worker);
    let command = prepare(&mut whole);
    let before = whole.machine.state().effects;
    whole.must(command);
    let effects = whole.machine.state().effects;
    let (lines, saved) = (whole.lines(), whole.saved());
    check(&mut whole);
    let mut survived = 0;
    for dies_at in before + 1..=effects {
        let mut user = User::new(Host::Worker);
        let command = prepare(&mut user);
        user.machine.state().dies_at = Some(dies_at);
        let is_accepted = user.send(command) == "accepted";
        let mut user = user.after_kill();
        let ended = user.lines();
        assert!(ended.iter().all(|line| !line.starts_with("running")), "killed at {dies_at}: {ended:?}");
        if is_accepted {
            assert_eq!((ended, user.saved()), (lines.clone(), saved.clone()), "killed at {dies_at}");
            check(&mut user);
            survived += 1;
        }
    }
    assert!(survived * 2 > effects - before, "only {survived} kills came after the job was accepted");
}

#[test]
fn an_answer_about_a_page_ends_the_same() {
    check(
        |_| json!({"type": "ask", "text": "When?", "tab": TAB}),
        |user| {
            assert_eq!(user.lines(), ["done: When?", "done: At nine."]);
            assert_eq!(user.entries()[0]["context"].as_array().unwrap().len(), 1);
        },
    );
}

#[test]
fn a_council_ends_the_same_and_asks_again_only_the_members_that_were_answering() {
    check(
        |_| json!({"type": "ask", "text": "Why?", "choice": "council"}),
        |user| {
            assert_eq!(user.lines(), ["done: Why?", "done: The verdict."]);
            assert!(user.machine.state().asked.len() <= 4);
        },
    );
}

#[test]
fn a_task_sends_nothing_twice_and_leaves_nothing_out() {
    check(
        |_| task("Send Ada Bo"),
        |user| {
            assert_eq!(user.lines(), ["done: Send Ada Bo"]);
            assert_eq!(user.machine.state().sent, ["Ada", "Bo"]);
        },
    );
}

#[test]
fn a_workflow_repeats_no_finished_step() {
    check(
        |user| user.save_workflow(three_steps()),
        |user| {
            assert_eq!((user.lines().len(), &*user.lines()[0]), (7, "done: Poem"));
            let mut asked = user.machine.state().asked.clone();
            assert!(asked.len() <= 4, "{asked:?}");
            asked.dedup();
            assert_eq!(asked, ["Draft", "Polish [a]", "Rhyme [b]"]);
        },
    );
}

#[test]
fn a_workflows_task_is_done_once() {
    check(
        |user| {
            user.save_workflow(
                json!([{"name": "a", "kind": "task", "text": "Send Ada"}, {"name": "b", "text": "Sum up {a}"}]),
            )
        },
        |user| {
            assert_eq!((&*user.lines()[0], user.machine.state().sent.clone()), ("done: Poem", vec!["Ada".to_owned()]))
        },
    );
}

#[test]
fn a_batch_does_each_row_once() {
    check(
        |user| user.save_batch(&["Ada", "Bo", "Cy"]),
        |user| {
            assert_eq!(user.machine.state().sent, ["Ada", "Bo", "Cy"]);
            let rows = user.entries()[0]["batch"]["rows"].clone();
            assert!(rows.as_array().unwrap().iter().all(|row| row["state"] == "done"), "{rows}");
        },
    );
}
