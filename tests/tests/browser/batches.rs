//! From a file's cells to a form's fields, and from a recording to a routine that fits other values.

use crate::support::*;
use protocol::{Routine, RowState};
use serde_json::{Value, json};
use shannon_tests::models::Follower;
use shannon_tests::{Harness, RunState, paths};

const FORM: &str = "<form id=f><label>Title <input name=title></label><label>Price <input name=price type=number step=any></label>
    <label>Published <input name=published type=date></label><label><input name=stock type=checkbox> In stock</label>
    <input type=hidden name=shelf value=Top><button type=button role=combobox aria-label=Shelf onclick='list.hidden = false'>Choose</button>
    <div id=list role=listbox hidden onclick='f.shelf.value = event.target.innerText; this.hidden = true'><p role=option>Top<p role=option>Low</div>
    <button>Save</button></form><script>f.onsubmit = event => {
        event.preventDefault();
        const status = f.elements.title.value.match(/\\d{3}/)?.[0] ?? 200;
        fetch(`/reply?status=${status}`, {method: 'POST', body: [...new FormData(f).values()].join('|')});
    }</script>";

/// A harness with the routine of a task that filled in the form.
fn with_routine() -> (Harness, Routine) {
    let follower = Follower::default();
    let harness = Harness::builder().cloud(follower.model()).start();
    harness.change_settings(json!({"approvals": "never"}));
    show(&harness, "http://blog.test/page.html", FORM);
    let fields = [write("Title", "Maps"), write("Price", "12"), write("Published", "2026-01-20")];
    follower.give(fields.into_iter().chain(["In stock", "Shelf", "Low", "Save"].map(click)).collect());
    finish(&harness, "Add a book");
    harness.panel.press("save-as-routine").unwrap();
    let routine = harness.save_draft("Add a book", "book");
    harness.visit("http://blog.test/page.html");
    (harness, routine)
}

fn saved(harness: &Harness) -> Vec<String> {
    harness.server.hits("/reply").into_iter().skip(1).map(|hit| hit.body).collect()
}

fn choose(harness: &Harness, parameter: &str, field: &str, value: &str) {
    let select = format!("document.querySelector('[data-parameter={parameter}] [name={field}]')");
    let change = format!("{select}.value = '{value}'; {select}.dispatchEvent(new Event('change', {{bubbles: true}}))");
    harness.panel.session.eval(&change).unwrap();
    harness
        .panel
        .session
        .wait_for(&format!("!document.querySelector('[data-parameter={parameter}] .warning')"))
        .unwrap();
}

#[test]
fn a_batch_enters_what_its_file_means_and_says_which_rows_it_did_not() {
    let (harness, routine) = with_routine();
    let names: Vec<_> = routine.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    assert_eq!(names, ["title", "price", "published", "in_stock", "shelf"]);
    let file = "Title;Cost;Published;In stock;Shelf;Note\nA;7,25;03/04/2027;ja;Low;x\nB;1 234,50;25/04/2027;nein;Top;\n\
        C;#DIV/0!;46480;ja;Low;\nD 500;1;46480;ja;Low;\nE;;3-Apr-27;;;\nF 422;2;4/3/27;ja;Low;";
    let preview = harness.preview_rows("rows.csv", file.as_bytes());
    ["no column “price”", "Not used: Cost, Note", "03/04/2027 → 2027-04-03"]
        .iter()
        .for_each(|it| assert_has(&preview, it));
    assert!(!harness.panel.has("[data-do=start-batch]").unwrap());
    review(&harness, "batch-question");
    choose(&harness, "price", "source", "1");
    let preview = harness.panel.wait_for_text(".batch-preview", "7,25 → 7.25").unwrap();
    assert_has(&preview, "Line 4: “#DIV/0!” in price is not a number");
    review(&harness, "batch-preview");
    harness.panel.press("start-batch").unwrap();

    let states: Vec<_> = harness.stored_batch(RunState::Done).rows.iter().map(|row| row.state).collect();
    use RowState::*;
    assert_eq!(states, [Done, Done, Failed, Uncertain, Done, Failed]);
    let wanted =
        ["A|7.25|2027-04-03|on|Low", "B|1234.50|2027-04-25|Top", "D 500|1|2027-04-03|on|Low", "E||2027-04-03|Top"];
    assert_eq!(saved(&harness)[..4], wanted);
    assert_has(&harness.panel.wait_for_text(".reasons", "Line 7").unwrap(), "error 422");
    harness.panel.wait_for_text(".run-foot .state", "rows not done").unwrap();
    review(&harness, "batch-reasons");
}

#[test]
fn a_spreadsheet_runs_and_an_ambiguous_column_or_value_is_asked_about() {
    let (harness, _) = with_routine();
    harness.preview_rows("books.xlsx", &std::fs::read(paths::root().join("tests/files/books.xlsx")).unwrap());
    choose(&harness, "shelf", "source", "default");
    harness.panel.press("start-batch").unwrap();
    harness.stored_batch(RunState::Done);
    assert_eq!(saved(&harness)[2..], ["Café at Grünfeld|1.125|1999-12-31|on|Low", "Жёлтый паром|14.5|2024-02-29|Low"]);

    let preview = harness.preview_rows("rows.csv", b"title,price,published,in stock,shelf\nA,1,03/04/2027,y,Top");
    assert_has(&preview, "could be 2027-04-03 or 2027-03-04");
    harness.panel.press("cancel-form").unwrap();
    harness.panel.press("back").unwrap();
    let run =
        |price: &str| harness.run(&format!("/book title=G price={price} published=2027-01-02 in_stock=no shelf=Top"));
    assert_eq!(run("1,234"), RunState::Failed);
    assert_has(&harness.panel.text("body").unwrap(), "could be 1234 or 1.234");
    assert_eq!((run("7,25"), saved(&harness).pop().unwrap()), (RunState::Done, "G|7.25|2027-01-02|Top".to_owned()));
}

#[test]
fn a_field_that_changes_a_number_stops_the_step_before_it_is_sent() {
    let page =
        "<form action=/effect><label>Sum <input name=sum oninput=\"value = value.replace(/\\D/g, '')\"></label></form>";
    let harness = on_page(page, json!([{"do": "type", "name": "Sum", "text": "7.25", "submit": true}]));
    harness.change_settings(json!({"approvals": "never"}));
    harness.run("Enter the sum");
    assert_has(&prompts(&harness), "turned “7.25” into “725”");
    assert!(harness.server.hits("/effect").is_empty());
}

#[test]
fn resume_takes_the_routine_as_it_was_mended() {
    let harness = Harness::builder().start();
    show(&harness, "http://blog.test/page.html", COUNTER);
    let step = |name: &str| json!({"verb": "click", "target": {"name": name}});
    let routine = |id: &str, last: &str| -> Value {
        json!({"id": id, "name": "Count", "command": "count", "enabled": true, "start": "http://blog.test/page.html", "steps": [step("Count"), step(last)]})
    };
    let id = harness.save_routine(&serde_json::from_value(routine("", "Tally")).unwrap()).id;
    assert_eq!(harness.run("/count"), RunState::Failed);
    harness.save_routine(&serde_json::from_value(routine(&id, "Count")).unwrap());
    assert_eq!((press(&harness, "resume"), title(&harness)), (RunState::Done, json!("2")));
}
