//! Exporting and importing the whole library.

use crate::disk::Disk;
use crate::support::*;
use futures::executor::block_on;
use protocol::{
    AnswerProgress, AssistantMessage, Color, Domain, ErrorCode, LibraryEvent, Place, RunState, Stage, UNDO_MS,
};
use serde_json::json;
use shannon_library::{Entry, Error, RECORD_VERSION, StoreError};
use std::sync::atomic::Ordering;

/// A file as users have it saved. It must import in every release, so it is never edited.
pub const EXPORT_1: &str = include_str!("../export-1.json");

fn rename(user: &User<'_>, title: &str) {
    user.handle_command(json!({"op": "rename_conversation", "conversation": "trip", "title": title}));
}

fn title(user: &User<'_>) -> String {
    block_on(user.library.conversation(&conversation("trip"))).unwrap().unwrap().title
}

#[test]
fn an_export_of_version_1_imports_with_nothing_lost() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    assert_eq!(user.import(EXPORT_1), [11, 0, 0]);
    assert_eq!(user.file(json!({"op": "export"})), ("shannon-library.json".to_owned(), EXPORT_1.to_owned()));

    let travel = user.workspace("travel");
    assert_eq!((travel.domain, travel.color, travel.expanded), (Domain::Finchat, Color::Teal, true));
    let info = block_on(user.library.info(&conversation("trip"))).unwrap().unwrap();
    assert_eq!((info.place, info.pinned[0].statement.as_str()), (kept_in("travel"), "I prefer trains"));
    let trip = block_on(user.library.conversation(&conversation("trip"))).unwrap().unwrap();
    assert_eq!((trip.is_named, trip.recap.unwrap().through.at), (true, 1000));
    assert_eq!(entries(&user.library, "trip").len(), 3);
    assert_eq!(user.search("train"), ["trip", "question", "memory"]);
    assert_eq!([user.search("cafe"), user.search("fares"), user.search("guide")], [["page"], ["prompt"], ["agent"]]);
}

#[test]
fn a_file_imports_alike_however_it_was_saved_and_a_second_time_changes_nothing() {
    let crlf = EXPORT_1.replace('\n', "\r\n");
    let reindented = format!("{:#}", serde_json::from_str::<serde_json::Value>(EXPORT_1).unwrap());
    let files = [format!("\u{feff}{crlf}"), reindented];
    for file in files {
        let disk = Disk::empty();
        let user = User::of(&disk);
        disk.writes_left.store(1, Ordering::Relaxed);
        assert_eq!([user.import(&file), user.import(&file)], [[11, 0, 0], [0, 0, 11]]);
        assert_eq!(user.export(), EXPORT_1);
    }
}

#[test]
fn a_large_library_goes_out_in_pieces_and_comes_back_whole() {
    let (here, there) = (Disk::empty(), Disk::empty());
    let user = User::of(&here);
    for number in 0..120 {
        user.chat(&format!("c{number}"), &Place::default(), "Nul \0, \"quotes\", \r\n and 😀");
    }
    user.keep("c0", &capture("page", &"😀".repeat(600_000)));
    block_on(user.library.save_run(&protocol::RunView { state: RunState::Done, ..run("c1", "r", NOW + 1) }, NOW))
        .unwrap();
    user.add_workspace("w", None);
    user.make("m", json!({"op": "save_memory", "memory": {"statement": "I like otters"}}));
    user.make("p", json!({"op": "save_prompt", "prompt": {"name": "zoo", "text": "Mention otters"}}));
    user.make("a", json!({"op": "save_agent", "agent": {"name": "Keeper"}}));

    let parts = user.handle_command(json!({"op": "export"}));
    assert_eq!(parts.len(), 3);
    assert!(parts.iter().all(|part| matches!(part, LibraryEvent::FilePart { text, .. } if text.len() <= 1 << 20)));
    User::of(&there).import(user.export());
    assert!(there.everything() == here.everything() && there.indexed_words() == here.indexed_words());
}

