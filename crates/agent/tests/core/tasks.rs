//! Whole tasks, from the plan to the answer or an honest failure.

use crate::model::{ANSWER, click, click_ref, fill, go, note, steps_taken};
use crate::pages::{button, field, link, saver, text, with};
use crate::scenario::{HOME, Scenario, USERS_TAB, check};
use protocol::{ActionErrorKind, Need, Purpose, RunErrorKind, RunState, UserReply};
use serde_json::{Value, json};

#[test]
fn a_task_is_planned_once_done_and_confirmed() {
    let session = check(Scenario::new(vec![field("Name"), saver("Save")], vec![fill("Name", "Ada"), click("Save")]));
    assert_eq!(session.state(), (RunState::Done, None));
    assert_eq!(session.run.view().answer, ANSWER);
    assert_eq!(session.world.log, ["type Name=Ada", "click Save"]);
    let calls: Vec<Purpose> = session.thoughts.iter().map(|model_request| model_request.purpose).collect();
    assert_eq!(calls, [Purpose::Plan, Purpose::Navigate, Purpose::Navigate, Purpose::Navigate, Purpose::Confirm]);
    assert!(session.prompts(Purpose::Plan)[0].contains("button \"Save\""), "the planner sees the page");
    assert!(session.prompts(Purpose::Navigate)[2].contains("appeared: \"Saved\""), "a step says what it changed");
}

#[test]
fn a_question_that_needs_no_browsing_is_just_answered() {
    let mut scenario = Scenario::new(vec![button("Next")], vec![]).task("What is six times seven?");
    scenario.model.knows = Some("42");
    let session = check(scenario);
    assert_eq!(session.state(), (RunState::Done, None));
    assert_eq!(session.run.view().answer, "42");
    assert_eq!((session.thoughts.len(), session.world.log.len()), (1, 0));
}

#[test]
fn a_batch_stops_when_the_page_changes_under_it() {
    let more = with(button("More"), json!({"does": {"show": [field("Street")]}}));
    let moves = vec![fill("Name", "Ada"), click("More"), click("Save")];
    let session = check(Scenario::new(vec![field("Name"), more, saver("Save")], moves).in_batches());
    let asked_after: Vec<usize> = session.prompts(Purpose::Navigate).into_iter().map(steps_taken).collect();
    assert_eq!(asked_after, [0, 2, 3]);
    assert_eq!(session.world.log, ["type Name=Ada", "click More", "click Save"]);
}

#[test]
fn a_stale_or_invented_ref_fails_and_never_lands_on_a_look_alike() {
    let redrawn = with(button("Open"), json!({"does": {"vanish": true, "show": [button("Open")]}}));
    let session = check(Scenario::new(vec![redrawn], vec![click_ref(1), click_ref(1), click_ref(99)]));
    assert_eq!(session.snags(), [ActionErrorKind::Stale, ActionErrorKind::NotOffered]);
    assert_eq!(session.world.log, ["click Open"]);
    assert!(session.has_shown("FAILED"));
}

#[test]
fn a_stall_gets_a_hint_then_a_new_plan_then_the_cloud_then_a_failure() {
    let scenario = Scenario::new(vec![button("Next")], vec![click("Next"); 30]);
    let session = check(scenario);
    assert_eq!(session.state(), (RunState::Failed, Some(RunErrorKind::Stuck)));
    let later = &session.thoughts[1..];
    let hint =
        later.iter().position(|model_request| crate::scenario::far(model_request).text.contains("\nHint:")).unwrap();
    let plan = later.iter().position(|model_request| model_request.purpose == Purpose::Plan).unwrap();
    let cloud = later.iter().position(|model_request| model_request.escalate).unwrap();
    assert!(0 < hint && hint < plan && plan < cloud, "{hint} {plan} {cloud}");
    assert!(session.has_shown("nothing changed"));
}

#[test]
fn the_cloud_hands_back_after_progress() {
    let mut moves = vec![click("Next"); 5];
    moves.push(click("Save"));
    let scenario = Scenario::new(vec![button("Next"), saver("Save")], moves);
    let session = check(scenario);
    assert!(session.thoughts.iter().any(|model_request| model_request.escalate));
    assert!(
        !session.thoughts.iter().rfind(|model_request| model_request.purpose == Purpose::Navigate).unwrap().escalate
    );
}

#[test]
fn the_step_limit_ends_a_run() {
    let mut scenario = Scenario::new(vec![saver("Save")], vec![click("Save"); 10]);
    scenario.settings.max_steps = 3;
    let session = check(scenario);
    assert_eq!(session.state(), (RunState::Failed, Some(RunErrorKind::StepLimit)));
    assert_eq!(session.world.log.len(), 3);
}

