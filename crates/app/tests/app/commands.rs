//! Replies, deletions, and what needs a browser.

use crate::user::{Host, User, task, three_steps};
use serde_json::json;
use shannon_app::site_requests::{ChatSiteRequest, SiteRequestJob};

#[test]
fn each_reply_names_its_command() {
    let mut user = User::new(Host::Worker);
    let commands =
        [json!({"type": "dance"}), json!({"type": "ask", "text": " "}), json!({"type": "draft", "text": "Hi"})];
    assert_eq!(commands.map(|command| user.send(command)), ["bad_command", "empty_task", "accepted"]);
}

#[test]
fn deleting_a_conversation_ends_its_job_and_leaves_none_of_its_text() {
    for kind in ["answer", "task", "workflow"] {
        let mut user = User::new(Host::Worker);
        let (command, hangs_on) = match kind {
            "answer" => (json!({"type": "ask", "text": "Draft"}), "Draft"),
            "task" => (task("Send Draft Bo"), "Last sent: Draft"),
            _ => (user.save_workflow(three_steps()), "Polish"),
        };
        user.machine.state().hangs_on = Some(hangs_on);
        user.must(command);
        assert!(!user.saved().is_empty(), "{kind}");
        let conversation = user.entries()[0]["conversation"].clone();
        user.must(json!({"type": "delete_conversation", "conversation": conversation}));
        assert!(user.machine.state().stored.values().all(|text| !text.contains("Draft")), "{kind}");
        assert_eq!((user.saved(), user.lines(), user.app.runs().len()), (vec![], vec![], 0), "{kind}");
        assert_eq!(user.send(json!({"type": "open", "conversation": conversation})), "not_found");
    }
}

#[test]
fn a_deletion_sweeps_a_chat_site_request_with_no_owner_only_once_it_is_not_under_way() {
    let mut user = User::new(Host::Worker);
    let (jobs, (end, ended)) = (user.jobs.clone(), futures::channel::oneshot::channel::<()>());
    user.app.spawn(async move |app| {
        for key in ["once/left", "once/live"] {
            app.store.save(&ChatSiteRequest { key: key.into(), ..ChatSiteRequest::default() }).await.unwrap();
        }
        SiteRequestJob::during(&jobs, "once/live", ended).await.unwrap();
    });
    let mut left_by_a_deletion = || {
        user.ask("Hello?");
        let conversation = user.entries()[0]["conversation"].clone();
        user.must(json!({"type": "delete_conversation", "conversation": conversation}));
        Vec::from_iter(user.machine.state().stored.keys().filter(|key| key.contains("once/")).cloned())
    };
    assert_eq!(left_by_a_deletion(), ["errand:once/live"]);
    end.send(()).unwrap();
    assert_eq!(left_by_a_deletion(), [""; 0]);
}

#[test]
fn without_a_browser_what_needs_one_is_refused_before_it_begins() {
    let mut user = User::new(Host::Server);
    let workflow =
        user.save_workflow(json!([{"name": "a", "text": "Draft"}, {"name": "b", "kind": "task", "text": "Send {a}"}]));
    assert_eq!([task("Send Ada"), workflow].map(|command| user.send(command)), ["bad_command", "bad_workflow"]);
    assert_eq!((user.lines(), user.machine.state().asked.len()), (vec![], 0));
}

#[test]
fn a_change_from_elsewhere_reaches_the_earlier_pages_that_a_window_has_loaded() {
    let mut user = User::new(Host::Server);
    for number in 0..library::ENTRY_PAGE {
        user.ask(&format!("Number {number}?"));
    }
    let mut user = user.after_kill();
    user.entries();
    user.must(json!({"type": "show_earlier", "before": user.last("conversation")["earlier"]}));
    let mut first = user.last("earlier")["messages"][0].clone();
    first["text"] = json!("Edited elsewhere");
    user.app.spawn(async move |app| {
        app.platform.library.save_message(&serde_json::from_value(first).unwrap(), 1).await.unwrap();
        app.follow_library(None).await.unwrap();
    });
    user.must(json!({"type": "draft", "text": ""}));
    assert_eq!(user.last("conversation")["messages"][0]["text"], "Edited elsewhere");
}

#[test]
fn a_kill_during_a_deletion_leaves_the_task_whole_or_nothing_of_it() {
    let mut deleted = 0;
    for effects in 1..=6 {
        let mut user = User::new(Host::Worker);
        user.machine.state().hangs_on = Some("Last sent: Ada");
        user.must(task("Send Ada Bo"));
        let conversation = user.entries()[0]["conversation"].clone();
        let before = user.machine.state().effects;
        user.machine.state().dies_at = Some(before + effects);
        user.send(json!({"type": "delete_conversation", "conversation": conversation}));
        user.machine.state().hangs_on = None;
        let mut user = user.after_kill();
        if user.send(json!({"type": "open", "conversation": conversation})) == "not_found" {
            assert_eq!(user.saved(), [""; 0], "killed at {effects}");
            assert_eq!(user.machine.state().sent, ["Ada"]);
            deleted += 1;
        } else {
            assert_eq!(user.lines(), ["done: Send Ada Bo"]);
        }
    }
    assert!(deleted >= 4);
}
