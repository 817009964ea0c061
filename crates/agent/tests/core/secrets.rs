//! A stored secret reaches a field of its own site, and nothing else.

use crate::model::{click, fill, go, note, search, submit};
use crate::pages::{button, field, frame, link, posting, text, with};
use crate::scenario::Fate::{Asks, Refused};
use crate::scenario::{HOME, Scenario, Session, check};
use protocol::{ActionErrorKind, Approvals, Credential, Labelled, Need, Risk, RunState, Secret, UserReply};
use serde_json::{Value, json};
use shannon_agent::page::Dialog;
use shannon_agent::{Outcome, Report};

const VALUE: &str = "zebra&quartz 77";
const OTHER: &str = "https://other.example/";

fn keeping(mut scenario: Scenario) -> Scenario {
    let value = Credential(VALUE.to_owned());
    scenario.secrets.push(Secret { name: "key".to_owned(), site: "shop.example".to_owned(), value });
    scenario
}

fn sensitive(name: &str, kind: &str) -> Value {
    with(field(name), json!({"sensitive": kind}))
}

fn assert_kept(session: &Session) {
    assert!(!session.has_shown("zebra"), "the secret is in a prompt");
    assert!(session.saves.iter().all(|saved| !saved.contains("zebra")), "the secret is in a saved run");
}

#[test]
fn a_secret_is_filled_in_on_its_site_and_is_in_no_prompt_or_save() {
    let items = vec![field("Word"), with(field("Password"), json!({"sensitive": "password"}))];
    let session = check(keeping(Scenario::new(items, vec![fill("Word", "{{key}}"), fill("Password", "{{key}}")])));
    assert_eq!(session.world.log, [format!("type Word={VALUE}"), format!("type Password={VALUE}")]);
    assert!(session.has_shown("value=\"{{key}}\""));
    assert_kept(&session);
}

#[test]
fn the_frame_decides_and_not_the_page_around_it() {
    let framed = |top: &str, inner: &str| {
        let scenario = Scenario::at(top, vec![frame(inner)], vec![fill("Word", "{{key}}")]);
        keeping(scenario.page(inner, "", vec![field("Word")]).approvals(Approvals::Never))
    };
    for inner in [OTHER, "https://shop.example.other.example/", "https://myshop.example/"] {
        assert_eq!(framed(HOME, inner).fate(), Refused(ActionErrorKind::WrongSiteForSecret), "{inner}");
    }
    let order = framed(OTHER, HOME).start().until_perform();
    assert!(order.is_confined, "key presses would follow the focus out of the frame");
}

#[test]
fn a_secret_never_goes_into_an_address_or_a_search() {
    for action in [go("https://other.example/{{key}}"), go("/?q={{key}}"), search("{{key}}")] {
        let scenario = keeping(Scenario::new(vec![], vec![action.clone()])).approvals(Approvals::Never);
        assert_eq!(scenario.fate(), Refused(ActionErrorKind::WrongSiteForSecret), "{action}");
    }
}

#[test]
fn sending_a_secret_asks() {
    let scenario = keeping(Scenario::new(vec![posting(field("Word"), "Next")], vec![submit("Word", "{{key}}")]));
    assert_eq!(scenario.fate(), Asks(Risk::Credentials));
    assert_kept(&scenario.play());
}

#[test]
fn a_secret_that_a_page_shows_is_taken_out() {
    let echo = "https://shop.example/echo?q=zebra%26quartz+77";
    let items = vec![
        text(&format!("Your key is {VALUE}.")),
        text("Your key is zebra&qua…"),
        with(button(VALUE), json!({"row": VALUE, "options": [VALUE], "states": [format!("invalid: {VALUE}")]})),
    ];
    let scenario = Scenario::new(vec![link("Next", echo)], vec![click("Next"), json!({"do": "read"})]);
    let session = check(keeping(scenario.page(echo, VALUE, items)));
    assert!(session.has_shown("Your key is {{key}}."));
    assert_kept(&session);
}

#[test]
fn a_secret_in_a_stopped_redirect_is_not_saved() {
    let mut session = keeping(Scenario::new(vec![button("Next")], vec![click("Next")])).start();
    session.until_perform();
    let diverted = Some(format!("{OTHER}?q=zebra%26quartz+77"));
    session.tell(Outcome::Performed(Ok(Report { diverted, ..Report::default() })));
    session.finish();
    assert_kept(&session);
}

#[test]
fn a_password_that_the_model_typed_is_not_in_the_history() {
    let password = sensitive("Password", "password");
    let session = check(Scenario::new(vec![password], vec![fill("Password", "zebra99")]));
    assert!(!session.has_shown("zebra"));
    assert!(!json!(session.run).to_string().contains("zebra"));
}

