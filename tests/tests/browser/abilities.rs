//! Files, long texts and tables in tasks. The models are scripted, so this shows what code carries.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::{Follower, except, small, text};
use shannon_tests::{Harness, RunState, paths};

fn with_follower() -> (Harness, Follower) {
    let follower = Follower::default();
    (Harness::builder().cloud(follower.model()).settings(json!({"approvals": "never"})).start(), follower)
}

fn run(harness: &Harness, follower: &Follower, task: &str, steps: Value) {
    follower.give(steps);
    finish(harness, task);
}

fn on_device(replies: Value) -> Harness {
    Harness::builder().nano(small(replies)).settings(json!({"approvals": "never"})).start()
}

#[test]
fn a_view_shows_sentences_ticks_visible_names_and_cuts() {
    let harness = Harness::builder().start();
    let view = |page: &str| {
        harness.visit(&format!("/abilities/{page}.html"));
        harness.view("", 1_500)
    };
    assert_has(&view("inline-links"), "\n#12 by ada was closed 12 minutes ago\n");
    let menu = view("sidebar-menu");
    assert_has(&menu, "combobox \"Labels\"");
    assert_has(&menu, "link \"bug\" checked");
    assert_lacks(&menu, "\"urgent\" checked");
    assert_has(&view("rich-editor"), "textbox \"Body\"");
    let long = view("long-textarea");
    assert_has(&long, "…(cut)…");
    assert_has(&long, "THE REAL END\" length=");
}

#[test]
fn a_long_field_is_searched_read_and_changed_in_one_place() {
    let (harness, follower) = with_follower();
    harness.visit("/abilities/long-textarea.html");
    let held = || harness.in_page("document.querySelector('textarea').value").as_str().unwrap().to_owned();
    let before = held();
    let steps = json!([
        {"do": "find", "query": "Priya Nair"},
        {"do": "read_text", "name": "Page text", "query": "Priya"},
        {"do": "edit", "name": "Page text", "find": "Priya Nair", "text": "Sam Ortiz"},
        {"do": "edit", "name": "Page text", "text": "\nP.S."},
    ]);
    run(&harness, &follower, "Replace Priya Nair with Sam Ortiz", steps);
    assert_eq!(held(), before.replace("Priya Nair", "Sam Ortiz") + "\nP.S.");
    assert_has(&prompts(&harness), "the text of \"Page text\" (1 times)");
    assert_has(&prompts(&harness), "Ask Priya Nair for your laptop.\n\n== Day 5 ==");
}

#[test]
fn a_passage_is_copied_word_for_word_and_never_passes_through_a_model() {
    let (harness, follower) = with_follower();
    harness.visit("/abilities/copy-text.html");
    let policy = harness.in_page("[...m.querySelectorAll('p')].map(p => p.textContent.trim()).join('\\n\\n')");
    let steps =
        json!([{"do": "keep", "kept": "policy"}, click("Editor"), {"do": "paste", "name": "Body", "kept": "policy"}]);
    run(&harness, &follower, "Copy the policy word for word into the editor", steps);
    assert_eq!(harness.in_page("document.querySelector('textarea').value"), policy);
}

#[test]
fn markdown_arrives_as_formatting_in_rich_editors_and_as_text_in_a_code_editor() {
    let (harness, follower) = with_follower();
    let post = "## Plan\n\n- one\n- two\n\nIt is **free**.";
    let shape = "['h2', 'li', 'b, strong'].map(tags => document.querySelector('[contenteditable]').querySelectorAll(tags).length)";
    for (page, name) in [("/abilities/rich-editor.html", "Body"), ("/widgets/quill.html", "Message")] {
        harness.visit(page);
        run(&harness, &follower, "Write the post", json!([write(name, post)]));
        assert_eq!(harness.in_page(shape), json!([1, 2, 1]), "{page}");
        run(
            &harness,
            &follower,
            "Change a word",
            json!([{"do": "edit", "name": name, "find": "two", "text": "three"}]),
        );
        assert_eq!(harness.in_page(shape), json!([1, 2, 1]), "{page}");
        assert_eq!(harness.in_page("document.querySelectorAll('[contenteditable] li')[1].textContent"), "three");
        harness.new_conversation();
    }
    harness.visit("/widgets/codemirror.html");
    run(&harness, &follower, "Write the post", json!([write("Message", post)]));
    assert_eq!(
        harness.in_page("[...document.querySelectorAll('.cm-line')].map(line => line.textContent).join('\\n')"),
        post
    );
}

