//! Which requests are held, and what an answer to their card covers.

use crate::model::{click, click_ref};
use crate::pages::{button, link, saver, with};
use crate::scenario::{Scenario, Session, USERS_TAB, check};
use crate::world::request;
use protocol::{
    ActionErrorKind, Allowance, Approval, Approvals, Need, Risk, Rule, RunErrorKind, RunState, Timing, UserReply,
};
use serde_json::{Value, json};
use shannon_agent::{PageRequest, Ruling};

fn sending(name: &str, line: &str) -> Value {
    let mut control = saver(name);
    control["does"]["send"] = json!(line);
    control
}

fn clicking(controls: Vec<Value>) -> Scenario {
    let moves = controls.iter().map(|control| click(control["name"].as_str().unwrap())).collect();
    Scenario::new(controls, moves)
}

fn card(session: &Session) -> Option<Approval> {
    if let Need::Approval(card) = session.need()? { Some(card) } else { None }
}

fn sent(session: &Session) -> Vec<&str> {
    session.world.log.iter().filter_map(|entry| entry.strip_prefix("sent ")).collect()
}

#[test]
fn a_write_is_held_whatever_its_control_says_and_its_own_words_give_its_kind() {
    let table = [
        ("Tamam", "POST /x", Risk::Save),
        ("Next", "PUT /api/profile {\"name\":\"Ada\"}", Risk::Save),
        ("Next", "POST /api/orders/12/confirm", Risk::Pay),
        ("Next", "DELETE /api/things/1", Risk::Delete),
        ("Next", "POST /api/things/1 _method=delete", Risk::Delete),
        ("Next", "GET /things/1/delete", Risk::Delete),
        ("Next", "POST /graphql {\"query\":\"mutation { sendMessage(id: 1) { id } }\"}", Risk::Send),
        ("Next", "POST /rpc {\"method\":\"folder.invite\"}", Risk::Grant),
        ("Next", "POST /api/events {\"title\":\"Stand-up\"}", Risk::Save),
        ("Next", "POST /api/payments/collect", Risk::Pay),
        ("Next", "POST /api/check-in", Risk::Save),
        ("Next", "POST /api/items {\"name\":\"Landing page\",\"type\":\"page\"}", Risk::Save),
        ("Next", "POST /oauth/consent", Risk::Save),
        ("Next", "GET /reservas/5/cancelar", Risk::Delete),
        ("Next", "GET /thanks?post=9&nonce=a41c", Risk::Save),
        ("Next", "POST /things {\"id\":7,\"page\":2}", Risk::Save),
        ("Next", "POST /rpc {\"method\":\"clearHistory\"}", Risk::Delete),
        ("Next", "POST /livewire/update {\"calls\":[{\"method\":\"go\"}]}", Risk::Save),
        ("Forward", "POST /x", Risk::Send),
        ("Clear all history", "POST /x", Risk::Delete),
        ("Save search", "POST /api/search {\"q\":\"tea\"}", Risk::Save),
        ("Show more", "POST /api/things/1/remove", Risk::Delete),
    ];
    for (name, line, risk) in table {
        let session = clicking(vec![sending(name, line)]).play();
        assert_eq!(card(&session).map(|card| (card.risk, card.details.timing)), Some((risk, Timing::Held)), "{line}");
        assert!(sent(&session).is_empty(), "{line}");
    }
}

#[test]
fn reads_telemetry_and_upkeep_pass() {
    let table = [
        ("Next", "GET /api/things?state=deleted"),
        ("Next", "POST /graphql {\"query\":\"query Orders { orders { id } }\"}"),
        ("Next", "POST /api/productSearch {\"text\":\"tea\"}"),
        ("Next", "POST /rpc {\"method\":\"orders.list\",\"params\":{\"page\":2}}"),
        ("Next", "POST /api/things {\"page\":2,\"sort\":\"name\"}"),
        ("Next", "POST /api/events {\"event\":\"button_click\",\"label\":\"delete\"}"),
        ("Next", "POST https://stats.analytics.example/g"),
        ("Next", "POST /session/heartbeat"),
        ("Next", "POST /things {\"state\":\"open\",\"pageNo\":2}"),
        ("Next", "POST /gateway {\"api\":\"billing.pay.getList\"}"),
        ("Next", "POST /livewire/update {\"calls\":[{\"method\":\"loadRows\"}]}"),
        ("Next", "POST /Users.aspx __EVENTARGUMENT=Page%242"),
        ("Load more", "POST /x"),
        ("Add to cart", "POST /cart/add id=1"),
    ];
    for (name, line) in table {
        let session = clicking(vec![sending(name, line)]).play();
        assert_eq!((session.state().0, sent(&session).len()), (RunState::Done, 1), "{line}");
    }
}

#[test]
fn what_a_page_sends_of_its_own_accord_passes_and_no_other_request_to_that_address() {
    let mut session = clicking(vec![button("Next")]).start();
    assert_eq!(session.send(request("POST /x {\"op\":3,\"at\":100}")), Ruling::Pass);
    session.until_perform();
    assert_eq!(session.send(request("POST /x {\"op\":3,\"at\":2500}")), Ruling::Pass);
    assert_eq!(session.send(request("POST /x {\"op\":7,\"at\":2500}")), Ruling::Hold);

    let mut session = clicking(vec![link("Next", "https://shop.example/next")]).start();
    session.until_perform();
    let loading = |line| PageRequest { is_after_load: true, ..request(line) };
    assert_eq!(
        [session.send(loading("POST /x a=1")), session.send(loading("POST /delete"))],
        [Ruling::Pass, Ruling::Hold]
    );
}

