//! What stays on its device.

use crate::replica::{BANK, GENERAL, NOW, PASSWORD, PIN, Replica, conversation, message, settle, three};
use futures::executor::block_on;
use protocol::{
    AssistantMessage, Capture, CaptureId, CaptureSummary, Image, LedgerEntry, Mention, MentionKind, PageScript,
    Purpose, RunId, RunState, RunView, Sources, UserMessage, Workflow,
};
use serde_json::json;
use shannon_library::WITHHELD_TITLE;

#[track_caller]
fn assert_never_sent(server: &Replica, text: &str) {
    let received = json!(*server.received.borrow()).to_string();
    assert!(!received.contains(text), "{received}");
}

#[test]
fn what_a_site_rule_keeps_stays_and_the_rest_of_its_conversation_travels() {
    let [server, laptop, desktop] = three();
    laptop.begin("c", GENERAL, false);
    laptop.say("c", "hello");
    let summary = CaptureSummary { id: CaptureId("secret-page".into()), ..CaptureSummary::default() };
    let capture = Capture { summary, sources: Sources::of(BANK), ..Capture::default() };
    block_on(laptop.library.save_capture(&conversation("c"), &capture)).unwrap();
    laptop.save(&UserMessage { sources: Sources::of(BANK), ..message("c", "secret-answer") });
    laptop.name_from_bank("c", "secret-title");
    let mention = Mention { kind: MentionKind::Conversation, id: "c".into(), label: "secret-title".into() };
    laptop.save(&UserMessage { mentions: vec![mention], ..message("c", "with-mention") });
    settle(&server, &[&laptop, &desktop]);
    desktop.say("c", "more");
    settle(&server, &[&desktop, &laptop]);

    assert_never_sent(&server, "secret");
    assert_never_sent(&server, BANK);
    assert_eq!(desktop.shown(), [format!("{GENERAL}/{WITHHELD_TITLE}: hello more")]);
    assert_eq!(laptop.shown(), ["general-assistant/secret-title: hello more secret-answer with-mention"]);

    laptop.keeps_bank.set(false);
    laptop.progress.borrow_mut().pushed = 0;
    settle(&server, &[&laptop, &desktop]);
    assert_eq!(desktop.shown(), laptop.shown());
}

#[test]
fn a_mention_of_a_private_title_stays_when_that_conversation_is_deleted_and_the_question_edited() {
    let [server, laptop, _] = three();
    for id in ["c", "d"] {
        laptop.begin(id, GENERAL, false);
    }
    laptop.name_from_bank("c", "secret-title");
    let mention = Mention { kind: MentionKind::Conversation, id: "c".into(), label: "secret-title".into() };
    let question = UserMessage { mentions: vec![mention], ..message("d", "with-mention") };
    laptop.save(&question);
    laptop.delete("c");
    laptop.sync(&server);
    laptop.save(&UserMessage { text: "Edited".into(), ..question });
    laptop.sync(&server);

    assert_eq!(server.conversations(), ["d"]);
    assert_never_sent(&server, "secret");
}

#[test]
fn a_record_with_a_stored_secret_stays_as_it_was_written() {
    let [server, laptop, desktop] = three();
    laptop.begin("c", GENERAL, false);
    laptop.say("c", "hello");
    laptop.save(&UserMessage { text: format!("It is {PASSWORD}."), ..message("c", "told") });
    laptop.handle_command(json!({"op": "rename_conversation", "conversation": "c", "title": PASSWORD}));
    laptop.handle_command(json!({"op": "save_memory", "memory": {"statement": format!("My password is {PASSWORD}")}}));
    settle(&server, &[&laptop, &desktop]);
    desktop.save(&UserMessage { at: NOW + 1, ..message("c", "with-more") });
    settle(&server, &[&desktop, &laptop]);

    assert_never_sent(&server, PASSWORD);
    assert_eq!(desktop.shown(), [format!("{GENERAL}/{WITHHELD_TITLE}: hello with-more")]);
    assert_eq!(laptop.shown(), [format!("{GENERAL}/{PASSWORD}: hello told with-more")]);
}

