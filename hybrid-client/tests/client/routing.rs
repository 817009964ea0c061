//! Which route takes a call, why it moves, and what the caller is told.

use crate::fakes::Act::{Fail, FailAfter, Hang, Say};
use crate::scene::{Scene, ask, ask_about_image, ask_for_number, fail, image};
use futures::future::{AbortHandle, join};
use protocol::{Availability, ModelErrorKind, Provider, Sources};
use serde_json::json;
use shannon_hybrid_client::{Abilities, Call, Clock};

#[test]
fn each_mode_starts_on_its_own_route() {
    let on_nano: &[&str] = &["create en", "nano <- Hi", "Nano: near"];
    let in_cloud: &[&str] = &["ledger", "cloud <- Hi", "Cloud: far"];
    for (mode, expected) in [
        ("prefer_on_device", on_nano),
        ("only_on_device", on_nano),
        ("prefer_in_cloud", in_cloud),
        ("only_in_cloud", in_cloud),
    ] {
        Scene::in_mode(mode).nano([Say("near")]).cloud([Say("far")]).check(&ask("Hi"), expected);
    }
}

#[test]
fn prefer_in_cloud_falls_back_to_nano() {
    let scene = Scene::in_mode("prefer_in_cloud").cloud([fail(ModelErrorKind::DailyQuota)]).nano([Say("near")]);
    scene.check(
        &ask("Hi"),
        &["ledger", "cloud <- Hi", "create en", "nano <- Hi", "Nano: near (after Cloud DailyQuota)"],
    );
}

#[test]
fn only_in_cloud_never_touches_nano() {
    let scene = Scene::in_mode("only_in_cloud").cloud([fail(ModelErrorKind::BadKey)]);
    scene.check(&ask("Hi"), &["ledger", "cloud <- Hi", "failed: Cloud BadKey"]);
}

#[test]
fn only_on_device_tries_nano_again_rather_than_the_cloud() {
    let scene = Scene::in_mode("only_on_device").nano([Fail("UnknownError"), Fail("UnknownError")]);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "create en", "nano <- Hi", "failed: Nano NanoFault"]);
}

#[test]
fn a_model_that_is_not_there_is_never_created() {
    for (availability, reason) in [
        (Availability::Unavailable, "NanoUnavailable"),
        (Availability::Downloadable, "NanoNotDownloaded"),
        (Availability::Downloading, "NanoDownloading"),
    ] {
        let scene = Scene::usual().availability(availability).cloud([Say("far")]);
        let (entry, answer) = (format!("ledger {reason}"), format!("Cloud: far (after Nano {reason})"));
        scene.check(&ask("Hi"), &[entry.as_str(), "cloud <- Hi", answer.as_str()]);
        assert_eq!(scene.client.status().last_error, None, "not being set up is no error");

        let failed = format!("failed: Nano {reason}");
        Scene::in_mode("only_on_device").availability(availability).check(&ask("Hi"), &[failed.as_str()]);
    }
}

#[test]
fn nano_is_probed_again_for_each_call() {
    let scene = Scene::usual().availability(Availability::Unavailable).cloud([Say("far")]).nano([Say("near")]);
    scene.check(&ask("Hi"), &["ledger NanoUnavailable", "cloud <- Hi", "Cloud: far (after Nano NanoUnavailable)"]);
    scene.world.availability.set(Availability::Available);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: near"]);
}

#[test]
fn a_probe_that_never_answers_means_unavailable() {
    let scene = Scene::usual().cloud([Say("far")]);
    scene.world.probe_hangs.set(true);
    scene.check(&ask("Hi"), &["ledger NanoUnavailable", "cloud <- Hi", "Cloud: far (after Nano NanoUnavailable)"]);
}

#[test]
fn each_prompt_api_error_moves_the_call_with_its_own_reason() {
    for (name, reason) in [
        ("NotAllowedError", "NanoUnavailable"),
        ("QuotaExceededError", "TooLarge"),
        ("NotSupportedError", "NanoUnsupported"),
        ("NotReadableError", "Blocked"),
        ("InvalidStateError", "NanoFault"),
        ("AbortError", "NanoFault"),
        ("UnknownError", "NanoFault"),
        ("OperationError", "NanoFault"),
        ("TypeError", "BadRequest"),
        ("RangeError", "BadRequest"),
        ("EncodingError", "BadImage"),
        ("SecurityError", "BadImage"),
        ("NotYetInventedError", "NanoFault"),
    ] {
        let (entry, answer) = (format!("ledger {reason}"), format!("Cloud: far (after Nano {reason})"));
        let scene = Scene::usual().nano([Fail(name)]).cloud([Say("far")]);
        let given =
            scene.check(&ask("Hi"), &["create en", "nano <- Hi", entry.as_str(), "cloud <- Hi", answer.as_str()]);
        assert_eq!(given.unwrap().moved.unwrap().failure.detail, format!("{name}: scripted"));

        let scene = Scene::usual().cloud([Say("far")]);
        scene.world.create_error.set(Some(name));
        scene.check(&ask("Hi"), &["create en", entry.as_str(), "cloud <- Hi", answer.as_str()]);
    }
}

