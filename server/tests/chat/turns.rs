//! Chat turns and single calls over HTTP.

use crate::gemini::TITLE;
use crate::rig::{PIXEL, Rig};
use serde_json::{Value, json};

fn ask(message: &str) -> Value {
    json!({"message": message, "stream": true})
}

#[test]
fn one_pipeline_answers_plainly_as_events_and_as_lines() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    let mut app = ada.web_app();
    app.send(json!({"type": "library", "op": "save_memory", "memory": {"statement": "I keep otters"}}));
    app.until(|event| event["op"] == "saved");
    app.send(json!({"type": "open", "conversation": id}));

    let content = format!("Otters hold hands.\n\n{}\n\nThe very end.", "Filler words go here. ".repeat(3_000));
    let page = json!({"url": "https://zoo.test/otters", "title": "Otters", "content": content});
    let body = json!({"message": "What do otters hold?", "page_context": page, "images": [PIXEL], "model": "gemini-x"});
    let plain = ada.post(&format!("/ext/chat/{id}"), &body);
    let call = rig.gemini.call();
    assert!(call.head.starts_with("POST /v1beta/models/gemini-x:") && call.head.contains("x-goog-api-key: test-key"));
    assert!(["I keep otters", "Otters hold hands.", "(Cut:"].iter().all(|part| call.prompt().contains(part)));
    assert!(!call.prompt().contains("The very end.") && call.parts()[1]["inlineData"]["mimeType"] == "image/png");
    call.finish("Hands [1].");
    let (status, reply) = plain.json();
    assert_eq!(
        (status, &reply["response"], &reply["citations"][0]["title"]),
        (200, &json!("Hands [1]."), &json!("Otters"))
    );
    app.until(|event| event["type"] == "info" && event["title"] == TITLE);

    let mut events = ada.post(&format!("/ext/chat/{id}"), &ask("Why?"));
    let mut call = rig.gemini.call();
    assert_eq!(call.body["contents"][0]["parts"][0]["text"], "What do otters hold?");
    call.say("To stay ");
    assert_eq!(events.frame(), json!({"chunk": "To stay"}));
    assert_eq!(ada.post(&format!("/ext/chat/{id}"), &ask("Well?")).json().0, 409);
    call.finish("together.");
    let (text, last) = events.rest("chunk");
    assert_eq!((text.as_str(), &last["done"]), (" together.", &json!(true)));
    assert_eq!(ada.messages(&id)[3]["message_id"], last["message_id"]);

    let lines = ada.post(&format!("/send_message/{id}"), &json!({"messageText": "/explain"}));
    let call = rig.gemini.call();
    assert!(call.prompt().contains("Explain the text in plain words"));
    call.finish("Simply.");
    let (text, last) = lines.rest("text");
    let saved = ada.messages(&id);
    let ids = json!({"user_message_id": saved[4]["message_id"], "response_message_id": saved[5]["message_id"]});
    assert_eq!(last, json!({"text": "", "status": "done", "message_ids": ids, "conversation_id": id}));
    assert_eq!((text.as_str(), &saved[5]["content"]), ("Simply.", &json!("Simply.")));

    let bob = rig.user("bob");
    assert_eq!(bob.post(&format!("/ext/chat/{id}"), &ask("Mine?")).json().0, 404);
    assert_eq!(bob.post(&format!("/send_message/{id}"), &json!({"messageText": "Mine?"})).json().0, 404);
    let many = json!({"message": "Look", "images": vec![PIXEL; 6]});
    for bad in [ask(" "), ask(&"x".repeat(32_001)), many, json!({"message": "Look", "images": ["no"]})] {
        assert_eq!(ada.post(&format!("/ext/chat/{id}"), &bad).json().0, 400);
    }
    assert!(rig.gemini.is_uncalled() && ada.messages(&id).len() == 6);
}

#[test]
fn five_images_and_a_screenshot_all_reach_the_model() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let page = json!({"url": "https://zoo.test/", "title": "Zoo", "content": "Otters.", "screenshot": PIXEL});
    let body = json!({"message": "Look", "page_context": page, "images": vec![PIXEL; 5]});
    let reply = ada.post(&format!("/ext/chat/{}", ada.conversation()), &body);
    let call = rig.gemini.call();
    assert_eq!(call.parts().as_array().unwrap().iter().filter(|part| part["inlineData"].is_object()).count(), 6);
    call.finish("Six.");
    assert_eq!(reply.json().0, 200);
}

