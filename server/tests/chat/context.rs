//! What a model is given beside the question: a PDF, the running summary, and memories.

use crate::gemini::TITLE;
use crate::rig::{Client, Reply, Rig};
use crate::web_app::{answer_in, attach};
use serde_json::{Value, json};

const TIDES: &[u8] = include_bytes!("../../../tests/pages/reading/tides.pdf");
const LOCKED: &[u8] = include_bytes!("../../../tests/pages/reading/locked.pdf");
const DRAWING: &[u8] = include_bytes!("../../../tests/pages/reading/drawing.pdf");

fn ask(client: &Client, conversation: &str, message: &str) -> Reply {
    client.post(&format!("/ext/chat/{conversation}"), &json!({"message": message}))
}

/// Answers the next call, which is that of `reply`. Gives the earlier turns that it quoted, and its prompt.
fn answer(rig: &Rig, reply: Reply) -> (Vec<String>, String) {
    let call = rig.gemini.call();
    assert!(!call.system().starts_with("Update the summary"));
    let turns = call.body["contents"].as_array().unwrap();
    let mut texts: Vec<_> = turns.iter().map(|turn| turn["parts"][0]["text"].as_str().unwrap().to_owned()).collect();
    call.finish("Noted.");
    assert_eq!(reply.json().0, 200);
    let prompt = texts.pop().unwrap();
    (texts, prompt)
}

#[test]
fn a_pdf_is_read_cited_and_kept_for_a_follow_up_or_refused_with_its_cause() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let mut app = ada.web_app();
    for (file, cause) in [(LOCKED, "a.pdf: It needs a password"), (DRAWING, "a.pdf: It has only pictures")] {
        attach(&mut app, "a.pdf", file);
        let refusal = app.until(|event| event["type"] == "refused");
        assert!(refusal["detail"].as_str().unwrap().starts_with(cause), "{refusal}");
    }

    attach(&mut app, "tides.bin", TIDES);
    app.send(json!({"type": "ask", "text": "When is high tide?"}));
    let call = rig.gemini.call();
    assert!(
        call.prompt().contains("File \"tides.bin\"\n[1] High tide is at noon.") && !call.prompt().contains("a.pdf")
    );
    call.finish("At noon [1].");
    let done = answer_in(&mut app, "done");
    assert_eq!(done["citations"][0]["title"], "tides.bin");
    app.until(|event| event["type"] == "info" && event["title"] == TITLE);

    let (_, prompt) = answer(&rig, ask(&ada, done["conversation"].as_str().unwrap(), "When does the café close?"));
    assert!(prompt.contains("The café closes at six."), "{prompt}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_pdf_is_read_after_an_update_has_replaced_the_program() {
    let mut rig = Rig::start();
    rig.restart_from_deleted_binary();
    let mut app = rig.user("ada").web_app();
    attach(&mut app, "tides.pdf", TIDES);
    let outcome = app.until(|event| event["type"] == "refused" || event["captures"][0]["method"] == "pdf");
    assert_eq!(outcome["type"], "context", "{outcome}");
}

#[test]
fn the_running_summary_is_kept_extended_and_made_anew_without_what_was_deleted() {
    let mut rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    ada.put("/ext/settings", &json!({"history_length": 4}));
    for (number, role) in ["user", "assistant"].repeat(4).into_iter().enumerate() {
        let note = json!({"role": role, "content": format!("Note {number}.")});
        assert_eq!(ada.post(&format!("/ext/chat/{id}/message"), &note).json().0, 200);
    }

    let reply = ask(&ada, &id, "One?");
    let summary = rig.gemini.call();
    assert!(summary.prompt().contains("Summary so far: (none)\nFurther messages:\nUser: Note 0.\nShannon: Note 1."));
    summary.finish("The first gist");
    let (quoted, prompt) = answer(&rig, reply);
    assert_eq!(quoted, ["Note 4.", "Note 5.", "Note 6.", "Note 7."]);
    assert!(prompt.contains("The first gist"));

    // It has run ahead, so the next question needs no call for it.
    rig.crash_and_restart();
    let ada = rig.sign_in("ada");
    assert!(answer(&rig, ask(&ada, &id, "Two?")).1.contains("The first gist"));

    let reply = ask(&ada, &id, "Three?");
    rig.gemini.call().fail(400, "Not now");
    assert!(answer(&rig, reply).1.contains("The first gist"));

    let reply = ask(&ada, &id, "Four?");
    let summary = rig.gemini.call();
    assert!(summary.prompt().contains("Summary so far: The first gist\nFurther messages:\nUser: Note 6."));
    summary.finish("The second gist");
    assert!(answer(&rig, reply).1.contains("The second gist"));

    ada.delete(&format!("/ext/chat/{id}/messages/{}", ada.messages(&id)[0]["message_id"].as_str().unwrap()));
    let reply = ask(&ada, &id, "Five?");
    let summary = rig.gemini.call();
    assert!(summary.prompt().contains("Summary so far: (none)\nFurther messages:\nShannon: Note 1."));
    summary.finish("The third gist");
    assert!(answer(&rig, reply).1.contains("The third gist"));
}

#[test]
fn a_chat_recalls_its_users_memories_that_are_pinned_mentioned_or_bear_on_the_question() {
    let rig = Rig::start();
    let (ada, bob) = (rig.user("ada"), rig.user("bob"));
    let id = ada.conversation();
    let remember = |memory: Value| ada.post("/ext/memories", &memory).json().1["id"].as_str().unwrap().to_owned();
    remember(json!({"statement": "I take aisle seats on flights"}));
    remember(json!({"statement": "I fear flights", "status": "archived"}));
    let (dog, home) =
        (remember(json!({"statement": "My dog is Rex"})), remember(json!({"statement": "I live in Porto"})));
    ada.put(&format!("/ext/memories/{home}/pin"), &json!({"conversation_id": id, "pinned": true}));

    let question = "Which flight is best?";
    let (_, prompt) = answer(&rig, ask(&ada, &id, question));
    assert_eq!(
        prompt,
        format!("About the user:\n- I live in Porto\n- I take aisle seats on flights\nQuestion: {question}")
    );
    assert_eq!(answer(&rig, ask(&bob, &bob.conversation(), question)).1, format!("Question: {question}"));
    let (mut app, shown) = ada.open(&id);
    assert_eq!(shown[1]["memories"][0], json!({"id": home, "statement": "I live in Porto"}));

    ada.delete(&format!("/ext/memories/{home}"));
    app.send(json!({"type": "ask", "text": "Who comes?", "mentions": [{"kind": "memory", "id": dog, "label": "Rex"}]}));
    assert_eq!(rig.gemini.call().prompt(), "About the user:\n- My dog is Rex\nQuestion: Who comes?");
}