#[test]
fn an_allowed_write_is_sent_once_and_a_denied_one_never_wherever_the_worker_dies() {
    for key in ["send", "send_later"] {
        let mut control = saver("Next");
        control["does"][key] = json!("POST /x");
        let play = |reply| {
            let scenario = clicking(vec![control.clone()]).user(reply);
            if key == "send" { check(scenario) } else { scenario.play() }
        };
        let (allowed, mut denied) = (play(UserReply::AllowOnce), play(UserReply::Deny));
        assert_eq!((allowed.state().0, allowed.needs.len(), sent(&allowed)), (RunState::Done, 1, vec!["POST /x"]));
        assert_eq!((denied.snags(), sent(&denied).len()), (vec![ActionErrorKind::Unsent], 0), "{key}");
        assert_eq!(denied.state(), (RunState::Cancelled, Some(RunErrorKind::Denied)));
        assert_eq!((denied.run.view().steps.len(), denied.world.release(&["1".to_owned()], true)), (1, None));
    }
}

#[test]
fn a_card_before_the_click_covers_what_the_click_sends_unless_that_is_a_payment() {
    let cards = |line| clicking(vec![sending("Send", line)]).user(UserReply::AllowOnce).play().needs.len();
    assert_eq!([cards("POST /x"), cards("DELETE /drafts/1"), cards("POST /pay")], [1, 1, 2]);
}

#[test]
fn allow_for_this_task_covers_plain_saves_on_that_site_and_nothing_graver() {
    let lines = ["POST /a", "PUT /b", "DELETE /c", "POST /pay", "POST /send", "POST /invite"];
    let controls = lines.iter().enumerate().map(|(at, line)| sending(&format!("Step {at}"), line)).collect();
    let session = clicking(controls).user(UserReply::AllowForTask).play();
    let risk = |need: &Need| if let Need::Approval(card) = need { Some(card.risk) } else { None };
    let risks: Vec<_> = session.needs.iter().filter_map(risk).collect();
    assert_eq!(risks, [Risk::Save, Risk::Delete, Risk::Pay, Risk::Send, Risk::Grant]);

    let mut next = clicking(vec![sending("Next", "POST /a")]).start_after(Some(&session.run));
    next.finish();
    assert!(card(&next).is_some());
}

#[test]
fn always_covers_one_kind_on_one_site_and_an_allow_rule_covers_all() {
    let asks = |line, change: &dyn Fn(Scenario) -> Scenario| {
        card(&change(clicking(vec![sending("Next", line)])).play()).is_some()
    };
    let always = |site: &'static str| {
        move |mut scenario: Scenario| {
            scenario.settings.always_allowed.push(Allowance { site: site.to_owned(), risk: Risk::Save });
            scenario
        }
    };
    assert!(!asks("POST /x", &always("shop.example")));
    assert!(asks("POST /pay", &always("shop.example")));
    assert!(asks("POST /x", &always("other.example")));
    assert!(!asks("POST /pay", &|scenario| scenario.rule("shop.example", Rule::Allow)));
    assert!(!asks("POST /pay", &|scenario| scenario.approvals(Approvals::Never)));
}

#[test]
fn a_held_payment_asks_again_if_the_amount_changes() {
    let control = with(sending("Tamam", "POST /x"), json!({"prices": ["Toplam 1.299 ₺"], "priceIsNear": true}));
    let mut session = clicking(vec![control]).play();
    assert_eq!(card(&session).unwrap().details.amounts, ["Toplam 1.299 ₺"]);
    session.world.tabs.get_mut(&USERS_TAB).unwrap()[0].items[0]["prices"] = json!(["Toplam 2.599 ₺"]);
    session.reply(UserReply::AllowOnce);
    session.finish();
    let again = card(&session).unwrap().details;
    assert_eq!((again.amounts, again.has_changed, sent(&session).len()), (vec!["Toplam 2.599 ₺".to_owned()], true, 0));
    session.reply(UserReply::AllowOnce);
    session.finish();
    assert_eq!((session.state().0, sent(&session).len()), (RunState::Done, 1));
}

#[test]
fn an_approval_that_comes_too_late_for_the_page_holds_for_the_next_try() {
    let mut session = Scenario::new(vec![sending("Next", "POST /x")], vec![click("Next"), click("Next")]).play();
    session.world.held.clear();
    session.reply(UserReply::AllowOnce);
    session.finish();
    assert_eq!(
        (session.snags(), session.state().0, sent(&session).len()),
        (vec![ActionErrorKind::Failed], RunState::Done, 1)
    );
}

#[test]
fn a_denial_stands_against_the_pages_retry_and_against_an_allowed_twin() {
    let row = |row: &str| with(sending("Next", "POST /x"), json!({"row": row}));
    let mut session = Scenario::new(vec![row("A"), row("B")], vec![click_ref(1), click_ref(2)]).play();
    session.reply(UserReply::Deny);
    session.finish();
    session.reply(UserReply::AllowOnce);
    assert_eq!(session.send(PageRequest { is_prompt: false, ..request("POST /x") }), Ruling::Refuse);
    session.finish();
    assert_eq!((session.state(), sent(&session).len()), ((RunState::Cancelled, Some(RunErrorKind::Denied)), 1));
}

#[test]
fn a_pause_lets_go_of_a_held_write_and_its_step_is_not_done() {
    let mut session = clicking(vec![sending("Next", "POST /x")]).play();
    session.run.interrupt(RunErrorKind::UserPaused);
    assert!(!session.run.holds(&session.world.held[0].id));
    assert_eq!(session.snags(), [ActionErrorKind::Failed]);
}