#[test]
fn a_small_model_never_writes_over_the_part_of_a_text_that_it_has_not_seen() {
    let harness = on_device(json!([[{"set": "Notes", "to": "Bo Lind"}, {"click": "Save"}]]));
    let notes = "Ask the caretaker for the key. ".repeat(20);
    let page = format!(
        "<form onsubmit='return false'><label>Notes <textarea>{notes}</textarea></label><button>Save</button></form>"
    );
    show(&harness, "http://blog.test/page.html", &page);
    assert_eq!(harness.run("In the notes, replace Ida Moen with Bo Lind"), RunState::Failed);
    assert_eq!(harness.in_page("document.querySelector('textarea').value"), notes);
}

#[test]
fn only_the_button_that_writes_raises_a_card_and_next_friday_is_a_date() {
    let follower = Follower::default();
    let harness = Harness::builder().cloud(follower.model()).start();
    for (name, state) in [("Post", RunState::Done), ("Cancel", RunState::Done), ("Close", RunState::Waiting)] {
        harness.visit("/abilities/approvals.html");
        follower.give(json!([click(name)]));
        assert_eq!(harness.run("Go ahead"), state, "{name}");
    }
    drop(harness);

    let harness = on_device(json!([[{"set": "Due date", "to": "next Friday"}]]));
    harness.visit("/abilities/next-friday.html");
    finish(&harness, "Set the due date to next Friday");
    let day = "(day => [day.getUTCDay(), Math.abs((day - Date.now()) / 864e5 - 7) < 8])(document.querySelector('input').valueAsDate)";
    assert_eq!(harness.in_page(day), json!([5, true]));
}

#[test]
fn a_download_is_read_and_uploaded_from_this_site_or_another() {
    let (harness, follower) = with_follower();
    let steps = json!([click("Download report"), {"do": "read_text", "kept": "report.txt"}, {"do": "upload", "name": "Attachment", "file": "report.txt"}]);
    harness.visit("/abilities/download-upload.html");
    run(&harness, &follower, "Download the report and attach it below", steps);
    let uploaded = || harness.in_page("document.querySelector('input').files[0].text()");
    assert_eq!(uploaded(), "hello");
    assert_has(&prompts(&harness), "Text from read:\nhello\n");

    harness.new_conversation();
    show(
        &harness,
        "http://blog.test/page.html",
        "<a href=http://bank.test/download>Download report</a><label>Attachment <input type=file></label>",
    );
    let steps = json!([click("Download report"), {"do": "upload", "name": "Attachment", "file": "report.csv"}]);
    run(&harness, &follower, "Download the report and attach it below", steps);
    assert_eq!(uploaded(), "item,price\nTea,3.50\n");
}

