//! The relay, with a scripted extension.

use crate::rig::{Rig, Socket};
use protocol::relay::{CLOSE_REPLACED, CLOSE_SIGNED_OUT, CLOSE_TOO_MANY, MAX_MESSAGES_A_MINUTE};
use serde_json::{Value, json};

fn offers() -> Value {
    json!([{"id": "browser:claude", "name": "Claude"}])
}

fn ask() -> Value {
    json!({"message": "Who are you?", "model": "browser:claude", "stream": true})
}

fn prompt_of(extension: &mut Socket) -> Value {
    extension.until(|message| message["type"] == "extension:run:prompt")["payload"].take()
}

#[test]
fn a_prompt_reaches_only_its_users_browser_and_is_answered_once_across_a_reconnection() {
    let rig = Rig::start();
    let (ada, bob) = (rig.user("ada"), rig.user("bob"));
    let id = ada.conversation();
    let mut extension = ada.extension(offers());
    assert_eq!(bob.post(&format!("/ext/chat/{}", bob.conversation()), &ask()).json().0, 409);
    assert!(ada.get("/ext/models").to_string().contains("browser:claude"));
    assert!(!bob.get("/ext/models").to_string().contains("browser:claude"));

    let mut events = ada.post(&format!("/ext/chat/{id}"), &ask());
    let prompt = prompt_of(&mut extension);
    assert!(prompt["model"] == "browser:claude" && prompt["text"].as_str().unwrap().ends_with("Who are you?"));
    let text = |text: &str| json!({"promptId": prompt["promptId"], "text": text});
    extension.tell("extension:prompt:chunk", text("Hello.\n\nI **am"));
    assert_eq!(events.frame(), json!({"chunk": "Hello."}));
    drop(extension);

    for mut stranger in [bob.extension(offers()), rig.sign_in("ada").extension(offers())] {
        stranger.tell("extension:prompt:result", text("Not mine to answer"));
        stranger.settle();
    }
    let mut extension = ada.silent_extension();
    assert_eq!(prompt_of(&mut extension), prompt);
    extension.tell("extension:prompt:result", text("Hello.\n\nI am Claude."));
    extension.tell("extension:prompt:result", text("A second answer"));
    let (rest, last) = events.rest("chunk");
    assert_eq!((rest.as_str(), &last["done"]), ("\n\nI am Claude.", &json!(true)));
    let saved: Vec<_> = ada.messages(&id).iter().map(|message| message["content"].clone()).collect();
    assert_eq!(saved, ["Who are you?", "Hello.\n\nI am Claude."]);
    assert!(rig.gemini.is_uncalled() && !rig.log().contains(&ada.token));
}

#[test]
fn a_signed_out_tab_a_stop_a_flood_and_a_revoked_token_are_all_acted_on() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    let (mut app, mut extension) = (ada.web_app(), ada.extension(offers()));
    app.until(|event| event["type"] == "sites" && event["list"][0]["id"] == "claude");

    let events = ada.post(&format!("/ext/chat/{id}"), &ask());
    prompt_of(&mut extension);
    extension.tell("extension:session:invalid", json!({"userId": "someone else", "providerId": "claude", "tabId": 7}));
    assert!(events.rest("chunk").1["error"].as_str().unwrap().starts_with("You are signed out of the chat site"));
    app.until(|event| event["type"] == "sites" && event["list"][0]["state"] == "signed_out");

    app.send(json!({"type": "ask", "text": "Again", "choice": "browser:claude"}));
    let prompt = prompt_of(&mut extension);
    let answer = app.until(|event| event["type"] == "message" && event["state"] == "running");
    app.send(json!({"type": "stop", "run": answer["id"]}));
    let cancel = extension.until(|message| message["type"] == "extension:cancel:prompt");
    assert_eq!(cancel["payload"]["promptId"], prompt["promptId"]);

    let mut flood = rig.sign_in("ada").silent_extension();
    (0..=MAX_MESSAGES_A_MINUTE).for_each(|_| flood.tell("extension:heartbeat", json!({})));
    assert_eq!(flood.close_code(), CLOSE_TOO_MANY);

    let newer = ada.extension(offers());
    assert_eq!(extension.close_code(), CLOSE_REPLACED);
    assert_eq!(ada.post("/ext/auth/logout", &json!({})).status() / 100, 2);
    assert_eq!((newer.close_code(), app.close_code()), (CLOSE_SIGNED_OUT, CLOSE_SIGNED_OUT));
    assert_eq!(rig.stranger().socket(&format!("/v1/ws?token={}", ada.token), &[]).err(), Some(401));
}
