//! The actions that the hard pages and the apps do not reach, and what the view shows.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::{Follower, Observation, Role, done, except, follow, navigator, text};
use shannon_tests::{Harness, RunState, endurance, eventually};

/// Attaches a file in the composer.
pub fn attach(harness: &Harness, name: &str, content: &str) {
    let script = format!(
        "{{ const files = new DataTransfer(), input = document.querySelector('input[type=file]');
            files.items.add(new File([{}], {}));
            input.files = files.files;
            input.dispatchEvent(new Event('change', {{bubbles: true}})); }}",
        json!(content),
        json!(name)
    );
    harness.panel.session.eval(&script).unwrap();
    harness.panel.wait_for_text("[data-pill=file]", "").unwrap();
}

#[test]
fn an_attached_file_is_uploaded_after_approval() {
    let page = "<label>Pick <input type=file style=display:none onchange='files[0].text().then(text => document.title = files[0].name + text)'></label>";
    let harness = on_page(page, json!([{"do": "upload", "name": "Pick", "file": "notes é.txt"}]));
    attach(&harness, "notes é.txt", "\u{feff}a;b\r\n");
    assert_eq!(harness.run("Upload my notes"), RunState::Waiting);
    assert_eq!(press(&harness, "allow-once"), RunState::Done);
    assert_eq!(title(&harness), "notes é.txta;b");
}

#[test]
fn input_is_trusted_and_its_target_is_outlined() {
    let page = "<input aria-label=Name id=field onkeydown='keys.push(event.key + event.isTrusted)'><input type=date aria-label=Day id=day>
        <button onclick='document.title = event.isTrusted + getComputedStyle(this).outlineColor'>Go</button><script>keys = []</script>";
    let key = |keys| json!({"do": "press", "keys": keys});
    let harness = on_page(
        page,
        json!([write("Name", "Ada"), key("Control+A"), key("B"), write("Day", "5 March 2027"), click("Go")]),
    );
    finish(&harness, "Fill it in");
    assert_eq!(
        harness.in_page("[field.value, day.value, keys.at(-1), document.title]"),
        json!(["B", "2027-03-05", "Btrue", "truergb(124, 92, 255)"])
    );
    eventually("the debugger to go", || harness.debugged_tabs().is_empty());
}

#[test]
fn keys_go_to_the_frame_that_has_the_focus() {
    let harness = on_page("", json!([click("Word"), {"do": "press", "keys": "x"}, {"do": "press", "keys": "Enter"}]));
    serve(&harness, "/inner.html", "<form action=/collect><input name=word aria-label=Word></form>");
    show(
        &harness,
        "/outer.html",
        "<iframe srcdoc='<p>Other'></iframe><iframe src=http://localhost/inner.html></iframe>",
    );
    finish(&harness, "Enter x on localhost");
    assert_eq!(harness.server.hits("/collect")[0].query("word").unwrap(), "x");
}

#[test]
fn native_drag_and_drop_reaches_its_target() {
    let page = "<p draggable=true ondragstart=\"event.dataTransfer.setData('text', 'card')\">Card</p><br>
        <div style='border:1px solid;height:80px' ondragover=event.preventDefault() ondrop=\"document.title = event.dataTransfer.getData('text')\">Doing</div>";
    let harness = on_page(page, json!([{"do": "drag", "name": "Card", "onto": "Doing"}]));
    finish(&harness, "Move the card to Doing");
    assert_eq!(title(&harness), "card");
}

#[test]
fn dialogs_of_every_kind_are_answered() {
    let page = "<button onclick=\"alert('Hello'); document.title = prompt('Name?'); onbeforeunload = () => true\">Start</button>";
    let dialog = |accept| json!({"do": "dialog", "accept": accept});
    let steps = json!([click("Start"), dialog(true), {"do": "dialog", "accept": true, "text": "Ada"}, go("/other.html"), dialog(false)]);
    let harness = on_page(page, steps);
    finish(&harness, "Give my name");
    assert_eq!(title(&harness), "Ada");
    assert_has(&prompts(&harness), "prompt \"Name?\"");
}

#[test]
fn a_dialog_that_was_open_before_the_run_is_dismissed_and_the_page_is_kept() {
    let harness = on_page(&format!("{COUNTER}<input id=kept>"), json!([click("Count")]));
    harness.in_page(
        "kept.value = 'typed by hand'; void setTimeout(() => { document.title = 'blocked'; alert('Old news'); }, 300)",
    );
    eventually("the dialog", || harness.tab_titles() == ["blocked"]);
    finish(&harness, "Count once");
    assert_eq!(harness.in_page("[document.title, kept.value]"), json!(["1", "typed by hand"]));
}

#[test]
fn a_download_is_reported() {
    let harness = on_page(
        "<a href=/download>Report</a> <a href=/download target=_blank>Copy</a>",
        json!([click("Report"), click("Copy")]),
    );
    finish(&harness, "Get the report twice");
    assert!(harness.panel.steps().unwrap().iter().all(|step| step.contains("Downloaded")));
    assert_has(&prompts(&harness), "downloaded \"report.csv\"");
}

#[test]
fn a_slow_fetch_and_its_toast_are_waited_for() {
    let page = "<button onclick=\"fetch('/collect').then(() => document.body.insertAdjacentHTML('beforeend', '<div role=status>Saved at last</div>'))\">Keep</button>
        <form><input required aria-label=Town><button>Next</button></form>";
    let harness = on_page(page, json!([click("Keep"), click("Next")]));
    assert_eq!(harness.run("Keep it"), RunState::Failed);
    assert_has(&prompts(&harness), "click \"Keep\" -> appeared: \"Saved at last\"");
    assert_has(&prompts(&harness), "invalid=\"Please fill out this field.\"");
}