#[test]
fn a_form_is_filled_from_a_pdf_in_one_call_and_what_it_lacks_is_asked_for_once() {
    let filler = |request: &shannon_tests::Request| {
        let said = |value| if request.prompt.contains(value) { value } else { "" };
        match request.schema.as_ref().is_some_and(|schema| schema["properties"]["Phone"].is_object()) {
            true => text(
                json!({"Name": said("Ada Lovelace"), "Salary": said("54000"), "Phone": said("555 0100"), "Town": "Made Up"}),
            ),
            false => text(json!({"steps": [{"click": "Apply"}]})),
        }
    };
    let harness = Harness::builder().nano(std::sync::Arc::new(filler)).settings(json!({"approvals": "never"})).start();
    let fields: String =
        ["Name", "Salary", "Phone"].map(|name| format!("<label>{name} <input name={name} required></label>")).concat();
    show(
        &harness,
        "http://blog.test/page.html",
        &format!("<form action=/collect>{fields}<label>Town <input name=Town></label><button>Apply</button></form>"),
    );
    harness.attach(&paths::root().join("tests/files/form.pdf"));
    assert_eq!(harness.run("Apply with the details from the attached file"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "form.pdf has nothing for “Phone”");
    harness.panel.reply("555 0100").unwrap();
    harness.panel.wait_for_state(RunState::Done).unwrap();
    assert_eq!(harness.server.hits("/collect")[0].uri, "/collect?Name=Ada+Lovelace&Salary=54000&Phone=555+0100&Town=");
}

#[test]
fn radio_buttons_and_tick_boxes_are_set_only_where_the_task_or_the_document_bears_them_out() {
    let filler = |request: &shannon_tests::Request| match request.prompt.contains("Fields of the form") {
        true => text(
            json!({"Name": "Ada Lovelace", "Salary": "54000", "Hours": "Part time", "Python": "yes", "Cobol": "yes", "I agree": "yes"}),
        ),
        false => text(json!({"steps": [{"click": "Apply"}]})),
    };
    let harness = Harness::builder().nano(std::sync::Arc::new(filler)).settings(json!({"approvals": "never"})).start();
    let fields = ["Name", "Salary"].map(|name| format!("<label>{name} <input name={name}></label>")).concat();
    let hours =
        ["Full", "Part"].map(|it| format!("<label><input type=radio name=hours value={it}>{it} time</label>")).concat();
    let boxes = ["Python", "Cobol", "I agree"]
        .map(|it| format!("<label><input type=checkbox name=has value='{it}'>{it}</label>"))
        .concat();
    let form = format!(
        "<form action=/collect>{fields}<fieldset><legend>Hours</legend>{hours}</fieldset>{boxes}<button>Apply</button></form>"
    );
    show(&harness, "http://blog.test/page.html", &form);
    harness.attach(&paths::root().join("tests/files/form.pdf"));
    finish(&harness, "Apply with the attached file, for part time with Python");
    assert_eq!(harness.server.hits("/collect")[0].uri, "/collect?Name=Ada+Lovelace&Salary=54000&hours=Part&has=Python");
}

#[test]
fn a_small_models_task_ends_when_the_page_says_that_it_has_the_file() {
    let harness = on_device(json!([[{"set": "Photo", "to": "form.pdf"}]]));
    let send = "fetch('/effect', {method: 'POST', body: this.files[0]}).then(() => note.innerHTML = '<p>Upload successful</p><label>Title <input></label>')";
    let page = format!(
        "<title>Album</title><label>Photo <input type=file onchange=\"{send}\"></label><div id=note></div><a href=/gallery>Gallery</a>"
    );
    show(&harness, "http://blog.test/page.html", &page);
    harness.attach(&paths::root().join("tests/files/form.pdf"));
    finish(&harness, "Upload the attached file to Album, which is open here");
    assert_eq!(harness.server.hits("/effect").len(), 1);
}

#[test]
fn code_uses_the_search_box_of_a_site_that_the_task_goes_to() {
    let harness = on_device(json!([[{"go": "http://blog.test/start.html"}]]));
    serve(
        &harness,
        "/start.html",
        "<a href=/effect>English</a><form action=/collect><input type=search name=q aria-label=Search></form>",
    );
    finish(&harness, "Go to http://blog.test/start.html and search for tide tables");
    assert_eq!(harness.server.hits("/collect")[0].uri, "/collect?q=tide+tables");
}

#[test]
fn text_is_appended_after_an_editors_empty_last_line() {
    let (harness, follower) = with_follower();
    show(
        &harness,
        "http://blog.test/page.html",
        "<div contenteditable role=textbox aria-label=Body><p>Hello</p><p><br></p></div>",
    );
    run(&harness, &follower, "Add a line", json!([{"do": "edit", "name": "Body", "text": "Bye"}]));
    assert_eq!(harness.in_page("document.querySelector('div').innerHTML"), "<p>Hello</p><p>Bye</p>");
}

#[test]
fn each_row_keeps_its_own_ticks_and_blanks_and_a_later_start_is_noted() {
    let (harness, follower) = with_follower();
    let rows = "<tr><td>Ada<td>Due<td>no<td><tr><td>Bob<td>Paid<td>yes<td>Late<tr><td>Cyd<td>Due<td>yes<td>Early";
    let table =
        format!("<table><tr><th>Guest<th>Status<th>Vegan<th>Note{rows}</table><a href=/list0.html>Previous</a>");
    show(&harness, "http://blog.test/list.html", &table);
    run(
        &harness,
        &follower,
        "Collect the guests",
        json!([{"do": "read_all", "columns": ["Guest", "Status", "Vegan", "Note"]}]),
    );
    harness.panel.wait_for_text("article.run", "the pages before that one are left out").unwrap();

    let fields = "<label>Name <input name=name></label><label>Note <input name=note></label><label><input type=checkbox name=vegan>Vegan meal</label>";
    show(&harness, "http://blog.test/form.html", &format!("<form action=/collect>{fields}<button>Add</button></form>"));
    follower.give(json!([write("Name", "Cyd"), write("Note", "Early"), click("Vegan meal"), click("Add")]));
    harness.panel.submit("For each row that is due, add the guest").unwrap();
    harness.panel.wait_for_text("article.run:last-of-type .answer", "All 2 rows are done.").unwrap();
    let sent: Vec<_> = harness.server.hits("/collect").into_iter().map(|hit| hit.uri).collect();
    assert_eq!(sent, ["/collect?name=Cyd&note=Early&vegan=on", "/collect?name=Ada&note="]);
}

#[test]
fn a_small_model_only_points_at_the_words_that_are_to_be_replaced() {
    let pointer = |request: &shannon_tests::Request| match request
        .schema
        .as_ref()
        .is_some_and(|it| it["properties"]["old"].is_object())
    {
        true => text(json!({"old": "Priya Nair"})),
        false => text(json!({"steps": [{"stop": "done"}]})),
    };
    let harness = Harness::builder().nano(std::sync::Arc::new(pointer)).settings(json!({"approvals": "never"})).start();
    harness.visit("/abilities/long-textarea.html");
    let held = || harness.in_page("document.querySelector('textarea').value").as_str().unwrap().to_owned();
    let before = held();
    harness.in_page("document.forms[0].addEventListener('submit', event => event.preventDefault())");
    harness.run("Sam Ortiz is our new contact, not Priya Nair. Replace the name");
    assert_eq!(held(), before.replace("Priya Nair", "Sam Ortiz"));
}

#[test]
fn a_pdf_tab_is_a_page_with_text() {
    let (harness, follower) = with_follower();
    harness.visit("/reading/tides.pdf");
    run(&harness, &follower, "Note the first line", json!([]));
    let view = prompts(&harness);
    assert_lacks(&view, "Page: \"\"");
    assert!(
        view.lines().skip_while(|line| !line.starts_with("Page: ")).nth(1).is_some_and(|line| !line.ends_with(">>>")),
        "{view}"
    );
}

fn serve_list(harness: &Harness) {
    for page in 1..=3 {
        let rows: String = (1..=4).map(|row| format!("<tr><td>Guest {page}{row}<td>€{page}{row}.50")).collect();
        let next = if page < 3 { format!("<a href=/list{}.html>Next</a>", page + 1) } else { String::new() };
        serve(harness, &format!("/list{page}.html"), &format!("<table><tr><th>Guest<th>Amount{rows}</table>{next}"));
    }
    harness.visit("http://blog.test/list1.html");
}

#[test]
fn a_small_model_is_not_asked_to_add_up_or_rank() {
    let harness = on_device(json!([]));
    harness.visit("/abilities/sum-table.html");
    finish(&harness, "What is the total spent on taxis?");
    assert_has(&harness.panel.answer().unwrap(), "where What is Taxi is 1134.25");
    harness.new_conversation();
    serve_list(&harness);
    finish(&harness, "What is the total amount, and who are the top two guests?");
    let answer = harness.panel.answer().unwrap();
    assert_has(&answer, "over all 12 rows is 276.00");
    assert_has(&answer, "Guest 34 · €34.50\nGuest 33");
    harness.panel.session.eval("document.querySelector('th [data-column=\"1\"]').click()").unwrap();
    harness.panel.wait_for_text("th[aria-sort=ascending]", "Amount").unwrap();
    harness.panel.session.eval("document.querySelector('th [data-column=\"1\"]').click()").unwrap();
    harness.panel.wait_for_text("table.data tbody tr:first-child", "Guest 34").unwrap();
    review(&harness, "table-sorted");
}

#[test]
fn all_pages_are_read_without_a_call_for_each_and_a_follow_up_does_each_row() {
    let (harness, follower) = with_follower();
    serve_list(&harness);
    let query = json!({"do": "query", "where": [{"column": "Amount", "test": "over", "value": "30"}], "sum": "Amount"});
    run(
        &harness,
        &follower,
        "Add up the large amounts",
        json!([{"do": "read_all", "columns": ["Guest", "Amount"]}, query]),
    );
    assert_has(&prompts(&harness), "4 of 12 rows, where Amount is over 30.\nAmount: sum 132.00");
    assert_eq!(harness.gemini.requests().len(), 5);

    let form = "<form action=/collect><label>Name <input name=name></label><label>Note <input name=note></label><button>Add</button></form>";
    show(&harness, "http://blog.test/form.html", form);
    follower.give(json!([write("Name", "Guest 11"), write("Note", "Owes €11.50 today"), click("Add")]));
    harness.panel.submit("For each row, add the guest").unwrap();
    harness.panel.wait_for_text("article.run:last-of-type .answer", "All 12 rows are done.").unwrap();
    let hits = harness.server.hits("/collect");
    assert_eq!(
        (hits.len(), hits[11].query("name"), hits[11].query("note")),
        (12, Some("Guest 34".into()), Some("Owes €34.50 today".into()))
    );
    assert_eq!(harness.gemini.requests().len(), 5 + 6);
}

#[test]
fn a_question_about_the_page_in_do_is_answered_and_an_order_in_ask_can_be_done() {
    let follower = Follower::default();
    let chat = |sight: &shannon_tests::models::Observation| {
        sight.schema.is_null().then(|| shannon_tests::Reply::Text("It is about bees [1].".into()))
    };
    let harness = Harness::builder().cloud(except(follower.model(), chat)).start();
    show(
        &harness,
        "http://blog.test/page.html",
        "<p>Bees keep their hive at 35 degrees.</p><button onclick=\"document.title='open'\">Details</button>",
    );
    say(&harness, "What is this page about?");
    harness.panel.wait_for_text(".sources", "Bees keep").unwrap();
    assert!(!harness.panel.has("article.run, [data-do=do-this]").unwrap());

    follower.give(json!([click("Details")]));
    say(&harness, "/ask Click Details");
    harness.panel.wait_for_text("[data-do=do-this]", "Do this").unwrap();
    review(&harness, "do-this");
    harness.panel.press("do-this").unwrap();
    harness.panel.wait_for_state(RunState::Done).unwrap();
    assert_eq!(title(&harness), "open");
}

#[test]
fn all_pages_of_a_list_are_read_from_its_first_wherever_the_task_begins() {
    let (harness, follower) = with_follower();
    let page = |number: u32| {
        let link = |to: u32, name| {
            if (1..=3).contains(&to) { format!("<a href=/list/page/{to}>{name}</a> ") } else { String::new() }
        };
        let rows = format!("<tr><td>Guest {number}a<td>Due<tr><td>Guest {number}b<td>Paid");
        format!(
            "<table><tr><th>Guest<th>Status{rows}</table>{}{}",
            link(number - 1, "Previous"),
            link(number + 1, "Next")
        )
    };
    (1..=3).for_each(|number| serve(&harness, &format!("/list/page/{number}"), &page(number)));
    harness.visit("http://blog.test/list/page/2");
    run(&harness, &follower, "Collect the guests", json!([{"do": "read_all", "columns": ["Guest", "Status"]}]));
    let table = harness.last_run().table.unwrap();
    assert_eq!((table.rows.len(), &*table.rows[0][0], table.notes.len()), (6, "Guest 1a", 0));
}

#[test]
fn a_site_that_cannot_be_reached_is_named_as_the_cause() {
    let harness = on_device(json!([[{"go": "http://absent.test/"}]]));
    assert_eq!(harness.run("Go to http://absent.test/ and search for tide tables"), shannon_tests::RunState::Failed);
    ["couldn’t be reached", "absent.test"]
        .iter()
        .for_each(|part| assert_has(&harness.panel.text("article.run").unwrap(), part));
    assert!(!harness.panel.has("[data-plan=done]").unwrap());
    review(&harness, "unreachable");
}

#[test]
fn a_model_is_told_which_of_its_actions_were_left_undone() {
    let model = shannon_tests::models::navigator(|sight| match sight.prompt.contains("the last 1 were not done") {
        true => shannon_tests::models::done("Told."),
        false => json!([{"do": "read"}, {"do": "note", "text": "unseen"}]),
    });
    let harness = Harness::builder().cloud(model).start();
    show(&harness, "http://blog.test/page.html", COUNTER);
    finish(&harness, "Count once");
    assert_eq!(harness.last_run().steps.len(), 1);
}
