//! The import of the older format.

use crate::support::{ADA, BOB, Data, PASSWORD};
use rusqlite::Connection;
use serde_json::json;

const OTTERS: &str = "0123456789abcdef";
const FIRST_REPORT: &str = "\
Skipped ExtensionConversations row 2 (2): it is temporary.
Skipped ExtensionConversations row 3 (3): bob@example.com has no account. Add it with `user add`, then import again.
Imported ExtensionMessages row 3 (3), but its page_context does not read, and was left out.
Skipped ExtensionMessages row 4 (4): its role is “system”, and not user or assistant.
Skipped ExtensionMessages row 5 (5): it has no content.
Skipped ExtensionMessages row 6 (6): its conversation was skipped.
Skipped ExtensionMessages row 7 (7): its conversation is not in the file.
Skipped ExtensionMessages row 8 (8): its conversation was skipped.
Skipped CustomScripts row 2 (2): it has no code.
Skipped ExtensionWorkflows row 2 (2): its steps are missing, or do not read.
Skipped table ExtensionTokens (rows: 2): Shannon has no place for it.
ExtensionConversations: 1 imported, 0 already there, 2 skipped. Columns left out: model.
ExtensionMessages: 3 imported, 0 already there, 5 skipped.
ExtensionSettings: 1 imported, 0 already there, 0 skipped.
CustomScripts: 1 imported, 0 already there, 1 skipped. Columns left out: enabled.
ExtensionWorkflows: 1 imported, 0 already there, 1 skipped.
";

fn with_old_file() -> Data {
    with_file_of(include_str!("extension.sql"))
}

fn with_file_of(sql: &'static str) -> Data {
    let data = Data::with(&[ADA]);
    Connection::open(data.path().join("extension.db")).unwrap().execute_batch(sql).unwrap();
    data
}

#[test]
fn an_import_reports_what_it_skips_and_a_second_one_undoes_nothing() {
    let data = with_old_file();
    let server = data.serve(&[]);
    let ada = server.user(ADA);
    assert_eq!(data.succeed(&["import", "extension.db"], ""), FIRST_REPORT);

    let read = ada.get(&format!("/ext/conversations/{OTTERS}")).ok();
    assert_eq!(ada.contents(OTTERS), ["What do they hold?", "Hands.", "Café?"]);
    assert_eq!(read["messages"][0]["created_at"], "2024-03-01T10:00:00.000Z");
    assert_eq!(read["messages"][0]["page_context"]["content"], "Hands");
    assert_eq!(read["metadata"]["updated_at"], "2024-03-02T10:00:00.500Z");
    let home = ada.get(&format!("/ext/workspace_path/{}", read["metadata"]["workspace_id"].as_str().unwrap())).ok();
    assert_eq!(home[0]["workspace_name"], "Browser Extension");
    let settings = json!({
        "default_model": "cloud", "default_prompt": "explain", "history_length": 20, "auto_save": true, "theme": "dark",
    });
    assert_eq!(ada.get("/ext/settings").ok(), settings);
    let (scripts, workflows) = (ada.get("/ext/scripts").ok(), ada.get("/ext/workflows").ok());
    let (script, workflow) = (&scripts["scripts"][0], &workflows["workflows"][0]);
    assert_eq!((&script["enabled"], &script["script_type"]), (&json!(false), &json!("on_demand")));
    assert_eq!((&workflow["enabled"], &workflow["steps"][1]["text"]), (&json!(false), &json!("Check {Sum}")));

    ada.put(&format!("/ext/conversations/{OTTERS}"), json!({"title": "Renamed"})).ok();
    ada.put("/ext/settings", json!({"history_length": 3})).ok();
    ada.delete(&format!("/ext/scripts/{}", script["id"].as_str().unwrap())).ok();
    let before = ada.get("/ext/sync/pull").ok();
    data.succeed(&["user", "add", BOB], PASSWORD);
    let report = data.succeed(&["import", "extension.db"], "");
    assert!(report.contains("ExtensionMessages: 1 imported, 3 already there, 4 skipped."), "{report}");
    assert!(report.contains("CustomScripts row 1 (1): it was deleted after an earlier import."), "{report}");
    assert!(report.contains("ExtensionSettings: 0 imported, 0 already there, 1 skipped."), "{report}");
    assert_eq!(ada.get("/ext/sync/pull").ok(), before);
    assert_eq!(ada.get("/ext/settings").ok()["history_length"], 3);
    assert_eq!(server.user(BOB).titles(""), ["Imported conversation"]);
}

#[test]
fn a_bad_value_costs_only_itself_and_nothing_is_written_beside_the_file() {
    let data = with_file_of(
        r#"PRAGMA journal_mode = WAL;
        CREATE TABLE ExtensionConversations (conversation_id, user_email, is_temporary, updated_at);
        INSERT INTO ExtensionConversations VALUES ('0123456789abcdef', 'ada@example.com', 'f', '03/02/2024');
        CREATE TABLE ExtensionMessages (message_id, conversation_id, role, content, page_context);
        INSERT INTO ExtensionMessages VALUES
            (1, '0123456789abcdef', 'user', 'One', '{"content": "Half \ud83d", "tabCount": "2", "screenshot": "x"}'),
            (2, '0123456789abcdef', 'user', 'Two', '{"content": "' || hex(zeroblob(32001)) || '"}');
        CREATE TABLE ExtensionSettings (user_email, default_model, history_length, settings_json);
        INSERT INTO ExtensionSettings VALUES ('ada@example.com', 'gpt-4o', 'many', '{"theme": "dark"}');"#,
    );
    let report = data.succeed(&["import", "extension.db"], "");
    for remark in [
        "its updated_at “03/02/2024” does not read",
        "row 1 (1), but its screenshot does not read",
        "row 2 (2), but its page is longer",
        "its history_length is not a valid setting",
        "its default_model “gpt-4o” is not one of Gemini's",
    ] {
        assert!(report.contains(remark), "{report}");
    }
    assert!(!data.path().join("extension.db-shm").exists());

    let server = data.serve(&[]);
    let ada = server.user(ADA);
    let read = ada.get(&format!("/ext/conversations/{OTTERS}")).ok();
    assert_eq!(read["messages"][0]["page_context"]["content"], "Half \u{fffd}");
    let settings = ada.get("/ext/settings").ok();
    assert_eq!((&settings["theme"], &settings["history_length"]), (&json!("dark"), &json!(10)));
}

#[test]
fn a_file_that_is_missing_damaged_or_foreign_is_refused() {
    let data = with_old_file();
    let whole = std::fs::read(data.path().join("extension.db")).unwrap();
    std::fs::write(data.path().join("cut.db"), &whole[..200]).unwrap();
    std::fs::write(data.path().join("notes.txt"), "Not a database. ".repeat(100)).unwrap();
    for file in ["missing.db", "cut.db", "notes.txt"] {
        assert!(data.fail(&["import", file], "").contains(&format!("cannot read {file}")));
    }
    data.succeed(&["backup", "copy.db"], "");
    assert!(data.fail(&["import", "copy.db"], "").contains("none of the older format's tables"));
}