#[test]
fn the_ids_in_a_first_line_outlast_a_crash() {
    let mut rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    let mut lines = ada.post(&format!("/send_message/{id}"), &json!({"messageText": "Hi"}));
    let mut call = rig.gemini.call();
    call.say("Hello");
    let first = lines.frame();
    rig.crash_and_restart();
    let saved = rig.sign_in("ada").messages(&id);
    let ids = json!({"user_message_id": saved[0]["message_id"], "response_message_id": saved[1]["message_id"]});
    assert_eq!(first["message_ids"], ids);
}

#[test]
fn a_stream_never_passes_off_a_wrong_text_and_a_turn_outlives_its_client_and_a_crash() {
    let mut rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    let path = format!("/ext/chat/{id}");

    let mut events = ada.post(&path, &ask("Is it safe?"));
    let mut call = rig.gemini.call();
    call.say("Yes");
    assert_eq!(events.frame(), json!({"chunk": "Yes"}));
    drop(call);
    rig.gemini.call().finish("No.");
    let (text, last) = events.rest("chunk");
    assert_eq!((text.as_str(), &last["answer"], last["error"].is_string()), ("", &json!("No."), true));

    let refused = ada.post(&path, &json!({"message": "And this?"}));
    rig.gemini.call().fail(403, "test-key is wrong");
    let (status, body) = refused.json();
    assert!(status == 424 && !body.to_string().contains("test-key"), "{status} {body}");

    let mut app = ada.web_app();
    app.send(json!({"type": "open", "conversation": id}));
    app.until(|event| event["type"] == "conversation");
    let mut events = ada.post(&path, &ask("Go on"));
    let mut call = rig.gemini.call();
    call.say("Half");
    events.frame();
    drop(events);
    call.finish(" and the rest");
    app.until(|event| event["text"] == "Half and the rest" && event["state"] == "done");

    // An extension is told of a change only once it is on disk.
    let other = ada.conversation();
    let mut extension = ada.extension(json!([]));
    let _events = ada.post(&format!("/ext/chat/{other}"), &ask("Cut off"));
    let _call = rig.gemini.call();
    extension.until(|message| message["type"] == "extension:library:changed" && ada.messages(&other).len() == 2);
    rig.crash_and_restart();
    let ada = rig.sign_in("ada");
    assert_eq!(ada.messages(&id).last().unwrap()["content"], "Half and the rest");
    let mut app = ada.web_app();
    app.send(json!({"type": "open", "conversation": other}));
    let shown = app.until(|event| event["type"] == "conversation" && event["id"] == other);
    assert_eq!((&shown["messages"][0]["text"], &shown["messages"][1]["state"]), (&json!("Cut off"), &json!("paused")));
}

#[test]
fn an_agent_answers_by_its_prompt_or_its_workflow_unless_that_needs_a_browser() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    let mut app = ada.web_app();
    let mut agent = |name: &str, steps: Value| {
        let workflow = (!steps.is_null()).then(|| {
            let workflow = json!({"name": name, "enabled": true, "steps": steps});
            app.send(json!({"type": "workflows", "op": "save", "workflow": workflow}));
            app.until(|event| event["op"] == "saved")["id"].take()
        });
        let agent = json!({"name": name, "prompt": "Speak like a pirate.", "workflow": workflow});
        app.send(json!({"type": "library", "op": "save_agent", "agent": agent}));
        app.until(|event| event["op"] == "saved");
    };
    agent("Pirate", Value::Null);
    agent("Editor", json!([{"name": "draft", "text": "Draft {input}"}, {"text": "Polish {draft}"}]));
    agent("Shopper", json!([{"text": "Think"}, {"name": "buy", "kind": "task", "text": "Buy it"}]));
    let ask = |agent: &str| ada.post(&format!("/ext/chat/{id}"), &json!({"message": "a poem", "agent": agent}));

    let reply = ask("pirate");
    let call = rig.gemini.call();
    assert!(call.system().contains("Speak like a pirate.\nToday is "));
    call.finish("Arr");
    assert_eq!(reply.json().1["response"], "Arr");

    let reply = ask("Editor");
    let call = rig.gemini.call();
    assert!(call.prompt().ends_with("Draft a poem"));
    call.finish("Rough lines");
    let call = rig.gemini.call();
    assert!(call.prompt().contains("Rough lines") && call.prompt().ends_with("Polish [draft]"));
    call.finish("Smooth lines");
    assert_eq!(reply.json().1["response"], "Smooth lines");

    let (status, body) = ask("Shopper").json();
    assert!(status == 422 && body["error"].as_str().unwrap().starts_with("Step 2 (buy) needs a browser"), "{body}");
    assert!(ask("Nobody").json().0 == 404 && rig.gemini.is_uncalled());
}

