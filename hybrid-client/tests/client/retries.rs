//! Which cloud failures are tried again, and after how long.

use crate::fakes::Act::{Fail, Hang, Say};
use crate::scene::{Scene, ask, ask_for_number, fail};
use crate::service::{failure_of, quota_error};
use protocol::ModelErrorKind;
use serde_json::json;
use shannon_hybrid_client::Clock;

const PER_MINUTE: &str = "GenerateRequestsPerMinutePerProjectPerModel-FreeTier";
const PER_DAY: &str = "GenerateRequestsPerDayPerProjectPerModel-FreeTier";

fn in_cloud() -> Scene {
    Scene::in_mode("only_in_cloud")
}

#[test]
fn a_minute_quota_waits_the_stated_delay() {
    let scene = in_cloud().cloud([Fail(failure_of(429, &quota_error(&[PER_MINUTE], "41.5s"))), Say("far")]);
    scene.check(
        &ask("Hi"),
        &["ledger", "cloud <- Hi", "wait 41500 ms: MinuteQuota", "ledger", "cloud <- Hi", "Cloud: far"],
    );
    assert_eq!(scene.world.time.now(), 100 + 41_500 + 100);
}

#[test]
fn a_very_long_delay_is_reported_rather_than_waited_for() {
    let scene = in_cloud().cloud([Fail(failure_of(429, &quota_error(&[PER_MINUTE], "600s")))]);
    scene.check(&ask("Hi"), &["ledger", "cloud <- Hi", "failed: Cloud MinuteQuota"]);
    assert_eq!(scene.client.status().last_error.unwrap().failure.retry_after_ms, Some(600_000));
}

#[test]
fn a_daily_quota_stops_whatever_delay_it_states() {
    let scene = in_cloud().cloud([Fail(failure_of(429, &quota_error(&[PER_MINUTE, PER_DAY], "2s")))]);
    scene.check(&ask("Hi"), &["ledger", "cloud <- Hi", "failed: Cloud DailyQuota"]);
}

#[test]
fn server_errors_back_off_for_five_attempts() {
    let scene = in_cloud().cloud([500, 502, 503, 504, 408].map(|status: u16| Fail(failure_of(status, &json!({})))));
    let ends = [
        "wait 1000 ms: Server",
        "wait 2000 ms: Server",
        "wait 4000 ms: Server",
        "wait 8000 ms: Server",
        "failed: Cloud Server",
    ];
    let expected: Vec<&str> = ends.into_iter().flat_map(|end| ["ledger", "cloud <- Hi", end]).collect();
    scene.check(&ask("Hi"), &expected);
    assert_eq!(scene.world.time.now(), 15_500);
}

#[test]
fn being_offline_gets_one_more_try() {
    for (second, end) in [(Say("far"), "Cloud: far"), (fail(ModelErrorKind::Offline), "failed: Cloud Offline")] {
        let scene = in_cloud().cloud([fail(ModelErrorKind::Offline), second]);
        scene.check(&ask("Hi"), &["ledger", "cloud <- Hi", "wait 1000 ms: Offline", "ledger", "cloud <- Hi", end]);
    }
}

#[test]
fn what_a_retry_cannot_mend_is_sent_once() {
    use ModelErrorKind::{ApiDisabled, AppCheck, BadKey, BadRequest, Billing, Blocked, Region, TooLarge, UnknownModel};
    for kind in [ApiDisabled, AppCheck, BadKey, BadRequest, Billing, Blocked, Region, TooLarge, UnknownModel] {
        let failed = format!("failed: Cloud {kind:?}");
        in_cloud().cloud([fail(kind)]).check(&ask("Hi"), &["ledger", "cloud <- Hi", failed.as_str()]);
    }
}

#[test]
fn an_invalid_or_cut_off_reply_is_corrected_once() {
    in_cloud().cloud([Say("three"), Say("{}")]).check(
        &ask_for_number(),
        &["ledger", "cloud <- Count", "ledger", "cloud <- Count + correction", "failed: Cloud InvalidReply"],
    );
    in_cloud()
        .cloud([fail(ModelErrorKind::CutOff), Say("far")])
        .check(&ask("Hi"), &["ledger", "cloud <- Hi", "ledger", "cloud <- Hi + be brief", "Cloud: far"]);
}

#[test]
fn a_silent_cloud_is_given_up_on() {
    in_cloud().cloud([Hang]).check(&ask("Hi"), &["ledger", "cloud <- Hi", "cloud aborted", "failed: Cloud Timeout"]);
}
