//! Nano's instances, window, download and queue.

use crate::fakes::Act::{Drip, Fail, Hang, Say};
use crate::scene::{Scene, ask, ask_for_number, draft, settings};
use futures::future::{join, join3};
use protocol::{Availability, ModelErrorKind, Provider, Purpose, Usage};
use serde_json::json;
use shannon_hybrid_client::{Call, Clock, Draft, Prefix};
use std::rc::Rc;

fn as_role(system: &str) -> Call {
    Call { system: Some(system.to_owned()), ..ask("Hi") }
}

/// A draft that shows as `name` in the transcript and measures `tokens`.
fn sized(name: &str, tokens: usize) -> Draft {
    draft(&format!("{name:tokens$}"))
}

#[test]
fn calls_share_a_warm_base_and_leave_no_trace_in_it() {
    let scene = Scene::usual().nano([Say("one"), Say("two"), Say("six")]);
    let first = scene.check(&as_role("Plan"), &["create en Plan", "nano <- Hi", "Nano: one"]).unwrap();
    scene.check(&as_role("Act"), &["create en Act", "nano <- Hi", "Nano: two"]);
    let again = scene.check(&as_role("Plan"), &["nano <- Hi", "Nano: six"]).unwrap();
    assert_eq!((first.usage, first.ms), (Usage { input_tokens: 6, output_tokens: 3 }, 100));
    assert_eq!(again.usage, first.usage);
    assert_eq!(scene.world.live_instances.get(), 2, "the bases stay and the forks are destroyed");
}

#[test]
fn the_base_that_was_unused_for_longest_makes_room() {
    let scene = Scene::usual().nano((0..12).map(|_| Say("ok")));
    for system in ["a", "b", "c", "d", "e", "f", "g", "h", "a", "i"] {
        scene.run(scene.invoke(&as_role(system), None));
    }
    assert_eq!(scene.world.live_instances.get(), 8);
    scene.world.transcript.take();
    scene.check(&as_role("a"), &["nano <- Hi", "Nano: ok"]);
    scene.check(&as_role("b"), &["create en b", "nano <- Hi", "Nano: ok"]);
}

#[test]
fn bases_are_destroyed_when_nano_goes_or_is_switched_off() {
    let scene = Scene::usual().nano([Say("near")]).cloud([Say("far")]);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: near"]);
    scene.world.availability.set(Availability::Unavailable);
    scene.check(&ask("Hi"), &["ledger NanoUnavailable", "cloud <- Hi", "Cloud: far (after Nano NanoUnavailable)"]);
    assert_eq!(scene.world.live_instances.get(), 0);

    let scene = Scene::usual().nano([Say("near")]);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: near"]);
    scene.client.configure(Rc::new(settings(json!({"mode": "only_in_cloud"}))));
    assert_eq!(scene.world.live_instances.get(), 0);
}

#[test]
fn a_base_that_died_while_idle_is_replaced_without_the_cloud() {
    let scene = Scene::usual().nano([Say("one"), Fail("InvalidStateError"), Say("two")]);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: one"]);
    scene.check(&ask("Hi"), &["nano <- Hi", "create en", "nano <- Hi", "Nano: two"]);
    assert_eq!(scene.world.live_instances.get(), 1);
}

#[test]
fn nano_takes_the_first_draft_within_the_budget_or_else_the_smallest() {
    let drafts = vec![sized("huge", 9_000), sized("large", 3_000), sized("medium", 2_000), sized("small", 1_000)];
    // The system prompt takes four tokens of the budget.
    for (budget, index, asked) in [
        (None, 1, "nano <- large"),
        (Some(50_000), 1, "nano <- large"),
        (Some(2_004), 2, "nano <- medium"),
        (Some(2_003), 3, "nano <- small"),
        (Some(10), 3, "nano <- small"),
    ] {
        let call = Call { drafts: drafts.clone(), budget, ..as_role("Plan") };
        let answer = Scene::usual().nano([Say("ok")]).check(&call, &["create en Plan", asked, "Nano: ok"]);
        assert_eq!(answer.unwrap().draft, Some(index), "{budget:?}");
    }
}

