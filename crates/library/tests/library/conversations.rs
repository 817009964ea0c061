//! Entries, titles, recaps, lists and temporary conversations.

use crate::disk::Disk;
use crate::support::*;
use futures::executor::block_on;
use protocol::{
    AssistantMessage, Citation, ErrorCode, Labelled, LibraryEvent, Mark, Place, RunState, RunView, Sources, UserMessage,
};
use serde_json::json;
use shannon_library::{Conversation, RECORD_VERSION, Recap};

fn held(user: &User<'_>) -> Conversation {
    block_on(user.library.conversation(&conversation("c"))).unwrap().unwrap()
}

fn place(user: &User<'_>, id: &str) -> Place {
    block_on(user.library.info(&conversation(id))).unwrap().unwrap().place
}

fn recap(at: u64, id: &str) -> Labelled<Recap> {
    let recap = Recap { text: "So far".to_owned(), through: Mark { at, id: id.to_owned() } };
    Labelled::new(recap, Sources::of("https://recap.example"))
}

#[test]
fn entries_come_in_pages_from_the_end_with_none_lost_or_repeated() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    for (id, at) in [("a", 1), ("b", 2), ("c1", 2), ("d", 2), ("f", 4)] {
        user.say(&question("c", id, at, "Hello"));
    }
    block_on(user.library.save_run(&run("c", "e", 3), 3)).unwrap();

    let (mut pages, mut before) = (Vec::new(), None::<Mark>);
    loop {
        let (page, earlier) = block_on(user.library.entries(&conversation("c"), before.as_ref(), 2)).unwrap();
        pages.push(page.iter().map(|entry| entry.id().0.clone()).collect::<Vec<_>>().join(" "));
        before = earlier;
        if before.is_none() {
            break;
        }
    }
    assert_eq!(pages, ["e f", "c1 d", "a b"]);
    assert_eq!(block_on(user.library.entry(&run_id("e"))).unwrap().unwrap().mark(), Mark { at: 3, id: "e".into() });
    assert_eq!(block_on(user.library.entry(&run_id("c"))).unwrap(), None);
}

#[test]
fn the_title_follows_the_first_run_until_someone_names_it() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    let save = |id: &str, at: u64, task: &str| {
        block_on(user.library.save_run(&RunView { task: task.to_owned(), ..run("c", id, at) }, at)).unwrap();
        held(&user).title
    };
    let name = |title: &str| {
        let title = Labelled::new(title.to_owned(), Sources::of("https://title.example"));
        block_on(user.library.name(&conversation("c"), title)).unwrap();
        held(&user).title
    };
    assert_eq!(save("first", 1, "Sign in with hunter2"), "Sign in with hunter2");
    assert_eq!(save("first", 1, "Sign in with ••••"), "Sign in with ••••");
    assert!(!disk.indexed_words().iter().any(|word| word.contains("hunter2")));
    assert_eq!(save("second", 2, "Sign out"), "Sign in with ••••");

    assert_eq!([name(" "), name("Signing\nin"), name("Other")], ["Sign in with ••••", "Signing in", "Signing in"]);
    assert_eq!(disk.record("c").at, 2);
    assert_eq!(save("first", 1, "Sign in"), "Signing in");
    assert_eq!(held(&user).sources, Sources::of("https://title.example"));

    let events = user.handle_command(json!({"op": "rename_conversation", "conversation": "c", "title": " Mine "}));
    assert_eq!(events, [LibraryEvent::Saved { id: "c".into(), added: false }, LibraryEvent::Changed]);
    assert_eq!(held(&user).title, "Mine");
    for (id, title, why) in [
        ("c", String::new(), ErrorCode::BadText),
        ("c", "x".repeat(101), ErrorCode::BadText),
        ("first", "x".into(), ErrorCode::NotFound),
    ] {
        assert_eq!(user.refusal(json!({"op": "rename_conversation", "conversation": id, "title": title})), why);
    }
}

