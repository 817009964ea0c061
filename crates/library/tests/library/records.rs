//! The rules for every record, and what earlier and later releases stored.

use crate::disk::Disk;
use crate::support::*;
use futures::executor::block_on;
use protocol::{LedgerEntry, RunState, RunView, Sources, Usage};
use serde_json::{Value, json};
use shannon_library::{RECORD_VERSION, Record, StoreError};
use std::sync::atomic::Ordering;

/// Records as users have them stored. They must open in every release, so this file is never edited.
const VERSION_1: &str = include_str!("../version-1.json");

#[test]
fn saved_runs_are_listed_and_reopen_in_order() {
    let disk = Disk::empty();
    let library = disk.open("laptop");
    let (first, other, follow_up) = (run("a", "z", 10), run("b", "y", 20), run("a", "x", 30));
    let finished = RunView { state: RunState::Done, ..follow_up.clone() };
    for (view, now) in [(&first, 10), (&other, 20), (&follow_up, 30), (&finished, 40)] {
        block_on(library.save_run(view, now)).unwrap();
    }

    let reopened = disk.open("laptop");
    assert_eq!(
        block_on(reopened.conversations()).unwrap(),
        [summary("a", "private task z", 40, RunState::Done), summary("b", "private task y", 20, RunState::Running)]
    );
    assert_eq!(runs(&reopened, "a"), [first, finished]);
    assert!(runs(&reopened, "unknown").is_empty());
}

#[test]
fn a_title_is_one_short_line() {
    let disk = Disk::empty();
    let library = disk.open("laptop");
    let long = RunView { task: format!("  Find\n\tthe {}", "語".repeat(500)), ..run("c", "r", 10) };
    block_on(library.save_run(&long, 10)).unwrap();
    assert_eq!(block_on(library.conversations()).unwrap()[0].title, format!("Find the {}…", "語".repeat(90)));
}

#[test]
fn a_ledger_entry_is_completed_in_place() {
    let disk = Disk::with_one_of_each();
    let library = disk.open("laptop");
    let completed = LedgerEntry { usage: Some(Usage { input_tokens: 3, output_tokens: 1 }), ..sent("r", 11) };
    block_on(library.save_ledger_entry("later", &sent("r", 12))).unwrap();
    block_on(library.save_ledger_entry("elsewhere", &sent("other", 12))).unwrap();
    block_on(library.save_ledger_entry("l", &completed)).unwrap();
    let stored =
        block_on(library.ledger(&run_id("r"))).unwrap().into_iter().map(|it| LedgerEntry { extent: None, ..it });
    assert_eq!(stored.collect::<Vec<_>>(), [completed, sent("r", 12)]);
}

#[test]
fn old_and_surplus_ledger_entries_lose_their_texts_but_those_of_the_first_release_stay_whole() {
    const DAY: u64 = 86_400_000;
    let disk = Disk::empty();
    let library = disk.open("laptop");
    let image = "x".repeat(60 << 20);
    for (id, day, images) in
        [("released", 1, vec![]), ("old", 2, vec![]), ("a", 50, vec![image.clone()]), ("b", 51, vec![image])]
    {
        block_on(library.save_ledger_entry(id, &LedgerEntry { text: "Hello".into(), images, ..sent("r", day * DAY) }))
            .unwrap();
    }
    disk.edit("released", |record| drop(record.body.as_mut().unwrap().as_object_mut().unwrap().remove("extent")));
    block_on(library.prune_ledger(52 * DAY)).unwrap();
    let kept = |it: LedgerEntry| (it.text, it.images.len(), it.extent.map(|extent| (extent.chars, extent.images)));
    let entries: Vec<_> = block_on(library.ledger(&run_id("r"))).unwrap().into_iter().map(kept).collect();
    let (hello, none) = ("Hello".to_owned(), String::new());
    assert_eq!(
        entries,
        [(hello.clone(), 0, None), (none.clone(), 0, Some((5, 0))), (none, 0, Some((5, 1))), (hello, 1, Some((5, 1)))]
    );
}

#[test]
fn each_change_has_a_later_clock_and_names_its_device() {
    let disk = Disk::with_one_of_each();
    let stamps = || disk.each().map(|record| format!("{} {}", record.clock, record.device));
    assert_eq!(stamps(), ["1 laptop", "2 laptop", "3 laptop"]);
    // The wall clock has gone back, which the logical clock ignores.
    block_on(disk.open("desktop").save_run(&run("c", "r", 10), 5)).unwrap();
    assert_eq!(stamps(), ["4 desktop", "5 desktop", "3 laptop"]);
}

#[test]
fn a_record_carries_the_labels_of_its_text() {
    let disk = Disk::with_one_of_each();
    let private = Sources::of("https://private.example");
    assert_eq!(disk.each().map(|record| record.sources), [Sources::default(), private.clone(), private]);
}

#[test]
fn deleting_leaves_tombstones_without_text_and_spares_the_rest() {
    let disk = Disk::with_one_of_each();
    let library = disk.open("desktop");
    block_on(library.save_run(&run("kept", "k", 20), 20)).unwrap();
    let before = disk.record("k");
    block_on(library.delete_conversation(&conversation("c"))).unwrap();

    for record in disk.each() {
        assert!(record.body.is_none() && record.clock > before.clock && record.device == "desktop", "{record:?}");
        assert!(!json!(record).to_string().contains("private"), "{record:?}");
    }
    assert_eq!(block_on(library.conversations()).unwrap(), [summary("kept", "private task k", 20, RunState::Running)]);
    assert!(runs(&library, "c").is_empty());
    assert!(block_on(library.ledger(&run_id("r"))).unwrap().is_empty());
    assert_eq!(disk.record("k"), before);
}