#[test]
fn input_that_leaves_no_room_for_a_reply_is_never_given_to_nano() {
    let scene = Scene::usual().nano([Say("near")]).cloud([Say("far"), Say("far")]);
    scene.check(&Call::new(Purpose::Plan, sized("snug", 8_704)), &["create en", "nano <- snug", "Nano: near"]);

    let mut call = Call::new(Purpose::Plan, sized("over", 8_705));
    let answer = scene.check(&call, &["ledger TooLarge", "cloud <- over", "Cloud: far (after Nano TooLarge)"]);
    assert_eq!(answer.unwrap().draft, Some(0));

    call.cloud_draft = Some(draft("whole"));
    let answer = scene.check(&call, &["ledger TooLarge", "cloud <- whole", "Cloud: far (after Nano TooLarge)"]);
    assert_eq!(answer.unwrap().draft, None);
}

#[test]
fn the_schema_is_measured_unless_the_prompt_describes_the_shape() {
    let scene = Scene::usual().nano([Say(r#"{"n":1}"#), Say(r#"{"n":1}"#)]);
    let input_tokens = |describes_shape: bool| {
        let call = Call { describes_shape, ..ask_for_number() };
        let answer = scene.run(scene.invoke(&call, None));
        answer.unwrap().usage.input_tokens as usize
    };
    let mut schema = ask_for_number().drafts[0].schema.clone().unwrap();
    schema["x-guidance"] = json!({"whitespace_flexible": false});
    assert_eq!(input_tokens(false), "Count".len() + schema.to_string().len());
    assert_eq!(input_tokens(true), "Count".len());
    assert_eq!(scene.world.constraints.take(), [(schema.clone(), false), (schema, true)]);
}

#[test]
fn nano_gets_the_portable_schema_and_its_reply_must_meet_the_original() {
    let schema = json!({"type": "array", "uniqueItems": true});
    let call = Call::new(Purpose::Extract, Draft { schema: Some(schema), ..draft("List") });
    let scene = Scene::usual().nano([Say("[1,1]"), Say("[1,2]")]);
    scene.check(&call, &["create en", "nano <- List", "nano <- List + correction", "Nano: [1,2]"]);
    assert_eq!(
        scene.world.constraints.borrow()[0].0,
        json!({"type": "array", "x-guidance": {"whitespace_flexible": false}})
    );
}

#[test]
fn one_download_reports_its_progress_while_the_cloud_serves() {
    let scene = Scene::usual().availability(Availability::Downloadable).cloud([Say("far")]);
    let call = ask("Hi");
    scene.run(join3(scene.client.download(), scene.client.download(), scene.invoke(&call, None)));
    scene.check_transcript(&[
        "create en",
        "download",
        "ledger NanoDownloading",
        "cloud <- Hi",
        "Cloud: far (after Nano NanoDownloading)",
    ]);

    let mut shares: Vec<f64> = scene.world.statuses.take().iter().filter_map(|status| status.nano.progress).collect();
    shares.dedup();
    assert_eq!(shares, [0.0, 0.5, 1.0]);
    let status = scene.client.status();
    assert_eq!(
        (status.provider, status.nano.availability, status.nano.progress),
        (Some(Provider::Nano), Availability::Available, None)
    );
    assert_eq!(scene.world.live_instances.get(), 0);
}

#[test]
fn a_failed_download_is_reported_and_can_be_tried_again() {
    let scene = Scene::usual().availability(Availability::Downloadable);
    scene.world.create_error.set(Some("NotSupportedError"));
    scene.run(scene.client.download());
    let status = scene.client.status();
    assert_eq!((status.nano.availability, status.nano.progress), (Availability::Downloadable, None));
    assert_eq!(status.last_error.map(|route| route.failure.kind), Some(ModelErrorKind::NanoDownloadFailed));

    scene.run(scene.client.download());
    let status = scene.client.status();
    assert_eq!((status.nano.availability, status.last_error), (Availability::Available, None));
}

#[test]
fn calls_take_turns_and_waiting_is_not_counted_as_a_timeout() {
    let scene = Scene::usual().nano([Say("1"), Say("2"), Say("3"), Say("4")]);
    scene.world.reply_ms.set(60_000);
    let (a, a_again, b, c) = (ask("a"), ask("a again"), ask("b"), ask("c"));
    let eager = async {
        scene.invoke(&a, None).await;
        scene.invoke(&a_again, None).await;
    };
    scene.run(join3(eager, scene.invoke(&b, None), scene.invoke(&c, None)));
    scene.check_transcript(&[
        "create en",
        "nano <- a",
        "Nano: 1",
        "nano <- b",
        "Nano: 2",
        "nano <- c",
        "Nano: 3",
        "nano <- a again",
        "Nano: 4",
    ]);
}

#[test]
fn a_call_queued_behind_a_timeout_does_not_wait_for_another() {
    let scene = Scene::usual().nano([Hang]).cloud([Say("1"), Say("2")]);
    let (a, b) = (ask("a"), ask("b"));
    scene.run(join(scene.invoke(&a, None), scene.invoke(&b, None)));
    scene.check_transcript(&[
        "create en",
        "nano <- a",
        "nano aborted",
        "ledger Timeout",
        "cloud <- a",
        "ledger Timeout",
        "cloud <- b",
        "Cloud: 1 (after Nano Timeout)",
        "Cloud: 2 (after Nano Timeout)",
    ]);
}

#[test]
fn a_model_removed_while_a_call_is_queued_is_not_downloaded_again() {
    let scene = Scene::usual().nano([Fail("UnknownError")]).cloud([Say("1"), Say("2")]);
    let (a, b) = (ask("a"), ask("b"));
    let remove = async {
        scene.world.time.sleep(50).await;
        scene.world.availability.set(Availability::Downloadable);
    };
    scene.run(join3(scene.invoke(&a, None), scene.invoke(&b, None), remove));
    scene.check_transcript(&[
        "create en",
        "nano <- a",
        "ledger NanoFault",
        "cloud <- a",
        "ledger NanoNotDownloaded",
        "cloud <- b",
        "Cloud: 1 (after Nano NanoFault)",
        "Cloud: 2 (after Nano NanoNotDownloaded)",
    ]);
}

#[test]
fn the_examples_are_read_once_and_only_a_constrained_reply_is_greedy() {
    let scene = Scene::usual().nano([Say(r#"{"n":1}"#), Say(r#"{"n":2}"#), Say("Hello")]);
    let prefix = Prefix {
        system: Some("Act".to_owned()),
        examples: draft("Example").messages.into_iter().map(|turn| turn.value).collect(),
    };
    let call = Call { device_prefix: Some(prefix), ..ask_for_number() };
    for call in [&call, &call, &ask("Hi")] {
        scene.run(scene.invoke(call, None)).unwrap();
    }
    assert_eq!(scene.world.created.take(), [(1, true), (0, false)]);
}

#[test]
fn a_slow_reply_is_waited_for_and_a_silent_one_is_not() {
    let scene = Scene::in_mode("only_on_device").nano([Drip("a", 10, 20_000), Drip("a", 2, 40_000)]);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: aaaaaaaaaa"]);
    scene.check(&ask("Hi"), &["nano <- Hi", "failed: Nano Timeout"]);
}

#[test]
fn a_run_of_whitespace_is_aborted_and_reported_as_cut_off() {
    let scene = Scene::in_mode("only_on_device").nano([Drip(" ", 5_000, 50), Drip("\n", 5_000, 50)]);
    scene.check(&ask_for_number(), &["create en", "nano <- Count", "nano <- Count + be brief", "failed: Nano CutOff"]);
    assert!(scene.world.time.now() < 10_000);
}

#[test]
fn a_dated_call_is_told_the_day_on_every_route() {
    let call = Call { is_dated: true, ..as_role("Plan") };
    Scene::usual()
        .nano([Say("ok")])
        .check(&call, &["create en Plan\nToday is Thursday 1970-01-01.", "nano <- Hi", "Nano: ok"]);
    let scene = Scene::in_mode("only_in_cloud").cloud([Say("ok")]);
    scene.run(scene.invoke(&call, None));
    assert_eq!(scene.world.payloads.borrow()[0].system.as_deref(), Some("Plan\nToday is Thursday 1970-01-01."));
}
