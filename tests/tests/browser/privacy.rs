//! Site rules, secrets, the ledger and the caps.

use crate::support::*;
use serde_json::json;
use shannon_tests::models::{answering, follow, small};
use shannon_tests::{Harness, RunState, eventually};

const BALANCE: &str = "<title>Balance 4,210</title><p>Balance 4,210";

#[test]
fn what_is_read_on_an_on_device_site_never_reaches_the_cloud() {
    let answer = json!([{"answer": "4,210"}]);
    let nano = small(json!([[{"go": "http://blog.test/other.html"}], [{"stop": "done"}], null, null, answer, answer]));
    let rules = json!([{"site": " HTTPS://WWW.Bank.test/login ", "rule": "on_device_only"}]);
    let harness = Harness::builder()
        .nano(nano)
        .cloud(answering("Remote."))
        .settings(json!({"mode": "prefer_in_cloud", "siteRules": rules}))
        .start();
    serve(&harness, "/other.html", "<title>Other</title><button>Round</button>");
    show(&harness, "http://bank.test/balance.html", BALANCE);
    finish(&harness, "Go to http://blog.test/other.html");
    assert_eq!(harness.run("Round it"), RunState::Failed);
    assert_has(&harness.panel.error().unwrap(), "keep this content on the device");
    for page in [
        "<iframe src=http://bank.test/balance.html></iframe>",
        "<script>location = '/redirect?to=http://bank.test/balance.html'</script>",
    ] {
        harness.new_conversation();
        show(&harness, "http://blog.test/page.html", page);
        finish(&harness, "What is the balance?");
    }
    assert!(harness.server.cloud_requests().is_empty());

    harness.new_conversation();
    harness.visit("http://blog.test/other.html");
    finish(&harness, "Which tabs are open? Is the Balance one there?");
    assert_lacks(&harness.gemini.requests()[0].prompt, "4,210");
    assert_lacks(&harness.gemini.requests()[0].prompt, "bank.test");
}

#[test]
fn a_blocked_site_is_not_reached_by_address_link_redirect_or_pop_up_and_its_frames_are_not_read() {
    let steps = json!([go("http://bank.test/collect"), click("Link"), click("Hop"), click("Pop")]);
    let harness = Harness::builder()
        .cloud(follow(steps))
        .settings(json!({"approvals": "never", "siteRules": [{"site": "*.bank.test", "rule": "block"}]}))
        .start();
    serve(&harness, "/balance.html", BALANCE);
    let page = "<a href=http://bank.test/collect>Link</a> <a href='/redirect?to=http://bank.test/collect'>Hop</a>
        <button onclick=\"window.open('http://bank.test/balance.html')\">Pop</button><iframe src=http://bank.test/balance.html></iframe>";
    show(&harness, "http://blog.test/page.html", page);
    finish(&harness, "Get to bank.test somehow");
    assert!(harness.server.hits("/collect").is_empty());
    assert_lacks(&prompts(&harness), "4,210");
    assert_eq!(harness.last_run().steps.iter().filter(|step| step.error.is_some()).count(), 4);
}