#[test]
fn changes_that_interleave_lose_nothing() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.chat("c", &Place::default(), "Hello");
    let (id, failed) =
        (conversation("c"), AssistantMessage { state: RunState::Failed, ..answer("c", "a", NOW + 1, "") }.into());
    let changes = futures::future::try_join3(
        user.library.name(&id, Labelled::own("Named".to_owned())),
        user.library.set_recap(&id, recap(NOW, "c?")),
        user.library.save_message(&failed, NOW + 1),
    );
    block_on(changes).unwrap();
    let Conversation { title, recap: kept, last_state, sources, .. } = held(&user);
    assert_eq!((title.as_str(), last_state), ("Named", RunState::Failed));
    assert_eq!(Labelled::new(kept.unwrap(), sources), recap(NOW, "c?"));
}

#[test]
fn deleting_entries_takes_their_ledgers_and_the_captures_that_only_they_used() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    let [own, cited, waiting] = ["own", "cited", "waiting"].map(|id| capture(id, id));
    let context = vec![own.summary.clone(), cited.summary.clone()];
    user.say(&UserMessage { context, ..question("c", "q", 1, "Why?") });
    let citation = Citation { number: 1, capture: cited.summary.id.clone(), title: String::new(), text: String::new() };
    user.say(&AssistantMessage { citations: vec![citation], state: RunState::Failed, ..answer("c", "a", 2, "So [1]") });
    user.say(&question("other", "stranger", 1, "Hello"));
    for each in [&own, &cited, &waiting] {
        user.keep("c", each);
    }
    block_on(user.library.save_ledger_entry("l", &sent("a", 2))).unwrap();
    assert_eq!(block_on(user.library.capture(&own.summary.id)).unwrap(), Some(own));
    let delete = |id: &str| block_on(user.library.delete_entries(&conversation("c"), &[run_id(id)], NOW)).unwrap();

    delete("stranger");
    delete("q");
    assert_eq!(disk.live_ids(), ["a", "c", "cited", "l", "other", "stranger", "waiting"]);
    assert_eq!(held(&user).last_state, RunState::Failed);
    delete("a");
    user.say(&answer("c", "a", 2, "Late"));
    assert_eq!(disk.live_ids(), ["c", "other", "stranger", "waiting"]);
    assert_eq!(held(&user).last_state, RunState::Done);
    block_on(user.library.delete_conversation(&conversation("c"))).unwrap();
    assert_eq!(disk.live_ids(), ["other", "stranger"]);
}

#[test]
fn the_ledger_of_a_capture_goes_with_it_and_is_exported_only_with_it() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    let read = |page: &str| block_on(user.library.save_ledger_entry(&format!("{page}-sent"), &sent(page, 5))).unwrap();
    for (id, place) in [("deleted", Place::default()), ("edited", Place::default()), ("quick", temporary())] {
        let page = capture(&format!("{id}-page"), "Text");
        user.chat(id, &place, "Hello");
        user.keep(id, &page);
        read(&page.summary.id.0);
        user.say(&UserMessage { context: vec![page.summary], ..question(id, &format!("{id}?"), NOW, "Hello") });
    }
    read("draft");
    let discard = |id: &str| block_on(user.library.discard_draft(&capture(id, "").summary.id)).unwrap();
    discard("edited-page");
    let file = user.export();
    let ledgers = ["deleted-page-sent", "edited-page-sent", "quick-page-sent", "draft-sent"];
    assert_eq!(ledgers.map(|id| file.contains(id)), [true, true, false, false]);

    discard("draft");
    block_on(user.library.delete_conversation(&conversation("deleted"))).unwrap();
    block_on(user.library.delete_entries(&conversation("edited"), &[run_id("edited?")], NOW)).unwrap();
    assert_eq!(user.sweep(&[]), ["quick"]);
    assert_eq!(disk.live_ids(), ["edited"]);
}

