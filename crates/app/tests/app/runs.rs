//! Stopping, pausing and resuming tasks and batches.

use crate::user::{Host, User, task};
use serde_json::json;

fn held_up_after_ada() -> User {
    let mut user = User::new(Host::Worker);
    user.machine.state().hangs_on = Some("Last sent: Ada");
    user.must(task("Send Ada Bo"));
    user.machine.state().hangs_on = None;
    user
}

#[test]
fn a_stopped_task_stays_stopped() {
    let mut user = held_up_after_ada();
    let run = user.id(0);
    user.must(json!({"type": "stop", "run": run}));
    let mut user = user.after_kill();
    assert_eq!(user.lines(), ["cancelled: Send Ada Bo"]);
    assert_eq!(user.machine.state().sent, ["Ada"]);
    assert_eq!(user.send(json!({"type": "stop", "run": run})), "no_such_run");
}

#[test]
fn a_task_that_was_paused_or_cut_off_by_a_restart_goes_on_when_resumed() {
    for is_restart in [false, true] {
        let mut user = held_up_after_ada();
        let run = user.id(0);
        if !is_restart {
            user.must(json!({"type": "pause", "run": run}));
        }
        let mut user = if is_restart { user.after_restart() } else { user.after_kill() };
        assert_eq!((user.lines(), user.machine.state().sent.len()), (vec!["paused: Send Ada Bo".into()], 1));
        user.must(json!({"type": "resume", "run": run}));
        assert_eq!(user.lines(), ["done: Send Ada Bo"]);
        assert_eq!(user.machine.state().sent, ["Ada", "Bo"]);
    }
}

#[test]
fn a_tab_has_one_task_at_a_time() {
    let mut user = held_up_after_ada();
    user.must(json!({"type": "new", "place": {}}));
    assert_eq!(user.send(task("Send Cy")), "busy");
}

#[test]
fn a_batch_that_a_restart_cut_off_is_resumed_or_stopped_and_sends_no_row_twice() {
    let mut whole = User::new(Host::Worker);
    let (command, before) = (whole.save_batch(&["Ada", "Bo", "Cy"]), whole.machine.state().effects);
    whole.must(command);
    let halfway = (before + whole.machine.state().effects) / 2;
    for (command, state) in
        [(json!({"type": "routines", "op": "resume_batch"}), "done"), (json!({"type": "stop"}), "cancelled")]
    {
        let mut user = User::new(Host::Worker);
        let start = user.save_batch(&["Ada", "Bo", "Cy"]);
        user.machine.state().dies_at = Some(halfway);
        user.must(start);
        let (mut user, mut command) = (user.after_restart(), command);
        assert_eq!(user.lines(), ["paused: Guest: guests.csv"]);
        assert!(matches!(user.machine.state().sent.len(), 1 | 2));

        (command["batch"], command["run"]) = (user.id(0), user.id(0));
        user.must(command);
        let (card, sent) = (user.entries().remove(0), user.machine.state().sent.clone());
        assert_eq!((&card["state"], user.saved()), (&json!(state), vec![]));
        for row in card["batch"]["rows"].as_array().unwrap().iter().filter(|row| row["state"] != "uncertain") {
            assert_eq!(
                sent.iter().filter(|name| row["values"][0] == **name).count(),
                usize::from(row["state"] == "done")
            );
        }
        assert_eq!(sent.contains(&"Cy".to_owned()), state == "done");
    }
}

#[test]
fn a_workflows_password_reaches_its_task_as_a_placeholder_with_no_cue_beside_it() {
    let mut user = User::new(Host::Worker);
    user.machine.state().hangs_on = Some("Task: Enter");
    let steps = json!([{"name": "a", "kind": "task", "text": "Enter {password} there"}]);
    let workflow = json!({"name": "Door", "enabled": true, "parameters": [{"name": "password"}], "steps": steps});
    user.must(json!({"type": "workflows", "op": "save", "workflow": workflow}));
    user.must(
        json!({"type": "workflows", "op": "run", "id": user.last("saved")["id"], "values": {"password": "blue heron"}}),
    );
    assert_eq!(user.lines()[1], "running: Enter {{password_1}} there");
}

#[test]
fn a_password_that_the_first_release_stored_leaves_the_ledger_for_programs() {
    let user = User::new(Host::Worker);
    let (id, conversation) = (protocol::RunId("run".into()), protocol::ConversationId("chat".into()));
    let run =
        protocol::RunView { id, conversation, task: "Log in with password Zebra-77x".into(), ..Default::default() };
    futures::executor::block_on(user.app.platform.library.save_run(&run, 1)).unwrap();
    user.machine.state().stored = [("host-ledger:0".to_owned(), json!({"text": "Typed Zebra-77x"}).to_string())].into();
    let user = user.after_restart();
    assert_eq!(user.machine.state().stored["host-ledger:0"], json!({"text": "Typed ••••••"}).to_string());
}
