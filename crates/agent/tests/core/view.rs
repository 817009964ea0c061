//! The budgeted page view.

use crate::model::ref_of;
use crate::pages::{button, field, frame, heading, link, text, with};
use crate::scenario::{HOME, Scenario, USERS_TAB};
use serde_json::{Value, json};
use shannon_agent::Refs;
use shannon_agent::page::Page;
use shannon_agent::view::{DEFAULT_BUDGET, Goal, Ranking};
use text::tokens;

fn view_of(page: &Page, task: &str, budget: usize) -> String {
    Ranking::new(page, &Goal { task, ..Goal::default() }).view(budget, &mut Refs::default()).text
}

fn view(items: Vec<Value>, task: &str, budget: usize) -> String {
    view_of(&Scenario::new(items, vec![]).start().world.look(USERS_TAB), task, budget)
}

/// A catalogue that is far too long for any view, with its first rows on screen.
pub fn catalogue(rows: usize) -> Vec<Value> {
    let mut items = vec![heading("Catalogue")];
    for row in 0..rows {
        let place = json!({"off": row.saturating_sub(10) * 40});
        items.push(with(link(&format!("Product {row}"), &format!("{HOME}p/{row}")), place.clone()));
        items.push(with(text(&format!("A fine thing for the kitchen, in {row} colours.")), place));
    }
    items
}

#[test]
fn controls_are_written_one_a_line_in_document_order() {
    let items = vec![
        text("Welcome back"),
        with(field("Email"), json!({"value": "ada@example.com", "states": ["required"]})),
        with(button("Remember me"), json!({"role": "checkbox", "states": ["checked"]})),
        with(button("Edit"), json!({"row": "Order 1042, Lisbon"})),
    ];
    let view = view(items, "Edit the Lisbon order", DEFAULT_BUDGET);
    let expected = [
        "Welcome back",
        r#"[1] textbox "Email" value="ada@example.com" required"#,
        r#"[2] checkbox "Remember me" checked"#,
        r#"[3] button "Edit" in "Order 1042, Lisbon""#,
    ];
    assert_eq!(view.lines().skip(1).collect::<Vec<_>>(), expected);
}

#[test]
fn a_frames_items_stand_where_the_frame_does() {
    let inner = "https://other.example/";
    let scenario = Scenario::new(vec![text("Before"), frame(inner), text("After")], vec![]);
    let page = scenario.page(inner, "", vec![text("Inside")]).start().world.look(USERS_TAB);
    assert!(view_of(&page, "", DEFAULT_BUDGET).ends_with("Before\nInside\nAfter"));
}

#[test]
fn a_view_keeps_its_budget_and_uses_it() {
    for budget in [300, 800, DEFAULT_BUDGET] {
        let cost = tokens::estimate(&view(catalogue(500), "Open product 250", budget));
        assert!(budget / 2 < cost && cost <= budget, "{cost} of {budget}");
    }
}

#[test]
fn what_is_on_screen_is_favoured_and_the_rest_is_outlined() {
    let view = view(catalogue(500), "", 400);
    assert!(view.contains("\"Product 3\"") && !view.contains("\"Product 499\""), "{view}");
    let missing = 500 - view.lines().filter_map(ref_of).count();
    let outline = view.lines().last().unwrap();
    assert!(outline.contains(&format!("{missing} controls")) && outline.contains("Catalogue"), "{outline}");
}

#[test]
fn what_is_in_front_comes_first_and_what_it_covers_is_left_out() {
    let items = vec![
        button("Help"),
        with(button("Checkout"), json!({"covered": true})),
        with(button("Close"), json!({"front": true})),
    ];
    let view = view(items, "Checkout", DEFAULT_BUDGET);
    assert!(view.find("\"Close\"").unwrap() < view.find("\"Help\"").unwrap(), "{view}");
    assert!(!view.contains("Checkout"), "{view}");
}

#[test]
fn the_wanted_control_is_found_in_any_script_and_inflection() {
    let table = [
        ("配送先を変更して", "配送先の住所"),
        ("查看我的订单", "订单历史"),
        ("Show the cities", "City guide"),
        ("Cancel subscriptions", "Subscription"),
        ("Open the newsl", "Newsletter"),
        ("Zeig den Korb", "Warenkorb"),
        ("Find the cafe", "Café"),
    ];
    for (task, name) in table {
        let mut items = catalogue(300);
        items.push(with(link(&format!("{name}, with more details"), "https://shop.example/x"), json!({"off": 20_000})));
        assert!(!view(items.clone(), "Open a product", DEFAULT_BUDGET).contains(name), "{name} is there by chance");
        assert!(view(items, task, DEFAULT_BUDGET).contains(name), "{task}");
    }
}
