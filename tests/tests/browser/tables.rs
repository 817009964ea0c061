//! Copying rows from pages. A scripted model maps the columns by their samples, so this shows what code copies, and not
//! how well a model maps.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::{Follower, Observation, Role, except, mapping, text};
use shannon_tests::{Harness, eventually, paths};
use std::sync::{Arc, Mutex};

/// The offered field whose samples best fit the wanted values.
fn field_for(sight: &Observation, wanted: &[String]) -> usize {
    let fit = |line: &str| {
        let (number, rest) = line.split_once(". ")?;
        let samples: Vec<String> = serde_json::from_str(&format!("[{}]", &rest[rest.find(": \"")? + 1..])).ok()?;
        let is_wanted = |sample: &String| match sample.strip_suffix('…') {
            Some(start) => wanted.iter().any(|value| value.starts_with(start)),
            None => wanted.contains(sample),
        };
        let is_first = wanted.iter().find(|value| !value.is_empty()) == samples.first();
        samples.iter().all(is_wanted).then_some((std::cmp::Reverse((samples.len(), is_first)), number.parse().ok()?))
    };
    sight.prompt.lines().filter_map(fit).min().map_or(0, |(_, number)| number)
}

struct Copier {
    harness: Harness,
    follower: Follower,
    wanted: Arc<Mutex<Vec<Vec<String>>>>,
}

impl Copier {
    fn new() -> Self {
        let (follower, wanted) = (Follower::default(), Arc::<Mutex<Vec<Vec<String>>>>::default());
        let rows = Arc::clone(&wanted);
        let map = move |sight: &Observation| {
            let column = |at: usize| rows.lock().unwrap().iter().map(|row| row[at].clone()).collect::<Vec<_>>();
            (sight.role == Role::Mapper).then(|| text(mapping(sight, |at| field_for(sight, &column(at)))))
        };
        Self { harness: Harness::builder().cloud(except(follower.model(), map)).start(), follower, wanted }
    }

    /// Runs the steps, and gives the table. `samples` are rows that the model maps by.
    fn copy(&self, task: &str, steps: Value, samples: &Value) -> Value {
        *self.wanted.lock().unwrap() = serde_json::from_value(samples.clone()).unwrap();
        self.follower.give(steps);
        let latest = || {
            let runs = self.harness.stored("records").into_iter().filter(|record| record["body"]["type"] == "run");
            runs.max_by_key(|record| record["at"].as_u64()).unwrap_or_default()
        };
        let before = latest()["id"].take();
        finish(&self.harness, task);
        eventually("the run to be saved", || {
            Some(latest()).is_some_and(|run| run["id"] != before && run["body"]["state"] == "done")
        });
        latest()["body"]["table"].take()
    }

    fn calls(&self, role: Role) -> usize {
        self.harness.gemini.requests().iter().filter(|request| Observation::of(request).role == role).count()
    }
}

fn read(columns: &[&str]) -> Value {
    json!({"do": "read", "columns": columns})
}