#[test]
fn single_calls_invoke_read_images_and_write_a_script() {
    let rig = Rig::start();
    let ada = rig.user("ada");

    let reply = ada.post("/ext/invoke", &json!({"prompt": "Hi", "system": "Be brief", "schema": {"type": "object"}}));
    let call = rig.gemini.call();
    assert!(call.system() == "Be brief" && call.body["generationConfig"]["responseJsonSchema"].is_object());
    call.finish("{}");
    let reply = reply.json().1;
    assert_eq!((&reply["ok"], &reply["provider"], &reply["text"]), (&json!(true), &json!("cloud"), &json!("{}")));

    let reply = ada.post("/ext/invoke", &json!({"prompt": "Hi"}));
    rig.gemini.call().fail(429, "Slow down");
    let (status, reply) = reply.json();
    assert_eq!((status, &reply["ok"], &reply["failure"]["kind"]), (429, &json!(false), &json!("minute_quota")));

    let mut events = ada.post("/ext/invoke", &json!({"prompt": "Hi", "stream": true}));
    let mut call = rig.gemini.call();
    call.say("He");
    assert_eq!(events.frame(), json!({"type": "HYBRID_SDK_CHUNK", "id": 0, "text": "He"}));
    drop(events);
    call.await_hang_up();

    let images: Vec<_> = (0..9).map(|number| format!("data:image/png;base64,AAA{number}")).collect();
    let reply = ada.post("/ext/ocr", &json!({"images": images}));
    let read = |call: crate::gemini::Call| {
        let text = call.parts()[1]["inlineData"]["data"].as_str().unwrap()[3..].to_owned();
        call.finish(&text);
    };
    let eight: Vec<_> = (0..8).map(|_| rig.gemini.call()).collect();
    assert!(rig.gemini.is_uncalled());
    eight.into_iter().rev().for_each(read);
    read(rig.gemini.call());
    assert_eq!(reply.json().1["pages"], json!(["0", "1", "2", "3", "4", "5", "6", "7", "8"]));

    let reply = ada.post("/ext/scripts/generate", &json!({"description": "Hide ads", "url": "https://news.test/a"}));
    rig.gemini.call().finish("```js\nif (\n```");
    let call = rig.gemini.call();
    assert!(call.prompt().contains("syntax error"));
    call.finish("```js\ndocument.body.remove();\n```");
    let script = reply.json().1["script"].take();
    assert_eq!((&script["code"], &script["enabled"]), (&json!("document.body.remove();"), &json!(false)));

    assert!(ada.get("/ext/models")["models"].as_array().unwrap().iter().any(|model| model["id"] == "gemini-other"));
}

#[test]
fn with_no_key_every_model_route_says_so_and_saves_nothing() {
    let rig = Rig::with_key("");
    let ada = rig.user("ada");
    let id = ada.conversation();
    for (path, body) in [
        (format!("/ext/chat/{id}"), ask("Hi")),
        (format!("/send_message/{id}"), json!({"messageText": "Hi"})),
        ("/ext/invoke".to_owned(), json!({"prompt": "Hi", "stream": true})),
        ("/ext/ocr".to_owned(), json!({"images": PIXEL})),
        ("/ext/scripts/generate".to_owned(), json!({"description": "Hide ads", "url": "https://news.test/"})),
    ] {
        let (status, body) = ada.post(&path, &body).json();
        assert!(status == 409 && body["error"].as_str().unwrap().contains("GEMINI_API_KEY"), "{path}: {status} {body}");
    }
    assert!(ada.messages(&id).is_empty());
}