#[test]
fn a_late_save_brings_nothing_back() {
    let disk = Disk::with_one_of_each();
    block_on(disk.open("laptop").delete_conversation(&conversation("c"))).unwrap();
    let tombstones = disk.each();

    let library = disk.open("laptop");
    block_on(library.save_run(&run("c", "r", 10), 50)).unwrap();
    block_on(library.save_run(&run("c", "follow-up", 60), 60)).unwrap();
    block_on(library.save_ledger_entry("l", &sent("r", 11))).unwrap();
    block_on(library.save_ledger_entry("late", &sent("r", 12))).unwrap();
    block_on(library.begin(&conversation("c"), "again", &temporary(), 70)).unwrap();
    block_on(library.save_message(&question("c", "q", 70, "again").into(), 70)).unwrap();
    block_on(library.save_capture(&conversation("c"), &capture("p", "again"))).unwrap();
    assert_eq!(disk.each(), tombstones);
    assert!(disk.live_ids().is_empty() && disk.indexed_words().is_empty());
    assert!(runs(&library, "c").is_empty());
}

#[test]
fn a_record_from_a_newer_version_is_not_read_changed_or_deleted() {
    for id in ["c", "r", "l"] {
        let disk = Disk::with_one_of_each();
        disk.edit(id, |record| record.version = RECORD_VERSION + 1);
        let before = disk.each();
        let library = disk.open("desktop");

        let (saved, read) = match id {
            "c" => {
                (block_on(library.save_run(&run("c", "r", 10), 50)), block_on(library.conversations()).unwrap().len())
            }
            "r" => (block_on(library.save_run(&run("c", "r", 10), 50)), runs(&library, "c").len()),
            _ => (
                block_on(library.save_ledger_entry("l", &sent("r", 11))),
                block_on(library.ledger(&run_id("r"))).unwrap().len(),
            ),
        };
        assert_eq!((saved, read), (Err(StoreError::Newer), 0), "{id}");
        assert_eq!(block_on(library.delete_conversation(&conversation("c"))), Err(StoreError::Newer), "{id}");
        assert_eq!(disk.each(), before, "{id}");
    }
}

#[test]
fn unknown_fields_of_a_body_survive_a_change_and_cleared_ones_do_not() {
    let disk = Disk::with_one_of_each();
    let library = disk.open("laptop");
    block_on(library.save_run(&RunView { selection: Some("old".to_owned()), ..run("c", "r", 10) }, 20)).unwrap();
    for id in ["c", "r", "l"] {
        disk.edit(id, |record| record.body.as_mut().unwrap()["starred"] = json!({"by": "a later release"}));
    }
    let finished = RunView { state: RunState::Done, ..run("c", "r", 10) };
    block_on(library.save_run(&finished, 50)).unwrap();
    block_on(library.save_ledger_entry("l", &sent("r", 11))).unwrap();

    for record in disk.each() {
        assert_eq!(record.body.unwrap()["starred"], json!({"by": "a later release"}));
    }
    assert_eq!(runs(&library, "c"), [finished]);
}

#[test]
fn an_unreadable_entry_hides_no_other() {
    let disk = Disk::with_one_of_each();
    disk.edit("r", |record| record.body = Some(json!({"type": "not_yet_invented"})));
    let library = disk.open("laptop");
    block_on(library.save_run(&run("c", "next", 20), 20)).unwrap();
    assert_eq!(runs(&library, "c"), [run("c", "next", 20)]);
}

#[test]
fn a_change_is_one_write_so_full_storage_cannot_leave_half_of_it() {
    let disk = Disk::with_one_of_each();
    let library = disk.open("laptop");
    let before = disk.each();
    let finished = RunView { state: RunState::Done, ..run("c", "r", 10) };
    disk.writes_left.store(0, Ordering::Relaxed);
    assert_eq!(block_on(library.save_run(&finished, 50)), Err(StoreError::Full));
    assert_eq!(block_on(library.delete_conversation(&conversation("c"))), Err(StoreError::Full));
    assert_eq!(disk.each(), before);

    disk.writes_left.store(2, Ordering::Relaxed);
    assert_eq!(block_on(library.save_run(&finished, 50)), Ok(()));
    assert_eq!(block_on(library.delete_conversation(&conversation("c"))), Ok(()));
}

#[test]
fn records_of_version_1_open_with_nothing_lost() {
    let stored: Value = serde_json::from_str(VERSION_1).unwrap();
    let records: Vec<Record> = serde_json::from_str(VERSION_1).unwrap();
    let disk = Disk::empty();
    disk.plant(records);
    let library = disk.open("laptop");

    assert_eq!(block_on(library.conversations()).unwrap(), [summary("trip", "Book a train", 2000, RunState::Waiting)]);
    let runs = runs(&library, "trip");
    let mut read = serde_json::to_value(&runs[0]).unwrap();
    read["type"] = json!("run");
    assert_holds(&read, &stored[1]["body"]);
    let ledger = block_on(library.ledger(&run_id("booking"))).unwrap();
    assert_holds(&serde_json::to_value(&ledger[0]).unwrap(), &stored[2]["body"]);
}

/// Later releases may add fields, so `read` need only hold all that was stored.
fn assert_holds(read: &Value, stored: &Value) {
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| assert_holds(&read[name.as_str()], field)),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| assert_holds(&read[index], item)),
        _ => assert_eq!(read, stored),
    }
}