#[test]
fn two_invalid_replies_move_the_call() {
    for script in [[Say("three"), Say(r#"{"n": "3"}"#)], [Fail("SyntaxError"), Fail("SyntaxError")]] {
        Scene::usual().nano(script).cloud([Say(r#"{"n": 3}"#)]).check(
            &ask_for_number(),
            &[
                "create en",
                "nano <- Count",
                "nano <- Count + correction",
                "ledger InvalidReply",
                "cloud <- Count",
                r#"Cloud: {"n":3} (after Nano InvalidReply)"#,
            ],
        );
    }
}

#[test]
fn one_invalid_reply_is_corrected_on_the_device() {
    let scene = Scene::usual().nano([Say("{}"), Say(r#"{"n": 3}"#)]);
    scene.check(&ask_for_number(), &["create en", "nano <- Count", "nano <- Count + correction", r#"Nano: {"n":3}"#]);
}

#[test]
fn a_fenced_or_doubled_reply_gives_its_first_value() {
    for reply in ["```json\n{\"n\": 3}\n```", r#"{"n": 3}{"n": 4}"#] {
        Scene::usual().nano([Say(reply)]).check(&ask_for_number(), &["create en", "nano <- Count", r#"Nano: {"n":3}"#]);
    }
}

#[test]
fn the_complaint_about_a_reply_does_not_quote_it() {
    let scene = Scene::in_mode("only_on_device").nano([Say(r#"{"n": "hunter2"}"#), Say(r#"{"n": "hunter2"}"#)]);
    scene.check(
        &ask_for_number(),
        &["create en", "nano <- Count", "nano <- Count + correction", "failed: Nano InvalidReply"],
    );
    let detail = scene.client.status().last_error.unwrap().failure.detail;
    assert!(detail.contains("/n") && !detail.contains("hunter2"), "{detail}");
}

#[test]
fn after_a_timeout_nano_rests_and_then_comes_back() {
    let scene = Scene::usual().nano([Hang, Say("near")]).cloud([Say("far"), Say("far")]);
    scene.check(
        &ask("Hi"),
        &[
            "create en",
            "nano <- Hi",
            "nano aborted",
            "ledger Timeout",
            "cloud <- Hi",
            "Cloud: far (after Nano Timeout)",
        ],
    );
    assert_eq!((scene.world.time.now(), scene.world.live_instances.get()), (90_100, 0));
    scene.check(&ask("Hi"), &["ledger Timeout", "cloud <- Hi", "Cloud: far (after Nano Timeout)"]);
    scene.world.time.advance(120_000);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: near"]);
}

#[test]
fn nano_gets_no_rest_when_it_is_the_only_route() {
    let scene = Scene::in_mode("only_on_device").nano([Hang, Say("near")]);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "nano aborted", "failed: Nano Timeout"]);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: near"]);
}

#[test]
fn a_language_that_nano_lacks_moves_the_call_if_it_can_move() {
    let in_language = |code: &str| Call { language: Some(code.to_owned()), ..ask("Hi") };
    let scene = Scene::usual().nano([Say("nah")]).cloud([Say("far")]);
    scene.check(&in_language("de"), &["create de", "nano <- Hi", "Nano: nah"]);
    scene.check(
        &in_language("ko"),
        &["ledger NanoUnsupported", "cloud <- Hi", "Cloud: far (after Nano NanoUnsupported)"],
    );

    let without_key = Scene::with(json!({"geminiApiKey": ""})).nano([Say("near")]);
    without_key.check(&in_language("ko"), &["create en", "nano <- Hi", "Nano: near"]);
}

#[test]
fn an_image_moves_the_call_unless_nano_takes_images() {
    let scene = Scene::usual().nano([Say("near")]).cloud([Say("far")]);
    scene.check(
        &ask_about_image(),
        &["ledger NanoUnsupported", "cloud <- Look", "Cloud: far (after Nano NanoUnsupported)"],
    );
    assert_eq!(scene.world.payloads.borrow()[0].images, [image()]);
    scene.world.takes_images.set(true);
    scene.check(&ask_about_image(), &["create en+images", "nano <- Look", "Nano: near"]);
}

#[test]
fn escalation_gives_the_cloud_one_call_and_hands_back() {
    let scene = Scene::usual().nano([Say("near")]).cloud([Say("far")]);
    let escalated = Call { escalate: true, ..ask("Hi") };
    scene.check(&escalated, &["ledger NanoStuck", "cloud <- Hi", "Cloud: far (after Nano NanoStuck)"]);
    scene.check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: near"]);
}

#[test]
fn escalation_stays_on_the_device_when_it_must() {
    let escalated = Call { escalate: true, ..ask("Hi") };
    Scene::in_mode("only_on_device").nano([Say("near")]).check(&escalated, &["create en", "nano <- Hi", "Nano: near"]);
    let without_key = Scene::with(json!({"geminiApiKey": ""})).nano([Say("near")]);
    without_key.check(&escalated, &["create en", "nano <- Hi", "Nano: near (after Cloud NoKey)"]);
}

#[test]
fn when_every_route_fails_each_says_why() {
    let scene = Scene::with(json!({"geminiApiKey": ""})).availability(Availability::Downloadable);
    scene.check(&ask("Hi"), &["failed: Nano NanoNotDownloaded, Cloud NoKey"]);
    assert_eq!(scene.client.status().provider, None);

    let scene = Scene::usual().nano([Fail("NotReadableError")]).cloud([fail(ModelErrorKind::UnknownModel)]);
    scene.check(
        &ask("Hi"),
        &["create en", "nano <- Hi", "ledger Blocked", "cloud <- Hi", "failed: Nano Blocked, Cloud UnknownModel"],
    );
}

#[test]
fn a_change_of_provider_replaces_the_streamed_text() {
    let scene = Scene::usual().nano([FailAfter("Hel|l", "UnknownError")]).cloud([Say("Good|day")]);
    scene.check(
        &Call { stream: true, ..ask("Hi") },
        &[
            "start over on Nano",
            "create en",
            "nano <- Hi",
            "chunk Hel",
            "chunk l",
            "ledger NanoFault",
            "start over on Cloud",
            "cloud <- Hi",
            "chunk Good",
            "chunk day",
            "Cloud: Goodday (after Nano NanoFault)",
        ],
    );
}

#[test]
fn a_cloud_call_that_is_tried_again_replaces_the_streamed_text() {
    let scene = Scene::in_mode("only_in_cloud").cloud([FailAfter("lost", ModelErrorKind::Server.into()), Say("far")]);
    scene.check(
        &Call { stream: true, ..ask("Hi") },
        &[
            "ledger",
            "start over on Cloud",
            "cloud <- Hi",
            "chunk lost",
            "wait 1000 ms: Server",
            "ledger",
            "start over on Cloud",
            "cloud <- Hi",
            "chunk far",
            "Cloud: far",
        ],
    );
}

#[test]
fn the_status_follows_a_fallback_and_the_recovery() {
    let scene = Scene::usual().nano([Fail("UnknownError"), Say("near")]).cloud([Say("far")]);
    scene.run(scene.invoke(&ask("Hi"), None));
    let status = scene.client.status();
    assert_eq!(status.provider, Some(Provider::Cloud));
    assert_eq!(status.reason.map(|route| route.failure.kind), Some(ModelErrorKind::NanoFault));
    assert_eq!(status.last_error.map(|route| route.failure.kind), Some(ModelErrorKind::NanoFault));

    scene.run(scene.invoke(&ask("Hi"), None));
    assert_eq!(scene.client.status().reason, None);
    let mut told: Vec<_> = scene.world.statuses.take().into_iter().filter_map(|status| status.provider).collect();
    told.dedup();
    assert!(told.ends_with(&[Provider::Nano, Provider::Cloud, Provider::Nano]), "{told:?}");
}

#[test]
fn images_are_offered_only_if_the_first_route_reads_them() {
    let abilities = |mode: &str| {
        let scene = Scene::in_mode(mode);
        scene.run(scene.client.probe());
        let sources = Sources::default();
        scene.client.abilities(&sources)
    };
    assert_eq!(abilities("prefer_on_device"), Abilities { device_first: true, cloud: true, images: false });
    assert_eq!(abilities("only_on_device"), Abilities { device_first: true, cloud: false, images: false });
    assert_eq!(abilities("prefer_in_cloud"), Abilities { device_first: false, cloud: true, images: true });
    assert_eq!(abilities("only_in_cloud"), Abilities { device_first: false, cloud: true, images: true });
}

#[track_caller]
fn check_cancelled(scene: &Scene, expected: &[&str]) {
    let (handle, registration) = AbortHandle::new_pair();
    let stop = async {
        scene.world.time.sleep(500).await;
        handle.abort();
    };
    let call = ask("Hi");
    scene.run(join(scene.invoke(&call, Some(registration)), stop));
    scene.check_transcript(expected);
    assert_eq!(scene.world.time.now(), 500, "cancelling takes effect at once");
}

#[test]
fn cancelling_aborts_nano_frees_its_queue_and_tries_no_other_route() {
    let scene = Scene::usual().nano([Hang, Say("near")]);
    check_cancelled(&scene, &["create en", "nano <- Hi", "nano aborted", "cancelled"]);
    assert_eq!(scene.world.live_instances.get(), 1);
    scene.check(&ask("Again"), &["nano <- Again", "Nano: near"]);
}

#[test]
fn cancelling_aborts_a_cloud_request_or_the_wait_for_the_next() {
    let scene = Scene::in_mode("prefer_in_cloud").cloud([Hang]);
    check_cancelled(&scene, &["ledger", "cloud <- Hi", "cloud aborted", "cancelled"]);
    let scene = Scene::in_mode("prefer_in_cloud").cloud([fail(ModelErrorKind::Server)]);
    check_cancelled(&scene, &["ledger", "cloud <- Hi", "wait 1000 ms: Server", "cancelled"]);
}
