//! Two devices change different things in one record.

use crate::replica::{BANK, GENERAL, NOW, Replica, conversation, settle, three};
use futures::executor::block_on;
use protocol::{Color, Labelled, Mark, Sources};
use serde_json::{Value, json};
use shannon_library::Recap;

/// Conversation `c` in workspace `w`, workspace `v` and a memory. In whichever order the devices come back.
fn check(offline: impl Fn(&Replica, &Replica), expect: impl Fn(&Replica)) {
    for laptop_is_first in [true, false] {
        let [server, laptop, desktop] = three();
        for id in ["v", "w"] {
            laptop.put_workspace(id, None).unwrap();
        }
        laptop.begin("c", "w", false);
        laptop.say("c", "old");
        block_on(laptop.library.add_memory("memory", "I keep otters", NOW)).unwrap();
        settle(&server, &[&laptop, &desktop]);
        // Whatever the desktop does next has the higher clock.
        desktop.library.witness(1_000);
        offline(&laptop, &desktop);
        let devices = if laptop_is_first { [&laptop, &desktop] } else { [&desktop, &laptop] };
        settle(&server, &devices);
        for replica in [&server, &laptop, &desktop] {
            expect(replica);
        }
    }
}

fn rename(device: &Replica, title: &str) {
    device.handle_command(json!({"op": "rename_conversation", "conversation": "c", "title": title}));
}

#[test]
fn a_later_message_title_or_summary_undoes_no_rename_move_or_pin() {
    let offline = |laptop: &Replica, desktop: &Replica| {
        rename(laptop, "Mine");
        laptop.handle_command(json!({"op": "move_conversation", "conversation": "c", "workspace": "v"}));
        laptop.handle_command(json!({"op": "pin", "conversation": "c", "memory": "memory", "pinned": true}));
        desktop.say("c", "p");
        block_on(desktop.library.name(&conversation("c"), Labelled::own("By a model".to_owned()))).unwrap();
        let recap = Recap { text: "So far".into(), through: Mark { at: NOW, id: "p".into() } };
        block_on(desktop.library.set_recap(&conversation("c"), Labelled::own(recap))).unwrap();
    };
    check(offline, |replica| {
        assert_eq!(replica.shown(), ["v/Mine: old p"]);
        assert_eq!(block_on(replica.library.conversation(&conversation("c"))).unwrap().unwrap().pinned, ["memory"]);
    });
}

#[test]
fn a_message_undoes_no_pin_in_a_conversation_from_before_there_were_pins() {
    let [server, laptop, desktop] = three();
    let old = json!({
        "id": "c", "kind": "conversation", "version": 1, "clock": 1, "device": "old", "parent": GENERAL, "at": NOW,
        "sources": [], "body": {"title": "Book a train", "lastState": "done"},
    });
    assert_eq!(block_on(server.library.merge(vec![old], NOW)).unwrap().refused, []);
    block_on(laptop.library.add_memory("memory", "I keep otters", NOW)).unwrap();
    settle(&server, &[&laptop, &desktop]);
    laptop.handle_command(json!({"op": "pin", "conversation": "c", "memory": "memory", "pinned": true}));
    desktop.library.witness(1_000);
    desktop.say("c", "more");
    settle(&server, &[&laptop, &desktop]);
    for replica in [&server, &laptop, &desktop] {
        assert_eq!(block_on(replica.library.conversation(&conversation("c"))).unwrap().unwrap().pinned, ["memory"]);
    }
}

#[test]
fn a_later_colour_or_expansion_undoes_no_rename_or_move() {
    let offline = |laptop: &Replica, desktop: &Replica| {
        laptop.edit_workspace("w", "parent", json!("v")).unwrap();
        // General has no record until now, so each device makes its own.
        for (id, expanded) in [("w", true), (GENERAL, false)] {
            laptop.edit_workspace(id, "name", json!("Mine")).unwrap();
            desktop.edit_workspace(id, "color", json!("teal")).unwrap();
            desktop.edit_workspace(id, "expanded", json!(expanded)).unwrap();
        }
    };
    check(offline, |replica| {
        for (id, parent, expanded) in [("w", "v", true), (GENERAL, "", false)] {
            let shown = replica.workspace(id).unwrap();
            assert_eq!((shown.name.as_str(), shown.color, shown.expanded), ("Mine", Color::Teal, expanded));
            assert_eq!(shown.parent.unwrap_or_default().0, parent);
        }
    });
}

#[test]
fn a_memory_is_reworded_on_one_device_and_archived_on_another() {
    let save = |device: &Replica, statement: &str, archived: bool| {
        let memory = json!({"id": "memory", "statement": statement, "archived": archived});
        device.handle_command(json!({"op": "save_memory", "memory": memory}));
    };
    let offline = |laptop: &Replica, desktop: &Replica| {
        save(laptop, "I kept otters", false);
        save(desktop, "I keep otters", true);
    };
    check(offline, |replica| {
        let memory = block_on(replica.library.memories()).unwrap().remove(0);
        assert_eq!((memory.statement.as_str(), memory.archived), ("I kept otters", true));
    });
}

#[test]
fn a_private_title_keeps_its_labels_through_another_devices_edit() {
    let [server, laptop, desktop] = three();
    laptop.begin("c", GENERAL, false);
    settle(&server, &[&laptop, &desktop]);
    laptop.name_from_bank("c", "secret");
    desktop.library.witness(1_000);
    desktop.say("c", "more");
    settle(&server, &[&desktop, &laptop]);
    assert_eq!([laptop.shown(), desktop.shown()], [["general-assistant/secret: more"], ["general-assistant/c: more"]]);
    assert_eq!(laptop.record("c").unwrap().sources, Sources::of(BANK));
    assert!(!json!(*server.received.borrow()).to_string().contains("secret"));
}

#[test]
fn any_order_and_any_grouping_of_revisions_give_the_same_conversation() {
    let mut random = fastrand::Rng::with_seed(9);
    let merged = |revisions: &[Value]| {
        let replica = Replica::new("server");
        assert_eq!(block_on(replica.library.merge(revisions.to_vec(), NOW)).unwrap().refused, []);
        json!(replica.record("c").unwrap())
    };
    for _ in 0..500 {
        let [a, b, c] = [(); 3].map(|()| {
            let clock = random.u8(2..5);
            let mut older = json!({});
            for part in ["parent", "title", "pinned"] {
                if random.bool() {
                    older[part] = json!(random.u8(..clock));
                }
            }
            let mut either = |a: &'static str, b: &'static str| if random.bool() { a } else { b };
            let (device, parent, origin) = (either("a", "b"), either("w", GENERAL), either("https://a.test", BANK));
            let (title, pin) = (either("Mine", shannon_library::WITHHELD_TITLE), either("m", "n"));
            let body = json!({"title": title, "isNamed": random.bool(), "renames": random.u8(..2), "pinned": [pin]});
            json!({
                "id": "c", "kind": "conversation", "version": 1, "clock": clock, "device": device, "older": older,
                "revivals": random.u8(..8) / 7, "parent": parent, "at": NOW, "sources": [origin],
                "body": (random.u8(..10) > 0).then_some(body),
            })
        });
        let all = merged(&[a.clone(), b.clone(), c.clone()]);
        assert_eq!(merged(&[merged(&[c, b.clone()]), a.clone()]), all);
        assert_eq!(merged(&[b, all.clone(), a]), all);
    }
}
