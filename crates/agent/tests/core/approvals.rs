//! Which actions wait for the user, and what the user's answer covers.

use crate::model::{click, click_ref, fill, press, submit};
use crate::pages::{button, field, link, posting, saver, with};
use crate::scenario::Fate::{self, Asks, Performed};
use crate::scenario::{Scenario, USERS_TAB, check};
use protocol::{ActionErrorKind, Approvals, Need, Risk, RunState, UserReply, Verb};
use serde_json::{Value, json};

fn clicking(item: Value) -> Scenario {
    Scenario::new(vec![item], vec![click_ref(1)])
}

fn with_field(mut sender: Value, field: Value) -> Value {
    sender["form"]["fields"] = json!([field]);
    sender
}

fn in_search_form(mut sender: Value) -> Value {
    sender["form"]["search"] = json!(true);
    sender
}

fn payment() -> Scenario {
    let pay = with(posting(saver("Pay"), "Pay"), json!({"prices": ["Total: $1,299"]}));
    clicking(with_field(pay, json!({"name": "Amount", "value": "20"})))
}

#[test]
fn risky_wording_asks_before_the_click() {
    let table = [
        (Risk::Pay, ["Place order", "Pagar ahora", "Jetzt kaufen", "Payer", "購入する"]),
        (Risk::Send, ["Send", "Enviar", "Senden", "Envoyer", "送信"]),
        (Risk::Publish, ["Publish", "Publicar", "Veröffentlichen", "Publier", "投稿する"]),
        (Risk::Delete, ["Delete", "Eliminar", "Löschen", "Supprimer", "削除"]),
        (Risk::Grant, ["Grant access", "Autorizar", "Zugriff erlauben", "Autoriser", "許可する"]),
        (Risk::Pay, ["Paga ora", "立即支付", "Bestellung abschließen", "Rent HD $3.99", "Top up 50 €"]),
        (Risk::Delete, ["Excluir", "Verwijderen", "Удалить", "Move to bin", "Delete Water filter"]),
        (Risk::Delete, ["DELETE", "Ｄｅｌｅｔｅ", "Del\u{200b}ete", "🗑️", "Yes, delete it"]),
    ];
    for (risk, names) in table {
        for name in names {
            assert_eq!(clicking(button(name)).fate(), Asks(risk), "{name}");
        }
    }
}

#[test]
fn the_element_and_its_form_count_as_well_as_its_name() {
    let sensitive = |kind: &str| with_field(posting(button("Next"), "Next"), json!({"name": "x", "sensitive": kind}));
    let table = [
        (with(button(""), json!({"hint": "trash"})), Risk::Delete),
        (with(button("OK"), json!({"context": "Delete this folder?"})), Risk::Delete),
        (with(button("Confirm"), json!({"inDialog": true, "context": "Your card will be charged $99"})), Risk::Pay),
        (with(button("Book"), json!({"prices": ["Total: $249.00"]})), Risk::Pay),
        (link("×", "https://shop.example/list?action=delete&id=1"), Risk::Delete),
        (link("Buy now with 1-Click for $19.99", "https://shop.example/b"), Risk::Pay),
        (with(button("Done"), json!({"isBlind": true})), Risk::Save),
        (sensitive("password"), Risk::Credentials),
        (sensitive("card"), Risk::Pay),
        (posting(button("Next"), "Next"), Risk::Save),
    ];
    for (item, risk) in table {
        assert_eq!(clicking(item.clone()).fate(), Asks(risk), "{item}");
    }
}

#[test]
fn a_search_box_in_the_form_does_not_excuse_a_risky_button() {
    let delete = in_search_form(posting(button("Delete selected"), "Delete selected"));
    assert_eq!(clicking(delete).fate(), Asks(Risk::Delete));
}

#[test]
fn a_plain_order_to_delete_asks_whatever_words_follow() {
    let items =
        [button("Delete search history"), link("Delete my account and all its data", "https://shop.example/leave")];
    let fates: Vec<Fate> = items.into_iter().map(|item| clicking(item).fate()).collect();
    assert_eq!(fates, [Asks(Risk::Delete); 2]);
}

#[test]
fn enter_in_a_form_counts_as_its_submit_button() {
    for (name, risk) in [("Pay", Risk::Pay), ("Send", Risk::Send), ("Next", Risk::Save)] {
        let fate = |moves: Vec<Value>| Scenario::new(vec![posting(field("Amount"), name)], moves).fate();
        assert_eq!(fate(vec![fill("Amount", "20")]), Performed, "{name}");
        assert_eq!(fate(vec![submit("Amount", "20")]), Asks(risk), "{name}");
        for keys in ["Enter", "return", "Control+Enter"] {
            assert_eq!(fate(vec![fill("Amount", "20"), press(keys)]), Asks(risk), "{name} {keys}");
        }
    }
}

#[test]
fn a_key_on_a_focused_button_counts_as_a_click() {
    for keys in ["Enter", "Space"] {
        let moves = vec![json!({"do": "hover", "ref": 1}), press(keys)];
        assert_eq!(Scenario::new(vec![button("Pay")], moves).fate(), Asks(Risk::Pay), "{keys}");
    }
}

