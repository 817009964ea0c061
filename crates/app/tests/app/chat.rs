//! Stopping, retrying, editing and resuming answers and workflows, which work alike in the worker and on the server.

use crate::user::{Host, User, file, three_steps};
use serde_json::json;

fn on_both(test: impl Fn(User)) {
    [Host::Worker, Host::Server].map(User::new).into_iter().for_each(test);
}

#[test]
fn a_stopped_answer_keeps_its_words_and_a_retry_takes_its_place() {
    on_both(|mut user| {
        user.machine.state().hangs_on = Some("Why?");
        user.ask("Why?");
        assert_eq!(user.lines(), ["done: Why?", "running: Well"]);
        assert_eq!(user.ask("And?"), "still_answering");

        let answer = user.id(1);
        user.must(json!({"type": "stop", "run": answer}));
        let mut user = user.after_kill();
        assert_eq!((user.lines(), user.saved()), (vec!["done: Why?".into(), "cancelled: Well".into()], vec![]));

        user.machine.state().hangs_on = None;
        user.must(json!({"type": "retry", "answer": answer}));
        assert_eq!((user.lines()[1].as_str(), user.id(1)), ("done: On Why?", answer));
    });
}

#[test]
fn an_edit_replaces_all_that_followed_even_an_answer_under_way() {
    on_both(|mut user| {
        user.ask("One?");
        user.machine.state().hangs_on = Some("Two?");
        user.ask("Two?");
        let question = user.id(0);
        user.must(json!({"type": "edit", "question": question, "text": "Three?"}));
        assert_eq!((user.lines(), user.saved()), (vec!["done: Three?".into(), "done: On Three?".into()], vec![]));
    });
}

#[test]
fn an_attached_file_goes_with_the_next_question_only() {
    on_both(|mut user| {
        user.must(json!({"type": "attach", "source": file("notes.txt", "The gate opens at nine.")}));
        assert_eq!(user.last("context")["captures"][0]["title"], "notes.txt");
        user.ask("When?");
        assert_eq!((user.lines()[1].as_str(), &user.last("context")["captures"]), ("done: At nine.", &json!([])));
        assert_eq!((user.entries()[0]["context"][0]["chars"].clone(), user.saved()), (json!(23), vec![]));
    });
}

#[test]
fn an_answer_that_a_restart_cut_off_waits_for_the_user() {
    for host in [Host::Worker, Host::Server] {
        let mut user = User::new(host);
        user.machine.state().hangs_on = Some("Why?");
        user.ask("Why?");
        let shown = user.entries().remove(1);
        user.machine.state().hangs_on = None;
        let mut user = user.after_restart();
        // A browser's first panel shows it unasked.
        assert_eq!(user.last("conversation")["id"] == shown["conversation"], host == Host::Worker);
        user.must(json!({"type": "open", "conversation": shown["conversation"]}));
        assert_eq!((user.entries()[1]["state"].clone(), user.machine.state().asked.len()), (json!("paused"), 1));
        user.must(json!({"type": "retry", "answer": shown["id"]}));
        assert_eq!(user.lines(), ["done: Why?", "done: On Why?"]);
    }
}

#[test]
fn an_agents_workflow_goes_on_after_a_failure_and_a_stop_and_repeats_no_finished_step() {
    on_both(|mut user| {
        let agent = json!({"name": "Poet", "workflow": user.save_workflow(three_steps())["id"]});
        user.must(json!({"type": "library", "op": "save_agent", "agent": agent}));
        user.machine.state().fails_on = Some("Polish");
        user.must(json!({"type": "ask", "text": "A poem", "choice": format!("agent:{}", user.last("saved")["id"].as_str().unwrap())}));
        let mut user = user.after_kill();
        assert_eq!(
            user.lines()[1..],
            ["failed: Poem", "done: Draft", "done: On Draft", "done: Polish [a]", "failed: "]
        );

        let card = user.id(1);
        user.machine.state().fails_on = None;
        user.machine.state().hangs_on = Some("Rhyme");
        user.must(json!({"type": "workflows", "op": "resume", "card": card}));
        user.must(json!({"type": "stop", "run": card}));
        assert_eq!((&*user.lines()[1], &*user.lines()[7]), ("cancelled: Poem", "cancelled: Well"));

        user.machine.state().hangs_on = None;
        let step = user.id(7);
        user.must(json!({"type": "retry", "answer": step}));
        assert_eq!((&*user.lines()[1], user.saved()), ("done: Poem", vec![]));
        assert_eq!(user.machine.state().asked, ["Draft", "Polish [a]", "Polish [a]", "Rhyme [b]", "Rhyme [b]"]);
    });
}

#[test]
fn full_storage_refuses_a_question_and_does_not_hide_an_answer() {
    let mut user = User::new(Host::Worker);
    user.machine.state().hangs_on = Some("Why?");
    user.ask("Why?");
    let answer = user.id(1);
    user.machine.state().is_full = true;
    user.must(json!({"type": "stop", "run": answer}));
    assert_eq!((&user.last("refused")["kind"], &user.last("message")["text"]), (&json!("storage"), &json!("Well")));
    assert_eq!(user.ask("And?"), "storage");
}
