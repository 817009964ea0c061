//! The private values that the first release stored are masked, and nothing else changes.

use crate::disk::Disk;
use crate::support::{NOW, User};
use futures::executor::block_on;
use protocol::{ConversationId, RunId, RunState, RunView};
use serde_json::json;

#[test]
fn stored_passwords_and_card_numbers_are_masked_once_in_tasks_ledgers_and_batches() {
    let disk = Disk::empty();
    let library = User::of(&disk).library;
    let run = |id: &str, task: &str, answer: &str| RunView {
        id: RunId(id.into()),
        conversation: ConversationId("talk".into()),
        task: task.into(),
        answer: answer.into(),
        state: RunState::Done,
        ..RunView::default()
    };
    let runs = [
        run("a", "Log in with password zebra99! and PIN 7319", "Signed in at /?p=zebra99%21 in room 7319"),
        run("b", "Open the password reset page", "It is open."),
    ];
    let prompt = "You plan.\n\nTask: Pay with 4111 1111 1111 1111\n<<<n\nEarlier: zebra99!\nn>>>";
    let ledger = json!({"run": "a", "at": NOW, "recipient": "cloud", "purpose": "plan", "sources": [], "text": prompt, "images": []});
    let rows = json!([{"line": 2, "values": ["ada", "otter"], "state": "done"}]);
    let batch = json!({"id": "c", "conversation": "talk", "state": "done", "batch": {"columns": ["user", "password"], "rows": rows}});
    block_on(async {
        for run in &runs {
            library.save_run(run, NOW).await.unwrap();
        }
        library.save_ledger_entry("l", &serde_json::from_value(ledger).unwrap()).await.unwrap();
        library.save_message(&serde_json::from_value(batch).unwrap(), NOW).await.unwrap();
        let mask = async || library.mask_private_values(&library.private_values().await?).await;
        assert_eq!((mask().await, mask().await), (Ok(true), Ok(false)));

        let entry = async |id: &str| json!(library.entry(&RunId(id.into())).await.unwrap());
        assert_eq!(entry("a").await["task"], "Log in with password •••••• and PIN ••••••");
        assert_eq!(entry("a").await["answer"], "Signed in at /?p=•••••• in room 7319");
        assert_eq!(entry("b").await["task"], runs[1].task);
        assert_eq!(entry("c").await["batch"]["rows"][0]["values"], json!(["ada", "••••••"]));
        let text = &library.ledger(&runs[0].id).await.unwrap()[0].text;
        assert_eq!(text, "You plan.\n\nTask: Pay with ••••••\n<<<n\nEarlier: ••••••\nn>>>");
    });
}