#[test]
fn a_stale_ref_never_lands_on_a_look_alike() {
    let (model, hold) = Hold::at(0, follow(json!([click("Count")])));
    let harness = Harness::builder().cloud(model).start();
    show(&harness, "/page.html", COUNTER);
    harness.panel.submit("Count once").unwrap();
    hold.reached();
    harness.in_page("document.body.innerHTML += ''");
    hold.release();
    harness.panel.wait_until_settled().unwrap();
    assert_eq!(title(&harness), "0");
    assert_has(&prompts(&harness), "FAILED: that element is gone");
}

#[test]
fn a_screenshot_goes_to_a_model_that_takes_images() {
    let harness = on_page(COUNTER, json!([{"do": "screenshot"}, click("Count")]));
    finish(&harness, "Look, then count");
    assert_eq!(harness.gemini.requests().iter().map(|request| request.images).collect::<Vec<_>>(), [0, 0, 1, 0, 0]);
}

#[test]
fn find_and_read_reach_what_the_view_left_out() {
    let links: String = (0..2_000)
        .map(|n| format!("<p><a href=#{n} onclick='document.title = {n}'>Topic number {n}</a> is one of many."))
        .collect();
    let page = format!(
        "{links}<p>The gate code is tangerine, as everyone in the valley has known for many years.<p><button onclick=\"document.title = '済'\">カートに入れる</button>"
    );
    let harness = on_page(&page, json!([{"do": "read", "query": "gate codes"}, click("カートに入れる")]));
    finish(&harness, "Look around");
    let prompts: Vec<_> = harness.gemini.requests().into_iter().map(|request| request.prompt).collect();
    assert_has(&prompts[1], "(Not shown: ");
    assert_lacks(&prompts[1], "tangerine");
    assert_has(&prompts[2], "The gate code is tangerine,");
    assert_eq!(title(&harness), "済");
}

#[test]
fn past_the_limit_the_view_says_that_it_is_partial() {
    let harness = on_page(&format!("<button>First</button>{}", "<p>x <b>y</b></p>".repeat(80_000)), json!([]));
    let view = harness.view("", 1_500);
    assert_has(&view, "this view is partial");
    assert_has(&view, "button \"First\"");
}

#[test]
fn rows_from_three_long_pages_become_a_table_whose_cells_stay_text() {
    let collect = json!({"do": "read", "columns": ["product", "price"]});
    let follower = Follower::default();
    follower.give(json!([collect, click("Next"), collect, click("Next"), collect, collect]));
    let extract = |sight: &Observation| {
        (sight.role == Role::Mapper).then(|| text(shannon_tests::models::mapping(sight, |column| column + 1)))
    };
    let harness = Harness::builder().cloud(except(follower.model(), extract)).start();
    for page in 0..3 {
        let rows: String = (0..150).map(|n| format!("<tr><td>=Lamp \"{}\", é<td>${n}.50", page * 150 + n)).collect();
        serve(&harness, &format!("/{page}.html"), &format!("<table>{rows}</table><a href={}.html>Next</a>", page + 1));
    }
    harness.visit("/0.html");
    finish(&harness, "List every product and price on these three pages");
    assert!(
        harness
            .gemini
            .requests()
            .iter()
            .all(|request| shannon_tests::count_tokens(&(request.system.clone() + &request.prompt)) <= 9_000)
    );
    let saved = |button, extension: &str| {
        harness.panel.press(button).unwrap();
        let find = || {
            std::fs::read_dir(harness.downloads())
                .unwrap()
                .map(|file| file.unwrap().path())
                .find(|path| path.extension().is_some_and(|found| found == extension))
        };
        eventually("the file", || find().is_some_and(|path| path.metadata().unwrap().len() > 0));
        std::fs::read_to_string(find().unwrap()).unwrap()
    };
    let csv = saved("save-csv", "csv");
    assert_eq!((csv.lines().count(), csv.lines().last()), (451, Some("\"'=Lamp \"\"449\"\", é\",$149.50")));
    let rows: Value = serde_json::from_str(&saved("save-json", "json")).unwrap();
    assert_eq!(rows[0], json!({"product": "=Lamp \"0\", é", "price": "$0.50"}));
}

#[test]
fn a_question_is_put_to_the_user_and_a_follow_up_knows_the_run_before() {
    let model = navigator(|sight| match sight.prompt.contains("User's replies") || sight.task != "Book a room" {
        true => done("Booked for Friday."),
        false => json!({"do": "ask", "question": "Which day?"}),
    });
    let harness = Harness::builder().cloud(model).start();
    assert_eq!(harness.run("Book a room"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "Which day?");
    harness.panel.reply("Friday").unwrap();
    assert_eq!(harness.panel.wait_until_settled().unwrap(), RunState::Done);
    finish(&harness, "Move it a week on");
    assert_has(&harness.gemini.requests().pop().unwrap().prompt, "\"Book a room\" -> answered \"Booked for Friday.\"");
}

#[test]
fn the_step_limit_ends_a_run_that_can_be_resumed() {
    let harness = on_page(COUNTER, json!([click("Count"), click("Count"), click("Count")]));
    harness.change_settings(json!({"maxSteps": 2}));
    assert_eq!((harness.run("Count to three"), title(&harness)), (RunState::Failed, json!("2")));
    assert_eq!((press(&harness, "resume"), title(&harness)), (RunState::Done, json!("3")));
}

#[test]
fn random_actions_cause_no_panic_hang_or_leak() {
    let tally = endurance::act_at_random(150, 1).unwrap();
    assert!(tally.hangs == 0 && tally.leaks == 0 && tally.errors.is_empty(), "{tally:?}");
}