#[test]
fn the_later_change_wins_and_the_clock_moves_past_it() {
    let (here, there) = (Disk::empty(), Disk::empty());
    let user = User::of(&here);
    let other = User { library: there.open("desktop"), ..User::of(&there) };
    for (each, name) in [(&user, "Laptop"), (&other, "Desktop")] {
        each.import(EXPORT_1);
        rename(each, name);
    }
    assert_eq!(user.import(EXPORT_1), [0, 0, 11]);
    // The clocks are equal, so the devices decide, and both decide alike.
    assert_eq!([user.import(other.export()), other.import(user.export())], [[0, 0, 11], [0, 1, 10]]);
    assert_eq!([title(&user), title(&other)], ["Laptop", "Laptop"]);
    rename(&other, "Later");
    assert_eq!(user.import(other.export()), [0, 1, 10]);
    assert_eq!(user.search("later"), ["trip"]);
    assert!(user.search("laptop").is_empty());
}

#[test]
fn an_import_brings_back_what_was_deleted_here() {
    for waited in [0, UNDO_MS] {
        let disk = Disk::empty();
        let mut user = User::of(&disk);
        user.import(EXPORT_1);
        let ids = disk.live_ids();
        user.handle_command(json!({"op": "delete_memory", "id": "memory"}));
        user.handle_command(json!({"op": "delete_workspace", "id": "travel"}));
        user.now += waited;
        user.sweep(&[]);
        let tombstone = disk.record("memory");

        user.import(EXPORT_1);
        user.now += UNDO_MS;
        assert!(user.sweep(&[]).is_empty() && disk.record("memory").clock > tombstone.clock);
        assert_eq!(disk.live_ids(), ids);
        assert_eq!(user.browse(Some("travel")), ["trip"]);
        assert_eq!(user.import(EXPORT_1), [0, 0, 11]);
    }
}