#[test]
fn only_failures_in_a_row_count_towards_their_limit() {
    let moves = vec![click_ref(91), click("Save"), click_ref(92), click_ref(93), click("Save")];
    let mut scenario = Scenario::new(vec![saver("Save")], moves);
    scenario.settings.max_failures = 2;
    let session = check(scenario);
    assert_eq!(session.state(), (RunState::Failed, Some(RunErrorKind::FailureLimit)));
    assert_eq!(session.run.view().steps.len(), 4);
}

#[test]
fn a_claim_that_the_page_does_not_bear_out_is_not_a_success() {
    let mut scenario = Scenario::new(vec![button("Next")], vec![]);
    scenario.model.doubts = true;
    assert_eq!(check(scenario).state(), (RunState::Failed, Some(RunErrorKind::Unconfirmed)));
}

#[test]
fn a_question_waits_for_the_user_whose_reply_reaches_the_model() {
    let scenario = Scenario::new(vec![], vec![json!({"do": "ask", "question": "Which size?"})]);
    assert_eq!(scenario.play().need(), Some(Need::Answer { question: "Which size?".to_owned() }));
    let session = check(scenario.user(UserReply::Text("Extra large".to_owned())));
    assert_eq!(session.state(), (RunState::Done, None));
    assert!(session.prompts(Purpose::Navigate)[1].contains("Extra large"));
}

#[test]
fn a_follow_up_keeps_what_was_learned_and_its_labels() {
    let first = check(Scenario::at("https://bank.example/", vec![text("4210")], vec![note("The balance is 4210")]));
    let mut second = Scenario::new(vec![], vec![]).task("And now?").start_after(Some(&first.run));
    second.finish();
    assert!(second.has_shown("The balance is 4210") && second.has_shown("Finish the errand"));
    for model_request in &second.thoughts {
        assert_eq!(model_request.sources.iter().collect::<Vec<_>>(), ["https://bank.example", "https://shop.example"]);
    }
}

#[test]
fn another_site_opens_in_a_new_tab_and_the_same_site_in_place() {
    let away = check(Scenario::new(vec![], vec![go("news.example")]).task("Open news.example"));
    let addresses: Vec<String> = away.world.tab_list().into_iter().map(|tab| tab.url).collect();
    assert_eq!(addresses, [HOME, "https://news.example/"]);

    let near = check(Scenario::new(vec![], vec![go("/cart")]));
    assert_eq!(near.world.tabs.len(), 1);
    assert_eq!(near.world.look(USERS_TAB).url, "https://shop.example/cart");
}

#[test]
fn a_long_page_is_read_in_parts_that_leave_nothing_out() {
    let paragraph = |number: usize| format!("Paragraph {number} tells of the harbour and its boats in winter.");
    let items: Vec<Value> = (0..80).map(|number| text(&paragraph(number))).collect();
    let session = check(Scenario::new(items, vec![json!({"do": "read"}); 3]));
    let mut parts: Vec<&str> = Vec::new();
    for prompt in session.prompts(Purpose::Navigate) {
        if let Some((_, rest)) = prompt.split_once("Text from read:\n") {
            parts.push(rest.split_once("\nPage: ").unwrap().0);
        }
    }
    assert!(parts[0].contains(&paragraph(0)) && !parts[0].contains(&paragraph(79)));
    for number in 0..80 {
        assert!(parts.iter().any(|part| part.contains(&paragraph(number))), "paragraph {number} was never given");
    }
}

#[test]
fn rows_from_three_pages_collect_outside_the_prompt() {
    let (second, third) = ("https://shop.example/2", "https://shop.example/3");
    let read = json!({"do": "read", "columns": ["name", "price"]});
    let moves = vec![read.clone(), click("Next"), read.clone(), click("Next"), read.clone(), read];
    let scenario = Scenario::new(vec![text("Kettle costs 20"), text("Mug costs 4"), link("Next", second)], moves)
        .page(second, "Second", vec![text("Teapot costs 15"), link("Next", third)])
        .page(third, "Third", vec![text("Tray costs 007")]);
    let session = check(scenario);
    let table = session.run.view().table.clone().unwrap();
    assert_eq!(table.columns, ["name", "price"]);
    assert_eq!(json!(table.rows), json!([["Kettle", "20"], ["Mug", "4"], ["Teapot", "15"], ["Tray", "007"]]));
    assert!(!session.prompts(Purpose::Confirm)[0].contains("Kettle"));
}

#[test]
fn a_captcha_or_a_second_factor_is_handed_over_and_the_run_goes_on() {
    let captcha = json!({"role": "captcha", "name": "Prove that you are human"});
    let code = with(field("Code"), json!({"sensitive": "code"}));
    for (challenge, captcha) in [(captcha, true), (code, false)] {
        let scenario = Scenario::new(vec![challenge, saver("Save")], vec![click("Save")]);
        assert!(scenario.play().world.log.is_empty());
        let session = check(scenario.user(UserReply::Done));
        assert_eq!(session.needs, [Need::Handover { captcha }]);
        assert_eq!(session.state(), (RunState::Done, None));
    }
}