#[test]
fn a_short_secret_holds_back_text_and_not_an_id_or_a_picture() {
    let [server, laptop, desktop] = three();
    let [chat, picture, question, answer] = ["c", "p", "q", "r"].map(|id| format!("{id}{PIN}"));
    laptop.begin(&chat, GENERAL, false);
    laptop.handle_command(json!({"op": "rename_conversation", "conversation": chat, "title": "Ferries"}));
    let summary = CaptureSummary { id: CaptureId(picture.clone()), ..CaptureSummary::default() };
    let image = Some(Image { mime_type: "image/png".into(), data: format!("iVBOR{PIN}") });
    let capture = Capture { summary: summary.clone(), image, ..Capture::default() };
    block_on(laptop.library.save_capture(&conversation(&chat), &capture)).unwrap();
    laptop.save(&UserMessage { text: "When?".into(), context: vec![summary], ..message(&chat, &question) });
    laptop.save(&AssistantMessage {
        text: "At nine.".into(),
        question: Some(RunId(question.clone())),
        ..reply(&chat, &answer)
    });
    laptop.save(&UserMessage { text: format!("My PIN is {PIN}."), ..message(&chat, "told") });
    let workflow = json!({"id": "flow", "name": "Pay", "steps": [{"kind": "routine", "values": {"id": PIN}}]});
    let workflow: Workflow = serde_json::from_value(workflow).unwrap();
    block_on(laptop.library.save_automation(&workflow, true, NOW)).unwrap();
    settle(&server, &[&laptop, &desktop]);

    assert_eq!(desktop.shown(), [format!("{GENERAL}/Ferries: {question} {answer}")]);
    assert!(desktop.record(&picture).is_some() && server.record("flow").is_none());
}

#[test]
fn a_temporary_chat_travels_only_once_it_is_saved() {
    let [server, laptop, desktop] = three();
    for id in ["saved", "left"] {
        laptop.begin(id, GENERAL, true);
        laptop.say(id, &format!("in-{id}"));
    }
    laptop.sync(&server);
    assert!(server.received.borrow().is_empty());
    laptop.handle_command(json!({"op": "move_conversation", "conversation": "saved", "workspace": GENERAL}));
    laptop.sweep();
    settle(&server, &[&laptop, &desktop]);
    assert_eq!(desktop.shown(), ["general-assistant/saved: in-saved"]);
    assert_never_sent(&server, "left");
}

#[test]
fn what_is_under_way_waits_and_a_ledger_never_leaves() {
    let [server, laptop, desktop] = three();
    let (id, task) = (RunId("run".into()), "Sign in with secret".to_owned());
    let run = RunView { id, conversation: conversation("d"), task, state: RunState::Running, ..RunView::default() };
    block_on(laptop.library.save_run(&run, NOW)).unwrap();
    laptop.begin("c", GENERAL, false);
    laptop.save(&AssistantMessage { state: RunState::Running, text: "secret draft".into(), ..reply("c", "answer") });
    let sent = LedgerEntry {
        extent: None,
        run: Some(RunId("answer".into())),
        at: NOW,
        recipient: "model.test".into(),
        purpose: Purpose::Transcribe,
        reason: None,
        sources: Sources::default(),
        text: "secret prompt".into(),
        images: Vec::new(),
        usage: None,
    };
    block_on(laptop.library.save_ledger_entry("ledger", &sent)).unwrap();
    settle(&server, &[&laptop, &desktop]);
    assert_eq!(desktop.shown(), ["general-assistant/c: "]);

    laptop.say("c", "answer");
    let ended = RunView { task: "Sign in".into(), state: RunState::Done, ..run };
    block_on(laptop.library.save_run(&ended, NOW)).unwrap();
    settle(&server, &[&laptop, &desktop]);
    assert_eq!(desktop.shown(), ["general-assistant/c: answer", "general-assistant/Sign in: run"]);
    assert_never_sent(&server, "secret");

    desktop.delete("c");
    settle(&server, &[&desktop, &laptop]);
    assert!(!laptop.record("ledger").unwrap().is_live() && server.record("ledger").is_none());
}

#[test]
fn each_device_has_its_own_switch_and_new_code_arrives_switched_off() {
    let [server, laptop, desktop] = three();
    let save = |device: &Replica, code: &str, enabled: bool| {
        let (id, name, code) = ("s".to_owned(), "Hide".to_owned(), code.to_owned());
        let script = PageScript { id, name, code, enabled, ..PageScript::default() };
        block_on(device.library.save_automation(&script, true, NOW)).unwrap();
        settle(&server, &[&laptop, &desktop]);
        [&laptop, &desktop, &server].map(|replica| {
            let held = block_on(replica.library.automation::<PageScript>("s")).unwrap().unwrap();
            assert_eq!(held.code, script.code);
            held.enabled
        })
    };
    assert_eq!(save(&laptop, "hide()", true), [true, false, false]);
    assert_eq!(save(&desktop, "hide()", true), [true, true, false]);
    assert_eq!(save(&desktop, "hide()", false), [true, false, false]);
    assert_eq!(save(&desktop, "steal()", true), [false, true, false]);
}

fn reply(parent: &str, id: &str) -> AssistantMessage {
    AssistantMessage {
        id: RunId(id.to_owned()),
        conversation: conversation(parent),
        at: NOW,
        ..AssistantMessage::default()
    }
}