/// A case with `misses` is known to go wrong, and says why.
fn check(folder: &str) {
    let cases = std::fs::read_to_string(paths::root().join(format!("tests/pages/tables/{folder}/cases.json"))).unwrap();
    let (copier, mut wrong) = (Copier::new(), Vec::new());
    for case in serde_json::from_str::<Vec<Value>>(&cases).unwrap() {
        copier.harness.visit(&format!("http://blog.test/tables/{folder}/{}", case["page"].as_str().unwrap()));
        let steps = json!([{"do": "read", "columns": case["columns"]}]);
        let table = copier.copy(case["task"].as_str().unwrap(), steps, &case["rows"]);
        if (table["rows"] == case["rows"]) == case["misses"].is_string() {
            wrong.push(format!("{}\n  wanted {}\n  got {table}", case["page"], case["rows"]));
        }
        copier.harness.new_conversation();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn tables_grids_and_cards_are_copied_exactly() {
    check("first");
}

#[test]
fn a_second_set_of_tables_is_copied_exactly() {
    check("second");
}

#[test]
fn equal_fares_on_two_pages_stay_and_follow_ups_extend_the_table() {
    let copier = Copier::new();
    let long = "stop ".repeat(146) + "end";
    let page = format!(
        "<table><tr><th>Trip<th>Paid<th>Fare<tbody id=rows></table><button onclick='draw(1)'>Next</button><script>
        const pages = [[['Bus', 1, '$2.75'], ['Bus', 1, '$2.75'], ['{long}', 0, '<del>$20</del> $15']], [['Bus', 1, '$2.75'], ['Tram', 0, '$3'], ['Boat', 0, '$9']]];
        const draw = at => rows.innerHTML = pages[at].map(([trip, paid, fare]) => `<tr><td>${{trip}}<td><input type=checkbox ${{paid ? 'checked' : ''}}><td>${{fare}}`).join('');
        draw(0)</script>"
    );
    show(&copier.harness, "http://blog.test/page.html", &page);
    let (fares, all) = (read(&["Trip", "Fare"]), read(&["Trip", "Fare", "Paid"]));
    let table = copier.copy("List the fares", json!([fares, all, all]), &json!([]));
    let first = [json!(["Bus", "$2.75", "yes"]), json!(["Bus", "$2.75", "yes"]), json!([long, "$15", "no"])];
    assert_eq!(table, json!({"columns": ["Trip", "Fare", "Paid"], "rows": first}));

    let table = copier.copy("Add the next page", json!([click("Next"), fares]), &json!([]));
    assert_eq!(
        table["rows"].as_array().unwrap()[2..5],
        [first[2].clone(), json!(["Bus", "$2.75", ""]), json!(["Tram", "$3", ""])]
    );
    assert_eq!(table["notes"], json!(["“Paid” was not read for 3 of the rows."]));
    assert_has(&copier.harness.panel.text("body").unwrap(), "was not read for 3");
    review(&copier.harness, "table-with-note");
    assert_eq!((copier.calls(Role::Mapper), copier.calls(Role::Extractor)), (0, 0));
}

#[test]
fn ten_thousand_rows_come_whole_in_one_call_and_more_are_named() {
    let copier = Copier::new();
    let rows = |count: usize| {
        (0..count).map(|at| format!("<tr><td><a href=/item/{at}>Item {at}</a><td>-{at}.50")).collect::<String>()
    };
    let samples: Value = (0..3)
        .map(|at| json!([format!("Item {at}"), format!("-{at}.50"), format!("http://blog.test/item/{at}")]))
        .collect();
    for (count, notes) in
        [(10_000, Value::Null), (10_040, json!(["A table holds 10000 rows, so 40 more are left out."]))]
    {
        show(
            &copier.harness,
            "http://blog.test/page.html",
            &format!("<table><tr><th>Item<th>Sum{}</table>", rows(count)),
        );
        let table = copier.copy("List everything", json!([read(&["name", "amount", "link"])]), &samples);
        assert_eq!((table["rows"].as_array().unwrap().len(), &table["notes"]), (10_000, &notes));
        assert_eq!(table["rows"][9_999], json!(["Item 9999", "-9999.50", "http://blog.test/item/9999"]));
        copier.harness.new_conversation();
    }
    assert_eq!((copier.calls(Role::Mapper), copier.calls(Role::Extractor)), (2, 0));
}

#[test]
fn a_model_picks_the_rows_that_meet_a_condition_and_code_copies_them() {
    let follower = Follower::default();
    let pick = |sight: &Observation| match sight.role {
        Role::Mapper => Some(text(json!({"fields": {"Item": 1, "Price": 2}, "every_row": false}))),
        Role::Selector => Some(text(json!({"keep": [1, 3, 99]}))),
        _ => None,
    };
    let harness = Harness::builder().cloud(except(follower.model(), pick)).start();
    let rows = "<tr><td>Pen<td>$2<tr><td>Lamp<td>$40<tr><td>Pen<td>$2";
    show(
        &harness,
        "http://blog.test/page.html",
        &format!("<table aria-rowcount=51><tr><th>Item<th>Price{rows}</table>"),
    );
    let copier = Copier { harness, follower, wanted: Arc::default() };
    let table = copier.copy("List the items under $10", json!([read(&["Item", "Price"])]), &json!([]));
    assert_eq!(table["rows"], json!([["Pen", "$2"], ["Pen", "$2"]]));
    ["50", "A model chose"].iter().for_each(|note| assert_has(&table["notes"].to_string(), note));
}
