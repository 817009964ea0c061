//! What holds for every route: sign-in, ownership, origins and limits.

use crate::support::{ADA, BOB, Client, Data, PASSWORD};
use serde_json::json;

/// The method and the path of each operation in the OpenAPI document, deletions last.
fn operations(client: &Client) -> Vec<(String, String)> {
    let document = client.get("/openapi.json").ok();
    let mut operations = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        let methods =
            ["get", "post", "put", "delete", "patch"].into_iter().filter(|method| item.get(*method).is_some());
        operations.extend(methods.map(|method| (method.to_uppercase(), path.clone())));
    }
    operations.sort_by_key(|(method, path)| (method == "DELETE", path.clone()));
    assert!(operations.len() > 50, "{operations:?}");
    operations
}

#[test]
fn every_route_but_three_needs_a_token() {
    let data = Data::with(&[]);
    let server = data.serve(&[]);
    let (stranger, mut open) = (server.stranger(), Vec::new());
    for (method, path) in operations(&stranger) {
        let reply = stranger.send(&method, &path.replace(['{', '}'], ""), "").unwrap();
        if reply.status == 401 {
            reply.assert_refused(401, "Sign in again");
        } else {
            open.push(path);
        }
    }
    assert_eq!(open, ["/ext/auth/login", "/ext/health", "/login"]);
    stranger.get("/ext/nothing").assert_refused(404, "/openapi.json");
    stranger.delete("/ext/health").assert_refused(405, "/openapi.json");
}

#[test]
fn on_every_route_another_users_id_finds_nothing() {
    let data = Data::with(&[ADA, BOB]);
    let server = data.serve(&[]);
    let (ada, bob) = (server.user(ADA), server.user(BOB));
    let conversation = ada.begin("Otters");
    let message = ada.say(&conversation, "Otters hold hands");
    let workspace = ada.post("/ext/workspaces/assistant", json!({"workspace_name": "Otters"})).text("workspace_id");
    let memory = ada.post("/ext/memories", json!({"statement": "I keep otters"})).text("id");
    let workflow = ada.post("/ext/workflows", json!({"name": "Otters", "steps": [{"text": "Count"}]})).text("id");
    let script = ada.post("/ext/scripts", json!({"name": "Otters", "code": "1", "matches": ["zoo.test"]})).text("id");
    let prompt = json!({
        "id": "p", "kind": "prompt", "version": 1, "clock": 1, "device": "d", "parent": "", "at": 1, "sources": [],
        "body": {"name": "otters", "text": "Mention them"},
    });
    assert_eq!(ada.post("/ext/sync/push", json!({"records": [prompt]})).ok()["refused"], json!([]));
    let before = ada.get("/ext/sync/pull").ok();

    let ids = [
        ("/conversations/{id}", format!("/conversations/{conversation}")),
        ("/chat/{id}", format!("/chat/{conversation}")),
        ("/send_message/{id}", format!("/send_message/{conversation}")),
        ("/memories/{id}", format!("/memories/{memory}")),
        ("/memories/pinned", format!("/memories/pinned?conversation_id={conversation}")),
        ("/workflows/{id}", format!("/workflows/{workflow}")),
        ("/scripts/{id}", format!("/scripts/{script}")),
        ("/prompts/{name}", "/prompts/otters".to_owned()),
        ("{conversation_id}", conversation.clone()),
        ("{message_id}", message),
        ("{workspace_id}", workspace.clone()),
    ];
    // It suits every route that names a record.
    let body = json!({
        "role": "user", "content": "Hi", "message": "Hi", "messageText": "Hi", "title": "Renamed",
        "workspace_id": "general-assistant", "conversation_id": conversation, "pinned": true,
    })
    .to_string();
    let mut owned = Vec::new();
    for (method, route) in operations(&ada) {
        let route = route.replace("{domain}", "assistant");
        let path = ids.iter().fold(route.clone(), |path, (pattern, id)| path.replace(*pattern, id));
        assert!(!path.contains('{'), "give this test an id for {route}");
        if path != route {
            assert_eq!(bob.send(&method, &path, &body).unwrap().status, 404, "{method} {route}");
            owned.push((method, path));
        } else if method == "GET" && route.starts_with("/ext/") {
            let reply = bob.get(&format!("{path}?query=otters&url=https://zoo.test/"));
            assert!(reply.status == 200 && !reply.body.to_string().contains("tters"), "{route}: {reply:?}");
        }
    }
    let own = bob.begin("Mine");
    let foreign_homes = [
        bob.post("/ext/conversations", json!({"workspace_id": workspace})),
        bob.post("/ext/workspaces/assistant", json!({"workspace_name": "In", "parent_workspace_id": workspace})),
        bob.put(&format!("/ext/move_conversation_to_workspace/{own}"), json!({"workspace_id": workspace})),
    ];
    assert_eq!(foreign_homes.map(|reply| reply.status), [404; 3]);
    let mut tombstones = before["records"].clone();
    for record in tombstones.as_array_mut().unwrap() {
        record["body"] = json!(null);
    }
    bob.post("/ext/sync/push", json!({"records": tombstones})).ok();
    assert_eq!(ada.get("/ext/sync/pull").ok(), before);

    // The same requests do reach their owner's records. A chat then finds that the server has no key.
    for (method, path) in owned {
        let reply = ada.send(&method, &path, &body).unwrap();
        assert!(matches!(reply.status, 200 | 409), "{method} {path}: {reply:?}");
    }
}

