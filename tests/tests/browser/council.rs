//! A council through the real panel: its seats, and what it survives.

use crate::chat_sites::{tap, wait};
use crate::support::*;
use devtools::DEADLINE;
use serde_json::json;
use shannon_tests::council::{self, Stage, VERDICT, ending, halfway, received};
use shannon_tests::{Harness, RunState, Variant, eventually};
use std::fs;
use std::time::Duration;

const PASTED: &str = "Swim, if the water is warm.";

#[track_caller]
fn wait_for_seat(harness: &Harness, seat: &str, state: &str) {
    wait(harness, &format!("!!document.querySelector('.council [data-seat={seat}][data-state={state}]')"));
}

#[track_caller]
fn order(harness: &Harness, seat: &str, action: &str) {
    tap(harness, &format!("[data-seat={seat}] [data-do={action}]"));
}

#[track_caller]
fn assert_decides(harness: &Harness) {
    let answer = ending(harness, DEADLINE).unwrap();
    assert_eq!((answer.state, answer.text.as_str()), (RunState::Done, VERDICT), "{:#?}", answer.council);
}

#[test]
fn kills_in_every_stage_and_a_closed_tab_lose_no_seat_and_repeat_no_prompt() {
    let tally = council::disturbed(Duration::from_secs(6)).unwrap();
    assert_eq!((tally.is_whole, tally.prompts, tally.missing, tally.repeated), (true, 9, 0, 0), "{tally:?}");
}

#[test]
fn a_council_is_resumed_after_a_restart_and_its_seats_are_skipped_pasted_and_retried() {
    let sites = ["chatgpt", "claude", "gemini", "grok"];
    let members = ["cloud", "browser:chatgpt", "browser:claude", "browser:gemini", "browser:grok"];
    let settings = json!({"chatSites": sites, "councilMembers": members, "councilChair": "cloud"});
    let mut harness = Harness::builder().cloud(council::member()).settings(settings).start();
    harness.chats.set_model_for_all(council::member());
    harness.chats.set("gemini", &[Variant::UsageLimit]);
    let slow = ["chatgpt", "claude", "grok"];
    slow.iter().for_each(|site| harness.chats.hold(site));
    council::convene(&harness).unwrap();
    for site in slow {
        halfway(&harness, site, DEADLINE).unwrap();
    }
    assert_has(&harness.chats.prompts("claude")[0], "A ferry leaves for the island");
    wait_for_seat(&harness, "answer-0", "done");
    wait_for_seat(&harness, "answer-3", "failed");
    review(&harness, "council-sitting");
    order(&harness, "answer-4", "seat-skip");
    eventually("the skipped member to be stopped", || harness.chats.stops("grok") == 1);

    harness.restart();
    assert_eq!(ending(&harness, DEADLINE).unwrap().state, RunState::Paused);
    review(&harness, "council-paused");
    slow.iter().for_each(|site| harness.chats.release(site));
    harness.panel.press("try-again").unwrap();
    wait_for_seat(&harness, "verdict", "done");
    assert_decides(&harness);
    wait_for_seat(&harness, "answer-4", "skipped");

    harness.chats.clear("gemini");
    order(&harness, "answer-3", "seat-paste");
    harness.panel.fill("[data-seat=answer-3] [name=pasted]", PASTED).unwrap();
    review(&harness, "council-pasting");
    order(&harness, "answer-3", "paste-answer");
    wait_for_seat(&harness, "review-3", "done");
    assert_decides(&harness);

    let verdicts = || {
        let requests = harness.gemini.requests().into_iter();
        requests.filter(|request| Stage::of(&request.system) == Some(Stage::Verdict)).collect::<Vec<_>>()
    };
    order(&harness, "verdict", "seat-retry");
    eventually("a third verdict", || verdicts().len() == 3);
    assert_decides(&harness);
    assert_has(&verdicts()[2].prompt, &format!("Answer by Gemini:\n{PASTED}"));
    let counts = sites.map(|site| [Stage::Answer, Stage::Review].map(|stage| received(&harness, site, stage)));
    assert_eq!(counts, [[1, 1], [1, 1], [1, 1], [1, 0]]);

    let ranking = harness.panel.text(".council table").unwrap();
    ["ChatGPT", "Claude"].iter().for_each(|name| assert_has(&ranking, name));
    harness.panel.wait_for_text(".council", "Gemini isn’t ranked").unwrap();
    tap(&harness, ".papers.answers > summary");
    harness.panel.wait_for_text(".papers.answers", PASTED).unwrap();
    tap(&harness, ".papers.reviews > summary");
    harness.panel.wait_for_text(".papers.reviews", "RANKING: A, B, C").unwrap();
    review(&harness, "council-done");

    harness.panel.press("export-council").unwrap();
    let mut exported = String::new();
    eventually("the download", || {
        let mut files = fs::read_dir(harness.downloads()).unwrap().map(|file| file.unwrap().path());
        let file = files.find(|path| path.extension().is_some_and(|extension| extension == "md"));
        exported = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        !exported.is_empty()
    });
    [VERDICT, PASTED, "#### Review by Claude", "| ChatGPT | "].iter().for_each(|part| assert_has(&exported, part));
}

#[test]
fn a_councils_answer_outlasts_an_outage_and_answering_again_keeps_the_council() {
    let settings = json!({"councilMembers": ["cloud", "nano"], "councilChair": "cloud"});
    let harness = Harness::builder().cloud(council::member()).nano(council::member()).settings(settings).start();
    council::convene(&harness).unwrap();
    assert_decides(&harness);
    let refusal = || shannon_tests::Reply::Http { status: 400, body: "{}".into() };
    harness.gemini.set_model(std::sync::Arc::new(move |_| refusal()));
    let crash = shannon_tests::Reply::NanoError { name: "NotReadableError".into(), message: "no".into() };
    harness.nano.set_model(std::sync::Arc::new(move |_| crash.clone()));
    order(&harness, "verdict", "seat-retry");
    wait_for_seat(&harness, "verdict", "failed");
    harness.panel.wait_for_text("article.message[data-role=assistant]", "All members agree").unwrap();

    harness.gemini.set_model(council::member());
    harness.nano.set_model(council::member());
    let answers = || harness.nano.requests().iter().filter(|it| Stage::of(&it.system) == Some(Stage::Answer)).count();
    harness.panel.press("try-again").unwrap();
    wait_for_seat(&harness, "verdict", "done");
    assert_decides(&harness);
    harness.panel.press("retry").unwrap();
    eventually("the members to answer again", || answers() == 2);
    assert_decides(&harness);
    assert!(council::last_answer(&harness).council.is_some());
}
