//! The routes that call no model, with the contract's field names.

use crate::support::{ADA, Client, Data, column};
use serde_json::{Value, json};

fn with_ada(flags: &[&str], test: impl FnOnce(&Client)) {
    let data = Data::with(&[ADA]);
    let server = data.serve(flags);
    test(&server.user(ADA));
}

#[test]
fn conversations_are_made_listed_searched_saved_and_deleted() {
    with_ada(&[], |ada| {
        let (otters, _) = (ada.begin("Otters"), ada.begin("Seals"));
        let made = ada.post("/ext/conversations", json!({"title": "For now", "is_temporary": true})).ok();
        let temporary = made["conversation_id"].as_str().unwrap();
        assert_eq!(made["workspace_id"], "general-assistant");
        ada.post("/ext/conversations", json!({"title": "Shares", "domain": "finchat"})).ok();
        let workspaces = ada.get("/ext/workspaces/assistant").ok();
        assert_eq!(column(&workspaces, "workspace_name"), ["General", "Browser Extension"]);

        let page = json!({"url": "https://zoo.test/a", "title": "Zoo", "content": "é".repeat(64_001)});
        let body = json!({"role": "assistant", "content": "Ötters hold\0 hands", "page_context": page});
        let first = ada.post(&format!("/ext/chat/{otters}/message"), body).text("message_id");
        ada.say(&otters, "Why?");
        ada.say(temporary, "Otters again");
        let read = ada.get(&format!("/ext/conversations/{otters}")).ok();
        let (message, metadata) = (&read["messages"][0], &read["metadata"]);
        assert_eq!((&message["message_id"], &message["role"]), (&json!(first), &json!("assistant")));
        assert_eq!(message["created_at"].as_str().unwrap().len(), "2026-01-01T00:00:00.000Z".len());
        let content = message["page_context"]["content"].as_str().unwrap();
        assert!(content.strip_prefix(&"é".repeat(64_000)).unwrap().starts_with("\n\n[Content truncated"));
        assert_eq!(metadata["workspace_id"], workspaces[1]["workspace_id"]);

        assert_eq!(ada.titles("domain=&limit=&offset="), ["Otters", "Seals"]);
        assert_eq!([ada.titles("limit=1&offset=1"), ada.titles("domain=finchat")], [["Seals"], ["Shares"]]);
        assert_eq!(ada.get("/ext/conversations?limit=0").ok(), json!({"conversations": [], "total": 2}));
        let found = |query: &str| column(&ada.get(&format!("/ext/search?query={query}")).ok()["hits"], "id");
        assert_eq!([found("otters+han"), found("again")], [vec![first.clone()], Vec::new()]);

        ada.post(&format!("/ext/conversations/{temporary}/save"), json!({})).ok();
        ada.put(&format!("/ext/conversations/{temporary}"), json!({"title": "Kept"})).ok();
        assert_eq!([ada.titles("workspace_id=general-assistant").len(), found("again").len()], [1, 1]);
        ada.delete(&format!("/ext/chat/{temporary}/messages/{first}")).assert_refused(404, "message");
        ada.delete(&format!("/ext/chat/{otters}/messages/{first}")).ok();
        assert!(ada.contents(&otters) == ["Why?"] && found("hands").is_empty());
        ada.delete(&format!("/ext/conversations/{otters}")).ok();
        assert_eq!(ada.titles(""), ["Kept", "Seals"]);
    });
}

#[test]
fn workspaces_nest_move_and_take_their_conversations_with_them() {
    with_ada(&[], |ada| {
        let make = |body: Value| ada.post("/ext/workspaces/assistant", body).text("workspace_id");
        let outer = make(json!({"workspace_name": "Outer"}));
        let inner = make(json!({"workspace_name": "Inner", "parent_workspace_id": outer}));
        let change = |id: &str, body: Value| ada.put(&format!("/ext/workspaces/assistant/{id}"), body);
        let expected = json!({
            "workspace_id": inner, "workspace_name": "Renamed", "workspace_color": "teal", "domain": "assistant",
            "expanded": true, "parent_workspace_id": outer,
        });
        assert_eq!(change(&inner, json!({"workspace_name": "Renamed", "workspace_color": "teal"})).ok(), expected);
        assert_eq!(change(&inner, json!({"workspace_color": "#17a2b8"})).ok(), expected);
        change(&inner, json!({"workspace_color": "plaid"})).assert_refused(400, "workspace_color");
        let path = || column(&ada.get(&format!("/ext/workspace_path/{inner}")).ok(), "workspace_name");
        assert_eq!(path(), ["Outer", "Renamed"]);
        change(&outer, json!({"parent_workspace_id": inner})).assert_refused(400, "into itself");
        change(&inner, json!({"parent_workspace_id": null})).ok();
        assert_eq!(path(), ["Renamed"]);

        let id = ada.begin("Otters");
        ada.put(&format!("/ext/move_conversation_to_workspace/{id}"), json!({"workspace_id": inner})).ok();
        ada.delete("/ext/workspaces/assistant/general-assistant").assert_refused(400, "built in");
        ada.delete(&format!("/ext/workspaces/assistant/{inner}")).ok();
        assert!(ada.titles("").is_empty() && ada.get(&format!("/ext/conversations/{id}")).status == 404);
    });
}