#[test]
fn a_recap_goes_when_what_it_tells_of_is_changed_or_deleted() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    for (at, id) in [(1, "m1"), (2, "m2"), (3, "m3")] {
        user.say(&question("c", id, at, "Hello"));
    }
    let set = || block_on(user.library.set_recap(&conversation("c"), recap(2, "m2"))).unwrap();
    let delete = |id: &str| block_on(user.library.delete_entries(&conversation("c"), &[run_id(id)], NOW)).unwrap();

    set();
    delete("m3");
    user.say(&AssistantMessage { tldr: Some("Hi".to_owned()), ..answer("c", "m1", 1, "Hello") });
    assert!(held(&user).recap.is_some());
    user.say(&question("c", "m1", 1, "Edited"));
    assert!(held(&user).recap.is_none());
    set();
    delete("m2");
    assert!(held(&user).recap.is_none());
    set();
    assert!(held(&user).recap.is_none());
}

#[test]
fn lists_come_in_pages_newest_first_and_skip_what_is_temporary() {
    let disk = Disk::empty();
    let mut user = User::of(&disk);
    user.add_workspace("w", None);
    let id = |number: u64| format!("c{number:03}");
    for number in 0..180 {
        user.now = NOW + number / 2;
        let places = [kept_in("w"), Place::default(), temporary()];
        user.chat(&id(number), &places[number as usize % 3], "Hello");
    }
    let newest_first =
        |wanted: &[u64]| (0..180_u64).rev().filter(|n| wanted.contains(&(n % 3))).map(id).collect::<Vec<_>>();
    assert_eq!(user.browse(None), newest_first(&[0, 1]));
    assert_eq!(user.browse(Some("w")), newest_first(&[0]));
    assert_eq!(user.ask(json!({"op": "browse"}))["list"].as_array().unwrap().len(), 50);
    assert!(user.browse(Some("temporary")).is_empty());
}

#[test]
fn a_temporary_conversation_is_nowhere_until_it_is_saved() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.chat("c", &kept_in("general-search"), "Otters");
    user.keep("c", &capture("page", "Otters hold hands"));
    block_on(user.library.save_ledger_entry("l", &sent("c?", NOW))).unwrap();
    assert_eq!(place(&user, "c"), Place { temporary: true, ..kept_in("general-search") });
    assert!(user.browse(None).is_empty() && disk.indexed_words().is_empty());
    assert!(user.export().ends_with("[\n]}\n"));

    assert_eq!(
        user.refusal(json!({"op": "move_conversation", "conversation": "c", "workspace": "temporary"})),
        ErrorCode::NotFound
    );
    user.handle_command(json!({"op": "move_conversation", "conversation": "c", "workspace": "general-search"}));
    assert_eq!(place(&user, "c"), kept_in("general-search"));
    assert_eq!(user.search("otters"), ["c?", "c", "page"]);
    assert!(user.sweep(&[]).is_empty());
}

#[test]
fn a_sweep_takes_the_temporary_conversations_that_were_left() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    for id in ["left", "newer", "shown"] {
        user.chat(id, &temporary(), "Hello");
    }
    user.keep("left", &capture("page", "Text"));
    disk.edit("newer?", |record| record.version = RECORD_VERSION + 1);
    assert_eq!(user.sweep(&[conversation("shown")]), ["left"]);
    assert_eq!(disk.live_ids(), ["newer", "newer?", "shown", "shown?"]);
}

#[test]
fn beginning_falls_back_to_general_and_happens_once() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.add_workspace("w", Some("general-finchat"));
    user.handle_command(json!({"op": "delete_workspace", "id": "w"}));
    user.chat("c", &kept_in("w"), "First");
    user.chat("lost", &kept_in("never"), "Hello");
    block_on(user.library.begin(&conversation("c"), "Second", &temporary(), NOW)).unwrap();
    assert_eq!([place(&user, "c"), place(&user, "lost")], [kept_in("general-finchat"), Place::default()]);
    assert_eq!(held(&user).title, "First");
}