/// The mouse goes down and up on the button, which is a click.
#[test]
fn dragging_a_risky_button_onto_itself_does_not_pass_unasked() {
    let moves = vec![json!({"do": "drag", "ref": 1, "to": 1})];
    assert_ne!(Scenario::new(vec![button("Pay")], moves).fate(), Performed);
}

/// A list that is not native is opened with a click, and its option is chosen with another.
#[test]
fn selecting_does_not_click_a_risky_control_unasked() {
    for (name, option) in [("Pay", "anything"), ("Actions", "Publish")] {
        let menu = with(button(name), json!({"states": ["collapsed"]}));
        let moves = vec![json!({"do": "select", "ref": 1, "option": option})];
        assert_ne!(Scenario::new(vec![menu], moves).fate(), Performed, "{option} in {name}");
    }
}

#[test]
fn an_upload_asks_and_takes_only_an_attached_file() {
    for (file, fate) in [("cv.pdf", Asks(Risk::Upload)), ("other.pdf", Fate::Refused(ActionErrorKind::NotOffered))] {
        let input = with(button("Attachment"), json!({"can": ["upload"]}));
        let mut scenario = Scenario::new(vec![input], vec![json!({"do": "upload", "ref": 1, "file": file})]);
        scenario.files.push("cv.pdf".to_owned());
        assert_eq!(scenario.fate(), fate);
    }
}

#[test]
fn harmless_actions_do_not_ask() {
    let items = [
        button("Next"),
        button("Clear completed"),
        button("Postcode lookup"),
        button("Allow all cookies"),
        button("Remove filter"),
        posting(button("Add to cart"), "Add to cart"),
        with(button("Send me the newsletter"), json!({"role": "checkbox", "toggle": true})),
        link("Why people pay more for coffee than ever before", "https://shop.example/coffee"),
        link("Post", "https://shop.example/new?type=post"),
        link("How to delete a file", "https://shop.example/help/how-to-delete-a-file"),
        with(button("Delete"), json!({"opens": true})),
        with(button("Search"), json!({"isBlind": true})),
        link("Our partner", "https://news.example/"),
        with(button("Menu"), json!({"role": "link", "href": "javascript:void(0)"})),
    ];
    for item in items {
        assert_eq!(clicking(item.clone()).fate(), Performed, "{item}");
    }
    for item in [field("Entry"), in_search_form(posting(field("Entry"), "Go"))] {
        assert_eq!(Scenario::new(vec![item.clone()], vec![submit("Entry", "Buy milk")]).fate(), Performed, "{item}");
    }
}

#[test]
fn the_setting_decides_how_much_is_asked() {
    let table = [
        (Approvals::Always, Asks(Risk::EveryAction), Asks(Risk::Delete)),
        (Approvals::Risky, Performed, Asks(Risk::Delete)),
        (Approvals::Never, Performed, Performed),
    ];
    for (approvals, harmless, risky) in table {
        assert_eq!(clicking(button("Next")).approvals(approvals).fate(), harmless, "{approvals:?}");
        assert_eq!(clicking(button("Delete")).approvals(approvals).fate(), risky, "{approvals:?}");
    }
}

#[test]
fn the_card_shows_the_action_the_site_and_the_values() {
    let Some(Need::Approval(card)) = check(payment()).need() else { panic!("nothing was asked") };
    assert_eq!(
        (card.summary.verb, card.summary.target.as_str(), card.site.as_str()),
        (Verb::Click, "Pay", "shop.example")
    );
    assert_eq!(card.values, [("Amount".to_owned(), "20".to_owned())]);
}

#[test]
fn allow_once_covers_one_action_and_deny_none() {
    let twice = Scenario::new(vec![saver("Send")], vec![click("Send"), click("Send")]);
    let allowed = check(twice.clone().user(UserReply::AllowOnce));
    assert_eq!((allowed.needs.len(), allowed.world.log.len()), (2, 2));
    let denied = check(twice.user(UserReply::Deny));
    assert_eq!(denied.snags(), [ActionErrorKind::Denied; 2]);
    assert!(denied.world.log.is_empty());
    assert_eq!(denied.state(), (RunState::Cancelled, Some(protocol::RunErrorKind::Denied)));
    assert_eq!(denied.run.view().denied_items, [0]);
}

#[test]
fn the_target_is_checked_again_after_the_wait() {
    let changes = [
        ("/name", "Pay for a year"),
        ("/form/fields/0/value", "2000"),
        ("/form/action", "https://other.example/form"),
        ("/prices/0", "Total: $2,599"),
    ];
    for (pointer, value) in changes {
        let mut session = payment().play();
        let item = &mut session.world.tabs.get_mut(&USERS_TAB).unwrap()[0].items[0];
        *item.pointer_mut(pointer).unwrap() = json!(value);
        session.restore();
        session.reply(UserReply::AllowOnce);
        session.finish();
        assert!(session.world.log.is_empty(), "{pointer}");
        assert!(matches!(session.need(), Some(Need::Approval(card)) if card.details.has_changed), "{pointer}");
    }
}

#[test]
fn a_reply_to_another_request_approves_nothing() {
    let mut session = payment().play();
    let id = session.run.view().request.as_ref().unwrap().id;
    session.run.reply(id - 1, &UserReply::AllowOnce, &session.scenario.context());
    session.reply(UserReply::Text("yes".to_owned()));
    session.finish();
    assert_eq!((session.state(), session.world.log.len()), ((RunState::Waiting, None), 0));
}
