//! The web app's socket and files.

use crate::rig::{Rig, Socket};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

pub fn attach(app: &mut Socket, name: &str, bytes: &[u8]) {
    let source = json!({"from": "file", "name": name, "mimeType": "", "data": BASE64_STANDARD.encode(bytes)});
    app.send(json!({"type": "attach", "source": source}));
}

pub fn answer_in(app: &mut Socket, state: &str) -> Value {
    app.until(|event| event["type"] == "message" && event["role"] == "assistant" && event["state"] == state)
}

#[test]
fn the_panels_commands_work_and_another_socket_follows_live() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let (mut app, mut other) = (ada.web_app(), ada.web_app());

    app.send(json!({"type": "change_settings", "fields": {"chatModel": "gemini-x", "historyLength": 4}}));
    let settings = other.until(|event| event["settings"]["chatModel"] == "gemini-x");
    assert!(ada.get("/ext/settings")["history_length"] == 4 && !settings.to_string().contains("test-key"));

    attach(&mut app, "broken.pdf", b"%PDF-1.4 and no more");
    assert!(
        app.until(|event| event["type"] == "refused")["detail"]
            .as_str()
            .unwrap()
            .starts_with("broken.pdf: It is damaged")
    );
    attach(&mut app, "notes.txt", b"The gate opens at nine.");
    app.send(json!({"type": "ask", "text": "I live in Porto. When does the gate open?"}));
    let mut call = rig.gemini.call();
    assert!(call.head.contains("/gemini-x:") && call.prompt().contains("[1] The gate opens at nine."));
    call.say("At ");
    let running = answer_in(&mut app, "running");
    other.send(json!({"type": "open", "conversation": running["conversation"]}));
    let shown = other.until(|event| event["type"] == "conversation" && event["id"] == running["conversation"]);
    assert_eq!(shown["messages"][1]["state"], "running");
    app.until(|event| event["type"] == "partial_answer" && event["text"] == "At ");
    call.finish("nine [1].");
    let answer = answer_in(&mut other, "done");
    assert_eq!(answer_in(&mut app, "done")["text"], "At nine [1].");

    app.send(json!({"type": "reveal", "answer": answer["id"], "number": 1}));
    assert_eq!(app.until(|event| event["type"] == "capture")["highlight"], "The gate opens at nine.");
    app.send(json!({"type": "remember", "answer": answer["id"], "accept": true}));
    app.send(json!({"type": "library", "op": "list_memories"}));
    assert_eq!(app.until(|event| event["op"] == "memories")["list"][0]["statement"], "I live in Porto");

    app.send(json!({"type": "retry", "answer": answer["id"]}));
    let mut call = rig.gemini.call();
    call.say("Nine");
    app.until(|event| event["type"] == "partial_answer" && event["text"] == "Nine");
    app.send(json!({"type": "stop", "run": answer["id"]}));
    assert_eq!(answer_in(&mut other, "cancelled")["text"], "Nine");

    app.send(json!({"type": "edit", "question": answer["question"], "text": "When does it shut?"}));
    rig.gemini.call().finish("It does not say.");
    assert_eq!(other.until(|event| event["type"] == "removed")["entries"], json!([answer["id"]]));

    let path = format!("/ext/chat/{}/message", answer["conversation"].as_str().unwrap());
    assert_eq!(ada.post(&path, &json!({"role": "user", "content": "From a script"})).status() / 100, 2);
    other.until(|event| event["messages"][2]["text"] == "From a script");

    app.send(json!({"type": "start", "task": "Buy milk"}));
    assert!(app.until(|event| event["type"] == "refused")["detail"].as_str().unwrap().contains("needs your browser"));
    app.send(json!({"type": "delete_conversation", "conversation": answer["conversation"]}));
    other.until(|event| event["type"] == "conversation" && event["id"].is_null());
}

#[test]
fn the_socket_takes_a_cookie_only_from_our_own_origin_and_the_page_has_a_policy() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let (cookie, origin) = (rig.cookie("ada"), rig.origin());
    let (cookie, origin) = (cookie.as_str(), origin.as_str());
    let status = |headers: &[(&'static str, &str)]| rig.stranger().socket("/app/ws", headers).err();
    assert_eq!(status(&[("cookie", cookie), ("origin", origin)]), None);
    assert_eq!(status(&[("cookie", cookie), ("origin", "https://elsewhere.test")]), Some(403));
    assert_eq!(status(&[("cookie", cookie)]), Some(403));
    let admitted = format!("chrome-extension://{}", devtools::EXTENSION_ID);
    assert_eq!(status(&[("cookie", cookie), ("origin", admitted.as_str())]), Some(403));
    let for_proxy = ("authorization", "Basic eDp5");
    assert_eq!(status(&[("cookie", cookie), ("origin", admitted.as_str()), for_proxy]), Some(403));
    assert_eq!(status(&[("cookie", cookie), ("origin", origin), for_proxy]), None);
    assert_eq!(status(&[("origin", origin)]), Some(401));

    let head = ada.request("GET", "/", "").head().to_owned();
    assert!(head.contains("text/html") && head.contains("script-src 'self' 'wasm-unsafe-eval'"), "{head}");
}
