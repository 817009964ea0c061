//! Passwords, card numbers and local files stay on the device, and typed text stays in its field.

use crate::support::*;
use protocol::{Parameter, Routine};
use serde_json::{Value, json};
use shannon_tests::models::{Follower, answering, follow};
use shannon_tests::routines::Hand;
use shannon_tests::{Harness, RunState, eventually};

fn everything_kept(harness: &Harness) -> String {
    let panel = harness.panel.session.eval("document.body.textContent + document.querySelector('textarea').value");
    format!("{:?}{:?}{:?}", harness.stored("records"), harness.server.cloud_requests(), panel.unwrap())
}

#[test]
fn a_password_and_a_card_in_a_task_reach_their_fields_and_nothing_else() {
    let page = "<form method=post action=/effect><input type=password name=p aria-label=Password>\
                <input name=c aria-label='Card number' maxlength=16><button>Next</button></form>";
    let harness =
        on_page(page, json!([write("Password", "{{password_1}}"), write("Card number", "{{card_1}}"), click("Next")]));
    let task = "Sign up with password P@ssw0rd! and card 4111 1111 1111 1111. My PIN is 7319.";
    assert_eq!(harness.run(task), RunState::Waiting);
    harness.last_run();
    let while_waiting = everything_kept(&harness);
    harness.kill_worker();
    assert_eq!(press(&harness, "allow-once"), RunState::Done);
    let sent = harness.server.hits("/effect").remove(0);
    assert_eq!([sent.form("p").unwrap(), sent.form("c").unwrap()], ["P@ssw0rd!", "4111111111111111"]);
    assert_eq!(
        harness.panel.text(".run .task").unwrap(),
        "Sign up with password •••••• and card ••••••. My PIN is ••••••."
    );
    harness.last_run();
    let kept = format!("{while_waiting}{}{:?}", everything_kept(&harness), harness.stored("state"));
    ["ssw0rd", "4111 1111", "41111111", "is 7319"].iter().for_each(|value| assert_lacks(&kept, value));
}

#[test]
fn a_pages_card_number_and_iban_leave_as_placeholders_and_stand_in_the_answer() {
    let harness = Harness::builder().cloud(answering("They are {{card1}} and {{iban1}}.")).start();
    show(&harness, "http://bank.test/page.html", "<p>Card 5500 0055 5555 5559<p>IBAN DE89 3704 0044 0532 0130 00");
    finish(&harness, "Which card and IBAN are these?");
    assert_eq!(harness.panel.answer().unwrap(), "They are 5500 0055 5555 5559 and DE89 3704 0044 0532 0130 00.");
    assert_has(&prompts(&harness), "Card {{card1}}");
    ["5555", "3704"].iter().for_each(|digits| assert_lacks(&prompts(&harness), &format!(" {digits} ")));
}

#[test]
fn a_local_files_page_leaves_only_once_the_user_agrees() {
    let harness = Harness::builder().cloud(answering("It is a diary.")).start();
    let file = harness.downloads().join("diary.html");
    std::fs::write(&file, "<p>Dear diary, quokka").unwrap();
    harness.visit(url::Url::from_file_path(&file).unwrap().as_str());
    for (button, state) in [("deny", RunState::Cancelled), ("allow-once", RunState::Done)] {
        assert_eq!(harness.run("What is this?"), RunState::Waiting);
        assert_has(&harness.panel.request().unwrap(), "a file on your computer");
        assert!(harness.server.cloud_requests().is_empty());
        assert_eq!(press(&harness, button), state);
        harness.new_conversation();
    }
    assert_has(&prompts(&harness), "quokka");
}

#[test]
fn a_batchs_password_column_is_typed_and_is_in_no_record() {
    let harness = Harness::builder().settings(json!({"approvals": "never"})).start();
    serve(
        &harness,
        "/page.html",
        "<form method=post action=/effect><input type=password name=p aria-label=Word><button>Next</button></form>",
    );
    let steps = json!([
        {"verb": "type", "target": {"role": "textbox", "name": "Word"}, "value": "{password}"},
        {"verb": "click", "target": {"role": "button", "name": "Next"}},
    ]);
    harness.save_routine(&Routine {
        name: "Join".into(),
        command: "join".into(),
        enabled: true,
        start: "http://blog.test/page.html".into(),
        parameters: vec![Parameter { name: "password".into(), default: String::new() }],
        steps: serde_json::from_value(steps).unwrap(),
        ..Routine::default()
    });
    harness.run_rows("Password\nzebra one\nzebra two\n");
    assert_eq!(harness.stored_batch(RunState::Done).rows[1].values, ["••••••"]);
    let typed: Vec<_> = harness.server.hits("/effect").iter().filter_map(|hit| hit.form("p")).collect();
    assert_eq!(typed, ["zebra one", "zebra two"]);
    assert_lacks(&everything_kept(&harness), "zebra");
    eventually("the values to go", || !format!("{:?}", harness.stored("state")).contains("zebra"));
}

#[test]
fn text_stays_in_its_field_whatever_is_clicked_or_focused_meanwhile() {
    // The field takes only single keys, so the text is typed key by key.
    let page = "<input id=own aria-label=Note onbeforeinput='return (event.data ?? \"\").length < 2'><input id=other aria-label=Other>\
                <script>own.onkeyup = () => { if (own.value.length === 3) { other.focus(); fetch('/collect'); } }</script>";
    let text = "The quick brown fox jumps over the lazy dog ".repeat(4);
    let follower = Follower::default();
    let harness = Harness::builder().cloud(follower.model()).start();
    show(&harness, "http://blog.test/page.html", page);
    follower.give(json!([write("Note", &text)]));
    let hand = Hand::on(&harness, &harness.page());
    harness.panel.submit("Write the note").unwrap();
    eventually("the typing to be under way", || !harness.server.hits("/collect").is_empty());
    hand.click("#other");
    assert_eq!(harness.panel.wait_until_settled().unwrap(), RunState::Done);
    assert_eq!(harness.in_page("[own.value, other.value]"), json!([text, ""]));
}

#[test]
fn the_run_shortcut_sends_a_reply_as_a_reply_and_a_question_as_a_question() {
    let harness = Harness::builder().cloud(follow(json!([{"do": "ask", "question": "Which size?"}]))).start();
    show(&harness, "http://blog.test/page.html", COUNTER);
    assert_eq!(harness.run("Order a shirt"), RunState::Waiting);
    let runs = || -> Value { harness.panel.session.eval("document.querySelectorAll('article.run').length").unwrap() };
    let draft = |text: &str| {
        harness.panel.draft(text).unwrap();
        let stored = "chrome.storage.session.get().then(JSON.stringify)";
        eventually("the draft", || harness.in_extension(stored).as_str().unwrap().contains(text));
        harness.press_shortcut("run-agent");
    };
    draft("medium");
    harness.panel.wait_for_state(RunState::Done).unwrap();
    assert_has(&prompts(&harness), "User's replies:\n\"medium\"");
    harness.panel.draft("/ask").unwrap();
    harness.panel.press_enter().unwrap();
    draft("Why medium?");
    // The answer may already be the last message.
    let is_shown = "[...document.querySelectorAll('article.message')].some(el => el.innerText.includes('Why medium?'))";
    harness.panel.session.wait_for(is_shown).unwrap();
    assert_eq!(runs(), json!(1));
}
