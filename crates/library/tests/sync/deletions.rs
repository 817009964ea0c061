//! Deletions and moves that meet other changes.

use crate::replica::{GENERAL, Replica, settle, three};
use futures::executor::block_on;
use serde_json::json;

/// Conversation `c` with message `old`, in workspace `w`, everywhere.
fn stocked() -> [Replica; 3] {
    let [server, laptop, desktop] = three();
    laptop.put_workspace("w", None).unwrap();
    laptop.begin("c", "w", false);
    laptop.say("c", "old");
    settle(&server, &[&laptop, &desktop]);
    [server, laptop, desktop]
}

/// In whichever order the devices come back, and whether or not the laptop's time to undo was over by then.
#[track_caller]
fn check(offline: impl Fn(&Replica, &Replica), expected: &[&str]) {
    for (laptop_is_first, has_swept) in [(true, true), (true, false), (false, true), (false, false)] {
        let [server, laptop, desktop] = stocked();
        offline(&laptop, &desktop);
        if has_swept {
            laptop.sweep();
        }
        let devices = if laptop_is_first { [&laptop, &desktop] } else { [&desktop, &laptop] };
        settle(&server, &devices);
        for replica in [&server, &laptop, &desktop] {
            replica.sweep();
        }
        settle(&server, &devices);
        for replica in [&server, &laptop, &desktop] {
            assert_eq!(replica.shown(), expected, "laptop first: {laptop_is_first}, swept: {has_swept}");
        }
    }
}

fn rename_often(device: &Replica) {
    for number in 0..9 {
        device.handle_command(
            json!({"op": "rename_conversation", "conversation": "c", "title": format!("Take {number}")}),
        );
        device.put_workspace("w", None).unwrap();
    }
}

#[test]
fn messages_from_both_devices_are_kept() {
    let offline = |laptop: &Replica, desktop: &Replica| {
        laptop.say("c", "p");
        desktop.say("c", "q");
    };
    check(offline, &["w/c: old p q"]);
}

#[test]
fn a_deletion_beats_later_edits() {
    let conversation = |laptop: &Replica, desktop: &Replica| {
        laptop.delete("c");
        rename_often(desktop);
    };
    let workspace = |laptop: &Replica, desktop: &Replica| {
        laptop.handle_command(json!({"op": "delete_workspace", "id": "w"}));
        rename_often(desktop);
    };
    check(conversation, &[]);
    check(workspace, &[]);
}

#[test]
fn a_message_added_to_a_deleted_conversation_is_recovered_alone() {
    let offline = |laptop: &Replica, desktop: &Replica| {
        laptop.delete("c");
        desktop.say("c", "unseen");
    };
    check(offline, &["general-assistant/Recovered messages: unseen"]);
}

#[test]
fn what_was_added_to_a_deleted_workspace_is_kept() {
    let offline = |laptop: &Replica, desktop: &Replica| {
        laptop.handle_command(json!({"op": "delete_workspace", "id": "w"}));
        desktop.say("c", "unseen");
        desktop.put_workspace("inner", Some("w")).unwrap();
        for (id, workspace) in [("d", "w"), ("e", "inner")] {
            desktop.begin(id, workspace, false);
            desktop.say(id, &format!("in-{id}"));
        }
    };
    check(offline, &["general-assistant/Recovered messages: unseen", "general-assistant/d: in-d", "inner/e: in-e"]);
}

#[test]
fn only_the_device_that_can_undo_a_deletion_makes_it_final() {
    let [server, laptop, desktop] = stocked();
    laptop.handle_command(json!({"op": "delete_workspace", "id": "w"}));
    settle(&server, &[&laptop, &desktop]);
    assert!(desktop.shown().is_empty());
    laptop.handle_command(json!({"op": "restore_workspace", "id": "w"}));
    server.sweep();
    desktop.sweep();
    settle(&server, &[&desktop, &laptop]);
    assert_eq!([laptop.shown(), desktop.shown()], [["w/c: old"], ["w/c: old"]]);
}

#[test]
fn long_conversations_are_deleted_and_brought_back_by_an_import_across_pages() {
    let [server, laptop, desktop] = three();
    // Its id sorts after those of its messages, so an import writes it last.
    laptop.begin("z", GENERAL, false);
    for number in 0..450 {
        laptop.say("z", &format!("m{number}"));
    }
    let (file, before) = (laptop.export(), laptop.shown());
    settle(&server, &[&laptop, &desktop]);
    laptop.delete("z");
    settle(&server, &[&laptop, &desktop]);
    assert!(desktop.records().iter().all(|record| !record.is_live()));

    // A device that has not heard of the deletion has not asked to undo it.
    let newcomer = Replica::new("newcomer");
    newcomer.import(&file);
    settle(&server, &[&newcomer, &laptop]);
    assert!(newcomer.shown().is_empty() && laptop.shown().is_empty());

    desktop.import(&file);
    settle(&server, &[&desktop, &laptop]);
    assert!(laptop.shown() == before && server.shown() == before);
    laptop.delete("z");
    settle(&server, &[&laptop, &desktop]);
    assert!(desktop.shown().is_empty());
}

#[test]
fn two_moves_make_no_cycle_and_every_device_shows_one_tree() {
    let [server, laptop, desktop] = stocked();
    laptop.put_workspace("v", None).unwrap();
    settle(&server, &[&laptop, &desktop]);
    laptop.put_workspace("v", Some("w")).unwrap();
    desktop.put_workspace("w", Some("v")).unwrap();
    settle(&server, &[&laptop, &desktop]);
    let trees = [&server, &laptop, &desktop].map(|replica| block_on(replica.library.overview()).unwrap().workspaces);
    assert!(trees[0] == trees[1] && trees[1] == trees[2]);
    assert!(trees[0].len() == 5 && trees[0].iter().all(|workspace| workspace.parent.is_none()));
}