#[test]
fn what_a_newer_version_wrote_is_carried_along_and_never_replaced() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    let newer = EXPORT_1
        .replace(r#""kind":"memory","version":1"#, &format!(r#""kind":"memory","version":{}"#, RECORD_VERSION + 1))
        .replace(r#""claimType":"preference""#, r#""claimType":7"#)
        .replace(r#""type":"run""#, r#""type":"not-yet-invented""#);
    assert_eq!(user.import(&newer), [11, 0, 0]);
    assert_eq!(user.import(EXPORT_1.replace(r#""clock":7"#, r#""clock":70"#)), [0, 0, 11]);
    assert_eq!(user.export(), newer);
}

#[test]
fn an_answer_that_was_running_arrives_cancelled_and_a_lost_conversation_in_general() {
    let (here, there) = (Disk::empty(), Disk::empty());
    let (user, other) = (User::of(&here), User::of(&there));
    let progress = Some(AnswerProgress { stage: Stage::Answering, done: 0, total: 0 });
    other.say(&AssistantMessage { state: RunState::Running, progress, ..answer("c", "a", 1, "Half") });
    there.edit("c", |record| record.parent = "never".to_owned());
    assert_eq!([user.import(other.export()), user.import(other.export())], [[2, 0, 0], [0, 0, 2]]);

    let cancelled = AssistantMessage { state: RunState::Cancelled, ..answer("c", "a", 1, "Half") };
    assert_eq!(entries(&user.library, "c"), [Entry::Message(cancelled.into())]);
    assert_eq!(block_on(user.library.conversations()).unwrap(), [summary("c", "", NOW, RunState::Cancelled)]);
    assert_eq!(user.browse(Some("general-assistant")), ["c"]);
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_changes_nothing() {
    let disk = Disk::with_one_of_each();
    let user = User::of(&disk);
    let before = disk.everything();
    let with = |old: &str, new: &str| {
        assert!(EXPORT_1.contains(old), "{old}");
        EXPORT_1.replacen(old, new, 1).into_bytes()
    };
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let cases: Vec<(Vec<u8>, &str)> = vec![
        (Vec::new(), "The file is empty."),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR".to_vec(), "The file is not text"),
        (b"name,price\nshannon-library,3".to_vec(), "The file is not a Shannon library."),
        (br#"{"name": "shannon-library"}"#.to_vec(), "The file is not a Shannon library."),
        (br#"{"format": "shannon-library", "version": 1}"#.to_vec(), "The file has no list of records."),
        (with(r#""version":1"#, r#""version":2"#), "The file is from a newer version"),
        (with(r#""version":1"#, r#""version":"1""#), "The file does not say which version"),
        (EXPORT_1.as_bytes()[..400].to_vec(), "Line 3: The file is cut short."),
        (with(r#""kept":"#, r#""kept" "#), "Line 12: The record is damaged: expected `:`."),
        (with("[1,2]", &deep), "Line 12: The record is damaged: recursion limit exceeded."),
        (with(r#""clock":7,"#, ""), "Line 5: The record is damaged: missing field `clock`."),
        (with(r#""clock":7"#, r#""clock":-7"#), "Line 5: The record is damaged"),
        (with(r#""clock":7"#, r#""clock":9007199254740993"#), "Line 5: This record has a clock"),
        (with(r#""at":700"#, r#""at":99999999999999"#), "Line 5: This record has a time"),
        (with(r#""role":"user""#, r#""role":"pirate""#), "Line 8: The entry is damaged: unknown variant `pirate`"),
        (with(r#""startedAt":1500"#, r#""startedAt":1"#), "Line 9: This entry has a field"),
        (with(r#""name":"Travel""#, r#""name":"""#), "Line 10: This workspace has a field"),
        (with(r#""name":"fares""#, r#""name":"ask""#), "Line 7: This prompt has a field"),
        (with(r#"{"kept":[1,2]}"#, "null"), "Line 12: This record has no body."),
        (with(r#""id":"unknown""#, r#""id":"trip""#), "Line 12: An earlier record has the same id."),
        (with(r#""id":"unknown""#, r#""id":"""#), "Line 12: An id of this record is empty"),
        (with(r#""id":"unknown""#, r#""id":"general-search""#), "Line 12: This record has an id that is reserved."),
        (with(r#""id":"unknown""#, r#""id":"c""#), "Line 12: This record has the id of another kind"),
        (with(r#""parent":"travel""#, r#""parent":"temporary""#), "Line 11: This record is temporary"),
        (with(r#"{"id":"trip""#, r#"{"id":"other""#), "Line 3: The conversation of this entry is missing."),
    ];
    for (file, cause) in cases {
        let outcome = crate::importing::import(&user.library, &file, usize::MAX, NOW);
        let is_right =
            matches!(&outcome, Err(Error::Refused(ErrorCode::BadImport, detail)) if detail.starts_with(cause));
        assert!(is_right, "{cause} {outcome:?}");
        assert_eq!(disk.everything(), before, "{cause}");
    }
    for length in 0..EXPORT_1.trim_end().len() {
        assert!(
            crate::importing::import(&user.library, &EXPORT_1.as_bytes()[..length], usize::MAX, NOW).is_err(),
            "{length}"
        );
    }
    disk.writes_left.store(0, Ordering::Relaxed);
    assert_eq!(
        crate::importing::import(&user.library, EXPORT_1.as_bytes(), usize::MAX, NOW),
        Err(Error::Store(StoreError::Full))
    );
    assert_eq!(disk.everything(), before);
}

#[test]
fn a_file_reads_the_same_in_pieces_of_any_size_and_a_late_fault_changes_nothing() {
    for piece in [1, 7, 500] {
        let disk = Disk::empty();
        let user = User::of(&disk);
        let damaged = EXPORT_1.replace(r#""id":"unknown""#, r#""id":"""#);
        assert!(crate::importing::import(&user.library, damaged.as_bytes(), piece, NOW).is_err());
        let imported = crate::importing::import(&user.library, EXPORT_1.as_bytes(), piece, NOW);
        assert_eq!(imported, Ok(LibraryEvent::Imported { added: 11, updated: 0, unchanged: 0 }));
        assert_eq!(user.export(), EXPORT_1);
    }
}
