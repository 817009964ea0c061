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