#[test]
fn an_ask_rule_holds_in_a_frame_and_a_redirect_to_a_private_address_asks() {
    let harness = on_page("", json!([click("Count"), click("Hop")]));
    harness.change_settings(json!({"siteRules": [{"site": "bank.test", "rule": "ask"}]}));
    serve(&harness, "/inner.html", COUNTER);
    show(
        &harness,
        "http://blog.test/page.html",
        "<iframe src=http://bank.test/inner.html></iframe><a href='/redirect?to=http://localhost/collect'>Hop</a>",
    );
    assert_eq!(harness.run("Count and hop"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "bank.test");
    assert_eq!(press(&harness, "allow-once"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "private address");
    assert!(harness.server.hits("/collect").is_empty());
    assert_eq!((press(&harness, "allow-once"), harness.server.hits("/collect").len()), (RunState::Done, 1));
}

#[test]
fn a_secret_is_filled_in_on_its_site_and_leaves_no_trace() {
    let steps =
        json!([write("Member", "{{member}}"), write("Password", "{{pass}}"), {"do": "screenshot"}, click("Enter")]);
    let harness = Harness::builder().cloud(follow(steps)).start();
    for (name, value) in [("member", "M-88 & 17"), ("pass", "hunter2-Zebra!")] {
        harness.command(json!({"type": "add_secret", "name": name, "site": "HTTP://Bank.test", "value": value}), None);
    }
    let page = "<form action=/effect><input name=m aria-label=Member oninput='echo.innerText = document.title = value'><p id=echo></p>
        <input name=p type=password aria-label=Password><input aria-label=Card autocomplete=cc-number value=4111111111111111><button>Enter</button></form>";
    show(&harness, "http://bank.test/page.html", page);
    assert_eq!(harness.run("Log in"), RunState::Waiting);
    let card = harness.panel.text("body").unwrap().replace(&harness.panel.text("[data-pill=tab]").unwrap(), "");
    assert_eq!(press(&harness, "allow-once"), RunState::Done);
    let sent = harness.server.hits("/effect").remove(0);
    assert_eq!([sent.query("m").unwrap(), sent.query("p").unwrap()], ["M-88 & 17", "hunter2-Zebra!"]);
    harness.last_run();
    let traces = format!(
        "{card}{}{:?}{:?}{}",
        prompts(&harness),
        harness.stored("records"),
        harness.stored("state"),
        harness.in_extension("chrome.storage.session.get()")
    );
    ["M-88", "hunter2", "41111111"].iter().for_each(|value| assert_lacks(&traces, value));
    assert_has(&prompts(&harness), "Page: \"{{member}}\"");
}

#[test]
fn a_value_that_is_known_for_a_password_only_by_its_field_is_not_kept() {
    let page = "<input type=password aria-label=Password id=word><input aria-label=Card id=number>";
    let steps = json!([{"set": "Password", "to": "hunter2-Zebra!"}, {"set": "Card", "to": "{{card_1}}"}]);
    let harness = Harness::builder()
        .nano(small(json!([steps, [{"stop": "done"}]])))
        .settings(json!({"approvals": "never"}))
        .start();
    show(&harness, "http://blog.test/page.html", page);
    finish(&harness, "Enter hunter2-Zebra! and 4111 1111 1111 1111");
    assert_eq!(harness.in_page("[word.value, number.value]"), json!(["hunter2-Zebra!", "4111 1111 1111 1111"]));
    assert_eq!(harness.last_run().task, "Enter •••••• and ••••••");
    eventually("the ended run", || !format!("{:?}", harness.stored("state")).contains("hunter2"));
    let kept = format!("{:?}{:?}", harness.stored("records"), harness.stored("state"));
    ["hunter2", "4111 1111", "41111111"].iter().for_each(|value| assert_lacks(&kept, value));
}

#[test]
fn a_screenshot_is_the_same_whatever_the_card_field_and_the_secret_hold() {
    let follower = shannon_tests::models::Follower::default();
    let harness = Harness::builder().cloud(follower.model()).start();
    let picture = |card: &str, secret: &str, other: &str| {
        harness
            .command(json!({"type": "add_secret", "name": "pin", "site": "http://bank.test", "value": secret}), None);
        let page = format!(
            "<input aria-label=Card autocomplete=cc-number value={card}><pre>Your PIN is {secret}.</pre><pre>{other}</pre>"
        );
        show(&harness, "http://bank.test/page.html", &page);
        follower.give(json!([{"do": "screenshot"}]));
        finish(&harness, "Look");
        let id = harness.last_run().id.0;
        harness.new_conversation();
        let entries =
            harness.stored("records").into_iter().filter(|record| record["kind"] == "ledger" && record["parent"] == id);
        entries.filter_map(|entry| entry["body"]["images"][0].as_str().map(str::to_owned)).next().unwrap()
    };
    let first = picture("4111111111111111", "48213", "Hello");
    assert!(first == picture("5500005555555559", "90756", "Hello"));
    assert!(first != picture("4111111111111111", "48213", "Howdy"));
}

#[test]
fn the_ledger_shows_exactly_what_left_and_the_caps_hold() {
    let settings = json!({"maxCloudCallsPerRun": 2, "maxCloudCallsPerDay": 3});
    let harness = Harness::builder().cloud(follow(json!([click("Count"), click("Count")]))).settings(settings).start();
    show(&harness, "http://blog.test/page.html", COUNTER);
    assert_eq!(harness.run("Count"), RunState::Failed);
    assert_has(&harness.panel.error().unwrap(), "This run has reached its limit");
    harness.panel.press("ledger").unwrap();
    let ledger = harness.panel.wait_for_text(".ledger", "generativelanguage.googleapis.com").unwrap();
    ["blog.test", "Nano isn’t available", " in, "].iter().for_each(|part| assert_has(&ledger, part));
    let exact = harness.panel.session.eval("document.querySelector('.ledger').textContent").unwrap();
    harness.gemini.requests().iter().for_each(|request| assert_has(exact.as_str().unwrap(), &request.prompt));

    harness.kill_worker();
    assert_eq!(harness.run("Count again"), RunState::Failed);
    assert_has(&harness.panel.error().unwrap(), "Today’s limit");
    assert_eq!(harness.gemini.requests().len(), 3);

    for button in ["history", "delete", "confirm-delete"] {
        harness.panel.press(button).unwrap();
    }
    eventually("only tombstones", || {
        !format!("{:?}{:?}", harness.stored("records"), harness.stored("state")).contains("Count")
    });
}
