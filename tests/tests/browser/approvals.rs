//! Waiting for the user: approvals, hand-overs and pauses.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::follow;
use shannon_tests::{Harness, RunState, eventually};

const PAYMENT: &str = "<form method=post action=/effect><label>Amount <input name=amount id=amount value=10></label><button>Pay now</button></form>";

fn attention(harness: &Harness) -> Value {
    harness.in_extension("Promise.all([chrome.action.getBadgeText({}), chrome.notifications.getAll().then(all => Object.keys(all).length)])")
}

#[test]
fn always_asks_before_each_action_and_deny_does_nothing() {
    let harness = on_page(COUNTER, json!([click("Count"), click("Count")]));
    harness.change_settings(json!({"approvals": "always"}));
    assert_eq!(harness.run("Count"), RunState::Waiting);
    assert_eq!((press(&harness, "allow-once"), title(&harness)), (RunState::Waiting, json!("1")));
    assert_eq!((press(&harness, "deny"), title(&harness)), (RunState::Cancelled, json!("1")));
}

#[test]
fn the_card_shows_action_site_and_values_and_a_changed_target_is_not_acted_on() {
    let harness = on_page(PAYMENT, json!([click("Pay now")]));
    assert_eq!(harness.run("Pay the bill"), RunState::Waiting);
    ["Pay now", "blog.test", "Amount", "10", "spend money"]
        .iter()
        .for_each(|part| assert_has(&harness.panel.request().unwrap(), part));
    harness.in_page("amount.value = 9000");
    assert_eq!(press(&harness, "allow-once"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "9000");
    assert!(harness.server.hits("/effect").is_empty());
    assert_eq!(press(&harness, "allow-once"), RunState::Done);
    assert_eq!(harness.server.hits("/effect").len(), 1);
}

#[test]
fn with_the_panel_closed_a_badge_and_a_notification_ask_and_the_wait_outlives_the_worker() {
    let (model, hold) = Hold::at(0, follow(json!([click("Pay now")])));
    let mut harness = Harness::builder().cloud(model).start();
    show(&harness, "/page.html", PAYMENT);
    harness.panel.submit("Pay the bill").unwrap();
    hold.reached();
    harness.panel.close().unwrap();
    eventually("the badge and the notification", || attention(&harness) == json!(["1", 1]));
    eventually("nothing to keep the worker awake", || {
        harness.debugged_tabs().is_empty() && harness.in_extension("chrome.alarms.getAll()") == json!([])
    });
    harness.kill_worker();
    harness.reopen_panel();
    eventually("both to go", || attention(&harness) == json!(["", 0]));
    harness.kill_worker();
    harness.panel.close().unwrap();
    eventually("a sleeping worker to ask again", || attention(&harness) == json!(["1", 1]));
    harness.reopen_panel();
    assert_eq!((press(&harness, "allow-once"), harness.server.hits("/effect").len()), (RunState::Done, 1));
}

#[test]
fn a_captcha_and_a_second_factor_are_handed_to_the_user() {
    let challenges = [
        "<iframe title=reCAPTCHA height=78 srcdoc='<input type=checkbox>'></iframe>",
        "<input aria-label='Your code' autocomplete=one-time-code>",
    ];
    for challenge in challenges {
        let harness = on_page(&format!("{COUNTER}<form id=challenge>{challenge}</form>"), json!([click("Count")]));
        assert_eq!((harness.run("Count once"), title(&harness)), (RunState::Waiting, json!("0")));
        review(&harness, if challenge.contains("CAPTCHA") { "captcha" } else { "second-factor" });
        harness.in_page("(challenge.querySelector('input') ?? {}).value = '731905'");
        assert_eq!((press(&harness, "done"), title(&harness)), (RunState::Done, json!("1")));
        assert_lacks(&prompts(&harness), "731905");
    }
}

#[test]
fn a_paused_run_lets_go_of_the_tab_and_sees_what_the_user_did() {
    let (model, hold) = Hold::at(1, follow(json!([click("Count"), click("Count")])));
    let harness = Harness::builder().cloud(model).start();
    show(&harness, "/page.html", COUNTER);
    harness.panel.submit("Count").unwrap();
    hold.reached();
    assert_eq!(press(&harness, "take-over"), RunState::Paused);
    eventually("the debugger to go", || harness.debugged_tabs().is_empty());
    harness.in_page("out.value = 40");
    assert_eq!((press(&harness, "resume"), title(&harness)), (RunState::Done, json!("41")));
}
