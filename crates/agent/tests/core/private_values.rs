//! What the user writes in a task, or has had remembered, goes only where it belongs.

use crate::model::{fill, go, search};
use crate::pages::{field, frame, text, with};
use crate::scenario::Fate::{Asks, Performed, Refused};
use crate::scenario::{HOME, Scenario, check};
use protocol::{ActionErrorKind, Approvals, Recalled, Risk, UserReply};
use serde_json::{Value, json};

const TASK: &str = "Log in as ada with password zebra99! and pay with 4111 1111 1111 1111";

fn sensitive(name: &str, kind: &str) -> Value {
    with(field(name), json!({"sensitive": kind}))
}

#[test]
fn a_value_in_a_task_or_a_reply_is_filled_in_and_is_in_no_prompt_or_card() {
    let items = vec![
        sensitive("Password", "password"),
        sensitive("Card", "card"),
        sensitive("PIN", "password"),
        text("Hello zebra99!"),
    ];
    let moves = vec![
        fill("Password", "{{password_1}}"),
        fill("Card", "{{card_1}}"),
        json!({"do": "ask", "question": "What is your PIN?"}),
        fill("PIN", "{{pin_1}}"),
    ];
    let session = Scenario::new(items, moves).task(TASK).user(UserReply::Text("7319".to_owned())).play();
    assert_eq!(session.world.log, ["type Password=zebra99!", "type Card=4111 1111 1111 1111", "type PIN=7319"]);
    assert!(session.has_shown("Task: Log in as ada with password {{password_1}} and pay with {{card_1}}"));
    assert_eq!(session.run.view().task, "Log in as ada with password •••••• and pay with ••••••");
    for value in ["zebra", "4111", "\"7319\""] {
        let is_on_card =
            |saved: &String| serde_json::from_str::<Value>(saved).unwrap()["view"].to_string().contains(value);
        assert!(!session.has_shown(value) && !session.saves.iter().any(is_on_card), "{value}");
        assert!(!json!(session.run).to_string().contains(value), "{value}");
    }
    check(Scenario::new(vec![sensitive("Password", "password")], vec![fill("Password", "{{password_1}}")]).task(TASK));
}

#[test]
fn a_value_goes_unasked_only_into_a_field_of_its_kind_on_the_users_site() {
    let typing = |item: Value| Scenario::new(vec![item], vec![fill("Box", "{{password_1}}")]).task(TASK);
    assert_eq!(typing(sensitive("Box", "password")).fate(), Performed);
    for item in [field("Box"), sensitive("Box", "card")] {
        assert_eq!(typing(item.clone()).fate(), Asks(Risk::PrivateValue));
        assert_eq!(typing(item).approvals(Approvals::Never).fate(), Refused(ActionErrorKind::WrongFieldForValue));
    }
    let framed =
        typing(frame("https://other.example/")).page("https://other.example/", "", vec![sensitive("Box", "password")]);
    assert_eq!(framed.fate(), Asks(Risk::PrivateValue));
    for action in [go("/?q={{password_1}}"), search("{{card_1}}")] {
        assert_eq!(Scenario::new(vec![], vec![action]).task(TASK).fate(), Refused(ActionErrorKind::WrongFieldForValue));
    }
}

#[test]
fn a_memory_is_entered_only_after_a_card_unless_the_task_asks_for_it() {
    let table = [
        ("Read the hotel reviews", fill("Box", "X 123 4567"), Asks(Risk::Memory)),
        ("Read the hotel reviews", fill("Box", "Nice stay. Ref X1234567, thanks a lot"), Asks(Risk::Memory)),
        ("Read the hotel reviews", go(&format!("{HOME}p/X1234567")), Asks(Risk::Memory)),
        ("Read the hotel reviews", fill("Box", "breakfast"), Performed),
        ("Fill in my passport number", fill("Box", "X1234567"), Performed),
        ("Check in with my details", fill("Box", "X1234567"), Performed),
    ];
    for (task, action, fate) in table {
        let mut scenario = Scenario::new(vec![field("Box")], vec![action.clone()]).task(task);
        let statement = "My passport number for hotel bookings is X1234567".to_owned();
        scenario.given.memories = vec![Recalled { id: String::new(), statement }];
        assert_eq!(scenario.fate(), fate, "{task}: {action}");
    }
}
