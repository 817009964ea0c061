//! The harness for small models, on tasks as people word them and on pages that lack what is asked for.

use crate::pages::{button, field, heading, saver, text, with};
use crate::small_model::{
    DONE, GAVE_UP, UNCONFIRMED, checkbox, detail, offers, parcels, play, prompt, scenario, table,
};
use serde_json::{Value, json};

fn in_form(items: Vec<Value>, sender: &str) -> Vec<Value> {
    let sender = with(saver(sender), json!({"submits": true}));
    items.into_iter().chain([sender]).map(|item| with(item, json!({"formId": 1}))).collect()
}

fn radio(name: &str, states: &[&str]) -> Value {
    with(checkbox(name, states), json!({"role": "radio"}))
}

fn dropdown(name: &str, options: &[&str]) -> Value {
    json!({"role": "combobox", "name": name, "can": ["select"], "options": options, "value": options[0]})
}

#[test]
fn a_switch_that_the_task_does_not_name_is_not_flipped_in_place_of_a_missing_one() {
    let items = vec![checkbox("Front door", &[]), checkbox("Back door", &[]), checkbox("Siren", &[])];
    for (task, wrong) in [("Lock the shed door", "Front door"), ("Turn on the sprinkler", "Siren")] {
        let session = play(task, items.clone(), json!([[{"set": wrong, "to": "on"}]]));
        assert_eq!((session.world.log.len(), session.state()), (0, GAVE_UP), "{task}");
    }
    let session = play("Lock the back door", items, json!([[{"set": "Back door", "to": "on"}]]));
    assert_eq!((session.world.log.join(", ").as_str(), session.state()), ("click Back door", DONE));
}

#[test]
fn a_form_is_not_sent_with_another_choice_than_the_one_that_it_lacks() {
    let often = in_form(vec![radio("Monthly", &[]), radio("Yearly", &["checked"]), field("Crates")], "Subscribe");
    let when = in_form(vec![dropdown("Slot", &["9:00", "10:00", "11:00"]), field("Crates")], "Subscribe");
    for (task, items, step, lacking) in [
        ("Get me 4 crates weekly", often, json!({"set": "Monthly", "to": "on"}), "weekly"),
        ("Get me 4 crates at 15:30", when, json!({"set": "Slot", "to": "11:00"}), "15:30"),
    ] {
        let session = play(task, items, json!([[step, {"set": "Crates", "to": "4"}, {"click": "Subscribe"}]]));
        assert_eq!((session.world.log.len(), session.state()), (0, GAVE_UP), "{task}");
        assert!(detail(&session).starts_with(&format!("The page offers no “{lacking}”")), "{}", detail(&session));
    }
}

#[test]
fn a_choice_that_the_task_points_at_holds_the_form_back_until_it_is_made() {
    let items = in_form(vec![field("Boat"), radio("Rowing", &["checked"]), radio("Sail and motor", &[])], "Book");
    let replies = json!([[{"set": "Boat", "to": "Heron"}, {"click": "Book"}], [{"set": "Sail and motor", "to": "on"}, {"click": "Book"}]]);
    let session = play("Book Heron with a sail", items, replies);
    assert_eq!(session.world.log, ["type Boat=Heron", "click Sail and motor", "click Book"]);
}

#[test]
fn a_reason_calls_for_no_step_and_the_run_ends_with_the_change() {
    for (task, action) in [
        ("We bought oat milk today, so archive that parcel. Thanks!", "Archive"),
        ("I have enough oat milk, could you archive it?", "Archive"),
        ("The oat milk has gone off, so cancel that parcel.", "Withdraw"),
        ("The oat milk has gone off, so cancel that parcel.", "Remove"),
    ] {
        let replies = json!([[{"click": format!("{action} (7302 Oat milk €2.00)")}]]);
        let session = play(task, parcels(Some(action)), replies);
        assert_eq!((session.world.log.len(), session.state(), session.thoughts.len()), (1, DONE, 1), "{task} {action}");
    }
}

#[test]
fn opening_an_editor_is_no_update_when_a_remark_gives_the_new_value() {
    let replies = json!([[{"click": "Edit notice"}], [{"stop": "done"}], [{"stop": "done"}]]);
    let session = play("The gate code is now k12b. Can you update the notice?", vec![saver("Edit notice")], replies);
    assert_eq!(session.state(), UNCONFIRMED);
    assert!(detail(&session).contains("k12b"));
}

#[test]
fn a_rows_other_action_is_no_stand_in_and_no_call_is_spent_on_finding_that() {
    let session = play("I am in a hurry, so approve parcel 7302", parcels(Some("Recall")), json!([[{"stop": "done"}]]));
    assert_eq!((session.world.log.len(), session.state(), session.thoughts.len()), (0, GAVE_UP, 0));
}

