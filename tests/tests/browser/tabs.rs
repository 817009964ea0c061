//! Which tab a run works in, and what it leaves alone.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::{answering, done, follow, navigator};
use shannon_tests::{Harness, RunState, eventually};
use std::sync::{Arc, Barrier};

fn active_title(harness: &Harness) -> Value {
    harness.in_extension("chrome.tabs.query({active: true}).then(([tab]) => tab.title)")
}

#[test]
fn a_question_is_just_answered_with_the_tab_shown_as_a_pill() {
    let harness = Harness::builder().cloud(answering("**Paris**")).start();
    show(&harness, "/page.html", "<title>Atlas</title>");
    harness.panel.wait_for_text("[data-pill=tab]", "Atlas").unwrap();
    finish(&harness, "What is the capital of France?");
    assert_eq!((harness.panel.text(".answer strong").unwrap(), harness.gemini.requests().len()), ("Paris".into(), 1));
}

#[test]
fn unrelated_browsing_opens_a_new_tab_and_back_returns_within_it() {
    let steps = json!([go("http://bank.test/one.html"), go("/two.html"), {"do": "back"}]);
    let harness = on_page("<title>Mine</title>", steps);
    serve(&harness, "/one.html", "<title>One</title>");
    serve(&harness, "/two.html", "<title>Two</title>");
    finish(&harness, "Look at bank.test");
    assert_eq!(harness.tab_titles(), ["Mine", "One"]);
    assert_has(&prompts(&harness), "now on the page \"Two\"");
}

#[test]
fn a_page_that_cannot_be_scripted_can_be_left() {
    for start in ["about:blank", "chrome://new-tab-page", "chrome://version"] {
        let harness = Harness::builder()
            .cloud(follow(
                json!([{"do": "search", "query": "tides & moons"}, go("http://blog.test/page.html"), click("Count")]),
            ))
            .start();
        serve(&harness, "/page.html", COUNTER);
        harness.begin_visit(start);
        finish(&harness, "Search for tides & moons, then count on blog.test");
        assert_eq!(
            (harness.server.searches(), harness.tab_titles()),
            (vec!["tides & moons".to_owned()], vec!["1".to_owned()])
        );
    }
}

#[test]
fn tabs_are_opened_switched_to_and_closed() {
    let tab_of = |sight: &shannon_tests::models::Observation, label: &str| -> i64 {
        sight.prompt.lines().find(|line| line.starts_with("tab ") && line.contains(label)).unwrap()[4..]
            .split(':')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let model = navigator(move |sight| match sight.step_count {
        0 => json!({"do": "open_tab", "url": "/other.html"}),
        1 => json!({"do": "switch_tab", "tab": tab_of(sight, "\"0\"")}),
        2 => json!({"do": "close_tab", "tab": tab_of(sight, "Other")}),
        3 => sight.named("Count").unwrap().click(),
        _ => done("Tidy."),
    });
    let harness = Harness::builder().cloud(model).start();
    serve(&harness, "/other.html", "<title>Other</title>");
    show(&harness, "/page.html", COUNTER);
    finish(&harness, "Peek and come back");
    assert_eq!(harness.tab_titles(), ["1"]);
}

#[test]
fn a_pop_up_is_followed_and_left_when_it_closes_itself() {
    let page = format!("{COUNTER}<button onclick=\"open('/pick.html', '', 'popup')\">Choose</button>");
    let harness = on_page(&page, json!([click("Choose"), click("Pear"), click("Count")]));
    serve(&harness, "/pick.html", "<button onclick='opener.out.value = 10; window.close()'>Pear</button>");
    finish(&harness, "Choose a pear and count");
    assert_eq!(harness.tab_titles(), ["11"]);
}

#[test]
fn a_run_keeps_its_tab_and_never_takes_the_focus() {
    let steps = json!([write("Name", "Ada"), {"do": "hover", "name": "Count"}, click("Count"), click("Aside"), go("/page.html"), click("Count")]);
    let (model, hold) = Hold::at(0, follow(steps));
    let harness = Harness::builder().cloud(model).start();
    serve(&harness, "/mine.html", "<title>Mine</title>");
    show(
        &harness,
        "/page.html",
        &format!("{COUNTER}<input aria-label=Name><a href=/mine.html target=_blank>Aside</a>"),
    );
    harness.panel.submit("Work away").unwrap();
    hold.reached();
    harness.browser.open_tab("http://127.0.0.1/mine.html").unwrap();
    eventually("the user's tab", || active_title(&harness) == "Mine");
    hold.release();
    assert_eq!(harness.panel.wait_until_settled().unwrap(), RunState::Done);
    assert_eq!(
        (harness.tab_titles().iter().filter(|title| *title == "1").count(), active_title(&harness)),
        (2, json!("Mine"))
    );
}

#[test]
fn two_runs_work_at_once_and_never_share_a_tab() {
    let both = Arc::new(Barrier::new(2));
    let model = navigator(move |sight| match sight.step_count {
        3 => done("Counted."),
        step => {
            (step == 1).then(|| both.wait());
            sight.named("Count").unwrap().click()
        }
    });
    let harness = Harness::builder().cloud(model).start();
    show(&harness, "/page.html", COUNTER);
    harness.panel.submit("Count here").unwrap();
    harness.new_conversation();
    harness.panel.draft("Count here too").unwrap();
    harness.panel.press_enter().unwrap();
    harness.panel.wait_for_text(".notice", "").unwrap();
    harness.browser.open_tab("about:blank").unwrap();
    harness.visit("/page.html");
    finish(&harness, "Count there");
    eventually("both counts", || harness.tab_titles() == ["3", "3"]);
}

#[test]
fn dom_events_take_over_when_chrome_refuses_the_debugger() {
    let harness = on_page(COUNTER, json!([click("Count")]));
    let refuse = "void (chrome.debugger.attach = async () => { throw new Error('Cannot attach to this target.') })";
    harness.browser.worker().unwrap().eval(refuse).unwrap();
    assert_eq!(harness.run("Count once"), RunState::Waiting, "no write could be held");
    assert_eq!((press(&harness, "allow-once"), title(&harness)), (RunState::Done, json!("1")));
    assert_has(&harness.panel.text("article.run").unwrap(), "simulated");
}

#[test]
fn cancelling_the_debugging_bar_pauses_and_offers_to_go_on_without_it() {
    let (model, hold) = Hold::at(1, follow(json!([click("Count"), click("Count")])));
    let harness = Harness::builder().cloud(model).start();
    show(&harness, "/page.html", COUNTER);
    harness.panel.submit("Count to two").unwrap();
    hold.reached();
    cancel_debugging_bar(&harness);
    assert_eq!(harness.panel.wait_until_settled().unwrap(), RunState::Paused);
    assert_has(&harness.panel.text("[data-do=resume]").unwrap(), "without");
    assert_eq!(press(&harness, "resume"), RunState::Waiting, "no write could be held");
    assert_eq!((press(&harness, "allow-once"), title(&harness)), (RunState::Done, json!("2")));
    assert_has(&harness.panel.text("article.run").unwrap(), "simulated");
}
