//! Nothing reaches the cloud but through the exit gate.

use crate::fakes::Act::{Fail, Say};
use crate::fakes::CLOUD_USAGE;
use crate::scene::{Scene, ask, ask_about_image, draft, fail, settings};
use futures::future::join;
use protocol::bridge::Turn;
use protocol::{Availability, Labelled, LedgerEntry, ModelErrorKind, Purpose, RunId, Sources};
use serde_json::json;
use shannon_hybrid_client::{Call, Clock};
use std::rc::Rc;

const BANK: &str = "https://login.bank.example";

fn with_private_bank(mode: &str) -> Scene {
    Scene::with(json!({"mode": mode, "siteRules": [{"site": "bank.example", "rule": "on_device_only"}]}))
}

/// A call whose earlier turn was read at `origin`.
fn after_reading(origin: &str) -> Call {
    let mut call = ask("Hi");
    call.drafts[0].messages.insert(0, Labelled::new(Turn::user("Balance: 12"), Sources::of(origin)));
    call
}

fn in_run(id: &str) -> Call {
    Call { run: Some(RunId(id.to_owned())), ..ask("Hi") }
}

#[test]
fn text_from_an_on_device_site_stays_in_every_mode() {
    let call = after_reading(BANK);
    with_private_bank("only_in_cloud").check(&call, &["failed: Cloud KeptOnDevice"]);
    with_private_bank("prefer_in_cloud")
        .nano([Say("near")])
        .check(&call, &["create en", "nano <- Hi", "Nano: near (after Cloud KeptOnDevice)"]);
    with_private_bank("prefer_on_device")
        .nano([Fail("QuotaExceededError")])
        .check(&call, &["create en", "nano <- Hi", "failed: Nano TooLarge, Cloud KeptOnDevice"]);
}

#[test]
fn escalation_and_a_separate_cloud_draft_do_not_shed_the_labels() {
    let call = Call { escalate: true, cloud_draft: Some(draft("Summary")), ..after_reading(BANK) };
    let scene = with_private_bank("prefer_on_device").availability(Availability::Unavailable);
    scene.check(&call, &["failed: Cloud KeptOnDevice, Nano NanoUnavailable"]);
}

#[test]
fn an_answer_inherits_the_labels_of_its_input() {
    let scene = with_private_bank("prefer_in_cloud").nano([Say("near")]).cloud([Say("far")]);
    let private = scene.run(scene.invoke(&after_reading(BANK), None)).unwrap();
    assert_eq!(private.content, Labelled::new("near".to_owned(), Sources::of(BANK)));
    let public = scene.run(scene.invoke(&after_reading("https://news.example"), None)).unwrap();
    assert_eq!(public.content, Labelled::new("far".to_owned(), Sources::of("https://news.example")));
}

#[test]
fn the_ledger_holds_what_was_sent_to_whom_and_why() {
    let mut call = Call {
        run: Some(RunId("run".to_owned())),
        system: Some("Be brief".to_owned()),
        model: Some("other-model".to_owned()),
        ..ask_about_image()
    };
    call.drafts[0].messages.insert(0, Labelled::new(Turn::user("Headline"), Sources::of("https://news.example")));
    let scene = Scene::usual().cloud([Say("far")]);
    scene.world.time.advance(5_000);
    let answer = scene
        .check(&call, &["ledger NanoUnsupported", "cloud <- Look", "Cloud: far (after Nano NanoUnsupported)"])
        .unwrap();
    assert_eq!((answer.usage, answer.model_version.as_deref()), (CLOUD_USAGE, Some("cloud-001")));

    let entry = LedgerEntry {
        extent: None,
        run: call.run.clone(),
        at: 5_000,
        recipient: "generativelanguage.googleapis.com".to_owned(),
        purpose: Purpose::Navigate,
        reason: Some(ModelErrorKind::NanoUnsupported),
        sources: Sources::of("https://news.example"),
        text: "Be brief\n\nHeadline\n\nLook".to_owned(),
        images: vec!["data:image/png;base64,AAAA".to_owned()],
        usage: Some(CLOUD_USAGE),
    };
    assert_eq!(scene.world.ledger.take(), [entry]);
    let sent = scene.world.payloads.take().remove(0);
    assert_eq!((sent.system, sent.model, sent.history), (call.system, call.model, vec![Turn::user("Headline")]));
}

#[test]
fn an_attempt_that_got_no_answer_stays_in_the_ledger() {
    let scene = Scene::in_mode("only_in_cloud").cloud([fail(ModelErrorKind::Server), Say("far")]);
    scene.run(scene.invoke(&ask("Hi"), None));
    let usages: Vec<_> = scene.world.ledger.take().into_iter().map(|entry| entry.usage).collect();
    assert_eq!(usages, [None, Some(CLOUD_USAGE)]);
}

#[test]
fn nothing_is_sent_when_the_ledger_cannot_be_written() {
    let scene = Scene::in_mode("only_in_cloud");
    scene.world.ledger_is_full.set(true);
    scene.check(&ask("Hi"), &["failed: Cloud LedgerFull"]);
}

#[test]
fn the_caps_stop_a_run_and_then_the_day() {
    let caps = json!({"mode": "only_in_cloud", "maxCloudCallsPerRun": 1, "maxCloudCallsPerDay": 2});
    let scene = Scene::with(caps).cloud([Say("far"), Say("far")]);
    scene.check(&in_run("a"), &["ledger", "cloud <- Hi", "Cloud: far"]);
    scene.check(&in_run("a"), &["failed: Cloud RunCap"]);
    scene.check(&in_run("b"), &["ledger", "cloud <- Hi", "Cloud: far"]);
    scene.check(&in_run("c"), &["failed: Cloud DailyCap"]);
}

#[test]
fn a_retry_counts_against_the_cap() {
    let scene =
        Scene::with(json!({"mode": "only_in_cloud", "maxCloudCallsPerRun": 1})).cloud([fail(ModelErrorKind::Server)]);
    scene.check(&in_run("a"), &["ledger", "cloud <- Hi", "wait 1000 ms: Server", "failed: Cloud RunCap"]);
}

#[test]
fn a_setting_changed_during_a_wait_holds_for_the_retry() {
    let rule = json!({"mode": "only_in_cloud", "siteRules": [{"site": "bank.example", "rule": "on_device_only"}]});
    for stricter in [json!({"mode": "only_on_device"}), rule] {
        let scene = Scene::in_mode("only_in_cloud").cloud([fail(ModelErrorKind::Server)]);
        let stricter = Rc::new(settings(stricter));
        let change = async {
            scene.world.time.sleep(500).await;
            scene.client.configure(Rc::clone(&stricter));
        };
        let call = after_reading(BANK);
        scene.run(join(scene.invoke(&call, None), change));
        scene.check_transcript(&["ledger", "cloud <- Hi", "wait 1000 ms: Server", "failed: Cloud KeptOnDevice"]);
    }
}