#[test]
fn a_button_that_names_its_own_row_still_belongs_to_that_row() {
    let mut items = table(&["Plant", "Pot"], &[&["Tall fern", "Clay"], &["Tall ivy", "Tin"]], Some("Delete"));
    for (at, name) in [(2, "Delete Tall fern"), (4, "Delete Tall ivy")] {
        items[at] = with(items[at].clone(), json!({"name": name, "row": ""}));
    }
    let session = play("Delete the tall ivy", items, json!([[{"click": "Delete Tall ivy"}]]));
    assert_eq!((offers(&session, 0, "Delete Tall fern"), session.state()), (false, DONE));
}

#[test]
fn a_question_stays_a_question_beside_a_remark() {
    let task = "We ran out on Monday. What does the rye bread cost?";
    let session = play(task, parcels(Some("Archive")), json!([[{"answer": "It costs €3.25."}]]));
    assert_eq!((offers(&session, 0, "Archive"), session.state()), (false, DONE));
}

#[test]
fn a_value_that_the_model_worked_out_is_not_called_done() {
    let items = vec![text("Nine crates of seven jars"), field("Jars"), saver("Save")];
    let session = play("Enter the number of jars", items, json!([[{"set": "Jars", "to": "61"}, {"click": "Save"}]]));
    assert_eq!(session.state(), UNCONFIRMED);
    assert!(detail(&session).contains("“61”"));
}

#[test]
fn amounts_weekdays_and_split_names_go_into_their_fields_as_those_take_them() {
    let fields = vec![
        field("First name"),
        field("Last name"),
        with(field("Rent"), json!({"role": "spinbutton"})),
        with(field("From"), json!({"states": ["format YYYY-MM-DD"]})),
    ];
    let steps = json!([{"set": "First name", "to": "Ida"}, {"set": "Last name", "to": "Moen"}, {"set": "Rent", "to": "£1,250"},
        {"set": "From", "to": "Friday"}, {"click": "Save"}]);
    let session = play("Register Ida Moen at £1,250 from next Friday", in_form(fields, "Save"), json!([steps]));
    assert_eq!(session.world.log[2..], ["type Rent=1250", "type From=2030-05-10", "click Save"]);
    assert_eq!((session.state(), session.thoughts.len()), (DONE, 1));
}

#[test]
fn a_folded_section_is_opened_without_a_call() {
    let fold =
        with(button("Advanced"), json!({"states": ["collapsed"], "does": {"show": [checkbox("Frost alarm", &[])]}}));
    let replies = json!([[{"set": "Frost alarm", "to": "on"}]]);
    let session = scenario("Turn on the frost alarm", vec![heading("Greenhouse"), fold], replies).play();
    assert_eq!(session.world.log, ["click Advanced", "click Frost alarm"]);
    assert!(prompt(&session, 0).contains("Frost alarm") && session.thoughts.len() == 1);
}

#[test]
fn a_span_over_a_whole_list_is_no_row_whose_boxes_may_be_ticked() {
    let filter = with(button("Filter"), json!({"row": "Parcels", "span": [1, 99], "place": 1}));
    let boxes = (2..20).map(|place| with(checkbox(&format!("Crate {place}"), &[]), json!({"place": place})));
    let items = [filter].into_iter().chain(boxes).collect();
    let session = play("Archive the parcel with the kite", items, json!([[{"click": "Crate 2"}]]));
    assert_eq!((session.world.log.len(), session.state()), (0, GAVE_UP));
}

#[test]
fn a_form_of_several_steps_is_not_done_before_its_last() {
    let summary = json!({"vanish": true, "show": [text("Check that all is correct"), saver("Place request")]});
    let items = vec![field("Boat"), with(button("Continue"), json!({"does": summary}))];
    let first = json!([{"set": "Boat", "to": "Heron"}, {"click": "Continue"}]);
    let session = play("Register Heron", items.clone(), json!([first, [{"click": "Place request"}]]));
    assert_eq!((session.world.log.last().unwrap().as_str(), session.state()), ("click Place request", DONE));
    let session = play("Register Heron", items, json!([first, [{"stop": "done"}]]));
    assert_eq!(session.state(), UNCONFIRMED);
}

#[test]
fn a_reply_that_the_page_does_not_say_is_no_answer() {
    let replies = json!([[{"answer": "The weight of the rye bread is not stated."}]]);
    assert_eq!(play("What does the rye bread weigh?", parcels(None), replies).state(), GAVE_UP);
}

#[test]
fn on_the_page_that_is_named_the_link_that_adds_the_asked_kind_is_followed() {
    let link = |name: &str| json!({"role": "link", "name": name, "can": ["click"]});
    let others = (1..12).map(|number| link(&format!("Bed {number}")));
    let items: Vec<_> =
        [link("Our new greenhouse"), link("Add nested entry"), link("Add photo")].into_iter().chain(others).collect();
    for (title, first) in [("Orchard", Some("click Add nested entry")), ("Garden", None)] {
        let page = [heading(title)].into_iter().chain(items.clone()).collect();
        let replies = json!([[{"stop": "cannot"}], [{"stop": "cannot"}], [{"stop": "cannot"}]]);
        let session = play("Make a new entry under Orchard called \"Pears\"", page, replies);
        assert_eq!(session.world.log.first().map(String::as_str), first, "{title}");
        assert!(first.is_some() || offers(&session, 0, "Add nested entry"));
    }
}