#[test]
fn memories_are_filtered_searched_and_pinned() {
    with_ada(&[], |ada| {
        let keep = |body: Value| ada.post("/ext/memories", body).text("id");
        let seats = keep(json!({"statement": "I take aisle seats on flights", "claim_type": "preference"}));
        let old = keep(json!({"statement": "I fear flights"}));
        assert_eq!(keep(json!({"statement": "i fear  flights"})), old);
        keep(json!({"statement": "My dog is Rex"}));
        ada.put(&format!("/ext/memories/{old}"), json!({"status": "archived"})).ok();
        let ids = |query: &str| column(&ada.get(&format!("/ext/memories{query}")).ok()["memories"], "id");
        assert_eq!([ids("?status=archived"), ids("?claim_type=preference")], [[old.as_str()], [seats.as_str()]]);
        assert_eq!(ada.get("/ext/memories?limit=1").ok()["total"], 3);
        let found = ada.post("/ext/memories/search", json!({"query": "flights", "k": 5})).ok();
        assert_eq!(column(&found["memories"], "statement"), ["I take aisle seats on flights"]);

        let conversation = ada.begin("Trip");
        ada.put(&format!("/ext/memories/{seats}/pin"), json!({"conversation_id": conversation, "pinned": true})).ok();
        let pinned = format!("/pinned?conversation_id={conversation}");
        assert_eq!(ids(&pinned), [seats.as_str()]);
        ada.delete(&format!("/ext/memories/{seats}")).ok();
        assert!(ids(&pinned).is_empty());
        ada.post("/ext/memories", json!({"statement": " "})).assert_refused(400, "1 to 500");
    });
}

#[test]
fn workflows_and_scripts_follow_the_extensions_rules() {
    with_ada(&[], |ada| {
        let workflow = json!({"name": "Two steps", "steps": [{"name": "a", "text": "{input}"}, {"text": "Check {a}"}]});
        let made = ada.post("/ext/workflows", workflow.clone()).ok();
        assert_eq!((&made["command"], &made["parameters"][0]["name"]), (&json!("two-steps"), &json!("input")));
        ada.post("/ext/workflows", workflow).assert_refused(409, "/two-steps");
        let path = format!("/ext/workflows/{}", made["id"].as_str().unwrap());
        ada.put(&path, json!({"steps": [{"text": "{nothing}"}]})).assert_refused(400, "Step 1");
        assert_eq!(ada.get("/ext/workflows").ok()["workflows"], json!([made]));

        let broken = "let a = 1;\nlet b = ;";
        let verdict = ada.post("/ext/scripts/validate", json!({"code": broken})).ok();
        assert_eq!((&verdict["valid"], &verdict["line"]), (&json!(false), &json!(2)));
        assert_eq!(ada.post("/ext/scripts/validate", json!({"code": "return await 1"})).ok()["valid"], true);
        ada.post("/ext/scripts", json!({"name": "Broken", "code": broken})).assert_refused(400, "line 2");
        let id = ada.post("/ext/scripts", json!({"name": "Hide", "code": "1", "matches": ["zoo.test"]})).text("id");
        ada.post("/ext/scripts", json!({"name": "Ask", "code": "2", "script_type": "on_demand"})).ok();
        let names = |query: &str| column(&ada.get(&format!("/ext/scripts{query}")).ok()["scripts"], "name");
        assert_eq!([names("?enabled_only=true"), names("?script_type=on_demand")], [["Hide"], ["Ask"]]);
        assert_eq!(names("/for-url?url=https://zoo.test/otters"), ["Hide"]);
        assert!(names("/for-url?url=https://other.test/").is_empty());
        assert_eq!(ada.send("POST", &format!("/ext/scripts/{id}/toggle"), "").unwrap().ok()["enabled"], false);
        assert!(names("/for-url?url=https://zoo.test/otters").is_empty());
    });
}

#[test]
fn settings_keep_further_keys_and_the_operator_chooses_the_built_in_prompts() {
    with_ada(&["--built-in-prompts", "default,explain"], |ada| {
        ada.put("/ext/settings", json!({"history_length": 4, "theme": "dark", "font": "serif"})).ok();
        ada.put("/ext/settings", json!({"history_length": "many"})).assert_refused(400, "wrong type");
        ada.put("/ext/settings", json!({"history_length": 201})).assert_refused(400, "0 to 200");
        ada.put("/ext/settings", json!({"auto_save": false, "font": null})).ok();
        let expected = json!({
            "default_model": "auto", "default_prompt": "default", "history_length": 4, "auto_save": false,
            "theme": "dark",
        });
        assert_eq!(ada.get("/ext/settings").ok(), expected);
        assert_eq!(ada.post("/ext/conversations", json!({})).ok()["is_temporary"], true);

        assert_eq!(column(&ada.get("/ext/prompts").ok()["prompts"], "name"), ["default", "explain"]);
        assert!(ada.get("/ext/prompts/explain").text("content").contains("plain words"));
        ada.get("/ext/prompts/translate").assert_refused(404, "prompt");
    });
}

#[test]
fn a_conversation_in_search_is_kept_unless_it_is_asked_to_be_temporary() {
    let data = Data::with(&[ADA]);
    let server = data.serve(&[]);
    let ada = server.user(ADA);
    let is_temporary = |body: Value| ada.post("/ext/conversations", body).ok()["is_temporary"].clone();
    assert_eq!(is_temporary(json!({"domain": "search"})), false);
    assert_eq!(is_temporary(json!({"domain": "search", "is_temporary": true})), true);
}
