//! A stored secret reaches a field of its own site, and nothing else.

use crate::model::{click, fill, go, search, submit};
use crate::pages::{button, field, frame, link, posting, text, with};
use crate::scenario::Fate::{Asks, Refused};
use crate::scenario::{HOME, Scenario, Session, check};
use protocol::{Approvals, Credential, Risk, Secret, SnagKind};
use serde_json::json;
use shannon_agent::{Outcome, Report};

const VALUE: &str = "zebra&quartz 77";
const OTHER: &str = "https://other.example/";

fn keeping(mut scenario: Scenario) -> Scenario {
    let value = Credential(VALUE.to_owned());
    scenario.secrets.push(Secret { name: "key".to_owned(), site: "shop.example".to_owned(), value });
    scenario.has_cloud = true;
    scenario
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
        assert_eq!(framed(HOME, inner).fate(), Refused(SnagKind::WrongSiteForSecret), "{inner}");
    }
    let order = framed(OTHER, HOME).start().until_perform();
    assert!(order.is_confined, "key presses would follow the focus out of the frame");
}

#[test]
fn a_secret_never_goes_into_an_address_or_a_search() {
    for action in [go("https://other.example/{{key}}"), go("/?q={{key}}"), search("{{key}}")] {
        let scenario = keeping(Scenario::new(vec![], vec![action.clone()])).approvals(Approvals::Never);
        assert_eq!(scenario.fate(), Refused(SnagKind::WrongSiteForSecret), "{action}");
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
    let password = with(field("Password"), json!({"sensitive": "password"}));
    let session = check(Scenario::new(vec![password], vec![fill("Password", "zebra99")]));
    assert!(!session.has_shown("zebra"));
    assert!(!json!(session.run).to_string().contains("zebra"));
}
