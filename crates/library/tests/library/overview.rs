//! Memories, saved prompts and agents.

use crate::disk::Disk;
use crate::support::*;
use futures::executor::block_on;
use protocol::{ErrorCode, LibraryEvent, Place, Reading, SavedPrompt};
use serde_json::{Value, json};

fn remember(user: &User<'_>, id: &str, statement: &str) {
    block_on(user.library.add_memory(id, statement, user.now)).unwrap();
}

fn field_of_each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

#[test]
fn memories_are_added_once_found_changed_and_deleted() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    remember(&user, "m1", "I live in Zürich");
    remember(&user, "m2", "I like tea");
    remember(&user, "twin", " i LIKE\ntea ");
    let found = user.ask(json!({"op": "list_memories", "query": "zur"}));
    assert_eq!(field_of_each(&found["list"], "id"), ["m1"]);
    assert_eq!(found["total"], 2);

    user.handle_command(
        json!({"op": "save_memory", "memory": {"id": "m2", "statement": "I like coffee", "archived": true}}),
    );
    assert!(user.search("tea").is_empty() && block_on(user.library.memories()).unwrap()[0].archived);
    let again = user.handle_command(json!({"op": "save_memory", "memory": {"statement": "I like coffee"}}));
    assert_eq!(again, [LibraryEvent::Saved { id: "m2".into(), added: true }, LibraryEvent::Changed]);
    assert!(!block_on(user.library.memories()).unwrap()[0].archived);

    user.handle_command(json!({"op": "delete_memory", "id": "m2"}));
    assert_eq!(field_of_each(&user.ask(json!({"op": "list_memories"}))["list"], "id"), ["m1"]);
    user.chat("c", &Place::default(), "Hello");
    for (command, why) in [
        (json!({"op": "save_memory", "memory": {"statement": " "}}), ErrorCode::BadText),
        (json!({"op": "save_memory", "memory": {"statement": "x".repeat(501)}}), ErrorCode::BadText),
        (json!({"op": "save_memory", "memory": {"id": "m2", "statement": "Back"}}), ErrorCode::NotFound),
        (json!({"op": "save_memory", "memory": {"id": "c", "statement": "Not a memory"}}), ErrorCode::NotFound),
        (json!({"op": "delete_memory", "id": "c"}), ErrorCode::NotFound),
        (json!({"op": "pin", "conversation": "c", "memory": "m2", "pinned": true}), ErrorCode::NotFound),
        (json!({"op": "pin", "conversation": "never", "memory": "m1", "pinned": true}), ErrorCode::NotFound),
    ] {
        assert_eq!(user.refusal(command), why);
    }
}

#[test]
fn a_pinned_memory_shows_until_it_is_unpinned_or_deleted() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.chat("c", &Place::default(), "Hello");
    remember(&user, "m1", "One");
    remember(&user, "m2", "Two");
    let pin = |id: &str, pinned: bool| {
        user.handle_command(json!({"op": "pin", "conversation": "c", "memory": id, "pinned": pinned}));
        field_of_each(&json!(block_on(user.library.info(&conversation("c"))).unwrap().unwrap().pinned), "statement")
    };
    assert_eq!(pin("m1", true), ["One"]);
    assert_eq!(pin("m1", true), ["One"]);
    assert_eq!(pin("m2", true), ["One", "Two"]);
    user.handle_command(json!({"op": "delete_memory", "id": "m2"}));
    assert!(pin("m1", false).is_empty());
}

#[test]
fn a_mention_is_a_memory_or_a_kept_conversation_by_its_title() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    remember(&user, "m", "My trips start in Lisbon");
    user.chat("trip", &Place::default(), "Trip to Porto");
    user.chat("quick", &temporary(), "Trip to Faro");
    user.chat("other", &Place::default(), "Soup");
    user.say(&answer("other", "a", NOW + 1, "Good for a trip"));
    let suggest = |query: &str| field_of_each(&user.ask(json!({"op": "suggest", "query": query}))["list"], "id");
    assert_eq!(suggest("tri"), ["m", "trip"]);
    assert_eq!(suggest(""), ["m", "trip", "other"]);
}

#[test]
fn a_users_prompt_shadows_a_built_in_one_until_it_is_deleted() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    let built_in = user.overview().prompts;
    assert_eq!(
        built_in.iter().map(|prompt| (prompt.name.as_str(), prompt.reading)).collect::<Vec<_>>(),
        [
            ("default", Reading::Passages),
            ("explain", Reading::Passages),
            ("key-points", Reading::Whole),
            ("proofread", Reading::EachPart),
            ("summarize", Reading::Whole),
            ("translate", Reading::EachPart),
        ]
    );
    assert_eq!(user.refusal(json!({"op": "delete_prompt", "id": built_in[0].id})), ErrorCode::BuiltIn);

    let edited = SavedPrompt { text: "Be terse.".to_owned(), ..built_in[0].clone() };
    user.make("p", json!({"op": "save_prompt", "prompt": edited}));
    let prompts = user.overview().prompts;
    assert_eq!(prompts[0], SavedPrompt { id: "p".to_owned(), built_in: false, ..edited });
    assert_eq!(prompts[1..], built_in[1..]);
    user.handle_command(json!({"op": "delete_prompt", "id": "p"}));
    assert_eq!(user.overview().prompts, built_in);
}

#[test]
fn a_prompt_has_a_name_that_can_follow_a_slash() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    let save = |id: &str, name: &str, text: &str| {
        let prompt = json!({"id": id, "name": name, "text": text});
        json!({"op": "save_prompt", "prompt": prompt})
    };
    user.make("p", save("", " /Action Items", "List them."));
    user.handle_command(save("p", "action-items", "List them all."));
    assert_eq!(user.overview().prompts[0].text, "List them all.");
    for name in ["action-items", "ask", "do", "view", "council", "new"] {
        assert_eq!(user.refusal(save("", name, "Text")), ErrorCode::NameTaken, "{name}");
    }
    for (name, text) in [("", "Text"), ("a<b", "Text"), ("fine", ""), ("fine", "x".repeat(4_001).as_str())] {
        assert_eq!(user.refusal(save("", name, text)), ErrorCode::BadText, "{name}");
    }
    assert_eq!(user.refusal(save("never", "fine", "Text")), ErrorCode::NotFound);
}

#[test]
fn agents_are_listed_by_name_and_cannot_name_one_another() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    let save = |name: &str, model: &str| json!({"op": "save_agent", "agent": {"name": name, "model": model}});
    user.make("t", save("Tutor", "nano"));
    user.make("e", save("editor", ""));
    assert_eq!(field_of_each(&json!(user.overview().agents), "model"), ["auto", "nano"]);
    assert_eq!(user.refusal(save("TUTOR", "nano")), ErrorCode::NameTaken);
    assert_eq!(user.refusal(save("Loop", "agent:t")), ErrorCode::BadCommand);
    assert_eq!(user.refusal(save("", "nano")), ErrorCode::BadText);
    user.handle_command(json!({"op": "delete_agent", "id": "e"}));
    assert_eq!(field_of_each(&json!(user.overview().agents), "id"), ["t"]);
}