#[test]
fn what_the_user_wrote_for_a_sensitive_field_is_in_nothing_that_an_ended_run_keeps() {
    let welcome = "https://shop.example/welcome?p=zebra%2299";
    let items = vec![
        sensitive("New", "password"),
        sensitive("Again", "password"),
        sensitive("Card", "card"),
        link("On", welcome),
    ];
    let moves = vec![
        note("The password is zebra\"99"),
        fill("New", "zebra\"99"),
        fill("Again", "zebra\"99"),
        json!({"do": "ask", "question": "Which card goes with zebra\"99?"}),
        fill("Card", "4111111111111111"),
        click("On"),
        json!({"do": "done", "answer": "Card 4111-1111-1111-1111 was declined.", "success": false}),
    ];
    let reply = UserReply::Text("Use 4111 1111 1111 1111".to_owned());
    let scenario = Scenario::new(items, moves).task("Join with the word zebra\"99").user(reply);
    let whole = scenario.play();
    assert_eq!(whole.world.log[..3], ["type New=zebra\"99", "type Again=zebra\"99", "type Card=4111111111111111"]);
    assert_eq!(whole.run.view().task, "Join with the word ••••••");
    assert_eq!(whole.run.view().answer, "Card •••••• was declined.");
    assert!(
        whole
            .thoughts
            .iter()
            .all(|model_request| crate::scenario::far(model_request).text.starts_with("Task: Join with the word z"))
    );

    let mut stopped = scenario.start();
    while stopped.world.log.len() < 3 {
        assert!(stopped.step());
    }
    stopped.restore();
    stopped.run.stop();
    for ended in [whole.run, stopped.run] {
        let next = Scenario::new(vec![], vec![]).start_after(Some(&ended)).run;
        let kept = json!([ended, next]).to_string();
        assert!(["zebra", "4111 1111", "4111-1111", "41111111"].iter().all(|value| !kept.contains(value)), "{kept}");
    }
}

#[test]
fn the_mask_repeats_a_password_during_the_run_and_asks_for_it_after_a_failure() {
    let items = vec![sensitive("New", "password"), sensitive("Password again", "password")];
    let moves =
        vec![fill("New", "zebra99"), fill("Password again", "••••••"), fill("Password again", "{{password_1}}")];
    let mut scenario = Scenario::new(items, moves).task("Make it zebra99");
    assert_eq!(scenario.play().world.log[..2], ["type New=zebra99", "type Password again=zebra99"]);

    scenario.settings.max_steps = 1;
    let mut session = scenario.play();
    assert_eq!(session.state().0, RunState::Failed);
    session.restore();
    session.scenario.settings.max_steps = 10;
    session.run.resume(session.run.tab());
    session.finish();
    assert!(matches!(session.need(), Some(Need::Answer { question }) if question.contains("Password again")));
    session.reply(UserReply::Text("otter55".to_owned()));
    session.finish();
    assert_eq!(session.world.log, ["type New=zebra99", "type Password again=otter55"]);
    assert!(!session.has_shown("otter55") && !json!(session.run).to_string().contains("otter"));
}

#[test]
fn a_secret_in_the_chat_is_taken_out() {
    let mut scenario = keeping(Scenario::new(vec![], vec![]));
    scenario.given.chat = vec![Labelled::own(format!("User: My key is {VALUE}"))];
    let session = scenario.play();
    assert!(session.has_shown("User: My key is {{key}}"));
    assert_kept(&session);
}

#[test]
fn only_the_dialog_that_was_approved_is_accepted_whatever_its_message_holds() {
    let confirm =
        |message: &str| Dialog { kind: "confirm".to_owned(), message: message.to_owned(), url: HOME.to_owned() };
    for message in ["Delete the draft?".to_owned(), "Delete {{ draft }}?".to_owned(), format!("Delete {VALUE}?")] {
        let accept = json!({"do": "dialog", "accept": true});
        let mut scenario = keeping(Scenario::new(vec![], vec![accept])).user(UserReply::AllowOnce);
        scenario.world.dialog = Some(confirm(&message));
        let mut session = scenario.start();
        let order = session.until_perform();
        assert_eq!(session.needs.len(), 1);
        assert!(order.may_accept(&confirm(&message)), "{message}");
        assert!(!order.may_accept(&confirm("Delete your account?")), "{message}");
        assert_kept(&session);
    }
}

#[test]
fn a_name_that_is_no_secrets_is_refused_unless_it_is_part_of_the_users_text() {
    let typing = |text: &str| keeping(Scenario::new(vec![field("Word")], vec![fill("Word", text)]));
    for text in ["{{KEY}}", "{{nope}}", "Dear {{name}}"] {
        assert_eq!(typing(text).fate(), Refused(ActionErrorKind::UnknownSecret), "{text}");
    }
    assert_eq!(typing("{{KEY}}").task("Type {{KEY}}").fate(), Refused(ActionErrorKind::UnknownSecret));
    assert_eq!(typing("Dear {{name}}").task("Write Dear {{name}}").play().world.log, ["type Word=Dear {{name}}"]);
}

#[test]
fn a_secret_is_refused_on_its_own_site_without_encryption_and_that_is_the_reason_given() {
    let scenario = Scenario::at("http://shop.example/", vec![field("Word")], vec![fill("Word", "{{key}}")]);
    assert_eq!(keeping(scenario).fate(), Refused(ActionErrorKind::UnencryptedForSecret));
}
