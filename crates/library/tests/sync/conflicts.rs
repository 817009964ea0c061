//! Two devices write the same thing, or different things in the same place.

use crate::replica::{GENERAL, NOW, Replica, conversation, message, settle, three};
use futures::executor::block_on;
use protocol::UserMessage;
use serde_json::json;
use shannon_library::Entry;

fn write(device: &Replica, words: &str, is_new: bool) {
    let id = |id: &'static str| if is_new { "" } else { id };
    device.try_to("memory", json!({"op": "save_memory", "memory": {"id": id("memory"), "statement": words}})).unwrap();
    device
        .try_to("prompt", json!({"op": "save_prompt", "prompt": {"id": id("prompt"), "name": "p", "text": words}}))
        .unwrap();
    device.save(&UserMessage { text: words.to_owned(), ..message("c", "question") });
}

/// Each memory, each prompt with its name without digits, and each message, sorted.
fn written(replica: &Replica) -> Vec<String> {
    let memories = block_on(replica.library.memories()).unwrap().into_iter().map(|memory| memory.statement);
    let prompts = block_on(replica.library.overview()).unwrap().prompts.into_iter().filter(|prompt| !prompt.built_in);
    let prompts = prompts.map(|it| format!("/{} {}", it.name.trim_end_matches(|c: char| c.is_ascii_digit()), it.text));
    let (entries, _) = block_on(replica.library.entries(&conversation("c"), None, usize::MAX)).unwrap();
    let text = |entry| if let Entry::Message(message) = entry { format!("> {}", message.text()) } else { panic!() };
    let mut all: Vec<_> = memories.chain(prompts).chain(entries.into_iter().map(text)).collect();
    all.sort();
    all
}

#[test]
fn both_of_two_concurrent_edits_are_kept_and_successive_ones_leave_no_copy() {
    for laptop_is_first in [true, false] {
        let [server, laptop, desktop] = three();
        laptop.begin("c", GENERAL, false);
        write(&laptop, "one", true);
        for (device, words) in [(&laptop, "two"), (&desktop, "three")] {
            settle(&server, &[&laptop, &desktop]);
            write(device, words, false);
        }
        settle(&server, &[&laptop, &desktop]);
        assert_eq!(written(&laptop), ["/p three", "> three", "three"]);

        desktop.library.witness(1_000);
        write(&laptop, "left", false);
        write(&desktop, "right", false);
        settle(&server, &if laptop_is_first { [&laptop, &desktop] } else { [&desktop, &laptop] });
        for replica in [&server, &laptop, &desktop] {
            assert_eq!(
                written(replica),
                [
                    "/p right",
                    "/p-conflict- left",
                    "> left (conflicting edit)",
                    "> right",
                    "left (conflicting edit)",
                    "right"
                ]
            );
        }
    }
}

#[test]
fn signing_in_doubles_no_memory_or_prompt_and_loses_no_pin() {
    let [server, laptop, desktop] = three();
    for (device, id) in [(&laptop, "a"), (&desktop, "b")] {
        block_on(device.library.add_memory(id, "I keep otters", NOW)).unwrap();
        for (name, text) in [("same", "Hello"), ("own", id)] {
            device
                .try_to(&format!("{id}-{name}"), json!({"op": "save_prompt", "prompt": {"name": name, "text": text}}))
                .unwrap();
        }
    }
    desktop.begin("c", GENERAL, false);
    desktop.say("c", "hi");
    desktop.handle_command(json!({"op": "pin", "conversation": "c", "memory": "b", "pinned": true}));
    settle(&server, &[&laptop, &desktop]);
    for replica in [&server, &laptop, &desktop] {
        assert_eq!(written(replica), ["/own a", "/own-conflict- b", "/same Hello", "> hi", "I keep otters"]);
        let info = block_on(replica.library.info(&conversation("c"))).unwrap().unwrap();
        assert_eq!(info.pinned.len(), 1);
    }
}