#[test]
fn only_the_extension_and_the_configured_origins_are_admitted() {
    let data = Data::with(&[ADA]);
    let server = data.serve(&["--allow-origin", "https://Notes.test/"]);
    let ada = server.user(ADA);
    let extension = format!("chrome-extension://{}", devtools::EXTENSION_ID);
    for origin in [extension.as_str(), "https://notes.test"] {
        let asking = server.stranger().with("Origin", origin).with("Access-Control-Request-Method", "PUT");
        let preflight = asking.send("OPTIONS", "/ext/settings", "").unwrap();
        assert!(preflight.header("access-control-allow-headers").unwrap().contains("authorization"));
        for (reply, status) in [(preflight, 200), (asking.get("/ext/settings"), 401)] {
            assert_eq!((reply.status, reply.header("access-control-allow-origin")), (status, Some(origin)));
            assert_eq!(reply.header("access-control-allow-credentials"), None);
        }
    }
    for origin in ["https://notes.test.evil.test", "http://notes.test", "chrome-extension://other", "null"] {
        for method in ["OPTIONS", "POST"] {
            let reply = ada.with("Origin", origin).send(method, "/ext/conversations", "").unwrap();
            reply.assert_refused(403, "--allow-origin");
            assert_eq!(reply.header("access-control-allow-origin"), None);
        }
    }
    assert!(ada.titles("").is_empty());
}

#[test]
fn too_many_requests_or_wrong_passwords_get_a_429() {
    let data = Data::with(&[ADA, BOB]);
    let server = data.serve(&[]);
    let (ada, bob) = (server.user(ADA), server.user(BOB));
    assert!((0..100).all(|_| ada.get("/ext/settings").status == 200));
    let limited = ada.get("/ext/settings");
    assert_eq!([ada.get("/ext/memories").status, bob.get("/ext/settings").status], [200, 200]);

    assert!((0..5).all(|_| server.log_in(ADA, "wrong").status == 401));
    // No proxy was declared, so the header counts for nothing.
    let disguised = server.stranger().with("X-Forwarded-For", "203.0.113.9");
    let slowed = disguised.post("/login", json!({"email": ADA, "password": PASSWORD}));
    assert_eq!(server.log_in(BOB, PASSWORD).status, 200);
    for (reply, cause) in [(limited, "too many requests"), (slowed, "wrong passwords")] {
        reply.assert_refused(429, cause);
        assert!((1..=60).contains(&reply.header("retry-after").unwrap().parse::<u32>().unwrap()));
    }
}

#[test]
fn behind_a_proxy_cookies_are_secure_and_each_forwarded_address_has_its_own_wait() {
    let data = Data::with(&[ADA]);
    let server = data.serve(&["--behind-proxy"]);
    let log_in = |address: &str, scheme: &str, password: &str| {
        let origin = format!("{scheme}://127.0.0.1:{}", server.port);
        let browser = server.stranger().with("X-Forwarded-For", address).with("Origin", &origin);
        browser.post("/login", json!({"email": ADA, "password": password}))
    };
    assert!((0..5).all(|at| log_in(&format!("203.0.113.1:500{at}"), "https", "wrong").status == 401));
    assert_eq!(log_in("203.0.113.2, 203.0.113.1", "https", PASSWORD).status, 429);
    assert_eq!(log_in("203.0.113.2", "http", PASSWORD).status, 403);
    let reply = log_in("[2001:db8::2]:5000", "https", PASSWORD);
    assert_eq!(reply.headers("set-cookie").iter().filter(|cookie| cookie.contains("; Secure")).count(), 2);
}

#[test]
fn a_body_that_is_too_large_too_deep_or_not_json_is_refused() {
    let data = Data::with(&[ADA]);
    let server = data.serve(&[]);
    let ada = server.user(ADA);
    let nested = |levels: usize| format!(r#"{{"a":{}"[{{"{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1));
    let put = |body: &str| ada.send("PUT", "/ext/settings", body).unwrap();
    put(&nested(64)).ok();
    put(&nested(65)).assert_refused(400, "nested more than 64");
    put("[]").assert_refused(400, "not a JSON object");
    put(r#"{"a": "#).assert_refused(400, "does not read");
    put(&" ".repeat(32 * 1024 * 1024 + 1)).assert_refused(413, "32 MB");
    server.log_in(ADA, &"x".repeat(16 * 1024)).assert_refused(413, "16 KB");
    ada.get("/ext/conversations?limit=-1").assert_refused(400, "limit");

    let code = format!("{}1{}", "(".repeat(200_000), ")".repeat(199_999));
    assert_eq!(ada.post("/ext/scripts/validate", json!({"code": code})).ok()["valid"], false);
    ada.get("/ext/health").ok();
}
